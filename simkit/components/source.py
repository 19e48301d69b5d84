"""Arrivals in a run."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from heapq import heappush
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.components import arrival_times
from simkit.components.running import Running
from simkit.engine.choosers import servers_of
from simkit.engine.entity import Entity, new_entity
from simkit.engine.events import ARRIVAL, Routine, Timer
from simkit.engine.node import Node
from simkit.engine.run import Run
from simkit.limits import limits
from simkit.log import Kind as Row
from simkit.routing import Route, attributes_read_by
from simkit.values import Schedule, run_error

if TYPE_CHECKING:
    from simkit.components.arrivals import Arrivals


class TimedSource(Running):
    """One SimPy process that sleeps until each arrival."""

    def __init__(self, arrivals: Arrivals, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._arrivals = arrivals
        self._row = 0
        self._at_once = self.bind("at_once", arrivals.at_once, "count")
        self._left: Any = math.inf if arrivals.limit is None else int(arrivals.limit)
        draws: dict[str, Any] = {}
        if arrivals.times is None:
            times = self._drawn_times()
        else:
            moments = arrivals.moments(run.clock)
            order = np.argsort(moments, kind="stable")
            times = self._replay(moments[order].tolist())
            draws = {
                name: partial(self._cell, arrivals.column(name).iloc[order].tolist()) for name in arrivals.columns()
            }
        draws |= {name: self.bind(f"attribute {name}", value, "any") for name, value in arrivals.attributes.items()}
        self._attributes = [
            (name, draw, run.recorder.birth_attribute(name, node.index)) for name, draw in draws.items()
        ]
        run.agenda.start(partial(self._arrive, times))

    def _drawn_times(self) -> Iterator[float]:
        arrivals, run = self._arrivals, self.run
        clock, duration = run.clock, run.blueprint.duration
        if arrivals.gap is not None:
            return arrival_times.by_gaps(self.bind("gap", arrivals.gap, "time"), run.snap_for(arrivals.gap))
        if arrivals.counts is not None:
            generator = None if arrivals.spread == "even" else run.streams.generator(self.name, "counts")
            return arrival_times.by_counts(arrivals.counts.timetable(clock), clock, duration, generator)
        if isinstance(arrivals.rate, Schedule):
            gaps = self._gaps(1.0)
            return arrival_times.by_rates(arrivals.rate.timetable(clock), arrivals.period(clock), duration, gaps)
        if not arrivals.rate:
            return iter(())
        return arrival_times.by_gaps(partial(next, self._gaps(arrivals.period(clock) / arrivals.rate)), None)

    def _gaps(self, mean: float) -> Iterator[float]:
        return self.run.streams.draws(lambda generator, size: generator.exponential(mean, size), self.name, "rate")

    def _replay(self, times: list[float]) -> Iterator[float]:
        for self._row, time in enumerate(times):
            yield time

    def _cell(self, column: list[Any], entity: Entity) -> Any:
        return column[self._row]

    def _crowd(self) -> range:
        """A turn for each of those who arrive together now."""
        size = min(self._at_once(None), self._left)
        if size > limits.present:
            problem = f"{size:,} at once are more than may be present. Check it, or raise sk.limits.present."
            raise run_error(self.run.binding(self.name, "at_once"), None, problem)
        self._left -= size
        return range(size)

    def _arrive(self, times: Iterator[float], timer: Timer) -> Routine:
        run, node, attributes = self.run, self.node, self._attributes
        rows, flow, queue, serial = run.recorder.rows, run.handoff.flow, run.agenda.queue, run.agenda.serial
        index, duration = node.index, run.blueprint.duration
        priority = ARRIVAL + index  # sources that tie take turns as the model lists them
        alone = (0,) if self._arrivals.comes_singly() and self._arrivals.limit is None else None
        for now in times:
            if now >= duration or (alone is None and not self._left):
                break
            heappush(queue, (now, priority, next(serial), timer))
            yield timer
            for _ in alone or self._crowd():
                entity = Entity()  # as new_entity makes one, less the call, which is a thirtieth of a simple run
                entity.key = key = run.created
                entity.created = now
                entity.node = node
                entity.given = given = {}
                entity.priority = 0
                entity.ticket = entity.extras = None
                run.created = key + 1
                rows.append(now)
                rows.append(key)
                rows.append(index)
                node.room -= 1
                if attributes:
                    for name, draw, record in attributes:
                        given[name] = value = draw(entity)
                        record(value)
                flow(entity, now)
        yield timer  # not scheduled, so it sleeps for good


class OnDemandSource(Running):
    """Keeps one entity-to-be waiting, which is created at the moment it is given room."""

    def __init__(self, arrivals: Arrivals, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._draws = {
            name: self.bind(f"attribute {name}", value, "any") for name, value in arrivals.attributes.items()
        }
        self._left = math.inf if arrivals.limit is None else arrivals.limit
        self._next: Entity | None = None
        self._instant, self._gone_before = -1.0, 0
        for name in self._draws:
            run.recorder.declare(name)
        node.leave = self._create

    def connect(self, route: Route | None) -> None:
        assert route is not None
        names, read = list(self._draws), attributes_read_by(route.rule)
        last_read = max((n for n, name in enumerate(names, 1) if read is None or name in read), default=0)
        # The route decides before the entity exists, so what it reads is drawn ahead.
        self._early, self._late = names[:last_read], names[last_read:]
        # So may resources and attributes be logged, under a key that comes to stand for the entity.
        self._needs_stand_in = read is None or any(gate.claims for gate in servers_of(self.node))
        self.run.agenda.start(self._begin)

    def drain(self, now: float) -> None:
        if self._next:
            self._next.ticket = None

    def _begin(self, timer: Timer) -> Routine:
        now = yield self.run.agenda.add(timer, 0.0, ARRIVAL + self.node.index)
        self._offer_next(now)
        self.run.handoff.settle(now)
        yield timer  # not scheduled, so it sleeps for good

    def _offer_next(self, now: float) -> None:
        self._next, recorder = None, self.run.recorder
        if self._left:
            entity = self._next = new_entity(self.run.created, now, self.node)
            if self._needs_stand_in:
                entity.key = recorder.tokens.new([entity.key])
            self._describe(entity, self._early)
            self.run.handoff.wait(entity, now)
            if self._needs_stand_in:
                recorder.tokens.members(entity.key).clear()

    def _describe(self, entity: Entity, names: list[str]) -> None:
        for name in names:
            entity.given[name] = self._draws[name](entity)

    def _create(self, entity: Entity, target: Node, now: float) -> None:
        run = self.run
        self._refuse_endless(now)
        if self._needs_stand_in:
            run.recorder.tokens.members(entity.key).append(run.created)
        entity.key, entity.created = run.created, now
        run.created += 1
        self._left -= 1
        self.node.room -= 1
        run.recorder.write(now, entity.key, Row.ENTER, self.node.index)
        if self._draws:
            self._describe(entity, self._late)
            for name, value in entity.given.items():
                run.recorder.attribute(entity.key, name, value)
        self._offer_next(now)

    def _refuse_endless(self, now: float) -> None:
        run = self.run
        if now != self._instant:
            self._instant, self._gone_before = now, run.handoff.gone
        elif run.present > limits.present or (self._left == math.inf and run.handoff.gone - self._gone_before > 1e5):
            problem = "there is always room, so no time passes. Send it into something with a capacity and a time."
            raise run_error(run.binding(self.name, "on_demand"), None, problem)
