import gzip
import json
import os
import subprocess
import sys

import pytest

from fim_lsp.errors import UserError
from fim_lsp.evaluate.datasets import real_fim
from tests.hub import Hub

ROW = {"prompt": "a\u2028\n", "canonical_solution": "é\n", "suffix": "c\n", "timestamp": 1}
LINE = json.dumps(ROW, ensure_ascii=False).encode() + b"\n"


def load(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    return real_fim.load([tmp_path / name], None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("crlf.jsonl", LINE.replace(b"\n", b"\r\n") * 2),
        ("bom.jsonl", b"\xef\xbb\xbf" + LINE * 2),
        ("blank.jsonl", b"\n" + LINE + b"  \n" + LINE.rstrip()),
        ("packed.jsonl.gz", gzip.compress(LINE * 2, mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_same_rows_however_they_were_saved(tmp_path, name, content):
    assert load(tmp_path, name, content).sha256 == load(tmp_path, "plain.jsonl", LINE * 2).sha256


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (b'{"prompt": "", "suffix": ""}', "line 3: 'canonical_solution' is missing"),
        (LINE.replace(b'"c\\n"', b"null"), "line 3: 'suffix' is wrong: .*string"),
        (b'{"prompt": "', "line 3: Invalid JSON"),
        (b"[1]", "line 3: .*must be a JSON object"),
        (LINE.replace("é".encode(), b"\xe9"), "line 3: .*UTF-8"),
    ],
)
def test_a_bad_row_gets_its_line_and_cause(tmp_path, bad, message):
    with pytest.raises(UserError, match=message):
        load(tmp_path, "rows.jsonl", LINE + b"\n" + bad)


def test_files_that_cannot_be_read(tmp_path):
    with pytest.raises(UserError, match=r"Cannot read .*half\.jsonl\.gz"):
        load(tmp_path, "half.jsonl.gz", gzip.compress(LINE * 9)[:-12])
    with pytest.raises(UserError, match="nothing to measure"):
        load(tmp_path, "empty.jsonl", b"")
    with pytest.raises(UserError, match="No such file"):
        real_fim.load([tmp_path / "absent.jsonl"], None)
    with pytest.raises(UserError, match="eval build"):
        real_fim.load([tmp_path], None)


def test_data_comes_from_the_hub(tmp_path):
    problem = ROW | {"task_id": "0", "entry_point": "f", "test": ""}
    files = {
        "gonglinyuan/real_fim_eval/add/test.jsonl.gz": gzip.compress(LINE * 2),
        "gonglinyuan/real_fim_eval/edit/test.jsonl.gz": gzip.compress(LINE),
        "loubnabnl/humaneval_infilling/data/HumanEval-MultiLineInfilling.jsonl": (
            json.dumps(problem).encode()
        ),
    }

    # The hub's client reads its address once, on import.
    script = (
        "from fim_lsp.evaluate.datasets import humaneval, real_fim\n"
        "print(real_fim.load([], None).count, humaneval.load('multi-line', None).count)\n"
        "humaneval.load('single-line', None)"
    )
    with Hub(files=files).running() as hub:
        hub.lfs = False
        environment = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        environment |= hub.environment(tmp_path)
        command = [sys.executable, "-c", script]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert done.stdout == "3 1\n"
    assert "UserError: Cannot download data/HumanEval-SingleLineInfilling.jsonl" in done.stderr
