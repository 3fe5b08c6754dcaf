"""Engines that stop, crash or lose their folder, and what the user is told."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import mkdtemp

import psutil
import pytest

from fim_lsp.engine.ipc.log import MAX_BYTES
from fim_lsp.engine.ipc.rendezvous import WORKER
from tests.engine.client.faulty_engine import TICK_SECONDS
from tests.engine.client.test_process import gone
from tests.engine.remote.faulty import serving
from tests.lsp.client import WAIT, Client, engines, until
from tests.platforms import linux_only, posix_only, running

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[3]


class Machine:
    def __init__(self, folder, stack):
        self.runtime = Path(mkdtemp(dir=os.environ["FIM_LSP_RUNTIME"]))
        self.model, self._starts, self._stack = folder / "a.gguf", folder / "starts", stack
        self.model.touch()
        self.site = folder / "sitecustomize.py"
        self.site.write_text("from tests.engine.client.faulty_engine import install\ninstall()\n")
        self._env = {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", "FAULTY_STARTS": self._starts}

    def client(self, *arguments, **env):
        arguments = arguments or ("--model", self.model)
        options = {"alternatives": 1}
        client = Client(
            *arguments, runtime=self.runtime, env=self._env | env, initializationOptions=options
        )
        return self._stack.enter_context(client)

    def starts(self):
        return self._starts.read_text().split()

    def log(self):
        (path,) = self.runtime.glob("*.log")
        return path


@pytest.fixture
def machine(tmp_path):
    with ExitStack() as stack:
        yield (machine := Machine(tmp_path, stack))
    for engine in engines(machine.runtime):
        with suppress(psutil.NoSuchProcess):
            engine.kill()


def ask(client, fault="x"):
    return client.start(f"canary = {fault} = ▮")


def works(client, fault="x"):
    return [item["insertText"] for item in ask(client, fault).result(WAIT)["result"]] == ["42"]


def only_message(client):
    (message,) = until(client.messages)
    return message


def own_engine(client):
    children = psutil.Process(client.process.pid).children(recursive=True)
    (engine,) = running(children, lambda words: WORKER in words)
    return engine


def test_a_stopped_idle_engine_is_replaced_unasked(machine):
    client = machine.client().ready()
    (old := client.engine()).suspend()
    assert "stopped responding" in only_message(client)
    assert "stopped responding" in client.heard("fim/status")[3]["message"]
    until(lambda: gone(old))
    assert works(client.ready())


def test_a_request_to_a_stopped_engine_is_answered_by_the_next(machine):
    first, second = machine.client().ready(), machine.client().ready()
    assert works(second)
    first.engine().suspend()
    assert works(first)
    assert works(second)
    assert only_message(first) == only_message(second)


def test_a_long_load_is_waited_for_unless_it_is_stopped(machine):
    (hold := machine.model.with_suffix(".hold")).touch()
    client = machine.client()
    until(lambda: any(status.get("percent") == 50 for status in client.heard("fim/status")))
    time.sleep(10 * TICK_SECONDS)
    assert not client.messages()
    client.engine().suspend()
    hold.unlink()
    assert works(client)
    assert "stopped responding" in only_message(client)


@posix_only
def test_an_engine_that_is_stopped_before_it_listens_is_replaced(machine):
    with machine.site.open("a") as site:
        site.write(
            "import os, signal, sys\n"
            "if 'shared' in sys.orig_argv and os.path.getsize(os.environ['FAULTY_STARTS']) < 9:\n"
            "    signal.raise_signal(signal.SIGSTOP)\n"
        )
    assert works(machine.client())
    assert machine.starts() == ["shared"] * 2


def test_a_new_client_replaces_a_stopped_engine_that_holds_the_lock(machine):
    first = machine.client().ready()
    (old := first.engine()).suspend()
    first.process.kill()
    assert works(machine.client())
    assert gone(old)
    assert machine.starts() == ["shared"] * 2


def test_the_process_for_an_endpoint_is_replaced_too(machine):
    with serving() as server:
        client = machine.client("--endpoint", server.url).ready()
        (old := own_engine(client)).suspend()
        assert "result" in ask(client).result(WAIT)
        assert "stopped responding" in only_message(client)
        assert own_engine(client.ready()) != old
        (last := own_engine(client)).suspend()
        client.process.stdin.close()
        until(lambda: gone(last))


@pytest.mark.parametrize("fault", ["deadlock", "spin"])
def test_a_stuck_model_thread_ends_the_engine(machine, fault):
    client = machine.client().ready()
    assert not works(client, fault)
    assert "got stuck in a request" in client.call("fim/explain")["message"]
    assert "faulty_engine.py" in machine.log().read_text()
    assert works(client)


def test_a_request_that_freezes_every_engine_ends_with_the_reason(machine):
    client = machine.client().ready()
    assert not works(client, "freeze")
    assert "stopped responding" in client.call("fim/explain")["message"]
    assert client.state() == "failed"
    client.call("fim/restart")
    assert works(client)


def test_neither_slow_work_nor_a_sleeping_machine_is_a_stall(machine):
    client = machine.client().ready()
    both = psutil.Process(client.process.pid), client.engine()
    request = ask(client, "slow")
    for process in both:
        process.suspend()
    time.sleep(10 * TICK_SECONDS)
    for process in both:
        process.resume()
    assert request.result(WAIT)["result"]
    assert not client.messages()
    assert machine.starts() == ["shared"]


def test_a_process_that_is_not_our_engine_is_never_signalled(machine):
    first = machine.client().ready()
    (pid,) = machine.runtime.glob("*.pid")
    first.process.kill()
    first.engine().kill()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as other:
        try:
            psutil.Process(other.pid).suspend()
            pid.write_text(str(other.pid))
            second = machine.client(FAULTY_STARTS=os.devnull)
            second.call("fim/restart")
            assert works(second)
            assert other.poll() is None
        finally:
            other.kill()


def test_a_restart_replaces_the_shared_engine_and_alarms_nobody(machine):
    first = machine.client().ready()
    for joined in (True, False):
        assert works(first)
        old, second = first.engine(), machine.client()
        (second.ready() if joined else second).call("fim/restart")
        assert works(second)
        assert gone(old)
        assert works(first)
        assert first.messages() == second.messages() == []
    until(lambda: len(engines(machine.runtime)) == 1)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("exception", "KeyError at engine/worker.py:"),
        ("thread", "ValueError"),
        ("segfault", "Segmentation fault"),
        pytest.param("assertion", "ggml.c:12: GGML_ASSERT(n > 0) failed", marks=linux_only),
        pytest.param("cpp", "std::invalid_argument", marks=linux_only),
        ("memory", "less memory"),
    ],
)
def test_a_crash_is_named_and_keeps_its_log(machine, fault, cause):
    client = machine.client().ready()
    assert not works(client, fault)
    assert works(client)
    message = only_message(client)
    assert cause in message
    assert str(machine.log()) in message
    assert ("less memory" in message) == (fault == "memory")
    assert "faulty_engine.py" in machine.log().read_text()
    assert "canary" not in message + client.log()


def test_a_client_that_only_joined_learns_the_cause_too(machine):
    machine.client().ready()
    joiner = machine.client().ready()
    assert not works(joiner, "segfault")
    assert "Segmentation fault" in only_message(joiner)


def test_an_engine_that_cannot_start_says_why(machine):
    with machine.site.open("a") as site:
        site.write("import sys\nif 'shared' in sys.orig_argv: sys.modules['cattrs'] = None\n")
    client = machine.client()
    assert not works(client)
    assert "ModuleNotFoundError: import of cattrs" in only_message(client)


def test_the_log_stays_small(machine):
    assert works(machine.client(), "noisy")
    until(lambda: 0 < machine.log().stat().st_size <= MAX_BYTES)


@posix_only
def test_an_engine_whose_folder_was_deleted_leaves_the_next_one_alone(machine):
    first = machine.client(FAULTY_STARTS=os.devnull).ready()
    old = first.engine()
    shutil.rmtree(machine.runtime)
    second = machine.client().ready()
    assert works(first)
    first.process.stdin.close()
    until(lambda: gone(old))
    third = machine.client()
    assert works(third)
    assert machine.starts() == ["shared"]
    assert second.messages() == third.messages() == []


@posix_only
@pytest.mark.parametrize(("lost", "starts"), [(["sock"], 0), (["sock", "address", "pid"], 3)])
def test_an_engine_that_cannot_be_reached_causes_no_storm(machine, lost, starts):
    first = machine.client(FAULTY_STARTS=os.devnull).ready()
    for kind in lost:
        machine.log().with_suffix(f".{kind}").unlink()
    assert works(second := machine.client())
    assert machine.starts() == ["shared"] * starts + ["own"]
    assert works(first)
    assert first.messages() == second.messages() == []


@pytest.mark.parametrize("kind", ["log", "lock", pytest.param("sock", marks=posix_only)])
def test_a_folder_that_cannot_be_written_gives_a_private_engine(machine, kind):
    """A folder in the file's place refuses even root, whom permissions would not stop."""
    first = machine.client(FAULTY_STARTS=os.devnull).ready()
    engine = first.engine()
    first.process.stdin.close()
    first.process.wait(WAIT)  # Windows deletes no file that it has open.
    with suppress(psutil.NoSuchProcess):
        engine.kill()
    until(lambda: gone(engine))
    (path := machine.log().with_suffix(f".{kind}")).unlink(missing_ok=True)
    path.mkdir()
    client = machine.client()
    assert works(client)
    assert not client.messages()
    assert machine.starts() == ["shared"] * (kind != "log") + ["own"]
    assert not works(client, "exception")
    assert "Its log is part of the server's" in only_message(client)
    assert "faulty_engine.py" in client.server_log()
