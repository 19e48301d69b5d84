"""What a column's name, or a title, says about time: the unit in `Wait (min)`, the period in `calls per hour`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from simkit.clock.clock import Clock
from simkit.clock.notation import SECONDS_IN

_SHORT = {SECONDS_IN[unit]: unit for unit in ("ms", "s", "min", "h", "d", "w")}
_TIME_WORDS = {"time", "duration", "service", "wait", "waiting", "delay", "patience", "stay", "gap", "elapsed"}
_PLURALS = {"milliseconds", "secs", "seconds", "mins", "minutes", "hrs", "hours", "days", "weeks"}
_CALENDAR = {"second", "minute", "hour", "day", "week"}
"""As in `arrival_day`, these more often say which than how long."""
_BEFORE_NO_UNIT = {"per", "/", "of", "the", "km", "mi", "m"}
_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week"}
_SHARES = {"half": 1 / 2, "quarter": 1 / 4}
_PER = re.compile(
    r"(?:\bper ?|/ |(?<=\w )(?:each|every|p|an?(?= \w\w)) )(?:an? |one )?"
    r"(?:(\d{1,9}(?:\.\d+)?|half|quarter) (?:of )?(?:an )?)?(\w+)"
)
_UNIT_IN_TITLE = re.compile(rf"(\bin|\bunits?|\() ({'|'.join(sorted(_PLURALS))}|ms|sec|min|mm ss)\b| \( [sh]$")
_NO_DAYS = re.compile(
    r"\b(priority|urgency|size|party|people|passengers|items|quantity|qty|count|class|type|kind|lane|desk|gate)\b"
)
_HINTS = {
    "day": r"(week|work)?day(no|num|nr)?|day ?of ?(the )?(year|month|week|run)|do[ymw]|[wmy]day|dd"
    r"|jour|d\u00eda|giorno|dag|wochentag",
    "date": r"date|datum|fecha|dt|ymd|[dmy]*yy[dmy]*d[dmy]*|[dm]*d[dm]*yy+",
    "week": r"week(no|num|nr)?|wk|woy|week ?of ?(the )?year",
    "month": r"month|mth",
    "year": r"year|yr|yyyy",
    "hour": r"hour|hr|hh|^h|hour ?of ?(the )?day",
    "minute": r"minute|^(m|mm|mins?|minutes)|(arr|arrival|start|end|in|out) min",
    "second": r"second|^(s|ss|secs?|seconds)|(arr|arrival|start|end|in|out) sec",
}


def words_in(name: object) -> list[str]:
    """The words, numbers, slashes and opening brackets of a name, up to any unit that has brackets to itself."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])| \(column \d+\)$", " ", str(name)).replace("[", "(").casefold()
    if (bracketed := re.search(r"\((\w+)[)\]]", text)) and bracketed[1] in SECONDS_IN:
        text = text[: bracketed.end()]
    return re.findall(r"[^\W\d_]+(?:['\u2019]s)?|[0-9]+(?:\.[0-9]+)?|[/(]", text)


def words(name: object) -> list[str]:
    """The words of a name, without its numbers and signs."""
    return [word for word in words_in(name) if word.isalpha()]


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


@lru_cache(maxsize=1024)
def part_hinted(name: str) -> str | None:
    """The part of a date or time that a name such as `visit_day`, `doy` or `min` may stand for.

    It is reason enough to ask about a column, and never to use one unasked.
    """
    said = " ".join(words(name))
    said = re.sub(r" (no|nr|num|number|id|idx|index|name|code|key)$", "", said)
    if period_of_rates(name) or re.search(r"(time|part|period) of (the )?day|(same|next) day", said):
        return None
    found = {part: match for part, ending in _HINTS.items() if (match := re.search(rf"\b({ending})$", said))}
    return min(found, key=lambda part: found[part].start(), default=None)  # a "day of year" is no year


def says_time(name: str) -> bool:
    """Whether a name such as `service` or `Wait time` says that its numbers are times, in whatever unit."""
    return not _TIME_WORDS.isdisjoint(words_in(name))


def says_no_day(name: str) -> bool:
    """Whether a name such as `priority` or `service` says that its numbers are something else than days."""
    return says_time(name) or bool(unit_of_lengths(name) or _NO_DAYS.search(" ".join(words_in(name))))


def title_with_unit(titles: Iterable[str]) -> str | None:
    """The first of these titles that names a unit of time, as `All times in seconds` and `Waits (mm:ss)` do."""
    return next((title for title in titles if _UNIT_IN_TITLE.search(" ".join(words_in(title)))), None)


def with_rate_of_title(name: str, titles: Iterable[str], period: float) -> str:
    """A column's name, with the first title that says what its numbers are per, unless the name says so itself.

    Its rows are `period` seconds long. Above rows of an hour, `Calls per day` tells of the whole table, not of a row.
    """
    for title in () if period_of_rates(name) else sorted(titles, key=lambda title: not period_of_rates(title)):
        per = period_of_rates(title)
        if says_rate(title) or (per and (per <= max(period, 3600) or says_rate(name))):
            return f"{name} ({title}, by the title)"
    return name


def period_of_rates(name: object) -> float | None:
    """The seconds that a column's numbers are per, by a name such as `calls an hour`, `veh/h` or `per 15 min`."""
    said = " ".join(words := words_in(name))
    # "Daily calls" may be those of a usual day, period by period, where a "daily rate" is not.
    adverbs = "hourly|daily|weekly" if says_rate(name) else "hourly"
    said = re.sub(rf"\b(half |quarter |\d+ )?({adverbs})\b", lambda at: f"per {at[1] or ''}{_ADVERBS[at[2]]}", said)
    said = re.sub(r"\b[a-z]ph(pl)?\b|(?<=[\w(] )ph\b", "per hour", said)
    said = re.sub(r"\b[cuv]p([md])\b", r"per \1", said)
    if re.search(r"[a-z]\^?(-1|\u207b\u00b9)\W*$", str(name)) and len(words) > 2 and words[-2] in ("h", "min", "s"):
        said += f" per {words[-2]}"
    for amount, unit in _PER.findall(said):
        if unit in SECONDS_IN:
            return float(_SHARES.get(amount, amount or 1)) * float(SECONDS_IN[unit])
    return None


def says_rate(name: object) -> bool:
    """Whether a name such as `arrival_rate` or `lambda` says that its numbers are rates, per whatever time."""
    return not {"rate", "rates", "lambda", "\u03bb", "intensity"}.isdisjoint(words_in(name))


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
    return found[0] if len(found) == 1 and not (found[0] and words[found[0] - 1][0].isdigit()) else None
