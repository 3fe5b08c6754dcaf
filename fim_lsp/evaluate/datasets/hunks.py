"""Turns two versions of a file into examples, with diff-match-patch's line diff."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from fim_lsp.evaluate.datasets.real_fim import Example
from fim_lsp.evaluate.datasets.sources import LeftOut

# The diff takes quadratic time, and a larger change was hardly typed by hand.
MAX_CHANGED_LINES = 2000
# `splitlines` would also break at form feeds and U+2028.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def examples(old: str, new: str) -> Iterator[Example]:
    """Yields an example for each run of changed lines, with the rest of the new file around it."""
    from diff_match_patch import diff_match_patch  # type: ignore[import-untyped]

    old_lines, new_lines = _LINE.findall(old), _LINE.findall(new)
    differ = diff_match_patch()
    differ.Diff_Timeout = 0  # Otherwise the examples would depend on the machine's speed.
    before, after, _ = differ.diff_linesToChars(_plain(old_lines), _plain(new_lines))
    common = (Counter(before) & Counter(after)).total()
    if len(before) + len(after) - 2 * common > MAX_CHANGED_LINES:
        raise LeftOut("rewritten")
    old_at = new_at = 0
    diff = differ.diff_main(before, after, False)
    for same, steps in groupby(diff, key=lambda step: step[0] == differ.DIFF_EQUAL):
        old_start, new_start = old_at, new_at
        for operation, lines in steps:
            old_at += len(lines) * (operation != differ.DIFF_INSERT)
            new_at += len(lines) * (operation != differ.DIFF_DELETE)
        if not same and (middle := "".join(new_lines[new_start:new_at])).strip():
            yield Example(
                prompt="".join(new_lines[:new_start]),
                canonical_solution=middle,
                suffix="".join(new_lines[new_at:]),
                to_remove="".join(old_lines[old_start:old_at]) or None,
            )


def _plain(lines: list[str]) -> str:
    """Normalizes line ends and the BOM, so that a change to them does not count as an edit."""
    return "".join(line.rstrip("\r\n") + "\n" for line in lines).removeprefix("\ufeff")
