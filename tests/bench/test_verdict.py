"""The verdict gives the advice that can help, and no other."""

from dataclasses import replace

import pytest

from fim_lsp.bench import verdict
from fim_lsp.context.sizes import context_sizes
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.engine.machine import reinstall_command
from fim_lsp.settings import Settings

LAPTOP = ModelInfo("m", "Qwen-style", False, 4, "", prompt_token_ms=4, answer_token_ms=30)
SLOW = replace(LAPTOP, prompt_token_ms=12, answer_token_ms=85)
FAST = replace(LAPTOP, prompt_token_ms=0.5, answer_token_ms=20)
GPU = replace(LAPTOP, gpu=True, prompt_token_ms=0.05, answer_token_ms=3)


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    """It is idle, has four cores and no GPU, and its build suits it."""
    monkeypatch.setattr("fim_lsp.engine.llama.context.default_threads", lambda: 4)
    monkeypatch.setattr(verdict.psutil, "cpu_percent", lambda interval: 0)
    for name in ("built_backends", "gpu_backend", "unused_vector_sets"):
        monkeypatch.setattr(verdict, name, lambda *_: None)


def check(found, opinion, advice):
    assert opinion in found.summary
    assert found.good == ("not good" not in found.summary)
    assert len(found.advice) == len(advice), found.advice
    assert all(words in one for words, one in zip(advice, found.advice, strict=True)), found.advice


def test_it_names_the_model_and_its_context():
    sizes = context_sizes(Settings(), LAPTOP)
    said = str(verdict.judge(Settings(), LAPTOP))
    assert f"m gets {sizes.first:,} tokens of context at a new place, and {sizes.full:,}" in said
    assert said.endswith("There is nothing to change.")


@pytest.mark.parametrize(
    ("info", "settings", "opinion", "advice"),
    [
        (LAPTOP, {}, "good enough", []),
        (FAST, {"threads": 1}, "is good.", []),
        (GPU, {}, "is good.", ["use qwen2.5-coder-1.5b"]),
        (GPU, {"model": "qwen2.5-coder-1.5b"}, "is good.", ["non-commercial"]),
        (GPU, {"model": "qwen2.5-coder-7b"}, "is good.", []),
        (GPU, {"model": "tuned"}, "is good.", []),
        (LAPTOP, {"model": "starter"}, "good enough", ["use qwen2.5-coder-0.5b"]),
        (LAPTOP, {"threads": 16}, "good enough", ["suits 4, not 16"]),
        (LAPTOP, {"threads": 4, "gpu_layers": 0}, "good enough", []),
        (FAST, {"context_tokens": 200}, "too little", ["raise it"]),
        (LAPTOP, {"context_tokens": 32_000}, "good enough", ["Lower context_tokens"]),
        (SLOW, {}, "8 s to read", ["set endpoint", "latency_ms = 340"]),
        (SLOW, {"model": "starter", "latency_ms": 340}, "not good", ["set endpoint"]),
        (SLOW, {"model": "qwen2.5-coder-7b"}, "be short", ["use qwen2.5-coder-3b", "latency_ms"]),
        (replace(SLOW, endpoint="lab"), {"threads": 1}, "At lab", ["faster server", "latency_ms"]),
        (replace(GPU, endpoint="lab"), {"model": "starter"}, "is good.", []),
    ],
)
def test_advice(info, settings, opinion, advice):
    check(verdict.judge(Settings(**settings), info), opinion, advice)


def test_a_gpu_is_advised_only_where_there_is_one(monkeypatch):
    monkeypatch.setattr(verdict, "gpu_backend", lambda: "CUDA")
    check(verdict.judge(Settings(), LAPTOP), "good enough", [reinstall_command(gpu="CUDA")])
    monkeypatch.setattr(verdict, "built_backends", lambda: ["cuda"])
    check(verdict.judge(Settings(gpu_layers=0), LAPTOP), "good enough", ["gpu_layers"])


def test_what_was_measured_outweighs_the_speed_at_loading(monkeypatch):
    monkeypatch.setattr(verdict.psutil, "cpu_percent", lambda interval: 90)
    check(verdict.judge(Settings(), FAST, key_p95_ms=900), "900 ms", ["90% of", "set endpoint"])
    check(verdict.judge(Settings(layout="psm"), GPU, infills=False), "fails", ["anchored"])
    check(verdict.judge(Settings(model="a.gguf"), GPU, infills=False), "fails", ["base code"])
