"""Process: a booth, a desk, a machine."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import simpy

from simkit.clock import Clock
from simkit.components.base import UNSET, Component, capacities_in, description, one_of
from simkit.components.resource import Resource, resource_mistakes, units_of
from simkit.components.running import Running, RunningStore, SingleFile
from simkit.engine.entity import Entity
from simkit.engine.handoff import HandOff
from simkit.engine.machines import Machines
from simkit.engine.node import Node, Units, units_in
from simkit.engine.outside import Turn
from simkit.engine.run import Run
from simkit.engine.station import Station
from simkit.engine.supervision import supervise
from simkit.errors import refuse
from simkit.limits import limits
from simkit.values import Attribute, Kind, Schedule, outcomes, run_error
from simkit.values.base import brief
from simkit.values.questions import greatest_mean
from simkit.values.reading import Reader


@dataclass(frozen=True)
class Failures:
    """Each place fails `after` so much time on the "working" or the "calendar" clock, and takes `repair` to mend."""

    after: Any
    repair: Any
    _: KW_ONLY
    clock: str = "working"

    def __post_init__(self) -> None:
        never_works = ["after=0 leaves no time to work. Give a time above 0."] if outcomes(self.after) == {0} else []
        refuse("Failures", [*one_of("clock", self.clock, "working", "calendar"), *never_works])

    def mean_downtime(self, process: str, reader: Reader) -> float:
        """The time under repair for each unit of time in working order."""
        doubts = len(reader.doubts)
        life = reader.mean(self.after, f"the time to failure of {process!r}")
        if len(reader.doubts) > doubts or not life or isinstance(self.after, Schedule):
            return reader.guess(f"how often {process!r} fails is not known")
        return reader.mean(self.repair, f"the repair time of {process!r}") / life

    def size_problems(self, places: int, job: float, clock: Clock, duration: float) -> Iterator[str]:
        """Whether there would be too many of these on so many `places`, whose work takes about `job`."""
        if self.clock != "calendar":
            # How much work will come is not known, so a long run counts only as far as a thousand jobs.
            places, duration = 1, min(duration, 1000 * job)
        if places > limits.present:
            yield (
                f"calendar failures= stop each of its {places:,} places, and the limit is {limits.present:,}. "
                'Lower its capacity, use clock="working", or raise sk.limits.present.'
            )
        elif (life := greatest_mean(self.after, clock)) and (count := places * duration / life) > limits.failures:
            yield (
                f"with failures after {life:g} {clock.unit_name} it could fail {count:.3g} times, and a run is limited "
                f"to {limits.failures:,}. Check after= and its unit, or raise sk.limits.failures."
            )


@dataclass(frozen=True)
class Changeover:
    """`time` to set a place up, where its last entity had another value of `attribute`."""

    attribute: str
    time: Any

    def __post_init__(self) -> None:
        if not isinstance(self.attribute, str):
            refuse("Changeover", ['it starts with the name of an attribute. Write sk.Changeover("type", time=5).'])


@description
class Process(Component):
    """`capacity` places that each work on one entity, for `time` or by the SimPy generator `work(entity, sim)`.

    It is open only while all that it `needs` is free. With `in_order`, entities leave in the order they entered.
    With `preempt` ("resume" or "restart") its work gives way to a lower priority number. When its capacity falls,
    work finishes, or with `at_closing="pause"` pauses.
    """

    time: Any = None
    work: Callable[..., Any] | None = None
    capacity: Any = UNSET
    in_order: bool = False
    needs: Any = None
    preempt: str | None = None
    at_closing: str = "finish"
    failures: Failures | None = None
    changeover: Changeover | None = None

    role = "work"
    timed = True
    own_group = True
    is_store = True
    predictable = True
    without_entity = ("failures after", "failures repair")

    def mistakes(self) -> Iterator[str]:
        if self.capacity is UNSET:
            if self.needs:
                yield "with needs=, say how many it can serve at once: capacity=2, or None to let the resources decide."
            self._set(capacity=1)
        yield from super().mistakes()
        if (self.time is None) == (self.work is None):
            yield "give it either time=, or work= with a SimPy generator."
        if self.work is not None and not callable(self.work):
            yield f"work={brief(self.work)} must be a generator, function(entity, sim). For a number use time=."
        yield from one_of("in_order", self.in_order, True, False)
        yield from one_of("preempt", self.preempt, None, "resume", "restart")
        yield from one_of("at_closing", self.at_closing, "finish", "pause")
        if self.needs is None:
            self._set(needs={})
        elif wrong := resource_mistakes("needs", self.needs):
            yield from wrong
        else:
            self._set(needs=units_of(self.needs))
        yield from self._interruption_mistakes()

    def _interruption_mistakes(self) -> Iterator[str]:
        if self.changeover is not None and not isinstance(self.changeover, Changeover):
            yield 'changeover= must be an sk.Changeover("type", time=...).'
        if self.failures is not None and not isinstance(self.failures, Failures):
            yield "failures= must be an sk.Failures(after=..., repair=...)."
        elif self.failures and self.failures.clock == "calendar" and None in capacities_in(self.capacity):
            yield "calendar failures= stop each of its places, so capacity= must be a number, not None."
        if self.preempt and self.in_order:
            yield "preempt= cannot go with in_order=True: the one who displaces another could never leave. Drop one."
        if self.work is not None and (options := self.interruptions()):
            yield f"work= cannot go with {' or '.join(options)}: the time left in a generator is not known. Use time=."

    def interruptions(self) -> list[str]:
        """The arguments given that stop or delay work."""
        given = {
            "preempt=": self.preempt,
            'at_closing="pause"': self.at_closing == "pause",
            "failures=": self.failures,
            "changeover=": self.changeover,
        }
        return [argument for argument, value in given.items() if value]

    def values(self) -> dict[str, tuple[Any, Kind]]:
        values: dict[str, tuple[Any, Kind]] = {} if self.time is None else {"time": (self.time, "time")}
        if self.failures:
            values |= {
                "failures after": (self.failures.after, "time"),
                "failures repair": (self.failures.repair, "time"),
            }
        if self.changeover:
            values["changeover"] = (Attribute(self.changeover.attribute), "any")
            values["changeover time"] = (self.changeover.time, "time")
        return values

    def takes(self) -> Mapping[Resource, int]:
        return self.needs

    def runs_own_code(self) -> bool:
        return self.work is not None

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        if self.failures:
            places = int(max(each or 0 for each in capacities_in(self.capacity)))
            yield from self.failures.size_problems(places, greatest_mean(self.time, clock) or 1, clock, duration)

    def mean_stay(self, reader: Reader) -> float:
        what = f"the time of {self.name!r}"
        return reader.guess(f"{what} is up to its work= function") if self.work else reader.mean(self.time, what)

    def mean_upkeep(self, stay: float, reader: Reader) -> tuple[float, float]:
        more = 0.0
        if self.changeover:
            more += reader.guess(f"the changeovers of {self.name!r} depend on the order of its work")
        if self.preempt == "restart":
            more += reader.guess(f"work at {self.name!r} may be started again")
        repairs = held = (stay + more) * self.failures.mean_downtime(self.name, reader) if self.failures else 0.0
        if self.needs and self.failures and self.failures.clock == "calendar":
            held = reader.guess(f"how often {self.name!r} fails while at work is not known")
        return more + repairs, more + held

    def start(self, run: Run, node: Node) -> Running:
        return RunningProcess(self, run, node)


class RunningProcess(RunningStore):
    def __init__(self, process: Process, run: Run, node: Node) -> None:
        super().__init__(run, node)
        self._work, self._needs = process.work, run.claims(process.needs)
        self._file = SingleFile(run, node) if process.in_order else None
        ready = self._file.finish if self._file else run.handoff.flow
        self._finish = _giving_back(run.handoff, units_in(self._needs), ready) if self._needs else ready
        self._in_user_work: dict[Entity, simpy.Process] = {}
        self._station: Station | None = None
        enter: Callable[[Entity, float], None]
        if process.interruptions():
            self._station = self._new_station(process)
            enter, self.places = self._station.begin, self._station.places
        else:
            enter = self._start_user_work if process.work else self.timer(process.time, self._finish)
        node.enter = self._file.admitting(enter) if self._file else enter

    @property
    def count(self) -> int:
        return len(self._station.jobs) if self._station else super().count

    def inside(self) -> list[Entity]:
        if self._station:
            return list(dict.fromkeys([*self.run.waiting_in(self.node), *self._station.jobs]))
        return [*super().inside(), *(self._file.done if self._file else ()), *self._in_user_work]

    def is_busy(self) -> bool:
        return bool(self._station.active) if self._station else super().is_busy()

    def waits(self) -> dict[Entity, Any]:
        waits = super().waits() | (self._file.waits() if self._file else {})
        for entity, process in self._in_user_work.items():
            if isinstance(turn := process.target, Turn) and not turn.triggered:
                waits[entity], entity.since = turn.asker.target.way, turn.asker.since
        return waits | self._station.waits() if self._station else waits

    def _new_station(self, process: Process) -> Station:
        run, node = self.run, self.node
        snap = run.snap_for(*(value for value, kind in process.values().values() if kind == "time"))
        differ = process.failures or process.changeover
        machines = Machines(run, node, process.failures, process.changeover, snap) if differ else None
        draw, pauses = self.bind("time", process.time, "time"), process.at_closing == "pause"
        return Station(run, node, draw, snap, self._finish, self._needs, process.preempt, pauses, machines)

    def _start_user_work(self, entity: Entity, now: float) -> None:
        process = self._in_user_work[entity] = self.run.env.process(self._do_user_work(entity))
        self.run.outside.working.add(process)

    def _do_user_work(self, entity: Entity) -> Generator[Any, Any, None]:
        assert self._work is not None
        run = self.run

        def complain(problem: str) -> Any:
            return run_error(run.binding(self.name, "work"), entity, problem)

        yield from supervise(partial(self._work, entity, run.sim), complain, work_in=run)
        run.outside.working.remove(self._in_user_work.pop(entity))
        self._finish(entity, run.env.now)


def _giving_back(
    handoff: HandOff, units: Units, ready: Callable[[Entity, float], None]
) -> Callable[[Entity, float], None]:
    def finish(entity: Entity, now: float) -> None:
        handoff.give_back(entity.key, units, now)
        ready(entity, now)

    return finish
