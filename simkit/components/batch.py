"""Batch and Unbatch: entities that travel together for a while."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.components.base import Component, capacities_in, description, is_whole
from simkit.components.running import Running
from simkit.engine.entity import Entity, Extras, new_entity
from simkit.engine.events import WORK
from simkit.engine.node import UNLIMITED, Node
from simkit.engine.places import after
from simkit.engine.recorder import code
from simkit.engine.run import Run
from simkit.log import Kind as Row
from simkit.routing import Route
from simkit.values import Attribute, Kind, outcomes, run_error
from simkit.values.base import brief

_READY = code(Row.READY)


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

    def values(self) -> dict[str, tuple[Any, Kind]]:
        keys: dict[str, tuple[Any, Kind]] = {f"by {name}": (Attribute(name), "any") for name in self.by}
        if not is_whole(self.size):
            keys["size"] = self.size, "count"
        return {**keys, "max_wait": (self.max_wait, "patience")}

    def waits_while_holding(self) -> bool:
        return self.capacity is not None

    def start(self, run: Run, node: Node) -> Running:
        return RunningBatch(self, run, node)


class RunningBatch(Running):
    def __init__(self, batch: Batch, run: Run, node: Node) -> None:
        super().__init__(run, node)
        *self._keys, max_wait = (self.bind(name, *pair) for name, pair in batch.values().items())
        self._max_wait = None if batch.max_wait is None else max_wait
        self._size, self._snap, self._tokens = batch.size, run.snap_for(batch.max_wait), run.recorder.tokens
        self._filling: dict[Any, Any] = {}
        self._key_of: dict[Entity, Any] = {}
        """Of the batches that are not full."""
        self.partial: dict[Entity, None] = {}
        """The batches that are not ready."""
        # A batch may still grow after it is ready, so READY is logged for each member and not for the batch.
        node.enter, node.leave, node.on_wait, node.timed = self._join, self._leave, self._note_ready, False

    def send_off(self, batch: Any, now: float) -> None:
        """Make a batch ready, however many it has."""
        del self.partial[batch]
        self._tokens.add(batch.key, batch.extras.members[1:])
        if batch.alarm is not None:
            batch.alarm.action = None
            batch.alarm = None
        self.run.handoff.release((batch,))

    def is_busy(self) -> bool:
        return any(batch.alarm for batch in self.partial)

    def room_for(self, entity: Entity) -> int:
        return len(entity.members)

    def waits(self) -> dict[Entity, Any]:
        return super().waits() | {batch: self.node for batch in self.partial if not batch.alarm}

    def _join(self, entity: Entity, now: float) -> None:
        key = self._key(entity) if self._keys else None
        batch: Any = self._filling.get(key) or self._new_batch(entity, key, now)
        members = batch.extras.members
        members.append(entity)
        batch.since = now
        if batch not in self.partial:
            self._tokens.add(batch.key, [entity])
            if batch.ticket is not None:
                self.run.recorder.write(now, entity.key, Row.READY, self.node.index)
        if len(members) == self._size:
            del self._filling[key], self._key_of[batch]
            if batch in self.partial:
                self.send_off(batch, now)

    def _key(self, entity: Entity) -> tuple[Any, ...]:
        key = tuple([draw(entity) for draw in self._keys])
        try:
            hash(key)
        except TypeError:
            problem = f"entities cannot be sorted by {brief(key)}. Use an attribute that is text or a number."
            raise run_error(self.run.binding(self.name, "by"), entity, problem) from None
        return key

    def _new_batch(self, first: Entity, key: Any, now: float) -> Entity:
        token = self._tokens.new(self._tokens.members(first.key).copy())
        batch = self._filling[key] = new_entity(token, first.created, self.node)
        batch.given, batch.priority, batch.alarm = first.given.copy(), first.priority, None
        batch.extras = Extras()
        if first.extras is not None:
            batch.extras.steps.update(first.extras.steps)
        self._key_of[batch], self.partial[batch] = key, None
        if self._max_wait is not None and (wait := self._max_wait(first)) is not None:
            batch.alarm = self.run.agenda.alarm(after(now, wait, self._snap), WORK, self._time_is_up, batch)
        return batch

    def _time_is_up(self, batch: Entity, now: float) -> None:
        self.send_off(batch, now)
        self.run.handoff.settle(now)

    def _note_ready(self, batch: Entity, now: float) -> None:
        rows, ready = self.run.recorder.rows, _READY + self.node.index
        for member in batch.members:
            rows += now, member.key, ready

    def _leave(self, batch: Any, target: Node, now: float) -> None:
        if batch in self._key_of:
            del self._filling[self._key_of.pop(batch)]
        self.node.room += len(batch.extras.members) - 1
        if self.node.capacity < UNLIMITED:
            self.run.handoff.changed(self.node)


@description
class Unbatch(Component):
    """Splits a batch into its members, who leave on their own. It is open only while it is empty."""

    regroups = "unbatch"
    predictable = True

    def places(self) -> int:
        return 1

    def start(self, run: Run, node: Node) -> Running:
        return RunningUnbatch(run, node)


class RunningUnbatch(Running):
    def connect(self, route: Route | None) -> None:
        # An Exit takes a batch as its members, so there is no need to move them one by one.
        if not (isinstance(self.node.next, Node) and self.node.next.role == "exit"):
            self.node.enter = self._split

    def _split(self, batch: Entity, now: float) -> bool:
        if (extras := batch.extras) is None or not (members := extras.members):
            return True
        if extras.held or extras.steps or batch.priority != members[0].priority:
            _hand_down(batch, members)
        node = self.node
        node.room -= len(members) - 1
        for member in members:
            member.node = node
        self.run.handoff.release(members)
        return False


def _hand_down(batch: Entity, members: list[Entity]) -> None:
    """Give the members what befell them as a batch: resources seized, steps taken and a new priority."""
    first, extras = members[0], batch.more()
    if extras.held:
        first.more().hold(extras.held)
    for itinerary, step in extras.steps.items():
        taken = step - first.more().steps.get(itinerary, 0)
        for member in members:
            member.more().steps[itinerary] = member.more().steps.get(itinerary, 0) + taken
    if batch.priority != first.priority:
        for member in members:
            member.priority = batch.priority
