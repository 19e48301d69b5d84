"""A running Resource as SimPy's, and a running Stock as a SimPy Container."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import simpy
from simpy.resources.container import ContainerGet, ContainerPut
from simpy.resources.resource import Request

from simkit.clock.notation import is_number
from simkit.engine.capacity import SEIZED, Capacity, Claim, give_back
from simkit.engine.entity import Entity
from simkit.engine.needs import rounded
from simkit.engine.requests import Variants
from simkit.engine.resources import Pool
from simkit.engine.run import Run
from simkit.running.outside import UsersRequest
from simkit.running.stock import Level
from simkit.simulation.views import EntityRequest, LiveList, Pending, RunningView
from simkit.values.base import brief, plain


class Turn(Pending, Request):  # type: ignore[misc]
    claiming: UsersRequest


class AmountPut(Pending, ContainerPut):
    pass


class AmountGet(Pending, ContainerGet):
    pass


class _Supply(RunningView):
    """The user's own requests wait in the same order as entities do."""

    def __init__(self, name: str, run: Run) -> None:
        super().__init__(name, run)
        self._gates = Variants()
        self._waiting: dict[Entity, Any] = {}

    def _ask(self, event: Any, claim: Claim, priority: float, on_end: Callable[[bool], object]) -> Any:
        """File a request for an event. `on_end` is told whether it was granted, as against cancelled."""
        allocator = self.run.allocator
        self.run.calendar.catch_up()
        asker = self.run.nobody(priority)

        def end(is_granted: bool) -> None:
            allocator.withdraw(event.claiming)
            del self._waiting[asker]
            on_end(is_granted)
            if is_granted:
                event.succeed()

        event.claiming = UsersRequest(asker, self._gates.gate(None, None, [claim]), lambda: end(True))
        event.withdraw, asker.ready_order = lambda: end(False), event.claiming.order
        self._waiting[asker] = event
        allocator.file(event.claiming)
        allocator.settle()
        return event

    def _queue(self, capacity: Capacity) -> LiveList:
        def own() -> dict[Entity, Any]:
            return {asker: each for asker, each in self._waiting.items() if capacity in each.claiming.link.capacities()}

        return LiveList(lambda: self.waiting_for(capacity, own()))


class Resource(_Supply, simpy.Resource):
    def __init__(self, pool: Pool, run: Run) -> None:
        super().__init__(pool.name, run)
        self._pool = pool
        self._granted: dict[Entity, Turn] = {}
        self.users: Any = LiveList(self._users, lambda: self.count)
        """Who has each unit that is in use."""
        self.queue: Any = self._queue(pool)
        self.put_queue: Any = self.queue
        self.get_queue = []

    @property
    def count(self) -> int:
        """How many units are in use."""
        return int(self._pool.used)

    @property
    def is_open(self) -> bool:
        """Whether a unit is free."""
        return self._pool.available >= 1

    @property
    def capacity(self) -> float:
        """It is infinite where there is no limit. Set it to a whole number, or None."""
        return self._pool.total if self._pool.total == math.inf else int(self._pool.total)

    @capacity.setter
    def capacity(self, capacity: float | None) -> None:
        self.run.shifts.set_by_code(self._pool, capacity)

    def request(self, priority: float = 0) -> Any:
        """An event for when one unit is granted. Use it in a `with` block, or pass it to `release`."""
        if not (isinstance(plain(priority), bool) or is_number(priority)) or math.isnan(priority):
            raise self.error(f"request() was given priority={brief(priority)}. Give a number.")
        turn: Any = Turn(self)
        turn.priority = priority

        def on_end(is_granted: bool) -> None:
            if is_granted:
                self._granted[turn.claiming.entity], turn.usage_since = turn, self.env.now

        return self._ask(turn, Claim(self._pool, 1.0), float(priority), on_end)

    def release(self, request: Any) -> Any:
        """Give back the unit of a granted request."""
        if isinstance(request, EntityRequest):
            raise self.error("an entity's units cannot be released by code. Send it through a Release.")
        if isinstance(request, Turn) and (asker := request.claiming.entity) in self._granted:
            del self._granted[asker]
            self.run.calendar.catch_up()
            give_back(asker, SEIZED)
            self.run.allocator.settle()
        return self.env.event().succeed()

    def _users(self) -> list[Any]:
        holds = self._pool.held()
        return [self._granted.get(hold.entity) or EntityRequest.of(hold.entity, hold.since) for hold in holds]


class Container(_Supply, simpy.Container):
    def __init__(self, level: Level) -> None:
        super().__init__(level.name, level.run)
        self._stock = level
        self.put_queue: Any = self._queue(level.room)
        self.get_queue: Any = self._queue(level)

    @property
    def level(self) -> float:
        """How much it has."""
        return self._stock.total

    count = level

    @property
    def capacity(self) -> float:
        """The most that it can hold."""
        return self._stock.limit

    def put(self, amount: float) -> Any:  # type: ignore[override]
        """An event for when there has been room for the whole amount, and it is in."""
        put = AmountPut(self)
        put.amount = amount = self._checked("put", amount)
        return self._ask(put, Claim(self._stock.room, amount), 0.0, bool)

    def get(self, amount: float) -> Any:  # type: ignore[override]
        """An event for when the whole amount has been taken."""
        get = AmountGet(self)
        get.amount = amount = self._checked("get", amount)
        self._stock.note_demand(amount)
        return self._ask(get, Claim(self._stock, amount), 0.0, lambda _: self._stock.note_demand(-amount))

    def _checked(self, call: str, amount: Any) -> float:
        if not is_number(amount) or not 0 < amount <= self._stock.limit or amount == math.inf:
            raise self.error(f"{call} was given {brief(amount)}. Give an amount above 0, and within its capacity.")
        return rounded(float(amount))
