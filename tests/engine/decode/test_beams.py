"""Which alternatives beam search finds, and which it prunes."""

import math

import pytest

from fim_lsp.engine.decode.beams import decode_beams
from tests.engine.decode.scripted import EOT, TableModel, request


def search(model, width, pending=b"", **options):
    found = decode_beams(request(candidates=width, **options), pending, model, model.vocabulary)
    return {one.text: pytest.approx(math.exp(one.log_probability)) for one in found}


def test_a_wider_search_finds_what_greedy_misses_with_one_batch_a_step():
    table = {"": {"a": 0.5, "b": 0.4, "c": 0.1}, "a": {"x": 0.4, "y": 0.3}, "b": {"z": 1}}
    assert search(TableModel(table), 1) == {"ax": 0.2}
    assert search(model := TableModel(table), 2) == {"ax": 0.2, "bz": 0.4}
    assert model.batches == [["a", "b"], ["ax", "bz"]]


def test_two_spellings_of_one_text_are_one_candidate():
    assert search(TableModel({"": {"ab": 0.5, "a": 0.3}, "a": {"b": 1}}), 2) == {"ab": 0.8}


@pytest.mark.parametrize(("chance", "kept"), [(0.05, True), (0.01, False)])
def test_a_beam_far_below_a_finished_answer_is_pruned(chance, kept):
    model = TableModel({"": {"a": 0.8, "b": 0.2}, "b": {"c": chance}})
    assert ("bc" in search(model, 2)) == kept


def test_a_blank_answer_prunes_nothing():
    assert "bc" in search(TableModel({"": {EOT: 0.8, "b": 0.2}, "b": {"c": 0.01}}), 2)


def test_the_greedy_answer_is_kept_however_unlikely_it_becomes():
    model = TableModel({"": {"a": 0.6, "b": 0.4}, "a": {"x": 0.001}, "ax": {"y": 1}})
    assert search(model, 2) == {"axy": 0.0006, "b": 0.4}


def test_every_beam_goes_on_from_what_was_typed():
    model = TableModel({"": {"print": 0.6, "return": 0.3, "retry": 0.1}})
    assert search(model, 2, b"ret") == {"urn": 0.75, "ry": 0.25}
