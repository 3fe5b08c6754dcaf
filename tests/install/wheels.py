"""Releases to install from, made of the llama.cpp that the tests run with."""

import platform
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZipFile

from installer.releases import build_tag, write_checksums


def platform_tag():
    tag = sysconfig.get_platform().replace("-", "_").replace(".", "_")
    return tag.replace("linux", "manylinux_2_17").replace("universal2", platform.machine())


def make_wheel(folder, variant="cpu", code=None):
    """With `code`, the package is only that."""
    installed = distribution("llama-cpp-python")
    name, tag = f"llama_cpp_python-{installed.version}", f"py3-none-{platform_tag()}"
    metadata = f"Metadata-Version: 2.1\nName: llama-cpp-python\nVersion: {installed.version}\n"
    files = {
        str(file): file.read_binary()
        for file in installed.files
        if file.parts[0] == "llama_cpp" and file.suffix != ".pyc" and not code
    }
    files.setdefault("llama_cpp/__init__.py", code)
    files[f"{name}.dist-info/METADATA"] = metadata if code else installed.read_text("METADATA")
    files[f"{name}.dist-info/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n"
    record = f"{name}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-{build_tag(variant)}-{tag}.whl"
    with ZipFile(wheel, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return wheel


def make_releases(folder):
    make_wheel(folder, "metal" if platform_tag().endswith("arm64") else "cpu")
    write_checksums(folder)
    return folder


if __name__ == "__main__":
    make_releases(Path(sys.argv[1]))
