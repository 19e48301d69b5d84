"""The bridge between the kernel's calendar and a SimPy environment. Nothing else uses SimPy's protected names."""

from __future__ import annotations

import math
from functools import cached_property
from heapq import heappush
from operator import attrgetter
from typing import Any

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL, URGENT

from simkit.engine.calendar import START, Calendar, Event, SimPyEvent
from simkit.errors import RunError


class Environment(simpy.Environment):
    """A run's own environment, whose time and events are those of the calendar."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        super().__init__()

    # Users' functions read the time often, so that is no call of Python code. Only the calendar sets it.
    now: Any = property(attrgetter("_calendar.now"), lambda self, time: None)

    @property
    def active_process(self) -> Any:
        return self._calendar.active_process()

    @active_process.setter
    def active_process(self, process: Any) -> None:
        self._calendar.user_process = process

    _now: Any = now
    _active_proc: Any = active_process

    def schedule(self, event: Any, priority: Any = NORMAL, delay: float = 0) -> None:
        calendar = self._calendar
        event.due = due = calendar.now + float(delay)
        calendar.schedule(SimPyEvent(event, self._process), due, int(priority), calendar.next_serial())

    def peek(self) -> float:
        event = self._calendar.next_event()
        return math.inf if event is None else event.due

    def step(self) -> None:
        if not self._calendar.advance(1):
            raise EmptySchedule

    def _process(self, event: simpy.Event) -> None:
        self._queue.append((0.0, NORMAL, 0, event))
        simpy.Environment.step(self)


class Host:
    """The user's own environment. It keeps its queue, in which each event of the calendar gets a stand-in."""

    def __init__(self, calendar: Calendar, env: simpy.Environment) -> None:
        self._calendar, self._env = calendar, env
        calendar.host, calendar.serial = self, next(env._eid)
        env._eid = iter(calendar.next_serial, None)  # type: ignore[assignment]

    def now(self) -> float:
        return float(self._env.now)

    def active_process(self) -> simpy.Process | None:
        return self._env.active_process

    def schedule(self, event: Event) -> None:
        stand_in = _StandIn(self._env)
        stand_in.rank, stand_in.callbacks = event.rank(), [self._fire]
        heappush(self._env._queue, (event.due, int(event.minor), event.order, stand_in))  # type: ignore[misc]

    def next_user_event(self) -> float:
        queue = self._env._queue
        return min(
            (due for due, _, _, each in queue if each.callbacks and type(each) is not _StandIn), default=math.inf
        )

    def _fire(self, stand_in: Any) -> None:
        event = self._calendar.next_event()
        if event is not None and event.rank() == stand_in.rank:  # or else it was cancelled
            self._env._active_proc = event.process  # type: ignore[assignment]
            self._calendar.advance(1)
            self._env._active_proc = None


class _StandIn(simpy.Event):
    rank: tuple[float, float, int]
    _ok, _value = True, None

    def __lt__(self, other: object) -> bool:
        """One that was cancelled may tie with another."""
        return False

    __gt__ = __lt__


def advance(env: simpy.Environment, calendar: Calendar, count: int) -> bool:
    """Handle so many events, or fewer if one halts the calendar. Return False if they ran out.

    An environment with a `step` of its own, to trace events or keep real time, gets every call.
    """
    if isinstance(env, Environment) and "step" not in vars(env):
        return calendar.advance(count)
    calendar.halted = False
    try:
        while count and not calendar.halted:
            env.step()
            count -= 1
    except EmptySchedule:
        return False
    finally:
        calendar.catch_up()
    return True


def next_is_bookkeeping(env: simpy.Environment, calendar: Calendar) -> bool:
    """Whether the next event only starts or ends a process."""
    starts = START, URGENT
    if calendar.host is not None:
        return bool(env._queue) and (env._queue[0][1] in starts or isinstance(env._queue[0][3], simpy.Process))
    first = calendar.next_event()
    return first is not None and (first.minor in starts or isinstance(getattr(first, "event", None), simpy.Process))


class ComponentProcess(simpy.Process):
    """The process of a component's generator, which the calendar resumes in place of SimPy's callbacks."""

    def __init__(self, env: simpy.Environment, routine: Any, name: str) -> None:
        self.env, self.callbacks, self._generator, self._name = env, [], routine, name

    @property
    def name(self) -> str:
        return self._name

    @cached_property
    def target(self) -> simpy.Event:
        """An event that stands for the generator's own timer."""
        return self.env.event()

    def interrupt(self, cause: object = None) -> None:
        raise RunError(
            f"The process of {self.name!r} cannot be interrupted. To stop its work, give it preempt=, failures= or "
            'at_closing="pause"; or write the work as work=, whose process can be.'
        )


def time_left(timeout: Any) -> float:
    """How long it is until a Timeout that has yet to be processed is due."""
    env = timeout.env
    due = timeout.due if isinstance(env, Environment) else next(each[0] for each in env._queue if each[3] is timeout)
    return float(timeout._delay if due == env.now + timeout._delay or math.isnan(due) else due - env.now)


def process_now(event: Any, value: object) -> None:
    """Succeed an event and call its callbacks, within the event that is being handled."""
    callbacks, event.callbacks, event._ok, event._value = event.callbacks, None, True, value
    for callback in callbacks:
        callback(event)
