"""What each `of` means: its names, their stays, and the stations whose place-time they report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from simkit.analysis.arrays import view
from simkit.analysis.history import History
from simkit.analysis.loops.hold_ups import hold_ups
from simkit.analysis.loops.stations import Stations
from simkit.analysis.loops.stays import Layer, Stays, component_stays, group_stays, holds, steps, system_stays
from simkit.analysis.loops.usage import Usage
from simkit.analysis.loops.waits import Waits
from simkit.analysis.measures import SERVES, TRAVELS
from simkit.analysis.outline import Subject

MOST_PAIRS = 4_000_000
"""A layer has at most so many subjects times classes, unless it has one subject, which bounds the memory in use."""
_SHORT_LOG = 100_000


class Scope(ABC):
    """Things that have stays, and that can be measured together."""

    size: int
    """How many possible members of a subject there are."""
    usage: Usage
    """How places were used, in a scope that has stations."""

    def __init__(self, history: History) -> None:
        self.history = history

    @abstractmethod
    def names(self, of: str) -> Sequence[str]:
        """The names of the table."""

    @abstractmethod
    def subjects(self, of: str) -> list[Subject]:
        """What each name stands for."""

    @abstractmethod
    def stays(self, layer: Layer) -> Stays:
        """The stays of a layer's subjects, and perhaps others."""

    @cached_property
    def stations(self) -> Stations:
        return Stations(self.usage, self.size)

    def layers(self, subjects: Sequence[Subject], classes: int = 1) -> list[Layer]:
        """The distinct subjects, shared out among as few layers as will hold them."""
        return _layers(tuple(subjects), self.size, max(MOST_PAIRS // classes, 1))

    def waits(self, whole: bool) -> Waits | None:
        """How the waits that are judged differ from the stays, if they do."""
        return None

    def empty_trips(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """The trips of units to where they were needed: the stay that each is part of, its start and its end."""
        return None


@lru_cache(maxsize=64)
def _layers(subjects: tuple[Subject, ...], size: int, most: int) -> list[Layer]:
    found: list[tuple[list[Subject], set[int]]] = []
    for subject in dict.fromkeys(subjects):
        for chosen, members in found:
            if chosen[0].of == subject.of and len(chosen) < most and members.isdisjoint(subject.members):
                chosen.append(subject)
                members.update(subject.members)
                break
        else:
            found.append(([subject], set(subject.members)))
    return [Layer(chosen, size) for chosen, _ in found]


class Parts(Scope):
    """Components, groups and the system."""

    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.size, self._visits = history.blueprint.outside + 1, component_stays(history.visits)
        self.usage = Usage(history.visits, self._visits, history.log.capacities, False)
        self.usage.divide_visits(history.log.steps)
        self._kept: dict[Layer, Stays] = {}

    def names(self, of: str) -> Sequence[str]:
        return self.history.outline.names(of)

    def subjects(self, of: str) -> list[Subject]:
        return self.history.outline.subjects(of, self.usage.limited, self.history.log.copy is not None)

    def stays(self, layer: Layer) -> Stays:
        if layer.of == "component":
            return self._visits
        visits = self.history.visits
        stays = self._kept.get(layer) or (group_stays(visits, layer) if layer.of == "group" else system_stays(visits))
        if visits.never <= _SHORT_LOG:  # several tables are often asked for
            self._kept[layer] = stays
        return stays

    def waits(self, whole: bool) -> Waits | None:
        return self._whole_waits if whole else self._unbroken_waits

    @cached_property
    def _whole_waits(self) -> Waits:
        return Waits(self.history.visits, hold_ups(self.stations, self.history.outline.approaches(self.usage.limited)))

    @cached_property
    def _unbroken_waits(self) -> Waits | None:
        return Waits(self.history.visits, None) if self.history.visits.line_changes else None


class Resources(Scope):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.size, self._holds = len(history.blueprint.resources), holds(history.visits)
        self.usage = Usage(history.visits, self._holds, history.log.capacities, True)

    def names(self, of: str) -> Sequence[str]:
        return self.history.blueprint.resources

    def subjects(self, of: str) -> list[Subject]:
        limited = self.usage.limited
        return [Subject(of, (each,), (each,) * (each in limited), SERVES | TRAVELS) for each in range(self.size)]

    def stays(self, layer: Layer) -> Stays:
        return self._holds

    def empty_trips(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        log, trips, moment = self.history.log, self.history.log.trips, self.history.moment
        if trips is None:
            return None
        trip = (~trips.loaded & (trips.end > trips.start)).nonzero()[0]
        taken = (view(self._holds.member) >= 0).nonzero()[0]
        # A trip is part of its holder's latest hold. Complex numbers sort by their real part, then the imaginary.
        held = moment(log.index.take(taken), log.entity.take(taken).clip(-1)) + 1j * taken
        order = held.argsort()
        set_off = moment(trips.resource.take(trip), trips.entity.take(trip)) + 1j * trips.row.take(trip)
        hold = taken.take(order.take(held.searchsorted(set_off, sorter=order) - 1))
        return hold, trips.start.take(trip), np.minimum(trips.end.take(trip), log.end)


class Steps(Scope):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.size, self._steps = len(history.log.steps), steps(history.visits)
        self._named: dict[str, list[int]] = {}
        for index, step in sorted(enumerate(history.log.steps), key=lambda each: each[1].part):
            if step.name:
                self._named.setdefault(f"{history.blueprint.parts[step.part].name}: {step.name}", []).append(index)

    def names(self, of: str) -> Sequence[str]:
        return list(self._named)

    def subjects(self, of: str) -> list[Subject]:
        return [Subject(of, tuple(members), (), 0) for members in self._named.values()]

    def stays(self, layer: Layer) -> Stays:
        return self._steps
