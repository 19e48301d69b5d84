"""Reading the columns that say when, into one form."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.notation import DAY, SECONDS_IN, WEEK, WEEKDAYS, write_time_of_day
from simkit.errors import InputError
from simkit.inputs import time_columns as kinds
from simkit.inputs.cells import as_text, words
from simkit.inputs.dates import MICRO, from_index, read_labels, read_stamps, to_index
from simkit.inputs.numbers import read_lengths, read_numbers
from simkit.inputs.table import Table
from simkit.inputs.units import may_name_hour_of_day, unit_of_the_day, unit_of_times

NUMBERS, LENGTHS, DAILY, WEEKLY, DATED = "numbers", "lengths", "daily", "weekly", "dated"
CYCLES = {DAILY: DAY * MICRO, WEEKLY: WEEK * MICRO}
_NOT_A_TIME = 'is not a time such as "07:00", "6AM-7AM", "Mon 08:00", "2024-03-01 08:00" or 90'


@dataclass(frozen=True)
class Times:
    """When each row starts and ends (NaN if it does not say): in microseconds, unless they are plain numbers."""

    form: str
    starts: np.ndarray
    ends: np.ndarray
    zone: dt.tzinfo | None = None
    as_written: tuple[np.ndarray, str] | None = None
    """The starts as plain numbers, and their unit, where it was a header that made lengths of them."""

    def moments(self, times: np.ndarray) -> Any:
        """Times of this form, as a model takes them."""
        if self.form == DATED:
            return to_index(times, self.zone)
        if self.form == LENGTHS:
            return pd.TimedeltaIndex(times.astype(np.int64).view("timedelta64[us]"))
        if self.form == NUMBERS:
            return times
        codes, distinct = pd.factorize((times % CYCLES[self.form]).astype(np.int64))
        return pd.array([self._written(each) for each in distinct.tolist()], dtype="str").take(codes)

    def _written(self, microseconds: int) -> str:
        seconds, fraction = divmod(microseconds, 10**6)
        text = write_time_of_day(seconds % DAY, bool(fraction)) + (f".{fraction:06}" if fraction else "")
        return f"{WEEKDAYS[seconds // DAY][:3]} {text}" if self.form == WEEKLY else text


def read_times(table: Table, names: list[str], *, dayfirst: bool | None, unit: str | None, timezone: Any) -> Times:
    """`names` is a column of times, perhaps after one of days and perhaps before one of ends."""
    if unit is not None and unit not in SECONDS_IN:
        raise InputError(f'unit={unit!r} is not a unit of time. Use "s", "min", "h" or "d".')
    found = {name: kinds.kind_of(table, name) for name in names}
    days = [name for name in names if found[name] in (kinds.DATE, kinds.WEEKDAY)]
    day = days[0] if len(days) == 1 and len(names) > 1 else None
    first, *last = (name for name in names if name != day)
    if last and unit is None:
        unit = _unit_for_both(table, [first, *last])
    times = _read_column(table, first, found[first], dayfirst, unit, hours=day is not None)
    if last:
        hours = day is not None or times.form == DAILY
        ends = _read_column(table, last[0], found[last[0]], dayfirst, unit, hours=hours, is_end=True)
        if len(last) > 1 or ends.form != times.form or (ends.zone is None) != (times.zone is None):
            raise InputError(f"{table.name}: time={names} must be a day and a time of day, or a start and an end.")
        cycle = CYCLES.get(times.form)
        times = replace(
            times, ends=times.starts + cycle - (times.starts - ends.starts) % cycle if cycle else ends.starts
        )
    if day is not None:
        table.refuse(
            np.full(len(times.starts), times.form != DAILY),
            first,
            "is not a time of day",
            "Name other columns with time=.",
        )
        base = _read_column(table, day, found[day], dayfirst, None, hours=False)
        midnights = base.starts if base.zone is None else from_index(base.moments(base.starts).tz_localize(None)).starts
        table.refuse(midnights % CYCLES[DAILY] != 0, day, "has a time of day of its own")
        times = Times(base.form, midnights + times.starts, midnights + times.ends)
        timezone = timezone or base.zone
    return _in_zone(table, first, times, timezone) if timezone and times.form == DATED else times


def _unit_for_both(table: Table, names: list[str]) -> str | None:
    """The unit that only one of a start and an end names, as in `from` and `to (min)`."""
    named = [unit for name in names if (unit := unit_of_times(table, name))]
    on_the_clock = any(kinds.names_hours(name) or may_name_hour_of_day(table, name) for name in names)
    return named[0] if len(named) == 1 and not on_the_clock else None


def _read_column(
    table: Table, name: str, kind: str, dayfirst: bool | None, unit: str | None, *, hours: bool, is_end: bool = False
) -> Times:
    none = np.full(len(table.frame), np.nan)
    if kind in (kinds.STAMP, kinds.DATE):
        return Times(DATED, *read_stamps(table, name, dayfirst))
    if kind == kinds.LENGTH:
        times = Times(DAILY if hours else LENGTHS, np.rint(read_lengths(table, name) * MICRO), none)
    elif kind == kinds.NUMBER:
        times = _from_numbers(table, name, read_numbers(table, name), none, unit, hours, is_end)
    elif kind == kinds.RANGE:
        starts, ends = table[name].str.extract(f"^{kinds.NUMBER_RANGE}$").astype(float).to_numpy().T
        times = _from_numbers(table, name, starts, ends, unit, hours, is_end)
    else:
        cells = table[name] if table[name].dtype == "str" else table[name].map(as_text).astype("str")
        starts, ends, weekly = read_labels(cells, bare_hours=hours)
        # A stray number among clock times is a slip, not a time.
        starts[cells.str.fullmatch(r"\d{3}|\d\.\d\d").to_numpy() & cells.str.contains(":").any()] = np.nan
        table.refuse(np.isnan(starts), name, _NOT_A_TIME)
        is_weekly = 2 * weekly.sum() > len(weekly)
        table.refuse(weekly != is_weekly, name, f"has {'no' if is_weekly else 'a'} weekday, unlike the other rows")
        times = Times(WEEKLY if is_weekly else DAILY, starts, ends)
    table.refuse(~np.isfinite(times.starts), name, _NOT_A_TIME)
    table.refuse(times.starts < 0, name, "is negative")
    return times


def _from_numbers(
    table: Table, name: str, starts: np.ndarray, ends: np.ndarray, unit: str | None, hours: bool, is_end: bool
) -> Times:
    table.refuse(~np.isfinite(starts), name, _NOT_A_TIME)
    table.refuse(np.abs(starts) > 1e15, name, "is too large to be a time")
    by_header = unit is None
    if unit is None:
        unit, hours = _unit_by_header(table, name, starts, hours)
    if hours:
        seconds = float(SECONDS_IN[unit or "h"])
        table.refuse(starts * seconds > DAY, name, "is not an hour of the day", "Write it as 07:30, or give unit=.")
        if not is_end and starts.min() > 0:
            mend = "Number the hours from 0 to 23, or write them as 00:00-01:00."
            table.refuse(starts * seconds == DAY, name, "suggests that hour 1 may be the one that ends at 01:00", mend)
        ends = np.where(ends <= starts, ends + DAY / seconds, ends)
        return Times(DAILY, np.rint(starts * seconds * MICRO), np.rint(ends * seconds * MICRO))
    if unit is not None:
        scale = float(SECONDS_IN[unit]) * MICRO
        as_written = (starts, unit) if by_header else None
        return Times(LENGTHS, np.rint(starts * scale), np.rint(ends * scale), as_written=as_written)
    return Times(NUMBERS, starts, ends)


def _unit_by_header(table: Table, name: str, starts: np.ndarray, hours: bool) -> tuple[str | None, bool]:
    """The unit that a header gives plain numbers, if any, and whether they are times of day."""
    first_row = np.arange(len(starts)) == 0
    if kinds.names_hours(name):
        return "h", hours or starts.max() <= 24
    if unit := unit_of_the_day(table, name):
        return unit, True
    unit = unit_of_times(table, name)
    if hours:
        return unit, True
    if unit and starts.max() <= 24 and may_name_hour_of_day(table, name):
        mend = 'Name the column "hour of day", or give unit="h" if it counts from the model\'s start.'
        table.refuse(first_row, name, "may be an hour of the day", mend)
    # Spreadsheets count days from 1900, and programs count seconds from 1970.
    says_date = bool({"date", "datetime", "timestamp"} & set(words(name)))
    serial = not unit and 30_000 < starts.min() < 55_000 and (says_date or np.ptp(starts) < 750)
    if serial or starts.min() * float(SECONDS_IN[unit or "s"]) > 1e9:
        mend = "Save the column as dates, or give unit= if it does count from the model's start."
        table.refuse(first_row, name, "looks like a date stored as a number", mend)
    return unit, False


def _in_zone(table: Table, name: str, times: Times, timezone: Any) -> Times:
    try:
        zone = pd.Timestamp(0, tz=timezone).tzinfo
    except (KeyError, ValueError, TypeError):
        raise InputError(f'timezone={timezone!r} is not known. Give a name such as "Europe/Berlin".') from None
    if times.zone is not None:
        return replace(times, zone=zone)
    local = to_index(times.starts, None)
    never = local.tz_localize(zone, ambiguous=np.ones(len(local), bool), nonexistent="NaT").isna()
    table.refuse(never, name, f"never comes in {timezone}, where the clocks skip it")
    try:
        stamps = local.tz_localize(zone, ambiguous="infer")
    except ValueError:
        stamps = local.tz_localize(zone, ambiguous="NaT")
    mend = "Put the rows in order, with both passes through that hour, or give them UTC offsets."
    table.refuse(stamps.isna(), name, f"comes twice in {timezone}, where the clocks go back", mend)
    starts = from_index(stamps).starts
    ends = times.ends + (starts - times.starts)
    if not np.isnan(ends).any():
        # A period across a clock change ends at its clock time, where that names one moment.
        exact = to_index(times.ends, None).tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
        ends = np.where(exact.isna(), ends, from_index(exact).starts)
    return Times(DATED, starts, ends, zone)
