"""Queueing networks that simkit, SimPy and Ciw can all express. One entity arrives a minute."""

from itertools import pairwise

import ciw
import simpy

import simkit as sk

from .twin import Case, summarize


def network(stations, routing):
    """`stations` gives (places, mean time) by name, and `routing` each one's shares of going on, None being out."""
    first = next(iter(stations))

    def model(duration):
        built = sk.Model("Network", duration=duration)
        queues = {name: sk.Queue(f"{name} queue") for name in stations} | {None: sk.Exit("Out")}
        built.connect(sk.Arrivals("In", rate=1), queues[first])
        for name, (places, mean) in stations.items():
            ways = {queues[to]: share for to, share in routing[name].items()}
            process = sk.Process(name, time=sk.Exponential(mean=mean), capacity=places)
            built.connect(queues[name], process, sk.Choice(ways) if len(ways) > 1 else next(iter(ways)))
        return built

    def by_hand(twin, duration):
        resources = {name: twin.station(name, places) for name, (places, _) in stations.items()}
        ways = {name: (list(shares), list(shares.values())) for name, shares in routing.items()}

        def life(entity):
            at = first
            while at:
                yield from twin.serve(entity, resources[at], twin.rng.expovariate(1 / stations[at][1]))
                onward, shares = ways[at]
                at = twin.rng.choices(onward, shares)[0] if len(onward) > 1 else onward[0]

        twin.arrivals(life, 1)
        return twin.run(duration)

    return Case(model, by_hand, in_ciw(stations, routing))


def in_ciw(stations, routing, **options):
    names = list(stations)

    def run(duration, seed):
        ciw.seed(seed)
        simulation = ciw.Simulation(
            ciw.create_network(
                arrival_distributions=[ciw.dists.Exponential(1)] + [None] * (len(names) - 1),
                service_distributions=[ciw.dists.Exponential(1 / mean) for _, mean in stations.values()],
                number_of_servers=[places for places, _ in stations.values()],
                routing=[[float(routing[name].get(to, 0)) for to in names] for name in names],
                **options,
            )
        )
        simulation.simulate_until_max_time(duration)
        visits, lines = [], [f"{name} queue" for name in names]
        for record in simulation.get_all_records():
            visits.append((record.id_number, lines[record.node - 1], record.arrival_date, record.service_start_date))
            visits.append((record.id_number, names[record.node - 1], record.service_start_date, record.exit_date))
        return summarize(visits, {name: places for name, (places, _) in stations.items()}, duration)

    return run


LINE = {"A": (1, 0.55), "B": (1, 0.6), "C": (1, 0.55), "D": (1, 0.6)}
BUFFER = 2


def line_model(duration):
    steps = []
    for name, (_, mean) in LINE.items():
        steps.append(sk.Queue(f"{name} queue", capacity=BUFFER if steps else None))
        steps.append(sk.Process(name, time=sk.Exponential(mean=mean)))
    model = sk.Model("Blocking line", duration=duration)
    model.connect(sk.Arrivals("In", rate=1), *steps, sk.Exit("Out"))
    return model


def line_by_hand(twin, duration):
    env = twin.env
    machines = [twin.station(name) for name in LINE]
    buffers = [simpy.Resource(env, BUFFER) for _ in machines[1:]]

    def life(entity):
        entered, buffer, space = env.now, None, None
        for machine, onward in zip(machines, [*buffers, None], strict=True):
            with machine.request() as turn:
                yield turn
                if buffer:
                    buffer.release(space)
                began = twin.record(entity, machine.line, entered)
                yield env.timeout(twin.rng.expovariate(1 / LINE[machine.name][1]))
                if buffer := onward:
                    space = buffer.request()
                    yield space
                entered = twin.record(entity, machine.name, began)

    twin.arrivals(life, 1)
    return twin.run(duration)


IN_TURN = {name: {to: 1} for name, to in pairwise([*LINE, None])}
CASES = {
    "mm1": network({"Desk": (1, 0.8)}, {"Desk": {None: 1}}),
    "mm20": network({"Desk": (20, 17)}, {"Desk": {None: 1}}),
    "line": Case(
        line_model, line_by_hand, in_ciw(LINE, IN_TURN, queue_capacities=[float("inf"), *[BUFFER] * 3]), long=6000
    ),
    "network": network(
        {"A": (2, 1.2), "B": (1, 1.0), "C": (2, 2.5), "D": (1, 0.7)},
        {"A": {"B": 0.6, "C": 0.4}, "B": {"D": 0.7, None: 0.3}, "C": {"D": 0.8, "A": 0.2}, "D": {"A": 0.1, None: 0.9}},
    ),
}
