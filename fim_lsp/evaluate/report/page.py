"""The report as one HTML file, which loads nothing and runs no script."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from fim_lsp.errors import UserError
from fim_lsp.evaluate.extras import require
from fim_lsp.evaluate.report.tables import Section, explain_intervals

# A file that begins with this is an earlier report, and may be replaced.
_MARK = '<!doctype html>\n<html lang="en">\n<meta name="generator" content="fim-lsp eval">\n'
_HEAD = """<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>fim-lsp evaluation</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff;
  max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.5rem; border-top: 1px solid #ccc; padding-top: 1.5rem; }
.table { overflow-x: auto; margin: 1rem 0; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: .25rem 1.2rem .25rem 0; border-bottom: 1px solid #e6e6e6;
  white-space: nowrap; }
figure { margin: 1.5rem 0; } figcaption { font-weight: 600; } img { max-width: 100%; }
summary { cursor: pointer; } pre { white-space: pre-wrap; overflow-wrap: anywhere; }
</style>
<h1>fim-lsp evaluation</h1>
<p>Compare runs only within a section, and times only from one machine.</p>"""


def write_page(sections: Sequence[Section], path: Path) -> None:
    require("matplotlib", "The page")
    parts = [_MARK + _HEAD, *(part for section in sections for part in _section(section))]
    try:
        if path.exists() and not path.read_text("utf-8", "replace").startswith(_MARK):
            raise UserError(f"{path} exists, and is no report. Choose another name for --html.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(parts) + "\n</html>\n", encoding="utf-8")
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another --html.") from error


def _section(section: Section) -> Iterator[str]:
    from fim_lsp.evaluate.report.plots import plots

    yield f"<h2>{escape(section.title)}</h2>"
    yield _table(section.overview())
    yield f"<p>{explain_intervals(section.figures)}</p>"
    for caption, image in plots(section):
        source = f"data:image/svg+xml;base64,{b64encode(image).decode()}"
        yield f'<figure><figcaption>{caption}</figcaption><img alt="{caption}" src="{source}">'
        yield "</figure>"
    if breakdown := section.breakdown():
        yield f"<details><summary>By split and language</summary>{_table(breakdown)}</details>"
    yield "<details><summary>Models, settings and seeds</summary>"
    for name, run in section.runs.items():
        yield f"<h3>{escape(name)}</h3><pre>{escape(json.dumps(run.header.model_dump()))}</pre>"
    yield "</details>"


def _table(cells: list[list[str]]) -> str:
    def row(texts: list[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts) + "</tr>\n"

    body = "".join(row(texts, "td") for texts in cells[1:])
    return f'<div class="table"><table>\n{row(cells[0], "th")}{body}</table></div>'
