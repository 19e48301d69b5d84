"""Batch and Unbatch: entities that travel together for a while."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.components.base import Component, capacities_in, description, is_whole
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.batch import RunningBatch, RunningUnbatch
from simkit.values import Attribute, ValueKind, outcomes
from simkit.values.base import brief


@description
class Batch(Component):
    """Gathers `size` entities into one, which takes one place and has its first member's attributes.

    `size` is drawn for its first member. A batch is also ready once that has waited `max_wait`, and keeps filling until
    it leaves. `by` names attributes that its members must share. `capacity` limits how many may wait here in all.
    """

    size: Any = 0
    max_wait: Any = None
    by: Any = None
    capacity: Any = None

    role = "wait"
    timed = True
    regroups = "batch"
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        sizes = outcomes(self.size) or ()
        if not all(is_whole(size, 1) for size in sizes):
            yield "give it size=, a whole number of members, 1 or more."
        elif any(is_whole(each, 1) and each < max(sizes, default=0) for each in capacities_in(self.capacity)):
            yield f"a batch of {max(sizes)} can never fill within its capacity. Raise capacity= to that or more."
        names = () if self.by is None else self.by if isinstance(self.by, list | tuple) else (self.by,)
        if all(isinstance(name, str) for name in names):
            self._set(by=tuple(names))
        else:
            yield f"by={brief(self.by)} must be the name of an attribute, or a list of names."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        keys: dict[str, tuple[Any, ValueKind]] = {f"by {name}": (Attribute(name), "any") for name in self.by}
        if not is_whole(self.size):
            keys["size"] = self.size, "count"
        return {**keys, "max_wait": (self.max_wait, "patience")}

    def waits_while_holding(self) -> bool:
        return self.capacity is not None

    def start(self, run: Run) -> Running:
        return RunningBatch(self, run)


@description
class Unbatch(Component):
    """Splits a batch into its members, who leave on their own. It is open only while it is empty."""

    regroups = "unbatch"
    predictable = True

    def places(self) -> int:
        return 1

    def start(self, run: Run) -> Running:
        return RunningUnbatch(self, run)
