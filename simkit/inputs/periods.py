"""From the rows' times to periods. Every hole, repeat and overlap has to be accounted for."""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.errors import InputError
from simkit.inputs.cells import MICRO
from simkit.inputs.table import Table
from simkit.inputs.times import CYCLES, DAILY, DATED, NUMBERS, Times

MINUTE, HOUR = 60 * MICRO, 3600 * MICRO


@dataclass
class Periods:
    """Rows in order of time. `ends` is None once each is known to last until the next."""

    table: Table
    column: str
    times: Times
    positions: np.ndarray
    starts: np.ndarray
    ends: np.ndarray | None
    values: np.ndarray

    def between(self, i: int, problem: str) -> InputError:
        """An error about the row at `i` and the next in time."""
        pair = [i, (i + 1) % len(self.starts)]
        first, second = self.table.frame.index[self.positions[pair]].tolist()
        a, b = self.times.moments(self.starts[pair])
        rows = f"rows {first!r} ({a}) and {second!r} ({b})"
        return InputError(f"{self.table.name}, {rows}, column {self.column!r}: {problem}")

    def length(self, length: float) -> str:
        return f"{length:g}" if self.times.form == NUMBERS else f"{length / MINUTE:,g} min"

    def take(self, order: np.ndarray) -> None:
        self.positions, self.starts, self.values = self.positions[order], self.starts[order], self.values[order]
        self.ends = None if self.ends is None else self.ends[order]


def settle(table: Table, column: str, times: Times, values: np.ndarray) -> list[tuple[Any, Any, np.ndarray]]:
    """The starts, ends and values that the rows stand for, in layers that add up. Those of one do not overlap."""
    gaps, repeats = table.options.gaps, table.options.repeats
    has_end, cycle = ~np.isnan(times.ends), CYCLES.get(times.form)
    if has_end.any():
        table.refuse(~has_end, column, "has no end, where other rows have one")
        table.refuse(times.ends <= times.starts, column, "does not end after it starts")
    elif times.form == DAILY and gaps != "hold":
        mend, at_midnight = "Give each period's start, or write the periods as 23:00-24:00.", times.starts == cycle
        table.refuse(at_midnight & (values > 0), column, "suggests that the times are the periods' ends", mend)
    turned = times.starts // cycle * cycle if cycle else 0
    ends = times.ends - turned if has_end.any() else None
    periods = Periods(table, column, times, np.arange(len(values)), times.starts - turned, ends, values)
    periods.take(np.lexsort([periods.starts] if ends is None else [ends, periods.starts]))
    _merge_repeats(periods, repeats)
    if cycle:
        _start_after_closing(periods, cycle, gaps)
    if periods.ends is None:
        _end_start_times(periods, gaps)
        return [(periods.starts, periods.ends, periods.values)]
    starts, ends = periods.starts, _with_last_minutes(periods, periods.ends)
    holes = np.append(starts[1:], starts[0] + cycle if cycle else np.inf) - ends
    if (holes >= 0).all():
        _refuse_lost_rows(periods, ends - starts, holes[:-1], gaps)
        return [(starts, np.append(starts[1:], ends[-1]) if gaps == "hold" else ends, periods.values)]
    if repeats != "sum":
        mend = 'Give repeats="sum" to add up their values, or value=1 to count the rows.'
        raise periods.between(int((holes < 0).argmax()), f"the periods overlap. {mend}")
    return [(starts[rows], ends[rows], periods.values[rows]) for rows in _layers(starts, ends, cycle or np.inf)]


def _layers(starts: np.ndarray, ends: np.ndarray, cycle: float) -> list[list[int]]:
    """The positions of the periods in a few lots, so that none overlaps another of its lot, even in the next cycle."""
    lots: list[tuple[float, list[int]]] = []  # a heap, by the end of each
    for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        fits = lots and lots[0][0] <= start and end <= starts[lots[0][1][0]] + cycle
        (lot := heapq.heappop(lots)[1] if fits else []).append(row)
        heapq.heappush(lots, (end, lot))
    return [lot for _, lot in lots]


def _merge_repeats(periods: Periods, repeats: str | None) -> None:
    same = np.diff(periods.starts) == 0
    if periods.ends is not None:
        same &= np.diff(periods.ends) == 0
    if not same.any():
        return
    if repeats is None:
        mend = 'Give repeats="sum" or repeats="mean", or leave one out with skip_rows=.'
        if periods.times.form == DATED:
            mend += ' If a column holds the hour, give time=["date", "hour"]. If the clocks went back, give timezone=.'
        raise periods.between(int(same.argmax()), f"the period is repeated. {mend}")
    firsts = np.flatnonzero(np.append(True, ~same))
    sums = np.add.reduceat(periods.values, firsts)
    periods.take(firsts)
    periods.values = sums if repeats == "sum" else sums / np.diff(np.append(firsts, len(same) + 1))


def _start_after_closing(periods: Periods, cycle: float, gaps: str | None) -> None:
    """Put the rows of a night, such as 22:00 to 05:00, in their own order, not in midnight's."""
    steps = np.diff(periods.starts, append=periods.starts[0] + cycle)
    first = (int(steps.argmax()) + 1) % len(steps)
    listed_first = int(periods.positions.argmin())
    in_order = (np.diff(np.roll(periods.positions, -listed_first)) > 0).all()
    # A hole in the day is the closed time if the table starts after it, or if it is too long to be a slip.
    across_midnight = steps[-1] == steps.min() < steps.max()
    if in_order and len(steps) > 1 and (steps[listed_first - 1] == steps.max() or gaps == "hold"):
        first = listed_first
    elif not (across_midnight and steps.max() - steps.min() >= cycle / 4):
        return
    turned = cycle * (np.arange(len(steps)) < first)
    periods.starts = periods.starts + turned
    periods.ends = None if periods.ends is None else periods.ends + turned
    periods.take(np.roll(np.arange(len(steps)), -first))


def _end_start_times(periods: Periods, gaps: str | None) -> None:
    starts, steps = periods.starts, np.diff(periods.starts)
    if not len(steps):
        mend = 'Write it as "07:00-08:00", or give gaps="hold".'
        return periods.table.refuse(gaps != "hold", periods.column, "is the one row, so its period has no length", mend)
    step = steps.min()
    single = steps <= step * (1 + 1e-6)
    if gaps == "hold":
        # A regular series with a few holes ends as it went on. A list of changes has no end.
        if periods.times.form not in CYCLES and 0.9 <= single.mean() < 1:
            periods.ends = np.append(starts[1:], starts[-1] + step)
        return
    # The same hours on every day leave the nights out on purpose.
    runs = np.diff(np.flatnonzero(np.r_[True, ~single, True]))
    nightly = (runs == runs[0]).all() and (steps[~single] + (runs[0] - 1) * step == 24 * HOUR).all()
    if gaps is None and not single.all() and not nightly:
        usual = np.sort(steps)[(len(steps) - 1) // 2]
        odd = int(np.isclose(steps, usual, rtol=1e-6, atol=0).argmin())
        skipped = periods.times.form == DATED and periods.times.zone is None and steps[odd] - usual == HOUR
        apart = f"they are {periods.length(steps[odd])} apart, where others are {periods.length(usual)} apart"
        mend = 'gaps="zero" if periods are missing, or gaps="hold" if each value lasts until the next row'
        raise periods.between(odd, f"{apart}. Give {mend}{', or timezone= if the clocks changed' * bool(skipped)}.")
    if not (whole := np.abs(steps - step * np.rint(steps / step)) <= 1e-6 * steps).all():
        apart = f"they are not a whole number of periods of {periods.length(step)} apart"
        raise periods.between(int(whole.argmin()), f'{apart}. Write each period as "07:00-08:00", or give gaps="hold".')
    ends = np.append(np.where(single, starts[1:], starts[:-1] + step), starts[-1] + step)
    cycle = CYCLES.get(periods.times.form)
    periods.ends = np.minimum(ends, starts[0] + cycle) if cycle else ends


def _with_last_minutes(periods: Periods, ends: np.ndarray) -> np.ndarray:
    """The ends, where a period such as 07:00-07:59 includes its last minute or second."""
    for last in (MINUTE, MICRO) if periods.times.form != NUMBERS else ():
        round_figures = ((ends + last) % (5 * MINUTE) == 0) & (periods.starts % (5 * MINUTE) == 0)
        ends = ends + last * (round_figures & ~np.isin(ends, periods.starts))
    return ends


def _refuse_lost_rows(periods: Periods, lengths: np.ndarray, holes: np.ndarray, gaps: str | None) -> None:
    if gaps is None and len(lengths) > 2 and holes.any() and np.allclose(lengths, lengths[0]):
        missing = holes / lengths[0]
        # A few holes the size of a period may be lost rows. "0-29", "30-59" may include their ends.
        lost = np.allclose(missing, np.rint(missing)) and missing.sum() < len(lengths)
        if lost or (periods.times.form == NUMBERS and (holes == 1).all()):
            mend = 'Give gaps="zero" if it is 0, or gaps="hold" if each value lasts until the next row.'
            raise periods.between(int((holes > 0).argmax()), f"a period is missing between them. {mend}")
