"""The choice of layers, on the real model, with a made-up GPU."""

import pytest

from fim_lsp.engine.interface import EngineOptions
from fim_lsp.engine.llama import offload
from fim_lsp.errors import UserError


@pytest.mark.parametrize(
    ("free_megabytes", "driver_takes", "tried"),
    [(8000, 31, [31]), (600, 31, [15]), (8000, 13, [31, 20, 13])],
)
def test_a_model_that_does_not_fit_gets_fewer_layers(
    starter, monkeypatch, free_megabytes, driver_takes, tried
):
    real, asked = offload.LocalModel, []

    def load(path, options, progress):
        asked.append(options.gpu_layers)
        if options.gpu_layers > driver_takes:
            raise UserError("out of memory")
        return real(path, options, progress)

    monkeypatch.setattr(offload, "LocalModel", load)
    monkeypatch.setattr(offload, "free_gpu_bytes", lambda: free_megabytes << 20)
    notice = offload.load_where_it_fits(starter, EngineOptions(threads=1), lambda *_: 0).info.notice
    assert asked == tried
    assert notice.startswith(f"Only {tried[-1]} of the 31 layers") if tried != [31] else not notice
