"""The self-check's holes. Each middle holds a name that only the suffix tells, and ends a line.

A change here needs a new `VERSION` in engine/selfcheck.py.
"""

import re
from functools import cache
from pathlib import Path

from fim_lsp.context.served import local_context, served_hole
from fim_lsp.context.sizes import MIN_PAUSED
from fim_lsp.engine.interface import KnownHole
from fim_lsp.prompt.layouts import ARRANGEMENTS
from fim_lsp.syntax.languages import find_language
from fim_lsp.workspace.documents import Document, Snapshot

# The check may end after the first half, so each half has several languages and kinds of cursor.
FILES = {
    "config.py": """\
import json


def read_port(path):
    with open(path) as file:
        «harbour = json.load(file)»
    return harbour["port"]
""",
    "greet.js": """\
// Greets a visitor.
function greet(user) {
  const name = user.name;
  const «shouted = name.toUpperCase();»
  return "HELLO " + shouted;
}
""",
    "sum.go": """\
package stats

func Sum(values []int) int {
\t«tally := 0»
\tfor _, v := range values {
\t\ttally += v
\t}
""",
    "shapes.py": """\
import math

# Plane geometry.

def ci«rcle_span(radius):»
    return 2 * math.pi * radius


print(circle_span(3))
""",
    "Names.java": """\
class Names {
    List<String> copy(List<String> names) {
        // The caller keeps its own list.
        List<String> «roster = new ArrayList<>();»
        roster.addAll(names);
        return roster;
""",
    "words.py": """\
def count_words(lines):
    \"\"\"Counts the words in all lines.\"\"\"
    total = 0
    for «verse in lines:»
        total += len(verse.split())
    return total
""",
    "files.ts": """\
// Reads the notes.
import fs from "fs";
import os from "os";
import «nodePath from "path";»

const file = nodePath.join(os.homedir(), "notes");
""",
    "count.rs": """\
/// Counts the spaces.
fn spaces(text: &str) -> usize {
    let bytes = text.bytes();
    let mut «gaps = 0;»
    for byte in bytes {
        gaps += (byte == b' ') as usize;
""",
    "errors.py": """\
import sys

LIMIT = 10

class «QuotaBreach(Exception):»
    pass


if len(sys.argv) > LIMIT:
    raise QuotaBreach()
""",
    "fill.c": """\
#include <stddef.h>

void clear(int *cells, int count) {
    int «slot;»
    for (slot = 0; slot < count; slot++)
        cells[slot] = 0;
}
""",
    "unique.js": """\
// Drops repeated items.
function unique(items) {
  if (!items) return [];
  const se«enBefore = new Set();»
  for (const item of items) seenBefore.add(item);
  return [...seenBefore];
""",
    "squares.py": """\
def squares(numbers):
    if not numbers:
        return []
    «powers = []»
    for number in numbers:
        powers.append(number * number)
    return powers
""",
}


@cache
def known_holes() -> tuple[KnownHole, ...]:
    return tuple(_known_hole(name, marked) for name, marked in FILES.items())


def _known_hole(name: str, marked: str) -> KnownHole:
    prefix, middle, suffix = re.split("[«»]", marked)
    document = Document(name, find_language("", name), prefix + suffix, path=Path(name))
    # A window holds all of so short a file, so no grammar need be loaded to choose from it.
    context = local_context(Snapshot(document, len(prefix)))
    return KnownHole(tuple(served_hole(context, one, MIN_PAUSED) for one in ARRANGEMENTS), middle)
