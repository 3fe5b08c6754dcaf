import json
import os
from dataclasses import replace

import pytest

from fim_lsp.bench import doctor
from fim_lsp.engine import machine
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.settings import Settings
from tests.cli.test_complete import run
from tests.released.conftest import fim_lsp
from tests.tiny_models import byte_model


@pytest.mark.slow
@pytest.mark.foreground
def test_doctor_passes_a_good_set_up_and_gives_the_cure_for_a_bad_one(starter, tmp_path):
    good = run("doctor", "--model", starter.stem, "--json")
    levels = {finding["subject"]: finding["level"] for finding in json.loads(good.stdout)}
    assert (good.returncode, levels["model"], levels["layout"]) == (0, "ok", "ok")
    assert {"build", "CPU", "GPU", "speed"} <= set(levels)
    assert "starter-2 gets" in json.loads(good.stdout)[-1]["message"]
    (tmp_path / "nvidia-smi").touch(0o755)
    env = os.environ | {"FIM_LSP_MODELS": str(tmp_path), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    bad = run("doctor", env=env)
    assert bad.returncode == 1
    assert "fim-lsp models pull" in bad.stdout
    assert bad.stdout.splitlines()[-1].startswith("qwen2.5-coder-0.5b cannot suggest")
    assert ("a GPU that the build cannot use" in bad.stdout) == (not machine.built_backends())


def test_doctor_tells_a_full_gpu_from_a_missing_one(monkeypatch):
    monkeypatch.setattr(doctor, "built_backends", lambda: ["CUDA"])
    missing = ModelInfo("m", "Qwen-style", False, 2, "", 1.0, 1.0)
    assert "finds no GPU" in doctor._gpu(missing, Settings()).message
    full = replace(missing, notice="Only 0 of the 31 layers fit.")
    assert doctor._gpu(full, Settings()).message == full.notice


@pytest.mark.slow
def test_doctor_and_bench_judge_the_chosen_model(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_CONFIG", str(config := tmp_path / "config.toml"))
    config.write_text("threads = 1\ncontext_tokens = 200\n")
    fim_lsp(f"models use {byte_model(tmp_path / 'mine.gguf')}")
    (tmp_path / "a.py").write_text("one = f(1)\ntwo = f(2)\n")
    printed = [run("bench", tmp_path, "--sites", 1).stdout]
    config.write_text(config.read_text() + "typo = 1\n")  # A server goes on, so doctor must.
    printed.append(run("doctor").stdout)
    for verdict in (one.rpartition("\n\n")[2] for one in printed):
        assert verdict.startswith("On this machine, mine gets")
        assert "- Take context_tokens out" in verdict
    assert "See above for: settings" in printed[1]
    assert "it cannot fill in the middle" in printed[1].rpartition("\n\n")[2]
