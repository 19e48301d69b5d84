"""What the tables need to know of a model, worked out once however often it is run."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from simkit.blueprint import Blueprint, Part

# The measures that only some names have, as bits.
HAS_SHARES, HAS_RENEGED, HAS_LOST = 1, 2, 4


def is_process(part: Part) -> bool:
    return part.role == "work" and part.kind != "Bag"


class Outline:
    """Shared by every result of one blueprint, so never changed. Each array ends with an item for `outside`."""

    def __init__(self, blueprint: Blueprint) -> None:
        parts = blueprint.parts
        components: list[str] = []
        groups: dict[str, list[int]] = {}
        self.extras: list[int] = []
        """Which of `reneged` and `lost` each part has."""
        self.doors: dict[int, list[int]] = {}
        """For a part, those in which an entity is on its way to a place reserved there."""
        self.is_exit, self.is_lost = np.zeros(len(parts) + 1, dtype=bool), np.zeros(len(parts) + 1, dtype=bool)
        lost = []
        for index, part in enumerate(parts):
            components.append(part.name)
            self.extras.append(HAS_RENEGED if part.impatient or part.kind == "Queue" else 0)
            for group in dict.fromkeys(part.groups):
                groups.setdefault(group, []).append(index)
            if part.door is not None:
                self.doors.setdefault(part.door, []).append(index)
            if part.role == "exit":
                self.is_exit[index] = True
            if part.lost:
                self.is_lost[index] = True
                lost.append(index)
        self.members = list(groups.values())
        """The parts in each group."""
        self.names: dict[str, Sequence[str]] = {
            "component": components,
            "group": list(groups),
            "resource": blueprint.resources,
            "system": ["System"],
        }
        self.dead_ends = _dead_ends(blueprint, lost) if lost else set()
        """The lost Exits, and the Paths and steps that lead nowhere else."""
        if lost:
            for index in self.dead_ends | {link.source for link in blueprint.links if link.target in self.dead_ends}:
                self.extras[index] |= HAS_LOST


def _dead_ends(blueprint: Blueprint, lost: list[int]) -> set[int]:
    ways_on, ways_in = defaultdict(set), defaultdict(set)
    for link in blueprint.links:
        ways_on[link.source].add(link.target)
        ways_in[link.target].add(link.source)
    found = list(lost)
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
