"""`when_closed` in a run: where a Queue's entities go while their server has capacity 0."""

from __future__ import annotations

from simkit.engine.capacity import Capacity, Observer
from simkit.engine.component import Running
from simkit.engine.draws import Draw
from simkit.engine.entity import NO_NOTE, Entity
from simkit.engine.recorder import DIVERT
from simkit.engine.requests import Gate, Link
from simkit.engine.shifts import Staffing


class Diversion:
    """Follows the capacities that one Queue's route leads to. `options` are the links that `route` can give."""

    def __init__(self, queue: Running, route: Draw, options: list[Link]) -> None:
        self._queue = queue
        self._route = route
        self._options = options
        self._dependents: dict[Diversion, None] = {}
        """Those that have looked at whether this Queue is closed, since its servers last changed."""
        queue.run.diversions[queue] = self
        for capacity in {capacity: None for option in queue.options for capacity in option.capacities()}:
            if capacity.replenishers is None:
                capacity.observe(_Server(self))

    def link_for(self, entity: Entity, link: Link) -> Link:
        """The link that an entity is to ask for, where its route comes to `link`."""
        if not self._diverts(entity, link):
            return link
        diversion: Link | None = entity.recall(self)
        if diversion is None:
            entity.remember(self, diversion := self._route.link(entity))
        return diversion.resolve(entity)

    def on_grant(self, entity: Entity) -> None:
        if entity.note == NO_NOTE and self._diverts(entity, Running.link_for(self._queue, entity)):
            entity.note = DIVERT
            entity.take_back_step()

    def reconsider(self) -> None:
        """Have those who ask to leave its Queue, and any that depends on it, ask afresh."""
        dependents, self._dependents = self._dependents, {}
        for diversion in [self, *dependents]:
            queue = diversion._queue
            first = None if queue.line is None else queue.line.first
            for entity in queue.waiting() if queue.line is None else [] if first is None else [first]:
                queue.reconsider(entity)

    def ways_out(self, links: list[Link]) -> list[Gate]:
        """Its gates that will be on shift at some time when one of these links of the route is closed."""
        run = self._queue.run
        gates = [gate for option in self._options for gate in option.gates()]
        capacities = [part for link in [*links, *self._options] for each in link.capacities() for part in each.parts()]
        if (
            any(each.staffing is not None and each.staffing.is_set_by_code for each in capacities)
            and run.has_user_code()
        ):
            return gates
        if (moments := run.shifts.moments(capacities)) is None:
            return gates if any(all(_may_close(gate) for gate in link.gates()) for link in links) else []
        closed = [time for time in moments if any(all(_is_off(gate, time) for gate in link.gates()) for link in links)]
        return [gate for gate in gates if not all(_is_off(gate, time, True) for time in closed)]

    def _diverts(self, entity: Entity, link: Link) -> bool:
        awaited = link if entity.overflow is None or entity.decision is None else entity.decision
        return awaited.is_closed() and not self._is_sent_round()

    def _is_sent_round(self) -> bool:
        """Whether it leads only from one closed Queue to another, and so in a circle."""
        run = self._queue.run
        found, seen = [self], {self}
        for diversion in found:
            for gate in [gate for option in diversion._options for gate in option.gates()]:
                assert gate.target is not None
                other = run.diversions.get(gate.target.far_end())
                if not isinstance(other, Diversion):
                    return False
                other._dependents[self] = None
                if not all(option.is_closed() for option in other._queue.options):
                    return False
                if other not in seen:
                    seen.add(other)
                    found.append(other)
        return True


class _Server(Observer):
    def __init__(self, diversion: Diversion) -> None:
        self._diversion = diversion

    def on_resize(self, capacity: Capacity) -> None:
        self._diversion.reconsider()


def _staffings(capacity: Capacity) -> list[Staffing]:
    return [part.staffing for part in capacity.parts() if part.staffing is not None]


def _may_close(gate: Gate) -> bool:
    for demand in gate.demands:
        staffings = _staffings(demand.capacity)
        if staffings and sum([min([each.capacity.total, *each.to_come()]) for each in staffings]) < demand.amount:
            return True
    return False


def _is_off(gate: Gate, time: float, again_and_again: bool = False) -> bool:
    """Whether a gate's schedules close it at a time to come. With `again_and_again`, only those that repeat count."""
    for demand in gate.demands:
        staffings = _staffings(demand.capacity)
        counts = not again_and_again or all(each.timetable is not None and each.timetable.period for each in staffings)
        if staffings and counts and sum([staffing.at(time) for staffing in staffings]) < demand.amount:
            return True
    return False
