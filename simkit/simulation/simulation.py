"""A run of a model: stepping it, pausing it, and taking its result."""

from __future__ import annotations

from collections.abc import Callable
from difflib import get_close_matches
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import simpy
from simpy.core import EmptySchedule

from simkit.analysis import Result
from simkit.engine.entity import Entity
from simkit.engine.events import STOP
from simkit.engine.run import Run
from simkit.engine.supervision import supervise
from simkit.errors import ModelError, RunError, SimkitError
from simkit.log import Log
from simkit.model import Model
from simkit.simulation.draining import Drain
from simkit.simulation.garbage import collected_young
from simkit.simulation.look_ahead import LookAhead
from simkit.simulation.progress import progress_bar
from simkit.simulation.watch import Watch
from simkit.simulation.wiring import wire
from simkit.values import Streams
from simkit.values.global_generators import GlobalGenerators

_ROUND = 1024
"""Events between looks at the run."""


class Move(NamedTuple):
    """An entity's move from `source` (None as it is created) into `component` (None for the user's own code)."""

    time: float
    entity: int
    source: str | None
    component: str | None


class _Stop(Exception):
    """Breaks out of SimPy's event loop."""


class Simulation:
    """One run of a model, and the `sim` that the user's functions get.

    `env` may be the caller's own SimPy environment, at time 0. The caller may then run that instead.
    """

    def __init__(self, model: Model, *, seed: int = 0, replication: int = 0, env: simpy.Environment | None = None):
        if not isinstance(model, Model):
            raise ModelError(f"A run needs an sk.Model, not {model!r}. If that is its build function, call it.")
        self._plan = model.plan
        if env is not None and (not isinstance(env, simpy.Environment) or env.now != 0):
            raise ModelError("env= must be a simpy.Environment that is still at time 0.")
        self.model, self.seed, self.replication = model, seed, replication
        self.env = env or simpy.Environment()
        self.state = SimpleNamespace()
        """For the user's own objects in this run."""
        self._run = Run(self._plan.blueprint, self.env, Streams(seed, replication), self)
        self._watch = Watch(self._run, self._plan.can_deadlock, self._snapshot)
        self._generators = GlobalGenerators(seed, replication)
        with self._generators:
            self._named = wire(self._plan, self._run)
        self._driving = False
        self._failure: BaseException | None = None
        self._log: Log | None = None
        self._look_ahead: LookAhead | None = None
        self._rows_seen = 0
        self._whereabouts: dict[tuple[int, int], int] = {}
        self._run.on_empty = lambda now: self._run.agenda.alarm(now, STOP, self._emptied)
        self._run.agenda.alarm(model.duration, STOP, self._time_is_up)
        for function in model.backgrounds:
            self.env.process(supervise(partial(function, self), partial(self._complain, function)))

    @property
    def now(self) -> float:
        return self.env.now

    @property
    def finished(self) -> bool:
        """Whether the run has reached its end."""
        return self._run.over

    def rng(self, name: str) -> np.random.Generator:
        """This run's random stream of that name."""
        return self._run.streams.generator("", name)

    def entity(self, **attributes: Any) -> Entity:
        """A new entity, to `put` into a component."""
        return self._run.outside.create(attributes)

    def __getitem__(self, name: Any) -> Any:
        """The running component or resource of that name."""
        try:
            return self._named[name]
        except KeyError:
            name = getattr(name, "name", name)
            if name in self._named:
                return self._named[name]
            like = get_close_matches(str(name), self._named, 3, 0) or list(self._named)
            raise KeyError(
                f"The model has nothing named {name!r}. Did you mean {' or '.join(map(repr, like))}?"
            ) from None

    def step(self) -> list[Move]:
        """Handle one event, and give the moves that it made. At the end of the run there are none."""
        self._moves_since_last()
        self._drive(self._one_event)
        return self._moves_since_last()

    def run(self, until: Any = None, *, progress: bool | None = False) -> Simulation:
        """Go on to the end, or up to the moment `until`, whose own events are left for later."""
        pause, blueprint = None, self._plan.blueprint
        if until is not None and not self.finished:
            moment = blueprint.clock.moment(until)
            if moment < self.now:
                raise ModelError(
                    f"The run is at {blueprint.clock.describe(self.now)}, and cannot go back to {until!r}."
                )
            pause = self._run.agenda.alarm(moment, STOP, _stop)
        try:
            with progress_bar(blueprint, progress) as show:
                self._drive(partial(self._all_events, show))
        finally:
            if pause is not None:
                pause.action = None
        return self

    def result(self) -> Result:
        """The run so far. Taking it changes nothing."""
        if self._run.draining and self._run.present and not self._run.agenda.queue and not self._driving:
            self._watch.give_up()  # the caller ran their own environment until nothing could move
        return self._snapshot()

    def _snapshot(self) -> Result:
        log = self._log if self._run.end is not None else None
        log = log or self._run.recorder.snapshot(float(self.now))
        return Result(self._plan.blueprint, log, seed=self.seed, replication=self.replication)

    def _all_events(self, show: Callable[[float], object]) -> None:
        while True:
            self._run.agenda.advance(_ROUND)
            self._run.recorder.pack()
            self._look(_ROUND)
            show(self.now)

    def _one_event(self) -> None:
        agenda = self._run.agenda
        while agenda.next_is_bookkeeping():
            self.env.step()
        if len(self._run.recorder) == self._rows_seen:
            self.env.step()
            while agenda.next_is_bookkeeping():
                self.env.step()
        self._look(1)

    def _look(self, events: int) -> None:
        self._watch.look(events)
        if self._run.end is not None and self._look_ahead and self._look_ahead.is_over(events):
            self._finish()

    def _drive(self, events: Callable[[], None]) -> None:
        if self._driving:
            raise RunError("A run cannot be stepped from inside itself. Yield sim.env.timeout(...) to let time pass.")
        if self._failure is None and not self.finished:
            self._driving = True
            try:
                with self._generators:
                    while True:
                        try:
                            return events()
                        except EmptySchedule:
                            self._nothing_is_due()
            except _Stop:
                pass
            except BaseException as error:
                self._failure = self._as_raised(error)
            finally:
                self._driving = False
        if self._failure is not None:
            raise self._failure

    def _nothing_is_due(self) -> None:
        if self._run.end is not None:
            self._finish()
        self._run.handoff.settle(self.now)  # the last resorts may act, now that the user's code has ended
        if not self._run.agenda.queue:
            self._watch.give_up()

    def _as_raised(self, error: BaseException) -> BaseException:
        # SimPy raises a copy of an exception that left a process, with the original as its cause.
        while type(error.__cause__) is type(error) and error.__cause__ and error.__cause__.args == error.args:
            error = error.__cause__
        if isinstance(error, SimkitError | MemoryError) or not isinstance(error, Exception):
            return error
        failure = RunError(f"At {self._run.clock.describe(self.now)}, a process raised {type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure

    def _time_is_up(self, _: None, now: float) -> None:
        self._watch.check_limits()
        if not (self._plan.blueprint.drain and self._run.agenda.has_user_events()):
            self._watch.check_deadlock()
        if self._plan.blueprint.drain:
            Drain(self._plan, self._run, now)
            self._emptied(None, now)
        else:
            self._end(now)
            self._finish()

    def _emptied(self, _: None, now: float) -> None:
        run = self._run
        if not run.present and run.end is None:
            self._end(now)
            if run.outside.may_come_back():
                self._look_ahead = LookAhead(run, now)
            else:
                self._finish()

    def _end(self, now: float) -> None:
        self._run.end = now
        self._log = self._run.recorder.snapshot(now)

    def _finish(self) -> None:
        self._run.over = True
        self._run.recorder.clear()
        if self._driving:
            raise _Stop

    @cached_property
    def _part_names(self) -> list[Any]:
        """By index in the log. The last, None, is for the user's own code and for nowhere."""
        return [*(part.name for part in self._plan.blueprint.parts), None]

    def _moves_since_last(self) -> list[Move]:
        names, moves = self._part_names, []
        for _, time, entity, copy, part in self._run.recorder.entries(self._rows_seen):
            moves.append(Move(time, entity, names[self._whereabouts.get((entity, copy), -1)], names[part]))
            self._whereabouts[entity, copy] = part
        self._rows_seen = len(self._run.recorder)
        return moves

    def _complain(self, function: Callable[..., Any], problem: str) -> RunError:
        name = getattr(function, "__name__", repr(function))
        return RunError(f"In the background function {name}, at {self._run.clock.describe(self.now)}: {problem}")


def _stop(_: None, now: float) -> None:
    raise _Stop


def run(model: Model, *, seed: int = 0, replication: int = 0, progress: bool | None = None) -> Result:
    """Run a model to its end. A long run shows a progress bar in a terminal or a notebook, unless `progress=False`."""
    with collected_young():
        simulation = Simulation(model, seed=seed, replication=replication)
        result = simulation.run(progress=progress).result()
        simulation._log = None  # or its cycles would keep the log alive after the result is dropped
        del simulation
    return result
