"""The prompt that a key at a new place gets, for those who measure a model without an editor."""

from fim_lsp.context.cursor import CursorContext
from fim_lsp.context.layers import Layers
from fim_lsp.context.sizes import Sizes
from fim_lsp.context.window_cache import CHARS_PER_TOKEN
from fim_lsp.prompt.hole import Hole
from fim_lsp.prompt.layouts import Arrangement
from fim_lsp.settings import Settings
from fim_lsp.syntax.excerpts import Excerpt
from fim_lsp.workspace.documents import Snapshot


def local_context(snapshot: Snapshot, excerpt: Excerpt | None = None) -> CursorContext:
    """Nothing is masked, so it is only for our own text, or what the gate has let through."""
    return CursorContext(snapshot, excerpt, lambda one: one.document.text)


def served_hole(context: CursorContext, arrangement: Arrangement, tokens: int) -> Hole:
    """The size is given, since the server's own depends on the machine's speed."""
    settings = Settings(layout=arrangement.layout, anchor_lines=arrangement.anchor_lines)
    sizes = Sizes(tokens, tokens, tokens, tokens, seconds_to_full=0, layered=False)
    return Layers(settings, sizes, CHARS_PER_TOKEN).flat(context, tokens).hole(context)
