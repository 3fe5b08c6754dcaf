"""The engine's process: loads the model, then works on the latest order."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from fim_lsp.catalog.locate import Progress, locate
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.machine import REBUILD
from fim_lsp.engine.messages import Order, Report, dump, load
from fim_lsp.errors import UserError

if TYPE_CHECKING:
    from fim_lsp.engine.local import LocalModel


def read_orders(orders: "SimpleQueue[Order]") -> None:
    try:
        for line in sys.stdin.buffer:
            orders.put(load(line, Order))
    finally:
        os._exit(0)  # The server is gone, and the main thread may be deep inside llama.cpp.


def load_model(options: EngineOptions, progress: Progress) -> "LocalModel":
    try:
        from fim_lsp.engine.local import LocalModel
    except (ImportError, OSError, RuntimeError) as error:
        raise UserError(
            f"Cannot load llama.cpp: {error}. Build it again with `{REBUILD}`."
        ) from error
    return LocalModel(locate(options.model, progress), options, progress)


def work(model: "LocalModel", orders: "SimpleQueue[Order]", send: Callable[[Report], None]) -> None:
    from fim_lsp.engine.context import Interrupted

    while True:
        order = orders.get()
        if order.task and orders.empty():
            try:
                with suppress(Interrupted):
                    answer = model.run(order.task, lambda: not orders.empty())
                    send(Report(order.id, answer=answer))
            except UserError as error:
                send(Report(order.id, error=str(error)))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the channel.

    def send(report: Report) -> None:
        channel.write(dump(report))
        channel.flush()

    options = load(sys.stdin.buffer.readline(), EngineOptions)
    orders: SimpleQueue[Order] = SimpleQueue()
    Thread(target=read_orders, args=(orders,), daemon=True).start()
    try:
        model = load_model(options, lambda step, done: send(Report(progress=(step, done))))
    except UserError as error:
        send(Report(error=str(error)))
        os._exit(1)
    gc.freeze()  # The vocabulary is not worth sweeping.
    send(Report(info=model.info))
    work(model, orders, send)


if __name__ == "__main__":
    main()
