"""Reading a value without drawing from it: its outcomes with their shares, and its mean.

What cannot be known before a run is guessed. A figure that comes out the same under different guesses does not rest
on them, and only such a figure is given as sure.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.values import Attribute, By, Choice, Cycle, Distribution, Schedule, is_constant, mean_of, walk
from simkit.values.scipy_stats import is_scipy

Outcomes = list[tuple[float, Any]]
"""Each leaf of a value, after its share."""


@dataclass(frozen=True)
class Drawn:
    """An attribute of which only the mean is known."""

    mean: float


class Guesses:
    """Stand-ins for the `unknown`, and for how entities are `shared` by what is open. A seed of None guesses 0."""

    def __init__(self, unknown: int | None, shared: int | None) -> None:
        self._unknown = None if unknown is None else random.Random(f"unknown {unknown}")
        self._shared = None if shared is None else random.Random(f"shared {shared}")
        self._fixed: dict[Any, float] = {}
        self.count = 0

    def amount(self) -> float:
        """Something between 0 and 1."""
        self.count += 1
        return self._unknown.uniform(0.1, 0.9) if self._unknown else 0.0

    def fixed(self, subject: Any) -> float:
        """An `amount` that stays the same for this subject."""
        if subject not in self._fixed:
            self._fixed[subject] = self.amount()
        return self._fixed[subject]

    def split(self, ways: int, *, by_what_is_open: bool = False) -> list[float]:
        """Shares that add up to 1."""
        if ways == 1:
            return [1.0]
        self.count += 1
        generator = self._shared if by_what_is_open else self._unknown
        weights = [generator.uniform(0.1, 0.9) if generator else 0.0 for _ in range(ways)]
        total = sum(weights) or 1.0
        return [weight / total for weight in weights]


class Reader:
    """Reads values as they are at one moment. `doubts` gathers the reasons for its guesses."""

    def __init__(self, clock: Clock, now: float, guesses: Guesses) -> None:
        self.clock, self.now, self.guesses = clock, now, guesses
        self.doubts: list[str] = []

    def guess(self, reason: str) -> float:
        self.doubts.append(reason)
        return self.guesses.amount()

    def guess_among(self, options: Iterable[Any], reason: str) -> Outcomes:
        listed = list(options)
        self.doubts += [reason] * (len(listed) > 1)
        return list(zip(self.guesses.split(len(listed)), listed, strict=True))

    def outcomes(self, value: Any, attributes: Mapping[str, Any], in_step: bool = False) -> Outcomes:
        """`attributes` holds those that are known. They are `in_step` if they come in a fixed order."""
        if isinstance(value, Choice):
            parts = [(share, each) for each, share in value.shares.items() if share]
        elif isinstance(value, Cycle) and in_step:
            parts = self.guess_among(value.values, "a Cycle may keep step with the order of the entities")
        elif isinstance(value, Cycle):
            parts = [(1 / len(value.values), each) for each in value.values]
        elif isinstance(value, Schedule):
            parts = [(1.0, self.at(value))]
        elif isinstance(value, By):
            parts = self.cases(value.attributes, value.cases, attributes, [value.default] * value.has_default)
        elif isinstance(value, Attribute):
            return [(1.0, attributes.get(value.name, value))]
        else:
            return [(1.0, value)]
        return [
            (share * inner, leaf) for share, part in parts for inner, leaf in self.outcomes(part, attributes, in_step)
        ]

    def cases(
        self, names: tuple[str, ...], cases: Mapping[Any, Any], attributes: Mapping[str, Any], default: list[Any]
    ) -> Outcomes:
        """The case for these attributes, or a guess among them all."""
        for name in names:
            if name not in attributes or isinstance(attributes[name], Drawn):
                return self.guess_among([*cases.values(), *default], f"the mix of {name!r} is not known before a run")
        key = tuple(attributes[name] for name in names) if len(names) > 1 else attributes[names[0]]
        return [(1.0, each) for each in ([cases[key]] if key in cases else default)]

    def mean(self, value: Any, attributes: Mapping[str, Any], what: str, in_step: bool = False) -> float:
        """`what` names the value, for the reason why its mean is not known."""
        in_step = in_step and any(isinstance(each, By | Attribute) for each in walk(value))
        outcomes = self.outcomes(value, attributes, in_step)
        return sum(share * self._leaf_mean(leaf, what) for share, leaf in outcomes)

    def attribute(self, leaf: Any) -> Any:
        """What is known of an attribute that is drawn from this leaf, or else the leaf itself."""
        if (isinstance(leaf, Distribution) or is_scipy(leaf)) and (mean := mean_of(leaf, self.clock)) is not None:
            return Drawn(mean)
        return leaf

    def at(self, value: Any) -> Any:
        return value.timetable(self.clock).at(self.now) if isinstance(value, Schedule) else value

    def _leaf_mean(self, leaf: Any, what: str) -> float:
        mean = leaf.mean if isinstance(leaf, Drawn) else mean_of(leaf, self.clock)
        if mean is not None:
            return mean
        if isinstance(leaf, Attribute):
            return self.guess(f"{what} is the attribute {leaf.name!r}, which is not known before a run")
        return self.guess(f"{what} comes from a function" if callable(leaf) else f"{what} has no known mean")


def is_known(attribute: Any) -> bool:
    """Whether an attribute is a label or a number that entities can be sorted by."""
    try:
        hash(attribute)
    except TypeError:
        return False
    return is_constant(attribute)


def names_in(values: Iterable[Any], selectors: Any) -> set[str]:
    """The attributes that the `selectors` (By, Attribute or both) in these values look at."""
    found = [each for value in values for each in walk(value) if isinstance(each, selectors)]
    return {name for each in found for name in (each.attributes if isinstance(each, By) else [each.name])}


def schedules_in(values: Iterable[Any]) -> list[Schedule]:
    return list({id(each): each for value in values for each in walk(value) if isinstance(each, Schedule)}.values())


def blocks_at(schedule: Schedule, clock: Clock, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[Any]]:
    """For each of the rising moments its block's place in a list, each block's length, and each block's value."""
    starts, lengths, values = [], [], []
    for start, end, value in schedule.timetable(clock).blocks():
        if start > moments[-1]:
            break
        starts.append(start)
        lengths.append(end - start)
        values.append(value)
    return np.searchsorted(starts, moments, "right") - 1, np.array(lengths), values


def alike(schedules: list[Schedule], clock: Clock, moments: np.ndarray) -> Iterator[np.ndarray]:
    """The positions of each set of moments at which no schedule differs."""
    keys = np.zeros((len(moments), len(schedules) + 1), int)
    for column, schedule in enumerate(schedules):
        timetable = schedule.timetable(clock)
        keys[:, column] = [timetable.around(moment)[2] for moment in moments.tolist()]
    sets = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    yield from np.split(np.argsort(sets, kind="stable"), np.bincount(sets).cumsum()[:-1])
