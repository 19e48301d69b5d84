"""Checks that each routing rule is well formed, and can do what it says where it stands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components import Component
from simkit.model.network import Network
from simkit.routing import After, Itinerary, OpenChoice, Shortest, ends
from simkit.values import Attribute, By, Schedule, walk
from simkit.values.base import brief
from simkit.values.questions import BRANCHING

Problems = Iterator[tuple[Component, str]]


def route_problems(network: Network, clock: Clock) -> Problems:
    for component, route in network.branching.items():
        for position, rule in enumerate(network.rules_of(component)):
            for text in _rule_faults(rule, clock, is_first=position == 0, has_to=bool(route.to)):
                yield component, text
        if network.is_outlet(component) and (not component.is_store or component.holds_nobody()):
            yield component, "only a Queue, Process or Bag can keep entities for get(). Route it to one of those."
    for component, routes in network.side_routes.items():
        for route in routes.values():
            yield from ((component, text) for text in _rule_faults(route.rule, clock))
    for component in network.inlets:
        if not component.is_store:
            yield component, "only a Queue, Process or Bag takes put(). Connect None to one of those."
    for itinerary, key, last in network.unfinished:
        yield last, f"the Itinerary for {itinerary.attribute} {brief(key)} ends here. End its list with an Exit."
    yield from _room_problems(network)
    yield from _lane_problems(network)
    yield from _kept_lane_problems(network)


def _rule_faults(rule: Any, clock: Clock, is_first: bool = False, has_to: bool = False) -> Iterator[str]:
    for each in walk(rule):
        if isinstance(each, Component):
            continue
        if isinstance(each, BRANCHING):
            # A Schedule may have gaps, which are 0, on this clock only.
            for number in filter(is_number, each.parts_on(clock)) if isinstance(each, Schedule) else ():
                yield from _link_faults(number)
        elif is_first and (callable(each) or isinstance(each, Attribute)):
            if not has_to:
                yield "say where its function may lead: model.route(component, function, to=[a, b])."
        elif not (is_first and isinstance(each, Itinerary)):
            yield from _link_faults(each)


def _link_faults(link: Any) -> Iterator[str]:
    if isinstance(link, After):
        yield "an After is an option of a FirstOpen. Write sk.FirstOpen(first_choice, sk.After(wait, other))."
    elif isinstance(link, OpenChoice):
        kind = type(link).__name__
        for each in link.links:
            each = each.target if isinstance(each, After) else each
            if isinstance(each, Component):
                continue
            may_nest = (each is None or isinstance(each, OpenChoice)) and not isinstance(link, Shortest)
            if may_nest or isinstance(each, str):
                yield from _link_faults(each)
            else:
                yield f"{kind} chooses among components, and {brief(each)} is not one. Put the {kind} inside that rule."
    elif link is not None:
        yield f"its route leads to {brief(link)}, which is not a component. Give the component itself."


def _room_problems(network: Network) -> Problems:
    for component in network.junctions:
        shut = [each for each in network.targets[component] if not network.is_always_open(each)]
        if shut and component.role != "travel":
            text = f"it holds nobody, so it may branch only to what is always open, and {shut[0]} is not."
            yield component, f"{text} Put a Queue after it, or branch before it."
        if any(isinstance(each, After) for each in network.choices.get(component, ())):
            yield component, "it holds nobody, so nobody can wait in it for an After. Give that route to a Queue."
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


def _lane_problems(network: Network) -> Problems:
    """Entities change only between lanes that each have one server of their own, and belong to one Shortest."""
    seen: set[Component] = set()
    for rule in network.switching:
        servers: set[Component] = set()
        for lane in (each for each in rule.links if isinstance(each, Component)):
            if lane in seen:
                yield lane, "it is listed twice as a lane with switch=. Use one Shortest wherever its lanes are chosen."
            elif not (lane.is_queue and lane.is_single_file()):
                yield lane, "with switch=, each option of a Shortest is a Queue that has room and keeps its order."
            elif lane in network.routes:
                server = None if lane in network.branching else network.gates[network.routes[lane].rule][0]
                if server is None or server.role != "work" or server.has_slots or server in servers:
                    text = "with switch=, each lane leads to one Process of its own"
                    yield lane, f"{text}, directly or by Paths without a capacity. Connect it so, or leave switch= out."
                servers.add(server or lane)
            seen.add(lane)


def _kept_lane_problems(network: Network) -> Problems:
    """A By that keeps one kind to some of the lanes would be undone by the first change of lane."""
    for component in network.branching if network.switching else ():
        rules = [each for rule in network.rules_of(component) for each in walk(rule) if isinstance(each, By)]
        for taken in (
            set(ends(case)) for rule in rules for case in (*rule.cases.values(), *[rule.default] * rule.has_default)
        ):
            for lanes in (rule.ends for rule in network.switching):
                if taken.intersection(lanes) and (other := next((each for each in lanes if each not in taken), None)):
                    text = f"its By keeps some entities out of {other}, but with switch= they could change to it."
                    yield component, f"{text} Give each kind lanes of its own, or leave switch= out."
