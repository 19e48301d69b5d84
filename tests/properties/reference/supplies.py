"""Entities, values, and what entities compete for."""

import math
from collections import Counter
from itertools import count
from typing import Any, NamedTuple

import simkit as sk
from simkit.log import Kind, StockEvent

CAPACITY, START, WORK, INTERRUPTION, OVERFLOW, PATIENCE, ARRIVAL, REVIEW, END = range(9)
"""The order of events within an instant. At START, the user's generators begin."""


def exact(number):
    return round(number, 9)


class Entity:
    """An entity, a batch, a Fork's copy or a crew. `ids` has the number and the copy of each one that it stands for."""

    def __init__(self, ids, attributes=(), priority=0):
        self.ids, self.attributes, self.priority = ids, dict(attributes), priority
        self.part = self.family = self.note = self.in_line = self.waiting = self.route = self.patience = None
        self.members, self.holds, self.wants, self.drawn = [], [], [], {}
        self.asks = self.is_granted = False
        self.ready_at = self.units_come = 0

    def __getitem__(self, name):
        return self.attributes[name]

    def likeness(self):
        return Entity(list(self.ids), self.attributes, self.priority)

    def set(self, name, value):
        self.attributes[name] = value
        for member in self.members:
            member.set(name, value)

    def once(self, key, draw):
        """What is drawn once for its next move."""
        if key not in self.drawn:
            self.drawn[key] = draw()
        return self.drawn[key]


class Values:
    """Draws values. Each `owner` has its own turn in a Cycle."""

    def __init__(self, world):
        self.world, self.turns = world, Counter()

    def __call__(self, value, entity, *owner):
        if isinstance(value, sk.Cycle):
            self.turns[id(value), owner] += 1
            return self(value.values[(self.turns[id(value), owner] - 1) % len(value.values)], entity, *owner)
        if isinstance(value, sk.By):
            return self(value.cases[entity[value.attributes[0]]], entity, *owner)
        if isinstance(value, sk.Attribute):
            return entity[value.name]
        return value(entity, self.world) if callable(value) else value


class Claim(NamedTuple):
    """An amount of a supply. `purpose` is "seized", "step", or the component that needs it."""

    supply: Any
    amount: float
    purpose: Any = None
    at: Any = None


class Hold:
    """One unit of a Resource that an entity has."""

    def __init__(self, claim, pool, unit):
        self.claim, self.pool, self.unit = claim, pool, unit


class Supply:
    """Places, unless a subclass says otherwise."""

    runs_out = False

    def __init__(self, world, total=math.inf):
        self.world, self.total, self.used, self.pools = world, total, 0, (self,)

    @property
    def free(self):
        return self.total - self.used

    def grant(self, claim, entity):
        self.used += claim.amount

    def give(self, amount=1):
        self.used -= amount
        self.world.mark_freed(self)

    def resize(self, total):
        if total > self.total:
            self.world.mark_freed(self, total)
        self.total = total


class Pool(Supply):
    def __init__(self, world, resource):
        super().__init__(world)
        self.resource, self.name = resource, resource.name
        self.where, self.arrives, self.busy = {}, {}, set()

    def grant(self, claim, entity):
        for _ in range(claim.amount):
            self.grant_unit(claim, entity)

    def grant_unit(self, claim, entity):
        self.used += 1
        self.world.write(entity, Kind.TAKE, self.name)
        unit = None
        if self.resource.travel:
            at = entity.once(("at", claim.purpose), lambda: self.world.draw(claim.at, entity, claim.purpose, "at"))
            entity.drawn.pop(("at", "step"), None)
            free = [unit for unit in range(self.total) if unit not in self.busy]
            self.busy.add(unit := min(free, key=lambda unit: self.time(unit, at)))
            entity.units_come = max(entity.units_come, self.travel(unit, at, entity, False))
        entity.holds.append(Hold(claim, self, unit))

    def take_back(self, hold, entity):
        self.busy.discard(hold.unit)
        self.world.write(entity, Kind.GIVE, self.name)
        self.give()

    def time(self, unit, destination):
        return self.resource.travel.get((self.where.get(unit, self.resource.home), destination), 0)

    def travel(self, unit, destination, entity, is_loaded):
        world, origin = self.world, self.where.get(unit, self.resource.home)
        start = max(world.now, self.arrives.get(unit, 0))
        self.arrives[unit] = end = exact(start + self.time(unit, destination))
        self.where[unit] = destination
        number = max(entity.ids[0][0], -1)
        world.trips.append((start, end, len(world.rows), self.name, unit, number, origin, destination, is_loaded))
        return end


class Team:
    """One unit of the first of several Resources that has one free."""

    runs_out = False

    def __init__(self, pools):
        self.pools = pools

    @property
    def total(self):
        return sum(pool.total for pool in self.pools)

    def grant(self, claim, entity):
        for _ in range(claim.amount):
            next(pool for pool in self.pools if pool.free >= 1).grant_unit(claim, entity)


class Parts(Supply):
    """Those who wait in a Queue, to a Process that consumes them."""

    runs_out = True

    def __init__(self, world, queue):
        super().__init__(world, 0)
        self.queue = queue

    def waiting(self):
        return [each for each in self.world.parts[self.queue].inside if each.waiting and not each.is_granted]

    @property
    def free(self):
        return len(self.waiting())

    def grant(self, claim, entity):
        queue = self.world.parts[self.queue]
        for _ in range(claim.amount):
            part = min(self.waiting(), key=queue.rank_afresh)
            queue.stop_waiting(part)
            self.world.write(part, Kind.USE, claim.purpose.name)
            give_back_seized(part)
            queue.inside.remove(part)
            queue.places.give()
            queue.promote()


class Stock(Supply):
    """Its `total` is its level."""

    runs_out = True

    def __init__(self, world, stock):
        super().__init__(world, 0)
        self.stock, self.name, self.on_order, self.watches = stock, stock.name, 0, False
        self.room = Supply(world, 0)
        self.reorders = stock.reorder_at is not None or stock.review is not None
        self.change(StockEvent.INITIAL, stock.initial, None)
        if self.reorders:
            self.reviews, self.number = count(1), len(world.supplies)
            world.at(0, REVIEW, self.review, self.number)

    def change(self, event, amount, entity):
        self.resize(exact(self.total + (-amount if event == StockEvent.GET else amount)))
        self.room.resize(exact((math.inf if self.stock.capacity is None else self.stock.capacity) - self.total))
        self.write(event, amount, entity)

    def write(self, event, amount, entity):
        world, number = self.world, -1 if entity is None else entity.ids[0][0]
        world.stock.append((world.now, len(world.rows), self.name, event, number, amount, self.total))

    def grant(self, claim, entity):
        self.change(StockEvent.GET, claim.amount, entity)

    def put(self, amount, entity):
        """Put in as much as there is room for, and say how much that was."""
        self.change(StockEvent.PUT, amount := min(amount, self.room.free), entity)
        return amount

    def review(self):
        self.order()
        if self.stock.review is None:
            self.watches = True
        else:
            self.world.at(next(self.reviews) * self.stock.review, REVIEW, self.review, self.number)

    def order(self):
        stock, world = self.stock, self.world
        asked = sum(part.asked_of(self) for part in world.parts.values())
        position = exact(self.total + self.on_order - asked)
        if (stock.reorder_at is not None and position > stock.reorder_at) or (world.draining and not asked):
            return
        amount = stock.quantity or exact(stock.up_to - position)
        while stock.quantity and stock.reorder_at is not None and exact(position + amount) <= stock.reorder_at:
            amount = exact(amount + stock.quantity)
        if amount > 0:
            self.on_order = exact(self.on_order + amount)
            self.write(StockEvent.ORDER, amount, None)
            world.at(world.now + world.draw(stock.lead_time, None, self), CAPACITY, lambda: world.deliver(self, amount))

    def receive(self, amount):
        amount = self.put(amount, None)
        self.on_order = exact(self.on_order - amount)
        return amount


def give_back(entity, *purposes):
    for purpose in purposes:
        for hold in [each for each in entity.holds if each.claim.purpose == purpose]:
            entity.holds.remove(hold)
            hold.pool.take_back(hold, entity)


def give_back_seized(entity):
    give_back(entity, "seized")
    for member in entity.members:
        give_back_seized(member)


def set_against(claims, holds):
    """What is still to be had of some claims, given these units, and the units that no claim took."""
    missing, spare = [], list(holds)
    for claim in claims:
        fitting = [hold for hold in spare if hold.pool in claim.supply.pools][: claim.amount]
        spare = [hold for hold in spare if hold not in fitting]
        if len(fitting) < claim.amount:
            missing.append(claim._replace(amount=claim.amount - len(fitting)))
    return missing, spare
