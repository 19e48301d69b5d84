"""Making and searching typed columns."""

from __future__ import annotations

from librt.vecs import vec
from mypy_extensions import i16, i32, i64, u8


def integers(size: i64, value: i64) -> vec[i32]:
    return vec[i32]([i32(value)] * size)


def no_flags(size: i64) -> vec[i16]:
    return vec[i16]([i16(0)] * size)


def small_integers(size: i64) -> vec[u8]:
    return vec[u8]([u8(0)] * size)


def floats(size: i64, value: float) -> vec[float]:
    return vec[float]([value] * size)


def bit(position: u8) -> i64:
    shift: i64 = int(position)
    return 1 << shift


def count_below(rising: vec[float], value: float, or_equal: bool) -> i64:
    """How many of the items are below the value, or at most the value."""
    low: i64 = 0
    high = len(rising)
    while low < high:
        middle = (low + high) >> 1
        if rising[middle] < value or (or_equal and rising[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


def settle(values: vec[float], start: i64, stop: i64, first: i64, last: i64) -> None:
    """Rearrange `values[start:stop]` so that positions `first` to `last` hold what they would if it were sorted.

    Nothing before those positions is then larger, and nothing after them smaller. It is quicksort, on only the parts
    that have some of them. NumPy's `partition` takes twice as long, and a call for each cell of a table far longer.
    """
    while stop - start > 8:
        pivot = _pivot(values, start, stop)
        low = high = _partition(values, start, stop, pivot, False)
        if low == start:  # the pivot is the least, and all that equal it can be left behind
            high = _partition(values, start, stop, pivot, True)
        if first < low and high <= last:
            settle(values, start, low, first, last)
        if high <= last:
            start = high
        else:
            stop = low
    for position in range(start + 1, stop):
        value, gap = values[position], position
        while gap > start and values[gap - 1] > value:
            values[gap] = values[gap - 1]
            gap -= 1
        values[gap] = value


def _pivot(values: vec[float], start: i64, stop: i64) -> float:
    """The median of three items, at scattered positions so that no pattern of waits makes it a poor one every time."""
    third = (stop - start) // 3
    at = start + ((start + 7 * stop) * 40503 & 0xFFFF) * third // 0x10000
    one, two, three = values[at], values[at + third], values[at + 2 * third]
    return max(min(one, two), min(max(one, two), three))


def _partition(values: vec[float], start: i64, stop: i64, pivot: float, or_equal: bool) -> i64:
    """Put the items that are below the pivot first, and give the position of the rest."""
    split = start
    for position in range(start, stop):
        # Swapping every item is quicker than a branch that cannot be predicted.
        value = values[position]
        values[position] = values[split]
        values[split] = value
        split += int(value <= pivot if or_equal else value < pivot)
    return split
