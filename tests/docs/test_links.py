"""Links, and the paths of the repository that the docs name."""

import re
import subprocess
from fnmatch import fnmatch
from itertools import pairwise
from urllib.parse import urlsplit

import pytest

from tests.docs.pages import PAGES, ROOT, shell_lines, spans, tokens

FOLDERS = r"(\.ci|benchmarks|docs|editors|examples|fim_lsp|lua|models|plugin|tests)/"
SOURCE = r"[\w/]+\.(py|lua|ts)$"
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    """GitHub makes an anchor by dropping a heading's punctuation, and joining its words."""
    headings = (b.content for a, b in pairwise(tokens(page)) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    def resolves(url):
        target = (page.parent / url.path).resolve() if url.path else page
        return target.exists() and (not url.fragment or url.fragment in anchors(target))

    links = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    relative = (url for url in map(urlsplit, filter(None, links)) if not url.scheme)
    assert [url.geturl() for url in relative if not resolves(url)] == []


@pytest.fixture(scope="module")
def files():
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    return subprocess.check_output(command, cwd=ROOT, text=True).splitlines()


@each_page
def test_named_paths_exist(page, files):
    def is_ours(word):
        # Other pages name source files of the user's projects, too.
        bare_names_count = page.name == "architecture.md"
        is_source = re.match(SOURCE, word) and ("/" in word or bare_names_count)
        return is_source or re.match(FOLDERS, word)

    def exists(word):
        """A path may start anywhere, as `suggest/suggester.py` does."""
        path = word.partition(":")[0].rstrip("/")
        return any(fnmatch(f"/{file}/", f"*/{path}/*") for file in files)

    texts = (text for source, text in spans() + shell_lines() if source == page)
    words = {word for text in texts for word in text.split()}
    assert sorted(word for word in words if is_ours(word) and not exists(word)) == []
