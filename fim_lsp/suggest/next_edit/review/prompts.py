"""The small prompt that shows the model a candidate's place, after the user's last edits."""

from itertools import islice

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.providers.last_edits import last_edits
from fim_lsp.context.search import Search
from fim_lsp.engine.interface import Request
from fim_lsp.prompt.hole import Budget, Frame, Hole, Layout
from fim_lsp.suggest.next_edit.candidate import Candidate
from fim_lsp.suggest.next_edit.review.opinions import question, request_for
from fim_lsp.suggest.next_edit.tokens import line_start
from fim_lsp.text.masks import HIDDEN
from fim_lsp.workspace.access import Access
from fim_lsp.workspace.documents import Snapshot
from fim_lsp.workspace.gate import Origin
from fim_lsp.workspace.history import Change
from fim_lsp.workspace.secret_spans import SpanInText, hide_once
from fim_lsp.workspace.symbols.index import SymbolIndex

# Two cores read this in less than a second, at the default model's cost.
BUDGET = Budget(head=64, suffix=16, passages=80)
PASSAGE_CHARS, MAX_PASSAGES = 220, 3
# No more than this on either side of the place goes to the engine.
NEAR_CHARS, TAIL_CHARS = 600, 120


def request_about(
    candidate: Candidate,
    access: Access,
    index: SymbolIndex,
    history: tuple[Change, ...],
    mask: bool,
    layout: Layout,
) -> tuple[Request, set[Origin]] | None:
    """The request, and where its texts come from. None if the edit itself touches a secret."""
    document, edit = candidate.document, candidate.edit
    shown = hide_once(document.origin, document.text) if mask else document.text
    # The new text is not masked, and may carry a secret over from the old one or from elsewhere.
    new = edit.applied_to(document.text), edit.start, edit.start + len(edit.text)
    brings_secret = mask and SpanInText.at(document.origin, *new).touches_secret
    if brings_secret or HIDDEN in shown[edit.start : edit.end]:
        return None
    context = CursorContext(Snapshot(document, edit.start), None)
    found = list(
        islice(last_edits(Search(context, access, PASSAGE_CHARS, index, history)), MAX_PASSAGES)
    )
    prefix, suffix, texts = question(candidate, shown)
    # Only the tail is healed, and a token may span a line break.
    anchor = max(line_start(prefix, len(prefix)) - 1, len(prefix) - TAIL_CHARS, 0)
    frame = Frame(
        prefix[max(0, anchor - NEAR_CHARS) : anchor],
        suffix[:NEAR_CHARS],
        BUDGET,
        layout,
        path=document.path.name if document.path else "",
        passages=tuple(passage for passage, _ in found),
        comment=(*document.language.comments, "#")[0].strip(),
    )
    sources = {document.origin, *(origin for _, origin in found)}
    return request_for(Hole(frame, prefix[anchor:]), texts), sources
