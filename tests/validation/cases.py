"""Models whose answers are known from queueing theory or from a published study."""

import math
from functools import partial

import numpy as np

import simkit as sk
from models import treatment_centre
from tests.validation.comparison import compare, measure, share

OUT, LINE = sk.Exit("Out"), sk.Queue("Line")
WAIT, TIME_IN_SYSTEM = measure("Line", "mean_time"), measure("System", "mean_time")
LOST = share(measure("System", "lost"), measure("System", "entered"))


def steady(rate, *steps, arrivals=10_000, **options):
    """A model that runs for about so many Poisson `arrivals`, the first twentieth of them as its warm-up."""
    model = sk.Model("Steady state", duration=arrivals / rate, warmup=arrivals / rate / 20)
    source = sk.Arrivals("In", rate=rate, **options)
    if isinstance(steps[0], sk.FirstOpen):
        model.route(source, steps[0])
        model.connect(*steps[1:], OUT)
    else:
        model.connect(source, *steps, OUT)
    return model


def exponential(name, mean, **options):
    return sk.Process(name, time=sk.Exponential(mean=mean), **options)


def erlang_c(form):
    booths = {
        "one Process": exponential("Booths", 10, capacity=3),
        "three Processes": [exponential(f"Booth {n}", 10) for n in range(3)],
        "a Resource": exponential("Booths", 10, capacity=None, needs=sk.Resource("Staff", capacity=3)),
    }
    figures = {"mean wait": (WAIT, 4.444444), "share who wait": (measure("Line", "share_delayed"), 0.444444)}
    return compare(steady(0.2, LINE, booths[form]), figures)


def changing_lanes():
    """No server is idle while anyone waits, so the number present is that of M/M/3."""
    model = sk.Model("Lanes", duration=50_000, warmup=2500)
    lanes = [sk.Queue(f"Lane {n}") for n in range(3)]
    model.route(sk.Arrivals("In", rate=0.2), sk.Shortest(lanes, switch=2))
    for n, lane in enumerate(lanes):
        model.connect(lane, exponential(f"Booth {n}", 10), OUT)
    return compare(model, {"time in system": (TIME_IN_SYSTEM, 14.444444)})


def erlang_b():
    space = sk.Bag("Space", capacity=1, time=sk.Choice({sk.Exponential(mean=8): 0.75, sk.Exponential(mean=3): 0.25}))
    model = steady(0.15, sk.FirstOpen(space, sk.Exit("Away")), space, arrivals=3000)
    return compare(model, {"share turned away": (LOST, 0.503106)})


def erlang_a(rate=3, agents=3, patience=2):
    """The number present is a birth-death chain. Calls take a mean of 1."""
    present = np.arange(1, 200)
    waiting = np.maximum(present - agents, 0)
    weights = np.cumprod(rate / (present - waiting + waiting / patience))
    queue = weights @ waiting / (1 + weights.sum())
    line = sk.Queue("Line", patience=sk.Exponential(mean=patience), renege_to=sk.Exit("Hung up"))
    figures = {"share who give up": (LOST, queue / patience / rate), "mean wait": (WAIT, queue / rate)}
    return compare(steady(rate, line, exponential("Agents", 1, capacity=agents), arrivals=5000), figures)


def pollaczek_khinchine(order):
    """The order of service leaves the mean wait as it is."""
    rate, mean, sd = 0.3, 2, 1.5
    model = steady(rate, sk.Queue("Line", order=order), sk.Process("Desk", time=sk.Lognormal(mean=mean, sd=sd)))
    return compare(model, {"mean wait": (WAIT, rate * (mean**2 + sd**2) / (2 * (1 - rate * mean)))})


def priorities(preempt):
    """Urgent: rate 0.3, exponential with mean 1. Routine: rate 0.2, uniform from 1 to 3."""
    residual = (0.3 * 2 + 0.2 * 13 / 3) / 2
    free_of_urgent, free = 1 - 0.3, 1 - 0.3 - 0.2 * 2
    urgent = 1 / free_of_urgent if preempt else residual / free_of_urgent + 1
    routine = residual / (free_of_urgent * free) + (2 / free_of_urgent if preempt else 2)
    line = sk.Queue("Line", priority=sk.By("kind", {"urgent": 0, "routine": 1}))
    time = sk.By("kind", {"urgent": sk.Exponential(mean=1), "routine": sk.Uniform(1, 3)})
    kinds = {"kind": sk.Choice({"urgent": 0.6, "routine": 0.4})}
    figures = {
        f"time in system, {kind}": (measure("System", "mean_time", kind, by="kind"), expected)
        for kind, expected in (("urgent", urgent), ("routine", routine))
    }
    return compare(steady(0.5, line, sk.Process("Desk", time=time, preempt=preempt), attributes=kinds), figures)


def breakdowns(clock, rate=0.4, life=10, repair=2):
    """Work takes a mean of 1, and every time is exponential. Solves the Markov chain on (present, broken)."""
    most = 150
    rates = np.zeros((most, 2, most, 2))
    for n in range(most):
        rates[n, 1, n, 0] = 1 / repair
        rates[n, 0, n, 1] = 1 / life if n or clock == "calendar" else 0
        if n:
            rates[n, 0, n - 1, 0] = 1
            rates[n - 1, 0, n, 0] = rates[n - 1, 1, n, 1] = rate
    generator = rates.reshape(2 * most, -1)
    balance = (generator - np.diag(generator.sum(axis=1))).T
    balance[-1] = 1
    chance = np.linalg.solve(balance, np.eye(2 * most)[-1]).reshape(most, 2)
    failures = sk.Failures(after=sk.Exponential(mean=life), repair=sk.Exponential(mean=repair), clock=clock)
    figures = {
        "time in system": (TIME_IN_SYSTEM, chance.sum(axis=1) @ np.arange(most) / rate),
        "utilization": (measure("Machine", "utilization"), rate),
        "share of time down": (measure("Machine", "down"), chance[:, 1].sum()),
    }
    return compare(steady(rate, LINE, exponential("Machine", 1, failures=failures), arrivals=6000), figures)


def fork_and_join(load=0.5):
    """Two M/M/1 queues side by side take (12 - load) / 8 times as long as one."""
    fork, join, lines = sk.Fork("Fork"), sk.Join("Join"), [sk.Queue("Line A"), sk.Queue("Line B")]
    model = sk.Model("Fork and join", duration=5000, warmup=200)
    model.connect(sk.Arrivals("In", rate=load), fork, lines)
    for line in lines:
        model.connect(line, exponential(f"After {line.name}", 1), join)
    model.connect(join, OUT)
    return compare(model, {"time in system": (TIME_IN_SYSTEM, (12 - load) / 8 / (1 - load))})


def rising_and_falling_demand():
    """With unlimited servers, the mean number present follows m' = rate - m / mean, from empty."""
    model = sk.Model("Tide", duration=20)
    source = sk.Arrivals("In", rate=sk.Schedule({0: 20, 10: 2}), per=1)
    model.connect(source, exponential("Stay", 5, capacity=None), OUT)
    at_peak = 20 * 5 * (1 - math.exp(-2))
    figures = {
        "present at 10": (lambda result: result.measure("system", every=10)["remaining"][0, 0], at_peak),
        "present at 20": (measure("System", "remaining"), 10 + (at_peak - 10) * math.exp(-2)),
    }
    return compare(model, figures, replications=200)


def ward_in_steady_state(rate=2, stay=10):
    """With unlimited beds the mean number present is rate times stay, and stays so if the ward starts with that."""
    ward = sk.Process("Ward", time=sk.Lognormal(mean=stay, sd=6), capacity=None, initial=rate * stay)
    model = sk.Model("Ward", duration=30)
    model.connect(sk.Arrivals("In", rate=rate), ward, OUT)

    def present(at, result):
        return result.measure("system", every=at)["remaining"][0, 0]

    figures = {f"present at {at}": (partial(present, at), rate * stay) for at in (2, 5, 10, 30)}
    return compare(model, figures, replications=200)


def always_at_work(duration, machines, warmup=0):
    model = sk.Model("Machines", duration=duration, warmup=warmup)
    model.connect(sk.Arrivals("Blanks", on_demand=True), machines, OUT)
    return model


def one_fitter():
    failures = sk.Failures(sk.Exponential(mean=100), sk.Exponential(mean=10), needs=sk.Resource("Fitter"))
    model = always_at_work(50_000, sk.Process("Machines", time=50, capacity=5, failures=failures), warmup=500)
    return compare(model, {"share of time down": (measure("Machines", "down"), 0.127904)})


def machine_shop(count=10, life=300, repair=30):
    """The repairman's other jobs give way at once, so Takács's formula for a fixed repair time holds."""
    repairman = sk.Resource("Repairman")
    failures = sk.Failures(sk.Exponential(mean=life), repair, needs=repairman, priority=-1)
    machines = sk.Process("Machines", time=sk.Normal(mean=10, sd=2), capacity=count, failures=failures)
    model = always_at_work(4 * 7 * 1440, machines)
    other_jobs = sk.Process("Other jobs", time=30, capacity=1, needs=repairman, preempt="resume")
    model.connect(sk.Arrivals("Chores", on_demand=True), other_jobs, OUT)

    load = repair / life
    terms = [math.comb(count - 1, k) * math.prod(math.expm1(n * load) for n in range(1, k + 1)) for k in range(count)]
    repairing = 1 - 1 / (1 + count * load * sum(terms))
    figures = {
        "parts a machine": (share(measure("Machines", "left"), lambda _: count), 3307, 8),
        "share of time down": (measure("Machines", "down"), 1 - repairing / load / count),
        "share of time on other jobs": (measure("Other jobs", "utilization"), 1 - repairing),
    }
    return compare(model, figures)


def reorder_point():
    """The position is 3, 4 or 5 with equal chances, and the level is that less a lead time's Poisson demand."""
    shelf = sk.Stock("Shelf", 5, reorder_at=2, quantity=3, lead_time=2)
    model = steady(1, LINE, sk.Process("Pick", time=0, capacity=None, consumes={shelf: 1}), arrivals=5000)
    figures = {
        "mean level": (measure("Shelf", "mean_count", of="stock"), 2.105216),
        "share served at once": (lambda result: 1 - measure("Line", "share_delayed")(result), 0.827049),
    }
    return compare(model, figures)


def cafe():
    model = sk.Model("Cafe", duration=20_000, warmup=500)
    lines = {name: sk.Queue(f"{name} line") for name in ("Cold", "Hot", "Till")}
    cold = exponential("Cold", 1)
    model.connect(sk.Arrivals("For cold", rate=0.3), lines["Cold"], cold)
    model.route(cold, sk.Choice({lines["Hot"]: 0.3, lines["Till"]: 0.7}))
    model.connect(sk.Arrivals("For hot", rate=0.2), lines["Hot"], exponential("Hot", 2.5, capacity=2), lines["Till"])
    model.connect(lines["Till"], exponential("Till", 2, capacity=2), OUT)
    waits = {"Cold": 0.428571, "Hot": 0.378216, "Till": 0.666667}
    figures = {f"wait, {name.lower()}": (measure(f"{name} line", "mean_time"), wait) for name, wait in waits.items()}
    return compare(model, figures | {"time in system": (TIME_IN_SYSTEM, 5.193175)})


THROUGHPUTS = {
    2: {0: 0.666667, 1: 0.750000, 2: 0.800000, 4: 0.857143},
    3: {0: 0.564103, 1: 0.670466, 2: 0.734017, 4: 0.807486},
}


def serial_line(stations, buffer):
    model, steps = sk.Model("Line", duration=3100, warmup=100), [exponential("Station 1", 1)]
    for n in range(2, stations + 1):
        steps += [sk.Queue(f"Buffer {n}", capacity=buffer), exponential(f"Station {n}", 1)]
    model.connect(sk.Arrivals("Stock", on_demand=True), *steps, OUT)
    figures = {"throughput": (share(measure("System", "left"), lambda _: 3000), THROUGHPUTS[stations][buffer])}
    if (stations, buffer) == (3, 2):
        figures["station 1 blocked"] = measure("Station 1", "blocked"), 0.265983
        figures["station 2 blocked"] = measure("Station 2", "blocked"), 0.138418
    return compare(model, figures)


def published_treatment_centre():
    waits = {
        "Triage": (31.11, 0.54),
        "Registration": (103.76, 0.76),
        "Examination": (25.53, 0.28),
        "Non-trauma cubicle": (134.75, 0.82),
        "Trauma room": (154.39, 2.43),
        "Trauma cubicle": (17.51, 0.40),
    }
    figures = {f"wait, {name.lower()}": (measure(f"{name} queue", "mean_time"), *wait) for name, wait in waits.items()}
    figures |= {
        "arrivals": (measure("System", "entered"), 229.5),
        "finished": (measure("System", "left"), 166.28, 0.26),
        "time in system, trauma": (measure("System", "mean_time", "trauma", by="pathway"), 293.32, 2.39),
        "time in system, others": (measure("System", "mean_time", "non-trauma", by="pathway"), 228.89, 0.75),
    }
    return compare(treatment_centre.build(), figures, replications=1000)


CASES = {
    **{f"M/M/3 as {form}": partial(erlang_c, form) for form in ("one Process", "three Processes", "a Resource")},
    "M/M/3 as lanes that drivers change": changing_lanes,
    "Erlang B": erlang_b,
    "Erlang A": erlang_a,
    **{f"M/G/1, {order}": partial(pollaczek_khinchine, order) for order in ("fifo", "lifo", "random")},
    "Priorities": partial(priorities, None),
    "Preemptive priorities": partial(priorities, "resume"),
    **{f"Breakdowns, {clock} clock": partial(breakdowns, clock) for clock in ("working", "calendar")},
    "Five machines, one fitter": one_fitter,
    "Machine shop": machine_shop,
    "(r, Q) stock": reorder_point,
    "Fork and join": fork_and_join,
    "Changing demand": rising_and_falling_demand,
    "Starting state": ward_in_steady_state,
    "Cafe": cafe,
    **{
        f"{stations} stations, buffers of {buffer}": partial(serial_line, stations, buffer)
        for stations, buffers in THROUGHPUTS.items()
        for buffer in buffers
    },
    "Treatment centre": published_treatment_centre,
}
