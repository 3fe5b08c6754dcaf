"""What counts as a stall, and when memory is blamed."""

from itertools import count

import psutil
import pytest

from fim_lsp.engine.client.exit_cause import advice, find_verdict
from fim_lsp.engine.daemon.watchdog import stall_limits
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.ipc import stall
from fim_lsp.engine.ipc.stall import StallTimer


def ticks_to_stall(cores, active=False, gpu=False, token_ms=1.0):
    timer, allowed = StallTimer(), stall_limits(ModelInfo("m", "f", gpu, 2, "", token_ms, token_ms))
    return next(tick for tick in count() if timer.tick(0, tick * cores, active, allowed))


def test_the_limit_grows_with_every_reason_to_be_slow(monkeypatch):
    monkeypatch.setattr(stall, "SHOWS_WAITS", True)
    assert ticks_to_stall(0) == 5
    assert ticks_to_stall(1) == ticks_to_stall(8) == ticks_to_stall(0, gpu=True) == 30
    assert ticks_to_stall(0.25) == 120
    assert ticks_to_stall(0, active=True) >= 300
    assert ticks_to_stall(1, token_ms=200) == 1000
    monkeypatch.setattr(stall, "SHOWS_WAITS", False)
    assert ticks_to_stall(0) == 20
    assert not stall.is_known_to_be(psutil.Process(), psutil.STATUS_RUNNING)


@pytest.mark.parametrize(
    ("code", "oom_killed", "blamed"),
    [
        (-9, True, True),
        (None, True, True),
        (-9, False, False),
        (-15, True, False),
        (1, True, False),
    ],
)
def test_memory_is_blamed_only_for_a_kill_after_it_ran_out(code, oom_killed, blamed):
    verdict = find_verdict("", code, oom_killed)
    assert ("memory" in verdict + advice(verdict)) == blamed
