"""How many people one server carries: several replays at once, each in its own language server.

python -m benchmarks.typists URL FOLDER [COUNT...]
"""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path

from fim_lsp.bench.run import source_files
from fim_lsp.bench.typist import Result, choose_sites, retype
from fim_lsp.lsp.editor import open_editor
from fim_lsp.settings import Settings

SITES = 4


async def measure(url, folder, count):
    files = source_files(folder, folder)
    async with AsyncExitStack() as stack:
        editors = [
            await stack.enter_async_context(open_editor(Settings(endpoint=url), folder))
            for _ in range(count)
        ]
        # Other places for each typist and each count, so that no cache holds them.
        places = (choose_sites(files, SITES, 100 * count + n) for n in range(count))
        results = await asyncio.gather(
            *(retype(*pair, lambda _: None) for pair in zip(editors, places, strict=True))
        )
    total = Result()
    for result in results:
        for name, value in vars(result).items():
            setattr(total, name, getattr(total, name) + value)
    print(count, total.figures(), flush=True)


if __name__ == "__main__":
    for count in sys.argv[3:] or (1, 2, 4, 8):
        asyncio.run(measure(sys.argv[1], Path(sys.argv[2]).resolve(), int(count)))
