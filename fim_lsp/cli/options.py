"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[
    str | None, typer.Option(help="A GGUF file, or a name from `fim-lsp models list`.")
]
Endpoint = Annotated[
    str | None, typer.Option(help="The URL of a llama-server, vLLM or Ollama to send code to.")
]
Layout = Annotated[str | None, typer.Option(help="anchored, psm, spm-1 or spm-2.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
