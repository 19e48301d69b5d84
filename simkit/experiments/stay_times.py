"""The percentiles of one table, over the stays of all replications."""

from __future__ import annotations

from typing import Any

import numpy as np

from simkit.experiments.confidence import Spread, rounded
from simkit.experiments.loops.pages import BIN_BITS
from simkit.experiments.reading import Reading
from simkit.experiments.sample import PERCENTILES, View
from simkit.experiments.sketch import Bins, Sketch

BATCHES = 30
"""Replication r is in batch r modulo this. Percentiles of two scenarios are paired batch by batch."""
_COLUMN_BITS = 23
"""A sketch's cell is a row followed by so many bits, which hold an interval or a batch."""
_FINE, _COARSE = 0, 5
"""With a page for each bin, any time that recurs comes back exactly. Pages of 32 bins take far less memory."""


class StayTimes:
    """The sketches of one table."""

    def __init__(self, view: View, has_unfinished: bool) -> None:
        self._finished = Sketch(_COARSE if view.timed and not view.subject else _FINE)
        self._batches = None if view.timed else Sketch(_COARSE)
        self._open = Sketch(_FINE) if has_unfinished else None
        """The stays that had not ended, at their time so far."""
        self._unfinished = np.zeros((2, 0))
        """By row, how many stays had not ended, and the sum of their times so far."""

    def add(self, replication: int, places: np.ndarray, reading: Reading) -> None:
        """Count a reading whose rows have these positions in the pooled table."""
        assert reading.times is not None
        cells = places[:, None] << _COLUMN_BITS | np.arange(len(reading.edges) - 1)
        bins = reading.times.moved(cells.take(reading.times.cell))
        self._finished.add(bins)
        if self._batches is not None:
            self._batches.add(bins._replace(key=bins.key | replication % BATCHES << BIN_BITS))
        if self._open is not None and reading.unfinished is not None and len(reading.unfinished[0]):
            row, time = places.take(reading.unfinished[0]), reading.unfinished[1]
            self._unfinished = _padded(self._unfinished, places.max() + 1)
            self._unfinished += [np.bincount(row, weights, self._unfinished.shape[1]) for weights in (None, time)]
            self._open.add(Bins.of(row << _COLUMN_BITS, time))

    def finish(self, spread: Spread, measures: tuple[str, ...]) -> dict[str, Any]:
        """Put the pooled percentiles into `spread`, and give the other fields of a Panel that stays decide."""
        mean_time = spread.at(..., measures.index("mean_time"))
        row, interval = mean_time.n.nonzero()
        n = mean_time.n[row, interval]
        with np.errstate(invalid="ignore", divide="ignore"):
            # The long tail from run to run that the mean has, the percentiles have too.
            skew = np.fmax(mean_time.above[row, interval] / mean_time.below[row, interval], 1)
        histograms = self._finished.histograms(row << _COLUMN_BITS | interval)
        present = {measures.index(name): share for name, share in PERCENTILES.items() if name in measures}
        for at, share in present.items():
            own = spread.mean[row, interval, at]
            mean, below, above = histograms.estimate(share, n)
            mean = np.where((n == 1) & ~np.isnan(own), own, mean)  # the stays of a lone replication need no histogram
            for figures, pooled in zip(spread, (mean, below, above * skew, n), strict=True):
                figures[row, interval, at] = pooled
        extras = {}
        if self._batches is not None:
            extras["pulls"] = np.zeros((BATCHES, len(spread.mean), len(PERCENTILES)), dtype=np.float32)
            for at, name in enumerate(PERCENTILES):
                if name in measures and len(row):
                    extras["pulls"][:, row, at] = rounded(self._pulls(row, spread.at(row, 0, measures.index(name))), 8)
        if self._open is not None:
            finished = np.bincount(row, histograms.stays, len(spread.mean))
            extras |= self._with_unfinished(spread.mean[:, 0], measures, finished, present)
        return extras

    def _pulls(self, row: np.ndarray, percentile: Spread) -> np.ndarray:
        """How far each batch pulls a percentile: by its excess of longer stays, scaled to give the same error."""
        assert self._batches is not None
        histograms = self._batches.histograms((row << _COLUMN_BITS | np.arange(BATCHES)[:, None]).ravel())
        below = histograms.stays_below(np.tile(percentile.mean, BATCHES)).reshape(BATCHES, -1)
        stays = histograms.stays.reshape(BATCHES, -1)
        excess = (stays * (below.sum(axis=0) / stays.sum(axis=0)) - below).round(6)
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.nan_to_num(excess / np.linalg.norm(excess, axis=0) * (percentile.below + percentile.above) / 2)

    def _with_unfinished(
        self, figures: np.ndarray, measures: tuple[str, ...], finished: np.ndarray, percentiles: dict[int, float]
    ) -> dict[str, Any]:
        assert self._open is not None
        unfinished, time = _padded(self._unfinished, len(figures))
        row, so_far = unfinished.nonzero()[0], figures.copy()
        stays, mean = (finished + unfinished)[row], measures.index("mean_time")
        so_far[row, mean] = (np.nan_to_num(figures[row, mean]) * finished[row] + time[row]) / stays
        together = Sketch(_FINE)
        for sketch in (self._finished, self._open) if len(row) else ():
            together.add(sketch.pages())
        histograms = together.histograms(row << _COLUMN_BITS)
        for at, share in percentiles.items():
            so_far[row, at] = histograms.percentile(share)
        so_far[:, [at for at in range(len(measures)) if at != mean and at not in percentiles]] = np.nan
        return {"so_far": so_far, "unfinished": unfinished / (finished + unfinished).clip(1)}


def _padded(sums: np.ndarray, rows: int) -> np.ndarray:
    return np.pad(sums, ((0, 0), (0, rows - sums.shape[1]))) if rows > sums.shape[1] else sums
