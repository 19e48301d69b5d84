"""A checked model, worked out once for all its runs."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import TYPE_CHECKING, Any

from simkit.blueprint import Blueprint, Link, Part
from simkit.clock import Clock
from simkit.components import Batch, Component, Entry, Exit, Join, Seize
from simkit.engine.rules import FirstOpen, ends
from simkit.model.network import Network, reach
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
            groups[component] = tuple(filter(ahead[component].__contains__, behind[component]))
    return groups


def _nearest_groups(
    components: Iterable[Component], neighbours: dict[Component, list[Component]], own: dict[Component, tuple[str, ...]]
) -> dict[Component, dict[str, None]]:
    """The first groups that are met on each way from each of these components."""
    nearest: dict[Component, dict[str, None]] = {}
    for component in components:
        found: dict[str, None] = {}
        for each in reach(neighbours[component], lambda each: () if own[each] or each in nearest else neighbours[each]):
            found |= nearest.get(each) or dict.fromkeys(own[each])
        nearest[component] = found
    return nearest


def _unserved(network: Network) -> set[Component]:
    """The components that entities reach only by giving up or being turned away."""
    served_next = {}
    for component, links in network.side_links.items():
        elsewhere = [links["closed"]] if "closed" in links and not _leads_only_out(network, links["closed"]) else []
        served_next[component] = network.targets[component] + elsewhere
    for component in network.branching:
        if (component.role == "source" or isinstance(component, Entry)) and (away := _turned_away(network, component)):
            served_next[component] = [each for each in network.targets[component] if each not in away]
    if not served_next:
        return set()
    return set(network.components).difference(reach(network.sources, (network.targets | served_next).__getitem__))


def _turned_away(network: Network, door: Component) -> set[Component]:
    """The targets of a way in that are only the fallbacks of a FirstOpen, and lead only out."""
    links = [leaf for rule in network.rules_of(door) for leaf in leaves(rule)]
    fallbacks = {end for link in links if isinstance(link, FirstOpen) for each in link.links[1:] for end in ends(each)}
    for link in links if fallbacks else ():
        fallbacks.difference_update(ends(link.links[0] if isinstance(link, FirstOpen) else link))
    return fallbacks and {each for each in fallbacks if each is not None and _leads_only_out(network, each)}


def _leads_only_out(network: Network, component: Component) -> bool:
    for each in reach([component], network.after.__getitem__):
        if each.role not in ("step", "travel", "exit") or network.places[each] is not None:
            return False
    return True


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
