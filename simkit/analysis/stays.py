"""Stays in components, in groups, in the system, and holds of resources."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import run_ends, stable_order, starts_run, stretches
from simkit.analysis.history import DIVERTED, LOST, MOVED, RENEGED, UNSERVED, USED, History
from simkit.log import Kind

# What else may be true of a stay, as bits beside those for how it ended.
MISSED = 256
"""It is a miss in `share_within`, however short."""
UNTIMED = 512
"""It is left out of the times, which it would flatter."""
UNQUEUED = 1024
"""None of its time was spent in a Queue."""
PART = 2048
"""It is the stay of a part among those of products, and so is in no time and no share of stays."""


class Stays(NamedTuple):
    """In order of `name`, a position among the names asked for. `enter` and `leave` are rows of the log."""

    name: np.ndarray
    enter: np.ndarray
    leave: np.ndarray
    first: np.ndarray
    last: np.ndarray
    """The first and the last of the visits that make up each stay. For a hold, its own position."""
    flags: np.ndarray

    def enclosing(self, name: np.ndarray, visit: np.ndarray) -> np.ndarray:
        """The stay under each name that each visit is part of, or -1."""
        found = np.full(len(name), -1, dtype=np.int32)
        if not len(self.name):
            return found
        # Most often the visits begin with just the first of each stay of their names, which needs no search.
        done = 0
        if len(name):
            own = (np.bincount(name, minlength=self.name[-1] + 1) > 0).take(self.name).nonzero()[0]
            if np.array_equal(self.first.take(own), visit[: len(own)]) and np.array_equal(
                self.name.take(own), name[: len(own)]
            ):
                found[: (done := len(own))] = own
        if done < len(name):
            begins, name, visit, rest = History.moment(self.name, self.first), name[done:], visit[done:], found[done:]
            for some in stretches(len(name)):
                stay = begins.searchsorted(History.moment(name[some], visit[some]), side="right") - 1
                inside = (stay >= 0) & (self.name.take(stay) == name[some]) & (visit[some] <= self.last.take(stay))
                rest[some] = np.where(inside, stay, -1)
        return found


def component_stays(history: History, members: Sequence[Sequence[int]]) -> Stays:
    """Each visit is a stay of its own."""
    name, visit = history.by_part.fetch(members)
    return Stays(name, history.enter.take(visit), history.leave.take(visit), visit, visit, history.ending.take(visit))


def group_stays(history: History, members: Sequence[Sequence[int]]) -> Stays:
    """Visits to a group's members that follow on from each other, or overlap as copies do, make one stay."""
    name, visit = history.by_part.fetch(members)
    name <<= 32
    visit += name
    visit.sort(kind="stable")  # merges the members' runs, which are each in order
    visit -= name
    name >>= 32
    enter, leave = history.enter.take(visit), history.leave.take(visit)
    begins = starts_run(name)
    if history.log.copy is None:
        inside_until = leave
        begins[1:] |= enter[1:] != leave[:-1]
    else:
        begins |= starts_run(history.entity.take(visit))
        offset = begins.cumsum() << 32
        inside_until = np.maximum.accumulate(offset + leave) - offset
        begins[1:] |= enter[1:] > inside_until[:-1]
    first = begins.nonzero()[0]
    last = run_ends(first, len(visit))
    closing = last
    if history.log.copy is not None:  # the copy that came in last need not be the last to go
        closing = np.maximum.reduceat(np.arange(len(leave)) * (leave == inside_until), first)
    name, closing = name.take(first), visit.take(closing)
    flags = history.ending.take(closing) | _on_the_way(history, visit, first)
    if len(early := (flags & (UNSERVED | MOVED)).nonzero()[0]):
        flags[early[_cut_short(history, members, name.take(early), closing.take(early))]] |= UNTIMED
    if history.outline.supply_lines or history.endings & USED:
        # A group that only makes or stores parts is about them.
        mixed = np.array([not history.outline.supply_lines.issuperset(each) and len(each) > 1 for each in members])
        is_part = (flags & USED > 0) | _awaits_use(history, closing)
        flags[is_part & mixed.take(name)] |= PART | UNTIMED
    return Stays(name, enter.take(first), inside_until.take(last), visit.take(first), visit.take(last), flags)


def _on_the_way(history: History, visit: np.ndarray | slice, first: np.ndarray) -> np.ndarray:
    """MISSED and UNQUEUED for stays made of these visits, each beginning at a position in `first`."""
    queued = history.outline.is_queue.take(history.part[visit])
    queued &= history.time.take(history.leave[visit]) > history.since.take(history.enter[visit])
    marks = (history.ending[visit] & RENEGED) * (MISSED // RENEGED) | queued * np.uint16(UNQUEUED)
    return np.bitwise_or.reduceat(marks, first) ^ UNQUEUED


def _awaits_use(history: History, visit: np.ndarray) -> np.ndarray:
    """Whether each visit is still going on, in a place from which its entity can only be used up."""
    return (history.leave.take(visit) == history.never) & np.isin(
        history.part.take(visit), [*history.outline.supply_lines]
    )


def _cut_short(history: History, members: Sequence[Sequence[int]], name: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Whether leaving unserved from visit `last` would skip some of what the group's times stand for.

    It would not in a group of one component, or from the queues of a group that does no work: its times are waits.
    """
    parts = history.blueprint.parts
    several = np.array([len(each) > 1 for each in members])
    works = np.array([any(parts[index].role == "work" for index in each) for each in members])
    waits = np.array([part.role == "wait" for part in parts])
    return several.take(name) & (works.take(name) | ~waits.take(history.part.take(last)))


def system_stays(history: History) -> Stays:
    """One for each entity, from its creation."""
    flags = _on_the_way(history, slice(None), history.first)
    if history.endings & LOST:
        flags[history.lost] |= LOST | UNTIMED
    if history.endings & (RENEGED | DIVERTED):
        flags[history.left_unserved()] |= MISSED | UNTIMED
        # The user's own code may cancel a put, which is reneging that no Exit follows.
        visit = history.ended(RENEGED)
        visit = visit[history.part.take(visit) == history.blueprint.outside]
        entity = history.entity.take(visit)
        cancelled = history.departure.take(entity) == history.leave.take(visit)
        flags[entity[cancelled]] |= RENEGED | UNTIMED
    if history.outline.supply_lines or history.endings & USED:
        flags[_awaits_use(history, history.last)] |= PART | UNTIMED
        flags[history.used()] |= USED | PART | UNTIMED
    first, name = history.first, np.zeros(len(flags), dtype=np.intp)
    return Stays(name, history.enter.take(first), history.departure, first, run_ends(first, len(history.part)), flags)


def holds(history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each unit of a resource that was taken: the resource, and the rows of taking it and of giving it back.

    An entity's holds nest, so it gives back the unit it took last. The user's own code gives back its oldest.
    """
    log, rows = history.log, history.rows_of(Kind.TAKE, Kind.GIVE)
    rows = rows.take(log.entity.take(rows).argsort(kind="stable"))
    resource = log.index.take(rows)
    rows = rows.take(stable_order(resource, int(resource.max(initial=0)) + 1))
    takes = log.kind.take(rows) == int(Kind.TAKE)
    new_holder = starts_run(log.index.take(rows)) | starts_run(log.entity.take(rows))
    if (takes[1:] & takes[:-1] & ~new_holder[1:]).any():  # somebody holds several units at once
        holder, starts = new_holder.cumsum() - 1, new_holder.nonzero()[0]
        taken, given = takes.cumsum(), (~takes).cumsum()
        taken -= (taken - takes).take(starts).take(holder)
        given -= (given - ~takes).take(starts).take(holder)
        unit = np.where(log.entity.take(rows) < 0, np.where(takes, taken, given), taken - given + ~takes)
        order = History.moment(holder, unit).argsort(kind="stable")
        rows, takes = rows.take(order), takes.take(order)
    # Now each giving back comes straight after its own taking.
    taking = takes.nonzero()[0]
    still_held = np.append(takes[1:], True).take(taking)
    enter = rows.take(taking)
    return log.index.take(enter), enter, np.where(still_held, len(log.time), rows.take(taking + 1, mode="clip"))


def work_steps(history: History) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each step of an entity's own work: its position in `Log.steps`, and the rows of its start and its end."""
    notes = ((history.note_kind == int(Kind.STEP)) | (history.note_kind == int(Kind.READY))).nonzero()[0]
    visit, start = history.note_visit.take(notes), history.note_row.take(notes)
    stop = history.leave.take(visit)
    stop[:-1] = np.where(visit[1:] == visit[:-1], start[1:], stop[:-1])
    is_step = history.note_kind.take(notes) == int(Kind.STEP)
    return history.log.index.take(start[is_step]), start[is_step], stop[is_step]


def place_steps(history: History, *, unbroken: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `work_steps`, for those that a place does by itself. Unless `unbroken`, an interruption divides a step."""
    log, rows = history.log, history.rows_of(Kind.BEGIN, Kind.END, Kind.CONTINUE)
    owner = history.moment(log.index.take(rows), log.entity.take(rows))
    order = owner.argsort(kind="stable")
    rows, owner = rows.take(order), owner.take(order)
    if unbroken:
        goes_on = log.kind.take(rows) == int(Kind.CONTINUE)
        kept = ~(goes_on | np.roll(goes_on, -1))
        rows, owner = rows[kept], owner[kept]
    ends = log.kind.take(rows) == int(Kind.END)
    start, starter, stop, stopper = rows[~ends], owner[~ends], np.append(rows[ends], history.never), owner[ends]
    # An owner's first end is that of its first start, and so on.
    mate = stopper.searchsorted(starter) + np.arange(len(start)) - starter.searchsorted(starter)
    return (
        log.index.take(start),
        start,
        stop.take(np.where(mate < stopper.searchsorted(starter, side="right"), mate, -1)),
    )
