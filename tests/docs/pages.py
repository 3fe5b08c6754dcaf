"""Reads the examples out of the user docs, so that the tests cannot fall behind them."""

import re
from functools import cache
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
README, VIM_HELP = ROOT / "README.md", ROOT / "editors/nvim/doc/fim-lsp.txt"
PATTERNS = ("README.md", "docs/*.md", "models/README.md", "editors/*/README.md")
PAGES = [page for pattern in PATTERNS for page in sorted(ROOT.glob(pattern))]


class Excerpt(NamedTuple):
    page: Path
    text: str


def each(excerpts):
    """Gives a test each distinct excerpt. Finding none means that the reader is broken."""
    excerpts = list(dict.fromkeys(excerpts))
    assert excerpts
    names = [f"{page.relative_to(ROOT)}: {' '.join(text.split())[:70]}" for page, text in excerpts]
    return pytest.mark.parametrize(("page", "text"), excerpts, ids=names)


@cache
def tokens(page):
    """Each block's token is followed by the tokens inside it."""
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def blocks(*languages):
    """An indented block has the language ""."""
    found = [
        Excerpt(page, token.content)
        for page in PAGES
        for token in tokens(page)
        if token.type in ("fence", "code_block") and token.info in languages
    ]
    for language, code in re.findall(r">(\w*)\n(.*?)^<$", _vim_help(), re.DOTALL | re.MULTILINE):
        if language in languages:
            found.append(Excerpt(VIM_HELP, dedent(code)))
    return found


def spans():
    """The code that is quoted within sentences and tables."""
    return [
        Excerpt(page, token.content)
        for page in PAGES
        for token in tokens(page)
        if token.type == "code_inline"
    ] + [Excerpt(VIM_HELP, code) for code in re.findall("`(.+?)`", _vim_help())]


def shell_lines():
    return [
        Excerpt(page, line.strip())
        for page, code in blocks("", "sh", "bash")
        for line in re.split(r"\n|&&", code.replace("\\\n", " "))
    ]


def table_rows(page, first_heading):
    """The cells, as Markdown, of the tables whose first column has this heading."""
    tables = re.findall(r"(?:^\|.*\n)+", page.read_text(encoding="utf-8"), re.MULTILINE)
    rows = []
    for table in tables:
        head, _, *body = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        if head[0] == first_heading:
            rows += body
    return rows


def _vim_help():
    return VIM_HELP.read_text(encoding="utf-8")
