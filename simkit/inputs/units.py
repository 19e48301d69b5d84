"""The unit of time that a header gives its column's plain numbers: `arrival_s`, `Service (sec)`, `minutes waited`."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from simkit.clock.notation import SECONDS_IN
from simkit.errors import InputError
from simkit.inputs.dates import MICRO
from simkit.inputs.table import Table

_SHORT = {SECONDS_IN[unit]: unit for unit in ("ms", "s", "min", "h", "d", "w")}
_TIME_WORDS = {"time", "duration", "service", "wait", "waiting", "delay", "patience", "stay", "gap", "elapsed"}
_PLURALS = {"milliseconds", "secs", "seconds", "mins", "minutes", "hrs", "hours", "days", "weeks"}
_CALENDAR = {"second", "minute", "hour", "day", "week"}
"""As in `arrival_day`, these more often say which than how long."""
_BEFORE_NO_UNIT = {"per", "/", "of", "the", "km", "mi", "m"}


def unit_of_times(table: Table, name: str) -> str | None:
    """The unit of a column that is known to hold times."""
    words = _words(table, name)
    position = _position_of_unit(words)
    return None if position is None else _SHORT[SECONDS_IN[words[position]]]


def may_name_hour_of_day(table: Table, name: str) -> bool:
    """Whether a header such as `arrival_hour` may mean the hour on the clock as well as the hours since the start."""
    words = _words(table, name)
    return words[-1:] == ["hour"] and "(" not in words


def unit_of_the_day(table: Table, name: str) -> str | None:
    """The unit of a column that counts from midnight, such as `minute of day`."""
    header = " ".join(_words(table, name))
    match = re.search(r"(\w+) (of (the )?day|(since|after|from|past) midnight)", header)
    if match and match[1] in SECONDS_IN:
        return _SHORT[SECONDS_IN[match[1]]]
    return unit_of_times(table, name) if match or "clock" in header.split() else None


def unit_of_lengths(table: Table, name: str, *, must_say_time: bool = False) -> str | None:
    """The unit of a column that may hold anything, where its header plainly says that it holds lengths of time."""
    words = _words(table, name)
    if (position := _position_of_unit(words)) is None or "rate" in words or unit_of_the_day(table, name):
        return None
    unit, before = words[position], words[position - 1] if position else ""
    said = [word for word in words[:position] if word not in ("(", "in")]
    if must_say_time and (said[-1:] not in (["time"], ["duration"]) or said[-2:-1] in (["part"], ["full"])):
        return None
    if unit == "min" and any(_words(table, other) == [*words[:-1], "max"] for other in table.names):
        return None
    if unit in _CALENDAR and before not in ("(", "in") and "duration" not in words:
        return None
    # Metres, a column that is named by a letter, and "item(s)".
    doubtful = unit in ("m", "d", "w") or (not before and unit not in _PLURALS) or re.search(r"\w\(s\)", name)
    if doubtful and _TIME_WORDS.isdisjoint(words):
        return None
    return _SHORT[SECONDS_IN[unit]]


def as_lengths(table: Table, name: str, numbers: np.ndarray, unit: str) -> pd.TimedeltaIndex:
    """A column's numbers as lengths of time, to the microsecond. NaN stays missing."""
    microseconds = np.rint(numbers * (float(SECONDS_IN[unit]) * MICRO))
    table.refuse(np.abs(microseconds) > 1e18, name, f"is too large to be a length of time in {unit}")
    return pd.TimedeltaIndex(microseconds.astype("timedelta64[us]"))


def _words(table: Table, name: str) -> list[str]:
    """Those of a header, and where it names no unit, those of the cell below it in a row of units."""
    words, below = _split(re.sub(r" \(column \d+\)$", "", name)), _split(table.units.get(name, "").strip("([])"))
    if (position := _position_of_unit(words)) is None:
        return [*words, "(", *below] if below else words
    if len(below) == 1 and SECONDS_IN.get(below[0]) not in (None, SECONDS_IN[words[position]]):
        raise InputError(
            f"{table.name}, column {name!r}: the row below the header gives another unit, {below[0]!r}. Keep one."
        )
    return words


def _split(text: str) -> list[str]:
    """The words, numbers, slashes and opening brackets, up to any unit that has brackets to itself."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).replace("[", "(").casefold()
    if (bracketed := re.search(r"\((\w+)[)\]]", text)) and bracketed[1] in SECONDS_IN:
        text = text[: bracketed.end()]
    return re.findall(r"[^\W\d_]+(?:['\u2019]s)?|\d+|[/(]", text)


def _position_of_unit(words: list[str]) -> int | None:
    """Of the last word, or else of the only word that can be nothing but a unit."""
    found = [position for position, word in enumerate(words) if word in _PLURALS]
    if words and words[-1] in SECONDS_IN and _BEFORE_NO_UNIT.isdisjoint(words[-2:-1]):
        found = [len(words) - 1]
    elif "per" in words or "/" in words:
        return None
    # After a number it is part of a name: "Time (24h)", "calls (15 min)".
    return found[0] if len(found) == 1 and not (found[0] and words[found[0] - 1].isdigit()) else None
