"""Queue disciplines: the orders in which those in a single file leave."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Final, cast

from mypy_extensions import i64

from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Heap, Ranked


class Line:
    """A single file, first in, first out. Only its `first` entity may ask to leave, and any may be removed."""

    def __init__(self) -> None:
        self.first: Entity | None = None
        self.size: i64 = 0
        self._last: Entity | None = None

    def add(self, entity: Entity) -> None:
        entity.line = self
        self.size += 1
        self._insert(entity)

    def remove(self, entity: Entity) -> None:
        entity.line = None
        self.size -= 1
        self._extract(entity)

    def entities(self) -> list[Entity]:
        """Everyone in it, the first to leave first."""
        found = []
        entity = self.first
        while entity is not None:
            found.append(entity)
            entity = entity.behind
        return found

    def last(self) -> Entity | None:
        return self._last

    def precedes(self, other: Line) -> bool:
        """Whether its first entity goes before that of another line of the same Queue."""
        assert self.first is not None and other.first is not None
        return self.first.precedes(other.first)

    def _insert(self, entity: Entity) -> None:
        entity.ahead = self._last
        if self._last is None:
            self.first = entity
        else:
            self._last.behind = entity
        self._last = entity

    def _extract(self, entity: Entity) -> None:
        ahead, behind = entity.ahead, entity.behind
        if ahead is None:
            self.first = behind
        else:
            ahead.behind = behind
        if behind is None:
            self._last = ahead
        else:
            behind.ahead = ahead
        entity.ahead = entity.behind = None


class RankedLine(Line):
    """A line in the order of the ranks that its entities have as they join it."""

    def __init__(self) -> None:
        super().__init__()
        self._heap: Final = Heap()

    def entities(self) -> list[Entity]:
        return cast(list[Entity], self._heap.in_order())

    def at(self, position: i64) -> Entity:
        """One of its entities. The one of the best rank is at 0, and the others are in no order."""
        return cast(Entity, self._heap.at(position))

    def last(self) -> Entity | None:
        return cast(Entity, max(self._heap.members(), key=Ranked.rank)) if self.size else None

    def _insert(self, entity: Entity) -> None:
        self._heap.push(entity)
        self.first = self.at(0)

    def _extract(self, entity: Entity) -> None:
        self._heap.remove(entity)
        self.first = self.at(0) if self.size else None


class ShuffledLine(Line):
    """A line in the order of its entities' `major` ranks. Each time, all of the best rank are as likely to be first."""

    def __init__(self, chance: Draw) -> None:
        super().__init__()
        self._chance = chance
        self._peers: dict[float, list[Entity]] = {}
        self._ranks: list[float] = []

    def entities(self) -> list[Entity]:
        return [entity for rank in sorted(self._peers) for entity in self._peers[rank]]

    def last(self) -> Entity | None:
        return self.entities()[-1] if self.size else None

    def _insert(self, entity: Entity) -> None:
        if entity.major not in self._peers:
            self._peers[entity.major] = []
            heappush(self._ranks, entity.major)
        peers = self._peers[entity.major]
        peers.append(entity)
        # Changing places with anyone, itself included, keeps every order equally likely.
        position = int(self._chance.number(None) * len(peers))
        self._put(peers, peers[position], len(peers) - 1)
        self._put(peers, entity, position)
        self.first = self._peers[self._ranks[0]][0]

    def _extract(self, entity: Entity) -> None:
        peers = self._peers[entity.major]
        if (last := peers.pop()) is not entity:
            self._put(peers, last, entity.position)
        while self._ranks and not self._peers[self._ranks[0]]:
            del self._peers[heappop(self._ranks)]
        self.first = self._peers[self._ranks[0]][0] if self.size else None

    def _put(self, peers: list[Entity], entity: Entity, position: i64) -> None:
        peers[position] = entity
        entity.position = position
