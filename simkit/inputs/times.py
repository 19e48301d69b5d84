"""Reading the columns that say when, into one form."""

from __future__ import annotations

import datetime as dt
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock.headers import part_hinted, says_no_day, unit_of_the_day, unit_of_times, words, words_in
from simkit.clock.notation import DAY, SECONDS_IN, WEEK, WEEKDAYS, write_time_of_day
from simkit.errors import InputError
from simkit.inputs import time_columns as holds
from simkit.inputs.cells import MICRO, typed
from simkit.inputs.column import Column
from simkit.inputs.table import DataTable, Options
from simkit.inputs.time_columns import Contents, content_of, infer_time, named_time, part_named
from simkit.inputs.written import microseconds, read_labels, read_stamps

NUMBERS, LENGTHS, DAILY, WEEKLY, RUN_DAYS, DATED = "numbers", "lengths", "daily", "weekly", "run days", "dated"
MINUTE, HOUR, CYCLES = 60 * MICRO, 3600 * MICRO, {DAILY: DAY * MICRO, WEEKLY: WEEK * MICRO}
_DIALS, _PIECES = {"hour": 24, "minute": 60, "second": 60}, ("minute", "second")
_WRITE_DAYS = 'write its days as "2024-03-04", "Mon" or "Sat-Sun"'
_NOT_A_TIME = 'is not a time such as "07:00", "6AM-7AM", "Mon 08:00", "2024-03-01 08:00" or 90'


@dataclass(frozen=True)
class When:
    """When each row starts and ends (NaN if it does not say): in microseconds, unless they are plain numbers."""

    form: str
    starts: np.ndarray
    ends: np.ndarray
    zone: dt.tzinfo | None = None

    @property
    def local(self) -> np.ndarray:
        """The starts as the clocks of their zone show them."""
        return self.starts if self.zone is None else microseconds(self.moments(self.starts).tz_localize(None))

    def moments(self, times: np.ndarray) -> Any:
        """Times of this form, as a model takes them."""
        if self.form == DATED:
            stamps = pd.DatetimeIndex(times.astype("datetime64[us]"))
            return stamps if self.zone is None else stamps.tz_localize("UTC").tz_convert(self.zone)
        if self.form in (LENGTHS, NUMBERS):
            return pd.TimedeltaIndex(times.astype("timedelta64[us]")) if self.form == LENGTHS else times
        codes, distinct = pd.factorize(times.astype(np.int64))
        return pd.array([self._written(each) for each in distinct.tolist()], dtype="str").take(codes)

    def _written(self, time: int) -> str:
        seconds, fraction = divmod(time, 10**6)
        day, seconds = (0, DAY) if self.form == DAILY and time == DAY * MICRO else divmod(seconds, DAY)
        text = write_time_of_day(seconds, bool(fraction)) + (f".{fraction:06}" if fraction else "")
        return {WEEKLY: f"{WEEKDAYS[day % 7][:3]} ", RUN_DAYS: f"Day {day + 1} "}.get(self.form, "") + text


def read_times(
    table: DataTable, time: Any, taken: list[Column], *, log: bool, repeats: str | None = None, argument: str = "time"
) -> tuple[When, list[Column]]:
    """When each row is, and the columns that say so. `taken` hold something else. In a `log` a row is a moment."""
    named = table.find_all(time, argument)
    found = {column: content_of(column) for column in named + table.besides(taken + named)}
    days, clock = named_time(named, found, folds_days=bool(repeats)) if named else infer_time(table, found, log=log)
    used, day = days + clock, _read_day(days, found, table.options) if days else None
    times = day if day and not clock else _read_span(clock, found, table.options, bool(days), log)
    if day and clock:
        mend = f"Name other columns with {argument}=, or give ignore={days} if that is no part of the time."
        clock[0].refuse(times.form not in (DAILY, RUN_DAYS), "is not a time of day", mend)
        times = When(day.form, day.starts + times.starts, day.starts + times.ends)
    for column in found if repeats != "mean" else ():
        if column not in used and _is_left_out(column, found[column], times, log, log and argument == "time"):
            whole = [each for each in table.columns if each in (*used, column)]
            problem = f"the column {column} looks like part of the time, which is read from {used} without it"
            mend = _WRITE_DAYS if found[column] == holds.UNREAD_DAY else f"give {argument}={whole}"
            raise InputError(f"{table.name}: {problem}. If it is, {mend}. If not, ignore=[{column}].")
    hours = [each for each in clock if found[each] == holds.CLOCK or part_hinted(each.name) == "hour"]
    if hours or (found[used[-1]] == holds.STAMP and (times.starts[1:] < times.starts[:-1]).any()):
        _refuse_afternoons(hours or used[-1:], times, taken)
    mend = f"Read counts by period with sk.read_schedule, or name one column of moments with {argument}=."
    used[-1].refuse(log and ~np.isnan(times.ends), "makes a period, not a moment", mend)
    zone = table.options.get("timezone") or (day and day.zone)
    return _in_zone(used[-1], times, zone) if zone and times.form == DATED else times, used


def _refuse_afternoons(columns: list[Column], times: When, others: list[Column]) -> None:
    """On the 24-hour clock, 9:00 to 5:00 is 20 hours, and 1:00 is before 12:30. As people say them, they are not."""
    written = [each.text for each in columns + others if each.cells.dtype == "str"]
    says_pm = any(text.str.contains(r"(?i)\d ?p\.?m?\b").any() for text in written)
    steps, is_early = np.diff(times.starts, prepend=0) / HOUR, says_pm | (times.starts % CYCLES[DAILY] < 13 * HOUR)
    wraps = is_early & (times.ends > times.starts + 12 * HOUR) & (times.ends <= times.starts + 24 * HOUR)
    falls = (steps > -12) & (steps < -6)
    problem = "may be in the afternoon or in the early morning"
    mend = 'Write an afternoon as "17:00" or "5 pm", and the early morning as "05:00", "5 am" or "29:00:00".'
    if (doubtful := wraps | (falls & is_early.all() & (((steps < 0) & ~falls).mean() < 0.1))).any():
        bare = columns[-1].text.str.contains(r"(?:^|[^\d:.])(?:[1-9](?:[:.]\d\d){0,2}|0[1-5]:\d\d:00)$").to_numpy()
        columns[-1].refuse(doubtful & bare, problem, mend)
    for column in columns if says_pm else ():  # where others have their PM, one that lacks it is no sign of the night
        column.refuse(column.text.str.contains(r"(?:^|[^\d:.])[1-5](?:[:.]\d\d){0,2}$"), problem, mend)


def _is_left_out(column: Column, content: str, times: When, log: bool, replay: bool) -> bool:
    """Whether a column that is not read as part of `times` could be one. A `replay` needs its days apart."""
    part = part_named(column) or (part_hinted(column.name) if log or not pd.Index(times.starts).is_unique else None)
    if content == holds.HALF:
        hours = [each % CYCLES[DAILY] / HOUR for each in (times.starts, times.ends) if times.form != NUMBERS]
        return any(each.max() < 13 and (column.text.str.match("[pP]") != (each >= 12)).any() for each in hours)
    if part in _DIALS and content == holds.NUMBER and times.form != NUMBERS:
        on_the_dial = times.starts // (SECONDS_IN[part] * MICRO) % _DIALS[part]
        return not on_the_dial.any() and 0 < np.nanmax(column.numbers()) <= _DIALS[part]
    if log and times.form not in (NUMBERS, DAILY) and not (times.starts.astype(int) % (DAY * 10**6)).any():
        is_hhmm = content == holds.NUMBER and np.median(_clock_digits(column.numbers(), "hhmm")) > 4 * 3600
        return content == holds.CLOCK or is_hhmm
    says_day = content in holds.DAYS or part not in (None, *_DIALS)
    if times.form == DATED or not (says_day or (replay and times.form in CYCLES)):
        return False
    days = (column.text.str[:10] if content == holds.STAMP else column.cells).replace("", None).ffill().bfill()
    if says_day and (times.form in CYCLES or (times.form == RUN_DAYS and part in ("year", "month"))):
        return days.nunique() > 1 and not (times.form == WEEKLY and content == holds.WEEKDAY)
    # Whatever its name, a column may be the day if its rows stand in a few runs that count on, as 1, 1, 2, 2 do...
    labels = days[is_first := (days != days.shift()).to_numpy()]
    if not says_day and 2 <= len(labels) <= min(len(days) / 2, 7) and not says_no_day(column.name):
        numbers = pd.to_numeric(labels.astype("str").str.replace(r"\.0$|[^\d.]", "", regex=True), errors="coerce")
        if numbers.max() > 1 and any(np.isin(way * np.diff(numbers), range(1, 8)).all() for way in (1, -1)):
            return True
    # ... or in runs that each cover the same times again.
    runs = pd.Series(times.starts).groupby(is_first.cumsum()).agg(["min", "max"])
    again = ((runs["min"] < runs["max"].shift()) & (runs["max"] > runs["min"].shift())).sum()
    fewest = 2 if says_day or any(map(str.isdigit, "".join(column.sample))) else 5  # or they are kinds
    return fewest <= len(runs) <= min(len(days) / 1.5, 2 * again + 1) and days.nunique() >= min(len(runs), 5)


def _read_day(columns: list[Column], found: Contents, options: Options) -> When:
    """The midnights, from a column of days or from the year, the month and the day."""
    days, *others = map(_filled_down, columns)
    content = holds.DATE if others else holds.DAY_NUMBER if found[columns[0]] == holds.NUMBER else found[columns[0]]
    if others:
        cells = days.text.str.cat([each.text.array for each in others], sep="-").str.replace(".0", "")
        days = replace(days, name=", ".join(each.name for each in columns), cells=cells)
    times = _read_column(days, content, options, None, is_hour=False)
    days.refuse(times.local % CYCLES[DAILY] != 0, "has a time of day of its own")
    return replace(times, starts=times.local)


def _filled_down(column: Column) -> Column:
    """A day that is written only where it changes stands for the empty cells below it."""
    cells, filled = column.cells, column.cells.notna() & (column.cells != "")
    is_complete = filled.all() or (cells[filled].shift() == cells[filled]).any()
    return column if is_complete else replace(column, cells=typed(cells.where(filled).ffill()))


def _read_span(columns: list[Column], found: Contents, options: Options, is_hour: bool, log: bool) -> When:
    """The column of the start, then any of its minutes and seconds, and any of the end. AM or PM follows its own."""
    for half in [each for each in columns if found[each] == holds.HALF and len(columns) > 1]:
        before, columns = columns[: columns.index(half)], [each for each in columns if each != half]
        base = next((each for each in before[::-1] if part_hinted(each.name) not in _PIECES), columns[0])
        base.cells = base.text = base.text + " " + half.text.replace("", "(AM or PM?)")
        found[base] = holds.STAMP if found[base] == holds.STAMP else holds.CLOCK
    first, unit, parts = columns[0], columns[0].unit, {each: part_hinted(each.name) for each in columns}
    pieces = {each: part for each, part in parts.items() if part in _PIECES and part != parts[first]}
    last = [each for each in columns[1:] if each not in pieces]
    named = [own for each in [first, *last] if (own := unit_of_times(each.header))]
    if last and not unit and len(named) == 1 and "hour" not in words(f"{first.name} {last[0].name}"):
        unit = named[0]  # as in `from` and `to (min)`
    times = _read_column(first, found[first], options, unit, is_hour=is_hour or bool(pieces and parts[first] == "hour"))
    for column, part in pieces.items():
        numbers = column.numbers()
        column.refuse(~((numbers >= 0) & (numbers < 60)) | (times.form == NUMBERS), f"is not a {part} of a time")
        times = replace(times, starts=times.starts + np.rint(numbers * SECONDS_IN[part] * MICRO))
    if last:
        end = _read_column(last[0], found[last[0]], options, unit, is_hour=times.form == DAILY)
        alike = end.form == times.form or (times.form, end.form) == (DAILY, RUN_DAYS)  # as in 22:00 to 26:00
        if len(last) > 1 or not alike or (end.zone is None) != (times.zone is None):
            raise InputError(f"{first.source}: time={columns} must be a day and a time of day, or a start and an end.")
        cycle = CYCLES.get(times.form)
        return replace(times, ends=times.starts + cycle - (times.starts - end.starts) % cycle if cycle else end.starts)
    hours = times.starts / HOUR if found[first] == holds.NUMBER and times.form == DAILY else np.zeros(1)
    if not log and ("ending" in words(first.name) or (hours.min(), hours.max(), (hours % 1).max()) == (1, 24, 0)):
        # These are the ends of equal periods, as hours numbered 1 to 24 are.
        steps = np.diff(np.unique(times.starts))
        return replace(times, starts=times.starts - steps.min()) if len(steps) and np.isnan(times.ends).all() else times
    is_end = not log and np.isnan(times.ends) & bool({"end", "ends", "until"} & set(words(first.name)))
    first.refuse(is_end, "may be the end of a period", 'Give the starts too, or name the column "period ending".')
    mend = "Number the hours from 0 to 23, or write them as 00:00-01:00."
    first.refuse((hours == 24) & hours.all(), "suggests that hour 1 may be the one that ends at 01:00", mend)
    return times


def _read_column(column: Column, content: str, options: Options, unit: str | None, *, is_hour: bool) -> When:
    """`is_hour` says that the column is known to hold times of day."""
    none = np.full(len(column.cells), np.nan)
    if content in (holds.STAMP, holds.DATE):
        return When(DATED, *read_stamps(column, options))
    if content == holds.DAY_NUMBER:
        days = pd.to_numeric(column.text.str.lower().str.removeprefix("day"), errors="coerce").to_numpy(float)
        column.refuse(~((days >= 0) & (days < 30_000) & (days % 1 == 0)), "is not the number of a day, such as 1")
        wraps = (falls := np.diff(days, prepend=0) < 0) & (days.max() <= 31) & (np.roll(days, 1)[falls] >= 28).all()
        column.refuse(wraps, "may be a day of the next month", "Give dates, or count on (31, 32), or sort by day.")
        return When(RUN_DAYS, (days - min(days.min(), 1)) * CYCLES[DAILY], none)
    if content == holds.RANGE:
        starts, ends = column.text.str.extract(f"^{holds.NUMBER_RANGE}$").astype(float).to_numpy().T
        times = _from_numbers(column, starts, ends, unit, is_hour)
    elif content == holds.NUMBER:
        times = _from_numbers(column, column.numbers(), none, unit, is_hour)
    elif content == holds.LENGTH:
        times = When(DAILY if is_hour else LENGTHS, np.rint(column.seconds() * MICRO), none)
    else:
        times = _from_labels(column, is_hour)
    column.refuse(~(np.abs(times.starts) < 1e18), _NOT_A_TIME)
    column.refuse(times.starts < 0, "is negative")
    return times


def _from_labels(column: Column, is_hour: bool) -> When:
    starts, ends, weekly = read_labels(column.text, bare_hours=is_hour)
    column.require_unit(column.form or is_hour or replace(column, header=" ".join(column.titles)).form != "mm:ss")
    has_colon = column.text.str.contains(":", regex=False).to_numpy()
    if (late := np.isnan(starts) & has_colon).any():  # 25:30:00 is on the next day
        starts[late] = np.rint(column.seconds()[late] * MICRO)
        mend = 'Correct it, or give unit="mm:ss" for minutes and seconds, or unit="h:mm" if hours run past 24.'
        column.refuse(np.isnan(starts) & late, _NOT_A_TIME, mend)
    # A stray number among clock times is a slip, not a time.
    is_stray = has_colon.any() and not has_colon.all() and column.text.str.fullmatch(r"\d{3}|\d\.\d\d").to_numpy()
    column.refuse(np.isnan(starts) | is_stray, _NOT_A_TIME)
    is_weekly = 2 * weekly.sum() > len(weekly)
    column.refuse(weekly != is_weekly, f"has {'no' if is_weekly else 'a'} weekday, unlike the other rows")
    return When(WEEKLY if is_weekly else RUN_DAYS if late.any() else DAILY, starts, ends)


def _from_numbers(column: Column, starts: Any, ends: Any, unit: str | None, is_hour: bool) -> When:
    column.refuse(~(np.abs(starts) < 1e15), _NOT_A_TIME)
    if unit is None:
        unit, is_hour = _unit_by_header(column, starts, is_hour)
    if unit is not None and unit not in SECONDS_IN:
        column.refuse(np.isnan(seconds := _clock_digits(starts, unit)), f"is not a time of day written as {unit}")
        starts, ends, unit, is_hour = seconds, _clock_digits(ends, unit), "s", True
    if unit is None and not is_hour:
        column.require_unit(False)
        return When(NUMBERS, starts, ends)
    starts, ends = (np.rint(each * (float(SECONDS_IN[unit or "h"]) * MICRO)) for each in (starts, ends))
    if not is_hour:
        return When(LENGTHS, starts, ends)
    column.refuse(starts > CYCLES[DAILY], "is not an hour of the day", 'Give unit=, such as "min" or "hhmm".')
    return When(DAILY, starts, np.where(ends <= starts, ends + CYCLES[DAILY], ends))


def _clock_digits(numbers: np.ndarray, form: str) -> np.ndarray:
    """The seconds from midnight in numbers such as 830 ("hhmm") or 83015 ("hhmmss"), and NaN where they are not."""
    numbers = numbers * {"hhmm": 100, "h:mm": 100, "hhmmss": 1}.get(form, np.nan)
    hours, minutes, seconds = numbers // 10_000, numbers // 100 % 100, numbers % 100
    valid = (minutes < 60) & (seconds < 60) & (numbers % 100 ** (form != "hhmmss") == 0) & (numbers <= 240_000)
    return np.where(valid, hours * 3600 + minutes * 60 + seconds, np.nan)


def _unit_by_header(column: Column, starts: np.ndarray, is_hour: bool) -> tuple[str | None, bool]:
    """The unit that a header gives plain numbers, if any, and whether they are times of day."""
    unit, said = unit_of_times(column.header), words_in(column.header)
    if form := column.form or unit_of_the_day(column.header):
        return form, True
    # Spreadsheets count days from 1900, and programs count seconds from 1970.
    says_date = not {"date", "datetime", "timestamp"}.isdisjoint(said)
    serial = not unit and 30_000 < starts.min() < 55_000 and (says_date or np.ptp(starts) < 750)
    mend = "Save the column as dates, or give unit= if it does count from the model's start."
    is_date = serial or starts.min() * float(SECONDS_IN[unit or "s"]) > 1e9
    column.refuse(is_date, "looks like a date stored as a number", mend)
    for form, hour in (("hhmm", 100), ("hhmmss", 10_000)) if unit in (None, "h") and starts.max() <= 240_000 else ():
        # By chance, three numbers in five look like a clock time. Eight together seldom do.
        if not np.isnan(_clock_digits(starts, form)).any():
            telling = np.median(starts) >= 4 * hour or len(np.unique(starts[starts >= hour])) > 7
            mend = f'If it is, give unit="{form}". If it counts from the start, give its unit, as in unit="min".'
            column.refuse((starts == starts.max()) & telling, "may be a clock time without its colon", mend)
    if unit is None and starts.max() < 24:  # 8.05 is typed for 08:05, and a spreadsheet stores 08:00 as 0.333333
        minutes, seconds = np.round(starts % 1 * 100, 6), starts * DAY
        is_typed = np.isin(minutes, range(60)).all() and len(set(minutes)) > (2 if is_hour else 7) and starts.max() > 4
        is_stored = starts.max() < 1 and np.abs(seconds - np.rint(seconds)).max() < 0.05 and (minutes * 10 % 1).any()
        mend = 'If it is, write it as 08:05. If not, give its unit, such as unit="h" or unit="min".'
        column.refuse((is_typed or is_stored) & (minutes % 25 > 0), "may be a time of day written as a number", mend)
    if part_named(column) == "hour":
        return "h", is_hour or starts.max() <= 24
    mend = 'Name the column "hour of day", or give unit="h" if it counts from the model\'s start.'
    on_the_clock = not is_hour and starts.max() <= 24 and said[-1:] == ["hour"] and "(" not in said
    column.refuse(on_the_clock, "may be an hour of the day", mend)
    return unit, is_hour


def _in_zone(column: Column, times: When, timezone: Any) -> When:
    try:
        zone = pd.Timestamp(0, tz=timezone).tzinfo
    except (KeyError, ValueError, TypeError):
        raise InputError(f'timezone={timezone!r} is not known. Give a name such as "Europe/Berlin".') from None
    if times.zone is not None:
        return replace(times, zone=zone)
    local = times.moments(times.starts)
    never = local.tz_localize(zone, ambiguous=True, nonexistent="NaT").isna()
    column.refuse(never, f"never comes in {timezone}, where the clocks skip it")
    try:
        starts = microseconds(local.tz_localize(zone, ambiguous="infer"))
    except ValueError:
        starts = microseconds(local.tz_localize(zone, ambiguous="NaT"))
    mend = "Put the rows in order, with both passes through that hour, or give them UTC offsets."
    column.refuse(np.isnan(starts), f"comes twice in {timezone}, where the clocks go back", mend)
    # A period across a clock change ends at its clock time, where that names one moment.
    exact = microseconds(times.moments(times.ends).tz_localize(zone, ambiguous="NaT", nonexistent="NaT"))
    return When(DATED, starts, np.where(np.isnan(exact), times.ends + (starts - times.starts), exact), zone)
