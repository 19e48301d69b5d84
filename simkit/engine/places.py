"""The SimPy processes that time what entities do: one for each place in use, kept for the next entity."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from heapq import heappush
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.events import WORK, Agenda, Routine, Timer

Snap = Callable[[float], float] | None


def after(now: float, length: float, snap: Snap) -> float:
    """When something of this length ends. With `snap`, sums of fixed times meet where they do on paper."""
    if snap is None or not length:
        return now + length
    due = snap(now + length)
    return due if due > now else now


class Places:
    """Calls `finish(item, now)` when each item's time is up."""

    def __init__(self, agenda: Agenda, finish: Callable[[Any, float], object]) -> None:
        self._agenda, self._queue, self._finish = agenda, agenda.queue, finish
        self._timers: list[Timer] = []
        self._idle: deque[Timer] = deque()

    def start(self, item: Any, due: float, serial: float) -> Timer:
        """Time an item, ordered among work due with it by `serial`. Setting `timer.item` to None calls it off."""
        timer = self._idle.pop() if self._idle else self._open()
        timer.item = item
        heappush(self._queue, (due, WORK, serial, timer))
        return timer

    def starter(self, draw: Callable[[Entity], float], snap: Snap) -> Callable[[Entity, float], None]:
        """`start` for an entity's drawn time, to use as a node's `enter`. It is hot, so it makes no calls of ours."""
        idle, queue, serial = self._idle, self._queue, self._agenda.serial

        def enter(entity: Entity, now: float) -> None:
            due = now + draw(entity) if snap is None else after(now, draw(entity), snap)
            timer = idle.pop() if idle else self._open()
            timer.item = entity
            heappush(queue, (due, WORK, next(serial), timer))

        return enter

    def items(self) -> list[Any]:
        return [timer.item for timer in self._timers if timer.item is not None]

    def in_use(self) -> bool:
        return any(timer.item is not None for timer in self._timers)

    def _open(self) -> Timer:
        self._timers.append(self._agenda.start(self._place))
        return self._timers[-1]

    def _place(self, timer: Timer) -> Routine:
        finish, idle = self._finish, self._idle
        while True:
            now = yield timer
            item = timer.item
            timer.item = None
            idle.append(timer)
            if item is not None:
                finish(item, now)
