"""A fine grid of the second, on which sums of fixed times meet where they do on paper."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

# Steps in a second. The factor 63 keeps thirds, sevenths and ninths on the grid.
FINE, COARSE = 63e7, 63e4
# Past this many steps, a float's own rounding error comes near a step, and the coarse grid takes over.
MOST_STEPS = 5e14


def snapper(seconds: float) -> Callable[[float], float]:
    """A function that rounds a time to the grid, for a unit of so many seconds."""
    fine, coarse, most, least = seconds * FINE, seconds * COARSE, MOST_STEPS, -MOST_STEPS

    def snap(t: float) -> float:
        steps = t * fine
        if steps < most and steps > least:
            # Adding 1.5 * 2**52 and taking it away rounds half to even, as `round` does, without a call.
            return (steps + 6755399441055744.0 - 6755399441055744.0) / fine
        steps = t * coarse
        return round(steps) / coarse if math.isfinite(steps) else t

    return snap


def snap_all(times: ArrayLike, seconds: float) -> np.ndarray:
    """The same answers as `snapper`, for an array."""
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
