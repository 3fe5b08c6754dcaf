"""The signatures of what the edited file imports."""

import os
from collections.abc import Iterator
from pathlib import Path

from fim_lsp.context.providers.import_paths import candidates
from fim_lsp.context.search import Found, Search
from fim_lsp.context.similar import words
from fim_lsp.syntax.outline import definitions
from fim_lsp.syntax.trees import parse, to_bytes

MAX_FILES = 12


def imported_definitions(search: Search) -> Iterator[Found]:
    """One passage for each file. Those that define names near the cursor come first."""
    near, scored = set(search.query), []
    for path, names in _imported_files(search).items():
        origin = search.access.origin_of(path)
        parsed = parse(origin.language, to_bytes(search.access.read(path)))
        found = definitions(parsed) if parsed else []
        chosen = [one for one in found if one.name in names | near] or found
        chosen.sort(key=lambda one: one.name not in near)
        text = "\n".join(one.signature for one in chosen)
        scored.append((len((names | {one.name for one in chosen}) & near), origin, text))
    scored.sort(key=lambda entry: -entry[0])
    return (search.found(origin, text) for _, origin, text in scored)


def _imported_files(search: Search) -> dict[Path, set[str]]:
    """Each with the words of the statements that import it."""
    own, access = search.context.document, search.access
    files: dict[Path, set[str]] = {}
    if own.path and access.root:
        for statement in search.context.imports:
            for path in candidates(own.language.name, statement, own.path, access.root):
                wanted = path != own.path and (path in files or len(files) < MAX_FILES)
                if wanted and os.path.isfile(path) and access.allows(access.origin_of(path)):
                    files[path] = files.get(path, set()) | words(statement)
    return files
