"""Which columns of a table say when, and in what way."""

from __future__ import annotations

import re
from collections import Counter

import pandas as pd

from simkit.clock.headers import part_hinted, words
from simkit.clock.notation import DASH, SECONDS_IN, weekdays_in
from simkit.inputs import written
from simkit.inputs.cells import names_a_day
from simkit.inputs.column import Column
from simkit.inputs.table import DataTable

# What a column holds.
DAYS = STAMP, DATE, WEEKDAY, DAY_NUMBER, UNREAD_DAY = "stamp", "date", "weekday", "day number", "day in another form"
CLOCK, HALF, RANGE, LENGTH, NUMBER, OTHER = "clock", "am or pm", "range", "length", "number", "other"
Contents = dict[Column, str]
NUMBER_RANGE = rf"([0-9]+(?:\.[0-9]+)?){DASH}([0-9]+(?:\.[0-9]+)?)"
_STARTS, _ENDS = {"start", "from", "begin", "in"}, {"end", "to", "until", "finish", "out"}
TIME_WORDS = {"time", "t", "timestamp", "datetime", "date", "period", "at", "of", "elapsed", "mm", "ss", "hhmm"}
TIME_WORDS |= {"hh"} | _STARTS | set(SECONDS_IN)
_FILLERS = {"of", "the", "no", "nr", "number", "sim", "run", "study", "call", "visit"}
_PARTS = {part: part for part in ("year", "month", "week", "day", "date", "hour", "minute", "second")}
_PARTS |= {"yr": "year", "day month": "day", "arrival day": "day", "day week": "week", "weekday": "week", "dow": "week"}
_HOUR = re.compile(r"(arrival (?=hour day)|start |from |begin )?(hour|hr|hh)( day| start| beginning| ending)?")


def part_named(column: Column) -> str | None:
    """The part of a date or time that a header such as `Year`, `day no.` or `hour of day` names."""
    said = " ".join(word for word in words(column.name) if word not in _FILLERS)
    return "hour" if _HOUR.fullmatch(said) else _PARTS.get(said)


def content_of(column: Column) -> str:
    """What most of a column's first cells are."""
    sample, cells, said = column.sample, column.cells, {*words(column.name), part_hinted(column.name)}
    if cells.dtype.kind in "Mm":
        return LENGTH if cells.dtype.kind == "m" else DATE if (cells == cells.dt.normalize()).all() else STAMP
    if column.is_numeric:
        if all(re.fullmatch(written.COMPACT, text) and (len(text) == 8 or {"date", "day"} & said) for text in sample):
            return DATE
        return CLOCK if _is_padded_clock(cells, sample) else NUMBER
    if {text.upper() for text in sample} in ({"A"}, {"P"}, {"A", "P"}):  # beside other letters, they are kinds
        return HALF
    found = Counter(map(_content_of_cell, sample))
    if found[STAMP] or (found[DATE] and cells.str.contains(r":0*[1-9]|[1-9]0?:").any()):
        found[STAMP] += found.pop(DATE, 0)
    if found[CLOCK]:
        found[CLOCK] += found.pop(RANGE, 0)
    content = max(found, key=lambda each: (found[each], each != OTHER), default=OTHER)
    counts_on = column.form == "mm:ss" or "elapsed" in said or "since start" in column.name.lower()
    if (content == OTHER or counts_on) and column.is_lengths:
        return LENGTH if counts_on or ":" not in sample[0] else CLOCK
    return UNREAD_DAY if content == OTHER and sample and all(map(names_a_day, sample)) else content


def _content_of_cell(text: str) -> str:
    if stamp := re.match(written.STAMP, " ".join(text.split())):
        return STAMP if (stamp["time"] or "").strip("0:") else DATE
    if weekdays_in(text) or re.fullmatch(r"(?i)day\s*\d+|[ap]\.? ?m\.?", text):
        return WEEKDAY if weekdays_in(text) else DAY_NUMBER if text[-1].isdigit() else HALF
    if re.fullmatch(NUMBER_RANGE, text) and not re.fullmatch(rf"\d\d\.?\d\d{DASH}\d\d\.?\d\d|0\d.*", text):
        return RANGE
    return CLOCK if pd.notna(written.read_label(text).start) else RANGE if re.fullmatch(NUMBER_RANGE, text) else OTHER


def _is_padded_clock(cells: pd.Series, sample: list[str]) -> bool:
    """Whether the numbers are times such as 0730 or 7.30."""
    padded = any(re.fullmatch(r"0\d\.?\d\d", text) for text in sample)
    halves = {".00", ".30"} <= {text[-3:] for text in sample if text[0] != "0"} <= {".00", ".15", ".30", ".45"}
    return (padded or halves) and cells.str.fullmatch(r"(([01]\d|2[0-4])\.?|\d\.)[0-5]\d").mean() > 0.9


def named_time(named: list[Column], found: Contents, *, folds_days: bool) -> tuple[list[Column], list[Column]]:
    """Of the columns that are `named` as the time, those of the day, and those of the start and any end."""
    hints = {each: part_hinted(each.name) for each in named}
    has_clock = any(found[each] == CLOCK or hints[each] == "hour" for each in named) and not _start_and_end(named)
    numbered = [each for each in named if found[each] == NUMBER and hints[each] in ("day", None if has_clock else "")]
    if len(named) > 1 and len(days := _day_columns({each: found[each] for each in named}) or numbered) in (1, 3):
        return days, [each for each in named if each not in days]
    # A time of day that was named alone still falls on its day.
    days, on_the_clock = _day_columns(found), found[named[0]] == CLOCK or named[0] in _hour_columns(found)
    vary = any(each.cells[each.cells != ""].nunique() > 1 for each in days)
    return days if on_the_clock and _are_the_day(days) and vary and not folds_days else [], named


def infer_time(table: DataTable, found: Contents, *, log: bool) -> tuple[list[Column], list[Column]]:
    """As `named_time`, by the only reading. Raises InputError where there are two. In a `log` a row is a moment."""
    allowed = TIME_WORDS | ({"arrival", "arrived", "arrivals"} if log else set())
    named = [each for each in _holding(found, NUMBER, LENGTH, RANGE) if set() < set(words(each.name)) <= allowed]
    times = _holding(found, STAMP, CLOCK) or _holding(found, RANGE)
    days, hours = _day_columns(found), _hour_columns(found)
    if len(days) > 1 and not _are_the_day(days) and not _holding(found, STAMP):
        table.only(days, "the days", "time")
    rivals = [each for each in named if each not in days + hours and (log or "time" in words(each.name))]
    if hours and not times and not rivals and (log or len(days + hours) < len(table.columns)):
        return days, hours
    if days and not times and (len(days) > 1 or found[days[0]] != NUMBER):
        if not (len(rivals) == 1 and found[days[0]] == DATE and _are_the_day(days)):
            table.only(days[:1] + rivals, "the times", "time")
        return days, rivals
    times = list(dict.fromkeys(times + named)) if log and not days else times or named
    times = times or _unnamed(_holding(found, NUMBER, LENGTH), log)
    chosen = [] if log or not times else _start_and_end(_holding(found, found[times[0]]))
    plain = [each for each in times if words(each.name) in (["time"], ["timestamp"])]
    chosen = chosen or [table.only(plain if len(plain) == 1 else times, "the times", "time")]
    return days if found[chosen[0]] in (CLOCK, RANGE) and (not log or _are_the_day(days)) else [], chosen


def _hour_columns(found: Contents) -> list[Column]:
    """The column of hours of the day, and any of minutes and seconds. Hours that mostly pass 24 are not."""
    parts = {part_named(each): each for each in _holding(found, NUMBER)}
    on_the_clock = "hour" in parts and (parts["hour"].numbers() <= 24).mean() > 0.5
    return [parts[part] for part in ("hour", "minute", "second") if part in parts and on_the_clock]


def _day_columns(found: Contents) -> list[Column]:
    """The columns of dates; or else the year, month and day; or else the numbers of the days, or the weekdays."""
    parts = {part_named(each): each for each in _holding(found, NUMBER, OTHER)}
    wanted = ("year", "month", "day") if {"year", "month"} <= set(parts) else ("day",)
    numbers = [parts[part] for part in wanted] if "day" in parts and found[parts["day"]] == NUMBER else []
    return _holding(found, DATE) or numbers or _holding(found, DAY_NUMBER) or _holding(found, WEEKDAY)


def _holding(found: Contents, *contents: str) -> list[Column]:
    return [each for each in found if found[each] in contents]


def _are_the_day(days: list[Column]) -> bool:
    """Whether these columns are one day, and by their name the row's own. A date of birth, say, is not."""
    if len(days) != 1:
        return list(map(part_named, days)) == ["year", "month", "day"]
    return bool(re.match("(?i)(?!.*(birth|due|book|upd|exp|ref))(.*(dat|day|yy|dt$)|column)", days[0].name))


def _unnamed(numeric: list[Column], log: bool) -> list[Column]:
    """The columns of numbers, if any of them could be times though its name does not say so: they would be in order."""
    for column in numeric:
        numbers = pd.Series(column.numbers()).dropna()
        in_order = (numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing) and (log or numbers.is_unique)
        if column.name.startswith("column ") or (in_order and "id" not in words(column.name)):
            return sorted(numeric, key=lambda each: each != column)
    return []


def _start_and_end(columns: list[Column]) -> list[Column]:
    starts, ends = ([each for each in columns if marks & set(words(each.name))] for marks in (_STARTS, _ENDS))
    return starts + ends if len(starts) == len(ends) == 1 and starts != ends else []
