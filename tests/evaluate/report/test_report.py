import base64
import re
from xml.etree import ElementTree

import pytest

from fim_lsp.errors import UserError
from fim_lsp.evaluate.runs import Goal, Header, ModelRecord, Result
from tests.evaluate.conftest import figures, invoke

ODD = "<script>[bold]$\\x$\x1b[2J"


def write_run(path, loss, name="model", rows=6, goal=6, **settings):
    model = ModelRecord(name=name, sha256="0" * 64, threads=1, gpu=False)
    header = Header(
        benchmark="real-fim",
        data=ODD,
        data_sha256="1",
        data_rows=goal,
        model=model,
        label="psm",
        settings=settings,
        seed=0,
    )
    results = [
        Result(row=i, id="", group=str(i), ms=10, loss=loss + i, chars=10, tokens=3).model_copy(
            update={"language": ("go", "rust")[i % 2], "split": "add"}
        )
        for i in range(rows)
    ]
    lines = (header, Goal(goal=goal), *results)
    path.write_text("".join(line.model_dump_json() + "\n" for line in lines))
    return path


def test_runs_stand_side_by_side_named_by_what_differs(tmp_path):
    write_run(tmp_path / "a.jsonl", 2.5, context=512)
    write_run(tmp_path / "b.jsonl", 7.5, context=1024)
    write_run(tmp_path / "c.jsonl", 1, name="other", rows=2)
    text = invoke("report", tmp_path)
    # exp(0.5), and Student's interval of 0.25 to 0.75 in six steps.
    assert re.search(r"model: psm, context 512 +6 +1\.649 \(1\.35\d to 2\.00\d\)", text)
    assert re.search(r"model: psm, context 1024 +6 +2\.718", text)
    assert re.search(r"rust +model: psm, context 512 +3 +1\.733", text)
    assert re.search(r"other: psm +2 of 6, stopped", text)
    assert len(figures("report", tmp_path)["runs"]) == 3


def test_the_page_stands_alone_and_names_stay_text(tmp_path):
    run, page = write_run(tmp_path / "a.jsonl", 2.5, name=ODD), tmp_path / "report.html"
    text = invoke("report", run, "--html", page)
    html = page.read_text(encoding="utf-8")
    assert "<script>[bold]$\\x$\\x1b[2J: psm" in text and "\x1b" not in text
    assert "<script" not in html and "&lt;script&gt;" in html
    sources = re.findall(r'(?:src|href)="([^"]*)"', html)
    assert len(sources) == 3
    for source in sources:
        image = base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"), validate=True)
        assert "<script>[bold]$\\x$" in "".join(ElementTree.fromstring(image).itertext())
    invoke("report", run, "--html", page)
    assert page.read_text(encoding="utf-8").count("<h1>") == 1


def test_too_few_rows_promise_no_interval_and_are_plotted_to_scale(tmp_path):
    for name, loss in (("a", 6.65), ("b", 6.69)):
        write_run(tmp_path / f"{name}.jsonl", loss, name, rows=4, goal=4)
    text, page = invoke("report", tmp_path, "--html", tmp_path / "r.html"), tmp_path / "r.html"
    for shown in (text, page.read_text(encoding="utf-8")):
        assert "2.259" in shown and "2.268" in shown
        assert "95%" not in shown and "too few to tell" in shown
    images = re.findall(r"base64,([^\"]*)", page.read_text(encoding="utf-8"))
    assert len(images) == 3
    for image in map(base64.b64decode, images):
        labels = [label.strip() for label in ElementTree.fromstring(image).itertext()]
        assert "1.0" in labels and "(hollow: no interval)" in labels


def test_only_an_earlier_report_is_replaced(tmp_path):
    run = write_run(tmp_path / "a.jsonl", 2.5)
    before = run.read_bytes()
    with pytest.raises(UserError, match="is no report"):
        invoke("report", run, "--html", run)
    assert run.read_bytes() == before


def test_what_is_no_run_is_refused(tmp_path):
    with pytest.raises(UserError, match="no results in"):
        invoke("report", tmp_path)
    run = write_run(tmp_path / "a.jsonl", 2.5)
    run.write_text(run.read_text() + "oops\n")
    with pytest.raises(UserError, match="line 9"):
        invoke("report", run)
    run.write_text('{"prompt": ""}\n')
    with pytest.raises(UserError, match="is not a run"):
        invoke("report", run)
