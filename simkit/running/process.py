"""A Process in a run."""

from __future__ import annotations

import math
from typing import Any, Final, cast

from simkit.engine.capacity import FOR_A_STEP, Capacity
from simkit.engine.component import Running, Wait
from simkit.engine.draws import Constant, Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Stack
from simkit.engine.lines import Line
from simkit.engine.needs import Needs
from simkit.engine.preemption import allow_preemption
from simkit.engine.requests import Request, Variants
from simkit.engine.run import Run
from simkit.log import State
from simkit.running.closing import Closing
from simkit.running.job import UNLOGGED, Job, Stage
from simkit.running.machine import NEVER_USED
from simkit.running.machines import Machines
from simkit.running.production import Production
from simkit.running.stock import Level
from simkit.running.wrap_up import WrapUp
from simkit.values import is_continuous


class RunningProcess(Running):
    """Gives each entity a Job. What its options imply is the work of `machines`, `closing` and its production."""

    def __init__(self, process: Any, run: Run) -> None:
        super().__init__(process, run)
        self.exact = not all(is_continuous(value) for value, kind in process.values().values() if kind == "time")
        self.line = Line() if process.in_order else None
        self.preempt = process.preempt is not None
        self.restarts: bool = process.preempt == "restart"
        self.gates = Variants()
        """The gates that its jobs and repairs ask for."""
        self.at: Draw | None = None if process.at is None else Constant(process.at)
        self.resources: list[Capacity] = []
        """All that its work may hold."""
        self.needs = self._entry_needs(process)
        self._stages: Final = self._work_stages(process)
        self._wrap_up: list[Stage] = []
        if (step := process.wrap_up) is not None:
            self._wrap_up.append(self.stage(step.name, "work", self.bind("wrap_up", step.time, "time"), step.needs))
        self._jobs: Final = Stack()
        self._wrap_ups: Final = Stack()
        """These two are the idle ones."""
        self._production = Production(self, process.produces) if process.produces else None
        self.machines: Machines | None = None
        self.closing: Closing | None = None
        if process.failures or process.changeover or process.wrap_up:
            self.machines = Machines(self, process)

    def on_prepare(self) -> None:
        if self.description.at_closing == "pause":
            self.closing = Closing(self)
        if self.preempt:
            pools = [pool for capacity in self.resources for pool in capacity.parts()]
            for capacity in [self.places, *pools, *[team for pool in pools for team in pool.wholes]]:
                allow_preemption(capacity)

    def on_start(self) -> None:
        if self.machines is not None:
            self.machines.on_start()

    def on_enter(self, entity: Entity) -> None:
        job = self._take_on(entity)
        job.start(job.times[0])

    def start_with(self, entity: Entity, time_left: float) -> None:
        job = self._take_on(entity)
        job.times[0] = time_left - entity.created_at
        job.start(time_left)

    def on_displaced(self, job: Job) -> None:
        self.places.give(1.0)
        if self.closing is not None:
            self.closing.on_work_ends()

    def on_return(self, job: Job) -> None:
        """Called when a job that was paused or displaced has its place and its Resources again."""
        if self.closing is None or not self.closing.on_return(job):
            job.start(job.left)
        else:
            job.go()

    def on_done(self, job: Job) -> None:
        machine, entity = job.machine, job.worker
        if self.closing is not None:
            self.closing.on_work_ends()
        if self._wrap_up:
            self._begin_wrap_up(job)
        elif entity.holds is not None:
            job.give_back_all()
        job.end()
        self._jobs.push(job)
        if machine is not None:
            machine.on_done(job, entity)
        if self._production is None:
            self.allocator.add_ready(entity)
        else:
            self._production.begin(entity)

    def on_wrapped_up(self, job: Job) -> None:
        assert job.machine is not None
        job.give_back_all()
        job.end()
        self._wrap_ups.push(job)
        self.run.wrapping_up -= 1
        job.machine.on_done(job, None)

    def on_leave(self, entity: Entity) -> None:
        if self.machines is not None:
            self.machines.on_leave(entity)

    def room_of(self, entity: Entity) -> float:
        if entity.seat < 0:  # a stand-in for a wrap-up or a repair
            return 0.0 if self.machines is None else self.machines.room_of(entity)
        job = entity.activity
        return 0.0 if isinstance(job, Job) and job.is_displaced else 1.0

    def waits(self) -> dict[Entity, Wait]:
        waits = super().waits()
        for job in self.jobs():
            if job.request is not None:
                waits[job.worker] = Wait(job.request.link.gates())
            elif (turn := self.run.bridge.request_awaited_by(job.user_process)) is not None:
                waits[job.worker], job.worker.since = Wait(turn.link.gates()), turn.entity.since
        if self._production is not None:
            waits.update(self._production.waits())
        if self.machines is not None:
            waits.update(self.machines.waits())
        if self.closing is not None:
            waits.update(self.closing.waits())
        return waits

    def claims(self) -> list[Request]:
        requests: list[Request | None] = [job.request for job in self.jobs()]
        if self.machines is not None:
            requests += [machine.request() for machine in self.machines.all]
        if self._production is not None:
            requests += self._production.outputs()
        return [request for request in requests if request is not None]

    def setups(self) -> list[object]:
        """What each place is set up for; None for one that has never been used."""
        used = [] if self.machines is None else self.machines.all
        setups = [None if each.set_up_for is NEVER_USED else each.set_up_for for each in used]
        return setups + [None] * (0 if self.places.total == math.inf else int(self.places.total) - len(setups))

    def jobs(self) -> list[Job]:
        """The work of those inside that is not done."""
        return [entity.activity for entity in self.inside if isinstance(entity.activity, Job)]

    def stage(self, name: str, state: State, time: Draw | None, needs: Any) -> Stage:
        """Make a stage, and name it in the log."""
        claims = Needs(self, f"{name} needs", FOR_A_STEP, self.at).add(needs) if needs else None
        if claims is not None:
            self.resources += claims.capacities
        may_wait = claims is not None or self.at is not None
        wait = self.recorder.step(self.index, f"Wait for {name or 'work'}", "no_staff") if may_wait else UNLOGGED
        return Stage(time, claims, self.recorder.step(self.index, name, state), wait)

    def _entry_needs(self, process: Any) -> Needs | None:
        if not process.needs and not process.consumes:
            return None
        needs = Needs(self, "needs", self.index, self.at).add(process.needs)
        self.resources += needs.capacities
        for source, amount in process.consumes.items():
            needs.add({source: amount}, "count" if hasattr(source, "role") else "amount")
            if isinstance(level := needs.capacities[-1], Level) and level.room.replenishers is not None:
                level.room.replenishers.append(self)
        return needs

    def _work_stages(self, process: Any) -> list[Stage]:
        if isinstance(process.time, tuple):
            return [
                self.stage(step.name, "work", self.bind(f"time of {step.name}", step.time, "time"), step.needs)
                for step in process.time
            ]
        time = None if process.time is None else self.bind("time", process.time, "time")
        if process.changeover is None and self.at is None:
            return [Stage(time, None, UNLOGGED, UNLOGGED)]
        return [self.stage("", "work", time, None)]

    def _take_on(self, entity: Entity) -> Job:
        job = cast(Job, self._jobs.pop()) if self._jobs.size else Job(self, self._stages)
        job.load(entity)
        if self.line is not None:
            self.line.add(entity)
        if self.closing is not None:
            self.closing.on_work_begins()
        return job

    def _begin_wrap_up(self, job: Job) -> None:
        """Pass a job's place and Resources to a wrap-up, which goes on in the name of its entity."""
        entity, machine = job.worker, job.machine
        assert machine is not None
        stand_in = entity.stand_in()
        for hold in job.own_holds():
            cast(list[object], entity.holds).remove(hold)
            stand_in.hold(hold)
        wrap_up = cast(Job, self._wrap_ups.pop()) if self._wrap_ups.size else WrapUp(self, self._wrap_up)
        wrap_up.load(stand_in)
        wrap_up.machine, machine.wrap_up = machine, wrap_up
        self.run.wrapping_up += 1
