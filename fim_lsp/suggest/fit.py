"""Finds the longest part of an answer that can be accepted without damage."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fim_lsp.engine.interface import FINISHED, Candidate
from fim_lsp.suggest.filters import FILTERS
from fim_lsp.suggest.reasons import Dropped
from fim_lsp.suggest.site import Site
from fim_lsp.syntax.nesting import Nesting, is_subsequence, scan
from fim_lsp.syntax.reach import depth
from fim_lsp.syntax.soundness import Soundness

EVERY_CUT = 8
MEETING_CHARS = 4
_WHY_EMPTY = {
    "unsure": "unsure",
    "deadline": "unsure",
    "budget": "unfinished",
    "repeat": "loop",
    "suffix": "repeats-suffix",
}
# Inside a word or an operator, or right after a backslash.
_UNNATURAL = re.compile(r"\w\w|[-+*/%=<>!&|^:.]{2}|\\.")


@dataclass(frozen=True)
class Fit:
    text: str
    # How many of the closers right of the cursor the text brings itself.
    consumed: int
    # The model ended here; nothing was cut but a repeat of the suffix.
    whole: bool
    # The code at the cursor is then known to parse; and how well all of the document does.
    sound: bool
    soundness: Soundness = Soundness.BROKEN_HERE


def fit(answer: Candidate, site: Site) -> Fit:
    for clean in FILTERS:
        answer = clean(answer, site)
    reason = _WHY_EMPTY.get(answer.end, "nothing-missing")
    texts = list(_without_suffix(answer.text, site))
    joined = texts[0]
    if answer.text.strip() and not joined.strip():
        reason = "repeats-suffix"
    if answer.end in FINISHED and (found := _whole(answer, texts, site)):
        return found
    for text in _thin_out(list(_parts(answer, joined, site))):
        consumed = _balance(text, site)
        # Past the closers, a part would run into the rest of the line.
        if consumed is None or (consumed and site.rest.strip()):
            reason = "brackets" if reason != "syntax" else reason
        elif found := _judge(text, consumed, False, site):
            return found
        else:
            reason = "syntax"
    raise Dropped(reason)


def _thin_out(parts: list[str]) -> list[str]:
    """Each may cost a parse. A fault is mostly at the very end, or else anywhere."""
    shorter, step = parts[EVERY_CUT:], 1 + len(parts) // EVERY_CUT // 2
    return parts[:EVERY_CUT] + shorter[(len(shorter) - 1) % step :: step]


def _without_suffix(text: str, site: Site) -> Iterator[str]:
    """The text less each end that the suffix begins with, shortest first; then all of it."""
    suffixes = [site.closers[k:] + site.rest + site.below for k in range(len(site.closers) + 1)]
    for end in range(len(text)):
        # The model was not shown the closers, so it may have written the first k earlier on.
        starts = (k for k, suffix in enumerate(suffixes) if suffix.startswith(text[end:]))
        if any(not k or (_balance(text[:end], site) or 0) >= k for k in starts):
            yield text[:end]
    yield text


def _whole(answer: Candidate, texts: list[str], site: Site) -> Fit | None:
    """A finished answer. What looks like a repeat of the suffix may be its own, like `)`."""
    if not site.rest.strip():
        texts = [text.rstrip() for text in texts]
    else:
        if answer.end in ("line", "scope"):  # The model broke the line, whatever follows.
            texts = [text for text in texts if answer.text[len(text) :].endswith(site.rest)]
        # It may also have met the rest of the line, and strayed from it again.
        meetings = re.finditer(f"(?={re.escape(site.rest[:MEETING_CHARS])})", answer.text)
        texts += [
            answer.text[: found.start()] for found in meetings if len(site.rest) >= MEETING_CHARS
        ]
        texts = [text for text in texts if not _strands_rest(text, site)]
    fits = []
    for text in list(dict.fromkeys(texts))[: 2 * EVERY_CUT]:
        if not text.strip():
            break
        consumed = _balance(text, site)
        found = _judge(text, consumed or 0, True, site)
        # Where the grammar and the count of brackets disagree, the grammar knows better.
        if found and found.sound:
            return found
        if found and consumed is not None:
            fits.append(found)
    return fits[0] if fits else None


def _strands_rest(text: str, site: Site) -> bool:
    """Whether the rest of the line would be left at the margin, in the midst of indented code."""
    return text.endswith("\n") and depth(site.before) > depth(site.rest) == 0


def _parts(answer: Candidate, text: str, site: Site) -> Iterator[str]:
    """Leading parts that end at a natural boundary, longest first."""
    following = (answer.text[len(text) :] + answer.beyond + " ")[0]
    first_line = len(text.partition("\n")[0])
    whole_lines = answer.end in ("budget", "repeat")
    for end in range(len(text), 0, -1):
        pair = (text + following)[end - 1 : end + 1]
        if pair[1] == "\n" or (end == len(text) and answer.end in FINISHED and end > first_line):
            part = text[:end].rstrip()
        elif end <= first_line and not whole_lines and not _UNNATURAL.fullmatch(pair):
            part = text[:end]
        else:
            continue
        if not part.strip():
            return
        if not (re.match(r"\w", site.rest) and re.search(r"\w$", part)):  # Words would merge.
            yield part


def _balance(text: str, site: Site) -> int | None:
    """How many closers the text replaces; None if brackets or quotes get worse however many."""

    def line_end(inserted: str) -> Nesting:
        return scan(f"{inserted}{site.rest}\n", site.language, site.nesting)

    def beyond(state: Nesting) -> Nesting:
        return scan(site.below[1:], site.language, Nesting(state.brackets, state.quote))

    def harmless(new: Nesting) -> bool:
        if new.mistakes > old.mistakes or new.quote not in ("", old.quote):
            return False
        if new.quote != old.quote or new.brackets == old.brackets:
            return True
        # Brackets further down must keep their partners, even those that lie out of sight.
        was, then = beyond(old), beyond(new)
        only_closes = old.brackets.startswith(new.brackets)
        partnered = then.mistakes <= was.mistakes if only_closes else then.mistakes == was.mistakes
        return partnered and len(then.brackets) <= len(was.brackets)

    old = line_end(site.closers)
    options = []
    for consumed in range(len(site.closers) + 1):
        new = line_end(text + site.closers[consumed:])
        if is_subsequence(site.closers[:consumed], text) and harmless(new):
            options.append((new.mistakes + len(new.brackets), new.oddities, consumed))
    return min(options)[2] if options else None


def _judge(text: str, consumed: int, whole: bool, site: Site) -> Fit | None:
    if site.judge is None:
        return Fit(text, consumed, whole, sound=False)
    soundness = site.judge.after(text, consumed)
    if soundness < site.judge.now:
        return None
    return Fit(text, consumed, whole, soundness >= site.judge.good, soundness)
