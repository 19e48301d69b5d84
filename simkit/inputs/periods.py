"""From the rows' times to periods. Every hole, repeat and overlap has to be accounted for."""

from __future__ import annotations

import heapq
from typing import Any, NamedTuple

import numpy as np

from simkit.errors import InputError
from simkit.inputs.cells import MICRO
from simkit.inputs.column import Column
from simkit.inputs.times import CYCLES, DAILY, DATED, HOUR, MINUTE, NUMBERS, When


class Timeline(NamedTuple):
    """The `positions` of a table's rows in order of time, which words the errors about two neighbours."""

    column: Column
    times: When
    positions: np.ndarray

    def refuse(self, bad: np.ndarray, problem: str) -> None:
        """Raise InputError if the step from any row to the next is `bad`."""
        for i in np.flatnonzero(bad)[:1]:
            pair = self.positions.take([i, i + 1], mode="wrap")
            rows = zip(self.column.cells.index[pair].tolist(), self.times.moments(self.times.starts[pair]), strict=True)
            both = " and ".join(f"{row!r} ({moment})" for row, moment in rows)
            raise InputError(f"{self.column.source}, rows {both}, column {self.column}: {problem}")


def settle(column: Column, times: When, values: Any, gaps: str | None, repeats: str | None) -> list[tuple[Any, ...]]:
    """The starts, ends and values that the rows stand for, in layers that add up. Those of one do not overlap."""
    has_end, cycle = ~np.isnan(times.ends), CYCLES.get(times.form)
    column.refuse(~has_end & has_end.any(), "has no end, where other rows have one")
    column.refuse(times.ends <= times.starts, "does not end after it starts")
    if times.form == DAILY and gaps != "hold" and not has_end.any():
        mend = "Give each period's start, or write the periods as 23:00-24:00."
        column.refuse((times.starts == cycle) & (values > 0), "suggests that the times are the periods' ends", mend)
    turned = (times.starts - _opening(times.starts, cycle, gaps)) // cycle * cycle if cycle else 0
    starts, ends = times.starts - turned, times.ends - turned
    starts, ends, values = starts[order := np.lexsort([ends, starts])], ends[order], values[order]
    if (same := (starts[1:] == starts[:-1]) & ~(ends[1:] > ends[:-1])).any():
        mend = 'Give repeats="sum" or repeats="mean", or leave one out with skip_rows=.'
        mend += " If the clocks went back, give timezone=." * (times.form == DATED)
        Timeline(column, times, order).refuse(same & (repeats is None), f"the period is repeated. {mend}")
        firsts = np.flatnonzero(np.append(True, ~same))
        values = np.add.reduceat(values, firsts) / (np.diff(firsts, append=len(order)) if repeats == "mean" else 1)
        order, starts, ends = order[firsts], starts[firsts], ends[firsts]
    rows = Timeline(column, times, order)
    if not has_end.any():
        return [(starts, _ends_of(rows, starts, gaps), values)]
    for last in (MINUTE, MICRO) if times.form != NUMBERS else ():  # 07:00-07:59 includes its last minute
        ends += last * (((ends + last) % (5 * MINUTE) == 0) & (starts % (5 * MINUTE) == 0) & ~np.isin(ends, starts))
    holes = np.append(starts[1:], starts[0] + cycle if cycle else np.inf) - ends
    if (holes >= 0).all():
        _refuse_lost_rows(rows, ends - starts, holes[:-1], gaps)
        return [(starts, np.append(starts[1:], ends[-1]) if gaps == "hold" else ends, values)]
    mend = 'Give repeats="sum" to add up their values, or value=1 to count the rows.'
    rows.refuse((holes < 0) & (repeats != "sum"), f"the periods overlap. {mend}")
    return [(starts[lot], ends[lot], values[lot]) for lot in _layers(starts, ends, cycle or np.inf)]


def _opening(starts: np.ndarray, cycle: float, gaps: str | None) -> float:
    """Where the cycle begins, so that the rows of a night, such as 22:00 to 05:00, keep their own order."""
    distinct, first = np.unique(starts % cycle), starts[0] % cycle
    before, in_order = np.diff(distinct, prepend=distinct[-1] - cycle), (np.diff((starts - first) % cycle) >= 0).all()
    # A hole in the day is the closed time if the table starts after it, or if it is too long to be a slip.
    if in_order and (before[distinct == first] == before.max() or gaps == "hold"):
        return first
    return distinct[before.argmax()] if before[0] == before.min() <= before.max() - cycle / 4 else 0


def _layers(starts: np.ndarray, ends: np.ndarray, cycle: float) -> list[list[int]]:
    """The positions of the periods in a few lots, so that none overlaps another of its lot, even in the next cycle."""
    lots: list[tuple[float, list[int]]] = []  # a heap, by the end of each
    for row, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        fits = lots and lots[0][0] <= start and end <= starts[lots[0][1][0]] + cycle
        (lot := heapq.heappop(lots)[1] if fits else []).append(row)
        heapq.heappush(lots, (end, lot))
    return [lot for _, lot in lots]


def _ends_of(rows: Timeline, starts: np.ndarray, gaps: str | None) -> np.ndarray | None:
    """The ends of periods whose starts alone are given, or None where each lasts until the next."""
    mend = 'Write it as "07:00-08:00", or give gaps="hold".'
    rows.column.refuse(len(starts) == 1 and gaps != "hold", "is the one row, so its period has no length", mend)
    steps, cycle = np.diff(starts).astype(float), CYCLES.get(rows.times.form)
    single = steps <= (step := steps.min(initial=np.inf)) * (1 + 1e-6)
    if gaps == "hold":  # A regular series with a few holes ends as it went on. A list of changes has no end.
        is_regular = not cycle and not single.all() and single.mean() >= 0.9
        return np.append(starts[1:], starts[-1] + step) if is_regular else None
    size, unit = (1, "") if rows.times.form == NUMBERS else (MINUTE, " min")
    # The same hours on every day leave the nights out on purpose.
    runs = np.diff(np.flatnonzero(np.r_[True, ~single, True]))
    if gaps is None and not ((runs == runs[0]).all() and (steps[~single] + (runs[0] - 1) * step == 24 * HOUR).all()):
        usual = np.sort(steps)[(len(steps) - 1) // 2]
        odd = ~np.isclose(steps, usual, rtol=1e-6, atol=0)
        skipped = rows.times.form == DATED and rows.times.zone is None and steps[odd.argmax()] - usual == HOUR
        apart = f"they are {steps[odd.argmax()] / size:,g}{unit} apart, where others are {usual / size:,g}{unit} apart"
        mend = 'gaps="zero" if periods are missing, or gaps="hold" if each value lasts until the next row'
        rows.refuse(odd, f"{apart}. Give {mend}{', or timezone= if the clocks changed' * bool(skipped)}.")
    apart = f"they are not a whole number of periods of {step / size:,g}{unit} apart"
    odd = np.abs(steps - step * np.rint(steps / step)) > 1e-6 * steps
    rows.refuse(odd, f'{apart}. Write each period as "07:00-08:00", or give gaps="hold".')
    ends = np.append(np.where(single, starts[1:], starts[:-1] + step), starts[-1] + step)
    return np.minimum(ends, starts[0] + cycle) if cycle else ends


def _refuse_lost_rows(rows: Timeline, lengths: np.ndarray, holes: np.ndarray, gaps: str | None) -> None:
    if gaps is None and len(lengths) > 2 and np.allclose(lengths, lengths[0]):
        missing = holes / lengths[0]
        # A few holes the size of a period may be lost rows. "0-29", "30-59" may include their ends.
        lost = np.allclose(missing, np.rint(missing)) and missing.sum() < len(lengths)
        if lost or (rows.times.form == NUMBERS and (holes == 1).all()):
            mend = 'Give gaps="zero" if it is 0, or gaps="hold" if each value lasts until the next row.'
            rows.refuse(holes > 0, f"a period is missing between them. {mend}")
