"""Reading a value without drawing from it: its outcomes with their shares, and its mean.

What cannot be known before a run is guessed. A figure that comes out the same under different guesses does not rest
on them, and only such a figure is given as sure.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from simkit.clock import Clock
from simkit.values.distributions import Distribution
from simkit.values.questions import branches, is_constant, mean_of, walk
from simkit.values.schedule import Schedule
from simkit.values.scipy_stats import is_scipy
from simkit.values.selectors import Attribute, By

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
    """Reads values as they are at one moment, for one kind of entity. `doubts` gathers the reasons for its guesses."""

    def __init__(self, clock: Clock, now: float, guesses: Guesses) -> None:
        self.clock, self.now, self.guesses = clock, now, guesses
        self.doubts: list[str] = []
        self.turn_to({}, False)

    def turn_to(self, attributes: Mapping[str, Any], in_step: bool) -> None:
        """Read for entities of which these `attributes` are known. They are `in_step` if they come in a fixed order."""
        self.attributes, self.in_step = attributes, in_step

    def guess(self, reason: str) -> float:
        self.doubts.append(reason)
        return self.guesses.amount()

    def guess_among(self, options: Iterable[Any], reason: str) -> Outcomes:
        listed = list(options)
        self.doubts += [reason] * (len(listed) > 1)
        return list(zip(self.guesses.split(len(listed)), listed, strict=True))

    def outcomes(self, value: Any, by_turns: bool = False) -> Outcomes:
        """With `by_turns`, a Cycle gives each of its values equally often, whatever the order of the entities."""

        def pick(each: Any) -> Outcomes:
            if isinstance(each, By):
                return self.cases(each.attributes, each.cases, [each.default] * each.has_default)
            if isinstance(each, Schedule):
                return [(1.0, self.at(each))]
            if self.in_step and not by_turns:
                return self.guess_among(each.values, "a Cycle may keep step with the order of the entities")
            return [(1 / len(each.values), part) for part in each.values]

        return [
            (share, self.attributes.get(leaf.name, leaf) if isinstance(leaf, Attribute) else leaf)
            for share, leaf in branches(value, pick)
        ]

    def cases(self, names: tuple[str, ...], cases: Mapping[Any, Any], default: list[Any]) -> Outcomes:
        """The case for these attributes, or a guess among them all."""
        for name in names:
            if name not in self.attributes or isinstance(self.attributes[name], Drawn):
                return self.guess_among([*cases.values(), *default], f"the mix of {name!r} is not known before a run")
        key = itemgetter(*names)(self.attributes)
        return [(1.0, each) for each in ([cases[key]] if key in cases else default)]

    def mean(self, value: Any, what: str) -> float:
        """`what` names the value, for the reason why its mean is not known."""
        by_turns = not any(isinstance(each, By | Attribute) for each in walk(value))
        return sum(share * self._leaf_mean(leaf, what) for share, leaf in self.outcomes(value, by_turns))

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
