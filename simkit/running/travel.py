"""The components that carry entities, in a run: Path, Conveyor and Transport."""

from __future__ import annotations

import math
from typing import Any, Final

from simkit.engine.activity import Activity
from simkit.engine.calendar import WORK
from simkit.engine.capacity import Capacity, Claim, Hold, give_back
from simkit.engine.component import Running, Wait
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.lines import Line
from simkit.engine.needs import Needs
from simkit.engine.recorder import STEP
from simkit.engine.resources import Fleet
from simkit.engine.run import Run


class RunningPath(Running):
    def __init__(self, path: Any, run: Run) -> None:
        super().__init__(path, run)
        self.line = None if path.holds_nobody() else Line()
        self._time = _Journey(self) if path.time is None else self.bind_time("time", path.time)

    def on_enter(self, entity: Entity) -> None:
        if self.line is not None:
            self.line.add(entity)
        self.hold(entity, self._time.number(entity))


class _Journey(Draw):
    """A Path's length over its speed."""

    def __init__(self, path: Running) -> None:
        self._path = path
        self._length = path.bind("length", path.description.length, "number")
        self._speed = path.bind("speed", path.description.speed, "number")

    def number(self, entity: Entity | None) -> float:
        length, speed = self._length.number(entity), self._speed.number(entity)
        if speed > 0 and 0 <= length / speed < math.inf:
            return length / speed
        problem = f"a length of {length:g} at a speed of {speed:g} gives no time. Keep both above 0."
        raise self._path.error("speed", entity, problem)


class RunningConveyor(Running):
    """Only two things are timed: the first load's way to the far end, and the last load's first spacing.

    A load's `major` is the belt time at which it would reach the far end. Belt time stands still while the belt does.
    """

    def __init__(self, conveyor: Any, run: Run) -> None:
        super().__init__(conveyor, run)
        self.line = self._loads = Line()
        self._accumulates: bool = conveyor.accumulating
        self._transit = float(conveyor.length) / float(conveyor.speed)
        self._headway = float(conveyor.spacing) / float(conveyor.speed)
        self._stopped_at: float | None = None
        self._stopped_for = 0.0
        self._mouth = Claim(Capacity(self.name, self.allocator, 1.0), 1.0, self.index)
        """The first spacing of the belt, which a load holds until it has moved past it."""
        self._clearing = _Clearing(self)
        self.needs = Needs(self, "spacing", self.index)
        self.needs.fixed.append(self._mouth)
        self.needs.capacities.append(self._mouth.capacity)

    def on_enter(self, entity: Entity) -> None:
        entity.major = self._belt_time() + self._transit
        entity.hold(Hold(self._mouth, self._mouth.capacity, entity))
        self._loads.add(entity)
        if self.count == 1:
            self.hold(entity, self._transit)
        self._clearing.entity, self._clearing.left = entity, self._headway
        self._clearing.begun = self.calendar.next_serial()
        if self._stopped_at is None:
            self._clearing.resume()

    def on_wait(self, entity: Entity) -> None:
        super().on_wait(entity)
        if not self._accumulates:
            self._stopped_at = self.calendar.now
            if self._clearing.due > self.calendar.now:
                self._clearing.suspend()

    def on_leave(self, entity: Entity) -> None:
        clearing = self._clearing
        if clearing.entity is entity:
            clearing.suspend()
            clearing.on_time()
        if self._stopped_at is not None:
            self._stopped_for += self.calendar.now - self._stopped_at
            self._stopped_at = None
            if clearing.entity is not None and not clearing.is_scheduled:
                clearing.resume()
        if (first := self._loads.first) is not None:
            self.hold(first, max(first.major - self._belt_time(), self._headway))

    def waits(self) -> dict[Entity, Wait]:
        waits = super().waits()
        if (first := self._loads.first) is not None and first in waits:
            moving = self._clearing.entity if self._clearing.is_scheduled else None
            behind = Wait(entities=[first])
            waits.update({load: behind for load in self.inside if load is not first and load is not moving})
        return waits

    def _belt_time(self) -> float:
        return (self.calendar.now if self._stopped_at is None else self._stopped_at) - self._stopped_for


class _Clearing(Activity):
    def on_time(self) -> None:
        assert self.entity is not None
        give_back(self.entity, self.component.index)
        self.entity = None


_LOAD: Final = 0
_TRAVEL: Final = 1
_UNLOAD: Final = 2


class RunningTransport(Running):
    """An entity stays where it is until its units have come. Its `order` then says which step it is at."""

    def __init__(self, transport: Any, run: Run) -> None:
        super().__init__(transport, run)
        self.fetches = True
        self.needs = Needs(self, "needs", self.index, _Once(self.bind("origin", transport.origin, "any")))
        self.needs.add(transport.needs)
        self._destination = self.bind("destination", transport.destination, "any")
        self._load = self.bind("load", transport.load, "time")
        self._unload = self.bind("unload", transport.unload, "time")
        self._steps = [self.recorder.step(self.index, name, "work") for name in ("Load", "Travel", "Unload")]

    def fetch(self, entity: Entity) -> None:
        if entity.units_come > self.calendar.now:
            self._hold_until(entity, entity.units_come)
        else:
            self.allocator.move(entity, self)

    def on_enter(self, entity: Entity) -> None:
        entity.minor = self._unload.number(entity)
        self._begin(entity, _LOAD)
        self.hold(entity, self._load.number(entity))

    def on_time_up(self, entity: Entity) -> None:
        if entity.component is not self:
            self.allocator.move(entity, self)
        elif entity.order == _LOAD:
            self._begin(entity, _TRAVEL)
            self._hold_until(entity, self._set_off(entity))
        elif entity.order == _TRAVEL:
            self._begin(entity, _UNLOAD)
            self.hold(entity, entity.minor)
        else:
            self.allocator.add_ready(entity)

    def on_leave(self, entity: Entity) -> None:
        give_back(entity, self.index)

    def _begin(self, entity: Entity, step: int) -> None:
        entity.order = step
        self.recorder.write(self.calendar.now, entity.key, STEP, self._steps[step])

    def _set_off(self, entity: Entity) -> float:
        """Send an entity's units to its destination, and return when the last arrives."""
        destination, arrival = self._destination.value(entity), self.calendar.now
        for hold in entity.holds or []:
            if hold.claim.purpose == self.index and isinstance(fleet := hold.capacity, Fleet):
                arrival = max(arrival, fleet.travel(hold.unit, fleet.location(destination, entity), entity, True))
        return arrival

    def _hold_until(self, entity: Entity, time: float) -> None:
        activity = self.idle_activity()
        activity.begin(entity)
        self.calendar.schedule(activity, time, WORK, activity.begun)


class _Once(Draw):
    """A value that is drawn once for each move, however many units ask for it."""

    def __init__(self, draw: Draw) -> None:
        self._draw = draw

    def value(self, entity: Entity | None) -> object:
        assert entity is not None
        drawn = entity.recall(self) or [self._draw.value(entity)]
        entity.remember(self, drawn)
        return drawn[0]
