import json
from collections import Counter

from tests.lsp.client import Client
from tests.released.conftest import assert_keeps, fim_lsp, read_json


def test_the_figures_are_those_that_the_release_showed():
    assert_keeps(read_json("printed/stats.json"), json.loads(fim_lsp("stats --json")))


def test_a_server_adds_to_the_counts():
    expected = read_json("stats.json")
    with Client("--model", "tiny.gguf") as client:
        client.ready().complete("def add(a, b):\n    ret▮\n")
        reason = client.call("fim/explain")["reason"]
    after = read_json("stats.json")
    old, new = expected["models"]["tiny"], after["models"]["tiny"]
    old["reasons"] = Counter(old["reasons"]) + Counter([reason])
    old_waits, new_waits = Counter(old.pop("waits")), Counter(new["waits"])
    assert old_waits < new_waits
    assert new_waits.total() == old_waits.total() + 1
    assert_keeps(expected, after)
