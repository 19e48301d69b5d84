"""What `simkit run` prints."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis import Result
from simkit.cli.terminal import paragraph, table

_ALWAYS = ("entered", "remaining", "mean_count", "mean_time", "p90_time", "share_within", "utilization")
_WHERE_ANY = ("blocked", "down", "reneged", "lost")
_SHORT = {"p90_time": "P90 time", "utilization": "Busy", "remaining": "Still inside", "share_within": "On target"}


def summary_of(result: Result, every: Any, by: list[str] | None, within: Any) -> Iterator[str]:
    """The tables of one run, a block of text each."""
    blueprint = result.blueprint
    clock = blueprint.clock
    kinds = ["component", *["resource"] * bool(blueprint.resources), "system"]
    rows = pd.concat([result.summary(of, by=by, within=within) for of in kinds])
    # Arrivals, Assign and their like say nothing unless someone had to wait there.
    quiet = [part.name for part in blueprint.parts if part.role in ("source", "step")]
    shown = rows[~(rows.index.get_level_values(0).isin(quiet) & (rows["max_count"] == 0))]
    exits = shown.index.get_level_values(0).isin([part.name for part in blueprint.parts if part.role == "exit"])
    shown = shown.mask(np.outer(exits, shown.columns != "entered"))
    yield _table("", [_label(key, by) for key in shown.index], shown)
    if every is not None:
        yield from _by_interval(result, every, by, within)

    notes = [f"Times are in {clock.unit}, for the stays that ended."]
    if within is not None:
        notes.append(f"On target is the share of them no longer than {wording.length(clock.length(within), clock)}.")
    if blueprint.warmup:
        notes.append(f"The first {wording.length(blueprint.warmup, clock)} are left out, as warm-up.")
    yield paragraph(" ".join([*notes, "This is one run: `simkit report` gives error bars."]))


def _by_interval(result: Result, every: Any, by: list[str] | None, within: Any) -> Iterator[str]:
    corner = wording.period_heading(result.blueprint)
    for of in ("system", "group"):
        rows = result.intervals(every, of, by=by, within=within)
        starts = rows.index.get_level_values(-1)
        edges = np.append(starts.unique(), rows["end"].max())
        periods = wording.periods(edges, result.blueprint)
        for first in range(0, len(rows), len(periods)):
            name = _label(rows.index[first][:-1], by)
            yield paragraph(name) + "\n" + _table(corner, periods, rows.iloc[first : first + len(periods)])


def _label(key: Any, by: list[str] | None) -> str:
    name, *labels = key if isinstance(key, tuple) else (key,)
    return (
        f"{name}: {wording.entity_type([None if pd.isna(each) else each for each in labels], by or ())}"
        if labels
        else name
    )


def _table(corner: str, names: list[str], rows: pd.DataFrame) -> str:
    measures = [each for each in _ALWAYS if each in rows and rows[each].notna().any()]
    measures += [each for each in _WHERE_ANY if each in rows and (rows[each] > 0).any()]
    if "lost" in measures and "reneged" in measures and rows["lost"].fillna(0).equals(rows["reneged"].fillna(0)):
        measures.remove("lost")
    columns = {_SHORT.get(each, wording.heading(each)): _cells(each, rows[each].tolist()) for each in measures}
    return table(corner, names, columns)


def _cells(measure: str, values: list[float]) -> list[str]:
    places = min(wording.decimals(max((each for each in values if not math.isnan(each)), default=0)) + 1, 4)
    if measure in wording.PERCENTAGES:
        return ["" if math.isnan(each) else wording.percent(each) for each in values]
    counted = measure not in wording.LENGTHS and measure != "mean_count"
    return ["" if math.isnan(each) else wording.number(each, 0 if counted else places) for each in values]
