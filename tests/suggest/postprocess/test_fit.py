"""One case for each kind of bad completion: apply the edit, and compare documents."""

import pytest

from fim_lsp.engine.interface import Candidate
from fim_lsp.workspace.documents import Edit
from tests.suggest.scripted import Scripted, accepted, ask, snapshot


def check(document, model, expected, name="a.py", invoked=False, **script):
    shot = snapshot(document, name, invoked)
    assert accepted(shot, ask(Scripted(model, **script), shot)) == expected


def why(document, model, name="a.py", **script):
    outcome = ask(Scripted(model, **script), snapshot(document, name))
    assert not outcome.edits
    return outcome.reason


@pytest.mark.parametrize("invoked", [False, True])
@pytest.mark.parametrize("name", ["a.py", "a.unknown"])
@pytest.mark.parametrize(
    ("document", "model", "expected"),
    [
        ("total = sum(▮)", "prices)", "total = sum(prices)"),
        ("total = sum(▮)", "prices", "total = sum(prices)"),
        ("total = sum(▮)", "prices) + 1", "total = sum(prices) + 1"),
        ("total = sum(▮) + 1", "prices) + 1", "total = sum(prices) + 1"),
        ('fh = open("▮")', 'notes.txt", "rb")', 'fh = open("notes.txt", "rb")'),
        ('fh = open("▮)', 'notes.txt")', 'fh = open("notes.txt")'),
        ("abs(▮)", "min(a, b)", "abs(min(a, b))"),
        ("abs(▮)", "min(a, b))", "abs(min(a, b))"),
        ("f(g([▮]), 1)", "a, b])", "f(g([a, b]), 1)"),
        ("def f(▮):\n    pass", "a, b) -> int:\n    pass", "def f(a, b) -> int:\n    pass"),
        ('x = "▮"', ":-) (", 'x = ":-) ("'),
        ("# see f(▮)", "it's)", "# see f(it's)"),
        ('x = f"{▮}"', 'name}!"', 'x = f"{name}!"'),
        ("from os▮", " import path", "from os import path"),
        ("cols = [▮", "0, 0, 0]", "cols = [0, 0, 0]"),
        ("n = ▮", "70<|endoftext|>junk", "n = 70"),
        ("n = ▮", "70<fim_middle>junk", "n = 70"),
        ('icon = "▮"', "ok 🐍", 'icon = "ok 🐍"'),
        ('icon = "▮"', "ok \ufffd", 'icon = "ok "'),
        ('icon = "▮"', "ok \x1b[2J", 'icon = "ok "'),
        (
            "def area(w, h):\n    ▮\n    return size",
            "size = w * h\n    return size",
            "def area(w, h):\n    size = w * h\n    return size",
        ),
        ("def f(x):\n    y = x\n    ▮", "return y", "def f(x):\n    y = x\n    return y"),
        ("def f(x):\n    y = x\n    ▮", "    return y", "def f(x):\n    y = x\n    return y"),
        ("def f(x):\n    ▮", "    return x", "def f(x):\n    return x"),
        ("def f(x):\n▮", "    return x", "def f(x):\n    return x"),
        ("def f(x):\n    ▮", "y = x\r\n    return y\r\n", "def f(x):\n    y = x\n    return y"),
    ],
)
def test_accepting_leaves_the_document_right(document, model, expected, name, invoked):
    check(document, model, expected, name, invoked)


def test_indentation_follows_the_file():
    go = "func f() {\n\t▮\n}\n"
    check(go, "if x {\n        y()\n    }", "func f() {\n\tif x {\n\t\ty()\n\t}\n}\n", "a.go")
    check("all:\n▮", "    cc a.c\n    ./a.out", "all:\n\tcc a.c\n\t./a.out", "Makefile")
    js = "function f() {\n  g();\n  ▮\n}\n"
    check(js, "if (x) {\n\t\ty();\n\t}", js.replace("▮", "if (x) {\n    y();\n  }"), "a.js")


@pytest.mark.parametrize(
    ("name", "document", "statement", "then"),
    [
        ("a.py", "a = 1\n▮\nb = 2\n", "x = f(1)", "\ny = 2\nz = 3"),
        ("a.py", "a = 1\n▮\nb = 2\n", "x = f(\n    1,\n)", "\ny = 2\n"),
        ("a.py", "a = 1\n▮\nb = 2\n", "if a:\n    go()", "\ny = 2\n"),
        ("a.py", "def f():\n    ▮\n", "x = 1\n    return x", "\n\n\ndef g():\n    pass"),
        ("a.py", "def f():▮\n", "\n    return 1", "\nprint(f())"),
        ("a.py", 'def f():\n    """▮"""\n    return 1\n', "Gives one.", '"""\n    return 1'),
        ("a.py", "import os\n▮\n\nsys.exit()\n", "import sys", "\n\nsys.exit()\n"),
        ("a.rs", "fn f() {\n    ▮\n}\n", "let s: &'a str = g('(');", "\n}\n\nfn g() {}"),
        ("a.go", "package a\nfunc f() {\n\t▮\n}\n", "x := 1\n\tg(x)", "\n}\nfunc g() {}"),
        ("a.rb", "a = 1\n▮\nb = 2\n", "def f(x)\n  x\nend", "\nf(1)\n"),
        ("a.lua", "a = 1\n▮\nb = 2\n", "if a then\n  f()\nelse\n  g()\nend", "\nh()\n"),
        ("a.sh", "a=1\n▮\nb=2\n", "for i in 1 2; do\n  echo $i\ndone", "\nls\n"),
        ("a.java", "class A {\n  int f() {\n    ▮\n  }\n}\n", "return 1;", "\n  }\n}"),
        ("a.ts", "a();\n▮\nb();\n", "for (const x of y) {\n  f(x);\n}", "\ng();\n"),
    ],
)
def test_stops_at_the_end_of_the_statement_or_scope(name, document, statement, then):
    check(document, statement + then, document.replace("▮", statement), name)


@pytest.mark.parametrize(
    ("name", "document"),
    [
        ("a.py", "x = a▮\n"),
        ("a.js", "x = a▮;\n"),
        ("a.ts", "let x = a▮;\n"),
        ("a.tsx", "let x = <b>{a▮}</b>;\n"),
        ("a.rs", "fn f() { let x = a▮; }\n"),
        ("a.go", "package a\nvar x = a▮\n"),
        ("a.c", "int x = a▮;\n"),
        ("a.cpp", "int x = a▮;\n"),
        ("a.java", "class A { int x = a▮; }\n"),
        ("a.cs", "class A { int x = a▮; }\n"),
        ("a.kt", "val x = f(a▮)\n"),
        ("a.scala", "val x = f(a▮)\n"),
        ("a.php", "<?php $x = a▮;\n"),
        ("a.rb", "x = f(a▮)\n"),
        ("a.lua", "x = a▮\n"),
        ("a.sh", "a▮\n"),
    ],
)
def test_every_grammar_cuts_a_syntax_error(name, document):
    shot = snapshot(document, name)
    assert (
        ask(Scripted("bc ; ; = ; 1" if name in ("a.rs", "a.scala") else "bc | | | 1"), shot)
        .edits[0]
        .text.strip(" ;")
        == "bc"
    )


def test_python_is_held_to_its_own_parser():
    check("f(a=1▮)\n", "00, 2", "f(a=100)\n")
    inside = "class A:\n    @x\n    def f(self):\n        i▮\n        b()\n\n    y = 1\n"
    assert why(inside, "f a:") == "syntax"


def test_an_error_elsewhere_does_not_excuse_one_here():
    check("x = = 1;\n\n\n\ny = a▮;\n", "bc + + * 1", "x = = 1;\n\n\n\ny = abc;\n", "a.js")


def test_an_unsure_answer_ends_at_a_natural_boundary():
    check("x = ▮", "self.na", "x = self.", end="unsure", beyond="me")
    check("x = ▮", "self.name", "x = self.name", end="unsure", beyond="(")
    check("x = ▮", "sorted(a", "x = sorted", end="unsure", beyond=",")
    check("x = ▮", 'name + "a', "x = name + ", end="unsure", beyond=" ")
    check("x = s▮", "elf.", "x = self", end="unsure", beyond="a")


def test_without_an_end_only_whole_lines_are_offered():
    body = "a = 1\n    b = f(\n        2,\n        3"
    check("def f():\n    ▮", body, "def f():\n    a = 1", end="budget")
    assert why("x = ▮", "a + b + c", end="budget") == "unfinished"
    assert why("cols = [▮", '"a", ', end="repeat") == "loop"


@pytest.mark.parametrize(
    ("document", "model", "reason"),
    [
        ("x = ▮", "Sure! Here is the code:\n```python\nx = 1\n```", "chat"),
        ("x = ▮", "```python\nx = 1\n```", "chat"),
        ("pri▮nt(x)", "vate_pri", "mid-word"),
        ("a = 1\n▮\nreturn_it(size)\n", "return_it(size)", "repeats-suffix"),
        ("x = f(a▮)", ")", "repeats-suffix"),
        ("x = 1▮", "", "nothing-missing"),
        ("x = ▮", "))", "brackets"),
    ],
)
def test_nothing_is_offered(document, model, reason):
    assert why(document, model) == reason


def test_prose_is_fine_where_prose_belongs():
    check("# ▮", "Here is why.", "# Here is why.")
    check("▮", "Here is why.", "Here is why.", "a.md")


def test_a_request_by_hand_fills_in_mid_word():
    check("pri▮nt(x)", "vate_pri", "private_print(x)", invoked=True)


def test_a_suggestion_extends_the_item_selected_in_the_menu():
    engine = Scripted("(x)")
    outcome = ask(engine, snapshot("prn▮", selected=Edit(0, 3, "print")))
    assert outcome.edits == (Edit(0, 3, "print(x)"),)
    assert engine.asked[0].hole.tail == "print"


def test_alternatives_are_distinct_and_those_that_end_and_parse_come_first():
    engine = Scripted(
        Candidate("a + b + c", "budget", -0.1, 3),
        Candidate("a +", "eot", -0.2, 3),
        Candidate("c", "eot", -3.0, 3),
        Candidate("b", "eot", -2.0, 3),
        Candidate("b ", "eot", -2.5, 3),
    )
    outcome = ask(engine, snapshot("x = ▮", invoked=True), alternatives=5)
    assert [edit.text for edit in outcome.edits] == ["b", "c", "a +"]
