"""A Bag in a run."""

from __future__ import annotations

import math
from typing import Any, Final

from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.heap import Heap, Ranked
from simkit.engine.lines import Line
from simkit.engine.recorder import SLOT
from simkit.engine.run import Run


class RunningBag(Running):
    """Each entity stays in the lowest empty slot, and then joins the `line`, which is the exit queue."""

    def __init__(self, bag: Any, run: Run) -> None:
        super().__init__(bag, run)
        self.line = Line()
        self._time = self.bind_time("time", bag.time)
        self._slot_of: dict[Entity, Ranked] = {}
        """A slot's `order` is its number."""
        self._vacated: Final = Heap()

    def on_enter(self, entity: Entity) -> None:
        self.start_with(entity, self._time.number(entity))

    def start_with(self, entity: Entity, time_left: float) -> None:
        if self._vacated.size:
            slot = self._vacated.pop()
        else:
            slot = Ranked()
            slot.order = len(self._slot_of)
        self._slot_of[entity] = slot
        self.recorder.write(self.calendar.now, entity.key, SLOT, slot.order)
        self.hold(entity, time_left)

    def on_time_up(self, entity: Entity) -> None:
        self._vacated.push(self._slot_of.pop(entity))
        self.allocator.add_ready(entity)

    def exit_queue(self) -> list[Entity]:
        """Those whose stay is over, the first to leave first."""
        return self.waiting()

    def slots(self) -> list[Entity | None]:
        """The entity in each slot, or None."""
        parked = {int(slot.order): entity for entity, slot in self._slot_of.items()}
        offered = 0 if self.places.total == math.inf else int(self.places.total)
        return [parked.get(slot) for slot in range(max(offered, max(parked, default=-1) + 1))]
