"""Our own builds of llama.cpp: wheels in a folder or under a URL, listed in SHA256SUMS."""

from __future__ import annotations

import hashlib
import re
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from installer.interpreter import Interpreter
from installer.output import InstallError
from installer.project import LLAMA_VERSION

CHECKSUMS = "SHA256SUMS"
TIMEOUT_SECONDS = 15
_MAX_LIST_BYTES = 1 << 20


def base_url(url_or_folder: str) -> str:
    if re.match(r"(https?|file)://", url_or_folder):
        return url_or_folder.rstrip("/")
    return Path(url_or_folder).expanduser().resolve().as_uri()


def build_tag(variant: str) -> str:
    """This part of a wheel's name tells our builds apart. It must begin with a digit."""
    return f"1{variant}"


def find_wheel(base: str, variant: str, python: Interpreter) -> str:
    """Returns the wheel's URL, with its hash for uv to check."""
    try:
        with urlopen(f"{base}/{CHECKSUMS}", timeout=TIMEOUT_SECONDS) as reply:
            listing = reply.read(_MAX_LIST_BYTES).decode("utf-8", errors="replace")
    except (OSError, HTTPException, ValueError) as error:
        raise InstallError(f"cannot read {CHECKSUMS}: {getattr(error, 'reason', error)}") from error
    start = re.escape(f"llama_cpp_python-{LLAMA_VERSION}-{build_tag(variant)}-py3-none-")
    for digest, name, tags in re.findall(rf"([0-9a-f]{{64}}) [ *]({start}([\w.]+)\.whl)", listing):
        if any(map(python.takes, tags.split("."))):
            return f"{base}/{name}#sha256={digest}"
    raise InstallError("there is none for this system")


def write_checksums(folder: Path) -> None:
    files = sorted(file for file in folder.iterdir() if file.name != CHECKSUMS)
    lines = (f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files)
    (folder / CHECKSUMS).write_bytes("".join(lines).encode())
