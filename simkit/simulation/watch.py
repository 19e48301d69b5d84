"""Looking over a run now and then, for what no single move shows: limits passed, deadlock, a model that is stuck."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from simkit.engine.component import Running
from simkit.engine.deadlock import Blockage, Knot
from simkit.engine.resources import Pool
from simkit.engine.run import Run
from simkit.errors import DeadlockError, RunError
from simkit.limits import limits
from simkit.phrases import listing

_ENDLESS = 200_000
"""Events and rows in one instant, beyond those that its entities account for."""
_QUIET = 50_000
"""Events in which nothing happens to any entity, before a draining model may be called stuck."""


class Watch:
    def __init__(self, run: Run, can_deadlock: bool, snapshot: Callable[[], Any]) -> None:
        self._run, self._can_deadlock, self._snapshot = run, can_deadlock, snapshot
        self._events = self._next_deadlock_check = self._rows_seen = 0
        self._instant = (-1.0, 0, 0, 0)
        """A time, with the events and rows, the entities created and those present when it was first seen."""
        self._progress = (0.0, 0)
        """The time and the events when something was last seen to have happened to an entity."""
        self._last_exit = (-1, 0, 0.0)
        """How many entities had left, with the rows and the time when that was first seen."""

    def look(self, events: int = 0) -> None:
        """Raise if the run should not go on. `events` have been handled since the last look; 0 within a round."""
        run = self._run
        self._events += events
        self.check_limits()
        self._check_clock()
        if not events:
            return
        if self._can_deadlock and self._events >= self._next_deadlock_check:
            self._next_deadlock_check = 4 * self._events
            if not run.has_user_code():
                self.check_deadlock()
        if run.draining:
            self._check_progress()

    def check_limits(self) -> None:
        run = self._run
        if run.present > limits.present:
            if not run.allocator.in_round:
                self.check_deadlock()
            fullest = max(run.components, key=lambda running: running.count)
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
        if self._can_deadlock and (knot := Blockage(run, run.draining).knot()):
            names = [each.name for each in knot.components]
            message = (
                f"Deadlock since {run.clock.describe(knot.since)}: entities in {_listed(names)} wait on each other"
            )
            raise DeadlockError(f"{message} for good{_advice(knot)}", knot.since, names, self._snapshot())

    def give_up(self) -> None:
        """Raise the error for a model that cannot empty."""
        run = self._run
        self.check_deadlock()
        *components, outside = run.components
        stuck = [_describe(running) for running in components if running.count]
        mend = "Open what they wait for"
        if outside.count:
            stuck.insert(0, f"{outside.count:,} with your own code")
            mend = "Have your code put or sim.finish() each entity that it keeps, open what the rest wait for"
        moves = run.recorder.last_moves(1)
        raise RunError(
            f"The model cannot empty: nobody has moved since {run.clock.describe(moves[0][0] if moves else 0.0)}, and "
            f"{run.present:,} are stuck: {'; '.join(stuck[:10])}. {mend}, or run without drain=True."
        )

    def _check_clock(self) -> None:
        run, steps = self._run, self._events + self._run.recorder.rows
        time, steps_before, created, present = self._instant
        if run.calendar.now != time:
            self._instant = run.calendar.now, steps, run.created, run.present
            return
        arrived = run.created - created
        if (
            steps - steps_before > _ENDLESS + (20 + 2 * len(run.components)) * (present + arrived)
            or arrived > limits.present
        ):
            raise RunError(
                f"At {self._when()}, a loop goes on while no time passes, in {self._lately_entered()}. "
                "Give a step in that loop a time above 0, or a way out."
            )

    def _check_progress(self) -> None:
        run, now, rows = self._run, self._run.calendar.now, self._run.recorder.rows
        has_moved, self._rows_seen = run.recorder.is_about_entities(self._rows_seen), rows
        if has_moved:
            self._progress = now, self._events
            self._check_anyone_leaves()
            return
        time, events = self._progress
        quiet = self._events - events
        if quiet > _QUIET and now - time > 10 * (run.duration + run.shifts.horizon()):
            if run.calendar.has_entity_events():
                self._progress = time, self._events
            elif quiet > limits.rows or Blockage(run, True).everyone_waits:
                self.give_up()

    def _check_anyone_leaves(self) -> None:
        run, rows = self._run, self._run.recorder.rows
        if (gone := run.created - run.present) != self._last_exit[0]:
            self._last_exit = gone, rows, run.calendar.now
        elif rows - self._last_exit[1] > limits.rows + 20 * run.present * len(run.components):
            if run.recorder.last_moves(1)[0][0] < (self._last_exit[2] + run.calendar.now) / 2:
                self.give_up()  # the rows are of failures and pauses, and nobody goes anywhere
            raise RunError(
                f"The model cannot empty: at {self._when()}, {run.present:,} are still going round "
                f"{self._lately_entered()}, and none has left in {limits.rows:,} steps. "
                "Give them a way to an Exit, or raise sk.limits.rows."
            )

    def _lately_entered(self) -> str:
        components = self._run.components[:-1]
        parts = sorted({part for _, part in self._run.recorder.last_moves(100) if part < len(components)})
        return _listed([components[part].name for part in parts]) or "your own code"

    def _when(self) -> str:
        return self._run.clock.describe(self._run.calendar.now)


def _advice(knot: Knot) -> str:
    """What the entities of a knot lack, and how to mend that."""
    pools = [each.name for each in knot.lacking if isinstance(each, Pool)]
    stocks = [each.name for each in knot.lacking if each.replenishers is not None]
    if pools:
        return (
            f", holding all of {_listed(pools)}. Give that more units, or have entities give it back before they wait."
        )
    if stocks:
        return f", for want of {_listed(stocks)}. Give the stores more room, or make each part in a Process of its own."
    return ". Give one of these more room, put a Queue between them, or limit how many enter with a Resource."


def _describe(running: Running) -> str:
    text = f"{running.count:,} in {running.name!r}"
    for entity, wait in running.waits().items():
        if wait.gates:
            demands = [each for gate in wait.gates for each in gate.demands]
            lacking = {each.capacity.name: None for each in demands if each.capacity.available < each.amount}
            return f"{text}, where entity {entity.id} waits for {_listed(list(lacking))}"
    return text


def _listed(names: list[str]) -> str:
    return listing([*map(repr, names)], 9)
