"""Choosing among links in a run. RoundRobin and FirstOpen track theirs, so that many cost little more than few."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from simkit.engine.node import SHUT, UNLIMITED, Claims, Gate, Link, Node, Pool, Ticket


class Chooser(ABC):
    """A link that is also its own way."""

    def __init__(self, links: list[Any], rotating: bool = False) -> None:
        self.links, self.way, self.shortcut, self.acts = links, self, SHUT, False
        self.waiting: list[Ticket] = []
        self.fallback: Node | None = None
        self.on_miss: Callable[[], object] | None = None
        self.wants: tuple[Node | Pool, ...] = ()
        self.chosen = -1
        self._turn, self._start = len(links) if rotating else 0, 0
        gates = list(self.gates())
        self._common = _claimed_by_all(gates)
        for supply in {supply: None for gate in gates for supply in gate.wants}:
            supply.ways.append(self)
            supply.look_again = True
            if isinstance(supply, Node) and supply.retire is None:
                supply.watched = True

    def connect(self) -> None:  # noqa: B027 (only Shortest needs it)
        """Called once every route is known."""

    @abstractmethod
    def peek(self) -> Gate | None:
        """The gate that an entity would take now, if any is open. Its link's position is left in `chosen`."""

    def _lacks_what_all_need(self) -> bool:
        for pool, units in self._common:  # noqa: SIM110 (a generator takes three times as long)
            if pool.room < units:
                return True
        return False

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
        if self._common and self._lacks_what_all_need():
            return None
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


def _claimed_by_all(gates: list[Gate]) -> Claims:
    """Each pool that every gate claims, with the fewest units that any does."""
    least = dict(gates[0].claims)
    for gate in gates:
        least = {pool: min(units, least[pool]) for pool, units in gate.claims if pool in least}
    return tuple(least.items())


def servers_of(node: Node) -> list[Gate]:
    """The gates that a node's route leads to."""
    return [gate for option in node.options for gate in option.way.gates()]


def is_always_open(link: Link) -> bool:
    return isinstance(link, Node) and link.door.capacity == UNLIMITED and not link.way.claims
