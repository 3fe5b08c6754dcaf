"""Passages of the other open files."""

from collections.abc import Iterator

from fim_lsp.context.search import Found, Search
from fim_lsp.context.similar import lines_around, most_alike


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
        for match in most_alike([text], search.query, search.passage_chars)[:1]
    ]
    scored.sort(key=lambda entry: (entry[0], entry[1].path), reverse=True)
    return (search.found(file.origin, match.text) for match, file in scored)
