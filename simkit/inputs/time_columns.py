"""Which columns of a table say when, and in what way."""

from __future__ import annotations

import re
from collections import Counter
from math import isnan

import pandas as pd

from simkit.clock.notation import DASH, SECONDS_IN, weekdays_in
from simkit.inputs import dates
from simkit.inputs.cells import words
from simkit.inputs.labels import read_label
from simkit.inputs.numbers import clock_format, looks_like_lengths, looks_numeric, read_numbers
from simkit.inputs.table import Table

# What a column holds.
STAMP, DATE, WEEKDAY, DAY_NUMBER = "stamp", "date", "weekday", "day number"
CLOCK, RANGE, LENGTH, NUMBER, OTHER = "clock", "range", "length", "number", "other"
DAYS = (DATE, WEEKDAY, DAY_NUMBER)
NUMBER_RANGE = rf"([0-9]+(?:\.[0-9]+)?){DASH}([0-9]+(?:\.[0-9]+)?)"
_STARTS, _ENDS = {"start", "from", "begin", "in"}, {"end", "to", "until", "finish", "out"}
TIME_WORDS = {"time", "t", "timestamp", "datetime", "date", "period", "at", "of", "elapsed", "mm", "ss", "hhmm"}
TIME_WORDS |= _STARTS | set(SECONDS_IN)
_FILLERS = {"of", "the", "no", "nr", "number", "sim", "run", "study", "call", "visit"}
_PARTS = {part: part for part in ("year", "month", "week", "day", "date", "hour", "minute", "second")}
_PARTS |= {"yr": "year", "day month": "day", "arrival day": "day", "day week": "week", "weekday": "week", "dow": "week"}
_HOUR = re.compile(r"(arrival (?=hour day)|start |from |begin )?(hour|hr)( day| start| beginning| ending)?")
_ANOTHER_DAY = re.compile("birth|due|book|upd|exp|ref")


def part_named(name: str) -> str | None:
    """The part of a date or time that a header such as `Year`, `day no.` or `hour of day` names."""
    said = " ".join(word for word in words(name) if word not in _FILLERS)
    return "hour" if _HOUR.fullmatch(said) else _PARTS.get(said)


def content_of(table: Table, name: str) -> str:
    """What most of a column's first cells are."""
    sample, cells = table.sample(name), table[name]
    if cells.dtype.kind in "Mm":
        return LENGTH if cells.dtype.kind == "m" else DATE if (cells == cells.dt.normalize()).all() else STAMP
    if looks_numeric(table, name):
        if {"date", "day"} & set(words(name)) and all(re.fullmatch(dates.COMPACT, text) for text in sample):
            return DATE
        return CLOCK if _is_padded_clock(cells, sample) else NUMBER
    found = Counter(map(_content_of_cell, sample))
    if found[STAMP] or (found[DATE] and pd.Series(cells.unique()).str.contains(r":0*[1-9]|[1-9]0?:").any()):
        found[STAMP] += found.pop(DATE, 0)
    if found[CLOCK]:
        found[CLOCK] += found.pop(RANGE, 0)
    content = max(found, key=lambda each: (found[each], each != OTHER)) if sample else OTHER
    counts_on = clock_format(table, name) == "mm:ss" or "elapsed" in words(name) or "since start" in name.lower()
    if (content == OTHER or counts_on) and looks_like_lengths(table, name):
        return LENGTH if counts_on or ":" not in sample[0] else CLOCK
    return content


def _content_of_cell(text: str) -> str:
    if stamp := re.match(dates.STAMP, " ".join(text.split())):
        return STAMP if (stamp["time"] or "").strip("0:") else DATE
    if weekdays_in(text) or re.fullmatch(r"(?i)day\s*\d+", text):
        return WEEKDAY if weekdays_in(text) else DAY_NUMBER
    if re.fullmatch(NUMBER_RANGE, text) and not re.fullmatch(rf"\d\d\.?\d\d{DASH}\d\d\.?\d\d|0\d.*", text):
        return RANGE
    return CLOCK if not isnan(read_label(text).start) else RANGE if re.fullmatch(NUMBER_RANGE, text) else OTHER


def _is_padded_clock(cells: pd.Series, sample: list[str]) -> bool:
    """Whether the numbers are times such as 0730 or 7.30."""
    padded = any(re.fullmatch(r"0\d\.?\d\d", text) for text in sample)
    halves = {".00", ".30"} <= {text[-3:] for text in sample if text[0] != "0"} <= {".00", ".15", ".30", ".45"}
    pattern = r"(([01]\d|2[0-4])\.?|\d\.)[0-5]\d"
    return cells.dtype == "str" and (padded or halves) and cells.str.fullmatch(pattern).mean() > 0.9


def choose_time(table: Table, found: dict[str, str], *, log: bool) -> tuple[list[str], list[str]]:
    """The columns of the day, if any, and those of the start and any end. In a `log` a row is a moment.

    `found` has the content of each column that may say when. A day may be in three columns, and a start in several.
    """
    named = table.find_all(table.options.time, "time")
    if len(named) > 1 and len(days := _day_columns({name: found[name] for name in named})) in (1, 3):
        return days, [name for name in named if name not in days]
    if not named:
        return _infer(table, found, log)
    # A time of day that was named alone still falls on its day.
    days, on_the_clock = _day_columns(found), found[named[0]] == CLOCK or named[0] in _hour_columns(table, found)
    is_dated = on_the_clock and _are_the_day(days) and any(varies(table, name) for name in days)
    return days if is_dated and table.options.repeats is None else [], named


def _hour_columns(table: Table, found: dict[str, str]) -> list[str]:
    """The column of hours of the day, and any of minutes and seconds. Hours that mostly pass 24 are not."""
    parts = {part_named(name): name for name in _holding(found, NUMBER)}
    on_the_clock = "hour" in parts and (read_numbers(table, parts["hour"]) <= 24).mean() > 0.5
    return [parts[part] for part in ("hour", "minute", "second") if part in parts and on_the_clock]


def varies(table: Table, name: str) -> bool:
    return table[name][table[name] != ""].nunique() > 1


def _day_columns(found: dict[str, str]) -> list[str]:
    """The columns of dates; or else the year, month and day; or else the numbers of the days, or the weekdays."""
    parts = {part_named(name): name for name in found if found[name] in (NUMBER, OTHER)}
    if "day" in parts and found[parts["day"]] == NUMBER:
        wanted = ("year", "month", "day") if {"year", "month"} <= set(parts) else ("day",)
        return _holding(found, DATE) or [parts[part] for part in wanted]
    return _holding(found, DATE) or _holding(found, DAY_NUMBER) or _holding(found, WEEKDAY)


def _holding(found: dict[str, str], *contents: str) -> list[str]:
    return [name for name in found if found[name] in contents]


def _are_the_day(days: list[str]) -> bool:
    """Whether these columns are one day, and by their name the row's own. A date of birth, say, is not."""
    if len(days) != 1:
        return list(map(part_named, days)) == ["year", "month", "day"]
    return bool(re.search("dat|day|^column", days[0].lower())) and not _ANOTHER_DAY.search(days[0].lower())


def _infer(table: Table, found: dict[str, str], log: bool) -> tuple[list[str], list[str]]:
    """The only reading. Raises InputError where there are two."""
    allowed = TIME_WORDS | ({"arrival", "arrived", "arrivals"} if log else set())
    named = [name for name in _holding(found, NUMBER, LENGTH, RANGE) if set() < set(words(name)) <= allowed]
    times = _holding(found, STAMP, CLOCK) or _holding(found, RANGE)
    days, hours = _day_columns(found), _hour_columns(table, found)
    if len(days) > 1 and not _are_the_day(days) and not _holding(found, STAMP):
        table.only(days, "the days", "time")
    rivals = [name for name in named if name not in days + hours and (log or "time" in words(name))]
    if hours and not times and not rivals and (log or len(days + hours) < len(table.names)):
        return days, hours
    if days and not times and (len(days) > 1 or found[days[0]] != NUMBER):
        if not (len(rivals) == 1 and found[days[0]] == DATE and _are_the_day(days)):
            table.only(days[:1] + rivals, "the times", "time")
        return days, rivals
    times = list(dict.fromkeys(times + named)) if log and not days else times or named
    times = times or _unnamed(table, _holding(found, NUMBER, LENGTH), log)
    chosen = [] if log or not times else _start_and_end(_holding(found, found[times[0]]))
    plain = [name for name in times if words(name) in (["time"], ["timestamp"])]
    chosen = chosen or [table.only(plain if len(plain) == 1 else times, "the times", "time")]
    return days if found[chosen[0]] in (CLOCK, RANGE) and (not log or _are_the_day(days)) else [], chosen


def _unnamed(table: Table, numeric: list[str], log: bool) -> list[str]:
    """The columns of numbers, if any of them could be times though its name does not say so: they would be in order."""
    for name in numeric:
        numbers = pd.Series(read_numbers(table, name)).dropna()
        in_order = (numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing) and (log or numbers.is_unique)
        if name.startswith("column ") or (in_order and "id" not in words(name)):
            return sorted(numeric, key=lambda each: each != name)
    return []


def _start_and_end(names: list[str]) -> list[str]:
    starts, ends = ([name for name in names if marks & set(words(name))] for marks in (_STARTS, _ENDS))
    return starts + ends if len(starts) == len(ends) == 1 and starts != ends else []
