"""Who can never move again, and among them those who wait on each other. Deadlocks and drains both ask here."""

from __future__ import annotations

import math
from typing import Any

from simkit.engine.capacity import Capacity
from simkit.engine.component import Running, Wait
from simkit.engine.entity import Entity
from simkit.engine.requests import Gate
from simkit.engine.run import Run


class Knot:
    """A circle of waiting: since when, in which components, and what its entities lack."""

    def __init__(self, since: float, components: list[Running], lacking: list[Capacity]) -> None:
        self.since = since
        self.components = components
        self.lacking = lacking


class Blockage:
    """Starts from everyone who waits, and strikes off whoever could yet move, until only the `stuck` are left.

    With `batches_leave`, a batch that is not full is taken to leave in the end, as it does in a drain.
    """

    def __init__(self, run: Run, batches_leave: bool) -> None:
        self._run = run
        self._has_user_code = run.has_user_code()
        self.stuck: dict[Entity, Wait] = {}
        for component in run.components:
            for entity, wait in component.waits().items():
                if not (batches_leave and wait.components == [component]):
                    self.stuck[entity] = wait
        self.everyone_waits = all(entity in self.stuck for each in run.components for entity in each.inside)
        """Whether nobody is at work, on the way or running out of patience."""
        self._holders: dict[Capacity, dict[Entity, float]] = {}
        self._held: dict[Capacity, float] = {}
        self._waiters: dict[Wait, list[Entity]] = {}
        self._affected: dict[object, list[Wait]] = {}
        """The waits that a capacity or an entity has a part in."""
        self._growing: set[Capacity] = set()
        """The stocks of which more may come."""
        self._most: dict[Capacity, float] = {}
        for entity, wait in self.stuck.items():
            self._add(entity, wait)
        self._strike_off()

    def _add(self, entity: Entity, wait: Wait) -> None:
        for capacity, amount in _holdings(entity).items():
            self._holders.setdefault(capacity, {})[entity] = amount
            self._held[capacity] = self._held.get(capacity, 0.0) + amount
        if wait not in self._waiters:
            self._waiters[wait] = []
            for each in [*wait.entities, *_capacities(wait.gates)]:
                self._affected.setdefault(each, []).append(wait)
        self._waiters[wait].append(entity)

    def _strike_off(self) -> None:
        unsure = list(self._waiters)
        stocks = [each for each in self._run.supplies.values() if each.replenishers is not None]
        while unsure:
            while unsure:
                wait = unsure.pop()
                if wait in self._waiters and self._may_end(wait):
                    for entity in self._waiters.pop(wait):
                        unsure += self._free(entity)
            # Who can still come where depends on everyone, so those waits get a look after each pass.
            for stock in stocks:
                if stock not in self._growing and (stock.may_grow() or self._can_reach(stock.replenishers or [], [])):
                    self._growing.add(stock)
                    unsure += list(self._waiters)
            unsure += [wait for wait in self._waiters if wait.components and self._may_end(wait)]

    def _may_end(self, wait: Wait) -> bool:
        if wait.entities:
            return not any(each in self.stuck for each in wait.entities)
        return any(not self.lacking(gate) for gate in wait.gates) or self._can_reach(wait.components, [])

    def _free(self, entity: Entity) -> list[Wait]:
        """Strike off an entity, and return the waits that this may end."""
        del self.stuck[entity]
        affected = self._affected.get(entity, []).copy()
        for capacity, amount in _holdings(entity).items():
            del self._holders[capacity][entity]
            self._held[capacity] -= amount
            affected += self._affected.get(capacity, [])
        return affected

    def lacking(self, gate: Gate) -> list[Capacity]:
        """What a gate needs more of than the stuck will ever leave."""
        return [
            part
            for demand in gate.demands
            if sum([self._left_of(part) for part in demand.capacity.parts()]) < demand.amount
            for part in demand.capacity.parts()
        ]

    def _left_of(self, capacity: Capacity) -> float:
        if capacity.replenishers is not None:
            return math.inf if capacity in self._growing else capacity.available
        if capacity not in self._most:
            is_in_hands = capacity.staffing is not None and capacity.staffing.is_set_by_code and self._has_user_code
            self._most[capacity] = math.inf if is_in_hands else capacity.most()
        return self._most[capacity] - self._held.get(capacity, 0.0)

    def _can_reach(self, targets: list[Running], shut: list[Gate]) -> bool:
        """Whether anyone can still come to one of the targets. The shut gates on the way are added to `shut`."""
        frontier, seen = targets.copy(), set[Running]()
        if any(self._has_anyone_free(each) for each in targets if each.description.role == "work"):
            return True
        while frontier:
            component = frontier.pop()
            if gates := [gate for gate in component.entrance.gates() if self.lacking(gate)]:
                shut += gates
                continue
            for sender in component.senders:
                if sender not in seen:
                    seen.add(sender)
                    frontier.append(sender)
                    if sender.may_bring_more() or self._has_anyone_free(sender):
                        return True
        return False

    def _has_anyone_free(self, component: Running) -> bool:
        return any(entity not in self.stuck for entity in component.inside)

    def knot(self) -> Knot | None:
        """The circle of waiting that closed first, if there is any."""
        if not self.stuck:
            return None
        import networkx as nx

        graph = nx.DiGraph(list(self.stuck.items()))
        unexplored: list[Any] = list(self._waiters)
        while unexplored:
            node = unexplored.pop()
            for other in self._awaited_by(node):
                if other not in graph:
                    unexplored.append(other)
                graph.add_edge(node, other)
        circles = [each for each in nx.attracting_components(graph) if _has_entities(each)]
        circles = circles or [each for each in nx.strongly_connected_components(graph) if _has_entities(each)]
        knots = [_knot_of(circle) for circle in circles]
        return min(knots, key=lambda knot: (knot.since, knot.components[0].index)) if knots else None

    def _awaited_by(self, node: Wait | Capacity) -> list[Any]:
        """The capacities that a wait lacks and the entities that it is behind; or those who keep a capacity short."""
        if isinstance(node, Capacity) and node.replenishers is None:
            return list(self._holders.get(node, {}))
        targets = node.components if isinstance(node, Wait) else node.replenishers or []
        shut: list[Gate] = []
        self._can_reach(targets, shut)
        gates = [gate for gate in shut if any(wait in self._waiters for wait in self._affected.get(gate.place, []))]
        if isinstance(node, Wait):
            gates, entities = gates + node.gates, node.entities
        else:
            entities = [entity for each in targets if each.description.role == "work" for entity in each.inside]
        return [*[each for gate in gates for each in self.lacking(gate)], *[e for e in entities if e in self.stuck]]


def _holdings(entity: Entity) -> dict[Capacity, float]:
    component = entity.component
    holdings = {component.places: component.room_of(entity)}
    for hold in entity.all_holds():
        holdings[hold.capacity] = holdings.get(hold.capacity, 0.0) + 1
    return {capacity: amount for capacity, amount in holdings.items() if amount}


def _capacities(gates: list[Gate]) -> list[Capacity]:
    return [part for gate in gates for demand in gate.demands for part in demand.capacity.parts()]


def _has_entities(circle: Any) -> bool:
    return len(circle) > 1 and any(isinstance(each, Entity) for each in circle)


def _knot_of(circle: Any) -> Knot:
    entities = [each for each in circle if isinstance(each, Entity)]
    components = sorted({entity.component for entity in entities}, key=lambda component: component.index)
    lacking = sorted([each for each in circle if isinstance(each, Capacity)], key=lambda capacity: capacity.name)
    return Knot(max([entity.since for entity in entities]), components, lacking)
