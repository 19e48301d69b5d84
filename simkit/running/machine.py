"""One place of a Process: its failures, planned stops and repairs."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final

from mypy_extensions import i64

from simkit.engine.activity import Activity
from simkit.engine.calendar import INTERRUPTION, WORK, Event
from simkit.engine.capacity import FOR_A_STEP, Claim, give_back
from simkit.engine.entity import Entity
from simkit.engine.heap import Ranked
from simkit.engine.needs import unmet
from simkit.engine.recorder import BEGIN, BLOCK, BREAK, END, FAIL, MAINTAIN, MEND, RESTORE, VACATE
from simkit.engine.requests import Claiming, Link
from simkit.running.job import UNLOGGED, Job, Stage

if TYPE_CHECKING:
    from simkit.running.machines import Machines

NEVER_USED: Final = object()
"""The set-up of a new machine, which suits anyone."""


class FailureMode:
    """One `Failures` of a Process, with the stage of its repair."""

    def __init__(self, failures: Any, position: int, repair: Stage) -> None:
        self.failures = failures
        self.clock: str = failures.clock
        self.stream = f"failures {position + 1}" if position else "failures"
        self.repair = repair


class Wear(Event):
    """How near one machine is to one kind of stop. As an event, it is the stop's falling due."""

    def __init__(self, machine: Machine, mode: FailureMode) -> None:
        super().__init__()
        process, stream = machine.machines.process, f"{mode.stream} of place {machine.order}"
        self.machine = machine
        self.calendar = process.calendar
        self.exact = process.exact
        self.stage = mode.repair
        self.is_planned: bool = mode.failures.planned
        self.priority = float(mode.failures.priority)
        self.counts_jobs = mode.clock == "count"
        self.counts_work = mode.clock == "working"
        self.after = process.bind(f"{stream}: after", mode.failures.after, "count" if self.counts_jobs else "time")
        self.repair = process.bind(f"{stream}: repair", mode.failures.repair, "time")
        self.life = self.after.number(None)
        """What is left on its clock. It is infinite from when the stop falls due until the repair ends."""
        self._runs_out = math.nan
        """When that is gone, while the clock is running."""

    def run_until(self, end: float) -> None:
        if self.life < math.inf and math.isnan(self._runs_out):
            self.calendar.cancel(self)
            self._runs_out = self.calendar.after(self.calendar.now, self.life, self.exact)
            if self._runs_out <= end:
                self.calendar.schedule(self, self._runs_out, INTERRUPTION, self.calendar.next_serial())

    def rest(self) -> None:
        if not math.isnan(self._runs_out):
            self.life, self._runs_out = self._runs_out - self.calendar.now, math.nan
            if self.life > 0:
                self.calendar.cancel(self)

    def fall_due(self) -> None:
        self.calendar.cancel(self)
        self.life, self._runs_out = math.inf, math.nan
        self.machine.due.append(self)

    def fire(self) -> None:
        allocator = self.machine.machines.process.allocator
        allocator.begin_round()
        self.fall_due()
        self.machine.refresh()
        allocator.end_round()


class Machine(Ranked):
    """A place, whose `order` is its number. After any change to it, `refresh` does what follows."""

    def __init__(self, machines: Machines, number: int) -> None:
        super().__init__()
        self.order = number
        self.machines = machines
        self.job: Job | None = None
        self.finished: Entity | None = None
        """The entity whose work is done, until it leaves."""
        self.wrap_up: Job | None = None
        self.set_up_for: object = NEVER_USED
        self.set_up_before: object = NEVER_USED
        self.is_half_set_up = False
        self.due: list[Wear] = []
        self.stop: Wear | None = None
        """The stop that it is in, from falling due until the repair ends."""
        self.crew_request: Claiming | None = None
        self.borrows = False
        """Whether its repair relies on units that its job holds."""
        self.withholds = False
        """Whether it takes a place though no entity has it."""
        self._crew_claims: list[Claim] = []
        self._is_vacated = False
        self._logged_as: i64 = UNLOGGED
        self._repair: _Repair | None = None
        self._wears: list[Wear] = []
        self._wears += [Wear(self, mode) for mode in machines.modes]
        self._run_calendar_clocks()

    def take_on(self, job: Job, kind: object) -> None:
        if self.set_up_for != kind:
            self.set_up_before = self.set_up_for
        self.job, job.machine = job, self
        self.set_up_for, self.is_half_set_up = kind, False
        if self.stop is not None:
            self.refresh()

    def release(self, is_half_set_up: bool) -> None:
        """Part it from a job that is displaced. `refresh` must follow."""
        assert self.job is not None
        self.job.machine = None
        self.job = None
        self.is_half_set_up = is_half_set_up

    def on_done(self, job: Job, entity: Entity | None) -> None:
        """Called as an entity's work ends, and with None as a wrap-up does."""
        job.machine = None
        if entity is None:
            self.wrap_up = None
        else:
            self.job, self.finished = None, entity
            self.machines.blocked_by[entity] = self
        if self.wrap_up is None:
            for wear in self._wears:
                wear.life -= float(wear.counts_jobs)
                is_due_now = wear.is_scheduled and wear.due == wear.calendar.now
                if (wear.counts_jobs and wear.life <= 0) or (wear.is_planned and is_due_now):
                    wear.fall_due()
        self.refresh()
        if entity is not None and self.wrap_up is not None:
            self.wrap_up.start(self.wrap_up.times[0])

    def run_until(self, end: float) -> None:
        for wear in self._wears:
            if wear.counts_work:
                wear.run_until(end)

    def rest(self) -> None:
        for wear in self._wears:
            if wear.counts_work:
                wear.rest()

    def request(self) -> Claiming | None:
        """What it waits for by itself: a crew, or the needs of its wrap-up."""
        return self.crew_request or (None if self.wrap_up is None else self.wrap_up.request)

    def stand_in(self) -> Entity | None:
        """Who answers for its place while it has no entity."""
        if self.crew_request is not None:
            return self.crew_request.entity
        return None if self.wrap_up is None else self.wrap_up.entity

    def refresh(self) -> None:
        machines, process = self.machines, self.machines.process
        if self.due and self.stop is None:
            self._begin_stop()
        is_occupied = self.job is not None or self.finished is not None
        if self.position < 0 and not is_occupied and self.wrap_up is None:
            machines.free.push(self)
        is_stopped = self.stop is not None and (is_occupied or float(self.order) < process.places.total)
        is_busy = is_stopped or self.wrap_up is not None
        if (self.finished is not None and is_busy) != self._is_vacated:
            self._is_vacated = not self._is_vacated
            if self.finished is not None:
                process.on_wait(self.finished)
                self._write(self.finished.key, VACATE if self._is_vacated else BLOCK, process.index)
        if is_stopped or self._logged_as != UNLOGGED:
            self._log_stop(self.stop if is_stopped else None)
        if (is_busy and not is_occupied) != self.withholds:
            self.withholds = not self.withholds
            if self.withholds:
                process.places.take(1.0)
            else:
                process.places.give(1.0)

    def _log_stop(self, stop: Wear | None) -> None:
        """Keep the log's count of stopped places right. An entity's own rows tell of one that failed under its work."""
        state: i64 = UNLOGGED
        if stop is not None and (stop.is_planned or self.job is None or self.job.is_aside):
            state = MAINTAIN if stop.is_planned else BREAK
        if state != self._logged_as:
            key, index = self._crew().key, self.machines.process.index
            if self._logged_as != UNLOGGED:
                self._write(key, MEND if self._logged_as == BREAK else RESTORE, index)
            if state != UNLOGGED:
                self._write(key, state, index)
            self._logged_as = state

    def _begin_stop(self) -> None:
        job = self.job or self.wrap_up
        stop = next((wear for wear in self.due if job is None or not wear.is_planned), None)
        if stop is None:
            return
        self.due.remove(stop)
        self.stop = stop
        self.machines.stopped[self] = None
        if job is not None and not job.is_aside:
            job.stop(FAIL)
        for wear in self._wears:
            wear.rest()
        crew, process = self._crew(), self.machines.process
        crew.urgency, crew.since = stop.priority, process.calendar.now
        if stop.stage.needs is not None:
            self._write(crew.key, BEGIN, stop.stage.wait)
            self._crew_claims = stop.stage.needs.draw(None)
            request = _CrewRequest(self, crew, self._way_to_crew(job))
            if not process.allocator.take_at_once(request):
                self.crew_request = request
                return
        self.on_crew()

    def borrow_from(self, job: Job) -> None:
        """Count the units of a job that has come to it while it waits for its crew."""
        allocator, request = self.machines.process.allocator, self.crew_request
        if request is not None and request.position >= 0:
            allocator.withdraw(request)
            request.link = self._way_to_crew(job)
            allocator.file(request)

    def _way_to_crew(self, job: Job | None) -> Link:
        """The link to what its repair needs, beside what its job holds."""
        holds = [] if job is None else job.own_holds()
        missing, spare = unmet(self._crew_claims, holds)
        self.borrows = len(spare) < len(holds)
        return self.machines.process.gates.gate(None, None, missing)

    def on_crew(self) -> None:
        """Begin the repair, or wait for the crew that it has been granted to come."""
        stop, repair, crew = self.stop, self._repair, self._crew()
        assert stop is not None and repair is not None
        self.crew_request = None
        repair.begin(crew)
        repair.has_begun = crew.units_come <= repair.calendar.now
        if not repair.has_begun:
            repair.calendar.schedule(repair, crew.units_come, WORK, repair.begun)
            return
        if stop.stage.needs is not None:
            self._write(crew.key, END, stop.stage.wait)
        self._write(crew.key, BEGIN, stop.stage.logged)
        repair.left = stop.repair.number(None)
        repair.resume()

    def on_repaired(self) -> None:
        stop, crew, closing = self.stop, self._crew(), self.machines.process.closing
        assert stop is not None
        self._write(crew.key, END, stop.stage.logged)
        give_back(crew, FOR_A_STEP)
        self.stop, self.borrows = None, False
        del self.machines.stopped[self]
        stop.life = stop.after.number(None)
        self.refresh()
        self._run_calendar_clocks()
        if (job := self.job or self.wrap_up) is not None:
            job.go()
        if closing is not None:
            closing.review()

    def _run_calendar_clocks(self) -> None:
        for wear in self._wears:
            if self.stop is None and not (wear.counts_work or wear.counts_jobs):
                wear.run_until(math.inf)

    def _crew(self) -> Entity:
        """Who stands for its stops in the log, and asks for their needs."""
        if self._repair is None:
            self._repair = _Repair(self)
        return self._repair.crew

    def _write(self, key: i64, kind: i64, index: i64) -> None:
        process = self.machines.process
        process.recorder.write(process.calendar.now, key, kind, index)


class _Repair(Activity):
    def __init__(self, machine: Machine) -> None:
        process = machine.machines.process
        super().__init__(process)
        self._machine = machine
        self.crew = Entity(process.recorder.nobody(), 0.0, process)
        self.crew.remember(machine.machines, machine)
        self.has_begun = False

    def is_for_entity(self) -> bool:
        return self._machine.job is not None

    def on_time(self) -> None:
        if self.has_begun:
            self._machine.on_repaired()
        else:
            self._machine.on_crew()


class _CrewRequest(Claiming):
    def __init__(self, machine: Machine, crew: Entity, link: Link) -> None:
        super().__init__(crew, link, crew.component.calendar.next_serial())
        self._machine = machine

    def on_grant(self) -> None:
        self._machine.on_crew()
