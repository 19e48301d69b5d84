"""Lays a model out from left to right, for the diagram and the player."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from simkit.blueprint import Blueprint
from simkit.reporting.layout.cards import card
from simkit.reporting.layout.columns import columns
from simkit.reporting.layout.drawn import as_drawn
from simkit.reporting.layout.labels import label_size, labels
from simkit.reporting.layout.nesting import nest
from simkit.reporting.layout.outlines import outlines
from simkit.reporting.layout.placed import with_places
from simkit.reporting.layout.routing import routes
from simkit.reporting.layout.rows import boxes_in_rows
from simkit.reporting.layout.shapes import GRID, Box, Caption, Layout, round_up
from simkit.reporting.layout.stacking import middles

__all__ = ["WIDTH", "Box", "Layout", "as_drawn", "lay_out"]

WIDTH = 1560
_MARGIN = 12
_MOST_FANNED = 80
"""With more links than this, laying them out again takes too long."""


@lru_cache(maxsize=4)  # a report asks for the same one several times
def lay_out(blueprint: Blueprint, width: float = WIDTH) -> Layout:
    """Where everything goes. A flow much longer than `width` goes on in a new row, unless any part was placed."""
    capacities = blueprint.capacities or (None,) * len(blueprint.parts)
    cards = [card(part, span[1] if span else None) for part, span in zip(blueprint.parts, capacities, strict=True)]
    placed = any(part.position is not None for part in blueprint.parts)
    column, root = columns(blueprint), nest(blueprint)
    middle = middles(blueprint, cards, column, root)
    # A part whose notes find no spot on their links is tried again, with those links fanned out.
    fans: dict[int, int] = {}
    for _ in range(3 if len(blueprint.links) <= _MOST_FANNED else 1):
        boxes, row = boxes_in_rows(blueprint, cards, column, middle, root, float("inf") if placed else width, fans)
        if placed:
            boxes = with_places(blueprint, boxes)
        frames = outlines(root.by_row(row), boxes, placed=placed)
        ways = routes(blueprint.links, boxes, frames, fans)
        notes, left_out = labels(blueprint.links, ways, boxes, frames)
        crowded = {link.source for link in left_out if link.kind == "route"} - fans.keys()
        if not crowded:
            break
        for source in sorted(crowded):
            widest = max(label_size(link.label)[0] for link in blueprint.links if link.source == source)
            fans[source] = round_up(widest + 2 * GRID + 8, GRID)

    corners = [Box(x, y, 0, 0) for way in ways for x, y in way]
    extent = Box.around(boxes + corners + [frame.box for frame in frames] + [note.box for note in notes]).grown(_MARGIN)
    dx, dy = -extent.left, -extent.top

    def moved(label: Caption) -> Caption:
        return Caption(label.text, label.box.moved(dx, dy))

    return Layout(
        extent.width,
        extent.height,
        cards,
        [box.moved(dx, dy) for box in boxes],
        [replace(frame, box=frame.box.moved(dx, dy), label=moved(frame.label)) for frame in frames],
        [[(x + dx, y + dy) for x, y in way] for way in ways],
        [moved(note) for note in notes],
    )
