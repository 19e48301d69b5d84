"""When entities arrive, for each form of Arrivals."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, Final

import numpy as np
from librt.vecs import vec
from mypy_extensions import i64

from simkit.engine.calendar import Calendar
from simkit.engine.draws import Draw
from simkit.values import Cycle, Schedule, is_constant, is_continuous, walk
from simkit.values.questions import branches, overall_mean, weighted_mean


class ArrivalTimes:
    """Rising times. This class has none."""

    def next(self) -> float:
        """The time of the next arrival, which may be past the end of the run, or infinite."""
        return math.inf


class Gaps(ArrivalTimes):
    """Each gap is drawn at the time of the arrival before it."""

    def __init__(self, calendar: Calendar, gap: Draw, exact: bool) -> None:
        self.calendar: Final = calendar
        self._gap: Final = gap
        self._exact = exact

    def next(self) -> float:
        return self.calendar.after(self.calendar.now, self._gap.number(None), self._exact)


class ScheduledGaps(Gaps):
    """Where one block's distribution gives way to another's, what is left of a gap is scaled by their means."""

    def __init__(self, calendar: Calendar, gap: Draw, schedule: Any, clock: Any, duration: float) -> None:
        super().__init__(calendar, gap, not is_continuous(schedule))
        self._schedule = schedule
        self._clock = clock
        self._duration = duration
        self._mean = 0.0
        self._until = 0.0

    def next(self) -> float:
        due = super().next()
        if self.calendar.now >= self._until:
            self._mean, self._until = self._block(self._schedule, self.calendar.now)
        mean, until = self._mean, self._until
        while mean and until < min(due, self._duration):
            start = until
            later, until = self._block(self._schedule, start)
            if later:
                due, mean = start + (due - start) * later / mean, later
        return due

    def _block(self, value: Any, time: float) -> tuple[float, float]:
        """The mean of the distribution that holds at a time, or 0 if it is anything else; and until when it holds."""
        if isinstance(value, Schedule):
            timetable = value.timetable(self._clock)
            mean, until = self._block(timetable.at(time), time)
            return mean, min(until, float(timetable.around(time)[1]))
        if not has_schedule(value):
            return float(overall_mean(value, self._clock) or 0) if _is_distribution(value) else 0.0, math.inf
        found = branches(value, partial(self._options_at, time))
        is_drawn = any(_is_distribution(leaf) for _, leaf in found)
        ends = [each.timetable(self._clock).around(time)[1] for each in walk(value) if isinstance(each, Schedule)]
        return float(weighted_mean(found, self._clock) or 0) if is_drawn else 0.0, float(min(ends))

    def _options_at(self, time: float, value: Any) -> list[tuple[float, Any]]:
        options = [value.timetable(self._clock).at(time)] if isinstance(value, Schedule) else value.parts()
        return [(1 / len(options), each) for each in options]


def has_schedule(value: Any) -> bool:
    return any(isinstance(each, Schedule) for each in walk(value))


def _is_distribution(value: Any) -> bool:
    return not is_constant(value) and not any(isinstance(each, Cycle) for each in walk(value))


def blocks_within(timetable: Any, duration: float) -> Iterator[Any]:
    """The start, end and value of each block that a run sees. One that never ends ends with the run."""
    for start, end, value in timetable.blocks():
        if start >= duration:
            return
        yield start, duration if end == math.inf else end, value


class Rates(ArrivalTimes):
    """An exact Poisson process: one of rate 1, whose gaps are `unit_gaps`, stretched by the rate of each block."""

    def __init__(self, timetable: Any, per: float, duration: float, unit_gaps: Draw) -> None:
        self._blocks = blocks_within(timetable, duration)
        self._per = per
        self._duration = duration
        self._unit_gaps = unit_gaps
        self._start = self._rate = self._expected = self._ahead = 0.0

    def next(self) -> float:
        self._ahead += self._unit_gaps.number(None)
        while self._ahead >= self._expected:
            self._ahead -= self._expected
            if (block := next(self._blocks, None)) is None:
                return math.inf
            self._start, self._rate = max(float(block[0]), 0.0), float(block[2]) / self._per
            self._expected = self._rate * (min(float(block[1]), self._duration) - self._start)
        return self._start + self._ahead / self._rate


class Listed(ArrivalTimes):
    """The times in some arrays, one after the other."""

    def __init__(self, arrays: Iterator[Any]) -> None:
        self._arrays = arrays
        self._times = vec[float]()
        self.taken: i64 = 0
        """How many of the present array have been given."""

    def next(self) -> float:
        while self.taken == len(self._times):
            if (array := next(self._arrays, None)) is None:
                return math.inf
            self._times, self.taken = vec[float](np.ascontiguousarray(array, float)), 0
        self.taken += 1
        return self._times[self.taken - 1]


def counted_times(timetable: Any, clock: Any, duration: float, generator: Any) -> Iterator[Any]:
    """For each block, exactly its count of times: at random, or evenly where there is no generator."""
    for start, end, value in blocks_within(timetable, duration):
        if count := int(value):
            if generator is None:
                times = clock.snap_all(start + (end - start) * np.arange(1, count + 1) / (count + 1))
            else:
                times = start + (end - start) * np.sort(generator.random(count))
            yield times[times >= 0]
