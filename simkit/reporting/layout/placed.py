"""Moves the parts that the modeller placed, and the others out of their way."""

from __future__ import annotations

import numpy as np

from simkit.blueprint import Blueprint
from simkit.reporting.layout.shapes import Box, on_grid

_CLEAR = (30, 50)
"""The least gaps, across and down, that leave room for a link and for the name of a group."""
_ROOMY = (70, 60)
_FURTHEST = 8000


def with_places(blueprint: Blueprint, boxes: list[Box]) -> list[Box]:
    """Positions are kept as given, unless they are too close or too far to draw: then all are scaled alike."""
    given = {index: part.position for index, part in enumerate(blueprint.parts) if part.position is not None}
    centres = np.array(list(given.values()), dtype=float)
    sizes = np.array([(boxes[part].width, boxes[part].height) for part in given])
    scale = 1.0 if _least_scale(centres, sizes, _CLEAR) <= 1 else _least_scale(centres, sizes, _ROOMY)
    reach = max(np.abs(centres).max() if len(given) < len(boxes) else 0, np.ptp(centres, axis=0).max())
    if reach * scale > (furthest := max(_FURTHEST, 200 * len(given))):
        scale = furthest / reach
    wanted = {
        part: Box.centred((on_grid(x), on_grid(y)), boxes[part].width, boxes[part].height)
        for part, (x, y) in zip(given, (centres * scale).tolist(), strict=True)
    }
    settled = np.full((4, len(boxes)), np.nan)
    moved = list(boxes)
    for part in [*given, *(part for part in range(len(boxes)) if part not in given)]:
        box = wanted.get(part, boxes[part])
        left, top, right, bottom = settled
        beside = (left < box.right + 20) & (right > box.left - 20)
        while (hit := beside & (top < box.bottom + 40) & (bottom > box.top - 40)).any():
            box = box.moved(0, float(bottom[hit].max()) + 40 - box.top)
        settled[:, part] = box.left, box.top, box.right, box.bottom
        moved[part] = box
    return moved


def _least_scale(centres: np.ndarray, sizes: np.ndarray, gap: tuple[int, int]) -> float:
    """By how much the positions must be multiplied to leave this gap between any two that differ."""
    least = 0.0
    with np.errstate(divide="ignore"):
        for last in range(1, len(centres)):
            needed = (((sizes[:last] + sizes[last]) / 2 + gap) / np.abs(centres[:last] - centres[last])).min(axis=1)
            least = max(least, needed[np.isfinite(needed)].max(initial=0))
    return least
