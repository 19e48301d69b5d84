"""Tables as the page shows them: a few columns, rounded, with their units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from markupsafe import Markup

from simkit import wording
from simkit.analysis.families import MANY
from simkit.clock import Clock
from simkit.experiments.confidence import Estimate
from simkit.experiments.daily import BY_HOUR
from simkit.experiments.sample import View
from simkit.reporting import defaults
from simkit.reporting.scenario import SYSTEM, Figures, Scenario, at
from simkit.terms import TERMS

Columns = Mapping[str, str]
"""Measures, each with its heading, or "" for the usual one. A column with nothing in it is left out."""

_ALWAYS = frozenset({"entered", "left", "finished", "mean_count", "mean_time", "utilization", "share_empty"})
"""The measures that are shown even where they are all 0."""
_WITH_INTERVAL = frozenset({"mean_time", "p90_time", "mean_count", "share_within", "utilization", "share_empty"})
_EXPLAINED = frozenset(wording.PERCENTAGES - {"share_within", "utilization"} | {"overflowed", "overtime", "used"})
"""The measures whose headings do not speak for themselves."""


@dataclass(frozen=True)
class Grid:
    corner: str
    headings: list[str]
    blocks: list[tuple[str, list[tuple[str, ...]]]]
    """Rows under a subheading, which may be empty. A row is its label, then its cells."""
    key: dict[str, str] = field(default_factory=dict)
    """What some of the headings mean."""


@dataclass(frozen=True)
class _Rows:
    title: str
    labels: Sequence[str]
    table: Figures
    where: tuple[Any, Any]
    """Which keys and intervals of the table they are."""


def column(values: Sequence[Estimate], unit: str, clock: Clock) -> list[str]:
    """Figures with their intervals, which are to be compared, and so are in one unit where they can be."""
    longest = float(np.fmax.reduce([each.mean for each in values], initial=0))
    return [cell(each, unit, clock, beside=longest) for each in values]


def cell(
    value: Estimate, unit: str, clock: Clock, *, interval: bool = True, like: float | None = None, beside: float = 0
) -> str:
    """A figure with its unit, and under it its interval. `like` is the usual size in a long column."""
    mean, low, high = (float(each) for each in value[:3])
    # In the column's unit, a short time would be a fraction.
    if like is None or (unit.strip("%") and mean < wording.notation(unit, like, clock).size):
        written = wording.notation(unit, mean, clock, high - low if interval else np.nan, beside)
    else:
        written = wording.notation(unit, like * (1 + 1e-6), clock)
    text = written.full(mean) if unit or interval else wording.count(mean)
    span = written.span(low, high) if interval else ""
    return Markup("{} <small>{}</small>").format(text, span) if span else text


def types(scenario: Scenario) -> list[tuple[Any, ...]]:
    """The types of entity. A class with a label missing is one only if it is more than a trace."""
    table = scenario.summary("system", split=True)
    ended = np.nan_to_num(table["left"].mean[:, 0]) - np.nan_to_num(table["used"].mean[:, 0])
    pairs = zip(table.keys, ended, strict=True)
    return [key[1:] for key, left in pairs if scenario.by and (None not in key or left > 0.01 * ended.sum())]


def of_names(
    scenario: Scenario, of: str, names: Sequence[str], corner: str, columns: Columns, *, split: bool = False
) -> Grid | None:
    """The whole run, with a row for each name. Under it come a small family's members, and with `split` its types."""
    table, pieces = scenario.summary(of), []
    kinds = types(scenario) if split else []
    for name in names:
        pieces.append(_Rows("", ["All" if name == SYSTEM else name], table, (table.rows[name], 0)))
        if 0 < len(members := scenario.families.get(name, [])) <= MANY and of == "component":
            pieces.append(_Rows("", [*map(_under, members)], table, ([table.rows[each][0] for each in members], 0)))
        if 1 < len(kinds) <= 3 * defaults.MOST_TYPES:
            by_type = scenario.summary(of, split=True)
            if len(rows := [row for row in by_type.rows.get(name, ()) if by_type.keys[row][1:] in kinds]) > 1:
                labels = [_under(wording.entity_type(by_type.keys[row][1:], scenario.by)) for row in rows]
                pieces.append(_Rows("", labels, by_type, (rows, 0)))
    return _grid(scenario, corner, pieces, columns, by_period=False) if names else None


def of_periods(scenario: Scenario, of: str, names: Sequence[str], columns: Columns, view: View) -> Grid | None:
    """A row for each period of a table, under a subheading for each name or type."""
    table, kinds = scenario.table(of, view), [(), *types(scenario)]
    labels, corner = wording.periods(table.edges, scenario.blueprint), wording.period_heading(scenario.blueprint)
    if view == BY_HOUR:
        labels, corner = [wording.hours(hour, hour + 1) for hour in range(len(labels))], "Hour"
    pieces = [
        _Rows(wording.entity_type(key[1:], scenario.by) or name * (len(names) > 1), labels, table, (row, slice(None)))
        for name in names
        for row in table.rows.get(name, ())
        if (key := table.keys[row])[1:] in kinds
    ]
    return _grid(scenario, corner, pieces, columns, by_period=True) if pieces else None


def _under(label: str) -> str:
    return Markup('<span class="under">{}</span>').format(label)


def _grid(scenario: Scenario, corner: str, pieces: Sequence[_Rows], columns: Columns, *, by_period: bool) -> Grid:
    headings, written, key = [], [], {}
    for measure, heading in columns.items():
        parts = [at(piece.table[measure], *piece.where) for piece in pieces]
        values = Estimate(*map(np.concatenate, zip(*parts, strict=True)))
        if np.isnan(values.mean).all() or not (np.nansum(values.mean) or measure in _ALWAYS or "within" in measure):
            continue
        heading = heading or wording.heading(measure)
        if scenario.within is not None:
            heading = heading.replace("target", wording.length(scenario.within, scenario.clock))
        headings.append(heading)
        if measure in _EXPLAINED and not by_period:
            key[heading] = TERMS[measure].meaning
        unit, interval, like = wording.unit_of(measure, scenario.clock), measure in _WITH_INTERVAL, None
        if by_period:
            positive = values.mean[values.mean > 0]
            like = float(np.quantile(positive, 0.75)) if len(positive) else 0
        rows = zip(*(each.tolist() for each in values), strict=True)
        written.append([cell(Estimate(*row), unit, scenario.clock, interval=interval, like=like) for row in rows])
    rows = zip((label for piece in pieces for label in piece.labels), *written, strict=True)
    return Grid(corner, headings, [(piece.title, [next(rows) for _ in piece.labels]) for piece in pieces], key)
