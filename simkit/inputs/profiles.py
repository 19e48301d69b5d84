"""From a log with a row for each arrival to the demand of its average day or week."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.notation import DAY, WEEK, length_in_seconds
from simkit.errors import InputError
from simkit.inputs.cells import MICRO
from simkit.inputs.dates import from_index
from simkit.inputs.table import Table
from simkit.inputs.times import DAILY, DATED, RUN_DAYS, WEEKLY, Times, read_times
from simkit.values import Schedule

_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday


def average_profile(table: Table, every: Any, repeat: Any) -> Schedule:
    """The mean number of rows in each period of the day or the week, over the whole days that the log spans."""
    step, cycle = _seconds(every), _seconds(repeat)
    if not step or step % 60 or DAY % step:
        raise InputError(f'every={every!r} must be whole minutes that divide a day, such as "30min", "1h" or "1d".')
    if cycle not in (DAY, WEEK):
        raise InputError('every= needs repeat="1d" for the average day of the log, or repeat="1w" for its week.')
    times, used = read_times(table, [], log=True)
    table.refuse(~np.isnan(times.ends), used[-1], "makes a period, not a moment", "Name one column with time=.")
    if times.form != DATED and (times.form, cycle) != (RUN_DAYS, DAY):
        raise InputError(f"{table.name}: every= averages over the days of a log, and {used} gives no dates. Add them.")
    local = times.starts if times.zone is None else from_index(times.moments(times.starts).tz_localize(None))
    periods, in_a_day, days_in_cycle = (local // (step * MICRO)).astype(np.int64), DAY // step, cycle // DAY
    has_no_hours = step < DAY and not (local % (DAY * MICRO)).any()
    table.refuse(has_no_hours, used[-1], "has no time of day", 'Give every="1d", or add the times.')
    days = np.unique(periods // in_a_day)
    span = np.arange(days[0], days[-1] + 1)
    _refuse_doubtful_days(table, days, span, days_in_cycle)

    rows = np.bincount((periods + _EPOCH_WEEKDAY * in_a_day) % (cycle // step), minlength=cycle // step)
    seen = np.bincount((span + _EPOCH_WEEKDAY) % days_in_cycle, minlength=days_in_cycle).repeat(in_a_day)
    starts = np.arange(0, cycle, step) * MICRO
    moments = Times(DAILY if cycle == DAY else WEEKLY, starts, starts).moments
    means = pd.Series(rows / np.maximum(seen, 1), name=f"rows per {step // 60} min")  # `check()` holds it against per=
    return Schedule.periods(moments(starts), moments((starts + step * MICRO) % (cycle * MICRO)), means)


def _seconds(length: Any) -> int:
    """The whole seconds in a length that has a unit, and otherwise 0."""
    seconds = None if isinstance(length, int | float | None) else length_in_seconds(length)
    return int(seconds) if seconds and seconds > 0 and seconds % 1 == 0 else 0


def _refuse_doubtful_days(table: Table, days: np.ndarray, span: np.ndarray, days_in_cycle: int) -> None:
    """A day with no rows may be quiet, closed or lost, and each gives another average."""
    empty = np.setdiff1d(span, days)
    if days_in_cycle > 1:  # a weekday that never has a row is 0 on any reading
        empty = empty[np.isin(empty % days_in_cycle, days % days_in_cycle)]
    if len(empty) and table.options.gaps != "zero":
        weekly = ' If it is closed on some weekdays, give repeat="1w".' * (days_in_cycle == 1)
        raise InputError(
            f"{table.name}: {len(empty):,} of the {len(span):,} days from its first row to its last have no rows. "
            f'Give gaps="zero" if they count in the average as days on which nobody came.{weekly}'
        )
