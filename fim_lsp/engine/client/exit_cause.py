"""Finds why an engine ended, from its log and its exit code."""

import re
import signal
from contextlib import suppress
from pathlib import Path

from fim_lsp.engine.ipc.log import VERDICT
from fim_lsp.engine.machine import reinstall_command

# The verdicts that a client writes before it ends an engine.
UNRESPONSIVE = "stopped responding"
RESTARTED = "was restarted"

# What each kind of death leaves in the log, from the most telling to the least.
_TRACES = (
    (r"([\w.-]{1,80}\.[chm]\w*:\d+: .*)\n+Fatal Python error: Abort", "died in llama.cpp, at {}"),
    (r"(?:throwing an instance of '|exception of type )([\w:]+)", "died of {} in llama.cpp"),
    (r"^(?:Fatal Python error|Windows fatal exception): (.*)", "died of a fatal error ({})"),
    # Python prints this only until the engine's own hooks are in place, so it has seen no code.
    (r"^Traceback [\s\S]*?^(\w+Error\b.*)", "died while starting, of {}"),
)
# Windows gives only the fault's number.
_ILLEGAL_INSTRUCTION = re.compile(r"Illegal instruction|0xc000001d|exit code 3221225501")
_NO_MEMORY = re.compile(r"MemoryError|bad_alloc|failed to allocate|out of memory", re.IGNORECASE)


def count_oom_kills() -> int:
    """How many processes Linux has killed for lack of memory; 0 on other systems."""
    with suppress(OSError):
        counts = Path("/proc/vmstat").read_text(encoding="utf-8")
        if found := re.search(r"^oom_kill (\d+)", counts, re.MULTILINE):
            return int(found[1])
    return 0


def find_verdict(log: str, code: int | None, oom_killed: bool) -> str:
    """The verdict follows "The engine". Only the client that started it learns its exit code."""
    if verdicts := VERDICT.findall(log):
        return str(verdicts[0])
    for pattern, verdict in _TRACES:
        if found := re.search(pattern, log, re.MULTILINE):
            return verdict.format(found[1].rstrip("."))
    if oom_killed and code in (None, -9):
        return "died when the system ran out of memory and killed a process"
    if code is None:
        return "died without a trace, as it does when another program kills it"
    if code < 0:
        return f"died of signal {-code} ({signal.strsignal(-code)})"
    return f"died with exit code {code}"


def advice(verdict: str) -> str:
    if _ILLEGAL_INSTRUCTION.search(verdict):
        return f" llama.cpp was built for another processor. Run `{reinstall_command()}`."
    if _NO_MEMORY.search(verdict):
        return " To use less memory, choose a smaller model or lower cache_tokens."
    return ""
