"""Where entities go next, in the long run and if nobody had to wait."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.components import Component, Entry, Queue
from simkit.model.load_reading import Outcomes, Reader, is_known, names_in
from simkit.model.load_work import is_station
from simkit.model.network import Network, reach
from simkit.routing import FirstOpen, Itinerary, OpenChoice, RoundRobin, ends
from simkit.values import Attribute, By, leaves

Steps = frozenset[tuple[Itinerary, int]]
"""How many steps of each Itinerary have been taken."""


class Routes:
    """The routes of a network. It notes which links share entities, and where some may be turned away."""

    def __init__(self, network: Network) -> None:
        self._network = network
        working = filter(is_station, network.components)
        self._leads_to_work = set(reach(working, network.before.__getitem__))
        self._choices: dict[OpenChoice, list[Component]] = {}
        self.shared: dict[OpenChoice, list[Component]] = {}
        """The links of each rule whose split depends on which of them is open."""
        self.overflowing: dict[Component, None] = {}
        """The components that turn entities away when they are full."""

    def onward(
        self, component: Component, way: Any, attributes: Mapping[str, Any], steps: Steps, in_step: bool, reader: Reader
    ) -> Iterator[tuple[float, Component, Steps]]:
        """Each component that comes next by this `way` out, after its share."""
        diversion = component.side_links().get("closed")
        for share, rule, taken in self._decided(component, way, attributes, steps, in_step, reader):
            if diversion and rule is not None and all(_is_closed(each, self._network, reader) for each in ends(rule)):
                rule = diversion
            for part, target in self._chosen(rule, in_step, reader) if isinstance(rule, OpenChoice) else [(1, rule)]:
                if target is not None:
                    yield share * part, target, taken
        if (fallback := component.side_links().get("renege")) in self._leads_to_work:
            assert fallback is not None
            yield reader.guess(f"how many give up in {component.name!r} is not known"), fallback, steps

    def sorts_by(self, component: Component) -> set[str]:
        """The attributes that its route may look at."""
        itineraries = self._network.steps[component]
        rules = [rule for each in itineraries for rules in each.steps.values() for rule in rules]
        rules.append(self._network.routes[component].rule)
        return names_in(rules, By | Attribute) | {each.attribute for each in itineraries}

    def _decided(
        self, component: Component, way: Any, attributes: Mapping[str, Any], steps: Steps, in_step: bool, reader: Reader
    ) -> Iterator[tuple[float, Any, Steps]]:
        route = self._network.routes[component]
        for share, leaf in reader.outcomes(way, attributes, in_step):
            after = steps
            if isinstance(leaf, Itinerary):
                step = dict(steps).get(leaf, 0)
                after = frozenset((dict(steps) | {leaf: step + 1}).items())
                lists = reader.cases((leaf.attribute,), leaf.steps, attributes, [])
                rules = [(part, each[step]) for part, each in lists if step < len(each)]
                links = [
                    (part * p, link) for part, rule in rules for p, link in reader.outcomes(rule, attributes, in_step)
                ]
            elif isinstance(leaf, Component | OpenChoice | None):
                links = [(1.0, leaf)]
            else:
                named = [each for each in route.to if is_known(leaf) and getattr(each, "name", None) == leaf]
                links = reader.guess_among(
                    named or route.to, f"the route out of {component.name!r} is decided in the run"
                )
            yield from ((share * part, link, after) for part, link in links)

    def _chosen(self, rule: OpenChoice, in_step: bool, reader: Reader) -> Outcomes:
        if isinstance(rule, RoundRobin) and not in_step and all(map(self._is_always_open, rule.links)):
            return [(1 / len(rule.links), link) for link in rule.links]
        if rule not in self._choices:
            self._choices[rule] = self._candidates(rule)
        links = self._choices[rule]
        if len(links) > 1:
            self.shared[rule] = links
        return list(zip(reader.guesses.split(len(links), by_what_is_open=True), links, strict=True))

    def _candidates(self, rule: OpenChoice) -> list[Any]:
        """The links that the load is offered to. Those who are turned away were still offered to the others."""
        links = list(dict.fromkeys(ends(rule)))
        if isinstance(rule, FirstOpen):
            last = next((place for place, link in enumerate(rule.links) if self._is_always_open(link)), len(links))
            links = list(dict.fromkeys(end for link in rule.links[: last + 1] for end in ends(link)))
            working = [link for link in links if link in self._leads_to_work]
            if links[0] in working and working != links:
                self.overflowing |= dict.fromkeys(working)
                return working
        return links

    def _is_always_open(self, link: Any) -> bool:
        return isinstance(link, Component) and self._network.is_always_open(link)


def gatekeepers(network: Network) -> Iterator[Any]:
    """The capacities that decide whether a Queue's `when_closed` is in use."""
    for queue in network.components:
        for target in network.targets[queue] if "closed" in queue.side_links() else ():
            door, claims = network.gates[target]
            yield from (each.places() for each in (door, *claims))


def blocking_lines(network: Network) -> Iterator[tuple[Component, list[Component]]]:
    """Each line whose first entity can hold up others bound elsewhere, with what that one may be waiting for."""
    for line in network.components:
        if isinstance(line, Queue | Entry):
            route = network.routes[line]
            rules = [*leaves(route.rule), *route.to]
            rules += [
                leaf
                for itinerary, pairs in network.steps[line].items()
                for key, step in pairs
                for leaf in leaves(itinerary.steps[key][step])
            ]
            ways = {frozenset(ends(rule)) for rule in rules if isinstance(rule, Component | OpenChoice)}
            can_shut = {each for way in ways if not any(map(network.is_always_open, way)) for each in way}
            if len(ways) > 1 and can_shut and not line.holds_nobody():
                yield line, [each for each in network.targets[line] if each in can_shut]


def _is_closed(target: Component | None, network: Network, reader: Reader) -> bool:
    if target is None:
        return False
    door, claims = network.gates[target]
    wanted = [(door, 1), *claims.items()]
    return any((places := reader.at(each.places())) is not None and places < units for each, units in wanted)
