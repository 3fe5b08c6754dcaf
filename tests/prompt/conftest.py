import pytest

from fim_lsp.engine.weights import Weights
from tests.tiny_models import qwen_coder


@pytest.fixture(scope="session")
def qwen_file(tmp_path_factory):
    return qwen_coder(tmp_path_factory.mktemp("qwen") / "qwen2.5-coder-0.5b-q8_0.gguf")


@pytest.fixture(scope="session")
def qwen(qwen_file):
    return Weights(qwen_file, vocabulary_only=True)
