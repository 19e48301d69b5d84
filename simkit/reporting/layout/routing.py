"""Routes links along a grid, clear of the boxes: out of a right side, and into a left side."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from simkit.blueprint import Connection
from simkit.reporting.layout.shapes import GRID, Box, Enclosure, Point

Cell = tuple[int, int]
Heading = tuple[int, int]
Port = tuple[int, int]
"""A part, and how many steps below the middle of its side a link meets it."""
_DROPS = (0, 2, -2, 1, -1)
"""For each of the links between the same two parts, which would otherwise hide each other."""
_EAST, _WEST = (1, 0), (-1, 0)
_NO_WAY: tuple[float, list[Cell]] = (math.inf, [])
_TURNS = {(1, 0): ((0, 1), (0, -1)), (-1, 0): ((0, 1), (0, -1)), (0, 1): ((1, 0), (-1, 0)), (0, -1): ((1, 0), (-1, 0))}

# What a route pays, in steps of the grid.
_BEND = 5
_CROSSING = 4
_ON_ANOTHER = 12
_ON_A_FRAME = 4
_IN_A_FRAME = 1.5
_NEAR_A_BOX = 0.6
_LATE = 0.35
"""For each step before a link branches off, so that notes have room after the fork."""
_SHARED = 0.7
"""In place of 1, for a step along links that it may share a line with. So they bundle."""

_EFFORT = 600_000
"""Steps of search for a whole drawing. Past it, links take a plain way round, which may cross boxes."""
_MOST_TRACKED = 1000
"""With more links than this nobody follows a single one, so they need not keep off each other."""


def routes(
    links: Sequence[Connection], boxes: list[Box], outlines: list[Enclosure], fans: Mapping[int, int]
) -> list[list[Point]]:
    """The corners of each link's route. Those from a part in `fans` first run side by side, for the length given."""
    router = _Router(links, boxes, outlines)
    for source, length in fans.items():
        router.fan_out([link for link in links if link.source == source], length // GRID)

    def difficulty(link: Connection) -> tuple[bool, bool, float]:
        source, target = boxes[link.source], boxes[link.target]
        return target.left < source.right, link.kind != "route", math.dist(source.centre, target.centre)

    found = {link: router.route(link) for link in sorted(links, key=difficulty)}
    return [found[link] for link in links]


def cells(corners: Sequence[Cell]) -> Iterator[tuple[Cell, Heading]]:
    """Each step along a route: where it ends, and which way it goes."""
    for (x, y), (to_x, to_y) in pairwise(corners):
        heading = (to_x > x) - (to_x < x), (to_y > y) - (to_y < y)
        for step in range(1, abs(to_x - x) + abs(to_y - y) + 1):
            yield (x + step * heading[0], y + step * heading[1]), heading


def covered(box: Box) -> Iterator[Cell]:
    """The points of the grid in a box or on its edge."""
    for x in range(math.ceil(box.left / GRID), math.floor(box.right / GRID) + 1):
        for y in range(math.ceil(box.top / GRID), math.floor(box.bottom / GRID) + 1):
            yield x, y


def _ports(links: Sequence[Connection]) -> dict[Connection, tuple[Port, Port]]:
    """Where each link begins and ends. A solid one has the middle."""
    earlier: Counter[tuple[int, int]] = Counter()
    ports = {}
    for link in sorted(dict.fromkeys(links), key=lambda link: link.kind != "route"):
        drop = _DROPS[earlier[link.source, link.target] % len(_DROPS)]
        earlier[link.source, link.target] += 1
        ports[link] = (link.source, drop), (link.target, drop)
    return ports


class _Router:
    def __init__(self, links: Sequence[Connection], boxes: list[Box], outlines: list[Enclosure]) -> None:
        self.boxes, self.tracked, self.effort = boxes, len(links) <= _MOST_TRACKED, _EFFORT
        self.ports = _ports(links)
        self.sources: dict[Port, set[Port]] = defaultdict(set)
        self.targets: dict[Port, set[Port]] = defaultdict(set)
        for source, target in self.ports.values():
            self.sources[target].add(source)
            self.targets[source].add(target)
        self.blocked = {cell for box in boxes + [outline.label.box for outline in outlines] for cell in covered(box)}
        self.stubs: dict[Connection, list[Cell]] = {}
        """The corners with which a link begins, where it has a stretch to itself for its note."""
        self.near: set[Cell] = set()
        self.frame_edges: set[tuple[Cell, bool]] = set()
        self.frame_of: dict[Cell, frozenset[int]] = {}
        self.used: dict[tuple[Cell, bool], tuple[Heading, set[Port], set[Port]]] = {}
        """For a cell and whether level: the heading there, and the sources and targets of the links there."""
        self.leading: dict[tuple[Port, str], dict[Cell, tuple[Heading, list[Cell]]]] = defaultdict(dict)
        """For a target and a kind of link: each cell of the routes so far, its way on, and the corners still ahead."""
        if not self.tracked:
            return
        self.near = {cell for box in boxes for cell in covered(box.grown(GRID))}
        for outline in outlines:
            inside = set(covered(outline.box.grown(GRID / 2)))
            for x, y in inside:
                self.frame_of[x, y] = outline.members
                if (x, y - 1) not in inside or (x, y + 1) not in inside:
                    self.frame_edges.add(((x, y), True))
                if (x - 1, y) not in inside or (x + 1, y) not in inside:
                    self.frame_edges.add(((x, y), False))

    def fan_out(self, links: list[Connection], length: int) -> None:
        """Give each of these links from one part a level stretch that no other may touch, if there is room."""
        box = self.boxes[links[0].source]
        x, y = round(box.right / GRID), round(box.centre[1] / GRID)
        links = sorted(links, key=lambda link: (self.boxes[link.target].centre[1], -self.boxes[link.target].left))
        level = min(range(len(links)), key=lambda at: abs(self.boxes[links[at].target].centre[1] - box.centre[1]))
        heights = [y + 3 * (at - level) for at in range(len(links))]
        area = {(at, row) for at in range(x + 1, x + length + 1) for row in range(heights[0] - 1, heights[-1] + 2)}
        if self.blocked.isdisjoint(area | {(x + length + 1, row) for row in heights}):
            self.blocked |= area
            for link, row in zip(links, heights, strict=True):
                self.stubs[link] = [(x, y), *([(x + 1, y), (x + 1, row)] if row != y else []), (x + length, row)]

    def route(self, link: Connection) -> list[Point]:
        source, target = self.boxes[link.source], self.boxes[link.target]
        out, into = self.ports[link]
        *stub, start = self.stubs.get(link, [(round(source.right / GRID), round(source.centre[1] / GRID) + out[1])])
        end = round(target.left / GRID), round(target.centre[1] / GRID) + into[1]
        corners = (
            self._direct(link, start, end)
            or self._join(link, start, end)
            or self._search(link, start, end)
            or self._round(link, start, end)
        )
        if self.tracked:
            for turn, leg in enumerate(pairwise(corners), 1):
                for (x, y), heading in cells(leg):
                    leaving = x - heading[0], y - heading[1]
                    self.leading[into, link.kind].setdefault(leaving, (heading, corners[turn:]))
            for cell, heading in cells(corners):
                _, sources, targets = self.used.setdefault((cell, not heading[1]), (heading, set(), set()))
                sources.add(out)
                targets.add(into)
        return [(x * GRID, y * GRID) for x, y in ([*stub, *corners[1:]] if stub else corners)]

    def _may_share(self, link: Connection, sources: set[Port], targets: set[Port]) -> bool:
        """Whether one line for them all suggests no link that is not there, and mixes up no notes."""
        out, into = self.ports[link]
        if link in self.stubs and out in sources and targets != {into}:
            return False
        return sources <= self.sources[into] and targets <= self.targets[out]

    def _toll(self, link: Connection, cell: Cell, heading: Heading) -> float:
        level = not heading[1]
        toll: float = 1
        if there := self.used.get((cell, level)):
            if (there[0] == heading or not level) and self._may_share(link, there[1], there[2]):
                return _SHARED
            toll += _ON_ANOTHER
        elif (there := self.used.get((cell, not level))) and not self._may_share(link, there[1], there[2]):
            toll += _CROSSING
        if cell in self.near:
            toll += _NEAR_A_BOX
        if members := self.frame_of.get(cell):
            if (cell, level) in self.frame_edges:
                toll += _ON_A_FRAME
            if link.source not in members and link.target not in members:
                toll += _IN_A_FRAME
        return toll

    def _direct(self, link: Connection, start: Cell, end: Cell) -> list[Cell] | None:
        """The best way with at most one step up or down, if it is clear."""
        if not 0 < end[0] - start[0] <= 24:
            return None
        turns = range(start[0] + 1, end[0] - 1)
        ways = [[start, end]] if start[1] == end[1] else [[start, (x, start[1]), (x, end[1]), end] for x in turns]
        if not self.tracked and abs(end[1] - start[1]) > 100:
            return ways[0] if ways else None
        cost, best = min(
            ((self._cost(link, way) + _LATE * way[1][0], way) for way in ways[: None if self.tracked else 1]),
            default=_NO_WAY,
        )
        return best if cost < math.inf else None

    def _join(self, link: Connection, start: Cell, end: Cell) -> list[Cell] | None:
        """The best way straight up or down into a route that already leads to the target, if one is clear and near."""
        options = []
        for (x, y), (heading, ahead) in self.leading[self.ports[link][1], link.kind].items():
            if not 0 < x - start[0] <= 12 or heading[1] * (y - start[1]) < 0 or (y == start[1] and heading == _WEST):
                continue
            if heading[1] and y != start[1]:
                continue  # met on an upright, it could have been joined sooner
            way = [start, (x, start[1]), (x, y)] if y != start[1] else [start, (x, y)]
            whole = [*way, *ahead] if y != start[1] or heading[1] else [start, *ahead]
            length = sum(math.dist(*leg) for leg in pairwise(whole))
            if (x + 1, y) != end and length <= abs(end[0] - start[0]) + abs(end[1] - start[1]) + 60:
                options.append((self._cost(link, way) + length / 4, whole))
        cost, best = min(options, default=_NO_WAY)
        return best if cost < math.inf else None

    def _cost(self, link: Connection, way: list[Cell]) -> float:
        """Endless where it meets a box or runs along an unrelated link."""
        steps = list(cells(way))[:-1]
        if any(cell in self.blocked for cell, _ in steps):
            return math.inf
        tolls = [self._toll(link, cell, heading) for cell, heading in steps]
        return round(sum(tolls), 3) if max(tolls, default=0) < _ON_ANOTHER else math.inf

    def _search(self, link: Connection, start: Cell, end: Cell) -> list[Cell] | None:
        """A*, ending with a level run that has room for the arrowhead."""
        first, goal = (start[0] + 1, start[1]), (end[0] - 2, end[1])
        if goal in self.blocked:
            goal = end[0] - 1, end[1]
        State = tuple[Cell, Heading]
        frontier: list[tuple[float, float, State, State | None]] = [(0, 0, (first, _EAST), None)]
        came_from: dict[State, State | None] = {}
        stop = max(0, self.effort - _EFFORT // 10)
        greed = 1.0 if self.effort > _EFFORT * 0.75 else 2.0  # a big drawing settles for good routes, found sooner
        while frontier and self.effort > stop:
            _, saved, state, previous = heapq.heappop(frontier)
            if state in came_from:
                continue
            came_from[state] = previous
            self.effort -= 1
            (x, y), heading = state
            if (x, y) == goal and heading != _WEST:
                corners, later, at = [end], _EAST, state
                while True:
                    if at[1] != later:
                        corners.append(at[0])
                    if (earlier := came_from[at]) is None:
                        return [start, *corners[::-1]]
                    later, at = at[1], earlier
            for way in (heading, *_TURNS[heading]):
                cell = x + way[0], y + way[1]
                if cell not in self.blocked and (cell, way) not in came_from:
                    cost = self._toll(link, cell, way) + _BEND * (way != heading) - saved
                    cost += _BEND * (cell == goal and way != _EAST)
                    dx, dy = goal[0] - cell[0], goal[1] - cell[1]
                    bends = (2 if dy else 0) if way == _EAST else 1 if way[1] * dy >= 0 and way[1] else 2
                    ahead = abs(dx) + abs(dy) + _BEND * (bends if dx >= 0 else 2 + (way[0] >= 0) + (way == _EAST))
                    heapq.heappush(frontier, (cost + greed * ahead, -cost, (cell, way), state))
        return None

    def _round(self, link: Connection, start: Cell, end: Cell) -> list[Cell]:
        below = round(self.boxes[link.source].bottom / GRID) + 1
        out, back = start[0] + 1, end[0] - 2
        return [start, (out, start[1]), (out, below), (back, below), (back, end[1]), end]
