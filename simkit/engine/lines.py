"""Waiting orders other than a plain first in, first out. Each has `append`, `remove` of anyone, and `[0]`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from heapq import heappop, heappush

from simkit.engine.entity import Entity


class RankedLine(list[Entity]):
    """By priority, if asked, and then the earliest or the latest first.

    As a list it holds only its first entity, so that the hand-off can test it and read `[0]` without a call.
    """

    __slots__ = ("_by_priority", "_dead", "_direction", "_heap")

    def __init__(self, by_priority: bool, latest_first: bool) -> None:
        self._by_priority, self._direction = by_priority, -1 if latest_first else 1
        self._heap: list[tuple[float, int, Entity]] = []
        """An entry counts only while it is its entity's `entry`."""
        self._dead = 0

    def append(self, entity: Entity) -> None:
        entity.entry = entry = (entity.priority if self._by_priority else 0, entity.order * self._direction, entity)
        heappush(self._heap, entry)
        if not self:
            self += (entity,)
        elif self._heap[0] is entry:
            self[0] = entity

    def remove(self, entity: Entity) -> None:
        heap = self._heap
        entity.entry = None
        if entity is self[0]:
            heappop(heap)
            while heap:
                entry = heap[0]
                if entry[2].entry is entry:
                    self[0] = entry[2]
                    return
                heappop(heap)
                self._dead -= 1
            self.clear()
        else:
            self._dead += 1
            if 2 * self._dead > len(heap) + 16:
                self._heap, self._dead = self._in_order(), 0

    def __iter__(self) -> Iterator[Entity]:
        return (entity for _, _, entity in self._in_order())

    def _in_order(self) -> list[tuple[float, int, Entity]]:
        return sorted([entry for entry in self._heap if entry[2].entry is entry])


class ShuffledLine:
    """By priority, if asked, and then by chance: each time, everyone of the best priority is as likely to be next."""

    def __init__(self, by_priority: bool, chance: Callable[[], float]) -> None:
        self._by_priority, self._chance = by_priority, chance
        self._ranks: dict[float, list[Entity]] = {}
        self._best: list[float] = []
        self._places: dict[Entity, tuple[float, int]] = {}

    def append(self, entity: Entity) -> None:
        rank = entity.priority if self._by_priority else 0
        if rank not in self._ranks:
            self._ranks[rank] = []
            heappush(self._best, rank)
        peers = self._ranks[rank]
        peers.append(entity)
        # Changing places with anyone, itself included, keeps every order equally likely.
        position = int(self._chance() * len(peers))
        self._put(peers[position], rank, len(peers) - 1)
        self._put(entity, rank, position)

    def remove(self, entity: Entity) -> None:
        rank, position = self._places.pop(entity)
        if (last := self._ranks[rank].pop()) is not entity:
            self._put(last, rank, position)
        while self._best and not self._ranks[self._best[0]]:
            del self._ranks[heappop(self._best)]

    def _put(self, entity: Entity, rank: float, position: int) -> None:
        self._ranks[rank][position] = entity
        self._places[entity] = rank, position

    def __getitem__(self, position: int) -> Entity:
        return self._ranks[self._best[0]][0]

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Entity]:
        return (entity for rank in sorted(self._ranks) for entity in self._ranks[rank])
