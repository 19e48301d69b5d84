"""What each `of` means: its names, their stays, and the stations whose place-time they report."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import itemgetter, or_

from simkit.analysis.arrays import Shelves
from simkit.analysis.history import History
from simkit.analysis.outline import HAS_LOST, HAS_RENEGED, HAS_SHARES, is_process
from simkit.analysis.stays import Stays, component_stays, group_stays, holds, system_stays
from simkit.analysis.usage import PartUsage, ResourceUsage, Usage, capacities


class Scope(ABC):
    """Each list has an item for each of its names, as the outline lists them."""

    sizes: list[int]
    """How many visits or holds its stays are made from."""
    pools: list[list[int]]
    """The stations whose capacities it adds up."""
    extras: list[int]
    """Which of the measures that not all have it has: HAS_SHARES, HAS_RENEGED and HAS_LOST."""
    usage: Usage | None = None
    """The place-time of the stations, if there are any."""

    @abstractmethod
    def stays(self, chosen: Sequence[int]) -> Stays:
        """The stays of the chosen names, which are in order."""


class Components(Scope):
    def __init__(self, history: History) -> None:
        self.history = history
        parts = history.blueprint.parts
        self.sizes = history.by_part.counts[:-1]
        self.pools = [[] for _ in parts]
        self.extras = history.outline.extras.copy()
        self.serving: set[int] = set()
        """The stations whose places are used. The others only have a capacity."""
        limited = {}
        for index, stretches in capacities(history.log, of_resources=False).items():
            role = parts[index].role
            # A step that lets one in at a time has no capacity to speak of.
            if role != "step" and min(map(itemgetter(2), stretches)) < math.inf:
                limited[index] = stretches
                self.pools[index].append(index)
                if role in ("work", "travel"):
                    self.serving.add(index)
                    self.extras[index] |= HAS_SHARES
        if limited:
            self.usage = PartUsage(history, limited, self.serving)

    def stays(self, chosen: Sequence[int]) -> Stays:
        return component_stays(self.history, [(index,) for index in chosen])


class Groups(Scope):
    def __init__(self, components: Components) -> None:
        self.components, self.usage = components, components.usage
        outline = components.history.outline
        self.members = outline.members
        self.sizes = [sum(map(components.sizes.__getitem__, each)) for each in self.members]
        self.pools = [self._pool(each) for each in self.members]
        self.extras = [
            reduce(or_, map(outline.extras.__getitem__, each), components.extras[pool[0]] & HAS_SHARES if pool else 0)
            for each, pool in zip(self.members, self.pools, strict=True)
        ]

    def _pool(self, members: list[int]) -> list[int]:
        if len(members) == 1:
            return self.components.pools[members[0]]
        parts = self.components.history.blueprint.parts
        working = [index for index in members if index in self.components.serving and parts[index].role == "work"]
        return [index for index in working if is_process(parts[index])] or working

    def twins(self) -> dict[int, int]:
        """The groups whose stays are exactly those of one component, and that component."""
        if self.components.history.log.copy is not None:
            return {}
        return {group: members[0] for group, members in enumerate(self.members) if len(members) == 1}

    def stays(self, chosen: Sequence[int]) -> Stays:
        return group_stays(self.components.history, [self.members[group] for group in chosen])


class Resources(Scope):
    def __init__(self, history: History) -> None:
        count = len(history.blueprint.resources)
        resource, self._taken, self._given = holds(history.log)
        self._by_resource = Shelves(resource, count)
        limited = capacities(history.log, of_resources=True)
        self.sizes = self._by_resource.counts
        self.pools = [[index] if index in limited else [] for index in range(count)]
        self.extras = [HAS_SHARES if pool else 0 for pool in self.pools]
        self.usage = ResourceUsage(history, limited, self._by_resource, self._taken, self._given)

    def stays(self, chosen: Sequence[int]) -> Stays:
        name, hold = self._by_resource.fetch([(index,) for index in chosen])
        return Stays(name, self._taken.take(hold), self._given.take(hold), hold, hold)


class System(Scope):
    def __init__(self, history: History) -> None:
        self.history = history
        self.sizes, self.pools, self.extras = [len(history.first)], [[]], [HAS_RENEGED | HAS_LOST]

    def stays(self, chosen: Sequence[int]) -> Stays:
        return system_stays(self.history)


class Joint(Scope):
    """The names of several scopes, one scope after another, so that a small log is measured in a single pass.

    Those that have stations must share them, as components and groups do.
    """

    def __init__(self, scopes: Sequence[Scope]) -> None:
        self.scopes = scopes
        self.ranges = [range(*ends) for ends in pairwise(accumulate((len(each.sizes) for each in scopes), initial=0))]
        """Where each scope's names are."""
        self.sizes, self.pools, self.extras = [], [], []
        for scope in scopes:
            self.sizes += scope.sizes
            self.pools += scope.pools
            self.extras += scope.extras
            self.usage = self.usage or scope.usage

    def stays(self, chosen: Sequence[int]) -> Stays:
        pieces, counts = [], []
        for scope, names in zip(self.scopes, self.ranges, strict=True):
            if own := chosen[bisect_left(chosen, names.start) : bisect_left(chosen, names.stop)]:
                pieces.append(scope.stays([name - names.start for name in own] if names.start else own))
                counts.append(len(own))
        return Stays.join(pieces, counts)
