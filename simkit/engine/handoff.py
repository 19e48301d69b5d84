"""The one piece of code that decides who moves where.

Freed room is granted at once, so once all has settled nobody waits for anything that is open. An entity that finds its
way open and nobody waiting just moves. Any other files a ticket. What follows from a move goes on work lists, not the
call stack, and is done in this order:

1. moves that have been granted, so that the one who freed room cannot take it back;
2. new tickets whose way may be open;
3. the next of several entities that became ready together;
4. resources, and room that goes with them, best ticket first across the model;
5. preemption;
6. the last resorts of a drain.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from itertools import count
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.node import SHUT, Link, Way
from simkit.engine.recorder import Recorder, code
from simkit.engine.tickets import GRANTED, TicketOffice
from simkit.log import Kind

_READY = code(Kind.READY)


class HandOff(TicketOffice):
    """Moves entities. Only `flow` and `settle` do; the other methods note what is to be done by the next of those."""

    __slots__ = ("busy", "gone", "hopeful", "last_resorts", "order", "preempt", "released")

    preempt: Callable[[float], bool]
    """Asked about the `hopeful` ways when nothing else can move. It says whether it changed that."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.order = count()
        self.released: deque[Entity] = deque()
        """Those who have become ready together, such as a batch's members."""
        self.hopeful: dict[Way, None] = {}
        self.last_resorts: list[Callable[[float], bool]] = []
        """Each is asked after `preempt`, and answers as that does."""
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
            elif self.stirred and self._hand_out(now):
                continue
            elif not (self.hopeful or self.last_resorts):
                self.more_to_do = self.busy = False
                return
            elif self._last_resort(now):
                continue
            else:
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
                    way = onward.way
                    heappush(way.waiting, ticket)
                    if way.on_miss is not None:
                        way.on_miss()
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

    def release(self, entities: Iterable[Entity]) -> None:
        """Have each of these go on in turn, as one that has just become ready."""
        self.released += entities
        self.more_to_do = True

    def add_last_resort(self, last_resort: Callable[[float], bool]) -> None:
        self.last_resorts.append(last_resort)
        self.more_to_do = True

    def _last_resort(self, now: float) -> bool:
        if self.hopeful and self.preempt(now):
            return True
        for last_resort in self.last_resorts:  # noqa: SIM110 (a generator takes three times as long)
            if last_resort(now):
                return True
        return False
