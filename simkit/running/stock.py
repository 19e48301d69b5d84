"""What a Process uses up and makes, in a run: a Stock's level and its orders, and the parts in a Queue."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final

from simkit.engine.calendar import CAPACITY, REVIEW, Call, Event
from simkit.engine.capacity import Capacity, Claim
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.follow_up import REORDERING, FollowUp
from simkit.engine.needs import rounded
from simkit.engine.requests import Claiming, Gate, Link
from simkit.engine.run import Run
from simkit.engine.shifts import settle_last
from simkit.engine.waiting import WaitListener
from simkit.log import StockEvent
from simkit.values import is_continuous

_ANY_ROOM: Final = 1e-9
_SLACK: Final = 1e-6
"""The most by which a level may miss an amount and yet be that amount, as after 16 seventeenths have gone."""
_INITIAL: Final = int(StockEvent.INITIAL)
_GET: Final = int(StockEvent.GET)
_PUT: Final = int(StockEvent.PUT)
_ORDER: Final = int(StockEvent.ORDER)


class PartSupply(Capacity):
    """The entities that wait in a Queue, as a supply. Each claim uses them up from the front."""

    def __init__(self, queue: Running) -> None:
        super().__init__(queue.name, queue.allocator, 0.0)
        self._queue = queue
        self.replenishers = [queue]
        queue.listen(_PartCounter(self))

    def most(self) -> float:
        return self._queue.places.most()

    def grant(self, claim: Claim, entity: Entity) -> None:
        queue = self._queue
        for _ in range(int(claim.amount)):
            queue.consume(queue.first_waiting(), queue.run.components[claim.purpose])


class _PartCounter(WaitListener):
    def __init__(self, parts: PartSupply) -> None:
        self._parts = parts

    def on_wait(self, entity: Entity) -> None:
        self._parts.resize(self._parts.total + 1)

    def on_wait_over(self, entity: Entity) -> None:
        self._parts.resize(self._parts.total - 1)


class Level(Capacity):
    """A Stock. Its total is its level, and `room` is what more it can hold. `used` is below 0 by its slack."""

    def __init__(self, stock: Any, run: Run, index: int) -> None:
        super().__init__(stock.name, run.allocator, 0.0)
        self.run = run
        self.index = index
        self.replenishers = []
        self.limit = math.inf if stock.capacity is None else float(stock.capacity)
        self.room = Room(self)
        self.way_in: Link = Gate(None, None, [Claim(self.room, _ANY_ROOM)])
        self.orders = None if stock.reorder_at is None and stock.review is None else Orders(self, stock)
        self.change(_INITIAL, rounded(float(stock.initial)), run.recorder.nobody())

    def most(self) -> float:
        return self.limit

    def may_grow(self) -> bool:
        return self.orders is not None or self.run.has_user_code()

    def grant(self, claim: Claim, entity: Entity) -> None:
        self.change(_GET, claim.amount, entity.key)

    def change(self, event: int, amount: float, key: int) -> None:
        level = rounded(self.total - amount if event == _GET else self.total + amount)
        if event == _GET and level <= -self.used:
            level = 0.0
        self.used = -min(_SLACK, level * 1e-4)
        self.allocator.recorder.write_stock(self.allocator.calendar.now, self.index, event, key, amount, level)
        self.resize(level)
        self.room.resize(rounded(self.limit - level))
        self.note_demand(0.0)

    def note_demand(self, amount: float) -> None:
        """Note that those who wait for it ask for so much more."""
        if self.orders is not None:
            self.orders.note_demand(amount)


class Room(Capacity):
    def __init__(self, level: Level) -> None:
        super().__init__(f"room in {level.name}", level.allocator, 0.0)
        self.level = level
        self.replenishers = []

    def most(self) -> float:
        return self.level.limit

    def may_grow(self) -> bool:
        return self.level.run.has_user_code()

    def grant(self, claim: Claim, entity: Entity) -> None:
        self.level.change(_PUT, claim.amount, entity.key)


class Output(Claiming):
    """An amount that is put somewhere bit by bit, as there is room. `on_done` is called when all of it is in."""

    def __init__(self, entity: Entity, link: Link, amount: float, on_done: Callable[[Output], object]) -> None:
        super().__init__(entity, link, entity.component.calendar.next_serial())
        self.left = amount
        self._on_done = on_done

    def on_grant(self) -> None:
        while self.left > 0:
            if not self.entity.component.allocator.take_at_once(self):
                return
        self._on_done(self)


class StockOutput(Output):
    def __init__(self, entity: Entity, level: Level, amount: float, on_done: Callable[[Output], object]) -> None:
        super().__init__(entity, level.way_in, amount, on_done)
        self._level = level

    def take(self) -> None:
        amount = min(self.left, self._level.room.available)
        self.left = rounded(self.left - amount)
        self._level.change(_PUT, amount, self.entity.key)


class Orders(FollowUp):
    """A Stock's rule for reordering. Without a review, it looks at the end of each round that has changed anything."""

    def __init__(self, level: Level, stock: Any) -> None:
        super().__init__(level.allocator, REORDERING)
        self._level = level
        self._reorder_at = math.inf if stock.reorder_at is None else float(stock.reorder_at)
        self._up_to = math.nan if stock.up_to is None else float(stock.up_to)
        self._quantity = 0.0 if stock.quantity is None else float(stock.quantity)
        self._review = 0.0 if stock.review is None else float(level.run.clock.length(stock.review))
        self._lead_time = level.run.bind(stock.lead_time, level.name, "lead_time", "time")
        self._exact = not is_continuous(stock.lead_time)
        self._on_order = 0.0
        self._asked = 0.0
        self._supplier: Entity | None = None
        self._next_review = Call(self._look)
        self.allocator.calendar.schedule(self._next_review, 0.0, REVIEW, level.index)

    def note_demand(self, amount: float) -> None:
        self._asked = rounded(self._asked + amount)
        if not self._review and not self._next_review.is_scheduled:
            self.call()

    def act(self) -> bool:
        level, calendar = self._level, self.allocator.calendar
        position = rounded(level.total + self._on_order - self._asked)
        if position > self._reorder_at or (level.run.draining and not self._asked):
            return False
        if not self._quantity:
            amount = rounded(self._up_to - position)
        else:
            lots = (
                0
                if self._reorder_at == math.inf
                else math.floor(rounded((self._reorder_at - position) / self._quantity))
            )
            amount = rounded((lots + 1) * self._quantity)
        if amount > 0:
            self._on_order += amount
            key = self.supplier().key
            level.allocator.recorder.write_stock(calendar.now, level.index, _ORDER, key, amount, level.total)
            due = calendar.after(calendar.now, self._lead_time.number(None), self._exact)
            calendar.schedule(_Delivery(self, level, amount), due, CAPACITY, calendar.next_serial())
        return False

    def supplier(self) -> Entity:
        """Who brings its deliveries, which go ahead of all else that waits for room."""
        if self._supplier is None:
            self._supplier = self._level.run.nobody(-math.inf)
        return self._supplier

    def note_delivered(self, amount: float) -> None:
        self._on_order = rounded(self._on_order - amount)

    def _look(self) -> None:
        calendar = self.allocator.calendar
        self.act()
        if self._review:
            calendar.schedule(
                self._next_review, calendar.after(calendar.now, self._review, True), REVIEW, self._level.index
            )


class _Delivered(StockOutput):
    def __init__(self, orders: Orders, level: Level, amount: float) -> None:
        super().__init__(orders.supplier(), level, amount, id)
        self._orders = orders

    def take(self) -> None:
        left = self.left
        super().take()
        self._orders.note_delivered(left - self.left)


class _Delivery(Event):
    def __init__(self, orders: Orders, level: Level, amount: float) -> None:
        super().__init__()
        self._orders = orders
        self._level = level
        self._amount = amount

    def is_for_entity(self) -> bool:
        return self._level.blocked.size > 0

    def fire(self) -> None:
        self._level.allocator.file(_Delivered(self._orders, self._level, self._amount))
        settle_last(self._level.allocator, CAPACITY)


class Backorders(WaitListener):
    """Tells the Stocks that reorder what those who wait in one component ask of them."""

    def __init__(self) -> None:
        self._claims: dict[Entity, list[Claim]] = {}

    def on_wait(self, entity: Entity) -> None:
        self.on_ask(entity, Running.link_for(entity.component, entity))  # by its route, even while that is closed

    def on_ask(self, entity: Entity, link: Link) -> None:
        _note(self._claims.get(entity, []), -1.0)
        self._claims[entity] = claims = _awaited(link)
        _note(claims, 1.0)

    def on_wait_over(self, entity: Entity) -> None:
        _note(self._claims.pop(entity), -1.0)


def _awaited(link: Link) -> list[Claim]:
    """The stock that every way through a link takes; or where each takes some other, that of the first."""
    claims, gates = _of_stock(link), link.gates()
    return _of_stock(gates[0]) if not claims and gates and all(_of_stock(gate) for gate in gates) else claims


def _of_stock(link: Link) -> list[Claim]:
    return [claim for claim in link.common if isinstance(claim.capacity, Level)]


def _note(claims: list[Claim], sign: float) -> None:
    for claim in claims:
        if isinstance(claim.capacity, Level):
            claim.capacity.note_demand(sign * claim.amount)
