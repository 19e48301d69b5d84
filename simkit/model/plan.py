"""A checked model, worked out once for all its runs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from simkit.blueprint import Blueprint, Link, Part
from simkit.clock import Clock
from simkit.components import Component
from simkit.model.losses import Losses
from simkit.model.network import Network, reach
from simkit.routing import ends
from simkit.values import By, Choice, Schedule


class Plan:
    """`settings` are the first fields of the Blueprint, from its name to `drain`."""

    def __init__(
        self, network: Network, losses: Losses, positions: dict[Component, tuple[float, float]], **settings: Any
    ) -> None:
        self.network, self.diverted = network, losses.diverted
        self.can_deadlock = bool(network.loops) or any(each.waits_while_holding() for each in network.components)
        instant = [each for each in network.loops if each.role in ("wait", "step")]
        self.instant_loops = network.in_loops(instant) if instant else set()
        """Where entities could go round for ever without an event."""
        self.kept_open = {
            network.gates[target][0]: component
            for component in (*network.side_routes, *network.junctions)
            for kind, target in network.links[component]
            if kind == "renege" or component in network.junctions
        }
        """The components that others rely on being always open, and who does."""
        self.blueprint = Blueprint(
            **settings,
            parts=tuple(_parts(network, losses, positions)),
            links=tuple(_links(network, losses)),
            resources=tuple([each.name for each in network.resources]),
            breaks=tuple(_breaks(network, settings)),
            capacities=tuple([_range_of(places, settings["clock"]) for places in network.places.values()]),
            homes=(None,) * len(network.resources),
        )


def _parts(network: Network, losses: Losses, positions: dict[Component, tuple[float, float]]) -> Iterator[Part]:
    groups, resource_index = _groups(network), {each: number for number, each in enumerate(network.resources)}
    for component in network.components:
        part = Part(component.name, type(component).__name__, component.role, groups[component], component.timed)
        part.is_queue, part.has_slots = component.is_queue, component.has_slots
        part.releases, part.regroups = component.releases, component.regroups
        part.lost, part.partly_lost = component in losses.exits, component in losses.shared
        part.position, part.spaces = positions.get(component), getattr(component, "spaces", None) or ()
        part.on_demand = getattr(component, "on_demand", False)
        part.impatient = "renege" in network.side_routes.get(component, ())
        if component in network.passes:
            part.door = network.index[network.gates[component][0]]
        for resource, units in network.units[component].items() if component in network.units else ():
            part.resources += (resource_index[resource],) * units
        yield part


def _links(network: Network, losses: Losses) -> Iterator[Link]:
    for component, source in network.index.items():
        labels = _labels(network.branching[component].rule) if component in network.branching else {}
        for kind, target in network.links[component]:
            label = labels.get(target, "") if kind == "route" else ""
            yield Link(source, network.index[target], kind, label, (component, kind, target) in losses.links)
        for target in losses.diverted.get(component, ()):
            yield Link(source, network.index[target], "closed", "if full", lost=True)


def _groups(network: Network) -> dict[Component, tuple[str, ...]]:
    """Each component's own groups, or for one that has none, those that lie on both sides of it."""
    groups, between = {}, set()
    for component in network.components:
        groups[component] = own = component.groups
        if not own and network.before[component] and network.after[component]:
            between.add(component)
    if between:
        # Taken along the flow, each finds its neighbours done, so a long chain is walked once.
        order = [*filter(between.__contains__, reach(network.sources, network.after.__getitem__))]
        behind = _nearest_groups(order, network.before, groups)
        ahead = _nearest_groups(reversed(order), network.after, groups)
        for component in order:
            both = behind[component].keys() & ahead[component].keys()
            groups[component] = tuple(both if len(both) < 2 else filter(both.__contains__, behind[component]))
    return groups


def _nearest_groups(
    components: Iterable[Component], neighbours: dict[Component, list[Component]], own: dict[Component, tuple[str, ...]]
) -> dict[Component, dict[str, None]]:
    """The first groups that are met on each way from each of these components."""
    nearest: dict[Component, dict[str, None]] = {}
    for component in components:
        first, *others = neighbours[component]
        if not others and (own[first] or first in nearest):
            nearest[component] = nearest.get(first) or dict.fromkeys(own[first])
            continue
        found: dict[str, None] = {}
        for each in reach(neighbours[component], lambda each: () if own[each] or each in nearest else neighbours[each]):
            found |= nearest.get(each) or dict.fromkeys(own[each])
        nearest[component] = found
    return nearest


def _labels(rule: Any) -> dict[Any, str]:
    """A note for each target of a rule that has a share or cases all to itself."""
    if isinstance(rule, Choice):
        return {target: f"{share * 100:.3g}%" for target, share in rule.shares.items()}
    if not isinstance(rule, By):
        return {}
    labels: dict[Any, str] = {}
    unsure = ends(rule.default)
    for key, case in rule.cases.items():
        if isinstance(case, Component):
            labels[case] = f"{labels[case]}, {key!s}" if case in labels else str(key)
        else:
            unsure += ends(case)
    return labels | dict.fromkeys(unsure, "")


def _breaks(network: Network, settings: dict[str, Any]) -> Iterator[tuple[str, str, float, float, float]]:
    clock = settings["clock"]
    # A drain has no set end. One that outlasts the run itself, and a week more, is no study of costs.
    end = 2 * settings["duration"] + clock.length("7d") if settings["drain"] else settings["duration"]
    capacities = [("component", each.name, places) for each, places in network.places.items()]
    for of, name, capacity in capacities + [("resource", each.name, each.capacity) for each in network.resources]:
        if isinstance(capacity, Schedule) and None not in capacity.parts() and capacity.paid() != capacity:
            for start, stop, resting in (capacity.paid() + -1 * capacity).timetable(clock).blocks():
                if start >= end:
                    break
                if resting:
                    yield of, name, start, stop, resting


def _range_of(capacity: Any, clock: Clock) -> tuple[int, int] | None:
    if not isinstance(capacity, Schedule):
        return None if capacity is None else (int(capacity), int(capacity))
    values = capacity.parts_on(clock)
    return None if None in values else (int(min(values)), int(max(values)))
