"""The components that take no time, in a run: Entry, Exit, Assign, Seize and Release."""

from __future__ import annotations

from typing import Any

from simkit.engine.capacity import SEIZED, Claim, Hold
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.lines import Line
from simkit.engine.needs import Needs
from simkit.engine.run import Run
from simkit.running.fork import Family
from simkit.running.source import attribute_draws


class RunningEntry(Running):
    def __init__(self, entry: Any, run: Run) -> None:
        super().__init__(entry, run)
        self.line = Line()


class RunningExit(Running):
    def on_enter(self, entity: Entity) -> None:
        self.unseat(entity)
        self.places.vacate()
        self.run.retire(entity)


class RunningAssign(Running):
    def __init__(self, assign: Any, run: Run) -> None:
        super().__init__(assign, run)
        self._attributes = attribute_draws(self, assign.attributes)

    def assign_ahead(self, entity: Entity) -> None:
        entity.given = entity.given.copy()
        for attribute in self._attributes:
            drawn = entity.recall(attribute) or [attribute.draw.value(entity)]
            entity.remember(attribute, drawn)
            entity.given[attribute.name] = drawn[0]

    def on_enter(self, entity: Entity) -> None:
        for attribute in self._attributes:
            drawn = entity.recall(attribute)
            value = attribute.draw.value(entity) if drawn is None else drawn[0]
            self.recorder.write_attribute(attribute.column, entity.key, value)
            entity.give(attribute.name, value)
        self.allocator.add_ready(entity)


class RunningSeize(Running):
    def __init__(self, seize: Any, run: Run) -> None:
        super().__init__(seize, run)
        self.needs = Needs(self, "resource", SEIZED).add(seize.resource)


class RunningRelease(Running):
    def __init__(self, release: Any, run: Run) -> None:
        super().__init__(release, run)
        self._units = Needs(self, "resource", SEIZED).add(release.resource)

    def on_enter(self, entity: Entity) -> None:
        for claim in self._units.draw(entity):
            self._release(entity, claim)
        self.allocator.add_ready(entity)

    def _release(self, entity: Entity, claim: Claim) -> None:
        """Give back the entity's own units, or else those of the one that it is a copy of, or else each member's."""
        holder, count = entity, int(claim.amount)
        while len(holds := _seized(holder, claim)) < count:
            family = holder.family
            if not isinstance(family, Family) or family.original is holder:
                break
            holder = family.original
        if len(holds) >= count and holder.holds is not None:
            for hold in holds[:count]:
                holder.holds.remove(hold)
                hold.capacity.take_back(hold, entity.key)
        elif entity.batched is not None:
            for member in entity.batched:
                self._release(member, claim)
        else:
            problem = f"it is to release {count} of {claim.capacity.name!r}, but holds {len(holds)}."
            raise self.error("resource", entity, f"{problem} Send it through a Seize first.")


def _seized(entity: Entity, claim: Claim) -> list[Hold]:
    parts = claim.capacity.parts()
    return [hold for hold in entity.holds or [] if hold.claim.purpose == SEIZED and hold.capacity in parts]
