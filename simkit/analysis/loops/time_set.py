"""A set of times."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import append, vec

from simkit.analysis.loops.columns import count_below


@final
class TimeSet:
    """The union of some periods, which are added in order of their starts."""

    def __init__(self) -> None:
        self._starts, self._stops = vec[float](), vec[float]()
        self._before = vec[float]()
        """The length of all the periods before each."""

    def add(self, start: float, stop: float) -> None:
        if len(self._stops) and start <= self._stops[-1]:
            self._stops[-1] = max(stop, self._stops[-1])
        elif stop > start:
            self._before = append(self._before, self._length_until(start))
            self._starts, self._stops = append(self._starts, start), append(self._stops, stop)

    def first_within(self, start: float, stop: float) -> float:
        """The first time from `start` to `stop` that is in a period or ends one, or NaN."""
        period = count_below(self._stops, start, False)
        since = max(self._starts[period], start) if period < len(self._stops) else math.inf
        return since if since <= stop else math.nan

    def length_within(self, start: float, stop: float) -> float:
        return self._length_until(stop) - self._length_until(start)

    def _length_until(self, time: float) -> float:
        period = count_below(self._starts, time, True) - 1
        return 0.0 if period < 0 else self._before[period] + min(time, self._stops[period]) - self._starts[period]
