"""Times the README's first command in fresh clones, with empty caches but for the model's download.

python benchmarks/install.py RELEASES [COMMIT ...]

The first row installs from the folder RELEASES with no compiler on PATH. Then HEAD compiles, and so
does each COMMIT, by its own README.
"""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]


def first_command(commit: str, releases: Path | None = None) -> float:
    with TemporaryDirectory() as name:
        folder, clone = Path(name), Path(name, "clone")
        subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=clone, check=True)
        empty = ("PIP_CACHE_DIR", "UV_CACHE_DIR", "FIM_LSP_MODELS", "FIM_LSP_CACHE")
        env = os.environ | {one: str(folder / one) for one in empty} | {"FIM_LSP_WHEEL_INDEX": ""}
        (folder / "bin").mkdir()
        (folder / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
        (folder / "bin" / "uname").symlink_to(shutil.which("uname"))  # `activate` calls it.
        env["PATH"] = str(folder / "bin") + ("" if releases else ":/usr/bin:/bin")
        env["FIM_LSP_RELEASES"] = str(releases or "")
        readme = (clone / "README.md").read_text(encoding="utf-8")
        script = re.search(r"```sh\n(.*?)```", readme, re.DOTALL)[1]
        start = time.perf_counter()
        done = subprocess.run(["/bin/sh", "-c", script], cwd=clone, env=env, capture_output=True)
        if not done.stdout.endswith(b" * self.height\n"):
            sys.exit(done.stdout.decode()[-2000:] + done.stderr.decode()[-2000:])
        return time.perf_counter() - start


if __name__ == "__main__":
    releases, *commits = sys.argv[1:]
    print(f"HEAD, prebuilt: {first_command('HEAD', Path(releases).resolve()):.0f} s", flush=True)
    for commit in ("HEAD", *commits):
        print(f"{commit}, compiled: {first_command(commit):.0f} s", flush=True)
