"""Options that the `eval` commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

AnchorLines = Annotated[
    int | None, typer.Option(help="For the anchored layout: lines from the anchor to the cursor.")
]
Heal = Annotated[
    bool | None,
    typer.Option("--heal/--no-heal", help="Token healing. By default only in the anchored layout."),
]
Context = Annotated[
    int,
    typer.Option(min=64, max=1 << 18, help="The most tokens in a row; longer ones are cut."),
]
Sample = Annotated[int | None, typer.Option(min=1, help="Measure so many rows, drawn by --seed.")]
Seed = Annotated[int, typer.Option(min=0, help="For the choice of rows, and for sampling.")]
Runs = Annotated[
    Path | None,
    typer.Option(help="The folder for results; a stopped run resumes from there."),
]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In UTC; that day counts."),
]
