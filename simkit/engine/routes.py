"""Turning a component's routing rule into a draw of links."""

from __future__ import annotations

import math
from typing import Any

from simkit.engine.choices import Delayed, Policy, Selection
from simkit.engine.component import Running
from simkit.engine.draws import Draw, Selector, Site
from simkit.engine.entity import Entity
from simkit.engine.lanes import LeastLoad, LeastLoadWithSwitching
from simkit.engine.recorder import DIVERT, OVERFLOW
from simkit.engine.requests import Link
from simkit.errors import ModelError
from simkit.routing import After, FirstOpen, Itinerary, OpenChoice, Shortest, ends
from simkit.values import is_continuous, leaves
from simkit.values.base import brief


class Router:
    """Binds one Route out of a component.

    `steps` gives, for each Itinerary, the steps that can be taken from there. None stands for `outlet`.
    Those who go to one of the `diverted` components for want of room are logged as such.
    """

    def __init__(self, component: Running, route: Any, steps: Any, outlet: Link | None, diverted: Any) -> None:
        self._component = component
        self._steps = steps
        self._diverted = diverted
        self._outlet = outlet or component.run.nowhere
        self._draws: dict[Any, Draw] = {}
        self._listed = [each.name for each in route.to if hasattr(each, "name")]
        self.options: list[Link] = []
        """Every link that the route can give."""
        self.policies: list[Policy] = []
        for each in route.to:
            self._draws[getattr(each, "name", each)] = self._add(each)
        for each in route.constants:
            self._add(each)

    def bind(self, rule: Any, stream: str, branch: tuple[str, ...] = ()) -> Draw:
        """The draw of the route's rule, or of a part of it."""
        return self._component.run.binder(self._component.name, stream, "any", self._known).bind(rule, branch)

    def _known(self, rule: Any) -> Draw:
        try:
            return self._draws[rule]
        except (KeyError, TypeError):
            names = ", ".join([repr(each) for each in self._listed])
        raise ModelError(f"{brief(rule)} is not among those in to= ({names}). Return one, or list it.")

    def _add(self, rule: Any) -> Draw:
        if rule not in self._draws:
            if isinstance(rule, Itinerary):
                self._draws[rule] = self._follow(rule)
            else:
                self.options.append(link := self._link(rule, True))
                self._draws[rule] = self._component.run.route_to(link)
        return self._draws[rule]

    def _link(self, rule: Any, is_outermost: bool = False) -> Link:
        component, run = self._component, self._component.run
        if isinstance(rule, After):
            wait = run.binder(component.name, "After", "patience").bind(
                rule.wait, (str(len(self.policies)), repr(rule.target))
            )
            return Delayed(self._link(rule.target), wait, not is_continuous(rule.wait), run.nowhere)
        if not isinstance(rule, OpenChoice):
            return self._outlet if rule is None else run.component(rule.name).entrance
        options = [self._link(each) for each in rule.links]
        policy: Policy
        if not isinstance(rule, Shortest):
            policy = Policy(options, run.allocator, rotates=not isinstance(rule, FirstOpen))
        elif rule.switch is None:
            policy = LeastLoad(options, run.allocator)
        else:
            policy = LeastLoadWithSwitching(options, run.allocator, int(rule.switch))
        self.policies.append(policy)
        for position, each in enumerate(rule.links):
            if isinstance(each, After):
                policy.notes[position] = OVERFLOW
            elif position and isinstance(rule, FirstOpen) and any(end in self._diverted for end in ends(each)):
                policy.notes[position] = DIVERT
        return Selection(policy, options, _fallback(options) if is_outermost and isinstance(rule, FirstOpen) else 0)

    def _follow(self, itinerary: Itinerary) -> Draw:
        steps: dict[object, dict[int, Draw]] = {}
        for key, step in self._steps.get(itinerary, ()):
            rule = itinerary.steps[key][step]
            for leaf in leaves(rule):
                self._add(leaf)
            steps.setdefault(key, {})[step] = self.bind(rule, f"itinerary {key!r} {step}")
        return _NextStep(self._component.run.site(self._component.name, "route"), itinerary, steps)


def _fallback(options: list[Link]) -> int:
    """Where the always-open option is, if an entity should try to displace work before it settles for that; else 0."""
    for position, option in enumerate(options):
        if option.is_direct and (place := option.capacities()[0]).total == math.inf:
            if not any(each.holders is not None for earlier in options[:position] for each in earlier.capacities()):
                return 0
            assert place.staffing is not None
            place.staffing.fixed_because = "those who cannot preempt rely on it being open."
            return position
    return 0


class _NextStep(Selector):
    """Takes an entity one step on in an Itinerary. `steps` has the draws by key and step."""

    def __init__(self, site: Site, itinerary: Any, steps: dict[object, dict[int, Draw]]) -> None:
        self._site = site
        self._itinerary: object = itinerary
        self._attribute: str = itinerary.attribute
        self._steps = steps

    def select(self, entity: Entity | None) -> Draw:
        assert entity is not None
        if entity.itinerary_steps is None:
            entity.itinerary_steps = {}
        step = entity.itinerary_steps.get(self._itinerary, 0)
        entity.itinerary_steps[self._itinerary] = step + 1
        entity.latest_itinerary = self._itinerary
        key = entity.given.get(self._attribute)
        try:
            return self._steps[key][step]
        except (KeyError, TypeError):
            problem = f"the Itinerary has no step {step + 1} from here for {self._attribute} {brief(key)}. Add one."
        raise self._site.error(entity, problem)
