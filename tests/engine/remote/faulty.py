"""A stand-in for a server whose completions can be made to go wrong."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SENTINELS = ("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")


def token(text="1", logprob=-0.01, **more):
    """An event of llama-server's stream."""
    step = {"token": text, "logprob": logprob}
    scored = {"completion_probabilities": [step | {"top_logprobs": [step]}]}
    return event({"content": text, "stop": False, "tokens_evaluated": 9} | scored | more)


def event(content):
    return f"data: {json.dumps(content)}\n\n".encode()


def last(stop_type="eos"):
    return event({"content": "", "stop": True, "stop_type": stop_type, "tokens_evaluated": 9})


def healthy():
    return [token(), last()]


def forever(data, pause=0.0):
    while True:
        yield data
        time.sleep(pause)


class Handler(BaseHTTPRequestHandler):
    """`server.parts` gives the body of each reply on `server.route`, a part at a time."""

    def do_GET(self):
        self.reply({"data": [{"id": "m", "owned_by": "llamacpp", "meta": self.server.meta}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply({"tokens": [1] if body.get("content") in SENTINELS else [1, 2]})

    def reply(self, usual):
        parts = self.server.parts() if self.path == self.server.route else None
        with suppress(OSError):
            self.send_response(200)
            self.end_headers()
            if parts is None:
                parts = healthy() if self.path == "/completion" else [json.dumps(usual).encode()]
            for part in parts:
                self.wfile.write(part)

    def log_message(self, *_):
        pass


@contextmanager
def serving(parts=healthy, route="/completion", tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url = f"http{'s' * bool(tls)}://127.0.0.1:{server.server_port}"
        server.handle_error = lambda *_: None  # A cancelled request may end anywhere.
        server.parts, server.route, server.meta = parts, route, {"n_ctx": 4096}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
