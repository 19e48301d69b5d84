"""Entities in the hands of the user's own SimPy code: `put`, `get` and `request`, through the same hand-off."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

import simpy
from simpy.resources.resource import Request
from simpy.resources.store import StoreGet, StorePut

from simkit.engine.entity import Entity, new_entity
from simkit.engine.events import delay_of
from simkit.engine.node import Gate, Node
from simkit.errors import RunError, SimkitError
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
    key: int


class Outside:
    """The log's pseudo-part for the user's code, with the doors between it and the model."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.node = run.node(run.blueprint.outside, "your own code")
        self.node.leave, self.node.decide = self._admit, lambda entity: entity.target
        self._puts: dict[Entity, Put] = {}
        self.outlets: dict[Node, Node] = {}
        self._new: set[Entity] = set()
        self.has_taken = False

    def create(self, attributes: dict[str, Any]) -> Entity:
        run = self._run
        entity = new_entity(run.created, run.env.now, self.node)
        run.created += 1
        run.handoff.gone += 1  # it is not in the model until it is put
        run.recorder.write(entity.created, entity.key, Kind.ENTER, self.node.index)
        for name, value in attributes.items():
            entity[name] = value
        self._new.add(entity)
        return entity

    def put(self, store: Any, target: Node, entity: Any) -> Put:
        run, now = self._run, self._run.env.now
        if not isinstance(entity, Entity):
            raise self._error(target, f"put was given {brief(entity)}. Give it an entity: sim.entity(kind=...).")
        if entity.node is not self.node or entity in self._puts:
            raise self._error(target, f"entity {entity.id} is not yours to put. Put a new one, or one from get().")
        put = Put(store, entity)
        if run.over or (run.end is not None and entity in self._new):
            return put
        run.end = None
        self._new.discard(entity)
        self._puts[entity], put.withdraw = put, lambda: self._give_up(entity)
        run.handoff.gone -= len(run.recorder.members(entity.key))
        entity.target = target
        run.handoff.wait(entity, now)
        run.handoff.settle(now)
        return put

    def outlet(self, source: Node) -> Node:
        """The node that stands for `get()` on a component. It has room for one entity for each that waits."""
        if source not in self.outlets:
            outlet = self.outlets[source] = self._run.node(self.node.index, f"get() on {source.name}")
            outlet.capacity, outlet.room, outlet.way, outlet.shortcut = 1, 0, Gate(outlet), outlet
            outlet.enter = lambda entity, now: self._hand_over(source, entity, now)
        return self.outlets[source]

    def get(self, store: Any, source: Node) -> Get:
        if (outlet := self.outlets.get(source)) is None:
            raise self._error(source, "its entities follow its route. For get(), give it model.route(component, None).")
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
        entity.ticket = None
        run.recorder.write(now, entity.key, Kind.RENEGE, self.node.index)
        run.recorder.write(now, entity.key, Kind.ENTER, self.node.index)
        run.retire(entity, now)

    def _hand_over(self, source: Node, entity: Entity, now: float) -> None:
        entity.node, self.has_taken = self.node, True
        self._run.running[source.index].get_queue.pop(0).succeed(entity)
        self._run.release_all(entity, now)
        self._run.retire(entity, now)

    def _error(self, node: Node, problem: str) -> RunError:
        return RunError(f"In {node.name!r}, at {self._run.clock.describe(self._run.env.now)}: {problem}")


def supervise(
    start: Callable[[], Any], complain: Callable[[str], RunError], *, must_end: bool
) -> Generator[simpy.Event, Any, None]:
    """Run a user's SimPy generator, and turn whatever goes wrong in it into the error that `complain` words."""
    try:
        generator = start()
        if not isinstance(generator, Generator):
            raise complain("the function must be a SimPy generator. Have it yield, as in `yield sim.env.timeout(5)`.")
        event = next(generator)
        while True:
            if not isinstance(event, simpy.Event):
                raise complain(f"the function yielded {brief(event)}. Yield an event, such as sim.env.timeout(5).")
            if math.isnan(delay := delay_of(event)) or (must_end and delay == math.inf):
                raise complain(f"the function waits for a time of {delay}. Give a finite number, 0 or more.")
            try:
                value = yield event
            except Exception as error:
                event = generator.throw(error)
            else:
                event = generator.send(value)
    except StopIteration:
        return
    except SimkitError:
        raise
    except Exception as error:
        raise complain(f"the function raised {type(error).__name__}: {error}") from error
