"""Random models with every feature, full of ties, and with no chance in them unless it is asked for."""

import random
from collections import Counter

import pandas as pd

import simkit as sk
from tests.properties.random_models import DURATION, FEATURES, GAVE_UP, OUT, SENT_AWAY, RandomModel

NEW_FEATURES = (
    *("after", "passing", "sort_by", "side_rules", "switch", "initial", "steps", "wrap_up", "tables", "crews", "stops"),
    *("drawn_needs", "teams", "parts", "stock", "copies", "sizes", "conveyor", "vehicles", "transport", "work"),
    *("at_once", "fallback", "entry"),
)
ALL_FEATURES = FEATURES + NEW_FEATURES
IMPLIED = {
    **{"side_rules": {"patience", "when_closed"}, "when_closed": {"shifts"}, "pause": {"shifts"}, "copies": {"fork"}},
    **{"tables": {"changeover"}, "crews": {"failures"}, "stops": {"failures"}, "sizes": {"batch"}},
    **{"drawn_needs": {"needs"}, "teams": {"needs"}, "switch": {"parallel"}, "after": {"parallel"}},
}
PLACES = "XYZ"
TRAVEL = {("X", "Y"): 1, ("Y", "Z"): 1, ("X", "Z"): 2, ("Z", "X"): 3}


def features_of(seed):
    """One feature alone, a few, or many."""
    rng = random.Random(f"features {seed}")
    if seed % 5 == 0:
        chosen = {ALL_FEATURES[seed // 5 % len(ALL_FEATURES)]}
    else:
        chosen = set(rng.sample(ALL_FEATURES, rng.choice([4, 8, 8, 14, 14, 25])))
    return chosen.union(*(IMPLIED.get(each, ()) for each in chosen))


class Factory(RandomModel):
    """With `chance`, it may also have random orders and a Choice of routes."""

    def __init__(self, seed, *, features=None, chance=False, **options):
        self.chance, self.stocks, self.stores, self.fleet, self.starts = chance, [], [], None, []
        features = features_of(seed) if features is None else features
        super().__init__(seed, features=features, without=set(FEATURES) - set(features), **options)

    def length(self, low=0, high=5):
        return self.time(self.rng.randint(low, high) if self.whole_times else self.rng.randint(2 * low, 2 * high) / 2)

    def lengths(self, low=0, high=3):
        return self.rng.choice([self.length(low, high), sk.Cycle([self.length(low, high) for _ in range(3)])])

    def amount(self, least, most):
        """A whole number that may be drawn."""
        some = [self.rng.randint(least, most) for _ in "abc"]
        return self.rng.choice([sk.Cycle(some), sk.By("kind", dict(zip("ab", some, strict=False))), max(1, some[0])])

    def route(self, component, *targets, rule=None):
        if rule is sk.Choice and not self.chance:
            targets, rule = (targets[0], targets[1], targets[0]), sk.Cycle
        super().route(component, *targets, rule=rule)

    # Needs.

    def needs(self, may_travel=False, for_entity=True):
        rng, claim = self.rng, self.claim()
        if self.has("teams"):
            team, most = sk.FirstOpen(*rng.sample(list(self.resources), 2)), min(2, max(self.resources.values()))
            claim = {team: 1} if rng.random() < 0.6 else rng.choice([{team: most}, {team: 1, next(iter(claim)): 1}])
        elif for_entity and self.has("drawn_needs"):
            if rng.random() < 0.5:
                return sk.By("kind", {"a": claim, "b": rng.choice([None, self.claim()])})
            claim = {each: self.amount(0, units) for each, units in claim.items()}
        if may_travel and self.has("vehicles", 0.7):
            claim = rng.choice([{}, claim]) | {self.vehicles(): 1}
        return claim

    def most_of(self, needs):
        is_fixed = isinstance(needs, dict) and all(
            each in self.resources and type(n) is int for each, n in needs.items()
        )
        return needs if is_fixed else self.resources

    def vehicles(self):
        if self.fleet is None:
            travel = {pair: self.time(time) for pair, time in TRAVEL.items()}
            capacity = self.capacity("Fleet", self.rng.randint(1, 3))
            self.fleet = self.add(sk.Resource, "Fleet", capacity=capacity, home="X", travel=travel)
        return self.fleet

    # Components.

    def add(self, kind, name=None, **options):
        rng = self.rng
        if kind is sk.Batch and self.has("sizes", 0.8):
            options |= {"size": self.amount(1, 3), "capacity": rng.choice([None, 3, 4])}
        if kind is sk.Fork and self.has("copies", 0.8):
            options["copies"] = self.amount(1, 2)
        if kind is sk.Assign and self.has("drawn_needs"):
            options["attributes"] = {"kind": sk.Cycle(rng.choices("ab", k=3))}
        return super().add(kind, name, **options)

    def add_limited(self, kind, most, **options):
        name = self.name(kind)
        capacity = self.capacity(name, most)
        room = self.shifts[name][0][0] if name in self.shifts else most or 3
        is_simple = not any(options.get(each) for each in ("work", "consumes", "needs", "at"))
        may_start = kind is not sk.Path and is_simple and not isinstance(options.get("time"), list)
        kinds = Counter(map(type, self.parts.values()))
        if may_start and room and not self.held and kinds[sk.Seize] == kinds[sk.Release] and self.has("initial"):
            count = self.rng.randint(1, room)
            timing = {each: [self.length(0, 3) for _ in range(count)] for each in ("elapsed", "time_left")}
            timing = {"elapsed": timing["elapsed"]} if kind is sk.Queue else timing
            options["initial"] = pd.DataFrame(timing | self.attributes(count))
        return self.add(kind, capacity=capacity, **options)

    def attributes(self, count):
        columns = {f"t{n}": [self.length() for _ in range(count)] for n in range(4)}
        return columns | {"kind": self.rng.choices("ab", k=count), "rank": self.rng.choices([-1, 0, 1, 2], k=count)}

    def column(self):
        return self.lengths(0, 5) if self.rng.random() < 0.2 else sk.Attribute(f"t{self.rng.randrange(4)}")

    def side_route(self, exit):
        if not self.has("side_rules"):
            return exit
        if self.rng.random() < 0.4:
            desk = self.add(sk.Process, time=self.column(), capacity=None if exit is GAVE_UP else 1)
            return sk.RoundRobin(self.chain(desk, OUT)[0], exit)
        return self.rng.choice([sk.Cycle([exit, OUT]), sk.By("kind", {"a": exit, "b": OUT})])

    def queue(self, may_escape, is_lane=False):
        rng, options = self.rng, {}
        if self.has("priority", 0.8) or self.has("preempt", 0.9):
            options["priority"] = sk.Attribute("rank")
        if self.has("order") and not is_lane:
            options["order"] = rng.choice(["lifo", "random" if self.chance else "lifo"])
        if self.has("passing") and not is_lane:
            options["in_order"] = False
        if self.has("sort_by") and not is_lane:
            options["sort_by"] = rng.choice([self.column(), shortest_first])
        if may_escape and self.has("patience"):
            options |= {"patience": self.column(), "renege_to": self.side_route(GAVE_UP)}
        if may_escape and self.has("when_closed"):
            is_simple = rng.random() < 0.5
            options["when_closed"] = self.side_route(SENT_AWAY) if is_simple else self.chain(self.process(), OUT)[0]
        return self.add_limited(sk.Queue, rng.choice([None, None, 1, 2, 3]), **options)

    def process(self):
        rng, options = self.rng, self.work()
        if self.has("needs", 0.7) or self.has("vehicles", 0.4):
            options["needs"] = self.needs(True)
        if self.has("preempt"):
            options["preempt"] = rng.choice(["resume", "resume" if "work" in options else "restart"])
        elif self.has("in_order"):
            options["in_order"] = True
        if self.has("pause"):
            options["at_closing"] = "pause"
        if self.has("failures"):
            options["failures"] = [self.failures() for _ in range(rng.randint(1, 2) if self.has("stops") else 1)]
        if self.has("changeover"):
            table = {("a", "b"): self.length(0, 2), ("b", "a"): self.length(1, 2)}
            time, needs = table if self.has("tables") else self.lengths(0, 2), self.has("crews") and self.needs(True)
            options["changeover"] = sk.Changeover("kind", time=time, needs=needs or None)
        if "vehicles" in self.features:
            options["at"] = rng.choice(PLACES)
        most = rng.choice([1, 1, 2, 3, 3 if "failures" in options else None])
        return self.add_limited(sk.Process, most, **options, **self.materials())

    def work(self):
        rng, options = self.rng, {"time": self.column()}
        if self.has("steps"):
            options["time"] = [self.step(f"Step {n}") for n in range(rng.randint(1, 3))]
        elif self.has("work"):
            options = {"work": rng.choice([two_spells, one_spell])}
        if self.has("wrap_up"):
            options["wrap_up"] = self.step("Tidy")
        return options

    def step(self, name):
        return sk.Step(name, self.lengths(), needs=self.needs(True) if self.rng.random() < 0.5 else None)

    def failures(self):
        rng, options = self.rng, {"clock": self.rng.choice(["working", "calendar"])}
        after, repair = (self.time(each) for each in rng.choice([(3, 2), (6, 1), (4, 3)]))
        if self.has("stops"):
            options["planned"] = rng.random() < 0.6
            if rng.random() < 0.4:
                options["clock"], after = "count", sk.Cycle([rng.randint(1, 3) for _ in "ab"])
        if self.has("crews", 0.8):
            options |= {"needs": self.needs(True, False), "priority": rng.choice([-2, 0, 1])}
        return sk.Failures(after, repair, **options)

    def materials(self):
        """What a Process consumes and produces."""
        rng, options = self.rng, {"consumes": {}, "produces": {}}
        if self.has("stock"):
            stock = rng.choice(self.stocks) if self.stocks and rng.random() < 0.6 else self.stock()
            options[rng.choice(["consumes", "consumes", "produces"])][stock] = rng.choice([self.amount(0, 3), 1.5])
        if self.has("parts", 0.5):
            is_old = bool(self.stores) and rng.random() < 0.6
            store = rng.choice(self.stores) if is_old else self.store()
            options[rng.choice(["consumes", "produces"]) if is_old else "consumes"][store] = self.amount(0, 2)
        if self.has("parts", 0.2):
            line = self.add_limited(sk.Queue, rng.choice([None, 1, 2]))
            self.chain(line, self.add(sk.Process, time=self.column()), OUT)
            options["produces"][line] = self.amount(0, 3)
        return {name: amounts for name, amounts in options.items() if amounts}

    def stock(self):
        rng = self.rng
        rule = rng.choice([{"up_to": 5}, {"quantity": rng.choice([1, 2.5, 4])}])
        rule |= rng.choice([{"reorder_at": rng.randint(0, 2)}] * 2 + [{"reorder_at": 2, "review": self.length(2, 4)}])
        rule = rng.choice([rule, rule, rule, {"up_to": 4, "review": self.length(2, 4)}]) | {"lead_time": self.lengths()}
        rule = rng.choice([rule, rule, rule, {}])
        self.stocks.append(self.add(sk.Stock, initial=rng.randint(0, 5), capacity=rng.choice([None, 5, 6]), **rule))
        return self.stocks[-1]

    def store(self):
        rng, options = self.rng, {}
        if self.has("patience", 0.3):
            options = {"patience": self.column(), "renege_to": GAVE_UP}
        if self.has("order"):
            options["order"] = "lifo"
        self.stores.append(store := self.add(sk.Queue, capacity=rng.choice([None, 2, 3]), **options))
        self.starts.append(store)
        if rng.random() < 0.4:
            self.chain(store, self.add(sk.Process, time=self.column()), OUT)
        return store

    def carrier(self):
        rng = self.rng
        if self.has("transport", 0.5):
            origin, destination = (
                rng.choice([rng.choice(PLACES), sk.By("kind", {"a": "X", "b": "Z"}), sk.Cycle([*"YZX"])]) for _ in "ab"
            )
            needs = {self.vehicles(): 1} | (self.claim() if self.has("needs", 0.3) else {})
            times = {"load": self.lengths(0, 1), "unload": self.lengths(0, 1)}
            return self.add(sk.Transport, needs=needs, origin=origin, destination=destination, **times)
        spacing = rng.randint(1, 2)
        length, speed = rng.randint(spacing, 5), rng.choice([1, 2]) / self.scale
        return self.add(sk.Conveyor, length=length, speed=speed, spacing=spacing, accumulating=rng.random() < 0.5)

    # The flow.

    held = 0
    """How many Seizes and Forks the stage that is being made lies within."""

    def stage(self, depth, may_escape=True):
        rng = self.rng
        self.held += bool(depth)
        if self.has("transport", 0.3) or self.has("conveyor", 0.4):
            line = self.queue(may_escape) if depth or rng.random() < 0.7 else self.process()
            lot = self.has("bag", 0.3) and self.add_limited(sk.Bag, 2, time=self.column())
            carriers = [self.carrier() for _ in range(rng.choice([1, 1, 2]))]
            stage = self.chain(line, lot, *carriers, rng.random() < 0.7 and self.process())
        elif self.has("switch", 0.5) or self.has("after", 0.5) or (may_escape and self.has("fallback", 0.4)):
            stage = self.side_by_side(may_escape)
        else:
            self.held += "seize" in self.features
            stage = super().stage(depth, may_escape)
            self.held -= "seize" in self.features
        self.held -= bool(depth)
        return stage

    def side_by_side(self, may_escape):
        rng, line, after = self.rng, self.queue(may_escape), self.queue(may_escape)
        switches = self.has("switch", 0.8)
        firsts = []
        for _ in range(rng.randint(2, 3)):
            lane = switches and self.queue(may_escape, is_lane=True)
            walk = self.has("paths") and self.add(sk.Path, time=self.length(0, 2))
            firsts.append(self.chain(lane, walk, self.process(), after)[0])
        if switches:
            rule = sk.Shortest(firsts, switch=rng.randint(2, 3))
        elif self.has("after", 0.9):
            later = [sk.After(self.lengths(), each) for each in firsts[1:]]
            rule = sk.FirstOpen(firsts[0], *rng.choice([later, [sk.After(self.column(), sk.RoundRobin(firsts[1:]))]]))
        elif may_escape and self.has("fallback", 0.7):
            rule = sk.FirstOpen(*firsts, sk.Exit(f"Full {len(self.parts)}", lost=True))
        else:
            rule = sk.By("kind", {"a": firsts[0], "b": sk.RoundRobin(firsts[1:])})
        self.model.route(line, rule)
        return line, after

    def link_stages(self, stages):
        rng, firsts = self.rng, [*(first for first, _ in stages), OUT]
        self.firsts = firsts
        self.join_stages(stages, firsts)
        for n, first in enumerate([firsts[0], *rng.sample(firsts[:-1], rng.randint(0, 1)), *self.starts]):
            count, spread = rng.randint(2, 12), rng.choice([4, 12, DURATION - 1])
            columns = self.attributes(count)
            if self.has("on_demand"):
                attributes = {name: sk.Cycle(values) for name, values in columns.items()}
                source = self.add(sk.Arrivals, f"In {n}", on_demand=True, limit=count, attributes=attributes)
            else:
                times = pd.DataFrame({"time": sorted(self.length(0, spread) for _ in range(count)), **columns})
                at_once = sk.Cycle([2, 1, 1]) if self.has("at_once") else 1
                source = self.add(sk.Arrivals, f"In {n}", times=times, at_once=at_once)
            self.chain(source, self.has("entry") and self.add(sk.Entry), first)


def shortest_first(entity, sim):
    return entity["t0"], entity["kind"]


def one_spell(entity, sim):
    yield sim.env.timeout(entity["t1"])


def two_spells(entity, sim):
    yield sim.env.timeout(entity["t2"])
    yield sim.env.timeout(entity["t0"])
