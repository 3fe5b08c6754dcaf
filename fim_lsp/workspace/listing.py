"""Lists a project's files. Callers must still ask the privacy gate about each one."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from fim_lsp.workspace.git import GitError, run_git
from fim_lsp.workspace.paths import decode_path, is_link

VENDORED = GitIgnoreSpec.from_lines(
    """.git/ vendor/ vendored/ _vendor/ third_party/ third-party/ thirdparty/ 3rdparty/ extern/
    node_modules/ bower_components/ site-packages/ .venv/ venv/ .yarn/ pods/ /deps/
    """.split()  # noqa: SIM905
)
# The names that git lists in a folder, each with the names below it.
Tree = dict[str, "Tree"]


def list_files(root: Path) -> Iterator[Path]:
    """Yields a folder's files by name, then those of each subfolder that is not vendored."""
    return _files(root, _git_tree(root))


def _files(folder: Path, tree: Tree) -> Iterator[Path]:
    paths = []
    with suppress(OSError):
        paths = [folder / name for name in sorted(tree or os.listdir(folder))]
    yield from filter(os.path.isfile, paths)
    for path in filter(os.path.isdir, paths):
        # The prefix keeps patterns that hold only at the root, such as /deps/, from matching.
        if not is_link(path) and not VENDORED.match_file(f"x/{path.name.lower()}/"):
            # Git does not look into submodules and nested clones, so each is asked on its own.
            nested = os.path.exists(path / ".git")
            yield from _files(path, _git_tree(path) if nested else tree.get(path.name, {}))


def _git_tree(folder: Path) -> Tree:
    """Returns the tracked and untracked files, or an empty tree where git cannot list them."""
    tree: Tree = {}
    with suppress(GitError):
        listed = run_git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in decode_path(listed).split("\0"):
            node = tree
            for part in PurePosixPath(name).parts:
                node = node.setdefault(part, {})
    return tree
