"""Reading dates and times as they are written: "15 Mar 2024 07:00", "7 am", "6AM-7AM", "2300 - 0000", "Mon 08:00"."""

from __future__ import annotations

import datetime as dt
import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from simkit.clock.notation import DASH, DAY, WEEK, clock_time, weekday_number
from simkit.inputs.cells import MICRO, MONTHS, cast
from simkit.inputs.column import Column
from simkit.inputs.table import Options

_MONTH = "(?:" + "|".join(name[:3] for name in MONTHS.split()) + r")[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
COMPACT = r"(?:19|20)\d\d(?:0[1-9]|1[0-2])[0-3]\d|\d{6}|[0-3]\d[0-3]\d(?:19|20)\d\d"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)"
    rf"|{_DAY}[- ]?{_MONTH}[-, ]*(?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}}|\d{{4}}[- ]{_MONTH}[- ]\d\d?|{COMPACT}"
)
STAMP = rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* )?(?P<date>{_DATE})(?:(?:t|,? +)(?P<time>.*))?$"
_OFFSET = r"(?i)^(?P<time>.*:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?(?P<offset>z|utc|gmt|[-+]\d\d(?::?\d\d)?)$"
_CLOCKS = ("%H:%M:%S", "%H:%M:%S.%f", "%H:%M:%S,%f", "%I:%M:%S %p", "%I:%M:%S.%f %p")
_CERTAIN = ("%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%Y %b %d")
_ORDERS = {"day": ("%d %m %Y", "%d %m %y"), "month": ("%m %d %Y", "%m %d %y"), "year": ("%y %m %d",)}
_SPLIT = r"^(?:(\d\d)(\d\d)((?:19|20)?\d\d)|(\d{4})(\d\d)(\d\d))$"  # the parts of a COMPACT date


class Label(NamedTuple):
    """Seconds from midnight, or with a weekday from Monday's. `end` is NaN for a single time, and both for none."""

    start: float = np.nan
    end: float = np.nan
    weekly: bool = False


def microseconds(stamps: pd.DatetimeIndex) -> np.ndarray:
    """The microseconds since 1970, which floats hold exactly, and NaN for a stamp that is missing."""
    return np.where(stamps.isna(), np.nan, stamps.as_unit("us").asi8)


def read_stamps(column: Column, options: Options) -> tuple[np.ndarray, np.ndarray, dt.tzinfo | None]:
    """Each row's start and end (NaN if it gives none), and any zone, with which the times are counted in UTC."""
    none = np.full(len(column.cells), np.nan)
    if column.cells.dtype.kind == "M":
        column.refuse(column.missing, "is not a date")
        return microseconds(pd.DatetimeIndex(column.cells)), none, column.cells.dt.tz
    with suppress(pa.ArrowInvalid):  # unless they are all plain ISO timestamps
        return cast(column.text, pa.timestamp("us")).view(np.int64).astype(float), none, None
    dates, times = _extract(column.text.str.replace("[\t\u00a0\u2009\u202f]", " ", regex=True), STAMP)
    days = _read_dates(column, dates, options.get("dayfirst"), options.get("yearfirst"))
    times, offsets, zone = _split_offsets(column, times)
    starts, ends, weekly = read_labels(times.where(times != "", "00:00"))
    column.refuse(np.isnan(starts) | weekly, "has no time of day after its date")
    return days + starts - offsets, days + ends - offsets, zone


def _extract(cells: pd.Series, pattern: str) -> list[pd.Series]:
    """Each named group, empty where a cell does not match."""
    return [pd.Series(each, dtype="str").fillna("") for each in pc.extract_regex(pa.array(cells), pattern).flatten()]


def _split_offsets(column: Column, times: pd.Series) -> tuple[pd.Series, np.ndarray | float, dt.tzinfo | None]:
    bare, offsets = _extract(times, _OFFSET) if times.str.contains(r"[-+zZtT]").any() else (times, times[:0])
    codes, distinct = pd.factorize(offsets)
    # One place has two offsets at most, so "07:00-08:00", "08:00-09:00", "09:00-10:00" are periods.
    are_many = len(distinct) > min(2, len(times) - 1)
    if not any(distinct) or (are_many and times.str.fullmatch(r"\d\d?:\d\d ?-\d\d:\d\d").all()):
        return times, 0.0, None
    column.refuse(offsets == "", "has no UTC offset, where other rows have one")
    midnights = "1970-01-01 00:00" + distinct.str.replace("^[A-Za-z]+", "Z", regex=True)
    ahead = -microseconds(pd.to_datetime(midnights, format="ISO8601", utc=True, errors="coerce"))[codes]
    column.refuse(~(np.abs(ahead) <= 14 * 3600e6), "has an offset that no time zone has")
    return bare, ahead, dt.timezone(dt.timedelta(microseconds=ahead[0]))


def _read_dates(column: Column, dates: pd.Series, dayfirst: bool | None, yearfirst: bool | None) -> np.ndarray:
    """The one reading that the options leave and that fits every date. Raises InputError if there are none or two."""
    codes, distinct = pd.factorize(dates)
    spaced = (re.sub(_SPLIT, r"\1 \2 \3 \4 \5 \6", text.lower()) for text in distinct)
    parts = pd.Index([" ".join(re.findall(r"\d+|(?<![a-z])[a-z]{3}", text)) for text in spaced])
    if dayfirst is None and distinct.str.contains(".", regex=False).all():
        dayfirst = True  # nobody puts the month first in a date with dots
    orders = ["year"] if yearfirst else ["day", "month"] if dayfirst is None else ["day" if dayfirst else "month"]
    if yearfirst is None and not dayfirst and distinct.str.fullmatch(r"\d{6}").any():
        orders.append("year")
    readings = {order: _by_formats(parts, (*_ORDERS[order], *_CERTAIN))[codes] for order in orders}
    best, *others = sorted(readings, key=lambda order: np.isnan(readings[order]).sum())
    column.refuse(np.isnan(list(readings.values())).all(axis=0) & bool(others), "is not a date")
    column.refuse(np.isnan(readings[best]), f"is not a date with its {best} first")
    for other in others:
        if not np.isnan(readings[other]).any():
            mend = "Say which with " + "yearfirst=True, " * ("year" in orders) + "dayfirst=True or dayfirst=False."
            column.refuse(readings[best] != readings[other], f"could have its {best} or its {other} first", mend)
    return readings[best]


def _by_formats(texts: pd.Index, formats: tuple[str, ...]) -> np.ndarray:
    """The `microseconds` of each text by the first of the formats that it has, and NaN if it has none."""
    times = np.full(len(texts), np.nan)
    for each in formats:
        if (left := np.isnan(times)).any():
            times[left] = microseconds(pd.to_datetime(texts[left], format=each, errors="coerce"))
    return np.where(np.abs(times) < 2**53, times, np.nan)


def read_labels(cells: pd.Series, *, bare_hours: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's start and end in microseconds, NaN where it has none, and whether it names a weekday."""
    codes, texts = pd.factorize(cells)
    labels = np.tile(np.array(Label(), dtype=float), (len(texts), 1))
    labels[:, 0] = _by_formats(texts, _CLOCKS) % (DAY * MICRO) / MICRO
    for position in np.flatnonzero(np.isnan(labels[:, 0])):
        labels[position] = read_label(texts[position], bare_hours=bare_hours)
    starts, ends, weekly = labels[codes].T
    return np.rint(starts * MICRO), np.rint(ends * MICRO), weekly.astype(bool)


def read_label(text: str, *, bare_hours: bool = False) -> Label:
    """`bare_hours` says that "7" is 07:00."""
    sides = re.split(DASH, " ".join(text.lower().split()))
    if len(sides) > 2 or (len(sides) == 2 and any(weekday_number(side) is not None for side in sides)):
        return Label()
    sides = _share_half_of_day(*sides) if len(sides) == 2 else sides
    first, last = (clock_time(_with_colon(side, bare_hours)) for side in (sides[0], sides[-1]))
    if not (first and last and first.day is last.day is None) or (first.weekday is None and last.weekday is not None):
        return Label()
    start = float(first.seconds) + DAY * (first.weekday or 0)
    if len(sides) == 1:
        return Label(start, np.nan, first.weekday is not None)
    cycle = DAY if last.weekday is None else WEEK
    length = (float(last.seconds) + DAY * (last.weekday or 0) - start) % cycle or cycle
    return Label(start, start + length, first.weekday is not None)


def _with_colon(text: str, bare_hours: bool) -> str:
    text = re.sub(r"(?<![\d:])(\d\d?)[.h](\d\d)(?![\d.])", r"\1:\2", text)
    text = re.sub(r"(?<![\d:.])(\d\d?)(\d\d)(?![\d:])", r"\1:\2", text)
    return re.sub(r"(?<![\d:.])(\d\d?)(\.0)?$", r"\1:00", text) if bare_hours else text


def _share_half_of_day(first: str, last: str) -> list[str]:
    """In "7-8 am" and "11-1 pm", the start is in whichever half of the day makes the period shorter."""
    if re.search(r"\d\s*[ap]\.?m?\.?$|noon|midnight", last) and re.search(r"(?<!\d)([1-9]|1[0-2])([:.]\d\d)?$", first):
        lengths = {half: read_label(f"{first} {half}-{last}") for half in ("am", "pm")}
        return [f"{first} {min(lengths, key=lambda half: lengths[half].end - lengths[half].start)}", last]
    return [first, last]
