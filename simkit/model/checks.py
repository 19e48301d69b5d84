"""Everything that can be found wrong with a model before it runs, each problem with its mend."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from simkit.clock import Clock
from simkit.components.base import Named
from simkit.errors import ModelError
from simkit.graphs import reach
from simkit.model.attribute_checks import AttributeCheck
from simkit.model.fork_checks import fork_problems
from simkit.model.losses import Losses
from simkit.model.network import Network
from simkit.model.route_checks import route_problems
from simkit.model.shift_checks import shift_problems
from simkit.model.start_checks import start_problems
from simkit.model.supply_checks import supply_problems
from simkit.model.unit_checks import unit_problems
from simkit.values import Schedule, ValueKind, problems, walk
from simkit.values.questions import BRANCHING

Problems = Iterator[tuple[Named, str]]


def problems_in(
    network: Network, losses: Losses, clock: Clock, duration: float, drain: bool, has_background: bool
) -> list[str]:
    if not network.components:
        return ["it has no components. Link some with model.connect(arrivals, line, booth, out)."]
    found = [
        *_name_problems(network),
        *_value_problems(network, clock, duration),
        *unit_problems(network, clock),
        *route_problems(network, clock),
        *_link_problems(network),
        *_reach_problems(network, drain),
        *supply_problems(network),
        *start_problems(network, clock),
        *shift_problems(network, clock),
        *fork_problems(network),
        *AttributeCheck(network, clock, duration).problems(has_background),
        *losses.problems,
    ]
    return list(dict.fromkeys(f"{named}{_where(named)}: {problem}" for named, problem in found))


def _where(named: Named) -> str:
    file, line = named.written_at
    return f" ({os.path.basename(file)}, line {line})" if os.path.isfile(file) else ""


def _name_problems(network: Network) -> Problems:
    everything: list[Named] = [*network.components, *network.resources, *network.stocks]
    last_named = {each.name: each for each in everything}
    if len(last_named) < len(everything):
        for name, count in Counter(each.name for each in everything).items():
            if count > 1:
                yield last_named[name], f"this name is used {count} times. Give each its own, or reuse the one object."


def _value_problems(network: Network, clock: Clock, duration: float) -> Problems:
    drawn: list[tuple[Named, str, Any, ValueKind]] = [*network.drawn]
    for named in (*network.components, *network.resources):
        if isinstance(places := named.places(), Schedule):
            drawn.append((named, "capacity", places, "any"))
    judged: dict[tuple[int, ValueKind], list[str]] = {}  # one value often serves many components
    wrong = set()
    for named, name, value, kind in drawn:
        if (found := judged.get((id(value), kind))) is None:
            found = judged[id(value), kind] = problems(value, clock, kind) or _schedule_problems(value, clock, duration)
        for text in found:
            wrong.add(named)
            yield named, f"in {name}, {text}"
    for named in (*network.components, *network.resources, *network.stocks):
        try:
            for text in () if named in wrong else named.problems(clock, duration):
                yield named, text
        except ModelError as error:
            yield named, str(error)


def _schedule_problems(value: Any, clock: Clock, duration: float) -> list[str]:
    if not isinstance(value, BRANCHING):
        return []
    return [text for each in walk(value) if isinstance(each, Schedule) for text in each.problems(clock, duration)]


def _link_problems(network: Network) -> Problems:
    for component in network.components:
        if component.role == "exit":
            if component in network.routes:
                yield component, "nothing can follow an Exit. Remove the link out of it."
        elif component not in network.routes and "closed" in network.side_routes.get(component, ()):
            yield component, "when_closed= is for a line whose next step closes, and it has none. Connect it."
        elif component not in network.routes and component not in network.consumed:
            yield component, "it has no way out. Connect it to the next step, or to an Exit."
        if component in network.after[component]:
            yield component, "it links to itself. To repeat a step, send entities back to a Queue before it."
        if component.role == "source":
            for sender in network.before[component]:
                yield component, f"nothing can enter Arrivals, but {sender} leads to it. Link to the step after it."
        elif not network.before[component] and component not in network.sources:
            yield component, "it has no way in. Connect something to it, or None if only your own code feeds it."
        for text in component.link_problems(network.routes.get(component), network.before[component]):
            yield component, text


def _reach_problems(network: Network, drain: bool) -> Problems:
    """Loops that nothing enters or leaves. Loose ends are named already, so they count as ways in and out here."""
    if not network.loops:
        return
    components, after = network.components, network.after.__getitem__
    feeds = [*network.inlets, *network.produced]
    feeds += [each for each in components if not network.before[each] and each not in network.initial]
    fed = set(reach(feeds, after))
    entered = fed.union(reach(network.sources, after))
    for component in components:
        if component not in entered:
            yield component, "nothing that arrives can reach it. Connect Arrivals to its part of the model."
    stops = [each for each in components if not network.targets[each] or network.is_outlet(each)]
    left = set(reach([*stops, *network.consumed], network.before.__getitem__))
    # Those who are there from the start may go round for ever, unless the run is to go on until they have gone.
    if trapped := [each for each in components if each not in left and (drain or each in fed or each not in entered)]:
        names = ", ".join(repr(each.name) for each in trapped)
        mend = ", or leave out drain=True" if drain and fed.isdisjoint(trapped) else ""
        yield trapped[-1], f"there is no way to an Exit from {names}. Route one of them to an Exit{mend}."
