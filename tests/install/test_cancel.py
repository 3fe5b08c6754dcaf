import signal
import subprocess
import sys

import psutil
import pytest

from installer.project import ROOT
from tests.platforms import posix_only

# The real installer, up to a tool whose own child says its process id and never ends.
INSTALLER = """
import sys
from installer import main

COMPILER = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
TOOL = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {COMPILER!r}])"

def create_environment(change, uv, runner, python):
    change.new.mkdir()
    runner.run([sys.executable, "-c", TOOL], on_line=main.say)

main.Uv, main.create_environment = lambda *_: None, create_environment
sys.exit(main.main())
"""
SIGNALS = [pytest.param(name, marks=posix_only) for name in ("SIGINT", "SIGTERM", "SIGHUP")]


@pytest.mark.parametrize("how", ["the end of stdin", *SIGNALS])
def test_a_cancel_stops_the_tools_and_leaves_nothing(tmp_path, how):
    command = [sys.executable, "-c", INSTALLER, "--into", tmp_path / "venv", "--watch-stdin"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as installer:
        compiler = psutil.Process(int(installer.stdout.readline()))
        if how.startswith("SIG"):
            installer.send_signal(getattr(signal, how))
        else:
            installer.stdin.close()
        assert installer.wait(60) == 130
        assert installer.stderr.read() == "Cancelled. Nothing was changed.\n"
        # The tools shared this pipe with nobody, so only their own end tells.
        _, alive = psutil.wait_procs([compiler], 0)
        assert not alive or compiler.status() == psutil.STATUS_ZOMBIE
    assert not list(tmp_path.iterdir())
