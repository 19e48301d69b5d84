"""Looking over a run now and then, for what no single move shows: limits passed, deadlock, a model that is stuck."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from simkit.engine.deadlock import Blockage
from simkit.engine.run import Run
from simkit.errors import DeadlockError, RunError
from simkit.limits import limits

_ENDLESS = 200_000
"""Events in one instant, beyond those that its entities account for."""
_QUIET = 50_000
"""Events in which nothing happens to any entity, before a draining model may be called stuck."""


class Watch:
    def __init__(self, run: Run, can_deadlock: bool, snapshot: Callable[[], Any]) -> None:
        self._run, self._can_deadlock, self._snapshot = run, can_deadlock, snapshot
        self._events = self._next_deadlock_check = 0
        self._instant = (-1.0, 0, 0)
        """A time, and the events and entities there had been when it was first seen."""
        self._progress = (-1, 0.0, 0)
        """How many rows were about entities, and the time and events when that was first seen."""
        self._last_exit = (-1, 0)
        """How many entities had left, and the rows about entities when that was first seen."""

    def look(self, events: int) -> None:
        """Raise if the run should not go on. `events` have been handled since the last look."""
        self._events += events
        self.check_limits()
        self._check_clock()
        if self._can_deadlock and self._events >= self._next_deadlock_check:
            self._next_deadlock_check = 4 * self._events
            if not self._run.agenda.has_user_events():
                self.check_deadlock()
        if self._run.draining and self._run.present:
            self._check_anyone_leaves()
            if self._has_stalled():
                self.give_up()

    def check_limits(self) -> None:
        run = self._run
        if run.present > limits.present:
            self.check_deadlock()
            fullest = max(run.running, key=lambda running: running.count)
            raise RunError(
                f"At {self._when()}, {run.present:,} entities are in the model, past the limit of {limits.present:,}. "
                f"They pile up in {fullest.name!r}, which holds {fullest.count:,}. Check the rates and capacities "
                "there, or raise sk.limits.present."
            )
        if run.created > limits.entities:
            raise RunError(
                f"At {self._when()}, the run has made {run.created:,} entities, past the limit of "
                f"{limits.entities:,}. Check the arrival rates and the duration, or raise sk.limits.entities."
            )

    def check_deadlock(self) -> None:
        run = self._run
        if self._can_deadlock and (knot := Blockage(run, batches_leave=run.draining).knot()):
            time, names = knot
            message = (
                f"Deadlock since {run.clock.describe(time)}: entities in {_listed(names)} wait on each other for good. "
                "Give one of these more room, put a Queue between them, or limit how many enter with a Resource."
            )
            raise DeadlockError(message, time, names, self._snapshot())

    def give_up(self) -> None:
        """Raise the error for a model that cannot empty."""
        run = self._run
        self.check_deadlock()
        run.stalled = True
        try:
            self.check_deadlock()  # one that when_closed seemed a way out of
        finally:
            run.stalled = False
        stuck = [_describe(running) for running in run.running if running.count]
        moves = list(run.recorder.entries(max(0, self._entity_rows() - 1000)))
        since = run.clock.describe(moves[-1][1] if moves else 0.0)
        raise RunError(
            f"The model cannot empty: nobody has moved since {since}, and {run.present:,} are stuck: "
            f"{'; '.join(stuck[:10]) or 'waiting in put()'}. Open what they wait for, or run without drain=True."
        )

    def _check_clock(self) -> None:
        run, now = self._run, self._run.env.now
        time, events, created = self._instant
        if now != time:
            self._instant = now, self._events, run.created
            return
        arrived = run.created - created
        if self._events - events > _ENDLESS + 20 * (run.present + arrived) or arrived > limits.present:
            raise RunError(
                f"At {self._when()}, a loop goes on while no time passes, in {self._lately_entered()}. "
                "Give a step in that loop a time above 0."
            )

    def _check_anyone_leaves(self) -> None:
        run, rows = self._run, self._entity_rows()
        if run.handoff.gone != self._last_exit[0]:
            self._last_exit = run.handoff.gone, rows
        elif rows - self._last_exit[1] > limits.rows + 20 * run.present * len(run.nodes):
            raise RunError(
                f"The model cannot empty: at {self._when()}, {run.present:,} are still going round "
                f"{self._lately_entered()}, and none has left in {limits.rows:,} steps. "
                "Give them a way to an Exit, or raise sk.limits.rows."
            )

    def _lately_entered(self) -> str:
        run = self._run
        parts = {part: None for *_, part in run.recorder.entries(max(0, len(run.recorder) - 100))}
        return _listed([run.nodes[part].name for part in parts if part < len(run.nodes)]) or "your own code"

    def _entity_rows(self) -> int:
        return len(self._run.recorder) - self._run.recorder.idle_rows

    def _has_stalled(self) -> bool:
        run, now = self._run, self._run.env.now
        rows, time, events = self._progress
        if rows != (progress := self._entity_rows()):
            self._progress = progress, now, self._events
            return False
        if self._events - events < _QUIET or any(running.is_busy() for running in run.running):
            return False
        return now - time > 10 * (run.blueprint.duration + run.capacities.horizon())

    def _when(self) -> str:
        return self._run.clock.describe(self._run.env.now)


def _describe(running: Any) -> str:
    text = f"{running.count:,} in {running.name!r}"
    for entity, wait in running.waits().items():
        if hasattr(wait, "gates"):
            lacking = {each.name: None for gate in wait.gates() for each, n in gate.supplies() if each.room < n}
            return f"{text}, where entity {entity.id} waits for {_listed(list(lacking))}"
    return text


def _listed(names: list[str]) -> str:
    *most, last = [*map(repr, names[:8]), *([f"{len(names) - 8} more"] if len(names) > 8 else [])] or [""]
    return f"{', '.join(most)} and {last}" if most else last
