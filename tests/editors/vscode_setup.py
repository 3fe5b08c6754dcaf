"""What the VS Code tests share: one window, on a machine whose server and model they control."""

import json
import os
import shutil
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

from fim_lsp.catalog.entries import models_folder
from tests.editors.installing import new_machine
from tests.editors.vscode_server import ROOT, CodeServer, until, write_json

PROGRAM = """#!{python} -IS
import os, subprocess, sys
if sys.argv[1:] == ["serve"]:
    command = [sys.executable, "-IS", {proxy!r}, {folder!r}, str(editor := os.dup(1))]
    child = subprocess.Popen(command, stdout=subprocess.PIPE, pass_fds=[editor])
    os.dup2(child.stdout.fileno(), 0)
os.execve({real!r}, [{real!r}, *sys.argv[1:]], os.environ | {{"PYTHONPATH": {root!r}}})
"""
# A busy machine must not cut a suggestion short.
PATIENT = "latency_ms = 10000\nthreads = 1\n"


class Machine(CodeServer):
    """The only `fim-lsp` on its PATH is `program`, so taking that away makes it a new machine."""

    def __init__(self, folder, starter, hub, endpoint):
        self.hub, self.endpoint = hub, endpoint
        self.program, self._log = folder / "bin" / "fim-lsp", folder / "sent.log"
        model = f"models/{starter.relative_to(models_folder())}"
        (folder / model).parent.mkdir(parents=True)
        (folder / model).symlink_to(starter.resolve())
        environment = new_machine(folder) | hub.environment(folder)
        places = {"folder": str(folder), "real": shutil.which("fim-lsp"), "root": str(ROOT)}
        proxy = str(Path(__file__).with_name("vscode_proxy.py"))
        self.program.write_text(PROGRAM.format(python=sys.executable, proxy=proxy, **places))
        os.mkfifo(folder / "notifications")
        self.program.chmod(0o755)
        super().__init__(folder, environment)
        self.script({})
        self.usual = {"fim-lsp.endpoint": endpoint.url}

    def write_config(self, text=""):
        self.config.write_text(PATIENT + text)

    def script(self, results):
        """Answers each of these methods in the server's place."""
        write_json(self.folder / "script.json", results)

    def notify(self, method, params):
        """Sends the editor a notification in the server's name."""
        message = json.dumps({"method": method, "params": params})
        (self.folder / "notifications").write_text(f"{message}\n")

    def sent(self, method):
        """The parameters of the editor's messages since `forget_sent`."""
        messages = map(json.loads, self._log.read_bytes().split(b"\n")[:-1])
        return [message["params"] for message in messages if message.get("method") == method]

    def forget_sent(self):
        self._log.write_bytes(b"")

    def context(self, kind):
        return [one for one in self.sent("fim/context") if one["kind"] == kind]

    def wait_for_context(self, kind):
        return until(lambda: self.context(kind), f"context of the kind {kind}")[-1]


@contextmanager
def held(endpoint):
    """The endpoint answers no prompt until the block ends."""
    released = threading.Event()

    class Prompts(list):
        def append(self, prompt):
            super().append(prompt)
            released.wait()

    endpoint.prompts = Prompts()
    try:
        yield
    finally:
        released.set()
