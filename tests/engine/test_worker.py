from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from fim_lsp.engine import worker
from fim_lsp.engine.daemon.scheduler import Scheduler
from fim_lsp.engine.interface import Interrupted


def test_the_model_works_for_itself_in_a_pause_until_a_task_comes(monkeypatch):
    scheduler, polls = Scheduler(), []

    def idle(interrupted):
        polls.append(interrupted())
        scheduler.put(7, None)
        polls.append(interrupted())
        raise Interrupted

    monkeypatch.setattr(worker, "IDLE_SECONDS", 0)
    model = SimpleNamespace(info=None, idle=idle, release=Mock(side_effect=SystemExit))
    with pytest.raises(SystemExit):
        worker.work(model, scheduler, Mock())
    assert polls == [False, True]
    model.release.assert_called_once_with(7)
