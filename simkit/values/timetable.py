"""A schedule laid out on one model's clock."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import count
from operator import sub
from typing import Any

from simkit.clock import Clock
from simkit.values.base import identities


class Timetable:
    """Blocks of time [start, end), each with a value.

    `edges` are the rising starts of the blocks. With a `period` they span less than it and repeat both ways, on the
    wall clock if `on_the_wall`. Without, the first is at or before 0 and the last block never ends. `extent` is when
    a schedule tied to the calendar or the clock has anything to say.
    """

    def __init__(
        self,
        clock: Clock,
        edges: Sequence[float],
        values: Sequence[Any],
        period: float | None = None,
        *,
        on_the_wall: bool = False,
        extent: tuple[float, float] | None = None,
    ) -> None:
        self.period = period
        self._clock, self._extent, self._values = clock, extent, list(values)
        self._edges = list(edges if period else map(clock.snap, edges))
        self._settle = clock.elapsed if on_the_wall and clock.changes else clock.snap
        firsts: dict[Any, int] = {}
        self._firsts = list(map(firsts.setdefault, identities(values), count()))
        self.numbered = {position: self._values[position] for position in firsts.values()}
        """Each value that occurs, under the position of its first block."""
        self.values = tuple(self.numbered.values())
        """Each value that occurs, once."""

    def at(self, t: float) -> Any:
        """The value at time `t`."""
        return self._values[self._find(t)[0] % len(self._values)]

    def around(self, t: float) -> tuple[float, float, int]:
        """The start and end of the block that holds `t`, and its value's key in `numbered`."""
        block, start, end = self._find(t)
        return start, end, self._firsts[block % len(self._firsts)]

    def blocks(self) -> Iterator[tuple[float, float, Any]]:
        """Each (start, end, value), from the block that holds time 0. Equal neighbours stay apart."""
        first, start, _ = self._find(0.0)
        for block in count(first) if self.period else range(first, len(self._edges)):
            end = self._edge(block + 1)
            if end > start:  # a block in the hour that a clock change skips never happens
                yield start, end, self._values[block % len(self._values)]
            start = end

    def one_period(self) -> tuple[list[float], list[Any]]:
        """The lengths and the values of the blocks in a period of a schedule that repeats, if no clocks change."""
        assert self.period
        return list(map(sub, [*self._edges[1:], self._edges[0] + self.period], self._edges)), self._values

    def unreached(self, duration: float) -> str | None:
        """The problem, if this is a dated schedule of which a run of `duration` sees nothing."""
        if self._extent is None or (self._extent[0] < duration and self._extent[1] > 0):
            return None
        first, last, start, end = self._clock.labels([*self._extent, 0, duration])
        return (
            f"The schedule covers {first} to {last}, but the run covers {start} to {end} and never reaches it. "
            "Change the model's start or duration."
        )

    def _edge(self, block: int) -> float:
        if self.period is None:
            return self._edges[block] if block < len(self._edges) else math.inf
        turn, position = divmod(block, len(self._edges))
        return self._settle(self._edges[position] + turn * self.period)

    def _find(self, t: float) -> tuple[int, float, float]:
        """The number, start and end of the block that holds `t`."""
        if self.period is None:
            block = max(bisect_right(self._edges, t) - 1, 0)
            return block, self._edges[block], self._edge(block + 1)
        turn = math.floor((t - self._edges[0]) / self.period)
        block = turn * len(self._edges) + bisect_right(self._edges, t - turn * self.period) - 1
        # Rounding, or a clock change, can put the estimate beside the block whose edges hold t.
        while (start := self._edge(block)) > t:
            block -= 1
        while (end := self._edge(block + 1)) <= t:
            block, start = block + 1, end
        return block, start, end
