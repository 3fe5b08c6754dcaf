import itertools
import random

import pytest

from fim_lsp.estimates import Ratio, pass_at_k
from fim_lsp.evaluate.datasets.rows import choose


@pytest.mark.parametrize(("samples", "passed", "k"), [(5, 2, 1), (6, 1, 3), (7, 0, 4), (6, 4, 3)])
def test_pass_at_k_is_the_share_of_subsets_with_a_pass(samples, passed, k):
    subsets = list(itertools.combinations(range(samples), k))
    expected = sum(min(subset) < passed for subset in subsets) / len(subsets)
    assert pass_at_k(samples, passed, k) == pytest.approx(expected)


def ratio(rows):
    result = Ratio()
    for row in rows:
        result.add(*row)
    return result


def test_a_share_of_independent_rows_gets_wilsons_interval():
    share = ratio((str(i), i < 8) for i in range(20)).share()
    assert share.value == 0.4
    assert share.interval == pytest.approx((0.219, 0.613), abs=0.01)


def test_copies_of_a_row_do_not_narrow_the_interval():
    rows = [(str(i), i % 3 == 0) for i in range(30)]
    assert ratio(rows * 10).share().interval == pytest.approx(
        ratio(rows).share().interval, abs=0.01
    )


def test_no_passes_is_no_certainty():
    low, high = ratio((str(i), 0) for i in range(10)).share().interval
    assert low == 0 and high > 0.25


def test_a_ratio_is_pooled_and_too_few_groups_give_no_interval():
    mean = ratio([("a", 1, 1), ("b", 1, 9)]).mean()
    assert (mean.value, mean.interval) == (0.2, None)


def test_the_interval_covers_the_truth_19_times_in_20_though_groups_are_alike():
    draws, covered = random.Random(0), 0
    for _ in range(1000):
        rows = []
        for group in range(20):
            level = draws.gauss(1, 0.2)
            rows += [(str(group), level * n, n) for n in draws.choices(range(5, 50), k=4)]
        low, high = ratio(rows).mean().interval
        covered += low <= 1 <= high
    assert 925 <= covered <= 975


def test_a_larger_sample_includes_the_smaller():
    small, large = choose(100, 10, 3), choose(100, 40, 3)
    assert (sum(small), sum(large)) == (10, 40)
    assert all(b for a, b in zip(small, large, strict=True) if a)
    assert small != choose(100, 10, 4)
