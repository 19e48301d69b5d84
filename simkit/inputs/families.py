"""The most likely member of each built-in family, for a sorted sample of positive numbers that are not all equal."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

from simkit.values import Exponential, Gamma, Lognormal, Normal, Triangular, Uniform, Weibull


class Estimate(NamedTuple):
    family: Any
    parameters: dict[str, float]
    curve: Any
    """The same distribution in SciPy, for its density and its cumulative shares."""


def _exponential(x: np.ndarray) -> Estimate:
    return Estimate(Exponential, {"mean": x.mean()}, stats.expon(scale=x.mean()))


def _uniform(x: np.ndarray) -> Estimate:
    margin = (x[-1] - x[0]) / (len(x) - 1)  # a sample falls short of each end by one gap, on average
    low, high = max(x[0] - margin, 0.0), x[-1] + margin
    return Estimate(Uniform, {"low": low, "high": high}, stats.uniform(low, high - low))


def _triangular(x: np.ndarray) -> Estimate:
    margin = (x[-1] - x[0]) / 20
    low, width = max(x[0] - margin, 0.0), x[-1] - x[0] + 2 * margin
    peak = np.clip(3 * (x.mean() - low) / width - 1, 0.02, 0.98)  # the search starts from the one with the same mean
    peak, low, width = stats.triang.fit(x, peak, loc=low, scale=width)
    if low < 0:
        peak, low, width = stats.triang.fit(x, peak, floc=0, scale=width)
    parameters = {"low": low, "mode": low + peak * width, "high": low + width}
    return Estimate(Triangular, parameters, stats.triang(peak, low, width))


def _normal(x: np.ndarray) -> Estimate:
    mean, sd = x.mean(), x.std()
    if mean > 4 * sd:
        return Estimate(Normal, {"mean": mean, "sd": sd}, stats.norm(mean, sd))

    # Near 0 it matters that Normal draws again below it. Both parameters are in units of the sample's sd.
    def misfit(scaled: np.ndarray) -> float:
        centre, spread = scaled
        return math.log(spread) + (1 + (mean / sd - centre) ** 2) / (2 * spread**2) + special.log_ndtr(centre / spread)

    centre, spread = sd * optimize.minimize(misfit, [mean / sd, 1], bounds=[(0, None), (0.1, None)]).x
    curve = stats.truncnorm(-centre / spread, math.inf, centre, spread)
    return Estimate(Normal, {"mean": centre, "sd": spread, **({"low": 0} if centre < 3 * spread else {})}, curve)


def _lognormal(x: np.ndarray) -> Estimate:
    curve = stats.lognorm(*stats.lognorm.fit(x, floc=0))
    return Estimate(Lognormal, {"mean": curve.mean(), "sd": curve.std()}, curve)


def _gamma(x: np.ndarray) -> Estimate:
    curve = stats.gamma(*stats.gamma.fit(x, floc=0))
    return Estimate(Gamma, {"mean": curve.mean(), "sd": curve.std()}, curve)


def _weibull(x: np.ndarray) -> Estimate:
    shape, _, scale = stats.weibull_min.fit(x, floc=0)
    return Estimate(Weibull, {"shape": shape, "scale": scale}, stats.weibull_min(shape, scale=scale))


ESTIMATORS = {_exponential: 1.08, _uniform: 1.33, _triangular: 1.1}
ESTIMATORS |= {_normal: 0.89, _lognormal: 0.89, _gamma: 0.9, _weibull: 0.87}
"""For each, the Kolmogorov-Smirnov distance times the root of n that about 5% of its own samples exceed once fitted."""
