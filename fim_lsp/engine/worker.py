"""The engine's process: loads the model, then works on the most urgent request."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Protocol

from filelock import Timeout

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.daemon.crash import record_crashes
from fim_lsp.engine.daemon.host import Host
from fim_lsp.engine.daemon.scheduler import Scheduler, Task
from fim_lsp.engine.interface import Answer, Caller, EngineOptions, Interrupted, ModelInfo, Request
from fim_lsp.engine.ipc.messages import Failure, Loading, Result
from fim_lsp.engine.ipc.rendezvous import CANNOT_HOST, Rendezvous
from fim_lsp.engine.machine import reinstall_command
from fim_lsp.errors import UserError

# After a pause this long, the model may do work of its own.
IDLE_SECONDS = float(os.environ.get("FIM_LSP_MEASURE_AFTER") or 10)


class Model(Protocol):
    info: ModelInfo

    def run(self, request: Request, caller: Caller) -> Answer: ...

    def release(self, client: int) -> None: ...

    def idle(self, interrupted: Callable[[], bool]) -> None: ...


def load_model(options: EngineOptions, progress: Progress) -> Model:
    if options.endpoint:
        from fim_lsp.engine.remote.model import RemoteModel

        progress(f"Asking {options.endpoint}", 0.0)
        return RemoteModel(options.endpoint, options.endpoint_model)
    try:
        from fim_lsp.engine.llama.offload import load_where_it_fits
    except (ImportError, OSError, RuntimeError) as error:
        message = f"Cannot load llama.cpp: {error}. Replace it with `{reinstall_command()}`."
        raise UserError(message) from error
    return load_where_it_fits(locate(options.model, progress), options, progress)


def work(model: Model, scheduler: Scheduler, host: Host) -> None:
    def must_yield(task: Task) -> bool:
        host.watchdog.note_progress()  # A model asks this between any two steps of its work.
        return scheduler.must_yield(task)

    while True:
        if scheduler.stays_idle(IDLE_SECONDS):
            announced = model.info
            with suppress(Interrupted):
                model.idle(lambda: scheduler.busy)
            if model.info != announced:
                host.announce(model.info)
                continue  # The model may have more to do.
        task = scheduler.take()
        host.watchdog.note_progress()
        if message := task.message:
            caller = Caller(partial(must_yield, task), task.client, message.lane)
            try:
                host.reply(task.client, Result(message.id, model.run(message.request, caller)))
            except UserError as error:
                host.reply(task.client, Failure(message.id, str(error)))
            except Interrupted:
                task.preemptions += 1  # Unless it was cancelled, it resumes from the cache.
                continue
        else:
            model.release(task.client)
        scheduler.finish(task)


def main(rendezvous: Rendezvous, shared: bool) -> None:
    record_crashes()
    scheduler = Scheduler()
    host = Host(rendezvous, scheduler, shared)
    try:
        _lock = rendezvous.claim()  # It is held until the process ends, however it does.
        host.loop.run_until_complete(host.open())
    except Timeout:
        return None
    except OSError:
        rendezvous.clear()
        sys.exit(CANNOT_HOST)
    network = Thread(target=host.loop.run_forever, daemon=True)
    network.start()
    try:
        model = load_model(host.options.result(), lambda *step: host.announce(Loading(*step)))
    except UserError as error:
        host.announce(Failure(None, str(error)))
        return network.join()
    gc.freeze()  # The garbage collector need not scan the large vocabulary again.
    host.announce(model.info)
    return work(model, scheduler, host)


if __name__ == "__main__":
    main(Rendezvous(Path(sys.argv[1])), sys.argv[2] == "shared")
