"""Reading the columns that say when, into one form."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.headers import unit_of_the_day, unit_of_times, words_in
from simkit.clock.notation import DAY, SECONDS_IN, WEEK, WEEKDAYS, write_time_of_day
from simkit.errors import InputError
from simkit.inputs import time_columns as columns
from simkit.inputs.cells import MICRO, texts, words
from simkit.inputs.dates import from_index, read_stamps, to_index
from simkit.inputs.labels import read_labels
from simkit.inputs.numbers import clock_format, read_lengths, read_numbers
from simkit.inputs.table import Table
from simkit.inputs.time_columns import part_named

NUMBERS, LENGTHS, DAILY, WEEKLY, RUN_DAYS, DATED = "numbers", "lengths", "daily", "weekly", "run days", "dated"
CYCLES = {DAILY: DAY * MICRO, WEEKLY: WEEK * MICRO}
_NOT_A_TIME = 'is not a time such as "07:00", "6AM-7AM", "Mon 08:00", "2024-03-01 08:00" or 90'


@dataclass(frozen=True)
class Times:
    """When each row starts and ends (NaN if it does not say): in microseconds, unless they are plain numbers."""

    form: str
    starts: np.ndarray
    ends: np.ndarray
    zone: dt.tzinfo | None = None

    def moments(self, times: np.ndarray) -> Any:
        """Times of this form, as a model takes them."""
        if self.form in (DATED, NUMBERS):
            return to_index(times, self.zone) if self.form == DATED else times
        if self.form == LENGTHS:
            return pd.TimedeltaIndex(times.astype(np.int64).view("timedelta64[us]"))
        codes, distinct = pd.factorize(times.astype(np.int64))
        return pd.array([self._written(each) for each in distinct.tolist()], dtype="str").take(codes)

    def _written(self, microseconds: int) -> str:
        seconds, fraction = divmod(microseconds, 10**6)
        day, seconds = (0, DAY) if self.form == DAILY and microseconds == DAY * MICRO else divmod(seconds, DAY)
        text = write_time_of_day(seconds, bool(fraction)) + (f".{fraction:06}" if fraction else "")
        return {WEEKLY: f"{WEEKDAYS[day % 7][:3]} ", RUN_DAYS: f"Day {day + 1} "}.get(self.form, "") + text


def read_times(table: Table, taken: list[str], *, log: bool) -> tuple[Times, list[str]]:
    """When each row is, and the columns that say so. `taken` are known to hold something else."""
    others = {*taken, *table.find_all(table.options.ignore, "ignore")} - {*table.find_all(table.options.time, "time")}
    found = {name: columns.content_of(table, name) for name in table.names if name not in others}
    days, clock = columns.choose_time(table, found, log=log)
    used, day = days + clock, _read_day(table, days, found) if days else None
    times = day if day and not clock else _read_span(table, clock, found, bool(days), log)
    if clock:
        _refuse_afternoons(table, clock[-1], times)
    if day and clock:
        mend = f"Name other columns with time=, or give ignore={days} if that is no part of the time."
        table.refuse(times.form not in (DAILY, RUN_DAYS), clock[0], "is not a time of day", mend)
        times = Times(day.form, day.starts + times.starts, day.starts + times.ends)
    for name in found if table.options.repeats != "mean" else ():
        if name not in used and _is_left_out(table, name, found[name], times, log):
            problem = f"the column {name!r} looks like part of the time, which is read from {used} without it"
            raise InputError(f"{table.name}: {problem}. Give time= all those columns, or give ignore=[{name!r}].")
    zone = table.options.timezone or (day and day.zone)
    return _in_zone(table, used[-1], times, zone) if zone and times.form == DATED else times, used


def _refuse_afternoons(table: Table, name: str, times: Times) -> None:
    """9:00 to 5:00 is 20 hours on the 24-hour clock, and 8 as people say it."""
    hour = 3600 * MICRO
    if times.form == DAILY and (wraps := (times.starts < 13 * hour) & (times.ends - times.starts > 12 * hour)).any():
        bare = texts(table[name]).str.contains(r"(?:^|[^\d:.])[1-9](?:[:.]\d\d){1,2}$").to_numpy()
        mend = 'Write an afternoon as "17:00" or "5 pm", and the next morning as "05:00" or "5 am".'
        table.refuse(wraps & bare, name, "may end in the afternoon or on the next morning", mend)


def _is_left_out(table: Table, name: str, content: str, times: Times, log: bool) -> bool:
    """Whether a column would tell apart rows that `times` folds together."""
    part = part_named(name)
    if log and times.form not in (NUMBERS, DAILY) and not (times.starts % CYCLES[DAILY]).any():
        return content == columns.CLOCK or part == "hour"
    is_day = content in (*columns.DAYS, columns.STAMP) or part in ("year", "month", "week", "day", "date")
    if times.form == DATED or not is_day or not columns.varies(table, name):
        return False
    cells = texts(table[name]).str[:10]  # of a timestamp, its date
    if times.form in CYCLES or (times.form == RUN_DAYS and part in ("year", "month")):
        return cells.nunique() > 1 and not (times.form == WEEKLY and content == columns.WEEKDAY)
    # Times that count from the start go back only where they begin afresh each day, or each month.
    back = np.diff(times.starts) < 0
    return bool(back.any() and (cells.array[1:] != cells.array[:-1])[back].all() and back.mean() < 0.5)


def _read_day(table: Table, names: list[str], found: dict[str, str]) -> Times:
    """The midnights, from a column of days or from the year, the month and the day."""
    label, (cells, *others) = ", ".join(names), (_filled_down(table[name]) for name in names)
    if others:
        cells = texts(cells).str.cat([texts(each).array for each in others], sep="-").str.replace(".0", "")
    content = columns.DAY_NUMBER if found[names[0]] == columns.NUMBER else found[names[0]]
    days = Table(table.name, cells.to_frame(label), table.options._replace(unit=None))
    times = _read_column(days, label, columns.DATE if others else content, None, is_hour=False)
    midnights = times.starts if times.zone is None else from_index(times.moments(times.starts).tz_localize(None))
    days.refuse(midnights % CYCLES[DAILY] != 0, label, "has a time of day of its own")
    return replace(times, starts=midnights)


def _filled_down(cells: pd.Series) -> pd.Series:
    """A day that is written only where it changes stands for the empty cells below it."""
    filled = cells.notna() & (cells != "")
    return cells if filled.all() or (cells[filled].shift() == cells[filled]).any() else cells.where(filled).ffill()


def _read_span(table: Table, names: list[str], found: dict[str, str], is_hour: bool, log: bool) -> Times:
    """The column of the start, then any of its minutes and seconds, and any of the end."""
    first, unit = names[0], table.options.unit
    pieces = {name: part for name in names[1:] if (part := part_named(name)) in ("minute", "second")}
    last = [name for name in names[1:] if name not in pieces]
    named = [each for name in [first, *last] if (each := unit_of_times(table.header(name)))]
    if last and not unit and len(named) == 1 and "hour" not in words(f"{first} {last[0]}"):
        unit = named[0]  # as in `from` and `to (min)`
    times = _read_column(table, first, found[first], unit, is_hour=is_hour)
    for name, part in pieces.items():
        numbers = read_numbers(table, name)
        table.refuse(~((numbers >= 0) & (numbers < 60)) | (times.form == NUMBERS), name, f"is not a {part} of a time")
        times = replace(times, starts=times.starts + np.rint(numbers * SECONDS_IN[part] * MICRO))
    if last:
        ends = _read_column(table, last[0], found[last[0]], unit, is_hour=times.form == DAILY)
        alike = ends.form == times.form or (times.form, ends.form) == (DAILY, RUN_DAYS)  # as in 22:00 to 26:00
        if len(last) > 1 or not alike or (ends.zone is None) != (times.zone is None):
            raise InputError(f"{table.name}: time={names} must be a day and a time of day, or a start and an end.")
        cycle = CYCLES.get(times.form)
        return replace(
            times, ends=times.starts + cycle - (times.starts - ends.starts) % cycle if cycle else ends.starts
        )
    hours = times.starts / (3600 * MICRO) if found[first] == columns.NUMBER and times.form == DAILY else np.zeros(1)
    if not log and ("ending" in words(first) or (hours.min(), hours.max(), (hours % 1).max()) == (1, 24, 0)):
        # These are the ends of equal periods, as hours numbered 1 to 24 are.
        steps = np.diff(np.unique(times.starts))
        return replace(times, starts=times.starts - steps.min()) if len(steps) and np.isnan(times.ends).all() else times
    mend = "Number the hours from 0 to 23, or write them as 00:00-01:00."
    table.refuse((hours == 24) & hours.all(), first, "suggests that hour 1 may be the one that ends at 01:00", mend)
    return times


def _read_column(table: Table, name: str, content: str, unit: str | None, *, is_hour: bool) -> Times:
    """`is_hour` says that the column is known to hold times of day."""
    none = np.full(len(table.frame), np.nan)
    if content in (columns.STAMP, columns.DATE):
        return Times(DATED, *read_stamps(table, name))
    if content == columns.DAY_NUMBER:
        days = pd.to_numeric(texts(table[name]).str.lower().str.removeprefix("day"), errors="coerce").to_numpy(float)
        table.refuse(~((days >= 0) & (days < 30_000) & (days % 1 == 0)), name, "is not the number of a day, such as 1")
        return Times(RUN_DAYS, (days - min(days.min(), 1)) * CYCLES[DAILY], none)
    if content == columns.RANGE:
        starts, ends = table[name].str.extract(f"^{columns.NUMBER_RANGE}$").astype(float).to_numpy().T
        times = _from_numbers(table, name, starts, ends, unit, is_hour)
    elif content == columns.NUMBER:
        times = _from_numbers(table, name, read_numbers(table, name), none, unit, is_hour)
    elif content == columns.LENGTH:
        times = Times(DAILY if is_hour else LENGTHS, np.rint(read_lengths(table, name) * MICRO), none)
    else:
        times = _from_labels(table, name, is_hour)
    table.refuse(~(np.abs(times.starts) < 1e18), name, _NOT_A_TIME)
    table.refuse(times.starts < 0, name, "is negative")
    return times


def _from_labels(table: Table, name: str, is_hour: bool) -> Times:
    cells = texts(table[name])
    starts, ends, weekly = read_labels(cells, bare_hours=is_hour)
    has_colon = cells.str.contains(":", regex=False).to_numpy()
    if (late := np.isnan(starts) & has_colon).any():  # 25:30:00 is on the next day
        starts[late] = np.rint(read_lengths(table, name)[late] * MICRO)
        mend = 'Correct it, or give unit="mm:ss" for minutes and seconds, or unit="h:mm" if hours run past 24.'
        table.refuse(np.isnan(starts) & late, name, _NOT_A_TIME, mend)
    # A stray number among clock times is a slip, not a time.
    if has_colon.any() and not has_colon.all():
        starts[cells.str.fullmatch(r"\d{3}|\d\.\d\d").to_numpy()] = np.nan
    table.refuse(np.isnan(starts), name, _NOT_A_TIME)
    is_weekly = 2 * weekly.sum() > len(weekly)
    table.refuse(weekly != is_weekly, name, f"has {'no' if is_weekly else 'a'} weekday, unlike the other rows")
    return Times(WEEKLY if is_weekly else RUN_DAYS if late.any() else DAILY, starts, ends)


def _from_numbers(table: Table, name: str, starts: Any, ends: Any, unit: str | None, is_hour: bool) -> Times:
    table.refuse(~(np.abs(starts) < 1e15), name, _NOT_A_TIME)
    if unit is None:
        unit, is_hour = _unit_by_header(table, name, starts, is_hour)
    if unit is not None and unit not in SECONDS_IN:
        table.refuse(np.isnan(seconds := _clock_digits(starts, unit)), name, f"is not a time of day written as {unit}")
        starts, ends, unit, is_hour = seconds, _clock_digits(ends, unit), "s", True
    if unit is None and not is_hour:
        return Times(NUMBERS, starts, ends)
    starts, ends = (np.rint(each * (float(SECONDS_IN[unit or "h"]) * MICRO)) for each in (starts, ends))
    if not is_hour:
        return Times(LENGTHS, starts, ends)
    table.refuse(starts > CYCLES[DAILY], name, "is not an hour of the day", 'Give unit=, such as "min" or "hhmm".')
    return Times(DAILY, starts, np.where(ends <= starts, ends + CYCLES[DAILY], ends))


def _clock_digits(numbers: np.ndarray, form: str) -> np.ndarray:
    """The seconds from midnight in numbers such as 830 ("hhmm") or 83015 ("hhmmss"), and NaN where they are not."""
    numbers = numbers * {"hhmm": 100, "h:mm": 100, "hhmmss": 1}.get(form, np.nan)
    hours, minutes, seconds = numbers // 10_000, numbers // 100 % 100, numbers % 100
    valid = (minutes < 60) & (seconds < 60) & (numbers % 100 ** (form != "hhmmss") == 0) & (numbers <= 240_000)
    return np.where(valid, hours * 3600 + minutes * 60 + seconds, np.nan)


def _unit_by_header(table: Table, name: str, starts: np.ndarray, is_hour: bool) -> tuple[str | None, bool]:
    """The unit that a header gives plain numbers, if any, and whether they are times of day."""
    header, first_row = table.header(name), np.arange(len(starts)) == 0
    unit, said = unit_of_times(header), words_in(header)
    if form := clock_format(table, name) or unit_of_the_day(header):
        return form, True
    # Spreadsheets count days from 1900, and programs count seconds from 1970.
    says_date = not {"date", "datetime", "timestamp"}.isdisjoint(said)
    serial = not unit and 30_000 < starts.min() < 55_000 and (says_date or np.ptp(starts) < 750)
    mend = "Save the column as dates, or give unit= if it does count from the model's start."
    is_date = serial or starts.min() * float(SECONDS_IN[unit or "s"]) > 1e9
    table.refuse(first_row & is_date, name, "looks like a date stored as a number", mend)
    for form, hour in (("hhmm", 100), ("hhmmss", 10_000)) if unit in (None, "h") and starts.max() <= 240_000 else ():
        # By chance, three numbers in five look like a clock time. Eight together seldom do.
        if not np.isnan(_clock_digits(starts, form)).any():
            telling = np.median(starts) >= 4 * hour or len(np.unique(starts[starts >= hour])) > 7
            mend = f'If it is, give unit="{form}". If it counts from the start, give its unit, as in unit="min".'
            table.refuse((starts == starts.max()) & telling, name, "may be a clock time without its colon", mend)
    if part_named(name) == "hour":
        return "h", is_hour or starts.max() <= 24
    mend = 'Name the column "hour of day", or give unit="h" if it counts from the model\'s start.'
    on_the_clock = not is_hour and starts.max() <= 24 and said[-1:] == ["hour"] and "(" not in said
    table.refuse(first_row & on_the_clock, name, "may be an hour of the day", mend)
    return unit, is_hour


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
    ends = times.ends + (from_index(stamps) - times.starts)
    if not np.isnan(ends).any():
        # A period across a clock change ends at its clock time, where that names one moment.
        exact = from_index(to_index(times.ends, None).tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))
        ends = np.where(np.isnan(exact), ends, exact)
    return Times(DATED, from_index(stamps), ends, zone)
