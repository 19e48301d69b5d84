"""How many were inside, and how many came and went."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.cells import Keys, Totals
from simkit.analysis.loops.columns import floats, integers
from simkit.analysis.loops.visits import LOST, OVERFLOWED, RENEGED, USED, Visits


@final
class Headcount:
    """How many a key has inside, and what that has been in the current slot."""

    def __init__(self) -> None:
        self.count = 0.0
        self.initial = 0.0
        self.least = math.inf
        self.most = 0.0
        self.area = 0.0
        self.since = 0.0
        self.occupancy = vec[float]()
        """The time for which it has had 0, 1, 2, ... inside. It is kept once it has an item."""

    def change(self, time: float, step: float) -> None:
        if time > self.since:
            count = self.count
            self.area += count * (time - self.since)
            self.least, self.most = min(self.least, count), max(self.most, count)
            if len(self.occupancy):
                self._occupy(time - self.since)
            self.since = time
        self.count += step

    def _occupy(self, length: float) -> None:
        count = i64(self.count)
        while len(self.occupancy) <= count:
            self.occupancy = append(self.occupancy, 0.0)
        self.occupancy[count] += length

    def begin_slot(self) -> None:
        self.initial, self.least, self.most, self.area = self.count, math.inf, 0.0, 0.0


@final
class Counts:
    """Fills in the counts and the tallies of endings."""

    def __init__(self, visits: Visits, keys: Keys, totals: Totals, with_occupancy: bool) -> None:
        self._visits, self._keys, self._totals = visits, keys, totals
        self.levels = vec[Headcount]([Headcount() for _ in range(totals.keys)])
        self._leaving = integers(visits.never + 1, -1)
        """For each row, the key whose level it lowers, or -1."""
        for slot in range(totals.intervals.width - 1):
            self._sweep(slot)
            self._close(slot)
            if with_occupancy and slot == 0:
                for level in self.levels:
                    level.occupancy = floats(1, 0.0)
        self._leaving = vec[i32]()
        if visits.endings & (LOST | USED):
            self._count_lost_and_used()
        self._count_early()

    def _sweep(self, slot: i64) -> None:
        visits, intervals, values = self._visits, self._totals.intervals, self._totals.values
        time, key_of, leave = visits.time, self._keys.of_stay, self._keys.stays.leave
        levels, leaving, width, entered = self.levels, self._leaving, intervals.width, self._totals.at("entered") + slot
        stop: i64 = int(intervals.rows[slot + 1])
        for row in range(i64(intervals.rows[slot]), stop):
            now = time[row]
            if leaving[row] >= 0:
                levels[int(leaving[row])].change(now, -1.0)
            key: i64 = int(key_of[row])
            if key < 0:
                continue
            values[entered + key * width] += 1
            end: i64 = int(leave[row])
            if end < stop and time[end] == now:  # it adds to no level
                continue
            levels[key].change(now, 1.0)
            leaving[end] = key_of[row]

    def _close(self, slot: i64) -> None:
        totals, intervals, values = self._totals, self._totals.intervals, self._totals.values
        initial, entered, left = totals.at("initial"), totals.at("entered"), totals.at("left")
        remaining, finished = totals.at("remaining"), totals.at("finished")
        least, mean, most = totals.at("min_count"), totals.at("mean_count"), totals.at("max_count")
        length = intervals.length(slot) if slot else math.nan
        for key in range(totals.keys):
            level, cell = self.levels[key], key * intervals.width + slot
            level.change(intervals.ends[slot], 0.0)
            count = level.count
            values[initial + cell], values[remaining + cell] = level.initial, count
            values[left + cell] = values[finished + cell] = values[entered + cell] + level.initial - count
            if length > 0:
                values[least + cell], values[most + cell] = level.least, level.most
                values[mean + cell] = level.area / length
            else:
                values[least + cell] = values[mean + cell] = values[most + cell] = count
            level.begin_slot()

    def _cell(self, stay: i64, row: i64) -> i64:
        """The cell of a stay's key and of a row."""
        intervals = self._totals.intervals
        return i64(self._keys.of_stay[stay]) * intervals.width + i64(intervals.slots[row])

    def _count_lost_and_used(self) -> None:
        """Count those who left as lost, or were used up."""
        stays, key_of, totals = self._keys.stays, self._keys.of_stay, self._totals
        values, lost, used, finished = totals.values, totals.at("lost"), totals.at("used"), totals.at("finished")
        flags = stays.flags
        for stay in range(len(flags)):
            if flags[stay] & (LOST | USED) and key_of[stay] >= 0:
                cell = self._cell(stay, int(stays.leave[stay]))
                values[(lost if flags[stay] & LOST else used) + cell] += 1
                values[finished + cell] -= 1

    def _count_early(self) -> None:
        """Count reneging and overflow, whenever they happen during a stay."""
        visits, stays, key_of, totals = self._visits, self._keys.stays, self._keys.of_stay, self._totals
        values, reneged, overflowed = totals.values, totals.at("reneged"), totals.at("overflowed")
        for each in visits.early:
            visit: i64 = int(each)
            stay = stays.enclosing(visit)
            if visits.ending[visit] & (RENEGED | OVERFLOWED) and stay >= 0 and key_of[stay] >= 0:
                cell = self._cell(stay, int(visits.leave[visit]))
                values[(reneged if visits.ending[visit] & RENEGED else overflowed) + cell] += 1
