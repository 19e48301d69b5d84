"""Queue: a waiting line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from simkit.blueprint import LinkKind
from simkit.clock import Clock
from simkit.components.base import Component, capacities_in, description, is_whole, one_of
from simkit.components.initial import Initial
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.routing import After, Route, choices_in, ends
from simkit.running.queue import RunningQueue
from simkit.values import ValueKind
from simkit.values.base import brief
from simkit.values.questions import is_function


@description
class Queue(Component):
    """A line that only its first entity may leave, or with `in_order=False` any whose way is open.

    `priority` gives each entity a new priority and sorts by it, lowest first; then `sort_by` sorts this line alone, and
    `order` settles the rest. One whose `patience` runs out goes to `renege_to`. While its server has capacity 0, its
    entities go to `when_closed`. `initial` is who is in it at the start.
    """

    capacity: Any = None
    order: str = "fifo"
    priority: Any = None
    sort_by: Any = None
    in_order: bool = True
    patience: Any = None
    renege_to: Any = None
    when_closed: Any = None
    initial: Any = None

    role = "wait"
    own_group = True
    is_store = True
    is_queue = True
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from one_of("order", self.order, "fifo", "lifo", "random")
        if self.patience is not None and self.renege_to is None:
            yield 'patience= needs renege_to=, where those who give up go: renege_to=sk.Exit("Gave up").'
        yield from one_of("in_order", self.in_order, True, False)
        for argument, rule in (("renege_to", self.renege_to), ("when_closed", self.when_closed)):
            if rule is not None and not _names_components(rule):
                yield (
                    f"{argument}={brief(rule)} must be a component, or a rule that names components and has no After. "
                    "For a function or an Itinerary, give an Assign and route that."
                )
        for argument in ("patience", "when_closed", "sort_by", "initial") if self.holds_nobody() else ():
            if getattr(self, argument) is not None:
                yield f"with capacity 0 nobody waits in it, so {argument}= would do nothing. Leave that out."
        if self.initial is not None:
            self._set(initial=Initial.of(self.initial))
            if self.initial.has("time_left"):
                yield "a wait lasts until the next step is open, so initial= cannot have time_left. Leave that out."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        values: dict[str, tuple[Any, ValueKind]] = {}
        if self.priority is not None:
            values["priority"] = self.priority, "number"
        if self.sort_by is not None:
            values["sort_by"] = self.sort_by, "any" if is_function(self.sort_by) else "number"
        if self.patience is not None:
            values["patience"] = self.patience, "patience"
        return values

    def starts_with(self) -> Initial | None:
        return self.initial

    def problems(self, clock: Clock, duration: float) -> Iterable[str]:
        if not self.initial:
            return ()
        places = capacities_in(self.capacity)  # a line that starts closed may still have people in it
        return self.initial.problems(None if None in places else max(places), None, clock)

    def side_routes(self) -> dict[LinkKind, Route]:
        rules: dict[LinkKind, Any] = {"renege": self.renege_to, "closed": self.when_closed}
        return {kind: Route(rule) for kind, rule in rules.items() if rule is not None}

    def is_single_file(self) -> bool:
        return self.in_order and not self.holds_nobody()

    def holds_nobody(self) -> bool:
        return self.capacity is not None and is_whole(self.capacity) and self.capacity == 0

    def places(self) -> Any:
        return None if self.holds_nobody() else self.capacity

    def start(self, run: Run) -> Running:
        return RunningQueue(self, run)


def _names_components(rule: Any) -> bool:
    has_wait = any(isinstance(each, After) for each in choices_in([rule]))
    return not has_wait and all(isinstance(end, Component) for end in ends(rule))
