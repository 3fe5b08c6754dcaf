"""Cuts a real file at a random place, scripts the true rest, accepts, and compares the files.

The editor's closers and the statements come from the uncut file, by rules of this module's own.
"""

import re
import warnings
from dataclasses import dataclass
from itertools import islice

from fim_lsp.syntax.languages import find_language
from fim_lsp.syntax.trees import parse
from tests.suggest.scripted import Scripted, accepted, ask, snapshot

# About what the default `max_tokens` holds.
MAX_REST_CHARS = 500
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_QUOTES = ('"', "'", "`")
_MARK = re.compile(r"""\\.|[()\[\]{}"`]|(?<!\w)'|'(?!\w)|(?<=\b[rbfux])'""")
_ANGLES = re.compile(r"(type|template)_(argument|parameter)|(start|end)_tag|jsx_(open|clos|self)")
_STATEMENT = re.compile(
    r"(statement|declaration|definition|(?<!list)_item|pair|rule_set|code_block|comment|command"
    r"|assignment|pipeline)$|^(script_|style_)?element$"
)
# Some grammars have no node for a statement, so there it is any child of one of these.
_BODY = re.compile(
    "program|source_file|block|statements|(body|compound)_statement|block_body"
    "|then|else|begin|do_group"
)
# Text that the grammar does not divide into statements.
_TEXT = ("raw_text", "block_scalar")
_LINE_END = re.compile(r"[ ,;]*((#|//|--).*)?")


@dataclass(frozen=True)
class Place:
    name: str
    before: str
    closers: str
    rest: str
    after: str

    def marked(self, closers):
        return f"{self.before}▮{self.closers * closers}{self.after}"

    def accept(self, closers, invoked=False, run_on=0):
        """The file after accepting any offer. The model may go on into the text after the hole."""
        shot = snapshot(self.marked(closers), self.name, invoked)
        return (
            accepted(shot, ask(Scripted(self.rest + self.after[:run_on]), shot))
            or shot.document.text
        )

    def verdict(self, result, closers):
        whole = self.before + self.rest
        if result == whole + self.after:
            return "survived"
        if result == self.before + self.closers * closers + self.after:
            return "dropped"
        written = result[len(self.before) : len(result) - len(self.after)]
        extra = written.removeprefix(self.rest)
        return "stray closer" if extra != written and extra in self.closers else "cut"


class File:
    def __init__(self, name, text):
        self.name, self.text = name, text
        self.language = find_language("", name)
        self._root = parse(self.language, text.encode()).tree.root_node

    def places(self, rng, statement, count):
        """Anywhere in a line's text, also inside words, strings and comments."""
        cursors = (rng.randrange(len(self.text)) for _ in range(50 * count))
        return list(islice(filter(None, (self._place(at, statement) for at in cursors)), count))

    def _place(self, cursor, statement):
        text = self.text
        start, end = text.rfind("\n", 0, cursor) + 1, self._line_end(cursor)
        if text[cursor:end].strip() == "" or cursor < end - len(text[start:end].lstrip()):
            return None
        if statement:
            end = max(end, self._statement_end(cursor))
        rest = text[cursor:end].rstrip()
        if len(rest) > MAX_REST_CHARS:
            return None
        end = cursor + len(rest)
        return Place(self.name, text[:cursor], self._closers(start, cursor, end), rest, text[end:])

    def _line_end(self, at):
        return self.text.find("\n", at) % (len(self.text) + 1)

    def _chars(self, byte):
        return len(self.text.encode()[:byte].decode())

    def _ancestors(self, cursor):
        byte = len(self.text[:cursor].encode())
        node = self._root.descendant_for_byte_range(byte, byte + 1)
        while node.parent:
            yield node
            node = node.parent

    def _statement_end(self, cursor):
        """That of the innermost statement which begins and ends a line."""
        for node in self._ancestors(cursor):
            line_comment = "comment" in node.type and node.text.startswith((b"//", b"#", b"-- "))
            if (
                line_comment
                or node.type in _TEXT
                or node.type.startswith(("file_scoped", "preproc"))
            ):
                return cursor
            if node.is_named and (
                _STATEMENT.search(node.type) or _BODY.fullmatch(node.parent.type)
            ):
                start = self._chars(node.start_byte)
                end = start + len(node.text.decode().rstrip())
                lead = self.text[self.text.rfind("\n", 0, start) + 1 : start]
                if not lead.strip() and _LINE_END.fullmatch(self.text, end, self._line_end(end)):
                    return self._line_end(end)
        return cursor

    def _closers(self, start, cursor, end):
        """For what the line opened before the cursor, and the text that was cut out closes."""
        stack, owed = [], []
        for found in _MARK.finditer(self.text, start, end):
            mark = found[0]
            if mark in _QUOTES:  # It ends its string, whatever was left open in there.
                inside = [i for i, (_, closer) in enumerate(stack) if closer == mark]
                if inside and not any(
                    self.text[at - 1] in "$#" for at, _ in stack[inside[-1] + 1 :]
                ):
                    del stack[inside[-1] + 1 :]
            if mark in (closer for _, closer in stack[-1:]):
                opened, _ = stack.pop()
                owed += [(opened, mark)] * (opened < cursor <= found.start())
            elif mark in _PAIRS or mark in _QUOTES:
                stack.append((found.start(), _PAIRS.get(mark, mark)))
        for node in self._ancestors(cursor):
            last = node.children[-1] if node.children else node
            opened = self._chars(node.start_byte)
            if start <= opened < cursor <= self._chars(last.start_byte) < end:
                if _ANGLES.match(node.type) and last.type == ">":
                    owed.append((opened, ">"))
                elif last.type in ("end_tag", "jsx_closing_element"):
                    # An editor adds the end tag once the start tag has its `>`.
                    owed.append((opened - 0.5, last.text.decode()))
        return "".join(closer for _, closer in sorted(owed, reverse=True))

    def parses(self, text):
        if self.language.name != "python":
            return not parse(self.language, f"{text}\n".encode()).tree.root_node.has_error
        try:
            with warnings.catch_warnings(action="ignore"):
                return bool(compile(text, self.name, "exec", dont_inherit=True))
        except SyntaxError:
            return False

    def nonsense(self, rng):
        """The file after accepting, at some place, a piece of text from somewhere else in it."""
        text = self.text
        cursor = rng.choice([found.end() for found in re.finditer(r"\w\b|\n *|\(|$", text)])
        start = rng.randrange(len(text))
        answer = text[start : start + rng.randint(1, 120)]
        shot = snapshot(f"{text[:cursor]}▮{text[cursor:]}", self.name, rng.random() < 0.5)
        engine = Scripted(answer, end=rng.choice(["eot", "eot", "unsure", "budget"]))
        return accepted(shot, ask(engine, shot))
