"""Small random models that mix every feature. Each draws on a few features, so that rare pairs of them meet."""

import random
from collections import Counter

import pandas as pd

import simkit as sk

FEATURES = (
    *("shifts", "pause", "needs", "seize", "priority", "order", "patience", "when_closed", "preempt", "failures"),
    *("changeover", "in_order", "paths", "bag", "lane", "parallel", "batch", "fork", "branch", "loop", "on_demand"),
)
DURATION = 30
PERIOD = 12
OUT, GAVE_UP, SENT_AWAY = sk.Exit("Out", lost=False), sk.Exit("Gave up"), sk.Exit("Sent away")


class RandomModel:
    """The model of one seed, with what the tests must know of it. Every time in it is a multiple of `scale`.

    In one seed of four, times are fractions that seldom tie. Arrivals end before DURATION, and all repeating shifts are
    fully staffed together once a period. So given time the model empties or deadlocks, unless `closes_for_good`.
    """

    def __init__(self, seed, *, duration=DURATION, drain=None, scale=1, features=(), without=()):
        self.rng = rng = random.Random(seed)
        self.seed, self.scale, self.whole_times = seed, scale, seed % 4 != 0
        share = rng.choice([0.2, 0.4, 0.7])
        self.features = {each for each in FEATURES if rng.random() < share} - set(without) | set(features)
        self.drain = rng.random() < 0.6
        self.drain = self.drain if drain is None else drain
        self.model = sk.Model(f"Seed {seed}", duration=self.time(duration), drain=self.drain)
        self.parts, self.options, self.shifts, self.routes, self.columns = {}, {}, {}, {}, []
        self.closes_for_good = self.waits_to_fill = False
        self.resources = {}
        for name in ("Staff", "Tools"):
            most = rng.randint(1, 3)
            self.resources[self.add(sk.Resource, name, capacity=self.capacity(name, most))] = most
        self.link_stages([self.stage(depth=0) for _ in range(rng.randint(1, 4))])

    def has(self, feature, chance=0.6):
        return feature in self.features and self.rng.random() < chance

    def time(self, value):
        return round(value * self.scale, 9)

    def length(self, low=0, high=5):
        return self.time(self.rng.randint(low, high) if self.whole_times else round(self.rng.uniform(low, high), 3))

    def column(self):
        """A length of time that each entity brings with it."""
        self.columns.append(f"t{len(self.columns)}")
        return sk.Attribute(self.columns[-1])

    def name(self, kind):
        return f"{kind.__name__} {len(self.parts)}"

    def add(self, kind, name=None, **options):
        name = name or self.name(kind)
        self.parts[name], self.options[name] = kind(name, **options), options
        return self.parts[name]

    def add_limited(self, kind, most, **options):
        return self.add(kind, capacity=self.capacity(self.name(kind), most), **options)

    def capacity(self, name, most):
        if most is None or not self.has("shifts", 0.5):
            return most
        rng = self.rng
        values = {key: rng.randint(0, most) for key in (0, *sorted(rng.sample(range(1, 9), 2)))} | {9: most}
        period = rng.choice([PERIOD, PERIOD, None])
        if not period and rng.random() < 0.4:
            values[rng.randint(10, DURATION + 5)], self.closes_for_good = 0, True
        self.shifts[name] = values, period
        return sk.Schedule({self.time(key): n for key, n in values.items()}, repeat=period and self.time(period))

    def claim(self):
        chosen = self.rng.sample(list(self.resources), self.rng.choice([1, 1, 2]))
        return {each: self.rng.randint(1, min(2, self.resources[each])) for each in chosen}

    def route(self, component, *targets, rule=None):
        self.routes[component.name] = rule, [each.name for each in targets]
        if rule is sk.Fork:
            self.model.connect(component, list(targets))
        elif rule is sk.Choice:
            self.model.route(component, sk.Choice(dict(zip(targets, (2, 1), strict=True))))
        elif rule is sk.Cycle:
            self.model.route(component, sk.Cycle(list(targets)))
        elif rule is sk.By:
            self.model.route(component, sk.By("kind", dict(zip("ab", targets, strict=True))))
        else:
            self.model.route(component, rule(*targets) if rule else targets[0])

    def chain(self, *pieces):
        """Link pieces, each a component or a (first, last) pair, and give the pair for the whole."""
        pairs = [each if isinstance(each, tuple) else (each, each) for each in pieces if each]
        for (_, last), (first, _) in zip(pairs, pairs[1:], strict=False):  # noqa: RUF007
            self.route(last, first)
        return pairs[0][0], pairs[-1][1]

    def queue(self, may_escape):
        options = {}
        if self.has("priority", 0.8) or self.has("preempt", 0.9):
            options["priority"] = sk.Attribute("rank")
        if self.has("order"):
            options["order"] = self.rng.choice(["lifo", "random"])
        if may_escape and self.has("patience"):
            options |= {"patience": self.column(), "renege_to": GAVE_UP}
        if may_escape and self.has("when_closed"):
            options["when_closed"] = SENT_AWAY if self.rng.random() < 0.5 else self.chain(self.process(), OUT)[0]
        return self.add_limited(sk.Queue, self.rng.choice([None, None, 1, 2]), **options)

    def process(self):
        rng, options = self.rng, {"time": self.column()}
        if self.has("needs", 0.7):
            options["needs"] = self.claim()
        if self.has("preempt"):
            options["preempt"] = rng.choice(["resume", "restart"])
        if self.has("pause"):
            options["at_closing"] = "pause"
        if self.has("failures"):
            clock = rng.choice(["working", "calendar"])
            # Neither cycle shares a factor with the period, so no place is broken whenever its shift is on.
            after, repair = rng.choice([(3, 2), (6, 1), (4, 3)])
            options["failures"] = sk.Failures(after=self.time(after), repair=self.time(repair), clock=clock)
        if self.has("changeover"):
            options["changeover"] = sk.Changeover("kind", time=self.length(1, 2))
        if self.has("in_order") and "preempt" not in options:
            options["in_order"] = True
        return self.add_limited(sk.Process, rng.choice([1, 1, 2, 3, 3 if "failures" in options else None]), **options)

    def approach(self):
        if not self.has("paths"):
            return None
        kind, options = self.rng.choice(
            [(sk.Path, {"time": self.length(0, 2)})] * 2
            + [(sk.Assign, {"attributes": {"seen": True}}), (sk.Queue, {"capacity": 0})]
        )
        return self.add(kind, **options)

    def stage(self, depth, may_escape=True):
        """A first and a last component, which can hold an entity while it branches."""
        rng = self.rng
        line = self.queue(may_escape) if rng.random() < 0.7 else None
        if depth < 2 and self.has("seize", 0.4):
            claim = self.claim()
            take, held = self.add(sk.Seize, resource=claim), self.stage(depth + 1, may_escape)
            at_once = Counter({each.name: units for each, units in claim.items()}) + self.door_of(held[0].name)[1]
            too_many = any(at_once[each.name] > most for each, most in self.resources.items())
            steps = [line, take, too_many and self.queue(may_escape), held]
            if rng.random() < 0.8:
                steps += [self.add(sk.Release, resource=claim), self.queue(may_escape)]
            return self.chain(*steps)
        if depth < 2 and may_escape and self.has("batch", 0.3):
            wait = rng.choice([None, self.length(0, 4), self.length(0, 4)])
            self.waits_to_fill |= wait is None
            batch = self.add(sk.Batch, size=rng.randint(2, 3), max_wait=wait, by=rng.choice([None, "kind"]))
            return self.chain(line, batch, self.stage(depth + 1), rng.random() < 0.8 and self.add(sk.Unbatch))
        if depth < 2 and self.has("fork", 0.3):
            fork, join = self.add(sk.Fork), self.add(sk.Join)
            self.route(fork, *(self.chain(self.stage(depth + 1, False), join)[0] for _ in "ab"), rule=sk.Fork)
            return self.chain(line, (fork, join))
        if self.has("parallel", 0.4):
            line, after, own_lines = line or self.queue(may_escape), self.queue(may_escape), rng.random() < 0.4
            lanes = [(own_lines and self.queue(may_escape), self.approach(), self.process(), after) for _ in "ab"]
            rule = rng.choice([sk.RoundRobin, sk.FirstOpen, sk.Shortest])
            self.route(line, *(self.chain(*lane)[0] for lane in lanes), rule=rule)
            return line, after
        if self.has("bag", 0.3):
            return self.chain(line, self.approach(), self.add_limited(sk.Bag, rng.randint(1, 3), time=self.column()))
        lane = self.has("lane", 0.4) and self.add_limited(sk.Path, rng.randint(1, 3), time=self.column())
        return self.chain(line, lane, self.approach(), self.process())

    def join_stages(self, stages, firsts):
        rng = self.rng
        for n, (_, last) in enumerate(stages):
            back = [each for each in firsts[: n + 1] if each is not last]
            if back and self.has("loop"):
                self.route(last, firsts[n + 1], rng.choice(back), rule=sk.Choice)
            elif firsts[n + 2 :] and self.has("branch", 1):
                rule = rng.choice([sk.Choice, sk.Cycle, sk.By, sk.FirstOpen, sk.RoundRobin])
                self.route(last, firsts[n + 1], rng.choice(firsts[n + 2 :]), rule=rule)
            else:
                self.route(last, firsts[n + 1])

    def link_stages(self, stages):
        rng, firsts = self.rng, [*(first for first, _ in stages), OUT]
        self.join_stages(stages, firsts)
        for n, first in enumerate([firsts[0], *rng.sample(firsts[:-1], rng.randint(0, 1))]):
            count, spread = rng.randint(2, 12), rng.choice([4, 12, DURATION - 1])
            columns = {name: [self.length() for _ in range(count)] for name in self.columns}
            columns |= {"kind": rng.choices("ab", k=count), "rank": rng.choices([-1, 0, 1, 2], k=count)}
            if self.has("on_demand"):
                attributes = {name: sk.Cycle(values) for name, values in columns.items()}
                source = self.add(sk.Arrivals, f"In {n}", on_demand=True, limit=count, attributes=attributes)
            else:
                times = sorted(self.length(0, spread) for _ in range(count))
                source = self.add(sk.Arrivals, f"In {n}", times=pd.DataFrame({"time": times, **columns}))
            self.route(source, first)

    def most_of(self, needs):
        """The most that some needs can come to."""
        return needs

    def door_of(self, name):
        """The component whose place one takes on entering this one, and the resources taken with it."""
        part, options = self.parts.get(name), self.options.get(name, {})
        claim = {} if isinstance(part, sk.Release) else options.get("needs") or options.get("resource", {})
        claims = Counter({resource.name: units for resource, units in self.most_of(claim).items()})
        passes = isinstance(part, sk.Assign | sk.Seize | sk.Release) or options.get("capacity") == 0
        if passes or (isinstance(part, sk.Path) and "capacity" not in options):
            door, more = self.door_of(self.routes[name][1][0])
            return door, claims + more
        return name, claims

    def capacity_at(self, name, time):
        """Worked out from the shifts as drawn, overtime included. Infinite for no limit."""
        if name not in self.shifts:
            limit = self.options.get(name, {}).get("capacity")
            return 1 if isinstance(self.parts.get(name), sk.Fork | sk.Unbatch) else limit or float("inf")
        values, period = self.shifts[name]
        key = max(key for key in values if key <= (time % period if period else time))
        overtime = self.drain and time >= self.model.duration and key > 9
        return values[9] if overtime else values[key]

    def run(self):
        """The result, and the DeadlockError if the run ended in one."""
        try:
            return sk.run(self.model, seed=self.seed), None
        except sk.DeadlockError as error:
            return error.result, error
