"""A running Queue, Process or Bag as a SimPy Store."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import simpy
from simpy.resources.store import FilterStoreGet, StorePut

from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.running.outside import Outlet, Outside
from simkit.simulation.views import LiveList, Pending, RunningView
from simkit.values.base import brief


class Put(Pending, StorePut):
    pass


class Get(Pending, FilterStoreGet):
    keep: bool


class Store(RunningView, simpy.FilterStore):
    """The user's code can put entities into it, and get them from it. `outlet` is there if its route has None."""

    def __init__(self, running: Running, outside: Outside, outlet: Outlet | None) -> None:
        super().__init__(running.name, running.run)
        self._running, self._outside, self._outlet = running, outside, outlet

    @property
    def count(self) -> int:
        """How many are inside."""
        return self._running.count

    @property
    def is_open(self) -> bool:
        """Whether an entity could enter now."""
        return self._running.is_open

    @property
    def capacity(self) -> float:
        """It is infinite where there is no limit. Set it to a whole number, or None."""
        return self._running.capacity

    @capacity.setter
    def capacity(self, capacity: float | None) -> None:
        self._running.capacity = capacity

    @property
    def items(self) -> LiveList:  # type: ignore[override]
        """Those inside: the ready ones in leaving order, and then the rest."""
        return LiveList(self._items, lambda: self._running.count)

    @property
    def put_queue(self) -> LiveList:  # type: ignore[override]
        """Those who wait to get in."""
        return LiveList(self._put_queue)

    @property
    def get_queue(self) -> LiveList:  # type: ignore[override]
        """The `get`s that wait."""
        return LiveList(lambda: list(self._outlet.gets) if self._outlet else [])

    def __getattr__(self, name: str) -> LiveList:
        """The live lists that only some components have: a Bag's `slots` and `exit_queue`, and `setups`."""
        if name in ("slots", "exit_queue", "setups") and hasattr(self._running, name):
            return LiveList(getattr(self._running, name))
        raise AttributeError(f"The running {type(self._running.description).__name__} has no {name!r}.")

    def put(self, item: Any) -> Put:  # type: ignore[override]
        """An event for when the entity has its place. It waits for room as any other does."""
        if not isinstance(item, Entity):
            raise self.error(f"put was given {brief(item)}. Give it an entity: sim.entity(kind=...).")
        put = Put(self)
        put.item = item
        if item.exists:
            if problem := self._outside.why_not_yours(item):
                raise self.error(f"entity {item.id} cannot be put: {problem}")
            put.withdraw = partial(self._outside.cancel_put, item)
            self._outside.put(item, self._running, put)
        return put

    def get(self, filter: Callable[[Any], bool] | None = None, *, keep: bool = False) -> Get:
        """An event whose value is the next entity ready to leave, or the first that `filter` takes.

        The entity has then left the system, and given back what it held. With `keep`, it stays in the system with what
        it holds until it is `put` somewhere or given to `sim.finish`. The component's route must be None.
        """
        if self._outlet is None:
            raise self.error("its entities follow its route. For get(), give it model.route(component, None).")
        if filter is not None and not callable(filter):
            raise self.error(f"get was given {brief(filter)}. Give it a function of the entity, or keep=True.")
        get: Any = Get(self)
        get.filter, get.keep, get.withdraw = filter, keep, partial(self._outlet.cancel, get)
        if get.proc is not None:
            self.run.bridge.handlers.add(get.proc)
        self._outlet.add(get)
        return get

    def _items(self) -> list[Entity]:
        waiting = self._running.waiting()
        return waiting + sorted(set(self._running.inside).difference(waiting), key=lambda entity: entity.id)

    def _put_queue(self) -> list[Any]:
        puts = {entity: put for entity, put in self._outside.puts.items() if put.resource is self}
        return self.waiting_for(self._running.far_end().places, puts)

    def __repr__(self) -> str:
        return repr(self._running)
