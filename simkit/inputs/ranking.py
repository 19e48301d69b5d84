"""Ranking the built-in distributions on a sample."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from simkit.errors import ModelError
from simkit.inputs.families import ESTIMATORS, Estimate
from simkit.values import Choice

# A candidate fits if its Kolmogorov-Smirnov distance passes that test at 5%, or is too small to matter...
NEGLIGIBLE_DISTANCE = 0.03
# ... and if its mean, which sets a station's load, is within so many standard errors or this share of the sample's.
STANDARD_ERRORS, NEGLIGIBLE_SHARE = 3, 0.02


@dataclass(frozen=True)
class Candidate:
    name: str
    value: Any
    curve: Any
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
        replace(each, value=Choice({0: zeros, each.value: round(1 - zeros, 12)}), zeros=zeros)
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
    for estimator, critical in ESTIMATORS.items():
        try:
            with np.errstate(all="ignore"):
                candidates.append(_judge(estimator(x), critical, x, unit))
        except (ValueError, ArithmeticError, RuntimeError, ModelError):
            continue  # the family has no member anywhere near this sample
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


def _judge(estimate: Estimate, critical: float, x: np.ndarray, unit: str | None) -> Candidate:
    family, parameters, curve = estimate
    n, shares = len(x), curve.cdf(x)
    distance = float(np.abs(shares - (np.arange(n) + 0.5) / n).max() + 0.5 / n)
    estimated = len(parameters) - (family.__name__ == "Normal" and "low" in parameters)
    bic = float(estimated * math.log(n) - 2 * curve.logpdf(x).sum())
    leeway = max(STANDARD_ERRORS * x.std() / math.sqrt(n), NEGLIGIBLE_SHARE * x.mean())
    fits = distance <= max(critical / math.sqrt(n), NEGLIGIBLE_DISTANCE) and abs(curve.mean() - x.mean()) <= leeway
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
