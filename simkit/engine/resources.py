"""Resources in a run: pools of like units, units that travel, and choices among pools."""

from __future__ import annotations

import math
from typing import Any, Final, cast

from mypy_extensions import i64

from simkit.engine.capacity import Capacity, Claim, Hold, Observer
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Heap, Ranked, Stack
from simkit.engine.recorder import GIVE, TAKE
from simkit.engine.run import Run
from simkit.values import is_continuous
from simkit.values.base import brief
from simkit.values.questions import overall_mean


class Pool(Capacity):
    """The units of a Resource, each of which is logged as it is taken and given back."""

    def __init__(self, name: str, run: Run, index: int) -> None:
        super().__init__(name, run.allocator)
        self.index: i64 = index
        self._holds: Final = Stack()

    def grant(self, claim: Claim, entity: Entity) -> None:
        for _ in range(int(claim.amount)):
            self.grant_unit(claim, entity)

    def grant_unit(self, claim: Claim, entity: Entity) -> None:
        self.take(1.0)
        self.allocator.recorder.write(self.allocator.calendar.now, entity.key, TAKE, self.index)
        entity.hold(hold := Hold(claim, self, entity, self.dispatch(claim, entity)))
        hold.seat = self._holds.size
        self._holds.push(hold)

    def dispatch(self, claim: Claim, entity: Entity) -> i64:
        """Pick the unit that is to serve a claim, and return its number if units are told apart."""
        return -1

    def take_back(self, hold: Hold, key: i64) -> None:
        if (last := cast(Hold, self._holds.pop())) is not hold:
            self._holds.put(hold.seat, last)
            last.seat = hold.seat
        self.allocator.recorder.write(self.allocator.calendar.now, key, GIVE, self.index)
        self.give(1.0)

    def held(self) -> list[Hold]:
        """Its units that are in use, the longest held first."""
        return sorted(cast(list[Hold], self._holds.members()), key=lambda hold: hold.since)


class Team(Capacity):
    """The units of several pools, as `FirstOpen(ann, bob)` names them. Each comes from the first that has one free."""

    def __init__(self, pools: list[Pool], run: Run) -> None:
        super().__init__(" or ".join([pool.name for pool in pools]), run.allocator)
        self._pools = pools
        self._parts: list[Capacity] = [*pools]
        for pool in pools:
            pool.observe(_Tally(self))
            pool.wholes.append(self)
        self.recount()

    def parts(self) -> list[Capacity]:
        return self._parts

    def overlapping(self) -> list[Capacity]:
        return self._parts + [team for pool in self._pools for team in pool.wholes if team is not self]

    def grant(self, claim: Claim, entity: Entity) -> None:
        for _ in range(int(claim.amount)):
            next(pool for pool in self._pools if pool.available >= 1).grant_unit(claim, entity)

    def recount(self) -> None:
        total = used = 0.0
        for pool in self._pools:
            total += pool.total
            used += min(pool.used, pool.total)
        if used > self.used:
            self.take(used - self.used)
        elif used < self.used:
            self.give(self.used - used)
        self.resize(total)


class _Tally(Observer):
    def __init__(self, team: Team) -> None:
        self._team = team

    def on_change(self, capacity: Capacity, gain: float) -> None:
        self._team.recount()
        if gain > 0:  # a unit that was on overtime adds nothing, but displacing another may now
            self._team.allocator.offer(self._team)


class Unit(Ranked):
    """A unit that travels. Its `order` is its number, and it is at `location` from the time `arrives` on."""

    def __init__(self, number: int, location: Location) -> None:
        super().__init__()
        self.order = number
        self.location = location
        self.arrives = 0.0


class Location:
    """Somewhere that units can be, with the free ones that are there."""

    def __init__(self, name: object, index: int) -> None:
        self.name = name
        self.index = index
        """Its position in the log's locations."""
        self.free: Final = Heap()
        self.approaches: list[Leg] = []
        """The legs that end here, the shortest on average first."""
        self.leg_from: dict[Location, Leg] = {}


class Leg:
    """The way from `origin` to another location."""

    def __init__(self, origin: Location, time: Draw, mean: float, exact: bool) -> None:
        self.origin = origin
        self.time = time
        self.mean = mean
        self.exact = exact


class Fleet(Pool):
    """A Resource whose units travel. Each stays where it was last used, and the nearest free one is taken."""

    def __init__(self, resource: Any, run: Run, index: int) -> None:
        super().__init__(resource.name, run, index)
        self._run = run
        self._units: list[Unit] = []
        self._locations: dict[object, Location] = {}
        self._home = self._add_location(resource.home)
        for (origin, destination), time in resource.travel.items():
            self._add_leg(self._add_location(origin), self._add_location(destination), time)
        for location in self._locations.values():
            if location not in location.leg_from:
                self._add_leg(location, location, 0)
            location.approaches.sort(key=lambda leg: leg.mean)

    def dispatch(self, claim: Claim, entity: Entity) -> i64:
        while len(self._units) < self.total:
            self._units.append(Unit(len(self._units), self._home))
            self._home.free.push(self._units[-1])
        # A claim that names no location, as the user's own request does, takes the unit wherever it is.
        location = None if claim.at is None else self.location(claim.at.value(entity), entity)
        unit = self._nearest(location, entity)
        unit.location.free.remove(unit)
        entity.units_come = max(entity.units_come, self.travel(unit.order, location or unit.location, entity, False))
        return unit.order

    def take_back(self, hold: Hold, key: i64) -> None:
        unit = self._units[hold.unit]
        unit.location.free.push(unit)
        super().take_back(hold, key)

    def location(self, name: object, entity: Entity) -> Location:
        try:
            return self._locations[name]
        except (KeyError, TypeError):
            problem = (
                f"it has no way to {brief(name)}, only to {brief(list(self._locations))}. Add that to its travel=."
            )
        raise self._run.site(self.name, "travel").error(entity, problem)

    def travel(self, number: i64, destination: Location, entity: Entity, is_loaded: bool) -> float:
        """Send a unit that is in use to a location, and return when it arrives."""
        unit, calendar = self._units[number], self.allocator.calendar
        origin = unit.location
        if (leg := destination.leg_from.get(origin)) is None:
            raise self._no_way(origin, destination, entity)
        start = max(calendar.now, unit.arrives)
        unit.location, unit.arrives = destination, calendar.after(start, leg.time.number(entity), leg.exact)
        way = origin.index, destination.index, is_loaded
        self.allocator.recorder.write_trip((start, unit.arrives), (self.index, number), entity.key, way)
        return unit.arrives

    def _nearest(self, location: Location | None, entity: Entity) -> Unit:
        """The nearest free unit that is on duty, and among equals the lowest numbered."""
        best: Unit | None = None
        distance = math.inf
        for leg in [] if location is None else location.approaches:
            if leg.mean > distance:
                break
            free = leg.origin.free
            if free.size and float(free.first.order) < self.total and (best is None or free.first.precedes(best)):
                best, distance = cast(Unit, free.first), leg.mean
        return best or next(unit for unit in self._units if unit.position >= 0)

    def _no_way(self, origin: Location, destination: Location, entity: Entity) -> Exception:
        problem = f"it has no time from {brief(origin.name)} to {brief(destination.name)}. Add that pair to travel=."
        return self._run.site(self.name, "travel").error(entity, problem)

    def _add_location(self, name: object) -> Location:
        if name not in self._locations:
            known = self.allocator.recorder.locations
            self._locations[name] = Location(name, known.setdefault(name, len(known)))
        return self._locations[name]

    def _add_leg(self, origin: Location, destination: Location, time: Any) -> None:
        run = self._run
        draw = run.bind(time, self.name, f"travel from {origin.name} to {destination.name}", "time")
        mean = overall_mean(time, run.clock)
        leg = Leg(origin, draw, math.inf if mean is None else mean, not is_continuous(time))
        destination.leg_from[origin] = leg
        destination.approaches.append(leg)
