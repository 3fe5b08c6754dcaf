"""How often a right answer survives being accepted, and how often a wrong one breaks a file.

python -m benchmarks.survival FOLDER... [--places 100] [--seed 0] [--invoked] [--run-on 0] [--show]
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path

from fim_lsp.common import common_start
from fim_lsp.syntax.languages import find_language
from tests.suggest.survival import File

PLACES_A_FILE = 5


def files_by_language(folders):
    found = defaultdict(list)
    for path in sorted(path for folder in folders for path in folder.rglob("*.*")):
        language = find_language("", path.name)
        sized = path.is_file() and 300 < path.stat().st_size < 200_000
        if language.grammar and sized and b"\0" not in path.read_bytes():  # As in UTF-16.
            found[language.name].append(path)
    return dict(sorted(found.items()))


def show(path, place, closers, result):
    print(f"\n{path}:{place.before.count(chr(10)) + 1}")
    print(f"  document {place.before[-70:] + '▮' + place.closers * closers + place.after[:40]!r}")
    print(f"  model    {place.rest!r}")
    print(f"  got      {result and result[len(place.before) : len(result) - len(place.after)]!r}")


def measure(paths, options):
    rng, counts = random.Random(options.seed), Counter()
    for path in rng.choices(paths, k=options.places // PLACES_A_FILE):
        file = File(path.name, path.read_text("utf-8-sig", "ignore").replace("▮", ""))
        for unit in ("line", "statement"):
            for place in file.places(rng, unit == "statement", PLACES_A_FILE):
                for closers in (False, True)[: 1 + bool(place.closers)]:
                    result = place.accept(closers, options.invoked, options.run_on)
                    verdict, column = (
                        place.verdict(result, closers),
                        unit + " with closers" * closers,
                    )
                    counts[column, "all"] += 1
                    counts[column, "survived"] += verdict == "survived"
                    counts["stray closers"] += verdict == "stray closer"
                    if options.show and verdict != "survived":
                        show(path, place, closers, result)
        for _ in range(2 * PLACES_A_FILE * file.parses(file.text)):
            if result := file.nonsense(rng):
                counts["wrong offers"] += 1
                if not file.parses(result):
                    counts["broke a file"] += 1
                    at = common_start(file.text, result)
                    print(f"\n{path} broke: {result[max(0, at - 80) : at + 120]!r}")
    return counts


def row(name, counts):
    columns = ("line", "line with closers", "statement", "statement with closers")
    shares = (
        f"{column} {counts[column, 'survived']}/{counts[column, 'all']}" for column in columns
    )
    others = (f"{key} {counts[key]}" for key in ("stray closers", "wrong offers", "broke a file"))
    return f"{name:<11}" + ", ".join([*shares, *others])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--places", type=int, default=100, help="for each language and unit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--language", action="append")
    parser.add_argument("--invoked", action="store_true", help="ask by hand")
    parser.add_argument("--run-on", type=int, default=0, help="characters written past the hole")
    parser.add_argument("--show", action="store_true", help="print each failure")
    options, total = parser.parse_args(), Counter()
    for name, paths in files_by_language(options.folders).items():
        if not options.language or name in options.language:
            counts = measure(paths, options)
            total += counts
            print(row(name, counts), flush=True)
    print(row("all", total))


if __name__ == "__main__":
    main()
