"""Reading a column of dates or timestamps. Times are microseconds since 1970, which floats hold exactly."""

from __future__ import annotations

import datetime as dt
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from simkit.inputs.cells import MONTHS, cast, texts
from simkit.inputs.labels import extract, read_labels
from simkit.inputs.table import Table

_MONTH = "(?:" + "|".join(name[:3] for name in MONTHS.split()) + r")[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
COMPACT = r"(?:19|20)\d\d[01]\d[0-3]\d|\d{6}|[0-3]\d[0-3]\d(?:19|20)\d\d"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|{_DAY}[- ]?{_MONTH}[-, ]*(?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?|{COMPACT}"
)
STAMP = rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* )?(?P<date>{_DATE})(?:(?:t|,? +)(?P<time>.*))?$"
_OFFSET = r"(?i)^(?P<time>.*:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?(?P<offset>z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
_CERTAIN = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d", "%Y%m%d")
_ORDERS = {
    "day": ("%d %m %Y", "%d %m %y", "%d%m%y", "%d%m%Y"),
    "month": ("%m %d %Y", "%m %d %y", "%m%d%y", "%m%d%Y"),
    "year": ("%y %m %d", "%y%m%d"),
}


def read_stamps(table: Table, name: str) -> tuple[np.ndarray, np.ndarray, dt.tzinfo | None]:
    """Each row's start and end (NaN if it gives none), and any zone, with which the times are counted in UTC."""
    cells, none = table[name], np.full(len(table.frame), np.nan)
    if cells.dtype.kind == "M":
        table.refuse(cells.isna(), name, "is not a date")
        return from_index(pd.DatetimeIndex(cells)), none, cells.dt.tz
    try:
        return cast(texts(cells), pa.timestamp("us")).view(np.int64).astype(float), none, None
    except pa.ArrowInvalid:
        pass  # they are not all plain ISO timestamps
    dates, times = extract(texts(cells).str.replace("[\t\u00a0\u2009\u202f]", " ", regex=True), STAMP)
    days = _read_dates(table, name, dates)
    times, offsets, zone = _split_offsets(table, name, times)
    starts, ends, weekly = read_labels(times.where(times != "", "00:00"))
    table.refuse(np.isnan(starts) | weekly, name, "has no time of day after its date")
    return days + starts - offsets, days + ends - offsets, zone


def from_index(stamps: pd.DatetimeIndex) -> np.ndarray:
    return np.where(stamps.isna(), np.nan, stamps.as_unit("us").asi8)


def to_index(times: np.ndarray, zone: dt.tzinfo | None) -> pd.DatetimeIndex:
    stamps = pd.DatetimeIndex(times.astype(np.int64).view("datetime64[us]"))
    return stamps if zone is None else stamps.tz_localize("UTC").tz_convert(zone)


def _split_offsets(table: Table, name: str, times: pd.Series) -> tuple[pd.Series, np.ndarray | float, dt.tzinfo | None]:
    bare, offsets = extract(times, _OFFSET) if times.str.contains(r"[-+zZtT]").any() else (times, times[:0])
    codes, distinct = pd.factorize(offsets)
    # One place has two offsets at most, so "07:00-08:00", "08:00-09:00", "09:00-10:00" are periods.
    are_many = len(distinct) > min(2, len(times) - 1)
    if not any(distinct) or (are_many and times.str.fullmatch(r"\d\d?:\d\d ?-\d\d:\d\d").all()):
        return times, 0.0, None
    table.refuse(offsets == "", name, "has no UTC offset, where other rows have one")
    midnights = "1970-01-01 00:00" + distinct.str.replace("^[A-Za-z]+", "Z", regex=True)
    ahead = -from_index(pd.to_datetime(midnights, format="ISO8601", utc=True, errors="coerce"))[codes]
    table.refuse(~(np.abs(ahead) <= 14 * 3600e6), name, "has an offset that no time zone has")
    return bare, ahead, dt.timezone(dt.timedelta(microseconds=ahead[0]))


def _read_dates(table: Table, name: str, dates: pd.Series) -> np.ndarray:
    """The one reading that the options leave and that fits every date. Raises InputError if there are none or two."""
    codes, distinct = pd.factorize(dates)
    parts = pd.Index([" ".join(re.findall(r"\d+|(?<![a-z])[a-z]{3}", text.lower())) for text in distinct])
    dayfirst, yearfirst = table.options.dayfirst, table.options.yearfirst
    if dayfirst is None and distinct.str.contains(".", regex=False).all():
        dayfirst = True  # nobody puts the month first in a date with dots
    orders = ["year"] if yearfirst else ["day", "month"] if dayfirst is None else ["day" if dayfirst else "month"]
    if yearfirst is None and not dayfirst and distinct.str.fullmatch(r"\d{6}").any():
        orders.append("year")
    readings = {order: _by_formats(parts, (*_ORDERS[order], *_CERTAIN))[codes] for order in orders}
    best, *others = sorted(readings, key=lambda order: np.isnan(readings[order]).sum())
    table.refuse(np.isnan(list(readings.values())).all(axis=0) & bool(others), name, "is not a date")
    table.refuse(np.isnan(readings[best]), name, f"is not a date with its {best} first")
    for other in others:
        if not np.isnan(readings[other]).any():
            mend = "Say which with " + "yearfirst=True, " * ("year" in orders) + "dayfirst=True or dayfirst=False."
            table.refuse(readings[best] != readings[other], name, f"could have its {best} or its {other} first", mend)
    return readings[best]


def _by_formats(dates: pd.Index, formats: tuple[str, ...]) -> np.ndarray:
    days = np.full(len(dates), np.nan)
    for each in formats:
        # Without separators, only the number of digits tells a long year from a short one.
        left = np.isnan(days) & ((" " in each) | (dates.str.len() == len(each) + 2 * ("Y" in each)))
        if left.any():
            days[left] = from_index(pd.to_datetime(dates[left], format=each, errors="coerce"))
    return np.where(np.abs(days) < 2**53, days, np.nan)
