import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from fim_lsp.lsp.buffer import Buffer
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
