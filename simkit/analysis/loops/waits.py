"""Waits that are longer than a stay: they went on in another line, or began outside a full one."""

from __future__ import annotations

from typing import final

from librt.vecs import append, vec
from mypy_extensions import i16, i32, i64

from simkit.analysis.loops.cells import Intervals, Keys
from simkit.analysis.loops.columns import count_below, integers
from simkit.analysis.loops.hold_ups import HoldUp
from simkit.analysis.loops.stays import HELD_UP, MISSED, UNQUEUED, UNTIMED
from simkit.analysis.loops.times import Lengths
from simkit.analysis.loops.visits import DIVERTED, IS_QUEUE, RENEGED, UNSERVED, Visits


@final
class Waits:
    """When the wait that passes through each row of the log began, and how it ended."""

    def __init__(self, visits: Visits, hold_ups: list[HoldUp] | None) -> None:
        """With `hold_ups`, a wait begins when the entity was first held up by a full Queue, and is a whole wait."""
        self._visits, self._whole, self._hold_ups = visits, hold_ups is not None, hold_ups or []
        self.began = visits.since[:]
        """For a row that begins a stay, the time at which its wait began."""
        self._goes_on = integers(visits.never + 1, -1)
        """For a row that ends a stay, the last visit of its wait if that went on in another line, or else -1."""
        earlier: dict[int, int] = {}
        for each in self._hold_ups:
            if each.joined >= 0:
                self.began[each.joined] = each.began
                if self._is_from_joining(each):
                    earlier[each.joined] = each.visit
        for moved in sorted(visits.line_changes, reverse=True):
            onward = visits.line_changes[moved]
            earlier[onward] = moved
            last = self._goes_on[int(visits.leave[onward])]
            self._goes_on[int(visits.leave[moved])] = last if last >= 0 else onward
        for visit in sorted(earlier):
            self.began[visit] = self.began[earlier[visit]]

    def _is_from_joining(self, hold_up: HoldUp) -> bool:
        """Whether an entity was held up in another Queue from the moment that it joined that."""
        return self._visits.is_in(hold_up.visit, IS_QUEUE) and hold_up.began == self._visits.time[hold_up.visit]

    def lengthen(self, stays: Lengths, keys: Keys, intervals: Intervals) -> Lengths:
        """The waits that the stays are part of.

        Whole waits include those of outsiders, who may add to the keys, and are filed where they began.
        """
        visits, until, flags = self._visits, stays.until[:], stays.flags[:]
        for stay in range(len(until)):
            if stays.key[stay] < 0:
                continue
            last: i64 = int(self._goes_on[int(until[stay])])
            if last >= 0:
                until[stay] = visits.leave[last]
                if visits.ending[last] & UNSERVED:
                    flags[stay] |= MISSED
            if self._whole and self._is_delay(stay, int(until[stay]), int(flags[stay])):
                flags[stay] |= HELD_UP
        if not self._whole:
            return Lengths(stays.key, self.began, until, flags, stays.slots, stays.filed)
        key, began, subject_of = stays.key[:], self.began[:], keys.layer.subject_of
        for each in self._hold_ups:
            visit, subject = each.visit, subject_of[each.queue.index]
            if subject >= 0 and subject_of[int(visits.part[visit])] == subject:
                flags[keys.stays.enclosing(visit)] |= HELD_UP
            elif subject >= 0 and each.joined < 0:
                since = self.began[visit] if self._is_from_joining(each) else each.began
                key = append(key, i32(keys.of_outsider(int(subject), visits, visit)))
                began, until = append(began, since), append(until, visits.leave[visit])
                flags = append(flags, i16(HELD_UP | (MISSED | UNTIMED if visits.ending[visit] else 0)))
        return Lengths(key, began, until, flags, self._slots(key, began, until, intervals), vec[i32]())

    def _is_delay(self, stay: i64, until: i64, flags: i64) -> bool:
        """Whether a stay's wait began outside, or was given up, or has been in a Queue and is not over."""
        visits = self._visits
        if until == visits.never and not flags & UNQUEUED and self.began[stay] < visits.time[until]:
            return True
        return self.began[stay] < visits.since[stay] or flags & (RENEGED | DIVERTED | MISSED) != 0

    def _slots(self, key: vec[i32], began: vec[float], until: vec[i32], intervals: Intervals) -> vec[i32]:
        """Where each wait began. One from before the first interval that is not over goes in that interval."""
        slots, ends, last = integers(len(key), 0), intervals.ends, intervals.width - 2
        slot: i64 = 1
        for wait in range(len(key)):
            if key[wait] >= 0:
                start = max(began[wait], 0.0)
                if not (slot and ends[slot - 1] <= start < ends[slot]):
                    slot = min(count_below(ends, start, True), last)
                slots[wait] = i32(slot)
                if not slot and int(until[wait]) == self._visits.never:
                    slots[wait] = 1
        return slots
