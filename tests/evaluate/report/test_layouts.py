import pytest

from fim_lsp.estimates import Estimate
from fim_lsp.evaluate.report.layouts import LayoutRun, advise
from fim_lsp.prompt.layouts import Arrangement


@pytest.mark.parametrize(
    ("ratios", "advice"),
    [
        ({Arrangement("spm-2"): (0.8, 1.01)}, "Keep your settings"),
        ({Arrangement("anchored", 4): (0.9, 0.95)}, 'Set layout = "anchored" and anchor_lines = 4'),
        (
            {Arrangement("psm"): (0.7, 0.8), Arrangement("spm-2"): (0.9, 0.95)},
            'Set layout = "spm-2"',
        ),
        ({Arrangement("psm"): (0.7, 0.8)}, "every key costs"),
    ],
)
def test_advice_needs_a_clear_gain_and_prefers_a_warm_cache(ratios, advice):
    found = [LayoutRun(s, None, Estimate(v, (0.5, high), 9)) for s, (v, high) in ratios.items()]
    assert advice in advise(found, Arrangement("anchored", 2))
