"""SimPy events at absolute times, in a set order within an instant. The only user of SimPy's protected names."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from heapq import heappush
from typing import Any

import simpy
from simpy.events import NORMAL, Initialize

# The order within one instant. Work shares SimPy's own priority, so that a `work=` generator takes its turn with it.
STOP, CAPACITY, WORK, INTERRUPTION, PATIENCE, ARRIVAL = -2, -1, NORMAL, 2, 3, 4


class Timer(simpy.Event):
    """An event that carries an `item`, and that a process from `Agenda.start` can wait for more than once."""

    __slots__ = ("_ok", "_value", "callbacks", "due", "env", "item")
    due: float

    def __init__(self, env: simpy.Environment, item: Any = None) -> None:
        self.env = env
        self.callbacks = []
        self._ok = True
        self._value = None
        self.item = item


class Agenda:
    """An environment's queue of events. SimPy adds a delay to now, with rounding; this takes the time as given."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.queue: list[Any] = env._queue
        self.serial: Iterator[int] = env._eid

    def add(self, timer: Timer, due: float, priority: int) -> Timer:
        timer.due = due
        heappush(self.queue, (due, priority, next(self.serial), timer))
        return timer

    def alarm(self, due: float, priority: int, action: Callable[[Any], Any], item: Any = None) -> Timer:
        """Call `action(timer)` at `due`."""
        timer = Timer(self.env, item)
        timer.callbacks.append(action)
        return self.add(timer, due, priority)

    def start(self, generator: Generator[Timer, None, None]) -> None:
        """Start a SimPy process that yields only a Timer of its own, which it may schedule again and again.

        It is resumed without the care that SimPy takes for events that fail, are shared or are already over. That
        saves a third of an event's cost, and lets an error out at once.
        """
        env, send = self.env, generator.send
        process = env.process(generator)

        def resume(timer: Timer) -> None:
            env._active_proc = process
            try:
                send(None).callbacks = callbacks
            except StopIteration:
                process.succeed()
            env._active_proc = None

        callbacks: list[Any] = [resume]
        process._resume = resume  # type: ignore[method-assign, assignment]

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
        return any(not isinstance(event, Timer) and event.callbacks for _, _, _, event in self.queue)


def cancel(timer: Timer | None) -> None:
    """Keep an alarm from going off."""
    if timer is not None and timer.callbacks:
        timer.callbacks.clear()


def delay_of(event: simpy.Event) -> float:
    """A Timeout's delay, which SimPy lets be NaN; 0 for any other event."""
    return event._delay if isinstance(event, simpy.Timeout) else 0


def start_resource(resource: Any, env: simpy.Environment) -> None:
    """Set up a SimPy Store or Resource without its constructor, which wants a fixed capacity above 0."""
    resource._env = env
    resource.put_queue = []
    resource.get_queue = []
