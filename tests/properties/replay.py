"""Reads a run's log row by row, keeps its own books, and asserts the rules as it goes. It shares no engine code."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass

import simkit as sk
from simkit.log import Kind

CLOSE = 1e-6


@dataclass
class Stay:
    part: str
    entity: int
    entered: float
    riding: bool
    state: Kind
    """RESUME while it is being timed, then READY; or PAUSE, DISPLACE or FAIL."""
    since: float
    worked: float = 0.0
    displaced: int = 0


class Replay:
    """`seen` counts what happened, by name, so that a test can tell whether the models reach every feature."""

    def __init__(self, case, result):
        self.case, self.result = case, result
        self.attributes = result.entities.to_dict("list")
        self.where, self.inside = {}, defaultdict(dict)
        self.in_use, self.broken, self.seen = Counter(), Counter(), Counter()
        self.gave_up = set()
        self.doors = {name: case.door_of(name) for name in [*case.parts, "Out", "Gave up", "Sent away"]}
        self.feeders = defaultdict(list)
        for name, (door, _) in self.doors.items():
            self.feeders[door].append(name)
        self.seized = {each.name for options in case.options.values() for each in options.get("resource", ())}

    def check(self):
        log, blueprint = self.result.log, self.result.blueprint
        nothing = [0] * len(log.time)
        columns = log.time, log.entity, log.copy, log.kind, log.index, log.riding
        rows = zip(*(nothing if each is None else each.tolist() for each in columns), strict=True)
        now = 0.0
        for time, entity, copy, kind, index, riding in rows:
            assert time >= now
            if time > now:
                self.check_at_rest_until(now, time)
                now = time
            kind = Kind(kind)
            self.seen[kind.name] += 1
            if kind in (Kind.TAKE, Kind.GIVE):
                self.count_resource((entity, copy), blueprint.resources[index], 1 if kind is Kind.TAKE else -1, now)
            elif kind in (Kind.BREAK, Kind.MEND):
                self.broken[blueprint.parts[index].name] += 1 if kind is Kind.BREAK else -1
            elif kind is Kind.ENTER:
                self.move((entity, copy), blueprint.parts[index], riding, now)
            elif kind <= Kind.MEND:  # the later kinds say more of what these do
                self.note((entity, copy), kind, now)
        self.check_at_rest_until(now, self.result.end)
        return self

    def option(self, name, option):
        return self.case.options.get(name, {}).get(option)

    def is_a(self, name, kinds):
        return isinstance(self.case.parts.get(name), kinds)

    def value(self, stay, option):
        return self.attributes[self.option(stay.part, option).name][stay.entity]

    def holding(self, name, *states):
        return [stay for stay in self.inside[name].values() if not stay.riding and stay.state in states]

    def taken(self, door):
        stays = (stay for name in self.feeders[door] for stay in self.inside[name].values())
        each_counts = self.is_a(door, sk.Unbatch)
        return sum((each_counts or not stay.riding) and stay.state is not Kind.DISPLACE for stay in stays)

    def are_free(self, claims, now):
        return all(self.in_use[name] + units <= self.case.capacity_at(name, now) for name, units in claims.items())

    def is_open(self, name, now):
        door, claims = self.doors[name]
        return self.taken(door) + self.broken[door] < self.case.capacity_at(door, now) and self.are_free(claims, now)

    def count_resource(self, key, name, change, now):
        self.in_use[name] += change
        assert self.in_use[name] >= 0, f"{name} is given back twice at {now}"
        assert change < 0 or self.in_use[name] <= self.case.capacity_at(name, now), f"{name} is overrun at {now}"

    def check_room(self, door, now):
        assert self.taken(door) + self.broken[door] < self.case.capacity_at(door, now), f"{door} is overrun at {now}"

    def move(self, key, part, riding, now):
        before = self.where.get(key)
        if before:
            self.leave(key, before, part.name, riding, now)
        if before and not riding and self.doors[before.part][0] == before.part:
            self.check_room(self.doors[part.name][0], now)
        self.seen[part.kind] += 1
        self.seen["batch"] += riding
        if part.role != "exit":
            stay = Stay(part.name, key[0], now, riding, Kind.RESUME if part.timed else Kind.READY, now)
            self.where[key] = self.inside[part.name][key] = stay

    def leave(self, key, stay, target, riding, now):
        name = stay.part
        if key in self.gave_up:
            self.gave_up.remove(key)
            assert target == "Gave up"
        else:
            side = self.option(name, "when_closed")
            assert target in self.case.routes[name][1] or (side and target == side.name)
            if stay.state is not Kind.READY:
                self.note(key, Kind.READY, now)
            if not riding:
                self.check_turn(stay, now)
        del self.inside[name][key], self.where[key]
        if now > stay.entered:
            rule, options = self.case.routes[name][0], self.case.options[name]
            self.seen.update([rule and rule.__name__, *(each for each in options.values() if isinstance(each, str))])
            self.seen.update(option for option in ("in_order", "priority", "needs") if option in options)

    def check_turn(self, stay, now):
        """One who leaves a single file is first in it."""
        name, order = stay.part, self.option(stay.part, "order")
        line = [each for each in self.inside[name].values() if not each.riding]
        if self.is_a(name, sk.Queue):
            # One who finds its way open as it enters is no rival of those who have been granted theirs.
            line = [each for each in line if each is stay or each.entered < now]
            if self.option(name, "priority"):
                best = min(self.value(each, "priority") for each in line)
                line = [each for each in line if self.value(each, "priority") == best]
            first = line if order == "random" else line[-1:] if order == "lifo" else line[:1]
        elif self.is_a(name, sk.Bag):
            first = [each for each in line if each.state is Kind.READY]
            first = [each for each in first if each.since == min(other.since for other in first)]
        else:
            first = line[:1] if self.keeps_order(name) else [stay]
        assert any(each is stay for each in first), f"entity {stay.entity} leaves {name} out of turn at {now}"

    def keeps_order(self, name):
        return self.option(name, "in_order") or (self.is_a(name, sk.Path) and self.option(name, "capacity"))

    def note(self, key, kind, now):
        stay = self.where[key]
        if kind is Kind.MERGE:
            del self.inside[stay.part][key], self.where[key]
        elif kind is Kind.RENEGE:
            self.gave_up.add(key)
            assert stay.riding or abs(now - stay.entered - self.value(stay, "patience")) < CLOSE
        elif kind not in (Kind.SLOT, Kind.DIVERT):
            if stay.state is Kind.RESUME:
                stay.worked += now - stay.since
            if stay.state is Kind.DISPLACE and not stay.riding:
                self.check_room(stay.part, now)
            if not stay.riding and isinstance(self.option(stay.part, "time"), sk.Attribute):
                self.check_work(stay, kind, now)
            stay.state, stay.since = kind, now

    def check_work(self, stay, kind, now):
        drawn, changeover = self.value(stay, "time"), self.option(stay.part, "changeover")
        where = f"entity {stay.entity} in {stay.part} at {now} has worked {stay.worked} of {drawn}"
        if kind is Kind.READY:
            assert stay.state is Kind.RESUME, where
            most = drawn + (changeover.time * (1 + stay.displaced) if changeover else 0)
            assert drawn - CLOSE < stay.worked < most + CLOSE, where
            self.seen["changeover"] += stay.worked > drawn + CLOSE
        elif kind is not Kind.RESUME and stay.state is Kind.RESUME and stay.worked and not changeover:
            assert stay.worked < drawn - CLOSE, f"work due now is stopped: {where}"
        if kind is Kind.DISPLACE:
            stay.displaced += 1
            if self.option(stay.part, "preempt") == "restart":
                stay.worked = 0.0

    def check_at_rest_until(self, now, until):
        """Nothing is logged between these times, though shifts may change at each whole number."""
        changes = range(math.floor(now) + 1, math.ceil(until)) if self.case.shifts and self.where else ()
        for time in [now, *changes] if now < until else ():
            for name, stays in list(self.inside.items()):
                if stays:
                    self.check_nobody_waits_needlessly(name, time)
                    self.check_work_set_aside(name, time)
            self.check_resources_are_accounted_for(time)

    def check_nobody_waits_needlessly(self, name, now):
        stays = list(self.inside[name].values())
        if self.option(name, "patience"):
            assert all(each.riding or now < each.entered + self.value(each, "patience") for each in stays)
        if not any(each.state is Kind.READY for each in (stays[:1] if self.keeps_order(name) else stays)):
            return
        assert self.doors[name][0] == name, f"{name} is a hidden waiting room at {now}"
        rule, targets = self.case.routes[name]
        takes_any = rule in (sk.FirstOpen, sk.RoundRobin) or (rule is sk.Shortest and not self.case.shifts)
        could_go = (any if takes_any else all)(self.is_open(target, now) for target in targets)
        assert not could_go, f"someone waits in {name} at {now}, though {targets} is open"
        self.seen["blocked"] += self.is_a(name, sk.Process)

    def check_work_set_aside(self, name, now):
        if not self.is_a(name, sk.Process):
            return
        capacity, claims = self.case.capacity_at(name, now), self.doors[name][1]
        active = len(self.holding(name, Kind.RESUME, Kind.FAIL))
        if self.holding(name, Kind.DISPLACE):
            assert not self.is_open(name, now), f"displaced work in {name} could go on at {now}"
        if self.holding(name, Kind.PAUSE):
            assert active >= capacity or not self.are_free(claims, now), f"paused work in {name} could go on at {now}"
        if self.option(name, "at_closing") and active:
            assert active <= capacity, f"work in {name} should have paused at {now}"
            assert self.are_free(dict.fromkeys(claims, 0), now), f"work in {name} has no staff at {now}"
        self.seen["overtime"] += active > capacity

    def check_resources_are_accounted_for(self, now):
        needed = Counter()
        for name, stays in list(self.inside.items()):
            if stays:
                for resource, units in (self.option(self.doors[name][0], "needs") or {}).items():
                    needed[resource.name] += units * len(self.holding(name, Kind.RESUME, Kind.FAIL))
        for name in self.result.blueprint.resources:
            exact = name not in self.seized or not self.where
            assert self.in_use[name] == needed[name] if exact else self.in_use[name] >= needed[name], f"{name} at {now}"
