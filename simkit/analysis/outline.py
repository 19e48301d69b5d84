"""What the tables need to know of a model, worked out once however often it is run."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.measures import LOSES, OVERFLOWS, QUEUES, SERVES
from simkit.blueprint import Blueprint, Part


class Subject(NamedTuple):
    """What one name of a table stands for. Names that stand for the same are measured once."""

    of: str
    members: tuple[int, ...]
    """The parts or resources whose stays it is made of."""
    stations: tuple[int, ...]
    """Those whose capacities it adds up."""
    features: int
    """Which of the measures that not all names have it has."""


class Outline:
    """Shared by every result of one blueprint. Each array has an item for each part, and then one for `outside`."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._parts = parts = blueprint.parts
        self.groups: dict[str, list[int]] = {}
        self.doors: dict[int, list[int]] = {}
        """For a part, those in which an entity is on its way to a place reserved there."""
        for index, part in enumerate(parts):
            for group in dict.fromkeys(part.groups):
                self.groups.setdefault(group, []).append(index)
            if part.door is not None:
                self.doors.setdefault(part.door, []).append(index)
        traits = np.array([*map(_traits, parts), [False] * 6]).T.copy()
        self.is_exit, self.is_lost, self.is_step, self.is_timed, self.is_queue, self.is_process = traits
        self.names: dict[str, Sequence[str]] = {
            "component": [part.name for part in parts],
            "group": list(self.groups),
            "resource": blueprint.resources,
            "system": ["System"],
        }
        lost = self.is_lost.nonzero()[0].tolist()
        self.dead_ends = _dead_ends(blueprint, lost) if lost else set()
        """The lost Exits, and the Paths and steps that lead nowhere else."""
        self._features: list[int] = (self.is_queue * (QUEUES | OVERFLOWS)).tolist()
        for index in self.dead_ends | {link.source for link in blueprint.links if link.target in self.dead_ends}:
            self._features[index] |= LOSES
        self.lines_adjoin = any(
            link.kind != "route" and (self.is_queue[link.target] or self.is_step[link.target])
            for link in blueprint.links
        )
        """Whether an entity might leave one Queue early and go straight into another."""
        self._subjects: dict[tuple[str, frozenset[int], bool], list[Subject]] = {}

    def subjects(self, of: str, limited: frozenset[int], forked: bool) -> list[Subject]:
        """The components, the groups or the system, in a run where these parts had a limit."""
        key = of, limited, forked
        if key not in self._subjects:
            if of == "system":
                found = [Subject(of, tuple(range(len(self._parts) + 1)), (), QUEUES | LOSES | OVERFLOWS)]
            elif of == "component":
                found = [self._subject(of, [index], limited) for index in range(len(self._parts))]
            else:  # a group counts an entity once, where a component counts each of its copies
                groups = self.groups.values()
                found = [self._subject(of if forked or each[1:] else "component", each, limited) for each in groups]
            self._subjects[key] = found
        return self._subjects[key]

    def _subject(self, of: str, members: list[int], limited: frozenset[int]) -> Subject:
        parts, stations = self._parts, [index for index in members if index in limited]
        if len(members) > 1:
            stations = [index for index in stations if parts[index].role == "work"]
            stations = [index for index in stations if self.is_process[index]] or stations
        features = SERVES if stations and parts[stations[0]].role in ("work", "travel") else 0
        for index in members:
            features |= self._features[index]
        return Subject(of, tuple(members), tuple(stations), features)


def _traits(part: Part) -> list[bool]:
    role = part.role
    return [
        role == "exit",
        part.lost,
        role == "step",
        part.timed,
        part.kind == "Queue",
        role == "work" and part.kind != "Bag",
    ]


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
