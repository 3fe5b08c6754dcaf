"""Options that `data` and `tune` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from pydantic import ValidationError

from fim_lsp.errors import UserError

if TYPE_CHECKING:
    from fim_lsp.train.transform import Recipe

Code = Annotated[Path, typer.Argument(help="A folder of code.")]
Context = Annotated[int, typer.Option(help="Tokens in a row.")]
FimRate = Annotated[float, typer.Option(help="The share of pieces that get a hole, from 0 to 1.")]
Level = Annotated[
    Literal["context", "document"],
    typer.Option(help="Transform each piece of a row, or whole documents before packing."),
]
Layouts = Annotated[
    str, typer.Option(help="A mix of anchored, psm, spm-1 and spm-2, such as psm=3,spm-2=1.")
]
Spans = Annotated[str, typer.Option(help="A mix of character, token, line, syntax and editor.")]
Loss = Annotated[Literal["all", "middle"], typer.Option(help="The sections that count.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same rows.")]


def require_training() -> None:
    from fim_lsp.evaluate.extras import require

    for module in ("torch", "peft", "matplotlib", "diff_match_patch"):
        require(module, "Training", "train")


def recipe(context: int, rate: float, level: str, layouts: str, spans: str, loss: str) -> "Recipe":
    from fim_lsp.train.transform import Recipe

    def mix(text: str) -> dict[str, str]:
        parts = (part.strip().partition("=") for part in text.split(","))
        return {name: weight or "1" for name, _, weight in parts}

    rest = {"context": context, "fim_rate": rate, "level": level, "loss": loss}
    try:
        return Recipe.model_validate(rest | {"layouts": mix(layouts), "spans": mix(spans)})
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        raise UserError(f"Bad --{option} {first['input']!r}: {first['msg']}.") from error
