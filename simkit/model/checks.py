"""Everything that can be found wrong with a model before it runs, each problem with its mend."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components import Component
from simkit.components.base import Named, capacities_in
from simkit.errors import ModelError
from simkit.model.attribute_checks import AttributeCheck
from simkit.model.fork_checks import fork_problems
from simkit.model.losses import Losses
from simkit.model.network import Network, reach
from simkit.model.unit_checks import unit_problems
from simkit.routing import Itinerary, OpenChoice, Shortest
from simkit.values import Attribute, Kind, Schedule, problems, walk
from simkit.values.base import brief
from simkit.values.questions import BRANCHING

Problems = Iterator[tuple[Named, str]]


def problems_in(network: Network, losses: Losses, clock: Clock, duration: float, has_background: bool) -> list[str]:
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
        *AttributeCheck(network, clock, duration).problems(has_background),
        *losses.problems,
    ]
    return list(dict.fromkeys(f"{named}{_where(named)}: {problem}" for named, problem in found))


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
    drawn: list[tuple[Named, str, Any, Kind]] = [*network.drawn]
    for named in (*network.components, *network.resources):
        if isinstance(places := named.places(), Schedule):
            drawn.append((named, "capacity", places, "any"))
    judged: dict[tuple[int, Kind], list[str]] = {}  # one value often serves many components
    wrong = set()
    for named, name, value, kind in drawn:
        if (found := judged.get((id(value), kind))) is None:
            found = judged[id(value), kind] = problems(value, clock, kind) or _schedule_problems(value, clock, duration)
        for text in found:
            wrong.add(named)
            yield named, f"in {name}, {text}"
    for component in network.components:
        try:
            for text in () if component in wrong else component.problems(clock, duration):
                yield component, text
        except ModelError as error:
            yield component, str(error)


def _schedule_problems(value: Any, clock: Clock, duration: float) -> list[str]:
    if not isinstance(value, BRANCHING):
        return []
    return [text for each in walk(value) if isinstance(each, Schedule) for text in each.problems(clock, duration)]


def _rule_problems(network: Network, clock: Clock) -> Problems:
    for component in network.branching:
        for text in _route_faults(network, component, clock):
            yield component, text
        if network.is_outlet(component) and (not component.is_store or component.holds_nobody()):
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
        for text in component.link_problems(network.routes.get(component), network.before[component]):
            yield component, text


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
        if shut and component.role != "travel":
            text = f"it holds nobody, so it may branch only to what is always open, and {shut[0]} is not."
            yield component, f"{text} Put a Queue after it, or branch before it."
    for component in network.side_routes:
        for kind, target in network.links[component]:
            if kind == "renege" and not network.is_always_open(target):
                text = f"renege_to must be always open, and {target} is not."
                yield component, f"{text} Put an unlimited Queue before that."
    for source in network.arrivals.values():
        for target in network.targets[source] if source.on_demand and source.limit is None else ():
            if network.is_always_open(target):
                text = f"on_demand would never stop, since {target} always has room."
                yield source, f"{text} Give that a capacity, or the Arrivals a limit=."


def _resource_problems(network: Network) -> Problems:
    for component, own in network.units.items():
        for resource, units in network.gates[component][1].items() if component.takes() else ():
            capacities = capacities_in(resource.capacity)
            if None not in capacities and 0 < (most := max(capacities)) < units:
                yield component, f"entering takes {units} of {resource}, which never has more than {most:g}. Add units."
        if component.releases and (onward := network.passes.get(component)):
            for resource in own:
                if resource in network.gates[onward][1]:
                    text = f"an entity must get {resource} for the next step before it gives it back here."
                    yield component, f"{text} Put a Queue after the Release."
