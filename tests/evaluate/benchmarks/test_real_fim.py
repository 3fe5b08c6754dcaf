import json
import math
import re
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from fim_lsp.context.sizes import FIRST_LATENCIES
from fim_lsp.engine.interface import Caller, Render
from fim_lsp.evaluate.datasets.real_fim import Example
from fim_lsp.evaluate.prompts import Style
from fim_lsp.prompt.families import FAMILIES
from tests.evaluate.conftest import figures, invoke, write_rows
from tests.suggest.scripted import Scripted, ask, snapshot
from tests.tiny_models import byte_model, load

ADD = {"prompt": "def one():\n", "canonical_solution": "    return 1\n", "suffix": "\none()\n"}
EDIT = {"prompt": "let a;\n", "to_remove": "a = 1;\n", "canonical_solution": "a = 2;\n"}
ROWS = [ADD | {"lang": "python"}, EDIT | {"suffix": "f(a);\n", "lang": "javascript"}]


def test_an_edit_is_a_merge_conflict():
    assert Example(**ROWS[1]).parts() == (
        "let a;\n<<<<<<< ORIGINAL\na = 1;\n=======\n",
        "a = 2;\n",
        ">>>>>>> UPDATED\nf(a);\n",
    )


def test_while_typing_the_middle_is_the_rest_of_the_first_line():
    example = Example(
        prompt="if a:\r\n", canonical_solution="\r\n  go()\r\n  b\r\n", suffix="c\r\n"
    )
    holes = {example.while_typing(seed) for seed in range(40)}
    assert holes == {("if a:\n\n  " + "go()"[:i], "go()"[i:], "\nc\n") for i in range(4)}


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.foreground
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


@pytest.mark.slow
def test_layouts_are_compared_on_a_repository(tmp_path, starter, repository):
    for count in range(1, 7):
        repository.commit({"a.py": "".join(f"total += {c}\n" for c in "abcdef"[:count])})
    command = ("layouts", repository.path, "--model", starter, "--runs", tmp_path / "runs")
    found = figures(*command)
    runs = {run["label"]: run for run in found["runs"]}
    own, psm = runs["anchored 2, healed"], runs["psm, healed"]
    assert len(runs) == 7 and {run["rows"] for run in runs.values()} == {5}
    assert psm["ratio"]["value"] == pytest.approx(psm["perplexity"] / own["perplexity"])
    assert psm["ratio"]["value"] > 1  # The starter is bad at it.
    assert [run["rows"] for run in found["served"]] == [5] * 7
    assert {"spm-1, healed", "spm-1, served"} <= set(re.split(r"\n|  +", invoke(*command)))


def test_layouts_measures_the_prompt_that_is_served(tmp_path, monkeypatch):
    def log_likelihood(reader, prompt, answer, vocabulary):
        prompts.append((vocabulary.decode(prompt.tokens) + prompt.pending).decode())
        return -1.0

    # This family names the file, which the papers' prompts do not.
    family = replace(FAMILIES[0], repository="<unk>", file="</s>")
    monkeypatch.setattr("fim_lsp.engine.weights.find_family", lambda *_: family)
    monkeypatch.setattr("fim_lsp.evaluate.model.log_likelihood", log_likelihood)
    path, prompts = byte_model(tmp_path / "tiny.gguf"), []
    far = "".join(f"def f{i}():\n    return {i}\n\n\n" for i in range(99))
    row = {"path": "src/a.py", "prompt": far, "canonical_solution": "x\n", "suffix": "y = 1\n"}
    figures("layouts", write_rows(tmp_path / "a.jsonl", [row]), "--model", path, "--runs", tmp_path)

    engine = Scripted("x")
    engine.info = replace(engine.info, prompt_token_ms=FIRST_LATENCIES * 150 / 384)
    ask(engine, snapshot(f"{far}▮\ny = 1\n", tmp_path / "a.py"))
    served = load(path).run(Render(engine.tasks[0].hole), Caller()).prompt
    assert "</s>a.py\n<|fim_prefix|>def" in served
    assert served in prompts
