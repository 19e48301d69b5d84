"""Which stretch of a run an animation shows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.limits import limits
from simkit.log import Kind, Log
from simkit.reporting.player.opening import Opening, opening, starting_rows

DEFAULT_ROWS = 60_000
"""Of the log, in a window that simkit chooses: a page of up to about 1 MB."""
_SEARCHED = 10
"""How many such windows into a run the search for a busy one goes."""
_ROUND_SECONDS = (86_400, 3600, 900, 60, 1)


@dataclass(frozen=True)
class Clip:
    start: float
    end: float
    rows: range
    """The rows of the log that happen in it."""
    opening: Opening
    note: str


def choose_window(blueprint: Blueprint, log: Log, start: Any, end: Any) -> Clip:
    """An edge that is not given is that of the run, unless that would make a large page."""
    begins, ends = _bounds(blueprint, log, start, end)
    first, last = _rows_before(log, begins), int(np.searchsorted(log.time, ends, "right"))
    budget = max(1, min(DEFAULT_ROWS, int(limits.moves)))
    if last - first <= budget or (start is not None and end is not None):
        _check_size(int(np.count_nonzero(log.kind[first:last] == int(Kind.ENTER))), "moves")
        before = opening(blueprint, log, first, last)
        _check_size(before.present, "entities in the model at its start")
        return Clip(begins, ends, range(first, last), before, "")

    if end is not None:
        begins = _rounded(blueprint, log.time[last - budget], ends)
    elif start is None:
        begins = _busy_start(blueprint, log, budget)
    first = _rows_before(log, begins)
    before = opening(blueprint, log, first, first + budget)
    if start is None and end is None and before.present > budget / 4:  # a runaway queue is best seen as it forms
        begins, first = 0.0, _rows_before(log, 0)
        before = opening(blueprint, log, first, first + budget)
    _check_size(before.present, "entities in the model at its start")
    if first + budget < last:
        ends = _rounded(blueprint, log.time[first + budget], begins)
        last = min(first + budget, int(np.searchsorted(log.time, ends, "right")))
    note = f"This run is too long to show whole. This is the stretch {_span(blueprint, begins, ends)}."
    return Clip(begins, ends, range(first, last), before, note)


def _bounds(blueprint: Blueprint, log: Log, start: Any, end: Any) -> tuple[float, float]:
    clock = blueprint.clock
    begins = 0.0 if start is None else clock.moment(start)
    ends = log.end if end is None else clock.moment(end)
    if begins > log.end or (begins == log.end > 0):
        raise ModelError(
            f"start={start!r} is {clock.describe(begins)}, and the run ended at {clock.describe(log.end)}. "
            "Choose an earlier start."
        )
    if end is not None and ends <= max(begins, 0):
        raise ModelError(
            f"end={end!r} is {clock.describe(ends)}, which is not after the start, {clock.describe(max(begins, 0))}. "
            'Choose a later end. A time of day means the first one in the run; for a later one write "Day 2 08:30".'
        )
    return max(begins, 0.0), min(ends, log.end)


def _check_size(count: int, what: str) -> None:
    if count > limits.moves:
        raise ModelError(
            f"This animation would have {count:,} {what}, and the limit is {limits.moves:,}. "
            "Choose another window with start= and end=, or raise sk.limits.moves."
        )


def _rows_before(log: Log, time: float) -> int:
    return max(int(np.searchsorted(log.time, time)), starting_rows(log))


def _busy_start(blueprint: Blueprint, log: Log, budget: int) -> float:
    """Where, soon after the warm-up, this many rows take the least time."""
    latest = len(log.time) - budget
    earliest = min(_rows_before(log, blueprint.warmup), latest)
    firsts = np.arange(earliest, min(latest, earliest + _SEARCHED * budget) + 1, max(1, budget // 8))
    spans = log.time[firsts + budget - 1] - log.time[firsts]
    first = firsts[np.argmax(spans <= 1.05 * spans.min())]  # where the flow is steady, the earliest will do
    if first == earliest < latest:
        return blueprint.warmup
    return _rounded(blueprint, log.time[first], log.time[first + budget - 1])


def _rounded(blueprint: Blueprint, time: float, other_edge: float) -> float:
    """A round time just inside the window."""
    for seconds in _ROUND_SECONDS:
        if (step := seconds / blueprint.clock.seconds) <= abs(other_edge - time) / 8:
            return blueprint.clock.snap((math.ceil if other_edge > time else math.floor)(time / step) * step)
    return float(time)


def _span(blueprint: Blueprint, start: float, end: float) -> str:
    clock = blueprint.clock
    if clock.has_start:
        return "from {} to {}".format(*clock.labels([start, end]))
    return f"from {start:,.8g} to {end:,.8g} {clock.unit}"
