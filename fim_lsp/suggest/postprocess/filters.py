"""Cleans the model's text. Each filter mends one kind of fault, or drops the answer."""

import re
from dataclasses import replace
from functools import cache

from fim_lsp.context.cursor import CursorContext
from fim_lsp.engine.interface import FINISHED, Candidate
from fim_lsp.prompt.families import markers_of
from fim_lsp.suggest.outcome import Dropped
from fim_lsp.syntax.stopping import depth, indentation, opens_block

# Half a character, or one that a terminal would act on.
_UNPRINTABLE = re.compile("[\ufffd\x00-\x08\x0e-\x1f\x7f]")
_CHAT = re.compile(
    r"\s*((Sure|Certainly|Of course|Okay|Sorry)(!|[,.] [A-Za-z]+[ '])"
    r"|Here(['’]s| is| are) |I(['’]m| am| can|['’]ll) |As an AI)"
)
_FENCE = re.compile(r"(^|\n)[ \t]*```")
_ENDS_A_STATEMENT = re.compile(r"""[\w)\]}"';]$""")


def unify_line_ends(answer: Candidate, context: CursorContext) -> Candidate:
    return replace(answer, text=re.sub(r"\r+\n?", "\n", answer.text.rstrip("\r")))


@cache
def _marker(family: str) -> re.Pattern[str]:
    return re.compile("|".join([*map(re.escape, sorted(markers_of(family))), r"<[|｜](\w|$)"]))


def cut_at_marker(answer: Candidate, family: str) -> Candidate:
    """A model may spell an end token in ordinary ones. Another family's may be the user's code."""
    found = _marker(family).search(answer.text)
    return replace(answer, text=answer.text[: found.start()], end="eot") if found else answer


def cut_at_unprintable(answer: Candidate, context: CursorContext) -> Candidate:
    found = _UNPRINTABLE.search(answer.text)
    if not found:
        return answer
    return replace(answer, text=answer.text[: found.start()], end="unsure", beyond="")


def drop_chat(answer: Candidate, context: CursorContext) -> Candidate:
    if _CHAT.match(answer.text + answer.beyond) and not context.check.is_text(answer.text, 0):
        raise Dropped("chat")
    fence = _FENCE.search(answer.text)
    if not fence or context.check.is_text(answer.text.replace("`", "x"), fence.end() - 1):
        return answer
    if not fence.start():
        raise Dropped("chat")
    return replace(answer, text=answer.text[: fence.start()], end="eot")


def end_at_line_break(answer: Candidate, context: CursorContext) -> Candidate:
    """Decoding may stop while it looks whether the next line goes on. The line itself is whole."""
    text = answer.text.rstrip()
    if answer.end in FINISHED or "\n" not in answer.text[len(text) :]:
        return answer
    reached = context.stop_condition().end(f"{text}\nnext\n")
    return replace(answer, text=text, end="line") if reached and reached[0] == len(text) else answer


def stop_at_scope(answer: Candidate, context: CursorContext) -> Candidate:
    """An answer may not leave the cursor's scope, or run into a repeat of the next line."""
    if context.language is not context.document.language:  # An end tag ends a page's script.
        answer = replace(answer, text=re.split("(?i)</(?:script|style)", answer.text)[0])
    reached = context.stop_condition("block").end(answer.text + "\n")
    if not reached or reached[0] >= len(answer.text):
        return answer
    return replace(answer, text=answer.text[: reached[0]], end=reached[1])


def match_indentation(answer: Candidate, context: CursorContext) -> Candidate:
    """Uses tabs if the file has only tabs, and spaces if it has only spaces."""
    on_indent = not context.before.strip()
    if context.check.nesting.quote or not (on_indent or "\n" in answer.text):
        return answer
    start, unit = r"(?:\A|(?<=\n))" if on_indent else r"(?<=\n)", context.indent_unit
    if unit == "\t":
        runs = re.findall(start + "(  +)[^ *]", answer.text)
        theirs = " " * (4 if all(len(run) % 4 == 0 for run in runs) else 2)
    elif unit:
        theirs = "\t"
    else:
        return answer
    text = re.sub(f"{start}(?:{theirs})+", lambda run: run[0].replace(theirs, unit), answer.text)
    return replace(answer, text=text)


def strip_repeated_indent(answer: Candidate, context: CursorContext) -> Candidate:
    """The model may write the indentation that the editor already has."""
    previous, added = context.previous_line, indentation(answer.text)
    blank = context.before and not (context.before + context.rest).strip()
    nesting = context.check.nesting
    if not added or not blank or nesting.quote or nesting.owed.startswith((")", "]")):
        return answer
    if previous.endswith((":", "{")):
        deepest = depth(previous) + depth(context.indent_unit or "\t")
        misplaced = depth(context.before) > depth(previous)
    else:
        deepest = depth(previous)
        # A statement that goes on may be indented at will.
        misplaced = bool(_ENDS_A_STATEMENT.search(previous) and re.match(r"\s*\w", answer.text))
        misplaced &= not opens_block(previous)
    if misplaced and depth(context.before + added) > deepest >= depth(context.before):
        return replace(answer, text=answer.text[len(added) :])
    return answer


def cut_repeat_of_next_line(answer: Candidate, context: CursorContext) -> Candidate:
    """Neighbouring lines often begin alike, so the end of a word being typed may stay."""
    line, _, more = (context.before + answer.text).partition("\n")
    distinctive = re.search(r"\w\w.*\W\w", line[-200:]) and not context.rest.strip()
    if not distinctive or line.rstrip() != context.next_line.rstrip():
        return answer
    if not context.below.partition(context.next_line)[2].lstrip().startswith(more.strip()):
        return answer  # It goes on differently, as one of several tests or cases does.
    ending = re.split(r"\W", answer.text)[0]
    if not ending or not context.before[-1:].isalnum():
        raise Dropped("repeats-suffix")
    return replace(answer, text=ending, end="unsure", beyond="")


FILTERS = (
    unify_line_ends,
    cut_at_unprintable,
    drop_chat,
    match_indentation,
    strip_repeated_indent,
    stop_at_scope,
    end_at_line_break,
    cut_repeat_of_next_line,
)
