"""A small form of `benchmarks.survival`: our own files, and samples of the other languages."""

import json.decoder
import random
from collections import Counter
from pathlib import Path

import numpy
import pytest

from fim_lsp.syntax.languages import LANGUAGES
from tests.suggest.survival import File

REPOSITORY = Path(__file__).parents[2]
OWN = {
    "a.ts": "editors/vscode/src/programs.ts",
    "a.js": "editors/vscode/scripts/build.mjs",
    "a.json": "editors/vscode/package.json",
    "a.lua": "editors/nvim/lua/fim-lsp/offer.lua",
    "a.sh": ".ci/run",
    "a.toml": "pyproject.toml",
    "a.md": "README.md",
}
PATHS = {
    "a.py": Path(json.decoder.__file__),
    "a.c": Path(numpy.get_include(), "numpy/npy_3kcompat.h"),
    **{name: REPOSITORY / path for name, path in OWN.items()},
    **{path.name: path for path in Path(__file__).with_name("samples").iterdir()},
}
FILES = [File(name, path.read_text(encoding="utf-8")) for name, path in sorted(PATHS.items())]


def test_every_grammar_has_a_file():
    assert {file.language for file in FILES} == {one for one in LANGUAGES if one.grammar}


@pytest.mark.parametrize("statement", [False, True], ids=["line", "statement"])
def test_the_true_rest_survives_with_closers_and_without(statement):
    rng, verdicts = random.Random(0), {False: Counter(), True: Counter()}
    for file in FILES:
        for place in file.places(rng, statement, 20):
            invoked = rng.random() < 0.25
            for closers in {False, bool(place.closers)}:
                verdicts[closers][place.verdict(place.accept(closers, invoked), closers)] += 1
    for counts in verdicts.values():
        assert counts.total() > 150
        assert counts["survived"] >= 0.98 * counts.total(), counts
        assert not counts["stray closer"]


@pytest.mark.parametrize("file", [f for f in FILES if f.parses(f.text)], ids=lambda f: f.name)
def test_no_offer_breaks_a_file_that_parsed(file):
    rng = random.Random(0)
    results = [result for _ in range(25) if (result := file.nonsense(rng))]
    assert results
    assert all(map(file.parses, results))
