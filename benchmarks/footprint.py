"""Measures what a replay does not: typed-through keys in a long file, memory, and idle CPU.

python -m benchmarks.footprint MODEL [KEYS]
"""

import argparse
import inspect
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.lsp.client import AUTOMATIC, Client

URI = "untitled:long"
LINES = 20_000


def long_file():
    source = inspect.getsource(argparse).split("\n")
    return source * (LINES // len(source) + 1)


def private_megabytes(client):
    """Anonymous memory, so without the weights, which are mapped, but with the KV cache."""
    statuses = (
        Path(f"/proc/{pid}/status").read_text() for pid in (client.process.pid, client.engine().pid)
    )
    return sum(int(status.split("RssAnon:")[1].split()[0]) for status in statuses) / 1024


def retype(client, lines, row):
    """Replaces a line key by key. Yields the wait and the server's account of each key."""
    line = lines[row]
    indent = len(line) - len(line.lstrip())
    for column in range(indent, len(line) + 1):
        start, end = (indent, len(line)) if column == indent else (column - 1, column - 1)
        span = {"start": {"line": row, "character": start}, "end": {"line": row, "character": end}}
        change = {"range": span, "text": line[start:column]}
        document, cursor = {"uri": URI, "version": 0}, {"line": row, "character": column}
        began = time.perf_counter()
        client.notify(
            "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
        )
        place = {
            "textDocument": document,
            "position": cursor,
            "context": {"triggerKind": AUTOMATIC},
        }
        client.call("textDocument/inlineCompletion", place)
        yield 1000 * (time.perf_counter() - began), client.call("fim/explain")


def main(model, keys=10_000):
    lines, rng, typed = long_file(), random.Random(0), []
    with (
        tempfile.TemporaryDirectory() as scratch,
        Client("--model", model, env={"FIM_LSP_STATS": f"{scratch}/s"}) as client,
    ):
        client.ready().show("\n".join(lines), URI)
        code = [row for row, line in enumerate(lines) if " = " in line and "#" not in line]
        for quarter in range(1, 5):
            while len(typed) < int(keys) * quarter / 4:
                first = rng.randrange(len(code) - 5)
                typed += [
                    key for row in code[first : first + 5] for key in retype(client, lines, row)
                ]
            client.idle()
            print(f"private memory after {len(typed)} keys: {private_megabytes(client):.0f} MB")
        time.sleep(12)  # The statistics are saved.
        both = psutil.Process(client.process.pid), client.engine()
        before = sum(sum(process.cpu_times()[:2]) for process in both)
        time.sleep(10)
        after = sum(sum(process.cpu_times()[:2]) for process in both)
        print(f"CPU in 10 idle seconds: {after - before:.2f} s")
    through = [wait for wait, account in typed if account["reason"] == "typed-through"]
    print(f"typed-through keys: {len(through)}, median {statistics.median(through):.2f} ms")
    warm = [
        t
        for _, account in typed
        if (t := account["timings"])["answer_evaluated"] and t["prompt_evaluated"] <= 4
    ]
    for whole in ("engine_ms", "total_ms"):
        share = sum(t["model_ms"] for t in warm) / sum(t[whole] for t in warm)
        print(f"share of {whole} inside llama.cpp, while generating: {share:.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
