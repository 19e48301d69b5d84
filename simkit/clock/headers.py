"""What a column's name says about time: the unit in `service_s` or `Wait (min)`, the period in `calls per hour`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from simkit.clock.clock import Clock
from simkit.clock.notation import DAY, SECONDS_IN, WEEK

_SHORT = {SECONDS_IN[unit]: unit for unit in ("ms", "s", "min", "h", "d", "w")}
_TIME_WORDS = {"time", "duration", "service", "wait", "waiting", "delay", "patience", "stay", "gap", "elapsed"}
_PLURALS = {"milliseconds", "secs", "seconds", "mins", "minutes", "hrs", "hours", "days", "weeks"}
_CALENDAR = {"second", "minute", "hour", "day", "week"}
"""As in `arrival_day`, these more often say which than how long."""
_BEFORE_NO_UNIT = {"per", "/", "of", "the", "km", "mi", "m"}
_RATES = {"vph": 3600, "pph": 3600, "cph": 3600, "hourly": 3600, "daily": DAY, "weekly": WEEK}


def words_in(name: object) -> list[str]:
    """The words, numbers, slashes and opening brackets of a name, up to any unit that has brackets to itself."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])| \(column \d+\)$", " ", str(name)).replace("[", "(").casefold()
    if (bracketed := re.search(r"\((\w+)[)\]]", text)) and bracketed[1] in SECONDS_IN:
        text = text[: bracketed.end()]
    return re.findall(r"[^\W\d_]+(?:['\u2019]s)?|[0-9]+|[/(]", text)


def unit_of_times(name: object) -> str | None:
    """The unit in the name of a column that is known to hold times."""
    words = words_in(name)
    position = _position_of_unit(words)
    return None if position is None else _SHORT[SECONDS_IN[words[position]]]


def unit_of_the_day(name: str) -> str | None:
    """The unit of a column that counts from midnight, such as `minute of day`."""
    words = words_in(name)
    match = re.search(r"(\w+) (of (the )?day|(since|after|from|past) midnight)", " ".join(words))
    if match and match[1] in SECONDS_IN:
        return _SHORT[SECONDS_IN[match[1]]]
    return unit_of_times(name) if match or "clock" in words else None


def unit_of_lengths(name: str, beside: Iterable[str] = (), *, must_say_time: bool = False) -> str | None:
    """The unit of a column that may hold anything, where its name plainly says that it holds lengths of time.

    `beside` are the names of the table's other columns.
    """
    words = words_in(name)
    if (position := _position_of_unit(words)) is None or "rate" in words or unit_of_the_day(name):
        return None
    unit, before = words[position], words[position - 1] if position else ""
    said = [word for word in words[:position] if word not in ("(", "in")]
    # "Service hours" and "part time hours" are amounts of staff.
    says = {"time", "duration"} if unit == "hours" else _TIME_WORDS
    if must_say_time and (says.isdisjoint(said[-1:]) or said[-2:-1] in (["part"], ["full"])):
        return None
    if unit == "min" and [*words[:-1], "max"] in map(words_in, beside):
        return None
    if unit in _CALENDAR and before not in ("(", "in") and "duration" not in words:
        return None
    # Metres, a column that is named by a letter, and "item(s)".
    doubtful = unit in ("m", "d", "w") or (not before and unit not in _PLURALS) or re.search(r"\w\(s\)", name)
    return None if doubtful and _TIME_WORDS.isdisjoint(words) else _SHORT[SECONDS_IN[unit]]


def period_of_rates(name: object) -> float | None:
    """The seconds that a column's numbers are per, by a name such as `calls per hour`, `veh/h` or `per 15 min`."""
    words = words_in(name)
    for amount, unit in re.findall(r"(?:\bper|/) (?:(\d{1,9}) |(?:an?|one) )?(\w+)", " ".join(words)):
        if unit in SECONDS_IN:
            return float(int(amount or 1) * SECONDS_IN[unit])
    # "Daily calls" may be those of a usual day, period by period, where a "daily rate" is not.
    return next((_RATES[word] for word in words if word in _RATES and (word[-1] == "h" or "rate" in words)), None)


def unit_mismatch(column: object, clock: Clock) -> str | None:
    """The problem, if a column of plain numbers is used as a time though its name gives another unit than the model's.

    It is not converted, because a column keeps its name when it is divided by 60.
    """
    unit = unit_of_times(column) if isinstance(column, str) and len(column) > 1 else None
    if unit is None or SECONDS_IN[unit] == clock.seconds:
        return None
    code = {"d": "D", "w": "W"}.get(unit, unit)
    return (
        f"the column {column!r} is in {unit} by its name, but the model takes plain numbers as {clock.unit}. Make it "
        f'lengths of time, with pd.to_timedelta(table[{column!r}], unit="{code}") or by reading it with '
        f"lengths=[{column!r}]. If it is in {clock.unit} already, rename it."
    )


def _position_of_unit(words: list[str]) -> int | None:
    """The unit is the last word, or else the only word that can be nothing but a unit."""
    found = [position for position, word in enumerate(words) if word in _PLURALS]
    if words and words[-1] in SECONDS_IN and _BEFORE_NO_UNIT.isdisjoint(words[-2:-1]):
        found = [len(words) - 1]
    elif "per" in words or "/" in words:
        return None
    # After a number it is part of a name: "Time (24h)", "calls (15 min)".
    return found[0] if len(found) == 1 and not (found[0] and words[found[0] - 1].isdigit()) else None
