"""Runs parsing and searching off the event loop, which must stay free for the editor's messages."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

# With one thread, work that a newer key has cancelled never starts, and no tree is parsed twice.
_THREAD = ThreadPoolExecutor(1, "syntax")


async def off_loop(work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    return await asyncio.get_running_loop().run_in_executor(_THREAD, work, *arguments)


async def until_cancelled(work: Callable[[Callable[[], bool]], None]) -> None:
    """For long work, which is handed a function that tells it to stop."""
    cancelled = Event()
    try:
        await off_loop(work, cancelled.is_set)
    finally:
        cancelled.set()
