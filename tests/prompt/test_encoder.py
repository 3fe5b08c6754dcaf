from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fim_lsp.engine.weights import Weights
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.hole import Budget, Frame, Hole, Passage

FRAME = Frame("head\n", "\nsuffix", Budget(50, 50))


@pytest.fixture(scope="module")
def encoder(starter):
    weights = Weights(starter, vocabulary_only=True)
    return Encoder(weights.vocabulary, weights.family, limit=512)


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("anchored", "<P>head\n<S>\nsuffix<M>x = retu"),
        ("spm-2", "<P><S>\nsuffix<M>head\nx = retu"),
        ("psm", "<P>head\nx =<S>\nsuffix<M> retu"),
        ("spm-1", "<S>\nsuffix<P>head\nx =<M> retu"),
    ],
)
def test_layouts(encoder, layout, expected):
    for short, name in (("<P>", "prefix"), ("<S>", "suffix"), ("<M>", "middle")):
        expected = expected.replace(short, f"<|fim_{name}|>")
    prompt = encoder.encode(Hole(replace(FRAME, layout=layout), "x = retu"))
    assert encoder.render(prompt) == expected
    assert prompt.pending == b" retu"


@given(st.text("ab_ (\n\t.é名🐍<|>", max_size=60))
def test_typing_never_touches_the_frame_and_loses_nothing(encoder, tail):
    empty, typed = encoder.encode(Hole(FRAME, "")), encoder.encode(Hole(FRAME, tail))
    assert typed.tokens[: typed.fixed] == empty.tokens
    assert encoder.render(typed) == encoder.render(empty) + tail


@pytest.mark.parametrize(
    "text", ["(" * 5_000_000, '名 = "🦀"\n' * 3000, " " * 100_000, "\ud800" * 9000], ids=len
)
def test_any_prompt_fits_the_limit(encoder, text):
    frame = Frame(text, text, Budget(4000, 4000, 4000), passages=(Passage("p", text[:100]),) * 50)
    assert len(encoder.encode(Hole(frame, text)).tokens) <= 512
