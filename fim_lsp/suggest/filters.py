"""Cleans the model's text. Each filter mends one kind of fault, or drops the answer."""

import re
from dataclasses import replace

from fim_lsp.engine.interface import Candidate
from fim_lsp.prompt.families import MARKERS
from fim_lsp.suggest.reasons import Dropped
from fim_lsp.suggest.site import Site
from fim_lsp.syntax.languages import PROSE
from fim_lsp.syntax.reach import depth, indentation, opens_block

_SPELLINGS = "|".join(re.escape(marker.lstrip("▁")) for marker in sorted(MARKERS))
_MARKER = re.compile(rf"{_SPELLINGS}|<[|｜](\w|$)")
# Half a character, or one that a terminal would act on.
_UNPRINTABLE = re.compile("[\ufffd\x00-\x08\x0e-\x1f\x7f]")
_CHAT = re.compile(
    r"\s*((Sure|Certainly|Of course|Okay|Sorry)(!|[,.] [A-Za-z]+[ '])"
    r"|Here(['’]s| is| are) |I(['’]m| am| can|['’]ll) |As an AI)"
)
_FENCE = re.compile(r"(^|\n)[ \t]*```")
_ENDS_A_STATEMENT = re.compile(r"""[\w)\]}"';]$""")


def unify_line_ends(answer: Candidate, site: Site) -> Candidate:
    return replace(answer, text=re.sub(r"\r+\n?", "\n", answer.text.rstrip("\r")))


def cut_at_marker(answer: Candidate, site: Site) -> Candidate:
    """A model may spell an end token in ordinary ones."""
    found = _MARKER.search(answer.text)
    return replace(answer, text=answer.text[: found.start()], end="eot") if found else answer


def cut_at_unprintable(answer: Candidate, site: Site) -> Candidate:
    found = _UNPRINTABLE.search(answer.text)
    if not found:
        return answer
    return replace(answer, text=answer.text[: found.start()], end="unsure", beyond="")


def drop_chat(answer: Candidate, site: Site) -> Candidate:
    if site.language is PROSE or site.nesting.quote:
        return answer
    fence = _FENCE.search(answer.text)
    if _CHAT.match(answer.text + answer.beyond) or (fence and not fence.start()):
        raise Dropped("chat")
    return replace(answer, text=answer.text[: fence.start()], end="eot") if fence else answer


def stop_at_reach(answer: Candidate, site: Site) -> Candidate:
    """Never past the cursor's own scope, or into a repeat of the next line."""
    reached = site.reach("block").end(answer.text + "\n")
    if not reached or reached[0] >= len(answer.text):
        return answer
    return replace(answer, text=answer.text[: reached[0]], end=reached[1])


def match_indentation(answer: Candidate, site: Site) -> Candidate:
    """Tabs where the file has only tabs, and spaces where it has only spaces."""
    on_indent = not site.before.strip()
    if site.nesting.quote or not (on_indent or "\n" in answer.text):
        return answer
    start, unit = r"(?:\A|(?<=\n))" if on_indent else r"(?<=\n)", site.indent_unit
    if unit == "\t":
        runs = re.findall(start + "(  +)[^ *]", answer.text)
        theirs = " " * (4 if all(len(run) % 4 == 0 for run in runs) else 2)
    elif unit:
        theirs = "\t"
    else:
        return answer
    text = re.sub(f"{start}(?:{theirs})+", lambda run: run[0].replace(theirs, unit), answer.text)
    return replace(answer, text=text)


def strip_repeated_indent(answer: Candidate, site: Site) -> Candidate:
    """The model may write the indentation that the editor already has."""
    previous, added = site.previous_line, indentation(answer.text)
    blank = site.before and not (site.before + site.rest).strip()
    if not added or not blank or site.nesting.quote or site.nesting.brackets.endswith((")", "]")):
        return answer
    if previous.endswith((":", "{")):
        deepest = depth(previous) + depth(site.indent_unit or "\t")
        misplaced = depth(site.before) > depth(previous)
    else:
        deepest = depth(previous)
        # A statement that goes on may be indented at will.
        misplaced = bool(_ENDS_A_STATEMENT.search(previous) and re.match(r"\s*\w", answer.text))
        misplaced &= not opens_block(previous)
    if misplaced and depth(site.before + added) > deepest >= depth(site.before):
        return replace(answer, text=answer.text[len(added) :])
    return answer


def cut_repeat_of_next_line(answer: Candidate, site: Site) -> Candidate:
    """Neighbouring lines often begin alike, so the end of a word being typed may stay."""
    line = site.before + answer.text.partition("\n")[0]
    telling = re.search(r"\w\w.*\W\w", line) and not site.rest.strip()
    if not telling or line.rstrip() != site.next_line.rstrip():
        return answer
    ending = re.split(r"\W", answer.text)[0]
    if not ending or not site.before[-1:].isalnum():
        raise Dropped("repeats-suffix")
    return replace(answer, text=ending, end="unsure", beyond="")


FILTERS = (
    unify_line_ends,
    cut_at_marker,
    cut_at_unprintable,
    drop_chat,
    match_indentation,
    strip_repeated_indent,
    stop_at_reach,
    cut_repeat_of_next_line,
)
