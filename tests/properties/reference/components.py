"""What every component does, and the components in which entities come and go."""

import math

import simkit as sk
from simkit.log import Kind
from tests.properties.reference.rounds import Timer
from tests.properties.reference.supplies import ARRIVAL, Entity, Stock, Supply, give_back_seized
from tests.properties.reference.ways import Gate, ends, gates, way_to


def awaited(options):
    """The stock that each of some gates takes; or where each takes some other, that of the first."""
    amounts = [{each.supply: each.amount for each in gate.claims if isinstance(each.supply, Stock)} for gate in options]
    if not (amounts and all(amounts)):
        return {}
    shared = [stock for stock in amounts[0] if all(stock in each for each in amounts)]
    return {stock: min(each[stock] for each in amounts) for stock in shared} or amounts[0]


class Part:
    """A component in a run. This class itself serves for one that takes no time."""

    is_single_file = False

    def __init__(self, world, description):
        self.world, self.description, self.name = world, description, description.name
        self.places, self.inside, self.next_turn = Supply(world), [], {}
        self.onward = self.rule = None

    def draw(self, value, entity, *owner):
        return self.world.draw(value, entity, self, *owner)

    @property
    def chain(self):
        """Itself, and on to the component whose place one takes on entering it."""
        return [self, *(self.onward.chain if self.onward else [])]

    def needs(self):
        """What must be had in order to enter: pairs of some needs and their purpose."""
        return []

    def claims(self, entity):
        at = getattr(self.description, "at", None) or getattr(self.description, "origin", None)
        claims = [each for needs, why in self.needs() for each in self.world.claims_of(needs, entity, why, at, self)]
        if entity is None:
            return claims
        fixed, by_case = self.claims(None), any(isinstance(needs, sk.By) for needs, _ in self.needs())
        return sorted(claims, key=lambda each: (each not in fixed, by_case and not each.supply.runs_out))

    def gate_for(self, entity):
        claims, attributes = [], entity.attributes
        for part in self.chain:
            claims += entity.once((part, "needs"), lambda part=part: part.claims(entity))
            if isinstance(part, Assign) and self.varies():
                entity.attributes = entity.attributes | part.assigned(entity)
        entity.attributes = attributes
        return Gate(self, self.chain[-1].places, tuple(claims))

    def varies(self):
        """Whether what it takes to enter depends on the entity."""
        return any(self.world.varies(needs) for part in self.chain for needs, _ in part.needs())

    def least_gate(self):
        """The gate without what depends on the entity."""
        return Gate(self, self.chain[-1].places, tuple(each for part in self.chain for each in part.claims(None)))

    def is_always_open(self):
        end = self.chain[-1]
        return end.description.places() is None and not any(needs for part in self.chain for needs, _ in part.needs())

    def way(self, entity):
        entity.route = entity.route or [self.draw(self.rule, entity)]
        return way_to(entity.route[0], entity, self)

    def rank(self, entity):
        return entity.in_line

    def line(self):
        return sorted([each for each in self.inside if each.in_line], key=self.rank)

    def heads(self):
        return self.line()[:1] if self.is_single_file else self.inside

    def competing(self):
        return [each for each in self.heads() if each.asks and not each.is_granted] if self.inside else []

    def join(self, entity):
        entity.in_line = entity.in_line or self.world.serial()

    def comes_first(self, entity):
        self.join(entity)
        return entity in self.demote()

    def demote(self):
        """Have whoever is no longer first in line stop asking, and return those who are first."""
        heads = self.heads()
        for entity in self.inside:
            if entity.asks and entity not in heads:
                entity.asks = False
                self.world.put_off = [each for each in self.world.put_off if each != entity.waiting]
        return heads

    def wait(self, entity):
        self.join(entity)
        entity.waiting = self.world.serial()
        self.on_wait(entity)
        if self.leads_to_orders():
            entity.wants = gates(Part.way(self, entity))
        self.promote()

    def promote(self):
        """Have those who are ready and first in line ask their route."""
        for entity in self.demote():
            if entity.waiting and not entity.is_granted:
                entity.asks, entity.wants = True, gates(self.way(entity))

    def stop_waiting(self, entity):
        self.world.cancel(entity.patience)
        entity.waiting = entity.in_line = entity.route = entity.patience = None
        entity.asks, entity.is_granted, entity.wants = False, False, []

    def leads_to_orders(self):
        targets = ends(self.rule) + ends(getattr(self.description, "when_closed", None))
        parts = [part for end in targets for part in self.world.parts[end].chain]
        wanted = [self.world.supplies[each] for part in parts for each in getattr(part.description, "consumes", ())]
        return any(getattr(each, "reorders", False) for each in wanted)

    def asked_of(self, stock):
        """How much of a Stock those who wait here ask for."""
        if not (self.waiting() and self.leads_to_orders()):
            return 0
        self.promote()
        return sum(awaited(each.wants).get(stock, 0) for each in self.waiting())

    def waiting(self):
        return [each for each in self.inside if each.waiting]

    def seat(self, entity):
        entity.part = self
        self.inside.append(entity)

    def create(self, entity):
        entity.ids = [(self.world.next_number(), 0)]
        self.world.write(entity, Kind.ENTER, self.name)
        self.seat(entity)

    def hold(self, entity, time):
        return Timer(self.world, time, lambda: self.on_time_up(entity)).go()

    def next_to_leave(self, entity):
        return entity

    def fetch(self, entity):
        self.world.move(entity, self)

    def on_enter(self, entity):
        self.world.ready(entity)

    def on_time_up(self, entity):
        self.world.ready(entity)

    def on_wait(self, entity):
        if self.description.timed:
            self.world.write(entity, Kind.READY, self.name)

    def ignore(self, *_):
        pass

    on_start = on_resize = on_grant = on_leave = ignore


class Arrivals(Part):
    def on_start(self):
        source, self.to_come = self.description, None
        self.left = math.inf if source.limit is None else source.limit
        order = list(self.world.parts).index(source)
        if source.on_demand:
            self.world.at(0, ARRIVAL, self.offer, order)
            return
        rows = source.times.sort_values("time", kind="stable").to_dict("records")
        for number, row in enumerate(rows):
            if (time := row.pop("time")) < self.world.model.duration:
                self.world.at(time, ARRIVAL, lambda row=row: self.arrive(row), order + number / len(rows))

    def arrive(self, row):
        for number in range(min(self.draw(self.description.at_once, row), self.left)):
            if number:
                self.world.make_round()
            self.left -= 1
            self.places.used += 1
            self.create(entity := Entity([], row))
            self.world.ready(entity)

    def offer(self):
        """Have an entity wait that is created only once it is granted a place."""
        self.to_come = None
        if self.left:
            self.to_come = entity = Entity([])
            for name, value in self.description.attributes.items():
                entity.attributes[name] = self.draw(value, entity, name)
            entity.part, entity.ready_at, entity.waiting = self, self.world.now, self.world.serial()
            entity.wants = gates(self.way(entity))

    def competing(self):
        return super().competing() + [self.to_come] * bool(self.to_come)

    def waiting(self):
        return super().waiting() + [self.to_come] * bool(self.to_come)

    def on_grant(self, entity):
        if entity is self.to_come:
            self.left -= 1
            self.places.used += 1
            self.create(entity)
            self.offer()


class Entry(Part):
    is_single_file = True


class Exit(Part):
    def on_enter(self, entity):
        self.inside.remove(entity)
        self.places.used -= 1
        give_back_seized(entity)


class Assign(Part):
    def assigned(self, entity):
        return entity.once(self, lambda: {n: self.draw(v, entity, n) for n, v in self.description.attributes.items()})

    def on_enter(self, entity):
        for name, value in self.assigned(entity).items():
            entity.set(name, value)
        self.world.ready(entity)


class Seize(Part):
    def needs(self):
        return [(self.description.resource, "seized")]


class Release(Part):
    def on_enter(self, entity):
        for claim in self.world.claims_of(self.description.resource, entity, "seized", None, self):
            self.release(entity, claim)
        self.world.ready(entity)

    def release(self, entity, claim):
        holds = [each for each in entity.holds if each.claim.purpose == "seized" and each.pool in claim.supply.pools]
        if len(holds) < claim.amount:
            assert entity.members
            for member in entity.members:
                self.release(member, claim)
            return
        for hold in holds[: claim.amount]:
            entity.holds.remove(hold)
            hold.pool.take_back(hold, entity)
