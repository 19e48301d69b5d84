"""Queue disciplines that are asked afresh, for everyone in line, each time that somebody could leave."""

from __future__ import annotations

import math
from typing import Any, Final, cast

from mypy_extensions import i64, mypyc_attr

from simkit.engine.capacity import Capacity, Observer
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.follow_up import SWITCHING, FollowUp
from simkit.engine.lines import RankedLine
from simkit.engine.waiting import WaitListener
from simkit.values import walk
from simkit.values.base import brief
from simkit.values.scipy_stats import is_scipy


def _has_function(value: Any) -> bool:
    return any(callable(each) and not is_scipy(each) for each in walk(value))


def _has_nan(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    return any(_has_nan(each) for each in value) if isinstance(value, tuple | list) else value != value


@mypyc_attr(free_list_len=1)
class _Standing:
    """An entity as it stands now: the lowest priority number comes first, then the lowest value, then `tie_break`."""

    def __init__(self, entity: Entity) -> None:
        self.entity = entity
        self.value: Any = None
        self.tie_break = 0.0
        self.front = entity
        """For the best of a line, who was at the front of that."""

    def precedes(self, other: _Standing) -> bool:
        if self.entity.major != other.entity.major:
            return self.entity.major < other.entity.major
        return self.tie_break < other.tie_break if self.value == other.value else bool(self.value < other.value)

    def __lt__(self, other: _Standing) -> bool:
        return self.precedes(other)


class Dispatcher(FollowUp):
    """Brings the entity whose `sort_by` is lowest to the front of each line of a Queue, by its `minor` rank."""

    def __init__(self, queue: Running, description: Any) -> None:
        super().__init__(queue.allocator, SWITCHING)
        self._queue: Final = queue
        self._is_afresh = _has_function(description.sort_by)
        self._sort_by: Final = queue.bind("sort_by", description.sort_by or 0, "any" if self._is_afresh else "number")
        is_random = description.order == "random"
        self._chance = queue.run.binder(queue.name, "order", "number").chance() if is_random else None
        self._round: i64 = -1
        self._grants: i64 = -1
        """These two say when it last sorted."""
        self._picked: list[_Standing] = []
        self._spare: _Standing | None = None

    @staticmethod
    def is_needed(description: Any) -> bool:
        """Whether a Queue's order cannot be settled as each entity joins it."""
        has_rivals = description.sort_by is not None or not description.in_order
        return _has_function(description.sort_by) or (description.order == "random" and has_rivals)

    def on_start(self) -> None:
        """Where the first in line may wait for a shut way while another's is open, sort after any change as well."""
        options = self._queue.options
        if self._queue.line is not None and (len(options) > 1 or any(option.varies for option in options)):
            self._queue.listen(_Listener(self))
            for capacity in {capacity: None for option in options for capacity in option.capacities()}:
                capacity.observe(_Gains(self))

    def on_enter(self, entity: Entity) -> None:
        entity.minor = math.inf
        if not self._is_afresh:
            entity.sort_value = self._sort_by.number(entity)

    def act(self) -> bool:
        is_any_open = any(gate.pick() is not None for option in self._queue.options for gate in option.gates())
        return is_any_open and self.sort()

    def sort(self) -> bool:
        """Sort the lines, unless nobody has moved since they last were. Say whether anyone else is now in front."""
        allocator = self.allocator
        if self._round == allocator.round and self._grants == allocator.grants:
            return False
        self._round, self._grants = allocator.round, allocator.grants
        try:
            best = [self._best_of(cast(RankedLine, line)) for line in self._queue.lines() if line.size]
            best.sort()
        except TypeError as error:
            raise self._queue.error("sort_by", None, f"its values cannot be compared: {error}") from error
        for each in self._picked:
            if each.entity.component is self._queue:
                self._rerank(each.entity, math.inf)
        self._picked = best
        for rank, each in enumerate(best):
            self._rerank(each.entity, float(rank))
        has_changed = False
        for each in best:
            has_changed |= self._bring_forward(each)
        return has_changed

    def _best_of(self, line: RankedLine) -> _Standing:
        front = line.at(0)
        best, other = self._assess(_Standing(front), front), self._spare or _Standing(front)
        for position in range(i64(1), line.size):
            if self._assess(other, line.at(position)).precedes(best):
                best, other = other, best
        best.front, self._spare = front, other
        return best

    def _assess(self, standing: _Standing, entity: Entity) -> _Standing:
        value = self._sort_by.value(entity) if self._is_afresh else entity.sort_value
        if _has_nan(value):
            raise self._queue.error("sort_by", entity, f"{brief(value)} has no place in an order. Give a number.")
        standing.entity, standing.value = entity, value
        standing.tie_break = float(entity.order) if self._chance is None else self._chance.number(None)
        return standing

    def _rerank(self, entity: Entity, minor: float) -> None:
        if entity.line is not None and entity.minor != minor:
            entity.minor = minor
            cast(RankedLine, entity.line).reorder(entity)

    def _bring_forward(self, best: _Standing) -> bool:
        if best.front is best.entity:
            return False
        self._queue.stop_asking(best.front)
        self._queue.promote(best.entity.line)
        return True


class _Listener(WaitListener):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def on_wait(self, entity: Entity) -> None:
        self._dispatcher.call()

    def on_wait_over(self, entity: Entity) -> None:
        self._dispatcher.call()


class _Gains(Observer):
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher

    def on_change(self, capacity: Capacity, gain: float) -> None:
        if gain > 0:
            self._dispatcher.call()
