"""Checks that each By, Attribute and Itinerary finds what it looks for, by following each kind of entity."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from simkit.clock import Clock
from simkit.components import Arrivals, Component
from simkit.components.base import Named
from simkit.errors import ModelError
from simkit.graphs import reach
from simkit.model.network import Network
from simkit.routing import After, Branches, Itinerary, OpenChoice, choices_in, ends
from simkit.values import Attribute, By, Cycle, Schedule, outcomes, walk
from simkit.values.base import brief
from simkit.values.questions import BRANCHING, branches, is_function

ANY: Any = object()
"""A value that cannot be known before the run."""
Profile = frozenset[tuple[Any, Any]]
"""A kind of entity: its attributes by name, and under each Itinerary the steps of it that it has taken."""
Kinds = tuple[Profile, ...]
MOST_STATES, MOST_VALUES = 5000, 200
_LOOKING = (*BRANCHING, Attribute)


class AttributeCheck:
    """Only kinds that surely occur are followed, and only up to the user's own code, which may set any attribute.

    All the kinds that come one way are taken together, since most components treat them alike.
    """

    def __init__(self, network: Network, clock: Clock, duration: float) -> None:
        self._network, self._clock, self._duration = network, clock, duration
        self._found: dict[tuple[Named, str], None] = {}
        self._keys = {itinerary.attribute for itinerary in network.itineraries}
        """The attributes whose values matter. Of the rest that are wanted, it is enough to know who has them."""
        self._wanted = set(self._keys)
        self._given: set[str] = set()
        """The attributes that some entity has been given, from which a misspelt one gets its hint."""
        self._readers: dict[Named, list[tuple[str, Any]]] = defaultdict(list)
        self._setters: set[Named] = set()
        self._sound: dict[tuple[int, Kinds], Any] = {}
        """What was found for a value or rule that serves these kinds, by its id. One often serves many components."""
        self._in_step: str | None = None
        noted: dict[int, tuple[bool, bool]] = {}
        for component, name, value, _ in network.drawn:
            if not (isinstance(value, _LOOKING) or callable(value)):
                continue
            looks, sets = noted.get(id(value)) or noted.setdefault(id(value), self._note(value))
            if name.startswith(component.without_entity):
                if looks:
                    self._found[component, f"{name} is drawn for no entity, so it cannot use By or Attribute."] = None
            elif sets:
                self._setters.add(component)
            elif looks and isinstance(component, Component) and name in network.values[component]:
                self._readers[component].append((name, value))

    def problems(self, has_background: bool) -> list[tuple[Named, str]]:
        if self._wanted and not has_background:
            starts, states = list(self._starts()), 0
            for _, kinds in reach(starts, self._onward):
                if (states := states + len(kinds)) > MOST_STATES:
                    break
        return list(self._found)

    def _starts(self) -> Iterator[tuple[Component, Kinds]]:
        for source in self._network.arrivals.values():
            rows = self._in_rows(source.columns(), partial(self._cells_in_the_run, source))
            yield from self._start(source, rows, {})
        for component, initial in self._network.initial.items():
            if initial.count and not initial.has("time_left"):  # with which its time is not drawn
                rows = self._in_rows(list(initial.columns), initial.columns.__getitem__)
                yield from self._start(component, rows, initial.attributes)

    def _start(
        self, component: Component, rows: list[dict[Any, Any]], attributes: Mapping[str, Any]
    ) -> Iterator[tuple[Component, Kinds]]:
        if component not in self._setters:
            self._component = component
            yield component, self._assigned(rows, attributes)

    def _note(self, value: Any) -> tuple[bool, bool]:
        """Whether the value looks at any attribute, and whether it may set one."""
        looks = sets = False
        for each in walk(value):
            if isinstance(each, By):
                self._keys.update(each.attributes)
                self._wanted.update(each.attributes)
                looks = True
            elif isinstance(each, Attribute):
                self._wanted.add(each.name)
                looks = True
            elif callable(each):
                sets = sets or is_function(each)
        return looks, sets

    def _onward(self, state: tuple[Component, Kinds]) -> list[tuple[Component, Kinds]]:
        """Check what a component reads of these kinds, and tell where each of them surely goes."""
        network, (component, kinds) = self._network, state
        if component in self._setters:
            return []
        self._component = component
        if component in network.assigns:
            kinds = self._assigned(list(map(dict, kinds)), network.assigns[component])
        for name, value in self._readers.get(component, ()):
            if self._found or (id(value), kinds) not in self._sound:
                self._sound[id(value), kinds] = [self._leaves(value, dict(kind), name) for kind in kinds]
        if component.regroups == "join" or component.runs_own_code() or component not in network.routes:
            return []  # a Join merges the attributes of its branches
        rule = network.routes[component].rule
        moves = self._routed(rule, kinds, "route") if component in network.branching else [(rule, kinds)]
        if "patience" in network.values[component] and (impatient := tuple(filter(self._may_renege, kinds))):
            moves = moves + self._routed(network.side_routes[component]["renege"].rule, impatient, "renege_to")
        return moves + [(queue, kinds) for queue in component.supplies()[1] if queue in network.produced]

    def _assigned(self, kinds: list[dict[Any, Any]], attributes: Mapping[str, Any]) -> Kinds:
        self._given.update(attributes)
        for name, value in attributes.items():
            use = f"attribute {name}"
            if name in self._keys and not self._may_keep_step(name, value):
                kinds = [{**kind, name: each} for kind in kinds for each in self._results(value, kind, use)]
                del kinds[MOST_VALUES:]
                continue
            for kind in kinds:
                self._leaves(value, kind, use)
            if name in self._wanted:
                kinds = [{**kind, name: ANY} for kind in kinds]
        return tuple({frozenset(kind.items()): None for kind in kinds})

    def _in_rows(self, columns: list[str], cells: Callable[[str], list[Any]]) -> list[dict[Any, Any]]:
        """The kinds in the rows of a table with these columns."""
        self._given.update(columns)
        keys = [name for name in columns if name in self._keys]
        try:
            rows = dict.fromkeys(zip(*map(cells, keys), strict=True))
        except (TypeError, ModelError):  # cells that cannot be compared, or times that are reported elsewhere
            rows = {}
        known = dict.fromkeys(self._wanted.intersection(columns), ANY)
        return [known | dict(zip(keys, row, strict=True)) for row in rows] if 0 < len(rows) <= MOST_VALUES else [known]

    def _cells_in_the_run(self, source: Arrivals, name: str) -> list[Any]:
        return source.column(name)[source.moments(self._clock) < self._duration].tolist()

    def _may_keep_step(self, name: str, value: Any) -> bool:
        """Whether it is a second attribute by turns or by the time, whose pairs with the first may not all occur."""
        if any(isinstance(each, (Cycle, Schedule)) for each in walk(value)):
            self._in_step = self._in_step or name
            return name != self._in_step
        return False

    def _results(self, value: Any, attributes: dict[Any, Any], use: str) -> list[Any]:
        results: dict[Any, None] = {}
        for leaf in self._leaves(value, attributes, use):
            if isinstance(leaf, (str, int)):
                results[leaf] = None
                continue
            known = {attributes.get(leaf.name, ANY)} if isinstance(leaf, Attribute) else outcomes(leaf)
            results.update(dict.fromkeys(sorted(known, key=repr) if known and len(known) <= MOST_VALUES else [ANY]))
        return list(results) or [ANY]

    def _may_renege(self, kind: Profile) -> bool:
        patience, _ = self._network.values[self._component]["patience"]
        found = self._leaves(patience, dict(kind), "patience", surely=True)
        return any(each is not None and not isinstance(each, Attribute) for each in found)

    def _routed(self, rule: Any, kinds: Kinds, use: str) -> list[tuple[Component, Kinds]]:
        # The steps of an Itinerary differ from one component to the next.
        if self._found or self._network.itineraries or (id(rule), kinds) not in self._sound:
            takers: dict[Any, dict[Profile, None]] = defaultdict(dict)
            for kind in kinds:
                for leaf in self._leaves(rule, dict(kind), use, surely=True):
                    links, taker = self._step(leaf, dict(kind)) if isinstance(leaf, Itinerary) else ([leaf], kind)
                    for link in links:
                        if isinstance(link, (Component, OpenChoice)):
                            takers[link][taker] = None
            for link, taking in takers.items():
                for after in (each for each in choices_in([link]) if isinstance(each, After)):
                    for kind in taking:
                        self._leaves(after.wait, dict(kind), "After")
            moves = [(end, tuple(taking)) for link, taking in takers.items() for end in ends(link)]
            self._sound[id(rule), kinds] = [move for move in moves if isinstance(move[0], Component)]
        return self._sound[id(rule), kinds]

    def _step(self, itinerary: Itinerary, attributes: dict[Any, Any]) -> tuple[list[Any], Profile]:
        """The links of this kind's next step, and the kind that it is once it has taken that."""
        key, step = self._key((itinerary.attribute,), attributes, "its Itinerary"), attributes.get(itinerary, 0)
        if key is not ANY and key not in itinerary.steps:
            self._report(f"its Itinerary has no list for {itinerary.attribute} {brief(key)}. Add one.")
        taken_here = (key, step) in self._network.steps[self._component].get(itinerary, ())
        links = self._leaves(itinerary.steps[key][step], attributes, "route", surely=True) if taken_here else []
        return links, frozenset({**attributes, itinerary: step + 1}.items())

    def _leaves(self, value: Any, attributes: dict[Any, Any], use: str, surely: bool = False) -> list[Any]:
        """The leaves that this kind of entity can come to; with `surely`, only where that is not in doubt."""
        if not isinstance(value, _LOOKING):
            return [value]

        def pick(each: Any) -> list[tuple[float, Any]]:
            if not isinstance(each, By):
                # Turns and times may keep step with the attributes, so who comes to which part is in doubt.
                if surely and attributes and not isinstance(each, Branches):
                    return []
                return [
                    (1, part) for part in (each.parts_on(self._clock) if isinstance(each, Schedule) else each.values)
                ]
            if (key := self._key(each.attributes, attributes, f"the By in {use}")) is ANY:
                return [] if surely else [(1, ANY)]
            if key in each.cases or each.has_default:
                return [(1, each.cases.get(key, each.default))]
            names = " and ".join(each.attributes)
            self._report(f"the By in {use} has no case for {names} {brief(key)}. Add that case, or default=.")
            return []

        found = [leaf for _, leaf in branches(value, pick)]
        for leaf in found:
            if isinstance(leaf, Attribute):
                self._key((leaf.name,), attributes, f"the Attribute in {use}")
        return found

    def _key(self, names: tuple[str, ...], attributes: dict[Any, Any], user: str) -> Any:
        for name in names:
            if name not in attributes:
                given = {each.casefold(): each for each in sorted(map(str, self._given - {name}))}
                near = get_close_matches(name.casefold(), given, 1, 0.8)
                hint = f"Did you mean {given[near[0]]!r}? If not," if near else "Check its spelling, or"
                self._report(
                    f"{user} needs the attribute {name!r}, which entities can arrive without. "
                    f"{hint} give it in their Arrivals or an Assign."
                )
        if len(names) == 1:
            return attributes.get(names[0], ANY)
        values = tuple([attributes.get(name, ANY) for name in names])
        return ANY if ANY in values else values

    def _report(self, problem: str) -> None:
        self._found[self._component, problem] = None
