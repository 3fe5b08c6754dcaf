"""How much two sequences share. Comparing slices is far quicker than a loop over items."""

from collections.abc import Callable, Sequence
from typing import TypeVar

S = TypeVar("S", bound=Sequence[object])


def common_start(a: S, b: S) -> int:
    return _longest(min(len(a), len(b)), lambda i, j: a[i:j] == b[i:j])


def common_end(a: S, b: S) -> int:
    n, m = len(a), len(b)
    return _longest(min(n, m), lambda i, j: a[n - j : n - i] == b[m - j : m - i])


def _longest(high: int, agree: Callable[[int, int], bool]) -> int:
    low = 0
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low
