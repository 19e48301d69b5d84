"""Events in their order, and the round of moves that follows each."""

import math
from itertools import count

from simkit.log import Kind
from tests.properties.reference.supplies import CAPACITY, OVERFLOW, WORK, Claim, Entity, exact
from tests.properties.reference.ways import Gate, choose, gates, is_there, pick


class Event:
    def __init__(self, time, phase, order, action):
        self.time, self.phase, self.order, self.action = time, phase, order, action


class Timer:
    """Work that can stop and go on. Work that is due together ends in the order in which it began."""

    def __init__(self, world, left, action, order=None):
        self.world, self.left, self.action, self.event = world, left, action, None
        self.order = order or world.serial()

    @property
    def is_running(self):
        return self.event in self.world.events

    def go(self):
        self.event = self.world.at(self.world.now + self.left, WORK, self.action, self.order)
        return self

    def stop(self):
        if self.is_running:
            self.left = exact(self.event.time - self.world.now)
            self.world.cancel(self.event)


class Request:
    """What an entity asks for. One with `then` moves nobody, and that is called once it has been granted."""

    def __init__(self, entity, way, order, then=None):
        self.entity, self.way, self.order, self.then = entity, way, order, then
        self.rank = entity.priority, order

    def take(self):
        self.way.take(self.entity)


class Output(Request):
    """An amount that `put` takes in bit by bit, as there is room."""

    def __init__(self, world, entity, way, amount, put, done):
        super().__init__(entity, way, world.serial(), self.go_on)
        self.world, self.left, self.put, self.done = world, amount, put, done

    def take(self):
        self.left = exact(self.left - self.put(self.left))

    def go_on(self):
        while self.left > 0:
            if not self.world.take_at_once(self):
                return
        self.done()


def way_into(stock):
    return Gate(None, None, (Claim(stock.room, 1e-9),))


class Rounds:
    """The section "Things that happen at the same time". A subclass has the `parts`, `jobs` and `follow_up`."""

    def __init__(self):
        self.now, self.serial = 0, count(1).__next__
        self.events, self.rows, self.stock, self.trips = [], [], [], []
        self.claims = []
        """The requests for anything but a move."""
        self.freed, self.granted, self.put_off, self.made_ready = set(), [], [], []
        self.mover, self.mover_is_ready, self.grants, self.round = None, False, 0, 0

    def write(self, entity, kind, where):
        ids = entity.ids[:1] if kind in (Kind.TAKE, Kind.GIVE, Kind.MAKE) else entity.ids
        self.rows += [(self.now, number, kind, where, copy, n > 0) for n, (number, copy) in enumerate(ids)]

    def at(self, time, phase, action, order=None):
        self.events.append(event := Event(exact(time), phase, self.serial() if order is None else order, action))
        return event

    def cancel(self, event):
        if event in self.events:
            self.events.remove(event)

    def next_event(self):
        return min(self.events, key=lambda event: (event.time, event.phase, event.order), default=None)

    def step(self):
        self.events.remove(event := self.next_event())
        self.now = event.time
        event.action()
        together = any((other.time, other.phase) == (event.time, event.phase) for other in self.events)
        if not (together and event.phase in (CAPACITY, OVERFLOW)):
            self.make_round()

    def make_round(self):
        while self.turn():
            pass
        self.freed.clear()
        self.round += 1

    def turn(self):
        """Do the first of the six things that can be done, and say whether any could."""
        if self.mover_is_ready:
            self.go_on(self.mover)
        elif self.granted:
            self.mover = None
            self.granted.pop()()
        elif self.put_off:
            order = self.put_off.pop()
            for request in self.requests():
                if request.order == order and self.is_free(request.way, order):
                    self.grant(request)
        elif self.made_ready:
            self.go_on(self.made_ready.pop(0))
        else:
            self.mover = None
            if best := next((each for each in self.requests() if pick(each.way)), None):
                self.grant(best)
                return True
            return self.preempt() or self.follow_up()
        return True

    def requests(self):
        """Every request in the model, the best first."""
        self.sort_lines()
        moves = [
            Request(entity, part.way(entity), entity.waiting)
            for part in self.parts.values()
            for entity in part.competing()
        ]
        return sorted(moves + self.claims, key=lambda request: request.rank)

    def ready(self, entity):
        if entity is self.mover:
            self.mover_is_ready = True
        else:
            self.made_ready.append(entity)

    def go_on(self, entity):
        part, self.mover_is_ready = entity.part, False
        if part.onward:
            self.move(entity, part.onward)
            return
        entity.ready_at = self.now
        if not part.comes_first(entity):
            part.wait(entity)
            return
        way = part.way(entity)
        is_put_off = bool(self.granted) and not (isinstance(way, Gate) and not way.claims)
        if not is_put_off and self.is_free(way):
            self.send(entity, self.reserve(entity, way))
            return
        part.wait(entity)
        if is_put_off:
            self.put_off.append(entity.waiting)

    def mark_freed(self, supply, total=None):
        if (total or supply.total) < math.inf:
            self.freed.add(supply)

    def is_free(self, way, own=None):
        """Whether a way is open, and takes nothing that is contested."""
        if not (gate := pick(way)):
            return False
        freed = [each.supply for each in gate.demands if self.freed & {each.supply, *each.supply.pools}]
        rivals = [pick(each.way) for each in self.requests() if each.order != own] if freed else []
        wanted = [each.supply for rival in rivals if rival for each in rival.demands]
        return not any(one is other or one in other.pools or other in one.pools for one in freed for other in wanted)

    def take_at_once(self, request):
        if is_free := self.is_free(request.way):
            request.take()
        else:
            self.claims.append(request)
        return is_free

    def withdraw(self, request):
        if request in self.claims:
            self.claims.remove(request)

    def grant(self, request, forced=None):
        """Grant a request, unless its line first puts somebody else in front. Say whether it was granted."""
        if request.then:
            self.claims.remove(request)
            request.take()
            self.granted.append(request.then)
            return True
        entity = request.entity if forced else request.entity.part.next_to_leave(request.entity)
        if entity is None:
            return False
        target = self.reserve(entity, entity.part.way(entity), forced)
        self.granted.append(lambda: self.send(entity, target))
        return entity is request.entity

    def reserve(self, entity, way, forced=None):
        gate = choose(way, entity, forced)
        entity.is_granted = True
        self.grants += 1
        entity.part.on_grant(entity)
        gate.take(entity)
        return gate.target

    def send(self, entity, target):
        target.fetch(entity)

    def send_aside(self, entity, way, note):
        entity.note = note
        self.send(entity, self.reserve(entity, way))

    def move(self, entity, target):
        source, self.mover = entity.part, entity
        source.stop_waiting(entity)
        source.on_leave(entity)
        if entity.note:
            self.write(entity, entity.note, source.name)
        self.write(entity, Kind.ENTER, target.name)
        source.inside.remove(entity)
        target.seat(entity)
        entity.note = None
        if not source.onward:
            source.places.used -= 1
            if source.places.free == 1:
                self.pass_on(source.places)
        source.promote()
        target.on_enter(entity)
        if not target.onward:
            entity.drawn = {}

    def pass_on(self, place):
        """A move has freed a place in a full component."""
        while best := next((each for each in self.requests() if (g := pick(each.way)) and g.place is place), None):
            if (gate := pick(best.way)).claims:
                wanted = [supply for each in gate.demands for supply in (each.supply, *each.supply.pools)]
                self.freed |= {each for each in wanted if each.total < math.inf}
                return
            if self.grant(best):
                return

    def deliver(self, stock, amount):
        supplier = Entity([(-1, 0)], priority=-math.inf)
        self.claims.append(Output(self, supplier, way_into(stock), amount, stock.receive, lambda: None))

    def preempt(self):
        if not any(job.is_exposed for job in self.jobs()):
            return False
        if any(event.time == self.now and event.phase <= WORK for event in self.events):
            return False
        for request in self.requests():
            gate, victims = self.victims(request.way, request.entity.priority)
            if victims:
                if request.then or request.entity.part.next_to_leave(request.entity):
                    machines = [job.displace() for job in victims]
                    self.grant(request, gate)
                    for machine in filter(None, machines):
                        machine.refresh()
                return True
        return False

    def victims(self, way, priority):
        """The gate that can be opened at the least loss, and the work to displace for it, the worst first."""
        jobs = [job for job in self.jobs() if job.is_exposed and job.entity.priority > priority]
        jobs.sort(key=badness, reverse=True)
        options = [(gate, victims) for gate in gates(way) if (victims := victims_at(gate, jobs))]
        return max(options, key=lambda option: badness(option[1][-1]), default=(None, []))


def badness(job):
    return job.entity.priority, job.started


def holdings(jobs):
    return [supply for job in jobs for supply in (job.process.places, *(hold.pool for hold in job.holds()))]


def victims_at(gate, jobs):
    victims = []
    for demand in gate.demands:
        together = [each for each in gate.named_first if set(each.supply.pools) <= set(demand.supply.pools)] or [demand]
        for job in jobs:
            has_some = any(pool in holdings([job]) for pool in demand.supply.pools)
            if has_some and job not in victims and not is_there(together, holdings(victims)):
                victims.append(job)
    victims.sort(key=badness, reverse=True)
    for job in victims[::-1]:
        if gate.is_open(holdings(others := [each for each in victims if each is not job])):
            victims = others
    return victims if gate.is_open(holdings(victims)) else []
