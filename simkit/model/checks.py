"""Everything that can be found wrong with a model before it runs, each problem with its mend."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components import Arrivals, Component, Entry, Fork, Path, Release, Seize
from simkit.components.base import Named, capacities_in
from simkit.errors import ModelError
from simkit.model.attribute_checks import attribute_problems
from simkit.model.fork_checks import fork_problems
from simkit.model.network import Network, reach
from simkit.model.unit_checks import unit_problems
from simkit.routing import Branches, Itinerary, OpenChoice, Shortest
from simkit.values import Attribute, Kind, Schedule, problems, walk
from simkit.values.base import brief
from simkit.values.questions import BRANCHING

Problems = Iterator[tuple[Named, str]]


def problems_in(network: Network, clock: Clock, duration: float, backgrounds: list[Any]) -> list[str]:
    if not network.components:
        return ["it has no components. Link some with model.connect(arrivals, line, booth, out)."]
    found = [
        *_name_problems(network),
        *_value_problems(network, clock, duration),
        *unit_problems(network, clock),
        *_rule_problems(network, clock),
        *_link_problems(network),
        *_reach_problems(network),
        *_room_problems(network),
        *_resource_problems(network),
        *fork_problems(network),
        *attribute_problems(network, clock, duration, backgrounds),
    ]
    return list(dict.fromkeys(f"{named}{_where(named)}: {problem}" for named, problem in found)) if found else []


def _where(named: Named) -> str:
    file, line = named.origin
    return f" ({os.path.basename(file)}, line {line})" if os.path.isfile(file) else ""


def _name_problems(network: Network) -> Problems:
    everything: list[Named] = [*network.components, *network.resources]
    last_named = {each.name: each for each in everything}
    if len(last_named) < len(everything):
        for name, count in Counter(each.name for each in everything).items():
            if count > 1:
                yield last_named[name], f"this name is used {count} times. Give each its own, or reuse the one object."


def _value_problems(network: Network, clock: Clock, duration: float) -> Problems:
    judged: dict[tuple[int, Kind], list[str]] = {}  # one value often serves many components

    def faults(name: str, value: Any, kind: Kind) -> list[str]:
        if not isinstance(value, BRANCHING):
            found = problems(value, clock, kind)
        elif (id(value), kind) in judged:
            found = judged[id(value), kind]
        else:
            found = judged[id(value), kind] = problems(value, clock, kind) or _schedule_problems(value, clock, duration)
        return found and [f"in {name}, {text}" for text in found]

    for component, values in network.values.items():
        capacity = network.places[component]
        wrong = [*faults("capacity", capacity, "any")] if isinstance(capacity, Schedule) else []
        for name, (value, kind) in values.items():
            wrong += faults(name, value, kind)
        if component in network.assigns:
            for name, value in network.assigns[component].items():
                wrong += faults(f"attribute {name}", value, "any")
        if component in network.branching:
            wrong += faults("route", network.branching[component].rule, "any")
        try:
            for text in wrong or component.problems(clock, duration):
                yield component, text
        except ModelError as error:
            yield component, str(error)
    for resource in network.resources:
        if isinstance(resource.capacity, Schedule):
            for text in faults("capacity", resource.capacity, "any"):
                yield resource, text


def _schedule_problems(value: Any, clock: Clock, duration: float) -> list[str]:
    return [text for each in walk(value) if isinstance(each, Schedule) for text in each.problems(clock, duration)]


def _rule_problems(network: Network, clock: Clock) -> Problems:
    for component, route in network.routes.items():
        if component in network.branching:
            for text in _route_faults(network, component, clock):
                yield component, text
        if isinstance(component, Fork) and not isinstance(route.rule, Branches):
            yield component, "its way out must be a list of branches: model.connect(fork, [a, b], join)."
        if component not in network.branching:
            continue
        if isinstance(component, Path) and not isinstance(route.rule, Component):
            yield component, "a Path leads to exactly one component. Branch before it, with a Path for each branch."
        elif network.is_outlet(component) and (not component.is_store or component.holds_nobody()):
            yield component, "only a Queue, Process or Bag can keep entities for get(). Route it to one of those."
    for component in network.inlets:
        if not component.is_store:
            yield component, "only a Queue, Process or Bag takes put(). Connect None to one of those."
    for itinerary, key, last in network.unfinished:
        yield last, f"the Itinerary for {itinerary.attribute} {brief(key)} ends here. End its list with an Exit."


def _route_faults(network: Network, component: Component, clock: Clock) -> Iterator[str]:
    for position, rule in enumerate(network.rules_of(component)):
        for each in walk(rule):
            if isinstance(each, Component):
                continue
            if isinstance(each, BRANCHING):
                # A Schedule may have gaps, which are 0, on this clock only.
                for number in filter(is_number, each.parts_on(clock)) if isinstance(each, Schedule) else ():
                    yield from _link_faults(number)
            elif position == 0 and (callable(each) or isinstance(each, Attribute)):
                if not network.routes[component].to:
                    yield "say where its function may lead: model.route(component, function, to=[a, b])."
            elif not (position == 0 and isinstance(each, Itinerary)):
                yield from _link_faults(each)


def _link_faults(link: Any) -> Iterator[str]:
    if isinstance(link, OpenChoice):
        kind = type(link).__name__
        for each in link.links:
            if isinstance(each, Component):
                continue
            if (each is None or isinstance(each, OpenChoice)) and not isinstance(link, Shortest):
                yield from _link_faults(each)
            else:
                yield f"{kind} chooses among components, and {brief(each)} is not one. Put the {kind} inside that rule."
    elif link is not None:
        yield f"its route leads to {brief(link)}, which is not a component. Give the component itself."


def _link_problems(network: Network) -> Problems:
    for component in network.components:
        if component.role == "exit":
            if component in network.routes:
                yield component, "nothing can follow an Exit. Remove the link out of it."
        elif component not in network.routes:
            yield component, "it has no way out. Connect it to the next step, or to an Exit."
        if component in network.after[component]:
            yield component, "it links to itself. To repeat a step, send entities back to a Queue before it."
        if component.role == "source":
            for sender in network.before[component]:
                yield component, f"nothing can enter Arrivals, but {sender} leads to it. Link to the step after it."
        elif not network.before[component] and component not in network.inlets:
            yield component, "it has no way in. Connect something to it, or None if only your own code feeds it."
        if isinstance(component, Entry):
            for sender in network.before[component]:
                if sender.role != "source":
                    yield component, f"an Entry is fed only by Arrivals, not by {sender}. Use a Queue here."


def _reach_problems(network: Network) -> Problems:
    """Loops that nothing enters or leaves. Loose ends are named already, so they count as ways in and out here."""
    if not network.loops:
        return
    components = network.components
    starts = [*network.sources, *(each for each in components if not network.before[each])]
    stops = [each for each in components if not network.targets[each] or network.is_outlet(each)]
    entered, left = set(reach(starts, network.after.__getitem__)), set(reach(stops, network.before.__getitem__))
    for component in components:
        if component not in entered:
            yield component, "nothing that arrives can reach it. Connect Arrivals to its part of the model."
    if trapped := [each for each in components if each not in left]:
        names = ", ".join(repr(each.name) for each in trapped)
        yield trapped[-1], f"there is no way to an Exit from {names}. Route one of them to an Exit."


def _room_problems(network: Network) -> Problems:
    for component in network.junctions:
        shut = [each for each in network.targets[component] if not network.is_always_open(each)]
        if shut and not isinstance(component, Path):
            text = f"it holds nobody, so it may branch only to what is always open, and {shut[0]} is not."
            yield component, f"{text} Put a Queue after it, or branch before it."
    for component, links in network.side_links.items():
        if (target := links.get("renege")) and not network.is_always_open(target):
            yield component, f"renege_to must be always open, and {target} is not. Put an unlimited Queue before that."
    for component in network.sources:
        if isinstance(component, Arrivals) and component.on_demand and component.limit is None:
            for target in filter(network.is_always_open, network.targets[component]):
                text = f"on_demand would never stop, since {target} always has room."
                yield component, f"{text} Give that a capacity, or the Arrivals a limit=."


def _resource_problems(network: Network) -> Problems:
    for component, own in network.units.items():
        for resource, units in network.gates[component][1].items() if component.takes() else ():
            capacities = capacities_in(resource.capacity)
            if None not in capacities and 0 < (most := max(capacities)) < units:
                yield component, f"entering takes {units} of {resource}, which never has more than {most:g}. Add units."
        if isinstance(component, Release) and (onward := network.passes.get(component)):
            for resource in own:
                if resource in network.gates[onward][1]:
                    text = f"an entity must get {resource} for the next step before it gives it back here."
                    yield component, f"{text} Put a Queue after the Release."
    for component in (*network.passes, *network.junctions):
        if isinstance(component, Seize) and not component.takes():
            yield component, "it seizes nothing. Give it resource=."
