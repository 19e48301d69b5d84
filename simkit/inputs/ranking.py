"""Fitting each built-in distribution to a sample, and ranking them."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

from simkit.errors import ModelError
from simkit.values import Choice, Exponential, Gamma, Lognormal, Normal, Triangular, Uniform, Weibull

_FITTED_BY_SCIPY = {Exponential: stats.expon, Lognormal: stats.lognorm, Gamma: stats.gamma, Weibull: stats.weibull_min}
# For each family, the Kolmogorov-Smirnov distance times the root of n that 5% of its own samples exceed once fitted.
_CRITICAL = {Exponential: 1.08, Uniform: 1.33, Triangular: 1.1}
_CRITICAL |= {Normal: 0.89, Lognormal: 0.89, Gamma: 0.9, Weibull: 0.87}
# A candidate fits if its distance passes that test, or is too small to matter...
NEGLIGIBLE_DISTANCE = 0.03
# ... and if its mean, which sets a station's load, is within so many standard errors or this share of the sample's.
STANDARD_ERRORS, NEGLIGIBLE_SHARE = 3, 0.02


class Candidate(NamedTuple):
    name: str
    value: Any
    curve: Any
    """The same distribution in SciPy, for its density and its cumulative shares."""
    bic: float
    distance: float
    fits: bool
    zeros: float = 0.0
    """The share of draws that are exactly 0. `curve` describes the rest."""


def rank(sample: np.ndarray, unit: str | None) -> list[Candidate]:
    """Those that fit first, each lot by BIC. Zeros are short times rounded down, or else a share of their own."""
    sample = np.sort(sample).astype(float)
    positive = sample[sample > 0]
    if len(np.unique(positive)) < 2:
        return []
    whole = _rank(sample, unit)
    if len(positive) == len(sample):
        return whole
    zeros = float(f"{1 - len(positive) / len(sample):.4g}")
    apart = [
        each._replace(value=Choice({0: zeros, each.value: round(1 - zeros, 12)}), zeros=zeros)
        for each in _rank(positive, unit)
    ]
    if not whole or not apart:
        return whole or apart
    rounded = positive[0] <= 1.5 * resolution(positive)
    return whole if whole[0].fits and (rounded or whole[0].name == apart[0].name) else apart


def resolution(sample: np.ndarray) -> float:
    """The least step between two values."""
    return float(np.diff(np.unique(sample)).min())


def _rank(sample: np.ndarray, unit: str | None) -> list[Candidate]:
    x, candidates = _unrounded(sample), []
    for family in _CRITICAL:
        # A family may have no member anywhere near the sample.
        with np.errstate(all="ignore"), suppress(ValueError, ArithmeticError, RuntimeError, ModelError):
            candidates.append(_judge(family, x, unit))
    return sorted(candidates, key=lambda each: (not each.fits, each.bic))


def _unrounded(sample: np.ndarray) -> np.ndarray:
    """Tied values spread evenly over the step that they were rounded to, so that rounding is not taken for misfit."""
    values, firsts, counts = np.unique(sample, return_index=True, return_counts=True)
    step = resolution(sample)
    lows, widths = values - step / 2, np.full(len(values), step)
    if values[0] < step / 2:
        lows[0], widths[0] = (0.0, values[1] / 2) if values[0] == 0 else (values[0], 0.0)
    places = (np.arange(len(sample)) - np.repeat(firsts, counts) + 0.5) / np.repeat(counts, counts)
    return np.repeat(lows, counts) + places * np.repeat(widths, counts)


def _most_likely(family: Any, x: np.ndarray) -> tuple[dict[str, float], Any]:
    """The parameters and the curve of a family's best member, for a sorted sample of positive numbers."""
    if family is Uniform:
        margin = np.ptp(x) / (len(x) - 1)  # a sample falls short of each end by one gap, on average
        low, high = max(x[0] - margin, 0.0), x[-1] + margin
        return {"low": low, "high": high}, stats.uniform(low, high - low)
    if family is Triangular:
        low, width = max(x[0] - np.ptp(x) / 20, 0.0), 1.1 * np.ptp(x)
        peak = np.clip(3 * (x.mean() - low) / width - 1, 0.02, 0.98)  # the search starts with the sample's mean
        peak, low, width = stats.triang.fit(x, peak, loc=low, scale=width)
        if low < 0:
            peak, low, width = stats.triang.fit(x, peak, floc=0, scale=width)
        return {"low": low, "mode": low + peak * width, "high": low + width}, stats.triang(peak, low, width)
    if family is Normal:
        return _normal(x.mean(), x.std())
    curve = _FITTED_BY_SCIPY[family](*_FITTED_BY_SCIPY[family].fit(x, floc=0))
    if family is Weibull:
        return {"shape": curve.args[0], "scale": curve.args[-1]}, curve
    return {"mean": curve.mean()} if family is Exponential else {"mean": curve.mean(), "sd": curve.std()}, curve


def _normal(mean: float, sd: float) -> tuple[dict[str, float], Any]:
    """Normal draws again below 0, which SciPy has no fit for."""

    def misfit(scaled: np.ndarray) -> float:
        centre, spread = scaled  # in units of the sample's sd
        return math.log(spread) + (1 + (mean / sd - centre) ** 2) / (2 * spread**2) + special.log_ndtr(centre / spread)

    centre, spread = sd * optimize.minimize(misfit, [mean / sd, 1], bounds=[(0, None), (0.1, None)]).x
    curve = stats.truncnorm(-centre / spread, math.inf, centre, spread)
    return {"mean": centre, "sd": spread, **({"low": 0} if centre < 3 * spread else {})}, curve


def _judge(family: Any, x: np.ndarray, unit: str | None) -> Candidate:
    (parameters, curve), root = _most_likely(family, x), math.sqrt(len(x))
    distance = float(stats.ks_1samp(x, curve.cdf, method="asymp").statistic)
    bic = float((2 if family is Normal else len(parameters)) * math.log(len(x)) - 2 * curve.logpdf(x).sum())
    leeway = max(STANDARD_ERRORS * x.std() / root, NEGLIGIBLE_SHARE * x.mean())
    fits = distance <= max(_CRITICAL[family] / root, NEGLIGIBLE_DISTANCE) and abs(curve.mean() - x.mean()) <= leeway
    written = {
        name: _tidy(number, math.inf, None) if name == "shape" else _tidy(number, x.std(), unit)
        for name, number in parameters.items()
    }
    return Candidate(family.__name__, family(**written), curve, bic, distance, bool(fits))


def _tidy(number: float, spread: float, unit: str | None) -> Any:
    """Four figures of the number, or of the sample's spread if that is finer."""
    if number == 0:
        return 0
    number = round(float(number), 3 - math.floor(math.log10(min(number, spread))))
    return number if unit is None else np.format_float_positional(number, trim="-") + unit
