"""What each station offered through a run, and when that fell short."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.cells import cover
from simkit.analysis.loops.columns import count_below, integers
from simkit.analysis.loops.usage import EMPTY_DOWN, Usage, is_at_work


@final
class Stretches:
    """A number that changes in steps, as the stretches of time in which it is not 0, in order."""

    def __init__(self) -> None:
        self.starts = vec[float]()
        self.stops = vec[float]()
        self.values = vec[float]()
        self.value = 0.0
        """What it has been `since` the last change. That stretch is listed once it is over."""
        self.since = 0.0
        self._areas = vec[float]()

    def set(self, time: float, value: float) -> None:
        if value != self.value:
            if self.value and time > self.since:
                self.add(self.since, time, self.value)
            self.value, self.since = value, time

    def add(self, start: float, stop: float, value: float) -> None:
        """List a stretch that starts no earlier than the last. It may overlap that, if they have the same value."""
        last = len(self.stops) - 1
        if last >= 0 and self.stops[last] >= start and self.values[last] == value:
            self.stops[last] = max(self.stops[last], stop)
        elif stop > start:
            self.starts, self.stops = append(self.starts, start), append(self.stops, stop)
            self.values = append(self.values, value)

    def shared_with(self, other: Stretches) -> Stretches:
        """It is 1 where neither of the two is 0."""
        both, mine, theirs = Stretches(), i64(0), i64(0)
        while mine < len(self.stops) and theirs < len(other.stops):
            start, stop = max(self.starts[mine], other.starts[theirs]), min(self.stops[mine], other.stops[theirs])
            if stop > start:
                both.add(start, stop, 1.0)
            if stop == self.stops[mine]:
                mine += 1
            else:
                theirs += 1
        return both

    def cover(self, areas: vec[float], ends: vec[float]) -> None:
        """Add the number, times how long it lasts, to the area of each slot."""
        slot: i64 = 0
        for at in range(len(self.stops)):
            slot = cover(areas, 0, ends, slot, self.starts[at], self.stops[at], self.values[at])

    def area_within(self, start: float, stop: float) -> float:
        """The number times how long it lasts, from `start` to `stop`. No stretch may be listed afterwards."""
        return self._area_before(stop) - self._area_before(start)

    def _area_before(self, time: float) -> float:
        for each in range(len(self._areas), len(self.stops)):
            earlier = self._areas[each - 1] if each else 0.0
            self._areas = append(self._areas, earlier + (self.stops[each] - self.starts[each]) * self.values[each])
        at = count_below(self.starts, time, False) - 1
        return self._areas[at] - max(self.stops[at] - time, 0.0) * self.values[at] if at >= 0 else 0.0

    def first_within(self, start: float, stop: float) -> float:
        """The first time from `start` to `stop` that is in a stretch or ends one, or else NaN."""
        at = count_below(self.stops, start, False)
        since = max(self.starts[at], start) if at < len(self.stops) else math.inf
        return since if since <= stop else math.nan


@final
class Station:
    """The record of one part or resource with a limit."""

    def __init__(self) -> None:
        self.scheduled: Final = Stretches()
        """The scheduled capacity, which is infinite for no limit."""
        self.closed: Final = Stretches()
        self.no_room: Final = Stretches()
        self.overtime: Final = Stretches()
        """The places in use beyond the schedule. While it is closed, only those at work count."""
        self.overtime_each: Final = Stretches()
        """The same for each entity that counts, all of whom share it equally."""
        self.down: Final = Stretches()
        self.maintenance: Final = Stretches()
        """The scheduled places that are empty and in those states."""
        self._in_use = self._at_work = self._broken = self._in_maintenance = 0.0
        self.scheduled.set(0.0, math.inf)

    def schedule(self, time: float, capacity: float) -> None:
        self.scheduled.set(time, capacity)
        self.closed.set(time, 0.0 if capacity else 1.0)
        self._update(time)

    def count(self, time: float, state: i64, step: float) -> None:
        """Count a place that comes into a state, or with a `step` of -1 leaves it."""
        if state < EMPTY_DOWN:
            self._in_use += step
            if is_at_work(state):
                self._at_work += step
        elif state == EMPTY_DOWN:
            self._broken += step
        else:
            self._in_maintenance += step
        self._update(time)

    def _update(self, time: float) -> None:
        free = self.scheduled.value - self._in_use
        self.no_room.set(time, 0.0 if free > self._broken + self._in_maintenance else 1.0)
        if free < 0 or self.overtime.value:
            counted = self._in_use if self.scheduled.value else self._at_work
            self.overtime.set(time, max(counted - self.scheduled.value, 0.0))
            self.overtime_each.set(time, self.overtime.value / max(counted, 1.0))
        if self._broken or self._in_maintenance or self.down.value or self.maintenance.value:
            self.down.set(time, max(min(self._broken, free), 0.0))
            self.maintenance.set(time, max(min(self._in_maintenance, free - self.down.value), 0.0))

    def end(self, time: float) -> None:
        for each in (self.scheduled, self.closed, self.no_room, self.overtime, self.overtime_each, self.down):
            each.set(time, 0.0)
        self.maintenance.set(time, 0.0)


@final
class Stations:
    """The records of all the stations among `size` parts or resources."""

    def __init__(self, usage: Usage, size: i64) -> None:
        self.usage = usage
        self.records = vec[Station]()
        self.position = position = integers(size, -1)
        """For each part or resource, the position of the station whose places its spans take, or -1."""
        self.spans = vec[i32]()
        """Those in which an entity had a place in a station for more than an instant."""
        for index in sorted(usage.limited):
            position[index] = i32(len(self.records))
            self.records = append(self.records, Station())
        if not usage.of_resources:
            for part in range(size):
                reserved: i64 = int(usage.visits.traits.reserves[part])
                if reserved >= 0 and position[part] < 0:
                    position[part] = position[reserved]
        self._scheduled: i64 = 0
        if usage.limited:
            self._sweep()

    def of(self, index: i64) -> Station:
        return self.records[int(self.position[index])]

    def _sweep(self) -> None:
        visits, member, stop, states = self.usage.visits, self.usage.member, self.usage.stop, self.usage.state
        time, records, position, spans = visits.time, self.records, self.position, vec[i32]()
        ending, next_change = integers(visits.never + 1, -1), 0.0
        for row in range(visits.never):
            now = time[row]
            if now >= next_change:
                next_change = self._schedule_until(now)
            span: i64 = int(ending[row])
            if span >= 0:
                records[int(position[int(member[span])])].count(now, int(states[span]), -1.0)
            if member[row] < 0 or position[int(member[row])] < 0:
                continue
            end: i64 = int(stop[row])
            if time[end] > now and not visits.is_riding(row):  # the members of a batch share the first one's place
                records[int(position[int(member[row])])].count(now, int(states[row]), 1.0)
                ending[end] = here = i32(row)
                if states[row] < EMPTY_DOWN:
                    spans = append(spans, here)
        self.spans = spans
        self._schedule_until(time[visits.never])
        for station in records:
            station.end(time[visits.never])

    def _schedule_until(self, time: float) -> float:
        """Make the changes of capacity up to this time, and give the time of the next."""
        changes = self.usage.changes
        while self._scheduled < len(changes):
            change = changes[self._scheduled]
            due: float = change.time
            if due > time:
                return due
            if change.index in self.usage.limited:
                self.of(change.index).schedule(due, change.scheduled)
            self._scheduled += 1
        return math.inf
