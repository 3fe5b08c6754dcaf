"""What a batch costs in several builds of llama.cpp. Each is the `llama_cpp/lib` of an environment.

python -m benchmarks.builds MODEL.gguf FOLDER FOLDER ...
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from statistics import median


@cache
def context(model, depth):
    from benchmarks.kernels import deep_context, default_threads

    return deep_context(model, default_threads(), depth)


def time_batch(folder, model, depth, size):
    os.environ["LLAMA_CPP_LIB_PATH"] = folder  # It is read when llama_cpp is first imported.
    from benchmarks.kernels import batch_ms

    time.sleep(0.05)  # The threads of the last build spin for a while.
    return batch_ms(context(model, depth), size, 1)


if __name__ == "__main__":
    model, folders = Path(sys.argv[1]), sys.argv[2:]
    builds = {folder: ProcessPoolExecutor(1, get_context("spawn")) for folder in folders}
    print("depth, tokens, and the median ms of each build")
    for depth in (320, 2048):
        for size in (1, 2, 4, 32, 128):
            # The builds take turns, so that a slow moment hits all of them.
            rounds = [
                [
                    process.submit(time_batch, folder, model, depth, size).result()
                    for folder, process in builds.items()
                ]
                for _ in range(41 if size < 32 else 9)
            ]
            print(depth, size, *(f"{median(one):.1f}" for one in zip(*rounds, strict=True)))
