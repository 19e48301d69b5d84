"""The log, rearranged by entity: every visit to a part, and what became of each entity."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from simkit.analysis.arrays import Shelves, run_ends, stable_order, starts_run
from simkit.analysis.outline import is_process, outline_of
from simkit.blueprint import Blueprint
from simkit.log import Kind, Log

# How a visit ended, as bits.
RENEGED, DIVERTED, LOST = 1, 2, 4

_MOVES = {Kind.ENTER, Kind.MERGE}
_GIVING_UP = {Kind.RENEGE, Kind.DIVERT}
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
        self.ending = self._endings() if self.outline.dead_ends or self.kinds & _GIVING_UP else None
        """How each visit ended. None where nobody was turned away."""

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

    def _endings(self) -> np.ndarray:
        dead_ends = self.outline.dead_ends
        ending = np.zeros(len(self.part), dtype=np.uint8)
        if dead_ends:
            leads_there = np.zeros(self.never + 1, dtype=np.uint8)
            leads_there[self.enter.take(self.by_part.fetch([dead_ends])[1])] = LOST
            ending = leads_there.take(self.leave)
        for kind, bit in ((Kind.RENEGE, RENEGED), (Kind.DIVERT, DIVERTED)):
            if kind in self.kinds:
                ending[self.noted(kind)[0]] |= bit
        return ending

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
        reneges, _ = self.noted(Kind.RENEGE)
        if len(reneges):
            reneged = self._latest(reneges)
            outcome[(reneged >= 0) & (lost | (self._last_served < reneged))] = OUTCOMES.index("reneged")
        outcome[self.departure == self.never] = -1
        return outcome

    def left_unserved(self) -> np.ndarray:
        """Whether each entity reneged or was sent on at closing, and then reached an Exit without being served."""
        gave_up = self._latest(self.note_visit[self._gave_up])
        suspect = (gave_up >= 0) & self.is_exit.take(self.part.take(self.last))
        return suspect & (self._last_served < gave_up) if suspect.any() else suspect

    @cached_property
    def _gave_up(self) -> np.ndarray:
        """For each note, whether it is of reneging or of being sent on at closing."""
        return (self.note_kind == int(Kind.RENEGE)) | (self.note_kind == int(Kind.DIVERT))

    @cached_property
    def _last_served(self) -> np.ndarray:
        """Each entity's latest visit to a Process, or -1."""
        serves = np.array([*map(is_process, self.blueprint.parts), False])
        return self._latest(serves.take(self.part).nonzero()[0])

    def _latest(self, visits: np.ndarray) -> np.ndarray:
        latest = np.full(len(self.first), -1)
        np.maximum.at(latest, self.entity.take(visits), visits)
        return latest

    @cached_property
    def whereabouts(self) -> np.ndarray:
        """For each row of the log, the part that its entity was in just before, or -1."""
        where = np.full(self.never + 1, -1, dtype=np.int32)
        moved_on = self.leave != self.enter
        where[self.leave[moved_on]] = self.part[moved_on]
        where[self.note_row] = self.part.take(self.note_visit)
        return where
