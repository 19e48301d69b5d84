"""The one piece of code that decides who moves where.

Freed room is granted at once, so once all has settled nobody waits for anything that is open. An entity that finds its
way open and nobody waiting just moves. Any other files a ticket. What follows from a move goes on work lists, not the
call stack, and is done in this order:

1. moves that have been granted, so that the one who freed room cannot take it back;
2. new tickets whose way may be open;
3. the next of several entities that became ready together;
4. resources, and room that goes with them, best ticket first across the model;
5. last resorts, such as preemption.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.node import SHUT, Gate, Link, Node, Pool, Ticket, Units, Way
from simkit.engine.recorder import Recorder, code
from simkit.log import Kind

GRANTED: Any = ("granted",)
"""The ticket of an entity that has been given its room, and is about to move."""
_READY = code(Kind.READY)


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

    __slots__ = (
        "busy",
        "contenders",
        "gone",
        "last_resorts",
        "more_to_do",
        "moves",
        "order",
        "released",
        "retries",
        "rows",
        "stirred",
    )

    def __init__(self, recorder: Recorder) -> None:
        self.rows = recorder.rows
        self.order = count()
        self.moves: deque[Entity] = deque()  # a list is reallocated each time that it empties
        self.retries: deque[Way] = deque()
        self.stirred: set[Node | Pool] = set()
        """Doors and pools with room that is yet to be handed out. Nobody takes a shortcut to these."""
        self.contenders: dict[Way, None] = {}
        self.released: deque[Entity] = deque()
        """Those who have become ready together, such as a batch's members."""
        self.last_resorts: list[Callable[[float], bool]] = []
        """Each is asked when nothing else can move, and says whether it changed that."""
        self.more_to_do = False
        """False only if all of those after `moves` are empty, which spares the usual move a look at each."""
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
                        entity.order = next(self.order)
                        entity.since = now
                        entity.decision = None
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
                if node.fifo:
                    line.popleft()
                elif line is not None:
                    line.remove(entity)
            elif not self.more_to_do:
                self.busy = False
                return
            elif self.retries and self._grant_retried(now):
                continue
            elif self.released:
                entity = self.released.popleft()
                continue
            elif (self.contenders and self._hand_out(now)) or (self.last_resorts and self._last_resort(now)):
                continue
            else:
                if not self.last_resorts:
                    self.more_to_do = False
                self.busy = False
                return

            # The move itself, from node to target, whose room is already taken.
            if node.leave is not None:
                node.leave(entity, target, now)
            rows.append(now)  # three appends are quicker than one extend
            rows.append(entity.key)
            rows.append(target.index)
            entity.node = target
            if target.promised:
                target.room -= 1
            node.room += 1
            if node.watched:
                if node.watchers:
                    for notice, link in node.watchers:
                        notice(link)
                if node.room == 1:
                    self._opened(node, now)
            elif node.waiting:
                waiting = node.waiting
                while waiting and node.room > 0:
                    ticket = heappop(waiting)
                    if (waiter := ticket[2]).ticket is ticket:
                        waiter.ticket = GRANTED
                        node.room -= 1
                        moves.append(waiter)
                        break
            if line and (head := line[0]).ticket is None:
                onward = node.next
                if onward is None or (door := onward.shortcut).room > 0 or (door is SHUT and onward.way.peek()):
                    self.offer(head, now)
                else:  # what `offer` comes to for a fixed link that is full, as it nearly always is
                    head.target = onward
                    head.since = now
                    head.ticket = ticket = (head.priority, head.order, head)
                    heappush(onward.way.waiting, ticket)
            if (enter := target.enter) is not None:
                if not enter(entity, now):
                    entity = None
            elif target.retire is not None:
                if entity.extras is None:
                    self.gone += 1
                else:
                    target.retire(entity, now)
                entity = None

    def wait(self, entity: Entity, now: float, decision: Link | None = None, order: int | None = None) -> None:
        """Have a ready entity wait its turn. `order` is for one that became ready earlier, and has been logged so."""
        node = entity.node
        entity.since = now
        entity.decision = decision
        if order is None:
            entity.order = next(self.order)
            if node.timed:
                self.rows += now, entity.key, _READY + node.index
        else:
            entity.order = order
        if node.on_wait is not None:
            node.on_wait(entity, now)
        line = node.line
        if line:
            head = line[0]
            line.append(entity)
            if line[0] is head:
                return
            if head.ticket is not GRANTED:
                head.ticket = None
        elif line is None:
            self.offer(entity, now)
            return
        else:
            line.append(entity)
        # One that is on the move goes on before those behind it set off.
        self.offer(entity, now, True)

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

    def release(self, entities: Iterable[Entity]) -> None:
        """Have each of these go on in turn, as one that has just become ready."""
        self.released += entities
        self.more_to_do = True

    def retry(self, ways: Iterable[Way]) -> None:
        """Have another look at ways that may have opened."""
        self.retries += ways
        self.more_to_do = True

    def add_last_resort(self, last_resort: Callable[[float], bool]) -> None:
        self.last_resorts.append(last_resort)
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
            if way.waiting and (gate := way.peek()) is not None:
                ticket: Any = way.waiting[0]
                if ticket[2].ticket is not ticket and (ticket := best_ticket(way)) is None:
                    continue
                if best is None or ticket < best:
                    best, best_way, best_gate = ticket, way, gate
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
        if granted := self._grant_best(self.contenders, now):
            for supply in self.stirred:
                if supply.room > 0 or supply.chosen_among:
                    return True
        self.contenders.clear()
        self.stirred.clear()
        return granted

    def _last_resort(self, now: float) -> bool:
        for last_resort in self.last_resorts:  # noqa: SIM110 (a generator takes three times as long)
            if last_resort(now):
                return True
        return False
