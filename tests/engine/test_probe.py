import json

import numpy as np
import pytest

from fim_lsp.engine import ggml, probe
from fim_lsp.engine.llama.context import Context
from fim_lsp.engine.weights import start_llama
from fim_lsp.errors import UserError


def test_this_build_passes(capsys):
    probe.main()
    assert len(json.loads(capsys.readouterr().out)["gpus"]) == len(ggml.gpus())


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("spoil", [np.flip, np.zeros_like, lambda logits: logits * np.nan])
def test_a_build_whose_batches_are_wrong_fails(monkeypatch, spoil):
    def evaluate(self, runs, real=Context.evaluate):
        return [spoil(row) if len(runs[0].tokens) > 1 else row for row in real(self, runs)]

    monkeypatch.setattr(Context, "evaluate", evaluate)
    with pytest.raises(SystemExit, match="wrong results"):
        probe.main()


def test_backends_are_loaded_only_from_the_builds_own_folder(monkeypatch):
    class EmptyRegistry:
        def ggml_backend_reg_count(self):
            return 0

        def ggml_backend_load_all_from_path(self, folder):
            asked.append(folder)

    asked = []
    monkeypatch.setattr(ggml, "_library", lambda name: EmptyRegistry())
    monkeypatch.setattr("llama_cpp.llama_cpp.llama_backend_init", lambda: asked.append(b"."))
    with pytest.raises(UserError, match="no backend"):
        start_llama()
    assert asked == [bytes(ggml._FOLDER)]
