"""The server's own time for a key in very large files: the wait, less the engine's share.

python -m benchmarks.large_files MODEL [ENDPOINT]
"""

import json
import statistics
import sys
import tempfile
import time

from tests.lsp.client import AUTOMATIC, Client

TYPED = " + items.filter((item) => item.count > limit).length"


def long_file():
    """20,000 lines of TypeScript, one of which lacks its `)`."""
    functions = [
        f"function f{i}(a: number) {{\n  const b = a + {i};\n  return b;\n}}\n" for i in range(5000)
    ]
    text = "".join([*functions[:500], "function g(a {\n", *functions[500:]])
    return text, [f"a + {i}" for i in (2500, 4000, 100)]


def wide_file(name):
    """One line of a megabyte."""
    rows = [{"id": i, "name": name} for i in range(31_000)]
    text = f"x = {json.dumps(rows, ensure_ascii=False)};\n"
    return text, [f": {i}" for i in (15_000, 30_000, 100)]


def keys(client, uri, text, marks):
    """Yields the server's own milliseconds for each key, at ten keys a second."""
    item = {"uri": uri, "languageId": "typescript", "version": 0, "text": text}
    client.notify("textDocument/didOpen", {"textDocument": item})
    version = 0
    for mark in marks:
        cursor = text.index(mark) + len(mark)
        row, column = text.count("\n", 0, cursor), cursor - text.rfind("\n", 0, cursor) - 1
        text = text[:cursor] + TYPED + text[cursor:]
        for at, key in enumerate(TYPED, column):
            version += 1
            document, place = {"uri": uri, "version": version}, {"line": row, "character": at}
            change = {"range": {"start": place, "end": place}, "text": key}
            asked = {
                "textDocument": document,
                "position": place | {"character": at + 1},
                "context": {"triggerKind": AUTOMATIC},
            }
            start = time.perf_counter()
            client.notify(
                "textDocument/didChange", {"textDocument": document, "contentChanges": [change]}
            )
            client.call("textDocument/inlineCompletion", asked)
            wait = time.perf_counter() - start
            yield 1000 * wait - client.call("fim/explain")["timings"]["engine_ms"]
            time.sleep(max(0, 0.1 - wait))
    client.notify("textDocument/didClose", {"textDocument": {"uri": uri}})


def main(model, endpoint=None):
    files = {"20,000 lines": long_file(), "1 MB line": wide_file("a"), "not ASCII": wide_file("é")}
    engine = ("--endpoint", endpoint) if endpoint else ("--model", model)
    with (
        tempfile.TemporaryDirectory() as scratch,
        Client(*engine, env={"FIM_LSP_STATS": f"{scratch}/s"}) as client,
    ):
        client.ready()
        for number, (name, (text, marks)) in enumerate(files.items()):
            times = list(keys(client, f"untitled:{number}", text, marks))
            jumps = ", ".join(f"{one:.0f}" for one in times[len(TYPED) :: len(TYPED)])
            later = [one for index, one in enumerate(times) if index % len(TYPED)]
            print(
                f"{name}: first key {times[0]:.0f} ms, jumps {jumps} ms; other keys: median "
                f"{statistics.median(later):.1f} ms, 95th percentile "
                f"{statistics.quantiles(later, n=20)[-1]:.1f} ms, most {max(later):.1f} ms"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
