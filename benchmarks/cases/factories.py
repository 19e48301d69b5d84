"""The features of machines, parts and stock, each on the smallest model that uses it. One entity arrives a minute."""

import itertools
from functools import partial

import simpy

import simkit as sk

from . import features
from .features import MIX, chain, desk

CASES = {}
twin_of = partial(features.twin_of, cases=CASES)
SIZES = {1: 0.5, 2: 0.3, 3: 0.2}
SETUPS = {("a", "b"): 0.2, ("a", "c"): 0.5, ("b", "a"): 0.3, ("b", "c"): 0.1, ("c", "a"): 0.8, ("c", "b"): 0.4}


def steps_model(duration):
    operator = sk.Resource("Operator")
    load, unload = (sk.Step(name, sk.Uniform(0.1, 0.5), needs=operator) for name in ("Load", "Unload"))
    return chain(duration, *desk(time=[load, sk.Step("Run", sk.Exponential(mean=2)), unload], capacity=4))


@twin_of("steps", steps_model)
def steps(twin, env, rng):
    machines, operator = twin.station("Desk", 4), simpy.Resource(env)

    def handle():
        with operator.request() as turn:
            yield turn
            yield env.timeout(rng.uniform(0.1, 0.5))

    def work():
        yield from handle()
        yield env.timeout(rng.expovariate(1 / 2))
        yield from handle()

    return lambda entity: twin.visit(entity, machines, work())


def serve_and_then(twin, entity, station, mean, afterwards):
    """The place stays taken for `afterwards()` more, if that is not 0, once the entity has left."""
    env, arrived = twin.env, twin.env.now
    with station.request() as turn:
        yield turn
        began = twin.record(entity, station.line, arrived)
        yield env.timeout(twin.rng.expovariate(1 / mean))
        twin.record(entity, station.name, began)
        if time := afterwards():
            yield env.timeout(time)


@twin_of("wrap-up", lambda duration: chain(duration, *desk(mean=1.8, capacity=3, wrap_up=sk.Uniform(0.2, 0.8))))
def wrap_up(twin, env, rng):
    agents = twin.station("Desk", 3)
    return lambda entity: serve_and_then(twin, entity, agents, 1.8, partial(rng.uniform, 0.2, 0.8))


def changeover_model(duration):
    return chain(duration, *desk(mean=0.5, changeover=sk.Changeover("kind", SETUPS)), kinds=True)


@twin_of("changeovers", changeover_model)
def changeovers(twin, env, rng):
    """One machine takes the jobs in the order in which they come, so the changeover is known on arrival."""
    machine, last = twin.station("Desk"), None

    def life(entity):
        nonlocal last
        before, last = last, twin.pick(MIX)
        return twin.serve(entity, machine, SETUPS.get((before, last), 0) + rng.expovariate(1 / 0.5))

    return life


def crews_model(duration):
    breakdowns = sk.Failures(sk.Exponential(mean=10), sk.Exponential(mean=2), needs=sk.Resource("Fitter"))
    return chain(duration, *desk(mean=2, capacity=4, failures=breakdowns))


@twin_of("crews", crews_model)
def crews(twin, env, rng):
    machines, fitter = twin.station("Desk", 4), simpy.Resource(env)

    def work(left):
        while (to_failure := rng.expovariate(1 / 10)) < left:
            yield env.timeout(to_failure)
            left -= to_failure
            with fitter.request() as turn:
                yield turn
                yield env.timeout(rng.expovariate(1 / 2))
        yield env.timeout(left)

    return lambda entity: twin.visit(entity, machines, work(rng.expovariate(1 / 2)))


def maintenance_model(duration):
    service = sk.Failures(10, sk.Uniform(1, 3), clock="count", planned=True)
    return chain(duration, *desk(mean=0.5, failures=service))


@twin_of("maintenance", maintenance_model)
def maintenance(twin, env, rng):
    machine, jobs = twin.station("Desk"), itertools.count(1)

    def service():
        return 0 if next(jobs) % 10 else rng.uniform(1, 3)

    return lambda entity: serve_and_then(twin, entity, machine, 0.5, service)


def drawn_needs_model(duration):
    cranes = sk.Resource("Cranes", capacity=4)
    return chain(duration, *desk(mean=1.4, capacity=None, needs={cranes: sk.Choice(SIZES)}))


@twin_of("drawn-needs", drawn_needs_model)
def drawn_needs(twin, env, rng):
    cranes = simpy.Container(env, 4, init=4)

    def life(entity):
        arrived, gangs = env.now, twin.pick(SIZES)
        yield cranes.get(gangs)
        began = twin.record(entity, "Desk queue", arrived)
        yield env.timeout(rng.expovariate(1 / 1.4))
        cranes.put(gangs)
        twin.record(entity, "Desk", began)

    return life


def either_model(duration):
    anyone = sk.FirstOpen(*map(sk.Resource, ("Ann", "Bob", "Cy")))
    return chain(duration, *desk(mean=2.2, capacity=None, needs=anyone))


@twin_of("first-open-needs", either_model)
def either(twin, env, rng):
    free = simpy.PriorityStore(env)
    free.items += ["Ann", "Bob", "Cy"]

    def life(entity):
        arrived = env.now
        person = yield free.get()
        began = twin.record(entity, "Desk queue", arrived)
        yield env.timeout(rng.expovariate(1 / 2.2))
        free.put(person)
        twin.record(entity, "Desk", began)

    return life


def assembly_model(duration):
    wheels = sk.Queue("Wheels", capacity=6)
    model = chain(duration, *desk(mean=0.6, consumes={wheels: 2}))
    model.connect(sk.Arrivals("Rims", on_demand=True), desk("Spoke", 0.35)[1], wheels)
    return model


@twin_of("assembly", assembly_model)
def assembly(twin, env, rng):
    bench, wheels = twin.station("Desk"), simpy.Store(env, 6)

    def make_wheels():
        for number in itertools.count(-1, -1):
            began, wheel = env.now, [number, None]
            yield env.timeout(rng.expovariate(1 / 0.35))
            yield wheels.put(wheel)
            wheel[1] = twin.record(number, "Spoke", began)

    def life(entity):
        arrived = env.now
        with bench.request() as turn:
            yield turn
            for number, stored in (yield wheels.get()), (yield wheels.get()):
                twin.record(number, "Wheels", stored)
            began = twin.record(entity, "Desk queue", arrived)
            yield env.timeout(rng.expovariate(1 / 0.6))
            twin.record(entity, "Desk", began)

    env.process(make_wheels())
    return life


def splitting_model(duration):
    yard, crane = desk("Crane", 0.4)
    model = chain(duration, *desk(produces={yard: sk.Choice(SIZES)}))
    model.connect(yard, crane, sk.Exit("Inland"))
    return model


@twin_of("splitting", splitting_model)
def splitting(twin, env, rng):
    berth, crane, boxes = twin.station("Desk"), twin.station("Crane"), itertools.count(-1, -1)

    def life(entity):
        yield from twin.serve(entity, berth, rng.expovariate(1 / 0.7))
        for _ in range(twin.pick(SIZES)):
            env.process(twin.serve(next(boxes), crane, rng.expovariate(1 / 0.4)))

    return life


def copies_model(duration):
    fork = sk.Fork("Order", copies=sk.Choice(SIZES))
    return chain(duration, fork, *desk(mean=0.8, capacity=2), sk.Join("Complete"), *desk("Pack"))


@twin_of("copies", copies_model)
def copies(twin, env, rng):
    makers, packer = twin.station("Desk", 2), twin.station("Pack")

    def life(entity):
        items = [twin.serve(entity, makers, rng.expovariate(1 / 0.8)) for _ in range(twin.pick(SIZES))]
        yield env.all_of([env.process(item) for item in items])
        yield from twin.serve(entity, packer, rng.expovariate(1 / 0.7))

    return life


def stock_model(duration):
    shelf = sk.Stock("Shelf", 30, reorder_at=10, up_to=30, lead_time=sk.Uniform(4, 12))
    return chain(duration, *desk(capacity=None, consumes={shelf: sk.Choice(SIZES)}))


@twin_of("stock", stock_model)
def stock(twin, env, rng):
    shelf, position = simpy.Container(env, init=30), 30

    def deliver(amount):
        yield env.timeout(rng.uniform(4, 12))
        yield shelf.put(amount)

    def life(entity):
        nonlocal position
        arrived, amount = env.now, twin.pick(SIZES)
        position -= amount
        if position <= 10:
            env.process(deliver(30 - position))
            position = 30
        yield shelf.get(amount)
        began = twin.record(entity, "Desk queue", arrived)
        yield env.timeout(rng.expovariate(1 / 0.7))
        twin.record(entity, "Desk", began)

    return life
