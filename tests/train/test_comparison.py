import pytest

from fim_lsp.evaluate.model import Score
from fim_lsp.train.comparison import Scores, compare
from fim_lsp.train.split import HeldOutHole


def scores(infill, exact=0.5, plain=10.0, count=20):
    """Each figure is one for all holes, or a list that repeats."""

    def of(value, n):
        return value[n % len(value)] if isinstance(value, list) else value

    return [
        Scores(Score(of(infill, n), 10, 3, False), exact, Score(plain, 30, 10, False))
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("after", "objection"),
    [
        (scores([3.0, 3.5]), None),
        (scores([1.0, 6.5]), "not clearly lower"),
        (scores(3.0, exact=0.4), "right less often"),
        (scores(3.0, plain=12.0), "left to right"),
        (scores(3.0, count=3), "too little"),
    ],
)
def test_only_a_better_model_is_recommended(after, objection):
    holes = [HeldOutHole(str(n), "", "", "") for n in range(len(after))]
    proof = compare(holes, scores(4.0, count=len(after)), after)
    assert proof.perplexity.before == pytest.approx(1.4918, abs=1e-4)
    assert objection in proof.objection if objection else proof.objection is None
