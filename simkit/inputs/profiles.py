"""From a log with a row for each arrival to the demand of its average day or week."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.notation import DAY, WEEK, length_in_seconds
from simkit.errors import InputError
from simkit.inputs.cells import MICRO
from simkit.inputs.table import DataTable
from simkit.inputs.times import DAILY, DATED, RUN_DAYS, WEEKLY, When, read_times
from simkit.values import Schedule

_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday


def average_profile(table: DataTable, time: Any, every: Any, repeat: Any, gaps: str | None) -> Schedule:
    """The mean number of rows in each period of the day or the week, over the whole days that the log spans."""
    step, cycle = length_in_seconds(every) or 0, length_in_seconds(repeat)
    if step <= 0 or step % 60 or DAY % step:
        raise InputError(f'every={every!r} must be whole minutes that divide a day, such as "30min", "1h" or "1d".')
    if cycle not in (DAY, WEEK):
        raise InputError('every= needs repeat="1d" for the average day of the log, or repeat="1w" for its week.')
    times, used = read_times(table, time, [], log=True)
    if times.form != DATED and (times.form, cycle) != (RUN_DAYS, DAY):
        raise InputError(f"{table.name}: every= averages over the days of a log, and {used} gives no dates. Add them.")
    seconds, days_in_cycle = times.local / MICRO + _EPOCH_WEEKDAY * DAY, int(cycle // DAY)
    used[-1].refuse(step < DAY and not (seconds % DAY).any(), "has no time of day", 'Give every="1d", or add times.')
    days = np.unique(seconds // DAY).astype(int)
    span = np.arange(days[0], days[-1] + 1)
    # A day with no rows may be quiet, closed or lost. A weekday that never has a row is 0 on any reading.
    if (empty := np.isin(np.setdiff1d(span, days) % days_in_cycle, days % days_in_cycle).sum()) and gaps != "zero":
        weekly = ' If it is closed on some weekdays, give repeat="1w".' * (cycle == DAY)
        raise InputError(
            f"{table.name}: {empty:,} of the {len(span):,} days from its first row to its last have no rows. "
            f'Give gaps="zero" if they count in the average as days on which nobody came.{weekly}'
        )
    rows, edges = np.histogram(seconds % cycle, np.arange(0, cycle + 1, step))
    seen = np.bincount(span % days_in_cycle, minlength=days_in_cycle).repeat(int(DAY // step))
    means = pd.Series(rows / np.maximum(seen, 1), name=f"rows per {step / 60:.0f} min")  # `check()` holds it to per=
    moments = When(DAILY if cycle == DAY else WEEKLY, edges, edges).moments(edges % cycle * MICRO)
    return Schedule.periods(moments[:-1], moments[1:], means)
