"""The most likely member of each built-in family, for a sorted sample of positive numbers that are not all equal."""

from __future__ import annotations

import math
from collections.abc import Callable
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
    span, n = x[-1] - x[0], len(x)

    def shape(margins: np.ndarray) -> tuple[float, float, float, float]:
        low, high = max(x[0] - span * math.exp(margins[0]), 0.0), x[-1] + span * math.exp(margins[1])
        # The likeliest mode is one of the points, so try them all at once.
        rising, falling = np.log(x - low), np.log(high - x)
        below = rising.cumsum() - np.arange(1, n + 1) * rising
        above = falling[::-1].cumsum()[::-1] - np.arange(n, 0, -1) * falling
        best = int((below + above).argmax())
        return n * math.log(high - low) - below[best] - above[best], low, x[best], high

    found = optimize.minimize(
        lambda margins: shape(margins)[0],
        [-4, -4],
        method="Nelder-Mead",
        bounds=[(-12, 1)] * 2,
        options={"xatol": 0.01, "fatol": 0.01},
    )
    _, low, mode, high = shape(found.x)
    curve = stats.triang((mode - low) / (high - low), low, high - low)
    return Estimate(Triangular, {"low": low, "mode": mode, "high": high}, curve)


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
    curve = stats.lognorm(np.log(x).std(), scale=math.exp(np.log(x).mean()))
    return Estimate(Lognormal, {"mean": curve.mean(), "sd": curve.std()}, curve)


def _gamma(x: np.ndarray) -> Estimate:
    curve = stats.gamma(*stats.gamma.fit(x, floc=0))
    return Estimate(Gamma, {"mean": curve.mean(), "sd": curve.std()}, curve)


def _weibull(x: np.ndarray) -> Estimate:
    logs = np.log(x / x[-1])

    def slope(log_shape: float) -> float:
        shape = math.exp(log_shape)
        return np.average(logs, weights=np.exp(shape * logs)) - 1 / shape - logs.mean()

    shape = math.exp(optimize.brentq(slope, -4, 30, xtol=1e-6))
    scale = x[-1] * np.exp(shape * logs).mean() ** (1 / shape)
    return Estimate(Weibull, {"shape": shape, "scale": scale}, stats.weibull_min(shape, scale=scale))


ESTIMATORS: tuple[Callable[[np.ndarray], Estimate], ...] = (
    _exponential,
    _uniform,
    _triangular,
    _normal,
    _lognormal,
    _gamma,
    _weibull,
)
