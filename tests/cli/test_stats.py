import json

from fim_lsp.stats import Tally, add_to_stats
from tests.cli.test_complete import run


def test_stats_add_up_and_a_damaged_file_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("FIM_LSP_STATS", str(tmp_path / "stats.json"))
    assert "Nothing is counted" in run("stats").stdout
    for wait in (2.0, 2.0, 2.0, 123.0):
        tally = Tally(accepted=wait > 2)
        tally.count("offered", wait)
        add_to_stats({"[red]m": tally})
    figures = json.loads(run("stats", "--json").stdout)["[red]m"]
    assert (figures["accepted_percent"], figures["median_wait_ms"], figures["p95_wait_ms"]) == (
        25,
        2,
        120,
    )
    assert "[red]m" in run("stats").stdout
    (tmp_path / "stats.json").write_text("{")
    assert "damaged" in run("stats").stderr
