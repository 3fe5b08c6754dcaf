"""Healing, against a search of every spelling, on Qwen2.5-Coder's tokens and the starter's."""

import re
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from fim_lsp.engine.decode import healing
from fim_lsp.engine.remote.text import Lexicon
from fim_lsp.prompt.families import FAMILIES
from fim_lsp.prompt.hole import Budget, Frame, Hole
from tests.lsp.client import AUTOMATIC, Client
from tests.tiny_models import load

FRAME = Frame("class A:\n    def f(self, items):\n", "\n", Budget(50, 50))
UNDER_A_BLANK_LINE = [
    f"        {above}\n{blank}\n{typed}"
    for above, blank, typed in product(
        ("total = 0", "for item in items:", "print(items)"),
        (" " * 4, " " * 8),
        (" " * 4, " " * 8),
    )
]
IN_A_LINE = ["        return sorted(items, key=len)"[:end] for end in range(8, 30)]


@pytest.fixture(scope="module", params=["qwen_file", "starter"])
def model(request):
    return load(request.getfixturevalue(request.param))


def exhaustive(rest, ask, vocabulary, tokens=(), so_far=1.0, best=(0.0, ())):
    """Depth first, leaving out only what is already less likely than a whole path."""
    shares = so_far * ask(tokens, rest).probabilities.astype(float)
    best = max([best, *((shares[t], (*tokens, t)) for t in vocabulary.starting_with(rest))])
    for token in sorted(vocabulary.leading(rest), key=lambda token: -shares[token]):
        if shares[token] > best[0]:
            left = rest[len(vocabulary.pieces[token]) :]
            best = exhaustive(left, ask, vocabulary, (*tokens, token), shares[token], best)
    return best


@pytest.mark.parametrize(("tails", "mean_tries"), [(UNDER_A_BLANK_LINE, 2.5), (IN_A_LINE, 1.5)])
def test_healing_finds_the_best_of_all_spellings_in_few_tries(model, tails, mean_tries):
    asked, tries, missed = [], 0, []

    def ask(tokens, rest):
        asked.append(tokens)
        return model.scorer.after(tokens)

    for tail in tails:
        prompt = model.encoder.encode(Hole(FRAME, tail))
        assert model.encoder.render(prompt).endswith(tail)
        if prompt.pending:
            model.scorer.begin(prompt, 40, bool, 0, "waited")
            asked.clear()
            (path,) = healing.heal(prompt.pending, ask, model.vocabulary, 1)
            tries += len(asked)
            if path.tokens != (best := exhaustive(prompt.pending, ask, model.vocabulary)[1]):
                missed.append([model.vocabulary.pieces[token] for token in best])
    # No tokenizer spells an indentation so. Trying such splits can take over a hundred evaluations.
    assert missed in ([], [[b"\n", b"   ", b"   ", b"   "]])
    assert 0 < tries <= mean_tries * len(tails)


def test_the_tokenizers_own_splits_are_never_odd(qwen):
    vocabulary = qwen.vocabulary
    for tail, more in product(UNDER_A_BLANK_LINE, ("x", "  x", "    if", "\n", "1", ")", "\tx")):
        typed = tail[re.search(r"\W*$", tail).start() :].encode()
        for token in vocabulary.encode(typed.decode() + more):
            if len(vocabulary.pieces[token]) < len(typed):
                assert not vocabulary.splits_space_oddly(typed, token)
            typed = typed[len(vocabulary.pieces[token]) :]


def scripted(odds):
    """A server's view: it has named these tokens after these texts."""
    lexicon = Lexicon(FAMILIES[0])
    ids = {text: lexicon.learn(text) for named in odds.values() for text in named}

    def ask(tokens, rest):
        probabilities = np.zeros(len(lexicon.pieces), np.float32)
        for text, probability in odds.get(lexicon.decode(tokens).decode(), {}).items():
            probabilities[ids[text]] = probability
        return SimpleNamespace(probabilities=probabilities)

    return ask, lexicon


DEAD_ENDS = {
    "": {"\n": 0.4, "\n ": 0.3, "\n  ": 0.1, "\n   ": 0.1, "\n    \n": 0.05, "\n    \n  \n": 1e-4},
    "\n    \n": {"  go": 0.9},
}


def test_a_servers_tokens_are_healed_without_its_tokenizer():
    (path,) = healing.heal(b"\n    \n  ", *scripted(DEAD_ENDS), 1)
    assert path.text == b"go" and path.probability > 0.99


def test_a_search_that_ran_out_of_tries_is_not_sure(monkeypatch):
    monkeypatch.setattr(healing, "MAX_TRIES", 4)
    (path,) = healing.heal(b"\n    \n  ", *scripted(DEAD_ENDS), 1)
    assert path.text == b"\n" and path.probability < 0.01


def test_the_first_window_of_qwen_names_its_repository(qwen_file, tmp_path):
    with Client("--model", qwen_file, rootUri=tmp_path.as_uri()) as client:
        prompt = client.ready().prompt("x = ▮", AUTOMATIC, (tmp_path / "a.py").as_uri())
        assert client.messages() == []  # It has a chat template, but is no instruct model.
    assert re.match(r"<\|repo_name\|>.+\n<\|file_sep\|>a\.py\n<\|fim_prefix\|>", prompt)
