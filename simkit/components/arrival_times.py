"""When entities arrive, for each form of Arrivals. Each gives rising times, and may go past the end of the run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import accumulate, islice, repeat
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.engine.places import Snap, after
from simkit.values import Timetable


def by_gaps(draw: Callable[[Any], float], snap: Snap) -> Iterator[float]:
    """Each gap is drawn at the time of the arrival before it."""
    gaps = map(draw, repeat(None))
    if snap is None:
        return accumulate(gaps)
    return islice(accumulate(gaps, lambda now, gap: after(now, gap, snap), initial=0.0), 1, None)


def blocks_within(timetable: Timetable, duration: float) -> Iterator[tuple[float, float, Any]]:
    """The blocks that a run sees. One that never ends ends with the run."""
    for start, end, value in timetable.blocks():
        if start >= duration:
            return
        yield start, duration if end == math.inf else end, value


def by_rates(timetable: Timetable, per: float, duration: float, unit_gaps: Iterator[float]) -> Iterator[float]:
    """An exact Poisson process: one of rate 1, stretched by the rate of each block."""
    ahead = next(unit_gaps)
    for start, end, count in blocks_within(timetable, duration):
        start, rate = max(start, 0.0), count / per
        expected = rate * (min(end, duration) - start)
        while ahead < expected:
            yield start + ahead / rate
            ahead += next(unit_gaps)
        ahead -= expected


def by_counts(
    timetable: Timetable, clock: Clock, duration: float, generator: np.random.Generator | None
) -> Iterator[float]:
    """Exactly each block's count: at random, or evenly where there is no generator."""
    for start, end, count in blocks_within(timetable, duration):
        if count := int(count):
            if generator is None:
                times = clock.snap_all(start + (end - start) * np.arange(1, count + 1) / (count + 1))
            else:
                times = start + (end - start) * np.sort(generator.random(count))
            yield from times[times >= 0].tolist()
