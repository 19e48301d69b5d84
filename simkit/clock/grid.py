"""A fine grid of the second, on which sums of fixed times meet where they do on paper."""

from __future__ import annotations

import math
from typing import Final

import numpy as np
from numpy.typing import ArrayLike

# Steps in a second. The factor 63 keeps thirds, sevenths and ninths on the grid.
FINE: Final = 63e7
COARSE: Final = 63e4
# Past this many steps, a float's own rounding error comes near a step, and the coarse grid takes over.
MOST_STEPS: Final = 5e14
# Floats of this size are whole numbers.
_WHOLE: Final = 6755399441055744.0


def snap(t: float, seconds: float) -> float:
    """A time rounded to the grid, for a unit of so many seconds."""
    per_unit = seconds * FINE
    if abs(t * per_unit) >= MOST_STEPS:
        per_unit = seconds * COARSE
    steps = t * per_unit
    if abs(steps) < _WHOLE / 3:
        return (steps + _WHOLE - _WHOLE) / per_unit  # this rounds half to even, as `round` does
    return round(steps) / per_unit if abs(steps) < math.inf else t


def snap_all(times: ArrayLike, seconds: float) -> np.ndarray:
    """The same answers as `snap`, for an array."""
    times, fine = np.asarray(times, dtype=float), seconds * FINE
    if float(np.abs(times).max(initial=0.0)) * fine < MOST_STEPS:
        return np.rint(times * fine) / fine + 0.0
    with np.errstate(over="ignore"):
        per_unit = np.where(np.abs(times * fine) < MOST_STEPS, fine, seconds * COARSE)
        steps = times * per_unit
    return np.where(np.isfinite(steps), np.rint(steps) / per_unit + 0.0, times)


def resolution(t: float, seconds: float) -> float:
    """The grid's step at time `t`."""
    return 1 / (seconds * (FINE if abs(t * (seconds * FINE)) < MOST_STEPS else COARSE))
