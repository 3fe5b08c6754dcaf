"""How often ordinary code is masked on its way to an endpoint.

    python benchmarks/masks.py FOLDER... [--show 20]

Every masked line counts, also the made-up keys of tests and examples. The folders should hold no
real secrets, since --show prints masked lines as they were.
"""

import argparse
import random
from collections import Counter, defaultdict
from pathlib import Path

from fim_lsp.evaluate.datasets.sources import MAX_FILE_BYTES, MAX_LINE_CHARS
from fim_lsp.syntax.languages import find_language
from fim_lsp.text.masks import HIDDEN
from fim_lsp.workspace.gate import Gate, Origin

DATA = {".json", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".md"}


def kind_of(path: Path) -> str | None:
    language = find_language("", path.name)
    if path.suffix in DATA:
        return "data and Markdown"
    return language.name if language.is_source and path.suffix else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--files", type=int, default=1000, help="the most of each language")
    parser.add_argument("--show", type=int, default=0, help="print so many masked lines")
    options, rng = parser.parse_args(), random.Random(0)
    files = defaultdict(list)
    for path in sorted(path for folder in options.folders for path in folder.absolute().rglob("*")):
        if (kind := kind_of(path)) and path.is_file() and path.stat().st_size <= MAX_FILE_BYTES:
            files[kind].append(path)
    counts, shown = defaultdict(Counter), []
    for kind, paths in sorted(files.items()):
        for path in rng.sample(paths, min(options.files, len(paths))):
            text = path.read_text("utf-8-sig", "replace")
            lines = text.split("\n")
            if max(map(len, lines)) > MAX_LINE_CHARS:
                continue  # Nobody edits minified code.
            hidden = Gate().hide_secrets(Origin.on_disk(path), text).split("\n")
            masked = [line for line, sent in zip(lines, hidden, strict=True) if HIDDEN in sent]
            shown += [f"{path.name}: {line.strip()[:150]}" for line in masked]
            found = Counter(files=1, lines=len(lines), masked=len(masked), touched=bool(masked))
            counts[kind] += found
            counts["all"] += found
    print("| Language | Files | Lines | Masked, per 10,000 lines | Files with a mask |")
    print("|---|--:|--:|--:|--:|")
    for kind, one in sorted(counts.items(), key=lambda row: row[0] == "all"):
        rate, share = 10_000 * one["masked"] / one["lines"], one["touched"] / one["files"]
        print(f"| {kind} | {one['files']:,} | {one['lines']:,} | {rate:.1f} | {share:.1%} |")
    print(*rng.sample(shown, min(options.show, len(shown))), sep="\n")


if __name__ == "__main__":
    main()
