"""Reading a column of dates or timestamps. Times are microseconds since 1970, which floats hold exactly."""

from __future__ import annotations

import datetime as dt
import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simkit.clock.notation import DAY
from simkit.inputs.cells import MONTHS, cast
from simkit.inputs.labels import read_label
from simkit.inputs.table import Table

MICRO = 1e6
_MONTH = "(?:" + "|".join(name[:3] for name in MONTHS.split()) + r")[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|{_DAY}[- ]{_MONTH}[-, ]+(?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}}"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* )?"
_STAMP = rf"(?i)^{_WEEKDAY}(?P<date>{_DATE})(?:(?:t|,?\s+)(?P<time>.*))?$"
_ONE_STAMP = re.compile(_STAMP)
_OFFSET = r"(?i)^(?P<time>.*:\d\d(?:[.,]\d+)?(?:\s?[ap]m)?)\s?(?P<offset>z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
_FRACTION = r"^(?P<time>\d\d?:\d\d:\d\d)[.,](?P<fraction>\d+)(?P<rest>\D*)$"


class Stamps(NamedTuple):
    """With a `zone`, the times are counted in UTC. `ends` is NaN where a row gives none."""

    starts: np.ndarray
    ends: np.ndarray
    zone: dt.tzinfo | None = None


def split_stamp(text: str) -> tuple[str, str] | None:
    """The date and the time in one cell, if it starts with a date."""
    match = _ONE_STAMP.match(text)
    return (match["date"], match["time"] or "") if match else None


def read_stamps(table: Table, name: str, dayfirst: bool | None) -> Stamps:
    """Raises InputError for a cell that is no date, and where the days could be months."""
    cells = table[name]
    if cells.dtype.kind == "M":
        table.refuse(cells.isna(), name, "is not a date")
        return from_index(pd.DatetimeIndex(cells))
    try:
        return Stamps(cast(cells, pa.timestamp("us")).view(np.int64).astype(float), np.full(len(cells), np.nan))
    except pa.ArrowInvalid:
        pass  # they are not all plain ISO timestamps
    dates, times = _extract(cells, _STAMP)
    days = _read_dates(table, name, dates, dayfirst)
    times, offsets, zone = _split_offsets(table, name, times)
    starts, ends, weekly = read_labels(times.where(times != "", "00:00"))
    table.refuse(np.isnan(starts) | weekly, name, "has no time of day after its date")
    return Stamps(days + starts - offsets, days + ends - offsets, zone)


def from_index(stamps: pd.DatetimeIndex) -> Stamps:
    return Stamps(stamps.as_unit("us").asi8.astype(float), np.full(len(stamps), np.nan), stamps.tz)


def to_index(times: np.ndarray, zone: dt.tzinfo | None) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex(times.astype(np.int64).view("datetime64[us]"))
    return stamps if zone is None else stamps.tz_localize("UTC").tz_convert(zone)


def read_labels(cells: pd.Series, *, bare_hours: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's start and end, NaN where it has none, and whether it names a weekday."""
    # Without their fractions of a second, even a million times are few enough to read one by one.
    fractions: np.ndarray | float = 0.0
    if cells.str.contains(r":\d\d[.,]\d").any():
        whole, digits, rest = _extract(cells, _FRACTION)
        cells = cells.where((whole == "").to_numpy(), (whole + rest).array)
        fractions = np.rint(cast("0." + digits, pa.float64()) * MICRO)
    codes, texts = pd.factorize(cells)
    starts, ends, weekly = np.array([read_label(text, bare_hours=bare_hours) for text in texts.tolist()]).T
    return np.rint(starts * MICRO)[codes] + fractions, np.rint(ends * MICRO)[codes], weekly.astype(bool)[codes]


def _extract(cells: pd.Series, pattern: str) -> list[pd.Series]:
    """Each named group, empty where a cell does not match."""
    return [
        pd.Series(group, dtype="str").fillna("") for group in pc.extract_regex(pa.array(cells.array), pattern).flatten()
    ]


def _split_offsets(table: Table, name: str, times: pd.Series) -> tuple[pd.Series, np.ndarray | float, dt.tzinfo | None]:
    if not times.str.contains(r"[-+zZtT]").any():
        return times, 0.0, None
    bare, offsets = _extract(times, _OFFSET)
    codes, texts = pd.factorize(offsets)
    # One place has two offsets at most, so "07:00-08:00", "08:00-09:00", "09:00-10:00" are periods.
    could_be_periods = times.str.fullmatch(r"\d\d?:\d\d ?-\d\d:\d\d").all() and len(texts) > min(2, len(times) - 1)
    if could_be_periods or (offsets == "").all():
        return times, 0.0, None
    table.refuse(offsets == "", name, "has no UTC offset, where other rows have one")
    minutes = np.array([_offset_minutes(text) for text in texts.tolist()])[codes]
    table.refuse(np.abs(minutes) > 14 * 60, name, "has an offset that no time zone has")
    return bare, minutes * 60 * MICRO, dt.timezone(dt.timedelta(minutes=int(minutes[0])))


def _offset_minutes(text: str) -> int:
    digits = re.sub(r"\D", "", text).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-1 if text.startswith("-") else 1)


def _read_dates(table: Table, name: str, dates: pd.Series, dayfirst: bool | None) -> np.ndarray:
    codes, index = pd.factorize(dates)
    texts = index.tolist()
    by_day, by_month = (np.array([_days_since_1970(text, first) for text in texts]) for first in (True, False))
    if dayfirst is None:
        table.refuse((np.isnan(by_day) & np.isnan(by_month))[codes], name, "is not a date")
        missed_by_day, missed_by_month = np.isnan(by_day).sum(), np.isnan(by_month).sum()
        # Nobody puts the month first in a date with dots.
        dayfirst = bool(missed_by_day < missed_by_month) or all("." in text for text in texts)
        if not dayfirst and not missed_by_day and not missed_by_month:
            mend = "Say which with dayfirst=True or dayfirst=False."
            table.refuse((by_day != by_month)[codes], name, "could have its day or its month first", mend)
    days = (by_day if dayfirst else by_month)[codes]
    table.refuse(np.isnan(days), name, f"is not a date with its {'day' if dayfirst else 'month'} first")
    return days * DAY * MICRO


def _days_since_1970(text: str, dayfirst: bool) -> float:
    numbers = re.findall(r"\d+", text)
    if not text:
        return math.nan
    if named := re.search(_MONTH, text.lower()):
        (day, year), month = numbers, [name[:3] for name in MONTHS.split()].index(named[0][:3]) + 1
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers if dayfirst else (numbers[1], numbers[0], numbers[2])
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return (dt.date(century + int(year), int(month), int(day)) - dt.date(1970, 1, 1)).days
    except ValueError:
        return math.nan
