"""Counts and times, from stays. They are worked out for each of a window's cells, key after key, in flat arrays."""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from simkit.analysis.arrays import merge_events, settle, sort_codes
from simkit.analysis.stays import Stays, Unserved
from simkit.analysis.table import COUNTS, MEASURES, TIMES
from simkit.analysis.window import Window

_REMAINING, _MIN_COUNT, _MEAN_COUNT, _MAX_COUNT, _OLDEST, _SHARE_WITHIN = map(
    MEASURES.index, ("remaining", "min_count", "mean_count", "max_count", "oldest", "share_within")
)
_QUANTILES = {"min_time": 0.0, "p50_time": 0.5, "p90_time": 0.9, "p95_time": 0.95, "max_time": 1.0}
_FRACTIONS = np.array([[_QUANTILES.get(measure, 0.0)] for measure in TIMES])
_MEAN = TIMES.index("mean_time")

_TOO_MANY_TO_SORT = 2000


def measure_flow(
    out: np.ndarray, stays: Stays, key: np.ndarray, time: np.ndarray, window: Window, within: float | None, when: str
) -> None:
    """Fill `out`, indexed [measure, key, interval], as far as `oldest`, or given `within` as far as `share_within`.

    Each stay is filed under its `key`. `time` is that of each row of the log.
    """
    keys, never, unserved = out.shape[1], len(time) - 1, stays.unserved
    length = time.take(stays.leave)
    length -= time.take(stays.enter)
    unfinished = stays.leave == never
    cell_out = window.cells(key, keys, stays.leave)

    # A stay that is over in an instant adds to no level, and is never the oldest.
    lasting = ((length > 0) | unfinished).nonzero()[0]
    enter = stays.enter.take(lasting)
    earliest = _earliest(enter, cell_out.take(lasting), keys, window, never)
    initial, least, area, most = _levels(key.take(lasting), keys, enter, stays.leave.take(lasting), time, window)
    del lasting, enter

    # What is not to count goes in cell 0, which is before the window.
    cell = cell_out if when == "left" else window.cells(key, keys, stays.enter) * ~unfinished
    if within is not None:
        hit = length <= within if unserved is None else (length <= within) & ~unserved.missed
        out[_SHARE_WITHIN] = ratio(window.tally(cell * hit, keys), window.tally(cell, keys))
    if unserved is not None and np.count_nonzero(unserved.untimed):
        cell = cell * ~unserved.untimed
    timed, times = _times(length, cell, len(initial))

    left = timed if cell is cell_out else np.bincount(cell_out, minlength=len(initial))
    remaining = np.concatenate((initial[1:], initial[:1]))
    counts = initial, left + remaining - initial, left, remaining, least, area, most
    found = np.concatenate((*counts, times.ravel())).reshape(len(COUNTS) + len(TIMES), keys, window.width)
    out[:_OLDEST] = found[:, :, 1:-1]
    out[_MEAN_COUNT] /= window.lengths
    out[_OLDEST] = np.where(out[_REMAINING] > 0, window.edges[1:] - time.take(earliest), np.nan)
    if window.is_empty:
        out[_MIN_COUNT : _MAX_COUNT + 1] = out[_REMAINING]


def count_unserved(stays: Stays, unserved: Unserved, key: np.ndarray, keys: int, window: Window) -> list[np.ndarray]:
    """`reneged` and `lost`, each indexed [key, interval]."""
    lost = unserved.lost.nonzero()[0]
    return [
        window.tally(window.cells(key.take(stay), keys, row), keys)
        for stay, row in ((unserved.renege_stay, unserved.renege_row), (lost, stays.leave.take(lost)))
    ]


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where the whole is not above 0."""
    return part / np.where(whole > 0, whole, np.nan)


def _earliest(enter: np.ndarray, cell_out: np.ndarray, keys: int, window: Window, never: int) -> np.ndarray:
    """The first row at which anybody entered who leaves after each interval. Indexed [key, interval]."""
    earliest = np.empty(keys * window.width, dtype=enter.dtype)
    earliest.fill(never)
    np.minimum.at(earliest, cell_out, enter)
    return np.minimum.accumulate(earliest.reshape(keys, -1)[:, :1:-1], axis=1)[:, ::-1]


def _levels(
    key: np.ndarray, keys: int, enter: np.ndarray, leave: np.ndarray, time: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """How many were inside in each cell: at its start, at the least, summed over time, and at the most.

    It takes one sweep through every key's comings and goings, with the starts of the cells among them.
    """
    marks = np.arange(keys).repeat(window.width), window.rows[None].repeat(keys, axis=0).ravel()
    kind, row = merge_events((marks, (key, leave), (key, enter)), keys, len(time))
    starts = (kind == 0).nonzero()[0]
    level = (kind >> 1) - (kind & 1)  # 0 for the start of a cell, -1 for a leaving and 1 for an entering
    np.add.accumulate(level, dtype=level.dtype, out=level)
    lasts = time.take(row)
    del kind, row
    lasts.put(starts, window.times)  # repeated for each key
    np.subtract(lasts[1:], lasts[:-1], out=lasts[:-1])
    seen = lasts > 0
    lasts *= level
    least = np.minimum.reduceat(np.where(seen, level, len(level)), starts)
    return level.take(starts), least, np.add.reduceat(lasts, starts), np.maximum.reduceat(level * seen, starts)


def _times(length: np.ndarray, cell: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """How many lengths each cell has, and their TIMES, indexed [measure, cell]."""
    order, bounds = sort_codes(cell, cells)
    tally = bounds[1:] - bounds[:-1]
    filled = tally.nonzero()[0]
    starts, counts = bounds.take(filled), tally.take(filled)
    rank = (counts - 1) * _FRACTIONS
    below = rank.astype(np.intp)
    beyond = rank - below
    if len(length) < 6 * len(filled):
        length = length.take(np.lexsort((length, cell)))
    else:  # ordering each cell by itself is quicker, unless they are tiny
        length = length.take(order)
        del order
        for start, end in pairwise([*starts.tolist(), len(length)]):
            if end - start < _TOO_MANY_TO_SORT:
                length[start:end].sort()
            else:
                needed = below[:, starts.searchsorted(start)].tolist()
                settle(length[start:end], [at + up for at in needed for up in (0, 1)])
    below += starts
    low, high = length.take(below), length.take(below + 1, mode="clip")
    found = low + (high - low) * beyond
    found[_MEAN] = np.add.reduceat(length, starts) / counts
    times = np.empty((len(TIMES), cells))
    times.fill(np.nan)
    times[:, filled] = found
    return tally, times
