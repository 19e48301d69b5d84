"""A checked model, worked out once for all its runs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

from simkit.blueprint import Blueprint, Link, Part
from simkit.clock import Clock
from simkit.components import Batch, Component, Entry, Exit, Join, Seize
from simkit.model.network import Network, reach
from simkit.routing import FirstOpen, ends
from simkit.values import By, Choice, Schedule, leaves

if TYPE_CHECKING:
    from simkit.model.builder import Model


class Plan:
    def __init__(self, model: Model, network: Network, positions: dict[Component, tuple[float, float]]) -> None:
        self.network = network
        self.can_deadlock = bool(network.loops) or any(map(_waits_while_holding, network.components))
        self.instant_loops: set[Component] = set()
        """Where entities could go round for ever without an event."""
        if network.loops:
            self.instant_loops = network.in_loops([each for each in network.loops if each.role in ("wait", "step")])
        self.kept_open: dict[Component, Component] = {}
        """The components that others rely on being always open, and who does."""
        for component, links in network.side_links.items():
            if "renege" in links:
                self.kept_open[network.gates[links["renege"]][0]] = component
        for component in network.junctions:
            for target in network.targets[component]:
                self.kept_open[network.gates[target][0]] = component
        self.blueprint = _blueprint(model, network, positions)


def _waits_while_holding(component: Component) -> bool:
    """Whether it can be part of a deadlock in a model that has no loop."""
    if isinstance(component, Batch):
        return component.capacity is not None
    return isinstance(component, (Seize, Join)) or bool(getattr(component, "work", None))


def _blueprint(model: Model, network: Network, positions: dict[Component, tuple[float, float]]) -> Blueprint:
    index = dict(zip(network.components, count(), strict=False))
    resource_index = dict(zip(network.resources, count(), strict=False))
    groups, unserved = _groups(network), _unserved(network)
    parts, links, capacities = [], [], []
    for component, source in index.items():
        labels = _labels(network.branching[component].rule) if component in network.branching else {}
        for target in network.targets[component]:
            links.append(Link(source, index[target], "route", labels.get(target, "")))
        side_links = network.side_links.get(component, {})
        for kind, target in side_links.items():
            links.append(Link(source, index[target], kind))  # type: ignore[arg-type]
        resources: tuple[int, ...] = ()
        if component in network.units:
            for resource, units in network.units[component].items():
                resources += (resource_index[resource],) * units
        part = Part(
            name=component.name,
            kind=type(component).__name__,
            role=component.role,
            groups=groups[component],
            timed=component.timed,
            door=index[network.gates[component][0]] if component in network.passes else None,
            lost=isinstance(component, Exit) and (component in unserved if component.lost is None else component.lost),
            impatient="renege" in side_links,
            resources=resources,
            spaces=getattr(component, "spaces", None) or (),
            position=positions.get(component),
            is_queue=component.is_queue,
            has_slots=component.has_slots,
            releases=component.releases,
            regroups=component.regroups,
        )
        parts.append(part)
        capacity = network.places[component]
        capacities.append(None if capacity is None else _range_of(capacity, model.clock))
    return Blueprint(
        name=model.name,
        clock=model.clock,
        duration=model.duration,
        warmup=model.warmup,
        drain=bool(model.drain),
        parts=tuple(parts),
        links=tuple(links),
        resources=tuple([each.name for each in network.resources]),
        capacities=tuple(capacities),
        homes=(None,) * len(network.resources),
    )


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


def _unserved(network: Network) -> set[Component]:
    """The components that entities reach only by giving up or being turned away."""
    fallbacks = {}
    for component in network.branching:
        if (component.role == "source" or isinstance(component, Entry)) and (found := _fallbacks(network, component)):
            fallbacks[component] = found
    if not fallbacks and not network.side_links:
        return set()
    diversions = {component: links["closed"] for component, links in network.side_links.items() if "closed" in links}
    # A fallback or a diversion turns entities away only if it leads to nothing but the way out.
    serving = _leading_to_service(network) if fallbacks or diversions else set()
    served_next = dict(network.targets)
    for component, target in diversions.items():
        if target in serving:
            served_next[component] = [*served_next[component], target]
    for component, found in fallbacks.items():
        served_next[component] = [each for each in served_next[component] if each in serving or each not in found]
    return set(network.components).difference(reach(network.sources, served_next.__getitem__))


def _fallbacks(network: Network, component: Component) -> set[Any]:
    """The targets that its route has only as the later links of a FirstOpen."""
    wanted, fallbacks = [], []
    for rule in network.rules_of(component):
        for leaf in leaves(rule):
            if isinstance(leaf, FirstOpen):
                wanted.append(leaf.links[0])
                fallbacks += ends(leaf)
            else:
                wanted.append(leaf)
    return set(fallbacks).difference(*map(ends, wanted)) if fallbacks else set()


def _leading_to_service(network: Network) -> set[Component]:
    """The components from which an entity can come to a wait, to work, or to anything with a capacity."""
    stops = [
        component
        for component, places in network.places.items()
        if places is not None or component.role not in ("step", "travel", "exit")
    ]
    return set(reach(stops, network.before.__getitem__))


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


def _range_of(capacity: Any, clock: Clock) -> tuple[int, int] | None:
    if not isinstance(capacity, Schedule):
        return int(capacity), int(capacity)
    values = capacity.parts_on(clock)
    return None if None in values else (int(min(values)), int(max(values)))
