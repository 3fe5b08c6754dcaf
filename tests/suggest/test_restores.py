"""Cut a span out of a real file, and let the engine return it: accepting can only restore it."""

import ast
import json.decoder
import re
import textwrap
import warnings
from pathlib import Path

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fim_lsp.syntax.closers import CLOSERS
from tests.suggest.scripted import Scripted, accepted, ask, snapshot

REPOSITORY = Path(__file__).parents[2]
FILES = [
    Path(json.decoder.__file__),
    Path(textwrap.__file__),
    Path(numpy.get_include(), "numpy/npy_3kcompat.h"),
    *sorted(REPOSITORY.glob("editors/vscode/src/*.ts"))[:2],
    *sorted(REPOSITORY.glob("editors/nvim/lua/*/*.lua"))[:2],
]


def restores(path, start, length, run_on, invoked):
    """Whether the whole span came back. Fails if anything but a leading part of it did."""
    text = path.read_text(encoding="utf-8")
    start %= len(text)
    before, span, after = text[:start], text[start : start + length], text[start + length :]
    shot = snapshot(f"{before}▮{after}", path.name, invoked)
    result = accepted(shot, ask(Scripted(span + after[:run_on]), shot))
    allowed = {None, *(before + span[:n] + after for n in range(len(span) + 1))}
    # Closers that end the line look like the editor's, which the span may bring itself.
    closers = after.partition("\n")[0]
    if not closers.strip(CLOSERS):
        parts = ((span[:n], k + 1) for n in range(len(span) + 1) for k in range(len(closers)))
        allowed |= {before + part + after[k:] for part, k in parts if closers[k - 1] in part}
    assert result in allowed
    return result == text


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
@settings(max_examples=60)
@given(
    st.integers(0, 20_000),
    st.integers(1, 120),
    st.sampled_from([0, 0, 1, 7, 40, 300]),
    st.booleans(),
)
def test_accepting_gives_the_span_or_a_leading_part(path, start, length, run_on, invoked):
    restores(path, start, length, run_on, invoked)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_the_rest_of_a_line_nearly_always_comes_back_whole(path):
    text = path.read_text(encoding="utf-8")
    ends = [i for i, char in enumerate(text) if char == "\n" and "\n" not in text[i - 12 : i]][:40]
    whole = [restores(path, end - 8, 8, 30, invoked=True) for end in ends]
    assert sum(whole) >= 0.8 * len(whole)


def parses(code):
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(code))
    except SyntaxError:
        return False


@pytest.mark.parametrize("path", FILES[:2], ids=lambda path: path.name)
@settings(max_examples=150)
@given(st.data(), st.sampled_from(["eot", "unsure", "budget"]), st.booleans())
def test_no_answer_breaks_a_python_file(path, data, end, invoked):
    """The answer is a piece from somewhere else in the file, so it is mostly nonsense."""
    text = path.read_text(encoding="utf-8")
    cursor = data.draw(
        st.sampled_from([found.end() for found in re.finditer(r"\w\b|\n *|\(", text)])
    )
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(1, 80))
    shot = snapshot(f"{text[:cursor]}▮{text[cursor:]}", path.name, invoked)
    assert parses(
        accepted(shot, ask(Scripted(text[start : start + length], end=end), shot)) or text
    )
