"""Gives each part a height on the page: level with what feeds it, where there is room.

A frame is stacked by itself and then moved as one block, so it never takes in a stranger or overlaps another.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby
from statistics import fmean

from simkit.blueprint import Blueprint
from simkit.reporting.layout.nesting import HEAD, SIDE, Frame
from simkit.reporting.layout.shapes import Card, on_grid

_GAP = 20


@dataclass(eq=False)
class _Block:
    """A part, a frame, or a lane kept free for long links. It fills its columns from `top` down."""

    first: int
    last: int
    height: int
    middles: dict[int, int]
    """How far below its top each of its parts has its middle. A lane has the part that it leads to."""
    order: float
    top: int = 0
    feeds: list[tuple[_Block, int, int]] = field(default_factory=list)
    """For each link in: the block that it comes from, and how far below the two tops it leaves and arrives."""
    aside: bool = False
    """Off the main flow, as where people who give up go."""


def middles(blueprint: Blueprint, cards: list[Card], column: list[int], root: Frame) -> list[int]:
    """The y of the middle of each part."""
    found = _Stacker(blueprint, cards, column).block(root).middles
    return [found[part] for part in range(len(cards))]


class _Stacker:
    def __init__(self, blueprint: Blueprint, cards: list[Card], column: list[int]) -> None:
        self.cards, self.column = cards, column
        self.sources: dict[int, list[int]] = defaultdict(list)
        self.main: set[int] = set()
        for link in blueprint.links:
            if link.kind in ("route", "produce") and not blueprint.parts[link.target].lost:
                self.main.add(link.target)
            if column[link.source] < column[link.target]:
                self.sources[link.target].append(link.source)

    def block(self, frame: Frame) -> _Block:
        blocks = [self.block(inner) for inner in frame.inner]
        for part in frame.own:
            height, column = self.cards[part].height, self.column[part]
            blocks.append(_Block(column, column, height, {part: height // 2}, part))
            blocks[-1].aside = part in self.sources and part not in self.main
        lanes = self._link(blocks)
        _stack(blocks + lanes)
        top = min(block.top for block in blocks + lanes) - HEAD
        return _Block(
            min(block.first for block in blocks),
            max(block.last for block in blocks),
            max(block.top + block.height for block in blocks + lanes) + SIDE - top,
            {part: block.top + middle - top for block in blocks for part, middle in block.middles.items()},
            min(frame.members),
        )

    def _link(self, blocks: list[_Block]) -> list[_Block]:
        """Tell each block what feeds it, and return the lanes for the links that skip columns."""
        home = {part: block for block in blocks for part in block.middles}
        lanes = []
        for part, block in home.items():
            far = []
            for source in self.sources.get(part, ()):
                if (origin := home.get(source)) is None or origin.first >= block.first:
                    continue
                if origin.last + 1 < block.first:
                    far.append((origin, origin.middles[source], 0))
                else:
                    block.feeds.append((origin, origin.middles[source], block.middles[part]))
            if far:
                first = min(origin.last for origin, _, _ in far) + 1
                feeds = [feed for feed in far if feed[0].last < first]
                lanes.append(_Block(first, block.first - 1, 0, {part: 0}, -1, feeds=feeds, aside=block.aside))
                block.feeds.append((lanes[-1], 0, block.middles[part]))
        return lanes


def _stack(blocks: list[_Block]) -> None:
    standing: list[_Block] = []
    for first, starting in groupby(sorted(blocks, key=lambda block: block.first), key=lambda block: block.first):
        standing = [block for block in standing if block.last >= first]
        wishes = {block: _wish(block) for block in starting}
        ranked = sorted(wishes, key=lambda block: (wishes[block] + _port(block), block.order))
        lanes = [block for block in ranked if not block.aside and not block.height]
        main = [block for block in ranked if not block.aside and block.height]
        _share_out(main, wishes)
        wishes.update((block, block.top) for block in main)
        crowded = bool(standing or lanes)
        for block in lanes + main + [block for block in ranked if block.aside]:
            if crowded or block.aside:
                block.top = _nearest_room(block, wishes[block], standing)
            standing.append(block)
    _level_starts(blocks)


def _port(block: _Block) -> float:
    return fmean(arrives for _, _, arrives in block.feeds) if block.feeds else block.height / 2


def _wish(block: _Block) -> int:
    """The top that would put it level with its feeds, or with one of them where that is nearly the same."""
    feeds = [feed for feed in block.feeds if not feed[0].aside] or block.feeds
    tops = [origin.top + leaves - arrives for origin, leaves, arrives in feeds]
    if not tops:
        return -on_grid(block.height / 2)
    if by_lane := [top for top, (origin, _, _) in zip(tops, feeds, strict=True) if not origin.height]:
        return by_lane[0]
    if block.aside and not block.height:
        return max(tops) + 4 * _GAP
    mean = fmean(tops)
    nearest = min(tops, key=lambda top: abs(top - mean))
    return nearest if abs(nearest - mean) <= 30 else on_grid(mean)


def _share_out(blocks: list[_Block], wishes: dict[_Block, int]) -> None:
    """Keep the order, and centre each run of blocks that would collide on what they wish for."""
    runs: list[tuple[int, float, int]] = []  # how many blocks, the sum of their wishes for the run's top, its height
    for block in blocks:
        count, total, height = 1, float(wishes[block]), block.height + _GAP
        while runs and runs[-1][1] / runs[-1][0] + runs[-1][2] > total / count:
            above, above_total, above_height = runs.pop()
            count, total, height = above + count, above_total + total - count * above_height, above_height + height
        runs.append((count, total, height))
    waiting = iter(blocks)
    for count, total, _ in runs:
        top = on_grid(total / count)
        for _, block in zip(range(count), waiting, strict=False):
            block.top = top
            top += block.height + _GAP


def _nearest_room(block: _Block, wish: int, standing: list[_Block]) -> int:
    below = above = wish
    taken = sorted((other.top - _GAP - block.height, other.top + other.height + _GAP) for other in standing)
    for low, high in taken:
        below = high if low < below < high else below
    for low, high in reversed(taken):
        above = low if low < above < high else above
    return below if below - wish <= wish - above + 2 * _GAP else above  # side branches hang below


def _level_starts(blocks: list[_Block]) -> None:
    """Move each block that nothing feeds level with those it feeds, if nothing is in the way."""
    wishes: dict[_Block, list[int]] = defaultdict(list)
    in_column: dict[int, list[_Block]] = defaultdict(list)
    for block in blocks:
        for column in range(block.first, block.last + 1):
            in_column[column].append(block)
        for origin, leaves, arrives in block.feeds:
            if not origin.feeds:
                wishes[origin].append(block.top + arrives - leaves)
    for block, tops in wishes.items():
        if (wish := on_grid(fmean(tops))) != block.top:
            others = (other for column in range(block.first, block.last + 1) for other in in_column[column])
            if all(o is block or not o.top - _GAP - block.height < wish < o.top + o.height + _GAP for o in others):
                block.top = wish
