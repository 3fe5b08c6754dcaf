"""bench, doctor and stats."""

import json
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from fim_lsp.bench import checkup
from fim_lsp.bench.run import source_files
from fim_lsp.bench.typist import choose_stretches, gain
from fim_lsp.engine import machine
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.lsp.buffer import path_of
from fim_lsp.settings import Settings
from fim_lsp.stats import Tally, add_to_stats
from fim_lsp.workspace.documents import Edit
from tests.cli.test_complete import run
from tests.suggest.scripted import snapshot
from tests.train.test_data import write

CODE = "# Sums.\n" * 2 + "total = sum(a)\n" * 6


def test_bench_measures_both_sides_and_leaks_no_ignored_file(starter, tmp_path):
    sent = []

    class Silent(BaseHTTPRequestHandler):
        def do_GET(self):
            sent.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"content": ""}')

        do_POST = do_GET

    (tmp_path / "a.py").write_text(CODE)
    (tmp_path / "b.py").write_text(CODE.replace("total", "canary"))
    (tmp_path / ".gitignore").write_text("b.py\n")
    with HTTPServer(("127.0.0.1", 0), Silent) as peer:
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{peer.server_port}"
        done = run(
            "bench", tmp_path, "--model", starter, "--sites", 2, "--llama-server", url, "--json"
        )
        peer.shutdown()
    ours, theirs = json.loads(done.stdout).values()
    assert ours["keys"] == theirs["keys"] == 4 * len("total = sum(a)")
    assert ours["keys_saved_pct"] > theirs["keys_saved_pct"] == 0
    assert b"total" in b"".join(sent)
    assert b"canary" not in b"".join(sent)
    assert (tmp_path / "a.py").read_text() == CODE


def test_bench_says_what_is_wrong(starter, tmp_path):
    assert "no two plain lines" in run("bench", tmp_path, "--model", starter).stderr
    (tmp_path / "a.py").write_text(CODE)
    assert (
        "no program" in run("bench", tmp_path, "--model", starter, "--llama-server", "nil").stderr
    )
    (tmp_path / "bad.gguf").write_text("?")
    assert "whole GGUF" in run("bench", tmp_path, "--model", tmp_path / "bad.gguf").stderr


def test_bench_retypes_only_code_that_the_user_wrote(tmp_path):
    own = ["a.py", "src/b.tsx"]
    others = ["third_party/c.py", "venv/d.py", "src/e_pb2.py", "dist/f.js", "g.min.js", "h.txt"]
    write(tmp_path, dict.fromkeys(own + others, CODE))
    assert source_files(tmp_path, tmp_path) == [tmp_path / name for name in own]


def test_each_site_of_a_file_is_a_document_of_its_own(tmp_path):
    (tmp_path / "a.py").write_text(CODE)
    stretches = choose_stretches([tmp_path / "a.py"], 3, 0)
    uris = {document.uri for one in stretches for document, _, _ in one.keys()}  # noqa: SIM118
    assert len(uris) == 3
    assert set(map(path_of, uris)) == {tmp_path / "a.py"}


def test_only_a_leading_part_of_the_line_saves_keys():
    document = snapshot("x = f(▮)").document
    gains = [gain(Edit(6, 6, text), document, 6, "x = f(a, b)") for text in ("a, b", "a, ", "a, c")]
    assert gains == [5, 3, None]


def test_doctor_passes_a_good_set_up_and_gives_the_cure_for_a_bad_one(starter, tmp_path):
    good = run("doctor", "--model", starter, "--json")
    levels = {finding["subject"]: finding["level"] for finding in json.loads(good.stdout)}
    assert (good.returncode, levels["model"]) == (0, "ok")
    assert {"build", "CPU", "GPU", "speed"} <= set(levels)
    (tmp_path / "nvidia-smi").touch(0o755)
    env = os.environ | {"FIM_LSP_MODELS": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    bad = run("doctor", env=env)
    assert bad.returncode == 1
    assert "fim-lsp models pull" in bad.stdout
    assert ("-DGGML_" in bad.stdout) == (not machine.built_backends())


def test_doctor_tells_a_full_gpu_from_a_missing_one(monkeypatch):
    monkeypatch.setattr(checkup, "built_backends", lambda: ["CUDA"])
    missing = ModelInfo("m", "Qwen-style", False, 2, "", 1.0, 1.0)
    assert "finds no GPU" in checkup._gpu(missing, Settings()).message
    full = replace(missing, notice="Only 0 of the 31 layers fit.")
    assert checkup._gpu(full, Settings()).message == full.notice


def test_stats_add_up_and_a_damaged_file_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_STATS", str(tmp_path / "stats.json"))
    assert "Nothing is counted" in run("stats").stdout
    for wait in (2.0, 2.0, 2.0, 123.0):
        tally = Tally(accepted=wait > 2)
        tally.count("offered", wait)
        add_to_stats({"[red]m": tally})
    figures = json.loads(run("stats", "--json").stdout)["[red]m"]
    assert (figures["accepted_percent"], figures["median_wait_ms"], figures["p95_wait_ms"]) == (
        25,
        2,
        120,
    )
    assert "[red]m" in run("stats").stdout
    (tmp_path / "stats.json").write_text("{")
    assert "damaged" in run("stats").stderr
