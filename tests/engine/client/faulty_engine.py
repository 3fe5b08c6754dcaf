"""The real server and engine processes, with short ticks and a model that fails as it is told.

The last word before the cursor names the fault. `install` runs as each process starts.
"""

import ctypes
import faulthandler
import os
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from fim_lsp.engine.interface import Answer, Candidate, Complete, ModelInfo
from fim_lsp.engine.ipc import stall

TICK_SECONDS = 0.2


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def throw(kind):
    def fault(text):
        raise kind(text)

    return fault


def in_thread(text):
    threading.Thread(target=throw(ValueError), args=(text,)).start()
    time.sleep(9)


def abort_in_llama(_):
    from llama_cpp import llama_cpp

    (library,) = Path(llama_cpp._base_path).glob("libggml-base.so")
    ctypes.CDLL(library).ggml_abort(b"/src/ggml.c", 12, b"GGML_ASSERT(%s) failed", b"n > 0")


def freeze(_):
    """A call through `PyDLL` keeps the interpreter's lock."""
    if sys.platform == "win32":
        ctypes.PyDLL("kernel32").Sleep(600_000)
    else:
        ctypes.PyDLL(None).sleep(600)


def throw_in_cpp(text):
    ctypes.CDLL("libstdc++.so.6")._ZSt24__throw_invalid_argumentPKc(text.encode())


FAULTS = {
    "deadlock": lambda _: threading.Event().wait(),
    "spin": lambda _: compute(600),
    "freeze": freeze,
    "slow": lambda _: compute(10 * TICK_SECONDS),
    "exception": throw(KeyError),
    "memory": throw(MemoryError),
    "thread": in_thread,
    "segfault": lambda _: faulthandler._sigsegv(),
    "assertion": abort_in_llama,
    "cpp": throw_in_cpp,
    "noisy": lambda _: os.write(2, b"noise\n" * 200_000),
}


class Model:
    info = ModelInfo("faulty", "Qwen2.5-Coder", False, 1, "", 0.1, 0.1)

    def __init__(self, path, options, progress):
        progress("Loading the model", 0.5)
        while path.with_suffix(".hold").exists():  # Like a download that brings nothing for now.
            time.sleep(0.05)

    def run(self, request, caller):
        text = request.hole.frame.head + request.hole.tail
        if isinstance(request, Complete) and caller.lane == "waited":
            FAULTS.get(text.rstrip(" =").rpartition(" ")[2], bool)(text)
        return Answer((Candidate("42", "eot"),))

    def idle(self, interrupted):
        pass

    def release(self, client):
        pass


def install():
    stall.TICK_SECONDS = TICK_SECONDS
    if "fim_lsp.engine.worker" in sys.orig_argv:
        from fim_lsp.engine.daemon import watchdog

        watchdog.WORKING = stall.StallLimits(watchdog.WORKING.blocked, busy=15)
        sys.modules["fim_lsp.engine.llama.offload"] = SimpleNamespace(load_where_it_fits=Model)
        with open(os.environ["FAULTY_STARTS"], "a") as starts:
            starts.write(f"{sys.orig_argv[-1]}\n")
