"""Which columns of a table say when, and in what way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from math import isnan

from simkit.clock.notation import SECONDS_IN, weekday_number
from simkit.errors import InputError
from simkit.inputs.cells import words
from simkit.inputs.dates import split_stamp
from simkit.inputs.labels import DASH, read_label
from simkit.inputs.numbers import looks_like_lengths, looks_numeric
from simkit.inputs.table import Table

STAMP, DATE, WEEKDAY, CLOCK, RANGE, LENGTH, NUMBER, OTHER = (
    "stamp",
    "date",
    "weekday",
    "clock",
    "range",
    "length",
    "number",
    "other",
)
NUMBER_RANGE = rf"(\d+(?:\.\d+)?){DASH}(\d+(?:\.\d+)?)"
_STARTS, _ENDS = {"start", "from", "begin"}, {"end", "to", "until", "finish"}
_TIME_WORDS = {
    "time",
    "t",
    "timestamp",
    "datetime",
    "date",
    "period",
    "at",
    "of",
    "in",
    "elapsed",
    *_STARTS,
    *SECONDS_IN,
}


def kind_of(table: Table, name: str) -> str:
    """What most of a column's first cells are."""
    sample = table.sample(name)
    if table[name].dtype.kind == "m":
        return LENGTH
    if looks_numeric(table, name):
        return CLOCK if _is_padded_clock(table, name, sample) else NUMBER
    kinds = Counter(map(_kind_of_cell, sample))
    if kinds[STAMP]:
        kinds[STAMP] += kinds.pop(DATE, 0)
    elif kinds[DATE] and table[name].dtype.kind == "M" and (table[name] != table[name].dt.normalize()).any():
        return STAMP
    if kinds[CLOCK]:
        kinds[CLOCK] += kinds.pop(RANGE, 0)
    kind = max(kinds, key=lambda each: (kinds[each], each != OTHER), default=OTHER) if sample else OTHER
    return LENGTH if kind == OTHER and looks_like_lengths(table, name) else kind


def _kind_of_cell(text: str) -> str:
    if stamp := split_stamp(text):
        return STAMP if stamp[1].strip("0:") else DATE
    if weekday_number(text) is not None:
        return WEEKDAY
    if re.fullmatch(NUMBER_RANGE, text) and not re.fullmatch(rf"\d\d\.?\d\d{DASH}\d\d\.?\d\d|0\d.*", text):
        return RANGE
    if isnan(read_label(text).start):
        return RANGE if re.fullmatch(NUMBER_RANGE, text) else OTHER
    return CLOCK


def _is_padded_clock(table: Table, name: str, sample: list[str]) -> bool:
    """Whether the numbers are times such as 0730 or 7.30."""
    padded = any(re.fullmatch(r"0\d\.?\d\d", text) for text in sample)
    halves = {".00", ".30"} <= {text[-3:] for text in sample if text[0] != "0"} <= {".00", ".15", ".30", ".45"}
    if table[name].dtype.kind in "iuf" or not (padded or halves):
        return False
    return bool(table[name].str.fullmatch(r"(([01]\d|2[0-4])\.?|\d\.)[0-5]\d").mean() > 0.9)


def names_hours(name: str) -> bool:
    """Whether a header says that its numbers are hours of the day."""
    return bool({"hour", "hr"} & set(words(name))) and set(words(name)) <= {"hour", "hr", "of", "the", "day", *_STARTS}


def choose_time(table: Table, time: str | Sequence[str] | None, *, taken: str | None = None, log: bool) -> list[str]:
    """The columns that say when: those named, or else the only reading. In a `log` a row is a moment, not a period."""
    if time is not None:
        wanted = list(time) if isinstance(time, list | tuple) else [time]
        if not 1 <= len(wanted) <= 3:
            raise InputError(f'time={time!r} must name a column, or a date and an hour, as in time=["date", "hour"].')
        return [table.find(name, "time") for name in wanted]
    kinds = {name: kind_of(table, name) for name in table.names if name != taken}

    def of(*wanted: str) -> list[str]:
        return [name for name, kind in kinds.items() if kind in wanted]

    days = of(DATE) or of(WEEKDAY)
    time_words = _TIME_WORDS | ({"arrival", "arrived", "arrivals"} if log else set())
    named = [name for name in of(NUMBER, LENGTH, RANGE) if words(name) and set(words(name)) <= time_words]
    times = of(STAMP, CLOCK) or of(RANGE)
    if log and not days:
        times = list(dict.fromkeys(times + named))
    if not times and days and (log or taken or len(of(NUMBER)) > 1):
        times = [name for name in named if names_hours(name)]
    if not times and days:
        rivals = [name for name in named if log or "time" in words(name)]
        return [table.only(days + rivals, "the times", "time")]
    if log and days and not of(STAMP) and not re.search("dat|day|^column", days[0].lower()):
        table.only(times + days, "the times", "time")  # a date of birth, say, is not the day of the arrival
    times = times or named or of(NUMBER, LENGTH)
    if not log and (
        span := _start_and_end([name for name in kinds if kinds[name] == kinds[times[0]]] if times else [])
    ):
        chosen = span
    else:
        plain = [name for name in times if words(name) in (["time"], ["timestamp"])]
        chosen = [table.only(plain if len(plain) == 1 else times, "the times", "time")]
    return [table.only(days, "the days", "time"), *chosen] if days and kinds[chosen[0]] != STAMP else chosen


def _start_and_end(names: list[str]) -> list[str]:
    starts, ends = ([name for name in names if marks & set(words(name))] for marks in (_STARTS, _ENDS))
    return starts + ends if len(starts) == len(ends) == 1 and starts != ends else []
