"""Path: a journey from one component to the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.clock.notation import is_number
from simkit.components.base import Component, description
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.routing import Route
from simkit.running.travel import RunningPath
from simkit.values import ValueKind, is_constant
from simkit.values.reading import Reader


@description
class Path(Component):
    """A journey of `time`, or of `length` at `speed` (lengths per time unit), to exactly one component.

    Without a `capacity`, an entity sets off when the far end is open, and has its place there from that moment.
    With one, the Path is a lane: its entities wait at its end, in order.
    """

    time: Any = None
    length: Any = None
    speed: Any = None
    capacity: Any = None

    role = "travel"
    timed = True
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if [each is not None for each in (self.time, self.length, self.speed)] not in ([1, 0, 0], [0, 1, 1]):
            yield "give it either time=, or both length= and speed=."
        elif self.time is None:
            for name, value in (("length", self.length), ("speed", self.speed)):
                if is_constant(value) and not (is_number(value) and (value > 0 or (name, value) == ("length", 0))):
                    yield f"{name}={value!r} must be a number above 0."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        if self.time is None:
            return {"length": (self.length, "number"), "speed": (self.speed, "number")}
        return {"time": (self.time, "time")}

    def holds_nobody(self) -> bool:
        return self.capacity is None

    def mean_stay(self, reader: Reader) -> float:
        what = f"the time of {self.name!r}"
        if self.time is not None:
            return reader.mean(self.time, what)
        pace = sum(
            share * (1 / speed if is_number(speed) and speed else reader.guess(f"the speed of {self.name!r} varies"))
            for share, speed in reader.outcomes(self.speed)
        )
        return reader.mean(self.length, what) * pace

    def link_problems(self, route: Route | None, senders: list[Component]) -> Iterator[str]:
        if route and not isinstance(route.rule, Component):
            yield "a Path leads to exactly one component. Branch before it, with a Path for each branch."

    def start(self, run: Run) -> Running:
        return RunningPath(self, run)
