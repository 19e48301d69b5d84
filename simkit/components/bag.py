"""Bag: a parking lot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from simkit.clock import Clock
from simkit.components.base import UNSET, Component, capacities_in, description, is_whole
from simkit.components.initial import Initial, places_at_start
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.bag import RunningBag
from simkit.values import ValueKind
from simkit.values.reading import Reader


@description
class Bag(Component):
    """A parking lot. An entity stays in the lowest empty slot for its `time`, and then joins the exit queue.

    Those in the exit queue still count against `capacity`. `spaces` are (x, y) drawing positions: the first
    `capacity` are the slots, and the rest the exit queue.
    """

    time: Any = None
    capacity: Any = UNSET
    spaces: Sequence[tuple[float, float]] | None = None
    initial: Any = None

    role = "work"
    timed = True
    own_group = True
    is_store = True
    has_slots = True
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if self.time is None:
            yield "give it time=, how long each entity stays."
        if self.capacity is UNSET:
            yield "give it capacity=, its number of slots, or None for no limit."
        if self.spaces is not None:
            yield from self._space_mistakes()
        self._set(initial=Initial.of(self.initial))

    def _space_mistakes(self) -> Iterator[str]:
        try:
            spaces = np.array(self.spaces, dtype=float)
        except (TypeError, ValueError):
            spaces = np.empty(0)
        slots = max(filter(is_whole, capacities_in(self.capacity)), default=0)
        if spaces.shape[1:] != (2,) or not np.isfinite(spaces).all():
            yield "spaces= must be a list of (x, y) positions."
        elif len(spaces) < slots:
            yield f"spaces= has {len(spaces)} positions for {slots} slots. Give one for each slot at least."
        else:
            self._set(spaces=tuple(map(tuple, spaces.tolist())))

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        return {"time": (self.time, "time")}

    def starts_with(self) -> Initial | None:
        return self.initial

    def problems(self, clock: Clock, duration: float) -> Iterable[str]:
        return self.initial.problems(places_at_start(self.capacity, clock), self.time, clock) if self.initial else ()

    def drawing(self) -> dict[str, Any]:
        return {"spaces": self.spaces or ()}

    def mean_stay(self, reader: Reader) -> float:
        return reader.mean(self.time, f"the time of {self.name!r}")

    def start(self, run: Run) -> Running:
        return RunningBag(self, run)
