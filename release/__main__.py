"""Makes this platform's wheels and .vsix, and installs from them once."""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from installer.hardware import BACKENDS, CPU, METAL, suitable_backends
from installer.interpreter import this_interpreter
from installer.output import InstallError, say
from installer.processes import Runner
from installer.project import LOCK, ROOT
from installer.releases import build_tag, write_checksums
from installer.server import copy_source
from installer.uv import Uv
from release.extension import build_extension
from release.llama_wheel import build_llama_wheel


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m release", description=__doc__)
    everywhere = suitable_backends(this_interpreter())[-1]
    parser.add_argument("--backend", choices=BACKENDS, default=everywhere.name)
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    backend, out = BACKENDS[options.backend], options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch, tools = Path(folder), Path(folder, "venv")
        uv = Uv(Runner(options.verbose), scratch)
        uv.check("venv", "--no-project", "--python", sys.executable, tools)
        wanted = ["uv", "wheel", *(["auditwheel", "patchelf"] if sys.platform == "linux" else [])]
        uv.check("pip", "install", "--python", tools, "--constraints", LOCK, *wanted)
        build_llama_wheel(tools, uv, backend, scratch, out)
        write_checksums(out)
        # A build machine has no GPU to prove the other builds on.
        if backend in (CPU, METAL):
            prove(out, scratch)
            source = copy_source(scratch / "source")
            flags = ["--wheel", "--no-create-gitignore", "--build-constraints", LOCK]
            uv.check("build", *flags, "--out-dir", out, source)
            [wheel] = out.glob(f"llama_cpp_python-*-{build_tag(backend.variant)}-*.whl")
            build_extension(tools, wheel, scratch, out)
            write_checksums(out)
    say(f"The files are in {out}.")


def prove(releases: Path, scratch: Path) -> None:
    """Installs as a user would."""
    command = [sys.executable, str(ROOT / "install.py"), "--into", str(scratch / "installed")]
    env = os.environ | {
        "FIM_LSP_RELEASES": str(releases),
        "FIM_LSP_WHEEL_INDEX": "",
        "CMAKE_ARGS": "",
    }
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, encoding="utf-8")
    print(done.stdout, end="")
    if not done.stdout.endswith("from the releases.\n"):
        raise InstallError("The installer could not use the new wheel.")


if __name__ == "__main__":
    try:
        main()
    except (InstallError, subprocess.CalledProcessError) as error:
        sys.exit(f"The release failed: {error}")
