"""A run of a model: stepping it, pausing it, and taking its result."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from difflib import get_close_matches
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import simpy

from simkit.analysis import Result
from simkit.engine.calendar import STOP, Calendar, SimPyEvent
from simkit.engine.draining import Drain
from simkit.engine.entity import Entity
from simkit.engine.present import Present
from simkit.engine.run import Run
from simkit.errors import ModelError, RunError, SimkitError
from simkit.log import Log
from simkit.model import Model
from simkit.model.plan import Plan
from simkit.simulation.environment import Environment, Host, advance, next_is_bookkeeping
from simkit.simulation.garbage import collected_young
from simkit.simulation.progress import progress_bar
from simkit.simulation.starting_state import place_initial
from simkit.simulation.user_code import UserCode
from simkit.simulation.watch import Watch
from simkit.simulation.wiring import Wiring
from simkit.values import Streams
from simkit.values.base import brief
from simkit.values.global_generators import GlobalGenerators

_STRETCH = 4096
"""Events between looks at the run. Compiled code does not see Ctrl-C, so this also bounds the wait for that."""


class Move(NamedTuple):
    """An entity's move from `source` (None as it is created) into `component` (None for the user's own code)."""

    time: float
    entity: int
    source: str | None
    component: str | None


class Simulation(Present):
    """One run of a model, and the `sim` that the user's functions get.

    `env` may be the caller's own SimPy environment, at time 0. The caller may then run that instead.
    """

    def __init__(self, model: Model, *, seed: int = 0, replication: int = 0, env: simpy.Environment | None = None):
        self._plan = plan = _plan_of(model)
        if env is not None and (not isinstance(env, simpy.Environment) or env.now != 0):
            raise ModelError("env= must be a simpy.Environment that is still at time 0.")
        self.model, self.seed, self.replication = model, seed, replication
        self.state = SimpleNamespace()
        """For the user's own objects in this run."""
        calendar, streams = Calendar(float(plan.blueprint.clock.seconds)), Streams(seed, replication)
        super().__init__(calendar, streams)
        self.env = env or Environment(calendar)
        if env is not None:
            Host(calendar, env)
        self._user_code = UserCode(self.env)
        self._run = run = Run(plan.blueprint, calendar, self._user_code, streams, self)
        self._watch = Watch(run, plan.can_deadlock, self._snapshot)
        self._views: dict[Any, Any] = {}
        self._is_driving = self._is_paused = self._is_finished = False
        self._failure: BaseException | None = None
        self._log: Log | None = None
        self._rows_seen = 0
        self._whereabouts: dict[tuple[int, int], int] = {}
        run.allocator.on_long_round = self._watch.look
        calendar.call_at(model.duration, STOP, self._time_is_up)
        with self._generators:
            self._wiring = Wiring(plan, run)
            place_initial(run, run.components)
        for function in model.backgrounds:
            self._user_code.start_background(partial(function, self), partial(self._complain, function))

    @cached_property
    def _generators(self) -> AbstractContextManager[None]:
        """Within this, the global generators are the run's own."""
        return GlobalGenerators(self.seed, self.replication)

    @property
    def finished(self) -> bool:
        """Whether the run has reached its end."""
        return self._is_finished

    def entity(self, **attributes: Any) -> Entity:
        """A new entity, to `put` into a component."""
        run = self._run
        is_arrival = not run.allocator.in_round and self.env.active_process not in self._user_code.handlers
        return self._wiring.outside.new_entity(attributes, self._is_finished or (run.draining and is_arrival))

    def finish(self, entity: Entity) -> None:
        """End the time in the system of an entity that `get(keep=True)` gave. It gives back what it holds."""
        outside = self._wiring.outside
        problem = outside.why_not_yours(entity) if isinstance(entity, Entity) else "it is no entity."
        if problem or entity.seat < 0:
            when, problem = self._run.clock.describe(self.now), problem or "it has never been put into the model."
            raise RunError(f"At {when}, {brief(entity)} cannot be finished: {problem}")
        outside.finish(entity)

    def __getitem__(self, name: Any) -> Any:
        """The running component, Resource or Stock of that name. The description itself works as a key too."""
        if (view := self._views.get(name)) is None:
            key = str(getattr(name, "name", name))
            if (view := self._views.get(key) or self._wiring.view(key)) is None:
                like = " or ".join(map(repr, get_close_matches(key, self._wiring.names(), 3, 0)))
                raise KeyError(f"The model has nothing named {key!r}. Did you mean {like}?")
            self._views[name] = self._views[key] = view
        return view

    def step(self) -> list[Move]:
        """Handle one event, and give the moves that it made. At the end of the run there are none."""
        self._moves_since_last()
        self._drive(self._one_event)
        return self._moves_since_last()

    def run(self, until: Any = None, *, progress: bool | None = False) -> Simulation:
        """Go on to the end; or up to the moment `until`, whose own events are left for later; or until an event."""
        call_off = self._pause_at(until) if until is not None and not self.finished else None
        try:
            with collected_young(), progress_bar(self._plan.blueprint, progress) as show:
                self._drive(partial(self._all_events, show))
        finally:
            self._is_paused = False
            if call_off is not None:
                call_off()
        return self

    def result(self) -> Result:
        """The run so far. Taking it changes nothing."""
        self._calendar.catch_up()
        is_over = self._is_finished or self._is_driving or self._failure is not None
        if self._run.draining and self._calendar.host is not None and not is_over and self.env.peek() == np.inf:
            self._watch.give_up()  # the caller ran their own environment until nothing could move
        return self._snapshot()

    def _snapshot(self) -> Result:
        log = self._log or self._run.recorder.snapshot(float(self.now))
        return Result(self._plan.blueprint_until(log.end), log, seed=self.seed, replication=self.replication)

    def _pause_at(self, until: Any) -> Callable[[], object]:
        """Arrange a pause, and return what calls it off."""
        if isinstance(until, simpy.Event):
            if until.env is not self.env:
                raise ModelError("until= must be an event of this run's environment, sim.env.")
            self._is_paused = until.processed
            callbacks = [] if until.processed else until.callbacks
            callbacks.append(self._pause)
            return partial(callbacks.remove, self._pause)
        clock = self._run.clock
        if (moment := clock.moment(until)) < self.now:
            raise ModelError(f"The run is at {clock.describe(self.now)}, and cannot go back to {until!r}.")
        return partial(self._calendar.cancel, self._calendar.call_at(moment, STOP, self._pause))

    def _pause(self, *_: object) -> None:
        self._is_paused = self._calendar.halted = True

    def _all_events(self, show: Callable[[float], object]) -> None:
        while not (self._is_paused or self._is_finished):
            self._advance(_STRETCH)
            show(self.now)

    def _one_event(self) -> None:
        self._skip_bookkeeping()
        if self._run.recorder.rows == self._rows_seen:
            self._advance(1)
            self._skip_bookkeeping()

    def _skip_bookkeeping(self) -> None:
        while not self._is_finished and next_is_bookkeeping(self.env, self._calendar):
            self._advance(1)

    def _advance(self, events: int) -> None:
        if advance(self.env, self._calendar, events):
            if not self._is_finished:
                self._watch.look(1 if self._calendar.halted else events)
            return
        self._run.allocator.settle()  # a drain may go further, now that the user's code has ended
        if self.env.peek() == np.inf:
            self._watch.give_up()

    def _drive(self, events: Callable[[], None]) -> None:
        if self._is_driving:
            raise RunError("A run cannot be stepped from inside itself. Yield sim.env.timeout(...) to let time pass.")
        if self._failure is None and not self.finished:
            self._is_driving = True
            try:
                with self._generators:
                    events()
            except BaseException as error:
                self._failure = self._as_raised(error)
            finally:
                self._is_driving = False
        if self._failure is not None:
            raise self._failure

    def _as_raised(self, error: BaseException) -> BaseException:
        # SimPy raises a copy of an exception that left a process, with the original as its cause.
        while type(error.__cause__) is type(error) and error.__cause__ and error.__cause__.args == error.args:
            error = error.__cause__
        if isinstance(error, SimkitError | MemoryError) or not isinstance(error, Exception):
            return error
        failure = RunError(f"At {self._run.clock.describe(self.now)}, a process raised {type(error).__name__}: {error}")
        failure.__cause__ = error
        return failure

    def _time_is_up(self) -> None:
        run, drains = self._run, self._plan.blueprint.drain
        self._watch.check_limits()
        if not (drains and run.has_user_code()):
            self._watch.check_deadlock()
        if drains:
            Drain(run, {self._wiring.running[each] for each in self._plan.network.feeders}, self._finish)
        else:
            self._finish()

    def _finish(self) -> None:
        calendar = self._calendar
        self._log = self._run.recorder.snapshot(calendar.now)
        self._is_finished = calendar.halted = True
        self._run.recorder.clear()
        for event in [each for each in calendar.scheduled() if not isinstance(each, SimPyEvent)]:
            calendar.cancel(event)

    def _moves_since_last(self) -> list[Move]:
        names: list[Any] = [*(part.name for part in self._plan.blueprint.parts), None]
        moves = []
        for time, entity, copy, part in self._run.recorder.moves(self._rows_seen):
            moves.append(Move(time, entity, names[self._whereabouts.get((entity, copy), -1)], names[part]))
            self._whereabouts[entity, copy] = part
        self._rows_seen = self._run.recorder.rows
        return moves

    def _complain(self, function: Callable[..., Any], problem: str) -> RunError:
        name = getattr(function, "__name__", repr(function))
        return RunError(f"In the background function {name}, at {self._run.clock.describe(self.now)}: {problem}")


class _Unbroken(Simulation):
    """A run that is made and finished within its global generators, which are slow to change over."""

    _generators = nullcontext()


def _plan_of(model: Model) -> Plan:
    if not isinstance(model, Model):
        raise ModelError(f"A run needs an sk.Model, not {model!r}. If that is its build function, call it.")
    return model.plan


def run(model: Model, *, seed: int = 0, replication: int = 0, progress: bool | None = None) -> Result:
    """Run a model to its end. A long run shows a progress bar in a terminal or a notebook, unless `progress=False`."""
    with collected_young():
        _plan_of(model)  # first, so that nothing that the checks import can draw from the run's generators
        with GlobalGenerators(seed, replication):
            simulation = _Unbroken(model, seed=seed, replication=replication)
            result = simulation.run(progress=progress).result()
        simulation._log = None  # or its cycles would keep the log alive after the result is dropped
        del simulation
    return result
