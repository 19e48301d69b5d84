"""Place-time: what each station offered, and how it was used. A station is a part or a resource with a limit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import Shelves, merge_events, run_ends, starts_run
from simkit.analysis.history import History
from simkit.log import Kind, Log

# What a place in use is doing, in the order of `measures.SHARES`.
WORKING, BLOCKED, RESERVED, DOWN = STATES = range(4)
_PAUSED = len(STATES)
_STATE_AFTER = np.full(len(Kind), -1, dtype=np.int8)
_STATE_AFTER[[Kind.READY, Kind.RESUME, Kind.FAIL]] = BLOCKED, WORKING, DOWN
_STATE_AFTER[[Kind.PAUSE, Kind.DISPLACE]] = _PAUSED
_CHANGING_STATE = set((_STATE_AFTER >= 0).nonzero()[0].tolist())

# What each kind of event does to the places in use, and to those broken: capacity, stop, start, break, mend.
_IN_USE, _BROKEN = np.array([[0, -1, 1, 0, 0], [0, 0, 0, 1, -1]], dtype=np.int32)


class Spans(NamedTuple):
    """Each time that an entity had a place in one state: from row `start` to row `stop`, during `visit`."""

    station: np.ndarray
    """A position among the stations asked for."""
    state: np.ndarray
    visit: np.ndarray
    start: np.ndarray
    stop: np.ndarray


class Periods(NamedTuple):
    """Each time that a station had so many `places` of some kind, from time `start` to time `stop`."""

    station: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    places: np.ndarray


class Usage(ABC):
    """The place-time of the parts, or of the resources."""

    def __init__(self, history: History, of_resources: bool) -> None:
        self.history = history
        self.capacities = _capacities(history.log, of_resources)
        """For each station, when each scheduled capacity began and what it was, ending with 0 as the run ends."""
        self.breaks: tuple[np.ndarray, Shelves] | None = None
        """The rows at which empty places broke or were mended, filed by station."""

    @abstractmethod
    def spans(self, stations: Sequence[int]) -> Spans:
        """The spans of these stations."""


def _capacities(log: Log, of_resources: bool) -> dict[int, list[tuple[float, float]]]:
    found: dict[int, list[tuple[float, float]]] = {}
    for change in log.capacities:
        if change.is_resource == of_resources:
            found.setdefault(change.index, [(0.0, math.inf)] if change.time else []).append(
                (change.time, change.scheduled)
            )
    return {
        station: [*changes, (log.end, 0)]
        for station, changes in found.items()
        if any(places < math.inf for _, places in changes)
    }


class Sweep:
    """Some stations' places in use against their capacities, between each event and the next, station by station."""

    def __init__(self, usage: Usage, stations: Sequence[int], spans: Spans) -> None:
        log, time = usage.history.log, usage.history.time
        changes = [(at, *change) for at, station in enumerate(stations) for change in usage.capacities[station]]
        owner, since, places = np.array(changes, dtype=float).T
        owner = owner.astype(np.intp)
        # Each station's last change is followed by the next one's first, at time 0, which makes no period.
        self.schedule = Periods(owner[:-1], since[:-1], np.maximum(since[1:], since[:-1]), places[:-1])
        events = [(owner, log.time.searchsorted(since)), (spans.station, spans.stop), (spans.station, spans.start)]
        if usage.breaks is not None:
            station, found = usage.breaks[1].fetch([(each,) for each in stations])
            rows = usage.breaks[0].take(found)
            is_break = log.kind.take(rows) == int(Kind.BREAK)
            events += [(station[which], rows[which]) for which in (is_break, ~is_break)]
        kind, row = merge_events(events, len(stations), len(time))
        self._changes = changes_at = (kind == 0).nonzero()[0]
        self._time = time.take(row)
        self._time[changes_at] = since
        self._lasting = self._time[1:] > self._time[:-1]
        self.in_use = _IN_USE.take(kind).cumsum(dtype=np.int32)[:-1]
        self.over = self.in_use - places.repeat(run_ends(changes_at, len(kind)) + 1 - changes_at)[:-1]
        """How many more places were in use than were scheduled."""
        self.broken = None
        """How many empty places were broken."""
        if usage.breaks is not None:
            firsts = changes_at[starts_run(owner)]
            broken = _BROKEN.take(kind).cumsum()
            self.broken = (broken - broken[firsts].repeat(run_ends(firsts, len(kind)) + 1 - firsts))[:-1]

    def periods(self, places: np.ndarray) -> Periods:
        """The periods in which `places`, which has an item for each gap between events, was above 0."""
        found = ((places > 0) & self._lasting).nonzero()[0]
        station = self.schedule.station.take(self._changes.searchsorted(found, side="right") - 1)
        return Periods(station, self._time.take(found), self._time.take(found + 1), places.take(found))

    def no_room(self) -> np.ndarray:
        """Whether every scheduled place was in use or broken, as is so where none was scheduled."""
        return (self.over if self.broken is None else self.over + self.broken) >= 0


class PartUsage(Usage):
    """A visit has a first span, and a later one for each change of state."""

    def __init__(self, history: History) -> None:
        super().__init__(history, of_resources=False)
        # A step that lets one in at a time has no capacity to speak of.
        self.capacities = {part: each for part, each in self.capacities.items() if not history.outline.is_step[part]}
        self._first_stop = history.leave
        self._later: tuple[Spans, Shelves] | None = None
        if self.capacities and history.kinds & _CHANGING_STATE:
            self._find_changes_of_state()
        if Kind.BREAK in history.kinds:
            rows = (history.log.kind >= int(Kind.BREAK)).nonzero()[0]
            self.breaks = rows, Shelves(history.log.index.take(rows), history.blueprint.outside)

    def _find_changes_of_state(self) -> None:
        history = self.history
        limited = np.zeros(history.blueprint.outside + 1, dtype=bool)
        limited[[*self.capacities]] = True
        state, part = _STATE_AFTER.take(history.note_kind), history.part.take(history.note_visit)
        counts = (state >= 0) & limited.take(part)
        if history.log.riding is not None:
            counts &= ~history.log.riding.take(history.enter.take(history.note_visit))
        notes = counts.nonzero()[0]
        visit, row = history.note_visit.take(notes), history.note_row.take(notes)
        firsts = starts_run(visit)
        self._first_stop = history.leave.astype(np.int32)
        self._first_stop[visit[firsts]] = row[firsts]
        stop = history.leave.take(visit)
        stop[:-1] = np.where(firsts[1:], stop[:-1], row[1:])
        state = state.take(notes)
        kept = (state != _PAUSED).nonzero()[0]
        later = Spans(*(column.take(kept) for column in (part.take(notes), state, visit, row, stop)))
        self._later = later, Shelves(later.station, len(limited))

    def spans(self, stations: Sequence[int]) -> Spans:
        doors, own = self.history.outline.doors, [(station,) for station in stations]
        pieces = [self._first_spans(own, WORKING)]
        if not doors.keys().isdisjoint(stations):
            ways = [[way for way in doors.get(each, ()) if way not in self.capacities] for each in stations]
            pieces.append(self._first_spans(ways, RESERVED))
        if self._later is not None:
            later, by_station = self._later
            station, found = by_station.fetch(own)
            pieces.append(Spans(station, *(column.take(found) for column in later[1:])))
        return Spans(*map(np.concatenate, zip(*pieces, strict=True))) if pieces[1:] else pieces[0]

    def _first_spans(self, parts: Sequence[Sequence[int]], state: int) -> Spans:
        history = self.history
        station, visit = history.by_part.fetch(parts)
        start = history.enter.take(visit)
        if history.log.riding is not None:
            placed = (~history.log.riding.take(start)).nonzero()[0]
            station, visit, start = station.take(placed), visit.take(placed), start.take(placed)
        return Spans(station, np.full(len(visit), state, dtype=np.int8), visit, start, self._first_stop.take(visit))


class ResourceUsage(Usage):
    """A unit that is held is working. Its span's `visit` is the position of the hold."""

    def __init__(self, history: History, by_resource: Shelves, taken: np.ndarray, given: np.ndarray) -> None:
        super().__init__(history, of_resources=True)
        self._by_resource, self._taken, self._given = by_resource, taken, given

    def spans(self, stations: Sequence[int]) -> Spans:
        station, hold = self._by_resource.fetch([(each,) for each in stations])
        working = np.full(len(hold), WORKING, dtype=np.int8)
        return Spans(station, working, hold, self._taken.take(hold), self._given.take(hold))
