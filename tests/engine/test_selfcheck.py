"""The self-check's rule, on scripted losses."""

import random
from functools import cache

import pytest

from fim_lsp.engine.selfcheck import Loss, judge
from fim_lsp.prompt.layouts import ARRANGEMENTS, DEFAULT, PSM, Arrangement

HOLES = 12
LINE, SPM_1, SPM_2 = Arrangement("anchored", 0), Arrangement("spm-1"), Arrangement("spm-2")


def model(nats, others=30, end=0.1, noise=0.1, seed=0):
    """`nats` has the usual loss of a middle in each arrangement."""
    chance = random.Random(seed)

    @cache
    def measure(arrangement, hole):
        return Loss(nats.get(arrangement, others) * chance.lognormvariate(0, noise), end, 16)

    return measure


@pytest.mark.parametrize(
    ("nats", "chosen"),
    [
        ({DEFAULT: 2}, DEFAULT),
        ({DEFAULT: 3, PSM: 2, SPM_2: 1}, DEFAULT),  # Surely worse, but not by much.
        ({DEFAULT: 5, PSM: 1, SPM_2: 2, LINE: 1.5}, LINE),  # It fills in, but is clearly worse.
        ({PSM: 1, SPM_2: 2}, SPM_2),
        ({PSM: 1, SPM_2: 2, SPM_1: 1}, SPM_2),
        ({PSM: 1, SPM_1: 2}, SPM_1),
        ({SPM_1: 2}, SPM_1),  # PSM is no better than the default.
        ({PSM: 1}, PSM),
        ({PSM: 1, SPM_2: 12}, PSM),  # To beat a useless default is not enough.
        ({PSM: 1, SPM_2: 5}, PSM),
    ],
)
def test_the_default_gives_way_to_a_warm_layout_and_last_to_psm(nats, chosen):
    found = judge(model(nats), HOLES)
    assert (found.arrangement, found.fills_in) == (chosen, True)


def test_a_model_cannot_fill_in_if_it_misses_the_text_or_never_stops():
    lost, endless = judge(model({}), HOLES), judge(model({}, others=2, end=12), HOLES)
    assert (lost.arrangement, lost.fills_in, lost.written) == (DEFAULT, False, 0)
    assert (endless.arrangement, endless.fills_in, endless.written) == (DEFAULT, False, HOLES)


def test_noise_alone_changes_no_layout():
    found = {judge(model({}, others=3, noise=0.7, seed=seed), HOLES) for seed in range(300)}
    assert {(one.arrangement, one.fills_in) for one in found} == {(DEFAULT, True)}


@pytest.mark.parametrize(
    ("nats", "prompts"),
    [
        ({DEFAULT: 2, PSM: 2}, HOLES),
        ({DEFAULT: 3.7, PSM: 2}, 2 * HOLES),
        ({PSM: 2}, len(ARRANGEMENTS) * HOLES),
    ],
)
def test_it_measures_only_until_the_answer_is_plain(nats, prompts):
    judge(measure := model(nats), HOLES)
    assert measure.cache_info().currsize == prompts
