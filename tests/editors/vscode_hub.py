"""A model hub on loopback, which serves one file under every name."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Hub:
    def __init__(self, model: Path) -> None:
        self.content = model.read_bytes()
        self.requests: list[str] = []
        # The download trickles on from its middle until this is set.
        self.finish = threading.Event()
        self.url = ""

    @contextmanager
    def running(self) -> Iterator["Hub"]:
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self) -> None:
                hub.requests.append(self.path)
                self.send_response(200)
                self.send_header("ETag", f'"{"1" * 64}"')
                self.send_header("X-Repo-Commit", "2" * 40)
                self.send_header("Content-Length", str(len(hub.content)))
                self.end_headers()

            def do_GET(self) -> None:
                if "/resolve/" not in self.path:
                    return self.send_error(404)
                self.do_HEAD()
                sent = 0
                while sent < len(hub.content):
                    held = sent > len(hub.content) // 2 and not hub.finish.is_set()
                    sent += self.wfile.write(hub.content[sent : sent + (1 if held else 1 << 22)])
                    hub.finish.wait(0.03)
                return None

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield self
            finally:
                self.finish.set()
                server.shutdown()
