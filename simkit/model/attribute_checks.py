"""Checks that each By, Attribute and Itinerary finds what it looks for, by following each kind of entity."""

from __future__ import annotations

import dis
from collections.abc import Iterator
from itertools import islice
from typing import Any

import pandas as pd

from simkit.clock import Clock
from simkit.components import Arrivals, Component, Join
from simkit.engine.rules import Branches, Itinerary, attributes_named_in, ends
from simkit.errors import ModelError
from simkit.model.network import Network, reach
from simkit.values import Attribute, By, Choice, Cycle, Distribution, Schedule, is_constant, outcomes, walk
from simkit.values.base import brief
from simkit.values.scipy_stats import is_scipy

ANY: Any = object()
"""A value that cannot be known before the run."""
Kind = frozenset[tuple[str, Any]]
"""The attributes of a kind of entity. Only kinds that surely occur are followed, so no sound model is refused."""
MOST_STATES, MOST_VALUES = 5000, 200
_WITHOUT_ENTITY = ("gap", "at_once", "failures after", "failures repair")


def attribute_problems(
    network: Network, clock: Clock, duration: float, backgrounds: list[Any]
) -> Iterator[tuple[Component, str]]:
    follower = _Follower(network, clock, duration)
    if follower.wanted and not any(map(may_set_attributes, backgrounds)):
        bare: Kind = frozenset()
        starts = [(each, bare) for each in network.components if isinstance(each, Arrivals)]
        list(islice(reach(starts, follower.onward), MOST_STATES))
    yield from follower.found


class _Follower:
    def __init__(self, network: Network, clock: Clock, duration: float) -> None:
        self._network, self._clock, self._duration = network, clock, duration
        self.found: dict[tuple[Component, str], None] = {}
        self._keys = {itinerary.attribute for itinerary in network.itineraries}
        """The attributes whose values matter. Of the rest that are wanted, it is enough to know who has them."""
        self.wanted = set(self._keys)
        self._unknowable = set(filter(self._may_set_any, network.components))
        self._in_step: str | None = None
        for component in network.components:
            for value in self._values_of(component):
                self.wanted.update(attributes_named_in(value))
                self._keys.update(name for each in walk(value) if isinstance(each, By) for name in each.attributes)
            for name, (value, _) in component.values().items():
                if name in _WITHOUT_ENTITY and any(attributes_named_in(value)):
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
        return [] if component in self._unknowable else states

    def _values_of(self, component: Component) -> list[Any]:
        route = self._network.routes.get(component)
        return [
            *(value for value, _ in component.values().values()),
            *component.assigns().values(),
            route and route.rule,
        ]

    def _may_set_any(self, component: Component) -> bool:
        """A user's function may set any attribute, and a Join merges those of its branches."""
        parts = [each for value in self._values_of(component) for each in walk(value)]
        functions = [each for each in parts if callable(each) and not is_scipy(each)]
        return (
            isinstance(component, Join)
            or bool(getattr(component, "work", None))
            or any(map(may_set_attributes, functions))
        )

    def _after_assigning(self, component: Component, attributes: dict[str, Any]) -> list[dict[str, Any]]:
        kinds = [attributes]
        if isinstance(component, Arrivals) and (columns := [c for c in component.columns() if c in self.wanted]):
            rows = pd.DataFrame({name: component.column(name) for name in columns if name in self._keys})
            try:
                rows = rows[component.moments(self._clock) < self._duration].drop_duplicates() if len(rows) else rows
            except (TypeError, ModelError):  # cells that cannot be compared, or times that are reported elsewhere
                rows = rows[:0]
            known = rows.to_dict("records") if 0 < len(rows) <= MOST_VALUES else [{}]
            kinds = [dict.fromkeys(columns, ANY) | row for row in known]
        for name, value in component.assigns().items():
            given = [(kind, self._results(value, kind, f"attribute {name}")) for kind in kinds]
            if name in self._keys and not self._may_keep_step(name, value):
                kinds = [{**kind, name: result} for kind, results in given for result in results][:MOST_VALUES]
            elif name in self.wanted:
                kinds = [{**kind, name: ANY} for kind in kinds]
        return kinds

    def _may_keep_step(self, name: str, value: Any) -> bool:
        """Whether it is a second attribute by turns or by the time, whose pairs with the first may not all occur."""
        if any(isinstance(each, Cycle | Schedule) for each in walk(value)):
            self._in_step = self._in_step or name
            return name != self._in_step
        return False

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
        patience, _ = component.values().get("patience", (None, None))
        patiences = self._branches(patience, attributes, "patience", surely=True)
        if isinstance(patience, Distribution) or any(each is not None for each in patiences):
            rules.append(component.side_links()["renege"])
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


def may_set_attributes(function: Any) -> bool:
    """Whether a user's function assigns to an item, as `entity["x"] = 1` does. What has no code to look at may."""
    code = getattr(function, "__code__", None)
    return code is None or any(each.opname == "STORE_SUBSCR" for each in dis.get_instructions(code))
