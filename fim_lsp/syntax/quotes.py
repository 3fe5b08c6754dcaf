"""The ways in which languages write strings and comments."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Quote:
    # A regular expression. Its group, if it has one, takes the place of `%` in the closer.
    opener: str
    closer: str
    multiline: bool = False
    escapes: bool = True
    # A regular expression for what opens code inside it. It ends in the opening bracket.
    interpolation: str = ""
    # Regular expressions, in which `%` is the closer. One finds the closer, if more than its
    # spelling matters. The other finds the next opener, which shows that the closer is missing.
    closes: str = "%"
    reopens: str = ""


def raw(opener: str, closer: str, closes: str = "%", reopens: str = "") -> Quote:
    return Quote(opener, closer, multiline=True, escapes=False, closes=closes, reopens=reopens)


def line_comment(opener: str) -> Quote:
    return Quote(opener, "\n", escapes=False)


def spanning(quote: Quote, interpolation: str = "") -> Quote:
    return replace(quote, multiline=True, interpolation=interpolation)


SLASHES = line_comment("//")
HASH = line_comment("#")
DASHES = line_comment("--")
# In a shell and in YAML, `#` inside a word is an ordinary character.
SPACED_HASH = line_comment(r"#(?<!\S#)")
BLOCK_COMMENT = raw(r"/\*", "*/", reopens=r"\s/\*")
MARKUP_COMMENT = raw("<!--", "-->", reopens="<!--")
RAW_ELEMENT = raw(r"<(script|style|textarea)\b", "</%", reopens=r"\n *<(?:script|style|textarea)\b")
# The HTML elements that have no end tag.
VOID_ELEMENTS = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"

DOUBLE = Quote('"', '"')
# After a letter, `'` is English or part of a number, unless the letter marks a kind of string.
SINGLE = Quote(r"'(?:(?<!\w')|(?<=\b[rbftuRBFUL]')|(?<=\b[rbft]{2}'))", "'")
# Where `'` also begins a lifetime or a symbol, only a whole character literal counts.
CHARACTER = Quote(r"'(?=(?:\\.[^'\n]{0,9}|[^'\\\n])')", "'")
TRIPLE_DOUBLE = Quote('"""', '"""', multiline=True)
TRIPLE_SINGLE = Quote("'''", "'''", multiline=True)
TEMPLATE = Quote("`", "`", multiline=True, interpolation=r"\$\{")
# A slash divides unless an operand is due. The opener takes all but the last slash, because a
# character class may hold one.
REGEX = Quote(
    r"/(?:(?<=[(,=:\[!&|?~]/)|(?<=[,=:&|?~>] /)|(?<=return /))(?![*/>])"
    r"(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}+\]|[^/\\\n]){1,200}+(?=/)",
    "/",
)
HEREDOC = raw(
    r"""<<<?[-~]? ?['"]?([A-Z_]{2,30})\b['"]?(?=[^\n()\[\]{}]{0,200}\n)""",
    "%",
    closes=r"(?<![^\n])[ \t]*+%\b",
    reopens=r"""<<[-~]? ?['"]?%\b""",
)
FENCE = raw(
    r"(?<![^\n])[ \t>]{0,40}(`{3,9}+|~{3,9}+)(?![^\n`]{0,200}`)",
    "%",
    closes=r"(?<![^\n])[ \t>]*+%[`~ \t]*+(?=\n)",
    reopens=r"(?<![^\n])%[\w{]",
)

C_LIKE = (SLASHES, BLOCK_COMMENT, DOUBLE, SINGLE)
