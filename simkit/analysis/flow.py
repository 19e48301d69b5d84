"""Counts and times, from stays. They are worked out for each of a window's cells, key after key, in flat arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import balance, merge_events, settle, sort_codes
from simkit.analysis.classes import Classes
from simkit.analysis.history import UNSERVED, History
from simkit.analysis.measures import COUNTS, TIMES, Columns
from simkit.analysis.stays import MISSED, PART, UNQUEUED, UNTIMED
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
    stays: bool = False
    occupancy: bool = False
    times: bool = False


class Lengths(NamedTuple):
    """Stays or waits, each filed in a cell of its key."""

    key: np.ndarray
    cell: np.ndarray
    length: np.ndarray
    finished: np.ndarray
    flags: np.ndarray


class Crossing(NamedTuple):
    """The stays that begin in one cell and end in a later one, which are few."""

    key: np.ndarray
    enter: np.ndarray
    cell_in: np.ndarray
    cell_out: np.ndarray

    @classmethod
    def of(cls, key: np.ndarray, enter: np.ndarray, leave: np.ndarray, window: Window) -> Crossing:
        found = (window.columns(enter) != window.columns(leave)).nonzero()[0]
        key, enter = key.take(found), enter.take(found)
        return cls(key, enter, window.cells(key, enter), window.cells(key, leave.take(found)))


def measure_counts(
    out: np.ndarray,
    lasting: tuple[np.ndarray, np.ndarray, np.ndarray],
    crossing: Crossing,
    left: np.ndarray,
    history: History,
    question: Question,
) -> list[np.ndarray]:
    """Fill in COUNTS and `oldest` in `out`, indexed [column, key, interval], and give any `Table.occupancy`.

    `left` counts all the stays that end in each cell. `lasting` has the key and the two rows of those that were not
    over in an instant, since the others add to no level.
    """
    keys, window, at = out.shape[1], question.window, question.columns.at
    earliest = np.full(keys * window.width, np.inf)
    np.minimum.at(earliest, crossing.cell_out, history.since.take(crossing.enter))
    # The first time at which anybody entered who leaves after each interval.
    earliest = np.minimum.accumulate(earliest.reshape(keys, -1)[:, :1:-1], axis=1)[:, ::-1]

    level, lasts, starts = _levels(keys, *lasting, history.time, window)
    seen = lasts > 0
    initial = level.take(starts)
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
    keys: int, key: np.ndarray, enter: np.ndarray, leave: np.ndarray, time: np.ndarray, window: Window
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


def measure_times(
    out: np.ndarray, stays: Lengths, tally: np.ndarray, question: Question
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Fill in TIMES and the totals for `share_delayed`, and give any `Table.times`. `tally` counts stays by cell."""
    keys, window, at = out.shape[1], question.window, question.columns.at

    def count(which: np.ndarray) -> np.ndarray:
        return np.bincount(stays.cell.take(which), minlength=len(tally))

    # Most stays are counted, so it is quicker to count those that are not.
    lasting = stays.length > 0
    odd = (~stays.finished | (stays.flags & (PART | UNTIMED | UNQUEUED) > 0)).nonzero()[0]
    flags, finished, odd_lasting = stays.flags.take(odd), stays.finished.take(odd), lasting.take(odd)
    ended = finished & (flags & PART == 0)
    timed, queued = ended & (flags & UNTIMED == 0), ended & (flags & UNQUEUED == 0)
    out[at["ended"]] = window.inside(tally - count(odd[~ended]))
    lasting[odd[~timed]] = False
    tally = tally - count(odd[~timed])
    out[at["timed"]] = window.inside(tally)

    listed = lasting.nonzero()[0]
    length, bounds = _by_cell(stays.length.take(listed), stays.cell.take(listed), len(tally))
    sizes = bounds[1:] - bounds[:-1]
    delayed = sizes + count(odd[odd_lasting & queued & ~timed]) - count(odd[odd_lasting & timed & ~queued])
    out[at["share_delayed"]] = window.inside(delayed)
    times = _times(length, bounds, tally, question.times)
    out[len(COUNTS) : len(COUNTS) + len(TIMES)] = times.reshape(len(TIMES), keys, -1)[:, :, 1:-1]
    if not question.times:
        return []
    padded, ends = np.zeros(tally.sum()), tally.cumsum()
    padded[np.arange(len(length)) + (ends - bounds[1:]).repeat(sizes)] = length
    unfinished = odd[~finished & (flags & PART == 0)]
    so_far, limits = _by_cell(stays.length.take(unfinished), stays.key.take(unfinished), keys)
    spans = ends[:: window.width].tolist(), ends[window.count :: window.width].tolist(), pairwise(limits.tolist())
    return [(padded[start:stop], so_far[low:high]) for start, stop, (low, high) in zip(*spans, strict=True)]


def _by_cell(length: np.ndarray, cell: np.ndarray, cells: int) -> tuple[np.ndarray, np.ndarray]:
    """The lengths cell by cell; and where each cell begins, and then where the last ends."""
    order, bounds = sort_codes(cell, cells)
    return length.take(order), bounds


def _times(length: np.ndarray, bounds: np.ndarray, tally: np.ndarray, sort: bool) -> np.ndarray:
    """TIMES, indexed [measure, cell], of `tally` lengths in each cell. Those that are not listed are 0.

    It rearranges the lengths within each cell's `bounds`, and with `sort` leaves them in order.
    """
    sizes = bounds[1:] - bounds[:-1]
    filled = sizes.nonzero()[0]
    starts, ends, counts = bounds.take(filled), bounds[1:].take(filled), tally.take(filled)
    rank = (counts - 1) * _FRACTIONS
    below = rank.astype(np.intp)
    beyond = rank - below
    below += ends - counts  # before `starts` where the length of that rank is 0
    if len(length) < 6 * len(filled):
        length[:] = length.take(np.lexsort((length, np.arange(len(sizes)).repeat(sizes))))
    else:  # ordering each cell by itself is quicker, unless they are tiny
        for position, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
            if sort or end - start < _TOO_MANY_TO_SORT:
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


def count_waiting_within(stays: Crossing, began: np.ndarray, within: float, keys: int, window: Window) -> np.ndarray:
    """How many of those inside at each interval's end had waited no longer than `within`. Indexed [key, interval]."""
    key, enter, cell_in, cell_out = stays
    too_long = key * window.width + 1 + window.edges[1:].searchsorted(began.take(enter) + within, side="right")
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
