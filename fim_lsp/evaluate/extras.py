"""The libraries that only some commands need."""

from importlib.util import find_spec

from fim_lsp.errors import UserError


def require(module: str, purpose: str, extra: str = "eval") -> None:
    if not find_spec(module):
        raise UserError(
            f"{purpose} needs {module.replace('_', '-')}. "
            f'Install it with `pip install ".[{extra}]"` in the folder of fim-lsp\'s source.'
        )
