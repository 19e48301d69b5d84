"""How many were inside, and how many came and went."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.cells import Keys, Totals
from simkit.analysis.loops.columns import count_below, floats, integers
from simkit.analysis.loops.stays import PART
from simkit.analysis.loops.times import Lengths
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
    """Fills in the counts, the tallies of endings, `oldest` and `share_waiting_within`."""

    def __init__(self, visits: Visits, keys: Keys, totals: Totals, with_occupancy: bool) -> None:
        self._visits, self._keys, self._totals = visits, keys, totals
        self.levels = vec[Headcount]([Headcount() for _ in range(totals.keys)])
        self._crossing = vec[i32]()
        """The stays that begin in one slot and end in a later one, those of parts aside."""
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
            self._count_unfinished()
        self._count_early()
        self._count_within(visits.since, math.inf, "waiting")
        self._find_oldest()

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
            if end >= stop:
                if not self._keys.stays.flags[row] & PART:
                    self._crossing = append(self._crossing, i32(row))
            elif time[end] == now:  # it adds to no level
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

    def _count_unfinished(self) -> None:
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

    def _find_oldest(self) -> None:
        totals, intervals, values = self._totals, self._totals.intervals, self._totals.values
        earliest = floats(totals.cells, math.inf)
        for each in self._crossing:
            cell = self._cell(int(each), int(self._keys.stays.leave[int(each)]))
            earliest[cell] = min(earliest[cell], self._visits.since[int(each)])
        oldest, waiting = totals.at("oldest"), totals.at("waiting")
        for key in range(totals.keys):
            since = math.inf  # the first time at which anybody entered who leaves after this slot
            for slot in range(intervals.width - 2, 0, -1):
                cell = key * intervals.width + slot
                since = min(since, earliest[cell + 1])
                values[oldest + cell] = intervals.ends[slot] - since if values[waiting + cell] else math.nan

    def count_waiting(self, waits: Lengths, within: float, column: str) -> None:
        """Count those inside at each interval's end who had waited no longer than `within` so far."""
        self._count_within(waits.began, within, column)  # mypyc 2.5 never frees a vec that interpreted code passes in

    def _count_within(self, began: vec[float], within: float, column: str) -> None:
        totals, intervals, values = self._totals, self._totals.intervals, self._totals.values
        at = totals.at(column)
        for each in self._crossing:
            stay: i64 = int(each)
            first, cell = i64(intervals.slots[stay]), self._cell(stay, stay)
            too_long = count_below(intervals.ends, began[stay] + within, True)
            slots = min(too_long, i64(intervals.slots[int(self._keys.stays.leave[stay])])) - first
            if slots > 0:
                values[at + cell] += 1
                values[at + cell + slots] -= 1
        for cell in range(1, totals.cells):
            values[at + cell] += values[at + cell - 1]
