"""Runs an untrusted Python program under bubblewrap, and tells how it ended."""

import os
import shutil
import subprocess
import sys
import sysconfig
import threading
from functools import lru_cache

from fim_lsp.errors import UserError

MEMORY_BYTES = 1 << 30
# The limit is on CPU time, so load fails no test. A sleeping program gets this many times as long.
WALL_FACTOR = 10
# A program that leaves early, even with status 0, has not passed.
_VERDICTS = {80: "passed", 81: "syntax error", 82: "wrong answer", 83: "out of memory"}
# At the limit the program gets SIGKILL, which bubblewrap reports as a shell does.
_VERDICTS |= {-9: "timeout", 128 + 9: "timeout"}
_RUNNER = """
import os, resource, sys
source, leave = sys.stdin.buffer.read(), os._exit
limits = dict(CPU=int(sys.argv[1]), FSIZE=0, CORE=0, NPROC=0, NOFILE=32)
if sys.platform != "darwin":  # macOS refuses this limit.
    limits["AS"] = int(sys.argv[2])
for name, limit in limits.items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (limit, limit))
def no_children(event, arguments):  # Root is exempt from NPROC.
    if event in ("os.fork", "os.forkpty", "os.posix_spawn", "os.system", "subprocess.Popen"):
        raise PermissionError(event)
sys.addaudithook(no_children)
try:
    exec(compile(source, "solution.py", "exec"), {"__name__": "solution"})
except SyntaxError:
    leave(81)
except AssertionError:
    leave(82)
except MemoryError:
    leave(83)
leave(80)
"""
_OPT_OUT = "Inside a container or a virtual machine of your own, --no-sandbox does without."


class Sandbox:
    def __init__(self, seconds: int, isolated: bool = True) -> None:
        """Without `isolated`, only time, memory and output are capped."""
        if os.name == "nt":
            raise UserError("HumanEval runs code under limits that Windows lacks. Run it in WSL.")
        python = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
        bwrap = _bubblewrap(python) if isolated else []
        self._command = [*bwrap, python, "-ISB", "-c", _RUNNER, str(seconds), str(MEMORY_BYTES)]
        self.seconds = seconds
        # Many tasks are holes in one program, so right answers repeat.
        self.run = lru_cache(maxsize=256)(self._run)
        # Otherwise a sandbox that cannot start would look like a model that scores nothing.
        trial = subprocess.run(
            self._command, input=b"import hashlib, math, random", capture_output=True, env={}
        )
        if _VERDICTS.get(trial.returncode) != "passed":
            cause = trial.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(
                f"The sandbox cannot run Python: {cause.rstrip('.') or trial.returncode}. "
                f"bubblewrap needs unprivileged user namespaces to be allowed. {_OPT_OUT}"
            )

    def _run(self, program: str) -> str:
        with subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            # Ctrl-C must stop the run, not fail the program.
            start_new_session=True,
        ) as process:
            # Waiting with a timeout would poll, which doubles the time of a short program.
            timer = threading.Timer(self.seconds * WALL_FACTOR, process.kill)
            timer.start()
            try:
                process.communicate(program.encode(errors="replace"))
            finally:
                timer.cancel()
                process.kill()
        return _VERDICTS.get(process.returncode, "error")


def _bubblewrap(python: str) -> list[str]:
    """Hides the network, other processes, and all files except Python's and the libraries."""
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise UserError(
            "HumanEval runs code that the model wrote, which needs a sandbox, and `bwrap` is not "
            f"on PATH. Install bubblewrap (Linux only). {_OPT_OUT}"
        )
    own = os.path.join(os.path.dirname(os.path.dirname(python)), "lib")
    system = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/etc/ld.so.cache", "/nix/store")
    paths = dict.fromkeys((*system, own, sysconfig.get_path("stdlib"), python))
    mounts = [word for path in paths for word in ("--ro-bind-try", path, path)]
    isolation = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    # Without /proc, the loader cannot work out where a relocated Python keeps its libraries.
    library_path = ["--setenv", "LD_LIBRARY_PATH", own]
    return [bwrap, *isolation, *library_path, *mounts, "--remount-ro", "/", "--chdir", "/"]
