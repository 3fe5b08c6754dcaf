"""The engine's side of the windows' connections, and when its process ends."""

import asyncio
import os
import time
from asyncio import StreamWriter
from concurrent.futures import Future
from itertools import count
from typing import NoReturn

from fim_lsp.engine.crash import die_of_loop_error
from fim_lsp.engine.desk import Desk
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.meeting import Link, Meeting
from fim_lsp.engine.messages import Order, Report, dump, load
from fim_lsp.engine.stall import TICK_SECONDS
from fim_lsp.engine.watchdog import Watchdog

# A window that reloads finds the model still there.
LINGER_SECONDS = 5
FIRST_WINDOW_SECONDS = 10


class Host:
    """Runs on its own loop, so that windows come and go while llama.cpp computes."""

    def __init__(self, meeting: Meeting, desk: Desk, shared: bool) -> None:
        self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(die_of_loop_error)
        self.watchdog = Watchdog()
        # The first window's; the others' agree with them.
        self.options = Future[EngineOptions]()
        self._meeting, self._desk = meeting, desk
        self._linger = LINGER_SECONDS if shared else 0
        self._windows: dict[int, StreamWriter] = {}
        self._numbers = count(1)
        self._state: Report | None = None
        self._idle_seconds, self._used_at = 0.0, time.monotonic()
        self._timer = self.loop.call_later(FIRST_WINDOW_SECONDS, self._exit)

    async def open(self) -> None:
        self._server = await self._meeting.host(self._welcome)
        self._tick()

    def announce(self, state: Report) -> None:
        """From any thread. An error ends the process."""
        self.watchdog.note_progress()
        self.loop.call_soon_threadsafe(self._announce, state)

    def reply(self, window: int, report: Report) -> None:
        """From any thread."""
        self.loop.call_soon_threadsafe(self._write, window, dump(report))

    def _tick(self) -> None:
        self.loop.call_later(TICK_SECONDS, self._tick)
        self.watchdog.tick(self._state.info if self._state else None, self._desk.busy)
        for window, writer in self._windows.items():
            if not writer.transport.get_write_buffer_size():  # A suspended editor reads none.
                self._write(window, dump(Report(heartbeat=True)))

    def _write(self, window: int, message: bytes) -> None:
        if (writer := self._windows.get(window)) and not writer.is_closing():
            writer.write(message)

    def _announce(self, state: Report) -> None:
        self._state, self._used_at = state, time.monotonic()
        for window in self._windows:
            self._write(window, dump(state))
        if state.error or state.asleep:
            self._exit()
        if state.info:
            self._set_timer()

    async def _welcome(self, link: Link) -> None:
        reader, writer = link
        self._windows[window := next(self._numbers)] = writer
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
                order = load(await reader.readuntil(), Order)
                self._used_at = time.monotonic()
                if order.task:
                    self._desk.put(window, order.id, order.task)
                else:
                    self._desk.withdraw(window)
        finally:
            del self._windows[window]
            self._desk.put(window, 0, None)
            self._set_timer()

    def _set_timer(self) -> None:
        self._timer.cancel()
        if not self._windows:
            self._timer = self.loop.call_later(self._linger, self._exit)
        elif self._state and self._state.info:
            left = self._used_at + self._idle_seconds - time.monotonic()
            if left <= 0 and not self._desk.busy:
                self._announce(Report(asleep=True))
            self._timer = self.loop.call_later(max(left, 1), self._set_timer)

    def _exit(self) -> NoReturn:
        """Leaving is the only sure way to give all memory back, a GPU's too."""
        self._meeting.clear()
        os._exit(0)  # The model's thread may be deep inside llama.cpp.
