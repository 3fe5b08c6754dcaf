"""The engine's side of the clients' connections, and when its process ends."""

import asyncio
import os
import time
from asyncio import StreamWriter
from concurrent.futures import Future
from itertools import count
from typing import NoReturn

from fim_lsp.engine.daemon.crash import die_of_loop_error
from fim_lsp.engine.daemon.scheduler import Scheduler
from fim_lsp.engine.daemon.watchdog import Watchdog
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.ipc.messages import ClientMessage, Order, Report, dump, load
from fim_lsp.engine.ipc.rendezvous import Link, Rendezvous
from fim_lsp.engine.ipc.stall import TICK_SECONDS

# A client that reloads finds the model still there.
LINGER_SECONDS = 5
FIRST_CLIENT_SECONDS = 10


class Host:
    """Runs on its own loop, so that clients come and go while llama.cpp computes."""

    def __init__(self, rendezvous: Rendezvous, scheduler: Scheduler, shared: bool) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(die_of_loop_error)
        self.watchdog = Watchdog()
        # The first client's; the others' agree with them.
        self.options = Future[EngineOptions]()
        self._rendezvous, self._scheduler = rendezvous, scheduler
        self._linger = LINGER_SECONDS if shared else 0
        self._clients: dict[int, StreamWriter] = {}
        self._numbers = count(1)
        self._state: Report | None = None
        self._idle_seconds, self._used_at = 0.0, time.monotonic()
        self._timer = self.loop.call_later(FIRST_CLIENT_SECONDS, self._exit)

    async def open(self) -> None:
        self._server = await self._rendezvous.host(self._welcome)
        self._tick()

    def announce(self, state: Report) -> None:
        """From any thread. An error ends the process."""
        self.watchdog.note_progress()
        self.loop.call_soon_threadsafe(self._announce, state)

    def reply(self, client: int, report: Report) -> None:
        """From any thread."""
        self.loop.call_soon_threadsafe(self._write, client, dump(report))

    def _tick(self) -> None:
        self.loop.call_later(TICK_SECONDS, self._tick)
        self.watchdog.tick(self._state.info if self._state else None, self._scheduler.busy)
        for client, writer in self._clients.items():
            if not writer.transport.get_write_buffer_size():  # A suspended editor reads none.
                self._write(client, dump(Report(heartbeat=True)))

    def _write(self, client: int, message: bytes) -> None:
        if (writer := self._clients.get(client)) and not writer.is_closing():
            writer.write(message)

    def _announce(self, state: Report) -> None:
        self._state, self._used_at = state, time.monotonic()
        for client in self._clients:
            self._write(client, dump(state))
        if state.error or state.asleep:
            self._exit()
        if state.info:
            self._set_timer()

    async def _welcome(self, link: Link) -> None:
        reader, writer = link
        self._clients[client := next(self._numbers)] = writer
        self._timer.cancel()
        try:
            options = load(await reader.readuntil(), EngineOptions)
            if not self.options.done():
                self.options.set_result(options)
            self._idle_seconds = max(self._idle_seconds, 60 * options.idle_minutes)
            self._used_at = time.monotonic()
            self._set_timer()
            if self._state:
                writer.write(dump(self._state))
            while True:
                order = load(await reader.readuntil(), ClientMessage)
                self._used_at = time.monotonic()
                if isinstance(order, Order):
                    self._scheduler.put(client, order.id, order.request, order.lane)
                else:
                    self._scheduler.withdraw(client)
        finally:
            del self._clients[client]
            self._scheduler.put(client, 0, None)
            self._set_timer()

    def _set_timer(self) -> None:
        self._timer.cancel()
        if not self._clients:
            self._timer = self.loop.call_later(self._linger, self._exit)
        elif self._state and self._state.info:
            left = self._used_at + self._idle_seconds - time.monotonic()
            if left <= 0 and not self._scheduler.busy:
                self._announce(Report(asleep=True))
            self._timer = self.loop.call_later(max(left, 1), self._set_timer)

    def _exit(self) -> NoReturn:
        """Leaving is the only sure way to give all memory back, a GPU's too."""
        self._rendezvous.clear()
        os._exit(0)  # The model's thread may be deep inside llama.cpp.
