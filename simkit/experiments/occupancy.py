"""The share of the time with each number inside, pooled over replications."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from simkit.analysis import Table
from simkit.analysis.questions import no_such_name
from simkit.errors import ModelError
from simkit.experiments.confidence import Spread
from simkit.experiments.sample import OVERALL, Row, Sample, View

OCCUPANCY = View(timed=True, split=False, subject="occupancy")
"""A row for each name and count that occurred. It is filed as by interval, so that no run's own figures are kept."""
SUMS = ("time", "time squared", "time by total")
"""Of a run's time at one count. A ratio and its error follow from their sums, to which other runs add nothing."""


@lru_cache(maxsize=4096)
def _row(*row: Any) -> Row:
    """Replications share their rows, since hundreds of new ones for each would keep the garbage collector busy."""
    return row


def time_by_count(tables: Mapping[str, Table]) -> tuple[list[Row], np.ndarray]:
    """One run's rows of OCCUPANCY, and their SUMS."""
    rows: list[Row] = []
    pieces = []
    for of, table in tables.items():
        for (name,), each in zip(table.keys, table.occupancy or (), strict=False):
            (counts,) = each.nonzero()
            rows += map(_row, repeat(of), repeat(name), counts.tolist())
            pieces.append(each.take(counts))
    time, edges = np.concatenate(pieces), tables["system"].edges
    return rows, np.column_stack((time, time * time, time * (edges[-1] - edges[0])))


def occupancy_table(samples: Mapping[Any, Sample], name: str, of: str | None, level: float) -> pd.DataFrame:
    """`mean`, `low` and `high` by scenario and count, for the scenarios that have this name."""
    if any(OCCUPANCY not in sample.panels for sample in samples.values()):
        raise ModelError("This experiment kept no occupancy, as none saved by simkit 0.2.0 did. Run it again.")
    found, known = {}, []
    for label, sample in samples.items():
        rows = [row for row in sample.panels[OVERALL].rows if row[0] != "stock" and of in (None, row[0])]
        known += [row[1] for row in rows]
        if row := next((row for row in rows if row[1] == name), None):
            mean, low, high, _ = _shares(sample, row).estimate(level, 0, 1)
            found[label] = pd.DataFrame({"mean": mean, "low": low, "high": high})
    if not found:
        raise no_such_name(name, known)
    return pd.concat(found, names=["scenario", "count"])


def _shares(sample: Sample, name: Row) -> Spread:
    """The time at each count over the time of all runs, with the error of a ratio of sums over replications."""
    panel, blueprint = sample.panels[OCCUPANCY], sample.blueprint
    own = {row[2]: position for position, row in enumerate(panel.rows) if row[:2] == name}
    sums = np.zeros((max(own, default=0) + 1, len(SUMS)))
    sums[[*own]] = (panel.spread.mean * panel.spread.n)[[*own.values()], 0]
    time, squares, products = sums.T
    totals, n = (sample.ends - blueprint.clock.snap(blueprint.warmup)).clip(0), len(sample.ends)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.minimum(time / totals.sum(), 1)
        residue = squares - 2 * share * products + share**2 * (totals**2).sum()
        # What rounding leaves of equal runs is no spread.
        error = np.sqrt(np.where(residue > 1e-12 * squares, residue, 0) * n / (n - 1)) / totals.sum()
    return Spread(share, error, error, np.full(len(share), n))
