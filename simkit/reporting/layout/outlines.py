"""Draws each frame round its members."""

from __future__ import annotations

from simkit.reporting.layout.nesting import HEAD, SIDE, Frame
from simkit.reporting.layout.shapes import Box, Caption, Enclosure
from simkit.reporting.layout.text import NOTE_SIZE, shortened, text_width


def outlines(root: Frame, boxes: list[Box], *, placed: bool) -> list[Enclosure]:
    """Outer ones first. Where `placed` parts leave no true frame round a group, each member gets its own."""
    found: list[Enclosure] = []
    for frame in root.inner:
        found += _outlines(frame, boxes, found if placed else None)
    return found


def _outlines(frame: Frame, boxes: list[Box], others: list[Enclosure] | None) -> list[Enclosure]:
    inner: list[Enclosure] = []
    for each in frame.inner:
        inner += _outlines(each, boxes, None if others is None else others + inner)
    whole = _outline(frame.name, frame.members, boxes, inner)
    if others is not None:
        strangers = [_framed(box) for part, box in enumerate(boxes) if part not in frame.members]
        if any(whole.box.overlaps(box) for box in strangers + [other.box for other in others]):
            return [_outline(frame.name, frozenset([part]), boxes, []) for part in frame.own] + inner
    return [whole, *inner]


def _framed(held: Box) -> Box:
    return Box(held.left - SIDE, held.top - HEAD + 4, held.width + 2 * SIDE, held.height + HEAD - 4 + SIDE)


def _outline(name: str, members: frozenset[int], boxes: list[Box], inner: list[Enclosure]) -> Enclosure:
    held = Box.around([*(boxes[part] for part in members), *(outline.box for outline in inner)])
    box = _framed(held)
    longest = 60
    while text_width(shortened(name, longest), NOTE_SIZE + 1) > held.width:
        longest -= 1
    text = shortened(name, longest)
    return Enclosure(
        name, members, box, Caption(text, Box(held.left, box.top + 4, text_width(text, NOTE_SIZE + 1), 16))
    )
