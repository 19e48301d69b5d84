"""Which stations share their work, so that only their load together can be told."""

from __future__ import annotations

from dataclasses import dataclass

from simkit.components import Component
from simkit.graphs import reach
from simkit.model.load.subjects import is_station
from simkit.model.network import Network


@dataclass(frozen=True)
class ServerGroup:
    members: tuple[Component, ...]
    open_to_all: bool
    """Whether every entity that shares it may use any member."""


def pools_in(network: Network, choices: list[list[Component]], sharing: set[Component]) -> list[ServerGroup]:
    """`choices` are the links that entities pick among, and `sharing` the stations whose visits depend on the picks."""
    import networkx

    def first_stations(starts: list[Component]) -> frozenset[Component]:
        found = reach(filter(None, starts), lambda each: () if is_station(each) else network.targets[each])
        return frozenset(each for each in found if each in sharing and each not in pooled)

    pools: list[ServerGroup] = []
    pooled: set[Component] = set()
    order = {component: place for place, component in enumerate(network.components)}
    lanes = [[first_stations([link]) for link in links] for links in choices]
    while offers := [frozenset().union(*each) for each in lanes if any(each)]:
        graph = networkx.Graph()
        for offer in offers:
            networkx.add_star(graph, offer)
        uneven = {each for heads in lanes if len(set(map(len, heads))) > 1 for head in heads for each in head}
        found = []
        for members in networkx.connected_components(graph):
            same = all(offer == members for offer in offers if offer & members) and not uneven & members
            found.append(ServerGroup(tuple(sorted(members, key=order.__getitem__)), same))
            pooled |= members
        pools += found
        # Lanes may have a second station each, and these are shared in the same way.
        lanes = [[first_stations(network.targets[each]) for each in pool.members] for pool in found]
        lanes = [heads for heads in lanes if all(len(head) == 1 for head in heads)]
    return [pool for pool in pools if len(pool.members) > 1]
