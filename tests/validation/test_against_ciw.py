"""Given the same arrivals, routes and service times, simkit and Ciw must move every entity at the same times."""

import random
from collections import Counter
from dataclasses import dataclass

import ciw
import numpy as np
import pandas as pd
import pytest

import simkit as sk

ENTITIES, FOREVER = 200, 1e6


@dataclass
class Customer:
    arrives: float
    rank: int
    route: list
    times: list


class Network:
    """Stations with limited waiting room, or else with priorities: Ciw unblocks without regard to priority.

    A route goes back only to a station with unlimited room, so nothing deadlocks. No two times are equal.
    """

    def __init__(self, seed, *, ranks=1, preempt=None):
        rng, self.ranks, self.preempt = random.Random(seed), ranks, preempt
        self.stations = range(rng.randint(2, 6))
        self.servers = [rng.randint(1, 3) for _ in self.stations]
        self.room = [rng.choice([0, 0, 1, 2, 4, None]) if ranks == 1 else None for _ in self.stations]
        means = [servers * rng.uniform(0.6, 1.8) for servers in self.servers]
        self.customers = []
        for arrives in sorted(rng.uniform(0, ENTITIES) for _ in range(ENTITIES)):
            route = [0 if rng.random() < 0.7 else rng.choice(self.stations)]
            while rng.random() < 0.85 and (onward := self.onward(route[-1], may_go_back=len(route) < 5)):
                route.append(rng.choice(onward))
            times = [rng.expovariate(1 / means[station]) for station in route]
            self.customers.append(Customer(arrives, rng.randrange(ranks), route, times))

    def onward(self, here, may_go_back):
        return [n for n in self.stations if n > here or (n < here and may_go_back and self.room[n] is None)]


def in_simkit(network):
    """A row of entity, station and departure time for each service, and who was turned away."""
    customers, served = network.customers, Counter()
    model, out, away = sk.Model("Network", duration=FOREVER), sk.Exit("Out"), sk.Exit("Away")

    def time(entity, sim):
        served[entity.id] += 1
        return customers[entity.id].times[served[entity.id] - 1]

    def onward(entity, sim):
        ahead = customers[entity.id].route[served[entity.id] :]
        return lines[ahead[0]] if ahead else out

    priority = sk.Attribute("rank") if network.ranks > 1 else None
    lines = [sk.Queue(f"Line {n}", capacity=room, priority=priority) for n, room in enumerate(network.room)]
    table = pd.DataFrame([{"time": each.arrives, "rank": each.rank, "door": each.route[0]} for each in customers])
    doors = sk.By("door", {n: sk.FirstOpen(line, away) for n, line in enumerate(lines)})
    model.route(sk.Arrivals("In", times=table), doors)
    for n, line in enumerate(lines):
        station = sk.Process(str(n), time=time, capacity=network.servers[n], preempt=network.preempt)
        model.connect(line, station)
        model.route(station, onward, to=[*lines, out])
    result = sk.run(model)
    visits = result.visits[result.visits["component"].isin(map(str, network.stations))]
    rows = visits[["entity", "component", "left"]].astype({"component": str}).to_numpy(dtype=float)
    return rows, result.entities.index[result.entities["exit"] == "Away"].tolist()


class Recorded(ciw.dists.Distribution):
    def __init__(self, customers):
        self.customers = customers

    def sample(self, t=None, ind=None):
        done = sum(record.record_type == "service" for record in ind.data_records)
        return self.customers[ind.id_number - 1].times[done]


def in_ciw(network):
    """Ciw's records of service, in each entity's order, and who was turned away."""
    customers, ranks = network.customers, {str(rank): rank for rank in range(network.ranks)}

    def gaps(rank, station):
        times = [each.arrives for each in customers if (each.rank, each.route[0]) == (rank, station)]
        return ciw.dists.Sequential([*np.diff(times, prepend=0).tolist(), 2 * FOREVER])

    def route(ind, simulation):
        return [station + 1 for station in customers[ind.id_number - 1].route[1:]]

    simulation = ciw.Simulation(
        ciw.create_network(
            arrival_distributions={name: [gaps(rank, n) for n in network.stations] for name, rank in ranks.items()},
            service_distributions={name: [Recorded(customers) for _ in network.stations] for name in ranks},
            routing={name: ciw.routing.ProcessBased(route) for name in ranks},
            number_of_servers=network.servers,
            queue_capacities=[float("inf") if room is None else room for room in network.room],
            priority_classes=(ranks, [network.preempt or False for _ in network.stations]),
        )
    )
    simulation.simulate_until_max_time(FOREVER)
    records = sorted(simulation.get_all_records(), key=lambda record: (record.id_number, record.exit_date))
    return records, [record.id_number - 1 for record in records if record.record_type == "rejection"]


def assert_same_departures(network):
    """Gives Ciw's records."""
    (ours, our_losses), (records, their_losses) = in_simkit(network), in_ciw(network)
    theirs = [(each.id_number - 1, each.node - 1, each.exit_date) for each in records if each.record_type == "service"]
    assert our_losses == their_losses
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-6)
    return records


def test_blocking_networks_give_the_same_departures():
    records = [record for seed in range(60) for record in assert_same_departures(Network(seed))]
    assert sum(record.time_blocked > 0 for record in records) > 2000
    assert sum(record.record_type == "rejection" for record in records) > 2000


@pytest.mark.parametrize("preempt", [None, "resume", "restart"])
def test_priority_networks_give_the_same_departures(preempt):
    records = [each for seed in range(10) for each in assert_same_departures(Network(seed, ranks=3, preempt=preempt))]
    assert (sum(record.record_type == "interrupted service" for record in records) > 500) == bool(preempt)
