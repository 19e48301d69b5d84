"""Resource: staff, rooms or tools that several components share."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import simpy

from simkit.clock.notation import is_number
from simkit.components.base import Named, capacity_mistakes, description, is_whole
from simkit.components.running import Limited
from simkit.engine.entity import Entity, new_entity
from simkit.engine.events import start_resource
from simkit.engine.node import Gate, Pool
from simkit.engine.outside import Turn
from simkit.engine.run import Run
from simkit.values.base import brief, plain


@description
class Resource(Named):
    """A pool of `capacity` units, for `needs=`, Seize and Release."""

    capacity: Any = 1

    def mistakes(self) -> Iterator[str]:
        return capacity_mistakes(self.capacity)


def units_of(resources: Any) -> dict[Resource, int]:
    """The units meant by a Resource, a list of them, or a dict of them with counts."""
    if isinstance(resources, Mapping):
        return {resource: int(units) for resource, units in resources.items()}
    listed = list(resources) if isinstance(resources, list | tuple) else [resources]
    return {resource: listed.count(resource) for resource in listed}


def resource_mistakes(argument: str, resources: Any) -> list[str]:
    listed = resources if isinstance(resources, Mapping | list | tuple) else [resources]
    counts = resources.values() if isinstance(resources, Mapping) else ()
    if all(isinstance(each, Resource) for each in listed) and all(is_whole(each, 1) for each in counts):
        return []
    return [f"{argument}={brief(resources)} must be an sk.Resource, a list of them, or a dict such as {{nurses: 2}}."]


class RunningResource(Limited, simpy.Resource):
    """A Resource in one run. The user's own requests wait in the same order as entities."""

    def __init__(self, run: Run, pool: Pool) -> None:
        self.run, self.supply, self.name = run, pool, pool.name
        start_resource(self, run.env)
        self.users, self.queue = [], self.put_queue
        self._unit = (pool,)
        self._turns: dict[Entity, Turn] = {}
        self._grant = run.action(self._begin_turn, Gate(run.node(-1, pool.name), ((pool, 1),)))

    @property
    def count(self) -> int:
        """How many units are in use."""
        return self.supply.capacity - self.supply.room

    @property
    def is_open(self) -> bool:
        """Whether a unit is free."""
        return self.supply.room > 0

    def request(self, priority: float = 0) -> Any:
        """An event for when one unit is granted. Use it in a `with` block, or pass it to `release`."""
        run, now = self.run, self.run.env.now
        if not (isinstance(plain(priority), bool) or is_number(priority)) or math.isnan(priority):
            raise run.error(self.name, f"request() was given priority={brief(priority)}. Give a number.")
        asker = new_entity(run.recorder.tokens.nobody(), now, run.outside.node)
        turn = self._turns[asker] = Turn(self)
        asker.priority, turn.asker, turn.withdraw = priority, asker, lambda: self._withdraw(asker)
        run.handoff.ask(asker, self._grant, next(run.handoff.order), now)
        run.handoff.settle(now)
        return turn

    def release(self, request: Any) -> Any:
        """Give back the unit of a granted request."""
        if request in self.users:
            self.users.remove(request)
            self.run.recorder.idle_rows += 1
            self.run.handoff.give_back(request.asker.key, self._unit, self.run.env.now)
            self.run.handoff.settle(self.run.env.now)
        return self.run.env.event().succeed()

    def _begin_turn(self, asker: Entity, now: float) -> None:
        turn = self._turns.pop(asker)
        self.run.recorder.idle_rows += 1
        self.put_queue.remove(turn)
        self.users.append(turn)
        turn.usage_since = now
        turn.succeed()

    def _withdraw(self, asker: Entity) -> None:
        asker.ticket = None
        del self._turns[asker]

    def _trigger_put(self, get_event: Any) -> None:
        """The hand-off triggers requests."""
