import pytest

from fim_lsp.evaluate.prompts import Style
from fim_lsp.evaluate.report.layouts import LayoutRun, advise
from fim_lsp.evaluate.stats import Estimate


@pytest.mark.parametrize(
    ("ratios", "advice"),
    [
        ({Style("spm-2", True): (0.8, 1.01)}, "Keep your settings"),
        ({Style("anchored", True, 4): (0.9, 0.95)}, 'Set layout = "anchored" and anchor_lines = 4'),
        (
            {Style("psm", True): (0.7, 0.8), Style("spm-2", True): (0.9, 0.95)},
            'Set layout = "spm-2"',
        ),
        ({Style("psm", True): (0.7, 0.8)}, "every key costs"),
    ],
)
def test_advice_needs_a_clear_gain_and_prefers_a_warm_cache(ratios, advice):
    found = [LayoutRun(s, None, Estimate(v, (0.5, high), 9)) for s, (v, high) in ratios.items()]
    assert advice in advise(found, Style("anchored", True, 2))
