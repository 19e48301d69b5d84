"""Timed work. Each place that is in use is one SimPy process, which is kept for the next entity."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from mypy_extensions import i64

from simkit.engine.calendar import WORK, Event
from simkit.engine.entity import Entity

if TYPE_CHECKING:
    from simkit.engine.component import Running


class Timer(Event):
    """The one event that a component's process waits for, again and again. Each time, the process calls `on_due`."""

    def __init__(self, component: Running) -> None:
        super().__init__()
        self.component = component
        self.calendar: Final = component.calendar
        self._routine: Final = self._run()
        self.process = component.run.new_process(self._routine, component.name)
        next(self._routine)

    def fire(self) -> None:
        for _ in self._routine:  # as next() would, which compiled code looks up by name each time
            return

    def on_due(self) -> None:
        """Do what is due, and make the moves that this allows."""

    def _run(self) -> Iterator[Event]:
        while True:
            yield self
            self.on_due()


class Activity(Timer):
    """Work that takes a time. It can be suspended for any cause, and `resume` goes on with what is left."""

    def __init__(self, component: Running) -> None:
        super().__init__(component)
        self.entity: Entity | None = None
        self.left = 0.0
        self.exact = component.exact
        self.begun: i64 = 0
        """Work that is due at the same time ends in the order of this."""

    def begin(self, entity: Entity) -> None:
        self.entity = entity
        entity.activity = self
        self.begun = self.calendar.next_serial()

    def resume(self) -> None:
        due = self.calendar.after(self.calendar.now, self.left, self.exact)
        self.calendar.schedule(self, due, WORK, self.begun)

    def suspend(self) -> None:
        if self.is_scheduled:
            self.left = self.due - self.calendar.now
            self.calendar.cancel(self)

    def end(self) -> Entity:
        """Part it from its entity, which is returned."""
        entity = self.entity
        assert entity is not None
        self.entity = entity.activity = None
        return entity

    def is_for_entity(self) -> bool:
        return self.entity is not None

    def on_due(self) -> None:
        self.component.allocator.begin_round()
        self.on_time()
        self.component.allocator.end_round()

    def on_time(self) -> None:
        """Called when the time is up. The round of moves that it allows follows."""
        self.component.idle.push(self)
        self.component.on_time_up(self.end())
