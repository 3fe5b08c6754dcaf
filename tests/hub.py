"""A Hugging Face hub on loopback. It has ranges and hashes, and can stall, cut or refuse."""

import hashlib
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

COMMIT = "2" * 40


class Hub:
    def __init__(self, content=None, files=None):
        """`files` maps "owner/repository/file" to bytes. `content` has every other name."""
        self.content = content.read_bytes() if isinstance(content, Path) else content
        self.files = files or {}
        # A download waits at this byte until `finish` is set. `stalled` says that one got there.
        self.stall_at = None
        self.stalled, self.finish = threading.Event(), threading.Event()
        # Each of these bytes ends one connection.
        self.cut_at = []
        # If set, this is sent in place of the file whose hash was given.
        self.damaged = None
        # If set, every request gets this HTTP status.
        self.status = None
        # If set, this other hub sends the bytes, as the real one's storage does.
        self.storage = None
        self.ignores_ranges = False
        # The hub names a file in LFS by its SHA-256, and any other as git does.
        self.lfs = True
        # Each request's path and Authorization header, each download's first byte, and all bytes.
        self.requests, self.tokens, self.starts, self.served = [], [], [], 0
        self.url, self._etags = "", {}

    def environment(self, folder):
        """Points a process at this hub, with its models and the hub's cache in `folder`."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(folder / "hub"),
            "HF_HUB_CACHE": str(folder / "hub" / "hub"),
            "FIM_LSP_MODELS": str(folder / "models"),
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }

    def etag(self, data):
        if (key := (data, self.lfs)) not in self._etags:
            digest = hashlib.sha256() if self.lfs else hashlib.sha1(b"blob %d\0" % len(data))
            digest.update(data)
            self._etags[key] = digest.hexdigest()
        return self._etags[key]

    @contextmanager
    def running(self):
        with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
            server.hub, self.url = self, f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield self
            finally:
                self.finish.set()
                server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        hub.requests.append(self.path)
        hub.tokens.append(self.headers["Authorization"])
        repository, _, rest = self.path.removeprefix("/datasets").partition("/resolve/")
        data = hub.files.get(f"{repository[1:]}/{rest.partition('/')[2]}", hub.content)
        if hub.status or not rest or data is None:
            return self._begin(hub.status or 404, {"Content-Length": 0})
        etag, headers = f'"{hub.etag(data)}"', {"X-Repo-Commit": COMMIT}
        if hub.storage:
            linked = {"X-Linked-Etag": etag, "X-Linked-Size": len(data), "Content-Length": 0}
            return self._begin(302, headers | linked | {"Location": hub.storage.url + self.path})
        start, ranged = 0, self.headers["Range"] and not hub.ignores_ranges
        if ranged:
            start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
            if start >= len(data):
                return self._begin(416, {"Content-Length": 0})
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        headers |= {"ETag": etag, "Content-Length": len(data) - start}
        self._begin(206 if ranged else 200, headers)
        if self.command == "GET":
            with suppress(ConnectionError):
                self._send(hub, memoryview(hub.damaged or data), start)
        return None

    do_HEAD = do_GET

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, hub, data, start):
        hub.starts.append(start)
        end = hub.cut_at.pop(0) if hub.cut_at else len(data)
        if hub.stall_at is not None and not hub.finish.is_set():
            self._write(hub, data[start : hub.stall_at])
            start = max(start, hub.stall_at)
            hub.stalled.set()
            hub.finish.wait()
        self._write(hub, data[start:end])

    def _write(self, hub, data):
        """It goes in pieces, so that little is counted for a client that has gone."""
        for at in range(0, len(data), 1 << 16):
            hub.served += len(piece := data[at : at + (1 << 16)])
            self.wfile.write(piece)

    def log_message(self, *_):
        pass
