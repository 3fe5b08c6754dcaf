"""Retypes lines of real files key by key, in an editor that closes brackets."""

import asyncio
import random
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from fim_lsp.common import common_start
from fim_lsp.errors import UserError
from fim_lsp.syntax.closers import is_subsequence
from fim_lsp.syntax.nesting import Nesting, scan
from fim_lsp.syntax.stopping import indentation
from fim_lsp.workspace.documents import Document, Edit
from fim_lsp.workspace.files import read_document

KEY_SECONDS = 0.1
LINES_PER_SITE = 2


class Completer(Protocol):
    async def suggest(self, document: Document, cursor: int) -> Edit | None: ...


@dataclass(frozen=True)
class Site:
    """Lines that are taken out and typed again."""

    document: Document
    row: int

    def keys(self) -> Iterator[tuple[Document, int, str]]:
        """Yields the document and the cursor before each key, with the line being typed."""
        whole = self.document
        # The URI is new, since removing lines from an open document would suppress suggestions.
        uri, lines = f"{whole.uri}#{self.row}", whole.text.split("\n")
        below = "".join(f"\n{line}" for line in lines[self.row + LINES_PER_SITE :])
        for row in range(self.row, self.row + LINES_PER_SITE):
            line, above = lines[row].rstrip(), "".join(f"{line}\n" for line in lines[:row])
            for column in range(len(indentation(line)), len(line)):
                closers = scan(line[:column], whole.language).owed
                text = above + line[:column] + closers + below
                document = Document(uri, whole.language, text, path=whole.path)
                yield document, len(above) + column, line


@dataclass
class Result:
    # These are waits in milliseconds: `jumps` for the first key at a site, `waits` for the rest.
    jumps: list[float] = field(default_factory=list)
    waits: list[float] = field(default_factory=list)
    presses: int = 0
    wrong: int = 0

    def figures(self) -> dict[str, float]:
        keys = len(self.jumps) + len(self.waits)
        figures = {
            "keys": keys,
            "key_mean_ms": statistics.mean(self.waits),
            "key_p50_ms": statistics.median(self.waits),
            "key_p95_ms": statistics.quantiles(self.waits, n=20, method="inclusive")[-1],
            "jump_p50_ms": statistics.median(self.jumps),
            "keys_saved_pct": 100 * (1 - self.presses / keys),
            "wrong_offer_pct": 100 * self.wrong / keys,
        }
        return {name: round(value, 1) for name, value in figures.items()}


def choose_sites(files: Sequence[Path], count: int, seed: int) -> list[Site]:
    """Spreads the sites over as many files as possible, and reads no more files than that."""
    rng, choices = random.Random(seed), []
    for path in rng.sample(sorted(files), len(files)):
        try:
            document = read_document(path)
        except UserError:
            if len(files) == 1:
                raise
            continue
        plain = [_is_statement(line, document) for line in document.text.split("\n")]
        starts = range(len(plain) - LINES_PER_SITE + 1)
        rows = [row for row in starts if all(plain[row : row + LINES_PER_SITE])]
        if rows:
            choices.append([Site(document, r) for r in rng.sample(rows, min(count, len(rows)))])
        if len(choices) == count:
            break
    return [of_file[i] for i in range(count) for of_file in choices if i < len(of_file)][:count]


def _is_statement(line: str, document: Document) -> bool:
    if not 10 <= len(line.strip()) <= 80 or not line.strip()[0].isalpha():
        return False
    return ("=" in line or "(" in line) and scan(line, document.language) == Nesting()


def gain(edit: Edit, document: Document, cursor: int, line: str) -> int | None:
    """Counts the keys that accepting the edit's first line would save, or None if it is wrong."""
    start = document.text.rfind("\n", 0, cursor) + 1
    result = edit.applied_to(document.text)[start:].partition("\n")[0]
    if result.rstrip() == line:
        return start + len(line) - cursor
    right = min(common_start(result, line), edit.start + len(edit.text) - start)
    fits = is_subsequence(result[right:], scan(line[:right], document.language).owed)
    return start + right - cursor if fits and start + right > cursor else None


async def retype(
    completer: Completer, sites: Sequence[Site], progress: Callable[[float], None]
) -> Result:
    """Times every key, including those that accepting a suggestion would have saved."""
    result = Result()
    for done, site in enumerate(sites):
        keys, spared = list(site.keys()), 0
        for i, (document, cursor, line) in enumerate(keys):
            start = time.perf_counter()
            edit = await completer.suggest(document, cursor)
            wait = time.perf_counter() - start
            (result.waits if i else result.jumps).append(1000 * wait)
            gained = gain(edit, document, cursor, line) if edit else 0
            result.wrong += gained is None
            if not spared:
                result.presses, spared = result.presses + 1, max(gained or 0, 1)
            spared -= 1
            progress((done + i / len(keys)) / len(sites))
            await asyncio.sleep(KEY_SECONDS - wait)
    return result
