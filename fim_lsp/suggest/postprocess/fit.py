"""Finds the longest part of an answer that can be accepted without damage.

Each way to read the answer is an edit. The document that an edit would leave decides between them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fim_lsp.context.cursor import CursorContext
from fim_lsp.engine.interface import FINISHED, Candidate
from fim_lsp.suggest.outcome import Dropped
from fim_lsp.suggest.postprocess.filters import FILTERS
from fim_lsp.syntax.check import Soundness
from fim_lsp.syntax.closers import count_brought, is_subsequence
from fim_lsp.syntax.stopping import depth, indentation

EVERY_CUT = 8
MEETING_CHARS = 4
_WHY_EMPTY = {
    "unsure": "unsure",
    "deadline": "unsure",
    "budget": "unfinished",
    "repeat": "loop",
    "suffix": "repeats-suffix",
}
# Inside a word, an operator or a fence, or right after a backslash.
_UNNATURAL = re.compile(r"\w\w|[-+*/%=<>!&|^:.]{2}|``|\\.")


@dataclass(frozen=True)
class Fit:
    text: str
    # How many characters of the closers right of the cursor the text brings itself.
    consumed: int
    # The model ended here; nothing was cut but a repeat of the suffix.
    whole: bool
    # The code at the cursor is then known to parse; and how well all of the document does.
    sound: bool
    soundness: Soundness


def fit(answer: Candidate, context: CursorContext) -> Fit:
    for clean in FILTERS:
        answer = clean(answer, context)
    reason = _WHY_EMPTY.get(answer.end, "nothing-missing")
    texts = list(_without_suffix(answer.text, context))
    joined = texts[0]
    if answer.text.strip() and (not joined.strip() or joined.rstrip() == context.closers):
        raise Dropped("repeats-suffix")
    if answer.end in FINISHED and (found := _best(_readings(answer, texts, context), context)):
        return found
    check = context.check
    for text in _thin_out(list(dict.fromkeys(_parts(answer, joined, context)))):
        # Past the closers, a part would run into the rest of the line.
        edits = [edit for edit in _edits(text, context) if not (edit[1] and context.rest.strip())]
        # Counting delimiters is cheap, and spares most parts a parse.
        if not (edits := [edit for edit in edits if check.imbalance(*edit) <= check.imbalance()]):
            reason = "brackets" if reason != "syntax" else reason
        elif found := _best(edits, context, whole=False):
            return found
        else:
            reason = "syntax"
    raise Dropped(reason)


def _edits(text: str, context: CursorContext) -> Iterator[tuple[str, int]]:
    """The text in place of each number of closers, the likeliest number first."""
    brought = count_brought(context.each_closer, text)
    for count in sorted(
        range(len(context.each_closer) + 1), key=lambda count: abs(count - brought - 0.1)
    ):
        replaced = "".join(context.each_closer[:count])
        # VS Code shows an edit only if what it replaces survives in it.
        if is_subsequence(replaced, text):
            yield _laid_out(text, replaced != context.closers, context), len(replaced)


def _laid_out(text: str, closers_follow: bool, context: CursorContext) -> str:
    if not closers_follow:
        return text if context.rest.strip() or not text.endswith("\n") else text.rstrip()
    if text.startswith("\n") and depth(text.rstrip().rpartition("\n")[2]) > depth(context.before):
        return (
            f"{text.rstrip()}\n{indentation(context.before)}"  # A body's closer gets its own line.
        )
    return text


def _best(
    edits: Iterable[tuple[str, int]], context: CursorContext, whole: bool = True
) -> Fit | None:
    """The first edit after which the document parses, or else the one that leaves it best."""
    check, harmless = context.check, list[tuple[str, int]]()
    likeliest: dict[str, tuple[str, int]] = {}
    for edit in edits:
        # Grammars have gaps, so only better balance can overrule the likeliest number of closers.
        first = likeliest.setdefault(edit[0].rstrip(), edit)
        doubted = first is not edit and (first in harmless or first[1] > edit[1])
        if doubted and check.imbalance(*first) <= check.imbalance(*edit):
            continue
        if check.is_harmless(*edit):
            harmless.append(edit)
            if check.verdict(*edit).soundness is check.best:
                break
    if not harmless:
        return None

    def damage(edit: tuple[str, int]) -> tuple[int, int]:
        soundness = check.verdict(*edit).soundness
        return -soundness, 0 if soundness >= Soundness.CLEAN else check.imbalance(*edit)

    edit = min(harmless, key=damage)
    return Fit(*edit, whole, check.is_sound(*edit), check.verdict(*edit).soundness)


def _thin_out(parts: list[str]) -> list[str]:
    """Each may cost a parse. A fault is mostly at the very end, or else anywhere."""
    shorter, step = parts[EVERY_CUT:], 1 + len(parts) // EVERY_CUT // 2
    return parts[:EVERY_CUT] + shorter[(len(shorter) - 1) % step :: step]


def _without_suffix(text: str, context: CursorContext) -> Iterator[str]:
    """The text less each end that the suffix begins with, shortest first; then all of it."""
    suffix = context.rest + context.below
    yield from (text[:end] for end in range(len(text)) if suffix.startswith(text[end:]))
    yield text


def _readings(
    answer: Candidate, texts: list[str], context: CursorContext
) -> Iterator[tuple[str, int]]:
    """Of a finished answer. What looks like a repeat of the suffix may be its own, like `)`."""
    if context.rest.strip():
        if answer.end in ("line", "scope"):  # The model broke the line, whatever follows.
            texts = [text for text in texts if answer.text[len(text) :].endswith(context.rest)]
        # It may also have met the rest of the line, and strayed from it again.
        meetings = re.finditer(f"(?={re.escape(context.rest[:MEETING_CHARS])})", answer.text)
        texts += [
            answer.text[: found.start()] for found in meetings if len(context.rest) >= MEETING_CHARS
        ]
        texts = [text for text in texts if not _strands_rest(text, context)]
    for text in list(dict.fromkeys(texts))[: 2 * EVERY_CUT]:
        if not text.strip():
            return
        for edit, replaced in _edits(text, context):
            ends_line = replaced == len(context.closers) and not context.rest.strip()
            yield edit.rstrip() if ends_line else edit, replaced


def _strands_rest(text: str, context: CursorContext) -> bool:
    """Whether the rest of the line would be left at the margin, in the midst of indented code."""
    return text.endswith("\n") and depth(context.before) > depth(context.rest) == 0


def _parts(answer: Candidate, text: str, context: CursorContext) -> Iterator[str]:
    """Leading parts that end at a natural boundary, longest first."""
    following = (answer.text[len(text) :] + answer.beyond + " ")[0]
    first_line = len(text.partition("\n")[0])
    whole_lines, finished = answer.end in ("budget", "repeat"), answer.end in FINISHED
    for end in range(len(text), 0, -1):
        pair = (text + following)[end - 1 : end + 1]
        if pair[1] == "\n" or (end == len(text) and finished and end > first_line):
            part = text[:end].rstrip()
        elif end > first_line or whole_lines or _UNNATURAL.fullmatch(pair):
            continue
        elif finished or text[:end].rstrip().endswith((")", "]", "}")):
            # What the space or the comma led to is not offered, so they would dangle.
            part = text[:end].rstrip(", \t" if finished else " \t")
        else:
            part = text[:end]
        if not part.strip():
            return
        if not (re.match(r"\w", context.rest) and re.search(r"\w$", part)):  # Words would merge.
            yield part
