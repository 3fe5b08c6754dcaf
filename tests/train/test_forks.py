"""Forked rows: each branch is a true PSM prompt, which cannot see its own answer."""

from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fim_lsp.evaluate.folder import Source
from fim_lsp.train.forks import Forker, with_forks
from fim_lsp.train.transform import Row
from tests.tools import needs_module
from tests.train.test_transform import BYTES, EOT, FAMILY, MID, PRE, REAL, SUF, pieces, texts


def fork(text, context, seed=0):
    forker = Forker(BYTES, FAMILY, BYTES.controls[EOT], context)
    (row,) = forker.rows([Source("a.py", "python", text)], seed)
    return row


def reaches(row, place):
    """All tokens that can change this one's prediction, however indirectly."""
    found, waiting = set(), [place]
    while waiting:
        if (one := waiting.pop()) not in found:
            found.add(one)
            run, sees = next(pair for pair in row.runs if one in pair[0])
            waiting += [*sees, *range(run.start, one)]
    return sorted(found, key=row.positions.__getitem__)


@settings(max_examples=60)
@given(texts, st.integers(32, 160), st.integers(0, 99))
def test_each_branch_is_a_hole_in_the_text(text, context, seed):
    row = fork(text, context, seed)
    assert len(row.tokens) == len(row.loss) == len(row.positions) == context
    assert row.branches
    for branch in row.branches:
        places = reaches(row, branch.middle_sentinel)
        (prompt,) = pieces(BYTES, [row.tokens[place] for place in places])
        assert list(prompt) == [PRE, SUF, MID]
        assert prompt[PRE] + bytes([branch.first]) in text.encode()
        assert prompt[SUF] in text.encode()
        assert row.tokens[branch.suffix_sentinel] == BYTES.controls[SUF]
        assert places[places.index(branch.suffix_sentinel) - 1] == branch.prefix_end


def test_forks_come_first_and_then_now_and_again():
    mixed = "".join(islice(with_forks(iter("." * 99), iter("f" * 99), 3), 16))
    assert mixed == "fff....f......f."


@pytest.mark.slow
def test_a_branch_has_the_loss_of_its_own_prompt_and_leaves_plain_rows_alone():
    torch = needs_module("torch")
    import transformers

    from fim_lsp.train.loss import Loss

    torch.manual_seed(0)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    config = transformers.LlamaConfig(
        **shape, vocab_size=260, num_attention_heads=2, initializer_range=0.3
    )
    model = transformers.LlamaForCausalLM(config).requires_grad_(False)
    row, plain = fork("abcdefghijklmnopqrstuvwxyz", 90), Row(list(REAL[:90].encode()), [True] * 90)
    expected = 0.0
    for branch in row.branches:
        run = next(run for run, _ in row.runs if branch.middle_sentinel in run)
        places = reaches(row, run[-1])
        tokens, positions = ([one[at] for at in places] for one in (row.tokens, row.positions))
        alone = torch.tensor([tokens])
        logits = model(alone, torch.ones_like(alone), torch.tensor([positions])).logits[0]
        logs = dict(zip(places, logits.log_softmax(-1), strict=True))
        end, carriers = logs[branch.prefix_end], logs[branch.suffix_sentinel] + logs[run[0]]
        expected -= end[branch.first] + (carriers[branch.first] + end.exp() @ carriers) / 2
        expected -= sum(logs[at - 1][row.tokens[at]] for at in run[2:])
    assert len(row.branches) > 5
    loss = Loss(model)
    assert float(loss([plain, row])) == pytest.approx(float(loss([plain]) + expected), rel=1e-4)
