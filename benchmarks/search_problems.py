"""Searches whose best answer is known exactly, from a Markov chain or a formula of queueing theory."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy import sparse, stats
from scipy.sparse.linalg import spsolve

import simkit as sk


@dataclass
class Problem:
    build: Callable
    space: dict
    objective: sk.Measure
    true: Callable
    """A candidate's long-run objective. It is infinite if the candidate misses a goal or never settles."""
    best: Callable
    """Gives the best long-run objective."""
    runs: int
    """How many simkit may use. Optuna gets twice as many."""
    goals: list = field(default_factory=list)
    where: Callable | None = None
    maximize: bool = False


def exponential(mean):
    return sk.Exponential(mean=mean)


def erlang_b(servers, load):
    blocked = 1.0
    for count in range(1, servers + 1):
        blocked = load * blocked / (count + load * blocked)
    return blocked


def erlang_c(servers, load):
    blocked = erlang_b(servers, load)
    return blocked / (1 - load / servers * (1 - blocked))


def mean_queue(servers, load):
    return erlang_c(servers, load) * load / (servers - load) if servers > load else math.inf


MEANS = (1, 1.3, 0.8, 1.1)


def line(a, b, c, duration=2000):
    """Four stations, the first never starved, with so many buffer places between them."""
    model = sk.Model("Line", duration=duration + 50, warmup=50)
    steps = [sk.Arrivals("Parts", on_demand=True)]
    for number, (places, mean) in enumerate(zip((0, a, b, c), MEANS, strict=True), 1):
        steps += [sk.Queue(f"Buffer {number}", capacity=places)] if places else []
        steps.append(sk.Process(f"Station {number}", time=exponential(mean)))
    model.connect(*steps, sk.Exit("Out"))
    return model


@cache
def line_throughput(a, b, c):
    """A state counts the parts that each station has finished and the next has not, any that is blocked included."""
    full = (a + 2, b + 2, c + 2)
    states = {state: at for at, state in enumerate(itertools.product(*(range(each + 1) for each in full)))}
    rates, output = sparse.lil_array((len(states), len(states))), np.zeros(len(states))
    for state, at in states.items():
        blocked = [False] * 4
        for station in (2, 1, 0):
            blocked[station] = state[station] == full[station] - blocked[station + 1]
        if any(state[station] > full[station] - blocked[station + 1] for station in range(3)):
            rates[at, at] = 1  # a state that is never reached
            continue
        for station, mean in enumerate(MEANS):
            if not blocked[station] and (station == 0 or state[station - 1]):
                after = tuple(n + (each == station) - (each == station - 1) for each, n in enumerate(state))
                rates[states[after], at] += 1 / mean
                rates[at, at] -= 1 / mean
                output[at] += (station == 3) / mean
    rates[0, :] = 1
    return float(spsolve(rates.tocsr(), np.eye(1, len(states))[0]) @ output)


def buffers():
    splits = [each for each in itertools.product(range(11), repeat=3) if sum(each) <= 10]
    return Problem(
        line,
        dict.fromkeys("abc", range(11)),
        sk.Measure("System", "left"),
        line_throughput,
        lambda: max(line_throughput(*each) for each in splits),
        runs=150,
        where=lambda a, b, c: a + b + c <= 10,
        maximize=True,
    )


def desks(loads, duration):
    """Builds a team for each name, with its own line and so many erlangs of jobs of mean 1."""

    def build(**staff):
        model, out = sk.Model("Desks", duration=duration + 15, warmup=15), sk.Exit("Out")
        for name, load in loads.items():
            team = sk.Process(name, time=exponential(1), capacity=staff[name])
            model.connect(sk.Arrivals(f"{name} jobs", rate=load), sk.Queue(f"{name} line"), team, out)
        return model

    return build


def staffing():
    loads, wages = {"a": 0.8, "b": 1.5, "c": 2.2, "d": 3.1, "e": 4.4}, {"a": 3, "b": 2, "c": 4, "d": 1, "e": 2}

    def cost(name, staff):
        return wages[name] * staff + 5 * mean_queue(staff, loads[name])

    return Problem(
        desks(loads, 60),
        dict.fromkeys(loads, range(1, 13)),
        sk.Cost(wages | {f"{name} line": 5 for name in loads}, per=1),
        lambda **staff: sum(itertools.starmap(cost, staff.items())),
        lambda: sum(min(cost(name, staff) for staff in range(1, 13)) for name in loads),
        runs=300,
    )


def service_levels():
    loads, wages = {"a": 1.6, "b": 3.1, "c": 4.7}, {"a": 3, "b": 2, "c": 1}

    def cost(name, staff):
        load = loads[name]
        met = staff > load and 1 - erlang_c(staff, load) * math.exp(-(staff - load) * 0.25) >= 0.85
        return wages[name] * staff if met else math.inf

    return Problem(
        desks(loads, 100),
        dict.fromkeys(loads, range(1, 16)),
        sk.Cost(wages, per=1),
        lambda **staff: sum(itertools.starmap(cost, staff.items())),
        lambda: sum(min(cost(name, staff) for staff in range(1, 16)) for name in loads),
        runs=200,
        goals=[sk.Measure(f"{name} line", "share_within", within=0.25).at_least(0.85) for name in loads],
    )


def speeds():
    prices = {"a": 1, "b": 4, "c": 9}

    def build(**speed):
        # A Cost prices places, so the price of the speeds is given to it as the units of a Resource.
        power = sk.Resource("Power", capacity=round(100 * sum(prices[name] * each for name, each in speed.items())))
        model, steps = sk.Model("Speeds", duration=320, warmup=20), []
        for name, each in speed.items():
            steps += [sk.Queue(f"{name} line"), sk.Process(name, time=exponential(1 / each), needs=power, capacity=1)]
        model.connect(sk.Arrivals("Jobs", rate=1), *steps, sk.Exit("Out"))
        return model

    return Problem(
        build,
        dict.fromkeys(prices, (1.05, 6.0)),
        sk.Cost({"Power": 0.01, "System": 4}, per=1),
        lambda **speed: sum(prices[name] * each + 4 / (each - 1) for name, each in speed.items()),
        lambda: sum(price + 2 * math.sqrt(4 * price) for price in prices.values()),
        runs=150,
    )


def stock_rules():
    rates, lead_time, holding, waiting, ordering = {"a": 1.0, "b": 2.5}, 3, 1, 9, 20

    def build(**rule):
        model, out = sk.Model("Stock", duration=170, warmup=20), sk.Exit("Out")
        for name, rate in rates.items():
            at, quantity = rule[f"{name}_at"], rule[f"{name}_lot"]
            stock = sk.Stock(name, at + quantity, reorder_at=at, quantity=quantity, lead_time=lead_time)
            pick = sk.Process(f"Pick {name}", time=0, consumes={stock: 1})
            model.connect(sk.Arrivals(f"Orders {name}", rate=rate), sk.Queue(f"Backlog {name}"), pick, out)
        return model

    def cost(rate, at, quantity):
        """The position is uniform above the reorder point, and the level is that less a lead time's demand."""
        demand = np.arange(100)
        level = np.arange(at + 1, at + quantity + 1)[:, None] - demand
        charge = np.where(level > 0, holding * level, -waiting * level) @ stats.poisson.pmf(demand, rate * lead_time)
        return charge.mean() + ordering * rate / quantity

    points, lots = range(25), range(1, 26)
    return Problem(
        build,
        {"a_at": points, "a_lot": lots, "b_at": points, "b_lot": lots},
        sk.Cost(dict.fromkeys(rates, holding) | {"Backlog *": waiting}, per=1, each=dict.fromkeys(rates, ordering)),
        lambda **rule: sum(cost(rate, rule[f"{name}_at"], rule[f"{name}_lot"]) for name, rate in rates.items()),
        lambda: sum(min(cost(rate, at, lot) for at in points for lot in lots) for rate in rates.values()),
        runs=300,
    )


def wards():
    loads, worth, beds = {"a": 2, "b": 4, "c": 6, "d": 9}, {"a": 5, "b": 1, "c": 3, "d": 1}, range(1, 19)

    def build(**size):
        model, out = sk.Model("Wards", duration=45, warmup=5), sk.Exit("Home")
        for name, load in loads.items():
            ward = sk.Process(name, time=sk.Gamma(mean=1, sd=0.7), capacity=size[name])
            away = sk.Exit(f"Refused {name}", lost=True)
            model.route(sk.Arrivals(f"Patients {name}", rate=load), sk.FirstOpen(ward, away))
            model.connect(ward, out)
        return model

    def loss(**size):
        return sum(worth[name] * load * erlang_b(size[name], load) for name, load in loads.items())

    splits = [(*each, 24 - sum(each)) for each in itertools.product(beds, repeat=3) if 24 - sum(each) in beds]
    least = min(loss(**dict(zip(loads, each, strict=True))) for each in splits)
    return Problem(
        build,
        dict.fromkeys(loads, beds),
        sk.Cost({}, per=1, each={f"Refused {name}": each for name, each in worth.items()}),
        loss,
        lambda: least,
        runs=200,
        where=lambda **size: sum(size.values()) <= 24,
    )


PROBLEMS = {
    "buffers": buffers,
    "staffing": staffing,
    "service-levels": service_levels,
    "speeds": speeds,
    "stock-rules": stock_rules,
    "wards": wards,
}
