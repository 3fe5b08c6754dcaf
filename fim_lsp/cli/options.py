"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[
    str | None, typer.Option(help="A GGUF file, or a name from `fim-lsp models list`.")
]
Layout = Annotated[str | None, typer.Option(help="anchored, psm, spm-1 or spm-2.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
