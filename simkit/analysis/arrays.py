"""Grouping, sorting and batching by small whole numbers, in time proportional to the items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from operator import sub
from typing import TypeVar

import numpy as np

T = TypeVar("T")

BATCH = 32_000
"""Work is done about so many items at a time, which bounds the memory in use."""


def batches(items: Sequence[T], sizes: Sequence[int]) -> Iterator[Sequence[T]]:
    """The items in order, as many at a time as have sizes that add up to a batch."""
    start = total = 0
    for position, size in enumerate(sizes):
        if total and total + size > BATCH:
            yield items[start:position]
            start, total = position, 0
        total += size
    if items:
        yield items[start:]


def stretches(length: int) -> Iterator[slice]:
    """So many items, a batch at a time."""
    return (slice(start, start + BATCH) for start in range(0, length, BATCH))


def stable_order(codes: np.ndarray, size: int) -> np.ndarray:
    """The positions that sort codes below `size`, keeping ties in order."""
    if size <= 1 << 16:  # NumPy radix-sorts integers of up to 16 bits
        codes = codes.astype(np.uint8 if size <= 1 << 8 else np.uint16, copy=False)
    return codes.argsort(kind="stable")


def sort_codes(codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """`stable_order`, and where in it each code begins, and then where the last ends. `size` must fit their type."""
    order = stable_order(codes, size)
    return order, codes.searchsorted(np.arange(size + 1, dtype=codes.dtype), sorter=order)


def settle(values: np.ndarray, positions: Iterable[int]) -> None:
    """Rearrange `values` so that each of these rising positions holds what it would if they were sorted."""
    done = 0
    for position in positions:
        if done <= position < len(values):
            rest = values[done:]
            if position == done:
                least = rest.argmin()
                rest[0], rest[least] = rest[least], rest[0]
            else:
                rest.partition(position - done)
            done = position + 1


def renumber(codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct codes in order, and each item's position among them."""
    if size > 4 * len(codes) + 1000:
        return np.unique(codes, return_inverse=True)
    seen = np.bincount(codes, minlength=size) > 0
    return seen.nonzero()[0], (seen.cumsum() - 1).take(codes)


def starts_run(values: np.ndarray) -> np.ndarray:
    """True for each item that differs from the one before it."""
    starts = np.empty(len(values), dtype=bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def run_ends(starts: np.ndarray, length: int) -> np.ndarray:
    """The last position of each run, from the first position of each."""
    ends = np.empty(len(starts), dtype=np.intp)
    ends[:-1] = starts[1:] - 1
    ends[-1:] = length - 1
    return ends


def merge_events(kinds: Sequence[tuple[np.ndarray, np.ndarray]], keys: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Sort events by key, then row, then kind, and give the kind and the row of each.

    Each of `kinds` is its events' keys, which are below `keys`, and their rows, which are below `rows`. It is
    quickest where each kind is in order of key, and nearly in order of row.
    """
    # Sorting one number that packs all three is many times quicker than finding an order, more so if it is narrow.
    low, high = (len(kinds) - 1).bit_length(), rows.bit_length()
    dtype = np.int32 if keys << (high + low) <= 1 << 31 else np.int64
    key, row = zip(*kinds, strict=True)
    events: np.ndarray = np.concatenate(key, dtype=dtype, casting="unsafe")
    events <<= high
    events |= np.concatenate(row, dtype=dtype, casting="unsafe")
    events <<= low
    events |= np.arange(len(kinds), dtype=dtype).repeat([*map(len, key)])
    events.sort(kind="stable")  # which merges the runs that are already in order
    kind = events.astype(np.int8)
    kind &= (1 << low) - 1
    events >>= low
    events &= (1 << high) - 1
    return kind, events


def balance(kind: np.ndarray, up: int, down: int) -> np.ndarray:
    """How many more events of the kind `up` than of the kind `down` there have been, after each."""
    steps = ((kind == up).view(np.int8) - (kind == down).view(np.int8)).astype(np.int32)
    return np.add.accumulate(steps, out=steps)


class Shelves:
    """Items filed under codes below `size`, so that those of any codes are fetched without a search."""

    def __init__(self, codes: np.ndarray, size: int) -> None:
        self._order, bounds = sort_codes(codes, size)
        self._bounds: list[int] = bounds.tolist()
        self.counts: list[int] = [*map(sub, self._bounds[1:], self._bounds)]

    def fetch(self, wanted: Iterable[Iterable[int]]) -> tuple[np.ndarray, np.ndarray]:
        """For each set of codes in turn, its items: which set each belongs to, and its position."""
        order, bounds = self._order, self._bounds
        pieces, sizes = [], []
        start = stop = 0  # neighbouring shelves make one piece
        for codes in wanted:
            size = 0
            for code in codes:
                if bounds[code] != stop:
                    pieces.append(order[start:stop])
                    start = bounds[code]
                stop = bounds[code + 1]
                size += stop - bounds[code]
            sizes.append(size)
        return np.arange(len(sizes)).repeat(sizes), np.concatenate((*pieces, order[start:stop]))
