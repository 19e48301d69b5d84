"""RoundRobin, FirstOpen and Shortest in a run. Each tracks its links, so that many cost little more than few."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush, heapreplace
from typing import Any

from simkit.engine.node import SHUT, UNLIMITED, Gate, Link, Node, Pool, Ticket

# The parts of a line's rank, weightiest first: no server, no room, each entity in it, no open server, its position.
_CLOSED, _FULL, _EACH, _BUSY = 1 << 59, 1 << 58, 1 << 21, 1 << 20
_POSITION = _BUSY - 1


class Chooser:
    """A link that is also its own way."""

    def __init__(self, links: list[Any], rotating: bool = False) -> None:
        self.links, self.way, self.shortcut, self.acts = links, self, SHUT, False
        self.waiting: list[Ticket] = []
        self.fallback: Node | None = None
        self.wants: tuple[Node | Pool, ...] = ()
        self.chosen = -1
        self._turn, self._start = len(links) if rotating else 0, 0
        for supply in {supply: None for gate in self.gates() for supply in gate.wants}:
            supply.ways.append(self)
            supply.chosen_among = True
            if isinstance(supply, Node) and supply.retire is None:
                supply.watched = True

    def connect(self) -> None:
        """Called once every route is known."""

    def peek(self) -> Gate | None:
        raise NotImplementedError

    def choose(self) -> Node:
        """Commit to the last `peek`, and give the node to move to."""
        if self._turn:
            self._start = (self.chosen + 1) % self._turn
        link = self.links[self.chosen]
        return link if type(link) is Node else link.choose()

    def nodes(self) -> Iterator[Node]:
        for link in self.links:
            yield from link.nodes()

    def gates(self) -> Iterator[Gate]:
        return (node.way for node in self.nodes())


class InOrder(Chooser):
    """The first open link, counting from the first, or when `rotating` from the one after that last used."""

    def __init__(self, links: list[Any], rotating: bool) -> None:
        super().__init__(links, rotating)
        self.maybe_open = (1 << len(links)) - 1
        """A bit for each link, cleared when its door is found full."""
        self._ways = [link.way for link in links]
        self._doors = [link.door if isinstance(link, Node) else None for link in links]
        for position, door in enumerate(self._doors):
            if door is not None:
                door.on_opening.append((self, 1 << position))

    def peek(self) -> Gate | None:
        ways, start = self._ways, self._start
        if (gate := ways[start].peek()) is not None:
            self.chosen = start
            return gate
        untried = self.maybe_open & ~(1 << start)
        while untried:
            ahead = untried >> start << start or untried
            bit = ahead & -ahead
            position = bit.bit_length() - 1
            if (gate := ways[position].peek()) is not None:
                self.chosen = position
                return gate
            untried ^= bit
            if (door := self._doors[position]) is not None and door.room <= 0:
                self.maybe_open ^= bit
        return None


class Fewest(Chooser):
    """The shortest line, from a heap of ranks. A rank that falls is noticed; one that rises is found at the top."""

    def connect(self) -> None:
        lanes = [_lane(link) for link in self.links]
        self._ways_in = [way_in for way_in, _, _ in lanes]
        self._ranks = [-1] * len(lanes)
        self._heap: list[int] = []
        self._stale = set(range(len(lanes)))
        self._rankers = [_ranker(position, *lane, self._stale.add) for position, lane in enumerate(lanes)]

    def peek(self) -> Gate | None:
        heap, ranks, stale, rankers = self._heap, self._ranks, self._stale, self._rankers
        if stale:
            for position in stale:
                if (rank := rankers[position]()) != ranks[position]:
                    ranks[position] = rank
                    heappush(heap, rank)
            if len(heap) > 4 * len(ranks):
                heap[:] = sorted(ranks)
        while True:
            best = heap[0]
            position = best & _POSITION
            if best != ranks[position]:
                heappop(heap)
            elif position in stale or (rank := rankers[position]()) == best:
                break
            else:
                ranks[position] = rank
                heapreplace(heap, rank)
        stale.clear()
        self.chosen = position
        return None if best & _FULL else self._ways_in[position]


def _ranker(
    position: int, way_in: Gate, lines: list[Node], servers: list[Gate], notice: Callable[[int], object]
) -> Callable[[], int]:
    """A function that gives a line's rank. `notice` is called with its position whenever that may have fallen."""
    watcher = notice, position
    for node in {*lines, *(server.door for server in servers)}:
        node.watchers.append(watcher)
        node.watched = True
    door, *further = lines

    def is_open(gate: Gate) -> bool:
        for pool, units in gate.claims:
            if pool.room < units:
                pool.missed_by.add(watcher)
        return gate.peek() is not None

    def rank() -> int:
        found = (door.capacity - door.room) * _EACH + position
        if further:
            for line in further:
                found += (line.capacity - line.room) * _EACH
        if not is_open(way_in) if way_in.claims else door.room <= 0:
            found += _FULL
        closed = _CLOSED
        for server in servers:
            if server.claims:
                if is_open(server):
                    return found
                if not server.is_closed():
                    closed = 0
            elif server.door.room > 0:
                return found
            elif server.door.capacity:
                closed = 0
        return found + _BUSY + closed

    return rank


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
