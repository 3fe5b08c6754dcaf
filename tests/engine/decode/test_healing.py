"""How the bytes that were taken off the prompt are spelt again."""

import pytest

from fim_lsp.engine.decode import healing
from tests.engine.decode.scripted import TableModel

DEAD_ENDS = {
    "": {"\n": 0.4, "\n ": 0.3, "\n  ": 0.1, "\n   ": 0.1, "\n    \n": 0.05, "\n    \n  \n": 1e-4},
    "\n    \n": {"  go": 0.9},
}


def heal(model, pending, count=1):
    found = healing.heal(pending, lambda tokens, _: model.after(tokens), model.vocabulary, count)
    return [(one.text, one.probability) for one in found]


def test_only_tokens_that_agree_with_the_typed_bytes_share_the_probability():
    model = TableModel({"": {"print": 0.6, "retry": 0.1, "return": 0.3}})
    assert heal(model, b"ret", 3) == [(b"urn", pytest.approx(0.75)), (b"ry", pytest.approx(0.25))]
    assert heal(model, b"ret") == [(b"urn", pytest.approx(0.75))]


def test_shorter_tokens_may_lead_up_to_the_typed_bytes():
    model = TableModel({"": {"\n   ": 0.8, "\n     ": 0.1}, "\n   ": {" return": 0.5}})
    assert heal(model, b"\n    ") == [(b"return", pytest.approx(0.8))]


def test_a_shorter_token_that_cannot_win_costs_no_evaluation():
    model = TableModel({"": {"return": 0.5, "re": 0.4}, "re": {"try": 1}})
    assert heal(model, b"ret") == [(b"urn", 1)]
    assert model.asked == [b""]


def test_nothing_is_found_if_no_likely_token_agrees():
    assert heal(TableModel({"": {"print": 1}, "print": {"return": 1}}), b"ret") == []


def test_the_search_goes_on_past_dead_ends():
    ((text, probability),) = heal(TableModel(DEAD_ENDS), b"\n    \n  ")
    assert text == b"go" and probability > 0.99


def test_a_search_that_ran_out_of_tries_is_not_sure(monkeypatch):
    monkeypatch.setattr(healing, "MAX_TRIES", 4)
    ((text, probability),) = heal(TableModel(DEAD_ENDS), b"\n    \n  ")
    assert text == b"\n" and probability < 0.01
