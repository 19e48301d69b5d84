"""A Queue in a run."""

from __future__ import annotations

import math
from typing import Any

from librt.vecs import append, vec
from mypy_extensions import i64

from simkit.engine.calendar import PATIENCE, Event
from simkit.engine.component import Running, Wait
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Ranked
from simkit.engine.lines import Line, RankedLine, ShuffledLine
from simkit.engine.recorder import RENEGE
from simkit.engine.requests import Link, Request
from simkit.engine.run import Run
from simkit.running.dispatching import DispatchedLine, Dispatcher
from simkit.running.diversion import Diversion
from simkit.values import is_continuous
from simkit.values.questions import has_function


class RunningQueue(Running):
    """Has one `line`, or where entities may pass each other, a line for each link that they ask for."""

    def __init__(self, queue: Any, run: Run) -> None:
        super().__init__(queue, run)
        self.exact = not is_continuous(queue.patience)
        self._priority = self._optional("priority", queue.priority, "number")
        self._patience = self._optional("patience", queue.patience, "patience")
        self._direction: i64 = -1 if queue.order == "lifo" else 1
        self._renege_to = self.route
        self._diversion: Diversion | None = None
        self._line_of: dict[Link, Line] | None = None if queue.in_order else {}
        self._sort_by = None if has_function(queue.sort_by) else self._optional("sort_by", queue.sort_by, "number")
        self._dispatcher = Dispatcher(self, queue) if Dispatcher.is_needed(queue) else None
        if queue.in_order and not queue.holds_nobody():
            self.line = self._add_line()

    def set_side_route(self, kind: str, router: Any, rule: Any) -> None:
        if kind == "renege":
            self._renege_to = router.bind(rule, "renege_to")
        else:
            self._diversion = Diversion(self, router.bind(rule, "when_closed"), router.options)

    def on_start(self) -> None:
        if self._dispatcher is not None:
            self._dispatcher.on_start()

    def on_enter(self, entity: Entity) -> None:
        self._rank(entity, self.calendar.now)
        self.allocator.add_ready(entity)

    def start_with(self, entity: Entity, time_left: float) -> None:
        self._rank(entity, entity.created_at)
        entity.drawn = None  # its deadline is for this Queue alone
        self.wait(entity)

    def on_wait(self, entity: Entity) -> None:
        if self._patience is not None and entity.deadline < math.inf:
            entity.patience = patience = _Patience(self, entity)
            due = max(entity.deadline, self.calendar.now)
            self.calendar.schedule(patience, due, PATIENCE, self.calendar.next_serial())

    def on_grant(self, entity: Entity) -> None:
        if self._diversion is not None:
            self._diversion.on_grant(entity)

    def renege(self, entity: Entity) -> None:
        entity.take_back_step()
        self.send_aside(entity, self._renege_to.link(entity).resolve(entity), RENEGE)

    def link_for(self, entity: Entity) -> Link:
        link = super().link_for(entity)
        return link if self._diversion is None else self._diversion.link_for(entity, link)

    def line_for(self, entity: Entity) -> Line | None:
        if self._line_of is None:
            return self.line
        link = self.link_for(entity)
        self._drop_empty_lines()
        if (line := self._line_of.get(link)) is None:
            self._line_of[link] = line = self._add_line()
        return line

    def reconsider(self, entity: Entity) -> None:
        old = entity.line
        if old is not None and (entity.request is None or entity.request.target is None):
            new = self.line_for(entity)
            if new is not None and new is not old:
                self.stop_asking(entity)
                old.remove(entity)
                self.join(new, entity)
                self.promote(old)
                self.promote(new)
        super().reconsider(entity)

    def next_to_leave(self, request: Request) -> Request | None:
        if self._dispatcher is not None and self._dispatcher.sort():
            return None
        return request if self._line_of is None else self._first_that_can_leave(request)

    def _first_that_can_leave(self, request: Request) -> Request:
        """Of this request and those of the other lines that are open, the one whose entity goes first."""
        self._drop_empty_lines()
        best = request.entity.line
        for line in self.lines:
            if best is not None and line is not best and line.first is not None:
                rival = line.first.request
                if rival is not None and rival.target is None and rival.link.pick() is not None and line.precedes(best):
                    best, request = line, rival
        return request

    def first_waiting(self) -> Entity:
        self._drop_empty_lines()
        if self._dispatcher is not None:
            self._dispatcher.sort()
        return super().first_waiting()

    def in_turn(self) -> list[Entity]:
        return self.waiting() if self._dispatcher is None else self._dispatcher.in_turn(self.waiting())

    def waiting(self) -> list[Entity]:
        if self._line_of is None:
            return super().waiting()
        return sorted([entity for entity in self.inside if entity.line is not None], key=Ranked.rank)

    def waits(self) -> dict[Entity, Wait]:
        waits = super().waits()
        may_reorder = self._dispatcher is not None or (self.description.order == "random" and self._may_admit())
        consumers = self.run.consumers_of(self)
        shared: dict[object, Wait] = {}
        for entity in list(waits):
            if entity.patience is not None:
                del waits[entity]
            elif may_reorder or consumers or (entity.request is not None and self._diversion is not None):
                key = entity.decision if entity.request is None else entity
                waits[entity] = shared.get(key) or shared.setdefault(key, self._wait_in_front(entity, consumers))
        return waits

    def _wait_in_front(self, entity: Entity, consumers: list[Running]) -> Wait:
        """What an entity waits for once it is at the front."""
        links = self.options if entity.decision is None else [entity.decision]
        if entity.request is not None and entity.overflow is None:
            links = [Running.link_for(self, entity)]
        gates = [gate for link in links for gate in link.gates()]
        return Wait(gates if self._diversion is None else gates + self._diversion.ways_out(links), None, consumers)

    def _may_admit(self) -> bool:
        return self.places.most() > self.count or any(entity.patience is not None for entity in self.inside)

    def _rank(self, entity: Entity, entered: float) -> None:
        """Draw what settles an entity's place in line, and how long it will wait there."""
        entity.major = 0.0
        if self._priority is not None:
            entity.major = entity.urgency = self._priority.number(entity)
        if self._patience is not None:
            patience = self._patience.number(entity)
            kept = entity.recall(PATIENCE)
            entity.deadline = self.calendar.after(entered, patience, self.exact) if kept is None else kept
        entity.minor = 0.0 if self._sort_by is None else self._sort_by.number(entity)
        entity.order = self._direction * self.calendar.next_serial()

    def _optional(self, parameter: str, value: Any, kind: str) -> Draw | None:
        return None if value is None else self.bind(parameter, value, kind)

    def _add_line(self) -> Line:
        self.lines = append(self.lines, line := self._new_line(self.description))
        return line

    def _drop_empty_lines(self) -> None:
        """Keep the lines in proportion to the entities, since a link may never be asked for again."""
        if self._line_of is not None and len(self.lines) > 2 * self.occupants.size + 16:
            self._line_of = {link: line for link, line in self._line_of.items() if line.size}
            self.lines = vec[Line](list(self._line_of.values()))

    def _new_line(self, queue: Any) -> Line:
        if self._dispatcher is not None:
            return DispatchedLine(self._dispatcher)
        if queue.order == "random":
            return ShuffledLine(self.run.binder(self.name, "order", "number").chance())
        is_plain = queue.in_order and queue.order == "fifo" and queue.priority is None and queue.sort_by is None
        return Line() if is_plain else RankedLine()


class _Patience(Event):
    def __init__(self, queue: RunningQueue, entity: Entity) -> None:
        super().__init__()
        self._queue = queue
        self._entity = entity

    def is_for_entity(self) -> bool:
        return True

    def fire(self) -> None:
        self._queue.allocator.begin_round()
        self._queue.renege(self._entity)
        self._queue.allocator.end_round()
