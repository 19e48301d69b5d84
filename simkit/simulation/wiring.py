"""From a plan to running components, linked by their nodes."""

from __future__ import annotations

from typing import Any

from simkit.components import Component, Running
from simkit.components.resource import RunningResource
from simkit.engine.entity import Entity
from simkit.engine.node import SHUT, UNLIMITED, Gate, Node
from simkit.engine.preemption import Preemption
from simkit.engine.routing import set_route
from simkit.engine.run import Run
from simkit.engine.waitlists import open_waitlists
from simkit.model.plan import Plan
from simkit.values import run_error


def wire(plan: Plan, run: Run) -> dict[str, Any]:
    """Start every component and resource, and give them by name."""
    network = plan.network
    nodes = dict(zip(network.components, run.nodes, strict=True))
    for resource in network.resources:
        run.capacities.add(run.pools[resource.name], resource.capacity)
    run.outside.is_expected = bool(network.inlets)
    gates: dict[Any, Gate] = {}
    for component, node in nodes.items():
        run.capacities.add(node, component.places())
        door, units = network.gates[component]
        node.door, node.timed, node.promised = nodes[door], component.timed, door is not component
        key = node.door, run.claims(units)
        node.way = gates[key] = gates.get(key) or Gate(*key)

    run.running.extend(component.start(run, node) for component, node in nodes.items())
    resources = [RunningResource(run, pool) for pool in run.pools.values()]
    for component, route in network.routes.items():
        set_route(run, nodes[component], route, network.steps.get(component, {}))
    for chooser in run.choosers:
        chooser.connect()
    for (component, node), running in zip(nodes.items(), run.running, strict=True):
        running.connect(network.routes.get(component))
        running.fixed_because = _why_fixed(plan, component)
        if node.promised:
            run.running[node.door.index].on_the_way.append(node)
        if component in plan.instant_loops:
            _guard_against_endless_loop(run, running)
    for chooser in run.choosers:
        if chooser.fallback:
            run.running[chooser.fallback.door.index].fixed_because = "those who cannot preempt rely on it being open."
    for pool in run.pools.values():
        open_waitlists(pool)
    if exposed := [node.station for node in run.nodes if node.station and node.station.preempt]:
        run.handoff.preempt = Preemption(run, exposed).resolve
    for node in (*run.nodes, *run.outside.outlets.values()):
        node.shortcut = node.door if _needs_only_room(node) else SHUT
    run.capacities.start()
    return {each.name: each for each in (*run.running, *resources)}


def _needs_only_room(node: Node) -> bool:
    return not node.way.claims and (len(node.door.ways) == 1 or node.door.capacity == UNLIMITED)


def _why_fixed(plan: Plan, component: Component) -> str:
    if not hasattr(component, "capacity"):
        return f"{type(component).__name__} has none."
    if component.holds_nobody():
        return "it was built to hold nobody. Give it a capacity in the model first, a Schedule if it starts at 0."
    if component in plan.kept_open:
        return f"{plan.kept_open[component]} relies on it being always open."
    return ""


def _guard_against_endless_loop(run: Run, running: Running) -> None:
    enter = running.node.enter
    instant, entries = -1.0, 0

    def guarded(entity: Entity, now: float) -> bool | None:
        nonlocal instant, entries
        instant, entries = now, entries + 1 if now == instant else 0
        if entries > 100_000 and entries > 100 * run.present and entity.key == suspect[0]:
            problem = "it is going round a loop that takes no time. Put a step with a time in the loop, or a way out."
            raise run_error(run.binding(running.name, "route"), entity, problem)
        if not entries % 50_000:
            suspect[0] = entity.key
        return True if enter is None else enter(entity, now)

    suspect = [0]
    running.node.enter = guarded
