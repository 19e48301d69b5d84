"""A model as a graph: who can go where, and whose room they take. It makes no judgement; the checks do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from simkit.components import Component, Resource
from simkit.engine.rules import Itinerary, Route, ends
from simkit.values import outcomes


class Network:
    def __init__(
        self, named: list[Component], routes: dict[Component, Route], inlets: list[Component], resources: list[Resource]
    ) -> None:
        self.routes, self.inlets = dict(routes), inlets
        self.itineraries: dict[Itinerary, list[Component]] = defaultdict(list)
        """The components that each is the route of."""
        self._direct: dict[Component, list[Any]] = defaultdict(list)
        for component, route in routes.items():
            for end in (end for rule in (route.rule, *route.to) for end in ends(rule)):
                if isinstance(end, Itinerary):
                    self.itineraries[end].append(component)
                else:
                    self._direct[component].append(end)
        listed = [each for itinerary in self.itineraries for each in _stops(itinerary)]
        self.components = list(reach([*named, *listed], lambda each: each.side_links().values()))
        self.resources: list[Resource] = list(
            dict.fromkeys([*(each for c in self.components for each in c.resources()), *resources])
        )
        self.sources = [*(each for each in self.components if each.role == "source"), *inlets]

        self.steps: dict[Component, dict[Itinerary, list[tuple[Any, int]]]] = defaultdict(dict)
        """The (key, step) pairs of each Itinerary that can be taken from each component."""
        self.unfinished: list[tuple[Itinerary, Any, Component]] = []
        """Lists that end where their entities have no way on."""
        for itinerary in self.itineraries:
            self._place_steps(itinerary)
        self.ends = {each: self._ends_of(each) for each in self.components}
        """All that a component's route comes down to, sound or not."""
        self.targets = {each: _components(found) for each, found in self.ends.items()}
        self.after = {each: _components([*self.targets[each], *each.side_links().values()]) for each in self.components}
        self.before: dict[Component, list[Component]] = {each: [] for each in self.components}
        for component, targets in self.after.items():
            for target in targets:
                self.before[target].append(component)

    def is_outlet(self, component: Component) -> bool:
        """Whether the user's code may take entities from it."""
        return any(end is None for end in self.ends[component])

    def passes_to(self, component: Component) -> Component | None:
        """Where a Path or its like leads, if its entities have their place there before they set off."""
        route = self.routes.get(component)
        return route.rule if route and component.holds_nobody() and isinstance(route.rule, Component) else None

    @cached_property
    def gates(self) -> dict[Component, tuple[Component, Counter[Resource]]]:
        """What entering each component takes: a place in its door, and the resources seized up to there."""
        gates: dict[Component, tuple[Component, Counter[Resource]]] = {}
        for component in self.components:
            chain: dict[Component, None] = {}
            while component not in gates and component not in chain and (onward := self.passes_to(component)):
                chain[component], component = None, onward
            door, claims = gates.setdefault(component, (component, Counter(component.takes())))
            for step in reversed(chain):
                claims = Counter(step.takes()) + claims
                gates[step] = door, claims
        return gates

    def is_always_open(self, component: Component | None) -> bool:
        return component is not None and self.gates[component][0].places() is None and not self.gates[component][1]

    def in_loops(self, counts: Callable[[Component], bool] = lambda each: True) -> set[Component]:
        """The components on or between loops that pass only through those that count."""
        left = set(filter(counts, self.components))
        for ahead, behind in ((self.after, self.before), (self.before, self.after)):
            fed = {each: sum(other in left for other in behind[each]) for each in left}
            loose = [each for each in left if not fed[each]]
            while loose:
                left.remove(component := loose.pop())
                for other in ahead[component]:
                    if other in left:
                        fed[other] -= 1
                        if not fed[other]:
                            loose.append(other)
        return left

    def rules_of(self, component: Component) -> list[Any]:
        """Its route's rule first, then the links in `to`, then each Itinerary step that it can take."""
        route, steps = self.routes.get(component), self.steps.get(component, {})
        taken = [itinerary.steps[key][step] for itinerary, pairs in steps.items() for key, step in pairs]
        return [route.rule, *route.to, *taken] if route else []

    def _ends_of(self, component: Component) -> list[Any]:
        return [end for rule in self.rules_of(component) for end in ends(rule) if not isinstance(end, Itinerary)]

    def _place_steps(self, itinerary: Itinerary) -> None:
        users = set(self.itineraries[itinerary])
        others: dict[Component, list[Component]] = defaultdict(list)
        for other, routed in self.itineraries.items():
            for component in routed if other is not itinerary else ():
                others[component] += _stops(other)

        def onward(component: Component) -> list[Component]:
            return _components([*self._direct.get(component, ()), *component.side_links().values(), *others[component]])

        reassigned = any(itinerary.attribute in each.assigns() and each.role != "source" for each in self.components)
        for key, rules in itinerary.steps.items():
            starts = [
                each for each in self.sources if reassigned or key in (_given(each, itinerary.attribute) or [key])
            ]
            starts = starts or self.sources
            for step, rule in enumerate(rules):
                askers = [each for each in reach(starts, onward) if each in users]
                starts = _components(ends(rule))
                # Where several might take a step, none takes it to itself.
                for asker in [each for each in askers if each not in starts] or askers:
                    self.steps[asker].setdefault(itinerary, []).append((key, step))
            for last in starts:
                reached = list(reach([last], onward))
                if not any(each.role == "exit" or None in self._direct.get(each, ()) for each in reached):
                    self.unfinished.append((itinerary, key, last))


def reach(starts: Iterable[Any], onward: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """The starts and all that can be reached from them, each once, nearest first."""
    found = list(seen := dict.fromkeys(starts))
    for each in found:
        yield each
        for other in onward(each):
            if other not in seen:
                seen[other] = None
                found.append(other)


def _given(source: Component, attribute: str) -> set[Any] | None:
    """The values that a source gives an attribute, where they are known."""
    return outcomes(source.assigns()[attribute]) if attribute in source.assigns() else None


def _components(found: Iterable[Any]) -> list[Component]:
    return list(dict.fromkeys(each for each in found if isinstance(each, Component)))


def _stops(itinerary: Itinerary) -> list[Component]:
    return _components(end for rules in itinerary.steps.values() for rule in rules for end in ends(rule))
