import pytest

from fim_lsp.syntax.closers import count_brought, editor_closers
from fim_lsp.syntax.languages import language_named
from fim_lsp.syntax.nesting import MAX_DEPTH, is_closed, scan


@pytest.mark.parametrize(
    ("language", "text", "owed"),
    [
        ("python", 'f(a, ["b)\\"', '"])'),
        ("python", "f(1)  # it's (", ""),
        ("python", "x = '''a\n'", "'''"),
        ("javascript", "`a${f(`b", "`)}`"),
        ("javascript", 's.split(/["(/]/, a / b', ")"),
        ("rust", "fn f<'a>(c: &'a str) { '('; r#\"a\"", '"#}'),
        ("csharp", 'f(@"C:\\"', ")"),
        ("cpp", 'f(R"x(a)"', ')x")'),
        ("lua", "f([==[a]]", "]==])"),
        ("bash", 'cd "$(dirname "$0', '")"'),
        ("bash", "cat <<EOF\n(\nEOF\n", ""),
        ("html", '<ul class="(">\n<li><br><b/>1)', "</li></ul>"),
        ("markdown", "1) a (\n````\n```\n", "````"),
        ("scss", "a { color: #fff; b: url(http://c", ")}"),
    ],
)
def test_what_a_text_leaves_open(language, text, owed):
    nesting = scan(text, language_named(language))
    assert (nesting.owed, nesting.strays, nesting.unclosed) == (owed, 0, 0)


@pytest.mark.parametrize(
    ("text", "strays", "unclosed"),
    [("a)", 1, 0), ("{ f(a }", 0, 1), ('"a\n', 0, 1), ("/* a\n/* b */", 0, 1)],
)
def test_each_missing_partner_counts_once(text, strays, unclosed):
    assert scan(text, language_named("c")) == ((), strays, unclosed)


def test_the_depth_is_bounded():
    assert len(scan("(" * 10_000, language_named("c")).stack) == MAX_DEPTH


@pytest.mark.parametrize(("after", "closed"), [('b");\n', True), ('\ng("c");\n', False)])
def test_the_next_strings_opener_is_no_closer(after, closed):
    rust = language_named("rust")
    assert is_closed(rust, scan('f("a', rust), after) == closed


@pytest.mark.parametrize(
    ("before", "right", "closers"),
    [
        ("f(g(", "))), 1", [")", ")"]),
        ('# say "', '"', ['"']),
        ('f("a", ', '"b")', []),
        ("<p><b id='", "'></b></p></div>", ["'", ">", "</b>", "</p>"]),
        ("a < b", ">", []),
    ],
)
def test_only_what_the_line_opened_was_closed_by_the_editor(before, right, closers):
    assert editor_closers(before, right, "") == closers


@pytest.mark.parametrize(
    ("text", "count"), [("a", 0), ("g(a)", 0), ("a), b", 1), ("<b>a)</b>", 2), ("a)<b></b>", 1)]
)
def test_a_text_brings_only_the_closers_that_it_did_not_open(text, count):
    assert count_brought([")", "</b>"], text) == count
