"""Running sums over replications, from which a mean and its standard error follow."""

from __future__ import annotations

import copy
import math

import numpy as np

from simkit.analysis.arrays import view
from simkit.experiments.confidence import Spread, skewed_errors
from simkit.experiments.loops.sums import PLAIN_TERMS, RATIO_TERMS, PowerSums


def grown(array: np.ndarray, rows: int, intervals: int, fill: float) -> np.ndarray:
    """An array whose last axes are row, interval and measure, with more rows and intervals."""
    if array.shape[-3:-1] == (rows, intervals):
        return array
    larger = np.full((*array.shape[:-3], rows, intervals, array.shape[-1]), fill, dtype=float)
    larger[..., : array.shape[-3], : array.shape[-2], :] = array
    return larger


class Moments:
    """Sums of the powers of each figure, by row, interval and measure. Every replication weighs the same."""

    terms = PLAIN_TERMS

    def __init__(self, measures: int) -> None:
        self.shape = (0, 0, measures)
        self._sums = PowerSums((), 0)

    @property
    def n(self) -> np.ndarray:
        """How many replications had a value."""
        return self._terms()[1]

    def resize(self, rows: int, intervals: int) -> None:
        """Make room for more rows or intervals."""
        if self.shape[:2] != (rows, intervals):
            measures = self.shape[2]
            sums = grown(view(self._sums.sums).reshape(*self.shape[:2], measures * self.terms), rows, intervals, 0)
            self.shape, self._sums = (rows, intervals, measures), PowerSums(sums.ravel(), intervals * measures)

    def copy(self) -> Moments:
        other = copy.copy(self)
        other._sums = PowerSums(view(self._sums.sums), math.prod(self.shape[1:]))
        return other

    def add(self, rows: np.ndarray, values: np.ndarray, weights: np.ndarray | None = None) -> None:
        """Add the figures of these rows, by row, interval and measure. Each stands for `weights` runs, or one."""
        self._sums.add(rows, values.ravel(), None if weights is None else weights.ravel(), self.terms == RATIO_TERMS)

    def spread(self) -> Spread:
        origin, n, first, second = self._terms()
        with np.errstate(invalid="ignore", divide="ignore"):
            error = np.sqrt((second - first**2 / n).clip(0) / (n - 1) / n)
            return Spread(origin + first / n, error, error.copy(), n.astype(np.int32))

    def _terms(self) -> np.ndarray:
        return view(self._sums.sums).reshape(*self.shape, self.terms).transpose(3, 0, 1, 2)


class RatioMoments(Moments):
    """The same for means and shares of stays, in which a replication's `weights` are how many stays it has."""

    terms = RATIO_TERMS

    def spread(self) -> Spread:
        origin, n, w, s, ww, ws, ss, www, wws, wss, sss = self._terms()
        with np.errstate(invalid="ignore", divide="ignore"):
            m = s / w
            # A replication pulls the pooled figure by (s - m * w) / the sum of w.
            squares = (ss - 2 * m * ws + m**2 * ww) / w**2
            cubes = (sss - 3 * m * wss + 3 * m**2 * wws - m**2 * m * www) / (w**2 * w)
        return Spread(origin + m, *skewed_errors(squares, cubes, n), n.astype(np.int32))
