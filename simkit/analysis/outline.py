"""What the tables need to know of a model, worked out once however often it is run."""

from __future__ import annotations

import weakref
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from simkit.analysis.families import ALL_QUEUES, MANY, families, parallel_queues
from simkit.analysis.loops.hold_ups import Approaches
from simkit.analysis.loops.stays import DOES_WORK, MIXED, SEVERAL
from simkit.analysis.loops.visits import (
    ENDS_WAY_OUT,
    HAS_WAY_OUT,
    IS_DEAD_END,
    IS_EXIT,
    IS_LOSING,
    IS_PASSAGE,
    IS_PROCESS,
    IS_QUEUE,
    IS_STEP,
    IS_SUPPLY_LINE,
    IS_TIMED,
    IS_WAIT,
    Traits,
)
from simkit.analysis.measures import LOSES, OVERFLOWS, QUEUES, SERVES, STORES, WORKS
from simkit.blueprint import Blueprint, Connection, Part
from simkit.graphs import reach

_BY_ROLE = {"exit": IS_EXIT, "step": IS_STEP | IS_PASSAGE, "travel": IS_PASSAGE, "work": IS_PROCESS, "wait": IS_WAIT}


class Subject(NamedTuple):
    """What one name of a table stands for. Names that stand for the same are measured once."""

    of: str
    members: tuple[int, ...]
    """The parts or resources whose stays it is made of."""
    stations: tuple[int, ...]
    """Those whose capacities it adds up."""
    features: int
    """Which of the measures that not all names have it has."""
    traits: int = 0
    """What decides which of a group's stays are in its times, as bits."""


class Outline:
    """Shared by every result of one blueprint."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._parts = parts = blueprint.parts
        self.groups: dict[str, list[int]] = {}
        for index, part in enumerate(parts):
            for group in dict.fromkeys(part.groups):
                self.groups.setdefault(group, []).append(index)
        self._bits = [*map(_traits, parts), 0]
        self.ways = ways = [link for link in blueprint.links if link.kind not in ("consume", "produce")]
        """The links along which entities move."""
        self._names = [part.name for part in parts]
        self.ways_out = [link for link in ways if link.lost]
        lost = [index for index, part in enumerate(parts) if part.lost]
        self.dead_ends = _leading_only_to(ways, lost, self._bits)
        """The lost Exits, and the Paths and steps that lead nowhere else."""
        stores = {index for index, part in enumerate(parts) if part.consumed}
        kept = [link for link in ways if not link.lost and link.target not in self.dead_ends]
        self.supply_lines = _leading_only_to(kept, stores - {link.source for link in kept if link.kind == "route"})
        """Where every entity is a part, which is to be used up unless it is lost."""
        self.traits = self._find_traits()
        self._features = [QUEUES | OVERFLOWS if part.is_queue else 0 for part in parts]
        overflowing = {link.source for link in ways if link.kind == "overflow"}
        for feature, having in ((LOSES, self._losing()), (OVERFLOWS, overflowing), (STORES, stores)):
            for index in having:
                self._features[index] |= feature
        self._subjects: dict[tuple[str, frozenset[int], bool], list[Subject]] = {}
        self._approaches: dict[frozenset[int], Approaches] = {}

    def _find_traits(self) -> Traits:
        bits = self._bits
        for bit, having in (
            (IS_DEAD_END, self.dead_ends),
            (IS_SUPPLY_LINE, self.supply_lines),
            (HAS_WAY_OUT, [link.source for link in self.ways_out]),
            (ENDS_WAY_OUT, [link.target for link in self.ways_out]),
        ):
            for index in having:
                bits[index] |= bit
        return Traits(
            bits, [*(-1 if part.destination is None else part.destination for part in self._parts), -1], self.ways_out
        )

    def approaches(self, limited: frozenset[int]) -> Approaches:
        """The ways to the Queues that are among `limited`, or have capacity 0."""
        if limited not in self._approaches:
            parts, senders = self._parts, defaultdict(list)
            for link in self.ways:
                if link.kind in ("route", "overflow"):
                    senders[link.target].append(link.source)

            def passing_to(part: int) -> list[int]:
                return [each for each in senders[part] if parts[each].destination is not None]

            def steps_before(part: int) -> list[int]:
                return [each for each in senders[part] if not parts[each].is_queue]

            directly, further_on = defaultdict(list), defaultdict(list)
            for queue, part in enumerate(parts):
                if part.is_queue and (queue in limited or part.destination is not None):
                    passed = set(reach(passing_to(queue), passing_to))
                    nearest = {each for to in (queue, *passed) for each in senders[to]} - passed
                    steps = [each for each in nearest if not parts[each].is_queue]
                    for each in nearest:
                        directly[each].append(queue)
                    for each in reach(chain(*map(steps_before, steps)), steps_before):
                        further_on[each].append(queue)
            self._approaches[limited] = Approaches(dict(directly), dict(further_on))
        return self._approaches[limited]

    @cached_property
    def families(self) -> dict[str, list[int]]:
        return families(self._parts, self.ways)

    @cached_property
    def _family_rows(self) -> dict[str, list[int]]:
        queues = parallel_queues(self._parts, self.ways)
        several = len(queues) > 1 and queues not in self.families.values()
        return self.families | ({ALL_QUEUES: queues} if several else {})

    def _sets(self, of: str) -> dict[str, list[int]]:
        return self.groups if of == "group" else self._family_rows

    def names(self, of: str) -> Sequence[str]:
        """The names of the components, the groups, the families or the system."""
        return self._names if of == "component" else ["System"] if of == "system" else list(self._sets(of))

    @cached_property
    def without_waits(self) -> frozenset[str]:
        """The names of the components, and of the families, in which nobody waits."""
        members = {name: [index] for index, name in enumerate(self._names)} | self._family_rows
        return frozenset(name for name, each in members.items() if self._parts[each[0]].role != "wait")

    def details(self, most: int = MANY) -> frozenset[str]:
        """The names of the members of families of more than `most`, and of the groups that hold just some of them."""
        found: set[str] = set()
        for members in self.families.values():
            if len(members) > most:
                groups = [set(self._parts[index].groups) for index in members]
                found.update(set.union(*groups) - set.intersection(*groups), (self._parts[at].name for at in members))
        return frozenset(found)

    def _losing(self) -> set[int]:
        """The parts from which an entity may go on to be lost, and the Exits at which it may."""
        found = self.dead_ends | {link.source for link in self.ways if link.lost or link.target in self.dead_ends}
        onward = defaultdict(list)
        for link in self.ways:
            onward[link.source].append(link.target)

        def passed(parts: Iterable[int]) -> list[int]:
            return [part for part in parts if self._bits[part] & (IS_PASSAGE | IS_EXIT)]

        return found.union(reach(passed(link.target for link in self.ways_out), lambda part: passed(onward[part])))

    def subjects(self, of: str, limited: frozenset[int], forked: bool) -> list[Subject]:
        """The components, the groups, the families or the system, in a run where these parts had a limit."""
        key = of, limited, forked
        if key not in self._subjects:
            if of == "system":
                found = [Subject(of, tuple(range(len(self._parts) + 1)), (), QUEUES | LOSES | OVERFLOWS | STORES)]
            elif of == "component":
                found = [self._subject(of, [index], limited) for index in range(len(self._parts))]
            else:  # a group counts an entity once, where a component counts each of its copies
                sets = self._sets(of).values()
                found = [self._subject("group" if forked or each[1:] else "component", each, limited) for each in sets]
            self._subjects[key] = found
        return self._subjects[key]

    def _subject(self, of: str, members: list[int], limited: frozenset[int]) -> Subject:
        parts, stations = self._parts, [index for index in members if index in limited]
        if len(members) > 1:
            stations = [index for index in stations if parts[index].role == "work"]
            stations = [index for index in stations if self._bits[index] & IS_PROCESS] or stations
        features = SERVES if stations and parts[stations[0]].role in ("work", "travel") else 0
        features |= WORKS if stations and self._bits[stations[0]] & IS_PROCESS else 0
        for index in members:
            features |= self._features[index]
        traits = 0
        if len(members) > 1:  # a group that only makes or stores parts is about them
            traits = SEVERAL if self.supply_lines.issuperset(members) else SEVERAL | MIXED
            traits |= DOES_WORK if any(parts[index].role == "work" for index in members) else 0
        return Subject(of, tuple(members), tuple(stations), features, traits)


def _traits(part: Part) -> int:
    """The bits that a part has whatever it is linked to."""
    bits = _BY_ROLE.get(part.role, 0) & ~(IS_PROCESS * part.has_slots)
    return bits | IS_TIMED * part.timed | IS_QUEUE * part.is_queue | IS_LOSING * (part.lost or part.partly_lost)


def _leading_only_to(links: Sequence[Connection], ends: Collection[int], bits: list[int] | None = None) -> set[int]:
    """These parts, and those whose every way on leads to them; given their `bits`, only such passages."""
    if not ends:
        return set()
    ways_on, ways_in = defaultdict(set), defaultdict(set)
    for link in links:
        ways_on[link.source].add(link.target)
        ways_in[link.target].add(link.source)
    found = list(ends)
    for target in found:  # grows as it is read
        for source in ways_in[target]:
            ways_on[source].discard(target)
            if not ways_on[source] and source not in ends and (bits is None or bits[source] & IS_PASSAGE):
                found.append(source)
    return set(found)


# By identity, because hashing a blueprint costs much of what its outline does.
_outlines: dict[int, Outline] = {}


def outline_of(blueprint: Blueprint) -> Outline:
    if id(blueprint) not in _outlines:
        _outlines[id(blueprint)] = Outline(blueprint)
        weakref.finalize(blueprint, _outlines.pop, id(blueprint), None)
    return _outlines[id(blueprint)]
