"""The engine's process: loads the model, then works on the most urgent order."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Protocol

from filelock import Timeout

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.daemon.crash import record_crashes
from fim_lsp.engine.daemon.host import Host
from fim_lsp.engine.daemon.scheduler import Job, Scheduler
from fim_lsp.engine.interface import Answer, EngineOptions, Interrupted, Lane, ModelInfo, Request
from fim_lsp.engine.ipc.messages import Report
from fim_lsp.engine.ipc.rendezvous import CANNOT_HOST, Rendezvous
from fim_lsp.engine.machine import REBUILD
from fim_lsp.errors import UserError


class Model(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def run(
        self, request: Request, interrupted: Callable[[], bool], client: int, lane: Lane
    ) -> Answer: ...

    def release(self, client: int) -> None: ...


def load_model(options: EngineOptions, progress: Progress) -> Model:
    if options.endpoint:
        from fim_lsp.engine.remote.model import RemoteModel

        progress(f"Asking {options.endpoint}", 0.0)
        return RemoteModel(options.endpoint, options.endpoint_model)
    try:
        from fim_lsp.engine.llama.offload import load_where_it_fits
    except (ImportError, OSError, RuntimeError) as error:
        raise UserError(
            f"Cannot load llama.cpp: {error}. Build it again with `{REBUILD}`."
        ) from error
    return load_where_it_fits(locate(options.model, progress), options, progress)


def work(model: Model, scheduler: Scheduler, host: Host) -> None:
    def must_yield(job: Job) -> bool:
        host.watchdog.note_progress()  # A model asks this between any two steps of its work.
        return scheduler.must_yield(job)

    while True:
        job = scheduler.take()
        host.watchdog.note_progress()
        try:
            if job.request:
                answer = model.run(job.request, partial(must_yield, job), job.client, job.lane)
                host.reply(job.client, Report(job.order, answer=answer))
            else:
                model.release(job.client)
        except Interrupted:
            job.patient = False  # If it is still wanted, it goes on later from the cache.
            continue
        except UserError as error:
            host.reply(job.client, Report(job.order, error=str(error)))
        scheduler.finish(job)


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
        model = load_model(
            host.options.result(), lambda step, done: host.announce(Report(progress=(step, done)))
        )
    except UserError as error:
        host.announce(Report(error=str(error)))
        return network.join()
    gc.freeze()  # The vocabulary is not worth sweeping.
    host.announce(Report(info=model.info))
    return work(model, scheduler, host)


if __name__ == "__main__":
    main(Rendezvous(Path(sys.argv[1])), sys.argv[2] == "shared")
