"""A model as a graph: who can go where, and whose room they take. It makes no judgement; the checks do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import repeat
from typing import Any

from simkit.components import Component, Resource
from simkit.routing import Itinerary, Route, ends
from simkit.values import Kind, outcomes


class Network:
    """Each component is asked about itself once. A table of a feature holds only the components that have it."""

    def __init__(
        self,
        named: Iterable[Component],
        routes: dict[Component, Route],
        inlets: Iterable[Component],
        resources: Iterable[Resource],
    ) -> None:
        self.routes, self.inlets = dict(routes), dict.fromkeys(inlets)
        self.branching: dict[Component, Route] = {}
        """The routes that are more than one component."""
        self.itineraries: dict[Itinerary, list[Component]] = {}
        """The components that each is the route of."""
        for component, route in routes.items():
            if route.to or not isinstance(route.rule, Component):
                self.branching[component] = route
                for end in route.ends:
                    if isinstance(end, Itinerary):
                        self.itineraries.setdefault(end, []).append(component)
        known = dict.fromkeys(named)
        for itinerary in self.itineraries:
            known.update(dict.fromkeys(_stops(itinerary)))
        self._survey(known, resources)

        self.steps: dict[Component, dict[Itinerary, list[tuple[Any, int]]]] = defaultdict(dict)
        """The (key, step) pairs of each Itinerary that can be taken from each component."""
        self.unfinished: list[tuple[Itinerary, Any, Component]] = []
        """Lists that end where their entities have no way on."""
        for itinerary in self.itineraries:
            self._place_steps(itinerary)
        self._link()
        if self.passes:
            self._pass_gates_back()
        self.loops = self.in_loops(self.components)

    def _survey(self, known: dict[Component, None], added: Iterable[Resource]) -> None:
        """Note what the known components say of themselves, and likewise those that their side links lead to."""
        self.components = list(known)
        self.sources: list[Component] = []
        self.places: dict[Component, Any] = {}
        self.values: dict[Component, dict[str, tuple[Any, Kind]]] = {}
        self.gates: dict[Component, tuple[Component, Mapping[Resource, int]]] = {}
        """What entering each component takes: a place in its door, and the resources seized up to there."""
        self.assigns: dict[Component, Mapping[str, Any]] = {}
        self.side_links: dict[Component, dict[str, Component]] = {}
        self.units: dict[Component, Mapping[Resource, int]] = {}
        """The resources that each takes or gives back."""
        self.passes: dict[Component, Component] = {}
        """Where a Path or its like leads, if its entities have their place there before they set off."""
        self.junctions: dict[Component, None] = {}
        """The others that hold nobody."""
        resources: dict[Resource, Any] = {}
        for component in self.components:
            self.places[component] = component.places()
            self.values[component] = component.values()
            self.gates[component] = component, component.takes()
            if component.role == "source":
                self.sources.append(component)
            if attributes := component.assigns():
                self.assigns[component] = attributes
            if units := component.resources():
                self.units[component] = units
                resources.update(units)
            if component.holds_nobody():
                if (route := self.routes.get(component)) and isinstance(route.rule, Component):
                    self.passes[component] = route.rule
                else:
                    self.junctions[component] = None
            if links := component.side_links():
                self.side_links[component] = links
                for target in links.values():
                    if target not in known:
                        known[target] = None
                        self.components.append(target)
        self.sources += self.inlets
        self.resources = list(resources | dict.fromkeys(added))

    def _link(self) -> None:
        self.targets: dict[Component, list[Component]] = {}
        """Where each one's route can lead."""
        self.after: dict[Component, list[Component]] = {}
        """Its targets, and where its side links lead."""
        self.before: dict[Component, list[Component]] = {each: [] for each in self.components}
        self._outlets: set[Component] = set()
        for component in self.components:
            if component in self.branching:
                found = self._ends_of(component)
                targets = _components(found)
                if len(targets) < len(found) and any(end is None for end in found):
                    self._outlets.add(component)
            else:
                targets = [self.routes[component].rule] if component in self.routes else []
            self.targets[component] = targets
            if component in self.side_links:
                targets = _components([*targets, *self.side_links[component].values()])
            self.after[component] = targets
            for target in targets:
                self.before[target].append(component)

    def _pass_gates_back(self) -> None:
        """Give each component that passes its entities on the gate at the far end, with what it takes itself."""
        unsettled = dict(self.passes)
        for component in self.passes:
            chain = []
            while component in unsettled:
                chain.append((component, self.gates[component][1]))
                component = unsettled.pop(component)
            door, claims = self.gates[component]
            for step, own in reversed(chain):
                if own:
                    claims = {each: own.get(each, 0) + claims.get(each, 0) for each in (*own, *claims)}
                self.gates[step] = door, claims

    def has(self, *classes: type) -> bool:
        """Whether any component is of one of these classes."""
        return any(map(isinstance, self.components, repeat(classes)))

    def is_outlet(self, component: Component) -> bool:
        """Whether the user's code may take entities from it."""
        return component in self._outlets

    def is_always_open(self, component: Component | None) -> bool:
        if component is None:
            return False
        door, claims = self.gates[component]
        return self.places[door] is None and not claims

    def in_loops(self, among: Collection[Component]) -> set[Component]:
        """The components on or between loops that pass only through those that they are `among`."""
        left = set(among)
        for ahead, behind in ((self.after, self.before), (self.before, self.after)):
            fed, loose = {}, []
            for component in left:
                fed[component] = count = len(left.intersection(behind[component]))
                if not count:
                    loose.append(component)
            for component in loose:
                for other in ahead[component]:
                    if other in fed:
                        fed[other] -= 1
                        if not fed[other]:
                            loose.append(other)
            left.difference_update(loose)
            if not left:
                break
        return left

    def rules_of(self, component: Component) -> list[Any]:
        """Its route's rule first, then the links in `to`, then each Itinerary step that it can take."""
        route = self.routes.get(component)
        return [route.rule, *route.to, *self._steps_from(component)] if route else []

    def _steps_from(self, component: Component) -> list[Any]:
        if not (steps := self.steps.get(component)):
            return []
        return [itinerary.steps[key][step] for itinerary, pairs in steps.items() for key, step in pairs]

    def _ends_of(self, component: Component) -> list[Any]:
        found = list(self.routes[component].ends)
        for rule in self._steps_from(component):
            found += ends(rule)
        return found

    def _place_steps(self, itinerary: Itinerary) -> None:
        users, attribute = set(self.itineraries[itinerary]), itinerary.attribute

        @cache
        def onward(component: Component) -> list[Component]:
            """Where an entity can go without taking a step of this Itinerary."""
            found = self.routes[component].ends if component in self.routes else []
            stops = [
                each for end in found if isinstance(end, Itinerary) and end is not itinerary for each in _stops(end)
            ]
            return _components([*found, *self.side_links.get(component, {}).values(), *stops])

        def is_way_out(component: Component) -> bool:
            return component.role == "exit" or (component in self.branching and None in self.routes[component].ends)

        reassigned = any(attribute in given and each.role != "source" for each, given in self.assigns.items())
        keys_from = {each: None if reassigned else self._given(each, attribute) for each in self.sources}
        for key, rules in itinerary.steps.items():
            starts = [each for each, keys in keys_from.items() if not keys or key in keys]
            starts = starts or self.sources
            for step, rule in enumerate(rules):
                askers = [each for each in reach(starts, onward) if each in users]
                starts = _components(ends(rule))
                # Where several might take a step, none takes it to itself.
                for asker in [each for each in askers if each not in starts] or askers:
                    self.steps[asker].setdefault(itinerary, []).append((key, step))
            for last in starts:
                if not any(map(is_way_out, reach([last], onward))):
                    self.unfinished.append((itinerary, key, last))

    def _given(self, source: Component, attribute: str) -> set[Any] | None:
        """The values that a source gives an attribute, where they are known."""
        given = self.assigns.get(source, {})
        return outcomes(given[attribute]) if attribute in given else None


def reach(starts: Iterable[Any], onward: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """The starts and all that can be reached from them, each once, nearest first."""
    found = list(seen := dict.fromkeys(starts))
    for each in found:
        yield each
        for other in onward(each):
            if other not in seen:
                seen[other] = None
                found.append(other)


def _components(found: Iterable[Any]) -> list[Component]:
    return list({each: None for each in found if isinstance(each, Component)})


def _stops(itinerary: Itinerary) -> list[Component]:
    return _components([end for rules in itinerary.steps.values() for rule in rules for end in ends(rule)])
