"""The one piece of code that decides who moves where.

Freed room is granted at once, so once all has settled nobody waits for anything that is open. An entity that finds its
way open and nobody waiting just moves. Any other files a ticket. What follows from a move goes on work lists, not the
call stack, and is done in this order:

1. moves that have been granted, so that the one who freed room cannot take it back;
2. new tickets whose way may be open;
3. resources, and room that goes with them, best ticket first across the model;
4. last resorts, such as preemption.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.node import SHUT, Claims, Gate, Link, Node, Pool, Ticket, Way
from simkit.engine.recorder import Recorder, code, pack
from simkit.log import Kind

GRANTED: Any = ("granted",)
"""The ticket of an entity that has been given its room, and is about to move."""
_READY, _TAKE, _GIVE = code(Kind.READY), code(Kind.TAKE), code(Kind.GIVE)


def best_ticket(way: Way) -> Ticket | None:
    waiting = way.waiting
    while waiting:
        ticket = waiting[0]
        if ticket[2].ticket is ticket:
            return ticket
        heappop(waiting)
    return None


class HandOff:
    """Moves entities. Only `flow` and `settle` do; the other methods note what is to be done by the next of those."""

    __slots__ = ("busy", "contenders", "gone", "last_resorts", "moves", "order", "retries", "rows", "stirred")

    def __init__(self, recorder: Recorder) -> None:
        self.rows = recorder.rows
        self.order = count()
        self.moves: list[Entity] = []
        self.retries: deque[Way] = deque()
        self.stirred: set[Node | Pool] = set()
        """Doors and pools with room that is yet to be handed out. Nobody takes a shortcut to these."""
        self.contenders: dict[Way, None] = {}
        self.last_resorts: list[Callable[[float], bool]] = []
        """Each is asked when nothing else can move, and says whether it changed that."""
        self.gone = 0
        """How many entities have left the model."""
        self.busy = False

    def settle(self, now: float) -> None:
        """Make every move that is allowed. Safe to call from within a move, whose own flow then sees to it."""
        if not self.busy:
            self.flow(None, now)

    def flow(self, entity: Entity | None, now: float) -> None:
        """Take an entity that has just become ready as far as it can go, then make every move that this allows."""
        self.busy = True
        rows, moves = self.rows, self.moves
        target: Any
        while True:
            if entity is not None:
                node = entity.node
                line = node.line
                if line:
                    if node.fifo:
                        entity.order, entity.since, entity.decision = next(self.order), now, None
                        line.append(entity)
                    else:
                        self.wait(entity, now)
                    entity = None
                    continue
                target = node.next
                if target is None:
                    target = entity.decision = node.decide(entity)
                    if node.divert is not None:
                        target = node.divert(target)
                if not node.promised:
                    door = target.shortcut
                    if door.room > 0 and not door.waiting:
                        door.room -= 1
                    elif door is not SHUT or (target := self._take_open_way(entity, target, now)) is None:
                        self.wait(entity, now, entity.decision if node.next is None else None)
                        entity = None
                        continue
            elif moves:
                entity = moves.pop()
                entity.ticket = None
                target = entity.target
                if target.acts:
                    target.enter(entity, now)
                    entity = None
                    continue
                node = entity.node
                line = node.line
                if line is not None:
                    line.remove(entity)
            elif (self.retries or self.contenders or self.last_resorts) and self._grant_next(now):
                continue
            else:
                self.busy = False
                return

            # The move itself, from node to target, whose room is already taken.
            if node.leave is not None:
                node.leave(entity, target, now)
            rows += pack(now, entity.key, target.index)
            entity.node = target
            if target.promised:
                target.room -= 1
            node.room += 1
            if node.watched:
                self.opened(node, now)
            elif waiting := node.waiting:
                while waiting and node.room > 0:
                    ticket = heappop(waiting)
                    if (waiter := ticket[2]).ticket is ticket:
                        waiter.ticket = GRANTED
                        node.room -= 1
                        moves.append(waiter)
                        break
            if line and (head := line[0]).ticket is None:
                self.offer(head, now)
            if (enter := target.enter) is not None:
                if not enter(entity, now):
                    entity = None
            elif target.final:
                self.gone += 1
                entity = None

    def stamp(self, entity: Entity, now: float) -> None:
        """Note that an entity is ready from now on."""
        entity.order, entity.since, entity.decision = next(self.order), now, None
        if (node := entity.node).timed:
            self.rows += pack(now, entity.key, _READY + node.index)

    def wait(self, entity: Entity, now: float, decision: Link | None = None) -> None:
        """Have an entity that has just become ready wait its turn."""
        self.stamp(entity, now)
        entity.decision = decision
        self.line_up(entity, now)

    def line_up(self, entity: Entity, now: float) -> None:
        """Have a stamped entity wait its turn."""
        node = entity.node
        if node.on_wait is not None:
            node.on_wait(entity, now)
        if (line := node.line) is not None:
            head = line[0] if line else None
            line.append(entity)
            if head is not None:
                if line[0] is head:
                    return
                if head.ticket is not GRANTED:
                    head.ticket = None
        # One that is on the move goes on before those behind it set off.
        self.offer(entity, now, first=line is not None)

    def offer(self, entity: Entity, now: float, first: bool = False) -> None:
        """File a ticket for where the route sends an entity that is free to leave."""
        node = entity.node
        target = node.next
        if target is None:
            target = entity.decision = entity.decision or node.decide(entity)
            if node.divert is not None:
                target = node.divert(target)
        entity.target, entity.since = target, now
        way = target.way
        entity.ticket = ticket = (entity.priority, entity.order, entity)
        heappush(way.waiting, ticket)
        if (door := target.shortcut).room > 0 or (door is SHUT and way.peek() is not None):
            if first:
                self.retries.appendleft(way)
            else:
                self.retries.append(way)

    def refile(self, entity: Entity, now: float) -> None:
        """Offer a waiting entity afresh, unless it is about to move."""
        if entity.ticket is not GRANTED:
            self.offer(entity, now)

    def ask(self, entity: Entity, action: Node, order: int, now: float) -> None:
        """File a ticket for an action's gate, without moving."""
        entity.target, entity.order, entity.since = action, order, now
        entity.ticket = ticket = (entity.priority, order, entity)
        heappush(action.way.waiting, ticket)
        self.retries.append(action.way)

    def send(self, entity: Entity, target: Node, now: float) -> None:
        """Send a waiting entity to a node that is open, instead of where it was going."""
        self._let_through(entity, target.way, now)
        entity.target = target

    def opened(self, door: Node, now: float) -> None:
        """Grant the one place that a door has just gained."""
        for notice, link in door.watchers:
            notice(link)
        for way in door.ways:
            if way.waiting:
                break
        else:
            return
        if door.late or self.stirred:
            self._stir(door)
        else:
            while door.room > 0 and self._grant_best(door.ways, now):
                pass

    def changed(self, supply: Node | Pool) -> None:
        """Hand out, one by one, whatever room a door or a pool now has."""
        if isinstance(supply, Node):
            for notice, link in supply.watchers:
                notice(link)
            if not supply.watched:
                self.retries.extend(supply.ways)
                return
        self._stir(supply)

    def give_back(self, key: int, claims: Claims, now: float) -> None:
        for pool, units in claims:
            pool.room += units
            self.rows += pack(now, key, _GIVE + pool.index) * units
            self._stir(pool)

    def _stir(self, supply: Node | Pool) -> None:
        for way in supply.ways:
            if way.waiting:
                self.contenders[way] = None
                self.stirred.add(supply)

    def _is_contested(self, gate: Gate) -> bool:
        stirred = self.stirred
        if gate.door in stirred:
            return True
        for pool, _ in gate.claims:  # noqa: SIM110 (a generator takes three times as long)
            if pool in stirred:
                return True
        return False

    def _take_open_way(self, entity: Entity, target: Link, now: float) -> Node | None:
        way = target.way
        if way.waiting or self.moves or (gate := way.peek()) is None or (self.stirred and self._is_contested(gate)):
            return None
        self._take(entity, gate, now)
        entity.target = target
        return way.choose(entity)

    def _take(self, entity: Entity, gate: Gate, now: float) -> None:
        gate.door.room -= 1
        for pool, units in gate.claims:
            pool.room -= units
            self.rows += pack(now, entity.key, _TAKE + pool.index) * units

    def _let_through(self, entity: Entity, gate: Gate, now: float) -> None:
        self._take(entity, gate, now)
        entity.ticket = GRANTED
        self.moves.append(entity)

    def _grant_best(self, ways: Iterable[Way], now: float) -> bool:
        best: Any = None
        for way in ways:
            if (
                way.waiting
                and (gate := way.peek()) is not None
                and (ticket := best_ticket(way)) is not None
                and (best is None or ticket < best)
            ):
                best, best_way, best_gate = ticket, way, gate
        if best is None:
            return False
        entity = heappop(best_way.waiting)[2]
        self._let_through(entity, best_gate, now)
        entity.target = best_way.choose(entity)
        return True

    def _grant_next(self, now: float) -> bool:
        retries = self.retries
        while retries:
            way = retries.popleft()
            if self.stirred and (gate := way.peek()) is not None and self._is_contested(gate):
                self.contenders[way] = None
            elif self._grant_best((way,), now):
                if way.waiting:
                    retries.append(way)
                return True
        if self.contenders:
            if self._grant_best(self.contenders, now):
                return True
            self.contenders.clear()
            self.stirred.clear()
        for last_resort in self.last_resorts:  # noqa: SIM110 (a generator takes three times as long)
            if last_resort(now):
                return True
        return False
