"""Tables as the page shows them: a few columns, rounded, with their units."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from markupsafe import Markup

from simkit.reporting import wording
from simkit.reporting.scenario import Figures, Scenario, at

Columns = Mapping[str, str]
"""Measures, each with its heading, or "" for the usual one. A column with nothing in it is left out."""

_UNLESS_ALL_ZERO = frozenset({"blocked", "reserved", "down", "overtime", "reneged", "lost"})
_WITH_MARGIN = frozenset({"mean_time", "p90_time", "mean_count", "share_within", "utilization"})
_TALLIES = frozenset({"initial", "entered", "left", "remaining", "min_count", "max_count", "reneged", "lost"})


@dataclass(frozen=True)
class Grid:
    corner: str
    headings: list[str]
    blocks: list[tuple[str, list[tuple[str, ...]]]]
    """Rows under a subheading, which may be empty. A row is its label, then its cells."""


@dataclass(frozen=True)
class _Block:
    title: str
    labels: Sequence[str]
    table: Figures
    where: tuple[Any, Any]
    """Which keys and intervals of the table its rows are."""


def of_names(
    scenario: Scenario, of: str, names: Sequence[str], corner: str, columns: Columns, *, service: bool = False
) -> Grid | None:
    """The whole run, with a row for each name."""
    table = scenario.service(of) if service else scenario.summary(of)
    rows = [table.rows[name][0] for name in names]
    return _grid(scenario, corner, [_Block("", names, table, (rows, 0))], columns) if rows else None


def of_types(scenario: Scenario, of: str, name: str, columns: Columns) -> Grid:
    """The whole run for one name: a row for everyone, then one for each type."""
    table, split = scenario.summary(of), scenario.summary(of, split=True)
    blocks = [_Block("", ["All"], table, (table.rows[name], 0))]
    if scenario.by and (rows := split.rows.get(name)):
        blocks.append(_Block("", [wording.entity_type(split.keys[row][1:]) for row in rows], split, (rows, 0)))
    return _grid(scenario, ", ".join(scenario.by), blocks, columns)


def of_intervals(
    scenario: Scenario, of: str, name: str, columns: Columns, *, split: bool = False, service: bool = False
) -> Grid | None:
    """A row for each interval; with `split`, under a subheading for each type."""
    table = scenario.service(of, timed=True) if service else scenario.intervals(of, split=split)
    labels = wording.periods(table.edges, scenario.blueprint)
    blocks = [
        _Block(wording.entity_type(table.keys[row][1:]), labels, table, (row, slice(None)))
        for row in table.rows.get(name, ())
    ]
    corner = "Period" if scenario.clock.has_start else f"Period ({wording.elapsed_unit(scenario.blueprint)[1]})"
    return _grid(scenario, corner, blocks, columns) if blocks else None


def _grid(scenario: Scenario, corner: str, blocks: Sequence[_Block], columns: Columns) -> Grid:
    headings, written = [], []
    for measure, heading in columns.items():
        parts = [at(block.table[measure], *block.where) for block in blocks]
        mean, low, high, _ = map(np.concatenate, zip(*parts, strict=True))
        if np.isnan(mean).all() or (measure in _UNLESS_ALL_ZERO and not np.nansum(mean)):
            continue
        if measure == "share_within" and scenario.within is not None:
            heading = f"Within {wording.length(scenario.within, scenario.clock)}"
        headings.append(wording.heading(measure, scenario.clock.unit, heading))
        written.append(_cells(measure, mean, np.maximum(high - mean, mean - low)))
    rows = zip((label for block in blocks for label in block.labels), *written, strict=True)
    return Grid(corner, headings, [(block.title, [next(rows) for _ in block.labels]) for block in blocks])


def _cells(measure: str, means: np.ndarray, margins: np.ndarray) -> list[str]:
    """A column, all to the same number of decimals. The main measures have their margins."""
    if measure in wording.PERCENTAGES:
        cells, margins, places = [wording.percent(mean, 1) for mean in means.tolist()], margins * 100, 1
    else:
        finite = np.abs(means[np.isfinite(means)])
        places = wording.decimals(np.quantile(finite[finite > 0], 0.75)) if finite.any() else 0
        if measure in _TALLIES or measure == "capacity":
            places = min(places, 1) if (finite % 1).any() else 0
        cells = [wording.number(mean, places) for mean in means.tolist()]
    if measure not in _WITH_MARGIN or np.isnan(margins).all():
        return cells
    pairs = zip(cells, margins.tolist(), strict=True)
    return [  # numbers only, so there is nothing to escape
        Markup(
            f"{cell.replace('<', '&lt;')} <small>{'± ' + wording.number(margin, places) if margin >= 0 else ''}</small>"
        )
        for cell, margin in pairs
    ]
