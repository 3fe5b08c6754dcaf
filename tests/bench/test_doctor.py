import json
import os
from dataclasses import replace

import pytest

from fim_lsp.bench import doctor
from fim_lsp.engine import machine
from fim_lsp.engine.interface import ModelInfo
from fim_lsp.settings import Settings
from tests.cli.test_complete import run


@pytest.mark.slow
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
    monkeypatch.setattr(doctor, "built_backends", lambda: ["CUDA"])
    missing = ModelInfo("m", "Qwen-style", False, 2, "", 1.0, 1.0)
    assert "finds no GPU" in doctor._gpu(missing, Settings()).message
    full = replace(missing, notice="Only 0 of the 31 layers fit.")
    assert doctor._gpu(full, Settings()).message == full.notice
