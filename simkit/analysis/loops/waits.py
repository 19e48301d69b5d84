"""Waits that are longer than a stay: they went on in another line, or began outside a full one."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import append, vec
from mypy_extensions import i16, i32, i64

from simkit.analysis.loops.cells import Intervals, Keys
from simkit.analysis.loops.columns import count_below, integers
from simkit.analysis.loops.stays import MISSED, UNQUEUED, UNTIMED
from simkit.analysis.loops.times import Lengths
from simkit.analysis.loops.usage import Station, Usage, sweep
from simkit.analysis.loops.visits import BALKED, DIVERTED, IS_QUEUE, RENEGED, UNSERVED, Visits


@final
class LimitedQueue(Station):
    """It keeps the start and the end of each period in which it had no room."""

    def __init__(self, index: i64) -> None:
        super().__init__(index)
        self._starts, self._stops = vec[float](), vec[float]()
        self._full_since = math.nan

    def changed(self, time: float) -> None:
        if self.has_room():
            self.end_period(time)
        elif math.isnan(self._full_since):
            self._full_since = time

    def end_period(self, time: float) -> None:
        if time > self._full_since:
            self._starts, self._stops = append(self._starts, self._full_since), append(self._stops, time)
        self._full_since = math.nan

    def first_full(self, start: float, stop: float) -> float:
        """The first time from `start` to `stop` at which it had no room, or NaN."""
        period = count_below(self._stops, start, False)
        since = max(self._starts[period], start) if period < len(self._stops) else math.inf
        return since if since <= stop else math.nan


@final
class Waits:
    """When the wait that passes through each row of the log began, and how it ended."""

    def __init__(self, visits: Visits, usage: Usage | None, queues_after: dict[int, list[int]]) -> None:
        """With `usage`, a wait begins when the entity was first held up by a full Queue, and is a whole wait.

        `queues_after` then has the Queues with a limit that each part leads to.
        """
        self._visits, self._whole = visits, usage is not None
        self.began = visits.since[:]
        """For a row that begins a stay, the time at which its wait began."""
        self._goes_on = integers(visits.never + 1, -1)
        """For a row that ends a stay, the last visit of its wait if that went on in another line, or else -1."""
        self._outsiders: list[tuple[int, int, float]] = []
        """Those who were held up and have not got in: the Queue, their visit, and when their wait began."""
        self._queues: dict[int, LimitedQueue] = {}
        self._ready = vec[i32]()
        earlier: dict[int, int] = {}
        if usage is not None:
            self._find_full_queues(usage)
        if self._queues:
            self._ready = visits.ready()
            self._hold_up(earlier)
        for moved in sorted(visits.line_changes, reverse=True):
            onward = visits.line_changes[moved]
            earlier[onward] = moved
            last = self._goes_on[int(visits.leave[onward])]
            self._goes_on[int(visits.leave[moved])] = last if last >= 0 else onward
        for visit in sorted(earlier):
            self.began[visit] = self.began[earlier[visit]]
        if self._queues:
            self._find_outsiders(queues_after)

    def _find_full_queues(self, usage: Usage) -> None:
        visits = self._visits
        self._queues = {part: LimitedQueue(part) for part in usage.limited if visits.traits.has(part, IS_QUEUE)}
        if self._queues:
            sweep(usage, list(self._queues.values()))
        for queue in self._queues.values():
            queue.end_period(visits.time[visits.never])

    def _first_held(self, queue: int, visit: i64) -> float:
        """When the Queue first had no room while the entity on this visit was ready to leave it, or else NaN."""
        time = self._visits.time
        return self._queues[queue].first_full(time[int(self._ready[visit])], time[int(self._visits.leave[visit])])

    def _is_from_joining(self, visit: i64, since: float) -> bool:
        return self._visits.is_in(visit, IS_QUEUE) and since == self._visits.time[visit]

    def _hold_up(self, earlier: dict[int, int]) -> None:
        """Begin waits when they were held up. Where that was on joining a Queue, link them to that `earlier` visit."""
        visits, reserves = self._visits, self._visits.traits.reserves
        for visit in range(visits.never):
            queue = visits.part[visit]
            if not visits.is_in(visit, IS_QUEUE) or int(queue) not in self._queues:
                continue
            before: i64 = int(visits.before[visit])
            while before >= 0 and reserves[int(visits.part[before])] == queue:
                before = int(visits.before[before])
            if before < 0:
                continue
            since, left = self._first_held(int(queue), before), visits.time[int(visits.leave[before])]
            if since < left:
                self.began[visit] = since + (visits.time[visit] - left)  # a journey is no wait
                if self._is_from_joining(before, self.began[visit]):
                    earlier[visit] = before

    def _find_outsiders(self, queues_after: dict[int, list[int]]) -> None:
        """One who could have gone to any of several full Queues is filed under one of them, each in turn."""
        visits, turns = self._visits, integers(len(self._visits.traits.bits), 0)
        for visit in range(visits.never):
            part: i64 = int(visits.part[visit])
            waiting = int(visits.leave[visit]) == visits.never and int(self._ready[visit]) != visits.never
            if part < 0 or not (waiting or visits.ending[visit] & (RENEGED | DIVERTED | BALKED)):
                continue
            options = queues_after.get(part, [])
            for step in range(len(options)):
                queue = options[(int(turns[part]) + step) % len(options)]
                since = self._first_held(queue, visit)
                if not math.isnan(since):
                    began = self.began[visit] if self._is_from_joining(visit, since) else since
                    self._outsiders.append((queue, visit, began))
                    break
            turns[part] += 1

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
            if self._whole and self.began[stay] < visits.since[stay]:
                flags[stay] &= ~UNQUEUED
        if not self._whole:
            return Lengths(stays.key, self.began, until, flags, stays.slots, stays.filed)
        key, began, subject_of = stays.key[:], self.began[:], keys.layer.subject_of
        for queue, visit, since in self._outsiders:
            subject = subject_of[queue]
            if subject >= 0 and subject_of[int(visits.part[visit])] != subject:
                key = append(key, i32(keys.of_outsider(int(subject), visits, visit)))
                began, until = append(began, since), append(until, visits.leave[visit])
                flags = append(flags, i16(MISSED | UNTIMED if visits.ending[visit] else 0))
        return Lengths(key, began, until, flags, self._slots(key, began, until, intervals), vec[i32]())

    def _slots(self, key: vec[i32], began: vec[float], until: vec[i32], intervals: Intervals) -> vec[i32]:
        """Where each wait began. One from before the first interval that is not over goes in that interval."""
        slots, ends, last = integers(len(key), 0), intervals.ends, intervals.width - 2
        slot: i64 = 1
        for wait in range(len(key)):
            if key[wait] >= 0:
                start = max(began[wait], 0.0)
                if not (slot and ends[slot - 1] <= start < ends[slot]):
                    slot = min(count_below(ends, start, True), last)
                slots[wait] = i32(1 if not slot and int(until[wait]) == self._visits.never else slot)
        return slots
