"""Counts and times, from stays. They are worked out for each of a window's cells, key after key, in flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import balance, merge_events, settle, sort_codes
from simkit.analysis.classes import Classes
from simkit.analysis.history import UNSERVED, History
from simkit.analysis.measures import COUNTS, TIMES, Columns
from simkit.analysis.stays import MISSED, PART, UNQUEUED, UNTIMED, Stays
from simkit.analysis.table import TableStays
from simkit.analysis.window import Window

_QUANTILES = {"min_time": 0.0, "p50_time": 0.5, "p90_time": 0.9, "p95_time": 0.95, "max_time": 1.0}
_FRACTIONS = np.array([[_QUANTILES.get(measure, 0.0)] for measure in TIMES])
_MEAN = TIMES.index("mean_time")

_TOO_MANY_TO_SORT = 2000


class Question(NamedTuple):
    """What a table is to show, apart from its names."""

    window: Window
    columns: Columns
    classes: Sequence[Classes]
    within: dict[str, float]
    """Each length, by the suffix of its columns."""
    when: str
    whole: bool
    stays: bool
    occupancy: bool


class Lengths(NamedTuple):
    """Stays or waits, each filed in a cell of its key."""

    key: np.ndarray
    cell: np.ndarray
    length: np.ndarray
    finished: np.ndarray
    flags: np.ndarray


def measure_counts(
    out: np.ndarray,
    stays: Stays,
    key: np.ndarray,
    cell_out: np.ndarray,
    lasting: np.ndarray,
    history: History,
    question: Question,
) -> list[np.ndarray]:
    """Fill in COUNTS and `oldest` in `out`, indexed [column, key, interval], and give any `Table.occupancy`.

    A stay that is not among the `lasting` was over in an instant, so it adds to no level and is never the oldest.
    """
    keys, window, at = out.shape[1], question.window, question.columns.at
    enter = stays.enter.take(lasting)
    earliest = np.full(keys * window.width, np.inf)
    np.minimum.at(earliest, cell_out.take(lasting), history.since.take(enter))
    # The first time at which anybody entered who leaves after each interval.
    earliest = np.minimum.accumulate(earliest.reshape(keys, -1)[:, :1:-1], axis=1)[:, ::-1]

    level, lasts, starts = _levels(key.take(lasting), keys, enter, stays.leave.take(lasting), history.time, window)
    seen = lasts > 0
    initial, left = level.take(starts), np.bincount(cell_out, minlength=len(starts))
    remaining = np.concatenate((initial[1:], initial[:1]))
    least = np.minimum.reduceat(np.where(seen, level, len(level)), starts)
    level *= seen
    occupancy = []
    if question.occupancy:
        bounds = zip(starts[1 :: window.width].tolist(), starts[window.width - 1 :: window.width].tolist(), strict=True)
        occupancy = [np.bincount(level[start:stop], lasts[start:stop]) for start, stop in bounds]
    lasts *= level
    counts = initial, left + remaining - initial, left, remaining, least
    found = np.concatenate((*counts, np.add.reduceat(lasts, starts), np.maximum.reduceat(level, starts)))
    out[: len(COUNTS)] = found.reshape(len(COUNTS), keys, -1)[:, :, 1:-1]
    out[at["mean_count"]] /= window.lengths
    out[at["oldest"]] = np.where(out[at["remaining"]] > 0, window.edges[1:] - earliest, np.nan)
    if window.is_empty:
        out[at["min_count"] : len(COUNTS)] = out[at["remaining"]]
    return occupancy


def _levels(
    key: np.ndarray, keys: int, enter: np.ndarray, leave: np.ndarray, time: np.ndarray, window: Window
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every key's comings and goings in order, with the starts of its cells among them.

    It gives how many were inside after each, how long that lasted, and where among them the cells start.
    """
    marks = np.arange(keys).repeat(window.width), window.rows[None].repeat(keys, axis=0).ravel()
    kind, row = merge_events((marks, (key, leave), (key, enter)), keys, len(time))
    starts = (kind == 0).nonzero()[0]
    level = balance(kind, 2, 1)
    lasts = time.take(row)
    del kind, row
    lasts.put(starts, window.times)  # repeated for each key
    np.subtract(lasts[1:], lasts[:-1], out=lasts[:-1])
    return level, lasts, starts


def measure_times(out: np.ndarray, stays: Lengths, question: Question) -> None:
    """Fill in TIMES, and the totals for `share_delayed`."""
    keys, window, at = out.shape[1], question.window, question.columns.at
    lasting = (stays.length > 0).nonzero()[0]
    # What is not to count goes in cell 0, which is before the window.
    cell, delayed, flagged = stays.cell * stays.finished, lasting, np.bitwise_or.reduce(stays.flags)
    if flagged & PART:
        cell *= stays.flags & PART == 0
    if flagged & UNQUEUED:
        delayed = lasting[stays.flags.take(lasting) & UNQUEUED == 0]
    tally = np.bincount(cell, minlength=keys * window.width)
    out[at["ended"]], out[at["share_delayed"]] = window.inside(tally), window.tally(cell.take(delayed), keys)
    if flagged & UNTIMED:
        cell *= stays.flags & UNTIMED == 0
        tally = np.bincount(cell, minlength=len(tally))
    out[at["timed"]] = window.inside(tally)
    times = _times(stays.length.take(lasting), cell.take(lasting), tally)
    out[len(COUNTS) : len(COUNTS) + len(TIMES)] = times.reshape(len(TIMES), keys, -1)[:, :, 1:-1]


def _times(length: np.ndarray, cell: np.ndarray, tally: np.ndarray) -> np.ndarray:
    """TIMES, indexed [measure, cell], of `tally` lengths in each cell. Those that are not listed are 0."""
    order, bounds = sort_codes(cell, len(tally))
    filled = (bounds[1:] > bounds[:-1]).nonzero()[0]
    starts, ends, counts = bounds.take(filled), bounds[1:].take(filled), tally.take(filled)
    rank = (counts - 1) * _FRACTIONS
    below = rank.astype(np.intp)
    beyond = rank - below
    below += ends - counts  # before `starts` where the length of that rank is 0
    if len(length) < 6 * len(filled):
        length = length.take(np.lexsort((length, cell)))
    else:  # ordering each cell by itself is quicker, unless they are tiny
        length = length.take(order)
        del order
        for position, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if end - start < _TOO_MANY_TO_SORT:
                length[start:end].sort()
            else:
                settle(length[start:end], [at - start + up for at in below[:, position].tolist() for up in (0, 1)])
    low = length.take(below, mode="clip") * (below >= starts)
    below += 1
    found = low + (length.take(below, mode="clip") * (below >= starts) - low) * beyond
    found[_MEAN] = np.add.reduceat(length, starts) / counts
    times = np.where(tally, 0.0, np.nan)[None].repeat(len(TIMES), axis=0)
    times[:, filled] = found
    return times


def judge(waits: Lengths, decided: np.ndarray | bool, within: float) -> tuple[np.ndarray, np.ndarray]:
    """Which waits `share_within` is a share of, and which of them are hits.

    One that was cut short or is not over counts only as a miss, and only where its stay may be `decided`.
    """
    miss = (waits.length > within) | (waits.flags & (MISSED | UNSERVED) > 0)
    hit = ~miss & waits.finished & (waits.flags & UNTIMED == 0)
    return hit | (miss & decided & (waits.flags & PART == 0)), hit


def count_waiting_within(
    key: np.ndarray,
    cell_in: np.ndarray,
    cell_out: np.ndarray,
    began: np.ndarray,
    within: float,
    keys: int,
    window: Window,
) -> np.ndarray:
    """How many of those inside at each interval's end had waited no longer than `within`. Indexed [key, interval]."""
    too_long = key * window.width + 1 + window.edges[1:].searchsorted(began + within, side="right")
    until = np.maximum(np.minimum(too_long, cell_out), cell_in)
    size = keys * window.width
    inside = np.bincount(cell_in, minlength=size) - np.bincount(until, minlength=size)
    return window.inside(inside.cumsum())


def table_stays(stays: Lengths, judged: np.ndarray, hit: np.ndarray, window: Window) -> tuple[np.ndarray, TableStays]:
    """Each stay's key, or -1 if it is not in the table, and the stays with their intervals in place of cells.

    An unfinished stay goes in the window's nearest interval.
    """
    interval = stays.cell - stays.key * window.width - 1
    kept = (~stays.finished | (interval >= 0)) & (stays.flags & PART == 0)
    counted, missed = stays.finished & (stays.flags & UNTIMED == 0), stays.flags & (MISSED | UNSERVED) > 0
    columns = interval.clip(0, window.count - 1), stays.length, stays.finished, counted, missed, judged, hit
    return np.where(kept, stays.key, -1), TableStays(*columns)
