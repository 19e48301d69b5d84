"""A checked model, worked out once for all its runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from simkit.blueprint import Blueprint, Link, Part
from simkit.components import Batch, Component, Entry, Exit, Join, Seize
from simkit.components.base import capacities_in
from simkit.engine.rules import FirstOpen, ends
from simkit.model.network import Network, reach
from simkit.values import By, Choice, leaves

if TYPE_CHECKING:
    from simkit.model.builder import Model


class Plan:
    def __init__(self, model: Model, network: Network, positions: dict[Component, tuple[float, float]]) -> None:
        self.network = network
        components = network.components
        self._index = {component: index for index, component in enumerate(components)}
        self._served = set(reach(network.sources, self._served_next))
        self.can_deadlock = bool(network.in_loops()) or any(map(_waits_while_holding, components))
        self.instant_loops = network.in_loops(lambda each: each.role in ("wait", "step"))
        """Where entities could go round for ever without an event."""
        self.kept_open = {network.gates[each][0]: why for each, why in self._must_stay_open()}
        """The components that others rely on being always open, and who does."""
        self.blueprint = Blueprint(
            name=model.name,
            clock=model.clock,
            duration=model.duration,
            warmup=model.warmup,
            drain=bool(model.drain),
            parts=tuple(self._part(each, positions.get(each)) for each in components),
            links=tuple(link for each in components for link in self._links(each)),
            resources=tuple(each.name for each in network.resources),
            capacities=tuple(_range_of(each.places()) for each in components),
        )

    def _part(self, component: Component, position: tuple[float, float] | None) -> Part:
        network = self.network
        return Part(
            name=component.name,
            kind=type(component).__name__,
            role=component.role,
            groups=component.groups or self._groups_around(component),
            timed=component.timed,
            door=self._index[network.gates[component][0]] if network.passes_to(component) else None,
            lost=isinstance(component, Exit)
            and (component not in self._served if component.lost is None else component.lost),
            impatient="renege" in component.side_links(),
            resources=tuple(
                network.resources.index(each) for each, n in component.resources().items() for _ in range(n)
            ),
            spaces=getattr(component, "spaces", None) or (),
            position=position,
        )

    def _groups_around(self, component: Component) -> tuple[str, ...]:
        """The groups that lie on both sides of a component that has none."""
        sides = []
        for neighbours in (self.network.before, self.network.after):
            nearest = reach([component], lambda each, neighbours=neighbours: () if each.groups else neighbours[each])  # type: ignore[misc]
            sides.append({group: None for each in nearest for group in each.groups})
            if not self.network.after[component]:
                return ()
        return tuple(group for group in sides[0] if group in sides[1])

    def _served_next(self, component: Component) -> list[Component]:
        """Where entities go from a component other than by giving up or being turned away."""
        network = self.network
        targets = network.targets[component]
        if (elsewhere := component.side_links().get("closed")) and not self._leads_only_out(elsewhere):
            return [*targets, elsewhere]
        if component.role != "source" and not isinstance(component, Entry):
            return targets
        wanted: set[Any] = set()
        fallbacks: set[Any] = set()
        for leaf in (leaf for rule in network.rules_of(component) for leaf in leaves(rule)):
            first, *rest = leaf.links if isinstance(leaf, FirstOpen) else [leaf]
            wanted.update(ends(first))
            fallbacks.update(end for each in rest for end in ends(each))
        return [each for each in targets if each in wanted or each not in fallbacks or not self._leads_only_out(each)]

    def _leads_only_out(self, component: Component) -> bool:
        onward = reach([component], self.network.after.__getitem__)
        return all(each.role in ("step", "travel", "exit") and each.places() is None for each in onward)

    def _must_stay_open(self) -> Iterator[tuple[Component, Component]]:
        for component in self.network.components:
            if target := component.side_links().get("renege"):
                yield target, component
            if component.holds_nobody() and not self.network.passes_to(component):
                yield from ((target, component) for target in self.network.targets[component])

    def _links(self, component: Component) -> Iterator[Link]:
        route, source = self.network.routes.get(component), self._index[component]
        for target in self.network.targets[component]:
            yield Link(source, self._index[target], "route", _label(route and route.rule, target))
        for kind, target in component.side_links().items():
            yield Link(source, self._index[target], kind)  # type: ignore[arg-type]


def _waits_while_holding(component: Component) -> bool:
    """Whether it can be part of a deadlock in a model that has no loop."""
    limited_batch = isinstance(component, Batch) and component.capacity is not None
    return limited_batch or isinstance(component, Seize | Join) or bool(getattr(component, "work", None))


def _label(rule: Any, target: Component) -> str:
    if isinstance(rule, Choice) and target in rule.shares:
        return f"{rule.shares[target] * 100:.3g}%"
    if isinstance(rule, By):
        keys = [key for key, case in rule.cases.items() if case is target]
        sure = all(isinstance(case, Component) or target not in ends(case) for case in rule.parts())
        return ", ".join(map(str, keys)) if sure and rule.default is not target else ""
    return ""


def _range_of(capacity: Any) -> tuple[int, int] | None:
    values = capacities_in(capacity)
    return None if None in values else (int(min(values)), int(max(values)))
