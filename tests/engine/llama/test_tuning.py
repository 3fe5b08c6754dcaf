"""Measuring the machine in idle time, and using the result at the next start."""

import os

import numpy as np
import pytest

from fim_lsp.engine.interface import Caller, Interrupted, Warm
from fim_lsp.engine.llama import tuning
from fim_lsp.engine.llama.context import Context
from fim_lsp.engine.llama.threads import LoadMeter
from fim_lsp.engine.llama.tuning import TuningFile
from fim_lsp.prompt.hole import Budget, Frame, Hole
from tests.tiny_models import byte_model, load


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(LoadMeter, "take_free_cpus", lambda _: 1.0)
    return byte_model(tmp_path / "tiny.gguf")


@pytest.fixture
def batches(monkeypatch):
    """Batches really run, but take a millisecond a token, and `flash_ms` more with flash."""

    class Batches(list):
        flash_ms = staticmethod(lambda size: 0.5)

    def evaluate(self, runs, *more, **options):
        seconds, size = self.seconds, len(runs[0].tokens)
        logits = real(self, runs, *more, **options)
        self.seconds = seconds + (size + self._flash_attention * seen.flash_ms(size)) / 1000
        seen.append(self._flash_attention)
        return logits

    real, seen = Context.evaluate, Batches()
    monkeypatch.setattr(Context, "evaluate", evaluate)
    return seen


def next_token(model):
    model.run(Warm(Hole(Frame("tail = 1\n", "\n", Budget(200, 50)), "s")), Caller())
    return model.scorer.after(())


@pytest.mark.parametrize(
    ("flash_ms", "flash"), [(lambda _: -0.5, True), (lambda size: 1 if size == 4 else -0.5, False)]
)
def test_the_next_start_takes_the_quicker_kernel_and_times_nothing(path, batches, flash_ms, flash):
    batches.flash_ms = flash_ms
    first = load(path)
    expected = next_token(first)
    first.idle(bool)
    batches.clear()
    second = load(path)
    second.idle(bool)
    assert batches == [flash]  # This one finds the size of a token's state.
    assert second.batch_ms[3] == pytest.approx(2.5 if flash else 3)
    assert np.abs(next_token(second) - expected).sum() < 0.02


def test_kernels_are_compared_deep_in_a_prompt(path):
    context = load(path).context
    tuning.fill(context, tuning.DEPTH)
    assert len(context.save(0, 0, -1)) > tuning.DEPTH * 128  # A cell of this model has 128 bytes.


def test_a_request_interrupts_it_and_the_next_pause_makes_up_for_that(path):
    model, polls = load(path), iter(range(100))
    with pytest.raises(Interrupted):
        model.idle(lambda: next(polls, None) is None)
    assert TuningFile(path, 1).read() is None
    model.idle(bool)
    assert TuningFile(path, 1).read()


def test_timings_on_a_busy_machine_are_neither_kept_nor_repeated(path, batches, monkeypatch):
    monkeypatch.setattr(LoadMeter, "take_free_cpus", lambda _: 0.5)
    model = load(path)
    model.idle(bool)
    batches.clear()
    model.idle(bool)
    assert not batches
    assert TuningFile(path, 1).read() is None


def test_a_measurement_holds_for_one_file_and_thread_count_and_for_a_week(path):
    file, measured = TuningFile(path, 1), tuning.Tuning(True, {1: 2.0, 32: 9.0})
    file.write(measured)
    assert TuningFile(path, 1).read() == measured
    assert TuningFile(path, 2).read() is None
    os.utime(path, (1, 1))
    assert TuningFile(path, 1).read() is None
    os.utime(file.path, (1, 1))
    assert file.read() is None


@pytest.mark.parametrize(
    "text", [b"", b"[]", b"7", b"\xff", b"{}", b'{"flash_attention": false, "batch_ms": {"1": 0}}']
)
def test_a_damaged_file_is_no_measurement(path, text):
    file = TuningFile(path, 1)
    file.path.parent.mkdir(parents=True)
    file.path.write_bytes(text)
    assert file.read() is None


def test_a_cache_that_cannot_be_written_stops_nothing(path, caplog):
    (path.parent / "cache").touch()
    load(path).idle(bool)
    assert "Cannot keep measurements" in caplog.text
