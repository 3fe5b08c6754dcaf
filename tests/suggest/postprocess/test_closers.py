"""Right answers that were once spoilt: apply the edit, and compare documents."""

from dataclasses import replace

import pytest

from tests.suggest.scripted import Scripted, accepted, ask, snapshot


def accept(name, document, model, invoked=False, **script):
    shot = snapshot(document, name, invoked)
    return accepted(shot, ask(Scripted(model, **script), shot))


# The editor's closers stand between ▮ and ▯, and the model writes all that belongs there.
@pytest.mark.parametrize("invoked", [False, True])
@pytest.mark.parametrize(
    ("name", "document", "model"),
    [
        ("a.java", "class A {\n  char c = '▮'▯\n}\n", "c';"),
        ("a.c", "char c = '▮'▯\n", "c';"),
        ("a.rs", "fn f() {\n    let c = '▮'▯\n}\n", "\\n';"),
        ("a.md", "Run `npm te▮`▯\n", "st` first."),
        ("a.md", "See [the pa▮]▯\n", "ge](a.md) (or not)."),
        ("a.py", 'c = "th▮"▯\n', 'ree"  # third'),
        ("a.py", "# one (or▮)▯\n", " two) and (three"),
        ("a.py", 'input("Middle na▮")▯\n', 'me: ")'),
        ("a.py", 'def f():\n    """Gives▮"""▯\n', ' one.\n\n    Or two.\n    """'),
        ("a.sh", 'cd "$(dirname "$0▮")"▯\n', '")/.."'),
        ("a.js", "x = `a${b ? `c${d▮}`}`▯\n", 'e}` : ""}`;'),
        ("a.js", "/* a ▮ */▯\nf();\n", "note */"),
        ("a.html", '<button type="▮"></button>▯\n', 'submit">Save</button>'),
        ("a.tsx", 'x = <button type="▮"></button>▯\n', 'submit">Save</button>;'),
        ("a.html", "<div>▮</div>▯\n", "<div>Hi</div></div>"),
        ("a.html", "<ul>▮</ul>▯\n", "\n  <li>One</li>\n</ul>"),
        ("a.html", "<script>\n  if (a▮)▯\n    go();\n  }\n</script>\n", "b) {"),
        ("a.vue", '<template>\n  <b id="▮"></b>▯\n</template>\n', 'a">Hi</b>'),
        ("a.ts", "let v: Array<▮>▯\n", "string> = [];"),
        ("a.rs", "fn f() {\n    let v: Vec<Option<▮>>▯\n}\n", "u8>> = vec![];"),
        ("a.yaml", "a: ${{ secrets.GA▮}}▯\n", "MMA }}"),
        ("a.yaml", "a: ${{ secrets.GAMMA▮}}▯\n", " }}"),
        ("a.js", "it('ad▮')▯\n", "ds', () => {\n  go()\n})"),
        ("a.js", "it('ad▮')▯\n  go()\n})\n", "ds', () => {"),
        ("a.ts", "function c(x: number) {▮}▯\n", "\n  const y = x;\n  return y;\n}"),
        ("a.py", 'c = {\n    "db": ▮▯\n}\n', '{\n        "port": 1,\n    },'),
        ("a.py", 'c = {\n    "db": ▮▯,\n    "b": 1,\n}\n', '{\n        "port": 1,\n    }'),
        ("a.js", 'c = {"db": ▮}▯\n', "[\n  1,\n  2,\n]};"),
        ("a.json", '{\n  "db": ▮▯\n}\n', '{\n    "port": {\n      "a": 1\n    }\n  }'),
        ("a.c", "void f() {\n  if (a▮)▯\n    g();\n  }\n}\n", "b) {"),
        ("a.swift", "func f() {\n  if (a▮)▯\n    g()\n  }\n}\n", "b) {"),
        ("a.py", '@click.opt▮▯\n    "--name",\n)\ndef f(): ...\n', "ion("),
        ("a.js", "const { ▮}▯\n", "a, b } = result"),
        ("a.js", "const { ▮ }▯\n", "a, b } = result"),
        ("a.js", "x = a▮▯\ng();\n", "ll\n  .map(f)\n  .join();"),
        ("a.js", "x = a\n  .then▮▯\ng();\n", "(f)\n  .catch(h);"),
        ("a.sh", 'case "$1" in\n  ar▮▯\n  *) stop ;;\nesac\n', "m)\n    go\n    ;;"),
        ("a.cs", "class A : ▮▯\n", "B\n{\n    int c;\n}"),
        ("a.py", "x = ▮▯\n", "config[PREFIX] + name"),
        ("a.py", "if a▮▯\n    go()\n", ":"),
        ("a.md", "One.\n\n▮▯\n\nTwo.\n", "```sh\nmake\n\nmake test\n```"),
        ("a.mdx", "One.\n\n▮▯\n\nTwo.\n\n```js\nf()\n```\n", "```sh\nmake\n```"),
        ("a.py", "a = 1\n▮▯\n", "type Pair = tuple[int, int]"),
        ("a.py", "a = 1\n▮▯\n", "def first[T](items: list[T]) -> T: ..."),
        ("a.py", "print(▮)▯\n", 'f"{names["first"]}")'),
        ("a.rs", "fn f() {\n    let s = ▮▯\n}\n", 'r#"a "b"#;'),
        ("a.cs", "class A {\n  string s = ▮▯\n}\n", '@"C:\\";'),
        ("a.js", "x = s.▮▯\n", 'split(/"/);'),
        ("a.css", "a { color: ▮}▯\n", "#fff; }"),
        ("a.scss", "a { color: ▮}▯\n", "#fff; }"),
        ("a.md", "Steps:\n\n▮▯\n", "1) First"),
        ("a.txt", "Steps:\n\n▮▯\n", "1) First"),
        ("a.html", "<p>▮</p>▯\n", "Sorry, we are closed.</p>"),
        ("a.tsx", "x = <p>▮</p>▯\n", "Sorry, we're closed :(</p>;"),
        ("a.tsx", "x = (\n  <p>\n    ▮▯\n  </p>\n);\n", "Sorry, we are closed."),
    ],
)
def test_the_true_rest_gives_the_true_file(name, document, model, invoked):
    before, after = document.partition("▮")[0], document.partition("▯")[2]
    assert accept(name, document.replace("▯", ""), model, invoked) == before + model + after


@pytest.mark.parametrize(
    ("name", "document", "model", "expected"),
    [
        ("a.html", "<div>▮</div>", "<div>Hi</div>", "<div><div>Hi</div></div>"),
        ("a.py", 'input("Middle na▮")', "me: ", 'input("Middle name: ")'),
        ("a.js", "it('ad▮')", "ds', () => {\n  go(", "it('adds')"),
        ("a.ts", "function c() {▮}", "\n  return 1;", "function c() {\n  return 1;\n}"),
        ("a.go", "package a\nfunc F(▮)\n", "t *T) {", "package a\nfunc F(t *T)\n"),
        ("a.html", "<script>f('▮')</script>", "ab</script>c", "<script>f('ab')</script>"),
        ("a.py", "z = ▮", "1<think>", "z = 1"),
        ("a.py", "z = ▮", "1</think>2", "z = 1"),
    ],
)
def test_what_the_model_left_open_is_left_to_the_editor(name, document, model, expected):
    assert accept(name, document, model) == expected


def test_an_unsure_answer_leaves_no_space_after_a_closer():
    result = accept("a.go", "package a\nfunc F(▮)\n", "t *T) {", end="unsure", beyond="\n")
    assert result == "package a\nfunc F(t *T)\n"


def test_a_line_is_whole_though_the_look_at_the_next_was_cut_short():
    assert accept("a.js", "x = f(a▮)\ny = 1\n", "b)\n", end="deadline") == "x = f(ab)\ny = 1\n"


@pytest.mark.parametrize(
    ("name", "document", "model"),
    [
        ("a.py", "a = 1\n▮\nb = 2\n", "@click.command()"),
        ("a.py", "a = 1\n▮\nb = 2\n", "return a"),
        ("a.py", "def f():\n    a = 1\n    ▮\n", "break"),
        ("a.py", "f(a=1, ▮)\n", "a=2)"),
        ("a.py", "f(a=1, a▮)\n", "=2)"),
        ("a.md", "One.\n\n▮\n\nTwo.\n\n```js\nf()\n```\n", "```sh"),
        ("a.html", "<div>\n  ▮\n</div>\n", "</span>"),
        ("a.json", '{\n  "a": 1▮\n}\n', ","),
    ],
)
def test_code_that_is_out_of_place_is_dropped(name, document, model):
    assert accept(name, document, model) is None


def test_a_stray_tag_does_not_excuse_a_syntax_error():
    document = '<p>\n<a id="a▮.b" /></a>\n</p>\n'
    assert accept("a.html", document, 'aa">One</a>') == document.replace("▮", "aa")


def test_await_is_in_place_in_a_notebook_alone():
    shot = snapshot("a = 1\n▮\n")
    cell = replace(shot, document=replace(shot.document, notebook="untitled:a.ipynb"))
    assert accepted(cell, ask(Scripted("await go()"), cell)) == "a = 1\nawait go()\n"
    assert accepted(shot, ask(Scripted("await go()"), shot)) is None


def test_only_the_loaded_familys_markers_cut():
    engine, shot = Scripted("config[PREFIX] + name"), snapshot("x = ▮")
    engine.info = replace(engine.info, family="Codestral")
    assert accepted(shot, ask(engine, shot)) == "x = config"


def test_typing_through_follows_end_tags():
    engine, shot = Scripted('<b id="a">Hi</b>!'), snapshot('<p><b id="a">H▮</b></p>', "a.html")
    outcome = ask(engine, snapshot("<p>▮</p>", "a.html"), shot)
    assert outcome.reason == "typed-through"
    assert accepted(shot, outcome) == '<p><b id="a">Hi</b>!</p>'
