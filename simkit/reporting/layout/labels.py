"""Finds a spot on each link for its note."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from simkit.blueprint import Connection
from simkit.reporting.layout.routing import Cell, cells, covered
from simkit.reporting.layout.shapes import GRID, Box, Caption, Enclosure, Point
from simkit.reporting.layout.text import NOTE_SIZE, shortened, text_width

_LONGEST = 16
_MOST_LINKS = 400
_SHORT = 30
"""A link of fewer steps has its note by its arrowhead, and a longer one by its start."""


def label_size(text: str) -> tuple[float, float]:
    return text_width(shortened(text, _LONGEST), NOTE_SIZE - 1) + 6, 14


def labels(
    links: Sequence[Connection], routes: list[list[Point]], boxes: list[Box], outlines: list[Enclosure]
) -> tuple[list[Caption], list[Connection]]:
    """The notes, and the links for which there is no spot: one that hides nothing, and is not taken for another's."""
    if len(links) > _MOST_LINKS or not any(link.label for link in links):
        return [], []
    steps = [[cell for cell, _ in cells([(round(x / GRID), round(y / GRID)) for x, y in way])] for way in routes]
    notes: dict[Cell, set[str]] = defaultdict(set)
    targets: dict[Cell, set[int]] = defaultdict(set)
    for link, way in zip(links, steps, strict=True):
        for cell in way:
            notes[cell].add(link.label)
            targets[cell].add(link.target)
    taken = {cell for box in boxes + [outline.label.box for outline in outlines] for cell in covered(box)}
    taken.update(way[-2] for way in steps if len(way) > 1)  # arrowheads
    labelled: set[Cell] = set()
    tried: dict[str, set[Cell]] = defaultdict(set)  # for each text, since many links may share a long line
    found, left_out = [], []
    for link, way in sorted(zip(links, steps, strict=True), key=lambda pair: len(pair[1])):
        if not link.label or not labelled.isdisjoint(way):
            continue
        for x, y in sorted(
            (cell for cell in (way[::-1] if len(way) < _SHORT else way) if cell not in tried[link.label]),
            key=lambda cell: (len(targets[cell]) > 1, _on_a_frame(cell, link.label, outlines)),
        ):
            tried[link.label].add((x, y))
            box = Box.centred((x * GRID, y * GRID), *label_size(link.label))
            under = list(covered(box.grown(4)))
            if taken.isdisjoint(under) and all(notes.get(cell, set()) <= {link.label} for cell in under):
                found.append(Caption(shortened(link.label, _LONGEST), box))
                taken.update(under)
                labelled.add((x, y))
                break
        else:
            left_out.append(link)
    return found, left_out


def _on_a_frame(cell: Cell, text: str, outlines: list[Enclosure]) -> bool:
    box = Box.centred((cell[0] * GRID, cell[1] * GRID), *label_size(text))
    return any(box.overlaps(each.box) and Box.around([box, each.box]) != each.box for each in outlines)
