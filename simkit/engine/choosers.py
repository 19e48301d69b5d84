"""RoundRobin, FirstOpen and Shortest in a run. Each tracks its links, so that many cost little more than few."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heapify, heappop, heappush
from typing import Any

from simkit.engine.node import SHUT, UNLIMITED, Gate, Link, Node, Pool, Ticket


class Chooser:
    """A link that is also its own way."""

    def __init__(self, links: list[Any], rotating: bool = False) -> None:
        self.links, self.way, self.shortcut, self.acts = links, self, SHUT, False
        self.waiting: list[Ticket] = []
        self.fallback: Node | None = None
        self.wants: tuple[Node | Pool, ...] = ()
        self.chosen = -1
        self._rotating, self._start = rotating, 0
        for supply in {supply: None for gate in self.gates() for supply in gate.wants}:
            supply.ways.append(self)
            if isinstance(supply, Node) and not supply.final:
                supply.watched = True

    def connect(self) -> None:
        """Called once every route is known."""

    def peek(self) -> Gate | None:
        raise NotImplementedError

    def choose(self) -> Node:
        """Commit to the last `peek`, and give the node to move to."""
        self._start = (self.chosen + 1) * self._rotating
        link = self.links[self.chosen]
        return link if link.__class__ is Node else link.choose()

    def nodes(self) -> Iterator[Node]:
        for link in self.links:
            yield from link.nodes()

    def gates(self) -> Iterator[Gate]:
        return (node.way for node in self.nodes())

    def _watch(self, node: Node, notice: Callable[[int], object], position: int) -> None:
        node.watchers.append((notice, position))
        node.watched = True


class InOrder(Chooser):
    """The first open link, counting from the first, or when `rotating` from the one after that last used."""

    def __init__(self, links: list[Any], rotating: bool) -> None:
        super().__init__(links, rotating)
        self._maybe_open = (1 << len(links)) - 1
        """A bit for each link, cleared when its door is found full."""
        self._doors = [link.door if isinstance(link, Node) else None for link in links]
        for position, door in enumerate(self._doors):
            if door is not None:
                self._watch(door, self._notice, 1 << position)

    def _notice(self, bit: int) -> None:
        self._maybe_open |= bit

    def peek(self) -> Gate | None:
        untried, start = self._maybe_open, self._start
        while untried:
            ahead = untried >> start << start or untried
            bit = ahead & -ahead
            position = bit.bit_length() - 1
            if (gate := self.links[position].way.peek()) is not None:
                self.chosen = position
                return gate
            untried ^= bit
            if (door := self._doors[position]) is not None and door.room <= 0:
                self._maybe_open ^= bit
        return None


class Fewest(Chooser):
    """The shortest line, from a heap of ranks. A rank that falls is noticed; one that rises is found at the top."""

    _CLOSED, _FULL, _EACH, _BUSY = 1 << 59, 1 << 58, 1 << 25, 1 << 24

    def connect(self) -> None:
        self._lanes = [_lane(link) for link in self.links]
        self._ranks = [-1] * len(self.links)
        self._heap: list[int] = []
        self._stale = set(range(len(self.links)))
        self._unwatched = []
        for position, (way_in, lines, servers) in enumerate(self._lanes):
            for node in {*lines, *(server.door for server in servers)}:
                self._watch(node, self._stale.add, position)
            for line in lines:
                line.counted = True
            if way_in.claims or any(server.claims for server in servers):
                self._unwatched.append(position)

    def peek(self) -> Gate | None:
        heap, ranks, stale = self._heap, self._ranks, self._stale
        if self._unwatched:
            stale.update(self._unwatched)
        if stale:
            for position in stale:
                if (rank := self._rank(position)) != ranks[position]:
                    ranks[position] = rank
                    heappush(heap, rank)
            if len(heap) > 4 * len(ranks):
                heap[:] = ranks
                heapify(heap)
        while True:
            best = heap[0]
            position = best & 0xFFFFFF
            if best != ranks[position]:
                heappop(heap)
            elif position in stale or (rank := self._rank(position)) == best:
                break
            else:
                ranks[position] = rank
                heappush(heap, rank)
        stale.clear()
        self.chosen = position
        return None if best & self._FULL else self._lanes[position][0]

    def _rank(self, position: int) -> int:
        way_in, lines, servers = self._lanes[position]
        rank = position if way_in.peek() is not None else position + self._FULL
        for line in lines:
            rank += (line.capacity - line.room) * self._EACH
        closed = self._CLOSED
        for server in servers:
            if server.peek() is not None:
                return rank
            if closed and not server.is_closed():
                closed = 0
        return rank + self._BUSY + closed


def _lane(link: Node) -> tuple[Gate, list[Node], list[Gate]]:
    """A link's gate, the nodes that make up its line, and the gates of what serves that line."""
    lines = [link.door]
    while lines[-1].role == "travel" and isinstance(onward := lines[-1].next, Node):
        if onward.door.role not in ("wait", "travel") or onward.door in lines:
            break
        lines.append(onward.door)
    last = lines[-1]
    servers = [link.way] if last.role in ("work", "exit") else servers_of(last)
    return link.way, lines, servers


def servers_of(node: Node) -> list[Gate]:
    """The gates that a node's route leads to."""
    return [gate for option in node.options for gate in option.way.gates()]


def is_always_open(link: Link) -> bool:
    return isinstance(link, Node) and link.door.capacity == UNLIMITED and not link.way.claims
