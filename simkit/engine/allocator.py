"""The one piece of code that grants requests and moves entities.

After each event it makes a round of moves. Each turn of the round does the first of these that it can:

1. The entity on the move takes its next step, unless that is shut or needs something contested.
2. The request that was granted last is acted on. An entity that it moves is then on the move.
3. The next entity that the event has made ready is on the move.
4. The best request that can be granted is granted.
5. A follow-up acts: preemption, a change of lanes, an order for stock.

A place that a move frees is granted there and then, if its best request needs nothing else. Lines that have a
dispatching rule are sorted before any choice among requests.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from simkit.engine.calendar import Calendar
from simkit.engine.capacity import Capacity
from simkit.engine.entity import NO_NOTE, Entity
from simkit.engine.follow_up import SORTING, FollowUp
from simkit.engine.heap import Heap, Item, Stack
from simkit.engine.recorder import ENTER, Recorder
from simkit.engine.requests import Gate, Link, Request
from simkit.engine.wait_lists import WaitLists

if TYPE_CHECKING:
    from simkit.engine.component import Running

_LONG_ROUND: Final = 0xFFFF


class Allocator(WaitLists):
    """Makes the rounds of moves. Called outside a round, its methods note what the next one is to do."""

    def __init__(self, calendar: Calendar, recorder: Recorder) -> None:
        super().__init__()
        self.calendar: Final = calendar
        self.recorder: Final = recorder
        self.round: i64 = 0
        self.in_round = False
        self.grants: i64 = 0
        """How many entities have been granted a move."""
        self.follow_ups: Final = Heap()
        self.standing: Final[list[FollowUp]] = []
        """The follow-ups that are called in every round."""
        self.postponed: FollowUp | None = None
        """A follow-up that is to be called again in the next round."""
        self.forced: Gate | None = None
        """While a request is granted by preemption: the gate that was opened for it."""
        self.on_long_round: Callable[[], object] | None = None
        self._contested_in: i64 = -1
        """The latest round in which anything was freed."""
        self._mover: Entity | None = None
        self._mover_is_ready = False
        self._granted: Final = Stack()
        self._deferred: Final = Stack()
        """The requests of movers who wait for the granted moves to be made before they choose."""
        self._ready: Final = Stack()
        self._next_ready: i64 = 0

    def settle(self) -> None:
        """Make every move that is allowed. Called within a round, it leaves that to the round."""
        if not self.in_round:
            self.end_round()

    def begin_round(self) -> None:
        """Put off all moves until `end_round`, so that what an event does is done whole."""
        self.in_round = True

    def end_round(self) -> None:
        self.in_round = True
        if (postponed := self.postponed) is not None:
            self.postponed = None
            postponed.call()
        turns: i64 = 0
        while self._turn():
            turns += 1
            if not turns & _LONG_ROUND and self.on_long_round is not None:
                self.on_long_round()
        self.round += 1
        self.in_round = False

    def _turn(self) -> bool:
        if self._mover_is_ready and self._mover is not None:
            self._go_on(self._mover)
        elif self._granted.size:
            self._mover = None
            cast(Request, self._granted.pop()).on_grant()
        elif self._deferred.size:
            request = cast(Request, self._deferred.pop())
            self._sort_lines()
            if request.position >= 0 and self._is_free(request.link, request):
                self.grant(request)
        elif self._next_ready < self._ready.size:
            self._next_ready += 1
            self._go_on(cast(Entity, self._ready.at(self._next_ready - 1)))
        else:
            self._mover = None
            self._next_ready = self._ready.size = 0
            return self._grant_best() or self._follow_up()
        return True

    # Moving.

    def add_ready(self, entity: Entity) -> None:
        """Note that an entity has become ready to leave its component."""
        if entity is self._mover:
            self._mover_is_ready = True
        else:
            self._ready.push(entity)

    def _go_on(self, entity: Entity) -> None:
        """Move an entity that has just become ready one step on, or else have it wait."""
        self._mover_is_ready = False
        component = entity.component
        if component.onward is not None:
            self.move(entity, component.onward)
            return
        entity.ready_at = self.calendar.now
        if not component.comes_first(entity):
            component.wait(entity)
            return
        link = component.link_for(entity)
        must_defer = not link.is_direct and self._granted.size > 0
        if not must_defer and self._is_free(link):
            self.send(entity, self.reserve(entity, link))
            return
        component.wait(entity)
        if must_defer and entity.request is not None:
            self._deferred.push(entity.request)

    def _is_free(self, link: Link, own: Request | None = None) -> bool:
        """Whether a link is open, and takes nothing that is contested by a request other than the entity's `own`."""
        gate = link.pick()
        if gate is None:
            return False
        if self._contested_in == self.round:
            for demand in gate.demands:
                if demand.capacity.freed_in == self.round:
                    self._sort_lines()
                    if self.is_wanted(demand.capacity, own):
                        return False
        return True

    def reserve(self, entity: Entity, link: Link) -> Running:
        """Take for an entity all that an open link needs, and return the component that it is then to be sent to."""
        gate = link.choose(entity)
        self.grants += 1
        entity.component.on_grant(entity)
        gate.take(entity)
        assert gate.target is not None
        return gate.target

    def send(self, entity: Entity, target: Running) -> None:
        """Move an entity to where it has a reservation, unless that component is to fetch it."""
        if not target.fetches:
            self.move(entity, target)
            return
        source = entity.component
        if not entity.is_waiting:
            source.on_wait(entity)
        source.promote(source.stop_waiting(entity))
        target.fetch(entity)

    def move(self, entity: Entity, target: Running) -> None:
        """Move an entity into a component in which its place is already taken."""
        source, now = entity.component, self.calendar.now
        self._mover = entity
        line = source.stop_waiting(entity)
        source.on_leave(entity)
        if entity.note != NO_NOTE:
            self.recorder.write(now, entity.key, entity.note, source.index)
            entity.note = NO_NOTE
        self.recorder.write(now, entity.key, ENTER, target.index)
        source.unseat(entity)
        target.seat(entity)
        if source.onward is None:
            source.places.vacate()
        source.promote(line)
        target.on_enter(entity)
        if target.onward is None:
            entity.drawn = None

    # Granting.

    def grant(self, request: Request) -> bool:
        """Grant a request whose link is open. Return False if its component first changed its mind on who goes."""
        confirmed = request.confirm()
        if confirmed is not None:
            self.grant_confirmed(confirmed)
        return confirmed is not None

    def grant_confirmed(self, request: Request) -> None:
        request.take()
        self.withdraw(request)
        self._granted.push(request)

    def take_at_once(self, request: Request) -> bool:
        """Have a request take what it asks for if that is free, as an entity on the move would; or else file it."""
        if self._is_free(request.link):
            request.take()
            return True
        self.file(request)
        return False

    def pass_on(self, place: Capacity) -> None:
        """Grant the one free place of a component that was full, or have it contested with all that goes with it."""
        self._sort_lines()
        while (link := self._best_for(place)) is not None:
            gate = link.pick()
            assert gate is not None
            if not gate.is_direct:
                for demand in gate.demands:
                    self.contest(demand.capacity)
                    for other in demand.capacity.overlapping():
                        self.contest(other)
                return
            # Its line may send somebody else first, by another way, and then the place is still free.
            if self.grant(link.first_request) and place.available < 1.0:
                return
        self.offer(place)

    def contest(self, capacity: Capacity) -> None:
        """Offer a capacity. For the rest of this round, those who wait for it get their turn before any mover."""
        if capacity.total < math.inf:
            self._contested_in = capacity.freed_in = self.round
        self.offer(capacity)

    def _sort_lines(self) -> None:
        while self.follow_ups.size and self.follow_ups.first.major == SORTING:
            cast(FollowUp, self.follow_ups.pop()).act()

    def _best_for(self, place: Capacity) -> Link | None:
        best: Link | None = None
        has_retired = False
        for each in place.links:
            link = cast(Link, each)
            has_retired |= link.is_retired
            if link.listed_in is not None and (best is None or link.precedes(best)):
                gate = link.pick()
                if gate is not None and gate.place is place:
                    best = link
        if has_retired:
            place.links = vec[Item]([each for each in place.links if not cast(Link, each).is_retired])
        return best

    def _grant_best(self) -> bool:
        self._sort_lines()
        while (link := self.best_open()) is not None:
            if self.grant(link.first_request):
                return True
        return False

    def _follow_up(self) -> bool:
        while self.follow_ups.size:
            follow_up = cast(FollowUp, self.follow_ups.pop())
            if follow_up.act():
                follow_up.call()
                return True
            if self.has_offers():
                return True
        return len(self.standing) > 0 and any(follow_up.act() for follow_up in self.standing)
