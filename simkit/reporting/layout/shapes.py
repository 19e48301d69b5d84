"""What a layout is made of. Lengths are pixels at full size, and y runs downwards."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass

Point = tuple[float, float]

GRID = 10
"""Boxes and links lie on multiples of this."""


def round_up(length: float, step: int = 2 * GRID) -> int:
    """The default step keeps the middle of a side on the grid too."""
    return math.ceil(length / step) * step


def on_grid(position: float) -> int:
    return math.floor(position / GRID + 0.5) * GRID


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> Point:
        return self.left + self.width / 2, self.top + self.height / 2

    @classmethod
    def centred(cls, centre: Point, width: float, height: float) -> Box:
        return cls(centre[0] - width / 2, centre[1] - height / 2, width, height)

    @classmethod
    def around(cls, boxes: Iterable[Box]) -> Box:
        lefts, tops, rights, bottoms = zip(*((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True)
        return cls(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    def moved(self, dx: float, dy: float) -> Box:
        return Box(self.left + dx, self.top + dy, self.width, self.height)

    def grown(self, margin: float) -> Box:
        return Box(self.left - margin, self.top - margin, self.width + 2 * margin, self.height + 2 * margin)

    def overlaps(self, other: Box) -> bool:
        return (
            self.left < other.right and other.left < self.right and self.top < other.bottom and other.top < self.bottom
        )


@dataclass(frozen=True)
class Card:
    """How one component is drawn, wherever it is put. Points count from its top left corner."""

    width: int
    height: int
    title: tuple[str, ...]
    """Its name, in lines that fit."""
    places: tuple[Point, ...] = ()
    """Where entities stand, first in line first. In a Bag, its exit queue. On a Path, the two ends of the road."""
    slots: tuple[Point, ...] = ()
    """Where a Bag's slots 0, 1, ... are."""


@dataclass(frozen=True)
class Caption:
    text: str
    box: Box


@dataclass(frozen=True)
class Enclosure:
    """A frame round a group, or round one piece of a group that a single frame would misrepresent."""

    name: str
    members: frozenset[int]
    box: Box
    label: Caption


@dataclass(frozen=True)
class Layout:
    """A drawing from (0, 0) to (`width`, `height`). Cards and boxes follow the blueprint's parts, routes its links."""

    width: float
    height: float
    cards: list[Card]
    boxes: list[Box]
    outlines: list[Enclosure]
    """The outer ones first."""
    routes: list[list[Point]]
    labels: list[Caption]
