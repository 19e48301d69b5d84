"""Families: like components side by side, such as the lanes of a toll plaza, which can be measured as one."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from simkit.analysis.table import free_name
from simkit.blueprint import Connection, Part

ALL_QUEUES = "All queues"
MANY = 12
"""More components than this are too many to read one by one. They are a family whatever their names."""

_NUMBER = re.compile(r"\d+|\b[A-Z]\b")


def families(parts: Sequence[Part], ways: Sequence[Connection]) -> dict[str, list[int]]:
    """The members of each family, by its name.

    Members have the same traits, are reached in the same way from the same families, and have names that differ only
    in a number or a letter. Lanes that entities change between need no such names.
    """
    ways_in, ways_on = defaultdict(list), defaultdict(list)
    lanes: dict[int, int] = {}
    for link in ways:
        if link.kind == "switch":
            lanes[link.target] = lanes.setdefault(link.source, link.source)
        else:
            ways_in[link.target].append(link)
            ways_on[link.source].append(link.target)
    eldest: dict[int, int] = {}
    found = []
    level = [index for index in range(len(parts)) if not ways_in[index]]
    while level:
        alike = defaultdict(list)
        for index in level:
            # The branches of a Fork are different jobs, however they are named.
            reached = frozenset(
                (eldest[link.source], link.kind, index if parts[link.source].regroups == "fork" else link.label)
                for link in ways_in[index]
                if link.source in eldest
            )
            alike[_traits(parts[index]), reached].append(index)
        for members in (each for indexes in alike.values() for each in _by_name(indexes, parts, lanes)):
            eldest |= dict.fromkeys(members, members[0])
            found += [members] * (len(members) > 1)
        level = sorted({target for index in level for target in ways_on[index]} - eldest.keys())
    named: dict[str, list[int]] = {}
    for members in sorted(found):
        name = _name([parts[index].name for index in members])
        named[free_name(name, {*named, *(part.name for part in parts)})] = members
    return named


def parallel_queues(parts: Sequence[Part], ways: Sequence[Connection]) -> list[int]:
    """The Queues that are no stores, unless an entity can come to one after it has been served."""
    ways_on = defaultdict(list)
    for link in ways:
        ways_on[link.source].append(link.target)
    later: set[int] = set()
    reached = {index for index, part in enumerate(parts) if part.role == "work"}
    while reached := {target for index in reached for target in ways_on[index]} - later:
        later |= reached
    queues = [index for index, part in enumerate(parts) if part.is_queue and not part.consumed]
    return queues if later.isdisjoint(queues) else []


def _traits(part: Part) -> tuple[Any, ...]:
    groups = tuple(_stem(group) for group in part.groups if group != part.name)
    traits = part.is_queue, part.has_slots, part.releases, part.regroups, part.consumed, part.lost, part.on_demand
    return part.role, part.timed, part.belt is None, traits, groups


def _stem(name: str) -> str:
    return _NUMBER.sub("#", name)


def _by_name(indexes: Iterable[int], parts: Sequence[Part], lanes: dict[int, int]) -> list[list[int]]:
    """Divide components that are alike in all else."""
    by_stem = defaultdict(list)
    for index in indexes:
        by_stem[lanes.get(index, _stem(parts[index].name))].append(index)
    lone = [each[0] for each in by_stem.values() if len(each) == 1]
    if len(lone) <= MANY:
        return list(by_stem.values())
    return [lone, *(each for each in by_stem.values() if len(each) > 1)]


def _name(names: list[str]) -> str:
    """ "Lane 1" to "Lane 4" with a dash between the numbers, or else "North and 2 more"."""
    first, last = (_NUMBER.findall(name) for name in (names[0], names[-1]))
    if len(set(map(_stem, names))) > 1:
        return f"{names[0]} and {names[1] if len(names) == 2 else f'{len(names) - 1} more'}"
    spans = (low if low == high else f"{low}\N{EN DASH}{high}" for low, high in zip(first, last, strict=True))
    return _NUMBER.sub(lambda _: next(spans), names[0])
