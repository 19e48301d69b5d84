"""The places of a Process, where they differ: which one each job gets, and how it is set up."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Final, cast

from simkit.engine.capacity import FOR_A_STEP, Capacity, Observer
from simkit.engine.component import Wait
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Heap
from simkit.engine.needs import Needs
from simkit.errors import RunError
from simkit.limits import limits
from simkit.running.job import Job, Stage
from simkit.running.machine import NEVER_USED, FailureMode, Machine
from simkit.values import Attribute
from simkit.values.base import brief

if TYPE_CHECKING:
    from simkit.running.process import RunningProcess

_WORST: Final = 8


class Machines(Observer):
    """Makes a Machine for each place as it is first needed."""

    def __init__(self, process: RunningProcess, description: Any) -> None:
        self.process = process
        self.all: list[Machine] = []
        self.free: Final = Heap()
        self.stopped: dict[Machine, None] = {}
        self.blocked_by: dict[Entity, Machine] = {}
        """The machine of each entity whose work is done."""
        self.modes = [self._mode(position, failures) for position, failures in enumerate(description.failures)]
        self.changeover: Stage | None = None
        self._kind: Draw | None = None
        self._pairs: dict[object, Draw] = {}
        if (changeover := description.changeover) is not None:
            self._kind = process.bind("changeover", Attribute(changeover.attribute), "any")
            time = None
            if isinstance(changeover.time, dict):
                for pair, each in changeover.time.items():
                    self._pairs[pair] = process.bind(f"changeover from {pair[0]} to {pair[1]}", each, "time")
            else:
                time = process.bind("changeover", changeover.time, "time")
            self.changeover = process.stage("Changeover", "setup", time, changeover.needs)

    def on_start(self) -> None:
        self.process.places.observe(self)
        self.on_resize(self.process.places)

    def on_resize(self, capacity: Capacity) -> None:
        if any(mode.clock == "calendar" for mode in self.modes):
            if capacity.total > limits.present:
                raise RunError(f"{capacity.name!r} has calendar failures, so its capacity must be a number.")
            while len(self.all) < capacity.total:
                self._add()
        for machine in list(self.stopped):
            machine.refresh()

    def assign(self, job: Job) -> float:
        """Give a job a working machine that is set up for it, or else the lowest free one. Return its changeover."""
        kind = NEVER_USED if self._kind is None else self._kind.value(job.worker)
        machine = self._best_for(kind)
        self.free.remove(machine)
        time = 0.0 if self.changeover is None else self._changeover_time(self.changeover, machine, kind, job.worker)
        machine.take_on(job, kind)
        return time

    def on_leave(self, entity: Entity) -> None:
        machine = self.blocked_by.pop(entity)
        machine.finished = None
        machine.refresh()

    def room_of(self, stand_in: Entity) -> float:
        """Whether it keeps an empty place out of use, on this shift or on one to come."""
        work = stand_in.activity
        machine: Machine | None = work.machine if isinstance(work, Job) else stand_in.recall(self)
        if machine is None or machine.stand_in() is not stand_in or machine.job or machine.finished is not None:
            return 0.0
        return float(machine.withholds or float(machine.order) < self.process.places.most())

    def waits(self) -> dict[Entity, Wait]:
        waits: dict[Entity, Wait] = {}
        for machine in self.all:
            if (request := machine.request()) is not None:
                waits[request.entity] = Wait(request.link.gates())
                for job in [machine.job, machine.wrap_up]:
                    if job is not None and job.worker is not request.entity and not job.is_aside:
                        waits[job.worker] = Wait(entities=[request.entity])
        return waits

    def _mode(self, position: int, failures: Any) -> FailureMode:
        process = self.process
        name = ("Maintenance" if failures.planned else "Repair") + (f" {position + 1}" if position else "")
        needs = Needs(process, f"{name} needs", FOR_A_STEP, process.at).add(failures.needs) if failures.needs else None
        wait = -1 if needs is None else process.recorder.step(process.index, f"Wait for {name}", None)
        return FailureMode(
            failures, position, Stage(None, needs, process.recorder.step(process.index, name, None), wait)
        )

    def _best_for(self, kind: object) -> Machine:
        capacity = self.process.places.total
        best: Machine | None = None
        least = _WORST
        for position in range(self.free.size):
            machine = cast(Machine, self.free.at(position))
            # A closed machine is worse than a stopped one, and that worse than one set up for something else.
            is_other = machine.is_half_set_up or machine.set_up_for != kind
            unfit = 4 * int(float(machine.order) >= capacity) + 2 * int(machine.stop is not None) + int(is_other)
            if unfit < least or (unfit == least and best is not None and machine.precedes(best)):
                best, least = machine, unfit
            if not least and position == 0:
                break
        return self._add() if best is None or (least > 1 and len(self.all) < capacity) else best

    def _changeover_time(self, changeover: Stage, machine: Machine, kind: object, entity: Entity) -> float:
        is_needed = machine.set_up_for is not NEVER_USED and (machine.is_half_set_up or machine.set_up_for != kind)
        if changeover.time is not None:
            time = changeover.time.number(entity)
            return time if is_needed else 0.0
        if not is_needed:
            return 0.0
        pair = machine.set_up_before if machine.set_up_for == kind else machine.set_up_for, kind
        try:
            draw = self._pairs[pair]
        except (KeyError, TypeError):
            problem = f"its table has no time from {brief(pair[0])} to {brief(pair[1])}. Add the pair {brief(pair)}."
            raise self.process.error("changeover", entity, problem) from None
        return draw.number(entity)

    def _add(self) -> Machine:
        self.all.append(machine := Machine(self, len(self.all)))
        self.free.push(machine)
        return machine
