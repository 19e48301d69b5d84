"""What each `of` means: its names, their stays, and the stations whose place-time they report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter

import numpy as np

from simkit.analysis.arrays import Shelves
from simkit.analysis.history import History
from simkit.analysis.measures import SERVES
from simkit.analysis.outline import Subject
from simkit.analysis.stays import Stays, component_stays, group_stays, holds, system_stays
from simkit.analysis.usage import PartUsage, ResourceUsage, Usage
from simkit.analysis.waits import Waits

_STAYS = {"component": component_stays, "group": group_stays, "system": lambda history, _: system_stays(history)}


class Scope(ABC):
    """Things that have stays, and that can be measured together."""

    sizes: list[int]
    """How many visits or holds each possible member of a subject has."""
    usage: Usage

    def __init__(self, history: History) -> None:
        self.history = history

    @abstractmethod
    def subjects(self, of: str) -> list[Subject]:
        """What each name stands for, as the outline lists them."""

    @abstractmethod
    def stays(self, subjects: Sequence[Subject]) -> Stays:
        """The stays of each subject in turn."""

    def waits(self, whole: bool) -> Waits | None:
        """How the waits that are judged differ from the stays, if they do."""
        return None

    def endings(self, subjects: Sequence[Subject], how: int) -> tuple[np.ndarray, np.ndarray] | None:
        """The visits to each subject that ended in one of these ways, if any did: the subject, and the visit."""
        return None


class Parts(Scope):
    """Components, groups and the system."""

    usage: PartUsage

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.sizes, self.usage = history.by_part.counts, PartUsage(history)
        self._limited = frozenset(self.usage.capacities)

    def subjects(self, of: str) -> list[Subject]:
        return self.history.outline.subjects(of, self._limited, self.history.log.copy is not None)

    def stays(self, subjects: Sequence[Subject]) -> Stays:
        pieces, done = [], 0
        for of, alike in groupby(subjects, attrgetter("of")):
            members = [subject.members for subject in alike]
            stays = _STAYS[of](self.history, members)
            pieces.append(stays._replace(name=stays.name + done) if done else stays)
            done += len(members)
        if not pieces:
            return component_stays(self.history, [])
        return Stays(*map(np.concatenate, zip(*pieces, strict=True))) if pieces[1:] else pieces[0]

    def waits(self, whole: bool) -> Waits | None:
        return self._whole_waits if whole else self._unbroken_waits

    @cached_property
    def _whole_waits(self) -> Waits:
        return Waits(self.history, self.usage)

    @cached_property
    def _unbroken_waits(self) -> Waits | None:
        return Waits(self.history, None) if len(self.history.line_changes[0]) else None

    def endings(self, subjects: Sequence[Subject], how: int) -> tuple[np.ndarray, np.ndarray] | None:
        if not self.history.endings & how:
            return None
        visit = self.history.ended(how)
        by_part = Shelves(self.history.part.take(visit), len(self.sizes))
        subject, found = by_part.fetch([subject.members for subject in subjects])
        return subject, visit.take(found)


class Resources(Scope):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        resource, self._taken, self._given = holds(history.log)
        self._by_resource = Shelves(resource, len(history.blueprint.resources))
        self.sizes = self._by_resource.counts
        self.usage = ResourceUsage(history, self._by_resource, self._taken, self._given)

    def subjects(self, of: str) -> list[Subject]:
        limited = self.usage.capacities
        return [Subject(of, (each,), (each,) * (each in limited), SERVES) for each in range(len(self.sizes))]

    def stays(self, subjects: Sequence[Subject]) -> Stays:
        name, hold = self._by_resource.fetch([subject.members for subject in subjects])
        return Stays(name, self._taken.take(hold), self._given.take(hold), hold, hold, np.zeros(len(hold), np.uint16))
