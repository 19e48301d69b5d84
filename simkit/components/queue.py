"""Queue: a waiting line."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from simkit.blueprint import LinkKind
from simkit.clock import Clock
from simkit.components.base import Component, capacities_in, description, is_whole, one_of
from simkit.components.initial import Initial
from simkit.components.running import Running, RunningStore
from simkit.engine.choosers import servers_of
from simkit.engine.deadlock import AnyOf
from simkit.engine.entity import Entity
from simkit.engine.events import PATIENCE
from simkit.engine.lines import RankedLine, ShuffledLine
from simkit.engine.node import Gate, Link, Node
from simkit.engine.places import after
from simkit.engine.routing import take_back_step
from simkit.engine.run import Run
from simkit.log import Kind as Row
from simkit.routing import After, Route, choices_in, ends
from simkit.values import Kind
from simkit.values.base import brief
from simkit.values.binding import Draw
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

    def values(self) -> dict[str, tuple[Any, Kind]]:
        values: dict[str, tuple[Any, Kind]] = {}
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

    def start(self, run: Run, node: Node) -> Running:
        return RunningQueue(self, run, node)


def _names_components(rule: Any) -> bool:
    has_wait = any(isinstance(each, After) for each in choices_in([rule]))
    return not has_wait and all(isinstance(end, Component) for end in ends(rule))


class RunningQueue(RunningStore):
    def __init__(self, queue: Queue, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._queue = queue
        self._draws = {name: self.bind(name, value, kind) for name, (value, kind) in queue.values().items()}
        self._priority, self._patience = self._draws.get("priority"), self._draws.get("patience")
        self._patience_drawn: float | None = None
        self._impatient = 0
        self._snap = run.snap_for(queue.patience) if self._patience else None
        self._when_closed = run.named[queue.when_closed.name] if queue.when_closed else None
        if self._draws:
            node.enter = self._drawing(self._priority, self._patience)
        if not queue.holds_nobody():
            node.line = self._new_line()
            node.fifo = isinstance(node.line, deque)
            if self._patience:
                node.on_wait = self._start_patience
            if self._patience or self._when_closed:
                node.leave = self._leave

    def connect(self, route: Route | None) -> None:
        if self._when_closed:
            self.node.next, self.node.divert = None, self._divert
            self.run.capacities.listeners.append(self._reconsider)

    def is_busy(self) -> bool:
        return self._impatient > 0

    def waits(self) -> dict[Entity, Any]:
        if not (line := self.node.line):
            return {}
        waits = super().waits()
        # In random order, an arrival may bring anyone to the front.
        in_front = line if self._queue.order == "random" and self._may_admit() else [line[0]]
        may_divert = self._when_closed and not self.run.stalled
        diverted = may_divert and (line[0].target is self._when_closed or self._may_close())
        ways: dict[Link | None, Any] = {}
        for entity in in_front:
            if (decision := entity.decision) not in ways:
                links = [decision] if decision else list(self.node.options)
                links += [self._when_closed] if self._when_closed and diverted else []
                ways[decision] = AnyOf(link.way for link in links) if len(links) > 1 else links[0].way
            waits[entity] = ways[decision]
        return {entity: wait for entity, wait in waits.items() if not entity.alarm} if self._patience else waits

    def _new_line(self) -> Any:
        order, by_priority = self._queue.order, self._priority is not None
        if order == "random":
            chances = self.run.streams.draws(lambda generator, size: generator.random(size), self.name, "order")
            return ShuffledLine(by_priority, chances.__next__)
        return RankedLine(by_priority, order == "lifo") if order == "lifo" or self._draws else deque()

    def _drawing(self, priority: Draw | None, patience: Draw | None) -> Callable[[Entity, float], bool]:
        def enter(entity: Entity, now: float) -> bool:
            if priority is not None:
                entity.priority = priority(entity)
            if patience is not None:
                self._patience_drawn = patience(entity)
                entity.alarm = None
            return True

        return enter

    def _start_patience(self, entity: Entity, now: float) -> None:
        if (patience := self._patience_drawn) is not None:
            due = now + patience if self._snap is None else after(now, patience, self._snap)
            entity.alarm = self.run.agenda.alarm(due, PATIENCE, self._renege, entity)
            self._impatient += 1

    def _renege(self, entity: Entity, now: float) -> None:
        assert self._queue.renege_to is not None
        run = self.run
        run.recorder.write(now, entity.key, Row.RENEGE, self.node.index)
        take_back_step(entity)
        entity.decision = None
        run.handoff.send(entity, run.named[self._queue.renege_to.name], now)
        run.handoff.settle(now)

    def _leave(self, entity: Entity, target: Node, now: float) -> None:
        if self._patience is not None and entity.alarm is not None:
            entity.alarm.action = None
            entity.alarm = None
            self._impatient -= 1
        if target is self._when_closed and entity.decision is not None and _is_closed(entity.decision):
            self.run.recorder.write(now, entity.key, Row.DIVERT, self.node.index)
            take_back_step(entity)

    def _divert(self, link: Link) -> Link:
        return self._when_closed if self._when_closed and _is_closed(link) and not self._is_sent_round() else link

    def _is_sent_round(self) -> bool:
        """Whether `when_closed` only leads from one closed line to another, in a circle."""
        seen, queue = {self}, self
        while queue._when_closed:
            queue = self.run.running[queue._when_closed.door.index]
            if not isinstance(queue, RunningQueue) or not all(gate.is_closed() for gate in servers_of(queue.node)):
                return False
            if queue in seen:
                return True
            seen.add(queue)
        return False

    def _reconsider(self, now: float) -> None:
        if self.node.line and (head := self.node.line[0]).decision and self._divert(head.decision) is not head.target:
            self.run.handoff.refile(head, now)

    def _may_admit(self) -> bool:
        to_come = self.run.capacities.limits[self.node].to_come(self.run.env.now)
        return bool(self._impatient) or max(self.node.capacity, *to_come, 0) > self.count

    def _may_close(self) -> bool:
        """Whether a shift is yet to close all that one of its links leads to."""
        for option in self.node.options:
            closing = {gate: self._will_close(gate) for gate in option.way.gates()}
            if any(closing.values()) and all(will or gate.is_closed() for gate, will in closing.items()):
                return True
        return False

    def _will_close(self, gate: Gate) -> bool:
        limits, now = self.run.capacities.limits, self.run.env.now
        supplies = [(limits[supply], units) for supply, units in gate.supplies() if supply in limits]
        return any(capacity < units for limit, units in supplies for capacity in limit.to_come(now))


def _is_closed(link: Link) -> bool:
    way = link.way
    return way.is_closed() if way.__class__ is Gate else all(gate.is_closed() for gate in way.gates())
