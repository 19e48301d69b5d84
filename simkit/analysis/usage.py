"""Place-time: what each station offered, and how it was used. A station is a part or a resource with a limit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis.arrays import Shelves, balance, merge_events, run_ends, starts_run
from simkit.analysis.history import LOST, History
from simkit.analysis.stays import place_steps
from simkit.log import Kind, Log

# What a place is doing: `measures.SHARES` in order, and then a changeover, which the tables count as working too.
WORKING, BLOCKED, RESERVED, DOWN, MAINTENANCE, NO_STAFF, SETUP = STATES = range(7)
_NO_PLACE = len(STATES)
_STATE_AFTER = np.full(len(Kind), -1, dtype=np.int8)
_STATE_AFTER[[Kind.STEP, Kind.RESUME, Kind.READY, Kind.BLOCK, Kind.FAIL]] = WORKING, WORKING, BLOCKED, BLOCKED, DOWN
_STATE_AFTER[[Kind.PAUSE, Kind.DISPLACE, Kind.VACATE]] = _NO_PLACE
_CHANGING_STATE = set((_STATE_AFTER >= 0).nonzero()[0].tolist())
_STATE_OF_STEP = {"work": WORKING, "setup": SETUP, "no_staff": NO_STAFF, None: _NO_PLACE}
_STOPS = {DOWN: (Kind.BREAK, Kind.MEND), MAINTENANCE: (Kind.MAINTAIN, Kind.RESTORE)}
"""The rows that add one to the empty places in a state, and that take one away."""
_UNLIMITED = np.iinfo(np.int32).max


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
        self.stops: dict[int, list[tuple[np.ndarray, Shelves]]] = {}
        """For DOWN and MAINTENANCE, the rows at which empty places stopped and went on again, filed by station."""

    @abstractmethod
    def spans(self, stations: Sequence[int]) -> Spans:
        """The spans of these stations."""

    def wasted(self, visit: np.ndarray) -> np.ndarray | None:
        """How much of the work of each of these spans' visits was on entities that were lost, if any was."""
        return None

    def empty_trips(self, stations: Sequence[int]) -> Spans | None:
        """The trips of units to where they were needed. These spans start and stop at times, and not at rows."""
        return None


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
        owner, since, places = np.array(changes, dtype=np.float64).T
        owner = owner.astype(np.intp)
        # Each station's last change is followed by the next one's first, at time 0, which makes no period.
        self.schedule = Periods(owner[:-1], since[:-1], np.maximum(since[1:], since[:-1]), places[:-1])
        events: list[tuple[Any, Any]] = [
            (owner, log.time.searchsorted(since)),
            (spans.station, spans.stop),
            (spans.station, spans.start),
        ]
        for rows, by_station in (each for both in usage.stops.values() for each in both):
            station, found = by_station.fetch([(each,) for each in stations])
            events.append((station, rows.take(found)))
        kind, row = merge_events(events, len(stations), len(time))
        self._changes = changes_at = (kind == 0).nonzero()[0]
        self._time = time.take(row)
        self._time[changes_at] = since
        last = changes_at[-1]  # the run has ended by then
        self._lasting = self._time[1 : last + 1] > self._time[:last]
        kind = kind[:last]
        self.in_use = balance(kind, 2, 1)
        self.capacity = np.minimum(places[:-1], _UNLIMITED).astype(np.int32).repeat(changes_at[1:] - changes_at[:-1])
        self.room = self.capacity - self.in_use
        """How many scheduled places were free, or less than 0 by the number in use beyond them."""
        self.stopped: dict[int, np.ndarray] = {}
        """For DOWN and MAINTENANCE, how many scheduled places were empty and in that state."""
        for position, state in enumerate(usage.stops):
            stopped = balance(kind, 3 + 2 * position, 4 + 2 * position)
            firsts = changes_at[starts_run(owner)]
            stopped -= stopped[firsts].repeat(run_ends(firsts, len(kind)) + 1 - firsts)
            self.stopped[state] = stopped = np.minimum(stopped, self.room).clip(0)
            self.room -= stopped

    def periods(self, places: np.ndarray) -> Periods:
        """The periods in which `places`, which has an item for each gap between events, was above 0."""
        found = ((places > 0) & self._lasting).nonzero()[0]
        if not len(found):
            return Periods(found, found, found, found)
        bounds = found.searchsorted(self._changes)
        station = self.schedule.station.repeat(bounds[1:] - bounds[:-1])
        return Periods(station, self._time.take(found), self._time[1:].take(found), places.take(found))


class PartUsage(Usage):
    """A visit has a first span, and a later one for each change of state and each step of its wrap-up."""

    def __init__(self, history: History) -> None:
        super().__init__(history, of_resources=False)
        # A step that lets one in at a time has no capacity to speak of.
        self.capacities = {part: each for part, each in self.capacities.items() if not history.outline.is_step[part]}
        self._first_stop = history.leave
        self._later: list[tuple[Spans, Shelves]] = []
        if not self.capacities:
            return
        if history.kinds & _CHANGING_STATE:
            self._file(self._changes_of_state())
        if Kind.BEGIN in history.kinds:
            self._file(self._wrap_ups())
        for state, kinds in _STOPS.items():
            if kinds[0] in history.kinds:
                both = map(history.rows_of, kinds)
                self.stops[state] = [
                    (rows, Shelves(history.log.index.take(rows), history.blueprint.outside)) for rows in both
                ]

    def _file(self, spans: Spans) -> None:
        """Keep those that take a place. The members of a batch after the first do not."""
        riding, kept = self.history.log.riding, spans.state != _NO_PLACE
        found = (kept if riding is None else kept & ~riding.take(spans.start)).nonzero()[0]
        spans = Spans(*(column.take(found) for column in spans))
        self._later.append((spans, Shelves(spans.station, self.history.blueprint.outside + 1)))

    def _changes_of_state(self) -> Spans:
        history = self.history
        state = _STATE_AFTER.take(history.note_kind)
        notes = (state >= 0).nonzero()[0]
        visit, row, state = history.note_visit.take(notes), history.note_row.take(notes), state.take(notes)
        firsts = starts_run(visit)
        self._first_stop = history.leave.copy()
        self._first_stop[visit[firsts]] = row[firsts]
        stop = history.leave.take(visit)
        stop[:-1] = np.where(firsts[1:], stop[:-1], row[1:])
        if Kind.STEP in history.kinds:
            state = self._with_steps(state, history.note_kind.take(notes), row, firsts)
        return Spans(history.part.take(visit), state, visit, row, stop)

    def _with_steps(self, state: np.ndarray, kind: np.ndarray, row: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """Work is in the state of the latest step. A step that begins while work is suspended leaves it so."""
        position, is_step = np.arange(len(state)), kind == int(Kind.STEP)
        step, other = (np.maximum.accumulate(position * (each | firsts)) for each in (is_step, ~is_step))
        state = state.take(other)
        stepping = is_step.take(step) & (state == WORKING)
        state[stepping] = self._step_states().take(self.history.log.index.take(row.take(step[stepping])))
        return state

    def _step_states(self) -> np.ndarray:
        return np.array([_STATE_OF_STEP[step.state] for step in self.history.log.steps], dtype=np.int8)

    def _wrap_ups(self) -> Spans:
        """Each belongs to its entity's last visit to that part, which may be over."""
        history, log = self.history, self.history.log
        step, start, stop = place_steps(history, unbroken=False)
        own = log.entity.take(start) >= 0
        step, start, stop = step[own], start[own], stop[own]
        part = np.array([each.part for each in log.steps]).take(step)
        parts = np.unique(part)
        position, visits = history.by_part.fetch([(each,) for each in parts.tolist()])
        latest = history.moment(part, history.latest_visit(log.entity.take(start), start))
        visit = visits.take(history.moment(parts.take(position), visits).searchsorted(latest, side="right") - 1)
        return Spans(part, self._step_states().take(step), visit, start, stop)

    def wasted(self, visit: np.ndarray) -> np.ndarray | None:
        history, riding = self.history, self.history.log.riding
        if not history.endings & LOST:
            return None
        if riding is None:
            return history.lost.take(history.entity.take(visit))
        return self._lost_share_of_batch.take(history.enter.take(visit))

    @cached_property
    def _lost_share_of_batch(self) -> np.ndarray:
        """For each row of the log, the share of the members of its batch that were lost."""
        log = self.history.log
        assert log.riding is not None
        batch = (~log.riding).cumsum() - 1
        return (np.bincount(batch, self.history.lost.take(log.entity, mode="clip")) / np.bincount(batch)).take(batch)

    def spans(self, stations: Sequence[int]) -> Spans:
        doors, own = self.history.outline.doors, [(station,) for station in stations]
        pieces = [self._first_spans(own, WORKING)]
        if not doors.keys().isdisjoint(stations):
            ways = [[way for way in doors.get(each, ()) if way not in self.capacities] for each in stations]
            pieces.append(self._first_spans(ways, RESERVED))
        for later, by_station in self._later:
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

    def empty_trips(self, stations: Sequence[int]) -> Spans | None:
        log, trips = self.history.log, self.history.log.trips
        if trips is None:
            return None
        empty = (~trips.loaded & (trips.end > trips.start)).nonzero()[0]
        station, found = Shelves(trips.resource.take(empty), len(self._by_resource.counts)).fetch(
            [(each,) for each in stations]
        )
        trip, moment = empty.take(found), self.history.moment
        # A trip is part of its holder's latest hold. Complex numbers sort by their real part, then the imaginary.
        held = moment(log.index.take(self._taken), log.entity.take(self._taken).clip(-1)) + 1j * self._taken
        order = held.argsort()
        set_off = moment(trips.resource.take(trip), trips.entity.take(trip)) + 1j * trips.row.take(trip)
        hold = order.take(held.searchsorted(set_off, sorter=order) - 1)
        working = np.full(len(hold), WORKING, dtype=np.int8)
        return Spans(station, working, hold, trips.start.take(trip), np.minimum(trips.end.take(trip), log.end))
