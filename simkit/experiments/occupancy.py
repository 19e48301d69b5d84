"""The share of the time with each number inside, pooled over replications."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simkit.analysis import Table
from simkit.analysis.arrays import view
from simkit.analysis.questions import no_such_name
from simkit.errors import ModelError
from simkit.experiments.confidence import Spread
from simkit.experiments.loops.sums import TimeByCount
from simkit.experiments.sample import OVERALL, Panel, Row, Sample, View

OCCUPANCY = View(timed=True, split=False, subject="occupancy")
"""A row for each name and count that occurred. It is filed as by interval, so that no run's own figures are kept."""
SUMS = ("time", "time squared", "time by total")
"""Of a run's time at one count. A ratio and its error follow from their sums, to which other runs add nothing."""


class Occupancy(NamedTuple):
    """The time for which each name had 0, 1, 2, ... inside, in one replication."""

    names: list[Row]
    counts: list[int]
    times: np.ndarray
    """Each name has so many `counts`, whose times lie end to end."""
    length: float

    @classmethod
    def of(cls, tables: Mapping[str, Table]) -> Occupancy:
        having = {of: table for of, table in tables.items() if table.occupancy is not None}
        names = [(of, *key) for of, table in having.items() for key in table.keys]
        times, edges = [each for table in having.values() for each in table.occupancy or ()], tables["system"].edges
        return cls(names, [*map(len, times)], np.concatenate(times), edges.item(-1) - edges.item(0))


class OccupancyPooler:
    """Does for OCCUPANCY what a `Pooler` does for the other tables."""

    def __init__(self) -> None:
        self.rows: dict[Row, int] = {}
        self.cells = 0
        self._sums, self._count = TimeByCount(), 0

    def add(self, replication: int, reading: Occupancy) -> None:
        places = [self.rows.setdefault(name, len(self.rows)) for name in reading.names]
        self._sums.add(places, reading.counts, reading.times, reading.length)
        self.cells, self._count = max(self.cells, len(reading.times)), self._count + 1

    def panel(self, whole: Panel | None, bounded: bool) -> Panel:
        rows, pieces = [], []
        for name, own in zip(self.rows, self._sums.sums, strict=True):
            sums = view(own).reshape(-1, 1, len(SUMS))
            counts = sums[:, 0, 0].nonzero()[0]
            rows += [(*name, count) for count in counts.tolist()]
            pieces.append(sums.take(counts, axis=0))
        mean = np.concatenate(pieces) / self._count
        errors, n = np.zeros((2, *mean.shape)), np.full(mean.shape, self._count, dtype=np.int32)
        return Panel(rows, np.zeros(2), SUMS, Spread(mean, errors[0], errors[1], n))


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
