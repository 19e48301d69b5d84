"""What the tables need to know of a model, worked out once however often it is run."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simkit.blueprint import Blueprint, Part


def is_process(part: Part) -> bool:
    return part.role == "work" and part.kind != "Bag"


class Outline:
    """Shared by every result of one blueprint, so never changed. Each array ends with an item for `outside`."""

    def __init__(self, blueprint: Blueprint) -> None:
        parts = blueprint.parts
        groups: dict[str, list[int]] = {}
        for index, part in enumerate(parts):
            for group in dict.fromkeys(part.groups):
                groups.setdefault(group, []).append(index)
        self.members = list(groups.values())
        """The parts in each group."""
        self.names: dict[str, Sequence[str]] = {
            "component": [part.name for part in parts],
            "group": list(groups),
            "resource": blueprint.resources,
            "system": ["System"],
        }
        self.is_exit = np.array([*(part.role == "exit" for part in parts), False])
        self.is_lost = np.array([*(part.lost for part in parts), False])
        self.dead_ends = _dead_ends(blueprint)
        """The lost Exits, and the Paths and steps that lead nowhere else."""
        losing = self.dead_ends | {link.source for link in blueprint.links if link.target in self.dead_ends}
        queues = {index for index, part in enumerate(parts) if part.impatient or part.kind == "Queue"}
        self.has_lost, self.has_reneged = self._containing(losing), self._containing(queues)

    def _containing(self, parts: set[int]) -> dict[str, list[bool]]:
        """Whether each component is one of these parts, and whether each group has one."""
        return {
            "component": [index in parts for index in range(len(self.names["component"]))],
            "group": [not parts.isdisjoint(each) for each in self.members],
        }


def _dead_ends(blueprint: Blueprint) -> set[int]:
    found = [index for index, part in enumerate(blueprint.parts) if part.lost]
    if found:
        ways_on, ways_in = defaultdict(set), defaultdict(set)
        for link in blueprint.links:
            ways_on[link.source].add(link.target)
            ways_in[link.target].add(link.source)
        for target in found:  # grows as it is read
            for source in ways_in[target]:
                ways_on[source].remove(target)
                if not ways_on[source] and blueprint.parts[source].role in ("step", "travel"):
                    found.append(source)
    return set(found)


# By identity, because hashing a blueprint costs much of what its outline does.
_outlines: dict[int, Outline] = {}


def outline_of(blueprint: Blueprint) -> Outline:
    if id(blueprint) not in _outlines:
        _outlines[id(blueprint)] = Outline(blueprint)
        weakref.finalize(blueprint, _outlines.pop, id(blueprint), None)
    return _outlines[id(blueprint)]
