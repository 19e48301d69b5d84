"""A Queue: its order, its dispatching rule, patience and `when_closed`."""

import math

from simkit.log import Kind
from tests.properties.reference.components import Part
from tests.properties.reference.supplies import PATIENCE, exact
from tests.properties.reference.ways import ends, gates, pick, way_to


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
