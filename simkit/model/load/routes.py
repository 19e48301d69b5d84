"""Where entities go next, in the long run and if nobody had to wait."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.components import Component
from simkit.graphs import reach
from simkit.model.load.subjects import is_station, names_in
from simkit.model.network import Network
from simkit.routing import FirstOpen, Itinerary, OpenChoice, RoundRobin, ends
from simkit.values import Attribute, By, leaves
from simkit.values.reading import Outcomes, Reader, is_known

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
        self, component: Component, way: Any, steps: Steps, reader: Reader
    ) -> Iterator[tuple[float, Component, Steps]]:
        """Each component that comes next by this `way` out, after its share."""
        network, aside = self._network, self._network.side_routes.get(component, {})
        for share, rule, taken in self._decided(component, way, steps, reader):
            closed = "closed" in aside and all(_is_closed(each, network, reader) for each in ends(rule))
            for part, link in reader.outcomes(aside["closed"].rule) if closed else [(1.0, rule)]:
                for inner, target in self._chosen(link, reader):
                    yield from [(share * part * inner, target, taken)] * (target is not None)
        for fallback in filter(self._leads_to_work.__contains__, aside["renege"].ends) if "renege" in aside else ():
            yield reader.guess(f"how many give up in {component.name!r} is not known"), fallback, steps

    def sorts_by(self, component: Component) -> set[str]:
        """The attributes that its route may look at."""
        itineraries = self._network.steps.get(component, ())
        return names_in(self._network.rules_of(component), By | Attribute) | {each.attribute for each in itineraries}

    def _decided(
        self, component: Component, way: Any, steps: Steps, reader: Reader
    ) -> Iterator[tuple[float, Any, Steps]]:
        to = self._network.routes[component].to
        for share, leaf in reader.outcomes(way):
            after, links = steps, [(1.0, leaf)]
            if isinstance(leaf, Itinerary):
                step = dict(steps).get(leaf, 0)
                after = frozenset((dict(steps) | {leaf: step + 1}).items())
                lists = [
                    (part, each) for part, each in reader.cases((leaf.attribute,), leaf.steps, []) if step < len(each)
                ]
                links = [(part * inner, link) for part, each in lists for inner, link in reader.outcomes(each[step])]
            elif not isinstance(leaf, Component | OpenChoice | None):
                named = [each for each in to if is_known(leaf) and getattr(each, "name", None) == leaf]
                links = reader.guess_among(named or to, f"the route out of {component.name!r} is decided in the run")
            yield from ((share * part, link, after) for part, link in links)

    def _chosen(self, rule: Any, reader: Reader) -> Outcomes:
        if not isinstance(rule, OpenChoice):
            return [(1.0, rule)]
        if isinstance(rule, RoundRobin) and not reader.in_step and all(map(self._is_always_open, rule.links)):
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
    for queue, routes in network.side_routes.items():
        for target in network.targets[queue] if "closed" in routes else ():
            destination, claims = network.gates[target]
            yield from (each.places() for each in (destination, *claims))


def blocking_lines(network: Network) -> Iterator[tuple[Component, list[Component]]]:
    """Each line whose first entity can hold up others bound elsewhere, with what that one may be waiting for."""
    for line in network.branching:
        rules = [leaf for rule in network.rules_of(line) for leaf in leaves(rule)]
        ways = {frozenset(ends(rule)) for rule in rules if isinstance(rule, Component | OpenChoice)}
        can_shut = {each for way in ways if not any(map(network.is_always_open, way)) for each in way}
        if len(ways) > 1 and can_shut and line.is_single_file():
            yield line, [each for each in network.targets[line] if each in can_shut]


def _is_closed(target: Component | None, network: Network, reader: Reader) -> bool:
    if target is None:
        return False
    destination, claims = network.gates[target]
    wanted = [(destination, 1), *claims.items()]
    return any((places := reader.at(each.places())) is not None and places < units for each, units in wanted)
