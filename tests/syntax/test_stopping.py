"""Where an answer must end. `▮` is the cursor, and `|` in the answer marks the end."""

import pytest

from fim_lsp.context.cursor import CursorContext
from tests.suggest.scripted import snapshot


@pytest.mark.parametrize(
    ("name", "document", "answer", "boundary"),
    [
        ("a.py", "x = ▮\n", "1|\n", "line"),
        ("a.py", "x = ▮\n", "f(\n    1,\n)|\n", "line"),
        ("a.py", "if ▮\n    go()\n", "a:|\n", "line"),
        ("a.py", "if ▮\n", "a:\n    go()\nelif b:\n    stop()|\nx ", "scope"),
        ("a.py", "@▮\n\nx = 1\n", "cache\ndef f():\n    pass|\n\ny", "scope"),
        ("a.py", "@▮\ndef f(): ...\n", "cache|\n", "line"),
        (
            "a.py",
            "def f():\n    ▮\n    return a\n",
            "if b:\n        a = 1|\n    return a\n",
            "suffix",
        ),
        ("a.py", "f(▮, 2)\n", "[\n    1,\n], 2)|\n", "line"),
        ("a.js", "x = a▮\n", "ll;|\n", "line"),
        ("a.js", "x = a▮\n", "ll\n  .map(f)|\ny", "scope"),
        ("a.py", "x = ▮\n", "1  # Ends in a dot.|\n", "line"),
        ("a.js", "// a▮\n", " (b|\n", "line"),
        ("a.cs", "if (▮\n", "a)\n{\n    b();\n}|\nx", "scope"),
        ("a.sql", "SELECT ▮\n", "a\nFROM t;|\n", "line"),
        ("a.yaml", "ste▮\n", "ps:\n- a\n- b|\nc", "scope"),
        ("a.md", "▮\n", "```\na\n\nb\n```|\n", "line"),
    ],
)
def test_an_answer_ends_as_soon_as_that_is_known(name, document, answer, boundary):
    stop, text = (
        CursorContext(snapshot(document, name), None).stop_condition(),
        answer.replace("|", ""),
    )
    assert stop.end(text) == (answer.index("|"), boundary)
    assert not any(stop.end(text[:length]) for length in range(answer.index("|") + 1))
