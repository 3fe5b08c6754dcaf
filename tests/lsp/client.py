"""An LSP client that shares no code with the server."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from itertools import count
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import psutil

from tests.platforms import running

INVOKED, AUTOMATIC = 1, 2
CANCELLED = -32800
WAIT = 120
UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def until(condition):
    deadline = time.monotonic() + WAIT
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def engines(runtime):
    def matches(words):
        return "fim_lsp.engine.worker" in words and os.path.dirname(words[-2]) == str(runtime)

    return running(psutil.process_iter(), matches)


class Client:
    def __init__(
        self,
        *arguments,
        encoding="utf-16",
        env=None,
        cwd=None,
        runtime=None,
        initialize=True,
        **hello,
    ):
        """Clients that are given one `runtime` folder share an engine."""
        self.runtime = runtime or mkdtemp(dir=os.environ.get("FIM_LSP_RUNTIME"))
        env = {"FIM_LSP_RUNTIME": self.runtime} | (env or {})
        self._log = TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "fim_lsp", "serve", *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {name: str(value) for name, value in env.items()},
            cwd=cwd,
        )
        self.encoding, self.received, self.replies = encoding, [], []
        self._ids, self._waiting, self._lock = count(1), {}, threading.Lock()
        self.texts, self.rejections = {}, []
        threading.Thread(target=self._read, daemon=True).start()
        can = {"general": {"positionEncodings": [encoding]}, "window": {"workDoneProgress": True}}
        self._hello = {"capabilities": can, **hello}
        if initialize:
            self.initialize()

    def initialize(self):
        self.capabilities = self.call("initialize", self._hello)["capabilities"]
        self.notify("initialized", {})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.stdin.close()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()

    def notify(self, method, params):
        self._send({"method": method, "params": params})

    def request(self, method, params):
        reply = Future()
        reply.id = next(self._ids)
        self._waiting[reply.id] = reply
        self._send({"id": reply.id, "method": method, "params": params})
        return reply

    def call(self, method, params=None):
        return self.request(method, params or {}).result(WAIT)["result"]

    def position(self, before):
        lines, (codec, size) = re.split(r"\r\n|\n|\r", before), UNITS[self.encoding]
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(codec)) // size}

    def show(self, marked, uri="untitled:a", language="python"):
        """Opens the document, or sends the one edit that leads to it. Returns the cursor."""
        old, new = self.texts.get(uri), marked.replace("▮", "")
        self.texts[uri] = new
        if old is None:
            item = {"uri": uri, "languageId": language, "version": 0, "text": new}
            self.notify("textDocument/didOpen", {"textDocument": item})
        elif old != new:
            start = len(os.path.commonprefix([old, new]))  # noqa: RUF071
            ends = [old[start:][::-1], new[start:][::-1]]
            kept = len(os.path.commonprefix(ends))  # noqa: RUF071
            span = {
                "start": self.position(old[:start]),
                "end": self.position(old[: len(old) - kept]),
            }
            changes = [{"range": span, "text": new[start : len(new) - kept]}]
            document = {"uri": uri, "version": next(self._ids)}
            self.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": changes}
            )
        return self.position(marked.partition("▮")[0])

    def start(self, marked, trigger=INVOKED, uri="untitled:a", language="python", at=None):
        cursor = self.show(marked, uri, language)
        place = {"textDocument": {"uri": uri}, "position": at or cursor}
        return self.request(
            "textDocument/inlineCompletion", place | {"context": {"triggerKind": trigger}}
        )

    def complete(self, *args, **more):
        return self.start(*args, **more).result(WAIT)["result"]

    def prompt(self, *args, **more):
        self.complete(*args, **more)
        return self.call("fim/lastPrompt")["prompt"]

    def heard(self, method):
        return [one.get("params") for one in self.received if one["method"] == method]

    def messages(self):
        self.call("fim/explain")  # Whatever was sent before its reply has then arrived.
        return [params["message"] for params in self.heard("window/showMessage")]

    def state(self):
        return [None, *(status["state"] for status in self.heard("fim/status"))][-1]

    def ready(self):
        until(lambda: self.state() == "ready")
        return self

    def engine(self):
        return max(until(lambda: engines(self.runtime)), key=psutil.Process.create_time)

    def idle(self):
        """Waits until neither process uses the CPU."""
        processes = [psutil.Process(self.process.pid), self.engine()]

        def resting():
            before = [process.cpu_times() for process in processes]
            time.sleep(0.5)
            return before == [process.cpu_times() for process in processes]

        until(resting)

    def server_log(self):
        self._log.seek(0)
        return self._log.read().decode()

    def log(self):
        logs = Path(self.runtime).glob("*.log")
        return self.server_log() + "".join(log.read_text("utf-8", "replace") for log in logs)

    def _send(self, message):
        self.send_bytes(json.dumps({"jsonrpc": "2.0"} | message).encode())

    def send_bytes(self, body):
        with self._lock:
            if not self.process.stdin.closed:
                self.process.stdin.write(f"Content-Length: {len(body)}\r\n\r\n".encode() + body)
                self.process.stdin.flush()

    def _read(self):
        while header := b"".join(iter(lambda: self.process.stdout.readline().strip(), b"")):
            message = json.loads(
                self.process.stdout.read(int(re.match(rb"Content-Length: (\d+)", header)[1]))
            )
            if "method" not in message and message["id"] is None:
                self.rejections.append(message["error"]["code"])
            elif "method" not in message:
                self.replies.append(message["id"])
                self._waiting[message["id"]].set_result(message)
            else:
                self.received.append(message)
                if "id" in message:
                    self._send({"id": message["id"], "result": None})
