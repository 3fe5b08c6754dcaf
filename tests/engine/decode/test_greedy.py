"""Where greedy decoding ends an answer."""

import math
from itertools import count
from types import SimpleNamespace

import pytest

from fim_lsp.engine.decode import greedy
from fim_lsp.syntax.stopping import StopCondition
from tests.engine.decode.scripted import TableModel, chain, request


def decode(table, pending=b"", **options):
    model = TableModel(table)
    return greedy.decode_greedily(request(**options), pending, model, model.vocabulary)


def test_the_likeliest_tokens_are_taken_up_to_the_end_token():
    answer = decode({"": {"a": 0.4, "b": 0.6}, "b": {"c": 0.5, "d": 0.3}})
    assert (answer.text, answer.end, answer.tokens) == ("bc", "eot", 3)
    assert math.exp(answer.log_probability) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("options", "text", "end"),
    [
        ({}, "a = 1", "line"),
        ({"max_tokens": 2}, "a =", "budget"),
        ({"stop": StopCondition("block", indent=1)}, "a = 1\n b", "scope"),
    ],
)
def test_the_request_limits_the_answer(options, text, end):
    answer = decode(chain("a", " =", " 1", "\n ", "b", "\n", "c"), **options)
    assert (answer.text, answer.end) == (text, end)


@pytest.mark.parametrize(
    ("confidence", "text", "end", "beyond"),
    [
        (0.9, "", "unsure", "a"),
        (0.7, "a", "unsure", "b"),
        (0.6, "ab", "unsure", "c"),
        (0.5, "abc", "eot", ""),
    ],
)
def test_the_first_threshold_is_for_the_whole_answer(confidence, text, end, beyond):
    answer = decode(chain(("a", 0.8), ("b", 0.8), ("c", 0.8)), confidence=confidence)
    assert (answer.text, answer.end, answer.beyond) == (text, end, beyond)


@pytest.mark.parametrize(
    ("further", "text"), [(0.95, "total"), (0.85, "total("), (0.75, "total(x)")]
)
def test_the_second_threshold_is_for_what_follows_the_first_word(further, text):
    table = chain(("to", 0.7), ("tal", 0.7), ("(", 0.9), ("x", 0.9), ")")
    assert decode(table, confidence=0.1, further_confidence=further).text == text


def test_the_second_threshold_never_lowers_the_first():
    table = chain("total", ("(", 0.6))
    assert decode(table, confidence=0.7, further_confidence=0.1).text == "total"


@pytest.mark.parametrize(
    ("steps", "text"), [(["(", (" x", 0.5)], "( x"), (["na", ("ïve", 0.5), ("é", 0.5)], "naïveé")]
)
def test_neither_one_sign_nor_an_accent_ends_the_first_word(steps, text):
    assert decode(chain(*steps), confidence=0.1, further_confidence=0.9).text == text


@pytest.mark.parametrize(
    ("confidence", "text", "beyond", "probability"),
    [(0.5, "f):", "_", 0.6), (0.8, "f)", ":", 0.9), (0.95, "f", "):", 1)],
)
def test_what_rival_tokens_share_is_kept(confidence, text, beyond, probability):
    table = {"": {"f": 1}, "f": {"):": 0.4, "):x": 0.2, "),": 0.3, "x": 0.1}}
    answer = decode(table, confidence=confidence)
    assert (answer.text, answer.end, answer.beyond) == (text, "unsure", beyond)
    assert math.exp(answer.log_probability) == pytest.approx(probability)


def test_a_shared_line_break_finishes_the_line():
    answer = decode({"": {"f": 1}, "f": {"\na": 0.5, "\nb": 0.4}}, confidence=0.8)
    assert (answer.text, answer.end) == ("f", "line")


def test_the_shared_part_of_a_healed_token_leaves_out_what_was_typed():
    answer = decode({"": {"return": 0.3, "returns": 0.2, "retux": 0.1}}, b"retu", confidence=0.8)
    assert (answer.text, answer.end) == ("rn", "unsure")


def test_the_deadline_counts_from_the_first_token_and_leaves_the_word_open(monkeypatch):
    clock = SimpleNamespace(perf_counter=count(1000, 0.01).__next__)
    monkeypatch.setattr(greedy, "time", clock)
    answer = decode(chain(*"abcdef"), deadline_ms=25)
    assert (answer.text, answer.end, answer.beyond) == ("abc", "deadline", "_")


def test_half_a_character_is_dropped():
    table = chain("a", "é".encode()[:1], "é".encode()[1:])
    assert [decode(table, max_tokens=most).text for most in (2, 3)] == ["a", "aé"]


@pytest.mark.parametrize(
    ("tokens", "text", "end"),
    [
        ("=" + "ab" * 20, "=ab", "repeat"),
        ("=" + "ab" * 11, "=" + "ab" * 11, "eot"),
        ("é" + "0123456789" * 4, "é0123456789", "repeat"),
        ("0123456789abcd" * 2, "0123456789abcd" * 2, "eot"),
    ],
)
def test_a_loop_of_three_rounds_and_24_tokens_is_cut_to_one_round(tokens, text, end):
    answer = decode(chain(*tokens))
    assert (answer.text, answer.end) == (text, end)
