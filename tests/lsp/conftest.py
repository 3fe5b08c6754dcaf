import pytest

from tests.lsp.client import Client


@pytest.fixture(scope="module")
def client(starter):
    """Short answers, where a test is not about the answer."""
    options = {"max_tokens": 12, "alternatives": 1}
    with Client("--model", starter, initializationOptions=options) as running:
        yield running.ready()
