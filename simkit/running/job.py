"""One entity's work in a Process: its steps, and how it stops and goes on."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from librt.vecs import vec
from mypy_extensions import i64

from simkit.engine.activity import Activity
from simkit.engine.calendar import WORK
from simkit.engine.capacity import FOR_A_STEP, Capacity, Claim, Hold, give_back
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.needs import Needs, unmet
from simkit.engine.preemption import Exposure
from simkit.engine.recorder import DISPLACE, FAIL, PAUSE, RESUME, STEP
from simkit.engine.requests import Claiming, Link

if TYPE_CHECKING:
    from simkit.running.machine import Machine
    from simkit.running.process import RunningProcess

UNLOGGED: Final = -1
_AHEAD: Final = -(1 << 60)
"""Added to when work began, this puts it ahead of every waiting entity of its priority."""


class Stage:
    """A Step, a changeover or a wrap-up in a run. `logged` and `wait` are the log's steps for it and for its wait.

    With no `time`, it is the user's own generator.
    """

    def __init__(self, time: Draw | None, needs: Needs | None, logged: int, wait: int) -> None:
        self.time: Final = time
        self.needs = needs
        self.logged: i64 = logged
        self.wait: i64 = wait


class Job(Activity):
    """Takes an entity through its stages. Closing time, preemption and failure all use the one `stop` and `go`."""

    def __init__(self, process: RunningProcess, stages: list[Stage]) -> None:
        super().__init__(process)
        self.station: Final = process
        self.stages: Final = vec[Stage](stages)
        self.times = vec[float]([0.0] * len(stages))
        """The time that was drawn for each stage."""
        self.started: i64 = 0
        self.reached: i64 = 0
        """The position of the stage that it is at, or will return to after a changeover."""
        self.stage = stages[0]
        self.machine: Machine | None = None
        self.request: Claiming | None = None
        self.is_aside = False
        """Whether it is paused or displaced."""
        self.is_displaced = False
        self.is_stopped = False
        self.exposure = _JobExposure(self) if process.preempt else None
        self.on_worked: Callable[[], object] | None = None
        """Under the user's generator: what to call when the time that it last yielded has been worked."""
        self.user_process: object = None
        self._left_after_changeover = 0.0
        self._claims: list[Claim] | None = None
        """What the present stage needs."""
        self._lent: list[Claim] = []
        """What it gave back as it was set aside."""
        self._asked: i64 = 0
        self._lacks_since = math.inf
        """Since when it has been short of what its stage needs. A stop does not end that."""
        self._noted: i64 = UNLOGGED
        self._awaits_units = False

    @property
    def worker(self) -> Entity:
        assert self.entity is not None
        return self.entity

    def load(self, entity: Entity) -> None:
        """Take on an entity, and draw its times."""
        self.begin(entity)
        self.started = self.begun
        self.exact = self.station.exact
        self.reached = 0
        self._noted = UNLOGGED
        for position in range(len(self.stages)):
            stage = self.stages[position]
            self.times[position] = math.inf if stage.time is None else stage.time.number(entity)

    def start(self, time: float) -> None:
        """Take a machine, and after any changeover go on with the stage that it has reached, with `time` left."""
        machines = self.station.machines
        changeover = 0.0 if machines is None or self.machine is not None else machines.assign(self)
        if machines is not None and machines.changeover is not None and changeover:
            self._left_after_changeover = time
            self._enter(machines.changeover, changeover)
        else:
            self._enter(self.stages[self.reached], time)

    def _enter(self, stage: Stage, time: float) -> None:
        entity = self.worker
        self.stage, self.left = stage, time
        if stage.needs is not None or self._claims is not None or (entity.holds is not None and entity.seat < 0):
            # A wrap-up's stand-in starts with the units of the last step.
            self._claims = None if stage.needs is None else stage.needs.draw(entity)
            self._asked = self.calendar.next_serial()
            self._give_back_spare()
        if stage.needs is not None or (stage.wait != UNLOGGED and self._noted == UNLOGGED):
            self.note(stage.wait)
        self.go()

    def go(self) -> None:
        """Work, or else wait for whatever stands in the way, after which this is called again."""
        entity, machine = self.worker, self.machine
        if self.is_aside:
            return
        if machine is not None and machine.stop is not None:
            machine.refresh()
            self.stop(PAUSE if machine.stop.is_planned else FAIL)
            machine.borrow_from(self)
            return
        if self.is_stopped:
            self.is_stopped = False
            self.on_resume()
        has_needs = self._claims is None or self._gather(self._claims)
        self._expose()
        if not has_needs:
            return
        if entity.units_come > self.calendar.now:
            self.note(self.stage.wait)
            self._awaits_units = True
            self.calendar.schedule(self, entity.units_come, WORK, self.begun)
            return
        self.note(self.stage.logged)
        if self.left < math.inf:
            self.resume()
            if machine is not None:
                machine.run_until(self.due)
        elif self.user_process is None:
            self.user_process = self.station.run.bridge.start_work(self)

    def stop(self, why: i64) -> None:
        """Stop working, or waiting for a step's needs, and log why."""
        self.halt()
        if self.request is not None:
            self.station.allocator.withdraw(self.request)
            self.request = None
        if self.exposure is not None:
            self.exposure.hide()
        self.on_stop(why)
        self.is_stopped = True

    def halt(self) -> None:
        if self._awaits_units:
            self._awaits_units = False
            self.calendar.cancel(self)
        elif self.is_scheduled:
            self.suspend()
            if self.machine is not None:
                self.machine.rest()

    def set_aside(self, why: i64) -> None:
        """Stop, and give back its Resources."""
        self.stop(why)
        self.is_aside, self._lacks_since = True, math.inf
        holds = self.own_holds()
        self._lent = [hold.claim.of(1.0) for hold in holds]
        self.give_back_all()
        self.worker.since = self.calendar.now

    def ask_to_return(self, place: Capacity) -> None:
        """Ask for a place and all that it gave back, ahead of those who have yet to begin."""
        link = self.station.gates.gate(None, place, self._lent)
        self.request = _JobRequest(self, link, _AHEAD + self.started)
        self.station.allocator.file(self.request)

    def displace(self) -> None:
        station, machine = self.station, self.machine
        self.set_aside(DISPLACE)
        self.is_displaced = True
        is_changing_over = self.stage is not self.stages[self.reached]
        if is_changing_over:
            self.left = self._left_after_changeover
        if station.restarts:
            self.reached, self.left = 0, self.times[0]
        if machine is not None:
            machine.release(is_changing_over)
        if is_changing_over or station.restarts:
            self._lent = [claim for claim in self._lent if claim.purpose != FOR_A_STEP]
        station.on_displaced(self)
        self.ask_to_return(station.places)

    def on_granted(self) -> None:
        self.request = None
        if self.is_aside:
            self.is_aside = self.is_displaced = False
            self.station.on_return(self)
        else:
            self.go()

    def on_time(self) -> None:
        if self._awaits_units:
            self._awaits_units = False
            self.go()
            return
        if self.machine is not None:
            self.machine.rest()
        if self.stage is not self.stages[self.reached]:
            self._enter(self.stages[self.reached], self._left_after_changeover)
        elif self.on_worked is not None:
            self._run_user_code(self.on_worked)
        elif self.reached + 1 < len(self.stages):
            self.reached += 1
            self._enter(self.stages[self.reached], self.times[self.reached])
        else:
            self._claims = self.user_process = None
            if self.exposure is not None:
                self.exposure.hide()
            self.on_done()

    def is_for_user(self) -> bool:
        return self.on_worked is not None

    def work_for(self, time: float, exact: bool, on_worked: Callable[[], object] | None) -> None:
        """For the user's generator: work for a time and then call `on_worked`, or with None, finish."""
        self.calendar.catch_up()
        self._left_after_changeover, self.on_worked = time, on_worked
        if self.stage is not self.stages[self.reached] and not self.is_aside:
            return
        self.halt()
        self.left, self.exact, self.begun = time, exact, self.calendar.next_serial()
        if self.is_stopped or self.request is not None:
            return
        self.station.allocator.begin_round()
        if time or on_worked is not None:
            self.go()
        else:
            self.on_time()
        self.station.allocator.end_round()

    def _run_user_code(self, on_worked: Callable[[], object]) -> None:
        self.left, self.on_worked = math.inf, None
        # What its code asks for is then granted at once. A round here could displace work that has just ended.
        self.station.allocator.in_round = False
        on_worked()

    def on_done(self) -> None:
        self.station.on_done(self)

    def note(self, step: i64) -> None:
        if step != self._noted and step != UNLOGGED:
            self.on_step(self._noted, step)
            self._noted = step

    def on_step(self, before: i64, step: i64) -> None:
        self.station.recorder.write(self.calendar.now, self.worker.key, STEP, step)

    def on_stop(self, why: i64) -> None:
        self.station.recorder.write(self.calendar.now, self.worker.key, why, self.station.index)

    def on_resume(self) -> None:
        self.station.recorder.write(self.calendar.now, self.worker.key, RESUME, self.station.index)

    def own_holds(self) -> list[Hold]:
        """The units that its place holds, for the Process or for a step."""
        index = self.station.index
        return [each for each in self.worker.holds or [] if each.claim.purpose in (index, FOR_A_STEP)]

    def give_back_all(self) -> None:
        give_back(self.worker, self.station.index)
        give_back(self.worker, FOR_A_STEP)

    def _give_back_spare(self) -> None:
        entity = self.worker
        for hold in unmet(self._claims or [], self.own_holds())[1]:
            if hold.claim.purpose == FOR_A_STEP and entity.holds is not None:
                entity.holds.remove(hold)
                hold.capacity.take_back(hold, entity.key)

    def _gather(self, claims: list[Claim]) -> bool:
        """Ask for what its place lacks of these claims, and say whether it has them all."""
        missing = unmet(claims, self.own_holds())[0]
        if missing:
            request = _JobRequest(self, self.station.gates.gate(None, None, missing), self._asked)
            if not self.station.allocator.take_at_once(request):
                self._lacks_since = min(self._lacks_since, self.calendar.now)
                self.request, self.worker.since = request, self._lacks_since
                return False
        self._lacks_since = math.inf
        return True

    def _expose(self) -> None:
        exposure, entity = self.exposure, self.worker
        if exposure is not None:
            exposure.hide()
            exposure.expose(self.station.places, entity.urgency, self.started)
            for hold in self.own_holds():
                for capacity in [hold.capacity, *hold.capacity.wholes]:
                    exposure.expose(capacity, entity.urgency, self.started)


class _JobRequest(Claiming):
    def __init__(self, job: Job, link: Link, order: int) -> None:
        super().__init__(job.worker, link, order)
        self._job = job

    def on_grant(self) -> None:
        self._job.on_granted()


class _JobExposure(Exposure):
    def __init__(self, job: Job) -> None:
        super().__init__()
        self._job = job
        self._machine: Machine | None = None

    def displace(self) -> None:
        self._machine = self._job.machine
        self._job.displace()

    def on_replaced(self) -> None:
        if self._machine is not None:  # only now, or a planned stop's crew would take the units that were freed
            self._machine.refresh()
