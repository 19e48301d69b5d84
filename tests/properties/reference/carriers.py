"""The components that park, carry and regroup entities."""

from itertools import count

from simkit.log import Kind
from tests.properties.reference.components import Part
from tests.properties.reference.rounds import Timer
from tests.properties.reference.supplies import Claim, Supply, exact, give_back


class Bag(Part):
    is_single_file = True

    def on_start(self):
        self.slots = {}

    def on_enter(self, entity):
        self.start_with(entity, self.draw(self.description.time, entity))

    def start_with(self, entity, time_left):
        self.slots[entity] = slot = next(slot for slot in count() if slot not in self.slots.values())
        self.world.write(entity, Kind.SLOT, slot)
        self.hold(entity, time_left)

    def on_time_up(self, entity):
        del self.slots[entity]
        self.world.ready(entity)


class Path(Part):
    is_single_file = True

    def on_enter(self, entity):
        self.join(entity)
        self.hold(entity, self.draw(self.description.time, entity))


class Conveyor(Part):
    """It follows where each load is, in the time that the belt takes to get there."""

    is_single_file = True

    def __init__(self, world, belt):
        super().__init__(world, belt)
        self.length, self.spacing = exact(belt.length / belt.speed), exact(belt.spacing / belt.speed)
        self.mouth, self.positions, self.seen_at, self.is_stopped = Supply(world, 1), {}, 0, False
        self.last = self.clearing = None

    def needs(self):
        return [({self.mouth: 1}, self)]

    def claims(self, entity):
        return [Claim(self.mouth, 1, self)]

    def advance(self):
        moved, self.seen_at, limit = self.world.now - self.seen_at, self.world.now, self.length
        for load, position in self.positions.items():
            self.positions[load] = exact(min(position + (0 if self.is_stopped else moved), limit))
            limit = self.positions[load] - self.spacing

    def on_enter(self, entity):
        self.advance()
        self.join(entity)
        self.positions[entity], self.last = 0, entity
        if len(self.inside) == 1:
            self.hold(entity, self.length)
        self.clearing = Timer(self.world, self.spacing, self.clear)
        if not self.is_stopped:
            self.clearing.go()

    def clear(self):
        self.last = None
        self.mouth.give()

    def on_wait(self, entity):
        super().on_wait(entity)
        self.advance()
        self.is_stopped = not self.description.accumulating
        if self.is_stopped and self.last and self.positions[self.last] < self.spacing:
            self.clearing.stop()

    def on_leave(self, entity):
        self.advance()
        del self.positions[entity]
        if self.last is entity:
            self.clearing.stop()
            self.clear()
        if self.is_stopped and self.last and not self.clearing.is_running:
            self.clearing.go()
        self.is_stopped = False
        for first, position in list(self.positions.items())[:1]:
            self.hold(first, self.length - position)


class Transport(Part):
    def needs(self):
        return [(self.description.needs, self)]

    def fetch(self, entity):
        world, source = self.world, entity.part
        if not entity.waiting:
            source.on_wait(entity)
        source.stop_waiting(entity)
        source.promote()
        if entity.units_come > world.now:
            Timer(world, entity.units_come - world.now, lambda: world.move(entity, self)).go()
        else:
            world.move(entity, self)

    def on_enter(self, entity):
        unload = self.draw(self.description.unload, entity, "unload")
        self.step(entity, "Load", lambda: self.draw(self.description.load, entity, "load"), lambda: travel())

        def travel():
            self.step(entity, "Travel", lambda: self.set_off(entity), lambda: finish())

        def finish():
            self.step(entity, "Unload", lambda: unload, lambda: self.world.ready(entity))

    def step(self, entity, name, time, then):
        self.world.write(entity, Kind.STEP, (self.name, name))
        Timer(self.world, time(), then).go()

    def set_off(self, entity):
        destination = self.draw(self.description.destination, entity, "destination")
        units = [hold for hold in entity.holds if hold.claim.purpose is self and hold.unit is not None]
        return max(hold.pool.travel(hold.unit, destination, entity, True) for hold in units) - self.world.now

    def on_leave(self, entity):
        give_back(entity, self)


class Batch(Part):
    def partial(self):
        return [batch for batch in self.inside if not batch.is_ready]

    def on_enter(self, entity):
        self.inside.remove(entity)
        key = [entity[name] for name in self.description.by]
        batch = next((each for each in self.inside if each.key == key and len(each.members) < each.size), None)
        if batch is None:
            self.seat(batch := entity.likeness())
            batch.ids, batch.key, batch.is_ready = [], key, False
            batch.size, wait = self.draw(self.description.size, entity), self.draw(self.description.max_wait, entity, 1)
            batch.timer = None if wait is None else self.hold(batch, wait)
        batch.members.append(entity)
        batch.ids += entity.ids
        if batch.waiting:
            self.world.write(entity, Kind.READY, self.name)
        if len(batch.members) == batch.size:
            self.on_time_up(batch)

    def on_time_up(self, batch):
        if not batch.is_ready:
            batch.is_ready = True
            if batch.timer:
                batch.timer.stop()
            self.world.ready(batch)

    def on_wait(self, batch):
        for member in batch.members:
            self.world.write(member, Kind.READY, self.name)

    def on_leave(self, batch):
        self.places.give(len(batch.members) - 1)


class Unbatch(Part):
    def on_enter(self, batch):
        if not batch.members:
            self.world.ready(batch)
            return
        self.inside.remove(batch)
        self.places.used += len(batch.members) - 1
        batch.members[0].holds += batch.holds
        has_new_priority = batch.priority != batch.members[0].priority
        for member in batch.members:
            member.priority = batch.priority if has_new_priority else member.priority
            self.seat(member)
            self.world.ready(member)


class Fork(Part):
    def on_enter(self, entity):
        copies, branches = self.description.copies, self.rule.values
        if isinstance(copies, dict):
            counts = [self.draw(copies.get(branch, 1), entity, branch) for branch in branches]
        else:
            counts = [self.draw(copies or 1, entity)] * len(branches)
        family = {"all": [entity], "joined": [], "outer": entity.family, "attributes": dict(entity.attributes)}
        for _ in range(sum(counts) - 1):
            family["all"].append(copy := entity.likeness())
            number = self.world.next_copy()
            copy.ids = [(each, number) for each, _ in entity.ids]
            self.world.write(copy, Kind.ENTER, self.name)
            self.seat(copy)
            self.places.used += 1
        routes = [branch for branch, n in zip(branches, counts, strict=True) for _ in range(n)]
        for each, route in zip(family["all"], routes, strict=True):
            each.family, each.route = family, [route]
            self.world.ready(each)


class Join(Part):
    def on_enter(self, entity):
        family = entity.family
        family["joined"].append(entity)
        if len(family["joined"]) < len(family["all"]):
            return
        original, *copies = family["all"]
        for copy in copies:
            self.world.write(copy, Kind.MERGE, self.name)
            self.inside.remove(copy)
            original.holds += copy.holds
            for name, value in copy.attributes.items():
                if (name, value) not in family["attributes"].items():
                    original.set(name, value)
        original.family = family["outer"]
        self.places.give(len(copies))
        self.world.ready(original)
