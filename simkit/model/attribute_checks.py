"""Checks that each By, Attribute and Itinerary finds what it looks for, by following each kind of entity."""

from __future__ import annotations

from collections import defaultdict
from itertools import compress
from opcode import opmap
from typing import Any

import pandas as pd

from simkit.clock import Clock
from simkit.components import Arrivals, Component, Join
from simkit.errors import ModelError
from simkit.model.network import Network
from simkit.routing import Branches, Itinerary, OpenChoice, ends
from simkit.values import Attribute, By, Choice, Cycle, Distribution, Schedule, is_constant, outcomes, walk
from simkit.values.base import brief
from simkit.values.questions import BRANCHING
from simkit.values.scipy_stats import is_scipy

ANY: Any = object()
"""A value that cannot be known before the run."""
Attributes = dict[Any, Any]
"""A kind of entity: its attributes by name, and under each Itinerary the steps of it that it has taken."""
Kinds = frozenset[int]
"""Kinds of entity, by number. Only kinds that surely occur are followed, so no sound model is refused."""
MOST_STATES, MOST_VALUES = 5000, 200
_WITHOUT_ENTITY = ("gap", "at_once", "failures after", "failures repair")
_PLAIN = (Distribution, int, float, str)
_LOOKING = (*BRANCHING, Attribute)


def attribute_problems(
    network: Network, clock: Clock, duration: float, backgrounds: list[Any]
) -> list[tuple[Component, str]]:
    uses = _Uses(network)
    if not uses.wanted or any(map(may_set_attributes, backgrounds)):
        return uses.problems
    return uses.problems + _Follower(network, uses, clock, duration).follow()


class _Uses:
    """Where a model looks at attributes, and where the user's functions may set them."""

    def __init__(self, network: Network) -> None:
        self.wanted: set[str] = set()
        self.keys: set[str] = set()
        """The attributes whose values matter. Of the rest that are wanted, it is enough to know who has them."""
        self.readers: dict[Component, dict[str, Any]] = {}
        """The values that look at attributes, by the name of their argument."""
        self.setters: set[Component] = set()
        self.problems: list[tuple[Component, str]] = []
        self._noted: dict[int, tuple[bool, bool]] = {}
        for component, values in network.values.items():
            for name, (value, _) in values.items():
                if isinstance(value, _PLAIN) or not self._note(component, value):
                    continue
                if name in _WITHOUT_ENTITY:
                    self.problems.append(
                        (component, f"{name} is drawn for no entity, so it cannot use By or Attribute.")
                    )
                else:
                    self.readers.setdefault(component, {})[name] = value
        for component, attributes in network.assigns.items():
            for value in attributes.values():
                self._note(component, value)
        for component, route in network.branching.items():
            self._note(component, route.rule)
        for itinerary, components in network.itineraries.items():
            self.keys.add(itinerary.attribute)
            for rules in itinerary.steps.values():
                for rule in rules:
                    if not isinstance(rule, Component):
                        self._note(components[0], rule)
        self.wanted |= self.keys

    def _note(self, component: Component, value: Any) -> bool:
        """Whether the value looks at any attribute."""
        if id(value) not in self._noted:  # one value often serves many components
            looks = sets = False
            for each in walk(value):
                if isinstance(each, By):
                    self.keys.update(each.attributes)
                    looks = True
                elif isinstance(each, Attribute):
                    self.wanted.add(each.name)
                    looks = True
                elif callable(each) and not is_scipy(each) and may_set_attributes(each):
                    sets = True
            self._noted[id(value)] = looks, sets
        looks, sets = self._noted[id(value)]
        if sets:
            self.setters.add(component)
        return looks


class _Follower:
    """Takes all the kinds of entity that come to a component together, since most components treat them alike."""

    def __init__(self, network: Network, uses: _Uses, clock: Clock, duration: float) -> None:
        self._network, self._uses, self._clock, self._duration = network, uses, clock, duration
        self._found: dict[tuple[Component, str], None] = {}
        self._kinds: list[Attributes] = []
        self._numbers: dict[frozenset[tuple[Any, Any]], int] = {}
        self._sound: set[tuple[int, Kinds]] = set()
        """The values, by id, that have been found to serve these kinds."""
        self._routes: dict[tuple[int, Kinds], list[tuple[Component, Kinds]]] = {}
        """Likewise the rules, and where they send each."""
        self._in_step: str | None = None

    def follow(self) -> list[tuple[Component, str]]:
        network, uses, states_left = self._network, self._uses, MOST_STATES
        bare = frozenset([self._number({})])
        moves: list[tuple[Component, Kinds]] = [(each, bare) for each in network.sources if isinstance(each, Arrivals)]
        seen: dict[Component, Kinds] = {}
        for component, kinds in moves:
            if component not in seen:
                seen[component] = kinds
            elif kinds := kinds - seen[component]:
                seen[component] |= kinds
            else:
                continue
            if len(kinds) > states_left:
                kinds = frozenset(sorted(kinds)[:states_left])
            self._component = component
            states_left -= len(kinds)
            if component in network.assigns or component.role == "source":
                kinds = self._assigned(component, kinds)
            if component in uses.readers:
                self._read(uses.readers[component], kinds)
            onward = self._moves(component, kinds)
            # A user's function may set any attribute, and a Join merges those of its branches.
            if not (component in uses.setters or isinstance(component, Join) or getattr(component, "work", None)):
                moves += onward
            if not states_left:
                break
        return list(self._found)

    def _number(self, attributes: Attributes) -> int:
        number = self._numbers.setdefault(frozenset(attributes.items()), len(self._kinds))
        if number == len(self._kinds):
            self._kinds.append(attributes)
        return number

    def _read(self, values: dict[str, Any], kinds: Kinds) -> None:
        for name, value in values.items():
            if (id(value), kinds) not in self._sound:
                for kind in kinds:
                    self._branches(value, self._kinds[kind], name)
                if not self._found:
                    self._sound.add((id(value), kinds))

    def _assigned(self, component: Component, kinds: Kinds) -> Kinds:
        return frozenset(
            [self._number(each) for kind in kinds for each in self._after_assigning(component, self._kinds[kind])]
        )

    def _after_assigning(self, component: Component, attributes: Attributes) -> list[Attributes]:
        kinds, wanted, keys = [attributes], self._uses.wanted, self._uses.keys
        if isinstance(component, Arrivals) and (columns := [*filter(wanted.__contains__, component.columns())]):
            rows = pd.DataFrame({name: component.column(name) for name in columns if name in keys})
            try:
                rows = rows[component.moments(self._clock) < self._duration].drop_duplicates() if len(rows) else rows
            except (TypeError, ModelError):  # cells that cannot be compared, or times that are reported elsewhere
                rows = rows[:0]
            known = rows.to_dict("records") if 0 < len(rows) <= MOST_VALUES else [{}]
            kinds = [dict.fromkeys(columns, ANY) | row for row in known]
        for name, value in component.assigns().items():
            use = f"attribute {name}"
            if name in keys and not self._may_keep_step(name, value):
                kinds = [{**kind, name: each} for kind in kinds for each in self._results(value, kind, use)]
                del kinds[MOST_VALUES:]
                continue
            for kind in kinds:
                self._branches(value, kind, use)
            if name in wanted:
                kinds = [{**kind, name: ANY} for kind in kinds]
        return kinds

    def _may_keep_step(self, name: str, value: Any) -> bool:
        """Whether it is a second attribute by turns or by the time, whose pairs with the first may not all occur."""
        for each in walk(value):
            if isinstance(each, (Cycle, Schedule)):
                self._in_step = self._in_step or name
                return name != self._in_step
        return False

    def _results(self, value: Any, attributes: Attributes, use: str) -> list[Any]:
        results: dict[Any, None] = {}
        for leaf in self._branches(value, attributes, use):
            if isinstance(leaf, (str, int)):
                results[leaf] = None
                continue
            known = {attributes.get(leaf.name, ANY)} if isinstance(leaf, Attribute) else outcomes(leaf)
            results.update(dict.fromkeys(sorted(known, key=repr) if known and len(known) <= MOST_VALUES else [ANY]))
        return list(results) or [ANY]

    def _moves(self, component: Component, kinds: Kinds) -> list[tuple[Component, Kinds]]:
        """Where these kinds surely go from a component, and which go to each."""
        network = self._network
        if component in network.branching:
            moves = self._routed(network.branching[component].rule, kinds)
        else:
            moves = [(network.routes[component].rule, kinds)] if component in network.routes else []
        if component in network.side_links and "patience" in network.values[component]:
            patience, _ = network.values[component]["patience"]
            if not isinstance(patience, Distribution):
                kinds = frozenset([kind for kind in kinds if self._runs_out(patience, self._kinds[kind])])
            if kinds:
                return [*moves, (network.side_links[component]["renege"], kinds)]
        return moves

    def _runs_out(self, patience: Any, attributes: Attributes) -> bool:
        found = self._branches(patience, attributes, "patience", surely=True)
        return any(each is not None and is_constant(each) for each in found)

    def _routed(self, rule: Any, kinds: Kinds) -> list[tuple[Component, Kinds]]:
        if (id(rule), kinds) in self._routes:
            return self._routes[id(rule), kinds]
        takers: dict[Any, list[int]] = defaultdict(list)
        for kind in kinds:
            for link in self._branches(rule, self._kinds[kind], "route", surely=True):
                links, taker = self._step(link, kind) if isinstance(link, Itinerary) else ([link], kind)
                for each in links:
                    if isinstance(each, (Component, OpenChoice)):
                        takers[each].append(taker)
        moves = []
        for link, taking in takers.items():
            going = frozenset(taking)
            moves += [(end, going) for end in ends(link) if isinstance(end, Component)]
        if not self._found and not self._network.itineraries:  # whose steps differ from one component to the next
            self._routes[id(rule), kinds] = moves
        return moves

    def _step(self, itinerary: Itinerary, kind: int) -> tuple[list[Any], int]:
        """The links of this kind's next step, and the kind that it is once it has taken that."""
        attributes = self._kinds[kind]
        key, step = self._key((itinerary.attribute,), attributes, "its Itinerary"), attributes.get(itinerary, 0)
        if key is not ANY and key not in itinerary.steps:
            self._report(f"its Itinerary has no list for {itinerary.attribute} {brief(key)}. Add one.")
        if (key, step) not in self._network.steps[self._component].get(itinerary, ()):
            return [], kind
        links = self._branches(itinerary.steps[key][step], attributes, "route", surely=True)
        return links, self._number({**attributes, itinerary: step + 1})

    def _branches(self, value: Any, attributes: Attributes, use: str, surely: bool = False) -> list[Any]:
        """The leaves that this kind of entity can come to; with `surely`, only where that is not in doubt."""
        parts: Any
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
            parts = compress(value.shares, value.shares.values())
        elif isinstance(value, (Cycle, Schedule)):
            # Turns and times may keep step with the attributes, so who comes to which part is in doubt.
            if surely and attributes and not isinstance(value, Branches):
                return []
            parts = value.parts_on(self._clock) if isinstance(value, Schedule) else value.values
        else:
            if isinstance(value, Attribute):
                self._key((value.name,), attributes, f"the Attribute in {use}")
            return [value]
        found = []
        for part in parts:
            found += self._branches(part, attributes, use, surely) if isinstance(part, _LOOKING) else [part]
        return found

    def _key(self, names: tuple[str, ...], attributes: Attributes, user: str) -> Any:
        values, known = [], True
        for name in names:
            if name not in attributes:
                self._report(
                    f"{user} needs the attribute {name!r}, which entities can arrive without. "
                    "Check its spelling, or give it in their Arrivals or an Assign."
                )
            values.append(value := attributes.get(name, ANY))
            known = known and value is not ANY
        return ANY if not known else tuple(values) if len(values) > 1 else values[0]

    def _report(self, problem: str) -> None:
        self._found[self._component, problem] = None


def may_set_attributes(function: Any) -> bool:
    """Whether a user's function assigns to an item, as `entity["x"] = 1` does. What has no code to look at may."""
    code = getattr(function, "__code__", None)
    return code is None or opmap["STORE_SUBSCR"] in code.co_code[::2]  # an instruction is an opcode and an argument
