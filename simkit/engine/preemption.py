"""Who displaces whom, once no request can be granted."""

from __future__ import annotations

import math
from typing import cast

from mypy_extensions import mypyc_attr

from simkit.engine.allocator import Allocator
from simkit.engine.calendar import INTERRUPTION, WORK, Call
from simkit.engine.capacity import Capacity, Claim
from simkit.engine.follow_up import PREEMPTING, FollowUp
from simkit.engine.heap import Heap, Ranked
from simkit.engine.requests import Gate, Link


class Exposure:
    """A piece of work that may be displaced, listed among the holders of all that it has while it is in hand."""

    def __init__(self) -> None:
        self.holders: list[Holder] = []

    def displace(self) -> None:
        """Make the work give back all that it has."""

    def on_replaced(self) -> None:
        """Called once the request that displaced the work has taken what it needs."""

    def expose(self, capacity: Capacity, priority: float, begun: int) -> None:
        """Count one more unit of a capacity as held by this work."""
        assert capacity.holders is not None
        self.holders.append(holder := Holder(self, capacity, priority, begun))
        capacity.holders.push(holder)
        capacity.announce(0.0)
        capacity.allocator.offer(capacity)

    def hide(self) -> None:
        while self.holders:
            holder = self.holders.pop()
            assert holder.capacity.holders is not None
            holder.capacity.holders.remove(holder)
            holder.capacity.announce(0.0)

    def units_of(self, capacity: Capacity) -> int:
        return sum(holder.capacity is capacity for holder in self.holders)


@mypyc_attr(free_list_len=1)
class Holder(Ranked):
    """One unit that work holds. The highest priority number ranks first, and among equals the latest begun."""

    def __init__(self, work: Exposure, capacity: Capacity, priority: float, begun: int) -> None:
        super().__init__()
        self.major = -priority
        self.order = -begun
        self.work = work
        self.capacity = capacity


def allow_preemption(capacity: Capacity) -> None:
    """Say that work which may be displaced can hold some of a capacity."""
    allocator = capacity.allocator
    if capacity.holders is None:
        capacity.holders = Heap()
    if allocator.preemption is None:
        allocator.preemption = Preemption(allocator)


class Preemption(FollowUp):
    """Grants the best request that can be granted by displacing work with higher priority numbers."""

    def __init__(self, allocator: Allocator) -> None:
        super().__init__(allocator, PREEMPTING)
        self._suspects: dict[Capacity, None] = {}
        """The capacities whose blocked links may be able to displace work."""
        self._retry = Call(allocator.settle)

    def on_blocked(self, capacity: Capacity) -> None:
        if capacity.blocked.size and capacity.blocked.first.major < _worst(capacity):
            self._suspects[capacity] = None
            self.call()

    def act(self) -> bool:
        calendar = self.allocator.calendar
        if calendar.is_due(WORK):  # work that ends now is never displaced, and may leave room enough
            self.allocator.postponed = self
            if not self._retry.is_scheduled:  # the last of that work may be the user's, and make no round
                calendar.schedule(self._retry, calendar.now, INTERRUPTION, 0)
            return False
        best: Link | None = None
        for capacity in list(self._suspects):
            link = self._first_that_can_displace(capacity)
            if link is None:
                del self._suspects[capacity]
            elif best is None or link.precedes(best):
                best = link
        if best is None:
            return False
        request = best.first_request
        if request.confirm() is not None:
            gate, victims = victims_for(best.gates(), best.major)
            for holder in victims:
                holder.work.displace()
            self.allocator.forced = gate
            self.allocator.grant_confirmed(request)
            self.allocator.forced = None
            for holder in victims:
                holder.work.on_replaced()
        return True

    def _first_that_can_displace(self, capacity: Capacity) -> Link | None:
        found: Link | None = None
        tried: list[Link] = []
        while found is None and capacity.blocked.size and capacity.blocked.first.major < _worst(capacity):
            link = cast(Link, capacity.blocked.pop())
            link.listed_in = None
            tried.append(link)
            if victims_for(link.gates(), link.major)[1]:
                found = link
        for link in tried:
            # Only a gain in what it cannot get by force can help it, so it waits for that.
            obstacle = _obstacle(link, link.major) if isinstance(link, Gate) else None
            self.allocator.list_under(link, obstacle or capacity)
        return found


def _worst(capacity: Capacity) -> float:
    """The highest priority number among the holders. A choice's signal has none, but its gates' capacities may."""
    assert capacity.holders is not None
    if capacity.holders.size:
        return -capacity.holders.first.major
    return math.inf if capacity.total == math.inf else -math.inf


def victims_for(gates: list[Gate], priority: float) -> tuple[Gate | None, list[Holder]]:
    """The gate that can be opened with the least loss, if any can, and a holder of each piece of work to displace."""
    best_gate: Gate | None = None
    best: list[Holder] = []
    for gate in gates:
        victims = _victims(gate, priority)
        if victims and (not best or victims[-1].precedes(best[-1])):
            best_gate, best = gate, victims
    return best_gate, best


def _obstacle(gate: Gate, priority: float) -> Capacity | None:
    return next((each.capacity for each in gate.demands if not _add_victims(each, priority, [])), None)


def _victims(gate: Gate, priority: float) -> list[Holder]:
    """The worst work whose going would open a gate, the worst first; none if no such work would."""
    victims: list[Holder] = []
    for demand in gate.demands:
        if not _add_victims(demand, priority, victims):
            return []
    if len(victims) > 1:
        victims.sort(key=Ranked.rank)
        # One that was picked for a later demand may have made an earlier one needless.
        for victim in victims[::-1]:
            others = [other for other in victims if other is not victim]
            if all(_shortfall(demand, others) <= 0 for demand in gate.demands):
                victims = others
    return victims


def _add_victims(demand: Claim, priority: float, victims: list[Holder]) -> bool:
    """Add the worst holders to the victims until a demand would be met, and say whether it would."""
    holders = demand.capacity.holders
    seen: list[Holder] = []
    while _shortfall(demand, victims) > 0 and holders is not None and holders.size:
        if -holders.first.major <= priority:
            break
        seen.append(holder := cast(Holder, holders.pop()))
        if not any(victim.work is holder.work for victim in victims):
            victims.append(holder)
    for holder in seen:
        assert holders is not None
        holders.push(holder)
    return _shortfall(demand, victims) <= 0


def _shortfall(demand: Claim, victims: list[Holder]) -> float:
    shortfall = demand.amount
    for part in demand.capacity.parts():  # a unit that is on overtime frees nothing
        if (free := part.available + sum(victim.work.units_of(part) for victim in victims)) > 0:
            shortfall -= free
    return shortfall
