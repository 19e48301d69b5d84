"""Everything that can be found wrong with a model before it runs, each problem with its mend."""

from __future__ import annotations

import math
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.components import Arrivals, Component, Entry, Fork, Path, Release, Seize
from simkit.components.base import Named, capacities_in
from simkit.engine.rules import Branches, Itinerary, OpenChoice, Shortest
from simkit.errors import ModelError
from simkit.model.attribute_checks import attribute_problems
from simkit.model.fork_checks import fork_problems
from simkit.model.network import Network, reach
from simkit.values import Attribute, Kind, Schedule, leaves, problems, walk
from simkit.values.base import brief

Problems = Iterator[tuple[Named, str]]


def problems_in(network: Network, clock: Clock, duration: float, backgrounds: list[Any]) -> list[str]:
    if not network.components:
        return ["it has no components. Link some with model.connect(arrivals, line, booth, out)."]
    found = [
        *_name_problems(network),
        *_value_problems(network, clock, duration),
        *_rule_problems(network),
        *_link_problems(network),
        *_reach_problems(network),
        *_room_problems(network),
        *_resource_problems(network),
        *fork_problems(network),
        *attribute_problems(network, clock, duration, backgrounds),
    ]
    return list(dict.fromkeys(f"{named}{_where(named)}: {problem}" for named, problem in found))


def _where(named: Named) -> str:
    file, line = named.origin
    return f" ({os.path.basename(file)}, line {line})" if os.path.isfile(file) else ""


def _name_problems(network: Network) -> Problems:
    by_name: dict[str, list[Named]] = defaultdict(list)
    for named in (*network.components, *network.resources):
        by_name[named.name].append(named)
    for same in by_name.values():
        if len(same) > 1:
            yield same[-1], f"this name is used {len(same)} times. Give each its own, or reuse the one object."


def _value_problems(network: Network, clock: Clock, duration: float) -> Problems:
    for named in (*network.components, *network.resources):
        values: dict[str, tuple[Any, Kind]] = {}
        if isinstance(named.places(), Schedule):
            values["capacity"] = (named.places(), "any")
        if isinstance(named, Component):
            values |= named.values() | {f"attribute {name}": (value, "any") for name, value in named.assigns().items()}
            if named in network.routes:
                values["route"] = (network.routes[named].rule, "any")
        wrong = [f"in {name}, {text}" for name, pair in values.items() for text in _faults(*pair, clock, duration)]
        try:
            for text in wrong or (named.problems(clock, duration) if isinstance(named, Component) else ()):
                yield named, text
        except ModelError as error:
            yield named, str(error)


def _faults(value: Any, kind: Kind, clock: Clock, duration: float) -> list[str]:
    return problems(value, clock, kind) or [
        text
        for each in walk(value)
        if isinstance(each, Schedule) and (text := each.timetable(clock).unreached(duration))
    ]


def _rule_problems(network: Network) -> Problems:
    for component, route in network.routes.items():
        for position, rule in enumerate(network.rules_of(component)):
            for leaf in leaves(rule):
                if position == 0 and (callable(leaf) or isinstance(leaf, Attribute)):
                    if not route.to:
                        yield component, "say where its function may lead: model.route(component, function, to=[a, b])."
                elif not (position == 0 and isinstance(leaf, Itinerary)):
                    yield from ((component, text) for text in _link_faults(leaf))
        if isinstance(component, Fork) and not isinstance(route.rule, Branches):
            yield component, "its way out must be a list of branches: model.connect(fork, [a, b], join)."
        if isinstance(component, Path) and not isinstance(route.rule, Component):
            yield component, "a Path leads to exactly one component. Branch before it, with a Path for each branch."
        elif network.is_outlet(component) and (not component.is_store or component.holds_nobody()):
            yield component, "only a Queue, Process or Bag can keep entities for get(). Route it to one of those."
    for component in network.inlets:
        if not component.is_store:
            yield component, "only a Queue, Process or Bag takes put(). Connect None to one of those."
    for itinerary, key, last in network.unfinished:
        yield last, f"the Itinerary for {itinerary.attribute} {brief(key)} ends here. End its list with an Exit."


def _link_faults(link: Any) -> Iterator[str]:
    if isinstance(link, OpenChoice):
        kind = type(link).__name__
        allowed: Any = Component if isinstance(link, Shortest) else Component | OpenChoice | None
        for each in link.links:
            if isinstance(each, allowed):
                yield from _link_faults(each)
            else:
                yield f"{kind} chooses among components, and {brief(each)} is not one. Put the {kind} inside that rule."
    elif not isinstance(link, Component | None):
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
    for component in network.components:
        shut = [each for each in network.targets[component] if not network.is_always_open(each)]
        if shut and component.holds_nobody() and not network.passes_to(component) and not isinstance(component, Path):
            text = f"it holds nobody, so it may branch only to what is always open, and {shut[0]} is not."
            yield component, f"{text} Put a Queue after it, or branch before it."
        if (target := component.side_links().get("renege")) and not network.is_always_open(target):
            yield component, f"renege_to must be always open, and {target} is not. Put an unlimited Queue before that."
        if isinstance(component, Arrivals) and component.on_demand and component.limit is None:
            for target in filter(network.is_always_open, network.targets[component]):
                text = f"on_demand would never stop, since {target} always has room."
                yield component, f"{text} Give that a capacity, or the Arrivals a limit=."


def _resource_problems(network: Network) -> Problems:
    for component in network.components:
        for resource, units in network.gates[component][1].items() if component.takes() else ():
            most = max(math.inf if each is None else each for each in capacities_in(resource.capacity))
            if 0 < most < units:
                yield component, f"entering takes {units} of {resource}, which never has more than {most:g}. Add units."
        if isinstance(component, Release) and (onward := network.passes_to(component)):
            for resource in component.resources():
                if resource in network.gates[onward][1]:
                    text = f"an entity must get {resource} for the next step before it gives it back here."
                    yield component, f"{text} Put a Queue after the Release."
        if isinstance(component, Seize) and not component.takes():
            yield component, "it seizes nothing. Give it resource=."
