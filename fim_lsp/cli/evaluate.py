"""`fim-lsp eval`. Commands import what they need when run, so that `serve` starts quickly."""

import json
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from fim_lsp.cli.options import Endpoint, Json, Layout, Model
from fim_lsp.cli.progress import progress_bar
from fim_lsp.errors import UserError
from fim_lsp.settings import load_settings

app = typer.Typer(help="Measure a model, also on your own repository.", no_args_is_help=True)

CONTEXT = 8192
AnchorLines = Annotated[
    int | None, typer.Option(help="For the anchored layout: lines from the anchor to the cursor.")
]
Heal = Annotated[
    bool | None,
    typer.Option("--heal/--no-heal", help="Token healing. By default only in the anchored layout."),
]
Context = Annotated[
    int, typer.Option(min=64, max=1 << 18, help="The most tokens in a row; longer ones are cut.")
]
Sample = Annotated[int | None, typer.Option(min=1, help="Measure so many rows, drawn by --seed.")]
Seed = Annotated[int, typer.Option(min=0, help="For the choice of rows, and for sampling.")]
Runs = Annotated[
    Path | None, typer.Option(help="The folder for results; a stopped run resumes from there.")
]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="In UTC; that day counts."),
]


@app.command()
def humaneval(
    name: Annotated[
        Literal["single-line", "multi-line", "random-span", "random-span-light"] | None,
        typer.Option("--set", help="By default single-line."),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="A set's file, or a folder of them. By default the hub's.")
    ] = None,
    model: Model = None,
    endpoint: Endpoint = None,
    fill: Annotated[
        Literal["raw", "editor", "canonical", "empty"] | None,
        typer.Option(
            help="The raw model, the editor's whole path, or a check without a model. "
            "By default raw, or editor for an endpoint."
        ),
    ] = None,
    layout: Layout = None,
    anchor_lines: AnchorLines = None,
    heal: Heal = None,
    samples: Annotated[
        int, typer.Option("--n", min=1, max=1000, help="Answers a task, for pass@k and best-of-n.")
    ] = 1,
    temperature: Annotated[
        float | None, typer.Option(min=0, max=10, help="By default 0, or 0.8 if --n is above 1.")
    ] = None,
    top_p: Annotated[float, typer.Option(min=0.01, max=1)] = 0.95,
    max_tokens: Annotated[
        int | None, typer.Option(min=1, help="By default 512, or the editor's setting.")
    ] = None,
    timeout: Annotated[int, typer.Option(min=1, max=3600, help="CPU seconds for a program.")] = 3,
    no_sandbox: Annotated[
        bool,
        typer.Option("--no-sandbox", help="Let the model's code reach your files and network."),
    ] = False,
    context: Context = CONTEXT,
    sample: Sample = None,
    seed: Seed = 0,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """HumanEval-Infilling: fill holes in programs, and run their tests in a sandbox."""
    from fim_lsp.cli.evaluate_output import print_run
    from fim_lsp.engine.llama.sampling import Sampling
    from fim_lsp.evaluate.benchmarks.humaneval import run
    from fim_lsp.evaluate.benchmarks.sandbox import Sandbox
    from fim_lsp.evaluate.benchmarks.solvers import open_solver
    from fim_lsp.evaluate.datasets.humaneval import load
    from fim_lsp.evaluate.runs import Plan

    fill = fill or ("editor" if load_settings(model=model, endpoint=endpoint).endpoint else "raw")
    if fill != "raw" and (samples > 1 or temperature or heal is not None):
        raise UserError("--n, --temperature and --heal are for --fill raw. Leave them out.")
    if samples > 1 and temperature == 0:
        raise UserError("At temperature 0 all answers are the same. Raise it, or leave --n out.")
    settings = load_settings(
        model=model,
        endpoint=endpoint,
        layout=layout,
        anchor_lines=anchor_lines,
        max_tokens=max_tokens if fill == "editor" else None,
    )
    temperature = temperature or (0.8 if samples > 1 else 0.0)
    how = Sampling(samples, temperature, top_p, max_tokens or min(512, context // 2))
    sandbox, problems = Sandbox(timeout, isolated=not no_sandbox), load(name, data)
    with progress_bar() as bar, open_solver(fill, settings, heal, how, context, bar) as solver:
        path = run(problems, solver, sandbox, Plan(runs, sample, seed, bar.loading))
    print_run(path, sample, as_json)


@app.command("real-fim")
def real_fim(
    data: Annotated[
        list[Path] | None,
        typer.Option(help="A .jsonl[.gz] file, or a folder from `build`. By default the hub's."),
    ] = None,
    split: Annotated[Literal["add", "edit"] | None, typer.Option(help="By default both.")] = None,
    model: Model = None,
    layout: Layout = None,
    anchor_lines: AnchorLines = None,
    heal: Heal = None,
    context: Context = CONTEXT,
    sample: Sample = None,
    seed: Seed = 0,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Real-FIM-Eval: the perplexity, a character, of lines that real commits wrote."""
    from fim_lsp.cli.evaluate_output import print_run
    from fim_lsp.evaluate.benchmarks.real_fim import run
    from fim_lsp.evaluate.datasets.real_fim import load
    from fim_lsp.evaluate.runs import Plan

    settings = load_settings(model=model, layout=layout, anchor_lines=anchor_lines)
    examples = load(data or [], split)
    with progress_bar() as bar:
        path = run(examples, settings, heal, context, Plan(runs, sample, seed, bar.loading))
    print_run(path, sample, as_json)


@app.command()
def layouts(
    sources: Annotated[
        list[Path], typer.Argument(help="Git repositories, or examples as `real-fim` takes them.")
    ],
    model: Model = None,
    context: Context = 384,
    sample: Annotated[int, typer.Option(min=1, help="So many holes, drawn by --seed.")] = 60,
    seed: Seed = 0,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """Find the layout and anchor that suit your model, on lines that you typed."""
    from fim_lsp.cli.evaluate_output import print_layouts
    from fim_lsp.evaluate.benchmarks.layouts import run
    from fim_lsp.evaluate.runs import Plan

    settings = load_settings(model=model)
    with progress_bar() as bar:
        found = run(sources, settings, context, Plan(runs, sample, seed, bar.loading))
    print_layouts(found, sample, as_json)


@app.command()
def build(
    repository: Annotated[Path, typer.Argument(metavar="REPO", help="A git repository.")],
    out: Annotated[Path, typer.Option(help="A new folder for the examples.")] = Path("real-fim"),
    since: Day = None,
    until: Day = None,
    as_json: Json = False,
) -> None:
    """Make Real-FIM-Eval examples from a git history."""
    from fim_lsp.cli.evaluate_output import tally
    from fim_lsp.evaluate.datasets.build import build as build_examples

    days = since.date() if since else date.min, until.date() if until else date.max
    with progress_bar() as bar:
        counts = build_examples(repository, out, bar.loading, *days)
    if as_json:
        return typer.echo(json.dumps(vars(counts) | {"out": str(out)}))
    typer.echo(f"From {counts.commits:,} commits: {tally(counts.splits)}.")
    typer.echo(f"Languages: {tally(counts.languages)}.")
    typer.echo(f"Commits and changed files left out: {tally(counts.left_out) or 'none'}.")
    if counts.shallow:
        typer.echo("This clone is shallow; `git fetch --unshallow` brings its older commits.")
    return typer.echo(f"Score them with `fim-lsp eval real-fim --data {out}`.")


@app.command("left-to-right")
def left_to_right(
    folder: Annotated[Path, typer.Argument(help="A folder of code.")],
    model: Model = None,
    chars: Annotated[int, typer.Option(min=100, help="The most characters in a piece.")] = 4000,
    context: Context = CONTEXT,
    sample: Sample = None,
    seed: Seed = 0,
    runs: Runs = None,
    as_json: Json = False,
) -> None:
    """The next-token loss on a folder of code, to compare before and after FIM training."""
    from fim_lsp.cli.evaluate_output import print_run
    from fim_lsp.evaluate.benchmarks.left_to_right import run
    from fim_lsp.evaluate.runs import Plan

    settings = load_settings(model=model)
    with progress_bar() as bar:
        path = run(folder, chars, settings, context, Plan(runs, sample, seed, bar.loading))
    print_run(path, sample, as_json)


@app.command()
def report(
    runs: Annotated[
        list[Path] | None, typer.Argument(help="Result files or folders. By default all runs.")
    ] = None,
    html: Annotated[Path | None, typer.Option(help="Also write a page with plots.")] = None,
    as_json: Json = False,
) -> None:
    """Show runs side by side."""
    from fim_lsp.cli.evaluate_output import print_sections
    from fim_lsp.evaluate.report.page import write_page
    from fim_lsp.evaluate.report.tables import read_runs, sections
    from fim_lsp.evaluate.runs import default_folder

    summaries = read_runs(runs or [default_folder()])
    if html:
        write_page(sections(summaries), html)
    if as_json:
        return typer.echo(json.dumps({"runs": [summary.as_json() for summary in summaries]}))
    print_sections(sections(summaries))
    return typer.echo(f"The page is {html}" if html else "For plots, add --html report.html.")
