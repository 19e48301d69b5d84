"""Reading a log of arrivals to replay."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from simkit.clock.headers import says_time, unit_of_lengths, words
from simkit.errors import InputError
from simkit.inputs.column import Column
from simkit.inputs.table import DataTable, Names, Options, Source, open_table
from simkit.inputs.times import CYCLES, DAILY, HOUR, RUN_DAYS, When, read_times
from simkit.log import RESERVED_NAMES


def read_arrivals(
    source: Source, time: Names = None, *, lengths: Names = (), in_order: bool | None = None, **options: Unpack[Options]
) -> pd.DataFrame:
    """A DataFrame for `Arrivals(times=)`: a `time` column in order, ties as they were listed, then the attributes.

    `source` is a CSV, TSV or xlsx path, or a DataFrame. A file's headers become lower-case attribute names. `lengths`
    names columns of numbers to make lengths of time, in the unit of their header, such as `service (sec)`.
    For times with no day, `in_order=True` says that one that falls back begins the next day, and False that none does.

    A table with two readings raises InputError, which names the argument that settles it. The `options` are `unit`,
    `ignore`, `dayfirst`, `yearfirst`, `timezone`, `decimal`, `skip_rows`, `sheet` and `encoding`.
    """
    table = open_table(source, options)
    times, used = read_times(table, time, [], log=True)
    if times.form in CYCLES and in_order:
        times = _day_after_day(used[-1], times)
    elif times.form in CYCLES and in_order is None:
        _refuse_days(table, used[-1], times)
    is_sorted = not (np.diff(times.starts) < 0).any()
    if not is_sorted and {"interarrival", "inter", "iat", "gap", "headway", "between"} & set(words(used[-1].name)):
        mend = "Give them to Arrivals as gap=sk.Cycle(...), or rename the column if they are the moments."
        raise InputError(f"{table.name}: the column {used[-1]} seems to hold the gaps between arrivals. {mend}")
    log = with_attributes({"time": times.moments(times.starts)}, table, used, table.find_all(lengths, "lengths"))
    return log if is_sorted else log.take(np.argsort(times.starts, kind="stable")).reset_index(drop=True)


def _day_after_day(column: Column, times: When) -> When:
    """The times of a log in which each one that falls back begins the next day."""
    steps, mend = np.diff(times.starts, prepend=0), "Correct it, or add a column of dates."
    column.refuse((steps < 0) & (times.form != DAILY), "is in a later week, which needs a date", mend)
    column.refuse((steps < 0) & (-steps < np.ptp(times.starts) / 10), "falls back too little to begin a day", mend)
    return When(RUN_DAYS, times.starts + np.cumsum(steps < 0) * CYCLES[DAILY], times.ends) if steps.min() < 0 else times


def _refuse_days(table: DataTable, column: Column, times: When) -> None:
    """Raise InputError if the times run on, then fall far back and run on again, as those of several days do."""
    newest_first = np.sign(np.diff(times.starts)).sum() < -len(times.starts) / 3
    starts = -times.starts if newest_first else times.starts
    steps, span, padded = np.diff(starts), np.ptp(starts), np.r_[np.inf, starts, -np.inf]
    is_rough = 10 * ((steps < 0) & (steps > -span / 10)).sum() > len(steps)  # as where they are listed as they leave
    # A row that is out of its place makes no new day: without it, its neighbours would be in order.
    turns = (steps < -span * (0.6 if is_rough else 0.3)) & (starts[1:] < padded[:-3]) & (padded[3:] < starts[:-1])
    is_one_night = turns.sum() == 1 and starts[-1] < starts[0] and steps.min() < -18 * HOUR
    is_shuffled = 2 * (steps < -span / 10).sum() > (steps > 0).sum()
    # The user has said of a column such as `lane` that it is no part of the time, and the rows are listed by it.
    changes = [np.diff(pd.factorize(each.text)[0]) != 0 for each in set(table.columns) - set(table.besides([]))]
    is_listed = any(each[turns].all() and each.sum() <= 2 * turns.sum() + 1 for each in changes)
    cycle, mend = ("day", "in_order=True") if times.form == DAILY else ("week", "dates")
    mend = f"Give {mend} if each time that falls back does, or in_order=False if all the rows are of one {cycle}."
    if not (is_one_night or is_shuffled or is_listed):
        column.refuse(np.r_[False, turns], f"may begin another {cycle}", mend)


def with_attributes(made: dict[str, Any], table: DataTable, used: list[Column], lengths: list[Column]) -> pd.DataFrame:
    """The columns that were `made` of the `used` ones, then each other column under its name as an attribute."""
    for column in [each for each in table.columns if each not in used or each in lengths]:
        cells = read_attribute(column) if table.frame is None else table.frame[column.name].array
        is_plain = cells.dtype.kind in "iuf" and column not in used
        unit = unit_of_lengths(column.header, [each.name for each in table.columns]) if is_plain else None
        column.require_unit(unit or not (is_plain and says_time(column.name)))
        if column in lengths and not unit:
            raise InputError(
                f"{table.name}: lengths= takes columns of numbers whose header names a unit, as service_s does, and "
                f"{column} is not one. Put the unit in its header. For the times themselves, give unit=."
            )
        # A unit in the row below the header is no part of the name, and would be lost.
        if unit and (column in lengths or not unit_of_lengths(column.name)):
            cells = column.as_lengths(column.numbers(), unit)
        name = column.name.lower() if table.frame is None else column.name
        while name in RESERVED_NAMES or name in made:
            name += "_attribute"
        made[name] = cells
    return pd.DataFrame(made, copy=table.frame is not None)


def read_attribute(column: Column) -> Any:
    """A column as numbers, lengths or truth values if every cell that is filled in is one, and else as text."""
    column = replace(column, unit=None)  # which is that of the times alone
    if (cells := column.cells).dtype != "str":
        return cells.array
    if column.is_numeric or not column.sample or column.is_lengths:
        unit = "s" if column.sample and not column.is_numeric else None
        numbers = column.seconds() if unit else column.numbers()
        # A number would lose the leading zero of 007, or the last digits of a long serial number.
        padded = cells[(numbers >= 1) & cells.str.startswith("0").to_numpy()]
        if not (np.abs(numbers) >= 2**53).any() and not padded.str.isdecimal().any():
            if not (unread := np.isnan(numbers).any() and np.isnan(numbers) & ~column.missing).any():
                return column.as_lengths(numbers, unit)
            # Labels such as 1, 2 and 2B are text. A word among measurements is a slip.
            column.refuse(unread & (numbers % 1 > 0).any(), "is not a number, unlike the rest of its column")
    elif {*map(str.lower, column.sample)} <= {"true", "false"} and cells.str.lower().isin(["true", "false", ""]).all():
        return (cells.str.lower() == "true").where(cells != "", None).infer_objects().array
    return cells.where(cells != "").array
