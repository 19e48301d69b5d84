"""Values in a run: each kind of value as an object that gives its next draw."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from simkit.engine.calendar import Calendar
from simkit.engine.entity import Entity
from simkit.engine.requests import Link
from simkit.errors import ModelError, RunError
from simkit.values.base import Value, brief
from simkit.values.kinds import CONVERTERS, TIMES


class Site:
    """Where a value is used: one parameter of one component, in one run."""

    def __init__(self, calendar: Calendar, clock: Any, component: str, parameter: str) -> None:
        self.calendar = calendar
        self.clock = clock
        self.component = component
        self.parameter = parameter

    def error(self, entity: Entity | None, problem: str) -> RunError:
        """The error for a problem now, which names the component, the parameter, the entity and the time."""
        who = "" if entity is None or entity.id < 0 else f", for entity {entity.id}"
        when = self.clock.describe(self.calendar.now)
        return RunError(f"In {self.component!r} ({self.parameter}){who}, at {when}: {problem}")

    def attribute(self, entity: Entity | None, name: str) -> object:
        """An attribute of an entity. It raises RunError unless there is an entity, and that has the attribute."""
        if entity is None:
            raise self.error(
                None, f"there is no entity yet to have the attribute {name!r}. Use a value that needs none."
            )
        value = entity.given.get(name, self)
        if value is self:
            has = ", ".join([repr(each) for each in entity.given]) or "none"
            problem = f"the entity has no attribute {name!r} (it has {has})."
            raise self.error(entity, f"{problem} Give it one in its Arrivals, or in an Assign before this.")
        return value


class Draw:
    """Gives the next draw of a value, for an entity or for None. Calling it is the same as calling `value`."""

    def value(self, entity: Entity | None) -> object:
        return None

    def number(self, entity: Entity | None) -> float:
        """The next draw of a value that is numeric. A patience of None is infinite."""
        return _as_number(self.value(entity))

    def link(self, entity: Entity) -> Link:
        """The next draw of a route."""
        raise TypeError("This value is no route.")

    def __call__(self, entity: Entity | None = None) -> Any:
        return self.value(entity)


def _as_number(value: object) -> float:
    if isinstance(value, float):
        return value
    return math.inf if value is None else float(cast(int, value))


class Constant(Draw):
    def __init__(self, constant: object) -> None:
        self.constant = constant
        self._number = _as_number(constant) if constant is None or isinstance(constant, int | float) else math.nan

    def number(self, entity: Entity | None) -> float:
        return self._number

    def value(self, entity: Entity | None) -> object:
        return self.constant


class ToLink(Draw):
    """A route that always gives one link."""

    def __init__(self, link: Link) -> None:
        self._link = link

    def link(self, entity: Entity) -> Link:
        return self._link


class Samples(Draw):
    """Floats from a random stream, which NumPy draws a block at a time."""

    def __init__(self, blocks: Iterator[Any]) -> None:
        self._blocks = blocks
        self._block = vec[float]()
        self._next: i64 = 0

    def number(self, entity: Entity | None) -> float:
        if self._next == len(self._block):
            self._block = vec[float](next(self._blocks).astype(float, copy=False))
            self._next = 0
        self._next += 1
        return self._block[self._next - 1]

    def value(self, entity: Entity | None) -> object:
        return self.number(entity)


class Items(Draw):
    """The items of an iterator."""

    def __init__(self, items: Iterator[object]) -> None:
        self._items = items

    def value(self, entity: Entity | None) -> object:
        return next(self._items)


class Selector(Draw):
    """A draw from one of several others."""

    def select(self, entity: Entity | None) -> Draw:
        return Draw()

    def value(self, entity: Entity | None) -> object:
        return self.select(entity).value(entity)

    def number(self, entity: Entity | None) -> float:
        return self.select(entity).number(entity)

    def link(self, entity: Entity) -> Link:
        return self.select(entity).link(entity)


class ByChance(Selector):
    """`bounds` are the options' cumulative shares, of which the last is 1."""

    def __init__(self, options: list[Draw], bounds: Any, chance: Draw) -> None:
        self._options = vec[Draw](options)
        self._bounds = vec[float](bounds)
        self._chance: Final = chance

    def select(self, entity: Entity | None) -> Draw:
        chance = self._chance.number(None)
        low: i64 = 0
        high: i64 = len(self._bounds) - 1
        while low < high:
            middle = (low + high) >> 1
            if chance < self._bounds[middle]:
                high = middle
            else:
                low = middle + 1
        return self._options[low]


class InTurn(Selector):
    def __init__(self, options: list[Draw]) -> None:
        self._options = vec[Draw](options)
        self._last: i64 = -1

    def select(self, entity: Entity | None) -> Draw:
        self._last = (self._last + 1) % len(self._options)
        return self._options[self._last]


class ByAttributes(Selector):
    def __init__(self, site: Site, names: list[str], cases: dict[object, Draw], default: Draw | None) -> None:
        self._site: Final = site
        self._names = names
        self._cases = cases
        self._default = default

    def select(self, entity: Entity | None) -> Draw:
        site, names = self._site, self._names
        key = site.attribute(entity, names[0]) if len(names) == 1 else tuple([site.attribute(entity, n) for n in names])
        try:
            case = self._cases.get(key, self._default)
        except TypeError:
            case = None
        if case is None:
            problem = f"By has no case for {' and '.join(names)} {brief(key)}, only for {brief(list(self._cases))}."
            raise site.error(entity, f"{problem} Add that case, or default=.")
        return case


class ByTime(Selector):
    """`options` has a draw for each key in the timetable's `numbered`."""

    def __init__(self, calendar: Calendar, timetable: Any, options: dict[int, Draw]) -> None:
        self._calendar = calendar
        self._timetable = timetable
        self._options = options
        self._current = Draw()
        self._until = 0.0

    def select(self, entity: Entity | None) -> Draw:
        if self._calendar.now >= self._until:
            _, until, number = self._timetable.around(self._calendar.now)
            self._current, self._until = self._options[number], float(until)
        return self._current


class OfAttribute(Draw):
    def __init__(self, site: Site, name: str) -> None:
        self._site: Final = site
        self._name = name

    def value(self, entity: Entity | None) -> object:
        return self._site.attribute(entity, self._name)


class OfFunction(Draw):
    def __init__(self, site: Site, function: Callable[[Any, Any], object], sim: object, label: str) -> None:
        self._site: Final = site
        self._function = function
        self._sim = sim
        self._label = label

    def value(self, entity: Entity | None) -> object:
        try:
            return self._function(entity, self._sim)
        except Exception as error:
            raise self._site.error(entity, f"{self._label} raised {type(error).__name__}: {error}") from error


class CheckedDraw(Draw):
    """The draws of another, which could not be checked before the run, as plain values of a kind."""

    def __init__(self, site: Site, draw: Draw, kind: str, label: str) -> None:
        self._site: Final = site
        self._draw: Final = draw
        self._label = label
        self._convert: Callable[[Any, Any], object] = CONVERTERS[kind]
        self._is_any = kind == "any"
        self._is_count = kind == "count"
        self._least = -math.inf if kind in ("any", "number") else 0.0
        self._is_time = kind in TIMES

    def value(self, entity: Entity | None) -> object:
        value = self._draw.value(entity)
        kind = type(value)
        if kind is float:
            if self._least <= cast(float, value) < math.inf and not self._is_count:
                return value
        elif kind is int:
            if self._least <= (number := cast(int, value)) < 1 << 53:
                return float(number) if self._is_time else value
        elif kind is str and self._is_any:
            return value
        return self.converted(value, entity)

    def converted(self, value: object, entity: Entity | None) -> object:
        try:
            if isinstance(value, Value):
                raise ModelError(f"{brief(value)} is not drawn from here. Draw with sim.rng(name), or use sk.By.")
            return self._convert(value, self._site.clock)
        except ModelError as error:
            problem = f"{self._label} gave a bad value. {error}"
        raise self._site.error(entity, problem)


class Mapped(Selector):
    """For each value that another gives, the draw that `leaf` makes of it. That may raise ModelError."""

    def __init__(self, site: Site, draw: Draw, leaf: Callable[[Any], Draw], label: str) -> None:
        self._site: Final = site
        self._draw: Final = draw
        self._leaf = leaf
        self._label = label

    def select(self, entity: Entity | None) -> Draw:
        value = self._draw.value(entity)
        try:
            return self._leaf(value)
        except ModelError as error:
            problem = f"{self._label} gave a bad value. {error}"
        raise self._site.error(entity, problem)
