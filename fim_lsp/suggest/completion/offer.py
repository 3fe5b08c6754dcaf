"""A suggestion that outlives its request, so that typing through it costs no model work."""

from dataclasses import dataclass

from fim_lsp.context.cursor import CursorContext
from fim_lsp.suggest.postprocess.fit import Fit
from fim_lsp.syntax.closers import is_subsequence, split_closers
from fim_lsp.workspace.documents import Edit, Snapshot


@dataclass(frozen=True)
class Offer:
    uri: str
    # Accepting turns the document into `before + middle + after`.
    before: str
    middle: str
    after: str
    fit: Fit

    @classmethod
    def of(cls, fit: Fit, context: CursorContext) -> "Offer":
        document, cursor = context.snapshot.document, context.snapshot.cursor
        middle = fit.text + context.closers[fit.consumed :]
        return cls(
            document.uri, document.text[:cursor], middle, document.text[context.suffix_start :], fit
        )

    def edit(self, snapshot: Snapshot) -> Edit | None:
        """What is left to accept, if all that happened since is typing a part of it."""
        text, cursor = snapshot.document.text, snapshot.cursor
        gap_end = len(text) - len(self.after)
        if snapshot.document.uri != self.uri or not len(self.before) <= cursor <= gap_end:
            return None
        typed, gap = text[len(self.before) : cursor], text[cursor:gap_end]
        left = self.middle[len(typed) :]
        # The gap holds what the editor closed by itself.
        closers = split_closers(gap)
        if not self.middle.startswith(typed) or "".join(closers) != gap:
            return None
        if not is_subsequence(gap, left):
            return None
        new = left
        while closers and new.endswith(closers[-1]):
            new = new.removesuffix(closers.pop())
        # Spaces alone are worth a key only before a closer, as in `{{ name }}`.
        if (
            not new
            or not left.strip()
            or not (text.startswith(self.before) and text.endswith(self.after))
        ):
            return None
        return Edit(cursor, cursor + len("".join(closers)), new)
