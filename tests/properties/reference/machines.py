"""One place of a Process: what it is set up for, and its stops."""

from simkit.log import Kind
from tests.properties.reference.rounds import Request, Timer
from tests.properties.reference.supplies import INTERRUPTION, Entity, exact, give_back, set_against
from tests.properties.reference.ways import Gate


class Wear:
    """The clock of one kind of stop. Its `life` is None from when the stop falls due until the repair ends."""

    def __init__(self, machine, position, failures):
        self.machine, self.world, self.failures = machine, machine.world, failures
        self.name = ("Maintenance" if failures.planned else "Repair") + (f" {position + 1}" if position else "")
        self.runs_out = self.event = None
        self.renew()

    def renew(self):
        self.life = self.world.draw(self.failures.after, None, self, "after")

    def run_until(self, end):
        if self.life is not None and self.runs_out is None:
            self.world.cancel(self.event)
            self.runs_out = exact(self.world.now + self.life)
            if end is None or self.runs_out <= end:
                self.event = self.world.at(self.runs_out, INTERRUPTION, self.strike)

    def rest(self):
        if self.runs_out is not None:
            self.life, self.runs_out = exact(self.runs_out - self.world.now), None
            if self.life > 0:
                self.world.cancel(self.event)

    def is_due_now(self):
        return self.event in self.world.events and self.event.time == self.world.now

    def fall_due(self):
        self.world.cancel(self.event)
        self.life = self.runs_out = None
        self.machine.due.append(self)

    def strike(self):
        self.fall_due()
        self.machine.refresh()


class Machine:
    def __init__(self, process, number):
        self.process, self.world, self.number = process, process.world, number
        self.job = self.finished = self.wrap_up = self.stop = self.logged_as = self.set_up_for = self.set_up_from = None
        self.is_half_set_up = self.borrows = self.withholds = self.is_vacated = False
        self.crew, self.due, self.request = Entity([(-self.world.serial(), 0)]), [], None
        self.wears = [Wear(self, position, each) for position, each in enumerate(process.description.failures)]
        self.run_until(None, "calendar")

    def suits(self, kind):
        return self.set_up_for == kind and not self.is_half_set_up

    def take_on(self, job, kind):
        """Give it a job, and return the time of the changeover that this takes."""
        changeover, time = self.process.description.changeover, 0
        is_needed = self.set_up_for is not None and not self.suits(kind)
        if self.set_up_for != kind:
            self.set_up_from, self.set_up_for = self.set_up_for, kind
        if changeover and not isinstance(changeover.time, dict):
            time = self.process.draw(changeover.time, job.entity, "changeover") * is_needed
        elif is_needed:
            time = self.process.draw(changeover.time[self.set_up_from, kind], job.entity, self.set_up_from, kind)
        self.job, self.is_half_set_up = job, False
        if self.stop:
            self.refresh()
        return time

    def run_until(self, end, clock="working"):
        for wear in self.wears:
            if wear.failures.clock == clock and not self.stop:
                wear.run_until(end)

    def rest(self):
        for wear in self.wears:
            if wear.failures.clock == "working":
                wear.rest()

    def on_done(self):
        """Its job or its wrap-up has ended."""
        for wear in [] if self.wrap_up else self.wears:
            if wear.failures.clock == "count" and wear.life is not None:
                wear.life -= 1
            if wear.life == 0 if wear.failures.clock == "count" else wear.failures.planned and wear.is_due_now():
                wear.fall_due()
        self.refresh()

    def refresh(self):
        process, job = self.process, self.job or self.wrap_up
        if not self.stop and (due := [wear for wear in self.due if not (job and wear.failures.planned)]):
            self.begin_stop(due[0], job)
        is_occupied = bool(self.job or self.finished)
        is_stopped = bool(self.stop) and (is_occupied or self.number < process.places.total)
        is_busy = is_stopped or bool(self.wrap_up)
        if self.is_vacated != (bool(self.finished) and is_busy):
            self.is_vacated = not self.is_vacated
            if self.finished:
                process.on_wait(self.finished)
                self.world.write(self.finished, Kind.VACATE if self.is_vacated else Kind.BLOCK, process.name)
        self.log_stop(is_stopped)
        if self.withholds != (is_busy and not is_occupied):
            self.withholds = not self.withholds
            if self.withholds:
                process.places.used += 1
            else:
                process.places.give()

    def log_stop(self, is_stopped):
        state = None
        if is_stopped and (self.stop.failures.planned or not self.job or self.job.is_aside):
            state = (Kind.MAINTAIN, Kind.RESTORE) if self.stop.failures.planned else (Kind.BREAK, Kind.MEND)
        if state != self.logged_as:
            for kind in [*(self.logged_as or ())[1:], *(state or ())[:1]]:
                self.world.write(self.crew, kind, self.process.name)
            self.logged_as = state

    def begin_stop(self, wear, job):
        world, process, failures = self.world, self.process, wear.failures
        self.due.remove(wear)
        self.stop, self.stopped, self.crew.priority = wear, world.serial(), failures.priority
        if job and not job.is_aside:
            job.stop(Kind.FAIL)
        for each in self.wears:
            each.rest()
        if failures.needs:
            self.log(Kind.BEGIN, f"Wait for {wear.name}")
            self.claims = world.claims_of(failures.needs, self.crew, "step", process.description.at, wear)
            self.request = Request(self.crew, self.way_to_crew(job), world.serial(), self.repair)
            if not world.take_at_once(self.request):
                return
        self.repair()

    def way_to_crew(self, job):
        holds = job.holds() if job else []
        missing, spare = set_against(self.claims, holds)
        self.borrows = len(spare) < len(holds)
        return Gate(None, None, tuple(missing))

    def borrow_from(self, job):
        if self.request in self.world.claims:
            self.request.way = self.way_to_crew(job)

    def repair(self):
        world, wear = self.world, self.stop
        if self.crew.units_come > world.now:
            Timer(world, self.crew.units_come - world.now, self.repair).go()
            return
        if wear.failures.needs:
            self.log(Kind.END, f"Wait for {wear.name}")
        self.log(Kind.BEGIN, wear.name)
        Timer(world, world.draw(wear.failures.repair, None, wear, "repair"), self.on_repaired).go()

    def on_repaired(self):
        self.log(Kind.END, self.stop.name)
        give_back(self.crew, "step")
        self.stop.renew()
        self.stop, self.borrows = None, False
        self.refresh()
        self.run_until(None, "calendar")
        if job := self.job or self.wrap_up:
            job.go()
        self.world.look_for_excess(self.process)

    def log(self, kind, name):
        self.world.write(self.crew, kind, (self.process.name, name))
