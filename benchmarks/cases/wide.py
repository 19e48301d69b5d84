"""Features whose cost could grow with the size of the model, on many stations. One entity arrives a minute."""

import simpy

import simkit as sk

from .features import MIX, RANKS, desk, serve_with_preemption
from .twin import Case

STATIONS = 20


def at_random(*lines):
    return sk.Choice(dict.fromkeys(lines, 1))


def side_by_side(duration, count, queue=None, rule=at_random, busy=0.6, **options):
    """So many stations, each with its own line, and each entity sent to one by `rule`."""
    model, out = sk.Model("Wide", duration=duration), sk.Exit("Out")
    pairs = [desk(f"Desk {n}", busy * count, queue, **options) for n in range(count)]
    for pair in pairs:
        model.connect(*pair, out)
    kinds = {"kind": sk.Choice(MIX)} if queue else {}
    model.route(sk.Arrivals("In", rate=1, attributes=kinds), rule(*(line for line, _ in pairs)))
    return model


def operators_for(count):
    return round(0.7 * count)


def shared_operators(duration, count=STATIONS):
    return side_by_side(duration, count, capacity=1, needs=sk.Resource("Operators", capacity=operators_for(count)))


def shared_operators_by_hand(twin, duration):
    env, rng = twin.env, twin.rng
    stations = [twin.station(f"Desk {n}") for n in range(STATIONS)]
    operators = simpy.PriorityResource(env, operators_for(STATIONS))

    def life(entity):
        arrived, station = env.now, rng.choice(stations)
        with station.request() as place:
            yield place
            with operators.request(priority=arrived) as operator:
                yield operator
                began = twin.record(entity, station.line, arrived)
                yield env.timeout(rng.expovariate(1 / (0.6 * STATIONS)))
                twin.record(entity, station.name, began)

    twin.arrivals(life, 1)
    return twin.run(duration)


def preemptive_stations(duration, count=STATIONS):
    return side_by_side(duration, count, {"priority": sk.By("kind", RANKS)}, preempt="resume")


def preemptive_stations_by_hand(twin, duration):
    stations = [twin.station(f"Desk {n}", 1, simpy.PreemptiveResource) for n in range(STATIONS)]
    twin.arrivals(lambda entity: serve_with_preemption(twin, entity, twin.rng.choice(stations), 0.6 * STATIONS), 1)
    return twin.run(duration)


# A short run still gives each station a few hundred entities.
CASES = {
    "wide-resources": Case(shared_operators, shared_operators_by_hand, short=4000),
    "wide-preemption": Case(preemptive_stations, preemptive_stations_by_hand, short=4000),
}
