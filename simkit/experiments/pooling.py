"""Pooling the readings of one scenario's replications as they come, in memory that does not grow with their number."""

from __future__ import annotations

import copy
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
_AT_ONCE = 200_000
"""Readings wait until they hold so many numbers between them, since small ones are quicker to pool together."""
_IN_A_BLOCK = 30
_ZERO_WHEN_OVER = frozenset((*COUNTS, *TALLIES, "overtime", "orders"))


class Pooler:
    """One table of one scenario. Give it the readings in order of replication, so that workers change nothing."""

    def __init__(self, view: View, blueprint: Blueprint, first: Reading) -> None:
        self.rows: dict[Row, int] = {}
        self._view = view
        self._edges, self._measures, self._pooled = first.edges, first.measures, first.pooled
        self._waiting: list[tuple[int, np.ndarray, Reading]] = []
        self._size = self._count = 0
        self._layout: tuple[tuple[Row, ...], np.ndarray] = ((), np.empty(0, dtype=np.int64))
        self._plain, self._ratios = Moments(len(first.measures)), RatioMoments(len(first.pooled))
        self._blocks: list[Block] = []
        self._unpacked = np.empty((0, 0, 1, len(first.measures) + len(first.pooled)))
        """The own figures of the latest replications, which wait for enough others to pack well."""
        self._single = np.empty((2, 0, 0, len(first.measures))) if view.timed and not view.split else None
        self._times = None if first.times is None else StayTimes(view, first.unfinished is not None)
        self._drain = _Drain(first.measures) if view.timed and blueprint.drain else None

    @property
    def cells(self) -> int:
        return len(self.rows) * (len(self._edges) - 1)

    def add(self, replication: int, reading: Reading) -> None:
        if reading.rows != self._layout[0]:
            places = [self.rows.setdefault(row, len(self.rows)) for row in reading.rows]
            self._layout = reading.rows, np.array(places, dtype=np.int64)
        if (len(reading.edges), reading.edges[-1]) > (len(self._edges), self._edges[-1]):
            self._edges = reading.edges
        self._waiting.append((replication, self._layout[1], reading))
        self._size += reading.size
        if self._size >= _AT_ONCE:
            self._pool_waiting()

    def _pool_waiting(self) -> None:
        waiting, self._waiting, self._size = self._waiting, [], 0
        if not waiting:
            return
        shape = (len(waiting), len(self.rows), len(self._edges) - 1)
        values, weights = np.full((*shape, len(self._measures)), np.nan), np.zeros((*shape, len(self._pooled)))
        for at, (_, places, reading) in enumerate(waiting):
            values[at, places, : reading.values.shape[1]] = reading.values
            if self._pooled:
                weights[at, places, : reading.values.shape[1]] = reading.weights
        if not self._view.timed:
            earlier = grown(self._unpacked, shape[1], 1, np.nan)
            self._unpacked = np.concatenate((earlier, np.concatenate((values, weights), axis=3)))
            if len(self._unpacked) >= _IN_A_BLOCK or self._unpacked.size >= 2 * _AT_ONCE:
                self._blocks.append(Block.of(self._unpacked[:, :, 0]))
                self._unpacked = self._unpacked[:0].copy()
        if self._single is not None:
            self._single = grown(self._single, *shape[1:], np.nan)
            for ends, extreme in zip(self._single, (np.fmin, np.fmax), strict=True):
                for each in values[: max(RANGE_RUNS - self._count, 0)]:
                    extreme(ends, each, out=ends)
        if self._drain is not None:
            for each, (_, _, reading) in zip(values, waiting, strict=True):
                self._drain.prepare(each, reading.edges)
        self._plain.add(values)
        if self._pooled:
            self._ratios.add(values[..., self._columns(self._pooled)], weights)
        if self._times is not None:
            self._times.add(waiting)
        self._count += len(waiting)

    def _columns(self, measures: Sequence[str] | frozenset[str]) -> list[int]:
        return [at for at, measure in enumerate(self._measures) if measure in measures]

    def panel(self, whole: Panel | None, bounded: bool) -> Panel:
        """What the readings so far come to. A split table needs the `whole` that it is a split of."""
        self._pool_waiting()
        spread, padded = self._unweighted(whole)
        if self._pooled:
            for figures, pooled in zip(spread, self._ratios.spread(), strict=True):
                figures[..., self._columns(self._pooled)] = pooled
        extras = {} if self._times is None else self._times.finish(spread, self._measures)
        single = None if self._single is None else self._single.copy()
        if single is not None:
            single[0][padded] = 0
            single = np.where(single[0] == single[1], single, rounded(single, 14))
        if self._view.timed and not self._view.subject:
            spread = _shortened(spread, self._columns(list(PERCENTILES)))
        blocks = [*self._blocks, Block.of(self._unpacked[:, :, 0])] if len(self._unpacked) else self._blocks.copy()
        return Panel(
            list(self.rows), self._edges, self._measures, spread, self._pooled, bounded, blocks, single,
            **extras,
        )  # fmt: skip

    def _unweighted(self, whole: Panel | None) -> tuple[Spread, np.ndarray]:
        """The mean of the runs' own figures, and which of them took a 0 from a class or a run that was not there."""
        moments = copy.deepcopy(self._plain)
        if self._drain is not None:
            self._drain.restore(moments, self._edges)
        due = np.zeros_like(moments.n)
        if whole is not None:
            parents = whole.spread.at([whole.position[row[:2]] for row in self.rows])
            zero = self._columns(ZERO_WHEN_ABSENT)
            due[..., zero] = parents.n[..., zero]
        elif self._drain is not None:
            zero = self._columns(_ZERO_WHEN_OVER)
            has = moments.n.any(axis=1, keepdims=True) | np.isin(self._measures, COUNTS)
            due[..., zero] = self._count * has[..., zero]
        lacking = (due - moments.n).clip(0)
        moments.add(np.where(lacking > 0, 0.0, np.nan)[None], lacking[None])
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

    def prepare(self, values: np.ndarray, edges: np.ndarray) -> None:
        """Turn a run's `mean_count` into an area, and hold back its last `min_count`, which is 0 if others go on."""
        last, end = len(edges) - 2, edges[-1]
        values[:, : last + 1, self._mean] *= np.diff(edges)[:, None]
        if last not in self._latest or end > self._latest[last][0]:
            self._latest[last] = end, Counter()
        for column in self._least:
            least = values[:, last, column]
            if end == self._latest[last][0]:
                self._latest[last][1].update((row, least[row]) for row in (least > 0).nonzero()[0].tolist())
            least[least > 0] = np.nan

    def restore(self, moments: Moments, edges: np.ndarray) -> None:
        """Count the `min_count`s of the runs that turned out to last to the end of their interval."""
        for last, (end, held) in self._latest.items():
            for (row, least), runs in held.items() if end == edges[last + 1] else ():
                values = np.full((1, *moments.n.shape), np.nan)
                values[0, row, last, self._least] = least
                moments.add(values, np.array(runs))

    def rescale(self, spread: Spread, edges: np.ndarray) -> None:
        for figures in spread[:3]:
            figures[..., self._mean] /= np.diff(edges)[:, None]
