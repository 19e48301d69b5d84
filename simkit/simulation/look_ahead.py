"""How long an emptied model waits for the user's code to put back an entity that it took.

Such code may also keep the entity for good, and tick on for ever, so the wait must have an end.
"""

from __future__ import annotations

import warnings

from simkit.engine.run import Run

_LEGS, _LEAST_EVENTS, _MOST_EVENTS = 20, 10_240, 1_000_000


class LookAhead:
    """Lasts as long again as the run has, for `_LEGS` legs, and while a taker has yet to come back for more.

    In a leg, all that the user's code was waiting for happens.
    """

    def __init__(self, run: Run, emptied: float) -> None:
        self._run, self._emptied = run, emptied
        self._events = self._legs = 0
        self._leg = [event for _, event in run.agenda.user_events()]

    def is_over(self, events: int) -> bool:
        """`events` have been handled since it was last asked."""
        run = self._run
        self._events += events
        while self._leg and self._leg[-1].processed:
            self._leg.pop()
        if not self._leg:
            self._legs += 1
            self._leg = [event for _, event in run.agenda.user_events()]
        if self._events < _LEAST_EVENTS or run.env.now < 2 * self._emptied:
            return False
        if self._legs >= _LEGS and not (self._leg and run.outside.carriers()):
            return True
        if self._events >= _MOST_EVENTS:
            warnings.warn(
                f"The model emptied at {run.clock.describe(self._emptied)}, and by {run.clock.describe(run.env.now)} "
                "your code had not put back all the entities that it took. They count as having left. If they should "
                "come back, make your monitors tick less often, or run without drain=True.",
                stacklevel=2,
            )
            return True
        return False
