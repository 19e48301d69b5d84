"""Distributions from scipy.stats, known by their classes' names so that SciPy need not be imported."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from simkit.values.streams import Sampler

_DISCRETE = {"rv_discrete_frozen", "rv_sample", "DiscreteDistribution"}
_CONTINUOUS = {"rv_continuous_frozen", "rv_histogram", "ContinuousDistribution", "Mixture"}


@lru_cache(maxsize=256)
def _ancestors(cls: type) -> frozenset[str]:
    return frozenset(each.__name__ for each in cls.__mro__ if each.__module__.startswith("scipy.stats"))


def from_scipy(cls: type) -> bool:
    """Whether it is any class of scipy.stats, usable or not."""
    return bool(_ancestors(cls))


def is_scipy(value: Any) -> bool:
    """Whether `value` is a distribution of one number, with its parameters given."""
    return is_scipy_class(value.__class__)


@lru_cache(maxsize=256)
def is_scipy_class(cls: type) -> bool:
    return not _ancestors(cls).isdisjoint(_DISCRETE | _CONTINUOUS)


def is_scipy_continuous(value: Any) -> bool:
    return not _ancestors(value.__class__).isdisjoint(_CONTINUOUS)


def scipy_sampler(value: Any) -> Sampler:
    if hasattr(value, "rvs"):
        return lambda generator, size: value.rvs(size=size, random_state=generator)
    return lambda generator, size: value.sample(size, rng=generator)
