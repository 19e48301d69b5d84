"""Arrivals in a run."""

from __future__ import annotations

import math
from typing import Any, Final

import numpy as np

from simkit.engine.activity import Timer
from simkit.engine.binding import own_copy
from simkit.engine.calendar import ARRIVAL, START
from simkit.engine.component import Running
from simkit.engine.draws import CheckedDraw, Draw, Samples
from simkit.engine.entity import Entity
from simkit.engine.recorder import AttributeColumn
from simkit.engine.run import Run
from simkit.limits import limits
from simkit.routing import attributes_read_by
from simkit.running.arrival_times import ArrivalTimes, Gaps, Listed, Rates, ScheduledGaps, counted_times, has_schedule
from simkit.values import Attribute, Schedule, is_continuous

_ENDLESS: Final = 100_000
"""So many entities that come on demand and leave in one instant show that there is always room."""


class AttributeDraw:
    """An attribute that a component gives, with its column in the log."""

    def __init__(self, component: Running, name: str, draw: Draw) -> None:
        self.name: Final = name
        self.draw: Final = draw
        self.column: Final[AttributeColumn] = component.recorder.column(name)


def attribute_draws(component: Running, attributes: Any) -> list[AttributeDraw]:
    return [
        AttributeDraw(component, name, component.bind(f"attribute {name}", value, "any"))
        for name, value in attributes.items()
    ]


class Source(Running):
    """One SimPy process, which sleeps until each arrival."""

    def __init__(self, arrivals: Any, run: Run) -> None:
        super().__init__(arrivals, run)
        self.left = math.inf if arrivals.limit is None else float(arrivals.limit)
        """How many more entities it may create."""
        self._timer: Final = _Arrival(self)

    def on_arrival(self) -> None:
        """Called at each time that was given to `sleep_until`, to bring entities and make the moves that follow."""

    def sleep_until(self, time: float) -> None:
        if time < self.run.duration and self.left:
            self.calendar.schedule(self._timer, time, ARRIVAL, self.index)

    def may_bring_more(self) -> bool:
        return not self.run.draining


class _Arrival(Timer):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._source: Final = source

    def on_due(self) -> None:
        self._source.on_arrival()


class TimedSource(Source):
    def __init__(self, arrivals: Any, run: Run) -> None:
        super().__init__(arrivals, run)
        self._times = ArrivalTimes()
        self._attributes: list[AttributeDraw] = []
        self._at_once = self.bind("at_once", arrivals.at_once, "count")
        if arrivals.times is None:
            self._times = self._drawn_times(arrivals)
        else:
            self._replay(arrivals)
        self._attributes += attribute_draws(self, arrivals.attributes)

    def on_start(self) -> None:
        self.calendar.call_at(0.0, START, self._sleep)

    def on_arrival(self) -> None:
        size = min(self._at_once.number(None), self.left)
        if size > 1 and size > limits.present:
            problem = f"{int(size):,} at once are more than may be present. Check it, or raise sk.limits.present."
            raise self.error("at_once", None, problem)
        self.left -= size
        for _ in range(int(size)):
            self.allocator.begin_round()
            self._create_one()
            self.allocator.end_round()  # each moves on before the next comes
        self._sleep()

    def _sleep(self) -> None:
        self.sleep_until(self._times.next())

    def _create_one(self) -> None:
        entity = Entity(0, 0.0, self)
        self.places.take(1.0)
        self.create(entity)
        for attribute in self._attributes:
            entity.given[attribute.name] = value = attribute.draw.value(entity)
            self.recorder.write_attribute(attribute.column, entity.key, value)
        self.allocator.add_ready(entity)

    def _drawn_times(self, arrivals: Any) -> ArrivalTimes:
        run, clock = self.run, self.run.clock
        if has_schedule(arrivals.gap):
            return ScheduledGaps(
                self.calendar, self.bind("gap", arrivals.gap, "time"), arrivals.gap, clock, run.duration
            )
        if arrivals.gap is not None:
            return Gaps(self.calendar, self.bind("gap", arrivals.gap, "time"), not is_continuous(arrivals.gap))
        if arrivals.counts is not None:
            generator = None if arrivals.spread == "even" else run.streams.generator(self.name, "counts")
            return Listed(counted_times(arrivals.counts.timetable(clock), clock, run.duration, generator))
        per = float(arrivals.period(clock))
        if isinstance(arrivals.rate, Schedule):
            return Rates(arrivals.rate.timetable(clock), per, run.duration, self._exponential(1.0))
        return Gaps(self.calendar, self._exponential(per / arrivals.rate), False) if arrivals.rate else ArrivalTimes()

    def _exponential(self, mean: float) -> Draw:
        blocks = self.run.streams.blocks(lambda generator, size: generator.exponential(mean, size), (self.name, "rate"))
        return Samples(blocks)

    def _replay(self, arrivals: Any) -> None:
        moments = arrivals.moments(self.run.clock)
        order = np.argsort(moments, kind="stable")
        self._times = times = Listed(iter([moments[order]]))
        for name in arrivals.columns():
            column = arrivals.column(name).iloc[order]
            cells = _Column(column.tolist(), times, column.dtype == object)
            self._attributes.append(AttributeDraw(self, name, cells))
            if arrivals.at_once == Attribute(name):
                self._at_once = CheckedDraw(self.run.site(self.name, "at_once"), cells, "count", f"the column {name!r}")


class _Column(Draw):
    """A column of a table of arrivals, at the row whose time was given last."""

    def __init__(self, cells: list[object], times: Listed, is_mutable: bool) -> None:
        self._cells = cells
        self._times = times
        self._is_mutable = is_mutable

    def value(self, entity: Entity | None) -> object:
        cell = self._cells[self._times.taken - 1]
        return own_copy(cell) if self._is_mutable else cell


class OnDemandSource(Source):
    """Keeps one entity-to-be waiting, which is created at the moment that it is granted a place."""

    def __init__(self, arrivals: Any, run: Run) -> None:
        super().__init__(arrivals, run)
        self._attributes = attribute_draws(self, arrivals.attributes)
        self._early = 0
        """How many attributes are drawn before the entity exists, since its way may depend on them."""
        self._next: Entity | None = None
        self._instant = -1.0
        self._gone_before = 0

    def on_start(self) -> None:
        read = attributes_read_by(self.run.sim.model.plan.network.routes[self.description].rule)
        for count, attribute in enumerate(self._attributes, 1):
            if read is None or attribute.name in read or any(link.varies for link in self.options):
                self._early = count
        self.sleep_until(0.0)

    def on_arrival(self) -> None:
        self.allocator.begin_round()
        self._offer_next()
        self.allocator.end_round()

    def _offer_next(self) -> None:
        self._next = None
        if self.left:
            self._next = entity = Entity(self.run.created, self.calendar.now, self)
            entity.exists = False
            self._describe(entity, self._attributes[: self._early])
            self.wait(entity)

    def on_grant(self, entity: Entity) -> None:
        if not entity.exists:
            self._refuse_endless()
            self.left -= 1
            self.places.take(1.0)
            entity.key, entity.created_at = self.run.created, self.calendar.now
            self._describe(entity, self._attributes[self._early :])
            self.create(entity)
            self._offer_next()

    def on_drain(self) -> None:
        if self._next is not None:
            self.stop_waiting(self._next)

    def _describe(self, entity: Entity, attributes: list[AttributeDraw]) -> None:
        for attribute in attributes:
            entity.given[attribute.name] = attribute.draw.value(entity)

    def _refuse_endless(self) -> None:
        run = self.run
        gone = run.created - run.present
        if self.calendar.now != self._instant:
            self._instant, self._gone_before = self.calendar.now, gone
        elif run.present > limits.present or (self.left == math.inf and gone - self._gone_before > _ENDLESS):
            problem = "there is always room, so no time passes. Send it into something with a capacity and a time."
            raise self.error("on_demand", None, problem)
