"""Following each kind of entity through a model, to the visits and the work that it brings to each station."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from simkit.components import Batch, Component, Fork, Join, Release, Resource, Seize, Unbatch
from simkit.components.base import Named
from simkit.model import load_work
from simkit.model.load_arrivals import Stream
from simkit.model.load_reading import Reader, is_known, names_in
from simkit.model.load_routes import Routes, Steps
from simkit.model.network import Network, reach
from simkit.routing import ends
from simkit.values import Attribute, By, Cycle, walk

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


class Kind(NamedTuple):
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


class Flow:
    """What is the same for a model at every moment and under any guesses, and the doubts met so far."""

    def __init__(self, network: Network) -> None:
        self.network, self.routes = network, Routes(network)
        self.subjects: list[Named] = [*filter(load_work.is_station, network.components), *network.resources]
        self._rows = {subject: row for row, subject in enumerate(self.subjects)}
        self.doubts_of_flow: dict[Component, dict[str, None]] = defaultdict(dict)
        """Why what leaves a component is not known."""
        self.doubts_of_work: dict[Named, dict[str, None]] = defaultdict(dict)
        self._ways = [route.rule for route in network.routes.values()]
        self._ways += [rule for each in network.itineraries for rules in each.steps.values() for rule in rules]
        self._timings = [value for each in network.components for value in load_work.timings(each)]
        self.labels = names_in(self._timings, By) | names_in(self._ways, By | Attribute)
        self.labels |= {each.attribute for each in network.itineraries}
        """The attributes that sort entities."""
        self.used = self.labels | names_in(self._timings, Attribute)
        """Those, the ones that give times, and the ones that any of these are made from."""
        given = [pair for each in network.components for pair in each.assigns().items()]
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

        moves: list[tuple[float, int, int]] = []
        visits: list[tuple[float, int, int]] = []
        work: list[tuple[float, int, int]] = []
        starts = [(each.source, Kind(frozenset(each.attributes.items()), bool(each.attributes))) for each in streams]
        numbers = {state: number for number, state in enumerate(dict.fromkeys(starts))}
        states = list(numbers)
        for number, (component, kind) in enumerate(states):
            size = math.prod(batch.size for batch in kind.batches)
            if component in self._rows:
                visits.append((1 / size, self._rows[component], number))
            work += [(time, self._rows[subject], number) for subject, time in self._work(component, kind, size, reader)]
            for share, state in self._onward(component, kind, size, reader):
                if share and state not in numbers:
                    numbers[state] = len(states)
                    states.append(state)
                moves += [(share * (1 - _LEAK), numbers[state], number)] if share else []
            if len(states) > MOST_STATES:
                raise TooManyKinds

        def matrix(entries: list[tuple[float, int, int]], height: int) -> Any:
            values, rows, columns = zip(*entries, strict=True) if entries else ((), (), ())
            return sparse.csc_array((values, (rows, columns)), shape=(height, len(states)), dtype=float)

        entering = matrix([(1.0, row, numbers[state]) for row, state in enumerate(starts)], len(starts)).T.toarray()
        passes = splu(sparse.eye_array(len(states), format="csc") - matrix(moves, len(states))).solve(entering)
        for number in np.flatnonzero((passes > _ENDLESS).any(axis=1)).tolist():
            passes[number] = np.where(passes[number] > _ENDLESS, reader.guesses.amount(), passes[number])
            self.doubts_of_flow[states[number][0]]["some entities go round a loop for ever"] = None
        return matrix(visits, len(self.subjects)) @ passes, matrix(work, len(self.subjects)) @ passes

    def _work(self, component: Component, kind: Kind, size: float, reader: Reader) -> list[tuple[Named, float]]:
        reader.doubts.clear()
        time = load_work.stay(component, dict(kind.attributes), kind.in_step, reader)
        charges = [(each, work / size) for each, work in load_work.charges(component, time, self.network, reader)]
        charges += [(resource, time * units) for resource, units in kind.held]
        hurried = [each.batch.name for each in kind.batches if each.batch.max_wait is not None]
        reader.doubts += [f"{name!r} may send off batches that are not full" for name in hurried]
        for subject, _ in charges:
            self.doubts_of_work[subject] |= dict.fromkeys(reader.doubts)
        for resource in component.takes() if isinstance(component, Seize) else ():
            charges.append((resource, reader.guesses.amount()))
            self.doubts_of_work[resource]["it is also held while entities wait, which only a run shows"] = None
        return charges

    def _onward(
        self, component: Component, entering: Kind, size: float, reader: Reader
    ) -> list[tuple[float, tuple[Component, Kind]]]:
        reader.doubts.clear()
        found: list[tuple[float, tuple[Component, Kind]]] = []
        if (route := self.network.routes.get(component)) is None:
            return found
        for share, kind in self._leaving(component, entering, size, reader):
            ways = [(route.rule, kind)]
            if isinstance(component, Fork):
                ways = [
                    (branch, kind._replace(copies=(*kind.copies, place > 0), held=frozenset()))
                    for place, branch in enumerate(route.rule.values)
                ]
            for rule, each in ways:
                onward = self.routes.onward(component, rule, dict(kind.attributes), kind.steps, kind.in_step, reader)
                found += [(share * part, (to, each._replace(steps=steps))) for part, to, steps in onward]
        self.doubts_of_flow[component] |= dict.fromkeys(reader.doubts)
        return found

    def _leaving(self, component: Component, kind: Kind, size: float, reader: Reader) -> list[tuple[float, Kind]]:
        """What a component makes of a kind of entity."""
        if isinstance(component, Seize):
            kind = kind._replace(held=kind.held | {(each, units / size) for each, units in component.takes().items()})
        elif isinstance(component, Release):
            kind = kind._replace(held=frozenset(hold for hold in kind.held if hold[0] not in component.resources()))
        elif isinstance(component, Batch):
            kind = _batched(component, kind, reader)
        elif isinstance(component, Unbatch) and kind.batches:
            kind = kind._replace(attributes=kind.batches[-1].attributes, batches=kind.batches[:-1])
        elif isinstance(component, Join) and kind.copies:
            if kind.copies[-1]:
                return []
            kind = _without(kind, self._given_to_copies(component))._replace(copies=kind.copies[:-1])
        elif getattr(component, "work", None):  # such a function may well set attributes
            kind = kind._replace(attributes=frozenset())
        kinds = [(1.0, kind)]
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

    def _given_to_copies(self, join: Join) -> set[str]:
        """The attributes that may come back to a Join from the branches that are not followed past it."""
        network = self.network
        names: set[str] = set()
        for fork in (each for each in reach([join], network.before.__getitem__) if isinstance(each, Fork)):
            others = [end for branch in network.routes[fork].rule.values[1:] for end in ends(branch) if end]
            for each in reach(others, lambda each: () if each is join else network.after[each]):
                names |= self.used if getattr(each, "work", None) else set(each.assigns())
        return names


def _given(kind: Kind, name: str, value: Any, reader: Reader) -> Iterator[tuple[float, Kind]]:
    in_step = kind.in_step or any(isinstance(each, Cycle) for each in walk(value))
    others = _without(kind, {name})._replace(in_step=in_step)
    for share, leaf in reader.outcomes(value, dict(kind.attributes), kind.in_step):
        given = reader.attribute(leaf)
        yield share, others._replace(attributes=others.attributes | {(name, given)}) if is_known(given) else others


def _batched(batch: Batch, kind: Kind, reader: Reader) -> Kind:
    size = batch.size - (0 if batch.max_wait is None else (batch.size - 1) * reader.guesses.fixed(batch))
    first = _only(kind.attributes, batch.by) if kind.in_step else kind.attributes
    return kind._replace(attributes=first, batches=(*kind.batches, Packed(batch, size, kind.attributes)))


def _only(attributes: Attributes, names: tuple[str, ...]) -> Attributes:
    return frozenset(pair for pair in attributes if pair[0] in names)


def _without(kind: Kind, names: set[str]) -> Kind:
    return kind._replace(attributes=frozenset(pair for pair in kind.attributes if pair[0] not in names))
