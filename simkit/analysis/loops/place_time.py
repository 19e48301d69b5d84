"""The measures of place-time: capacity, the shares, overtime and time with no room."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.cells import Intervals, Keys, Totals, cover
from simkit.analysis.loops.columns import count_below, floats, integers
from simkit.analysis.loops.stations import Station, Stations
from simkit.analysis.loops.usage import BLOCKED, DOWN, MAINTENANCE, NO_STAFF, RESERVED, SETUP, WORKING, is_at_work
from simkit.analysis.loops.visits import LOST

# A key has a time in each slot for each state, and then for these.
_GOOD: Final = SETUP + 1
"""Working on entities that were not lost."""
_TRAVELLING: Final = SETUP + 2
_OWN_OVERTIME: Final = SETUP + 3


@final
class Offer:
    """What the stations of one subject offered between them, as an area for each slot."""

    def __init__(self, stations: list[Station], ends: vec[float]) -> None:
        self.scheduled, self.overtime = floats(len(ends), 0.0), floats(len(ends), 0.0)
        self.down, self.maintenance = floats(len(ends), 0.0), floats(len(ends), 0.0)
        self.closed, self.no_room = floats(len(ends), 0.0), floats(len(ends), 0.0)
        """The time for which all of them were closed, and for which none had room."""
        self.has_empty_stopped = False
        closed, no_room = stations[0].closed, stations[0].no_room
        for station in stations[1:]:
            closed, no_room = closed.shared_with(station.closed), no_room.shared_with(station.no_room)
        closed.cover(self.closed, ends)
        no_room.cover(self.no_room, ends)
        for station in stations:
            station.scheduled.cover(self.scheduled, ends)
            station.overtime.cover(self.overtime, ends)
            station.down.cover(self.down, ends)
            station.maintenance.cover(self.maintenance, ends)
            if len(station.down.stops) or len(station.maintenance.stops):
                self.has_empty_stopped = True


@final
class PlaceTime:
    """That of the subjects of one layer."""

    def __init__(self, stations: Stations, keys: Keys, intervals: Intervals) -> None:
        """It may add to the keys."""
        self.usage: Final = stations.usage
        self.keys: Final = keys
        self.intervals: Final = intervals
        self._is_split = len(keys.split.codes) > 0
        self._has_waste = stations.usage.visits.endings & LOST != 0 and not stations.usage.of_resources
        self._used = vec[vec[float]]()
        self._offers: dict[int, Offer] = {}
        subjects, indexes = integers(len(stations.records), -1), integers(len(stations.records), -1)
        for position, subject in enumerate(keys.layer.subjects):
            for index in subject.stations:
                at = stations.position[int(index)]
                subjects[int(at)], indexes[int(at)] = position, index
            if subject.stations:
                offer = self._offers[position] = Offer([stations.of(each) for each in subject.stations], intervals.ends)
                if offer.has_empty_stopped:  # an empty place has the missing label
                    keys.of_class(position, 0)
        self._add_spans(stations, subjects, indexes)

    def _add_spans(self, stations: Stations, subjects: vec[i32], indexes: vec[i32]) -> None:
        """Each station has its subject, or -1, and its index among the parts or resources."""
        usage, width, ends, slots = self.usage, self.intervals.width, self.intervals.ends, self.intervals.slots
        time, position = usage.visits.time, stations.position
        for each in stations.spans:
            span: i64 = int(each)
            member = usage.member[span]
            station: i64 = int(position[int(member)])
            if subjects[station] < 0:
                continue
            visit = span - int(usage.back[span])
            used = self._used_by(self._key(visit, int(member), int(subjects[station])))
            state: i64 = RESERVED
            if member == indexes[station]:
                state = int(usage.state[span])
            slot: i64 = int(slots[span])
            start, stop = time[span], time[int(usage.stop[span])]
            if is_at_work(int(usage.state[span])):
                self._add(used, stations.records[station], state, slot, start, stop)
            else:
                self._add_while_open(used, stations.records[station], state, slot, start, stop)
            if state == WORKING and self._has_waste:
                cover(used, _GOOD * width, ends, slot, start, stop, self._share_not_lost(visit))

    def _add(self, used: vec[float], station: Station, state: i64, slot: i64, start: float, stop: float) -> None:
        cover(used, state * self.intervals.width, self.intervals.ends, slot, start, stop, 1.0)
        if self._is_split and len(station.overtime_each.stops):
            self._add_overtime(used, station, slot, start, stop)

    def _add_while_open(
        self, used: vec[float], station: Station, state: i64, slot: i64, start: float, stop: float
    ) -> None:
        hours = station.scheduled
        at = count_below(hours.stops, start, True)
        while at < len(hours.stops) and hours.starts[at] < stop:
            since = max(start, hours.starts[at])
            while self.intervals.ends[slot] < since:
                slot += 1
            self._add(used, station, state, slot, since, min(stop, hours.stops[at]))
            at += 1

    def _key(self, visit: i64, member: i64, subject: i64) -> i64:
        """A span goes with the stay that it is part of. One outside the subject goes with its own visit."""
        if int(self.keys.layer.subject_of[member]) == subject:
            return int(self.keys.of_stay[self.keys.stays.enclosing(visit)])
        return self.keys.of_outsider(subject, self.usage.visits, visit)

    def _used_by(self, key: i64) -> vec[float]:
        if key >= len(self._used) or not len(self._used[key]):
            self._make_room(key)
        return self._used[key]

    def _make_room(self, key: i64) -> None:
        while key >= len(self._used):
            self._used = append(self._used, vec[float]())
        self._used[key] = floats((_OWN_OVERTIME + 1) * self.intervals.width, 0.0)

    def _add_overtime(self, used: vec[float], station: Station, slot: i64, start: float, stop: float) -> None:
        """Give a span the overtime that each entity in its station had while it lasted."""
        each, ends = station.overtime_each, self.intervals.ends
        while start < stop and each.first_within(start, stop) < stop:
            until = min(ends[slot], stop)
            used[_OWN_OVERTIME * len(ends) + slot] += each.area_within(start, until)
            slot, start = slot + 1, until

    def add_trips(self, stays: Any, starts: Any, stops: Any) -> None:
        """Count these times, each of which is part of a hold, as travelling."""
        intervals, holds, start, stop = self.intervals, vec[i64](stays), vec[float](starts), vec[float](stops)
        for trip in range(len(holds)):
            key, slot = i64(self.keys.of_stay[holds[trip]]), i64(intervals.slots[holds[trip]])
            if key >= 0:
                at = _TRAVELLING * intervals.width
                cover(self._used_by(key), at, intervals.ends, slot, start[trip], stop[trip], 1.0)

    def _share_not_lost(self, visit: i64) -> float:
        """That of the entities of a visit, which are several for a batch."""
        visits, members, lost = self.usage.visits, 0.0, 0.0
        while not members or visits.is_riding(visit):
            members += 1
            lost += 1.0 if visits.is_lost(int(visits.entity[visit])) else 0.0
            visit += 1
        return 1 - lost / members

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
        occupancy, good = totals.at("occupancy"), _GOOD if self._has_waste else WORKING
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
            length, closed = self.intervals.ends[slot] - self.intervals.ends[slot - 1], offer.closed[slot]
            values[opened + cell], values[full + cell] = length - closed, max(offer.no_room[slot] - closed, 0.0)
            if offer.scheduled[slot] == math.inf:
                values[offered + cell] = math.nan
                continue
            values[capacity + cell] = offer.scheduled[slot] / self.intervals.length(slot)
            values[offered + cell] = offer.scheduled[slot] + offer.overtime[slot]
            values[overtime + cell] = used[_OWN_OVERTIME * width + slot] if self._is_split else offer.overtime[slot]
