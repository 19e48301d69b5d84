"""How long an emptied model waits for the user's code to put back an entity that it took.

Such code may also keep the entity for good, and tick on for ever, so the wait must have an end.
"""

from __future__ import annotations

import math

import simpy

from simkit.engine.events import delay_of
from simkit.engine.run import Run

_EVENTS = 10_240
_LEGS = 100


class LookAhead:
    """Follows the takers through their timeouts, and lasts at least `_EVENTS` more and as long again as the run."""

    def __init__(self, run: Run, emptied: float) -> None:
        self._run, self._until = run, 2 * emptied
        self._events = self._legs = 0
        self._journeys = self._next_leg()

    def is_over(self, events: int) -> bool:
        """`events` have been handled since it was last asked."""
        if self._journeys:
            if all(journey.processed for journey in self._journeys):
                self._journeys = self._next_leg()
            return False
        self._events += events
        if self._events < _EVENTS or self._run.env.now < self._until:
            return False
        self._journeys = self._next_leg()
        return not self._journeys

    def _next_leg(self) -> list[simpy.Event]:
        self._legs += 1
        waits = [_awaited(carrier) for carrier in self._run.outside.carriers()] if self._legs <= _LEGS else []
        return [each for each in waits if 0 < delay_of(each) < math.inf]


def _awaited(process: simpy.Event) -> simpy.Event:
    """What a process waits for, through any processes that it waits for."""
    seen = set()
    while isinstance(process, simpy.Process) and process not in seen:
        seen.add(process)
        process = process.target
    return process
