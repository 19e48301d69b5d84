"""Shortest in a run: how a line is ranked, and how the best is found."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush, heapreplace
from typing import Any

from simkit.engine.choosers import Chooser, servers_of
from simkit.engine.node import Gate, Node

# The parts of a line's rank, weightiest first: no server, no room, each entity in it, no open server, its position.
_CLOSED, _FULL, _EACH, _BUSY = 1 << 59, 1 << 58, 1 << 21, 1 << 20
_POSITION = _BUSY - 1
FEW = 6
"""Up to so many lines are quicker to look at each time than to keep track of."""


def shortest_of(links: list[Any]) -> Chooser:
    return _Fewest(links) if len(links) <= FEW else _FewestOfMany(links)


class _Fewest(Chooser):
    def connect(self) -> None:
        self._lanes = [_Lane(position, link) for position, link in enumerate(self.links)]

    def peek(self) -> Gate | None:
        if self._common and self._lacks_what_all_need():
            return None
        best = self._best()
        self.chosen = position = best & _POSITION
        return None if best & _FULL else self._lanes[position].way_in

    def _best(self) -> int:
        best = -1
        for lane in self._lanes:
            rank = lane.rank()
            if rank < _BUSY:  # empty, with a server open, so no later one is better
                return rank
            if rank < best or best < 0:
                best = rank
        return best


class _FewestOfMany(_Fewest):
    """Keeps a heap of ranks. A rank that falls is noticed; one that rises is found at the top."""

    def connect(self) -> None:
        super().connect()
        self._ranks = [-1] * len(self._lanes)
        self._heap: list[int] = []
        self._stale = set(range(len(self._lanes)))
        for lane in self._lanes:
            lane.watch(self._stale.add)

    def _best(self) -> int:
        heap, ranks, stale, lanes = self._heap, self._ranks, self._stale, self._lanes
        for position in stale:
            if (rank := lanes[position].rank()) != ranks[position]:
                ranks[position] = rank
                heappush(heap, rank)
        if len(heap) > 4 * len(ranks):
            heap[:] = sorted(ranks)
        while True:
            best = heap[0]
            position = best & _POSITION
            if best != ranks[position]:
                heappop(heap)
            elif position in stale or (rank := lanes[position].rank()) == best:
                stale.clear()
                return best
            else:
                ranks[position] = rank
                heapreplace(heap, rank)


class _Lane:
    """A link, the nodes that make up its line, and the gates of what serves that line."""

    __slots__ = ("_door", "_further", "_position", "_servers", "_watcher", "way_in")

    def __init__(self, position: int, link: Node) -> None:
        lines = [link.door]
        while lines[-1].role == "travel" and isinstance(onward := lines[-1].next, Node):
            if onward.door.role not in ("wait", "travel") or onward.door in lines:
                break
            lines.append(onward.door)
        self._position, self.way_in, self._door, self._further = position, link.way, lines[0], lines[1:]
        self._servers = [link.way] if lines[-1].role in ("work", "exit") else servers_of(lines[-1])
        self._watcher: tuple[Callable[[int], object], int] | None = None

    def watch(self, notice: Callable[[int], object]) -> None:
        """Have `notice` called with its position whenever its rank may have fallen."""
        self._watcher = notice, self._position
        for node in {self._door, *self._further, *(server.door for server in self._servers)}:
            node.watchers.append(self._watcher)
            node.watched = True

    def rank(self) -> int:
        door = self._door
        rank = self._position
        if door.room != door.capacity:
            rank += (door.capacity - door.room) * _EACH
        if self._further:
            for line in self._further:
                rank += (line.capacity - line.room) * _EACH
        if door.room <= 0 or (self.way_in.claims and not self._is_open(self.way_in)):
            rank += _FULL
        unserved = _BUSY + _CLOSED
        for server in self._servers:
            if server.claims:
                if self._is_open(server):
                    return rank
                if not server.is_closed():
                    unserved = _BUSY
            elif server.door.room > 0:
                return rank
            elif server.door.capacity:
                unserved = _BUSY
        return rank + unserved

    def _is_open(self, gate: Gate) -> bool:
        if gate.peek() is not None:
            return True
        if self._watcher is not None:
            for pool, units in gate.claims:
                if pool.room < units:
                    pool.missed_by.add(self._watcher)
        return False
