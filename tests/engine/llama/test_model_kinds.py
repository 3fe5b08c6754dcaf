"""Recurrent, hybrid and instruct models, as tiny ones with random weights."""

import json
import random
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from fim_lsp.engine.interface import Interrupted
from fim_lsp.engine.notices import instruct_notice
from fim_lsp.syntax.stopping import StopCondition
from tests.cli.test_complete import run as command
from tests.engine.llama.test_model import HEAD, after, complete, empty_caches, run, warm
from tests.lsp.client import Client
from tests.tiny_models import byte_model, load

LINE = "        self.area = sorted(rotate(self.x), reverse=True)"


@pytest.fixture(scope="module", params=["granitehybrid", "mamba2"])
def recurrent(request, tmp_path_factory):
    return byte_model(tmp_path_factory.mktemp("model") / "tiny.gguf", request.param)


@pytest.mark.parametrize("candidates", [1, 3])
def test_a_key_reads_only_a_few_tokens(recurrent, candidates):
    model = load(recurrent)
    assert run(model, complete("", HEAD * 9)).usage.prompt_evaluated > 300
    for end in range(1, len(LINE)):
        usage = run(
            model, complete(LINE[:end], HEAD * 9, max_tokens=4, candidates=candidates)
        ).usage
        assert usage.prompt_evaluated <= 3
        assert usage.answer_evaluated + usage.drafts_evaluated <= 6 * candidates
        # The server prefetches what would follow its suggestion.
        run(model, complete(LINE[:end] + "x, y)\n", HEAD * 9, max_tokens=4), lane="background")
    assert run(model, complete(LINE[:9] + "#", HEAD * 9)).usage.prompt_evaluated <= 10


def test_checkpoints_give_the_logits_of_a_cold_run(recurrent):
    model, cold, rng, tail = load(recurrent), load(recurrent), random.Random(0), LINE
    heads = [f"# {n}\n" + HEAD * n for n in range(5)]
    head = heads[0]
    for step in range(150):
        tail = tail[: len(tail) - rng.choice([0, 0, 1, 20])] + rng.choice(["se", "(a, ", "\n  "])
        head = rng.choice([head] * 9 + heads)
        edited = complete(tail, head, max_tokens=4, stop=StopCondition("block"))
        lane, candidates = rng.choice([("waited", 1), ("background", 1), ("waited", 3)])
        with suppress(Interrupted):
            polls = after(rng.choice([0, 1, 2, 10, 30, 60, 9999]))
            run(
                model,
                replace(edited, candidates=candidates),
                interrupted=polls,
                client=rng.choice([0, 0, 0, 1]),
                lane=lane,
            )
        if step % 3 == 0:
            probe = warm(f"{tail}{step}#", head)
            empty_caches(cold)
            warm_usage, cold_usage = (run(one, probe).usage for one in (model, cold))
            assert warm_usage.prompt_evaluated <= warm_usage.prompt_tokens
            assert cold_usage.prompt_evaluated == cold_usage.prompt_tokens
            warm_p, cold_p = (one.scorer.after(()) for one in (model, cold))
            assert np.abs(warm_p - cold_p).sum() < 0.01


@pytest.mark.slow
def test_the_editor_is_told_once_of_a_hybrid_instruct_model(tmp_path):
    path = byte_model(tmp_path / "tiny.gguf", "granitehybrid", finetune="Instruct")
    with Client("--model", path, initializationOptions={"max_tokens": 4}) as client:
        for typed in ("x = ▮", "x = 1 + ▮"):
            client.complete(typed)
        (message,) = client.messages()
    assert "recurrent or hybrid" in message and "instruct model" in message


@pytest.mark.slow
def test_doctor_does_not_blame_the_gpu_for_the_model(recurrent):
    findings = json.loads(command("doctor", "--model", recurrent, "--json").stdout)
    assert [one["subject"] for one in findings if "recurrent or" in one["message"]] == ["model"]


def test_the_starter_and_tuned_models_get_no_notice(starter, tmp_path, monkeypatch):
    assert not load(starter).info.notice
    monkeypatch.setenv("FIM_LSP_MODELS", str(tmp_path))
    (tmp_path / "mine").mkdir()
    for file, noticed in (("mine/mine.gguf", False), ("other.gguf", True)):
        path = byte_model(tmp_path / file, name="SmolLM2-135M-Instruct")
        assert bool(load(path).info.notice) == noticed


@pytest.mark.parametrize(
    ("name", "ends_turns", "instruct"),
    [
        ("qwen2.5-coder-7b-instruct-q8_0", True, True),
        ("codegemma-7b-it", False, True),
        ("Qwen3.5-2B", True, True),
        ("Qwen3.5-2B-Base", True, False),
        ("qwen2.5-coder-7b-q8_0", True, False),
        ("granite-4.0-h-1b-base", False, False),
    ],
)
def test_an_instruct_model_is_known_by_its_name_or_its_end_token(name, ends_turns, instruct):
    assert bool(instruct_notice(name, "", ends_turns)) == instruct
