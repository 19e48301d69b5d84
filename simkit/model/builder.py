"""Model: wiring components together."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from simkit.blueprint import Blueprint
from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components import Component, Resource, Stock
from simkit.errors import ModelError, refuse
from simkit.model.checks import problems_in
from simkit.model.losses import Losses
from simkit.model.network import Network
from simkit.model.periodic import Periodic
from simkit.model.plan import Plan
from simkit.routing import Route, ends
from simkit.values.base import brief

_SETTINGS = ("name", "duration", "warmup", "drain")


class _NoSuchSetting(ModelError, AttributeError):
    pass


class Model:
    """Components, how they are linked, and how long they run.

    A run covers [0, `duration`), and its tables leave out the first `warmup`. With `drain`, arrivals stop at
    `duration` and the run goes on until the model is empty. `start` is the time of day or timestamp of time 0.
    """

    def __init__(
        self,
        name: str,
        *,
        duration: Any,
        warmup: Any = 0,
        drain: bool = False,
        time_unit: str = "min",
        start: Any = None,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise ModelError('A Model starts with its name. Write sk.Model("Bank", duration="8h").')
        self._clock = Clock(time_unit, start)
        self._named: dict[Component, None] = {}
        self._routes: dict[Component, Route] = {}
        self._added: dict[Resource | Stock, None] = {}
        self._inlets: dict[Component, None] = {}
        self._positions: dict[Component, tuple[float, float]] = {}
        self.backgrounds: list[Callable[..., Any]] = []
        self.name, self.duration, self.warmup, self.drain = name, duration, warmup, drain
        refuse(f"Model {name!r}", self._timing_problems())

    def __setattr__(self, name: str, value: Any) -> None:
        """A misspelt setting is refused, since it would do nothing. A subclass may add attributes of its own."""
        if name in _SETTINGS:
            value = self._length(name, value) if name in ("duration", "warmup") else value
            if name == "drain" and np.ndim(value):
                raise ModelError(f"Model {self.name!r}: drain={brief(value)} must be True or False.")
            self.__dict__.pop("clock", None)
            self._changed()
        elif name[0] != "_" and name != "backgrounds":
            near = get_close_matches(name, _SETTINGS, 1, 0.8)
            if near or type(self) is Model:
                mend = f"Write model.{near[0]}." if near else f"Only its {', '.join(_SETTINGS)} can be set."
                fixed = f" Give {name}= to sk.Model." if name in ("start", "time_unit") else ""
                raise _NoSuchSetting(f"Model {self.name!r} has no setting {name!r} to change. {mend}{fixed}")
        super().__setattr__(name, value)

    @cached_property
    def clock(self) -> Clock:
        return self._clock.for_run(self.duration, self.drain)

    @property
    def time_unit(self) -> str:
        return self._clock.unit

    @property
    def start(self) -> Any:
        return self._clock.start

    def connect(self, *steps: Any) -> None:
        """Link each step to the next.

        A list of components shares what comes before it by RoundRobin (after a Fork, each gets a copy), and merges
        into what follows. A step may also be a routing rule. None stands for the user's own SimPy code.
        """
        if len(steps) < 2:
            raise ModelError("connect links two or more steps: model.connect(arrivals, line, booth, out).")
        for position, (before, after) in enumerate(pairwise(steps)):
            if isinstance(before, Component):
                self._link(before, after)
                continue
            senders = _components_in(before)
            if len(senders) > 1 and isinstance(after, list | tuple):
                raise ModelError(
                    "connect cannot link a list to a list, since it is not clear which goes to which. "
                    "Connect each pair in a loop, or put a Queue between the lists."
                )
            if before is None and position == 0:
                inlets = _components_in(after)
                self._inlets.update(dict.fromkeys(inlets))
                self._name(inlets)
            elif not senders:
                raise ModelError(f"connect cannot go on from {brief(before)}. Give it components, or lists of them.")
            for sender in senders:
                self._link(sender, after)

    def route(self, component: Component | Sequence[Component], rule: Any, to: Sequence[Any] | None = None) -> None:
        """Give a component its one way out: a component, a routing rule, or a function that returns one of `to`."""
        if isinstance(component, Component) or not isinstance(component, Sequence) or isinstance(component, str):
            self._link(_require_component(component, "route"), rule, to)
        else:
            for each in component:
                self.route(each, rule, to)

    def _link(self, component: Component, rule: Any, to: Any = None) -> None:
        if component in self._routes:
            raise ModelError(
                f"{component} already has a way out, to {brief(self._routes[component].rule)}. To branch, give it one "
                "rule with model.route(component, rule), such as sk.Choice({a: 0.7, b: 0.3}) or sk.FirstOpen(a, b)."
            )
        if to is not None and not isinstance(to, (list, tuple)):
            raise ModelError(f"to={brief(to)} must be a list of the components that the function may return.")
        route = self._routes[component] = Route(component.way_out(rule), tuple(to) if to else ())
        self._name([component, *route.ends])

    def add(self, *supplies: Resource | Stock) -> None:
        """Name Resources and Stocks that no component uses, so that the user's own code can."""
        for each in supplies:
            if not isinstance(each, Resource | Stock):
                raise ModelError(f"add takes Resources and Stocks, not {brief(each)}. Components join by connect.")
            self._added[each] = None
        self._changed()

    def background(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Start the SimPy generator `function(sim)` at time 0 of every run. It works as a decorator too."""
        if not callable(function):
            raise ModelError("background takes the generator function itself, uncalled: model.background(patrol).")
        self.backgrounds.append(function)
        self._changed()
        return function

    def every(self, interval: Any, function: Callable[[Any], object] | None = None) -> Any:
        """Call the plain `function(sim)` at the end of each `interval`. Without `function`, this is a decorator."""
        if not (length := self._length("every", interval)):
            raise ModelError(f'Model {self.name!r}: every needs an interval above 0, such as "5min".')
        if function is None:
            return partial(self.every, interval)
        self.background(Periodic(length, function))
        return function

    def place(self, component: Component, x: float, y: float) -> None:
        """Draw a component with its centre at (x, y), y downwards, instead of where the automatic layout would."""
        _require_component(component, "place")
        if not all(is_number(each) and math.isfinite(each) for each in (x, y)):
            raise ModelError(f"place needs two numbers for {component}, not {brief(x)} and {brief(y)}.")
        self._positions[component] = float(x), float(y)
        self._name([component])

    def check(self) -> None:
        """Raise one ModelError that lists every problem, each with its mend. Every run calls this."""
        self.plan  # noqa: B018 (making the plan is the check)

    @cached_property
    def plan(self) -> Plan:
        """The checked model, as a run needs it. It is kept until the model changes, and goes with it to workers."""
        network = Network(self._named, self._routes, self._inlets, self._added)
        losses = Losses(network)
        problems = problems_in(network, losses, self.clock, self.duration, self.drain, bool(self.backgrounds))
        for each in self.backgrounds:
            problems += each.problems(self.duration) if isinstance(each, Periodic) else ()
        refuse(f"Model {self.name!r}", self._timing_problems() + problems)
        timing = {"clock": self.clock, "duration": self.duration, "warmup": self.warmup, "drain": bool(self.drain)}
        return Plan(network, losses, self._positions, name=self.name, **timing)

    @property
    def blueprint(self) -> Blueprint:
        """The checked model as plain data."""
        return self.plan.blueprint

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self._named)} components, {self.duration:g} {self.time_unit}>"

    def _timing_problems(self) -> list[str]:
        if not self.duration:
            return ["its duration must be above 0."]
        if self.warmup >= self.duration:
            return [f"its warmup ({self.warmup:g}) is part of its duration ({self.duration:g}), so must be shorter."]
        return []

    def _length(self, name: str, value: Any) -> float:
        try:
            return self._clock.snap(self._clock.length(value))
        except ModelError as error:
            raise ModelError(f"Model {self.name!r}, {name}: {error}") from None

    def _name(self, found: list[Any]) -> None:
        for each in found:
            if isinstance(each, Component):
                self._named[each] = None
        self._changed()

    def _changed(self) -> None:
        self.__dict__.pop("plan", None)


def _components_in(step: Any) -> list[Component]:
    rules = step if isinstance(step, (list, tuple)) else [step]
    return list(dict.fromkeys(end for rule in rules for end in ends(rule) if isinstance(end, Component)))


def _require_component(component: Any, call: str) -> Component:
    if not isinstance(component, Component):
        raise ModelError(f"{call} starts with a component, such as sk.Queue(...), not {brief(component)}.")
    return component
