"""Totals of capacities over a run: their schedules, changes by the user's code, and overtime in a drain."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, Final

from simkit.clock.notation import is_number
from simkit.engine.allocator import Allocator
from simkit.engine.calendar import CAPACITY, Event
from simkit.engine.capacity import Capacity
from simkit.errors import RunError
from simkit.log import CapacityChange
from simkit.values import Schedule
from simkit.values.base import brief

_MOST_MOMENTS: Final = 20_000
"""Past so many changes in a common period, schedules count as bringing every combination."""


def _size(capacity: Any) -> float:
    return math.inf if capacity is None else float(capacity)


class Staffing(Event):
    """Sets the total of one component's places or one Resource's units. As an event, it is the next change."""

    def __init__(self, capacity: Capacity, is_resource: bool, index: int, timetable: Any) -> None:
        super().__init__()
        self.capacity = capacity
        self.is_resource = is_resource
        self.index = index
        self.timetable = timetable
        self.scheduled = math.inf if timetable is None else math.nan
        self.last_positive = 0.0
        self.overtime_from = math.inf
        """From when a total of 0 is for good, and so gives way to overtime."""
        self.is_set_by_code = False
        self.fixed_because = ""
        """Why the user's code cannot set it, if it cannot."""
        self._changes: Iterator[Any] = iter(()) if timetable is None else _changes(timetable)
        self._next_size = 0.0

    def set(self, size: float) -> None:
        capacity, allocator = self.capacity, self.capacity.allocator
        now = allocator.calendar.now
        if size:
            self.last_positive = size
        total = size or (self.last_positive if now >= self.overtime_from else 0.0)
        if size != self.scheduled or total != capacity.total:
            self.scheduled = size
            change = CapacityChange(now, allocator.recorder.rows, self.is_resource, self.index, size, total)
            allocator.recorder.capacities.append(change)
            capacity.resize(total)

    def schedule_next(self) -> None:
        if (change := next(self._changes, None)) is not None:
            self._next_size = _size(change[1])
            self.capacity.allocator.calendar.schedule(self, change[0], CAPACITY, self.index)

    def fire(self) -> None:
        self.set(self._next_size)
        self.schedule_next()
        settle_last(self.capacity.allocator, CAPACITY)

    def to_come(self) -> list[float]:
        """The totals that its schedule has yet to give."""
        now = self.capacity.allocator.calendar.now
        return [] if self.timetable is None else [_size(each) for each in self.timetable.to_come(now)]

    def most(self) -> float:
        """The most that it will offer. What has closed for good counts as it was, since a drain would reopen it."""
        return max([self.capacity.total or self.last_positive, *self.to_come()])

    def at(self, time: float) -> float:
        """Its total at a time to come, if the user's code leaves it alone."""
        if self.timetable is None or not self.is_scheduled or time < self.due:
            return self.capacity.total
        return _size(self.timetable.at(time)) or (self.last_positive if time >= self.overtime_from else 0.0)


def settle_last(allocator: Allocator, phase: int) -> None:
    """Make a round of moves, unless another event of this phase is due, so that all of them take effect together."""
    if allocator.calendar.next_phase() != float(phase):
        allocator.settle()


def _changes(timetable: Any) -> Iterator[Any]:
    """The time and the value of each change after time 0."""
    before = timetable.at(0.0)
    ends_level = timetable.period and len(set(timetable.to_come(timetable.steady_from))) <= 1
    for start, _, value in timetable.blocks():
        if value != before:
            before = value
            yield start, value
        if ends_level and start >= timetable.steady_from:
            return


class Shifts:
    """Sets the capacities of one run, by their schedules or by the user's code."""

    def __init__(self, allocator: Allocator, clock: Any) -> None:
        self._allocator = allocator
        self._clock = clock
        self._staffings: list[Staffing] = []
        self.closed_by_code: dict[Staffing, None] = {}

    def add(self, capacity: Capacity, size: Any, is_resource: bool, index: int) -> Staffing:
        """Give a capacity its total: a whole number, None or a Schedule."""
        timetable = size.timetable(self._clock) if isinstance(size, Schedule) else None
        staffing = capacity.staffing = Staffing(capacity, is_resource, index, timetable)
        staffing.set(_size(size if timetable is None else timetable.at(0.0)))
        if timetable is not None:
            self._staffings.append(staffing)
            staffing.schedule_next()
        return staffing

    def set_by_code(self, capacity: Capacity, size: Any) -> None:
        """Change a total now. That holds until its schedule, if it has one, next changes."""
        calendar, staffing = self._allocator.calendar, capacity.staffing
        assert staffing is not None
        calendar.catch_up()
        is_sound = size is None or (is_number(size) and size >= 0 and (size == math.inf or size % 1 == 0))
        if why := staffing.fixed_because or ("" if is_sound else "it must be a whole number (0 or more), or None."):
            where = f"In {capacity.name!r}, at {self._clock.describe(calendar.now)}"
            raise RunError(f"{where}: the capacity cannot be set to {brief(size)}: {why}")
        staffing.is_set_by_code = True
        if staffing.overtime_from <= calendar.now:
            staffing.overtime_from = math.inf
        if size == 0:
            self.closed_by_code[staffing] = None
        staffing.set(_size(size))
        self._allocator.settle()

    def begin_overtime(self) -> None:
        """From now on, whatever its schedule has closed for good works on."""
        calendar = self._allocator.calendar
        for staffing in self._staffings:
            if not staffing.timetable.period:
                ends = [end for _, end, size in staffing.timetable.blocks() if size != 0]
                staffing.overtime_from = float(max(ends, default=0))
            if not (staffing.is_scheduled and staffing.due == calendar.now):
                staffing.set(staffing.scheduled)

    def reopen(self) -> bool:
        """Put on overtime whatever the user's code closed and no schedule will open. Say whether there was any."""
        closed = [each for each in self.closed_by_code if not each.capacity.total and not any(each.to_come())]
        self.closed_by_code.clear()
        for staffing in closed:
            staffing.overtime_from = self._allocator.calendar.now
            staffing.set(0.0)
        return len(closed) > 0

    def horizon(self) -> float:
        """A length of time within which every schedule has shown all that it has."""
        return max(
            [each.timetable.steady_from + (each.timetable.period or 0.0) for each in self._staffings], default=0.0
        )

    def moments(self, capacities: list[Capacity]) -> list[float] | None:
        """Times from now on that show every combination of these totals. None if there are too many to list."""
        now = self._allocator.calendar.now
        timetables = [each.staffing.timetable for each in capacities if each.staffing and each.staffing.timetable]
        periods = [round(each.period * self._clock.seconds * 1000) or 1 for each in timetables if each.period]
        end = max([now, *[each.steady_from for each in timetables]]) + math.lcm(*periods) / self._clock.seconds / 1000
        found = [now]
        for timetable in timetables:
            time = timetable.around(now)[1]
            while time <= end and time < math.inf:
                if len(found) > _MOST_MOMENTS:
                    return None
                found.append(time)
                time = timetable.around(time)[1]
        return found
