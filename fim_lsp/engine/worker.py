"""The engine's process: loads the model, then works on the most urgent order."""

import gc
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Protocol

from filelock import FileLock, Timeout

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.desk import Desk
from fim_lsp.engine.host import Host
from fim_lsp.engine.interface import Answer, EngineOptions, Interrupted, ModelInfo, Task
from fim_lsp.engine.machine import REBUILD
from fim_lsp.engine.meeting import Meeting
from fim_lsp.engine.messages import Report
from fim_lsp.errors import UserError


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def run(self, task: Task, interrupted: Callable[[], bool], window: int) -> Answer: ...

    def release(self, window: int) -> None: ...


def load_model(options: EngineOptions, progress: Progress) -> Model:
    if options.endpoint:
        from fim_lsp.engine.remote.model import RemoteModel

        progress(f"Asking {options.endpoint}", 0.0)
        return RemoteModel(options.endpoint, options.endpoint_model)
    try:
        from fim_lsp.engine.offload import load_where_it_fits
    except (ImportError, OSError, RuntimeError) as error:
        raise UserError(
            f"Cannot load llama.cpp: {error}. Build it again with `{REBUILD}`."
        ) from error
    return load_where_it_fits(locate(options.model, progress), options, progress)


def work(model: Model, desk: Desk, host: Host) -> None:
    while True:
        job = desk.take()
        try:
            if job.task:
                answer = model.run(job.task, partial(desk.must_yield, job), job.window)
                host.reply(job.window, Report(job.order, answer=answer))
            else:
                model.release(job.window)
        except Interrupted:
            job.patient = False  # If it is still wanted, it goes on later from the cache.
            continue
        except UserError as error:
            host.reply(job.window, Report(job.order, error=str(error)))
        desk.finish(job)


def main(meeting: Meeting, shared: bool) -> None:
    try:
        # Held until the process ends, however it does.
        lock = FileLock(meeting.file("lock"), timeout=0)
        lock.acquire()
    except Timeout:
        return None
    if shared:
        os.dup2(os.open(meeting.file("log"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 2)
    desk = Desk()
    host = Host(meeting, desk, shared)
    host.loop.run_until_complete(host.open())
    network = Thread(target=host.loop.run_forever, daemon=True)
    network.start()
    try:
        model = load_model(
            host.options.result(), lambda step, done: host.announce(Report(progress=(step, done)))
        )
    except UserError as error:
        host.announce(Report(error=str(error)))
        return network.join()
    gc.freeze()  # The vocabulary is not worth sweeping.
    host.announce(Report(info=model.info))
    return work(model, desk, host)


if __name__ == "__main__":
    main(Meeting(Path(sys.argv[1])), sys.argv[2] == "shared")
