"""The measures of place-time: capacity, the shares, overtime and time with no room."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from simkit.analysis.loops.cells import Intervals, Keys, Totals, cover
from simkit.analysis.loops.columns import floats
from simkit.analysis.loops.usage import (
    BLOCKED,
    DOWN,
    MAINTENANCE,
    NO_STAFF,
    RESERVED,
    SETUP,
    WORKING,
    Station,
    Usage,
    sweep,
)
from simkit.analysis.loops.visits import LOST

# A key has a time in each slot for each state, and then for these.
_GOOD: Final = SETUP + 1
"""Working on entities that were not lost."""
_TRAVELLING: Final = SETUP + 2
_OWN_OVERTIME: Final = SETUP + 3


@final
class Meter:
    """Adds up a number that changes in steps, times how long it lasts, by slot. Several may share `areas`."""

    def __init__(self, areas: vec[float], ends: vec[float]) -> None:
        self.areas, self.ends = areas, ends
        self.value = 0.0
        self.since = 0.0
        self.slot: i64 = 0

    def set(self, time: float, value: float) -> None:
        if value != self.value:
            if self.value and time > self.since:
                self.advance(time)
            self.value, self.since = value, time

    def advance(self, time: float) -> None:
        self.slot = cover(self.areas, 0, self.ends, self.slot, self.since, time, self.value)
        self.since = time


@final
class Offer:
    """What the stations of one subject offered between them, by slot."""

    def __init__(self, subject: i64, ends: vec[float]) -> None:
        self.subject = subject
        self.scheduled, self.unlimited = floats(len(ends), 0.0), floats(len(ends), 0.0)
        self.overtime = floats(len(ends), 0.0)
        self.down, self.maintenance = floats(len(ends), 0.0), floats(len(ends), 0.0)
        """The time of scheduled places that were empty and in those states."""
        self.open, self.full = Meter(floats(len(ends), 0.0), ends), Meter(floats(len(ends), 0.0), ends)
        self.open_stations: i64 = 0
        self.stations_with_room: i64 = 0

    def changed(self, time: float) -> None:
        self.open.set(time, 1.0 if self.open_stations else 0.0)
        self.full.set(time, 1.0 if self.open_stations and not self.stations_with_room else 0.0)


@final
class MeteredStation(Station):
    def __init__(self, index: i64, offer: Offer, place_time: PlaceTime) -> None:
        super().__init__(index)
        ends = place_time.intervals.ends
        self._offer, self._place_time = offer, place_time
        self._is_open = self._has_room = False
        self._scheduled, self._unlimited = Meter(offer.scheduled, ends), Meter(offer.unlimited, ends)
        self._overtime = Meter(offer.overtime, ends)
        self._down, self._maintenance = Meter(offer.down, ends), Meter(offer.maintenance, ends)
        self._overtime_each = Meter(floats(len(ends), 0.0), ends)
        """The overtime of each entity in the station, all of whom share it equally."""

    def schedule(self, time: float, capacity: float) -> None:
        self._scheduled.set(time, capacity if capacity < math.inf else 0.0)
        self._unlimited.set(time, 0.0 if capacity < math.inf else 1.0)
        self._offer.open_stations += int(capacity > 0) - int(self._is_open)
        self._is_open = capacity > 0
        super().schedule(time, capacity)
        self._offer.changed(time)

    def changed(self, time: float) -> None:
        free = self.capacity - self.in_use
        if free < 0 or self._overtime.value:
            self._overtime.set(time, max(-free, 0.0))
            self._overtime_each.set(time, max(-free, 0.0) / max(self.in_use, 1.0))
        if self.broken or self.in_maintenance or self._down.value or self._maintenance.value:
            down = max(min(self.broken, free), 0.0)
            self._down.set(time, down)
            self._maintenance.set(time, max(min(self.in_maintenance, free - down), 0.0))
        if self.has_room() != self._has_room:
            self._has_room = not self._has_room
            self._offer.stations_with_room += 1 if self._has_room else -1
            self._offer.changed(time)

    def began(self, span: i64, start: float, stop: float) -> None:
        self._place_time.add(span, self.index, self._offer.subject, start, stop)
        if len(self._place_time.overtime_before):
            self._overtime_each.advance(start)
            self._place_time.overtime_before[span] = self._overtime_each.areas[self._overtime_each.slot]

    def ended(self, span: i64, time: float) -> None:
        if len(self._place_time.overtime_before):
            self._overtime_each.advance(time)
            self._place_time.add_overtime(span, self._offer.subject, self._overtime_each)


@final
class PlaceTime:
    """That of the subjects of one layer."""

    def __init__(self, usage: Usage, keys: Keys, intervals: Intervals) -> None:
        """It may add to the keys."""
        self.usage, self.keys, self.intervals = usage, keys, intervals
        self.overtime_before = floats(usage.visits.never if len(keys.split.codes) else 0, 0.0)
        """In a split, the overtime of each entity in the station, in the slot where a span begins, before it does."""
        self._used = vec[vec[float]]()
        self._offers: dict[int, Offer] = {}
        self._sweep()

    def _sweep(self) -> None:
        stations: list[Station] = []
        for position, subject in enumerate(self.keys.layer.subjects):
            if subject.stations:
                self._offers[position] = offer = Offer(position, self.intervals.ends)
                stations += [MeteredStation(index, offer, self) for index in subject.stations]
        for station in stations:
            station.schedule(0.0, math.inf)
        sweep(self.usage, stations)
        for offer in self._offers.values():
            if _has_any(offer.down) or _has_any(offer.maintenance):  # an empty place has the missing label
                self.keys.of_class(offer.subject, 0)

    def _key(self, span: i64, subject: i64) -> i64:
        """A span goes with the stay that it is part of. One outside the subject goes with its own visit."""
        visit = span - i64(self.usage.back[span])
        if int(self.keys.layer.subject_of[int(self.usage.member[span])]) == subject:
            return int(self.keys.of_stay[self.keys.stays.enclosing(visit)])
        return self.keys.of_outsider(subject, self.usage.visits, visit)

    def _used_by(self, key: i64) -> vec[float]:
        while key >= len(self._used):
            self._used = append(self._used, vec[float]())
        if not len(self._used[key]):
            self._used[key] = floats((_OWN_OVERTIME + 1) * self.intervals.width, 0.0)
        return self._used[key]

    def add(self, span: i64, station: i64, subject: i64, start: float, stop: float) -> None:
        usage, intervals, used = self.usage, self.intervals, self._used_by(self._key(span, subject))
        state: i64 = int(usage.state[span]) if int(usage.member[span]) == station else RESERVED
        slot: i64 = int(intervals.slots[span])
        cover(used, state * intervals.width, intervals.ends, slot, start, stop, 1.0)
        if state == WORKING and self._has_waste():
            good = self._share_not_lost(span - i64(usage.back[span]))
            cover(used, _GOOD * intervals.width, intervals.ends, slot, start, stop, good)

    def add_trips(self, stays: Any, starts: Any, stops: Any) -> None:
        """Count these times, each of which is part of a hold, as travelling."""
        intervals, holds, start, stop = self.intervals, vec[i64](stays), vec[float](starts), vec[float](stops)
        for trip in range(len(holds)):
            key, slot = i64(self.keys.of_stay[holds[trip]]), i64(intervals.slots[holds[trip]])
            if key >= 0:
                at = _TRAVELLING * intervals.width
                cover(self._used_by(key), at, intervals.ends, slot, start[trip], stop[trip], 1.0)

    def _has_waste(self) -> bool:
        return self.usage.visits.endings & LOST != 0 and not self.usage.of_resources

    def _share_not_lost(self, visit: i64) -> float:
        """That of the entities of a visit, which are several for a batch."""
        visits, members, lost = self.usage.visits, 0.0, 0.0
        while not members or visits.is_riding(visit):
            members += 1
            lost += 1.0 if visits.is_lost(int(visits.entity[visit])) else 0.0
            visit += 1
        return 1 - lost / members

    def add_overtime(self, span: i64, subject: i64, each: Meter) -> None:
        """Give a span that is ending the overtime that each entity in its station has had since it began."""
        start, slot = self.usage.visits.time[span], each.slot
        while slot >= 0:
            is_first = slot == 0 or each.ends[slot - 1] < start
            overtime = each.areas[slot] - (self.overtime_before[span] if is_first else 0.0)
            if overtime:
                self._used_by(self._key(span, subject))[_OWN_OVERTIME * self.intervals.width + slot] += overtime
            slot = -1 if is_first else slot - 1

    def fill_in(self, totals: Totals) -> None:
        """Write the totals of every key whose subject has stations."""
        for key in range(totals.keys):
            offer = self._offers.get(int(self.keys.subject[key]))
            if offer is not None:
                self._fill_in_use(totals, key, offer)
                self._fill_in_offer(totals, key, offer)

    def _fill_in_use(self, totals: Totals, key: i64, offer: Offer) -> None:
        values, width, used = totals.values, self.intervals.width, self._used_by(key)
        shares, setup, oee = totals.at("utilization"), totals.at("setup"), totals.at("oee")
        occupancy, good = totals.at("occupancy"), _GOOD if self._has_waste() else WORKING
        travelling = totals.at("travelling")
        for slot in range(1, width - 1):
            cell = key * width + slot
            for state in range(i64(SETUP)):
                values[shares + state * totals.cells + cell] = used[state * width + slot]
            values[setup + cell], values[oee + cell] = used[SETUP * width + slot], used[good * width + slot]
            values[travelling + cell] = used[_TRAVELLING * width + slot]
            values[shares + cell] += values[setup + cell]
            blocked, reserved = used[BLOCKED * width + slot], used[RESERVED * width + slot]
            values[occupancy + cell] = values[shares + cell] + blocked + reserved + used[NO_STAFF * width + slot]
            if self.keys.code[key] == 0:
                values[shares + DOWN * totals.cells + cell] += offer.down[slot]
                values[shares + MAINTENANCE * totals.cells + cell] += offer.maintenance[slot]

    def _fill_in_offer(self, totals: Totals, key: i64, offer: Offer) -> None:
        values, width, used = totals.values, self.intervals.width, self._used_by(key)
        capacity, offered, overtime = totals.at("capacity"), totals.at("offered"), totals.at("overtime")
        opened, full = totals.at("open"), totals.at("share_full")
        for slot in range(1, width - 1):
            cell = key * width + slot
            values[opened + cell], values[full + cell] = offer.open.areas[slot], offer.full.areas[slot]
            if offer.unlimited[slot]:
                values[offered + cell] = math.nan
                continue
            values[capacity + cell] = offer.scheduled[slot] / self.intervals.length(slot)
            values[offered + cell] = offer.scheduled[slot] + offer.overtime[slot]
            own = used[_OWN_OVERTIME * width + slot]
            values[overtime + cell] = own if len(self.overtime_before) else offer.overtime[slot]


def _has_any(areas: vec[float]) -> bool:
    return any(area > 0 for area in areas)
