"""What every component does, and the components in which entities come, wait and go."""

import math

import simkit as sk
from simkit.log import Kind
from tests.properties.reference.rounds import Timer
from tests.properties.reference.supplies import ARRIVAL, PATIENCE, Entity, Stock, Supply, exact, give_back_seized
from tests.properties.reference.ways import Gate, ends, gates, pick, way_to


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


class Queue(Part):
    def __init__(self, world, queue):
        super().__init__(world, queue)
        self.is_afresh, self.fronts = callable(queue.sort_by), set()
        self.is_plain = queue.in_order and queue.order == "fifo" and queue.priority is queue.sort_by is None

    def on_enter(self, entity):
        self.rank_and_time(entity, self.world.now)
        self.world.ready(entity)

    def start_with(self, entity, time_left):
        self.rank_and_time(entity, entity.ready_at)
        self.wait(entity)

    def rank_and_time(self, entity, entered):
        queue = self.description
        if queue.priority is not None:
            entity.priority = self.draw(queue.priority, entity, "priority")
        patience = self.draw(queue.patience, entity, "patience")
        entity.deadline = None if patience is None else entity.drawn.get("deadline", exact(entered + patience))
        entity.sorts_by = None if self.is_afresh else self.draw(queue.sort_by, entity, "sort_by") or 0
        entity.came = self.world.serial() * (-1 if queue.order == "lifo" else 1)

    def rank(self, entity):
        """Under a dispatching rule, whoever is in front stays ahead of its priority until the line is sorted."""
        if self.is_plain:
            return entity.in_line
        return self.priority(entity), entity not in self.fronts if self.is_afresh else entity.sorts_by, entity.came

    def rank_afresh(self, entity):
        if not self.is_afresh:
            return self.rank(entity)
        return self.priority(entity), self.draw(self.description.sort_by, entity), entity.came

    def priority(self, entity):
        return 0 if self.description.priority is None else entity.priority

    def demote(self):
        self.fronts = set(heads := super().demote())
        return heads

    def stop_waiting(self, entity):
        self.fronts.discard(entity)
        super().stop_waiting(entity)

    def lines(self):
        """The one line, or where entities may pass each other, a line for each way."""
        lines = {}
        for entity in self.line():
            lines.setdefault(self.description.in_order or self.way(entity), []).append(entity)
        return list(lines.values())

    def heads(self):
        return [line[0] for line in self.lines()]

    def competing(self):
        if self.inside and not self.description.in_order:
            self.promote()
        return super().competing()

    def next_to_leave(self, entity):
        if self.is_afresh and self.sort():
            return None
        return min([entity, *(each for each in self.competing() if pick(self.way(each)))], key=self.rank_afresh)

    def sort(self):
        """Ask `sort_by` again, and say whether somebody else is now in front."""
        before = set(self.heads())
        self.fronts = {min(line, key=self.rank_afresh) for line in self.lines()}
        if has_changed := self.fronts != before:
            self.promote()
        return has_changed

    def sort_if_open(self):
        """Sort if anybody could leave: by a gate that is open, by `when_closed`, or by displacing work."""
        for gate in [self.world.parts[end].least_gate() for end in ends(self.rule)] if self.is_afresh else []:
            diverts = self.description.when_closed is not None and gate.is_closed()
            if gate.is_open() or diverts or self.world.victims(gate, -math.inf)[1]:
                self.sort()

    def on_wait(self, entity):
        world = self.world
        if entity.deadline is not None:
            entity.patience = world.at(max(entity.deadline, world.now), PATIENCE, lambda: self.renege(entity))
        if self.description in world.supplies:
            world.mark_freed(world.supplies[self.description])

    def renege(self, entity):
        rule = self.draw(self.description.renege_to, entity, "renege_to")
        self.world.send_aside(entity, way_to(rule, entity, self), Kind.RENEGE)

    def is_diverted(self, entity):
        if self.description.when_closed is None:
            return False
        awaited = gates(super().way(entity))
        if any(isinstance(key, tuple) and key[0] == "opens" for key in entity.drawn):
            awaited = [self.world.parts[end].least_gate() for end in ends(entity.route[0])]
        return bool(awaited) and all(gate.is_closed() for gate in awaited)

    def way(self, entity):
        if not self.is_diverted(entity):
            return super().way(entity)
        rule = entity.once("when_closed", lambda: self.draw(self.description.when_closed, entity, "when_closed"))
        return way_to(rule, entity, self)

    def on_grant(self, entity):
        if not entity.note and self.is_diverted(entity):
            entity.note = Kind.DIVERT
