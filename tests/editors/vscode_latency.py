"""Times key to ghost text in VS Code: `python -m tests.editors.vscode_latency [MODEL]`."""

import shlex
import statistics
import sys
import tempfile
from pathlib import Path

from tests.editors.vscode_server import CodeServer
from tests.editors.vscode_window import CURSOR, Window, browser, open_window

SITES = 5
KEYS_PER_SITE = 16
MS_BETWEEN_KEYS = 300
MS_AFTER_JUMP = 1500


def sites() -> list[tuple[str, str]]:
    """A module of the standard library with one line taken out, and the start of that line."""
    lines = Path(shlex.__file__).read_text().split("\n")
    rows = [row for row, line in enumerate(lines) if "self." in line and len(line.strip()) > 20]
    found = []
    for row in rows[:: len(rows) // SITES][:SITES]:
        code = lines[row].lstrip()
        marked = [*lines[:row], lines[row].removesuffix(code) + CURSOR, *lines[row + 1 :]]
        found.append(("\n".join(marked), code[:KEYS_PER_SITE]))
    return found


def measure(window: Window) -> dict[str, list[float]]:
    waits: dict[str, list[float]] = {"new suggestion": [], "typed through": []}
    for number, (marked, keys) in enumerate(sites()):
        window.open(f"site{number}.py", marked)
        window.page.wait_for_timeout(MS_AFTER_JUMP)
        for key in keys:
            shown = window.ghost()
            through = len(shown) > 1 and shown.startswith(key)
            window.watch()
            window.type(key)
            window.page.wait_for_timeout(MS_BETWEEN_KEYS)
            waits["typed through" if through else "new suggestion"] += window.seen()["waits"][:1]
        window.reset()
    return waits


def main(model: str = "starter") -> None:
    with tempfile.TemporaryDirectory() as folder, browser() as chromium:
        server = CodeServer(Path(folder), {"FIM_LSP_STATS": f"{folder}/stats.json"})
        server.configure({"fim-lsp.model": model})
        with open_window(chromium, server) as window:
            window.wait_for_state("ready")
            window.wake()
            waits = measure(window)
    for kind, times in waits.items():
        if times:
            median, longest = statistics.median(times), max(times)
            print(f"{kind}: {len(times)} keys, median {median:.0f} ms, longest {longest:.0f} ms")
    silent = SITES * KEYS_PER_SITE - sum(map(len, waits.values()))
    print(f"no ghost text before the next key: {silent} keys")


if __name__ == "__main__":
    main(*sys.argv[1:])
