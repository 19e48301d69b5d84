"""Every measure worked out the slow and obvious way, from a replay of the log.

It shares no code with simkit.analysis, and follows docs/reference/measures.md.
"""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np

from tests.analysis.replay import Replay

NAN = math.nan
SHARES = ("utilization", "blocked", "reserved", "down", "maintenance", "no_staff", "setup")


class Tables(Replay):
    def capacity(self, is_resource, index, time):
        changes = [c for c in self.log.capacities if (c.is_resource, c.index) == (is_resource, index)]
        return [math.inf, *(c.scheduled for c in changes if c.time <= time)][-1]

    def members(self, of, name):
        if of == "component":
            return [index for index, part in enumerate(self.parts) if part.name == name]
        return self.groups[name] if of == "group" else []

    def stations(self, of, name):
        if of == "resource":
            return [self.blueprint.resources.index(name)]
        limited = {c.index for c in self.log.capacities if not c.is_resource and c.scheduled < math.inf}
        members = self.members(of, name)
        chosen = [each for each in members if each in limited and self.role(each) != "step"]
        if len(members) == 1:
            return chosen
        working = [each for each in chosen if self.role(each) == "work"]
        return [each for each in working if not self.parts[each].has_slots] or working

    def users(self, of, name, station, picture):
        """The state, the stay, and the share of the work that is not wasted, for each place that is in use."""
        if of == "resource":
            return [("work", stay, 1) for stay in picture.held if stay.name == name]
        using = [(state, visit) for visit, state in picture.places if visit.part == station]
        using += [("reserved", visit) for visit, _ in picture.places if self.parts[visit.part].destination == station]
        return [
            (
                state,
                visit.groups.get(name, visit.stay) if of == "group" else visit.stay,
                np.mean([not self.in_system[entity].lost for entity in visit.batch]),
            )
            for state, visit in using
        ]

    def place_time(self, of, name, by, start, end):
        """The station's own figures, and each class's place-time."""
        whole, used = Counter(), defaultdict(Counter)
        moments = {start, end, *(p.time for p in self.pictures), *(c.time for c in self.log.capacities)}
        pictures, picture = iter(self.pictures), None
        upcoming = next(pictures)
        for since, until in pairwise(sorted(t for t in moments if start <= t <= end)):
            while upcoming and upcoming.time <= since:
                picture, upcoming = upcoming, next(pictures, None)
            length, is_open, has_room = until - since, False, False
            for station in self.stations(of, name):
                capacity, users = (
                    self.capacity(of == "resource", station, since),
                    self.users(of, name, station, picture),
                )
                users = [each for each in users if capacity or each[0] in ("work", "setup", "reserved")]
                whole["scheduled"] += capacity * length
                whole["offered"] += max(capacity, len(users)) * length
                for state, stay, good in users:
                    mine = used[tuple(self.label(stay, each) for each in by)]
                    mine[state] += length
                    mine["oee"] += length * good * (state == "work")
                    mine["overtime"] += max(len(users) - capacity, 0) / len(users) * length
                free = max(capacity - len(users), 0)
                for state in ("down", "maintenance") if of != "resource" else ():
                    if idle := min(picture.stopped[station, state], free):
                        used[(None,) * len(by)][state] += idle * length
                        free -= idle
                is_open, has_room = is_open or capacity > 0, has_room or free > 0
            whole["open"] += is_open * length
            whole["full"] += (is_open and not has_room) * length
        for stay, length in self.empty_trips(name, start, end) if of == "resource" else ():
            used[tuple(self.label(stay, each) for each in by)]["travelling"] += length
        for mine in used.values():
            mine["utilization"] = mine["work"] + mine["setup"]
            mine["occupancy"] = sum(mine[each] for each in ("utilization", "blocked", "reserved", "no_staff"))
        return whole, used

    def empty_trips(self, name, start, end):
        trips = self.log.trips
        for trip in () if trips is None else np.flatnonzero(~trips.loaded):
            length = min(trips.end[trip], end) - max(trips.start[trip], start)
            if self.blueprint.resources[trips.resource[trip]] == name and length > 0:
                holds = [s for s in self.stays["resource"] if (s.name, max(s.entity, -1)) == (name, trips.entity[trip])]
                yield [stay for stay in holds if stay.row < trips.row[trip]][-1], length

    def may_lose(self, index, seen=()):
        """Whether this part lies on a way out."""
        ways_in = [link for link in self.links if link.target == index and link.source not in seen]
        return self.role(index) in ("step", "travel", "exit") and any(
            link.lost or (self.role(link.source) != "exit" and self.may_lose(link.source, (*seen, index)))
            for link in ways_in
        )

    def lacking(self, of, name):
        """The measures that this name never has."""
        members, stations = self.members(of, name), self.stations(of, name)
        links = [link for link in self.links if link.source in members]
        serves = stations and (of == "resource" or self.role(stations[0]) in ("work", "travel"))
        queues = of == "system" or any(map(self.is_queue, members))
        loses = any(self.is_dead_end(each) or self.may_lose(each) for each in members)
        has = {
            **dict.fromkeys((*SHARES, "overtime"), serves),
            **dict.fromkeys(("reneged", "share_delayed"), queues),
            "oee": serves
            and of != "resource"
            and self.role(stations[0]) == "work"
            and not self.parts[stations[0]].has_slots,
            "travelling": of == "resource",
            "overflowed": queues or any(link.kind == "overflow" for link in links),
            "lost": of == "system" or loses or any(link.lost or self.is_dead_end(link.target) for link in links),
            "used": of == "system" or any(self.parts[each].consumed for each in members),
        }
        return {measure: NAN for measure, it in has.items() if not it}

    def rows(self, of, name, by, start, end, within, when):
        """A function from labels to the measures of that row, and the labels that must have a row."""
        classes = defaultdict(list)
        for stay in self.stays[of]:
            if stay.name == name:
                classes[tuple(self.label(stay, each) for each in by)].append(stay)
        stations = self.stations(of, name)
        whole, used = self.place_time(of, name, by, start, end) if stations else ({}, {})
        limited = bool(stations) and whole["scheduled"] < math.inf

        def measures(labels):
            found = flow(classes.get(labels, []), start, end, self.log.end, within, when)
            found["capacity"] = whole["scheduled"] / (end - start) if limited else NAN
            found["overtime"] = used[labels]["overtime"] if limited else NAN
            for share in (*SHARES, "occupancy", "oee", "travelling"):
                found[share] = used[labels][share] / whole["offered"] if limited and whole["offered"] else NAN
            found["share_full"] = whole["full"] / whole["open"] if stations and whole["open"] else NAN
            return found | self.lacking(of, name)

        return measures, {*classes, *used}


def flow(stays, start, end, run_end, within, when):
    def before_end(time):
        return time is not None and (time < end or end == run_end)

    def during(time):
        return before_end(time) and time >= start

    def inside(time):
        return sum(s.entered <= time and (s.left is None or s.left > time) for s in stays)

    def verdict(stay):
        """Whether it is a hit, or None if that cannot be told."""
        last = stay.closing
        if stay.missed or last.missed or (run_end if last.left is None else last.left) - stay.began > within + 1e-9:
            return False
        return None if last.left is None or stay.untimed else True

    moments = sorted({start, end, *(t for s in stays for t in (s.entered, s.left) if during(t))})
    counts = [inside(time) for time in moments[:-1]]
    remaining = [s for s in stays if before_end(s.entered) and not before_end(s.left)]
    waiting = [s for s in remaining if not s.is_part]
    entered, left = [s for s in stays if during(s.entered) and not s.initial], [s for s in stays if during(s.left)]
    ended = [s for s in (left if when == "left" else entered) if s.left is not None and not s.is_part]
    times = [s.left - s.entered for s in ended if not s.untimed] or [NAN]
    return {
        "initial": sum((s.initial or s.entered < start) and (s.left is None or s.left >= start) for s in stays),
        "entered": len(entered),
        "left": len(left),
        "remaining": len(remaining),
        "min_count": min(counts),
        "mean_count": np.average(counts, weights=np.diff(moments)),
        "max_count": max(counts),
        "min_time": min(times),
        "mean_time": np.mean(times),
        **{f"p{p}_time": np.percentile(times, p) for p in (50, 90, 95)},
        "max_time": max(times),
        "oldest": max((end - s.entered for s in waiting), default=NAN),
        "share_within": np.mean([hit for hit in map(verdict, ended) if hit is not None] or [NAN]),
        "share_waiting_within": np.mean([end - s.began <= within + 1e-9 for s in waiting] or [NAN]),
        "share_delayed": np.mean([s.queued for s in ended] or [NAN]),
        "reneged": sum(during(time) for s in stays for time in s.reneges),
        "overflowed": sum(during(time) for s in stays for time in s.overflows),
        "lost": sum(s.lost for s in left),
        "used": sum(s.used for s in left),
        "finished": sum(not s.lost and not s.used for s in left),
    }


def assert_agrees(
    result, every=None, by=(), within=2, when="left", scopes=("component", "group", "resource", "system", "step")
):
    replay = Tables(result)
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
