"""Counts and times, from stays. Every array that comes back is indexed [key, interval]."""

from __future__ import annotations

import numpy as np

from simkit.analysis.arrays import merge_events, stable_order
from simkit.analysis.stays import Stays
from simkit.analysis.window import Window

_QUANTILES = {"min_time": 0.0, "p50_time": 0.5, "p90_time": 0.9, "p95_time": 0.95, "max_time": 1.0}
_FRACTIONS = np.array(list(_QUANTILES.values()))[:, None]

_CHANGE = np.array([0, -1, 1], dtype=np.int32)
"""What an edge, a leaving and an entering do to the count."""


def flow_measures(
    stays: Stays, key: np.ndarray, keys: int, time: np.ndarray, window: Window, within: float | None, when: str
) -> dict[str, np.ndarray]:
    """The measures of `stays`, each filed under a `key` below `keys`. `time` is that of each row of the log."""
    length = time.take(stays.leave)
    length -= time.take(stays.enter)
    found = _levels(stays, key, keys, (length > 0).nonzero()[0], time, window)

    cell_in, cell_out = window.cells(key, stays.enter), window.cells(key, stays.leave)
    entered, left = window.tally(cell_in, keys), window.tally(cell_out, keys)
    inside = (entered - left).cumsum(axis=1)
    remaining = inside[:, 1:-1]
    found |= {"initial": inside[:, :-2], "entered": entered[:, 1:-1], "left": left[:, 1:-1], "remaining": remaining}
    if window.edges[0] == window.edges[-1]:
        found |= dict.fromkeys(("min_count", "mean_count", "max_count"), remaining)

    # The oldest at an edge is the first to have entered among those who leave after it.
    crossing = (cell_in != cell_out).nonzero()[0]
    earliest = np.full(entered.size, np.inf)
    np.minimum.at(earliest, cell_out.take(crossing), time.take(stays.enter.take(crossing)))
    earliest = np.minimum.accumulate(earliest.reshape(entered.shape)[:, :1:-1], axis=1)[:, ::-1]
    found["oldest"] = np.where(remaining > 0, window.edges[1:] - earliest, np.nan)

    unserved = stays.unserved
    if unserved is None:
        found["reneged"] = found["lost"] = np.zeros(remaining.shape)
    else:
        reneges = window.cells(key.take(unserved.renege_stay), unserved.renege_row)
        found["reneged"] = window.tally(reneges, keys)[:, 1:-1]
        found["lost"] = window.tally(cell_out[unserved.lost], keys)[:, 1:-1]

    # What is not to count goes in cell 0, which is before the window.
    cell = cell_out if when == "left" else np.where(stays.leave == len(time) - 1, 0, cell_in)
    del cell_in, cell_out
    if within is not None:
        hit = length <= within if unserved is None else (length <= within) & ~unserved.missed
        found["share_within"] = ratio(window.tally(cell * hit, keys), window.tally(cell, keys))[:, 1:-1]
    if unserved is not None:
        cell[unserved.untimed] = 0
    return found | _times(length, cell, keys, window)


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """NaN where the whole is not above 0."""
    return part / np.where(whole > 0, whole, np.nan)


def _levels(
    stays: Stays, key: np.ndarray, keys: int, lasting: np.ndarray, time: np.ndarray, window: Window
) -> dict[str, np.ndarray]:
    """How many were inside over time: one sweep through every key's comings and goings, with the edges among them."""
    key = key.take(lasting)
    marks = np.arange(keys).repeat(len(window.rows)), window.rows[None].repeat(keys, axis=0).ravel()
    kind, row = merge_events(
        (marks, (key, stays.leave.take(lasting)), (key, stays.enter.take(lasting))), keys, len(time)
    )
    edges = (kind == 0).nonzero()[0]
    level = _CHANGE.take(kind).cumsum(dtype=np.int32)
    lasts = time[row]
    del key, kind, row
    lasts[edges.reshape(keys, -1)] = window.edges
    lasts[:-1] = lasts[1:] - lasts[:-1]
    seen = lasts > 0
    lasts *= level

    def each_interval(combine: np.ufunc, values: np.ndarray) -> np.ndarray:
        return combine.reduceat(values, edges).reshape(keys, -1)[:, :-1]

    return {
        "min_count": each_interval(np.minimum, np.where(seen, level, np.int32(2**31 - 1))),
        "mean_count": ratio(each_interval(np.add, lasts), window.lengths),
        "max_count": each_interval(np.maximum, level * seen),
    }


def _times(length: np.ndarray, cell: np.ndarray, keys: int, window: Window) -> dict[str, np.ndarray]:
    tally = window.tally(cell, keys)
    counts = tally.ravel()
    filled = counts.nonzero()[0]
    counts = counts.take(filled)
    ends = counts.cumsum()
    starts = ends - counts
    if len(length) < 6 * len(filled):
        length = length.take(np.lexsort((length, cell)))
    else:  # sorting each cell by itself is quicker, unless they are tiny
        length = length.take(stable_order(cell, tally.size))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            length[start:end].sort()

    rank = (counts - 1) * _FRACTIONS
    below = rank.astype(np.intp)
    beyond = rank - below
    below += starts
    low, high = length.take(below), length.take(below + (beyond > 0))
    found = np.full((len(_QUANTILES) + 1, tally.size), np.nan)
    found[:-1, filled] = low + (high - low) * beyond
    found[-1, filled] = np.add.reduceat(length, starts) / counts
    return dict(zip((*_QUANTILES, "mean_time"), found.reshape(-1, *tally.shape)[:, :, 1:-1], strict=True))
