"""Conveyors, vehicles and staff who walk, each on the smallest model that uses it. One entity arrives a minute."""

from functools import partial
from itertools import combinations

import simpy

import simkit as sk

from . import features
from .features import chain, desk

CASES = {}
twin_of = partial(features.twin_of, cases=CASES)
LOADS, HEADWAY = 6, 0.3
"""How many a belt holds, and the time in which it moves one spacing."""
SITES = {"A": 0.0, "B": 0.5, "C": 1.2, "D": 2.0}
"""The minutes along an aisle at which each location lies."""


def belt_model(accumulating, duration, loads=LOADS):
    belt = sk.Conveyor("Belt", length=loads, speed=1 / HEADWAY, spacing=1, accumulating=accumulating)
    return chain(duration, sk.Queue("Infeed"), belt, desk(mean=0.6)[1])


def belt_by_hand(twin, move, get_off):
    """`move(time)` rides the belt for so much of its running time, and `get_off()` returns a place at the desk."""
    env, infeed, spaces = twin.env, simpy.Resource(twin.env), twin.station("Belt", LOADS)

    def life(entity):
        arrived = env.now
        with spaces.request() as space:
            yield space
            with infeed.request() as turn:
                yield turn
                got_on = twin.record(entity, "Infeed", arrived)
                yield from move(HEADWAY)
            yield from move((LOADS - 1) * HEADWAY)
            place = yield from get_off()
        with place:
            began = twin.record(entity, "Belt", got_on)
            yield env.timeout(twin.rng.expovariate(1 / 0.6))
            twin.record(entity, "Desk", began)

    return life


@twin_of("conveyor", partial(belt_model, True))
def accumulating(twin, env, rng):
    station, far_end, closed_up = twin.station("Desk"), simpy.Resource(env), 0

    def move(time):
        yield env.timeout(time)

    def get_off():
        nonlocal closed_up
        with far_end.request() as first:
            yield first
            if closed_up > env.now:
                yield env.timeout(closed_up - env.now)
            place = station.request()
            yield place
            closed_up = env.now + HEADWAY
        return place

    return belt_by_hand(twin, move, get_off)


@twin_of("fixed-conveyor", partial(belt_model, False))
def stopping(twin, env, rng):
    """A ride is put off by as long as the belt has stood still since it began."""
    station, stood, stopped_at, restart = twin.station("Desk"), 0, None, None

    def running_time():
        return (stopped_at if restart else env.now) - stood

    def move(time):
        end = running_time() + time
        while (left := end - running_time()) > 1e-9:
            yield restart or env.timeout(left)

    def get_off():
        nonlocal stood, stopped_at, restart
        place = station.request()
        if not place.triggered:
            stopped_at, restart = env.now, env.event()
            yield place
            restart.succeed()
            stood, restart = stood + env.now - stopped_at, None
        return place

    return belt_by_hand(twin, move, get_off)


def distance(origin, destination):
    return abs(SITES[origin] - SITES[destination])


def fleet(size, slowness=1):
    travel = {pair: slowness * distance(*pair) for pair in combinations(SITES, 2)}
    return sk.Resource("Fleet", size, home="A", travel=travel)


class Fleet:
    """A Resource, and where each of its free units is."""

    def __init__(self, env, size):
        self.env, self.units, self.free = env, simpy.Resource(env, size), dict.fromkeys(range(size), "A")

    def call(self, to):
        """Wait until the nearest free unit has come, and return its request and its number."""
        turn = self.units.request()
        yield turn
        unit = min(self.free, key=lambda each: (distance(self.free[each], to), each))
        if time := distance(self.free.pop(unit), to):
            yield self.env.timeout(time)
        return turn, unit

    def leave(self, turn, unit, at):
        self.free[unit] = at
        self.units.release(turn)


def transport_model(duration, size=4):
    """A larger fleet has slower vehicles, so that it is as busy."""
    origin, destination = sk.Choice({"A": 1, "C": 1}), sk.Choice({"B": 1, "D": 1})
    vehicles, slowness = fleet(size, size / 4), size / 4
    times = {"load": 0.4 * slowness, "unload": 0.3 * slowness}
    carry = sk.Transport("Carry", needs=vehicles, origin=origin, destination=destination, **times)
    return chain(duration, sk.Queue("Dock"), carry)


@twin_of("transport", transport_model)
def transport(twin, env, rng):
    vehicles = Fleet(env, 4)

    def life(entity):
        arrived, origin, destination = env.now, rng.choice("AC"), rng.choice("BD")
        vehicle = yield from vehicles.call(origin)
        began = twin.record(entity, "Dock", arrived)
        yield env.timeout(0.4 + distance(origin, destination) + 0.3)
        vehicles.leave(*vehicle, destination)
        twin.record(entity, "Carry", began)

    return life


def walking_model(duration):
    model, out, operators = sk.Model("Cell", duration=duration), sk.Exit("Out"), fleet(2)
    work = [sk.Step("Load", sk.Uniform(0.2, 0.8), needs=operators), sk.Step("Run", sk.Exponential(mean=1.5))]
    pairs = [desk(site, time=work, at=site) for site in SITES]
    for pair in pairs:
        model.connect(*pair, out)
    model.route(sk.Arrivals("In", rate=1), sk.Choice({line: 1 for line, _ in pairs}))
    return model


@twin_of("walking", walking_model)
def walking(twin, env, rng):
    machines, operators = [twin.station(site) for site in SITES], Fleet(env, 2)

    def work(site):
        operator = yield from operators.call(site)
        yield env.timeout(rng.uniform(0.2, 0.8))
        operators.leave(*operator, site)
        yield env.timeout(rng.expovariate(1 / 1.5))

    def life(entity):
        machine = rng.choice(machines)
        return twin.visit(entity, machine, work(machine.name))

    return life
