"""Checks that the entities of a starting state fit, and lack nothing that they would have got on the way there."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import Any

from simkit.clock import Clock
from simkit.components import Component, Resource
from simkit.components.initial import places_at_start
from simkit.graphs import reach
from simkit.limits import limits
from simkit.model.network import Network
from simkit.routing import Itinerary
from simkit.values.base import brief

Problems = Iterator[tuple[Component, str]]


def start_problems(network: Network, clock: Clock) -> Problems:
    yield from _room_problems(network, clock)
    if started := [component for component, initial in network.initial.items() if initial.count]:
        yield from _seize_problems(network, started)
        for itinerary in network.itineraries:
            yield from _itinerary_problems(network, started, itinerary)


def _room_problems(network: Network, clock: Clock) -> Problems:
    if (present := sum(initial.count for initial in network.initial.values())) > limits.present:
        fullest = max(network.initial, key=lambda component: network.initial[component].count)
        text = f"with its initial=, the model starts with {present:,} entities, and the limit is {limits.present:,}."
        yield fullest, f"{text} Raise sk.limits.present."
    taken: Counter[Resource] = Counter()
    for component, initial in network.initial.items():
        for resource, units in component.takes().items():
            taken[resource] += units * initial.count
            if (has := places_at_start(resource.capacity, clock)) is not None and taken[resource] > has:
                yield component, f"initial= takes {taken[resource]} of {resource} in all, which starts with {has:g}."


def _seize_problems(network: Network, started: list[Component]) -> Problems:
    """Where everyone else holds a Resource, those who start there would leave their units free for others."""
    for resource in network.resources:
        users = [each for each, units in network.units.items() if resource in units]
        seizes = [each for each in users if each.seizes and resource in each.takes()]
        releases = [each for each in users if each.releases]
        held = _up_to(network, seizes, releases)
        others = [each for each in network.sources if each not in held or each not in network.initial]
        free = _up_to(network, [*others, *releases], seizes)
        for component in (each for each in started if each in held and each not in free):
            text = f"whoever comes here has seized {resource}, but those of initial= would hold none."
            yield component, f"{text} Start them before the Seize, or in a Process whose needs= takes its place."


def _itinerary_problems(network: Network, started: list[Component], itinerary: Itinerary) -> Problems:
    """An entity begins its list at the top, so one that starts part of the way down would do the first steps again."""
    users, name = set(network.itineraries[itinerary]), itinerary.attribute
    first = {
        source: users.intersection(reach([source], lambda each: () if each in users else network.targets[each]))
        for source in network.sources
    }
    known = {source: _values_given(network, source, name) for source in network.sources}
    for component in started:
        later = {key for user in first[component] for key, step in network.steps[user].get(itinerary, ()) if step}
        shared = set().union(*(known[source] for source in first if first[source] - first[component]))
        for key in filter((later & shared & known[component]).__contains__, itinerary.steps):
            text = f"those of initial= would go back to the top of the Itinerary's list for {name} {brief(key)}."
            yield component, f"{text} Give them a {name} of their own, whose list has only the steps still to come."


def _up_to(network: Network, starts: Iterable[Component], ends: Collection[Component]) -> set[Component]:
    return set(reach(starts, lambda each: () if each in ends else network.after[each]))


def _values_given(network: Network, source: Component, attribute: str) -> set[Any]:
    """The values of an attribute that some entities are known to have as they come into the model here."""
    cells: Iterable[Any] = network.given(source, attribute) or ()
    if source in network.initial:
        cells = network.initial[source].columns.get(attribute, cells)
    elif source in network.arrivals and attribute in network.arrivals[source].columns():
        cells = network.arrivals[source].column(attribute)
    return {cell for cell in cells if isinstance(cell, Hashable)}
