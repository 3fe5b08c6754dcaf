from typing import Annotated

import typer

from fim_lsp.cli.options import Endpoint, Layout, Model


def serve(
    model: Model = None,
    endpoint: Endpoint = None,
    layout: Layout = None,
    # Some editors add this by themselves.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server on standard input and output."""
    from fim_lsp.lsp import server

    server.serve({"model": model, "endpoint": endpoint, "layout": layout})
