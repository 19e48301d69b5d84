"""Counts and times, from stays. They are worked out for each of a window's cells, key after key, in flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import merge_events, settle, sort_codes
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
    """Stays or waits, each filed in a cell."""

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
    level = (kind >> 1) - (kind & 1)  # 0 for the start of a cell, -1 for a leaving and 1 for an entering
    np.add.accumulate(level, dtype=level.dtype, out=level)
    lasts = time.take(row)
    del kind, row
    lasts.put(starts, window.times)  # repeated for each key
    np.subtract(lasts[1:], lasts[:-1], out=lasts[:-1])
    return level, lasts, starts


def measure_times(out: np.ndarray, stays: Lengths, question: Question) -> None:
    """Fill in TIMES, and the totals for `share_delayed`."""
    keys, window, at = out.shape[1], question.window, question.columns.at
    # What is not to count goes in cell 0, which is before the window.
    cell, positive = stays.cell * stays.finished, stays.length > 0
    lasting = positive.nonzero()[0]
    delayed = lasting
    if stays.flags.any():
        cell *= stays.flags & PART == 0
        delayed = lasting[stays.flags.take(lasting) & UNQUEUED == 0]
    out[at["ended"]] = out[at["timed"]] = window.tally(cell, keys)
    out[at["share_delayed"]] = window.tally(cell.take(delayed), keys)
    if len(untimed := (stays.flags & UNTIMED).nonzero()[0]):
        out[at["timed"]] -= window.tally(cell.take(untimed), keys)
        cell[untimed] = 0
    timed = np.zeros((keys, window.width), dtype=np.intp)
    timed[:, 1:-1] = out[at["timed"]]
    times = _times(stays.length.take(lasting), cell.take(lasting), timed.ravel())
    out[len(COUNTS) : len(COUNTS) + len(TIMES)] = times.reshape(len(TIMES), keys, -1)[:, :, 1:-1]


def _times(length: np.ndarray, cell: np.ndarray, tally: np.ndarray) -> np.ndarray:
    """TIMES, indexed [measure, cell], of `tally` lengths in each cell. Those that are not listed are 0."""
    order, bounds = sort_codes(cell, len(tally))
    listed = bounds[1:] - bounds[:-1]
    rank = (tally - 1) * _FRACTIONS
    below = rank.astype(np.intp)
    beyond = rank - below
    below += listed - tally
    total = np.bincount(cell, length, len(tally))
    filled = (listed * tally).nonzero()[0]
    if len(length) < 6 * len(filled):
        length = length.take(np.lexsort((length, cell)))
    else:  # ordering each cell by itself is quicker, unless they are tiny
        length = length.take(order)
        del order
        for each, start, end in zip(
            filled.tolist(), bounds.take(filled).tolist(), bounds.take(filled + 1).tolist(), strict=True
        ):
            if end - start < _TOO_MANY_TO_SORT:
                length[start:end].sort()
            else:
                settle(length[start:end], [at + up for at in below[:, each].tolist() for up in (0, 1)])
    length = length if len(length) else np.zeros(1)
    position = below + bounds[:-1]
    low, high = (
        length.take(position, mode="clip") * (below >= 0),
        length.take(position + 1, mode="clip") * (below >= -1),
    )
    found = low + (high - low) * beyond
    divisor = np.where(tally > 0, tally, np.nan)
    found[_MEAN] = total / divisor
    found += divisor * 0
    return found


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
    return inside.cumsum().reshape(keys, -1)[:, 1:-1]


def table_stays(stays: Lengths, judged: np.ndarray, hit: np.ndarray, window: Window) -> TableStays:
    """The stays that are in the window, with the unfinished in its nearest interval."""
    key, column = np.divmod(stays.cell, window.width)
    kept = ((~stays.finished | (column > 0)) & (stays.flags & PART == 0)).nonzero()[0]
    cell = key.astype(np.intp) * window.count + (column.clip(1, window.count) - 1)
    counted, missed = stays.finished & (stays.flags & UNTIMED == 0), stays.flags & (MISSED | UNSERVED) > 0
    return TableStays(*(each.take(kept) for each in (cell, stays.length, stays.finished, counted, missed, judged, hit)))
