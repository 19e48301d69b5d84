"""The stays or waits that are still going on as each interval ends."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.cells import Totals
from simkit.analysis.loops.columns import count_below, floats
from simkit.analysis.loops.stays import PART
from simkit.analysis.loops.times import Lengths


@final
class Unfinished:
    """Fills in `oldest`, and counts what `share_waiting_within` is made of. Parts are left out."""

    def __init__(self, stays: Lengths, totals: Totals) -> None:
        self._stays, self._totals = stays, totals
        self._crossing = _crossing(stays, totals.intervals.slots)
        self.count(stays, math.inf, "waiting")
        self._find_oldest()

    def count(self, waits: Lengths, within: float, column: str) -> None:
        """Fill a column with the number of unfinished stays whose `waits` were so far no longer than `within`."""
        stays, totals, intervals, values = self._stays, self._totals, self._totals.intervals, self._totals.values
        changes = floats(totals.cells, 0.0)
        for each in self._crossing:
            stay: i64 = int(each)
            cell, first = i64(stays.key[stay]) * intervals.width, i64(stays.slots[stay])
            too_long = count_below(intervals.ends, waits.began[stay] + within, True)
            stop = min(too_long, i64(intervals.slots[int(stays.until[stay])]))
            if stop > first:
                changes[cell + first] += 1
                changes[cell + stop] -= 1
        at, count = totals.at(column), 0.0
        for cell in range(totals.cells):
            count += changes[cell]
            values[at + cell] = count

    def _find_oldest(self) -> None:
        stays, totals, intervals, values = self._stays, self._totals, self._totals.intervals, self._totals.values
        earliest = floats(totals.cells, math.inf)
        for each in self._crossing:
            stay: i64 = int(each)
            cell = i64(stays.key[stay]) * intervals.width + i64(intervals.slots[int(stays.until[stay])])
            earliest[cell] = min(earliest[cell], stays.began[stay])
        oldest, waiting = totals.at("oldest"), totals.at("waiting")
        for key in range(totals.keys):
            since = math.inf  # the first time at which any stay began that ends after this slot
            for slot in range(intervals.width - 2, 0, -1):
                cell = key * intervals.width + slot
                since = min(since, earliest[cell + 1])
                values[oldest + cell] = intervals.ends[slot] - since if values[waiting + cell] else math.nan


def _crossing(stays: Lengths, slots: vec[i32]) -> vec[i32]:
    """The stays that begin in one slot and end in a later one. `slots` has the slot of each row of the log."""
    key, first, until, found = stays.key, stays.slots, stays.until, vec[i32]()
    for stay in range(len(key)):
        if key[stay] >= 0 and slots[int(until[stay])] > first[stay] and not stays.flags[stay] & PART:
            found = append(found, i32(stay))
    return found
