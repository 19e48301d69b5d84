"""Emptying a model once its arrivals have stopped."""

from __future__ import annotations

import math
from collections.abc import Callable

from simkit.engine.calendar import CAPACITY, INTERRUPTION, REVIEW, Call
from simkit.engine.component import Running
from simkit.engine.follow_up import DRAINING, FollowUp
from simkit.engine.run import Run


class Drain(FollowUp):
    """Starts overtime, and calls `on_empty` once nobody is left but the parts in `feeders`."""

    def __init__(self, run: Run, feeders: set[Running], on_empty: Callable[[], object]) -> None:
        super().__init__(run.allocator, DRAINING)
        self._run = run
        self._others = [each for each in run.components if each not in feeders]
        self._occupied = self._others[0]
        self._on_empty = on_empty
        self._next_look = Call(run.allocator.settle)
        self._end = Call(self._end_if_empty)
        run.draining = True
        for component in run.components:
            component.on_drain()
        run.allocator.standing.append(self)
        run.shifts.begin_overtime()
        run.calendar.call_at(run.calendar.now, CAPACITY, run.allocator.settle)

    def act(self) -> bool:
        calendar = self._run.calendar
        if self._is_empty() and not self._end.is_scheduled:
            # The user's code may yet act in this instant, on the entity that it has just taken.
            calendar.schedule(self._end, calendar.now, REVIEW + 1, 0)
        return len(self._run.shifts.closed_by_code) > 0 and self._reopen()

    def _end_if_empty(self) -> None:
        if self._is_empty():
            self._on_empty()

    def _is_empty(self) -> bool:
        """Whether nothing is left to do. The component that last held somebody is tried first."""
        if not self._occupied.occupants.size:
            self._occupied = next((each for each in self._others if each.occupants.size), self._occupied)
        return not self._occupied.occupants.size and not self._run.wrapping_up

    def _reopen(self) -> bool:
        """What the user's code closed is closed for good once none of that code is left to run."""
        calendar = self._run.calendar
        due = calendar.next_user_event()
        if due == math.inf:
            return self._run.shifts.reopen()
        calendar.cancel(self._next_look)
        calendar.schedule(self._next_look, due, INTERRUPTION, calendar.next_serial())
        return False
