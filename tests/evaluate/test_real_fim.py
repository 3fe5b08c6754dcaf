import json
import math
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fim_lsp.evaluate.datasets.real_fim import Example
from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.report.layouts import Contender, advise
from fim_lsp.evaluate.stats import Estimate
from tests.evaluate.conftest import figures, invoke, write_rows

ADD = {"prompt": "def one():\n", "canonical_solution": "    return 1\n", "suffix": "\none()\n"}
EDIT = {"prompt": "let a;\n", "to_remove": "a = 1;\n", "canonical_solution": "a = 2;\n"}
ROWS = [ADD | {"lang": "python"}, EDIT | {"suffix": "f(a);\n", "lang": "javascript"}]


def test_an_edit_is_a_merge_conflict():
    assert Example(**ROWS[1]).parts() == (
        "let a;\n<<<<<<< ORIGINAL\na = 1;\n=======\n",
        "a = 2;\n",
        ">>>>>>> UPDATED\nf(a);\n",
    )


def test_while_typing_the_rest_of_the_first_line_is_due():
    example = Example(
        prompt="if a:\r\n", canonical_solution="\r\n  go()\r\n  b\r\n", suffix="c\r\n"
    )
    holes = {example.while_typing(seed) for seed in range(40)}
    assert holes == {("if a:\n\n  " + "go()"[:i], "go()"[i:], "\nc\n") for i in range(4)}


def test_perplexity_is_pooled_over_characters(tmp_path, starter, model):
    long = ADD | {"prompt": "x = 1\n" * 500, "lang": "python"}
    empty = ADD | {"canonical_solution": ""}
    data = write_rows(tmp_path / "rows.jsonl", [*ROWS, long, empty])
    command = ("real-fim", "--data", data, "--model", starter, "--runs", tmp_path / "runs")
    found = figures(*command, "--layout", "psm", "--context", model.context)
    add, edit, cut = (
        model.score(*Example(**row).parts(), Style("psm", False)).loss for row in (*ROWS, long)
    )
    assert found["perplexity"] == pytest.approx(math.exp((add + edit + cut) / 33), rel=0.02)
    assert found["splits"]["add"]["value"] == pytest.approx(math.exp((add + cut) / 26), rel=0.02)
    assert found["languages"]["javascript"]["value"] == pytest.approx(math.exp(edit / 7), rel=0.02)
    assert (found["rows"], found["cut"]) == (4, 1)
    assert figures(*command, "--split", "edit")["rows"] == 1


def test_a_killed_command_resumes(tmp_path, starter):
    rows = [ADD | {"prompt": f"def number_{i}():\n"} for i in range(15)]
    data, runs = write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "runs"
    words = ["real-fim", "--data", data, "--model", starter, "--runs", runs]

    def written():
        return b"".join(path.read_bytes() for path in runs.glob("*.jsonl"))

    with subprocess.Popen([sys.executable, "-m", "fim_lsp", "eval", *words]) as process:
        while written().count(b"\n") < 4 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    before = written()
    assert 4 <= before.count(b"\n") < 17
    assert figures(*words)["rows"] == 15
    assert written().startswith(before)
    assert [json.loads(line)["row"] for line in written().splitlines()[2:]] == list(range(15))


def test_layouts_are_compared_on_a_repository(tmp_path, starter, repository):
    for count in range(1, 7):
        repository.commit({"a.py": "".join(f"total += {c}\n" for c in "abcdef"[:count])})
    command = ("layouts", repository.path, "--model", starter, "--runs", tmp_path / "runs")
    runs = {run["label"]: run for run in figures(*command)["runs"]}
    own, psm = runs["anchored 2, healed"], runs["psm, healed"]
    assert len(runs) == 7 and {run["rows"] for run in runs.values()} == {5}
    assert psm["ratio"]["value"] == pytest.approx(psm["perplexity"] / own["perplexity"])
    assert psm["ratio"]["value"] > 1  # The starter is bad at it.
    assert "spm-1, healed" in invoke(*command)


@pytest.mark.parametrize(
    ("ratios", "advice"),
    [
        ({Style("spm-2", True): (0.8, 1.01)}, "Keep your settings"),
        ({Style("anchored", True, 4): (0.9, 0.95)}, 'Set layout = "anchored" and anchor_lines = 4'),
        (
            {Style("psm", True): (0.7, 0.8), Style("spm-2", True): (0.9, 0.95)},
            'Set layout = "spm-2"',
        ),
        ({Style("psm", True): (0.7, 0.8)}, "every key costs"),
    ],
)
def test_advice_needs_a_clear_gain_and_prefers_a_warm_cache(ratios, advice):
    found = [Contender(s, None, Estimate(v, (0.5, high), 9)) for s, (v, high) in ratios.items()]
    assert advice in advise(found, Style("anchored", True, 2))


def test_left_to_right_reads_code_as_the_server_does(tmp_path, starter):
    code = "def area(width, height):\n    return width * height\n\n\n" * 3

    def measure(name, files):
        for path, text in files.items():
            (tmp_path / name / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / path).write_bytes(text.encode())
        options = ("--model", starter, "--chars", 110, "--runs", tmp_path / "runs")
        return figures("left-to-right", tmp_path / name, *options)

    plain = measure("plain", {"a.py": code})
    others = {"node_modules/b.js": code, "secrets.py": code, "c.py": code, ".gitignore": "c.py"}
    windows = measure("windows", {"a.py": "\ufeff" + code.replace("\n", "\r\n")} | others)
    assert (plain["rows"], plain["data_sha256"]) == (2, windows["data_sha256"])
    results = [json.loads(line) for line in Path(plain["file"]).read_text().splitlines()[2:]]
    assert sum(result["chars"] for result in results) == len(code) - 2 * len("def")
    assert 0.2 < plain["loss_per_token"] < 3


def test_serving_loads_none_of_this():
    script = (
        "import sys, fim_lsp.cli, fim_lsp.lsp.server\n"
        "print([m for m in sys.modules if m.startswith(('fim_lsp.evaluate', 'matplotlib'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
