"""The events that are to come, in order of time and then of their phase within an instant."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final, cast

from mypy_extensions import i64

from simkit.clock.grid import snap
from simkit.engine.heap import Heap, Ranked

# The phases of an instant. They are SimPy priorities: its own events have 0 or 1, so a timeout ends as work does.
START: Final = -3
STOP: Final = -2
CAPACITY: Final = -1
WORK: Final = 1
INTERRUPTION: Final = 2
OVERFLOW: Final = 3
PATIENCE: Final = 4
ARRIVAL: Final = 5
REVIEW: Final = 6


class Event(Ranked):
    """Something that happens at a time. It may be scheduled again once it has fired or been cancelled."""

    def __init__(self) -> None:
        super().__init__()
        self.process: object = None
        """The `simpy.Process` that is active while it fires, if any."""

    @property
    def due(self) -> float:
        return self.major

    @property
    def is_scheduled(self) -> bool:
        return self.position >= 0

    def fire(self) -> None:
        """Called when it is due."""

    def is_for_entity(self) -> bool:
        """Whether it is to move some entity on."""
        return False

    def is_for_user(self) -> bool:
        """Whether it is to run SimPy code of the user's own."""
        return False


class Call(Event):
    """An event that calls a function."""

    def __init__(self, action: Callable[[], object]) -> None:
        super().__init__()
        self.action = action

    def fire(self) -> None:
        self.action()


class SimPyEvent(Event):
    """One of SimPy's own events, which `handle` processes."""

    def __init__(self, event: Any, handle: Callable[[Any], object]) -> None:
        super().__init__()
        self.event = event
        self._handle = handle

    def fire(self) -> None:
        self._handle(self.event)

    def is_for_user(self) -> bool:
        return bool(self.event.callbacks)


class Calendar:
    """The time of a run, and its scheduled events."""

    def __init__(self, seconds: float) -> None:
        self.now = 0.0
        self.seconds = seconds
        """The length of the run's time unit."""
        self.events: Final = Heap()
        self.serial: i64 = 0
        self._firing: Event | None = None
        self.user_process: object = None
        """The user's SimPy process that is running, if any."""
        self.halted = False
        """Set by an event to end the present `advance`."""
        self.host: Any = None
        """Where the run is a guest in the user's own environment, that which passes events on to it."""

    def active_process(self) -> object:
        """The user's process that is running, or else that of the event that is firing."""
        return self._own_process() if self.user_process is None else self.user_process

    def _own_process(self) -> object:
        return None if self._firing is None else self._firing.process

    def next_serial(self) -> i64:
        """A number that is higher than any given before."""
        self.serial += 1
        return self.serial

    def after(self, start: float, length: float, exact: bool) -> float:
        """When something of this length ends. With `exact`, sums of fixed times meet where they do on paper."""
        if exact and length:
            return max(start, snap(start + length, self.seconds))
        return start + length

    def schedule(self, event: Event, due: float, phase: i64, order: i64) -> None:
        """Schedule an event. Of those that are due in the same phase of an instant, the lowest `order` fires first."""
        event.major = due
        event.minor = float(phase)
        event.order = order
        self.events.push(event)
        if self.host is not None:
            self.host.schedule(event)

    def call_at(self, due: float, phase: i64, action: Callable[[], object]) -> Event:
        event = Call(action)
        self.schedule(event, due, phase, self.next_serial())
        return event

    def cancel(self, event: Event) -> None:
        """Take an event off the calendar, if it is on it."""
        if event.position >= 0:
            self.events.remove(event)

    def next_event(self) -> Event | None:
        return cast(Event, self.events.first) if self.events.size else None

    def scheduled(self) -> list[Event]:
        """The events that are to come, in no order."""
        return cast(list[Event], self.events.members())

    def is_due(self, phase: i64) -> bool:
        """Whether an event of this phase, or of an earlier one, is yet to fire in the present instant."""
        return self.next_phase() <= float(phase)

    def next_phase(self) -> float:
        """The phase of the next event, if that is due in the present instant; otherwise infinite."""
        if not self.events.size:
            return math.inf
        first = self.events.first
        return first.minor if first.major == self.now else math.inf

    def next_user_event(self) -> float:
        """When SimPy code of the user's own is next to run; infinite if never."""
        active = self.user_process if self.host is None else self.host.active_process()
        if active is not None and active is not self._own_process():
            return self.now
        due = math.inf if self.host is None else float(self.host.next_user_event())
        for event in self.scheduled():
            if event.major < due and event.is_for_user():
                due = event.major
        return due

    def has_entity_events(self) -> bool:
        return any(event.is_for_entity() for event in self.scheduled())

    def catch_up(self) -> None:
        """Called as the user's code calls in, since a host's own events move the time on unseen."""
        if self.host is not None:
            self.now = self.host.now()

    def advance(self, count: i64) -> bool:
        """Fire so many events, or fewer if one halts the run. Return False if the events ran out."""
        self.halted = False
        while count and not self.halted and self.events.size:
            self._firing = event = cast(Event, self.events.pop())
            self.now = event.major
            event.fire()
            count -= 1
        self._firing = None
        return self.halted or not count
