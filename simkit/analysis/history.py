"""Every visit to a part and what became of each entity, as NumPy arrays."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from simkit.analysis.arrays import view
from simkit.analysis.loops.visits import IS_PROCESS, LOST, RENEGED, USED, Visits
from simkit.analysis.outline import outline_of
from simkit.blueprint import Blueprint
from simkit.log import Kind, Log

OUTCOMES = ("lost", "reneged", "served", "used")


class History:
    """The columns of `Visits`, which gives their meanings, and what follows from them. A visit is a row."""

    def __init__(self, blueprint: Blueprint, log: Log) -> None:
        self.blueprint, self.log = blueprint, log
        self.outline = outline_of(blueprint)
        self.never = len(log.time)
        self.entities = max(log.entity.item(log.entity.argmax()) + 1, 0) if self.never else 0
        self.visits = Visits(log, self.outline.traits, self.entities)

    time = property(lambda self: view(self.visits.time))
    since = property(lambda self: view(self.visits.since))
    part = property(lambda self: view(self.visits.part))
    leave = property(lambda self: view(self.visits.leave))
    before = property(lambda self: view(self.visits.before))
    ending = property(lambda self: view(self.visits.ending))
    first = property(lambda self: view(self.visits.first))
    last = property(lambda self: view(self.visits.last))
    departure = property(lambda self: view(self.visits.departures()))

    @staticmethod
    def moment(owner: np.ndarray, row: np.ndarray) -> np.ndarray:
        """One number that sorts by `owner`, then by `row`."""
        return (owner.astype(np.int64, copy=False) << 32) + row

    def when(self, rows: np.ndarray) -> np.ndarray:
        """The time of each row, NaN for `never`."""
        return np.where(rows == self.never, np.nan, self.time.take(rows))

    def rows_of(self, kind: Kind) -> np.ndarray:
        return (self.log.kind == int(kind)).nonzero()[0]

    def by_entity(self) -> np.ndarray:
        """Every visit, in order of entity and then of entering."""
        visit = (self.part >= 0).nonzero()[0]
        return visit.take(self.log.entity.take(visit).argsort(kind="stable"))

    def latest_visit(self, entity: np.ndarray, row: np.ndarray) -> np.ndarray:
        """The last visit that each of these entities had begun by each row."""
        visit = self.by_entity()
        moments = self.moment(self.log.entity.take(visit), visit)
        return visit.take(moments.searchsorted(self.moment(entity, row), side="right") - 1)

    def reneges(self) -> np.ndarray:
        """The visits that ended in reneging."""
        early = view(self.visits.early)
        return early[self.ending.take(early) & RENEGED > 0]

    @cached_property
    def repairers(self) -> set[int]:
        """The negative entities that stand for the stops of places, and not for the user's own code."""
        return {entity for entity in np.unique(self.log.entity.take(self.rows_of(Kind.BEGIN))).tolist() if entity < 0}

    def sources(self) -> np.ndarray:
        """The Process that produced each entity, or else the first component that it entered, or -1."""
        source = self._nearest_component(self.first, self.leave)
        made = self.rows_of(Kind.MAKE)
        made = made[self.log.kind.take(made + 1) == int(Kind.ENTER)]
        source[self.log.entity.take(made + 1)] = self.log.index.take(made)
        return source

    def exits(self) -> np.ndarray:
        """The component by which each entity left, or the Process that used it up, or -1."""
        part = np.where(self.departure == self.never, -1, self._nearest_component(self.last, self.before))
        used = self.rows_of(Kind.USE)
        part[self.log.entity.take(used)] = self.log.index.take(used)
        return part

    def _nearest_component(self, visit: np.ndarray, onward: np.ndarray) -> np.ndarray:
        """The part of each visit, stepping `onward` past any that are to the user's own code. It is -1 if all are."""
        part = self.part.take(visit)
        seeking = np.arange(len(part))
        while len(outside := (part.take(seeking) == self.blueprint.outside).nonzero()[0]):
            seeking, visit = seeking.take(outside), onward.take(visit.take(outside))
            part[seeking] = self.part.take(visit)
        return part

    def outcomes(self) -> np.ndarray:
        """Each entity's position in OUTCOMES, or -1 while it is unfinished."""
        lost = self.ending.take(self.last) & LOST > 0
        outcome = np.where(lost, OUTCOMES.index("lost"), OUTCOMES.index("served"))
        if len(reneges := self.reneges()):
            reneged = self._latest(reneges)
            is_process = view(self.outline.traits.bits) & IS_PROCESS
            served = self._latest(is_process.take(self.part.clip(-1)).nonzero()[0])
            outcome[(reneged >= 0) & (lost | (served < reneged))] = OUTCOMES.index("reneged")
        if self.visits.endings & USED:
            outcome[self.log.entity.take(self.rows_of(Kind.USE))] = OUTCOMES.index("used")
        outcome[self.departure == self.never] = -1
        return outcome

    def _latest(self, visits: np.ndarray) -> np.ndarray:
        latest = np.full(self.entities, -1)
        np.maximum.at(latest, self.log.entity.take(visits), visits)
        return latest

    def part_before(self, rows: np.ndarray) -> np.ndarray:
        """The part that each row's entity was in just before, or -1."""
        return self.part.take(self.before.take(rows))
