"""Tickets, and who is granted room and resources. A grant is only noted here; the hand-off then makes the move."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.node import SHUT, Gate, Link, Node, Pool, Units, Way, best_ticket
from simkit.engine.recorder import Recorder
from simkit.engine.waitlists import Waitlist

GRANTED: Any = ("granted",)
"""The ticket of an entity that has been given its room, and is about to move."""


class TicketOffice:
    """The half of the hand-off that keeps its work lists, and never moves anyone."""

    __slots__ = ("called", "contenders", "more_to_do", "moves", "retries", "rows", "stirred")

    def __init__(self, recorder: Recorder) -> None:
        self.rows = recorder.rows
        self.moves: deque[Entity] = deque()  # a list is reallocated each time that it empties
        self.retries: deque[Way] = deque()
        self.stirred: set[Node | Pool] = set()
        """Doors and pools with room that is yet to be handed out. Nobody takes a shortcut to these."""
        self.contenders: dict[Way, None] = {}
        self.called: dict[Waitlist, None] = {}
        """Those of the stirred pools. The first open way of each contends too."""
        self.more_to_do = False
        """False only if every work list but `moves` is empty, which spares the usual move a look at each."""

    def offer(self, entity: Entity, now: float, first: bool = False) -> None:
        """File a ticket for where the route sends an entity that is free to leave."""
        node = entity.node
        target = node.next
        if target is None:
            target = entity.decision = entity.decision or node.decide(entity)
            if node.divert is not None:
                target = node.divert(target)
        entity.target = target
        entity.since = now
        way = target.way
        entity.ticket = ticket = (entity.priority, entity.order, entity)
        heappush(way.waiting, ticket)
        if (door := target.shortcut).room > 0 or (door is SHUT and way.peek() is not None):
            self.more_to_do = True
            if first:
                self.retries.appendleft(way)
            else:
                self.retries.append(way)
        elif way.on_miss is not None:
            way.on_miss()

    def retry(self, ways: Iterable[Way]) -> None:
        """Have another look at ways that may have opened."""
        self.retries += ways
        self.more_to_do = True

    def refile(self, entity: Entity, now: float) -> None:
        """Offer a waiting entity afresh, unless it is about to move."""
        if entity.ticket is not GRANTED:
            self.offer(entity, now)

    def ask(self, entity: Entity, action: Node, order: int, now: float) -> None:
        """File a ticket for an action's gate, without moving."""
        entity.target, entity.order, entity.since = action, order, now
        entity.ticket = ticket = (entity.priority, order, entity)
        heappush(action.way.waiting, ticket)
        self.retry((action.way,))

    def send(self, entity: Entity, target: Node, now: float) -> None:
        """Send a waiting entity to a node that is open, instead of where it was going."""
        self._take(entity, target.way, now)
        entity.ticket, entity.target = GRANTED, target
        self.moves.append(entity)

    def _opened(self, door: Node, now: float) -> None:
        """Grant the one place of a door that was full."""
        for chooser, bit in door.on_opening:
            chooser.maybe_open |= bit
        for way in door.ways:
            if way.waiting:
                break
        else:
            return
        if door.late or self.stirred:
            self._stir(door)
            for way in door.ways:  # so that the one who freed the place cannot take what its waiters need with it
                self.stirred.update(way.wants)
        else:
            while door.room > 0 and self._grant_best(door.ways, now):
                pass

    def changed(self, supply: Node | Pool) -> None:
        """Hand out, one by one, whatever room a door or a pool now has."""
        if isinstance(supply, Node):
            for notice, link in supply.watchers:
                notice(link)
            for chooser, bit in supply.on_opening:
                chooser.maybe_open |= bit
            if not supply.watched:
                self.retry(supply.ways)
                return
        else:
            supply.announce()
        self._stir(supply)

    def give_back(self, key: int, units: Units, now: float) -> None:
        rows = self.rows
        for pool in units:
            pool.room += 1
            rows.append(now)
            rows.append(key)
            rows.append(pool.given)
            if pool.missed_by:
                pool.announce()
            self._stir(pool)

    def _stir(self, supply: Node | Pool) -> None:
        if supply.waitlists:
            for waitlist in supply.waitlists:
                if any(waitlist.tickets):
                    self.called[waitlist] = None
                    self.stirred.add(supply)
                    self.more_to_do = True
            return
        for way in supply.ways:
            if way.waiting:
                self.contenders[way] = None
                self.stirred.add(supply)
                self.more_to_do = True

    def _take_open_way(self, entity: Entity, target: Link, now: float) -> Node | None:
        way = target.way
        if way.waiting or self.moves or (gate := way.peek()) is None:
            return None
        if self.stirred and not self.stirred.isdisjoint(gate.wants):
            return None
        if gate.claims:
            self._take(entity, gate, now)
        else:
            gate.door.room -= 1
        return target if way is gate else way.choose()  # type: ignore[return-value]

    def _take(self, entity: Entity, gate: Gate, now: float) -> None:
        gate.door.room -= 1
        rows = self.rows
        for pool in gate.units:
            pool.room -= 1
            rows.append(now)
            rows.append(entity.key)
            rows.append(pool.taken)

    def _grant_best(self, ways: Iterable[Way], now: float) -> bool:
        best: Any = None
        for way in ways:
            if not way.waiting:
                continue
            if (gate := way.peek()) is not None:
                ticket: Any = way.waiting[0]
                if ticket[2].ticket is not ticket and (ticket := best_ticket(way)) is None:
                    continue
                if best is None or ticket < best:
                    best, best_way, best_gate = ticket, way, gate
            elif way.on_miss is not None:
                way.on_miss()
        if best is None:
            return False
        entity = heappop(best_way.waiting)[2]
        self._take(entity, best_gate, now)
        entity.ticket = GRANTED
        if best_way is not best_gate:
            entity.target = best_way.choose()  # type: ignore[attr-defined]
        self.moves.append(entity)
        return True

    def _grant_retried(self, now: float) -> bool:
        retries, stirred = self.retries, self.stirred
        while retries:
            way = retries.popleft()
            if stirred and (gate := way.peek()) is not None and not stirred.isdisjoint(gate.wants):
                self.contenders[way] = None
            elif self._grant_best((way,), now):
                if way.waiting:
                    retries.append(way)
                return True
        return False

    def _hand_out(self, now: float) -> bool:
        ways: Iterable[Way] = self.contenders
        if self.called:
            ways = [*ways, *filter(None, map(Waitlist.first_open, self.called))]
        if granted := self._grant_best(ways, now):
            for supply in self.stirred:
                if supply.room > 0 or supply.look_again:
                    return True
        self.contenders.clear()
        self.stirred.clear()
        if self.called:
            self.called.clear()
        return granted
