"""The user's own SimPy code as a component: it holds the entities that it carries or is putting in."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from simkit.engine.capacity import Capacity
from simkit.engine.component import Running, Wait
from simkit.engine.entity import Entity
from simkit.engine.follow_up import FILTERING, FollowUp
from simkit.engine.recorder import CARRY, ENTER, RENEGE
from simkit.engine.requests import Claiming, Gate, Link
from simkit.engine.run import Run
from simkit.engine.waiting import WaitListener


class Outside(Running):
    """Those `inside` are in the system. An entity that is new and not yet put, or was taken for good, is not."""

    def __init__(self, description: Any, run: Run) -> None:
        super().__init__(description, run)
        self.puts: dict[Entity, Any] = {}
        """The SimPy event of each entity that waits to get in."""
        self.name = "your own code"

    def new_entity(self, attributes: dict[str, Any], is_too_late: bool) -> Entity:
        """An entity to be put in. One that is too late, as an arrival in a drain is, never gets in."""
        self.calendar.catch_up()
        if is_too_late:
            entity = self.run.nobody(0.0)
            entity.given, entity.exists = attributes, False
            return entity
        entity = self.spawn(attributes)
        self.unseat(entity)
        self.run.present -= 1
        entity.remember(self, True)  # it is new until its first move
        return entity

    def why_not_yours(self, entity: Entity) -> str:
        """Why the user's code cannot put or finish an entity; empty if it can."""
        if entity.component is not self or entity in self.puts:
            return "it is not yours. Use a new one from sim.entity(), or one from get(keep=True)."
        if entity.seat < 0 and not entity.recall(self):
            return "it has left the system for good. To carry an entity and put it back, take it with get(keep=True)."
        return ""

    def put(self, entity: Entity, target: Running, event: Any) -> None:
        if entity.seat < 0:
            self.seat(entity)
            self.run.present += 1
        self.puts[entity] = event
        self.redirect(entity, target)

    def cancel_put(self, entity: Entity) -> None:
        """A new entity whose put is cancelled has reneged, though it may be put again. One that is carried stays so."""
        self.calendar.catch_up()
        del self.puts[entity]
        self.stop_waiting(entity)
        if entity.recall(self):
            self.recorder.write(self.calendar.now, entity.key, RENEGE, self.index)
            self.finish(entity)

    def finish(self, entity: Entity) -> None:
        self.calendar.catch_up()
        self.recorder.write(self.calendar.now, entity.key, ENTER, self.index)
        self.drop(entity)
        self.allocator.settle()

    def drop(self, entity: Entity) -> None:
        self.unseat(entity)
        self.run.retire(entity)

    def on_enter(self, entity: Entity) -> None:
        """It stays until the user's code puts it somewhere or finishes it."""

    def on_leave(self, entity: Entity) -> None:
        entity.remember(self, False)
        self.puts.pop(entity).succeed()

    def may_bring_more(self) -> bool:
        return self.run.has_user_code()

    def waits(self) -> dict[Entity, Wait]:
        forgotten = {} if self.run.has_user_code() else dict.fromkeys(self.inside, Wait())
        return forgotten | super().waits()


class _Demand(Capacity):
    """The `get`s that wait with no filter. The user's code may always make another."""

    def most(self) -> float:
        return math.inf


class Outlet(Running):
    """Where the route None leads: to the `gets` that wait at one component, each of which takes one entity."""

    def __init__(self, source: Running, outside: Outside) -> None:
        super().__init__(outside.description, source.run, _Demand(f"get() on {source.name}", source.allocator, 0.0))
        self._outside = outside
        self.source = source
        self.gets: list[Any] = []
        self.fetches = True
        self.entrance = Gate(self, self.places, [])
        self._filtering = _Filtering(self)
        source.listen(_Newcomers(self._filtering))

    def add(self, get: Any) -> None:
        self.calendar.catch_up()
        self.gets.append(get)
        self.recount()
        self.allocator.settle()

    def cancel(self, get: Any) -> None:
        self.gets.remove(get)
        self.recount()

    def recount(self) -> None:
        unfiltered = sum([get.filter is None for get in self.gets])
        self.places.resize(float(unfiltered))
        if unfiltered < len(self.gets):
            self._filtering.call()

    def fetch(self, entity: Entity) -> None:
        get = next(get for get in self.gets if get.filter is None or get.filter(entity))
        self.gets.remove(get)
        self.recount()
        self.places.give(1.0)
        if get.keep:
            entity.note = CARRY
        self.allocator.move(entity, self._outside)
        if not get.keep:
            self._outside.drop(entity)
        get.succeed(entity)

    def serve_a_filter(self) -> bool:
        """Give a get the first ready entity that its filter takes, wherever in line that is. Say whether one was."""
        for get in self.gets:
            for entity in [] if get.filter is None else self.source.in_turn():
                if get.filter(entity) and self.entrance in self.source.link_for(entity).gates():
                    self.places.take(1.0)
                    self.allocator.send(entity, self)
                    return True
        return False


class _Filtering(FollowUp):
    def __init__(self, outlet: Outlet) -> None:
        super().__init__(outlet.allocator, FILTERING)
        self._outlet = outlet

    def act(self) -> bool:
        return self._outlet.serve_a_filter()


class _Newcomers(WaitListener):
    def __init__(self, filtering: FollowUp) -> None:
        self._filtering = filtering

    def on_wait(self, entity: Entity) -> None:
        self._filtering.call()


class UsersRequest(Claiming):
    """A request of the user's own code for a unit of a Resource, or for an amount of a Stock."""

    def __init__(self, asker: Entity, link: Link, on_grant: Callable[[], object]) -> None:
        super().__init__(asker, link, asker.component.calendar.next_serial())
        self._on_grant = on_grant

    def on_grant(self) -> None:
        self._on_grant()
