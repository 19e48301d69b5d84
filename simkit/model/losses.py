"""Which ways out of a model are for those who were not served."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from simkit.components import Component
from simkit.graphs import reach
from simkit.model.network import Network
from simkit.routing import After, FirstOpen, OpenChoice, ends
from simkit.values import leaves


class Losses:
    """The lost `links` as (source, kind, target), the `exits` that only the unserved reach, and `shared` Exits."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.links: dict[tuple[Component, str, Component], list[Component]] = {}
        self.diverted: dict[Component, list[Component]] = {}
        """The ways out that a route sends some entities to outright, and others only for want of room.

        The log must tell the second from the first, and does so as for `when_closed`: by DIVERT, and a "closed" link.
        """
        self.problems: list[tuple[Component, str]] = []
        for component in network.side_routes:
            for kind, target in network.links[component]:
                if kind in ("renege", "closed") and (exits := self._exits_from(target)):
                    self.links[component, kind, target] = exits
        for component, choices in network.choices.items():
            if any(isinstance(each, FirstOpen) for each in choices):
                self._note_fallbacks(component)
        served = set(reach(network.sources, self._served_next) if self.links or network.side_routes else network.after)
        exits = [each for each in network.components if each.role == "exit"]
        self.exits = {each for each in exits if (each not in served if each.is_lost() is None else each.is_lost())}
        self.shared = {each for found in self.links.values() for each in found if each.is_lost() is None} & served

    def _note_fallbacks(self, component: Component) -> None:
        network = self._network
        ways = {
            way for rule in network.rules_of(component) for leaf in leaves(rule) for way in self._ways(leaf, "route")
        }
        if not (away := [link for link in network.links[component] if (*link, True) in ways]):
            return
        after_work = any(each.role == "work" for each in reach([component], network.before.__getitem__))
        for kind, target in away:
            exits = self._exits_from(target)
            if after_work:
                text = (
                    f"those who find no room after {component} leave here, and may or may not have been served. Say "
                    "lost=False if they were. If not, give them an Exit that only they use, with lost=True."
                )
                self.problems += [(each, text) for each in exits if each.is_lost() is None]
            elif kind == "route" and (kind, target, False) in ways:
                self.diverted.setdefault(component, []).append(target)
                self.links[component, "closed", target] = exits
            else:
                self.links[component, kind, target] = exits

    def _ways(self, rule: Any, kind: str) -> Iterator[tuple[str, Any, bool]]:
        """Each end of a rule, after its kind of link, and whether it leads out where an earlier option serves."""
        if isinstance(rule, After):
            yield from self._ways(rule.target, "overflow")
            return
        if not isinstance(rule, OpenChoice):
            yield kind, rule if isinstance(rule, Component) else None, False
            return
        only_serves = may_serve = False
        passed_over: set[Component] = set()
        for position, link in enumerate(rule.links):
            for way, end, is_away in self._ways(link, kind):
                if end and position and isinstance(rule, FirstOpen) and (exits := self._exits_from(end)):
                    only_leaves = len(exits) == len(self._stops_from(end))
                    own_exit = end.role == "exit" and end not in passed_over
                    is_away = is_away or only_serves or (only_leaves and may_serve) or own_exit
                yield way, end, is_away
            for end in ends(link) if isinstance(rule, FirstOpen) else ():
                stops = self._stops_from(end)
                only_serves = only_serves or not any(each.role == "exit" for each in stops)
                may_serve = may_serve or not all(each.role == "exit" for each in stops)
                passed_over.update(stops)

    def _served_next(self, component: Component) -> Iterator[Component]:
        for kind, target in self._network.links[component]:
            if kind == "renege":
                yield from [target] * target.is_queue  # to move straight to another line is not to give up
            elif (component, kind, target) in self.links:
                yield from filter(_serves, self._stops_from(target))
            else:
                yield target

    def _stops_from(self, start: Any) -> list[Component]:
        """Where an entity that goes this way is first served or made to wait, and the Exits that it reaches before."""
        after = self._network.after
        if not isinstance(start, Component):
            return []
        if _serves(start) or start.role == "exit":
            return [start]
        found = reach([start], lambda each: () if _serves(each) else after[each])
        return [each for each in found if each.role == "exit" or _serves(each)]

    def _exits_from(self, start: Any) -> list[Component]:
        return [each for each in self._stops_from(start) if each.role == "exit"]


def _serves(component: Component) -> bool:
    return component.role in ("wait", "work") or component.seizes
