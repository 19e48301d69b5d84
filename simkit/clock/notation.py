"""How people write lengths of time, times of day and timestamps. Each reader gives None for what is not its kind."""

from __future__ import annotations

import datetime as dt
import re
from fractions import Fraction
from functools import lru_cache
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

DAY = 86_400
WEEK = 7 * DAY
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

Seconds = int | Fraction
"""An exact number of seconds. A whole one is an int, since sums with Fractions are slow."""

_SPELLINGS: dict[Seconds, str] = {
    Fraction(1, 1000): "ms millisecond milliseconds",
    1: "s sec secs second seconds",
    60: "m min mins minute minutes",
    3600: "h hr hrs hour hours",
    DAY: "d day days",
    WEEK: "w wk week weeks",
}
SECONDS_IN = {name: seconds for seconds, names in _SPELLINGS.items() for name in names.split()}

_PART = r"(\d+(?:\.\d*)?|\.\d+)\s*([a-z]+)\s*"
_TIME = re.compile(r"(\d{1,2})(?::(\d\d)(?::(\d\d(?:\.\d+)?))?)?\s*(?:([ap])\.?m?\.?)?")
_DAY_AND_TIME = re.compile(r"(?:day\s*([1-9]\d*)\b|([a-z]+)\.?)?[,\s]*(.*)")
_DAYS_AND_TIME = re.compile(r"([a-z]\D*?)(\d.*|noon|midnight)?")
DASH = r"\s*(?:[-\u2010-\u2015\u2212]|\bto\b)\s*"
_YEAR_FIRST = re.compile(r"\s*\d{4}([-/])(0?[1-9]|1[0-2])\1\d\d?(?!\d)")


class ClockTime(NamedTuple):
    """A time of day in seconds, perhaps on a weekday (Monday is 0) or on a day of the run (the first is 0)."""

    seconds: Seconds
    weekday: int | None = None
    day: int | None = None


def is_number(value: Any) -> bool:
    """Whether `value` is a real number. Python counts bools, and NumPy timedeltas, as numbers; we do not."""
    cls = value.__class__
    return cls is int or cls is float or _is_number_type(cls)


@lru_cache(maxsize=256)
def _is_number_type(cls: type) -> bool:
    return issubclass(cls, Real) and not issubclass(cls, bool | np.timedelta64)


def _exact(seconds: Seconds) -> Seconds:
    return seconds.numerator if seconds.denominator == 1 else seconds


def length_in_seconds(value: Any, per: float = 1) -> float | None:
    """The seconds in "1h30min" or a timedelta, which may be negative, divided exactly by the whole number `per`."""
    if isinstance(value, str):
        seconds = _written_length(value)
        return None if seconds is None else seconds.numerator / (seconds.denominator * int(per))
    if isinstance(value, np.timedelta64):
        if np.isnat(value) or np.datetime_data(value.dtype)[0] in ("generic", "Y", "M"):
            return None
        value = pd.Timedelta(value)
    if isinstance(value, dt.timedelta):
        microseconds = (value.days * DAY + value.seconds) * 10**6 + value.microseconds
        return (microseconds * 1000 + getattr(value, "nanoseconds", 0)) / (int(per) * 10**9)
    return None


@lru_cache(maxsize=4096)
def _written_length(text: str) -> Seconds | None:
    text = text.strip()
    if re.search(r"\d\s*M(?![A-Za-z])(?!\s*\d)", text) and not re.search("[Hh]", text):
        return None  # pandas users write "1M" for a month
    sign, text = (-1, text[1:].lower()) if text.startswith("-") else (1, text.lower())
    if not re.fullmatch(f"(?:{_PART})+", text):
        return None
    parts = re.findall(_PART, text)
    if any(unit not in SECONDS_IN for _, unit in parts):
        return None
    return _exact(sign * sum(Fraction(amount) * SECONDS_IN[unit] for amount, unit in parts))


def weekday_number(text: str) -> int | None:
    """0 for "Mon" or "Monday", 2 for "Wed" or "Weds", up to 6."""
    text = text.strip().rstrip(".").lower().replace("weds", "wed")
    if len(text) >= 3:
        return next((number for number, name in enumerate(WEEKDAYS) if name.lower().startswith(text)), None)
    return None


def weekdays_in(text: str) -> list[int]:
    """The days in "Wed", "Mon-Fri", "Fri-Mon" or "Mon, Wed and Sat", from 0 for Monday. Empty for any other text."""
    days: list[int] = []
    for part in re.split(r"[,/&+]|\band\b", text.lower()):
        ends = [weekday_number(name) for name in re.split(DASH, part, maxsplit=1)]
        first, last = ends[0], ends[-1]
        if first is None or last is None:
            return []
        days += [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]
    return list(dict.fromkeys(days))


def on_each_day(moment: Any) -> list[Any]:
    """The moments that "Mon-Fri 09:00" stands for. Any other moment stands for itself."""
    match = _DAYS_AND_TIME.fullmatch(moment.strip().lower()) if isinstance(moment, str) else None
    if match is None or len(days := weekdays_in(match[1].rstrip(", "))) < 2:
        return [moment]
    return [f"{WEEKDAYS[day][:3]} {match[2] or ''}".strip() for day in days]


def clock_time(value: Any) -> ClockTime | None:
    """Read "08:30", "7 am", "Mon 08:30", "Sat", "Day 2 08:30" or a `datetime.time`. "24:00" ends the day."""
    if isinstance(value, dt.time) and value.tzinfo is None:
        fraction = value.microsecond and Fraction(value.microsecond, 10**6)
        return ClockTime(value.hour * 3600 + value.minute * 60 + value.second + fraction)
    return _written_clock_time(value) if isinstance(value, str) else None


@lru_cache(maxsize=4096)
def _written_clock_time(text: str) -> ClockTime | None:
    text = text.strip().lower().replace("midnight", "00:00").replace("noon", "12:00")
    match = _DAY_AND_TIME.fullmatch(text)
    if not text or not match:
        return None
    day, name, time = match.groups()
    weekday = weekday_number(name) if name else None
    seconds = _time_of_day(time) if time else 0
    if seconds is None or (name and weekday is None) or not (day or name or time):
        return None
    return ClockTime(seconds, weekday, int(day) - 1 if day else None)


def _time_of_day(text: str) -> Seconds | None:
    match = _TIME.fullmatch(text)
    if not match or not (match[2] or match[4]):
        return None
    hour, minute, second = int(match[1]), int(match[2] or 0), _exact(Fraction(match[3] or 0))
    if match[4]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (match[4] == "p")
    seconds = hour * 3600 + minute * 60 + second
    return seconds if minute < 60 and second < 60 and seconds <= DAY else None


def timestamp(value: Any) -> pd.Timestamp | None:
    """Read a date or datetime. Text must put the year first, since "01/03/2024" has two readings."""
    written = isinstance(value, str) and _YEAR_FIRST.match(value)
    if not (written or isinstance(value, (dt.date, np.datetime64))):
        return None
    try:
        stamp = pd.Timestamp(str(value) if written else value)
    except ValueError:
        return None
    return None if stamp is pd.NaT else stamp


def write_time_of_day(seconds: int, with_seconds: bool = False) -> str:
    """Write "08:30", or "08:30:15" where the seconds are asked for or are not zero."""
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}"
    return f"{text}:{seconds % 60:02}" if with_seconds or seconds % 60 else text
