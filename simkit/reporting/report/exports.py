"""The tables that are written beside the page."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis.measures import TALLIES, base_measure
from simkit.analysis.outline import outline_of
from simkit.analysis.table import free_name
from simkit.reporting.report.files import Export, to_digits
from simkit.reporting.report.headline import Change, Headline
from simkit.reporting.scenario import KINDS, Figures, Scenario
from simkit.terms import TERMS

_WITH_INTERVAL = ("mean_count", "mean_time", "share_within", "utilization")
"""The measures whose confidence interval is given in every table, and not only in the plain summaries."""
_NOT_BY_INTERVAL = ("initial", "min_time", "p50_time", "p95_time", "oldest", "occupancy", "oee", "share_full")
_BY_INTERVAL_AND_TYPE = ("entered", "left", "mean_count", "mean_time", "p90_time", "share_within", *TALLIES[:2])
_UNLESS_ALL_ZERO = ("no_staff", "maintenance", "setup", "travelling", "overflowed", "used")
_OTHER_COLUMNS = {
    "start, end": "The period, as times since the start of the run.",
    "clock": "The start of the period by the clock.",
    "…_low, …_high": "The ends of the 95% confidence interval of the column before.",
}


def exports(scenarios: Sequence[Scenario]) -> list[Export]:
    """The key, and each kind of row over the whole run and by interval, for everyone and by type."""
    base, tables = scenarios[0], []
    for timed in (False, True) if base.every is not None else (False,):
        for split in (False, True) if base.by else (False,):
            # By interval, single components are given for everyone together: the groups have the split.
            for of in ("system", "group") if timed and split else KINDS:
                frames = [
                    frame for each in scenarios if len(frame := _frame(each, of, timed, split, len(scenarios) > 1))
                ]
                if frames:
                    name = f"{of}_{'intervals' if timed else 'summary'}{'_by_type' * split}"
                    note = f"{'The system' if of == 'system' else f'Each {of}'}, "
                    note += ("in each interval" if timed else "over the whole run") + ", by type" * split
                    frame = _pruned(pd.concat(frames, ignore_index=True))
                    tables.append(Export(name, note, frame, {each: _unit(each, base) for each in frame}))
    return [_key(base, {base_measure(column) for table in tables for column in table.frame}), *tables]


def headlines(scenarios: Sequence[Scenario], figures: Sequence[Headline]) -> Export:
    rows = []
    for scenario in scenarios:
        for figure in figures:
            row: dict[str, Any] = {"scenario": scenario.label, "figure": wording.spaced(figure.label)}
            row["unit"] = {"%": "share", "": None if figure.own else "count"}.get(figure.unit, figure.unit)
            row |= {name: value.item() for name, value in figure.of(scenario)._asdict().items()}
            if scenario is not scenarios[0]:
                change, names = (
                    Change(figure, scenario, scenarios[0]),
                    ("difference", "difference_low", "difference_high"),
                )
                row |= dict(zip(names, map(float, change.difference[:3]), strict=True), verdict=change.verdict)
            rows.append(row)
    return Export("headlines", "The headline figures, and how they differ from the base", pd.DataFrame(rows))


def _key(scenario: Scenario, columns: Collection[str]) -> Export:
    units = {"%": "share, from 0 to 1", "": "count"}
    rows = [(name, _unit("start", scenario) * name.startswith("start"), text) for name, text in _OTHER_COLUMNS.items()]
    for name, term in TERMS.items():
        if name in columns:
            rows.append((name, units.get(unit := _unit(name, scenario), unit), f"{term.heading}. {term.meaning}"))
    return Export(
        "key", "The unit and the meaning of each column", pd.DataFrame(rows, columns=["column", "unit", "meaning"])
    )


def _unit(column: str, scenario: Scenario) -> str:
    measure = base_measure(column.removesuffix("_low").removesuffix("_high"))
    known = wording.unit_of(measure, scenario.clock) if measure in TERMS else ""
    return scenario.clock.unit_name if column in ("start", "end") else known


def _pruned(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the measures that the model gives no cause for."""
    unused = [each for each in _UNLESS_ALL_ZERO if each in frame and not frame[each].any()]
    columns = [each + end for each in unused for end in ("", "_low", "_high")]
    return frame.drop(columns=columns, errors="ignore").dropna(axis=1, how="all")


def _frame(scenario: Scenario, of: str, timed: bool, split: bool, labelled: bool) -> pd.DataFrame:
    table = scenario.intervals(of, split=split) if timed else scenario.summary(of, split=split)
    details = outline_of(scenario.blueprint).details() if timed or split or of == "group" else frozenset()
    rows = [at for at, key in enumerate(table.keys) if key[0] not in details or of == "resource"]
    periods, replicated = len(table.edges) - 1, scenario.replications > 1
    measures: dict[str, np.ndarray] = {}
    for measure in table.measures:
        kind = base_measure(measure)
        if not timed or (kind in _BY_INTERVAL_AND_TYPE if split else kind not in _NOT_BY_INTERVAL or of == "stock"):
            in_full = not timed and not split and len(rows) <= 100
            sure = kind == "mean_time" if timed and split else in_full or kind in _WITH_INTERVAL
            measures |= _columns(table, measure, rows, replicated and sure, timed)
    columns: dict[str, Any] = {"scenario": [scenario.label] * (len(rows) * periods)} if labelled else {}
    taken = {"scenario", "start", "end", "clock", *measures}
    for depth, name in enumerate(("name", *scenario.by) if split else ("name",)):
        labels = pd.Series([table.keys[row][depth] for row in rows], dtype=object)
        columns[free_name(name, taken | set(columns))] = labels.repeat(periods).reset_index(drop=True)
    if timed:
        columns |= {"start": np.tile(table.edges[:-1], len(rows)), "end": np.tile(table.edges[1:], len(rows))}
        if scenario.clock.has_start:
            columns["clock"] = scenario.clock.labels(table.edges[:-1]) * len(rows)
    return pd.DataFrame(columns | measures)


def _columns(table: Figures, measure: str, rows: list[int], with_interval: bool, timed: bool) -> dict[str, np.ndarray]:
    mean, low, high, _ = (each[rows].ravel() for each in table[measure])
    if timed:  # an end that has fewer digits than its figure must still not cross it
        mean = to_digits(mean)
        low, high = np.minimum(to_digits(low, 3), mean), np.maximum(to_digits(high, 3), mean)
    whole = np.isfinite(mean).all() and not (mean % 1).any()
    ends = {f"{measure}_low": low, f"{measure}_high": high} if with_interval else {}
    return {measure: mean.astype(np.int64) if whole else mean} | ends
