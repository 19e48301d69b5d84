"""Confidence intervals whose independent unit is the replication."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from simkit.clock.notation import is_number
from simkit.errors import ModelError

LEVEL = 0.95
_SKEW = 0.74
"""Skewness g in n values moves the 95% limits of a t statistic by (2z² + 1) / 6 * g / √n. This is that over z."""


class Estimate(NamedTuple):
    """Figures, the ends of their confidence intervals, and how many replications had a value."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


class Spread(NamedTuple):
    """Figures, each with a standard error downwards and one upwards, and how many replications had a value."""

    mean: np.ndarray
    below: np.ndarray
    above: np.ndarray
    n: np.ndarray

    def at(self, *where: Any) -> Spread:
        return Spread(*(each[where] for each in self))

    def estimate(self, level: float = LEVEL, least: Any = -math.inf, most: Any = math.inf) -> Estimate:
        """Student's t intervals, kept between the `least` and the `most` that each figure can be."""
        check_level(level)
        t = t_value(self.n, level)
        low, high = np.maximum(self.mean - t * self.below, least), np.minimum(self.mean + t * self.above, most)
        return Estimate(self.mean, low, high, self.n)


def check_level(level: float) -> None:
    if not (is_number(level) and 0 < level < 1):
        raise ModelError(f"level={level!r} is not a confidence level. Give a share between 0 and 1, such as 0.95.")


def t_value(n: Any, level: float = LEVEL) -> np.ndarray:
    """How many standard errors a two-sided interval from `n` replications reaches. NaN for fewer than 2."""
    from scipy.special import stdtrit

    distinct, position = np.unique(n, return_inverse=True)
    return stdtrit(distinct - 1, (1 + level) / 2)[position].reshape(np.shape(n))


def spread(values: np.ndarray) -> Spread:
    """The mean along the first axis, leaving out what is missing."""
    known = ~np.isnan(values)
    n = known.sum(axis=0)
    # Measuring from one of the values keeps a constant exact, with an interval of no width.
    origin = np.fmax.reduce(values, axis=0, initial=np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        offsets = values - origin
        shift = offsets.sum(axis=0, where=known) / n
        error = np.sqrt(np.square(offsets - shift).sum(axis=0, where=known) / (n - 1) / n)
    return Spread(origin + shift, error, error, n)


def estimate(values: np.ndarray, level: float = LEVEL) -> Estimate:
    """The mean along the first axis and its interval. One value gives a mean and no interval."""
    return spread(values).estimate(level)


def skewed_errors(squares: np.ndarray, cubes: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standard errors below and above a figure, from the sums of powers of each replication's pull on it.

    Waits have a long tail from run to run, and a sample that lacks it is both too low and too tight. So the error on
    the side of the tail is widened.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        error = np.sqrt(squares.clip(0) * n / (n - 1))
        skew = _SKEW * np.nan_to_num(cubes / (squares * np.sqrt(squares))).clip(-1, 1)
    return error * (1 - skew.clip(max=0)), error * (1 + skew.clip(min=0))


def rounded(values: np.ndarray, bits: int) -> np.ndarray:
    """To so many significant binary digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.rint(fraction * 2**bits), exponent - bits)
