"""Shortest in a run: which lane an entity joins, and when it changes to another (jockeying)."""

from __future__ import annotations

import math
from typing import Final

from librt.vecs import extend, vec
from mypy_extensions import i64

from simkit.engine.allocator import Allocator
from simkit.engine.calendar import PATIENCE
from simkit.engine.capacity import Capacity
from simkit.engine.choices import Policy
from simkit.engine.component import Running
from simkit.engine.entity import Entity
from simkit.engine.follow_up import SWITCHING, FollowUp
from simkit.engine.recorder import SWITCH
from simkit.engine.requests import Gate, Link
from simkit.engine.tournament import Tournament
from simkit.engine.waiting import WaitListener

# The parts of a lane's score beside its load, which counts 1 for each entity.
_BUSY: Final = 0.5
_FULL: Final = 1e10
_CLOSED: Final = 1e11


class Lane:
    """The gate into a lane, the components that make up its line, and the gates of what serves that line."""

    def __init__(self, gate: Gate) -> None:
        assert gate.target is not None
        self.gate: Final = gate
        lines = [gate.target.far_end()]
        while lines[-1].description.role == "travel" and (onward := _only_next(lines[-1])) is not None:
            if onward.description.role not in ("wait", "travel") or onward in lines:
                break
            lines.append(onward)
        self.line = lines[-1]
        is_served_here = self.line.description.role in ("work", "exit")
        servers = [gate] if is_served_here else [each for link in self.line.options for each in link.gates()]
        self.servers: Final = vec[Gate](servers)
        self.counted = vec[Capacity]([each.places for each in lines])
        """The places whose use is its load."""

    def load(self) -> float:
        load = 0.0
        for places in self.counted:
            load += places.used
        return load

    def service(self) -> float:
        """0 if a server is open, `_CLOSED` if all have capacity 0, and otherwise `_BUSY`."""
        service = _CLOSED
        for server in self.servers:
            if server.blocker() is None:
                return 0.0
            if not server.is_closed():
                service = _BUSY
        return service


def _only_next(component: Running) -> Running | None:
    gates = [gate for link in component.options for gate in link.gates()]
    return gates[0].target.far_end() if len(gates) == 1 and gates[0].target is not None else None


class LeastLoad(Policy):
    """Takes the lane with the fewest in it. One whose server has capacity 0 is taken only if every lane's has."""

    def __init__(self, options: list[Link], allocator: Allocator) -> None:
        super().__init__(options, allocator)
        self.lanes = vec[Lane]()

    def connect(self) -> None:
        self.lanes = vec[Lane]([Lane(option.gates()[0]) for option in self.options])
        for position, lane in enumerate(self.lanes):
            self.follow(position, lane)

    def follow(self, position: i64, lane: Lane) -> None:
        for places in lane.counted:
            self.watch(places, position, math.inf)
        for gate in [lane.gate, *lane.servers]:
            for demand in gate.demands:
                self.watch(demand.capacity, position, demand.amount)

    def rescore(self, position: i64) -> None:
        lane = self.lanes[position]
        self.scores.set(position, lane.load() + lane.service() + (0.0 if lane.gate.blocker() is None else _FULL))

    def select(self, options: vec[Link]) -> i64:
        self.refresh()
        is_closed = self.scores.least >= _CLOSED
        while (least := self.scores.least) - (_CLOSED if is_closed else 0.0) < _FULL:
            position = self.scores.first(0, least)
            if options[position].pick() is not None:
                return position
            # This entity needs more than the lane has, so the lane is left out until the next refresh.
            self.scores.set(position, math.inf)
            self.on_stale(position)
        return -1


class LeastLoadWithSwitching(LeastLoad):
    """Counts those at a lane's server in its load, and moves the last in a lane that is `switch` above another."""

    def __init__(self, options: list[Link], allocator: Allocator, switch: int) -> None:
        super().__init__(options, allocator)
        self._switch = float(switch)
        self._longest: Final = Tournament(len(options))
        """The lanes in which somebody waits: those whose server has closed, and then the most loaded, score least."""
        self._switcher: Final = _Switcher(self, allocator)

    def follow(self, position: i64, lane: Lane) -> None:
        lane.counted = extend(lane.counted, [gate.place for gate in lane.servers if gate.place is not None])
        lane.line.listen(_LaneListener(self, position))
        super().follow(position, lane)

    def on_stale(self, position: i64) -> None:
        super().on_stale(position)
        self._switcher.call()

    def rescore(self, position: i64) -> None:
        lane = self.lanes[position]
        is_closed, line = lane.service() == _CLOSED, lane.line.line
        score = lane.load() + (_FULL / 2 if is_closed else 0.0)
        self.scores.set(position, score if lane.gate.blocker() is None else math.inf)
        self._longest.set(position, -score if line is not None and line.size else math.inf)

    def switch_one(self) -> bool:
        self.refresh()
        shortest, longest = self.scores.least, -self._longest.least
        if shortest >= _FULL / 2 or longest - shortest < self._switch:
            return False
        source = self.lanes[self._longest.first(0, -longest)].line
        assert source.line is not None
        entity = source.line.last()
        assert entity is not None
        link = self.options[self.scores.first(0, shortest)].resolve(entity)
        if link.pick() is None:
            return False
        if entity.patience is not None:  # its patience runs on
            entity.remember(PATIENCE, entity.patience.due)
        source.send_aside(entity, link, SWITCH)
        return True


class _Switcher(FollowUp):
    def __init__(self, policy: LeastLoadWithSwitching, allocator: Allocator) -> None:
        super().__init__(allocator, SWITCHING)
        self._policy: Final = policy

    def act(self) -> bool:
        return self._policy.switch_one()


class _LaneListener(WaitListener):
    def __init__(self, policy: Policy, position: i64) -> None:
        self._policy: Final = policy
        self._position = position

    def on_wait(self, entity: Entity) -> None:
        self._policy.on_stale(self._position)
