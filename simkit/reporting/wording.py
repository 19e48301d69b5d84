"""Numbers, lengths of time, periods and measures as people write them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from simkit.blueprint import Blueprint
from simkit.clock import Clock

MISSING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
PERCENTAGES = frozenset({"share_within", "utilization", "blocked", "reserved", "down"})
LENGTHS = frozenset({"min_time", "mean_time", "p50_time", "p90_time", "p95_time", "max_time", "oldest", "overtime"})

_MEASURES = {
    "initial": "Inside at start",
    "entered": "Entered",
    "left": "Left",
    "remaining": "Inside at end",
    "min_count": "Fewest inside",
    "mean_count": "Mean inside",
    "max_count": "Most inside",
    "min_time": "Shortest time",
    "mean_time": "Mean time",
    "p50_time": "Median time",
    "p90_time": "90th percentile",
    "p95_time": "95th percentile",
    "max_time": "Longest time",
    "oldest": "Oldest unfinished",
    "share_within": "Within target",
    "reneged": "Gave up",
}


def heading(measure: str, unit: str = "", name: str = "") -> str:
    """A measure's name for an axis or a column: "Mean time (min)"."""
    name = name or _MEASURES.get(measure, measure.capitalize())
    return f"{name} ({unit})" if unit and measure in LENGTHS else name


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
    """A measured time, in the model's unit: "12.3 min"."""
    return f"{number(value)}\N{NO-BREAK SPACE}{clock.unit_name}"


def length(value: float, clock: Clock) -> str:
    """A chosen length of time, in the largest unit that keeps it whole: "20 s", "90 min", "8 h"."""
    seconds = round(value * clock.seconds, 6)
    for size, unit in ((604800, "weeks"), (86400, "days"), (3600, "h"), (60, "min"), (1, "s")):
        whole = seconds / size
        if whole >= (2 if size >= 86400 else 1) and whole.is_integer() and (size >= clock.seconds or whole < 120):
            return f"{whole:,.0f}\N{NO-BREAK SPACE}{unit}"
    return time(value, clock)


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
    long = (np.rint(np.diff(edges) * clock.seconds) >= 86400).tolist()
    one_day = blueprint.duration * clock.seconds <= 86400
    return [
        f"{'' if one_day and start[0] == 'Day 1' else start[0]} {start[2]}".lstrip()
        + (f" to {''.join(end)}" if spans_days else f"\N{EN DASH}{end[2]}")
        for start, end, spans_days in zip(labels, labels[1:], long, strict=False)
    ]


def entity_type(labels: Sequence[Any]) -> str:
    """The labels of one class of a split: "citizen, fast"."""
    return ", ".join("(not set)" if label is None else str(label) for label in labels)


def listing(items: Sequence[str], most: int = 4) -> str:
    """ "A, B and C", or past `most` items "A, B, C and 5 more"."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def setting(value: Any) -> str:
    """A parameter's value, cut short if it is long."""
    text = " ".join(str(value).split())
    return text if len(text) <= 120 else text[:119] + "…"
