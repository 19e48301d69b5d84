"""The size of each component's box, and the places in it where entities are drawn."""

from __future__ import annotations

import math

import numpy as np

from simkit.blueprint import Part
from simkit.reporting.layout.shapes import Card, Point, round_up
from simkit.reporting.layout.text import LINE, TITLE_SIZE, text_width, title_lines

PAD = 8
PITCH = 20
"""From one dot to the next."""
FOOT = 17
"""The line at the bottom that holds the count."""
SLOT = (24, 34)
"""A Bag's slot holds its number above a dot."""

_MOST_PLACES = 40
_MOST_SLOTS = 120
_LONGEST_BELT = 260
_UNLIMITED_SLOTS = 24


def card(part: Part, capacity: int | None) -> Card:
    """`capacity` is the greatest that the part ever has."""
    title = title_lines(part.name)
    width = round_up(max(80, 2 * PAD + 4 + max(text_width(line, TITLE_SIZE) for line in title)))
    head = PAD + LINE * len(title)
    if part.has_slots:
        return _bag(part, capacity, title, width, head)
    count = _place_count(part, capacity)
    if part.belt:
        width = max(width, round_up(min(2 * PAD + 17 * (capacity or 0), _LONGEST_BELT)), 120)
    if count > 3:
        width = max(width, 100 if count <= 12 else 140 if count <= 24 else 180)
    columns = (width - 2 * PAD) // PITCH
    rows = math.ceil(count / columns)
    height = round_up(head + rows * PITCH + FOOT)
    left = (width - (columns - 1) * PITCH) / 2
    top = (head + height - FOOT - (rows - 1) * PITCH) / 2
    if part.role == "travel":
        return Card(width, height, title, ((PAD + 7, top), (width - PAD - 7, top)))
    if part.role == "work" and capacity and count <= columns:
        left = min((width - (capacity - 1) * PITCH) / 2, width - left - capacity * PITCH)  # centred, but for the spare
        columns = count
    places = []
    for row in range(rows):
        # A line has its head at the way out, and winds back from there.
        backwards = part.role != "work" and row % 2 == 0
        places += [(left + PITCH * column, top + PITCH * row) for column in range(columns)[:: -1 if backwards else 1]]
    return Card(width, height, title, tuple(places[: (capacity or None) if part.role == "wait" else None]))


def _place_count(part: Part, capacity: int | None) -> int:
    if part.role == "work":
        return 8 if capacity is None else min(capacity + 1, _MOST_PLACES)  # one spare, for work that is set aside
    if part.role == "wait":
        return 8 if capacity is None else max(1, min(capacity, 12))
    return 1


def _bag(part: Part, capacity: int | None, title: tuple[str, ...], least_width: int, head: int) -> Card:
    if part.spaces:
        spaces = _spread(part.spaces)
        count = len(spaces) if capacity is None else capacity
        slots, line = spaces[:count], spaces[count:]
    else:
        slots, line = _scattered(_UNLIMITED_SLOTS if capacity is None else min(capacity, _MOST_SLOTS)), []
    right, bottom = np.max([*slots, *line, (0, 0)], axis=0).tolist()
    if not line:
        right += SLOT[0] + 10
        bottom = max(bottom, SLOT[1])
        line = [(right, y) for y in range(6, int(bottom) + 10, PITCH)]
    width = round_up(max(least_width, 120, right + SLOT[0] + 2 * PAD))
    height = round_up(head + bottom + SLOT[1] + FOOT + 4)
    dx, dy = (width - right) / 2, (head + height - FOOT - bottom) / 2
    line, slots = ([(x + dx, y + dy) for x, y in points] for points in (line, slots))
    return Card(width, height, title, tuple(line), tuple(slots))


def _scattered(count: int) -> list[Point]:
    """Rows of slots, in an order that leaps about, as drivers do. It is the same every time."""
    columns = max(1, math.ceil(math.sqrt(count * (1.3 if count <= 16 else 3))))  # screens are wider than tall
    golden = (math.sqrt(5) - 1) / 2
    order = sorted(range(count), key=lambda cell: (cell + 1) * golden % 1)
    return [(cell % columns * SLOT[0], cell // columns * SLOT[1]) for cell in order]


def _spread(spaces: tuple[Point, ...]) -> list[Point]:
    """The modeller's own pattern, in any unit, scaled so that the nearest two slots just touch."""
    from scipy.spatial import KDTree

    points = np.array(spaces, dtype=float)
    points -= points.min(axis=0)
    distinct = np.unique(points, axis=0) / SLOT
    if len(distinct) > 1:
        nearest = KDTree(distinct).query(distinct, k=2, p=np.inf)[0][:, 1].min()
        points /= max(nearest, distinct.max() / (2 * len(points) + 10))
    return [(x, y) for x, y in points.tolist()]
