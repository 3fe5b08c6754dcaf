import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from fim_lsp.lsp.buffer import Buffer, OutOfStep
from tests.lsp.client import UNITS

pieces = st.lists(
    st.sampled_from(["a", " ", "é", "名", "🐍", "\n", "\r\n", "\f", "\u2028", "\x85"]), max_size=12
)


@pytest.mark.parametrize("encoding", UNITS)
@given(
    st.booleans(),
    pieces,
    st.lists(st.tuples(st.integers(0, 30), st.integers(0, 5), pieces), max_size=6),
)
def test_any_edits_give_the_editors_text_and_positions(encoding, bom, text, edits):
    codec, size = UNITS[encoding]

    def position(index):
        lines = re.split("\r?\n", "\ufeff" * bom + "".join(text[:index]))
        return types.Position(len(lines) - 1, len(lines[-1].encode(codec)) // size)

    buffer = Buffer(
        types.TextDocumentItem("untitled:a", "python", 0, "\ufeff" * bom + "".join(text)), encoding
    )
    for start, length, new in edits:
        span = types.Range(position(start), position(start + length))
        buffer.change(types.TextDocumentContentChangePartial(span, "".join(new)))
        text = text[:start] + new + text[start + length :]
        assert buffer.text == "".join(text).replace("\r\n", "\n")
        for index in range(len(text) + 1):
            assert buffer.offset(position(index)) == index
            assert buffer.position(index) == position(index)


def replace(buffer, start, end, text):
    span = types.Range(types.Position(*start), types.Position(*end))
    buffer.change(types.TextDocumentContentChangePartial(span, text))


@pytest.mark.parametrize(
    ("encoding", "errors", "alphabet"),
    [
        ("utf-8", "surrogateescape", ["a", "é", "名", "🐍", "\udce9", "\udc80"]),
        ("utf-16", "surrogatepass", ["a", "名", "🐍", "😀", "\ud83d", "\ude01"]),
    ],
)
@given(st.data())
def test_edits_of_single_units_give_the_editors_text(encoding, errors, alphabet, data):
    codec, size = UNITS[encoding]
    texts = st.lists(st.sampled_from(alphabet), max_size=5).map("".join)
    held = data.draw(texts).encode(codec, errors)
    item = types.TextDocumentItem("untitled:a", "python", 0, "x\n" + held.decode(codec, errors))
    buffer = Buffer(item, encoding)
    for _ in range(5):
        start, end = sorted(data.draw(st.integers(0, len(held) // size)) for _ in range(2))
        replace(buffer, (1, start), (1, end), new := data.draw(texts))
        held = held[: start * size] + new.encode(codec, errors) + held[end * size :]
        assert buffer.text == "x\n" + re.sub("[\ud800-\udfff]", "�", held.decode(codec, errors))
        assert buffer.position(len(buffer.text)) == types.Position(1, len(held) // size)


def test_neovim_breaks_no_line_at_a_stray_cr():
    item = types.TextDocumentItem("untitled:a", "python", 0, "a\rb\nc\r\nd\n")
    buffer = Buffer(item, "utf-16", neovim=True)
    replace(buffer, (2, 1), (2, 1), "!")
    assert buffer.text == "a�b\nc\nd!\n"
    with pytest.raises(OutOfStep):
        replace(buffer, (1, 2), (1, 2), "after the CR")
