"""A replay that also follows priorities, to check who goes first and who is displaced."""

from collections import Counter

import simkit as sk
from simkit.log import Kind
from tests.properties.replay import Replay


class PrecedenceReplay(Replay):
    """For models without batches or forks, where an entity is one thing with one priority."""

    def __init__(self, case, result):
        super().__init__(case, result)
        self.priority = Counter()
        self.granted = set()
        self.given_up = {}
        """When each entity last gave back each resource, or left each component."""

    def ticket(self, stay):
        return self.priority[stay.entity], stay.since

    def free_to_leave(self, name):
        """Those who surely wait for one known target, and are not behind anyone."""
        rule, _ = self.case.routes[name]
        stays = list(self.inside[name].values())
        if rule or self.option(name, "order") or self.option(name, "when_closed") or self.doors[name][0] != name:
            return []
        ready = [each for each in (stays[:1] if self.keeps_order(name) else stays) if each.state is Kind.READY]
        if ready and self.is_a(name, sk.Queue | sk.Bag):
            return [min(ready, key=self.ticket if self.option(name, "priority") else lambda each: each.since)]
        return ready

    def waiters(self):
        for name in [name for name, stays in self.inside.items() if stays]:
            for stay in self.free_to_leave(name):
                yield stay, self.case.routes[name][1][0]

    def check_nobody_is_passed_over(self, stay, supply, now):
        if self.option(stay.part, "on_demand"):
            return  # its stock has waited since before the entity was made
        for rival, target in self.waiters():
            door, claims = self.doors[target]
            competes = supply in claims or (supply == door and not claims)
            # One who gives a resource back first moves on as far as it can without it.
            competes &= all(self.given_up.get((stay.entity, name)) != now for name in claims if name != supply)
            # One who is on the move goes on before those behind it set off.
            competes &= self.given_up.get((stay.entity, rival.part)) != now
            if competes and rival is not stay and rival.since < now and rival.entity not in self.granted:
                limited = self.case.capacity_at(supply, now) - max(self.in_use[supply], self.taken(supply)) == 1
                if limited and self.is_open(target, now):
                    self.seen["contest"] += 1
                    ours = self.ticket(stay) if stay.state is not Kind.RESUME else (self.priority[stay.entity], now)
                    if stay.state in (Kind.PAUSE, Kind.DISPLACE):
                        ours = ours[0], -1
                    assert ours <= self.ticket(rival), f"{stay} takes {supply} ahead of {rival} at {now}"

    def count_resource(self, key, name, change, now):
        if change < 0:
            self.given_up[key[0], name] = now
        elif key in self.where:
            self.check_nobody_is_passed_over(self.where[key], name, now)
            self.granted.add(key[0])
        super().count_resource(key, name, change, now)

    def move(self, key, part, riding, now):
        before, (door, claims) = self.where.get(key), self.doors[part.name]
        if before and self.doors[before.part][0] == before.part and not claims:
            self.check_nobody_is_passed_over(before, door, now)
        super().move(key, part, riding, now)
        if before:
            self.given_up[key[0], before.part] = now
        self.granted.discard(key[0])
        if self.option(part.name, "priority"):
            self.priority[key[0]] = self.value(self.where[key], "priority")

    def note(self, key, kind, now):
        super().note(key, kind, now)
        self.granted.discard(key[0])
        if kind is Kind.DISPLACE:
            stay = self.where[key]
            assert self.option(stay.part, "preempt")
            others = [self.priority[each.entity] for each in self.holding(stay.part, Kind.RESUME)]
            assert self.priority[stay.entity] >= max(others, default=-1), f"{stay} is not the worst at {now}"

    def check_resources_are_accounted_for(self, now):
        super().check_resources_are_accounted_for(now)
        self.check_nobody_could_preempt(now)

    def check_nobody_could_preempt(self, now):
        """Displacing any one worse job would not open the way for someone who waits."""
        jobs = [
            job for name in list(self.inside) if self.option(name, "preempt") for job in self.holding(name, Kind.RESUME)
        ]
        for stay, target in self.waiters() if jobs else ():
            for job in jobs:
                if self.priority[job.entity] > self.priority[stay.entity]:
                    needs = self.doors[job.part][1]
                    job.state = Kind.DISPLACE
                    self.in_use.subtract(needs)
                    assert not self.is_open(target, now), f"{stay} could displace {job} at {now}"
                    self.in_use.update(needs)
                    job.state = Kind.RESUME
