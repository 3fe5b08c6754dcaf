"""What the index takes from a file in each language."""

import os

import pytest

from fim_lsp.syntax.languages import SOURCE_LANGUAGES, find_language
from fim_lsp.workspace.symbols.summary import summarize
from fim_lsp.workspace.symbols.symbol import Symbol, unpack

# Each file with all its symbols, as `Owner.name: signature`, or `Owner < Base`.
FILES = {
    "a.py": (
        'LIMIT = 3\n@cache\ndef area(\n    w,  # DOC\n    h=1,\n) -> int:\n    """DOC"""\n'
        "    def inner(): pass\nclass Box(Shape):\n    size: int\n"
        '    def __init__(self, lid: "Lid"):\n        self.lid = lid\n',
        "LIMIT: LIMIT = 3 | area: def area(w, h=1) -> int: | Box: class Box(Shape): | Box < Shape"
        ' | Box.size: size: int | Box.__init__: def __init__(self, lid: "Lid"):'
        " | Box.lid: lid: Lid",
    ),
    "a.js": (
        "/** DOC */\nconst area = (w) => { const inner = () => 1 }\nclass Box extends Shape {\n"
        "  grow(by) { this.size = by }\n}\nBox.prototype.open = function (lid) {}\n",
        "area: const area = (w) => | Box: class Box extends Shape | Box < Shape"
        " | Box.grow: grow(by)"
        " | Box.size: this.size = by | Box.open: Box.prototype.open = function (lid)",
    ),
    "a.ts": (
        "export class Box {\n  size = 1\n  constructor(private lid: Lid) {}\n"
        "  grow = (by: number): Box => { return this }\n}\n"
        "interface Lid extends Part { open(): void }\n"
        "export function area(w: number) { return w }\n",
        "Box: class Box | Box.size: size = 1 | Box.constructor: constructor(private lid: Lid)"
        " | Box.lid: private lid: Lid | Box.grow: grow = (by: number): Box =>"
        " | Lid: interface Lid extends Part | Lid < Part | Lid.open: open(): void"
        " | area: function area(w: number)",
    ),
    "a.tsx": ("export const View = (p: Props) => <a />\n", "View: const View = (p: Props) =>"),
    "a.go": (
        'package a\n// DOC\ntype Box struct {\n\t*Shape\n\tSize int `json:"size"`\n}\n'
        "func (b *Box[T]) Grow(by int) error { var inner int }\nconst Limit = 3\n",
        "Box: type Box struct | Box < Shape | Box.Size: Size int"
        " | Box.Grow: func (b *Box[T]) Grow(by int) error | Limit: const Limit = 3",
    ),
    "a.rs": (
        "/// DOC\n#[derive(Debug)]\npub struct Bin<T> { pub size: T }\n"
        "impl<T> Shape for Bin<T> { fn grow(&mut self) -> u8 { 1 } }\nenum Lid { Open(u8) }\n",
        "Bin: pub struct Bin<T> | Bin.size: pub size: T | Bin < Shape"
        " | Bin.grow: fn grow(&mut self) -> u8 | Lid: enum Lid | Lid.Open: Open",
    ),
    "A.java": (
        "class Box extends Shape {\n  private Lid lid;\n  Box(int size) {}\n"
        "  /** DOC */ @Override\n"
        "  public Box grow(int by) { new Task() { void inner() {} }; }\n}\n",
        "Box: class Box extends Shape | Box < Shape | Box.lid: private Lid lid"
        " | Box.Box: Box(int size) | Box.grow: public Box grow(int by)",
    ),
    "a.c": (
        "typedef struct { char *name; } box;\nstatic box *grow(box *b) { int inner(void); }\n",
        "box: struct box | box.name: char *name | grow: static box *grow(box *b)",
    ),
    "a.h": (
        "#ifndef A_H\n#define A_H\n#define LIMIT 3\nint area(int w, /* DOC */ int h);\n#endif\n",
        "LIMIT: #define LIMIT | area: int area(int w, int h)",
    ),
    "a.cpp": (
        "class Box : public Shape { Lid* open(); };\nLid* Box::open() { return 0; }\n",
        "Box: class Box : public Shape | Box < Shape | Box.open: Lid* open()"
        " | Box.open: Lid* Box::open()",
    ),
    "A.cs": (
        "namespace N;\nclass Box : Shape { Lid lid; public int Size { get; } int Grow() => 1; }\n",
        "Box: class Box : Shape | Box < Shape | Box.lid: Lid lid | Box.Size: public int Size"
        " | Box.Grow: int Grow()",
    ),
    "a.kt": (
        "class Box(val lid: Lid) : Shape() {\n  fun grow(by: Int): Box {\n"
        "    val inner = 1\n  }\n}\n"
        "fun Box.open() = 1\n",
        "Box: class Box(val lid: Lid) : Shape() | Box.lid: val lid: Lid | Box < Shape"
        " | Box.grow: fun grow(by: Int): Box | Box.open: fun Box.open()",
    ),
    "a.scala": (
        "class Box extends Shape { def grow(by: Int): Box = this }\n",
        "Box: class Box extends Shape | Box < Shape | Box.grow: def grow(by: Int): Box",
    ),
    "a.php": (
        "<?php class Box extends Shape { private Lid $lid; function grow(int $by): self {} }\n",
        "Box: class Box extends Shape | Box < Shape | Box.lid: private Lid $lid"
        " | Box.grow: function grow(int $by): self",
    ),
    "a.rb": (
        "class Box < Shape\n  attr_reader :lid\n  # DOC\n  def grow(by)\n    1\n  end\nend\n",
        "Box: class Box < Shape | Box < Shape | Box.lid: attr_reader :lid | Box.grow: def grow(by)",
    ),
    "a.lua": ("function M.grow(by)\n  return 1\nend\n", "M.grow: function M.grow(by)"),
    "a.sh": ("grow() {\n  echo 1\n}\n", "grow: grow()"),
}


def described(name, text, edited_at=None):
    summary = summarize(os.path.abspath(f"/p/{name}"), find_language("", name), text, edited_at)
    return [
        f"{one.owner} < {one.name}"
        if one.kind == "base"
        else f"{one.owner}.{one.name}: {one.signature}".removeprefix(".")
        for one in (Symbol("", *fields) for fields in unpack(summary.symbols))
    ]


@pytest.mark.parametrize("name", FILES)
def test_definitions_have_owners_and_no_bodies_or_comments(name):
    text, expected = FILES[name]
    assert described(name, text) == expected.split(" | ")


def test_every_source_language_is_covered():
    assert {find_language("", name).name for name in FILES} == SOURCE_LANGUAGES


def test_a_signature_with_a_secret_is_left_out_and_strings_are_never_values():
    text = 'def connect(password="canary-7f3a"): pass\nGREETING = "canary"\ndef close(): pass\n'
    assert described("a.py", text) == ["GREETING: GREETING = ...", "close: def close():"]


def test_the_line_being_typed_does_not_hide_what_is_below():
    text = "class A {\n  void f() {\n    if (g(x.▮\n  }\n  void below() {}\n}\n"
    assert "A.below: void below()" in described("A.java", text.replace("▮", ""), text.index("▮"))


def test_a_long_signature_loses_whole_parameters():
    (found,) = described("a.py", f"def f({', '.join(f'p{i}: int' for i in range(99))}): pass")
    assert found.endswith(": int, ...)")
    assert len(found) < 320


def test_minified_code_is_not_indexed():
    assert not summarize("/p/a.js", find_language("", "a.js"), "function f(){};" * 999, None)
