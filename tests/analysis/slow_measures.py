"""Every measure worked out the slow and obvious way, by replaying the log a row at a time.

It shares no code with simkit.analysis, and follows docs/reference/measures.md.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from simkit.log import Kind

NAN = math.nan
STATES = {
    Kind.READY: "blocked",
    Kind.RESUME: "utilization",
    Kind.FAIL: "down",
    Kind.PAUSE: None,
    Kind.DISPLACE: None,
}
SHARES = ("utilization", "blocked", "reserved", "down")


@dataclass(eq=False)
class Stay:
    name: str
    entity: int
    row: int
    entered: float
    left: float | None = None
    gave_up: bool = False
    lost: bool = False
    missed: bool = False
    untimed: bool = False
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
    riding: bool
    stay: Stay | None
    state: str | None = "utilization"
    reneged: bool = False
    diverted: bool = False
    moving: bool = False


class Replay:
    def __init__(self, result):
        self.blueprint, self.log = result.blueprint, result.log
        self.parts = self.blueprint.parts
        self.groups = defaultdict(list)
        for index, part in enumerate(self.parts):
            for group in part.groups:
                self.groups[group].append(index)
        self.stays = {of: [] for of in ("component", "group", "resource", "system")}
        self.visits, self.in_group, self.in_system, self.held = {}, {}, {}, defaultdict(list)
        self.story, self.broken, self.changing = defaultdict(list), Counter(), {}
        self.pictures = [(0.0, [], {}, [], Counter())]
        for row, time in enumerate(self.log.time.tolist()):
            self.apply(row, time)
            if row + 1 == len(self.log.time) or self.log.time[row + 1] > time:
                places = [(v.part, v.state, v.stay) for v in self.visits.values() if v.stay and not v.riding]
                held = [stay for stays in self.held.values() for stay in stays]
                self.pictures.append((time, places, dict(self.in_group), held, Counter(self.broken)))

    def begin(self, of, name, entity, row, time):
        self.stays[of].append(Stay(name, entity, row, time))
        return self.stays[of][-1]

    def apply(self, row, time):
        log = self.log
        entity, kind, index = int(log.entity[row]), Kind(log.kind[row]), int(log.index[row])
        who = entity, 0 if log.copy is None else int(log.copy[row])
        if kind == Kind.ENTER:
            self.move(who, index, row, time)
            if index < len(self.parts) and self.parts[index].role == "exit":
                self.move(who, None, row, time, index)
        elif kind == Kind.MERGE:
            self.move(who, None, row, time)
        elif kind in STATES:
            self.visits[who].state = STATES[kind]
        elif kind in (Kind.RENEGE, Kind.DIVERT):
            self.leave_early(who, kind, row, time)
        elif kind == Kind.TAKE:
            self.held[index, entity].append(self.begin("resource", self.blueprint.resources[index], entity, row, time))
        elif kind == Kind.GIVE:
            self.held[index, entity].pop(0 if entity < 0 else -1).left = time
        elif kind != Kind.SLOT:
            self.broken[index] += 1 if kind == Kind.BREAK else -1

    def leave_early(self, who, kind, row, time):
        entity, visit, log = who[0], self.visits[who], self.log
        later = np.flatnonzero((log.entity == entity) & (log.kind == Kind.ENTER) & (log.time == time))
        onward = [index for index in log.index[later[later > row]] if self.role(index) != "step"]
        visit.moving = bool(onward) and self.is_queue(onward[0])
        stays = [visit.stay, self.in_system[entity]]
        stays += [self.in_group[group, entity] for group in self.parts[visit.part].groups]
        if visit.moving:
            for stay in stays if kind == Kind.RENEGE else ():
                stay.overflows.append(time)
        elif kind == Kind.RENEGE:
            visit.reneged = True
            self.story[entity].append("renege")
            for stay in stays:
                stay.reneges.append(time)
                stay.missed = True
        else:
            visit.diverted = True

    def role(self, index):
        return self.parts[index].role if index < len(self.parts) else None

    def is_queue(self, index):
        return index < len(self.parts) and self.parts[index].kind == "Queue"

    def is_dead_end(self, index, seen=()):
        if index is None or index == len(self.parts) or index in seen:
            return False
        onward = [link.target for link in self.blueprint.links if link.source == index]
        passing = self.parts[index].role in ("step", "travel") and bool(onward)
        return self.parts[index].lost or (passing and all(self.is_dead_end(to, (*seen, index)) for to in onward))

    def move(self, who, index, row, time, by_exit=None):
        entity, outside = who[0], len(self.parts)
        old = self.visits.pop(who, None)
        if index is not None:
            stay = None if index == outside else self.begin("component", self.parts[index].name, entity, row, time)
            self.visits[who] = Visit(index, self.log.riding is not None and self.log.riding[row], stay)
            self.story[entity].append(index)
        if entity not in self.in_system:
            self.in_system[entity] = self.begin("system", "System", entity, row, time)
        elif who[1] == 0:
            whole = self.in_system[entity]
            whole.left = time if index in (None, outside) else None
            whole.lost = whole.untimed = by_exit is not None and self.parts[by_exit].lost
            whole.missed |= whole.lost

        ended, begun = [old.stay] if old and old.stay else [], []
        if old and self.is_queue(old.part) and time > old.stay.entered:
            groups = [self.in_group[group, entity] for group in self.parts[old.part].groups]
            for stay in (old.stay, self.in_system[entity], *groups):
                stay.queued = True
        lost = self.is_dead_end(index if by_exit is None else by_exit)
        for group, members in self.groups.items():
            inside = any(each[0] == entity and visit.part in members for each, visit in self.visits.items())
            if inside and (group, entity) not in self.in_group:
                self.in_group[group, entity] = self.begin("group", group, entity, row, time)
                begun.append(self.in_group[group, entity])
            elif not inside and (group, entity) in self.in_group:
                ended.append(self.in_group.pop((group, entity)))
                waited = self.parts[old.part].role == "wait" and all(self.parts[m].role != "work" for m in members)
                early = lost or old.reneged or old.diverted or old.moving
                ended[-1].untimed = early and len(members) > 1 and not waited
        for stay in ended:
            stay.left, stay.gave_up, stay.lost = time, old.reneged, lost
            stay.missed |= lost or old.reneged or old.diverted
        if old and old.moving:
            self.changing[who] = ended
        if who in self.changing and self.is_queue(index):
            left, joined = self.changing.pop(who), self.visits[who].stay
            for stay in left:
                stay.later = joined
            for stay in (joined, *begun):
                stay.earlier = left[0]

    def label(self, stay, by):
        if stay.entity < 0:
            return None
        story, whole = self.story[stay.entity], self.in_system[stay.entity]
        parts = [self.parts[step] for step in story if step not in ("renege", len(self.parts))]
        if by == "source":
            return parts[0].name if parts else None
        if by == "exit":
            return None if whole.left is None else parts[-1].name
        if by == "outcome":
            if stay.gave_up or whole.left is None:
                return "reneged" if stay.gave_up else None
            if "renege" in story:
                since = [
                    self.parts[s] for s in story[len(story) - story[::-1].index("renege") :] if s < len(self.parts)
                ]
                if whole.lost or not any(part.kind == "Process" for part in since):
                    return "reneged"
            return "lost" if whole.lost else "served"
        record = self.log.attributes[by]
        given = np.flatnonzero(record.entity == stay.entity)
        before = [each for each in given if record.row[each] < stay.row]
        return record.values[before[-1]] if before else record.values[given[0]] if len(given) else None

    def capacity(self, is_resource, index, time):
        changes = [c for c in self.log.capacities if (c.is_resource, c.index) == (is_resource, index)]
        return [math.inf, *(c.scheduled for c in changes if c.time <= time)][-1]

    def members(self, of, name):
        return self.groups[name] if of == "group" else [i for i, part in enumerate(self.parts) if part.name == name]

    def stations(self, of, name):
        if of in ("system", "resource"):
            return [] if of == "system" else [self.blueprint.resources.index(name)]
        limited = {c.index for c in self.log.capacities if not c.is_resource and c.scheduled < math.inf}
        members = self.members(of, name)
        chosen = [each for each in members if each in limited and self.parts[each].role != "step"]
        if len(members) == 1:
            return chosen
        processes, bags = ([i for i in chosen if self.parts[i].kind == kind] for kind in ("Process", "Bag"))
        return processes or bags

    def users(self, of, name, station, picture):
        """(share, stay) for each place of the station that is in use."""
        _, places, in_group, held, _ = picture
        if of == "resource":
            return [("utilization", stay) for stay in held if stay.name == name]
        using = [(state, stay) for part, state, stay in places if part == station and state]
        using += [("reserved", stay) for part, _, stay in places if self.parts[part].door == station]
        if of == "component":
            return using
        inside = {stay for part, _, stay in places if part in self.groups[name]}
        return [(state, in_group[name, stay.entity] if stay in inside else stay) for state, stay in using]

    def place_time(self, of, name, by, start, end):
        """The station's own figures, and each class's place-time."""
        whole, used = Counter(), defaultdict(Counter)
        moments = {start, end, *(p[0] for p in self.pictures), *(c.time for c in self.log.capacities)}
        pictures, picture = iter(self.pictures), None
        upcoming = next(pictures)
        for since, until in pairwise(sorted(t for t in moments if start <= t <= end)):
            while upcoming and upcoming[0] <= since:
                picture, upcoming = upcoming, next(pictures, None)
            is_open = has_room = False
            for station in self.stations(of, name):
                capacity, users = (
                    self.capacity(of == "resource", station, since),
                    self.users(of, name, station, picture),
                )
                is_open |= capacity > 0
                has_room |= capacity > len(users) + (0 if of == "resource" else picture[4][station])
                whole["scheduled"] += capacity * (until - since)
                whole["offered"] += max(capacity, len(users)) * (until - since)
                for share, stay in users:
                    mine = used[tuple(self.label(stay, each) for each in by)]
                    mine[share] += until - since
                    mine["overtime"] += max(len(users) - capacity, 0) / len(users) * (until - since)
                if of != "resource" and (idle := min(picture[4][station], max(capacity - len(users), 0))):
                    used[(None,) * len(by)]["down"] += idle * (until - since)
            whole["open"] += is_open * (until - since)
            whole["full"] += (is_open and not has_room) * (until - since)
        return whole, used

    def rows(self, of, name, by, start, end, within, when):
        """A function from labels to the measures of that row, and the labels that must have a row."""
        classes = defaultdict(list)
        for stay in self.stays[of]:
            if stay.name == name:
                classes[tuple(self.label(stay, each) for each in by)].append(stay)
        stations = self.stations(of, name)
        whole, used = self.place_time(of, name, by, start, end) if stations else ({}, {})
        limited = bool(stations) and whole["scheduled"] < math.inf
        serves = limited and (of == "resource" or self.parts[stations[0]].role in ("work", "travel"))
        members = self.members(of, name) if of in ("component", "group") else []
        leads_to = members + [link.target for link in self.blueprint.links if link.source in members]

        def measures(labels):
            found = flow(classes.get(labels, []), start, end, self.log.end, within, when)
            found["capacity"] = whole["scheduled"] / (end - start) if limited else NAN
            found["overtime"] = used[labels]["overtime"] if serves else NAN
            for share in SHARES:
                found[share] = used[labels][share] / whole["offered"] if serves and whole["offered"] else NAN
            taken = sum(used[labels][share] for share in ("utilization", "blocked", "reserved")) if limited else NAN
            found["occupancy"] = taken / whole["offered"] if limited and whole["offered"] else NAN
            found["share_full"] = whole["full"] / whole["open"] if stations and whole["open"] else NAN
            if of != "system" and not any(map(self.is_queue, members)):
                found["reneged"] = found["overflowed"] = found["share_delayed"] = NAN
            if of != "system" and not any(map(self.is_dead_end, leads_to)):
                found["lost"] = NAN
            return found

        return measures, {*classes, *(used if serves else ())}


def flow(stays, start, end, run_end, within, when):
    is_last = end == run_end

    def verdict(stay):
        """Whether it is a hit, or None if that cannot be told."""
        last = stay.closing
        if stay.missed or last.missed or (run_end if last.left is None else last.left) - stay.began > within + 1e-9:
            return False
        return None if last.left is None or stay.untimed else True

    def before_end(time):
        return time is not None and (time < end or is_last)

    def during(time):
        return before_end(time) and time >= start

    def inside(time):
        return sum(s.entered <= time and (s.left is None or s.left > time) for s in stays)

    moments = sorted({start, end, *(t for s in stays for t in (s.entered, s.left) if during(t))})
    counts = [inside(time) for time in moments[:-1]]
    remaining = [s for s in stays if before_end(s.entered) and not before_end(s.left)]
    ended = [s for s in stays if s.left is not None and during(s.left if when == "left" else s.entered)]
    times = [s.left - s.entered for s in ended if not s.untimed] or [NAN]
    hits = [hit for hit in map(verdict, ended) if hit is not None] or [NAN]
    return {
        "initial": sum(s.entered < start and (s.left is None or s.left >= start) for s in stays),
        "entered": sum(during(s.entered) for s in stays),
        "left": sum(during(s.left) for s in stays),
        "remaining": len(remaining),
        "min_count": min(counts),
        "mean_count": np.average(counts, weights=np.diff(moments)),
        "max_count": max(counts),
        "min_time": min(times),
        "mean_time": np.mean(times),
        **{f"p{p}_time": np.percentile(times, p) for p in (50, 90, 95)},
        "max_time": max(times),
        "oldest": max((end - s.entered for s in remaining), default=NAN),
        "share_within": np.mean(hits),
        "reneged": sum(during(time) for s in stays for time in s.reneges),
        "overflowed": sum(during(time) for s in stays for time in s.overflows),
        "share_waiting_within": np.mean([end - s.began <= within + 1e-9 for s in remaining] or [NAN]),
        "share_delayed": np.mean([s.queued for s in ended] or [NAN]),
        "lost": sum(s.lost and during(s.left) for s in stays),
    }


def assert_agrees(
    result, every=None, by=(), within=2, when="left", scopes=("component", "group", "resource", "system")
):
    replay = Replay(result)
    for of in scopes:
        table = result.measure(of, every, list(by), within, when)
        assert {stay.name for stay in replay.stays[of]} <= {key[0] for key in table.keys}
        for name in dict.fromkeys(key[0] for key in table.keys):
            keys = {key[1:]: position for position, key in enumerate(table.keys) if key[0] == name}
            for interval, (start, end) in enumerate(pairwise(table.edges)):
                measures, needed = replay.rows(of, name, by, start, end, within, when)
                assert needed <= set(keys), (of, name)
                for labels, position in keys.items():
                    expected = measures(labels)
                    for measure, value in zip(table.measures, table.values[position, interval], strict=True):
                        same = math.isclose(value, expected[measure], abs_tol=1e-8)
                        same = same or (math.isnan(value) and math.isnan(expected[measure]))
                        assert same, (of, name, labels, start, measure, value, expected[measure])
