"""How much is left of a stay that is already in progress as a run starts.

Each distribution becomes a table of its cumulative hazard H, where exp(-H(t)) is the chance of lasting longer than t.
A stay that has lasted t ends where H has grown by a further exponential draw, which is as exact far in the tail as near
the mean. In a steady state, the time spent so far has a density in proportion to exp(-H).
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.values.base import brief
from simkit.values.distributions import (
    Distribution,
    Empirical,
    Exponential,
    Gamma,
    Lognormal,
    Normal,
    Triangular,
    Uniform,
)
from simkit.values.questions import branches, is_constant, mean_of, walk
from simkit.values.schedule import Schedule
from simkit.values.scipy_stats import is_scipy_continuous
from simkit.values.selectors import Attribute, By

_HAZARDS = np.geomspace(1e-9, 700, 6000)
_STRETCHES = 1.005 ** np.arange(1, 2800)
"""Past a hazard of 700 a chance is too small for a float, so the table goes on by multiples of the last time."""


def stay_in_progress(
    value: Any, attributes: Mapping[str, Any], elapsed: float | None, clock: Clock, generator: np.random.Generator
) -> tuple[float, float]:
    """The time spent and the time left of a stay whose length is `value`, which may be anything but a function.

    With `elapsed`, the length is drawn given that it is longer than that. Without, the stay is one found in progress in
    a steady state. Raises ModelError where there can be no such stay.
    """
    mixture = _mixture(value, attributes, clock)
    if elapsed is None:
        if not all(math.isfinite(law.mean) for _, law in mixture):
            raise ModelError("its time has no mean, and so no steady state. Give initial= elapsed or time_left.")
        law = _pick(mixture, [share * law.mean for share, law in mixture], generator)
        elapsed = law.age(generator.random())
    else:
        hazards = _hazards(mixture, elapsed)
        least = min(hazards)
        weights = [share * math.exp(least - hazard) for (share, _), hazard in zip(mixture, hazards, strict=True)]
        law = _pick(mixture, weights, generator)
    return elapsed, max(law.time_at(law.hazard(elapsed) + generator.standard_exponential()) - elapsed, 0.0)


def require_longer(value: Any, elapsed: float, clock: Clock) -> None:
    """Raise ModelError unless a value that reads no attribute can be longer than `elapsed`."""
    _hazards(_mixture(value, {}, clock), elapsed)


class _Law:
    """A cumulative hazard that is linear between the given points. A time given twice has a chance of its own."""

    def __init__(self, times: list[float], hazards: list[float], longest: float, mean: float) -> None:
        self._times, self._hazards, self._longest, self.mean = times, hazards, longest, mean
        self._areas: list[float] = []

    def hazard(self, time: float) -> float:
        return math.inf if time >= self._longest else _along(self._times, self._hazards, time)

    def time_at(self, hazard: float) -> float:
        return self._longest if hazard == math.inf else min(_along(self._hazards, self._times, hazard), self._longest)

    def age(self, chance: float) -> float:
        """The quantile of the time spent so far in a steady state."""
        if not self._areas:
            times, left = self._times, [math.exp(-each) for each in self._hazards]
            strips = ((times[at] - times[at - 1]) * (left[at] + left[at - 1]) / 2 for at in range(1, len(times)))
            self._areas = list(accumulate(strips, initial=0.0))
        return _along(self._areas, self._times, chance * self._areas[-1])


def _along(xs: list[float], ys: list[float], x: float) -> float:
    """The height at x of the line through these points, which goes on straight past the last."""
    at = min(max(bisect_right(xs, x), 1), len(xs) - 1)
    width = xs[at] - xs[at - 1]
    if not 0 < width < math.inf:
        return ys[at]
    return ys[at - 1] + (ys[at] - ys[at - 1]) * (x - xs[at - 1]) / width


def _atoms(shares: dict[float, float]) -> _Law:
    """The law of a few lengths, each with its share."""
    ordered = sorted(shares)
    tails = list(accumulate(shares[each] for each in reversed(ordered)))[::-1]
    times, hazards = [0.0], [0.0]
    for time, before, after in zip(ordered, tails, [*tails[1:], 0.0], strict=True):
        times += time, time
        hazards += math.log(tails[0] / before), math.log(tails[0] / after) if after else math.inf
    return _Law(times, hazards, ordered[-1], sum(time * share for time, share in shares.items()) / tails[0])


@lru_cache(maxsize=64)
def _tabulated(same: _Same, clock: Clock) -> _Law:
    """The law of a Distribution that varies, or of one of SciPy's."""
    leaf = same.value
    frozen = _as_scipy(leaf, clock) if isinstance(leaf, Distribution) else leaf
    classic = hasattr(frozen, "isf")
    inverse, log_survival = (frozen.isf, frozen.logsf) if classic else (frozen.iccdf, frozen.logccdf)
    shortest, longest = map(float, frozen.support())
    with np.errstate(all="ignore"):
        times = np.append(inverse(np.exp(-_HAZARDS)), [shortest, 0.0])
        times = np.unique(times[np.isfinite(times) & (times >= 0)])
        if not is_scipy_continuous(frozen):
            shares = -np.diff(np.exp(log_survival(times)), prepend=1.0)
            return _atoms(
                {time: share for time, share in zip(times.tolist(), shares.tolist(), strict=True) if share > 0}
            )
        times = np.append(times, times[-1] * _STRETCHES)
        hazards = -log_survival(times)
    times, hazards = times[np.isfinite(hazards)], np.maximum.accumulate(hazards[np.isfinite(hazards)])
    last = hazards.argmax() + 1
    return _Law(times[:last].tolist(), hazards[:last].tolist(), longest, mean_of(leaf, clock) or math.inf)


def _as_scipy(leaf: Distribution, clock: Clock) -> Any:
    from scipy import stats

    first, *rest = leaf.numbers(clock)
    if isinstance(leaf, Exponential):
        return stats.expon(scale=first)
    if isinstance(leaf, Uniform):
        return stats.uniform(first, rest[0] - first)
    if isinstance(leaf, Triangular):
        return stats.triang((rest[0] - first) / (rest[1] - first), first, rest[1] - first)
    if isinstance(leaf, Lognormal):
        variance = math.log1p((rest[0] / first) ** 2)
        return stats.lognorm(math.sqrt(variance), scale=first * math.exp(-variance / 2))
    if isinstance(leaf, Gamma):
        return stats.gamma((first / rest[0]) ** 2, scale=rest[0] ** 2 / first)
    if isinstance(leaf, Normal):
        return stats.truncnorm((rest[1] - first) / rest[0], math.inf, first, rest[0])
    return stats.weibull_min(first, scale=rest[0])


class _Same:
    """A value as the key of a cache. To hash the value itself would cost as much as it has samples."""

    def __init__(self, value: Any, clock: Clock | None = None) -> None:
        """With a clock, two Distributions are the same if their numbers are, as when a model is built again."""
        self.value = value
        self._key = (type(value), value.numbers(clock)) if clock and isinstance(value, Distribution) else id(value)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other._key == self._key


@lru_cache(maxsize=32)
def _cases_of(same: _Same, clock: Clock) -> tuple[list[str], dict[tuple[Any, ...], list[tuple[float, Any]]]]:
    """The attributes that a value's Bys read, and its laws for each case of them that has been met."""
    return [name for each in walk(same.value) if isinstance(each, By) for name in each.attributes], {}


def _mixture(value: Any, attributes: Mapping[str, Any], clock: Clock) -> list[tuple[float, _Law]]:
    names, cases = _cases_of(_Same(value), clock)
    if (key := tuple([attributes.get(name, ...) for name in names])) not in cases:
        cases[key] = _laws(value, attributes, clock)
    return [
        (share, _atoms({_length(_attribute(law.name, attributes), clock): 1.0}) if isinstance(law, Attribute) else law)
        for share, law in cases[key]
    ]


def _laws(value: Any, attributes: Mapping[str, Any], clock: Clock) -> list[tuple[float, Any]]:
    """Each law or Attribute after its share. All the single lengths make one law."""

    def pick(each: Any) -> list[tuple[float, Any]]:
        if isinstance(each, Schedule):
            return [(1.0, each.timetable(clock).at(0))]
        if not isinstance(each, By):
            return [(1 / len(each.values), part) for part in each.values]
        found = tuple(_attribute(name, attributes) for name in each.attributes)
        if (key := found if len(found) > 1 else found[0]) not in each.cases and not each.has_default:
            raise ModelError(f"By has no case for {' and '.join(each.attributes)} {brief(key)}. Add it, or default=.")
        return [(1.0, each.cases.get(key, each.default))]

    laws: list[tuple[float, Any]] = []
    singles: dict[float, float] = {}
    for share, leaf in branches(value, pick):
        if isinstance(leaf, Empirical):
            lengths = leaf.numbers(clock)[0].astype(float).tolist()
        elif isinstance(leaf, Distribution) and not leaf.varies():
            lengths = [leaf.expected(clock)]
        elif is_constant(leaf):
            lengths = [_length(leaf, clock)]
        else:
            laws.append((share, leaf if isinstance(leaf, Attribute) else _tabulated(_Same(leaf, clock), clock)))
            continue
        for length in lengths:
            singles[length] = singles.get(length, 0.0) + share / len(lengths)
    return [*laws, (sum(singles.values()), _atoms(singles))] if singles else laws


def _length(constant: Any, clock: Clock) -> float:
    """A patience of None never runs out."""
    return math.inf if constant is None or constant == math.inf else clock.length(constant)


def _attribute(name: str, attributes: Mapping[str, Any]) -> Any:
    if name not in attributes:
        raise ModelError(f"its time needs the attribute {name!r}. Give that in initial=, or give time_left.")
    return attributes[name]


def _hazards(mixture: list[tuple[float, _Law]], elapsed: float) -> list[float]:
    if min(hazards := [law.hazard(elapsed) for _, law in mixture]) == math.inf and elapsed > 0:
        raise ModelError(
            f"initial= has an elapsed of {elapsed:g}, and its time is never longer than that. Check the unit, or give "
            "that entity a time_left."
        )
    return hazards if min(hazards) < math.inf else [0.0] * len(hazards)


def _pick(mixture: list[tuple[float, _Law]], weights: list[float], generator: np.random.Generator) -> _Law:
    bounds = list(accumulate(weights))
    return mixture[min(bisect_right(bounds, generator.random() * bounds[-1]), len(bounds) - 1)][1]
