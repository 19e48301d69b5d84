"""Fork and Join: work on one entity that goes on side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.clock import Clock
from simkit.components.base import Component, description
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.limits import limits
from simkit.routing import Branches, OpenChoice, Route
from simkit.running.fork import RunningFork, RunningJoin
from simkit.values import ValueKind, outcomes
from simkit.values.base import brief
from simkit.values.questions import greatest_mean
from simkit.values.reading import Reader


@description
class Fork(Component):
    """Sends a copy down each branch of `connect(fork, [a, b], join)`. It is open only while it is empty.

    `copies` is how many go down each branch, or {branch: how many}, where a branch that is not named gets one.
    """

    copies: Any = None

    regroups = "fork"
    predictable = True

    def places(self) -> int:
        return 1

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if isinstance(self.copies, Mapping):
            self._set(copies=dict(self.copies))
            if not self.copies or not all(isinstance(branch, Component) for branch in self.copies):
                yield f"copies={brief(self.copies)} must be a value, or numbers for branches, as in {{sewing: 3}}."
        elif self.copies is not None and outcomes(self.copies) == {0}:
            yield "with copies=0 nothing would reach its Join. Give 1 or more."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        if isinstance(self.copies, dict):
            return {f"copies {branch.name}": (count, "count") for branch, count in self.copies.items()}
        return {} if self.copies is None else {"copies": (self.copies, "count")}

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        for name, (value, _) in self.values().items():
            if (most := greatest_mean(value, clock) or 0) > limits.present:
                yield f"{name} is {most:.3g}, and the limit is {limits.present:,} entities. Raise sk.limits.present."

    def way_out(self, written: Any) -> Any:
        if self.copies is not None and (isinstance(written, Component | OpenChoice)):
            written = [written]
        return Branches(written) if isinstance(written, (list, tuple)) else written

    def mean_copies(self, reader: Reader) -> float:
        return 1.0 if self.copies is None else reader.guess(f"{self.name!r} has copies=")

    def link_problems(self, route: Route | None, senders: list[Component]) -> Iterator[str]:
        if route and not isinstance(route.rule, Branches):
            yield "its way out must be a list of branches: model.connect(fork, [a, b], join)."
        elif route and isinstance(self.copies, dict):
            for each in self.copies:
                if each not in route.rule.values:
                    yield f"copies= names {each}, which is not the first step of one of its branches."

    def start(self, run: Run) -> Running:
        return RunningFork(self, run)


@description
class Join(Component):
    """Waits for all the copies from a Fork, and lets the entity go on with their attributes and resources."""

    role = "wait"
    timed = True
    regroups = "join"
    predictable = True

    def start(self, run: Run) -> Running:
        return RunningJoin(self, run)
