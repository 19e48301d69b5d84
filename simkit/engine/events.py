"""SimPy events at absolute times, in a set order within an instant. The only user of SimPy's protected names."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Iterator
from heapq import heappop, heappush
from itertools import repeat
from typing import Any

import simpy
from simpy.core import EmptySchedule
from simpy.events import NORMAL, Initialize

# The order within one instant. Work shares SimPy's own priority, so that a `work=` generator takes its turn with it.
STOP, CAPACITY, WORK, INTERRUPTION, PATIENCE, ARRIVAL = -2, -1, NORMAL, 2, 3, 4

Routine = Generator["Timer", float, None]
"""The code of a component's process. It yields only its own Timer, is sent the time, and never returns."""
_SIMPY_STEP = simpy.Environment.step


class _Due(simpy.Event):
    """An event that cannot fail and has no value."""

    __init__ = object.__init__
    _ok, _value = True, None


class Timer(_Due):
    """The one event that a component's process waits for, again and again."""

    __slots__ = ("callbacks", "env", "item", "process", "routine")
    item: Any
    process: simpy.Process
    routine: Routine

    def resume(self) -> None:
        """Without SimPy's care for events that fail, are shared or are over, which also lets an error out at once."""
        self.callbacks = [Timer.resume]
        self.env._active_proc = self.process
        self.routine.send(self.env._now)
        self.env._active_proc = None


class Alarm(_Due):
    """Calls `action(item, now)`. Set `action` to None to call it off."""

    __slots__ = ("action", "callbacks", "env", "item")
    action: Callable[[Any, float], object] | None
    item: Any

    def go_off(self) -> None:
        if self.action is not None:
            self.action(self.item, self.env._now)


class Agenda:
    """An environment's queue of events. SimPy adds a delay to now, with rounding; this takes the time as given."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.queue: list[Any] = env._queue
        self.serial: Iterator[int] = env._eid

    def add(self, event: Any, due: float, priority: int) -> Any:
        heappush(self.queue, (due, priority, next(self.serial), event))
        return event

    def moment(self, due: float, priority: int) -> simpy.Event:
        """An event for any SimPy process to wait for."""
        event = _Due()
        event.env, event.callbacks = self.env, []
        return self.add(event, due, priority)

    def alarm(self, due: float, priority: int, action: Callable[[Any, float], object], item: Any = None) -> Alarm:
        alarm = Alarm()
        alarm.env, alarm.action, alarm.item = self.env, action, item
        alarm.callbacks = [Alarm.go_off]
        heappush(self.queue, (due, priority, next(self.serial), alarm))
        return alarm

    def start(self, routine: Callable[[Timer], Routine]) -> Timer:
        """Start a SimPy process on a new Timer, which is yet to be scheduled."""
        timer = Timer()
        timer.env, timer.callbacks, timer.item, timer.routine = self.env, [], None, routine(timer)
        timer.process = self.env.process(timer.routine)
        timer.process._resume = Timer.resume
        timer.process.target.is_ours = True
        return timer

    def advance(self, events: int) -> None:
        """As so many calls of `env.step()`, but without its callback lists for our own events, which saves a seventh.

        An environment with a `step` of its own, to trace events or keep real time, gets every call.
        """
        env, queue, step = self.env, self.queue, self.env.step
        if getattr(step, "__func__", None) is not _SIMPY_STEP:
            for _ in repeat(None, events):
                step()
            return
        try:
            for _ in repeat(None, events):
                try:
                    now, priority, serial, event = heappop(queue)
                except IndexError:
                    raise EmptySchedule from None
                if type(event) is Timer:
                    env._now = now
                    env._active_proc = event.process
                    event.routine.send(now)
                    continue
                env._active_proc = None
                if type(event) is Alarm:
                    env._now = now
                    event.go_off()
                else:
                    heappush(queue, (now, priority, serial, event))
                    step()
        finally:
            env._active_proc = None

    def work_is_due(self, now: float) -> bool:
        """Whether work may still end in this instant."""
        return bool(self.queue) and self.queue[0][0] == now and self.queue[0][1] <= WORK

    def due_if_latest(self, event: simpy.Event) -> float | None:
        """When an event is due, if it is the last one scheduled, which a heap keeps between its last leaf and root."""
        position = len(self.queue)
        while position:
            if self.queue[position - 1][3] is event:
                return self.queue[position - 1][0]
            position //= 2
        return None

    def next_is_bookkeeping(self) -> bool:
        """Whether the next event only starts or ends a process."""
        return bool(self.queue) and isinstance(self.queue[0][3], Initialize | simpy.Process)

    def has_user_events(self) -> bool:
        """Whether any SimPy code of the user's own is still to run."""
        return any(self.user_events())

    def user_events(self) -> Iterator[tuple[float, simpy.Event]]:
        """Each with when it is due. The event that starts a component's process is not among them."""
        for due, _, _, event in self.queue:
            ours = isinstance(event, (Timer, Alarm)) or hasattr(event, "is_ours")
            if not ours and event.callbacks and due < math.inf:
                yield due, event


def delay_of(event: simpy.Event) -> float:
    """A Timeout's delay, which SimPy lets be NaN; 0 for any other event."""
    return event._delay if isinstance(event, simpy.Timeout) else 0


def start_resource(resource: Any, env: simpy.Environment) -> None:
    """Set up a SimPy Store or Resource without its constructor, which wants a fixed capacity above 0."""
    resource._env = env
    resource.put_queue = []
    resource.get_queue = []
