"""What the hand-written SimPy models share: a record of each visit, a summary, and the usual idioms."""

import itertools
import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import simpy

import simkit as sk


def summarize(visits, places, span, warmup=0):
    """Counts, times and utilization of each component, from (entity, component, entered, left) records."""
    table = pd.DataFrame(visits, columns=["entity", "component", "entered", "left"])
    if warmup:
        table = table[table["left"] >= warmup]
    times = (table["left"] - table["entered"]).groupby(table["component"])
    summary = times.agg(left="count", mean_time="mean", max_time="max", total="sum")
    summary[["p50_time", "p90_time", "p95_time"]] = times.quantile([0.5, 0.9, 0.95]).unstack().to_numpy()
    summary["utilization"] = summary["total"] / (pd.Series(places, dtype=float) * (span - warmup))
    return summary


class Twin:
    """One run of a hand-written model."""

    def __init__(self, seed):
        self.env, self.rng = simpy.Environment(), random.Random(seed)
        self.visits, self.places = [], {}

    def station(self, name, places=1, kind=simpy.Resource, line=None):
        resource = kind(self.env, places)
        resource.name, resource.line = name, line or f"{name} queue"
        self.places[name] = places
        return resource

    def record(self, entity, component, entered):
        now = self.env.now
        self.visits.append((entity, component, entered, now))
        return now

    def serve(self, entity, station, time, **priority):
        """Wait for a place, then work."""
        env = self.env
        arrived = env.now
        with station.request(**priority) as turn:
            yield turn
            began = env.now
            self.visits.append((entity, station.line, arrived, began))
            yield env.timeout(time)
            self.visits.append((entity, station.name, began, env.now))

    def visit(self, entity, station, work):
        """Wait for a place, then go through `work`, a generator."""
        arrived = self.env.now
        with station.request() as turn:
            yield turn
            began = self.record(entity, station.line, arrived)
            yield from work
            self.record(entity, station.name, began)

    def arrivals(self, life, rate):
        def source(env, gap):
            for entity in itertools.count():
                yield env.timeout(gap(rate))
                env.process(life(entity))

        self.env.process(source(self.env, self.rng.expovariate))

    def varying_arrivals(self, life, rates, every, until=math.inf):
        """Poisson arrivals by thinning, at rates that each last `every` and then repeat."""

        def source(env, rng, peak):
            entities = itertools.count()
            while True:
                yield env.timeout(rng.expovariate(peak))
                if env.now >= until:
                    return
                if rng.random() * peak < rates[int(env.now // every) % len(rates)]:
                    env.process(life(next(entities)))

        self.env.process(source(self.env, self.rng, max(rates)))

    def shifts(self, resource, levels, every, repeat=True):
        """SimPy has no public way to change a capacity; this is the usual one."""

        def roster():
            for level in itertools.cycle(levels) if repeat else levels:
                resource._capacity = level
                for _ in range(level):
                    resource._trigger_put(None)
                yield self.env.timeout(every)

        self.env.process(roster())

    def pick(self, shares):
        return self.rng.choices(list(shares), shares.values())[0]

    def gamma(self, mean, sd):
        return self.rng.gammavariate((mean / sd) ** 2, sd * sd / mean)

    def lognormal(self, mean, sd):
        variance = math.log(1 + (sd / mean) ** 2)
        return self.rng.lognormvariate(math.log(mean) - variance / 2, math.sqrt(variance))

    def run(self, until, warmup=0):
        self.env.run(until)
        return summarize(self.visits, self.places, self.env.now, warmup)


@dataclass(frozen=True)
class Case:
    """One model, written in simkit, in SimPy and perhaps in Ciw, and the durations of its short and long runs."""

    model: Callable[[float], sk.Model]
    simpy: Callable[[Twin, float], pd.DataFrame]
    ciw: Callable[[float, int], pd.DataFrame] | None = None
    short: float = 300
    long: float | None = 15_000

    def by_simkit(self, duration, seed):
        return sk.run(self.model(duration), seed=seed, progress=False).summary()

    def by_simpy(self, duration, seed):
        return self.simpy(Twin(seed), duration)
