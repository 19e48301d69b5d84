"""Lays a model out from left to right, for the diagram and the player."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from simkit.blueprint import Blueprint
from simkit.reporting.layout.cards import card
from simkit.reporting.layout.columns import columns
from simkit.reporting.layout.drawn import as_drawn
from simkit.reporting.layout.labels import labels
from simkit.reporting.layout.nesting import nest
from simkit.reporting.layout.outlines import outlines
from simkit.reporting.layout.placed import with_places
from simkit.reporting.layout.routing import routes
from simkit.reporting.layout.rows import boxes_in_rows
from simkit.reporting.layout.shapes import Box, Label, Layout
from simkit.reporting.layout.stacking import middles

__all__ = ["Box", "Layout", "as_drawn", "lay_out"]

_MARGIN = 12


@lru_cache(maxsize=4)  # a report asks for the same one several times
def lay_out(blueprint: Blueprint, width: float = 1560) -> Layout:
    """Where everything goes. A flow much longer than `width` goes on in a new row, unless any part was placed."""
    capacities = blueprint.capacities or (None,) * len(blueprint.parts)
    cards = [card(part, span[1] if span else None) for part, span in zip(blueprint.parts, capacities, strict=True)]
    placed = any(part.position is not None for part in blueprint.parts)
    column, root = columns(blueprint), nest(blueprint)
    middle = middles(blueprint, cards, column, root)
    boxes, row = boxes_in_rows(blueprint, cards, column, middle, root, float("inf") if placed else width)
    if placed:
        boxes = with_places(blueprint, boxes)
    frames = outlines(root.by_row(row), boxes, placed=placed)
    ways = routes(blueprint.links, boxes, frames)
    notes = labels(blueprint.links, ways, boxes, frames)

    corners = [Box(x, y, 0, 0) for way in ways for x, y in way]
    extent = Box.around(boxes + corners + [frame.box for frame in frames] + [note.box for note in notes]).grown(_MARGIN)
    dx, dy = -extent.left, -extent.top

    def moved(label: Label) -> Label:
        return Label(label.text, label.box.moved(dx, dy))

    return Layout(
        extent.width,
        extent.height,
        cards,
        [box.moved(dx, dy) for box in boxes],
        [replace(frame, box=frame.box.moved(dx, dy), label=moved(frame.label)) for frame in frames],
        [[(x + dx, y + dy) for x, y in way] for way in ways],
        [moved(note) for note in notes],
    )
