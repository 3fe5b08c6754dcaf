"""An endpoint on loopback that notes every prompt, and writes what it is told to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SENTINELS = {"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|endoftext|>"}


class Recorder(BaseHTTPRequestHandler):
    """Speaks as vLLM does."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.reply(json.dumps({"data": [{"id": "recorder", "owned_by": "vllm"}]}))

    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["prompt"]
        if self.path == "/tokenize":
            tokens = [0] * (1 if prompt in SENTINELS else 2)
            return self.reply(json.dumps({"max_model_len": 65536, "tokens": tokens}))
        if "<|fim_middle|>" in prompt:
            self.server.prompts.append(prompt)
        written, line = prompt.rpartition("\n")[2].rpartition("|>")[2], self.server.line
        rest = line[len(written) :] if line.startswith(written) else ""
        events = [self.event(character, character, None) for character in rest]
        events += [self.event("", "<|endoftext|>", "stop"), "[DONE]"]
        return self.reply("".join(f"data: {event}\n\n" for event in events))

    def event(self, text, token, finish):
        odds = {"tokens": [token], "token_logprobs": [0.0], "top_logprobs": [{token: 0.0}]}
        return json.dumps({"choices": [{"text": text, "logprobs": odds, "finish_reason": finish}]})

    def reply(self, content):
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content.encode())

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    # It completes any start of this line.
    line = ""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Recorder)
        self.url, self.prompts = f"http://127.0.0.1:{self.server_port}", []

    def taken(self):
        """The prompts since the last call."""
        prompts, self.prompts = self.prompts, []
        return "\n".join(prompts)

    def handle_error(self, *_):
        """A cancelled request hangs up."""


@contextmanager
def recording():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
