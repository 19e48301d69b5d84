"""Student's t confidence intervals over replications."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simkit.clock.notation import is_number
from simkit.errors import ModelError

LEVEL = 0.95


class Estimate(NamedTuple):
    """Means, the ends of their confidence intervals, and how many replications had a value."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n: np.ndarray


def check_level(level: float) -> None:
    if not (is_number(level) and 0 < level < 1):
        raise ModelError(f"level={level!r} is not a confidence level. Give a share between 0 and 1, such as 0.95.")


def estimate(values: np.ndarray, level: float = LEVEL) -> Estimate:
    """Estimate along the first axis, leaving out what is missing. One value gives a mean and no interval."""
    from scipy.special import stdtrit

    check_level(level)
    known = ~np.isnan(values)
    n = known.sum(axis=0)
    # Measuring from one of the values keeps a constant exact, with an interval of no width.
    origin = np.fmax.reduce(values, axis=0, initial=np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        offsets = values - origin
        shift = offsets.sum(axis=0, where=known) / n
        offsets -= shift
        error = np.sqrt(np.square(offsets, out=offsets).sum(axis=0, where=known) / (n - 1) / n)
    half = error * stdtrit(np.arange(len(values) + 1) - 1, (1 + level) / 2)[n]
    mean = origin + shift
    return Estimate(mean, mean - half, mean + half, n)
