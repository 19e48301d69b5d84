"""What each `of` means: its names, their stays, and the stations whose place-time they report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np

from simkit.analysis.arrays import Shelves
from simkit.analysis.history import OVERFLOWED, RENEGED, History
from simkit.analysis.measures import SERVES, TRAVELS
from simkit.analysis.outline import Subject
from simkit.analysis.place_time import PlaceTime
from simkit.analysis.stays import Stays, component_stays, group_stays, holds, place_steps, system_stays, work_steps
from simkit.analysis.usage import PartUsage, ResourceUsage, Usage
from simkit.analysis.waits import Waits

T = TypeVar("T")

_SHORT_LOG = 100_000
_STAYS = {"component": component_stays, "group": group_stays, "system": lambda history, _: system_stays(history)}


class Scope(ABC):
    """Things that have stays, and that can be measured together."""

    sizes: list[int]
    """How many visits, holds or steps each possible member of a subject has."""
    usage: Usage | None = None

    def __init__(self, history: History) -> None:
        self.history = history
        self._kept: dict[tuple[Any, ...], Any] = {}

    def kept(self, find: Callable[[Sequence[Subject]], T], subjects: Sequence[Subject]) -> T:
        """What one of these methods gives. Of a short log it is kept, since several tables are often asked for."""
        if self.history.never > _SHORT_LOG:
            return find(subjects)
        key = find.__name__, *subjects
        if key not in self._kept:
            self._kept[key] = find(subjects)
        return self._kept[key]

    @abstractmethod
    def names(self, of: str) -> Sequence[str]:
        """The names of the table."""

    @abstractmethod
    def subjects(self, of: str) -> list[Subject]:
        """What each name stands for."""

    @abstractmethod
    def stays(self, subjects: Sequence[Subject]) -> Stays:
        """The stays of each subject in turn."""

    def place_time(self, subjects: Sequence[Subject]) -> PlaceTime | None:
        """None if no subject has a station."""
        return PlaceTime(self.usage, subjects) if self.usage and any(each.stations for each in subjects) else None

    def waits(self, whole: bool) -> Waits | None:
        """How the waits that are judged differ from the stays, if they do."""
        return None

    def endings(self, subjects: Sequence[Subject]) -> tuple[np.ndarray, np.ndarray] | None:
        """The visits to each subject that ended in reneging or overflow, if any did: the subject, and the visit."""
        return None


class Parts(Scope):
    """Components, groups and the system."""

    usage: PartUsage

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.sizes, self.usage = history.by_part.counts, PartUsage(history)
        self._limited = frozenset(self.usage.capacities)

    def names(self, of: str) -> Sequence[str]:
        return self.history.outline.names(of)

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

    def endings(self, subjects: Sequence[Subject]) -> tuple[np.ndarray, np.ndarray] | None:
        if not self.history.endings & (RENEGED | OVERFLOWED):
            return None
        visit = self.history.ended(RENEGED | OVERFLOWED)
        by_part = Shelves(self.history.part.take(visit), len(self.sizes))
        subject, found = by_part.fetch([subject.members for subject in subjects])
        return subject, visit.take(found)


class _Uses(Scope):
    """Stays that are no visits: each is of one of `size` things, from row `enter` to row `leave`."""

    def __init__(self, history: History, size: int, thing: np.ndarray, enter: np.ndarray, leave: np.ndarray) -> None:
        super().__init__(history)
        self._by_thing, self._enter, self._leave = Shelves(thing, size), enter, leave
        self.sizes = self._by_thing.counts

    def stays(self, subjects: Sequence[Subject]) -> Stays:
        name, use = self._by_thing.fetch([subject.members for subject in subjects])
        return Stays(name, self._enter.take(use), self._leave.take(use), use, use, np.zeros(len(use), np.uint16))


class Resources(_Uses):
    usage: Usage

    def __init__(self, history: History) -> None:
        super().__init__(history, len(history.blueprint.resources), *holds(history))
        self.usage = ResourceUsage(history, self._by_thing, self._enter, self._leave)

    def names(self, of: str) -> Sequence[str]:
        return self.history.blueprint.resources

    def subjects(self, of: str) -> list[Subject]:
        limited = self.usage.capacities
        return [Subject(of, (each,), (each,) * (each in limited), SERVES | TRAVELS) for each in range(len(self.sizes))]


class Steps(_Uses):
    def __init__(self, history: History) -> None:
        steps, parts = history.log.steps, history.blueprint.parts
        both = work_steps(history), place_steps(history, unbroken=True)
        super().__init__(history, len(steps), *map(np.concatenate, zip(*both, strict=True)))
        self._named: dict[str, list[int]] = {}
        for index, step in sorted(enumerate(steps), key=lambda each: each[1].part):
            if step.name:
                self._named.setdefault(f"{parts[step.part].name}: {step.name}", []).append(index)

    def names(self, of: str) -> Sequence[str]:
        return list(self._named)

    def subjects(self, of: str) -> list[Subject]:
        return [Subject(of, tuple(members), (), 0) for members in self._named.values()]
