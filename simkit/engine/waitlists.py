"""Finding the best waiter for a pool that many ways want, without a look at each."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import count
from typing import Any

from simkit.engine.node import Pool, Ticket, Way, best_ticket, follow_misses

FEW = 12
"""Up to so many ways to one pool are quicker to look at each time than to keep track of."""
_Entry = tuple[float, int, int, Any]
"""A way, after its best ticket's priority and order and a number that settles ties."""


def open_waitlists(pool: Pool) -> None:
    """Give a pool that many ways want a waitlist for each number of units that they claim."""
    if len(pool.ways) > FEW:
        waitlists: dict[int, Waitlist] = {}
        for way in pool.ways:
            for units in {units: None for gate in way.gates() for each, units in gate.claims if each is pool}:
                if units not in waitlists:
                    waitlists[units] = Waitlist(pool, units)
                waitlists[units].follow(way)
        pool.waitlists = tuple(waitlists.values())


class Waitlist:
    """The ways that were shut while a pool had less than so many units, by their best tickets.

    A way that is shut for another reason drops off, and is noted again when it is next missed.
    """

    def __init__(self, pool: Pool, units: int) -> None:
        self._pool, self._units, self._serial = pool, units, count()
        self.tickets: list[list[Ticket]] = []
        """The heap of every way that claims so many, listed or not."""
        self._heap: list[_Entry] = []
        """An entry counts only while it is its way's. It is never worse than that way's best ticket."""
        self._entries: dict[Way, _Entry] = {}

    def follow(self, way: Way) -> None:
        pool, units, entries = self._pool, self._units, self._entries

        def note() -> None:
            if pool.room < units and (ticket := best_ticket(way)):
                entry = entries.get(way)
                if entry is None or ticket[:2] < entry[:2]:
                    self._add(ticket, way)

        self.tickets.append(way.waiting)
        follow_misses(way, note)

    def first_open(self) -> Way | None:
        """The open way with the best ticket."""
        heap = self._heap
        while heap and self._pool.room >= self._units:
            priority, order, _, way = entry = heap[0]
            if self._entries.get(way) is not entry:
                heappop(heap)
            elif (ticket := best_ticket(way)) is None or way.peek() is None:
                del self._entries[heappop(heap)[3]]
                way.on_miss()
            elif (priority, order) < ticket[:2]:
                self._add(ticket, way)
            else:
                return way
        return None

    def better_than(self, priority: float) -> list[Any]:
        """The ways whose best ticket may have a lower priority number. Their entries are brought up to date."""
        heap, ways = self._heap, []
        while heap and heap[0][0] < priority:
            entry = heappop(heap)
            if self._entries.get(entry[3]) is entry:
                ways.append(self._entries.pop(entry[3])[3])
        for way in ways:
            if ticket := best_ticket(way):
                self._add(ticket, way)
        return ways

    def _add(self, ticket: Ticket, way: Way) -> None:
        self._entries[way] = entry = (ticket[0], ticket[1], next(self._serial), way)
        heappush(self._heap, entry)
        if len(self._heap) > 2 * len(self._entries) + 16:
            self._heap[:] = sorted(self._entries.values())
