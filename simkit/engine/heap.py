"""A priority queue from which any item can be removed."""

from __future__ import annotations

from typing import Generic, TypeVar

from mypy_extensions import i64


class Ranked:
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


T = TypeVar("T", bound=Ranked)


class Heap(Generic[T]):
    """A binary heap. While it is not empty, `items[0]` precedes all its other items."""

    def __init__(self) -> None:
        self.items: list[T] = []

    def push(self, item: T) -> None:
        self.items.append(item)
        self._rise(item, len(self.items) - 1)

    def remove(self, item: T) -> None:
        last = self.items.pop()
        if last is not item:
            self._rise(last, self._sink(item.position))
        item.position = -1

    def pop(self) -> T:
        first = self.items[0]
        self.remove(first)
        return first

    def in_order(self) -> list[T]:
        return sorted(self.items, key=Ranked.rank)

    def _sink(self, hole: i64) -> i64:
        """Move a hole down to a leaf, filling it each time from the better child, and return where it ends."""
        items = self.items
        size: i64 = len(items)
        while (position := 2 * hole + 1) < size:
            child = items[position]
            if position + 1 < size and items[position + 1].precedes(child):
                position += 1
                child = items[position]
            items[hole] = child
            child.position = hole
            hole = position
        return hole

    def _rise(self, item: T, hole: i64) -> None:
        """Put an item into a hole, or as far above it as it belongs."""
        items = self.items
        while hole:
            position = (hole - 1) >> 1
            parent = items[position]
            if not item.precedes(parent):
                break
            items[hole] = parent
            parent.position = hole
            hole = position
        items[hole] = item
        item.position = hole
