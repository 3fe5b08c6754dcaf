"""Four windows on one engine: its memory, switching between them, and a soak.

python -m benchmarks.windows MODEL [KEYS]

Each window's code is full of a word of its own, which the model copies. In the soak, keys go to
random windows without waiting for answers, while requests are cancelled, engines killed and editors
closed.
"""

import argparse
import inspect
import random
import re
import sys
import tempfile
import time
from collections import Counter

import psutil

from tests.lsp.client import AUTOMATIC, CANCELLED, WAIT, Client, engines, until

WORDS = ("quokka", "zephyr", "bismuth", "xylem")
CODE = inspect.getsource(argparse.HelpFormatter)[:8000].rpartition("\n\n")[0] + "\n\n"
KEY_SECONDS = 0.02
BURST = 25
# On average, one in so many keys.
CANCELS, KILLS, CLOSES = 20, 1000, 1500


def megabytes(process):
    return process.memory_info().rss / 1e6


class Window:
    def __init__(self, model, runtime, word):
        environment = {"FIM_LSP_STATS": f"{runtime}/{word}.json"}
        self.client = Client("--model", model, runtime=runtime, env=environment)
        self.word, self.replies, self.keys = word, [], 0
        rows = (f"{word}_{n} = {word}.lookup({word}_names[{n}])\n" for n in range(4))
        self.above = CODE.replace("self", word) + "".join(rows)

    def type(self):
        line = f"{self.word}_4 = {self.word}.lookup({self.word}_names[4]) + extra_{self.keys // 70}"
        self.keys += 1
        self.replies.append(
            self.client.start(f"{self.above}{line[: self.keys % 70]}▮\n", AUTOMATIC)
        )
        return self.replies[-1]

    def settle(self, counts):
        """Raises if a reply is lost or doubled."""
        for reply in (reply.result(WAIT) for reply in self.replies):
            if "error" in reply:
                counts["cancelled" if reply["error"]["code"] == CANCELLED else "OTHER ERROR"] += 1
                continue
            text = "".join(item["insertText"] for item in reply["result"])
            counts["offered" if text else "silent"] += 1
            counts["with its own word"] += self.word in text
            counts["WITH ANOTHER'S WORD"] += bool(
                set(re.findall("|".join(WORDS), text)) - {self.word}
            )
        assert len(self.client.replies) == len(set(self.client.replies))
        self.replies = []


def switch(windows):
    """One edit in each window by turns should read no more than that edit."""
    read = []
    for window in windows * 5:
        window.client.complete(f"{window.above}value{'_x' * (1 + len(read) // 4)} = ▮\n", AUTOMATIC)
        read.append(window.client.call("fim/explain")["timings"])
        window.client.idle()
    print("prompt tokens:", [one["prompt_tokens"] for one in read[-4:]])
    print("evaluated at each switch:", [one["prompt_evaluated"] for one in read[4:]])


def soak(windows, model, runtime, keys):
    rng, counts, memory = random.Random(0), Counter(), []
    for key in range(keys):
        if key % BURST == 0 or rng.random() < 0.05:
            number = rng.randrange(len(windows))
        window = windows[number]
        reply = window.type()
        time.sleep(KEY_SECONDS)
        if rng.randrange(CANCELS) == 0:
            window.client.notify("$/cancelRequest", {"id": reply.id})
        # Growth would not show in an engine that is always young, so the last lives long.
        if rng.randrange(KILLS) == 0 and key < keys // 2:
            counts["engines killed"] += len([one.kill() for one in engines(runtime)])
        if rng.randrange(CLOSES) == 0 and number:
            window.settle(counts)
            window.type()  # It goes with a request at hand.
            server = window.client.process
            rng.choice([server.kill, server.stdin.close])()
            server.wait(WAIT)
            windows[number] = Window(model, runtime, window.word)
            counts["editors closed"] += 1
        if (key + 1) % (keys // 10) == 0:
            for one in windows:
                one.settle(counts)
            first = psutil.Process(windows[0].client.process.pid)
            memory.append([round(megabytes(one)) for one in (windows[0].client.engine(), first)])
    print(dict(counts))
    print("MB of the engine and of the window that never closes, at each tenth:", memory)


def main(model, keys=20_000):
    with tempfile.TemporaryDirectory() as runtime:
        windows = []
        for word in WORDS:
            windows.append(window := Window(model, runtime, word))
            window.client.ready()
            for _ in range(140):
                window.type().result(WAIT)
            window.client.idle()
            window.settle(Counter())
            print(
                f"{len(windows)} windows: {sum(map(megabytes, engines(runtime))):.0f} MB of engines"
            )
        switch(windows)
        soak(windows, model, runtime, int(keys))
        for window in windows:
            window.client.process.stdin.close()
            window.client.process.wait(WAIT)
        start = time.monotonic()
        until(lambda: not engines(runtime))
        print(f"no process is left {time.monotonic() - start:.1f} s after the last window")


if __name__ == "__main__":
    main(*sys.argv[1:])
