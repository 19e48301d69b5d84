"""Checks that every copy from a Fork ends in its one Join."""

from __future__ import annotations

from collections import Counter, defaultdict

from simkit.components import Component
from simkit.graphs import reach
from simkit.model.network import Network
from simkit.values import Choice

Open = tuple[Component, ...]
"""The Forks and Batches that an entity has been through and that are not yet undone, the latest last."""


def fork_problems(network: Network) -> list[tuple[Component, str]]:
    """Where copies share a component with others, its route may tell them apart, so the run checks the rest."""
    if {each.regroups for each in network.components}.isdisjoint(("fork", "join")):
        return []
    shared: set[Component] = set()

    def onward(state: tuple[Component, Open]) -> list[tuple[Component, Open]]:
        component, opened = state
        if component in shared or _problem(network, component, opened):
            return []
        if opened and (opened[-1].regroups, component.regroups) in (("fork", "join"), ("batch", "unbatch")):
            opened = opened[:-1]
        elif component.regroups in ("fork", "batch") and component not in opened:
            opened = (*opened, component)
        return [(target, opened) for target in network.after[component]]

    starts: list[tuple[Component, Open]] = [(source, ()) for source in network.sources]
    users = Counter(component for component, _ in reach(starts, onward))
    shared.update(each for each, count in users.items() if count > 1 and _can_sort(network, each))
    found = []
    joins: dict[Component, dict[Component, None]] = defaultdict(dict)
    for component, opened in reach(starts, onward):
        if problem := _problem(network, component, opened, component in shared):
            found.append(problem)
        elif component.regroups == "join":
            joins[opened[-1]][component] = None
    for fork, ends in joins.items():
        if len(ends) > 1:
            found.append((fork, f"its branches end in {' and '.join(map(str, ends))}. Lead them all to one Join."))
    return found


def _can_sort(network: Network, component: Component) -> bool:
    """Whether it has several ways on, among which more than chance decides."""
    if component in network.side_routes:
        return True
    route = network.branching.get(component)
    by_chance = route and isinstance(route.rule, Choice) and list(route.rule.shares) == route.ends and not route.to
    return bool(route) and not by_chance and component.regroups != "fork"


def _problem(network: Network, component: Component, opened: Open, shared: bool = True) -> tuple[Component, str] | None:
    fork, does = next((each for each in reversed(opened) if each.regroups == "fork"), None), component.regroups
    if fork is None:
        return (
            (component, "entities can reach it without passing a Fork. Lead them round it.") if does == "join" else None
        )
    if component.role == "exit" or (network.is_outlet(component) and not shared):
        return fork, f"a copy can escape through {component} before its Join. Lead every way out to the Join."
    if component in network.consumed and component not in network.routes:
        return fork, f"a copy would be used up in {component}, and never reach its Join. Make parts with produces=."
    if does == "fork" and component in opened:
        return component, "a copy can come back to it before its Join. Loop back after the Join instead."
    if does == "join" and opened[-1] is not fork:
        return component, f"copies reach it still batched by {opened[-1]}. Put an Unbatch before it."
    if does == "unbatch" and opened[-1] is fork and any(each.regroups == "batch" for each in opened):
        return component, f"it would split a batch that {fork} has copied. Unbatch after the Join."
    return None
