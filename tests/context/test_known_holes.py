import re
from dataclasses import replace

import pytest

from fim_lsp.context.known_holes import FILES, known_holes
from fim_lsp.context.sizes import FIRST_LATENCIES, MIN_PAUSED
from fim_lsp.prompt.layouts import ARRANGEMENTS
from tests.suggest.scripted import Scripted, ask, snapshot

each_hole = pytest.mark.parametrize(("name", "known"), [*zip(FILES, known_holes(), strict=True)])


@each_hole
def test_the_prompt_is_the_one_that_a_key_gets(name, known, tmp_path):
    engine = Scripted("x")
    engine.info = replace(engine.info, prompt_token_ms=FIRST_LATENCIES * 150 / MIN_PAUSED)
    key = snapshot(re.sub("«.*»", "▮", FILES[name]), tmp_path / name)
    at = list(FILES).index(name) % len(ARRANGEMENTS)
    ask(engine, key, **vars(ARRANGEMENTS[at]))
    assert engine.tasks[0].hole == known.holes[at]
    assert known.holes[at].frame.path == name


@each_hole
def test_the_middle_has_a_name_that_only_the_suffix_tells(name, known):
    for hole in known.holes:
        word = re.search(r"\w*$", hole.tail)[0] + re.match(r"\w+", known.middle)[0]
        assert word in hole.frame.suffix
        assert word not in hole.frame.head + hole.tail
