"""The log, rearranged by entity: every visit to a part, and what became of each entity."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from simkit.analysis.arrays import Shelves, run_ends, stable_order, starts_run
from simkit.analysis.outline import outline_of
from simkit.blueprint import Blueprint
from simkit.log import Kind, Log

# How a visit or a stay ended, as bits.
RENEGED, DIVERTED, LOST, OVERFLOWED = 1, 2, 4, 8
MOVED = 16
"""The entity went straight on to wait in another Queue. It was neither served nor turned away."""
UNSERVED = RENEGED | DIVERTED | LOST

_MOVES = {Kind.ENTER, Kind.MERGE}
_LEAVING_EARLY = {Kind.RENEGE: RENEGED, Kind.DIVERT: DIVERTED}
_KINDS = range(len(Kind))

OUTCOMES = ("lost", "reneged", "served")


class History:
    """Visits, in order of entity and then of entering. Being in the user's own code is a visit to `outside`.

    A moment is a row of the log, so that what happens at one instant keeps its order. Row `never`, one past the last,
    stands for what has not happened yet.
    """

    def __init__(self, blueprint: Blueprint, log: Log) -> None:
        self.blueprint, self.log = blueprint, log
        self.outline = outline_of(blueprint)
        self.never = len(log.time)
        self.time = np.empty(self.never + 1)
        """The time of each row, and the end of the run for `never`."""
        self.time[:-1], self.time[-1] = log.time, log.end
        self.is_exit, self.is_lost = self.outline.is_exit, self.outline.is_lost
        self.kinds = set(filter(log.kind.tobytes().__contains__, _KINDS))
        """The kinds of row that the log has, so that no work is done for the others."""

        rows, self.note_row, self.note_visit = self._moves_and_notes()
        self.entity = log.entity.take(rows)
        self.part = log.index.take(rows)
        self.enter = rows
        self.leave = np.empty(len(rows), dtype=np.intp)
        self.leave[:-1] = self.enter[1:]
        changes = starts_run(self.entity)
        if log.copy is not None:
            changes |= starts_run(log.copy.take(rows))
        self.first = changes.nonzero()[0]
        """Each entity's first visit."""
        self.last = run_ends(self.first, len(rows))
        """Each entity's latest visit, copies aside."""
        exited = self.is_exit.take(self.part.take(self.last))
        self.leave[self.last] = np.where(exited, self.enter.take(self.last), self.never)
        if log.copy is not None:
            self._interleave_copies(log.copy)
        self.note_kind = log.kind.take(self.note_row)
        self.by_part = Shelves(self.part, blueprint.outside + 1)
        self.ending = np.zeros(len(self.part), dtype=np.uint16)
        """How each visit ended."""
        self.line_changes = self.enter[:0], self.enter[:0]
        """The visits that ended as MOVED, and the visit to a Queue that followed each."""
        self._find_endings()
        self.endings = int(np.bitwise_or.reduce(self.ending))
        """Every way in which some visit ended."""

    def _moves_and_notes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that move each entity or copy; the other rows about it; and which move each of those follows."""
        log = self.log
        who = log.entity if log.copy is None else (log.entity.astype(np.int64) << 32) | log.copy
        size = who.item(who.argmax()) + 1 if len(who) else 0
        if max(self.kinds, default=0) > Kind.MERGE:
            rows = (log.kind <= int(Kind.MERGE)).nonzero()[0]
            rows = rows.take(stable_order(who.take(rows), size))
        else:
            rows = stable_order(who, size)
        if self.kinds <= _MOVES:
            none = np.empty(0, dtype=np.intp)
            return rows, none, none
        kind = log.kind.take(rows)
        is_note = (kind != int(Kind.ENTER)) & (kind != int(Kind.MERGE))
        notes = is_note.nonzero()[0]
        return rows.take((~is_note).nonzero()[0]), rows.take(notes), notes - np.arange(1, len(notes) + 1)

    def _interleave_copies(self, copy: np.ndarray) -> None:
        """Put the visits of an entity's copies in order among its own. A merge only ends a visit."""
        kept = (self.log.kind.take(self.enter) == int(Kind.ENTER)).nonzero()[0]
        order = kept.take(self.moment(self.entity.take(kept), self.enter.take(kept)).argsort(kind="stable"))
        moved_to = np.empty(len(self.enter), dtype=np.intp)
        moved_to[order] = np.arange(len(order))
        original = copy.take(self.enter.take(self.first)) == 0
        self.first, self.last = moved_to.take(self.first[original]), moved_to.take(self.last[original])
        self.note_visit = moved_to.take(self.note_visit)
        self.entity, self.part = self.entity.take(order), self.part.take(order)
        self.enter, self.leave = self.enter.take(order), self.leave.take(order)

    @staticmethod
    def moment(owner: np.ndarray, row: np.ndarray) -> np.ndarray:
        """One number that sorts by `owner`, then by `row`."""
        return (owner.astype(np.int64, copy=False) << 32) + row

    def when(self, rows: np.ndarray) -> np.ndarray:
        """The time of each row, NaN for `never`."""
        return np.where(rows == self.never, np.nan, self.time.take(rows))

    def noted(self, kind: Kind) -> tuple[np.ndarray, np.ndarray]:
        """The visits during which a row of this kind was written, and those rows."""
        notes = (self.note_kind == int(kind)).nonzero()[0]
        return self.note_visit.take(notes), self.note_row.take(notes)

    def _find_endings(self) -> None:
        ending, outline = self.ending, self.outline
        if outline.dead_ends:
            leads_there = np.zeros(self.never + 1, dtype=np.uint8)
            leads_there[self.enter.take(self.by_part.fetch([outline.dead_ends])[1])] = LOST
            ending |= leads_there.take(self.leave)
        for kind in self.kinds.intersection(_LEAVING_EARLY):
            visit = self.noted(Kind(kind))[0]
            ending[visit] |= _LEAVING_EARLY[Kind(kind)]
        if outline.lines_adjoin and self.kinds.intersection(_LEAVING_EARLY):
            visit, _ = self.line_changes = self._next_lines((ending & (RENEGED | DIVERTED)).nonzero()[0])
            ending[visit] = np.where(ending.take(visit) & RENEGED, MOVED | OVERFLOWED, MOVED)

    def _next_lines(self, visit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of these visits after which the entity was at once in a Queue, and the visits to those Queues."""
        begun_at = np.full(self.never + 1, -1, dtype=np.int32)
        begun_at[self.enter] = np.arange(len(self.enter))
        onward = begun_at.take(self.leave.take(visit))
        passing = np.arange(len(visit))
        while len(passing := passing[self.outline.is_step.take(self.part.take(onward.take(passing)))]):
            onward[passing] = begun_at.take(self.leave.take(onward.take(passing)))
            passing = passing[onward.take(passing) >= 0]
        at_once = self.time.take(self.enter.take(onward)) == self.time.take(self.leave.take(visit))
        found = (onward >= 0) & at_once & self.outline.is_queue.take(self.part.take(onward))
        return visit[found], onward[found]

    def ended(self, how: int) -> np.ndarray:
        """The visits that ended in any of these ways."""
        return (self.ending & how).nonzero()[0]

    @cached_property
    def ready(self) -> np.ndarray:
        """The row at which each visit's entity was ready to leave."""
        timed = self.outline.is_timed.take(self.part)
        ready = np.where(timed, self.leave, self.enter)
        visit, row = self.noted(Kind.READY)
        ready[visit] = np.where(timed.take(visit), row, ready.take(visit))
        return ready

    @cached_property
    def departure(self) -> np.ndarray:
        """The row at which each entity left the system, by an Exit or into the user's own code."""
        part = self.part.take(self.last)
        gone = self.is_exit.take(part) | ((part == self.blueprint.outside) & (self.last > self.first))
        return np.where(gone, self.enter.take(self.last), self.never)

    def sources(self) -> np.ndarray:
        """The first component that each entity entered, or -1."""
        return self._nearest_component(self.first, self.last, 1)

    def exits(self) -> np.ndarray:
        """The component by which each entity left, or -1."""
        return np.where(self.departure == self.never, -1, self._nearest_component(self.last, self.first, -1))

    def _nearest_component(self, visit: np.ndarray, furthest: np.ndarray, step: int) -> np.ndarray:
        """The part of each visit, stepping past any that are to the user's own code."""
        outside, part = self.blueprint.outside, self.part.take(visit)
        seeking = (part == outside).nonzero()[0]
        visit = visit.take(seeking)
        while len(seeking):
            going_on = (part.take(seeking) == outside) & (visit != furthest.take(seeking))
            seeking, visit = seeking[going_on], visit[going_on] + step
            part[seeking] = self.part.take(visit)
        return np.where(part == outside, -1, part)

    def outcomes(self) -> np.ndarray:
        """Each entity's position in OUTCOMES, or -1 while it is unfinished."""
        lost = self.is_lost.take(self.part.take(self.last))
        outcome = np.where(lost, OUTCOMES.index("lost"), OUTCOMES.index("served"))
        reneges = self.ended(RENEGED)
        if len(reneges):
            reneged = self._latest(reneges)
            outcome[(reneged >= 0) & (lost | (self._last_served < reneged))] = OUTCOMES.index("reneged")
        outcome[self.departure == self.never] = -1
        return outcome

    def left_unserved(self) -> np.ndarray:
        """Whether each entity reneged or was sent on at closing, and then reached an Exit without being served."""
        gave_up = self._latest(self.ended(RENEGED | DIVERTED))
        suspect = (gave_up >= 0) & self.is_exit.take(self.part.take(self.last))
        return suspect & (self._last_served < gave_up) if suspect.any() else suspect

    @cached_property
    def _last_served(self) -> np.ndarray:
        """Each entity's latest visit to a Process, or -1."""
        return self._latest(self.outline.is_process.take(self.part).nonzero()[0])

    def _latest(self, visits: np.ndarray) -> np.ndarray:
        latest = np.full(len(self.first), -1)
        np.maximum.at(latest, self.entity.take(visits), visits)
        return latest

    @cached_property
    def visit_before(self) -> np.ndarray:
        """For each row of the log, the visit that its entity was on just before, or -1."""
        visit = np.full(self.never + 1, -1, dtype=np.int32)
        moved_on = (self.leave != self.enter).nonzero()[0]
        visit[self.leave.take(moved_on)] = moved_on
        visit[self.note_row] = self.note_visit
        return visit

    def part_before(self, rows: np.ndarray) -> np.ndarray:
        """The part that each row's entity was in just before, or -1."""
        visit = self.visit_before.take(rows)
        part = np.full(len(rows), -1, dtype=np.int32)
        part[visit >= 0] = self.part.take(visit[visit >= 0])
        return part
