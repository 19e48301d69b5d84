"""Finding entities that can never move again, and among them those who wait on each other."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from simkit.engine.entity import Entity
from simkit.engine.node import UNLIMITED, Gate, Node, Pool, Way
from simkit.engine.run import Run


class AnyOf:
    """A wait that any of several ways could end, for an entity whose way is not settled."""

    fallback = None

    def __init__(self, ways: Iterable[Way]) -> None:
        self._ways = list(ways)

    def gates(self) -> Iterable[Gate]:
        return (gate for way in self._ways for gate in way.gates())


class Blockage:
    """Starts from everyone who waits, and strikes off whoever could yet move, until only the stuck are left."""

    def __init__(self, run: Run, *, batches_leave: bool) -> None:
        self._run = run
        self._user_code = run.agenda.has_user_events()
        self._most: dict[Node | Pool, int] = {}
        self.stuck: dict[Entity, Any] = {}
        """What each waits for: a way, a list of entities to move first, or the node of a batch that is to fill."""
        for running in run.running:
            self.stuck.update(running.waits())
        if batches_leave:
            self.stuck = {entity: wait for entity, wait in self.stuck.items() if not isinstance(wait, Node)}
        self._holders: dict[Node | Pool, dict[Entity, int]] = defaultdict(dict)
        self._held: Counter[Node | Pool] = Counter()
        self._waiters: dict[Any, list[Entity]] = defaultdict(list)
        for entity, wait in self.stuck.items():
            for supply, units in self._holdings(entity):
                self._holders[supply][entity] = units
                self._held[supply] += units
            for each in wait if isinstance(wait, list) else [wait]:
                self._waiters[each].append(entity)
        self._strike_off()

    def knot(self) -> tuple[float, list[str]] | None:
        """When the earliest circle of waiting closed, and the components in it."""
        if not self.stuck:
            return None
        import networkx as nx

        graph = nx.DiGraph()
        for entity, wait in self.stuck.items():
            if isinstance(wait, list):
                graph.add_edges_from((entity, other) for other in wait if other in self.stuck)
            else:
                graph.add_edge(entity, wait)
        for wait in [each for each in graph if not isinstance(each, Entity)]:
            for gate in self._shut_on_somebody(wait) if isinstance(wait, Node) else wait.gates():
                for supply in self._lacking(gate):
                    graph.add_edges_from((wait, holder) for holder in self._holders[supply])
        circles = [each for each in nx.attracting_components(graph) if len(each) > 1]
        circles = circles or [each for each in nx.strongly_connected_components(graph) if len(each) > 1]
        knots = []
        for circle in circles:
            entities = [each for each in circle if isinstance(each, Entity)]
            nodes = sorted({entity.node for entity in entities}, key=lambda node: node.index)
            knots.append((max(entity.since for entity in entities), [node.name for node in nodes]))
        return min(knots, default=None)

    def _holdings(self, entity: Entity) -> Iterable[tuple[Node | Pool, int]]:
        if not (entity.ticket and entity.target.acts):
            yield entity.node, self._run.running[entity.node.index].room_for(entity)
        if entity.extras:
            yield from entity.held.items()

    def _strike_off(self) -> None:
        unsure = dict.fromkeys(self._waiters)
        unwatched = [wait for wait in unsure if isinstance(wait, Node | AnyOf)]
        while unsure:
            while unsure:
                wait, _ = unsure.popitem()
                if wait in self._waiters and self._may_end(wait):
                    for entity in self._waiters.pop(wait):
                        self._free(entity, unsure)
            unsure = {wait: None for wait in unwatched if wait in self._waiters and self._may_end(wait)}

    def _may_end(self, wait: Entity | Node | Way | AnyOf) -> bool:
        if isinstance(wait, Entity):
            return wait not in self.stuck
        if isinstance(wait, Node):
            return self._supply_of(wait)[0]
        return wait.fallback is not None or any(not self._lacking(gate) for gate in wait.gates())

    def _free(self, entity: Entity, unsure: dict[Any, None]) -> None:
        wait = self.stuck.get(entity)
        if wait is None or (isinstance(wait, list) and any(other in self.stuck for other in wait)):
            return
        del self.stuck[entity]
        unsure[entity] = None
        for supply, units in self._holdings(entity):
            del self._holders[supply][entity]
            self._held[supply] -= units
            unsure.update(dict.fromkeys(supply.ways))

    def _lacking(self, gate: Gate) -> list[Node | Pool]:
        return [supply for supply, units in gate.supplies() if self._at_most(supply) - self._held[supply] < units]

    def _at_most(self, supply: Node | Pool) -> int:
        if supply not in self._most:
            limit = self._run.capacities.limits.get(supply)
            if limit is None or (limit.set_by_code and self._user_code):
                self._most[supply] = UNLIMITED
            else:
                # What has closed for good is no deadlock: its waiters are unfinished, or served in overtime.
                to_come = limit.to_come(self._run.env.now)
                self._most[supply] = max(supply.capacity or limit.last_positive, *to_come, 0)
        return self._most[supply]

    def _shut_on_somebody(self, batch: Node) -> list[Gate]:
        """The gates that keep from a batch someone who would fill it."""
        return [gate for gate in self._supply_of(batch)[1] if any(way in self._waiters for way in gate.door.ways)]

    def _supply_of(self, batch: Node) -> tuple[bool, list[Gate]]:
        """Whether anyone can still reach a node, and the gates that are shut on the ways to it."""
        run, shut, seen, frontier = self._run, [], set(), [batch]
        feeders = defaultdict(list)
        for link in run.blueprint.links:
            feeders[link.target].append(run.nodes[link.source])
        while frontier:
            node = frontier.pop()
            if self._lacking(node.way):
                shut.append(node.way)
                continue
            if self._user_code and not feeders[node.index]:
                return True, shut
            for feeder in feeders[node.index]:
                if feeder not in seen:
                    seen.add(feeder)
                    frontier.append(feeder)
                    arriving = feeder.role == "source" and not run.draining
                    if arriving or run.running[feeder.index].count > self._held[feeder]:
                        return True, shut
        return False, shut
