"""What entities compete for: a component's places, a Resource's units, a Stock's level."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Final

from librt.vecs import vec
from mypy_extensions import i64, mypyc_attr

from simkit.engine.heap import Heap, Item

if TYPE_CHECKING:
    from simkit.engine.allocator import Allocator
    from simkit.engine.component import Running
    from simkit.engine.draws import Draw
    from simkit.engine.entity import Entity
    from simkit.engine.shifts import Staffing

# Why a unit is held, where it is not for the `needs` of the component of that index.
SEIZED: Final = -1
FOR_A_STEP: Final = -2


class Observer:
    """Is told of changes in the one capacity that it has been given to `observe`."""

    next_observer: Observer | None = None

    def on_change(self, capacity: Capacity, gain: float) -> None:
        """Called when what is available has changed by `gain`, or with 0 when those who may be displaced have."""

    def on_resize(self, capacity: Capacity) -> None:
        """Called when the total has changed, before `on_change`."""


class Capacity(Item):
    """An amount that can be taken and given back. Only its own methods change it, and they tell all concerned."""

    def __init__(self, name: str, allocator: Allocator, total: float = math.inf) -> None:
        self.name = name
        self.allocator: Final = allocator
        self.total = total
        self.used = 0.0
        """How much is taken or reserved. It is more than the total for a while after that has fallen."""
        self._first_observer: Observer | None = None
        self._last_observer: Observer | None = None
        self.wholes: list[Capacity] = []
        """The capacities of which it is one of the `parts`."""
        self.staffing: Staffing | None = None
        """What sets its total, where a schedule or the user's code may."""
        self.replenishers: list[Running] | None = None
        """For what is used up and never given back: the components that an entity must reach for there to be more."""

        # The allocator keeps these.
        self.links = vec[Item]()
        """The Links that lead into it, where it is a component's places."""
        self.blocked: Final = Heap()
        """The links whose requests wait for more of it."""
        self.is_offered = False
        self.freed_in: i64 = -1
        """The latest round of moves in which it was contested."""
        self.holders: Heap | None = None
        """The work that may be displaced to free some of it, the worst first. None where there never is any."""

    @property
    def available(self) -> float:
        return self.total - self.used

    def observe(self, observer: Observer) -> None:
        if self._last_observer is None:
            self._first_observer = observer
        else:
            self._last_observer.next_observer = observer
        self._last_observer = observer

    def observers(self) -> list[Observer]:
        found, observer = [], self._first_observer
        while observer is not None:
            found.append(observer)
            observer = observer.next_observer
        return found

    def take(self, amount: float) -> None:
        self.used += amount
        self.announce(-amount)

    def give(self, amount: float) -> None:
        self.used -= amount
        self.announce(amount)
        self.allocator.contest(self)

    def vacate(self) -> None:
        """Give back the place of an entity that has moved on."""
        self.used -= 1.0
        self.announce(1.0)
        if self.available == 1.0:
            self.allocator.pass_on(self)
        elif self.holders is not None:  # with one fewer inside, displacing another may now make room
            self.allocator.offer(self)

    def resize(self, total: float) -> None:
        if total != self.total:
            gain = total - self.total
            self.total = total
            for observer in self.observers():
                observer.on_resize(self)
            self.announce(gain)
            if gain > 0:
                self.allocator.contest(self)

    def announce(self, gain: float) -> None:
        observer = self._first_observer
        while observer is not None:
            observer.on_change(self, gain)
            observer = observer.next_observer

    def grant(self, claim: Claim, entity: Entity) -> None:
        """Hand an entity what it has claimed."""
        self.take(claim.amount)

    def take_back(self, hold: Hold, key: i64) -> None:
        """Take back one unit from the entity of that key."""
        self.give(1.0)

    def parts(self) -> list[Capacity]:
        """The capacities that its units come from."""
        return [self]

    def overlapping(self) -> list[Capacity]:
        """The other capacities through which its units can be taken."""
        return self.wholes

    def is_closed(self, amount: float) -> bool:
        """Whether an amount is more than it has on offer, as against being in use or used up."""
        return self.total < amount and self.replenishers is None

    def most(self) -> float:
        """The most that it can ever offer at once, as far as is known."""
        return sum([part.total if part.staffing is None else part.staffing.most() for part in self.parts()])

    def may_grow(self) -> bool:
        """Whether more of it may come, other than by its schedule or from its `replenishers`."""
        return False


class Claim:
    """An amount of a capacity that is asked for. `purpose` says when the units go back, and `at` where they go."""

    def __init__(self, capacity: Capacity, amount: float, purpose: i64 = SEIZED, at: Draw | None = None) -> None:
        self.capacity = capacity
        self.amount = amount
        self.purpose = purpose
        self.at = at

    def of(self, amount: float) -> Claim:
        """The same claim for another amount."""
        return Claim(self.capacity, amount, self.purpose, self.at)


@mypyc_attr(free_list_len=1)
class Hold(Item):
    """One unit of a Resource, which an entity got by a claim. `unit` is its number, where units are told apart."""

    def __init__(self, claim: Claim, capacity: Capacity, entity: Entity, unit: i64 = -1) -> None:
        self.claim: Final = claim
        self.capacity = capacity
        self.entity = entity
        self.since = capacity.allocator.calendar.now
        self.unit = unit
        self.seat: i64 = 0
        """Its index in its pool's stack of them."""


def give_back(entity: Entity, purpose: i64) -> None:
    """Give back the units that an entity holds for a purpose."""
    holds = entity.holds
    if holds is not None:
        entity.holds = None
        for hold in holds:
            if hold.claim.purpose == purpose:
                hold.capacity.take_back(hold, entity.key)
            else:
                entity.hold(hold)
