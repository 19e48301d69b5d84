"""A Process, and the work on each of its entities."""

import math
from typing import Any, NamedTuple

from simkit.log import Kind
from tests.properties.reference.components import Part
from tests.properties.reference.machines import Machine
from tests.properties.reference.rounds import Output, Request, Timer, way_into
from tests.properties.reference.supplies import INTERRUPTION, START, WORK, Entity, Stock, Supply, give_back, set_against
from tests.properties.reference.ways import Gate

AHEAD = -1e9
"""Work that was paused or displaced asks as if it had been ready since long before the run."""


class Stage(NamedTuple):
    """A Step, a changeover or a wrap-up. One that the log does not name has None for a name."""

    name: Any
    time: Any
    needs: Any = None


class Process(Part):
    def __init__(self, world, process):
        super().__init__(world, process)
        self.is_single_file = process.in_order
        plain = Stage("" if process.changeover or process.at else None, process.time)
        self.stages = [Stage(step.name, step.time, step.needs) for step in process.steps] or [plain]
        self.has_machines = bool(process.failures or process.changeover or process.wrap_up)
        self.jobs, self.machines, self.paused, self.logged_ready = [], [], [], set()
        self.working = Supply(world)
        """The places that are at work. Paused work keeps its place, and waits for one of these."""

    def needs(self):
        return [(self.description.needs, self), (self.description.consumes, self)]

    def on_resize(self):
        self.working.resize(self.places.total)
        if any(each.clock == "calendar" for each in self.description.failures):
            while len(self.machines) < self.places.total:
                self.machines.append(Machine(self, len(self.machines)))
        for machine in sorted([each for each in self.machines if each.stop], key=lambda each: each.stopped):
            machine.refresh()

    def on_enter(self, entity):
        job = self.take_on(entity)
        job.start(job.times[0])

    def start_with(self, entity, time_left):
        job = self.take_on(entity)
        job.times[0] = time_left - entity.ready_at
        job.start(time_left)

    def take_on(self, entity):
        self.jobs.append(job := Job(self, entity, self.stages))
        self.join(entity)
        self.begin_work()
        return job

    def begin_work(self):
        self.working.used += 1
        self.world.look_for_excess(self)

    def machine_for(self, entity):
        """A free place that is set up for the entity, or else the lowest free one."""
        changeover, total = self.description.changeover, self.places.total
        kind = changeover and entity[changeover.attribute]
        free = [each for each in self.machines if not (each.job or each.finished or each.wrap_up)]
        if not free or (len(self.machines) < total and all(each.stop or each.number >= total for each in free)):
            self.machines.append(Machine(self, len(self.machines)))
            free = self.machines[-1:]
        return min(free, key=lambda each: (each.number >= total, bool(each.stop), not each.suits(kind))), kind

    def on_done(self, job):
        entity, machine, step = job.entity, job.machine, self.description.wrap_up
        self.jobs.remove(job)
        self.working.give()
        if step:
            stand_in = entity.likeness()
            stand_in.holds = job.holds()
            entity.holds = [hold for hold in entity.holds if hold not in stand_in.holds]
            machine.wrap_up = WrapUp(self, stand_in, [Stage(step.name, step.time, step.needs)], machine)
        else:
            give_back(entity, self, "step")
        if machine:
            machine.job, machine.finished = None, entity
            machine.on_done()
            if step:
                machine.wrap_up.start(machine.wrap_up.times[0])
        self.produce(entity)

    def produce(self, entity):
        world, outputs = self.world, []

        def done():
            outputs.pop()
            if not outputs:
                world.ready(entity)

        for target, value in self.description.produces.items():
            amount, stock = self.draw(value, entity, "produces", target), world.supplies.get(target)
            if isinstance(stock, Stock):
                way, put = way_into(stock), lambda amount, stock=stock: stock.put(amount, entity)
            else:
                way, put = world.parts[target].least_gate(), lambda _, to=target: self.make(entity, world.parts[to])
            outputs.append(Output(world, entity, way, amount, put, done))
        if not outputs:
            world.ready(entity)
        for output in list(outputs):
            output.go_on()
        if outputs:
            self.on_wait(entity)

    def make(self, maker, queue):
        self.world.write(maker, Kind.MAKE, self.name)
        queue.places.used += 1
        queue.create(entity := Entity([], maker.attributes))
        queue.on_enter(entity)
        return 1

    def on_wait(self, entity):
        if entity not in self.logged_ready:
            self.logged_ready.add(entity)
            self.world.write(entity, Kind.READY, self.name)

    def on_leave(self, entity):
        self.logged_ready.discard(entity)
        for machine in self.machines:
            if machine.finished is entity:
                machine.finished = None
                machine.refresh()

    def pause(self, job):
        job.set_aside(Kind.PAUSE)
        if job.machine and job.machine.stop:
            job.machine.refresh()
        self.working.give()
        self.paused = sorted([*self.paused, job], key=lambda each: each.started)
        self.have_first_paused_ask()

    def have_first_paused_ask(self):
        for job in self.paused:
            self.world.withdraw(job.request)
        if self.paused:
            self.paused[0].ask_to_return(self.working)

    def on_return(self, job):
        if job in self.paused:
            self.paused.remove(job)
            self.have_first_paused_ask()
            job.go()
        else:
            self.begin_work()
            job.start(job.timer.left)


class Job:
    def __init__(self, process, entity, stages, machine=None):
        self.process, self.world, self.entity, self.stages = process, process.world, entity, stages
        self.machine, self.started = machine, self.world.serial()
        self.times = [math.inf if s.time is None else process.draw(s.time, entity, "time", s.name) for s in stages]
        self.timer = Timer(self.world, 0, self.on_time, self.started)
        self.reached, self.stage, self.claims, self.lent = 0, stages[0], [], []
        self.request = self.noted = self.coming = self.script = None
        self.is_aside = self.is_stopped = self.is_exposed = False

    @property
    def is_changing_over(self):
        return self.stage is not self.stages[self.reached]

    def holds(self):
        return [hold for hold in self.entity.holds if hold.claim.purpose in (self.process, "step")]

    def start(self, time):
        process, changeover = self.process, 0
        if process.has_machines and not self.machine:
            self.machine, kind = process.machine_for(self.entity)
            changeover = self.machine.take_on(self, kind)
        if changeover:
            self.after_changeover = time
            self.enter(Stage("Changeover", None, process.description.changeover.needs), changeover)
        else:
            self.enter(self.stages[self.reached], time)

    def enter(self, stage, time):
        process, entity = self.process, self.entity
        self.stage, self.timer.left, self.asked = stage, time, self.world.serial()
        self.claims = self.world.claims_of(
            stage.needs or {}, entity, "step", process.description.at, (process, stage[0])
        )
        for hold in set_against(self.claims, self.holds())[1]:
            if hold.claim.purpose == "step":
                entity.holds.remove(hold)
                hold.pool.take_back(hold, entity)
        if stage.needs or (process.description.at and self.noted is None):
            self.note_wait()
        self.go()

    def go(self):
        """Work, unless something stands in the way."""
        world, machine = self.world, self.machine
        if self.is_aside:
            return
        if machine and machine.stop:
            machine.refresh()
            self.stop(Kind.PAUSE if machine.stop.failures.planned else Kind.FAIL)
            machine.borrow_from(self)
            return
        if self.is_stopped:
            self.is_stopped = False
            self.log_resume()
        self.is_exposed = self.process.description.preempt and not isinstance(self, WrapUp)
        if missing := set_against(self.claims, self.holds())[0]:
            self.request = Request(self.entity, Gate(None, None, tuple(missing)), self.asked, self.go)
            if not world.take_at_once(self.request):
                return
        if self.entity.units_come > world.now:
            self.note_wait()
            self.coming = Timer(world, self.entity.units_come - world.now, self.go, self.timer.order).go()
            return
        self.note(self.stage.name)
        if self.timer.left < math.inf:
            self.timer.go()
            if machine:
                machine.run_until(self.timer.event.time)
        elif self.script is None:
            self.script = self.process.description.work(self.entity, world)
            world.at(world.now, START, self.follow_script)

    def halt(self):
        if self.coming:
            self.coming.stop()
        if self.timer.is_running:
            self.timer.stop()
            if self.machine:
                self.machine.rest()

    def stop(self, why):
        self.halt()
        self.world.withdraw(self.request)
        self.log_stop(why)
        self.is_stopped, self.is_exposed = True, False

    def set_aside(self, why):
        self.stop(why)
        self.is_aside, self.lent = True, [hold.claim._replace(amount=1) for hold in self.holds()]
        give_back(self.entity, self.process, "step")

    def ask_to_return(self, place):
        self.request = Request(self.entity, Gate(None, place, tuple(self.lent)), AHEAD + self.started, self.come_back)
        self.world.claims.append(self.request)

    def come_back(self):
        self.is_aside = False
        self.process.on_return(self)

    def displace(self):
        """Make it give way, and return the machine that it had."""
        process, restarts = self.process, self.process.description.preempt == "restart"
        self.set_aside(Kind.DISPLACE)
        if was_changing_over := self.is_changing_over:
            self.timer.left = self.after_changeover
        if restarts:
            self.reached, self.timer.left = 0, self.times[0]
        if was_changing_over or restarts:
            self.lent = [claim for claim in self.lent if claim.purpose != "step"]
        if machine := self.machine:
            self.machine, machine.job, machine.is_half_set_up = None, None, was_changing_over
        process.places.give()
        process.working.give()
        self.ask_to_return(process.places)
        return machine

    def on_time(self):
        if self.machine:
            self.machine.rest()
        if self.is_changing_over:
            self.enter(self.stages[self.reached], self.after_changeover)
        elif self.script:
            self.timer.left = math.inf
            self.follow_script()
        elif self.reached + 1 < len(self.stages):
            self.reached += 1
            self.enter(self.stages[self.reached], self.times[self.reached])
        else:
            self.finish()

    def follow_script(self):
        """Go on with the user's generator, which yields only timeouts."""
        time = next(self.script, None)
        if time is None:
            self.script = False
        # To SimPy, the timeout and the end of the generator are events like work that ends.
        self.world.at(self.world.now + (time or 0), WORK, lambda: None) if time is not None else None
        self.after_changeover = time or 0
        if self.is_changing_over and not self.is_aside:
            return
        self.timer = Timer(self.world, time or 0, self.on_time)
        if not (self.is_stopped or self.request in self.world.claims):
            self.on_time() if time is None else self.go()
        if time is None:
            self.world.make_round()
            self.world.at(self.world.now, WORK, lambda: None)

    def finish(self):
        self.process.on_done(self)

    def note_wait(self):
        self.note(f"Wait for {self.stage.name or 'work'}")

    def note(self, name):
        if name not in (None, self.noted):
            self.log_step(name)
            self.noted = name

    def log_step(self, name):
        self.world.write(self.entity, Kind.STEP, (self.process.name, name))

    def log_stop(self, why):
        self.world.write(self.entity, why, self.process.name)

    def log_resume(self):
        self.world.write(self.entity, Kind.RESUME, self.process.name)


class WrapUp(Job):
    def log(self, kind, name):
        if name is not None:
            self.world.write(self.entity, kind, (self.process.name, name))

    def log_step(self, name):
        self.log(Kind.END, self.noted)
        self.log(Kind.BEGIN, name)

    def log_stop(self, why):
        if not self.is_stopped:
            self.log(Kind.END, self.noted)

    def log_resume(self):
        self.log(Kind.CONTINUE, self.noted)

    def finish(self):
        self.log(Kind.END, self.noted)
        give_back(self.entity, self.process, "step")
        self.machine.wrap_up = None
        self.machine.on_done()


class Excess:
    """Pauses work, the latest begun first, while more of some places or units are in use than there are."""

    def __init__(self, world, supply, processes):
        self.world, self.supply, self.processes, self.event = world, supply, processes, None

    def look(self):
        world = self.world
        if self.supply.free < 0 and self.event not in world.events:
            is_resource = self.supply is not self.processes[0].working
            self.event = world.at(world.now, INTERRUPTION, self.pause, 1e9 * is_resource + world.serial())

    def pause(self):
        jobs = [job for process in self.processes for job in process.jobs if self.is_used_by(job)]
        for job in sorted(jobs, key=lambda job: -job.started):
            if self.supply.free < 0:
                job.process.pause(job)

    def is_used_by(self, job):
        if job.is_aside or (job.machine and job.machine.borrows):
            return False
        return self.supply in (job.process.working, *(hold.pool for hold in job.holds()))
