"""Checks that every copy from a Fork ends in its one Join."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from simkit.components import Batch, Component, Fork, Join, Unbatch
from simkit.model.network import Network, reach

Open = tuple[Component, ...]
"""The Forks and Batches that an entity has been through and that are not yet undone, the latest last."""


def fork_problems(network: Network) -> Iterator[tuple[Component, str]]:
    if not network.has(Fork, Join):
        return
    found: list[tuple[Component, str]] = []
    joins: dict[Component, dict[Component, None]] = defaultdict(dict)

    def onward(state: tuple[Component, Open]) -> list[tuple[Component, Open]]:
        component, opened = state
        if problem := _problem(network, component, opened):
            found.append(problem)
            return []
        if isinstance(component, Join):
            joins[opened[-1]][component] = None
        if isinstance(component, Join) or (isinstance(component, Unbatch) and opened and isinstance(opened[-1], Batch)):
            opened = opened[:-1]
        elif isinstance(component, Fork | Batch) and component not in opened:
            opened = (*opened, component)
        return [(target, opened) for target in network.after[component]]

    list(reach([(source, ()) for source in network.sources], onward))
    yield from found
    for fork, ends in joins.items():
        if len(ends) > 1:
            yield fork, f"its branches end in {' and '.join(map(str, ends))}. Lead them all to one Join."


def _problem(network: Network, component: Component, opened: Open) -> tuple[Component, str] | None:
    fork = next((each for each in reversed(opened) if isinstance(each, Fork)), None)
    if fork is None:
        unforked = "entities can reach it without passing a Fork. Lead them round it."
        return (component, unforked) if isinstance(component, Join) else None
    if component.role == "exit" or network.is_outlet(component):
        return fork, f"a copy can escape through {component} before its Join. Lead every way out to the Join."
    if isinstance(component, Fork) and component in opened:
        return component, "a copy can come back to it before its Join. Loop back after the Join instead."
    if isinstance(component, Join) and opened[-1] is not fork:
        return component, f"copies reach it still batched by {opened[-1]}. Put an Unbatch before it."
    if isinstance(component, Unbatch) and opened[-1] is fork and any(isinstance(each, Batch) for each in opened):
        return component, f"it would split a batch that {fork} has copied. Unbatch after the Join."
    return None
