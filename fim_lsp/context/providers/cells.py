"""The cells above the edited one in its notebook, nearest first."""

from collections.abc import Iterator

from fim_lsp.context.search import Found, Search
from fim_lsp.prompt.hole import Passage


def earlier_cells(search: Search) -> Iterator[Found]:
    own, access = search.context.document, search.access
    cells = [one for one in access.documents if own.notebook and one.notebook == own.notebook]
    index = next((i for i, cell in enumerate(cells) if cell.uri == own.uri), 0)
    for number, cell in reversed(list(enumerate(cells[:index], 1))):
        if cell.language is own.language and access.allows(cell.origin):
            text = access.masked_text(cell)[-search.passage_chars :]
            yield Passage(f"cell {number}", text), cell.origin
