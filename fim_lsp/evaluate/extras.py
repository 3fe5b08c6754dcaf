"""The libraries that only some commands need."""

from importlib.util import find_spec

from fim_lsp.errors import UserError


def require(module: str, purpose: str) -> None:
    if not find_spec(module):
        raise UserError(
            f"{purpose} needs {module.replace('_', '-')}. "
            'Install it with `pip install ".[eval]"` in the folder of fim-lsp\'s source.'
        )
