"""Stays in components, in groups and in the system, holds of resources, and steps."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i16, i32, i64, u8

from simkit.analysis.loops.columns import bit, integers, no_flags
from simkit.analysis.loops.visits import (
    DIVERTED,
    IS_EXIT,
    IS_PROCESS,
    IS_QUEUE,
    IS_SUPPLY_LINE,
    IS_WAIT,
    LOST,
    MOVED,
    READY,
    RENEGED,
    UNSERVED,
    USED,
    Visits,
    kinds_of,
)

# What else may be true of a stay, as bits beside those for how it ended.
MISSED: Final = 256
"""It is a miss in `share_within`, however short."""
UNTIMED: Final = 512
"""It is left out of the times, which it would flatter."""
UNQUEUED: Final = 1024
"""None of its time was spent in a Queue."""
PART: Final = 2048
"""It is the stay of a part among those of products, and so is in no time and no share of stays."""
HELD_UP: Final = 4096
"""It is a whole wait that counts as a delay, however short it was and whether or not it is over."""

# What may be true of a group, as bits.
SEVERAL: Final = 1
DOES_WORK: Final = 2
MIXED: Final = 4
"""It has several members, and is not just for making or storing parts."""

STEP: Final[i64] = kinds_of("STEP")
STEP_STARTS: Final[i64] = kinds_of("BEGIN", "CONTINUE")
_END: Final[i64] = kinds_of("END")
_CONTINUE: Final[i64] = kinds_of("CONTINUE")
_TAKE: Final[i64] = kinds_of("TAKE")
_GIVE: Final[i64] = kinds_of("GIVE")


@final
class Layer:
    """Subjects of one scope with no member in common. No row begins two of their stays, or ends two that last."""

    def __init__(self, subjects: list[Any], size: i64) -> None:
        """Their members are below `size`."""
        self.subjects = subjects
        self.of: str = subjects[0].of
        self.traits = vec[i32]([each.traits for each in subjects])
        self.has_stations = any(each.stations for each in subjects)
        self.subject_of = integers(size, -1)
        """For each possible member, the position of its subject, or -1."""
        for position, subject in enumerate(subjects):
            for member in subject.members:
                self.subject_of[member] = position


@final
class Stays:
    def __init__(self, member: vec[i32], leave: vec[i32], flags: vec[i16], enclosing: vec[i32]) -> None:
        self.member = member
        """The part, resource or step in which each stay begins. It is below 0 for a row that begins none."""
        self.leave, self.flags = leave, flags
        self._enclosing = enclosing

    def enclosing(self, visit: i64) -> i64:
        """The stay that a visit is part of, or -1. Where stays are not made of several, each is its own."""
        if len(self._enclosing):
            return int(self._enclosing[visit])
        return visit


def component_stays(visits: Visits) -> Stays:
    """Each visit is a stay of its own."""
    return Stays(visits.part, visits.leave, visits.ending, vec[i32]())


def group_stays(visits: Visits, layer: Layer) -> Stays:
    """Visits to a group's members that follow on from each other, or overlap as copies do, make one stay."""
    size, group_of = visits.never + 1, layer.subject_of
    member, leave, flags, enclosing = integers(size, -1), integers(size, 0), no_flags(size), integers(size, -1)
    # Each entity has a stack of the stays that it may still be in. Its copies can be in several groups at once.
    tops, below = integers(len(visits.first), -1), integers(size, -1)
    for visit in range(visits.never):
        part: i64 = int(visits.part[visit])
        if part < 0 or group_of[part] < 0:
            continue
        entity: i64 = int(visits.entity[visit])
        stay: i64 = int(tops[entity])
        while stay >= 0 and int(leave[stay]) < visit:
            tops[entity] = below[stay]
            stay = int(below[stay])
        while stay >= 0 and (int(leave[stay]) < visit or group_of[int(member[stay])] != group_of[part]):
            stay = int(below[stay])
        if stay < 0:
            stay = visit
            member[stay], flags[stay], below[stay] = visits.part[visit], UNQUEUED, tops[entity]
            tops[entity] = i32(stay)
        enclosing[visit] = i32(stay)
        found = _on_the_way(visits, visit, int(flags[stay]))
        if visits.leave[visit] >= leave[stay]:  # the copy that came in last need not be the last to go
            leave[stay] = visits.leave[visit]
            found = found & (MISSED | UNQUEUED) | _on_leaving(visits, visit, int(layer.traits[int(group_of[part])]))
        flags[stay] = i16(found)
    return Stays(member, leave, flags, enclosing)


def _on_the_way(visits: Visits, visit: i64, flags: i64) -> i64:
    """A stay's flags, with MISSED and UNQUEUED brought up to date by one of its visits."""
    if visits.is_in(visit, IS_QUEUE) and visits.time[int(visits.leave[visit])] > visits.since[visit]:
        flags &= ~UNQUEUED
    return flags | MISSED if visits.ending[visit] & RENEGED else flags


def _on_leaving(visits: Visits, visit: i64, group: i64) -> i64:
    """The flags that a stay in a group with these traits has from its last visit."""
    flags: i64 = int(visits.ending[visit])
    # Leaving early skips nothing in a group of one, or from the queues of a group that only measures waits.
    if flags & (UNSERVED | MOVED) and group & SEVERAL and (group & DOES_WORK or not visits.is_in(visit, IS_WAIT)):
        flags |= UNTIMED
    if group & MIXED and _is_part(visits, visit):
        flags |= PART | UNTIMED
    return flags


def _is_part(visits: Visits, visit: i64) -> bool:
    """Whether a visit ended in being used up, or is to a supply line and is still going on or ended in being lost."""
    how = visits.ending[visit]
    is_last = int(visits.leave[visit]) == visits.never or how & LOST != 0
    return how & USED != 0 or (is_last and visits.is_in(visit, IS_SUPPLY_LINE))


def system_stays(visits: Visits) -> Stays:
    """One for each entity, from its creation."""
    size, departures = visits.never + 1, visits.departures()
    member, leave, flags, enclosing = integers(size, -1), integers(size, 0), no_flags(size), integers(size, -1)
    gave_up = no_flags(len(departures))
    """Whether each entity has reneged or been sent on at closing since it was last served."""
    for visit in range(visits.never):
        if visits.part[visit] < 0:
            continue
        entity: i64 = int(visits.entity[visit])
        enclosing[visit] = visits.first[entity]
        stay: i64 = int(enclosing[visit])
        if stay == visit:
            member[stay], leave[stay], flags[stay] = visits.part[visit], departures[entity], UNQUEUED
        found, how = _on_the_way(visits, visit, int(flags[stay])), visits.ending[visit]
        if visits.is_in(visit, IS_PROCESS):
            gave_up[entity] = 0
        elif how & (RENEGED | DIVERTED):
            gave_up[entity] = 1
        # The user's own code may cancel a put, which is reneging that no Exit follows.
        if how & RENEGED and int(visits.part[visit]) == visits.traits.outside and leave[stay] == visits.leave[visit]:
            found |= RENEGED | UNTIMED
        if _is_part(visits, visit):
            found |= int(how) & USED | PART | UNTIMED
        flags[stay] = i16(found)
    for entity in range(len(departures)):
        stay, visit = int(visits.first[entity]), int(visits.last[entity])
        if visits.is_lost(entity):
            flags[stay] |= LOST | UNTIMED
        if gave_up[entity] and visits.is_in(visit, IS_EXIT):
            flags[stay] |= MISSED | UNTIMED
    return Stays(member, leave, flags, enclosing)


def holds(visits: Visits) -> Stays:
    """One for each unit of a resource that was taken, until it was given back.

    An entity's holds nest, so it gives back the unit it took last. The user's own code gives back its oldest.
    """
    return _paired(visits, visits.kind, _TAKE, _GIVE, True)


def place_steps(visits: Visits) -> Stays:
    """One for each step that a place does by itself, or for each piece of it between interruptions."""
    return _paired(visits, visits.kind, STEP_STARTS, _END, False)


def steps(visits: Visits) -> Stays:
    """One for each step, of an entity's own work or of a place, with any interruptions."""
    stays = _paired(visits, _without_interruptions(visits), STEP_STARTS, _END, False)
    member, leave, latest = stays.member, stays.leave, integers(visits.never, -1)
    for row in range(visits.never):
        if visits.is_of(row, STEP | READY):
            visit: i64 = int(visits.before[row])
            if latest[visit] >= 0:
                leave[int(latest[visit])] = i32(row)
            latest[visit] = i32(row)
            if visits.is_of(row, STEP):
                member[row], leave[row] = i32(visits.index(row)), visits.leave[visit]
    return stays


def _without_interruptions(visits: Visits) -> vec[u8]:
    """The kind of each row, with that of an ENTER for every CONTINUE and for the END before it."""
    kinds = visits.kind[:]
    ends: dict[tuple[int, int], int] = {}
    for row in range(visits.never):
        if visits.is_of(row, _END):
            ends[int(visits.entity[row]), visits.index(row)] = row
        elif visits.is_of(row, _CONTINUE):
            kinds[row] = kinds[ends[int(visits.entity[row]), visits.index(row)]] = 0
    return kinds


def _paired(visits: Visits, kinds: vec[u8], starts: i64, ends: i64, nested: bool) -> Stays:
    """Stays from the rows of some kinds to those of others with the same entity and index, the oldest first.

    If `nested`, an entity's latest ends first.
    """
    size = visits.never + 1
    member, leave = integers(size, -1), integers(size, visits.never)
    tops, below = vec[i32](), integers(size, -1)  # a stack of each entity's open stays
    for row in range(visits.never):
        kind = bit(kinds[row])
        if not kind & (starts | ends):
            continue
        entity: i64 = int(visits.entity[row])
        owner = 2 * entity if entity >= 0 else 2 * ~entity + 1
        while owner >= len(tops):
            tops = append(tops, -1)
        index = ~visits.part[row]
        if kind & starts:
            member[row], below[row], tops[owner] = index, tops[owner], i32(row)
            continue
        stay: i64 = int(tops[owner])
        above: i64 = -1
        found: i64 = -1
        above_found: i64 = -1
        while stay >= 0 and not (found >= 0 and nested and entity >= 0):
            if member[stay] == index:
                found, above_found = stay, above
            above, stay = stay, int(below[stay])
        leave[found] = i32(row)
        if above_found < 0:
            tops[owner] = below[found]
        else:
            below[above_found] = below[found]
    return Stays(member, leave, no_flags(size), vec[i32]())
