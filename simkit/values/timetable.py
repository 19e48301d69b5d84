"""A schedule laid out on one model's clock, and the combining of several."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import count, takewhile
from operator import sub
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.limits import limits
from simkit.values.base import distinct, identities


class Timetable:
    """Blocks of time [start, end), each with a value.

    `edges` are the rising starts of the blocks. With a `period` they span less than it and repeat both ways, on the
    wall clock if `on_the_wall`. Without, the first is at or before 0 and the last block never ends.

    `lead` is the edges and values of blocks that come once, before the repeating begins. It has one more edge than
    values, which is an edge of the blocks that repeat. `extent` is when a dated schedule has anything to say.
    """

    def __init__(
        self,
        clock: Clock,
        edges: Sequence[float],
        values: Sequence[Any],
        period: float | None = None,
        *,
        on_the_wall: bool = False,
        lead: tuple[Sequence[float], Sequence[Any]] = ((), ()),
        extent: tuple[float, float] | None = None,
    ) -> None:
        self.period, self.extent = period, extent
        self._edges = list(edges if period else map(clock.snap, edges))
        self._values = [*values, *lead[1]]
        self._on_the_wall = on_the_wall and clock.changes
        self._settle = clock.elapsed if self._on_the_wall else clock.snap
        self._lead: Sequence[float] = ()
        self._first_repeated = self._find(lead[0][-1])[0] if lead[0] else 0
        self._lead = lead[0][:-1]
        self.steady_from = lead[0][-1] if lead[0] else 0.0 if period else max(self._edges[-1], 0.0)
        """The time from which it only repeats, or keeps its last value."""
        firsts: dict[Any, int] = {}
        self._firsts = list(map(firsts.setdefault, identities(self._values), count()))
        self.numbered = {position: self._values[position] for position in firsts.values()}
        """Each value that occurs, under the position of its first block."""
        self.values = tuple(self.numbered.values())
        """Each value that occurs, once."""

    def at(self, t: float) -> Any:
        """The value at time `t`."""
        return self._values[self._position(self._find(t)[0])]

    def around(self, t: float) -> tuple[float, float, int]:
        """The start and end of the block that holds `t`, and its value's key in `numbered`."""
        block, start, end = self._find(t)
        return start, end, self._firsts[self._position(block)]

    def blocks(self, since: float = 0.0) -> Iterator[tuple[float, float, Any]]:
        """Each (start, end, value), from the block that holds the time `since`. Equal neighbours stay apart."""
        first, start, _ = self._find(since)
        for block in count(first) if self.period else range(first, len(self._edges)):
            end = self._edge(block + 1)
            if end > start:  # a block in the hour that a clock change skips never happens
                yield start, end, self._values[self._position(block)]
            start = end

    def blocks_before(self, end: float, since: float = 0.0) -> Iterator[tuple[float, float, Any]]:
        """The `blocks` that start before `end`."""
        return takewhile(lambda block: block[0] < end, self.blocks(since))

    def to_come(self, t: float) -> tuple[Any, ...]:
        """Each value of a block that starts after `t`, once."""
        once = self.blocks_before(self.steady_from if self.period else math.inf, t)
        return distinct(
            [value for start, _, value in once if start > t] + (self.one_period()[1] if self.period else [])
        )

    def one_period(self) -> tuple[list[float], list[Any]]:
        """The lengths and the values of the blocks that repeat, if no clocks change."""
        assert self.period
        lengths = list(map(sub, [*self._edges[1:], self._edges[0] + self.period], self._edges))
        return lengths, self._values[: len(lengths)]

    def _position(self, block: int) -> int:
        if self._lead and block < self._first_repeated:
            return block - self._first_repeated  # the lead's values come last
        return block % len(self._edges)

    def _edge(self, block: int) -> float:
        if self.period is None:
            return self._edges[block] if block < len(self._edges) else math.inf
        if self._lead and block < self._first_repeated:
            return self._lead[block - self._first_repeated]
        turn, position = divmod(block, len(self._edges))
        return self._settle(self._edges[position] + turn * self.period)

    def _find(self, t: float) -> tuple[int, float, float]:
        """The number, start and end of the block that holds `t`."""
        if self.period is None:
            block = max(bisect_right(self._edges, t) - 1, 0)
            return block, self._edges[block], self._edge(block + 1)
        if self._lead and t < self.steady_from:
            block = self._first_repeated - len(self._lead) + max(bisect_right(self._lead, t) - 1, 0)
            return block, self._edge(block), self._edge(block + 1)
        turn = math.floor((t - self._edges[0]) / self.period)
        block = turn * len(self._edges) + bisect_right(self._edges, t - turn * self.period) - 1
        if self._lead:
            block = max(block, self._first_repeated)
        # Rounding, or a clock change, can put the estimate beside the block whose edges hold t.
        while (start := self._edge(block)) > t:
            block -= 1
        while (end := self._edge(block + 1)) <= t:
            block, start = block + 1, end
        return block, start, end


def combine(
    clock: Clock, parts: Sequence[Timetable], function: Callable[..., Any], extent: tuple[float, float] | None
) -> Timetable:
    """The timetable whose value at each time is `function` of the values of `parts`, with an edge wherever one has."""
    steady_from = max(each.steady_from for each in parts)
    edges, period, on_the_wall = _common_period(clock, [each for each in parts if each.period])
    middles = (edges + np.append(edges[1:], edges[0] + (period or 0))) / 2
    values = list(map(function, *(_steady_values(each, middles) for each in parts)))
    if not period or (steady_from and all(value == 0 for value in values)):  # it ends for good
        lead = _merged(parts, function, math.nextafter(steady_from, math.inf))
        return Timetable(clock, *lead, extent=extent)
    steady = Timetable(clock, edges.tolist(), values, period, on_the_wall=on_the_wall, extent=extent)
    if not steady_from:
        return steady
    start, end, _ = steady.around(steady_from)
    steady_from = start if start == steady_from else end
    starts, once = _merged(parts, function, steady_from)
    lead = [*starts, steady_from], once
    return Timetable(clock, edges.tolist(), values, period, on_the_wall=on_the_wall, lead=lead, extent=extent)


def _common_period(clock: Clock, repeating: Sequence[Timetable]) -> tuple[np.ndarray, float | None, bool]:
    """The edges of all within the shortest period that they share, that period, and whether it follows the wall."""
    if not repeating:
        return np.zeros(1), None, False
    if len({each._on_the_wall for each in repeating}) > 1:
        raise ModelError(
            f"Schedule: one of its parts repeats by the clock and another by the time elapsed, which drift apart when "
            f'the clocks change in {clock.zone}. Give each part clock times, such as start="00:00".'
        )
    periods = [Fraction(each.period or 0).limit_denominator(10**12) for each in repeating]
    common = Fraction(
        math.lcm(*(each.numerator for each in periods)), math.gcd(*(each.denominator for each in periods))
    )
    _limit(sum(common / own * len(each._edges) for own, each in zip(periods, repeating, strict=True)))
    turns = [
        np.add.outer(np.arange(int(common / own)) * float(own), each._edges).ravel()
        for own, each in zip(periods, repeating, strict=True)
    ]
    period = float(common)
    edges = clock.snap_all(np.concatenate(turns) % period)
    return np.unique(np.where(edges < clock.snap(period), edges, 0.0)), period, repeating[0]._on_the_wall


def _steady_values(timetable: Timetable, times: np.ndarray) -> list[Any]:
    """The values at these times of the period, once everything that comes only once is past."""
    if not timetable.period:
        return timetable._values[-1:] * len(times)
    edges = np.array(timetable._edges)
    positions = edges.searchsorted((times - edges[0]) % timetable.period + edges[0], "right") - 1
    return [timetable._values[position] for position in positions.tolist()]


def _merged(parts: Sequence[Timetable], function: Callable[..., Any], end: float) -> tuple[list[float], list[Any]]:
    """The starts and values of the combined blocks, from time 0 until `end`."""
    _limit(sum(end / each.period * len(each._edges) for each in parts if each.period))
    columns = [list(zip(*each.blocks_before(end), strict=True)) for each in parts]
    edges = np.unique(np.concatenate([starts for starts, _, _ in columns]))
    edges = edges[edges >= max(starts[0] for starts, _, _ in columns)]
    picked = (
        [values[position] for position in (np.searchsorted(starts, edges, "right") - 1).tolist()]
        for starts, _, values in columns
    )
    return edges.tolist(), list(map(function, *picked))


def _limit(blocks: float | Fraction) -> None:
    if blocks > limits.blocks:
        raise ModelError(
            f"Schedule: its parts take over {limits.blocks:,} blocks to come back into step. Give them periods that "
            "divide one another and dates nearer to the run, or raise sk.limits.blocks."
        )
