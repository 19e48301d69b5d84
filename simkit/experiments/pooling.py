"""Pooling the readings of one scenario's replications as they come, in memory that does not grow with their number."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from simkit.analysis.measures import COUNTS, TALLIES
from simkit.blueprint import Blueprint
from simkit.experiments.confidence import Spread, rounded
from simkit.experiments.moments import Moments, RatioMoments, grown
from simkit.experiments.reading import Reading
from simkit.experiments.sample import PERCENTILES, SAME_FOR_ALL, ZERO_WHEN_ABSENT, Block, Panel, Row, View
from simkit.experiments.stay_times import StayTimes

RANGE_RUNS = 39
"""The range of single runs is that of the first so many, which holds a further run 95 times in 100."""
_BLOCK_NUMBERS, _BLOCK_RUNS = 200_000, 250
"""The own figures of replications wait to be packed together until there are so many of either."""
_ZERO_WHEN_OVER = frozenset((*COUNTS, *TALLIES, "overtime", "orders"))


class Pooler:
    """One table of one scenario. Give it the readings in order of replication, so that workers change nothing."""

    def __init__(self, view: View, blueprint: Blueprint, first: Reading) -> None:
        self.rows: dict[Row, int] = {}
        self._view = view
        self._edges, self._measures, self._pooled = first.edges, first.measures, first.pooled
        self._count = 0
        self._layout: tuple[tuple[Row, ...], np.ndarray] = ((), np.empty(0, dtype=np.int64))
        self._plain, self._ratios = Moments(len(first.measures)), RatioMoments(len(first.pooled))
        self._blocks: list[Block] = []
        self._unpacked: list[tuple[np.ndarray, np.ndarray]] = []
        """The rows of each of the latest replications, and its own figures."""
        self._pooled_columns = np.array(self._columns(self._pooled), dtype=np.intp)
        self._single = np.empty((2, 0, 0, len(first.measures))) if view.timed and not view.split else None
        self._times = None if first.times is None else StayTimes(view, first.unfinished is not None)
        self._drain = _Drain(first.measures) if view.timed and blueprint.drain else None

    @property
    def cells(self) -> int:
        return len(self.rows) * (len(self._edges) - 1)

    def add(self, replication: int, reading: Reading) -> None:
        if reading.rows != self._layout[0]:
            positions = [self.rows.setdefault(row, len(self.rows)) for row in reading.rows]
            self._layout = reading.rows, np.array(positions, dtype=np.int64)
        if (len(reading.edges), reading.edges[-1]) > (len(self._edges), self._edges[-1]):
            self._edges = reading.edges
        places, values, shape = self._layout[1], reading.values, (len(self.rows), len(self._edges) - 1)
        if not self._view.timed:
            self._keep(places, values if reading.weights is None else np.concatenate((values, reading.weights), axis=2))
        if self._single is not None:
            self._single = grown(self._single, *shape, np.nan)
            if self._count < RANGE_RUNS:
                for ends, extreme in zip(self._single[:, :, : values.shape[1]], (np.fmin, np.fmax), strict=True):
                    ends[places] = extreme(ends[places], values)
        self._plain.resize(*shape)
        self._plain.add(places, values if self._drain is None else self._drain.prepared(places, values, reading.edges))
        if self._pooled:
            self._ratios.resize(*shape)
            self._ratios.add(places, values.take(self._pooled_columns, axis=2), reading.weights)
        if self._times is not None:
            self._times.add(replication, places, reading)
        self._count += 1

    def _keep(self, places: np.ndarray, figures: np.ndarray) -> None:
        self._unpacked.append((places, figures[:, 0]))
        if len(self._unpacked) >= min(_BLOCK_RUNS, _BLOCK_NUMBERS / max(figures.size, 1)):
            self._blocks.append(self._packed())
            self._unpacked = []

    def _packed(self) -> Block:
        values = np.full((len(self._unpacked), len(self.rows), len(self._measures) + len(self._pooled)), np.nan)
        values[..., len(self._measures) :] = 0
        for own, (places, figures) in zip(values, self._unpacked, strict=True):
            own[places] = figures
        return Block.of(values)

    def _columns(self, measures: Sequence[str] | frozenset[str]) -> list[int]:
        return [at for at, measure in enumerate(self._measures) if measure in measures]

    def panel(self, whole: Panel | None, bounded: bool) -> Panel:
        """What the readings so far come to. A split table needs the `whole` that it is a split of."""
        spread, padded = self._unweighted(whole)
        if self._pooled:
            for figures, pooled in zip(spread, self._ratios.spread(), strict=True):
                figures[..., self._pooled_columns] = pooled
        extras = {} if self._times is None else self._times.finish(spread, self._measures)
        single = None if self._single is None else self._single.copy()
        if single is not None:
            single[0][padded] = 0
            single = np.where(single[0] == single[1], single, rounded(single, 14))
        if self._view.timed and not self._view.subject:
            spread = _shortened(spread, self._columns(list(PERCENTILES)))
        blocks = [*self._blocks, self._packed()] if self._unpacked else self._blocks.copy()
        return Panel(
            list(self.rows), self._edges, self._measures, spread, self._pooled, bounded, blocks, single,
            **extras,
        )  # fmt: skip

    def _unweighted(self, whole: Panel | None) -> tuple[Spread, np.ndarray]:
        """The mean of the runs' own figures, and which of them took a 0 from a class or a run that was not there."""
        moments = self._plain.copy()
        if self._drain is not None:
            self._drain.restore(moments, self._edges)
        due = np.zeros(moments.shape)
        if whole is not None:
            parents = whole.spread.at([whole.position[row[:2]] for row in self.rows])
            zero = self._columns(ZERO_WHEN_ABSENT)
            due[..., zero] = parents.n[..., zero]
        elif self._drain is not None:
            zero = self._columns(_ZERO_WHEN_OVER)
            has = moments.n.any(axis=1, keepdims=True) | np.isin(self._measures, COUNTS)
            due[..., zero] = self._count * has[..., zero]
        lacking = (due - moments.n).clip(0)
        moments.add(np.arange(len(self.rows)), np.where(lacking > 0, 0.0, np.nan), lacking)
        spread = moments.spread()
        if self._drain is not None:
            self._drain.rescale(spread, self._edges)
        if whole is not None:
            for figures, parent in zip(spread, parents, strict=True):
                figures[..., self._columns(SAME_FOR_ALL)] = parent[..., self._columns(SAME_FOR_ALL)]
        return spread, lacking > 0


def _shortened(spread: Spread, inexact: list[int]) -> Spread:
    """Without the digits that chance has made meaningless, which would be most of a saved file."""
    mean, below, above, n = spread
    mean[..., inexact] = np.where(
        below[..., inexact] > 1e-3 * mean[..., inexact], rounded(mean[..., inexact], 12), mean[..., inexact]
    )
    return Spread(mean, rounded(below, 7), rounded(above, 7), n)


class _Drain:
    """Carries each drained replication on, empty, from its own end to that of the longest, which is not yet known."""

    def __init__(self, measures: tuple[str, ...]) -> None:
        self._mean = [at for at, measure in enumerate(measures) if measure == "mean_count"]
        self._least = [at for at, measure in enumerate(measures) if measure == "min_count"]
        self._latest: dict[int, tuple[float, Counter[tuple[int, float]]]] = {}
        """By last interval: the latest end in it, and the rows and `min_count`s of the runs that ended just then."""

    def prepared(self, rows: np.ndarray, values: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """A run's figures with `mean_count` as an area, and no last `min_count`, which is 0 if others go on."""
        last, end, values = len(edges) - 2, edges[-1], values.copy()
        values[:, :, self._mean] *= np.diff(edges)[:, None]
        if last not in self._latest or end > self._latest[last][0]:
            self._latest[last] = end, Counter()
        for column in self._least:
            least = values[:, last, column]
            if end == self._latest[last][0]:
                self._latest[last][1].update(zip(rows[least > 0].tolist(), least[least > 0].tolist(), strict=True))
            least[least > 0] = np.nan
        return values

    def restore(self, moments: Moments, edges: np.ndarray) -> None:
        """Count the `min_count`s of the runs that turned out to last to the end of their interval."""
        for last, (end, held) in self._latest.items():
            for (row, least), runs in held.items() if end == edges[last + 1] else ():
                values = np.full(moments.shape[1:], np.nan)
                values[last, self._least] = least
                moments.add(np.array([row]), values, np.full(values.shape, float(runs)))

    def rescale(self, spread: Spread, edges: np.ndarray) -> None:
        for figures in spread[:3]:
            figures[..., self._mean] /= np.diff(edges)[:, None]
