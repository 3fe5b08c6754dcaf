from pathlib import Path
from typing import Annotated

import rich
import typer
from rich.table import Table

from fim_lsp.cli.progress import progress_bar
from fim_lsp.cli.train_options import Code, require_training


def study(
    code: Code,
    out: Annotated[Path, typer.Option(help="A new folder for the results.")] = Path("fim-study"),
    tokens: Annotated[int, typer.Option(min=1, help="Bytes that each model reads.")] = 1_500_000,
    seeds: Annotated[int, typer.Option(min=1, max=100, help="Models for each condition.")] = 2,
) -> None:
    """Test the FIM paper's claims on tiny models, trained from scratch on a folder of code."""
    require_training()
    from fim_lsp.train.study import run_study

    with progress_bar() as bar:
        results = run_study(code, out, tokens, seeds, bar.logging)
    table = Table("Nats a byte, by seed", "Left to right", "Infill", box=None, pad_edge=False)
    for name, measures in results.items():
        table.add_row(name, *("  ".join(f"{x:.3f}" for x in one) for one in measures.values()))
    rich.print(table)
    typer.echo(f"A difference smaller than that between seeds is noise. See {out / 'study.png'}")
