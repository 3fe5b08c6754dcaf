"""Serves the clients' connections, and decides when the engine's process ends."""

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
from fim_lsp.engine.interface import EngineOptions, ModelInfo
from fim_lsp.engine.ipc import messages
from fim_lsp.engine.ipc.rendezvous import Link, Rendezvous
from fim_lsp.engine.ipc.stall import TICK_SECONDS

# The engine outlives its last client, so that an editor that reloads finds the model loaded.
LINGER_SECONDS = 5
FIRST_CLIENT_SECONDS = 10
# How long clients have to read the engine's last message and hang up.
LAST_MESSAGE_SECONDS = 1


class Host:
    """Runs on its own loop, so that clients come and go while llama.cpp computes."""

    def __init__(self, rendezvous: Rendezvous, scheduler: Scheduler, shared: bool) -> None:
        # Windows's default loop takes a client that was killed for an error of ours.
        self.loop = asyncio.SelectorEventLoop()
        self.loop.set_exception_handler(die_of_loop_error)
        self.watchdog = Watchdog()
        # The first client's options load the model. Only clients that agree with them come here.
        self.options = Future[EngineOptions]()
        self._rendezvous, self._scheduler = rendezvous, scheduler
        self._linger = LINGER_SECONDS if shared else 0
        self._clients: dict[int, StreamWriter] = {}
        self._numbers = count(1)
        self._state: messages.EngineMessage | None = None
        self._idle_seconds, self._used_at = 0.0, time.monotonic()
        self._timer = self.loop.call_later(FIRST_CLIENT_SECONDS, self._exit)

    async def open(self) -> None:
        self._server = await self._rendezvous.host(self._serve)
        self._tick()

    def announce(self, state: messages.EngineMessage) -> None:
        """Any thread may call it. A failure ends the process."""
        self.watchdog.note_progress()
        self.loop.call_soon_threadsafe(self._announce, state)

    def reply(self, client: int, message: messages.EngineMessage) -> None:
        """Any thread may call it."""
        self.loop.call_soon_threadsafe(self._write, client, message)

    def _tick(self) -> None:
        self.loop.call_later(TICK_SECONDS, self._tick)
        info = self._state if isinstance(self._state, ModelInfo) else None
        self.watchdog.tick(info, self._scheduler.busy)
        for client, writer in self._clients.items():
            if not writer.transport.get_write_buffer_size():  # A suspended editor reads none.
                self._write(client, messages.Heartbeat())

    def _write(self, client: int, message: messages.EngineMessage) -> None:
        if (writer := self._clients.get(client)) and not writer.is_closing():
            writer.write(messages.dump(message))

    def _announce(self, state: messages.EngineMessage) -> None:
        self._state, self._used_at = state, time.monotonic()
        for client in self._clients:
            self._write(client, state)
        if isinstance(state, messages.Failure | messages.Asleep):
            # On Windows an exit resets the connections, and what is still unread in them is lost.
            self._server.close()
            self._linger = 0
            self.loop.call_later(LAST_MESSAGE_SECONDS if self._clients else 0, self._exit)
        if isinstance(state, ModelInfo):
            self._set_timer()

    async def _serve(self, link: Link) -> None:
        reader, writer = link
        self._clients[client := next(self._numbers)] = writer
        self._timer.cancel()
        try:
            while True:
                message = messages.load(await reader.readuntil())
                self._used_at = time.monotonic()
                if isinstance(message, EngineOptions):
                    self._admit(client, message)
                elif isinstance(message, messages.Submit):
                    self._scheduler.put(client, message)
                else:
                    self._scheduler.cancel(client)
        finally:
            del self._clients[client]
            self._scheduler.put(client, None)
            self._set_timer()

    def _admit(self, client: int, options: EngineOptions) -> None:
        if not self.options.done():
            self.options.set_result(options)
        self._idle_seconds = max(self._idle_seconds, 60 * options.idle_minutes)
        self._set_timer()
        if self._state:
            self._write(client, self._state)

    def _set_timer(self) -> None:
        self._timer.cancel()
        if not self._clients:
            self._timer = self.loop.call_later(self._linger, self._exit)
        elif isinstance(self._state, ModelInfo):
            left = self._used_at + self._idle_seconds - time.monotonic()
            if left <= 0 and not self._scheduler.busy:
                self._announce(messages.Asleep())
            self._timer = self.loop.call_later(max(left, 1), self._set_timer)

    def _exit(self) -> NoReturn:
        """Exiting is the only sure way to give all memory back, a GPU's too."""
        self._rendezvous.clear()
        os._exit(0)  # The model's thread may be deep inside llama.cpp.
