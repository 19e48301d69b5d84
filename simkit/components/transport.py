"""Transport: a journey on a Resource that travels."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.components.base import Component, description
from simkit.components.needs import Needs, amounts_of, needs_of, options_of, resources_in, surely_needed
from simkit.components.resource import Resource, location_mistakes
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.routing import Route
from simkit.running.travel import RunningTransport
from simkit.values import ValueKind, is_constant, leaves, outcomes
from simkit.values.base import brief
from simkit.values.reading import Reader


@description
class Transport(Component):
    """Carries each entity from `origin` to `destination` on a unit of a Resource that travels.

    The entity keeps its previous place until the unit has come. The unit takes `load`, travels, takes `unload`, and is
    free once the entity has left.
    """

    needs: Any = None
    origin: Any = None
    destination: Any = None
    load: Any = 0
    unload: Any = 0

    role = "travel"
    timed = True
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if self.origin is None or self.destination is None:
            yield "give it origin= and destination=, two locations of its Resource's travel= table."
            return
        self._set(needs=needs_of("needs", self.needs))
        for case in leaves(self.needs):
            if not any(all(each.travel is not None for each in options_of(key)) for key in case):
                yield "its needs= must give every entity a Resource that travels: one with home= and travel=."
                return
        trip = self.origin, self.destination
        for name, end in zip(("origin", "destination"), trip, strict=True):
            known = [end] if is_constant(end) else outcomes(end) or ()
            if wrong := [*location_mistakes(name, known, resources_in(self.needs))]:
                yield from wrong
                return
        for each in resources_in(self.needs):
            if all(end in each.locations for end in trip) and trip[0] != trip[1] and trip not in each.travel:
                yield f"{each} has no time from {brief(trip[0])} to {brief(trip[1])}. Add it to travel=."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        return {
            "origin": (self.origin, "any"),
            "destination": (self.destination, "any"),
            "load": (self.load, "time"),
            "unload": (self.unload, "time"),
            **amounts_of("needs", self.needs),
        }

    def requests(self) -> list[tuple[str, Needs]]:
        return [("entering", self.needs)]

    def takes(self) -> Mapping[Resource, int]:
        return surely_needed(self.needs)

    def may_ask_more(self) -> bool:
        return True

    def waits_while_holding(self) -> bool:
        return True

    def mean_stay(self, reader: Reader) -> float:
        return reader.guess(f"the trips of {self.name!r} depend on where each unit is")

    def link_problems(self, route: Route | None, senders: list[Component]) -> Iterator[str]:
        for sender in senders:
            if sender.holds_nobody():
                yield f"entities wait for a unit where they are, and {sender} holds nobody. Put a Queue between them."

    def start(self, run: Run) -> Running:
        return RunningTransport(self, run)
