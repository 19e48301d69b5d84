"""Numbers, lengths of time, periods and measures as people write them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, SupportsFloat

import numpy as np

from simkit.analysis.measures import LENGTHS as LENGTHS
from simkit.analysis.measures import Description, base_measure, is_share
from simkit.blueprint import Blueprint
from simkit.clock import Clock
from simkit.phrases import listing as listing
from simkit.terms import PHRASES, TERMS

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
SPACE = "\N{NO-BREAK SPACE}"
PERCENTAGES = frozenset(filter(is_share, TERMS))

_UNITS = ((604800, "weeks"), (86400, "days"), (3600, "h"), (60, "min"), (1, "s"))
_LEAST_OF_UNIT = {"weeks": 10, "days": 3, "h": 3, "min": 1, "s": 0}
"""How many of a unit a time must be for that unit to be chosen over the model's own."""


class Notation(NamedTuple):
    """How to write some figures alike: divided by `size`, to so many `places`, in a `unit`."""

    size: float = 1
    unit: str = ""
    places: int | None = None

    def bare(self, value: float) -> str:
        return number(value / self.size, self.places)

    def full(self, value: float) -> str:
        """ "82.1%", "£1,250" or "3.20 min"."""
        if self.unit == "%":
            return percent(value, self.places or 0)
        text = self.bare(value)
        if not self.unit or not math.isfinite(value):
            return text
        if len(self.unit) == 1 and not self.unit.isalpha():
            return MINUS * text.startswith(MINUS) + self.unit + text.removeprefix(MINUS)
        return text + SPACE + self.unit

    def span(self, low: float, high: float) -> str:
        """An interval, "2.95 to 3.45". It is empty where there is none, or where its ends would be written alike."""
        ends = [self.bare(each) for each in (low, high)]
        return " to ".join(ends) + "%" * (self.unit == "%") if ends[0] != ends[1] and math.isfinite(high - low) else ""

    def heading(self, name: str) -> str:
        return f"{name} ({self.unit})" if self.unit.strip("%") else name


def notation(
    unit: str, like: float, clock: Clock | None = None, width: float = math.nan, beside: float = 0
) -> Notation:
    """For figures of about the size `like`, with intervals about `width` wide. `unit` may be the `clock`'s.

    A time takes the unit of a longer one that it stands `beside`, unless it would be a fraction of that.
    """
    size = 0.01 if unit == "%" else 1.0
    if clock is not None and unit in (clock.unit, clock.unit_name):
        size, unit = _time_unit(max(abs(like), beside), clock)
        if abs(like) < size:
            size, unit = _time_unit(abs(like) or beside, clock)
    places = 1 if unit == "%" else decimals(like / size)
    if 0 < width < math.inf:  # a third digit of the width is noise
        places = min(places, max(1 - math.floor(math.log10(width / size)), 0))
    elif abs(like / size - np.rint(like / size)) < 1e-9:
        places = 0
    return Notation(size, unit, places)


def unit_of(measure: str, clock: Clock) -> str:
    """The model's unit for a time, "%" for a share, and nothing for a count."""
    return clock.unit_name if measure in LENGTHS else "%" * is_share(measure)


def _time_unit(value: float, clock: Clock) -> tuple[float, str]:
    """The model's own unit, unless the value is a fraction or very many of it."""
    own = next((name for seconds, name in _UNITS if seconds == clock.seconds), clock.unit_name)
    if not 0 < value < math.inf or 1 <= value < {"weeks": math.inf, "h": 72}.get(own, 180):
        return 1, own
    seconds, name = next(each for each in _UNITS if value * clock.seconds >= each[0] * _LEAST_OF_UNIT[each[1]])
    return seconds / clock.seconds, name


def heading(measure: str, unit: str = "") -> str:
    """A measure's name for an axis or a column: "Mean time (min)"."""
    name = TERMS[known].heading if (known := base_measure(measure)) in TERMS else measure.capitalize()
    return f"{name} ({unit})" if unit and measure in LENGTHS else name


def phrase(measure: str, name: str, within: str = "the target") -> str:
    """A measure of something, as a sentence calls it: "mean time in Line"."""
    return PHRASES[base_measure(measure)].format(name, within=within).replace(" at the system", " in the system")


def capital(text: str) -> str:
    """With a capital letter to begin, unless the first word has one elsewhere, as "eBay" does."""
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def spaced(text: str) -> str:
    """With ordinary spaces, for text that a program may search. A page keeps a number and its unit on one line."""
    return text.replace(SPACE, " ")


def notation_of(measure: Description, like: float, width: float = math.nan) -> Notation:
    """As `notation`, for the figures of a Measure."""
    return notation(measure.unit, like, Clock(measure.unit) if measure.kind == "time" else None, width)


def with_interval(mean: SupportsFloat, low: SupportsFloat, high: SupportsFloat, measure: Description) -> str:
    """A figure and its confidence interval, with enough digits to tell the ends apart: "3.20 min (2.95 to 3.45)"."""
    mean, low, high = float(mean), float(low), float(high)
    written = notation_of(measure, mean or high - low, high - low)
    if 0 < high - low < math.inf and abs(mean) < 1e6 * (high - low):
        written = written._replace(
            places=max(written.places or 0, -math.floor(math.log10((high - low) / written.size)))
        )
    return spaced(written.full(mean)) + (f" ({span})" if (span := written.span(low, high)) else "")


def decimals(value: float) -> int:
    """How many decimals show three digits of a number, or two of a small one."""
    size = abs(value)
    if not 0 < size < 99.95:
        return 0
    return 1 if size >= 9.995 else min(max(2, 1 - math.floor(math.log10(size))), 6)


def number(value: float, places: int | None = None) -> str:
    """ "1,234", "12.3" or "0.046". Unless `places` is given, a whole number has no decimals."""
    if math.isnan(value):
        return MISSING
    if math.isinf(value):
        return "no limit"
    if places is None:
        places = 0 if abs(value - round(value)) < 1e-9 else decimals(value)
    return f"{value:z,.{places}f}".replace("-", MINUS)


def count(value: float) -> str:
    """A number of entities, which may be a mean: "3.4", "27"."""
    if abs(value) >= 9.95:
        return number(value, 0)
    return number(value, 1).removesuffix(".0") if abs(value) >= 0.1 else number(value)


def percent(share: float, places: int = 0) -> str:
    """ "87%", with a decimal where rounding would claim none or all."""
    if math.isnan(share):
        return MISSING
    hundredths = round(100 * share, 7)
    if 0 < hundredths < 0.05 or 99.95 <= hundredths < 100:
        return "<0.1%" if hundredths < 1 else ">99.9%"
    return number(hundredths, 1 if 0 < hundredths < 1 or 99 < hundredths < 100 else places) + "%"


def time(value: float, clock: Clock) -> str:
    """A measured time, in a unit that suits it: "12.3 min", "8.40 s"."""
    return notation(clock.unit_name, value, clock).full(value)


def length(value: float, clock: Clock) -> str:
    """A chosen length of time, in the largest unit that keeps it whole: "20 s", "90 min", "8 h"."""
    seconds = round(value * clock.seconds, 6)
    for size, unit in _UNITS:
        whole = seconds / size
        if whole >= (2 if size >= 86400 else 1) and whole.is_integer() and (size >= clock.seconds or whole < 120):
            return f"{whole:,.0f}\N{NO-BREAK SPACE}{unit}"
    return time(value, clock)


def rate_unit(clock: Clock) -> tuple[float, str]:
    """The length and the name of the time that a rate is given for: an hour, or the model's unit if that is longer."""
    seconds, name = {"d": (86400, "day"), "w": (604800, "week")}.get(clock.unit, (3600, "hour"))
    return seconds / clock.seconds, name


def elapsed_unit(blueprint: Blueprint) -> tuple[float, str]:
    """The size and name of the unit that tells the time since the start: hours or days for a long run of whole ones."""
    clock = blueprint.clock
    if blueprint.duration > 1000:
        for seconds, name, fewest in ((86400, "days", 10), (3600, "h", 2)):
            whole = blueprint.duration * clock.seconds / seconds
            if seconds > clock.seconds and whole >= fewest and whole.is_integer():
                return seconds / clock.seconds, name
    return 1, clock.unit_name


def periods(edges: np.ndarray, blueprint: Blueprint) -> list[str]:
    """Each interval by the clock where the model has a start, else by the time since it began."""
    clock = blueprint.clock
    if not clock.has_start:
        edges = edges / elapsed_unit(blueprint)[0]
        places = decimals(edges[1] - edges[0]) + 1
        ends = [f"{round(edge, places):,.12g}" for edge in edges.tolist()]
        return [f"{start}\N{EN DASH}{end}" for start, end in pairwise(ends)]
    # A drained run ends at an odd second, which would put seconds in every label.
    if (np.diff(edges[:-1]) * clock.seconds >= 60).all() and (edges[-1] - edges[0]) * clock.seconds >= 600:
        edges = np.append(edges[:-1], math.ceil(round(edges[-1] * clock.seconds / 60, 6)) * 60 / clock.seconds)
    labels = [label.rpartition(" ") for label in clock.labels(edges)]
    if all(time == "00:00" for _, _, time in labels):  # whole days are named by the first and the last
        lasts = [label.rpartition(" ")[0] for label in clock.labels(edges[1:] - 43200 / clock.seconds)]
        return [" to ".join(dict.fromkeys((first[0], last))) for first, last in zip(labels, lasts, strict=False)]
    long = (np.rint(np.diff(edges) * clock.seconds) >= 86400).tolist()
    one_day = blueprint.duration * clock.seconds <= 86400
    return [
        f"{'' if one_day and start[0] == 'Day 1' else start[0]} {start[2]}".lstrip()
        + (f" to {''.join(end)}" if spans_days else f"\N{EN DASH}{end[2]}")
        for start, end, spans_days in zip(labels, labels[1:], long, strict=False)
    ]


def period(start: float, end: float, blueprint: Blueprint) -> str:
    """One stretch of time in a sentence: by the clock, or as "the period 20-30 min"."""
    (label,) = periods(np.array([start, end]), blueprint)
    return label if blueprint.clock.has_start else f"the period {label}{SPACE}{elapsed_unit(blueprint)[1]}"


def moment(time: float, blueprint: Blueprint) -> str:
    """A time by the clock where the model has a start, else the time since it began."""
    size, unit = elapsed_unit(blueprint)
    return blueprint.clock.label(time) if blueprint.clock.has_start else f"{time / size:,.6g}{SPACE}{unit}"


def period_heading(blueprint: Blueprint) -> str:
    """What stands above a column of `periods`."""
    return "Period" if blueprint.clock.has_start else f"Period ({elapsed_unit(blueprint)[1]})"


def hours(first: int, end: int) -> str:
    """A stretch of the day, between two whole hours."""
    return f"{first % 24:02}:00\N{EN DASH}{(end - 1) % 24 + 1:02}:00"


def entity_type(labels: Sequence[Any], by: Sequence[str]) -> str:
    """The labels of one class of a split: "citizen, fast". One that is no word comes with its attribute: "size 3"."""
    return ", ".join(
        f"no {name}" if label is None else label if isinstance(label, str) else f"{name} {label}"
        for label, name in zip(labels, by, strict=False)
    )


def setting(value: Any) -> str:
    """A parameter's value, cut short if it is long."""
    text = " ".join(str(value).split())
    return text if len(text) <= 120 else text[:119] + "…"
