"""Writes the starter's corpus to a new folder: python models/recipe/gather.py FOLDER

Most of it is short functions, each a file. A row of a few hundred tokens then holds all that a hole
depends on, and a CPU gets through many holes.
"""

import hashlib
import re
import subprocess
import sys
import tarfile
import tempfile
import textwrap
import tomllib
import zipfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from random import Random

from fim_lsp.syntax.languages import find_language
from fim_lsp.syntax.trees import parse

FUNCTIONS = ("function_definition", "function_declaration", "method_definition")
FUNCTION_CHARS = range(120, 750)
MAX_FILE_CHARS = 25_000
NOT_WANTED = re.compile(r"test|_vendor|benchmark|\.d\.ts|_table|_codes|_data")
LOGIC = re.compile(r"^\s+(for|while|if)\b|\bfor \w+ in\b", re.MULTILINE)
LONG_DOCSTRING = re.compile(r'(\n( +)r?"""(?:(?!""").)+?)\n *\n(?:(?!""").)*"""', re.DOTALL)


def unpack(package: dict[str, str]) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        if "pip" in package:
            command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        else:
            command = ["npm", "pack"]
        name = package.get("pip") or package["npm"]
        subprocess.run([*command, name], cwd=scratch, check=True, capture_output=True)
        (archive,) = Path(scratch).iterdir()
        if hashlib.sha256(archive.read_bytes()).hexdigest() != package["sha256"]:
            sys.exit(f"{name} is not the pinned file.")
        if "pip" in package:
            with zipfile.ZipFile(archive) as wheel:
                return {path: wheel.read(path) for path in wheel.namelist()}
        with tarfile.open(archive) as tar:
            return {one.name: file.read() for one in tar if (file := tar.extractfile(one))}


def functions(path: str, source: bytes) -> Iterator[str]:
    parsed = parse(find_language("", path), source)
    nodes = [parsed.tree.root_node] if parsed else []
    while nodes:
        node = nodes.pop()
        if node.type not in FUNCTIONS:
            nodes += node.named_children
            continue
        lines = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.end_byte]
        text = textwrap.dedent(lines.decode()) + "\n"
        if len(text) not in FUNCTION_CHARS:
            text = LONG_DOCSTRING.sub(r'\1\n\2"""', text, count=1)
        if len(text) in FUNCTION_CHARS and LOGIC.search(text):
            yield text


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    packages = tomllib.loads(Path(__file__).with_name("corpus.toml").read_text())["package"]
    for number, package in enumerate(packages):
        sources = [
            (path, source)
            for path, source in sorted(unpack(package).items())
            if fnmatch(path, package["paths"]) and not NOT_WANTED.search(path)
        ]
        kinds = {
            "files": [s.decode() for _, s in sources if len(s) < MAX_FILE_CHARS],
            "functions": [text for path, s in sources for text in functions(path, s)],
        }
        for kind, texts in kinds.items():
            Random(0).shuffle(texts)
            room, suffix = 1000 * package[kind], Path(package["paths"]).suffix
            for count, text in enumerate(texts):
                if len(text) <= room:
                    room -= len(text)
                    file = folder / f"{number}-{kind}-{count}{suffix}"
                    file.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
