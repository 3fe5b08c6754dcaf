"""The transform, with the starter's tokenizer and with one that has a token for each byte."""

import ast
import textwrap
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fim_lsp.engine.weights import Weights
from fim_lsp.evaluate.folder import Source
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import FAMILIES
from fim_lsp.prompt.hole import Budget, Frame, Hole
from fim_lsp.prompt.vocabulary import Vocabulary
from fim_lsp.train.spans import Spans
from fim_lsp.train.transform import Recipe, Transform

PRE, SUF, MID, EOT = NAMES = "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|endoftext|>"
FAMILY = next(one for one in FAMILIES if one.name == "Qwen-style")
BYTES = Vocabulary(
    list,
    [bytes([byte]) for byte in range(256)] + [name.encode() for name in NAMES],
    {name: 256 + i for i, name in enumerate(NAMES)},
)
LAYOUTS = ["anchored", "psm", "spm-1", "spm-2"]
KINDS = ["character", "token", "line", "syntax", "editor"]
REAL = Path(textwrap.__file__).read_text(encoding="utf-8")
WORDS = ["def f(a):", "\n", "\n    ", "return a", " + 1", "🐍", "名", "\t", "(", ")", MID, EOT, "x"]

texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=120).map("".join)
recipes = st.builds(
    Recipe,
    context=st.integers(32, 100),
    fim_rate=st.sampled_from([0, 0.5, 1]),
    layouts=st.dictionaries(st.sampled_from(LAYOUTS), st.just(1), min_size=1),
    spans=st.dictionaries(st.sampled_from(KINDS), st.just(1), min_size=1),
    loss=st.sampled_from(["all", "middle"]),
)


@pytest.fixture(scope="module")
def real(starter):
    return Weights(starter, vocabulary_only=True).vocabulary


def rows(vocabulary, documents, recipe, seed=0, family=FAMILY):
    sources = (Source("a.py", "python", text) for text in documents)
    return Transform(vocabulary, family, vocabulary.controls[EOT], recipe).rows(sources, seed)


def pieces(vocabulary, tokens):
    """Between EOTs, the bytes after each sentinel; those of plain text are under None."""
    names = {vocabulary.controls[name]: name for name in NAMES}
    found, section = [{}], None
    for token in tokens:
        if names.get(token) == EOT:
            found, section = [*found, {}], None
        elif token in names:
            section = names[token]
            assert section not in found[-1]
            found[-1][section] = b""
        else:
            found[-1][section] = found[-1].get(section, b"") + vocabulary.pieces[token]
    return [piece for piece in found if piece]


def undo(piece):
    assert set(piece) in ({None}, {PRE, SUF, MID})
    return b"".join(piece.get(section, b"") for section in (None, PRE, MID, SUF)).decode()


@settings(max_examples=60)
@given(st.lists(texts, min_size=1, max_size=4), recipes, st.integers(0, 99), st.booleans())
def test_undoing_gives_back_each_document(real, documents, recipe, seed, by_byte):
    vocabulary = BYTES if by_byte else real
    made = rows(vocabulary, documents, recipe.model_copy(update={"level": "document"}), seed)
    tokens = [token for row in made for token in row.tokens]
    assert list(map(undo, pieces(vocabulary, tokens))) == documents


@settings(max_examples=120)
@given(st.lists(texts, min_size=1, max_size=4), recipes, st.integers(0, 99), st.booleans())
def test_context_level_loses_no_section_and_no_text(real, documents, recipe, seed, by_byte):
    vocabulary, restored = BYTES if by_byte else real, ""
    for row in rows(vocabulary, documents, recipe, seed):
        assert len(row.tokens) == len(row.loss) == recipe.context
        found = pieces(vocabulary, row.tokens)
        assert None in found[-1] or row.tokens[-1] == vocabulary.controls[EOT]
        restored += "".join(map(undo, found))
    assert restored == "".join(documents)


def test_document_level_does_cut_sections_away():
    made = rows(BYTES, [REAL], Recipe(context=256, fim_rate=1, level="document"))
    assert len(pieces(BYTES, next(made).tokens)[0]) < 3


@pytest.mark.parametrize("rate", [0, 0.5, 0.9, 1])
def test_the_rate_and_the_mix_hold_and_rows_are_full(real, rate):
    made = list(rows(real, [REAL] * 12, Recipe(context=128, fim_rate=rate)))
    found = [piece for row in made for piece in pieces(real, row.tokens)]
    infills = [piece for piece in found if MID in piece]
    assert len(infills) / len(found) == pytest.approx(rate, abs=0.06)
    assert sum(not piece[PRE] for piece in infills) == pytest.approx(len(infills) / 2, rel=0.2)
    assert sum(sum(row.loss) for row in made) > 0.93 * 128 * len(made)


@pytest.mark.parametrize("layout", ["psm", "spm-1", "spm-2"])
def test_only_the_middle_and_eot_count_by_choice(layout):
    def counted(layout):
        recipe = Recipe(context=64, fim_rate=1, layouts={layout: 1}, loss="middle")
        (row,) = rows(BYTES, ["abcdefghijklmnopqrstuvwxyz"], recipe, seed=1)
        return row, BYTES.decode(t for t, loss in zip(row.tokens, row.loss, strict=True) if loss)

    middle = pieces(BYTES, counted("psm")[0].tokens)[0][MID]
    assert middle
    assert counted(layout)[1] == middle + EOT.encode()


def test_under_anchored_the_cursors_line_counts_and_those_above_do_not():
    text = "".join(f"{letter * 9}\n" for letter in "abcdefgh")
    recipe = Recipe(context=128, fim_rate=1, layouts={"anchored": 1}, loss="middle")
    lines_above = set()
    for seed in range(40):
        (row,) = rows(BYTES, [text], recipe, seed)
        (as_psm,) = rows(BYTES, [text], recipe.model_copy(update={"layouts": {"psm": 1}}), seed)
        hole, written = pieces(BYTES, as_psm.tokens)[0], pieces(BYTES, row.tokens)[0][MID]
        line = hole[PRE].rpartition(b"\n")[2] + hole[MID]
        counted = BYTES.decode(t for t, loss in zip(row.tokens, row.loss, strict=True) if loss)
        assert counted == line + EOT.encode()
        lines_above.add(written.removesuffix(line).count(b"\n"))
    assert lines_above == {0, 1, 2}


@pytest.mark.parametrize("suffix_first", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_row_begins_with_the_prompt_that_the_server_makes(real, layout, suffix_first):
    family = replace(FAMILY, suffix_first=suffix_first)
    recipe = Recipe(context=512, fim_rate=1, layouts={layout: 1})
    (row,) = rows(real, [REAL[:700]], recipe, family=family)
    (piece,) = pieces(real, row.tokens)
    frame = Frame(piece[PRE].decode(), piece[SUF].decode(), Budget(512, 512), layout, heal=False)
    prompt = Encoder(real, family, 4096).encode(Hole(frame, "")).tokens
    assert row.tokens[: len(prompt)] == prompt


def test_it_streams_and_follows_the_seed(real):
    def first(seed):
        return list(islice(rows(real, (f"{REAL}{n}" for n in count()), Recipe(), seed), 3))

    assert first(1) == first(1) != first(2)


def spans_of(kind, text, vocabulary=BYTES, language="python"):
    spans = Spans(text, language, vocabulary, Random(0))
    return [spans.choose(kind, 0, len(text)) for _ in range(500)]


def test_each_kind_of_span_ends_where_it_should(real):
    text = "名 = '🐍'\n" + REAL[:3000]
    assert all(
        text[:at].endswith("\n") or at in (0, len(text))
        for span in spans_of("line", text)
        for at in span
    )
    tokens = real.encode(text)
    edges = {real.decode(tokens[:n]) for n in range(len(tokens) + 1)}
    assert all(text[:at].encode() in edges for span in spans_of("token", text, real) for at in span)
    at_line_end = [text[end : end + 1] == "\n" for _, end in spans_of("editor", text)]
    assert 0.55 < sum(at_line_end) / len(at_line_end) < 0.85


def test_syntax_spans_are_whole_nodes_or_runs_of_siblings():
    text = "名 = f(a + 1, [b, c])\ny = 名 * (d - e)\n"
    chosen = {text[start:end] for start, end in spans_of("syntax", text)}
    assert {"f(a + 1, [b, c])", "a + 1, [b, c]", "y = 名 * (d - e)"} <= chosen
    for middle in chosen:
        ast.parse(middle)
