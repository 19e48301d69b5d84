"""Who was held up outside a full Queue, and for how long."""

from __future__ import annotations

import math
from typing import final

from librt.vecs import vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.columns import integers
from simkit.analysis.loops.stations import Stations, Stretches
from simkit.analysis.loops.visits import BALKED, DIVERTED, IS_QUEUE, RENEGED, Visits


@final
class LimitedQueue:
    """A Queue that can hold entities up outside it."""

    def __init__(self, index: i64, full: Stretches) -> None:
        self.index = index
        self.full = full
        """When it had no room."""
        self.blocking: list[tuple[float, float]] = []
        """From when to when it held each entity up in a step that has others before it."""
        self.backed_up = Stretches()
        """The union of those."""


@final
class Approaches:
    """The Queues with a limit that each part leads to."""

    def __init__(self, directly: dict[int, list[int]], further_on: dict[int, list[int]]) -> None:
        self.directly = directly
        """Those in which, or through which, an entity that leaves the part takes its place."""
        self.further_on = further_on
        """Those that lie beyond other steps, where neither the part nor any of those steps is a Queue."""


@final
class HoldUp:
    """The wait of the entity on a `visit` to leave it for a Queue, which it `began` at that time."""

    def __init__(self, queue: LimitedQueue, visit: i64, began: float, joined: i64) -> None:
        self.queue, self.visit, self.began = queue, visit, began
        self.joined = joined
        """Its visit to the Queue, or -1 if it has not got in."""


def hold_ups(stations: Stations, approaches: Approaches) -> list[HoldUp]:
    """Every wait outside a Queue that was full.

    In the step just before the Queue, an entity is held up from when it was first ready and found no room. In the steps
    before that, back to any other Queue, it is held up for as long as it was ready while somebody was held up there.
    """
    queues = _limited_queues(stations)
    return _Search(stations.usage.visits, queues).find(approaches) if queues else []


def _limited_queues(stations: Stations) -> dict[int, LimitedQueue]:
    visits, traits = stations.usage.visits, stations.usage.visits.traits
    limited = [part for part in stations.usage.limited if traits.has(part, IS_QUEUE)]
    queues = {part: LimitedQueue(part, stations.of(part).no_room) for part in limited}
    for part in range(traits.outside):
        if traits.has(part, IS_QUEUE) and traits.reserves[part] >= 0:  # it has capacity 0
            queues[part] = LimitedQueue(part, Stretches())
            queues[part].full.add(0.0, visits.time[visits.never], 1.0)
    return queues


@final
class _Search:
    def __init__(self, visits: Visits, queues: dict[int, LimitedQueue]) -> None:
        self._visits, self._queues = visits, queues
        self._ready: vec[i32] = visits.ready()

    def find(self, approaches: Approaches) -> list[HoldUp]:
        visits, outside = self._visits, self._stopped_outside()
        found = self._of_those_who_joined() + self._of_outsiders(outside, approaches.directly, False)
        for each in found:
            if each.began < self._left(each.visit) and self._follows_a_step(each.visit):
                each.queue.blocking.append((each.began, self._left(each.visit)))
        backed_up = {part for part, queue in self._queues.items() if queue.blocking}
        if backed_up:
            for part in backed_up:
                for start, stop in sorted(self._queues[part].blocking):
                    self._queues[part].backed_up.add(start, stop, 1.0)
            further_on = {
                part: [each for each in to if each in backed_up] for part, to in approaches.further_on.items()
            }
            filed = {int(each.visit) for each in found if each.joined < 0}
            found += self._of_outsiders([visit for visit in outside if visit not in filed], further_on, True)
            for each in found:
                each.began -= self._held_further_back(each.queue, each.visit)
        found = [each for each in found if each.joined < 0 or each.began < self._left(each.visit)]
        for each in found:
            if each.joined >= 0:
                each.began += visits.time[each.joined] - self._left(each.visit)  # a journey is no wait
        return found

    def _of_those_who_joined(self) -> list[HoldUp]:
        """Those who were held up in the step before the Queue, or may have been before that."""
        visits, reserves, found = self._visits, self._visits.traits.reserves, list[HoldUp]()
        for visit in range(visits.never):
            part = visits.part[visit]
            if not visits.is_in(visit, IS_QUEUE) or int(part) not in self._queues:
                continue
            queue, place = self._queues[int(part)], reserves[int(part)] if reserves[int(part)] >= 0 else part
            before: i64 = int(visits.before[visit])
            while before >= 0 and reserves[int(visits.part[before])] == place:
                before = int(visits.before[before])
            if before >= 0:
                left = self._left(before)
                since = queue.full.first_within(self._ready_at(before), left)
                if since < left or self._follows_a_step(before):
                    found.append(HoldUp(queue, before, since if since < left else left, visit))
        return found

    def _stopped_outside(self) -> list[int]:
        """The visits that ended in giving up or being turned away, or whose entities are still waiting to leave."""
        visits, found = self._visits, list[int]()
        for visit in range(visits.never):
            waiting = int(visits.leave[visit]) == visits.never and int(self._ready[visit]) != visits.never
            if visits.part[visit] >= 0 and (waiting or visits.ending[visit] & (RENEGED | DIVERTED | BALKED)):
                found.append(visit)
        return found

    def _of_outsiders(self, outside: list[int], queues_after: dict[int, list[int]], is_further: bool) -> list[HoldUp]:
        """One who could have gone to any of several full Queues is filed under one of them, each in turn."""
        found, turns = list[HoldUp](), integers(len(self._visits.traits.bits), 0)
        for visit in outside:
            part, ready, left = int(self._visits.part[visit]), self._ready_at(visit), self._left(visit)
            options = queues_after.get(part, [])
            for step in range(len(options)):
                queue = self._queues[options[(int(turns[part]) + step) % len(options)]]
                since = (queue.backed_up if is_further else queue.full).first_within(ready, left)
                if not math.isnan(since):
                    began = left - queue.backed_up.area_within(ready, left) if is_further else since
                    found.append(HoldUp(queue, visit, began, -1))
                    break
            turns[part] += 1
        return found

    def _held_further_back(self, queue: LimitedQueue, visit: i64) -> float:
        held = 0.0
        while self._follows_a_step(visit):
            visit = int(self._visits.before[visit])
            held += queue.backed_up.area_within(self._ready_at(visit), self._left(visit))
        return held

    def _follows_a_step(self, visit: i64) -> bool:
        """Whether there is a visit before this one, and neither is to a Queue."""
        before: i64 = int(self._visits.before[visit])
        return before >= 0 and not self._visits.is_in(visit, IS_QUEUE) and not self._visits.is_in(before, IS_QUEUE)

    def _ready_at(self, visit: i64) -> float:
        return self._visits.time[int(self._ready[visit])]

    def _left(self, visit: i64) -> float:
        return self._visits.time[int(self._visits.leave[visit])]
