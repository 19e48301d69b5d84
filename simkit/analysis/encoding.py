"""Attribute values as JSON-ready data, and back. Reading never runs code or imports anything."""

from __future__ import annotations

import datetime as dt
import warnings
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd


def _with_zone(moment: dt.datetime) -> list[str | None]:
    return [moment.isoformat(), getattr(moment.tzinfo, "key", None)]


def _in_zone(moment: dt.datetime, zone: str | None) -> dt.datetime:
    return moment if zone is None else moment.astimezone(ZoneInfo(zone))


def _encode_all(values: Any) -> list[Any]:
    return [encode(value) for value in values]


# Tag, type, to data, from data. Saved files hold the tags. A subclass comes before its base.
_FORMS: list[tuple[str, type, Callable[[Any], Any], Callable[[Any], Any]]] = [
    ("nat", type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    ("na", type(pd.NA), lambda _: None, lambda _: pd.NA),
    ("timestamp", pd.Timestamp, _with_zone, lambda data: _in_zone(pd.Timestamp(data[0]), data[1])),
    ("datetime", dt.datetime, _with_zone, lambda data: _in_zone(dt.datetime.fromisoformat(data[0]), data[1])),
    ("date", dt.date, dt.date.isoformat, dt.date.fromisoformat),
    ("time", dt.time, dt.time.isoformat, dt.time.fromisoformat),
    ("duration", pd.Timedelta, lambda value: value.value, pd.Timedelta),
    ("timedelta", dt.timedelta, lambda v: [v.days, v.seconds, v.microseconds], lambda data: dt.timedelta(*data)),
    ("decimal", Decimal, Decimal.__str__, Decimal),
    ("fraction", Fraction, Fraction.__str__, Fraction),
    ("complex", complex, complex.__repr__, complex),
    ("bytes", bytes, bytes.hex, bytes.fromhex),
    ("tuple", tuple, _encode_all, lambda data: tuple(map(decode, data))),
    ("list", list, _encode_all, lambda data: list(map(decode, data))),
    ("set", set, _encode_all, lambda data: set(map(decode, data))),
    ("frozenset", frozenset, _encode_all, lambda data: frozenset(map(decode, data))),
    ("dict", dict, lambda value: _encode_all(value.items()), lambda data: dict(map(decode, data))),
]
_DECODERS = {tag: from_data for tag, _, _, from_data in _FORMS}


def encode(value: Any) -> Any:
    """As data for `json`. A value of any other type becomes its `repr`, with a warning."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Timestamp(value) if isinstance(value, np.datetime64) else pd.Timedelta(value)
    elif isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value.value if isinstance(value, Enum) else value
    for tag, kind, to_data, _ in _FORMS:
        if isinstance(value, kind):
            return {tag: to_data(value)}
    warnings.warn(
        f"Values of type {type(value).__name__} are saved as their text. "
        "Use numbers, text, dates, or tuples, lists and dicts of those, to have them back as they were.",
        stacklevel=1,
    )
    return repr(value)


def decode(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    ((tag, content),) = data.items()
    return _DECODERS[tag](content)
