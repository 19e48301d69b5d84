"""A model as a graph: who can go where, and whose room they take. It makes no judgement; the checks do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache, cached_property
from itertools import chain, count
from typing import Any, cast

from simkit.blueprint import LinkKind
from simkit.components import Arrivals, Component, Initial, Resource, Stock
from simkit.components.base import Named
from simkit.components.needs import resources_in
from simkit.graphs import reach
from simkit.routing import After, Itinerary, OpenChoice, Route, Shortest, choices_in, ends, ends_at_once
from simkit.values import ValueKind, is_constant, outcomes

_SIDE_ARGUMENTS = {"renege": "renege_to", "closed": "when_closed"}


class Network:
    """Each component is asked about itself once. A table of a feature holds only the components that have it."""

    def __init__(
        self,
        named: Iterable[Component],
        routes: dict[Component, Route],
        inlets: Iterable[Component],
        added: Iterable[Resource | Stock],
    ) -> None:
        self.routes, self.inlets = dict(routes), dict.fromkeys(inlets)
        self.branching = {
            each: route for each, route in routes.items() if route.to or not isinstance(route.rule, Component)
        }
        """The routes that are more than one component."""
        self.itineraries: dict[Itinerary, list[Component]] = {}
        """The components that each is the route of."""
        for component, route in self.branching.items():
            for end in route.ends:
                if isinstance(end, Itinerary):
                    self.itineraries.setdefault(end, []).append(component)
        self._survey([*named, *(stop for each in self.itineraries for stop in _stops(each))], list(added))
        self.steps: dict[Component, dict[Itinerary, list[tuple[Any, int]]]] = defaultdict(dict)
        """The (key, step) pairs of each Itinerary that can be taken from each component."""
        self.unfinished: list[tuple[Itinerary, Any, Component]] = []
        """Lists that end where their entities have no way on."""
        for itinerary in self.itineraries:
            self._place_steps(itinerary)
        self._link()
        self._pass_gates_back()
        index = self.index = dict(zip(self.components, count()))
        # A loop needs a link back to something that was named earlier.
        goes_back = [each for each, targets in self.after.items() for target in targets if index[target] <= index[each]]
        self.loops = self.in_loops(self.components) if goes_back else set()

    def _survey(self, named: list[Component], added: list[Resource | Stock]) -> None:
        self.places: dict[Component, Any] = {}
        self.values: dict[Component, dict[str, tuple[Any, ValueKind]]] = {}
        self.drawn: list[tuple[Named, str, Any, ValueKind]] = []
        """Every value and routing rule in the model, after its component and its name there, and before its kind."""
        self.gates: dict[Component, tuple[Component, Mapping[Resource, int]]] = {}
        """What entering each component takes: a place in its destination, and the units surely needed up to there."""
        self.assigns: dict[Component, Mapping[str, Any]] = {}
        self.side_routes: dict[Component, dict[LinkKind, Route]] = {}
        self.units: dict[Component, list[Resource]] = {}
        """The resources that each may take or give back."""
        self.initial: dict[Component, Initial] = {}
        self.consumed: dict[Component, list[Component]] = {}
        """The Queues that parts are taken from, each with the Processes that take them."""
        self.produced: dict[Component, list[Component]] = {}
        """The Queues that new entities are made into, each with the Processes that make them."""
        self.stocks: dict[Stock, list[Component]] = {}
        """Each Stock, with the Processes that consume or produce it."""
        self._asking_more: set[Component] = set()
        self.passes: dict[Component, Component] = {}
        """Where a Path or its like leads, if its entities have their place there before they set off."""
        self.junctions: dict[Component, None] = {}
        """The others that hold nobody."""
        self.components: list[Component] = list(reach(named, self._ask))
        own = [each for each in added if isinstance(each, Resource)]
        self.resources = list(dict.fromkeys(chain(*self.units.values(), own)))
        self.stocks |= {each: [] for each in added if isinstance(each, Stock) and each not in self.stocks}
        for supply in (*self.resources, *self.stocks):
            for name, (value, kind) in supply.values().items():
                self.drawn.append((supply, name, value, kind))
        sources = [each for each in self.components if each.role == "source"]
        self.arrivals = {each: cast(Arrivals, each) for each in sources if each.predictable}
        self.sources = dict.fromkeys([*sources, *self.inlets, *self.initial, *self.produced])
        """Where entities come into the model."""

    def _ask(self, component: Component) -> list[Component]:
        """Note what a component says of itself, and return the others that it names."""
        self.places[component], self.gates[component] = component.places(), (component, component.takes())
        values = self.values[component] = component.values()
        for name, (value, kind) in values.items():
            self.drawn.append((component, name, value, kind))
        if attributes := component.assigns():
            self.assigns[component] = attributes
            self.drawn += [(component, f"attribute {name}", value, "any") for name, value in attributes.items()]
        if initial := component.starts_with():
            self.initial[component] = initial
            for name, (value, kind) in initial.values().items():
                self.drawn.append((component, f"initial {name}", value, kind))
        always, requests = component.resources(), component.requests()
        if always or requests:
            self.units[component] = [*dict.fromkeys(chain(always, *[resources_in(needs) for _, needs in requests]))]
        if component.may_ask_more():
            self._asking_more.add(component)
        if component.holds_nobody():
            if (route := self.routes.get(component)) and isinstance(route.rule, Component):
                self.passes[component] = route.rule
            else:
                self.junctions[component] = None
        named = []
        if routes := component.side_routes():
            self.side_routes[component] = routes
            named = self._aside(component)
        consumes, produces = component.supplies()
        if consumes or produces:
            named += self._note_supplies(component, consumes, self.consumed)
            named += self._note_supplies(component, produces, self.produced)
        return named

    def _note_supplies(
        self, user: Component, supplies: Iterable[Any], queues: dict[Any, list[Component]]
    ) -> list[Component]:
        for supply in supplies:
            (self.stocks if isinstance(supply, Stock) else queues).setdefault(supply, []).append(user)
        return _components(supplies)

    def _aside(self, component: Component) -> list[Component]:
        return _components(end for route in self.side_routes.get(component, {}).values() for end in route.ends)

    def _link(self) -> None:
        self.targets: dict[Component, list[Component]] = {}
        """Where each one's route can lead."""
        self.after: dict[Component, list[Component]] = {}
        """Its targets, and where its side routes lead."""
        self.before: dict[Component, list[Component]] = {each: [] for each in self.components}
        self.links: dict[Component, list[tuple[LinkKind, Component]]] = {}
        """Each way on from each one, after its kind."""
        self.choices: dict[Component, list[OpenChoice | After]] = {}
        """The open choices and Afters in each one's route."""
        self._outlets: set[Component] = set()
        for component in self.components:
            links: list[tuple[LinkKind, Component]]
            if component in self.branching:
                targets, links = self._branches_of(component)
            elif route := self.routes.get(component):
                targets, links = [route.rule], [("route", route.rule)]
            else:
                targets, links = [], []
            self.targets[component] = targets
            if component in self.side_routes:
                for kind, route in self.side_routes[component].items():
                    links += [(kind, end) for end in _components(route.ends)]
                    self.drawn.append((component, _SIDE_ARGUMENTS[kind], route.rule, "any"))
                targets = _components(target for _, target in links)
            self.after[component], self.links[component] = targets, links
            for target in targets:
                self.before[target].append(component)

    def _branches_of(self, component: Component) -> tuple[list[Component], list[tuple[LinkKind, Component]]]:
        """The targets and the links of a route that is more than one component."""
        rules = self.rules_of(component)
        self.drawn += [(component, "route", rule, "any") for rule in rules if not is_constant(rule)]
        found = self.routes[component].ends + [end for rule in rules[1:] for end in ends(rule)]
        if None in found:
            self._outlets.add(component)
        targets, choices = _components(found), choices_in(rules)
        self.choices[component] = choices
        if not (afters := [each for each in choices if isinstance(each, After)]):
            return targets, [("route", target) for target in targets]
        self.drawn += [(component, "After", after.wait, "patience") for after in afters]
        links: list[tuple[LinkKind, Component]] = [
            ("route", end) for end in _components(chain(*map(ends_at_once, rules)))
        ]
        return targets, links + [("overflow", end) for end in _components(chain(*map(ends, afters)))]

    def _pass_gates_back(self) -> None:
        """Give each component that passes its entities on the gate at the far end, with what it takes itself."""
        unsettled = dict(self.passes)
        for component in self.passes:
            steps = []
            while component in unsettled:
                steps.append((component, self.gates[component][1]))
                component = unsettled.pop(component)
            destination, claims = self.gates[component]
            for step, own in reversed(steps):
                if self.passes[step] in self._asking_more:
                    self._asking_more.add(step)
                if own:
                    claims = {each: own.get(each, 0) + claims.get(each, 0) for each in (*own, *claims)}
                self.gates[step] = destination, claims

    @cached_property
    def switching(self) -> list[Shortest]:
        """The rules whose entities change lanes."""
        aside = choices_in(route.rule for routes in self.side_routes.values() for route in routes.values())
        found = chain(*self.choices.values(), aside)
        return list({each: None for each in found if isinstance(each, Shortest) and each.switch})

    @cached_property
    def feeders(self) -> set[Component]:
        """The components from which entities can reach no Exit or get(), but only a Queue that is consumed."""
        ways_out = [each for each in self.components if each.role == "exit" or each in self._outlets]
        return set(reach(self.consumed, self.before.__getitem__)).difference(reach(ways_out, self.before.__getitem__))

    def is_outlet(self, component: Component) -> bool:
        """Whether the user's code may take entities from it."""
        return component in self._outlets

    def is_always_open(self, component: Component | None) -> bool:
        if component is None:
            return False
        destination, claims = self.gates[component]
        return self.places[destination] is None and not claims and component not in self._asking_more

    def in_loops(self, among: Collection[Component]) -> set[Component]:
        """The components on or between loops that pass only through those that they are `among`."""
        left = set(among)
        for ahead, behind in ((self.after, self.before), (self.before, self.after)):
            fed = {each: len(left.intersection(behind[each])) for each in left}
            loose = [each for each, feeders in fed.items() if not feeders]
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
        route, steps = self.routes[component], self.steps.get(component, {})
        return [route.rule, *route.to, *(each.steps[key][step] for each, pairs in steps.items() for key, step in pairs)]

    def _place_steps(self, itinerary: Itinerary) -> None:
        users, attribute = set(self.itineraries[itinerary]), itinerary.attribute

        @cache
        def onward(component: Component) -> list[Component]:
            """Where an entity can go without taking a step of this Itinerary."""
            found = self.routes[component].ends if component in self.routes else []
            stops = [
                each for end in found if isinstance(end, Itinerary) and end is not itinerary for each in _stops(end)
            ]
            return _components([*found, *self._aside(component), *stops])

        def is_way_out(component: Component) -> bool:
            return (
                component.role == "exit"
                or component in self.consumed
                or (component in self.branching and None in self.routes[component].ends)
            )

        reassigned = any(attribute in given and each.role != "source" for each, given in self.assigns.items())
        keys_from = {each: None if reassigned else self.given(each, attribute) for each in self.sources}
        for key, rules in itinerary.steps.items():
            starts = [each for each, keys in keys_from.items() if not keys or key in keys]
            starts = starts or list(self.sources)
            for step, rule in enumerate(rules):
                askers = [each for each in reach(starts, onward) if each in users]
                starts = _components(ends(rule))
                # Where several might take a step, none takes it to itself.
                for asker in [each for each in askers if each not in starts] or askers:
                    self.steps[asker].setdefault(itinerary, []).append((key, step))
            for last in starts:
                if not any(map(is_way_out, reach([last], onward))):
                    self.unfinished.append((itinerary, key, last))

    def given(self, source: Component, attribute: str) -> set[Any] | None:
        """The values that a source gives an attribute, where they are known."""
        given = self.initial[source].attributes if source in self.initial else self.assigns.get(source, {})
        if source in self.produced or source in self.inlets:
            return None
        return outcomes(given[attribute]) if attribute in given else None


def _components(found: Iterable[Any]) -> list[Component]:
    return [*{each: None for each in found if isinstance(each, Component)}]


def _stops(itinerary: Itinerary) -> list[Component]:
    return _components([end for rules in itinerary.steps.values() for rule in rules for end in ends(rule)])
