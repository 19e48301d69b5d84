"""Turning the description of a value into a Draw, for one run."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable, Iterator
from itertools import accumulate, chain
from typing import Any

import numpy as np

from simkit.engine import draws
from simkit.engine.draws import Draw, Site
from simkit.errors import ModelError
from simkit.values import Attribute, By, Choice, Cycle, Distribution, Empirical, Schedule, Streams, is_constant
from simkit.values.base import brief
from simkit.values.kinds import CONVERTERS, TIMES
from simkit.values.scipy_stats import is_scipy, scipy_sampler

Branch = tuple[str, ...]
"""Where a value is nested in another. It names the value's random stream."""


class Binder:
    """Binds values of one kind at one site. Each draw is of that kind, or raises RunError.

    Where the values stand for something else, as a route's do, `leaf` gives the Draw for each.
    """

    def __init__(
        self, site: Site, streams: Streams, sim: object, kind: str, leaf: Callable[[Any], Draw] | None = None
    ) -> None:
        self._site = site
        self._streams = streams
        self._sim = sim
        self._kind = kind
        self._leaf = leaf

    def bind(self, value: Any, branch: Branch = ()) -> Draw:
        site = self._site
        if isinstance(value, Distribution):
            return self._distribution(value, branch)
        if isinstance(value, Choice):
            bounds = np.array(list(accumulate(value.shares.values())))
            return draws.ByChance(self._options(value.shares, branch), bounds / bounds[-1], self.chance(branch))
        if isinstance(value, Cycle):
            return draws.InTurn(self._options(value.values, branch))
        if isinstance(value, By):
            return self._by(value, branch)
        if isinstance(value, Schedule):
            timetable = value.timetable(site.clock)
            options = {number: self.bind(each, (*branch, str(number))) for number, each in timetable.numbered.items()}
            return draws.ByTime(site.calendar, timetable, options)
        if isinstance(value, Attribute):
            return self._checked(draws.OfAttribute(site, value.name), f"the attribute {value.name!r}")
        if is_constant(value):
            return self._constant(value)
        if is_scipy(value):
            return self._checked(_items(self._blocks(scipy_sampler(value), branch, False)), "the SciPy distribution")
        label = f"the function {getattr(value, '__name__', None) or brief(value)}"
        return self._checked(draws.OfFunction(site, value, self._sim, label), label)

    def chance(self, branch: Branch = ()) -> Draw:
        """Numbers that are uniform between 0 and 1."""
        return draws.Samples(self._blocks(np.random.Generator.random, branch))

    def _constant(self, value: Any) -> Draw:
        try:
            value = CONVERTERS[self._kind](value, self._site.clock)
            return draws.Constant(own_copy(value)) if self._leaf is None else self._leaf(value)
        except ModelError as error:
            raise ModelError(f"{self._site.component!r} ({self._site.parameter}): {error}") from None

    def _blocks(self, sampler: Any, branch: Branch, any_size: bool = True) -> Iterator[Any]:
        return self._streams.blocks(sampler, (self._site.component, self._site.parameter, *branch), any_size)

    def _distribution(self, value: Distribution, branch: Branch) -> Draw:
        clock, kind = self._site.clock, self._kind
        blocks = self._blocks(value.sampler(clock), branch)
        is_sound = value.lowest(clock) >= 0 if kind in TIMES else kind in ("any", "number")
        # Only a time is a float whatever the samples of an Empirical are.
        draw = _items(blocks) if isinstance(value, Empirical) and kind not in TIMES else draws.Samples(blocks)
        if is_sound and self._leaf is None:
            return draw
        return self._checked(draw, f"the {type(value).__name__} distribution")

    def _options(self, options: Any, branch: Branch) -> list[Draw]:
        # Named by position, so that an option keeps its stream when a scenario changes its parameters.
        return [self.bind(option, (*branch, str(position))) for position, option in enumerate(options)]

    def _by(self, value: By, branch: Branch) -> Draw:
        cases: dict[object, Draw] = {
            key: self.bind(case, (*branch, _key_name(key) or f"#{position}"))
            for position, (key, case) in enumerate(value.cases.items())
        }
        default = self.bind(value.default, (*branch, "default")) if value.has_default else None
        return draws.ByAttributes(self._site, list(value.attributes), cases, default)

    def _checked(self, draw: Draw, label: str) -> Draw:
        if self._leaf is None:
            return draws.CheckedDraw(self._site, draw, self._kind, label)
        return draws.Mapped(self._site, draw, self._leaf, label)


def _items(blocks: Iterator[Any]) -> Draw:
    return draws.Items(chain.from_iterable(map(np.ndarray.tolist, blocks)))


def _key_name(key: Any) -> str | None:
    """A name for a case's stream that is the same in every process, if the key has one."""
    if isinstance(key, tuple):
        names = [_key_name(part) for part in key]
        return None if None in names else repr(names)
    return repr(key) if key is None or type(key) in (str, int, float, bool) else None


def own_copy(value: Any) -> Any:
    """A value that a run may change without changing the model. What goes by its identity is not copied."""
    kind = type(value)
    if kind is list or kind is tuple:
        return kind([own_copy(each) for each in value])
    if kind is dict:
        return {key: own_copy(each) for key, each in value.items()}
    return value if isinstance(value, Hashable) else copy.deepcopy(value)
