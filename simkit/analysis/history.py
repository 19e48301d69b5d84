"""The log, rearranged by entity: every visit to a part, and what became of each entity."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from simkit.analysis.arrays import Shelves, run_ends, stable_order, starts_run
from simkit.analysis.outline import outline_of
from simkit.blueprint import Blueprint
from simkit.log import Kind, Log

# How a visit or a stay ended, as bits.
RENEGED, DIVERTED, LOST, OVERFLOWED, USED = 1, 2, 4, 8, 16
MOVED = 32
"""The entity went straight on to wait in another Queue. It was neither served nor turned away."""
BALKED = 64
"""A routing rule found no room for the entity, and sent it down a way out."""
UNSERVED = RENEGED | DIVERTED | LOST

_MOVES = {Kind.ENTER, Kind.MERGE, Kind.USE}
_APART = {Kind.TAKE, Kind.GIVE, Kind.BREAK, Kind.MEND, Kind.MAINTAIN, Kind.RESTORE, Kind.BEGIN, Kind.END, Kind.CONTINUE}
"""The rows that need not be about the visit that their entity is on. Those that are neither are notes."""
_IS_MOVE, _IS_APART = (np.isin(np.arange(len(Kind)), [*kinds]) for kinds in (_MOVES, _APART))
_LEAVING_EARLY = {Kind.RENEGE: RENEGED, Kind.DIVERT: DIVERTED, Kind.OVERFLOW: OVERFLOWED, Kind.SWITCH: MOVED}
_EARLY = RENEGED | DIVERTED | OVERFLOWED | MOVED
_ENDING_BY_LINK = {"route": 0, "renege": RENEGED, "closed": DIVERTED, "overflow": OVERFLOWED, "switch": MOVED}
_KINDS = range(len(Kind))

OUTCOMES = ("lost", "reneged", "served", "used")


class History:
    """Visits, in order of entity and then of entering. Being in the user's own code is a visit to `outside`, and
    so is being used up as a part.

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
        self.kinds = set(filter(log.kind.tobytes().__contains__, _KINDS))
        """The kinds of row that the log has, so that no work is done for the others."""

        rows, self.note_row, self.note_visit = self._moves_and_notes()
        self.entity = log.entity.take(rows)
        self.part = log.index.take(rows)
        if Kind.USE in self.kinds:
            self.part[log.kind.take(rows) == int(Kind.USE)] = blueprint.outside
        self.enter = rows.astype(np.int32)
        self.leave = np.empty_like(self.enter)
        self.leave[:-1] = self.enter[1:]
        changes = starts_run(self.entity)
        if log.copy is not None:
            changes |= starts_run(log.copy.take(rows))
        self.first = changes.nonzero()[0]
        """Each entity's first visit."""
        self.last = run_ends(self.first, len(rows))
        """Each entity's latest visit, copies aside."""
        exited = self.outline.is_exit.take(self.part.take(self.last))
        self.leave[self.last] = np.where(exited, self.enter.take(self.last), self.never)
        if log.copy is not None:
            self._interleave_copies(log.copy)
        self.since, self.opening = self.time, 0
        """When a stay that begins at each row began, and how many rows lay out the starting state."""
        if len(log.elapsed):
            self._place_starting_state()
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
        if self.kinds & _APART:
            rows = (~_IS_APART.take(log.kind)).nonzero()[0]
            rows = rows.take(stable_order(who.take(rows), size))
        else:
            rows = stable_order(who, size)
        if self.kinds - _APART <= _MOVES:
            return rows, rows[:0], rows[:0]
        is_move = _IS_MOVE.take(log.kind.take(rows))
        notes = (~is_move).nonzero()[0]
        return rows.take(is_move.nonzero()[0]), rows.take(notes), notes - np.arange(1, len(notes) + 1)

    def _place_starting_state(self) -> None:
        placed = self.enter.take(self.first[: len(self.log.elapsed)])
        self.since = self.time.copy()
        self.since[placed] -= self.log.elapsed
        later = self.enter[self.enter > placed.max()]
        self.opening = int(later.min(initial=self.log.time.searchsorted(0, side="right")))

    def _interleave_copies(self, copy: np.ndarray) -> None:
        """Put the visits of an entity's copies in order among its own. A merge only ends a visit."""
        kept = (self.log.kind.take(self.enter) != int(Kind.MERGE)).nonzero()[0]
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

    def rows_of(self, *kinds: Kind) -> np.ndarray:
        """The rows of the log that are of these kinds."""
        present = self.kinds.intersection(kinds)
        return np.isin(self.log.kind, [*present], kind="table").nonzero()[0] if present else self.enter[:0]

    def latest_visit(self, entity: np.ndarray, row: np.ndarray) -> np.ndarray:
        """The last visit that each of these entities had begun by each row."""
        return self.moment(self.entity, self.enter).searchsorted(self.moment(entity, row), side="right") - 1

    def _find_endings(self) -> None:
        ending, outline = self.ending, self.outline
        for kind in self.kinds.intersection(_LEAVING_EARLY):
            ending[self.noted(Kind(kind))[0]] |= _LEAVING_EARLY[Kind(kind)]
        if outline.ways_out:
            self._find_turned_away()
        if outline.lines_adjoin and self.kinds.intersection(_LEAVING_EARLY):
            self._find_line_changes()
        if outline.dead_ends:
            leads_there = np.zeros(self.never + 1, dtype=np.uint8)
            leads_there[self.enter.take(self.by_part.fetch([outline.dead_ends])[1])] = LOST
            ending |= leads_there.take(self.leave)
        if Kind.USE in self.kinds:
            ending[self.visit_before.take(self.rows_of(Kind.USE))] |= USED

    def _find_turned_away(self) -> None:
        """Mark as LOST every visit from the taking of a way out to the Exit that it led to."""
        size, links = self.blueprint.outside + 1, self.outline.ways_out
        visit = self.by_part.fetch([sorted({link.source for link in links})])[1]
        visit = visit[self.leave.take(visit) != self.never]
        how = self.ending.take(visit)
        taken = (self.part.take(visit).astype(np.int64) * size + self.part.take(self._next(visit))) << 8 | how
        wanted = [(link.source * size + link.target) << 8 | _ENDING_BY_LINK[link.kind] for link in links]
        visit = visit[np.isin(taken, wanted)]
        self.ending[visit[self.ending.take(visit) & (RENEGED | DIVERTED) == 0]] |= BALKED
        end, passed = self._onward(visit, self.outline.is_passage)
        losing = np.array([part.lost or part.partly_lost for part in self.blueprint.parts] + [False])
        lost = (end >= 0) & losing.take(self.part.take(end))
        for which, each in ((slice(None), visit), (slice(None), end), *passed):
            self.ending[each[lost[which]]] |= LOST

    def _find_line_changes(self) -> None:
        visit = self.ended(_EARLY)
        onward, _ = self._onward(visit, self.outline.is_step)
        in_line = self.outline.is_queue.take(self.part.take(visit)) & self.outline.is_queue.take(self.part.take(onward))
        moved = (onward >= 0) & in_line
        moved &= self.time.take(self.enter.take(onward)) == self.time.take(self.leave.take(visit))
        visit, _ = self.line_changes = visit[moved], onward[moved]
        self.ending[visit] = np.where(self.ending.take(visit) & (RENEGED | OVERFLOWED), MOVED | OVERFLOWED, MOVED)

    def _next(self, visit: np.ndarray) -> np.ndarray:
        """The visit that began as each of these ended, or -1."""
        if self.log.copy is None:
            return np.where(self.leave.take(visit) == self.never, -1, visit + 1)
        row = self.leave.take(visit)
        found = self.latest_visit(self.entity.take(visit), row)
        return np.where(self.enter.take(found) == row, found, -1)

    def _onward(self, visit: np.ndarray, through: np.ndarray) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
        """The first visit after each of these to a part that `through` does not mark, or -1.

        It also gives the visits passed on the way, a step at a time: whose they were, and the visits.
        """
        onward, going, passed = self._next(visit), np.arange(len(visit)), []
        while len(going := going[(onward[going] >= 0) & through.take(self.part.take(onward[going]))]):
            passed.append((going, onward[going]))
            onward[going] = self._next(onward[going])
        return onward, passed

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
        """The row at which each entity left the system, by an Exit, as a part, or into the user's own code."""
        part = self.part.take(self.last)
        gone = self.outline.is_exit.take(part) | ((part == self.blueprint.outside) & (self.last > self.first))
        departure = np.where(gone, self.enter.take(self.last), self.never)
        if Kind.CARRY in self.kinds:
            visit, _ = self.noted(Kind.CARRY)
            entity = self.entity.take(visit)
            departure[entity[departure.take(entity) == self.leave.take(visit)]] = self.never
        return departure

    @cached_property
    def lost(self) -> np.ndarray:
        """Whether each entity has left as lost."""
        return (self.ending.take(self.last) & LOST > 0) & (self.departure != self.never)

    @cached_property
    def repairers(self) -> set[int]:
        """The negative entities that stand for the stops of places, and not for the user's own code."""
        return {entity for entity in np.unique(self.log.entity.take(self.rows_of(Kind.BEGIN))).tolist() if entity < 0}

    def used(self) -> np.ndarray:
        """The entities that were used up as parts."""
        return self.entity.take(self.ended(USED))

    def sources(self) -> np.ndarray:
        """The Process that produced each entity, or else the first component that it entered, or -1."""
        source = self._nearest_component(self.first, self.last, 1)
        made = self.rows_of(Kind.MAKE)
        made = made[self.log.kind.take(made + 1) == int(Kind.ENTER)]
        source[self.log.entity.take(made + 1)] = self.log.index.take(made)
        return source

    def exits(self) -> np.ndarray:
        """The component by which each entity left, or the Process that used it up, or -1."""
        part = np.where(self.departure == self.never, -1, self._nearest_component(self.last, self.first, -1))
        used = self.rows_of(Kind.USE)
        part[self.log.entity.take(used)] = self.log.index.take(used)
        return part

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
        outcome = np.where(self.lost, OUTCOMES.index("lost"), OUTCOMES.index("served"))
        reneges = self.ended(RENEGED)
        if len(reneges):
            reneged = self._latest(reneges)
            outcome[(reneged >= 0) & (self.lost | (self._last_served < reneged))] = OUTCOMES.index("reneged")
        outcome[self.used()] = OUTCOMES.index("used")
        outcome[self.departure == self.never] = -1
        return outcome

    def left_unserved(self) -> np.ndarray:
        """Whether each entity reneged or was sent on at closing, and then reached an Exit without being served."""
        gave_up = self._latest(self.ended(RENEGED | DIVERTED))
        suspect = (gave_up >= 0) & self.outline.is_exit.take(self.part.take(self.last))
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
