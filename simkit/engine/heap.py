"""The kernel's containers: a priority queue from which any item can be removed, and a stack.

They are not `Generic`, since mypyc then checks at each access that their attributes have been set.
"""

from __future__ import annotations

from librt.vecs import append, vec
from mypy_extensions import i64


class Item:
    """What the containers can hold. Their memory has a type, which spares compiled code a call for each access."""


class Ranked(Item):
    """An item that is in at most one Heap at a time, sorted there by `major`, then `minor`, then `order`."""

    def __init__(self) -> None:
        self.major = 0.0
        self.minor = 0.0
        self.order: i64 = 0
        self.position: i64 = -1
        """Its index in its heap, or -1 while it is in none."""

    def precedes(self, other: Ranked) -> bool:
        if self.major != other.major:
            return self.major < other.major
        if self.minor != other.minor:
            return self.minor < other.minor
        return self.order < other.order

    def rank(self) -> tuple[float, float, int]:
        return self.major, self.minor, self.order


class Heap:
    """A binary heap. Like a Stack, it keeps its memory."""

    def __init__(self) -> None:
        self.size: i64 = 0
        self._slots = vec[Ranked]()

    @property
    def first(self) -> Ranked:
        """The item that precedes all the others, of which there must be one."""
        return self._slots[0]

    def at(self, position: i64) -> Ranked:
        return self._slots[position]

    def members(self) -> list[Ranked]:
        """Its items, in no order."""
        return [self.at(position) for position in range(self.size)]

    def in_order(self) -> list[Ranked]:
        return sorted(self.members(), key=Ranked.rank)

    def push(self, item: Ranked) -> None:
        if self.size == len(self._slots):
            self._slots = append(self._slots, item)
        self.size += 1
        self._rise(item, self.size - 1)

    def remove(self, item: Ranked) -> None:
        self.size -= 1
        last = self._slots[self.size]
        if last is not item:
            self._rise(last, self._sink(item.position))
        item.position = -1

    def pop(self) -> Ranked:
        first = self.first
        self.remove(first)
        return first

    def _sink(self, hole: i64) -> i64:
        """Move a hole down to a leaf, filling it each time from the better child, and return where it ends."""
        slots = self._slots
        while (position := 2 * hole + 1) < self.size:
            if position + 1 < self.size and slots[position + 1].precedes(slots[position]):
                position += 1
            slots[hole] = child = slots[position]
            child.position = hole
            hole = position
        return hole

    def _rise(self, item: Ranked, hole: i64) -> None:
        """Put an item into a hole, or as far above it as it belongs."""
        slots = self._slots
        while hole:
            position = (hole - 1) >> 1
            parent = slots[position]
            if not item.precedes(parent):
                break
            slots[hole] = parent
            parent.position = hole
            hole = position
        slots[hole] = item
        item.position = hole


class Stack:
    """A list that keeps its memory. Python's own is allocated afresh each time that it empties, which is slow.

    What is popped stays referred to until its slot is next used.
    """

    def __init__(self) -> None:
        self.size: i64 = 0
        self._slots = vec[Item]()

    def at(self, position: i64) -> Item:
        return self._slots[position]

    def put(self, position: i64, item: Item) -> None:
        self._slots[position] = item

    def members(self) -> list[Item]:
        return [self.at(position) for position in range(self.size)]

    def push(self, item: Item) -> None:
        if self.size == len(self._slots):
            self._slots = append(self._slots, item)
        else:
            self._slots[self.size] = item
        self.size += 1

    def pop(self) -> Item:
        self.size -= 1
        return self.at(self.size)
