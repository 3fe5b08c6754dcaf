"""The self-check on real weights. They are random, so it measures every arrangement."""

import os
from dataclasses import replace

import numpy as np
import pytest
from filelock import FileLock

from fim_lsp.context.known_holes import known_holes
from fim_lsp.engine.interface import Caller, Complete, EngineOptions, Interrupted, Render, Warm
from fim_lsp.engine.llama.checker import Checker
from fim_lsp.engine.llama.model import LocalModel
from fim_lsp.engine.selfcheck import SelfCheckFile
from fim_lsp.prompt.encoder import Encoder
from fim_lsp.prompt.families import FAMILIES
from fim_lsp.prompt.hole import Budget, Frame, Hole
from tests.tiny_models import byte_model

HOLE = Hole(Frame("tail = 1\n", "\n", Budget(2000, 50)), "s")


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_CACHE", str(tmp_path / "cache"))
    return byte_model(tmp_path / "tiny.gguf")


@pytest.fixture
def losses(monkeypatch):
    """Those that were measured to the end."""

    def loss(*given):
        seen.append(real(*given))
        return seen[-1]

    real, seen = Checker._loss, []
    monkeypatch.setattr(Checker, "_loss", loss)
    return seen


def load(path):
    options = EngineOptions(threads=1, cache_tokens=2048, known_holes=known_holes()[:2])
    return LocalModel(path, options, lambda *_: None)


def checked(path):
    (model := load(path)).idle(bool)
    return model.info.self_check


def after_polls(count):
    polls = iter(range(count))
    return lambda: next(polls, None) is None


@pytest.mark.parametrize("kind", ["llama", "mamba2", "granitehybrid"])
def test_keys_interrupt_it_and_neither_disturbs_the_other(path, kind, losses):
    byte_model(path, kind)
    alone, busy = load(path), load(path)
    for model in (alone, busy):
        model.run(Complete(HOLE, max_tokens=3, candidates=2), Caller())
    alone.idle(bool)
    SelfCheckFile(path).path.unlink()
    expected, pauses = [*losses], 0
    losses.clear()
    while not busy.info.self_check:
        pauses += 1
        try:
            busy.idle(after_polls(7 * pauses))
        except Interrupted:
            assert busy.run(Render(HOLE), Caller()).unread == 0
    assert pauses > 3
    assert np.allclose(losses, expected, rtol=1e-3)  # None was measured twice.
    typed, fresh = replace(HOLE, tail="s = 1"), load(path)
    assert busy.run(Warm(typed), Caller()).usage.prompt_evaluated <= len(typed.tail)
    fresh.run(Warm(typed), Caller())
    assert np.abs(busy.scorer.after(()) - fresh.scorer.after(())).sum() < 0.02


def test_a_prompt_that_leaves_no_room_is_parked(path):
    model = load(path)
    model.run(Warm(HOLE), Caller())
    model.context.cells = len(model.scorer.slot.tokens) + 50
    model.idle(bool)
    assert not model.scorer.slot.tokens
    assert model.run(Render(HOLE), Caller()).unread == 0


def test_the_result_holds_until_the_file_changes(path, losses):
    waiting, found = load(path), checked(path)
    assert not found.fills_in
    losses.clear()
    waiting.idle(bool)
    assert waiting.info.self_check == load(path).info.self_check == found
    assert not losses
    os.utime(path, (1, 1))
    assert load(path).info.self_check is None


def test_it_is_left_to_an_engine_that_has_begun(path, losses):
    with FileLock(SelfCheckFile(path).path.with_suffix(".lock")):
        assert checked(path) is None
    assert not losses


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"{", b"\xff"), (b'"holes"', b'"h"'), (b"anchored", b"x"), (b": 2}", b": 9}")],
)
def test_a_damaged_result_is_made_again(path, old, new):
    found, file = checked(path), SelfCheckFile(path)
    file.path.write_bytes(file.path.read_bytes().replace(old, new))
    assert load(path).info.self_check is None
    assert checked(path) == file.read() == found


def test_a_cache_that_cannot_be_written_stops_nothing(path):
    (path.parent / "cache").touch()
    assert checked(path)


def test_a_family_may_lack_layouts(path):
    model = load(path)
    family = replace(next(one for one in FAMILIES if one.name == "Qwen-style"), middle=None)
    model.encoder = Encoder(model.vocabulary, replace(family, suffix_first=True), 1500)
    model.idle(bool)
    assert model.info.self_check.arrangement.layout == "anchored"
