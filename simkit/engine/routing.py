"""Turning a component's route into links between running nodes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

from simkit.engine.choosers import Chooser, InOrder, is_always_open
from simkit.engine.entity import Entity
from simkit.engine.node import Link, Node
from simkit.engine.preemption import can_displace
from simkit.engine.shortest import shortest_of
from simkit.errors import ModelError
from simkit.routing import FirstOpen, Itinerary, OpenChoice, Route, Shortest
from simkit.values import bind, is_constant, leaves, run_error
from simkit.values.base import brief

if TYPE_CHECKING:
    from simkit.engine.run import Run


def set_route(run: Run, node: Node, route: Route, steps: dict[Itinerary, list[tuple[Any, int]]]) -> None:
    """`steps` gives, for each Itinerary, the steps that can be taken from this node."""
    if hasattr(route.rule, "role") and not route.to:  # a component, as most are
        node.next = target = run.named[route.rule.name]
        node.options, node.decide = [target], lambda entity: target
    else:
        _Router(run, node, route, steps)


class _Router:
    def __init__(self, run: Run, node: Node, route: Route, steps: dict[Itinerary, list[tuple[Any, int]]]) -> None:
        self._run, self._node, self._steps = run, node, steps
        self._links: dict[Any, Any] = {}
        self._listed = {key: self._link(each) for each in route.to for key in (each, getattr(each, "name", each))}
        for leaf in route.constants:
            self._link(leaf)
        decide = self._bind(route.rule, "route")
        node.options = [link for rule, link in self._links.items() if not isinstance(rule, Itinerary)]
        if isinstance(route.rule, Itinerary):
            node.decide = self._links[route.rule]
        elif any(isinstance(rule, Itinerary) for rule in self._links):
            node.decide = lambda entity: link(entity) if callable(link := decide(entity)) else link
        else:
            node.decide = decide
            if is_constant(route.rule):
                node.next = self._links[route.rule]

    def _bind(self, rule: Any, stream: str) -> Callable[[Entity], Any]:
        if is_constant(rule):
            return partial(next, repeat(self._link(rule)))
        return bind(rule, self._run.binding(self._node.name, stream), "any", self._known)

    def _known(self, rule: Any) -> Any:
        try:
            return self._links.get(rule) or self._listed[rule]
        except (KeyError, TypeError):
            names = ", ".join(repr(each) for each in self._listed if isinstance(each, str))
            raise ModelError(f"{brief(rule)} is not among those in to= ({names}). Return one, or list it.") from None

    def _link(self, rule: Any) -> Any:
        if rule not in self._links:
            self._links[rule] = self._follow(rule) if isinstance(rule, Itinerary) else self._build(rule, True)
        return self._links[rule]

    def _build(self, rule: Any, outermost: bool = False) -> Any:
        if not isinstance(rule, OpenChoice):
            return self._run.outside.outlet(self._node) if rule is None else self._run.named[rule.name]
        links = [self._build(each) for each in rule.links]
        chooser: Chooser
        if isinstance(rule, Shortest):
            chooser = shortest_of(links)
        elif outermost and isinstance(rule, FirstOpen) and (last := _after_preemption(links)):
            chooser = InOrder(links[:last], rotating=False)
            chooser.fallback = links[last]
        else:
            chooser = InOrder(links, rotating=not isinstance(rule, FirstOpen))
        self._run.choosers.append(chooser)
        return chooser

    def _follow(self, itinerary: Itinerary) -> Callable[[Entity], Link]:
        steps: dict[Any, dict[int, Callable[[Entity], Link]]] = {}
        for key, step in self._steps.get(itinerary, ()):
            rule = itinerary.steps[key][step]
            for leaf in leaves(rule):
                self._link(leaf)
            steps.setdefault(key, {})[step] = self._bind(rule, f"itinerary {key!r} {step}")
        attribute, binding = itinerary.attribute, self._run.binding(self._node.name, "route")

        latest = itinerary, self._node

        def follow(entity: Entity) -> Link:
            extras = entity.extras or entity.more()
            extras.latest_step = latest
            step = extras.steps.get(itinerary, 0)
            extras.steps[itinerary] = step + 1
            key = entity.given.get(attribute)
            try:
                link = steps[key][step]
            except (KeyError, TypeError):
                problem = f"the Itinerary has no step {step + 1} from here for {attribute} {brief(key)}. Add one."
                raise run_error(binding, entity, problem) from None
            return link(entity)

        return follow


def take_back_step(entity: Entity) -> None:
    """Undo the Itinerary step that an entity was waiting to take, as it leaves by another way."""
    if entity.decision is not None and entity.extras and entity.extras.latest_step:
        (itinerary, node), entity.extras.latest_step = entity.extras.latest_step, None
        if node is entity.node:
            entity.extras.steps[itinerary] -= 1


def _after_preemption(links: list[Link]) -> int:
    """Where the always-open link is, if an entity should try to displace someone before it settles for that."""
    last = next((position for position, link in enumerate(links) if is_always_open(link)), 0)
    return last if any(can_displace(link.way) for link in links[:last]) else 0
