"""A checked model, worked out once for all its runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from simkit.blueprint import Blueprint, Connection, Part, StockPart
from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components import Component, Stock
from simkit.graphs import reach
from simkit.model.losses import Losses
from simkit.model.network import Network
from simkit.model.wages import last_duties, paid_breaks
from simkit.routing import After, Itinerary, ends
from simkit.values import By, Choice, Schedule


class Plan:
    """`settings` are the first fields of the Blueprint, from its name to `drain`."""

    def __init__(
        self, network: Network, losses: Losses, positions: dict[Component, tuple[float, float]], **settings: Any
    ) -> None:
        self.network, self.diverted = network, losses.diverted
        self.can_deadlock = bool(network.loops) or any(each.waits_while_holding() for each in network.components)
        self.kept_open = {
            network.gates[target][0]: component
            for component in (*network.side_routes, *network.junctions)
            for kind, target in network.links[component]
            if kind == "renege" or component in network.junctions
        }
        """The components that others rely on being always open, and who does."""
        # A drain has no set end. Most end long before this, so that their runs share one Blueprint.
        self._breaks_until = settings["duration"] * (2 if settings["drain"] else 1)
        self.blueprint = Blueprint(
            **settings,
            parts=tuple(_parts(network, losses, positions)),
            links=tuple(_links(network, losses, settings["clock"])),
            resources=tuple([each.name for each in network.resources]),
            breaks=tuple(paid_breaks(network, settings["clock"], self._breaks_until)),
            last_duties=tuple(last_duties(network, settings["clock"])),
            capacities=tuple([_range_of(places, settings["clock"]) for places in network.places.values()]),
            stocks=tuple([_stock(network, each) for each in network.stocks]),
            homes=tuple([each.home for each in network.resources]),
        )

    def blueprint_until(self, end: float) -> Blueprint:
        """The Blueprint of a run that ended then, which has all the paid breaks that the run saw."""
        breaks = tuple(paid_breaks(self.network, self.blueprint.clock, end)) if end > self._breaks_until else ()
        return replace(self.blueprint, breaks=breaks) if len(breaks) > len(self.blueprint.breaks) else self.blueprint


def _parts(network: Network, losses: Losses, positions: dict[Component, tuple[float, float]]) -> Iterator[Part]:
    groups, resource_index = _groups(network), {each: number for number, each in enumerate(network.resources)}
    for component in network.components:
        part = Part(
            component.name,
            type(component).__name__,
            component.role,
            groups[component],
            component.timed,
            **component.drawing(),
        )
        part.is_queue, part.has_slots = component.is_queue, component.has_slots
        part.releases, part.regroups = component.releases, component.regroups
        part.lost, part.partly_lost = component in losses.exits, component in losses.shared
        part.on_demand = getattr(component, "on_demand", False)
        part.position, part.consumed = positions.get(component), component in network.consumed
        part.impatient = "renege" in network.side_routes.get(component, ())
        if component in network.passes:
            part.destination = network.index[network.gates[component][0]]
        if component in network.units:
            always = component.resources()
            part.resources = tuple([resource_index[each] for each, units in always.items() for _ in range(units)])
            part.also_uses = tuple([resource_index[each] for each in network.units[component] if each not in always])
        yield part


def _stock(network: Network, stock: Stock) -> StockPart:
    users = dict.fromkeys(network.stocks[stock])
    consumers, producers = (
        tuple(network.index[each] for each in users if stock in each.supplies()[side]) for side in (0, 1)
    )
    return StockPart(stock.name, None if stock.capacity is None else float(stock.capacity), consumers, producers)


def _links(network: Network, losses: Losses, clock: Clock) -> Iterator[Connection]:
    index = network.index
    for component, source in index.items():
        labels = _labels(network, component, clock) if component in network.branching else {}
        for link in network.links[component]:
            yield Connection(source, index[link[1]], link[0], labels.get(link, ""), (component, *link) in losses.links)
    for component, targets in losses.diverted.items():
        yield from (Connection(index[component], index[target], "closed", "if full", lost=True) for target in targets)
    for queue, users in network.consumed.items():
        yield from (
            Connection(index[queue], index[each], "consume", _amount(each.supplies()[0][queue])) for each in users
        )
    for queue, makers in network.produced.items():
        yield from (
            Connection(index[each], index[queue], "produce", _amount(each.supplies()[1][queue])) for each in makers
        )
    for rule in network.switching:
        yield from (Connection(index[lane], index[next_lane], "switch") for lane, next_lane in pairwise(rule.links))


def _amount(amount: Any) -> str:
    return f"{amount:g} each" if is_number(amount) and amount != 1 else ""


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


def _labels(network: Network, component: Component, clock: Clock) -> dict[tuple[str, Any], str]:
    """A note for each link of a route that branches, by its kind and target, where there is a sure one."""
    rule = network.branching[component].rule
    if isinstance(rule, Itinerary) and len(network.targets[component]) > 1:
        takers: dict[Any, dict[str, None]] = defaultdict(dict)
        for key, step in network.steps[component].get(rule, ()):
            for end in ends(rule.steps[key][step]):
                takers[end][str(key)] = None
        labels = {("route", end): ", ".join(keys) for end, keys in takers.items()}
    else:
        labels = {("route", end): label for end, label in _shares_or_cases(rule).items()}
    for after in network.choices[component]:
        if isinstance(after, After):
            wait = (
                after.wait
                if isinstance(after.wait, str)
                else is_number(after.wait) and f"{after.wait:g} {clock.unit_name}"
            )
            for end in after.ends:
                label = f"after {wait or 'a wait'}"
                labels["overflow", end] = label if labels.get(("overflow", end), label) == label else "after a wait"
    return labels


def _shares_or_cases(rule: Any) -> dict[Any, str]:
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
        return None if capacity is None else (int(capacity), int(capacity))
    values = capacity.parts_on(clock)
    return None if None in values else (int(min(values)), int(max(values)))
