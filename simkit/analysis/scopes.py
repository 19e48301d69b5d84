"""What each `of` means: its names, their stays, and the stations whose place-time they report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from simkit.analysis.arrays import Shelves
from simkit.analysis.history import History
from simkit.analysis.outline import is_process
from simkit.analysis.stays import Stays, component_stays, group_stays, holds, system_stays
from simkit.analysis.usage import Usage, limited_parts, part_usage, resource_usage


class Scope(ABC):
    """Each list has an item for each of its names, as the outline lists them."""

    sizes: list[int]
    """How many visits or holds its stays are made from."""
    pools: list[list[int]]
    """The stations whose capacities it adds up."""
    has_shares: list[bool]
    has_reneged: list[bool]
    has_lost: list[bool]

    @abstractmethod
    def stays(self, chosen: Sequence[int]) -> Stays:
        """The stays of the chosen names."""

    @property
    def usage(self) -> Usage | None:
        """The place-time of the stations, if there are any."""
        return None


class Components(Scope):
    def __init__(self, history: History) -> None:
        self.history = history
        parts = history.blueprint.parts
        self.limited = limited_parts(history)
        self.serving = {index for index in self.limited if parts[index].role in ("work", "travel")}
        self.sizes = history.by_part.counts[:-1]
        self.pools = [[index] if index in self.limited else [] for index in range(len(parts))]
        self.has_shares = [index in self.serving for index in range(len(parts))]
        self.has_reneged, self.has_lost = (
            history.outline.has_reneged["component"],
            history.outline.has_lost["component"],
        )

    def stays(self, chosen: Sequence[int]) -> Stays:
        return component_stays(self.history, [(index,) for index in chosen])

    @cached_property
    def usage(self) -> Usage | None:
        return part_usage(self.history, self.limited, self.serving) if self.limited else None


class Groups(Scope):
    def __init__(self, components: Components) -> None:
        self.components = components
        outline = components.history.outline
        self.members = outline.members
        self.sizes = [sum(map(components.sizes.__getitem__, each)) for each in self.members]
        self.pools = [self._pool(each) for each in self.members]
        self.has_shares = [bool(pool) and components.has_shares[pool[0]] for pool in self.pools]
        self.has_reneged, self.has_lost = outline.has_reneged["group"], outline.has_lost["group"]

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

    @property
    def usage(self) -> Usage | None:
        return self.components.usage


class Resources(Scope):
    def __init__(self, history: History) -> None:
        self.history = history
        count = len(history.blueprint.resources)
        self._resource, self._taken, self._given = holds(history.log)
        self._by_resource = Shelves(self._resource, count)
        self.sizes = self._by_resource.counts
        self.pools = [[index] for index in range(count)]
        self.has_shares = [True] * count
        self.has_reneged = self.has_lost = [False] * count

    def stays(self, chosen: Sequence[int]) -> Stays:
        name, hold = self._by_resource.fetch([(index,) for index in chosen])
        return Stays(name, self._taken.take(hold), self._given.take(hold), hold, hold)

    @cached_property
    def usage(self) -> Usage | None:
        return resource_usage(self.history, self._resource, self._taken, self._given)


class System(Scope):
    def __init__(self, history: History) -> None:
        self.history = history
        self.sizes, self.pools, self.has_shares = [len(history.first)], [[]], [False]
        self.has_reneged = self.has_lost = [True]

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
        self.sizes, self.pools, self.has_shares, self.has_reneged, self.has_lost = [], [], [], [], []
        for scope in scopes:
            self.sizes += scope.sizes
            self.pools += scope.pools
            self.has_shares += scope.has_shares
            self.has_reneged += scope.has_reneged
            self.has_lost += scope.has_lost

    def stays(self, chosen: Sequence[int]) -> Stays:
        pieces, counts = [], []
        for scope, names in zip(self.scopes, self.ranges, strict=True):
            if own := [name - names.start for name in chosen if name in names]:
                pieces.append(scope.stays(own))
                counts.append(len(own))
        return Stays.join(pieces, counts)

    @property
    def usage(self) -> Usage | None:
        return next((scope.usage for scope in self.scopes if any(scope.pools)), None)
