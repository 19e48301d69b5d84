"""Batch and Unbatch in a run."""

from __future__ import annotations

import math
from typing import Any

from simkit.engine.component import Running, Wait
from simkit.engine.deadlock import Blockage
from simkit.engine.entity import Entity
from simkit.engine.follow_up import DRAINING, FollowUp
from simkit.engine.recorder import READY
from simkit.engine.run import Run
from simkit.graphs import reach
from simkit.values import Attribute, is_continuous
from simkit.values.base import brief


class Filling:
    """A batch that may take more members. Its entity is ready once it is full, or has waited long enough."""

    def __init__(self, entity: Entity, members: list[Entity], size: int) -> None:
        self.entity = entity
        self.members = members
        self.size = size
        self.is_ready = False


class RunningBatch(Running):
    def __init__(self, batch: Any, run: Run) -> None:
        super().__init__(batch, run)
        self.exact = not is_continuous(batch.max_wait)
        self._by = [self.bind(f"by {name}", Attribute(name), "any") for name in batch.by]
        self._size = self.bind("size", batch.size, "count")
        self._max_wait = self.bind("max_wait", batch.max_wait, "patience")
        self._filling: dict[object, Filling] = {}
        """By the attributes that the members share."""
        self._key_of: dict[Entity, object] = {}

    @property
    def count(self) -> int:
        return sum([len(batch.members) for batch in self.inside])

    def room_of(self, entity: Entity) -> float:
        return float(len(entity.members))

    def partial(self) -> list[Filling]:
        """The batches that are not ready."""
        return [filling for filling in self._filling.values() if not filling.is_ready]

    def on_enter(self, entity: Entity) -> None:
        self.unseat(entity)
        key = self._key(entity) if self._by else None
        filling = self._filling.get(key) or self._begin(entity, key)
        filling.members.append(entity)
        batch = filling.entity
        self.recorder.add_members(batch.key, entity.key)
        batch.since = self.calendar.now
        if batch.is_waiting:
            self.recorder.write(self.calendar.now, entity.key, READY, self.index)
        if len(filling.members) == filling.size:
            del self._filling[self._key_of.pop(batch)]
            self.send_off(filling)

    def send_off(self, filling: Filling) -> None:
        """Make a batch ready, however many it has."""
        if not filling.is_ready:
            filling.is_ready = True
            self.call_off(filling.entity)
            self.allocator.add_ready(filling.entity)

    def on_time_up(self, entity: Entity) -> None:
        self.send_off(self._filling[self._key_of[entity]])

    def on_wait(self, entity: Entity) -> None:
        for member in entity.members:  # the batch may yet grow, so its own key would stand for too many
            self.recorder.write(self.calendar.now, member.key, READY, self.index)

    def on_leave(self, entity: Entity) -> None:
        if entity in self._key_of:
            del self._filling[self._key_of.pop(entity)]
        self.places.give(self.room_of(entity) - 1)

    def on_drain(self) -> None:
        standing = self.allocator.standing
        if not standing:
            standing.append(LastCall(self.run))

    def waits(self) -> dict[Entity, Wait]:
        wait = Wait(components=[self])
        return super().waits() | {each.entity: wait for each in self.partial() if each.entity.activity is None}

    def _key(self, entity: Entity) -> object:
        key = tuple([draw.value(entity) for draw in self._by])
        try:
            hash(key)
        except TypeError:
            problem = f"entities cannot be sorted by {brief(key)}. Use an attribute that is text or a number."
        else:
            return key
        raise self.error("by", entity, problem)

    def _begin(self, first: Entity, key: object) -> Filling:
        if (size := int(self._size.number(first))) < 1:
            raise self.error("size", first, "its batch is to have no members. Give a size of 1 or more.")
        if size > self.places.total and 0 < self.places.most() < size:
            raise self.error("size", first, f"a batch of {size} can never fill within its capacity. Raise capacity=.")
        batch = first.stand_in()
        batch.key = self.recorder.token()
        batch.batched = members = list[Entity]()
        if first.itinerary_steps is not None:
            batch.itinerary_steps = first.itinerary_steps.copy()
        self.seat(batch)
        self._filling[key] = filling = Filling(batch, members, size)
        self._key_of[batch] = key
        if (wait := self._max_wait.number(first)) < math.inf:
            self.hold(batch, wait)
        return filling


class LastCall(FollowUp):
    """In a drain, sends off each batch that is not full once nobody else can reach it."""

    def __init__(self, run: Run) -> None:
        super().__init__(run.allocator, DRAINING)
        self._run = run
        self._upstream = {each: _upstream_of(each) for each in run.components if isinstance(each, RunningBatch)}
        self._holder: dict[RunningBatch, Running] = {}
        """For each Batch, a component upstream that lately held somebody. So most rounds cost no search."""

    def act(self) -> bool:
        waiting = [batch for batch in self._upstream if batch.occupants.size and batch.partial()]
        ready = [batch for batch in waiting if not self._is_expecting(batch)]
        if waiting and not ready and self._nobody_can_move():
            ready = [min(waiting, key=lambda batch: sum([each in self._upstream[batch] for each in waiting]))]
        for batch in ready:
            for filling in batch.partial():
                batch.send_off(filling)
        return len(ready) > 0

    def _is_expecting(self, batch: RunningBatch) -> bool:
        if batch in self._holder and self._holder[batch].occupants.size:
            return True
        for each in reversed(self._upstream[batch]):
            if each is not batch and each.occupants.size:
                self._holder[batch] = each
                return True
        return batch in self._upstream[batch] and batch.occupants.size > len(batch.partial())

    def _nobody_can_move(self) -> bool:
        if self._run.calendar.has_entity_events():
            return False
        stuck = Blockage(self._run, False).stuck
        return all(entity in stuck for component in self._run.components for entity in component.inside)


def _upstream_of(component: Running) -> list[Running]:
    """The components from which entities can come to one, the nearest first."""
    return list(reach(component.senders, lambda each: each.senders))


class RunningUnbatch(Running):
    def on_enter(self, entity: Entity) -> None:
        members = entity.batched
        if members is None:
            self.allocator.add_ready(entity)
            return
        _hand_down(entity, members)
        self.unseat(entity)
        self.places.take(float(len(members) - 1))
        for member in members:
            self.seat(member)
            self.allocator.add_ready(member)


def _hand_down(batch: Entity, members: list[Entity]) -> None:
    """Give the members what befell them as a batch: units seized, steps taken and a new priority."""
    first = members[0]
    if batch.holds is not None:
        for hold in batch.holds:
            first.hold(hold)
    if batch.itinerary_steps is not None:
        for itinerary, step in batch.itinerary_steps.items():
            taken = step - (first.itinerary_steps or {}).get(itinerary, 0)
            for member in members:
                member.itinerary_steps = steps = member.itinerary_steps or {}
                steps[itinerary] = steps.get(itinerary, 0) + taken
    if batch.urgency != first.urgency:
        for member in members:
            member.urgency = batch.urgency
