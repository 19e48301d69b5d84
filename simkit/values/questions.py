"""What can be known of a value before a run."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import repeat
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock import Clock
from simkit.clock.notation import is_number, length_in_seconds
from simkit.errors import ModelError
from simkit.values.base import Value, brief
from simkit.values.distributions import Distribution, Empirical, Normal
from simkit.values.kinds import CONVERTERS, TIMES, ValueKind
from simkit.values.schedule import Schedule
from simkit.values.scipy_stats import from_scipy, is_scipy, is_scipy_class, is_scipy_continuous
from simkit.values.selectors import By, Choice, Cycle

BRANCHING = (Choice, Cycle, By, Schedule)
_COLLECTIONS = (dict, tuple, list, set, range, np.ndarray, pd.Series)


def is_constant(value: Any) -> bool:
    """Whether `value` stands for itself."""
    return not (isinstance(value, Value) or callable(value) or is_scipy_class(value.__class__))


def is_function(value: Any) -> bool:
    """Whether `value` is the user's own function(entity, sim)."""
    return callable(value) and not is_scipy_class(value.__class__)


def walk(value: Any) -> tuple[Any, ...]:
    """The value, and everything nested in it."""
    return (value, *value.nested) if isinstance(value, Value) else (value,)


def leaves(value: Any) -> list[Any]:
    """Everything in the value that is not a Choice, Cycle, By or Schedule."""
    if not isinstance(value, BRANCHING):
        return [value]
    return [each for each in value.nested if not isinstance(each, BRANCHING)]


def branches(value: Any, pick: Callable[[Any], Iterable[tuple[float, Any]]]) -> list[tuple[float, Any]]:
    """Each leaf that a draw can come to, after its share. `pick` gives the same of one Cycle, By or Schedule."""
    if not isinstance(value, BRANCHING):
        return [(1.0, value)]
    parts = (
        [(share, each) for each, share in value.shares.items() if share] if isinstance(value, Choice) else pick(value)
    )
    found = []
    for share, part in parts:
        nested = isinstance(part, BRANCHING)
        found += [(share * inner, leaf) for inner, leaf in branches(part, pick)] if nested else [(share, part)]
    return found


def outcomes(value: Any) -> set[Any] | None:
    """The constants that the value can give, or None where they are not known or not few."""
    if isinstance(value, BRANCHING):
        found = [outcomes(leaf) for _, leaf in branches(value, lambda each: zip(repeat(1.0), each.parts()))]
        return None if None in found else {each for some in found for each in some or ()}
    if isinstance(value, Empirical):
        return set(value.samples) if all(map(is_number, value.samples)) else None
    try:
        return {value} if is_constant(value) else None
    except TypeError:
        return None


def is_continuous(value: Any) -> bool:
    """Whether every leaf is a continuous distribution, so that no two draws tie."""
    if isinstance(value, Distribution):
        return not isinstance(value, Empirical) and value.varies()
    return all(map(is_continuous, leaves(value))) if isinstance(value, BRANCHING) else is_scipy_continuous(value)


def has_function(value: Any) -> bool:
    """Whether the value has one of the user's own functions in it."""
    return any(map(is_function, walk(value)))


def has_chance(value: Any) -> bool:
    """Whether the value has a distribution or a Choice in it."""
    return any(isinstance(each, Distribution | Choice) or is_scipy_class(each.__class__) for each in walk(value))


def mean_of(leaf: Any, clock: Clock) -> float | None:
    """The mean of a number, a length of time or a distribution. None for anything else, or where it has none."""
    if isinstance(leaf, Distribution):
        return leaf.expected(clock)
    if is_number(leaf):
        mean = float(leaf)
    elif (length := length_in_seconds(leaf, clock.seconds)) is not None:
        mean = length
    else:
        mean = float(leaf.mean()) if is_scipy(leaf) else math.nan
    return mean if math.isfinite(mean) else None


def overall_mean(value: Any, clock: Clock) -> float | None:
    """The mean over the value's leaves, or None where one has none. Only a Choice weighs its parts unequally."""
    return weighted_mean(branches(value, lambda each: zip(repeat(1 / len(each.parts())), each.parts())), clock)


def weighted_mean(found: list[tuple[float, Any]], clock: Clock) -> float | None:
    """The mean over leaves, each after its share, or None where one has none."""
    means = [(share, mean_of(leaf, clock)) for share, leaf in found]
    return None if any(mean is None for _, mean in means) else sum(share * (mean or 0) for share, mean in means)


def greatest_mean(value: Any, clock: Clock) -> float | None:
    """The greatest mean of any of the value's leaves, or None where one of them has none."""
    means = [mean_of(leaf, clock) for leaf in leaves(value)]
    return None if None in means else max(mean for mean in means if mean is not None)


def problems(value: Any, clock: Clock, kind: ValueKind) -> list[str]:
    """Everything wrong with using the value as this kind, each with its mend."""
    found: list[str] = []
    for each in walk(value):
        if check := _check_for(each.__class__, kind):
            try:
                check(each, clock, kind)
            except ModelError as error:
                found.append(str(error))
    return found and list(dict.fromkeys(found))


@lru_cache(maxsize=256)
def _check_for(cls: type, kind: ValueKind) -> Callable[[Any, Clock, ValueKind], None] | None:
    """What checks a value of this class, apart from those nested in it."""
    if issubclass(cls, Schedule):
        return _check_schedule
    if issubclass(cls, Distribution):
        return _check_distribution
    if from_scipy(cls):
        return _check_scipy
    if issubclass(cls, Callable):  # type: ignore[arg-type]
        return _check_function
    if issubclass(cls, Value):
        return None
    return _check_collection if issubclass(cls, _COLLECTIONS) else None if kind == "any" else _check_constant


def _check_schedule(value: Schedule, clock: Clock, kind: ValueKind) -> None:
    value.timetable(clock)


def _check_constant(value: Any, clock: Clock, kind: ValueKind) -> None:
    CONVERTERS[kind](value, clock)


def _check_collection(value: Any, clock: Clock, kind: ValueKind) -> None:
    if isinstance(value, dict):
        raise ModelError(
            f"{brief(value)} is a plain dict. Write sk.Choice({{value: share}}), sk.By(attribute, {{label: value}}) "
            "or sk.Schedule({time: value})."
        )
    if not isinstance(value, tuple) or kind != "any":
        raise ModelError(
            f"{brief(value)} is several values. Write sk.Cycle([...]) to take them in turn, "
            "or sk.Choice({value: share}) to pick one by chance."
        )


def _check_distribution(value: Distribution, clock: Clock, kind: ValueKind) -> None:
    numbers = value.numbers(clock)
    if kind == "count" and not (isinstance(value, Empirical) and (numbers[0] % 1 == 0).all()):
        raise ModelError(f"{brief(value)} draws fractions, which are not counts. Use sk.Choice({{1: 0.7, 2: 0.3}}).")
    # A Normal's low may be far out in its tail, where no draw falls. Its draws are checked in the run.
    if kind in (*TIMES, "count", "amount") and not isinstance(value, Normal) and (lowest := value.lowest(clock)) < 0:
        raise ModelError(f"{brief(value)} can draw {lowest:g}, which is negative. Keep it at 0 or more.")


def _check_scipy(value: Any, clock: Clock, kind: ValueKind) -> None:
    if not is_scipy(value):
        raise ModelError(
            "A SciPy distribution must be of one number, and have its parameters, as in scipy.stats.expon(scale=5)."
        )
    if kind == "count" and is_scipy_continuous(value):
        raise ModelError("This SciPy distribution draws fractions. Use a discrete one, such as scipy.stats.poisson(2).")


def _check_function(function: Any, clock: Clock, kind: ValueKind) -> None:
    if isinstance(function, FunctionType) and not function.__dict__:  # undecorated, so its code tells all, and quickly
        code = function.__code__
        if code.co_argcount == 2 and not code.co_kwonlyargcount and not code.co_flags & inspect.CO_GENERATOR:
            return
    name = getattr(function, "__name__", None) or brief(function)
    if isinstance(function, type) and issubclass(function, Value):
        raise ModelError(f"sk.{name} needs its arguments. Write sk.{name}(...).")
    if inspect.isgeneratorfunction(function):
        raise ModelError(f"The function {name} yields. Make it return its value, or give it to a Process as work=.")
    try:
        inspect.signature(function).bind(None, None)
    except TypeError:
        raise ModelError(f"The function {name} must take two arguments. Write it as function(entity, sim).") from None
    except ValueError:
        pass  # some built-in functions have no signature to look at
