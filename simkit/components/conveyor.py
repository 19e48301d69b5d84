"""Conveyor: a belt that carries entities in order."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from simkit.clock.notation import is_number
from simkit.components.base import Component, description, one_of
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.travel import RunningConveyor
from simkit.values.base import brief
from simkit.values.reading import Reader


@description
class Conveyor(Component):
    """A belt of `length` that moves at `speed` (lengths per time unit), with entities at least `spacing` apart.

    While the first cannot leave, the others close up, or with `accumulating=False` the whole belt stops.
    """

    length: Any = None
    speed: Any = None
    spacing: Any = None
    accumulating: bool = True

    role = "travel"
    timed = True
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from one_of("accumulating", self.accumulating, True, False)
        sizes = {"length": self.length, "speed": self.speed, "spacing": self.spacing}
        if wrong := [name for name, size in sizes.items() if not (is_number(size) and 0 < size < math.inf)]:
            yield from (f"{name}={brief(sizes[name])} must be a number above 0." for name in wrong)
        elif not all(math.isfinite(self.length / each) for each in (self.speed, self.spacing)):
            yield "its length is too great for its speed and spacing. Check their units."
        elif not self.places():
            yield f"spacing={self.spacing:g} is more than its length, so nothing fits. Give both in the same unit."
        else:
            yield from super().mistakes()

    def places(self) -> int:
        """As many spacings as fit in its length on paper, where 0.3 / 0.1 is 3."""
        return math.floor(self.length / self.spacing * (1 + 1e-12))

    def is_single_file(self) -> bool:
        return True

    def mean_stay(self, reader: Reader) -> float:
        return self.places() * self.spacing / self.speed  # so that it is full when one gets on at every spacing

    def drawing(self) -> dict[str, Any]:
        return {"belt": (float(self.length), float(self.speed), float(self.spacing), self.accumulating)}

    def start(self, run: Run) -> Running:
        return RunningConveyor(self, run)
