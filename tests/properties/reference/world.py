"""A run of a model, from its starting state to its end."""

import math
from itertools import count

import simkit as sk
from tests.properties.reference import carriers, components
from tests.properties.reference.process import Excess, Process
from tests.properties.reference.queues import Queue
from tests.properties.reference.rounds import Rounds
from tests.properties.reference.supplies import (
    CAPACITY,
    END,
    PATIENCE,
    WORK,
    Claim,
    Entity,
    Parts,
    Pool,
    Stock,
    Team,
    Values,
)
from tests.properties.reference.ways import change_lanes, ends, fallback_of

PARTS = {**vars(components), **vars(carriers), "Process": Process, "Queue": Queue}


class World(Rounds):
    """It is also the `sim` and the `sim.env` that the model's functions get."""

    def __init__(self, model):
        super().__init__()
        self.model, self.network, self.env = model, model.plan.network, self
        self.draw, self.next_number, self.next_copy = Values(self), count().__next__, count(1).__next__
        self.draining = self.is_over = False
        self.in_doubt_from = math.inf
        """From when the run depends on whether anyone could yet move, which only the future shows."""
        self.supplies, self.teams, self.shifts, self.excesses = {}, {}, [], {}
        self.build()
        self.freed.clear()
        self.place_initial()

    def timeout(self, time):
        return time

    def build(self):
        network = self.network
        self.supplies |= {each: Pool(self, each) for each in network.resources}
        for stock in network.stocks:
            self.supplies[stock] = Stock(self, stock)
        self.supplies |= {each: Parts(self, each) for each in network.consumed}
        self.parts = {each: PARTS[type(each).__name__](self, each) for each in network.components}
        for description, route in network.routes.items():
            self.parts[description].rule = route.rule
        for description, onward in network.passes.items():
            self.parts[description].onward = self.parts[onward]
        self.processes = [part for part in self.parts.values() if isinstance(part, Process)]
        for process in self.processes:
            if process.description.at_closing == "pause":
                for supply in [process.working, *self.pools_of(process)]:
                    self.excesses.setdefault(supply, Excess(self, supply, [])).processes.append(process)
        for order, each in enumerate(network.resources):
            self.shifts.append(Shifts(self, self.supplies[each], each.capacity, order, None))
        for order, part in enumerate(self.parts.values()):
            self.shifts.append(Shifts(self, part.places, part.description.places(), order, part))
            part.on_start()

    def place_initial(self):
        placed = []
        for part in self.parts.values():
            initial = getattr(part.description, "initial", None)
            for row in range(initial.count if initial else 0):
                entity = Entity([], {name: cells[row] for name, cells in initial.columns.items()})
                entity.ready_at, gate = -initial.elapsed[row], part.gate_for(entity)
                part.create(entity)
                gate.take(entity)
                entity.drawn = {}
                placed.append((entity, initial.time_left and initial.time_left[row]))
        for entity, time_left in sorted(placed, key=lambda pair: pair[0].ready_at):
            entity.part.start_with(entity, time_left)
        self.at(0, CAPACITY, lambda: None)

    def run(self, horizon):
        """Run to the end of the model, or to just before `horizon` if that comes first."""
        self.at(self.model.duration, CAPACITY, self.drain if self.model.drain else self.end, -1)
        while not self.is_over and self.events and self.next_event().time < min(horizon, self.in_doubt_from):
            self.step()
        return self

    def make_round(self):
        if not self.is_over:
            super().make_round()

    def end(self):
        self.is_over = True

    # What needs come to.

    def supply_of(self, wanted):
        if not isinstance(wanted, sk.FirstOpen):
            return self.supplies[wanted]
        return self.teams.setdefault(wanted.links, Team(tuple(self.supplies[each] for each in wanted.links)))

    def claims_of(self, needs, entity, purpose, at, owner):
        """The claims of an entity, the constant amounts first. With no entity, only those."""
        if isinstance(needs, sk.By):
            return self.claims_of(self.draw(needs, entity), entity, purpose, at, owner) if entity else []
        fixed = {key: n for key, n in needs.items() if isinstance(n, int | float)}
        drawn = {key: self.draw(n, entity, owner, key) for key, n in needs.items() if entity and key not in fixed}
        return [Claim(self.supply_of(key), n, purpose, at) for key, n in (fixed | drawn).items() if n]

    def varies(self, needs):
        return isinstance(needs, sk.By) or not all(isinstance(each, int | float) for each in needs.values())

    def pools_in(self, needs):
        cases = needs.parts() if isinstance(needs, sk.By) else [needs or {}]
        return [
            pool
            for case in cases
            for key in case
            if key in self.supplies or isinstance(key, sk.FirstOpen)
            for pool in self.supply_of(key).pools
        ]

    def pools_of(self, process):
        """The Resources that a Process's work may hold."""
        description = process.description
        users = [description, *description.steps, description.wrap_up, description.changeover]
        return list(dict.fromkeys(pool for each in users if each for pool in self.pools_in(each.needs)))

    def can_preempt_for(self, part):
        """Whether work that can be displaced may hold a component's places, or anything that it needs."""
        yielding = [each for each in self.processes if each.description.preempt]
        wanted = [pool for needs, _ in part.needs() for pool in self.pools_in(needs)]
        return part in yielding or any(pool in self.pools_of(each) for each in yielding for pool in wanted)

    def fallback_of(self, rule):
        return fallback_of(rule, self)

    # What follows from a round.

    def jobs(self):
        return [job for process in self.processes for job in process.jobs]

    def look_for_excess(self, process):
        if process.working in self.excesses:
            for supply in [process.working, *self.pools_of(process)]:
                self.excesses[supply].look()

    def sort_lines(self):
        for part in self.parts.values():
            if isinstance(part, Queue):
                part.sort_if_open()

    def follow_up(self):
        rules = [route.rule for route in self.network.routes.values()]
        if any(change_lanes(rule, self) for rule in rules if getattr(rule, "switch", None)):
            return True
        for stock in self.network.stocks:
            if self.supplies[stock].watches:
                self.supplies[stock].order()
        if self.draining and self.is_empty():
            self.at(self.now, END, self.end_if_empty)
        return self.draining and self.last_call()

    def drain(self):
        self.draining = True
        for part in self.parts.values():
            if isinstance(part, components.Arrivals):
                part.to_come = None
        for shifts in self.shifts:
            shifts.begin_overtime()

    def is_empty(self):
        wrapping_up = any(machine.wrap_up for process in self.processes for machine in process.machines)
        return not wrapping_up and not any(p.inside for d, p in self.parts.items() if d not in self.network.feeders)

    def end_if_empty(self):
        self.is_over = self.is_empty()

    def last_call(self):
        """Send off the batches that are not full, and that nobody else can reach."""
        waiting = [part for part in self.parts.values() if isinstance(part, carriers.Batch) and part.partial()]
        ready = [batch for batch in waiting if not self.can_be_reached(batch)]
        if waiting and not ready and not any(each.phase in (WORK, PATIENCE) for each in self.events):
            self.in_doubt_from = min(self.in_doubt_from, self.now)
        for batch in ready:
            for each in batch.partial():
                batch.on_time_up(each)
        return bool(ready)

    def can_be_reached(self, batch):
        for part in self.parts.values():
            if len(part.inside) > (len(batch.partial()) if part is batch else 0):
                found = self.after(part)
                for each in found:
                    found += [other for other in self.after(each) if other not in found]
                if batch in found:
                    return True
        return False

    def after(self, part):
        rules = [part.rule, *(getattr(part.description, name, None) for name in ("renege_to", "when_closed"))]
        targets = [*(end for rule in rules for end in ends(rule)), *getattr(part.description, "produces", ())]
        for rule in (route.rule for route in self.network.routes.values()):
            if getattr(rule, "switch", None) and part.description in rule.links:
                targets += rule.links
        return [self.parts[each] for each in targets if each in self.parts]


class Shifts:
    """Gives some places or units their total, over the run."""

    def __init__(self, world, supply, capacity, order, part):
        self.world, self.supply, self.order, self.part = world, supply, order, part
        self.table = capacity.timetable(world.model.plan.blueprint.clock) if isinstance(capacity, sk.Schedule) else None
        self.blocks = iter(self.table.blocks() if self.table else [(0, math.inf, capacity)])
        self.last_open, self.is_last = 0, False
        self.change(*next(self.blocks))

    def change(self, start, end, size):
        self.size = math.inf if size is None else size
        self.last_open = self.size or self.last_open
        while (block := next(self.blocks, None)) and block[2] == size and block[0] < 10_000:
            pass
        self.next = block and self.world.at(block[0], CAPACITY, lambda: self.change(*block), self.order)
        self.set_total()

    def begin_overtime(self):
        if not (self.next and self.next.time == self.world.now):
            self.set_total()

    def set_total(self):
        is_closed_for_good = self.world.draining and not self.next
        total = self.size or (self.last_open if is_closed_for_good else 0)
        if total != self.supply.total:
            self.supply.resize(total)
            if self.part:
                self.part.on_resize()
            if excess := self.world.excesses.get(getattr(self.part, "working", self.supply)):
                excess.look()
