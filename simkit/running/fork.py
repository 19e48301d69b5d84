"""Fork and Join in a run."""

from __future__ import annotations

from typing import Any

from simkit.engine.component import Running, Wait
from simkit.engine.draws import Constant, Draw
from simkit.engine.entity import Entity
from simkit.engine.recorder import ENTER, MERGE
from simkit.engine.run import Run
from simkit.limits import limits


class Family:
    """An entity and its copies, from a Fork to their Join."""

    def __init__(self, original: Entity) -> None:
        self.original = original
        self.outer = original.family
        self.attributes = original.given.copy()
        """As they were at the Fork."""
        self.copies: list[Entity] = []
        self.arrived: dict[Entity, None] = {}


class RunningFork(Running):
    def __init__(self, fork: Any, run: Run) -> None:
        super().__init__(fork, run)
        self._branches: list[Draw] = []
        self._copies: list[Draw] = []
        """How many go down each branch. One draw that serves all the branches is listed once."""

    def set_route(self, router: Any, rule: Any) -> None:
        copies = self.description.copies
        self._branches = [router.bind(branch, "route", (str(n),)) for n, branch in enumerate(rule.values)]
        if isinstance(copies, dict):
            self._copies = [
                self.bind(f"copies {n}", copies.get(each, 1), "count") for n, each in enumerate(rule.values)
            ]
        else:
            self._copies = [Constant(1.0) if copies is None else self.bind("copies", copies, "count")]

    def on_enter(self, entity: Entity) -> None:
        counts = [int(draw.number(entity)) for draw in self._copies]
        counts *= len(self._branches) // len(counts)
        if not 0 < (total := sum(counts)) <= limits.present:
            problem = f"it is to be sent down its branches {total:,} times. Give from 1 to sk.limits.present in all."
            raise self.error("copies", entity, f"{problem} Route an entity that has nothing to do round the Fork.")
        entity.family = family = Family(entity)
        family.copies = [self._copy(entity) for _ in range(total - 1)]
        self.places.take(float(total - 1))
        senders = iter([entity, *family.copies])
        for branch, count in zip(self._branches, counts, strict=True):
            for _ in range(count):
                each = next(senders)
                each.decision = branch.link(each)
                self.allocator.add_ready(each)

    def _copy(self, entity: Entity) -> Entity:
        copy = entity.stand_in()
        copy.key, copy.family = self.recorder.copy_of(entity.key), entity.family
        if entity.itinerary_steps is not None:
            copy.itinerary_steps = entity.itinerary_steps.copy()
        self.recorder.write(self.calendar.now, copy.key, ENTER, self.index)
        self.seat(copy)
        return copy


class RunningJoin(Running):
    def on_enter(self, entity: Entity) -> None:
        family = entity.family
        if not isinstance(family, Family):
            if any(member.family is not None for member in entity.members):
                raise self.error("route", entity, "copies have come here still batched. Put an Unbatch before it.")
            raise self.error("route", entity, "it has come here without passing a Fork. Lead it round the Join.")
        if family.arrived and (other := next(iter(family.arrived)).component) is not self:
            raise self.error("route", entity, f"its other copies have gone to {other.name!r}. Lead all to one Join.")
        family.arrived[entity] = None
        entity.since = self.calendar.now
        if len(family.arrived) > len(family.copies):
            self._merge(family)

    def waits(self) -> dict[Entity, Wait]:
        waits = super().waits()
        for family in {entity.family: None for entity in self.inside}:
            if isinstance(family, Family):
                wait = Wait(entities=[each for each in [family.original, *family.copies] if each not in family.arrived])
                waits.update({entity: wait for entity in family.arrived if entity.component is self})
        return waits

    def _merge(self, family: Family) -> None:
        original = family.original
        for copy in family.copies:
            self.recorder.write(self.calendar.now, copy.key, MERGE, self.index)
            for hold in copy.holds or []:
                original.hold(hold)
            for name, value in copy.given.items():
                if name not in family.attributes or value is not family.attributes[name]:
                    original[name] = value
            copy.family = None
            self.unseat(copy)
        original.family = family.outer
        self.places.give(float(len(family.copies)))
        self.allocator.add_ready(original)
