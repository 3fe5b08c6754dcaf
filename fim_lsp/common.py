"""How much two sequences share. Comparing slices is far quicker than a loop over items."""

from collections.abc import Callable, Sequence


def common_start(a: Sequence[object], b: Sequence[object]) -> int:
    return _longest(min(len(a), len(b)), lambda i, j: a[i:j] == b[i:j])


def common_end(a: Sequence[object], b: Sequence[object]) -> int:
    n, m = len(a), len(b)
    return _longest(min(n, m), lambda i, j: a[n - j : n - i] == b[m - j : m - i])


def common_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """The lengths of the start and of the end that an edit left alone. They do not overlap."""
    start = common_start(old, new)
    return start, common_end(old[start:], new[start:])


def _longest(high: int, agree: Callable[[int, int], bool]) -> int:
    low = 0
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if agree(low, middle) else (low, middle - 1)
    return low
