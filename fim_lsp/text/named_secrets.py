"""Finds secrets by the name that they are assigned to, as in `password = "…"`."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache

Span = tuple[int, int]


class Hint(IntEnum):
    """What a name says about its value."""

    NONE = 0
    # Most such names are keys of a mapping, so the value must look random.
    KEY = 1
    # Many such names are a lexer's tokens, so the value must be one long word.
    TOKEN = 2
    # Any value is secret.
    PASSWORD = 3


_KEYWORD = re.compile("pass|pw|secret|token|key|cred|auth|salt|login|cookie")
_NAME_END = re.compile(r"[\w-]{0,60}", re.ASCII)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# These match a name's words in lower case, each with a space after it.
_HINTS = {
    Hint.PASSWORD: r"(?:pass ?(?:word|wd|phrase|code)|(?:\b|db|require|key|store|ssh)(?:pass|pwd?)"
    r"|secret|(?:api|secret|private|access|auth|signing|encryption|master|license|account) ?key) ",
    Hint.TOKEN: r"(?:token|authorization|credentials?|\bcreds|passwords|secrets|api ?keys) ",
    Hint.KEY: r"(?:keys?|\bauth|\bsalt|cookie|tokens) ",
}
# `password_file` and `tokenType` are about a secret, and hold none.
_ABOUT = re.compile(
    r"\b(?:file|filename|path|dir|url|uri|name|field|label|header|env|var|type|kind|id|arn|ref"
    r"|length|len|size|count|prompt|error|message|msg|text|title|hint|help|regex|re|pattern"
    r"|format|prefix|suffix|class|mode|method|param|attr|placeholder|policy|algorithm|required)s? $"
)

_QUOTE = r"""(?:[A-Za-z@$]{1,2}#{0,3})?(?P<quote>\"\"\"|'''|\\?["'`])"""
_TYPE = (
    r"(?:\??: ?[\w&][\w.&'<>\[\]|?, ]{0,40}?(?= ?=)"
    r"| (?:string|As String|\[\]byte)|\[\w{0,20}\])"
)
# These wrap a string or use it as a default, as in `String("…")` and `getenv("A", "…")`.
_WRAPPER = (
    r"""(?:(?:new )?(?:[\w.:\[\]]{0,30}?(?:[.:\]]|Secret|[_a-z]64))?"""
    r"""(?i:str|string|bytes?|from|some|secret|decode|field)\("""
    r"""|[\w.:]{0,30}?(?i:env|environ\.get|env\.fetch)\(["']\w{1,60}["'](?:,|\) (?:or|\?[?:]))"""
    r"""|[\w.]{1,60} (?:or|\|\||\?\?)|[(\[\\]|default ?=)\s{0,40}"""
)
_ASSIGNS = re.compile(
    r"""(?:\\?["'`])?[\])]{0,2}"""
    rf"""(?:{_TYPE}?[ \t]{{0,40}}(?P<sign>=>|[!=]==?|(?:[:?+]|\|\|)?=|:-?|<-|\|\||\?[?:]|or\b)"""
    # A name and a value side by side, as in XML, Kubernetes and Terraform.
    r"""|[\s,{]{1,80}["']?(?:value|default)["']? {0,20}(?P<pair>[:=])"""
    r"""|(?P<call>\()|(?P<comma>(?<=["']),)|(?P<tag>>)|(?P<space>(?<=\w)[ \t]))[ \t]{0,40}""",
    re.ASCII,
)
_OPENS = re.compile(rf"(?:\n\s{{0,80}})?(?:{_WRAPPER}){{0,3}}{_QUOTE}", re.ASCII)
_CONTINUES = re.compile(rf"[ \t]{{0,4}}[+.\\]?\s{{0,80}}(?:[+.] ?)?{_QUOTE}", re.ASCII)
_NEXT_KEY = re.compile(r"""[^\n"']{0,100}["'] ?[:=]""")
_USER_THEN_PASSWORD = re.compile(r"""[ =:]{0,3}[(\[]\s{0,40}["'][^"'\n]{1,80}["'],\s{0,40}""")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token|Bot|ApiKey) +", re.IGNORECASE)
_BLOCK = re.compile(r"(?:[|>][-+]?)?\n([ \t]{1,80})(?![\w.-]{1,80}:\s|[#\s])")
_BARE_WORD = re.compile(r"""[^\s"'`;&,<\\]{1,2000}""")
_BARE_LINE = re.compile(r"(?:\S| (?!#|&&|\\\n|$)){1,2000}", re.MULTILINE)
_PLACEHOLDER = re.compile(
    r"\$?\{.*\}|\$[({].*|\{[{%].*|#\{.*|<.*>|%(?:[sdvrq]|\(\w+\)s|\w+%)|\$(?:[A-Z_]+|\d)|(.)\1*|\W+"
    r"|(?i:\$[a-z_]*(?:pass|pw|secret|token|key)[a-z_]*|true|false|yes|no|on|off|null|none|nil"
    r"|undefined|str|string|object|function|required)\W?"
)
# This matches a call, or a reference such as `var.db_password`.
_CODE = re.compile(
    r"[!&*@$]?[A-Za-z_][\w.:]*(?:[(\[].*[)\](,;]|\.(?i:[a-z_]*(?:pass|secret|token|key)[a-z_]*)\W*)"
)
# This matches labels such as `Your password`, `Key:` and `--flag`.
_LABEL = re.compile(r"[A-Z]\D*?(?i:password|secret|token|key)\D*|[A-Z]\D*[:.?] ?|--?[a-z-]+")
_KEY_CHARACTERS = re.compile(r"[\w+/=.~:|-]+", re.ASCII)
_HEXADECIMAL = re.compile(r"[0-9a-f]{16,}")
MAX_VALUE_CHARS = 4000


def find_named(text: str, bare: bool) -> Iterator[Span]:
    # Unlike `text.lower()`, this keeps every offset.
    lower, done = text.encode("ascii", "replace").lower().decode(), 0
    while keyword := _KEYWORD.search(lower, done):
        done = _end_of(_NAME_END, text, keyword.start())
        if not (link := _ASSIGNS.match(text, done)):
            continue
        line = text[max(0, keyword.start() - 200) : keyword.start()].rpartition("\n")[2]
        before = line[: len(line) - _end_of(_NAME_END, line[::-1], 0)]
        name = line[len(before) :] + text[keyword.start() : done]
        for start, end in _values(text, name, before, link, bare):
            done = max(done, end)
            if not _repeats_name(text[start:end], name):
                yield start, end


def looks_random(word: str) -> bool:
    """It mixes both cases with digits, and changes between them far more often than names do."""
    sample = _HEXADECIMAL.sub("", word[:200])  # A commit's hash in a link is not a key.
    mixed = all(re.search(kind, sample) for kind in ("[a-z]", "[A-Z]", "[0-9]"))
    changes = len(_WORD.findall(sample)) - len(re.findall(r"[/_-]", sample))
    return mixed and changes >= 0.3 * len(sample)


def is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.fullmatch(value[:200]))


@lru_cache(maxsize=4096)
def _hint(name: str) -> Hint:
    words = "".join(f"{word.lower()} " for word in _WORD.findall(name) if not word.isdigit())
    for hint, pattern in _HINTS.items():
        if re.search(f"{pattern}$", words):
            return hint
    if _ABOUT.search(words):
        return Hint.NONE
    # `API_KEY_PROD` is a key, but `passwordReset` may be anything, and `passThrough` is not.
    words = words.removeprefix("pass ")
    hint = next((hint for hint, pattern in _HINTS.items() if re.search(pattern, words)), Hint.NONE)
    return Hint.TOKEN if hint == Hint.PASSWORD else min(hint, Hint.KEY)


def _values(text: str, name: str, before: str, link: re.Match[str], bare: bool) -> Iterator[Span]:
    """`before` is the line up to the name, and `link` what joins the name to a value."""
    if name.lower().endswith(("auth", "login", "credential", "credentials")) and (
        user := _USER_THEN_PASSWORD.match(text, link.start())
    ):
        yield from _quoted(text, user.end(), Hint.PASSWORD, "")
    hint, start, is_flag = _hint(name), link.end(), name.startswith("--")
    compares = link["sign"] in ("==", "===", "!=", "!==")
    if hint == Hint.TOKEN and (compares or (link["call"] and not name.startswith(("set", "with")))):
        hint = Hint.KEY
    # In `["password", "email"]` and `get_secret("db")` the strings are names.
    in_list = link["comma"] and not is_flag and not re.search(r"""\w\(\s*["']$""", before[-60:])
    fetches = link["call"] and re.match("get|read|load|ask|fetch|has", name)
    in_sentence = link["space"] and not (is_flag or name.isupper() or _starts_directive(before))
    in_sentence = in_sentence or (link["space"] and text.startswith("`", start))
    if not hint or in_list or fetches or in_sentence:
        return
    if link["tag"]:
        end = text.find("</", start, start + MAX_VALUE_CHARS) if before.endswith("<") else -1
        if end > start and not re.search("[<\n]", text[start:end]):
            yield from _if_secret(text, start, end, hint)
    elif _OPENS.match(text, start):
        yield from _quoted(text, start, hint, before + name + link[0])
    elif link["sign"] in ("=", ":", ":-", ":=", "?=") or link["pair"]:
        yield from _unquoted(text, hint, name, before, link, bare)
    elif link["space"] and bare:
        end = _end_of(_BARE_WORD, text, start)
        if is_flag or (_starts_directive(before) and text[end : end + 1] in "\n;"):
            yield from _if_secret(text, start, end, hint)


def _repeats_name(value: str, name: str) -> bool:
    """`PASSWORD = "password"` names a field, and `ENV_TOKEN = "APP_TOKEN"` a variable."""
    letters = [re.sub(r"[\W_]", "", one).lower() for one in (value, name)]
    return letters[0] == letters[1] or (name.startswith("ENV_") and value.isupper())


def _starts_directive(before: str) -> bool:
    """As in `requirepass word`, Gradle's `storePassword "word"` or Docker's `ENV PASSWORD word`."""
    return before.strip() in ("", "ENV") or before.lower().endswith((" with ", " encrypted "))


def _quoted(text: str, at: int, hint: Hint, line: str) -> Iterator[Span]:
    """A string, and those that are joined to it. `line` is the text that leads up to it."""
    opening, limit = _OPENS.match(text, at), at + MAX_VALUE_CHARS
    # Several strings follow in `keys = ["…", "…"]` and `user, password = "…", "…"`.
    listed = text.startswith("[", at) or re.search(r"\w, \w+ :?= $", line[-100:])
    while opening and opening.end() < limit:
        quote, start = opening["quote"], opening.end()
        # In `print("password: ", x)` the quote ends a string.
        if line.count(quote) % 2 and text[start : start + 1] in " \n,;:.+%)]}":
            return
        end = _end_of(_string_body(quote), text, start, limit)
        if not (spans := list(_if_secret(text, start, end, hint))):
            return
        yield from spans
        after = end + len(quote)
        after += bool(listed and text.startswith(",", after))
        opening = _CONTINUES.match(text, after) if text.startswith(quote, end) else None
        if opening and _NEXT_KEY.match(text, opening.end()):
            return
        hint, line = Hint.PASSWORD, ""


@lru_cache
def _string_body(quote: str) -> re.Pattern[str]:
    character = r"[\s\S]" if len(quote) == 3 else r"[^\n]"
    return re.compile(rf"(?:(?!{re.escape(quote)})(?:\\.|{character}))*+")


def _unquoted(
    text: str, hint: Hint, name: str, before: str, link: re.Match[str], bare: bool
) -> Iterator[Span]:
    start, tight = link.end(), link[0] == "="
    in_string = before.count('"') % 2 or before.count("'") % 2
    declared = re.search(r"\b(?:let|var|val|const|final) $|\b(?:self|this)\.$", before[-10:])
    if scheme := _SCHEME.match(text, start):
        start, in_string, tight = scheme.end(), True, True
    end = _end_of(_BARE_WORD, text, start)
    if (in_string and tight) or (tight and before.endswith(("?", "&", ";"))):
        yield from _if_secret(text, start, end, hint)
    elif not bare or declared:
        word = text[start:end].rstrip(")]}:")
        in_comment = re.match(r"\s*(?:#|//|--|\*) ", before) and text[end : end + 1] in "\n"
        if not _may_be_code(word) or (in_comment and hint == Hint.PASSWORD and word.isalpha()):
            yield from _if_secret(text, start, start + len(word), hint)
    elif link["sign"] == ":" and (block := _BLOCK.match(text, start)):
        if len(block[1]) > len(before):
            lines = re.compile(rf"[^\n]*(?:\n{block[1]}[^\n]*)*")
            end = _end_of(lines, text, block.end(), start + MAX_VALUE_CHARS)
            if any(_if_secret(text, block.end(), _end_of(_BARE_LINE, text, block.end()), hint)):
                yield block.end(), end
    elif not is_placeholder(text[start:end]):
        if hint == Hint.PASSWORD:
            in_shell = tight and name.isupper()
            end = _end_of(re.compile(r"\S{1,2000}") if in_shell else _BARE_LINE, text, start)
        if not _CODE.fullmatch(text[start:end][:200]):
            yield from _if_secret(text, start, end, hint)


def _may_be_code(word: str) -> bool:
    """False for a word that must be plain text, in a comment or a multi-line string."""
    if len(word) < 6 or not re.search(r"\d|\w-\w+-\w", word) or _KEYWORD.search(word.lower()):
        return True
    return bool(re.search(r"[.(\[]|^[\W\d]*$|^0x|(?i:int|bytes?|base|sha|utf|float)\d", word))


def _if_secret(text: str, start: int, end: int, hint: Hint) -> Iterator[Span]:
    """Yields the span if its text can be a secret."""
    if scheme := _SCHEME.match(text, start, end):
        start = scheme.end()
    value = text[start:end]
    is_label = (
        len(value) < 200 and value[0:1].isupper() == (" " in value) and _LABEL.fullmatch(value)
    )
    if not value.strip() or is_placeholder(value) or is_label:
        return
    one_word = len(value) >= 8 and not re.search(r"\s|://", value)
    if _KEY_CHARACTERS.fullmatch(value):
        is_token = one_word and (hint == Hint.TOKEN or _is_key(value))
    else:
        is_token = one_word and hint == Hint.TOKEN and bool(re.search(r"\d", value))
    if hint == Hint.PASSWORD or is_token:
        yield start, end


def _is_key(value: str) -> bool:
    hexadecimal = re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f-]{16,}", value[:200].lower())
    pieces = len(_WORD.findall(value[:200]))
    scrambled = value.isalnum() and re.search(r"\d", value) and pieces >= 0.3 * len(value[:200])
    return len(value) >= 16 and bool(hexadecimal or scrambled or looks_random(value))


def _end_of(pattern: re.Pattern[str], text: str, start: int, limit: int | None = None) -> int:
    found = pattern.match(text, start, limit or len(text))
    return found.end() if found else start
