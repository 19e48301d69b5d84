"""Turning a value into a function of the entity, for one run. These functions are the engine's hottest path."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, cycle, repeat
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from simkit.clock import Clock
from simkit.errors import ModelError, RunError
from simkit.values.base import Value, brief
from simkit.values.distributions import Distribution, Empirical
from simkit.values.kinds import CONVERTERS, TIMES, Kind
from simkit.values.protocols import Entity, Sim
from simkit.values.questions import is_constant
from simkit.values.schedule import Schedule
from simkit.values.scipy_stats import is_scipy, scipy_sampler
from simkit.values.selectors import Attribute, By, Choice, Cycle
from simkit.values.streams import Sampler, Streams

Draw = Callable[[Any], Any]
Branch = tuple[str, ...]
_PLAIN_TYPES: dict[str, tuple[type, ...]] = {"any": (int, str, bool), "number": (int,)}


class Binding(NamedTuple):
    """Where a value is used: one parameter of one component, in one run."""

    sim: Sim
    clock: Clock
    streams: Streams
    component: str
    parameter: str


def run_error(binding: Binding, entity: Entity | None, problem: str) -> RunError:
    """The error for a problem now, naming the component, the parameter, the entity and the time."""
    who = "" if entity is None else f", for entity {entity.id}"
    when = binding.clock.describe(binding.sim.now)
    return RunError(f"In {binding.component!r} ({binding.parameter}){who}, at {when}: {problem}")


def bind(value: Any, binding: Binding, kind: Kind, leaf: Callable[[Any], Any] | None = None) -> Draw:
    """A function from an entity (or None) to the next value, which is of the `kind` or raises RunError.

    `leaf` maps each constant once, now, and anything else as it is first drawn. A ModelError from it at a draw becomes
    a RunError.
    """
    try:
        return _Binder(binding, kind, leaf).bind(value, ())
    except ModelError as error:
        raise ModelError(f"{binding.component!r} ({binding.parameter}): {error}") from None


def _from(values: Iterator[Any]) -> Draw:
    # The entity lands in the default of `next`, so a draw runs no Python code at all.
    return partial(next, values)


class _Binder:
    def __init__(self, binding: Binding, kind: Kind, leaf: Callable[[Any], Any] | None) -> None:
        self.binding, self.kind, self.leaf = binding, kind, leaf
        self.convert = CONVERTERS[kind]

    def bind(self, value: Any, branch: Branch) -> Draw:
        if is_constant(value):
            return _from(repeat(self.constant(value)))
        if isinstance(value, Distribution):
            return self.distribution(value, branch)
        if isinstance(value, Choice):
            return self.choice(value, branch)
        if isinstance(value, Cycle):
            return self.among(value.values, branch, cycle)
        if isinstance(value, By):
            return self.by(value, branch)
        if isinstance(value, Schedule):
            return self.schedule(value, branch)
        if isinstance(value, Attribute):
            return self.attribute(value)
        if is_scipy(value):
            return self.checked_draws(
                self.draws(scipy_sampler(value), branch, any_blocks=False), "the SciPy distribution"
            )
        return self.checked(value, f"the function {getattr(value, '__name__', None) or brief(value)}")

    def constant(self, value: Any) -> Any:
        value = self.convert(value, self.binding.clock)
        return value if self.leaf is None else self.leaf(value)

    def draws(self, sampler: Sampler, branch: Branch, any_blocks: bool = True) -> Iterator[Any]:
        binding = self.binding
        return binding.streams.draws(sampler, binding.component, binding.parameter, *branch, any_blocks=any_blocks)

    def distribution(self, value: Distribution, branch: Branch) -> Draw:
        clock = self.binding.clock
        sampler = value.sampler(clock)
        if self.leaf or self.kind == "count" or (self.kind in TIMES and value.lowest(clock) < 0):
            return self.checked_draws(self.draws(sampler, branch), f"the {type(value).__name__} distribution")
        if self.kind in TIMES and isinstance(value, Empirical):
            return _from(self.draws(lambda generator, size: sampler(generator, size).astype(float), branch))
        return _from(self.draws(sampler, branch))

    def choice(self, value: Choice, branch: Branch) -> Draw:
        def picks(options: list[Any]) -> Iterator[Any]:
            table = np.fromiter(options, object, len(options))
            bounds = np.array(list(accumulate(value.shares.values())))
            bounds /= bounds[-1]
            return self.draws(
                lambda generator, size: table[bounds.searchsorted(generator.random(size), "right")], branch
            )

        return self.among(tuple(value.shares), branch, picks)

    def among(self, options: tuple[Any, ...], branch: Branch, picks: Callable[[list[Any]], Iterator[Any]]) -> Draw:
        if all(map(is_constant, options)):
            return _from(picks([self.constant(option) for option in options]))
        # Named by position, so that an option keeps its stream when a scenario changes its parameters.
        picked = picks([self.bind(option, (*branch, str(position))) for position, option in enumerate(options)])
        return lambda entity: next(picked)(entity)

    def by(self, value: By, branch: Branch) -> Draw:
        cases = {
            key: self.bind(case, (*branch, _key_name(key) or f"#{position}"))
            for position, (key, case) in enumerate(value.cases.items())
        }
        names, key_of, case_for = value.attributes, itemgetter(*value.attributes), cases.get
        name = names[0] if len(names) == 1 else None  # one attribute is quicker to look up without a call

        def no_case(entity: Any) -> Any:
            self.require(entity, names)
            raise run_error(
                self.binding,
                entity,
                f"By has no case for {' and '.join(names)} {brief(key_of(entity.given))}, only for "
                f"{brief(list(cases))}. Add that case, or default=.",
            )

        default = self.bind(value.default, (*branch, "default")) if value.has_default else no_case

        def draw(entity: Any) -> Any:
            try:
                case = case_for(key_of(entity.given) if name is None else entity.given[name], default)
            except (KeyError, AttributeError, TypeError):
                case = no_case
            return case(entity)

        if value.has_default or not all(map(is_constant, value.parts())):
            return draw
        constants = {key: case(None) for key, case in cases.items()}

        def look_up(entity: Any) -> Any:
            try:
                return constants[key_of(entity.given) if name is None else entity.given[name]]
            except (KeyError, AttributeError, TypeError):
                return no_case(entity)

        return look_up

    def schedule(self, value: Schedule, branch: Branch) -> Draw:
        timetable, env = value.timetable(self.binding.clock), self.binding.sim.env
        options = {number: self.bind(each, (*branch, str(number))) for number, each in timetable.numbered.items()}
        end = 0.0
        current: Any = None

        def draw(entity: Any) -> Any:
            nonlocal end, current
            if (now := env.now) >= end:
                _, end, number = timetable.around(now)
                current = options[number]
            return current(entity)

        return draw

    def attribute(self, value: Attribute) -> Draw:
        name, accept = value.name, self.acceptor(f"the attribute {value.name!r}")
        types, low, high = self.right_as_they_come()

        def draw(entity: Any) -> Any:
            try:
                result = entity.given[name]
            except (KeyError, AttributeError):
                self.require(entity, (name,))
                raise
            if (type(result) is float and low <= result < high) or type(result) in types:
                return result
            return accept(result, entity)

        return draw

    def checked_draws(self, draws: Iterator[Any], source: str) -> Draw:
        return self.checked(lambda entity, sim: next(draws), source)

    def checked(self, function: Callable[[Any, Sim], Any], source: str) -> Draw:
        binding, sim, accept = self.binding, self.binding.sim, self.acceptor(source)
        types, low, high = self.right_as_they_come()

        def draw(entity: Any) -> Any:
            try:
                result = function(entity, sim)
            except Exception as error:
                raise run_error(binding, entity, f"{source} raised {type(error).__name__}: {error}") from error
            if (type(result) is float and low <= result < high) or type(result) in types:
                return result
            return accept(result, entity)

        return draw

    def right_as_they_come(self) -> tuple[tuple[type, ...], float, float]:
        """The types, and the range of floats, that need no check or conversion."""
        if self.leaf or self.kind == "count":
            return (), 0.0, 0.0
        return _PLAIN_TYPES.get(self.kind, ()), (0.0 if self.kind in TIMES else -math.inf), math.inf

    def acceptor(self, source: str) -> Callable[[Any, Any], Any]:
        binding, clock, convert, leaf = self.binding, self.binding.clock, self.convert, self.leaf
        as_it_comes = _PLAIN_TYPES.get(self.kind, ())
        is_time = self.kind in TIMES

        def accept(result: Any, entity: Any) -> Any:
            try:
                if result.__class__ in as_it_comes:
                    pass
                elif is_time and result.__class__ is int and 0 <= result < 1e300:
                    result = float(result)
                elif isinstance(result, Value):
                    raise ModelError(f"{brief(result)} is not drawn from here. Draw with sim.rng(name), or use sk.By.")
                else:
                    result = convert(result, clock)
                return result if leaf is None else leaf(result)
            except ModelError as error:
                raise run_error(binding, entity, f"{source} gave a bad value. {error}") from None

        known: dict[Any, Any] = {}

        def accept_once(result: Any, entity: Any) -> Any:
            try:
                return known[result]
            except KeyError:
                return known.setdefault(result, accept(result, entity))
            except TypeError:
                return accept(result, entity)

        return accept if leaf is None else accept_once

    def require(self, entity: Entity | None, names: tuple[str, ...]) -> None:
        """Raise RunError unless there is an entity, with these attributes."""
        if entity is None:
            problem = f"there is no entity yet to have the attribute {names[0]!r}. Use a value that needs none."
            raise run_error(self.binding, None, problem) from None
        for name in names:
            if name not in entity.given:
                has = ", ".join(map(repr, entity.given)) or "none"
                problem = (
                    f"the entity has no attribute {name!r} (it has {has}). "
                    "Give it one in its Arrivals, or in an Assign before this."
                )
                raise run_error(self.binding, entity, problem) from None


def _key_name(key: Any) -> str | None:
    """A name for a case's stream that is the same in every process, if the key has one."""
    if isinstance(key, tuple):
        names = [_key_name(part) for part in key]
        return None if None in names else repr(names)
    return repr(key) if key is None or type(key) in (str, int, float, bool) else None
