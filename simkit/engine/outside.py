"""Entities in the hands of the user's own SimPy code: `put`, `get` and `request`, through the same hand-off."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import simpy
from simpy.resources.resource import Request
from simpy.resources.store import StoreGet, StorePut

from simkit.engine.entity import Entity, new_entity
from simkit.engine.node import Gate, Node
from simkit.log import Kind
from simkit.values.base import brief

if TYPE_CHECKING:
    from simkit.engine.run import Run


class _Withdrawable:
    """A SimPy request whose `cancel` also takes its ticket back."""

    withdraw: Callable[[], object] | None = None
    triggered: Any

    def cancel(self) -> None:
        if not self.triggered and self.withdraw is not None:
            withdraw, self.withdraw = self.withdraw, None
            super().cancel()  # type: ignore[misc]
            withdraw()


class Put(_Withdrawable, StorePut):
    pass


class Get(_Withdrawable, StoreGet):
    pass


class Turn(_Withdrawable, Request):
    asker: Entity


class Outside:
    """The log's pseudo-part for the user's code, with the doors between it and the model."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.node = run.node(run.blueprint.outside, "your own code")
        self.node.leave, self.node.decide = self._admit, lambda entity: entity.target
        self._puts: dict[Entity, Put] = {}
        self.outlets: dict[Node, Node] = {}
        self.is_expected = False
        """Whether the model names a component as fed by code, so that an entity taken out may come back."""
        self.working: set[simpy.Process] = set()
        """The processes of `work=` generators."""
        self._away = 0
        """How many taken entities may come back. The `target` of each is its taker; that of any other here is None."""
        self._takers: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        """Each process that has taken an entity, with how many of those that may come back are its own."""
        self._stripped: set[int] = set()

    def create(self, attributes: dict[str, Any]) -> Entity:
        run = self._run
        if self._is_too_late():
            entity = new_entity(run.recorder.tokens.new([]), math.inf, self.node)
            entity.given = attributes
            return entity
        entity = new_entity(run.created, run.env.now, self.node)
        entity.target = None
        run.created += 1
        run.handoff.gone += 1  # it is not in the model until it is put
        run.recorder.write(entity.created, entity.key, Kind.ENTER, self.node.index)
        for name, value in attributes.items():
            entity[name] = value
        return entity

    def _is_too_late(self) -> bool:
        """Whether a new entity would be an arrival after arrivals have stopped, rather than come of one inside."""
        run, process = self._run, self._run.env.active_process
        return run.draining and not (
            run.handoff.busy or process in self.working or (process and process in self._takers)
        )

    def put(self, store: Any, target: Node, entity: Any) -> Put:
        run, now = self._run, self._run.env.now
        if not isinstance(entity, Entity):
            raise run.error(target.name, f"put was given {brief(entity)}. Give it an entity: sim.entity(kind=...).")
        if entity.node is not self.node or entity in self._puts:
            raise run.error(target.name, f"entity {entity.id} is not yours to put. Put a new one, or one from get().")
        if entity.key in self._stripped:
            problem = (
                f"entity {entity.id} gave back its resources at get(). To keep them, add model.connect(None, ...)."
            )
            raise run.error(target.name, problem)
        put = Put(store, entity)
        if run.over or entity.created == math.inf:
            return put
        run.end = None
        if entity.target is not None:
            self._away -= 1
            self._takers[entity.target] -= 1
        self._puts[entity], put.withdraw = put, lambda: self._give_up(entity)
        run.handoff.gone -= len(run.recorder.tokens.members(entity.key))
        entity.target = target
        run.handoff.wait(entity, now)
        run.handoff.settle(now)
        return put

    def may_come_back(self) -> bool:
        """Whether the user's code has taken an entity that it might yet put back."""
        return self._away > 0 and self._run.agenda.has_user_events()

    def carriers(self) -> set[simpy.Process]:
        """The processes that have taken an entity that may come back, and are not waiting to take another."""
        asking = {get.proc for source in self.outlets for get in self._run.running[source.index].get_queue}
        return {each for each, away in self._takers.items() if away and each is not self and each.is_alive} - asking

    def outlet(self, source: Node) -> Node:
        """The node that stands for `get()` on a component. It has room for one entity for each that waits."""
        if source not in self.outlets:
            outlet = self.outlets[source] = self._run.node(self.node.index, f"get() on {source.name}")
            outlet.capacity, outlet.room, outlet.way, outlet.shortcut = 1, 0, Gate(outlet), outlet
            outlet.enter = lambda entity, now: self._hand_over(source, entity, now)
        return self.outlets[source]

    def get(self, store: Any, source: Node) -> Get:
        if (outlet := self.outlets.get(source)) is None:
            raise self._run.error(
                source.name, "its entities follow its route. For get(), give it model.route(component, None)."
            )
        get = Get(store)
        get.withdraw = lambda: setattr(outlet, "room", outlet.room - 1)
        outlet.room += 1
        self._run.handoff.changed(outlet)
        self._run.handoff.settle(self._run.env.now)
        return get

    def _admit(self, entity: Entity, target: Node, now: float) -> None:
        put = self._puts.pop(entity)
        put.resource.put_queue.remove(put)
        put.succeed()

    def _give_up(self, entity: Entity) -> None:
        run, now = self._run, self._run.env.now
        del self._puts[entity]
        entity.ticket = entity.target = None
        run.recorder.write(now, entity.key, Kind.RENEGE, self.node.index)
        run.recorder.write(now, entity.key, Kind.ENTER, self.node.index)
        run.retire(entity, now)

    def _hand_over(self, source: Node, entity: Entity, now: float) -> None:
        get = self._run.running[source.index].get_queue.pop(0)
        get.succeed(entity)
        taker = get.proc or self  # a get() need not be in a process
        entity.node, entity.target = self.node, None
        self._takers.setdefault(taker, 0)
        if self.is_expected:
            entity.target = taker
            self._away += 1
            self._takers[taker] += 1
        elif any(entity.held.values()):
            self._stripped.add(entity.key)
            self._run.release_all(entity, now)
        self._run.retire(entity, now)
