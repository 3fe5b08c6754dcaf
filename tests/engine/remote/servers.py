"""Real servers on loopback, each with the starter, and a stand-in for vLLM."""

import json
import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import psutil

from fim_lsp.engine.llama.context import default_threads
from fim_lsp.settings import load_settings
from tests.lsp.client import until
from tests.tools import needs_program

KEY = "key-canary-0123"
http = httpx2.Client(trust_env=False, timeout=120, headers={"Authorization": f"Bearer {KEY}"})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def threads():
    return load_settings().threads or default_threads()


@contextmanager
def running(command, port, env=None):
    url, quiet = f"http://127.0.0.1:{port}", subprocess.DEVNULL

    def answers():
        assert process.poll() is None, f"{command[0]} exited"
        with suppress(httpx2.HTTPError):
            return http.get(f"{url}/v1/models").is_success

    with psutil.Popen(list(map(str, command)), stdout=quiet, stderr=quiet, env=env) as process:
        try:
            until(answers)
            yield url
        finally:
            for one in [*process.children(recursive=True), process]:
                with suppress(psutil.NoSuchProcess):
                    one.kill()


def llama_server(model, *flags):
    program, port = needs_program("llama-server", "llama.cpp"), free_port()
    where = ["--host", "127.0.0.1", "--port", port, "--threads", threads()]
    return running([program, "--model", model, *where, *flags], port)


@contextmanager
def ollama(model, home):
    program, port = needs_program("ollama", "ollama"), free_port()
    own = {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_MODELS": f"{home}/m", "OLLAMA_NO_CLOUD": "1"}
    env = os.environ | own | {"HOME": str(home)}
    (home / "Modelfile").write_text(f"FROM {model}\nPARAMETER num_thread {threads()}\n")
    with running([program, "serve"], port, env) as url:
        create = [program, "create", "starter", "--file", home / "Modelfile"]
        subprocess.run(create, env=env, check=True, capture_output=True)
        yield url


class Vllm(BaseHTTPRequestHandler):
    """The fields and events of vllm/entrypoints/openai/completion, over a llama-server's model."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    FIELDS = frozenset(
        {"model", "prompt", "max_tokens", "temperature", "repetition_penalty", "logprobs"}
        | {"stream", "stream_options"}
    )

    def setup(self):
        super().setup()
        self.server.connections += 1

    def do_GET(self):
        self.reply({"object": "list", "data": [{"id": "org/starter", "owned_by": "vllm"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        if self.server.status != 200:
            self.reply({"error": {"message": f"{body} {self.headers}"}}, self.server.status)
        elif self.path == "/tokenize":
            tokens = self.ask("/tokenize", content=body["prompt"])["tokens"]
            self.reply({"count": len(tokens), "max_model_len": 4096, "tokens": tokens})
        elif self.path != "/v1/completions" or body.keys() - self.FIELDS or body["logprobs"] > 20:
            self.reply({}, 400)
        elif self.server.stalls:
            self.server.stalled.set()
            self.close_connection = not self.rfile.read(1)
            self.server.hung_up.set()
        else:
            events = "".join(
                f"data: {json.dumps(e, ensure_ascii=False)}\n\n" for e in self.events(body)
            )
            self.reply(events + "data: [DONE]\n\n")

    def events(self, body):
        how = {"n_predict": body["max_tokens"], "temperature": 0, "n_probs": body["logprobs"]}
        done = self.ask("/completion", prompt=body["prompt"], **how)
        for step in done["completion_probabilities"]:
            # vLLM spells the end out among the tokens, and leaves it out of the text.
            top = {
                one["token"] or "<|endoftext|>": one["logprob"]
                for one in step["top_logprobs"][::-1]
            }
            tokens = [step["token"] or "<|endoftext|>"]
            odds = {"tokens": tokens, "token_logprobs": [step["logprob"]], "top_logprobs": [top]}
            finish = None if step["token"] else "stop"
            yield {"choices": [{"text": step["token"], "logprobs": odds, "finish_reason": finish}]}
        yield {"choices": [], "usage": {"prompt_tokens": done["tokens_evaluated"]}}

    def ask(self, route, **body):
        return http.post(self.server.behind + route, json=body).json()

    def reply(self, content, status=200):
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def vllm(behind, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), Vllm) as server:
        server.behind, server.url = behind, f"http://127.0.0.1:{server.server_port}"
        server.connections, server.bodies, server.status, server.stalls = 0, [], 200, False
        server.stalled, server.hung_up = threading.Event(), threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()
