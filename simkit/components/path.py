"""Path: a journey from one component to the next."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.clock.notation import is_number
from simkit.components.base import Component, description
from simkit.components.running import Running, SingleFile
from simkit.engine.entity import Entity
from simkit.engine.node import Node
from simkit.engine.places import Places
from simkit.engine.run import Run
from simkit.routing import Route
from simkit.values import Kind, is_constant, run_error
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

    def values(self) -> dict[str, tuple[Any, Kind]]:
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

    def start(self, run: Run, node: Node) -> Running:
        return RunningPath(self, run, node)


class RunningPath(Running):
    def __init__(self, path: Path, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._lane = None if path.holds_nobody() else SingleFile(run, node)
        finish = self._lane.finish if self._lane else run.handoff.flow
        if path.time is None:
            self._length = self.bind("length", path.length, "number")
            self._speed = self.bind("speed", path.speed, "number")
            self.places = Places(run.agenda, finish)
            enter = self.places.starter(self._travel_time, run.clock.snap)
        else:
            enter = self.timer(path.time, finish)
        node.enter = self._lane.admitting(enter) if self._lane else enter

    def waits(self) -> dict[Entity, Any]:
        return super().waits() | self._lane.waits() if self._lane else {}

    def _travel_time(self, entity: Entity) -> float:
        length, speed = self._length(entity), self._speed(entity)
        if speed > 0 and 0 <= length / speed < float("inf"):
            return length / speed
        problem = f"a length of {length} at a speed of {speed} gives no time. Keep both above 0."
        raise run_error(self.run.binding(self.name, "speed"), entity, problem)
