"""The copy of the project that this installer came with."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# uv splits the path of a constraints file at spaces, so it gets these relative to ROOT.
LOCK = "requirements.lock"
WITHOUT_LLAMA = "installer/without-llama.txt"
# What a platform's .vsix adds: uv, and a folder of releases.
BUNDLED = ROOT / "prebuilt"
# All that the server's wheel is built from.
SOURCES = ("pyproject.toml", "README.md", "LICENSE", "fim_lsp", "models")


def locked_version(package: str) -> str:
    pins = re.findall(r"^(\S+)==(\S+)", (ROOT / LOCK).read_text(encoding="utf-8"), re.MULTILINE)
    return str(dict(pins)[package])


LLAMA = "llama-cpp-python"
LLAMA_VERSION = locked_version("llama_cpp_python")
LLAMA_PIN = f"{LLAMA}=={LLAMA_VERSION}"
