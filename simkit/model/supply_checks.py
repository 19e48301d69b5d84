"""Checks that what is asked of Resources, Stocks and Queues of parts can be met."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from simkit.clock.notation import is_number
from simkit.components import Component, Resource
from simkit.components.base import Named, capacities_in
from simkit.components.needs import entries_in
from simkit.limits import limits
from simkit.model.network import Network
from simkit.values import leaves, outcomes


def supply_problems(network: Network) -> Iterator[tuple[Named, str]]:
    for component in network.units:
        for text in _resource_faults(network, component):
            yield component, text
    for queue, users in network.consumed.items():
        for user in users:
            if any(network.gates[target][0] is user for target in network.targets[queue]):
                yield user, f"{queue} both leads to it and is consumed by it. Give the parts a Queue of their own."
    for supply, users in (*network.consumed.items(), *network.stocks.items()):
        for user in users:
            if excess := _too_much(user.supplies()[0].get(supply, 0), (supply,)):
                yield user, f"it consumes {excess}. Raise that capacity."


def _resource_faults(network: Network, component: Component) -> Iterator[str]:
    asked: list[tuple[str, tuple[Resource, ...], Any]]
    asked = [("entering", (each,), units) for each, units in network.gates[component][1].items() if component.takes()]
    for name, needs in () if component.releases else component.requests():
        asked += [(name, options, amount) for options, amount in entries_in(needs)]
    for name, options, amount in asked:
        if text := _too_much(amount, options):
            yield f"{name} takes {text}. Add units."
        elif (units := _most(amount)) > limits.present:
            text = f"{name} takes {units:,.0f} units at once, and the limit is {limits.present:,}."
            yield f"{text} Count them in larger lots, use an sk.Stock, or raise sk.limits.present."
    if component.releases and (onward := network.passes.get(component)):
        for resource in network.gates[onward][1].keys() & network.units[component]:
            text = f"an entity must get {resource} for the next step before it gives it back here."
            yield f"{text} Put a Queue after the Release."


def _most(amount: Any) -> float:
    """The greatest number that an amount is known to take."""
    return max((each for leaf in leaves(amount) for each in outcomes(leaf) or () if is_number(each)), default=0)


def _too_much(amount: Any, options: tuple[Named, ...]) -> str | None:
    """The end of a sentence, if the amount can be more than the options ever have. One that has 0 is closed."""
    most = sum(max(math.inf if each is None else each for each in capacities_in(option.places())) for option in options)
    if 0 < most < (asked := _most(amount)):
        return f"{asked:g} of {' or '.join(map(str, options))}, which never has more than {most:g}"
    return None
