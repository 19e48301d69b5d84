"""Fork and Join: work on one entity that goes on side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from simkit.clock import Clock
from simkit.components.base import Component, description
from simkit.components.running import Running
from simkit.engine.entity import Entity, new_entity
from simkit.engine.node import Node
from simkit.engine.run import Run
from simkit.limits import limits
from simkit.log import Kind as Row
from simkit.routing import Branches, OpenChoice, Route
from simkit.values import Kind, outcomes
from simkit.values.base import brief
from simkit.values.questions import greatest_mean
from simkit.values.reading import Reader


@dataclass(eq=False)
class Family:
    """An entity and its copies, from a Fork to their Join."""

    original: Entity
    copies: list[Entity]
    attributes: dict[str, Any]
    """As they were at the Fork."""
    outer: Family | None
    arrived: list[Entity] = field(default_factory=list)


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

    def values(self) -> dict[str, tuple[Any, Kind]]:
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

    def start(self, run: Run, node: Node) -> Running:
        return RunningFork(run, node)


class RunningFork(Running):
    def connect(self, route: Route | None) -> None:
        assert route is not None
        self._branches = len(route.rule.values)
        self.node.enter = self._split

    def _split(self, entity: Entity, now: float) -> None:
        run, node = self.run, self.node
        copies = [
            new_entity(run.recorder.tokens.copy_of(entity.key), entity.created, node) for _ in range(self._branches - 1)
        ]
        family = entity.more().family = Family(entity, copies, dict(entity.given), entity.more().family)
        for copy in copies:
            copy.given, copy.priority = dict(entity.given), entity.priority
            copy.more().family, copy.more().steps = family, dict(entity.more().steps)
            run.recorder.write(now, copy.key, Row.ENTER, node.index)
        node.room -= len(copies)
        for each in (entity, *copies):
            run.handoff.wait(each, now)


@description
class Join(Component):
    """Waits for all the copies from a Fork, and lets the entity go on with their attributes and resources."""

    role = "wait"
    timed = True
    regroups = "join"
    predictable = True

    def start(self, run: Run, node: Node) -> Running:
        return RunningJoin(run, node)


class RunningJoin(Running):
    def __init__(self, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._incomplete: dict[Family, None] = {}
        node.enter = self._arrive

    def waits(self) -> dict[Entity, Any]:
        waits = super().waits()
        for family in self._incomplete:
            missing = [each for each in (family.original, *family.copies) if each not in family.arrived]
            waits |= dict.fromkeys(family.arrived, missing)
        return waits

    def _arrive(self, entity: Entity, now: float) -> None:
        family = entity.more().family
        family.arrived.append(entity)
        entity.since, self._incomplete[family] = now, None
        if len(family.arrived) > len(family.copies):
            del self._incomplete[family]
            self._merge(family, now)

    def _merge(self, family: Family, now: float) -> None:
        original = family.original
        for copy in family.copies:
            self.run.recorder.write(now, copy.key, Row.MERGE, self.node.index)
            original.more().hold(copy.more().held)
            for name, value in copy.given.items():
                if name not in family.attributes or value is not family.attributes[name]:
                    original[name] = value
            copy.extras = None
        original.more().family = family.outer
        self.node.room += len(family.copies)
        self.run.handoff.release((original,))
