"""Running sums over replications, from which a mean and its standard error follow."""

from __future__ import annotations

import numpy as np

from simkit.experiments.confidence import Spread, skewed_errors


def grown(array: np.ndarray, rows: int, intervals: int, fill: float) -> np.ndarray:
    """An array whose last axes are row, interval and measure, with more rows and intervals."""
    if array.shape[-3:-1] == (rows, intervals):
        return array
    larger = np.full((*array.shape[:-3], rows, intervals, array.shape[-1]), fill, dtype=float)
    larger[..., : array.shape[-3], : array.shape[-2], :] = array
    return larger


class Moments:
    """Sums of the powers of each figure, by row, interval and measure. Every replication weighs the same.

    Each figure is measured from one of its own values, which keeps a constant exact.
    """

    terms = 3

    def __init__(self, measures: int) -> None:
        self._origin = np.empty((0, 0, measures))
        self._sums = np.empty((self.terms, 0, 0, measures))

    @property
    def n(self) -> np.ndarray:
        """How many replications had a value."""
        return self._sums[0]

    def add(self, values: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Add figures by replication, row, interval and measure. Each stands for `weights` replications, or one."""
        known, offsets = self._offsets(values)
        weighed = offsets if weights is None else offsets * weights
        for total, term in zip(self._sums, (known if weights is None else known * weights, weighed), strict=False):
            total += term.sum(axis=0)
        self._sums[2] += np.einsum("i...,i...->...", weighed, offsets)

    def spread(self) -> Spread:
        n, first, second = self._sums
        with np.errstate(invalid="ignore", divide="ignore"):
            error = np.sqrt((second - first**2 / n).clip(0) / (n - 1) / n)
            return Spread(self._origin + first / n, error, error.copy(), n.astype(np.int32))

    def _offsets(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which values are known, and how far each is from its origin; 0 where it is not known."""
        _, rows, intervals, _ = values.shape
        self._origin, self._sums = grown(self._origin, rows, intervals, np.nan), grown(self._sums, rows, intervals, 0)
        missing = np.isnan(values)
        new = np.flatnonzero(np.isnan(self._origin) > missing.all(axis=0))
        self._origin.reshape(-1)[new] = np.fmax.reduce(values.reshape(len(values), -1)[:, new])
        offsets = values - self._origin
        np.putmask(offsets, missing, 0)
        return ~missing, offsets


class RatioMoments(Moments):
    """The same for means and shares of stays, in which a replication weighs as much as it has stays."""

    terms = 10

    def add(self, values: np.ndarray, weights: np.ndarray | None = None) -> None:
        known, offsets = self._offsets(values)
        w = np.where(known, weights, 0.0)  # type: ignore[arg-type]
        s = w * offsets
        ww, ss = w * w, s * s
        for total, term in zip(self._sums, (w > 0, w, s, ww, w * s, ss, ww * w, ww * s, w * ss, ss * s), strict=True):
            total += term.sum(axis=0)

    def spread(self) -> Spread:
        n, w, s, ww, ws, ss, www, wws, wss, sss = self._sums
        with np.errstate(invalid="ignore", divide="ignore"):
            m = s / w
            # A replication pulls the pooled figure by (s - m * w) / the sum of w.
            squares = (ss - 2 * m * ws + m**2 * ww) / w**2
            cubes = (sss - 3 * m * wss + 3 * m**2 * wws - m**3 * www) / w**3
        return Spread(self._origin + m, *skewed_errors(squares, cubes, n), n.astype(np.int32))
