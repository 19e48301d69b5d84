"""Capacities over a run: schedules, changes by the user's code, and overtime while the model drains."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from simkit.engine.events import CAPACITY, Routine, Timer
from simkit.engine.node import UNLIMITED, Node, Pool
from simkit.log import CapacityChange
from simkit.values import Schedule, Timetable

if TYPE_CHECKING:
    from simkit.engine.run import Run


def _size(capacity: int | None) -> int:
    return UNLIMITED if capacity is None else min(int(capacity), UNLIMITED)


@dataclass(slots=True)
class Limit:
    """The capacity of one node or pool."""

    supply: Node | Pool
    timetable: Timetable | None = None
    scheduled: int = UNLIMITED
    last_positive: int = 0
    set_by_code: bool = False
    listeners: list[Callable[[float], object]] = field(default_factory=list)

    def to_come(self, now: float) -> set[int]:
        """The values that its schedule has yet to give."""
        return set() if self.timetable is None else set(map(_size, self.timetable.to_come(now)))


class Capacities:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.limits: dict[Node | Pool, Limit] = {}
        self.listeners: list[Callable[[float], object]] = []
        """Called after any change."""
        self.closed_by_code: dict[Node | Pool, None] = {}
        self._closing: dict[Node | Pool, float] = {}
        """While the model drains: from when a capacity of 0 is for good, and so gives way to overtime."""

    def add(self, supply: Node | Pool, capacity: Any) -> None:
        timetable = capacity.timetable(self._run.clock) if isinstance(capacity, Schedule) else None
        limit = self.limits[supply] = Limit(supply, timetable)
        if capacity is not None:
            self._apply(limit, _size(timetable.at(0.0) if timetable else capacity), 0.0)

    def start(self) -> None:
        if scheduled := [limit for limit in self.limits.values() if limit.timetable]:
            self._run.agenda.start(partial(self._follow, scheduled))

    def set(self, supply: Node | Pool, capacity: int | None) -> None:
        """Change a capacity now. It holds until its schedule, if it has one, next changes."""
        limit = self.limits[supply]
        limit.set_by_code = True
        if self._closing.get(supply, math.inf) <= self._run.env.now:
            del self._closing[supply]
        if capacity == 0:
            self.closed_by_code[supply] = None
        self._change([(limit, _size(capacity))], self._run.env.now)

    def begin_overtime(self, now: float) -> None:
        """From now on, whatever its schedule has closed for good works on."""
        changes = []
        for supply, limit in self.limits.items():
            if limit.timetable:
                start, _, _ = limit.timetable.around(now)
                changes.append((limit, _size(limit.timetable.at(now)) if start == now else limit.scheduled))
                if not limit.timetable.period:
                    self._closing[supply] = max((end for _, end, n in limit.timetable.blocks() if n != 0), default=0)
        self._change(changes, now)

    def reopen(self, now: float) -> bool:
        """Put on overtime whatever the user's code closed and no schedule will open. Says whether there was any."""
        closed = [self.limits[supply] for supply in self.closed_by_code if not supply.capacity]
        closed = [limit for limit in closed if not any(limit.to_come(now))]
        self.closed_by_code.clear()
        self._closing |= {limit.supply: now for limit in closed}
        self._change([(limit, 0) for limit in closed], now)
        return bool(closed)

    def horizon(self) -> float:
        """A length of time within which every schedule has shown all that it has."""
        timetables = [limit.timetable for limit in self.limits.values() if limit.timetable]
        return max((each.steady_from + (each.period or 0) for each in timetables), default=0.0)

    def _follow(self, limits: list[Limit], timer: Timer) -> Routine:
        run = self._run
        changes = heapq.merge(*map(_changes, limits), key=itemgetter(0))
        for time, together in groupby(changes, itemgetter(0)):
            yield run.agenda.add(timer, time, CAPACITY)
            if run.over:
                break
            self._change([(limit, size) for _, limit, size in together], time)
        yield timer  # not scheduled, so it sleeps for good

    def _change(self, changes: list[tuple[Limit, int]], now: float) -> None:
        handoff = self._run.handoff
        changed = [limit for limit, size in changes if self._apply(limit, size, now)]
        for limit in changed:
            handoff.changed(limit.supply)
            for listener in limit.listeners:
                listener(now)
        for listener in self.listeners:
            listener(now)
        # Shortest passes over a line whose server is closed, so its waiters may now have somewhere to go.
        handoff.retry(chooser for chooser in self._run.choosers if chooser.waiting)
        handoff.settle(now)

    def _apply(self, limit: Limit, size: int, now: float) -> bool:
        supply = limit.supply
        if size:
            limit.last_positive = size
        overtime = now >= self._closing.get(supply, math.inf)
        actual = size or (limit.last_positive if overtime else 0)
        if now and (size, actual) == (limit.scheduled, supply.capacity):
            return False
        limit.scheduled = size
        supply.room += actual - supply.capacity
        supply.capacity = actual
        recorder = self._run.recorder
        logged = (math.inf if each == UNLIMITED else each for each in (size, actual))
        recorder.capacities.append(CapacityChange(now, len(recorder), isinstance(supply, Pool), supply.index, *logged))
        return True


def _changes(limit: Limit) -> Iterator[tuple[float, Limit, int]]:
    assert limit.timetable is not None
    if len(limit.timetable.values) > 1:
        blocks = limit.timetable.blocks()
        _, _, before = next(blocks)
        for start, _, value in blocks:
            if value != before:
                yield start, limit, _size(before := value)
