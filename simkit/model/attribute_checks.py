"""Checks that each By, Attribute and Itinerary finds what it looks for, by following each kind of entity."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

from simkit.components import Arrivals, Component, Join
from simkit.engine.rules import Branches, Itinerary, ends
from simkit.model.network import Network, reach
from simkit.values import Attribute, By, Choice, Cycle, Schedule, is_constant, outcomes, walk
from simkit.values.base import brief
from simkit.values.scipy_stats import is_scipy

ANY: Any = object()
"""A value that cannot be known before the run."""
Kind = frozenset[tuple[str, Any]]
"""The attributes of a kind of entity. Only kinds that surely occur are followed, so no sound model is refused."""
MOST_STATES, MOST_VALUES = 5000, 200
_WITHOUT_ENTITY = ("gap", "at_once", "failures after", "failures repair")


def attribute_problems(network: Network) -> Iterator[tuple[Component, str]]:
    follower = _Follower(network)
    if follower.wanted:
        bare: Kind = frozenset()
        starts = [(each, bare) for each in network.components if isinstance(each, Arrivals)]
        list(islice(reach(starts, follower.onward), MOST_STATES))
    yield from follower.found


class _Follower:
    def __init__(self, network: Network) -> None:
        self._network = network
        self.found: dict[tuple[Component, str], None] = {}
        self._keys = {itinerary.attribute for itinerary in network.itineraries}
        """The attributes whose values matter. Of the rest that are wanted, it is enough to know who has them."""
        self.wanted = set(self._keys)
        for component in network.components:
            for value in self._values_of(component):
                self.wanted.update(_looks_at(value))
                self._keys.update(name for each in walk(value) if isinstance(each, By) for name in each.attributes)
            for name, (value, _) in component.values().items():
                if name in _WITHOUT_ENTITY and _looks_at(value):
                    self.found[component, f"{name} is drawn for no entity, so it cannot use By or Attribute."] = None

    def onward(self, state: tuple[Component, Kind]) -> list[tuple[Component, Kind]]:
        component, kind = state
        self._component = component
        kinds = self._after_assigning(component, dict(kind))
        for attributes in kinds:
            for name, (value, _) in component.values().items():
                if name not in _WITHOUT_ENTITY:
                    self._branches(value, attributes, name)
        states = [(to, frozenset(each.items())) for each in kinds for to in self._targets(component, each)]
        # A user's function may set any attribute, and a Join merges those of its branches.
        unknown = isinstance(component, Join) or getattr(component, "work", None) or self._calls_user(component)
        return [] if unknown else states

    def _values_of(self, component: Component) -> list[Any]:
        route = self._network.routes.get(component)
        return [
            *(value for value, _ in component.values().values()),
            *component.assigns().values(),
            route and route.rule,
        ]

    def _calls_user(self, component: Component) -> bool:
        # An attribute's own function gives that attribute, whose value is then ANY.
        values = [value for value, _ in component.values().values()]
        return any(callable(each) and not is_scipy(each) for value in values for each in walk(value))

    def _after_assigning(self, component: Component, attributes: dict[str, Any]) -> list[dict[str, Any]]:
        kinds = [attributes]
        if isinstance(component, Arrivals) and (columns := [c for c in component.columns() if c in self.wanted]):
            try:
                rows = component.times[[name for name in columns if name in self._keys]].drop_duplicates()
            except TypeError:
                rows = ()
            few = 0 < len(rows) <= MOST_VALUES
            kinds = [dict.fromkeys(columns, ANY) | row for row in (few and rows.to_dict("records")) or [{}]]
        for name, value in component.assigns().items():
            given = [(kind, self._results(value, kind, f"attribute {name}")) for kind in kinds]
            if name in self._keys:
                kinds = [{**kind, name: result} for kind, results in given for result in results][:MOST_VALUES]
            elif name in self.wanted:
                kinds = [{**kind, name: ANY} for kind in kinds]
        return kinds

    def _results(self, value: Any, attributes: dict[str, Any], use: str) -> list[Any]:
        results: dict[Any, None] = {}
        for leaf in self._branches(value, attributes, use):
            known = {attributes.get(leaf.name, ANY)} if isinstance(leaf, Attribute) else outcomes(leaf)
            results.update(dict.fromkeys(sorted(known, key=repr) if known and len(known) <= MOST_VALUES else [ANY]))
        return list(results) or [ANY]

    def _targets(self, component: Component, attributes: dict[str, Any]) -> list[Component]:
        route = self._network.routes.get(component)
        rules = self._branches(route.rule, attributes, "route", surely=True) if route else []
        for itinerary in [each for each in rules if isinstance(each, Itinerary)]:
            key = self._key((itinerary.attribute,), attributes, "its Itinerary")
            if key is not ANY and key not in itinerary.steps:
                self._report(f"its Itinerary has no list for {itinerary.attribute} {brief(key)}. Add one.")
            # Steps are not counted, so an entity is followed only on its first visit.
            steps = [step for each, step in self._network.steps[component].get(itinerary, ()) if each == key]
            for step in steps[:1]:
                rules += self._branches(itinerary.steps[key][step], attributes, "route", surely=True)
        return [end for rule in rules for end in ends(rule) if isinstance(end, Component)]

    def _branches(self, value: Any, attributes: dict[str, Any], use: str, surely: bool = False) -> list[Any]:
        """The leaves that this kind of entity can come to; with `surely`, only where that is not in doubt."""
        parts: Any
        if isinstance(value, Attribute):
            self._key((value.name,), attributes, f"the Attribute in {use}")
        if isinstance(value, By):
            key = self._key(value.attributes, attributes, f"the By in {use}")
            if key is ANY:
                return [] if surely else [ANY]
            if key not in value.cases and not value.has_default:
                names = " and ".join(value.attributes)
                self._report(f"the By in {use} has no case for {names} {brief(key)}. Add that case, or default=.")
                return []
            parts = [value.cases.get(key, value.default)]
        elif isinstance(value, Choice):
            parts = [each for each, share in value.shares.items() if share]
        elif isinstance(value, Cycle | Schedule):
            # Turns and times may keep step with the attributes, so who comes to which part is in doubt.
            parts = () if surely and not isinstance(value, Branches) and attributes else value.parts()
        else:
            return [value] if is_constant(value) or not surely else []
        return [leaf for part in parts for leaf in self._branches(part, attributes, use, surely)]

    def _key(self, names: tuple[str, ...], attributes: dict[str, Any], user: str) -> Any:
        for name in names:
            if name not in attributes:
                self._report(
                    f"{user} needs the attribute {name!r}, which entities can arrive without. "
                    "Check its spelling, or give it in their Arrivals or an Assign."
                )
        values = tuple(attributes.get(name, ANY) for name in names)
        return ANY if any(each is ANY for each in values) else values if len(names) > 1 else values[0]

    def _report(self, problem: str) -> None:
        self.found[self._component, problem] = None


def _looks_at(value: Any) -> list[str]:
    parts = [each for each in walk(value) if isinstance(each, By | Attribute)]
    return [name for each in parts for name in (each.attributes if isinstance(each, By) else [each.name])]
