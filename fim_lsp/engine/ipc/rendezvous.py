"""Where clients find their engine, and how each knows that the other is the same user's.

A file that only the user can read holds the engine's address and two passwords. The address is a
Unix socket, or on Windows, where asyncio has none, a loopback port. The client sends one password
and the engine replies with the other, before any code is sent.
"""

import asyncio
import hashlib
import hmac
import json
import os
import secrets
import socket
import sys
import warnings
from asyncio import StreamReader, StreamWriter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import FileLock
from platformdirs import user_runtime_path

from fim_lsp.catalog.entries import CATALOG, expected_path
from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.machine import built_backends

MAX_MESSAGE_BYTES = 1 << 24
HANDSHAKE_SECONDS = 10
# Windows takes two seconds to refuse a connection to the port of an engine that has died.
CONNECT_SECONDS = 0.3
# A socket's path may have 104 bytes on macOS.
MAX_FOLDER_BYTES = 80
# Tests set this, to try on other systems what Windows always does.
USES_PORT = False
WORKER = "fim_lsp.engine.worker"
# The exit code of an engine that cannot write its lock, its socket or its address.
CANNOT_HOST = 73

Link = tuple[StreamReader, StreamWriter]


def shared_folder() -> Path | None:
    """None where there is none that belongs to this user alone."""
    try:
        chosen = os.environ.get("FIM_LSP_RUNTIME")
        with warnings.catch_warnings(action="ignore"):  # It warns when it falls back to /tmp.
            folder = Path(chosen or user_runtime_path("fim-lsp", appauthor=False)).absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if sys.platform == "win32":
            return folder
        own, parent = folder.lstat(), folder.parent.stat()
    except OSError:
        return None
    # Whoever owns the parent could swap the folder.
    private = own.st_uid == os.getuid() and not own.st_mode & 0o077
    safe = private and parent.st_uid in (0, os.getuid())
    return folder if safe and len(bytes(folder)) <= MAX_FOLDER_BYTES else None


def engine_name(options: EngineOptions) -> str:
    """The same for clients that can share: those with this code, this build and this model."""
    path = expected_path(options.model).resolve()
    facts: list[object] = [path, options.threads, options.gpu_layers, options.cache_tokens]
    if all(path != entry.path.resolve() for entry in CATALOG.values()):
        facts.append(path.stat().st_mtime_ns)  # A catalogue file is fixed, and may not exist yet.
    digest = hashlib.sha256(repr([*facts, built_backends()]).encode())
    # All of the package counts, since a list of what the engine imports would go out of date.
    for source in sorted(Path(__file__).parents[2].rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Rendezvous:
    # The folder, and the stem of the files in it.
    base: Path

    def file(self, kind: str) -> Path:
        return self.base.with_suffix(f".{kind}")

    def command(self, shared: bool) -> list[str]:
        # -P keeps a module in the editor's folder from standing in for one of ours.
        return [sys.executable, "-P", "-m", WORKER, str(self.base), "shared" if shared else "own"]

    def claim(self) -> FileLock:
        """Makes this process the owner until it ends, or raises filelock's Timeout."""
        self.base.parent.stat()  # filelock would make a deleted folder again, open to all.
        lock = FileLock(self.file("lock"), timeout=0)
        lock.acquire()
        self.file("pid").write_bytes(b"%d" % os.getpid())
        return lock

    def owner(self) -> psutil.Process | None:
        try:
            return self.engine(int(self.file("pid").read_bytes()))
        except (OSError, ValueError):
            return None

    def engine(self, pid: int) -> psutil.Process | None:
        """That process, if it is this user's engine for this address. Process ids are reused."""
        with suppress(psutil.Error, ValueError):
            process = psutil.Process(pid)
            *_, option, module, base, _ = process.cmdline()
            ours = (option, module, Path(base).resolve()) == ("-m", WORKER, self.base.resolve())
            if ours and process.username() == psutil.Process().username():
                return process
        return None

    async def host(self, serve: Callable[[Link], Awaitable[None]]) -> asyncio.Server:
        """Only the holder of the lock may call it; what a dead engine left is replaced."""
        client_key, engine_key = secrets.token_hex(), secrets.token_hex()

        async def handshake(reader: StreamReader, writer: StreamWriter) -> None:
            with suppress(OSError, EOFError):
                if await _receives(reader, client_key):
                    writer.write(engine_key.encode())
                    await serve((reader, writer))
            writer.close()

        self._remove("address", "sock")
        limit = MAX_MESSAGE_BYTES
        if sys.platform == "win32" or USES_PORT:
            server = await asyncio.start_server(handshake, "127.0.0.1", 0, limit=limit)
            # Connections inherit this. On Windows asyncio does not set it on those that it accepts.
            server.sockets[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            server = await asyncio.start_unix_server(handshake, self.file("sock"), limit=limit)
        address = [server.sockets[0].getsockname(), client_key, engine_key]
        self.file("address").touch(0o600)
        self.file("address").write_text(json.dumps(address), encoding="utf-8")
        return server

    async def join(self) -> Link | None:
        """None if no engine of ours is there."""
        try:
            address, client_key, engine_key = json.loads(self.file("address").read_bytes())
            if sys.platform == "win32" or USES_PORT:
                async with asyncio.timeout(CONNECT_SECONDS):
                    link = await asyncio.open_connection(*address, limit=MAX_MESSAGE_BYTES)
            else:
                link = await asyncio.open_unix_connection(address, limit=MAX_MESSAGE_BYTES)
        except (OSError, ValueError):
            return None
        with suppress(OSError, EOFError):
            link[1].write(client_key.encode())
            if await _receives(link[0], engine_key):
                return link
        link[1].close()
        return None

    def clear(self) -> None:
        """If the folder was deleted meanwhile, the files may be another engine's by now."""
        if self.owner() == psutil.Process():
            self._remove("address", "sock", "pid")

    def _remove(self, *kinds: str) -> None:
        for kind in kinds:
            with suppress(OSError):
                self.file(kind).unlink()


async def _receives(reader: StreamReader, password: str) -> bool:
    async with asyncio.timeout(HANDSHAKE_SECONDS):
        return hmac.compare_digest(await reader.readexactly(len(password)), password.encode())
