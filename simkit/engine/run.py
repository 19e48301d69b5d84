"""What the running components of one run share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import simpy

from simkit.blueprint import Blueprint
from simkit.engine.capacities import Capacities
from simkit.engine.entity import Entity
from simkit.engine.events import Agenda
from simkit.engine.handoff import HandOff
from simkit.engine.node import SHUT, Claims, Gate, Node, Pool, units_in
from simkit.engine.outside import Outside
from simkit.engine.places import Snap
from simkit.engine.recorder import Recorder
from simkit.errors import RunError
from simkit.values import Binding, Kind, Sim, Streams, bind, is_continuous

if TYPE_CHECKING:
    from simkit.engine.choosers import Chooser


class Run:
    def __init__(self, blueprint: Blueprint, env: simpy.Environment, streams: Streams, sim: Sim) -> None:
        self.blueprint, self.clock, self.env, self.streams, self.sim = blueprint, blueprint.clock, env, streams, sim
        self.agenda = Agenda(env)
        self.recorder = Recorder()
        self.handoff = HandOff(self.recorder)
        self.capacities = Capacities(self)
        self.nodes = [self.node(index, part.name, part.role) for index, part in enumerate(blueprint.parts)]
        self.named = {node.name: node for node in self.nodes}
        self.pools = {name: Pool(index, name) for index, name in enumerate(blueprint.resources)}
        self.outside = Outside(self)
        self.choosers: list[Chooser] = []
        self.running: list[Any] = []
        """The running component of each node."""
        self.created = 0
        self.draining = False
        self.stalled = False
        """Set as a drain is given up, so that the shifts to come count as no way out."""
        self.end: float | None = None
        """When the run ended. Until it is `over`, the user's code may yet put back an entity and undo that."""
        self.over = False
        self.on_empty: Callable[[float], object] = lambda now: None

    @property
    def present(self) -> int:
        """How many entities are in the model."""
        return self.created - self.handoff.gone

    def node(self, index: int, name: str, role: str = "step") -> Node:
        node = Node(index, name, role)
        node.recorder = self.recorder
        return node

    def action(self, act: Callable[[Entity, float], Any], gate: Gate) -> Node:
        """A target that calls `act` when an entity is granted the gate."""
        node = self.node(-1, gate.door.name)
        node.acts, node.enter, node.way, node.door, node.shortcut = True, act, gate, gate.door, SHUT
        return node

    def claims(self, units: Mapping[Any, int]) -> Claims:
        """So many units of each Resource, as pools of this run."""
        return tuple([(self.pools[resource.name], count) for resource, count in units.items()]) if units else ()

    def binding(self, component: str, parameter: str) -> Binding:
        return Binding(self.sim, self.clock, self.streams, component, parameter)

    def bind(self, value: Any, component: str, parameter: str, kind: Kind) -> Callable[[Any], Any]:
        return bind(value, self.binding(component, parameter), kind)

    def error(self, name: str, problem: str) -> RunError:
        """For what the user's code has just asked of a component or a resource."""
        return RunError(f"In {name!r}, at {self.clock.describe(self.env.now)}: {problem}")

    def snap_for(self, *values: Any) -> Snap:
        """The rounding for times made of these values: none where they never tie."""
        return None if all(map(is_continuous, values)) else self.clock.snap

    def retire(self, entity: Entity, now: float) -> None:
        """Count an entity out of the model."""
        self.handoff.gone += len(self.recorder.tokens.members(entity.key)) if entity.key < 0 else 1
        if self.draining and not self.present:
            self.on_empty(now)

    def release_all(self, entity: Entity, now: float) -> None:
        """Give back whatever an entity and its members have seized."""
        if (extras := entity.extras) is not None:
            if extras.held:
                self.handoff.give_back(entity.key, units_in(extras.held.items()), now)
                extras.held.clear()
            for member in extras.members:
                if member.extras is not None:
                    self.release_all(member, now)

    def waiting_in(self, node: Node) -> list[Entity]:
        """Those in a node who are ready to leave, the first to go first."""
        if node.line is not None:
            return list(node.line)
        tickets = {ticket[2]: ticket for option in node.options for ticket in option.way.waiting if _counts(ticket)}
        return [entity for _, _, entity in sorted(tickets.values()) if entity.node is node and not entity.target.acts]


def _counts(ticket: Any) -> bool:
    return ticket[2].ticket is ticket
