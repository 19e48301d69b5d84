"""Queue disciplines that are asked afresh, for everyone in line, each time that somebody could leave."""

from __future__ import annotations

import math
from typing import Any, Final, cast

from librt.vecs import vec
from mypy_extensions import i64

from simkit.engine.capacity import Capacity, Observer
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.follow_up import SORTING, FollowUp
from simkit.engine.lines import Line, RankedLine
from simkit.engine.preemption import victims_for
from simkit.engine.requests import Gate
from simkit.values.base import brief
from simkit.values.questions import has_function


def _has_nan(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return any(_has_nan(each) for each in value) if isinstance(value, tuple | list) else value != value


def _may_be_forced(gate: Gate, blocker: Capacity) -> bool:
    return blocker.holders is not None and victims_for([gate], -math.inf)[0] is not None


class _Standing:
    """An entity as it stands now: the lowest priority number comes first, then the lowest value, then `tie_break`."""

    def __init__(self, queue: Running) -> None:
        self._queue: Final = queue
        self.priority = 0.0
        self.value: Any = None
        self.tie_break = 0.0

    def precedes(self, other: _Standing) -> bool:
        if self.priority != other.priority:
            return self.priority < other.priority
        try:
            return not other.value < self.value if self.tie_break < other.tie_break else bool(self.value < other.value)
        except TypeError as error:
            raise self._queue.error("sort_by", None, f"its values cannot be compared: {error}") from error

    def __lt__(self, other: _Standing) -> bool:
        return self.precedes(other)


class Dispatcher(FollowUp):
    """Sorts the lines of a Queue before they compete, whenever somebody in them may be able to leave."""

    def __init__(self, queue: Running, description: Any) -> None:
        super().__init__(queue.allocator, SORTING)
        self.queue: Final = queue
        self._rule: Final = (
            queue.bind("sort_by", description.sort_by, "any") if has_function(description.sort_by) else None
        )
        is_random = description.order == "random"
        self._chance: Final = queue.run.binder(queue.name, "order", "number").chance() if is_random else None
        self._gates = vec[Gate]()
        self._ways_differ = False
        """Whether the first in line may wait for a shut way while another's is open."""
        self._diverts: Final[bool] = description.when_closed is not None

    @staticmethod
    def is_needed(description: Any) -> bool:
        """Whether a Queue's order cannot be settled as each entity joins it."""
        has_rivals = description.sort_by is not None or not description.in_order
        return has_function(description.sort_by) or (description.order == "random" and has_rivals)

    def on_start(self) -> None:
        options = self.queue.options
        self._gates = vec[Gate]([gate for option in options for gate in option.gates()])
        for capacity in {capacity: None for option in options for capacity in option.capacities()}:
            capacity.observe(_Room(self))
        self._ways_differ = self.queue.line is not None and (len(options) > 1 or any(each.varies for each in options))

    def on_line_change(self) -> None:
        if self._ways_differ:
            self.call()

    def act(self) -> bool:
        for gate in self._gates:
            blocker = gate.blocker()
            if blocker is None or (self._diverts and gate.is_closed()) or _may_be_forced(gate, blocker):
                return self.sort()
        return False

    def sort(self) -> bool:
        """Bring the best of each line to its front, and say whether anyone else is now in front."""
        has_changed = False
        for line in self.queue.lines:
            front = line.first
            if front is not None and cast(DispatchedLine, line).sort() is not front:
                self.queue.stop_asking(front)
                self.queue.promote(line)
                has_changed = True
        return has_changed

    def in_turn(self, entities: list[Entity]) -> list[Entity]:
        """These entities of its Queue, the best first."""
        return sorted(entities, key=lambda entity: self.assess(entity, _Standing(self.queue)))

    def assess(self, entity: Entity, standing: _Standing) -> _Standing:
        """Fill in a standing for an entity, and return it."""
        value: object = entity.minor if self._rule is None else self._rule.value(entity)
        if _has_nan(value):
            raise self.queue.error("sort_by", entity, f"{brief(value)} has no place in an order. Give a number.")
        standing.priority, standing.value = entity.major, value
        standing.tie_break = float(entity.order) if self._chance is None else self._chance.number(None)
        return standing


class DispatchedLine(RankedLine):
    """A line whose first stays so until it is sorted, or somebody comes with a lower priority number."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__()
        self._dispatcher: Final = dispatcher
        self._standing = _Standing(dispatcher.queue)
        """That of the first, once it is sorted."""
        self._spare = _Standing(dispatcher.queue)
        self._round: i64 = -1
        self._grants: i64 = -1
        """These two say when it was last sorted, if it is unchanged since."""

    def sort(self) -> Entity | None:
        """Find the best, unless nobody has moved since it was last found, and return who is then first."""
        dispatcher = self._dispatcher
        if self._round != dispatcher.allocator.round or self._grants != dispatcher.allocator.grants:
            self._round, self._grants = dispatcher.allocator.round, dispatcher.allocator.grants
            best = self.at(0)
            dispatcher.assess(best, self._standing)
            for position in range(i64(1), self.size):
                if dispatcher.assess(entity := self.at(position), self._spare).precedes(self._standing):
                    best, self._standing, self._spare = entity, self._spare, self._standing
            self.first = best
        return self.first

    def precedes(self, other: Line) -> bool:
        return self._standing.precedes(cast(DispatchedLine, other)._standing)

    def entities(self) -> list[Entity]:
        return sorted(super().entities(), key=lambda entity: entity is not self.first)

    def _insert(self, entity: Entity) -> None:
        first = self.first
        super()._insert(entity)
        self._unsort()
        if first is not None and first.major <= entity.major:
            self.first = first

    def _extract(self, entity: Entity) -> None:
        first = self.first
        super()._extract(entity)
        self._unsort()
        if first is not entity:
            self.first = first

    def _unsort(self) -> None:
        self._round = -1
        self._dispatcher.on_line_change()


class _Room(Observer):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher: Final = dispatcher

    def on_change(self, capacity: Capacity, gain: float) -> None:
        if capacity.available > 0 or capacity.holders is not None:
            self.on_resize(capacity)

    def on_resize(self, capacity: Capacity) -> None:
        if self._dispatcher.queue.occupants.size > 1:
            self._dispatcher.call()
