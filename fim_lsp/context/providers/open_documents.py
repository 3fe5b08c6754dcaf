"""Providers that read the other open documents."""

from collections.abc import Iterator

from fim_lsp.context.search import Found, Search
from fim_lsp.context.similar import lines_around, most_similar
from fim_lsp.prompt.hole import Passage


def earlier_cells(search: Search) -> Iterator[Found]:
    """The cells above the edited one in its notebook, the nearest first."""
    own, access = search.context.document, search.access
    cells = [one for one in access.documents if own.notebook and one.notebook == own.notebook]
    index = next((i for i, cell in enumerate(cells) if cell.uri == own.uri), 0)
    for number, cell in reversed(list(enumerate(cells[:index], 1))):
        if cell.language is own.language and access.allows(cell.origin):
            text = access.masked_text(cell)[-search.passage_chars :]
            yield Passage(f"cell {number}", text), cell.origin


def recent_edits(search: Search) -> Iterator[Found]:
    """The lines around the last edit in each file, the latest first."""
    for file, text in search.open_files:
        if file.edited_at is not None:
            yield search.found(file.origin, lines_around(text, file.edited_at, 3))


def similar_passages(search: Search) -> Iterator[Found]:
    """The passage of each file that is most like the lines at the cursor, the best first."""
    scored = [
        (match, file)
        for file, text in search.open_files
        for match in most_similar([text], search.query, search.passage_chars)[:1]
    ]
    scored.sort(key=lambda entry: (entry[0], entry[1].path), reverse=True)
    return (search.found(file.origin, match.text) for match, file in scored)
