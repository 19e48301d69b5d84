"""The stays in a log and the use of its places, found the slow and obvious way, by replaying it a row at a time.

It shares no code with simkit.analysis, and follows docs/reference/measures.md.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from simkit.log import Kind

SUSPENDED = {Kind.FAIL: "down", Kind.PAUSE: "", Kind.DISPLACE: "", Kind.RESUME: None}
AFTER_WORK = {Kind.READY: "blocked", Kind.BLOCK: "blocked", Kind.VACATE: ""}
EARLY = {Kind.RENEGE: "renege", Kind.DIVERT: "closed", Kind.OVERFLOW: "overflow", Kind.SWITCH: "switch"}
STOPS = {
    Kind.BREAK: ("down", 1),
    Kind.MEND: ("down", -1),
    Kind.MAINTAIN: ("maintenance", 1),
    Kind.RESTORE: ("maintenance", -1),
}


@dataclass(eq=False)
class Stay:
    name: str
    entity: int
    row: int
    entered: float
    initial: bool = False
    left: float | None = None
    gave_up: bool = False
    lost: bool = False
    used: bool = False
    missed: bool = False
    untimed: bool = False
    is_part: bool = False
    queued: bool = False
    reneges: list = field(default_factory=list)
    overflows: list = field(default_factory=list)
    earlier: "Stay | None" = None
    later: "Stay | None" = None
    """The stays in Queues from which and to which the entity moved, in one unbroken wait."""

    @property
    def began(self):
        return self.earlier.began if self.earlier else self.entered

    @property
    def closing(self):
        return self.later.closing if self.later else self


@dataclass
class Visit:
    part: int
    stay: Stay | None
    groups: dict
    """The entity's stay in each of the part's groups."""
    batch: list
    """The entities that share its place, or none if it rides in another's."""
    state: str = "work"
    suspended: str | None = None
    step: Stay | None = None
    way: str = "route"
    moving: bool = False
    carried: bool = False


class Picture(NamedTuple):
    time: float
    places: list
    """The visit and the state of each place in use."""
    held: list
    stopped: Counter


class Replay:
    def __init__(self, result):
        self.blueprint, self.log = result.blueprint, result.log
        self.parts, self.outside = self.blueprint.parts, len(self.blueprint.parts)
        self.links = [link for link in self.blueprint.links if link.kind not in ("consume", "produce")]
        self.groups = defaultdict(list)
        for index, part in enumerate(self.parts):
            for group in part.groups:
                self.groups[group].append(index)
        self.stays = {of: [] for of in ("component", "group", "resource", "system", "step")}
        self.visits, self.latest, self.in_group, self.in_system, self.changing = {}, {}, {}, {}, {}
        self.held, self.story, self.place_steps = defaultdict(list), defaultdict(list), defaultdict(list)
        self.stopped, self.wrapping, self.sources, self.exits = Counter(), [], {}, {}
        self.pictures, self.starting = [Picture(0.0, [], [], Counter())], len(self.log.elapsed) > 0
        for row, time in enumerate(self.log.time.tolist()):
            self.apply(row, time)
            if row + 1 == len(self.log.time) or self.log.time[row + 1] > time:
                places = [(v, v.state if v.suspended is None else v.suspended) for v in self.visits.values()]
                places = [(v, state) for v, state in places + self.wrapping if v.stay and v.batch and state]
                held = [stay for stays in self.held.values() for stay in stays]
                self.pictures.append(Picture(time, places, held, Counter(self.stopped)))
        for (entity, _), visit in self.visits.items():
            if self.only_supplies(visit.part):
                self.mark_as_part(entity, visit)

    def begin(self, of, name, entity, row, time):
        self.stays[of].append(Stay(name, entity, row, time, self.starting))
        if self.starting and of in ("component", "group", "system"):
            self.stays[of][-1].entered -= self.log.elapsed[entity]
        return self.stays[of][-1]

    def apply(self, row, time):
        log = self.log
        entity, kind, index = int(log.entity[row]), Kind(log.kind[row]), int(log.index[row])
        who = entity, 0 if log.copy is None else int(log.copy[row])
        if time > 0 or (kind == Kind.ENTER and (entity in self.in_system or entity >= len(log.elapsed))):
            self.starting = False
        if kind == Kind.ENTER:
            if row and log.kind[row - 1] == Kind.MAKE:
                self.sources[entity] = self.parts[log.index[row - 1]].name
            self.move(who, index, row, time)
            if self.role(index) == "exit":
                self.move(who, None, row, time)
        elif kind in (Kind.MERGE, Kind.USE):
            self.move(who, None, row, time)
        elif kind in (Kind.BEGIN, Kind.END, Kind.CONTINUE):
            self.step_of_place(entity, kind, index, row, time)
        elif kind == Kind.TAKE:
            self.held[index, entity].append(self.begin("resource", self.blueprint.resources[index], entity, row, time))
        elif kind == Kind.GIVE:
            self.held[index, entity].pop(0 if entity < 0 else -1).left = time
        elif kind in STOPS:
            self.stopped[index, STOPS[kind][0]] += STOPS[kind][1]
        else:
            self.note(who, kind, index, row, time)

    def note(self, who, kind, index, row, time):
        visit = self.visits[who]
        if kind in (Kind.STEP, Kind.READY) and visit.step:
            visit.step.left, visit.step = time, None
        if kind in SUSPENDED:
            visit.suspended = SUSPENDED[kind]
        elif kind in AFTER_WORK:
            visit.state, visit.suspended = AFTER_WORK[kind], None
        elif kind == Kind.STEP:
            visit.state, visit.step = self.log.steps[index].state, self.begin_step(index, who[0], row, time)
        elif kind in EARLY:
            self.leave_early(who, EARLY[kind], row, time)
        elif kind == Kind.CARRY:
            visit.carried = True

    def begin_step(self, index, entity, row, time):
        step = self.log.steps[index]
        return (
            self.begin("step", f"{self.parts[step.part].name}: {step.name}", entity, row, time) if step.name else None
        )

    def step_of_place(self, entity, kind, index, row, time):
        step, stays = self.log.steps[index], self.place_steps[entity, index]
        if kind == Kind.BEGIN:
            stays.append(self.begin_step(index, entity, row, time))
        elif kind == Kind.END:
            next(stay for stay in stays if stay.left is None).left = time
        else:
            stays[-1].left = None
        if step.state is not None and kind != Kind.END:
            self.wrapping.append((self.latest[entity, step.part], step.state))
        elif step.state is not None:
            own = [(visit.stay.entity, visit.part, state) for visit, state in self.wrapping]
            del self.wrapping[own.index((entity, step.part, step.state))]

    def onward(self, who, row, passing):
        """The row at which it next enters a part whose role is not among those `passing`, if it does."""
        log = self.log
        later = (log.entity == who[0]) & (log.kind == Kind.ENTER) & (np.arange(len(log.time)) >= row)
        later &= True if log.copy is None else log.copy == who[1]
        return next((each for each in np.flatnonzero(later) if self.role(log.index[each]) not in passing), None)

    def leave_early(self, who, way, row, time):
        visit, onward = self.visits[who], self.onward(who, row, ["step"])
        visit.way = way
        if onward is not None and self.log.time[onward] == time:
            visit.moving = self.is_queue(visit.part) and self.is_queue(self.log.index[onward])
        stays = [visit.stay, self.in_system[who[0]], *visit.groups.values()]
        if way == "overflow" or (way == "renege" and visit.moving):
            for stay in stays:
                stay.overflows.append(time)
        elif way == "renege":
            self.story[who[0]].append("renege")
            for stay in stays:
                stay.reneges.append(time)
                stay.missed = True
        elif way == "closed" and not visit.moving:
            self.story[who[0]].append("closed")

    def role(self, index):
        return self.parts[index].role if index is not None and index < self.outside else None

    def is_queue(self, index):
        return self.role(index) == "wait" and self.parts[index].is_queue

    def targets(self, index):
        return [link.target for link in self.links if link.source == index]

    def is_dead_end(self, index, seen=()):
        if self.role(index) is None or index in seen:
            return False
        passing = self.role(index) in ("step", "travel") and bool(onward := self.targets(index))
        return self.parts[index].lost or (passing and all(self.is_dead_end(to, (*seen, index)) for to in onward))

    def only_supplies(self, index, seen=()):
        if self.role(index) is None or index in seen:
            return False
        kept = [
            each for each in self.links if each.source == index and not (each.lost or self.is_dead_end(each.target))
        ]
        if self.parts[index].consumed and not any(link.kind == "route" for link in kept):
            return True
        return bool(kept) and all(self.only_supplies(link.target, (*seen, index)) for link in kept)

    def mark_as_part(self, entity, visit):
        mixed = [
            stay
            for group, stay in visit.groups.items()
            if len(self.groups[group]) > 1 and not all(map(self.only_supplies, self.groups[group]))
        ]
        for stay in (self.in_system[entity], *mixed):
            stay.is_part = stay.untimed = True

    def is_lost(self, who, old, index, row):
        """Whether the visit `old` ends on the way to being lost."""
        if index is None:
            return self.role(old.part) == "exit" and (self.parts[old.part].lost or "way out" in self.story[who[0]])
        if any(
            (link.source, link.target, link.kind, link.lost) == (old.part, index, old.way, True) for link in self.links
        ):
            end = self.onward(who, row, ["step", "travel"])
            if end is not None and self.role(self.log.index[end]) == "exit":
                part = self.parts[self.log.index[end]]
                self.story[who[0]] += ["way out"] * (part.lost or part.partly_lost)
        return self.is_dead_end(index) or "way out" in self.story[who[0]]

    def members_of_batch(self, row):
        riding, entities = self.log.riding, self.log.entity
        if riding is None:
            return [entities[row]]
        stop = next((each for each in range(row + 1, len(riding)) if not riding[each]), len(riding))
        return [] if riding[row] else entities[row:stop].tolist()

    def move(self, who, index, row, time):
        entity, old = who[0], self.visits.pop(who, None)
        if index is not None:
            stay = None if index == self.outside else self.begin("component", self.parts[index].name, entity, row, time)
            self.visits[who] = self.latest[entity, index] = Visit(index, stay, {}, self.members_of_batch(row))
            self.story[entity].append(index)
        if entity not in self.in_system:
            self.in_system[entity] = self.begin("system", "System", entity, row, time)
        ended, begun = [old.stay] if old and old.stay else [], []
        for group, members in self.groups.items():
            inside = any(each[0] == entity and visit.part in members for each, visit in self.visits.items())
            if inside and (group, entity) not in self.in_group:
                self.in_group[group, entity] = self.begin("group", group, entity, row, time)
                begun.append(self.in_group[group, entity])
            elif not inside and (group, entity) in self.in_group:
                ended.append(self.in_group.pop((group, entity)))
            if index in members:
                self.visits[who].groups[group] = self.in_group[group, entity]
        if old:
            self.end_visit(who, old, index, ended, row, time)
        if who in self.changing and self.is_queue(index):
            left, joined = self.changing.pop(who), self.visits[who].stay
            for stay in left:
                stay.later = joined
            for stay in (joined, *begun):
                stay.earlier = left[0]

    def end_visit(self, who, old, index, ended, row, time):
        entity, whole = who[0], self.in_system[who[0]]
        lost, used = self.is_lost(who, old, index, row), self.log.kind[row] == Kind.USE
        unserved = lost or (old.way in ("renege", "closed") and not old.moving)
        if old.step:
            old.step.left = time
        if old.moving:
            self.changing[who] = ended
        if self.is_queue(old.part) and time > old.stay.entered:
            for stay in (old.stay, whole, *old.groups.values()):
                stay.queued = True
        for stay in ended:
            stay.left, stay.lost, stay.used = time, lost, used
            stay.gave_up = old.way == "renege" and not old.moving
            stay.missed |= unserved
        for group, stay in old.groups.items():
            members = self.groups[group]
            waited = self.role(old.part) == "wait" and all(self.role(each) != "work" for each in members)
            stay.untimed |= stay in ended and (unserved or old.moving) and len(members) > 1 and not waited
        if who[1] == 0:
            gone = index is None or (index == self.outside and not old.carried)
            whole.left, whole.lost, whole.used = time if gone else None, gone and lost, used
            if whole.lost or (self.role(old.part) == "exit" and self.unserved_since(entity, "renege", "closed")):
                whole.untimed = whole.missed = True
        if used:
            self.exits[entity] = self.parts[self.log.index[row]].name
        if used or (lost and self.only_supplies(old.part)):
            self.mark_as_part(entity, old)

    def unserved_since(self, entity, *ways):
        """Whether it has left a Queue in one of these ways, and been in no Process since."""
        for step in reversed(self.story[entity]):
            if step in ways:
                return True
            if isinstance(step, int) and self.role(step) == "work" and not self.parts[step].has_slots:
                return False
        return False

    def label(self, stay, by):
        if stay.entity < 0:
            return None
        story, whole = self.story[stay.entity], self.in_system[stay.entity]
        parts = [self.parts[step] for step in story if isinstance(step, int) and step != self.outside]
        if by == "source":
            return self.sources.get(stay.entity, parts[0].name if parts else None)
        if by == "exit":
            return None if whole.left is None else self.exits.get(stay.entity, parts[-1].name)
        if by == "outcome":
            if stay.gave_up or whole.left is None:
                return "reneged" if stay.gave_up else None
            if whole.used:
                return "used"
            if "renege" in story and (whole.lost or self.unserved_since(stay.entity, "renege")):
                return "reneged"
            return "lost" if whole.lost else "served"
        record = self.log.attributes[by]
        given = np.flatnonzero(record.entity == stay.entity)
        before = [each for each in given if record.row[each] < stay.row]
        return record.values[before[-1]] if before else record.values[given[0]] if len(given) else None
