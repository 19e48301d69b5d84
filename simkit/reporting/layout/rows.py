"""Spaces the columns out, and breaks a drawing that is too wide into rows, as text is broken into lines."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise

from simkit.blueprint import Blueprint
from simkit.reporting.layout.labels import label_size
from simkit.reporting.layout.nesting import HEAD, SIDE, Frame
from simkit.reporting.layout.shapes import GRID, Box, Card, on_grid, round_up

_GAP = 30
_ROW_GAP = 40


def boxes_in_rows(
    blueprint: Blueprint,
    cards: list[Card],
    column: list[int],
    middle: list[int],
    root: Frame,
    width: float,
    fans: Mapping[int, int],
) -> tuple[list[Box], list[int]]:
    """Each part's box, and the row that it is in. Rows keep to about `width`."""
    count = max(column) + 1
    parts_in: list[list[int]] = [[] for _ in range(count)]
    for part, position in enumerate(column):
        parts_in[position].append(part)
    widths = [max(cards[part].width for part in parts) for parts in parts_in]

    depth, opening, closing = [0] * len(cards), [0] * len(cards), [0] * len(cards)
    framed: set[int] = set()
    for frame in root.descendants():
        first, last = min(column[part] for part in frame.members), max(column[part] for part in frame.members)
        framed.update(range(first + 1, last + 1))
        for part in frame.members:
            depth[part] += 1
            opening[part] += column[part] == first
            closing[part] += column[part] == last
    gaps = _gaps(blueprint, column, middle, count, fans)
    for position, (before, after) in enumerate(pairwise(parts_in)):
        gaps[position] += SIDE * (max(closing[part] for part in before) + max(opening[part] for part in after))
    lefts = [0, *accumulate(map(sum, zip(widths, gaps, strict=True)))]

    crossing = _crossing(blueprint, column, count)
    boxes: dict[int, Box] = {}
    floor = 0
    breaks = _breaks(lefts, crossing, framed, width)
    for first, end in pairwise(breaks):
        parts = [part for parts in parts_in[first:end] for part in parts]
        drop = floor - min(middle[part] - cards[part].height // 2 - HEAD * depth[part] for part in parts)
        for part in parts:
            centre = lefts[column[part]] - lefts[first] + widths[column[part]] // 2, middle[part] + drop
            boxes[part] = Box.centred(centre, cards[part].width, cards[part].height)
        floor = on_grid(max(boxes[part].bottom + SIDE * depth[part] for part in parts))
        floor += _ROW_GAP + GRID * min(crossing[end], 8)
    return [boxes[part] for part in range(len(cards))], [bisect_right(breaks, position) for position in column]


def _gaps(blueprint: Blueprint, column: list[int], middle: list[int], count: int, fans: Mapping[int, int]) -> list[int]:
    """The gap after each column: room for the links that turn in it, and for their labels."""
    leaving: list[set[int]] = [set() for _ in range(count)]
    arriving: list[set[int]] = [set() for _ in range(count)]
    labels = [0] * count
    for link in blueprint.links:
        after, before = column[link.source], column[link.target] - 1
        if after != before or middle[link.source] != middle[link.target]:
            leaving[after].add(link.source)
            arriving[before].add(link.target)
        if link.source in fans:
            labels[after] = max(labels[after], fans[link.source])
        elif link.label and after == before:
            labels[after] = max(labels[after], round_up(label_size(link.label)[0], GRID))
    turns = [min(len(out), len(into), 4) or bool(out or into) for out, into in zip(leaving, arriving, strict=True)]
    return [_GAP + GRID * turn + label for turn, label in zip(turns, labels, strict=True)]


def _crossing(blueprint: Blueprint, column: list[int], count: int) -> list[int]:
    """How many parts are reached by a link that a break before each column would cut."""
    spans: dict[int, tuple[int, int]] = {}
    for link in blueprint.links:
        ends = (column[link.source], *spans.get(link.target, (column[link.target],)))
        spans[link.target] = min(ends), max(ends)
    changes = Counter(low + 1 for low, _ in spans.values())
    changes.subtract(high + 1 for _, high in spans.values())
    return list(accumulate(changes[position] for position in range(count + 1)))


def _breaks(lefts: list[int], crossing: list[int], framed: set[int], width: float) -> list[int]:
    """The first column of each row, and then the number of columns: few, even rows that cut little."""
    count = len(lefts) - 1
    width = max(width, math.sqrt(lefts[-1] * 150))  # a line of thousands becomes a sheet, not a ribbon
    if lefts[-1] <= width:
        return [0, count]
    best: dict[int, tuple[float, int]] = {0: (0, 0)}
    for end in range(1, count + 1):
        options: list[tuple[float, int]] = []
        for first in range(end - 1, -1, -1):
            fill = (lefts[end] - lefts[first] - _GAP) / width
            if options and fill > 1.5:
                break
            misfit = 20 * (fill - 1) if fill > 1 else (1 - fill) ** 2
            options.append((best[first][0] + 1 + misfit + 0.4 * crossing[end] + 3 * (end in framed), first))
        best[end] = min(options)
    breaks = [count]
    while breaks[-1]:
        breaks.append(best[breaks[-1]][1])
    return breaks[::-1]
