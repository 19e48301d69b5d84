"""Following each kind of entity through a model, to the visits and the work that it brings to each station."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np

from simkit.clock.notation import is_number
from simkit.components import Batch, Component, Resource
from simkit.components.base import Named
from simkit.components.needs import is_fixed, resources_in
from simkit.graphs import reach
from simkit.model.load.arrivals import Stream
from simkit.model.load.routes import Routes, Steps
from simkit.model.load.subjects import is_station, names_in
from simkit.model.network import Network
from simkit.routing import ends
from simkit.values import Attribute, By, Cycle, walk
from simkit.values.reading import Reader, is_known

MOST_STATES = 100_000
_LEAK = 1e-14
"""Lost at each move, so that a loop with no way out still has a solution."""
_ENDLESS = 1e9
"""More visits by one entity than any loop with a way out gives."""

Attributes = frozenset[tuple[str, Any]]


class TooManyKinds(Exception):
    """The attributes have more combinations than are worth following."""


class Packed(NamedTuple):
    """An entity's place in a batch: how many share it, and what the entity itself is."""

    batch: Batch
    size: float
    attributes: Attributes


class EntityType(NamedTuple):
    """Entities that the model treats alike. Flows count entities, also while these are in batches."""

    attributes: Attributes
    """Those that matter and are known."""
    in_step: bool = False
    """Whether attributes came in a fixed order, with which a Cycle or a Batch might keep step."""
    steps: Steps = frozenset()
    batches: tuple[Packed, ...] = ()
    copies: tuple[bool, ...] = ()
    """For each Fork that it is within, whether it ends at the Join."""
    held: frozenset[tuple[Resource, float]] = frozenset()


State = tuple[Component, EntityType]


class Flow:
    """What is the same for a model at every moment and under any guesses, and the doubts met so far."""

    def __init__(self, network: Network) -> None:
        self.network, self.routes = network, Routes(network)
        self.subjects: list[Named] = [*filter(is_station, network.components), *network.resources]
        self._rows = {subject: row for row, subject in enumerate(self.subjects)}
        self.doubts_of_flow: dict[Component, dict[str, None]] = defaultdict(dict)
        """Why what leaves a component is not known."""
        self.doubts_of_work: dict[Named, dict[str, None]] = defaultdict(dict)
        self._unsure = {each: _unsure_uses(each) for each in network.units if not each.releases}
        self._ways = [rule for each in network.branching for rule in network.rules_of(each)]
        self._ways += [route.rule for routes in network.side_routes.values() for route in routes.values()]
        timed = [values for each, values in network.values.items() if each.role in ("work", "travel")]
        self._timings = [value for values in timed for value, kind in values.values() if kind != "any"]
        self.labels = names_in(self._timings, By) | names_in(self._ways, By | Attribute)
        self.labels |= {each.attribute for each in network.itineraries}
        """The attributes that sort entities."""
        self.used = self.labels | names_in(self._timings, Attribute)
        """Those, the ones that give times, and the ones that any of these are made from."""
        given = [pair for attributes in network.assigns.values() for pair in attributes.items()]
        self.used = set(reach(self.used, lambda name: names_in([v for n, v in given if n == name], By | Attribute)))
        self._given = [value for name, value in given if name in self.used]
        self.labels |= names_in(self._given, By)

    def values(self) -> list[Any]:
        """Every value that following entities may read."""
        return [*self._ways, *self._timings, *self._given]

    def follow(self, streams: list[Stream], reader: Reader) -> tuple[np.ndarray, np.ndarray]:
        """The visits and the work for each subject (a row) from one entity of each stream (a column)."""
        from scipy import sparse
        from scipy.sparse.linalg import splu

        moves: list[tuple[float, State, State]] = []
        visits: list[tuple[float, Named, State]] = []
        work: list[tuple[float, Named, State]] = []

        def onward(state: State) -> list[State]:
            component, kind = state
            size = math.prod(batch.size for batch in kind.batches)
            visits.extend([(1 / size, component, state)] * (component in self._rows))
            work.extend((time, subject, state) for subject, time in self._work(component, kind, size, reader))
            found = [
                (share * (1 - _LEAK), to, state) for share, to in self._onward(component, kind, size, reader) if share
            ]
            moves.extend(found)
            return [to for _, to, _ in found]

        starts = [
            (each.source, EntityType(frozenset(each.attributes.items()), bool(each.attributes))) for each in streams
        ]
        if len(states := list(islice(reach(starts, onward), MOST_STATES + 1))) > MOST_STATES:
            raise TooManyKinds
        numbers = {state: number for number, state in enumerate(states)}

        def matrix(entries: list[tuple[float, Any, State]], rows: dict[Any, int]) -> Any:
            places = [rows[row] for _, row, _ in entries], [numbers[state] for _, _, state in entries]
            return sparse.csc_array(([each[0] for each in entries], places), (len(rows), len(states)), float)

        entering = np.zeros((len(states), len(starts)))
        entering[[numbers[state] for state in starts], range(len(starts))] = 1
        passes = splu(sparse.eye_array(len(states), format="csc") - matrix(moves, numbers)).solve(entering)
        for number in np.flatnonzero((passes > _ENDLESS).any(axis=1)).tolist():
            passes[number] = np.where(passes[number] > _ENDLESS, reader.guesses.amount(), passes[number])
            self.doubts_of_flow[states[number][0]]["some entities go round a loop for ever"] = None
        return matrix(visits, self._rows) @ passes, matrix(work, self._rows) @ passes

    def _work(self, component: Component, kind: EntityType, size: float, reader: Reader) -> list[tuple[Named, float]]:
        """How long a stay keeps each station's place, and each resource's units in all."""
        reader.doubts.clear()
        reader.turn_to(dict(kind.attributes), kind.in_step)
        time = component.mean_stay(reader)
        place, held = (time + more for more in component.mean_upkeep(time, reader))
        destination, needs = self.network.gates[component]  # on a Path, an entity already has these at the far end
        charges: list[tuple[Named, float]] = [(destination, place / size)] * is_station(destination)
        charges += [(resource, held * units / size) for resource, units in needs.items()]
        charges += [(resource, time * units) for resource, units in kind.held]
        hurried = [each.batch.name for each in kind.batches if each.batch.max_wait is not None]
        reader.doubts += [f"{name!r} may send off batches that are not full" for name in hurried]
        reader.doubts += [
            f"the size of {each.batch.name!r} varies" for each in kind.batches if not is_number(each.batch.size)
        ]
        for subject, _ in charges:
            self.doubts_of_work[subject] |= dict.fromkeys(reader.doubts)
        for resource in component.takes() if component.seizes else ():
            charges.append((resource, reader.guesses.amount()))
            self.doubts_of_work[resource]["it is also held while entities wait, which only a run shows"] = None
        for resource, reason in self._unsure.get(component, {}).items():
            charges.append((resource, reader.guesses.amount()))
            self.doubts_of_work[resource][reason] = None
        return charges

    def _onward(
        self, component: Component, entering: EntityType, size: float, reader: Reader
    ) -> list[tuple[float, State]]:
        reader.doubts.clear()
        found: list[tuple[float, State]] = []
        if (route := self.network.routes.get(component)) is None:
            return found
        for share, kind in self._leaving(component, entering, size, reader):
            ways = [(route.rule, kind)]
            if component.regroups == "fork":
                ways = [
                    (branch, kind._replace(copies=(*kind.copies, place > 0), held=frozenset()))
                    for place, branch in enumerate(route.rule.values)
                ]
            reader.turn_to(dict(kind.attributes), kind.in_step)
            for rule, each in ways:
                onward = self.routes.onward(component, rule, kind.steps, reader)
                found += [(share * part, (to, each._replace(steps=steps))) for part, to, steps in onward]
        self.doubts_of_flow[component] |= dict.fromkeys(reader.doubts)
        return found

    def _leaving(
        self, component: Component, kind: EntityType, size: float, reader: Reader
    ) -> list[tuple[float, EntityType]]:
        """What a component makes of a kind of entity."""
        if component.seizes:
            kind = kind._replace(held=kind.held | {(each, units / size) for each, units in component.takes().items()})
        elif component.releases:
            kind = kind._replace(held=frozenset(hold for hold in kind.held if hold[0] not in component.resources()))
        elif component.regroups == "batch":
            kind = _batched(cast(Batch, component), kind, reader)
        elif component.regroups == "unbatch" and kind.batches:
            kind = kind._replace(attributes=kind.batches[-1].attributes, batches=kind.batches[:-1])
        elif component.regroups == "join" and kind.copies:
            if kind.copies[-1]:
                return []
            kind = _without(kind, self._given_to_copies(component))._replace(copies=kind.copies[:-1])
        elif component.runs_own_code():
            kind = kind._replace(attributes=frozenset())
        kinds = [(component.mean_copies(reader), kind)]
        if component in self.network.consumed:
            kinds = [(reader.guess(f"some in {component.name!r} are used as parts"), kind)]
        for name, value in component.assigns().items():
            if name in self.used:
                more = ((share * part, new) for share, old in kinds for part, new in _given(old, name, value, reader))
                kinds = list(islice(more, MOST_STATES + 1))
                if len(kinds) > MOST_STATES:
                    raise TooManyKinds
        if kind.batches and self.routes.sorts_by(component) - set(kind.batches[-1].batch.by):
            # The batch goes the way of its first member, and takes entities of other kinds along.
            mixed = tuple(each._replace(attributes=_only(each.attributes, each.batch.by)) for each in kind.batches)
            kinds = [(share, each._replace(batches=mixed)) for share, each in kinds]
        return kinds

    def _given_to_copies(self, join: Component) -> set[str]:
        """The attributes that may come back to a Join from the branches that are not followed past it."""
        network = self.network
        names: set[str] = set()
        for fork in (each for each in reach([join], network.before.__getitem__) if each.regroups == "fork"):
            others = [end for branch in network.routes[fork].rule.values[1:] for end in ends(branch) if end]
            for each in reach(others, lambda each: () if each is join else network.after[each]):
                names |= self.used if each.runs_own_code() else set(each.assigns())
        return names


def _unsure_uses(component: Component) -> dict[Resource, str]:
    """The resources of which it uses more than a fixed number for the length of a stay, each with the reason."""
    return {
        resource: f"how much of it {component.name!r} takes is decided in the run"
        for purpose, needs in component.requests()
        for resource in resources_in(needs)
        if purpose != "entering" or not is_fixed(needs)
    }


def _given(kind: EntityType, name: str, value: Any, reader: Reader) -> Iterator[tuple[float, EntityType]]:
    in_step = kind.in_step or any(isinstance(each, Cycle) for each in walk(value))
    others = _without(kind, {name})._replace(in_step=in_step)
    reader.turn_to(dict(kind.attributes), kind.in_step)
    for share, leaf in reader.outcomes(value):
        given = reader.attribute(leaf)
        yield share, others._replace(attributes=others.attributes | {(name, given)}) if is_known(given) else others


def _batched(batch: Batch, kind: EntityType, reader: Reader) -> EntityType:
    if not is_number(size := batch.size):
        size = 1 / (reader.guesses.fixed(batch) or _LEAK)
    elif batch.max_wait is not None:
        size -= (size - 1) * reader.guesses.fixed(batch)
    first = _only(kind.attributes, batch.by) if kind.in_step else kind.attributes
    return kind._replace(attributes=first, batches=(*kind.batches, Packed(batch, size, kind.attributes)))


def _only(attributes: Attributes, names: tuple[str, ...]) -> Attributes:
    return frozenset(pair for pair in attributes if pair[0] in names)


def _without(kind: EntityType, names: set[str]) -> EntityType:
    return kind._replace(attributes=frozenset(pair for pair in kind.attributes if pair[0] not in names))
