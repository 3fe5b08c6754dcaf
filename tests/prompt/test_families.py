"""Sentinels are found from the vocabulary: real ones where they can be had, else made-up ones."""

import re
from dataclasses import replace

import gguf
import pytest

from fim_lsp.engine.weights import Weights
from fim_lsp.errors import UserError
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import MARKERS, markers_of
from fim_lsp.prompt.hole import Budget, Frame, Hole, Passage
from tests.lsp.client import AUTOMATIC, Client
from tests.tiny_models import QWEN_ADDED, real_vocabulary

PIPES = ["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]
STARCODER = ["<fim_prefix>", "<fim_suffix>", "<fim_middle>"]
FRAME = Frame("H\n", "\nS", Budget(99, 99, 99), "anchored", "R", "p", (Passage("o", "O"),))


def made_up(folder, markers, kind=gguf.TokenType.CONTROL, name="model", declared=False):
    """A SentencePiece vocabulary of single bytes, plus the markers."""
    plain = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁"]
    types = [gguf.TokenType.UNKNOWN, *[gguf.TokenType.CONTROL] * 2, *[gguf.TokenType.BYTE] * 256]
    out = gguf.GGUFWriter(folder / "anonymous.gguf", "llama")
    out.add_name(name)
    out.add_tokenizer_model("llama")
    out.add_token_list(plain + markers)
    out.add_token_types([*types, gguf.TokenType.NORMAL, *[kind] * len(markers)])
    out.add_add_bos_token(False)
    for i, role in enumerate(("pre", "suf", "mid") if declared else ()):
        out.add_uint32(f"tokenizer.ggml.fim_{role}_token_id", len(plain) + i)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.close()
    return Weights(folder / "anonymous.gguf", vocabulary_only=True)


def real(name):
    return Weights(real_vocabulary(name), vocabulary_only=True)


def spell(weights, hole):
    """The prompt with each control token in guillemets."""
    vocabulary = weights.vocabulary
    prompt = Encoder(vocabulary, weights.family, 4096).encode(hole)
    names = {token: f"«{name}»".encode() for name, token in vocabulary.controls.items()}
    pieces = (names.get(token, vocabulary.pieces[token]) for token in prompt.tokens)
    return (b"".join(pieces) + prompt.pending).decode()


def check_markers_stay_text(weights):
    text = " ".join(f"A = '{marker}'" for marker in sorted(MARKERS) if "▁<" not in marker) + " ü"
    frame = Frame(text, text, Budget(999, 999, 999), passages=(Passage(text, text),))
    clean = Frame("x", "x", frame.budget, passages=(Passage("x", "x"),))
    assert spell(weights, Hole(frame, text)).count("«") <= spell(weights, Hole(clean, "")).count(
        "«"
    )
    assert spell(weights, Hole(frame, text)).replace(" ", "▁").endswith(text.replace(" ", "▁"))


@pytest.mark.parametrize("kind", [gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED])
@pytest.mark.parametrize(
    ("name", "markers", "expected"),
    [
        (
            "Qwen2.5-Coder",
            [*PIPES, "<|repo_name|>", "<|file_sep|>"],
            "«3»R\n«4»o\nO\n«4»p\n«0»H\n«1»\nS«2»T",
        ),
        ("CodeGemma", [*PIPES, "<|file_separator|>"], "«<s>»o\nO\n«3»p\n«0»H\n«1»\nS«2»T"),
        ("Granite 4", PIPES, "«0»# o\n# O\n\nH\n«1»\nS«2»T"),
        ("Granite Code", [*STARCODER, "<filename>"], "«0»# o\n# O\n\nH\n«1»\nS«2»T"),
        ("Mellum-4b", [*STARCODER, "<filename>"], "«3»o\nO\n«3»p\n«1»\nS«0»H\n«2»T"),
        ("Code Llama", ["▁<PRE>", "▁<SUF>", "▁<MID>"], "«<s>»«0» # o\n# O\n\nH\n«1»\nS«2»T"),
        (
            "Seed-Coder",
            ["<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>"],
            "«1»\nS«0»# o\n# O\n\nH\n«2»T",
        ),
        ("Codestral", ["[PREFIX]", "[SUFFIX]"], "«<s>»«1»\nS«0» # o\n# O\n\nH\nT"),
    ],
)
def test_made_up_vocabularies(tmp_path, name, markers, expected, kind):
    weights = made_up(tmp_path, markers, kind, name)
    for i, marker in enumerate(markers):
        expected = expected.replace(f"«{i}»", f"«{marker}»")
    assert spell(weights, Hole(FRAME, "T")) == expected
    check_markers_stay_text(weights)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "starcoder",
            "«<repo_name>»R«<file_sep>»o\nO\n«<file_sep>»«<fim_prefix>»p\nH\n"
            "«<fim_suffix>»\nS«<fim_middle>»T",
        ),
        ("refact", "«<fim_prefix>»# o\n# O\n\nH\n«<fim_suffix>»\nS«<fim_middle>»T"),
        (
            "deepseek-coder",
            "«<｜begin▁of▁sentence｜>»«<｜fim▁begin｜>»# o\n# O\n\nH\n"
            "«<｜fim▁hole｜>»\nS«<｜fim▁end｜>»T",
        ),
    ],
)
def test_real_vocabularies(name, expected):
    weights = real(name)
    assert spell(weights, Hole(FRAME, "T")) == expected
    check_markers_stay_text(weights)


def test_an_unknown_family_may_declare_its_sentinels(tmp_path):
    weights = made_up(tmp_path, ["<a>", "<b>", "<c>"], declared=True)
    assert spell(weights, Hole(FRAME, "T")).endswith("H\n«<b>»\nS«<c>»T")


def test_a_vocabulary_without_sentinels_is_refused():
    with pytest.raises(UserError, match="no fill-in-the-middle tokens"):
        real("qwen2")


@pytest.mark.parametrize(
    ("family", "own", "foreign"),
    [
        ("Qwen2.5-Coder", "<|file_sep|> <|endoftext|>", "[PREFIX] <filename> <PRE> <fim_prefix>"),
        ("Codestral", "[PREFIX] [SUFFIX]", "<filename> <PRE> <|fim_prefix|>"),
        ("Code Llama", "<PRE> <EOT>", "[PREFIX] <filename>"),
        ("declared in the GGUF", "<|endoftext|> <fim_prefix>", "[PREFIX] <filename> <PRE> <EOT>"),
    ],
)
def test_only_a_familys_own_markers_end_its_answers(family, own, foreign):
    assert markers_of(family) >= {*own.split(), "<think>", "</think>"}
    assert markers_of(family).isdisjoint(foreign.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("known", "expected"),
    [
        ({}, "«<|repo_name|>»R\n«<|file_sep|>»o\nO\n«<|file_sep|>»p\n"),
        ({"repository": "", "passages": ()}, "«<|repo_name|>»project\n«<|file_sep|>»p\n"),
        ({"repository": "", "passages": (), "path": ""}, ""),
        (
            {"repository": "", "passages": (Passage("", "O"),), "path": ""},
            "«<|repo_name|>»project\n«<|file_sep|>»untitled\nO\n«<|file_sep|>»untitled\n",
        ),
        ({"repository": "7" * 99, "passages": ()}, f"«<|repo_name|>»{'7' * 15}\n«<|file_sep|>»p\n"),
    ],
)
def test_qwen_gets_the_whole_repository_format_or_none_of_it(qwen, known, expected):
    gap = "«<|fim_prefix|>»H\n«<|fim_suffix|>»\nS«<|fim_middle|>»T"
    assert spell(qwen, Hole(replace(FRAME, **known), "T")) == expected + gap


def test_starcoder2_has_no_path_without_a_repository():
    prompt = spell(real("starcoder"), Hole(replace(FRAME, repository="", passages=()), "T"))
    assert prompt.startswith("«<repo_name>»project«<file_sep>»«<fim_prefix>»p\nH")


@pytest.mark.slow
def test_no_token_that_qwen_added_is_text(qwen):
    vocabulary, text = qwen.vocabulary, "".join(QWEN_ADDED)
    assert (qwen.family.name, qwen.end, vocabulary.bos) == ("Qwen2.5-Coder", 151643, None)
    assert vocabulary.control_ids >= set(range(151643, 151936))
    assert max(tokens := vocabulary.encode(text)) < 151643
    assert vocabulary.decode(tokens).decode() == text
    check_markers_stay_text(qwen)


@pytest.mark.parametrize("kind", [gguf.TokenType.USER_DEFINED, gguf.TokenType.NORMAL])
def test_added_markers_end_an_answer_and_added_text_does_not(tmp_path, kind):
    markers = ["<think>", "</think>", "</tool_call>", "<seed:think>", "<channel|>", "<|User|>"]
    markers += ['<|"|>', "<[PLHD1]>"]
    if kind == gguf.TokenType.USER_DEFINED:
        markers += ["<answer>", "</reasoning>", "<unused7>", "[PAD300]", "[INST]"]
    text = ["<table>", "</td>", "<h1>", "<code>", "ü", "<|>", "<=>", "<>", "<<>>", "[i]"]
    controls = made_up(tmp_path, PIPES + markers + text, kind).vocabulary.controls
    assert controls.keys() - {"<unk>", "<s>", "</s>", *PIPES} == set(markers)


@pytest.mark.slow
def test_the_first_window_of_qwen_names_its_repository(qwen_file, tmp_path):
    with Client("--model", qwen_file, rootUri=tmp_path.as_uri()) as client:
        prompt = client.ready().prompt("x = ▮", AUTOMATIC, (tmp_path / "a.py").as_uri())
        assert client.messages() == []  # It has a chat template, but is no instruct model.
    assert re.match(r"<\|repo_name\|>.+\n<\|file_sep\|>a\.py\n<\|fim_prefix\|>", prompt)
