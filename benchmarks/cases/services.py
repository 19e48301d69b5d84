"""The features of lines, beds and shifts, each on the smallest model that uses it. One entity arrives a minute."""

from functools import partial

import simpy

import simkit as sk

from . import features
from .features import MIX, chain, desk
from .twin import Case

CASES = {}
twin_of = partial(features.twin_of, cases=CASES)


def routed(duration, line, rule, stations, **attributes):
    model, out = sk.Model("Feature", duration=duration), sk.Exit("Out")
    model.connect(sk.Arrivals("In", rate=1, attributes=attributes), line)
    model.route(line, rule)
    model.route(stations, out)
    return model


def overflow_model(duration):
    own, flex = desk("Own", 2, capacity=2)[1], desk("Flex", 2.5)[1]
    return routed(duration, sk.Queue("Line"), sk.FirstOpen(own, sk.After(1, flex)), [own, flex])


@twin_of("overflow", overflow_model)
def overflow(twin, env, rng):
    own, flex = twin.station("Own", 2), twin.station("Flex")

    def life(entity):
        arrived, team, turn = env.now, own, own.request()
        yield turn | env.timeout(1)
        if not turn.triggered:
            second = flex.request()
            yield turn | second
            if turn.triggered:
                second.cancel()
                flex.release(second)
            else:
                turn.cancel()
                team, turn = flex, second
        began = twin.record(entity, "Line", arrived)
        yield env.timeout(rng.expovariate(1 / (2 if team is own else 2.5)))
        team.release(turn)
        twin.record(entity, team.name, began)

    return life


def passing_model(duration):
    desks = {kind: desk(kind, 0.7 / share)[1] for kind, share in MIX.items()}
    line = sk.Queue("Line", in_order=False)
    return routed(duration, line, sk.By("kind", desks), list(desks.values()), kind=sk.Choice(MIX))


@twin_of("passing", passing_model)
def passing(twin, env, rng):
    desks = {kind: twin.station(kind, line="Line") for kind in MIX}

    def life(entity):
        kind = twin.pick(MIX)
        return twin.serve(entity, desks[kind], rng.expovariate(MIX[kind] / 0.7))

    return life


def sorted_model(sort_by, duration, **attributes):
    line, server = desk(queue={"sort_by": sort_by}, time=sk.Attribute("work"))
    return routed(duration, line, server, [server], work=sk.Uniform(0.1, 1.5), **attributes)


@twin_of("sort-value", lambda duration: sorted_model(sk.Attribute("work"), duration))
def shortest_job_first(twin, env, rng):
    station = twin.station("Desk", 1, simpy.PriorityResource)

    def life(entity):
        work = rng.uniform(0.1, 1.5)
        return twin.serve(entity, station, work, priority=work)

    return life


def critical_ratio(entity, sim):
    return (entity.created + entity["allowance"] - sim.now) / entity["work"]


@twin_of("sort-function", lambda duration: sorted_model(critical_ratio, duration, allowance=sk.Uniform(2, 8)))
def least_critical_ratio(twin, env, rng):
    """A PriorityResource cannot ask again, so each who leaves calls the next."""
    waiting, busy = {}, False
    twin.places["Desk"] = 1

    def life(entity):
        nonlocal busy
        arrived, work, due = env.now, rng.uniform(0.1, 1.5), env.now + rng.uniform(2, 8)
        if busy:
            called = env.event()
            waiting[called] = due, work
            yield called
        busy, began = True, twin.record(entity, "Desk queue", arrived)
        yield env.timeout(work)
        now, busy = twin.record(entity, "Desk", began), bool(waiting)
        if waiting:
            called = min(waiting, key=lambda each: (waiting[each][0] - now) / waiting[each][1])
            del waiting[called]
            called.succeed()

    return life


def changing_lanes_model(duration):
    model, out = sk.Model("Lanes", duration=duration), sk.Exit("Out")
    pairs = [desk(f"Desk {n}", 2.4) for n in range(3)]
    for pair in pairs:
        model.connect(*pair, out)
    model.route(sk.Arrivals("In", rate=1), sk.Shortest([line for line, _ in pairs], switch=2))
    return model


@twin_of("lane-changing", changing_lanes_model)
def changing_lanes(twin, env, rng):
    """Each lane is a list, whose first is being served. A driver is woken to be served, or with a lane to move to."""
    desks = [twin.station(f"Desk {n}") for n in range(3)]
    lanes = {each: [] for each in desks}

    def load(each):
        return len(lanes[each])

    def life(entity):
        onward = min(desks, key=load)
        while onward:
            at, joined, woken = onward, env.now, env.event()
            lanes[at].append(woken)
            onward = (yield woken) if load(at) > 1 else None
            began = twin.record(entity, at.line, joined)
        yield env.timeout(rng.expovariate(1 / 2.4))
        twin.record(entity, at.name, began)
        del lanes[at][0]
        if lanes[at]:
            lanes[at][0].succeed()
        if load(longest := max(desks, key=load)) - load(at) >= 2:
            lanes[longest].pop().succeed(at)

    return life


def backlog_model(duration):
    backlog = sk.Initial(round(duration / 2), attributes={"elapsed": sk.Uniform(0, 40)})
    stay = sk.Gamma(mean=12, sd=6)
    return chain(duration, *desk("Ward", queue={"initial": backlog}, time=stay, capacity=20, initial=20))


def backlog_by_hand(twin, duration):
    env, rng, ward = twin.env, twin.rng, twin.station("Ward", 20)

    def in_bed(entity):
        stay = rng.gammavariate(4 + 1, 3)  # a gamma drawn in proportion to its length has one more in its shape
        elapsed = rng.uniform(0, stay)
        with ward.request() as bed:
            yield bed
            yield env.timeout(stay - elapsed)
            twin.record(entity, "Ward", -elapsed)

    def life(entity, elapsed=0):
        arrived = env.now - elapsed
        with ward.request() as bed:
            yield bed
            began = twin.record(entity, ward.line, arrived)
            yield env.timeout(rng.gammavariate(4, 3))
            twin.record(entity, "Ward", began)

    for entity in range(20):
        env.process(in_bed(-1 - entity))
    for entity, elapsed in enumerate(sorted((rng.uniform(0, 40) for _ in range(round(duration / 2))), reverse=True)):
        env.process(life(-21 - entity, elapsed))
    twin.arrivals(life, 1)
    return twin.run(duration)


CASES["starting-state"] = Case(backlog_model, backlog_by_hand)


def breaks_model(duration):
    teams = [
        people * sk.Shift(start, "8h", breaks={rest: "30min"})
        for start in ("00:00", "08:00", "16:00")
        for people, rest in ((1, "3h"), (2, "4h"))
    ]
    return chain(duration, *desk(mean=2, capacity=sum(teams)))


@twin_of("breaks", breaks_model, short=1440)
def breaks(twin, env, rng):
    station = twin.station("Desk", 3)
    twin.shifts(station, [3] * 6 + [2, 3, 1] + [3] * 7, 30)
    return lambda entity: twin.serve(entity, station, rng.expovariate(1 / 2))
