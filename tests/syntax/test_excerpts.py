"""A key's work must not grow with the file, nor run on the event loop."""

import json
import random
import threading

import pytest

from fim_lsp.syntax import check, excerpts, trees
from fim_lsp.syntax.excerpts import Excerpts
from fim_lsp.syntax.faults import find_faults
from fim_lsp.syntax.languages import language_named
from tests.suggest.scripted import Scripted, accepted, ask, snapshot
from tests.suggest.test_survival import FILES

FUNCTIONS = [
    f"function f{i}(a: number) {{\n  const b = a + {i};\n  return b;\n}}\n" for i in range(3000)
]
IMPORTS = [f"import m{i} from './m{i}';\n" for i in range(50)]
BROKEN = "".join([*IMPORTS, *FUNCTIONS[:500], "function g(a {\n", *FUNCTIONS[500:]])
ONE_LINE = "x = " + json.dumps([{"id": i, "name": "é"} for i in range(8000)], ensure_ascii=False)


@pytest.fixture
def parses(monkeypatch):
    """The size of each text that is parsed, and whether that is on the event loop."""
    seen, parse = [], trees.parse

    def counted(language, source, *more, **options):
        seen.append((len(source), threading.current_thread() is threading.main_thread()))
        return parse(language, source, *more, **options)

    for module in (trees, excerpts, check):
        monkeypatch.setattr(module, "parse", counted)
    monkeypatch.setattr(trees, "MAX_SECONDS", 60)
    return seen


@pytest.mark.parametrize("file", [f for f in FILES if f.parses(f.text)], ids=lambda f: f.name)
def test_an_excerpt_parses_if_its_file_does(file):
    rng, kept = random.Random(0), Excerpts()
    for cursor in (rng.randrange(len(file.text)) for _ in range(20)):
        excerpt = kept.at("key", file.language, file.text, cursor)
        source = f"{excerpt.before}{excerpt.after}\n".encode()
        assert not find_faults(trees.parse(excerpt.language, source))
        assert file.text[:cursor].endswith(excerpt.before[-100:])
        assert file.text[cursor:].startswith(excerpt.after[:100])


@pytest.mark.parametrize(
    ("text", "marks"),
    [(BROKEN, ["a + 2000", "a + 90"]), (ONE_LINE, [": 4000", ": 7000"])],
    ids=["long", "wide"],
)
def test_only_the_first_key_parses_a_large_file(text, marks, parses):
    kept, language = Excerpts(), language_named("typescript")
    kept.at("key", language, text, 0)
    parses.clear()
    for mark in marks:
        cursor = text.index(mark) + len(mark)
        for key in " * (count - 1)":
            text, cursor = text[:cursor] + key + text[cursor:], cursor + 1
            excerpt = kept.at("key", language, text, cursor)
            assert len(excerpt.before + excerpt.after) < 3000
        assert check.SyntaxCheck(excerpt).is_sound()
    assert max(size for size, _ in parses) < 3000


@pytest.mark.parametrize("invoked", [False, True])
def test_nothing_is_parsed_on_the_event_loop(invoked, parses):
    shot = snapshot(BROKEN.replace("a + 2000", "a + 2▮"), "a.ts", invoked)
    assert accepted(shot, ask(Scripted("000 + + * 1"), shot)) == BROKEN
    assert len(parses) > 2
    assert not any(on_loop for _, on_loop in parses)


def test_an_open_string_does_not_hide_the_code_below():
    lines = "".join(f'    fn f{i}() {{\n        say("a {{", {i});\n    }}\n' for i in range(200))
    text = f'mod m {{\n    fn g() {{\n        say("b▮\n    }}\n{lines}}}\n'
    shot = snapshot(text, "a.rs")
    assert accepted(shot, ask(Scripted('c", 1);'), shot)) == text.replace("▮", 'c", 1);')


def test_a_grammar_that_does_not_load_leaves_the_brackets(monkeypatch, request):
    def refuse(name):
        raise OSError("undefined symbol")

    trees.load_grammar.cache_clear()
    request.addfinalizer(trees.load_grammar.cache_clear)
    monkeypatch.setattr(trees, "import_module", refuse)
    shot = snapshot("x = f(▮)\n", "a.js")
    assert accepted(shot, ask(Scripted("ab));"), shot)) == "x = f(ab)\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.yaml", "".join(" " * i + "a:\n" for i in range(600))), ("a.md", ">" * 2000 + " a\n")],
    ids=["yaml", "markdown"],
)
def test_nesting_that_would_crash_a_grammar_is_not_parsed(name, text):
    shot = snapshot(f"{text}b: ▮\n", name)
    assert trees.parse(shot.document.language, text.encode()) is None
    assert accepted(shot, ask(Scripted("one"), shot)) == f"{text}b: one\n"


def test_text_that_a_grammar_skips_is_a_fault():
    assert find_faults(trees.parse(language_named("kotlin"), b'val b "x" = c()\nval d = 1\n'))
