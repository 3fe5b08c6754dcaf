"""Secrets stay hidden while a text is edited. `§` stands for the secret."""

import random

import pytest

from fim_lsp.text import masks
from fim_lsp.text.masks import HIDDEN, MASK, Hidden, hide, hide_typed, mask
from fim_lsp.text.secrets import REACH
from tests.text import fakes
from tests.text.fakes import GITHUB, HEX, JWT, PASSWORD, PEM, PEM_LINES


@pytest.mark.parametrize(
    ("form", "secret", "bare", "shown"),
    [
        ('password = "§"', PASSWORD, False, ""),
        ('token = "§', HEX, False, ""),
        ("api_token: §", HEX, True, ""),
        ('url = "postgres://app:§"', PASSWORD, False, ""),
        ('h = "Bearer §"', HEX, False, ""),
        ('send("§")', GITHUB, False, "ghp"),
        ('send("§")', JWT, False, "ey"),
        (f"{fakes.PEM_BEGIN}\n§", PEM_LINES[0], False, ""),
    ],
    ids=range(8),
)
def test_a_secret_is_hidden_while_it_is_typed(form, secret, bare, shown):
    for length in range(len(shown) + 1, len(secret) + 1):
        text = form.replace("§", secret[:length])
        hidden = hide_typed(Hidden().updated(text, bare), form.index("§") + length)
        assert mask(hidden) == form.replace("§", MASK)


@pytest.mark.parametrize(
    "line",
    ["password = get_password(user)", "x = hf_hub_download", 'f(key="name")', '"http://a:8080/"'],
)
def test_ordinary_code_is_not_hidden_while_it_is_typed(line):
    for length in range(len(line) + 1):
        assert hide_typed(Hidden().updated(line[:length], False), length) == line[:length]


def test_searching_around_a_change_misses_nothing():
    rng = random.Random(0)
    pieces = [f'password = "{PASSWORD}"\n', PEM + "\n", f'"{GITHUB}"\n', "x = f(1)\n" * 600]
    text, hidden = "".join(pieces * 6), Hidden()
    for _ in range(60):
        at, new = rng.randrange(len(text)), rng.choice([*pieces, '"', "\n", ""])
        text = text[:at] + new + text[at + rng.choice([0, 1, 40]) :]
        hidden = hidden.updated(text, False)
        pairs = set(zip(hidden.text, hide(text), strict=True))
        assert all(found in (HIDDEN, wanted) for found, wanted in pairs)
    assert hidden.text.count("f(1)") >= text.count("f(1)") - 5


@pytest.mark.parametrize("later", ['passw = "§"', 'password = os.get"§"', 'password = x\n"§"'])
def test_a_secret_stays_hidden_while_its_line_is_edited(later):
    hidden = Hidden().updated(f'password = "{PASSWORD}"', False)
    assert mask(hidden.updated(later.replace("§", PASSWORD), False).text) == later.replace(
        "§", MASK
    )


def test_closing_a_string_frees_the_rest_of_the_line():
    hidden = Hidden().updated('f(password="abc, port=1)', False)
    assert mask(hidden.updated('f(password="abc", port=1)', False).text).endswith('", port=1)')


def test_a_key_in_a_long_file_searches_only_its_surroundings(monkeypatch):
    text, searched = "x = f(1); " * 100_000, []
    hidden = Hidden().updated(text, False)
    monkeypatch.setattr(masks, "find_secrets", lambda text, _: searched.append(len(text)) or ())
    assert HIDDEN not in hidden.updated(text[:500_000] + "y" + text[500_000:], False).text
    assert sum(searched) <= 2 * REACH + 1
