"""Decides which files are hand-written code, by default in Real-FIM-Eval's twelve languages."""

import re
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from fim_lsp.syntax.languages import find_language
from fim_lsp.workspace.gate import holds_secret, may_be_data
from fim_lsp.workspace.listing import VENDORED

LANGUAGES = frozenset(
    "python rust java cpp typescript tsx go ruby csharp javascript kotlin php scala".split()  # noqa: SIM905
)
MAX_FILE_BYTES = 500_000
MAX_LINE_CHARS = 1000
HEADER_CHARS = 1500
_GENERATED = GitIgnoreSpec.from_lines(
    """dist/ /build/ /target/ generated/ __generated__/ *.min.js *.bundle.js *.generated.* *.gen.*
    *_generated.* *_gen.go *.pb.go *.pb.cc *.pb.h *_pb.js *_pb.rb *_pb2.py *_pb2.pyi *_pb2_grpc.py
    *.designer.cs *.g.cs
    """.split()  # noqa: SIM905
)
_GENERATED_HEADER = re.compile(
    r"^\W*(?:.*(?:@generated|do not (?:edit|modify) this file|DO NOT EDIT)"
    r"|(?:code |this (?:file|code) (?:is|was|has been) )?"
    r"(?:auto-?generated|automatically generated|generated (?:by|from|with|automatically)))",
    re.IGNORECASE | re.MULTILINE,
)
_MARKED = re.compile(r"^([^#!\s]\S*)\s.*?(?<!\S)(-?)linguist-(?:generated|vendored)(=false)?", re.M)


class LeftOut(Exception):
    """Its one argument is the reason, as the counts name it."""


def explain_left_out(counts: Counter[str]) -> str:
    """Returns a note to append to a message, which is empty if nothing was left out."""
    reasons = ", ".join(f"{reason}: {count}" for reason, count in counts.most_common())
    return f" (left out: {reasons})" if reasons else ""


def benchmark_language(name: str) -> str:
    """TSX has a grammar of its own, but benchmarks count it as TypeScript."""
    return "typescript" if name == "tsx" else name


class Sources:
    def __init__(self, root: Path, attributes: str, languages: Container[str] = LANGUAGES) -> None:
        """`attributes` is the text of the root's .gitattributes, which can mark generated files."""
        self._languages = languages
        self._marked = GitIgnoreSpec.from_lines(
            "!" * bool(minus or false) + pattern
            for pattern, minus, false in _MARKED.findall(attributes)
            if not pattern.endswith("\\")
        )
        self._may_be_data = lru_cache(maxsize=4096)(lambda path: may_be_data(root / path, root))

    def language(self, path: str) -> str:
        """Returns the name of the file's grammar, or raises LeftOut. Only the path is judged."""
        name = find_language("", path).name
        # The editor's table also knows whole names, such as a script called `go`.
        if name not in self._languages or not Path(path).suffix:
            raise LeftOut("other language")
        if VENDORED.match_file(path.lower()):
            raise LeftOut("vendored")
        if _GENERATED.match_file(path.lower()) or self._marked.match_file(path):
            raise LeftOut("generated")
        return name

    def admit(self, path: str) -> str:
        """Does the same as `language`, and also asks the privacy gate."""
        name = self.language(path)
        if not self._may_be_data(path):
            raise LeftOut("secret or ignored")
        return name


def source_text(data: bytes, path: str) -> str:
    """Returns the text with its line ends and BOM as they were saved, or raises LeftOut."""
    if len(data) > MAX_FILE_BYTES:
        raise LeftOut("too large")
    try:
        text = data.decode()
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise LeftOut("binary or not UTF-8")
    minified = max(map(len, text.split("\n"))) > MAX_LINE_CHARS
    if minified or _GENERATED_HEADER.search(text[:HEADER_CHARS]):
        raise LeftOut("generated")
    if holds_secret(text, find_language("", path)):
        raise LeftOut("secret or ignored")
    return text
