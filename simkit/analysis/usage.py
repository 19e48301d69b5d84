"""Place-time: what each station offered, and how it was used. A station is a part or a resource with a limit."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from simkit.analysis.arrays import Shelves, batches, merge_events, starts_run
from simkit.analysis.history import History
from simkit.log import CapacityChange, Kind

# What a place in use is doing, in the order of `table.SHARES`.
WORKING, BLOCKED, RESERVED, DOWN = STATES = range(4)
_PAUSED = len(STATES)
_STATE_AFTER = np.full(len(Kind), -1, dtype=np.int8)
_STATE_AFTER[[Kind.READY, Kind.RESUME, Kind.FAIL]] = BLOCKED, WORKING, DOWN
_STATE_AFTER[[Kind.PAUSE, Kind.DISPLACE]] = _PAUSED

# What a station as a whole has.
SCHEDULED, UNLIMITED, OVERTIME, BROKEN_EMPTY = OFFERS = range(4)

_NO_LIMIT = 2**40

# What each kind of event does to the places in use, and to those broken: capacity, stop, start, break, mend.
_IN_USE, _BROKEN = np.array([[0, -1, 1, 0, 0], [0, 0, 0, 1, -1]], dtype=np.int32)


@dataclass(frozen=True)
class Spans:
    """Each time that an entity had a place in one state: from row `start` to row `stop`, during `visit`."""

    station: np.ndarray
    state: np.ndarray
    visit: np.ndarray
    start: np.ndarray
    stop: np.ndarray


@dataclass(frozen=True)
class Offers:
    """Each time that a station had so many `places` of one kind, from time `start` to time `stop`."""

    station: np.ndarray
    kind: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    places: np.ndarray
    in_use: np.ndarray
    """For overtime, how many places were in use in all."""


class Usage:
    """The spans and offers of `size` stations, filed by station."""

    def __init__(
        self, history: History, size: int, spans: Spans, changes: list[CapacityChange], breaks: np.ndarray
    ) -> None:
        self.spans = spans
        self.spans_of = Shelves(spans.station, size)
        self._history, self._size, self._changes, self._breaks = history, size, changes, breaks
        self.offers = self._offers()
        self.offers_of = Shelves(self.offers.station, size)

    def times(self, span: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """When these spans start and stop."""
        return self._history.time[self.spans.start.take(span)], self._history.time[self.spans.stop.take(span)]

    def _schedule(self) -> list[tuple[int, float, float, int]]:
        """(station, start, stop, capacity) for each stretch of one scheduled capacity, in order."""
        stretches = []
        until: dict[int, float] = {}
        for change in reversed(self._changes):
            places = _NO_LIMIT if math.isinf(change.scheduled) else int(change.scheduled)
            stop = until.get(change.index, self._history.log.end)
            stretches.append((change.index, change.time, stop, places))
            until[change.index] = change.time
        return [(station, 0.0, stop, _NO_LIMIT) for station, stop in until.items() if stop > 0] + stretches[::-1]

    def _offers(self) -> Offers:
        station, start, stop, places = np.array(self._schedule(), dtype=float).reshape(-1, 4).T
        unlimited = places == _NO_LIMIT
        kind = np.where(unlimited, UNLIMITED, SCHEDULED)
        columns = [station.astype(np.intp), kind, start, stop, np.where(unlimited, 1, places), places]
        # Only a station whose capacity changes can be over it, and only one that breaks has more to sweep for.
        swept = np.bincount(columns[0], minlength=self._size) > 1
        broken = self._history.log.index.take(self._breaks)
        swept[broken] = True
        if not swept.any():
            return Offers(*columns)
        schedules_of, breaks_of, extra = Shelves(columns[0], self._size), Shelves(broken, self._size), []
        for stations in batches(swept.nonzero()[0].tolist(), self.spans_of.counts):
            (_, stretch), (_, breaks) = schedules_of.fetch([stations]), breaks_of.fetch([stations])
            schedule = columns[0][stretch], start[stretch], places[stretch].astype(np.int64)
            extra += self._sweep(*schedule, self.spans_of.fetch([stations])[1], self._breaks[breaks])
        return Offers(*(np.concatenate(each) for each in zip(columns, *extra, strict=True)))

    def _sweep(
        self, station: np.ndarray, since: np.ndarray, capacity: np.ndarray, used: np.ndarray, breaks: np.ndarray
    ) -> list[list[np.ndarray]]:
        """Overtime and empty broken places, as columns of Offers, from some stations' capacities, spans and breaks."""
        log, spans = self._history.log, self.spans
        where = spans.station.take(used)
        events = [
            (station, log.time.searchsorted(since)),
            (where, spans.stop.take(used)),
            (where, spans.start.take(used)),
        ]
        if len(breaks):
            is_break = log.kind.take(breaks) == int(Kind.BREAK)
            events += [(log.index.take(rows), rows) for rows in (breaks[is_break], breaks[~is_break])]
        kind, row = merge_events(events, self._size, len(self._history.time))

        # Each station's events begin with its capacity at time 0, and its spans all end, at the latest with the run.
        changes = (kind == 0).nonzero()[0]
        firsts = changes[starts_run(station)]
        at = self._history.time[row]
        at[changes] = since
        until = np.append(at[1:], log.end)
        until[firsts[1:] - 1] = log.end
        lasting = until > at
        in_use = _IN_USE.take(kind).cumsum(dtype=np.int32)
        spare = capacity.repeat(np.diff(changes, append=len(kind))) - in_use

        def offers(offer: int, places: np.ndarray) -> list[np.ndarray]:
            found = ((places > 0) & lasting).nonzero()[0]
            owner = station.take(changes.searchsorted(found, side="right") - 1)
            return [owner, np.full(len(found), offer), at[found], until[found], places[found], in_use[found]]

        if not len(breaks):
            return [offers(OVERTIME, -spare)]
        broken = _BROKEN.take(kind).cumsum()
        broken -= broken[firsts].repeat(np.diff(firsts, append=len(kind)))
        return [offers(OVERTIME, -spare), offers(BROKEN_EMPTY, np.minimum(broken, spare))]


def limited_parts(history: History) -> set[int]:
    """The parts that had a limit at some time. A step that lets one in at a time has no capacity to speak of."""
    parts = history.blueprint.parts
    limited = {each.index for each in history.log.capacities if not each.is_resource and each.scheduled != math.inf}
    return {index for index in limited if parts[index].role != "step"}


def part_usage(history: History, limited: set[int], serving: set[int]) -> Usage:
    """Of the `limited` parts, those `serving` have spans. The others only have a capacity."""
    log, parts = history.log, history.blueprint.parts
    stations = [i if i in serving else part.door if part.door in serving else -1 for i, part in enumerate(parts)]
    station_of = np.array([*stations, -1], dtype=np.int32)
    state_of = np.array([WORKING if i in serving else RESERVED for i in range(len(parts) + 1)], dtype=np.int8)
    has_place = (station_of >= 0).take(history.part)
    if log.riding is not None:
        has_place &= ~log.riding.take(history.enter)
    visit = has_place.nonzero()[0]
    part = history.part.take(visit)
    state, start, stop = state_of.take(part), history.enter.take(visit), history.leave.take(visit)

    noted, after = history.note_visit, _STATE_AFTER.take(history.note_kind)
    notes = ((after >= 0) & has_place.take(noted) & (state_of.take(history.part.take(noted)) == WORKING)).nonzero()[0]
    if len(notes):
        noted, after, row = noted.take(notes), after.take(notes), history.note_row.take(notes)
        firsts = starts_run(noted)
        stop[visit.searchsorted(noted[firsts])] = row[firsts]
        until = history.leave.take(noted)
        until[:-1] = np.where(firsts[1:], until[:-1], row[1:])
        kept = (after != _PAUSED).nonzero()[0]
        visit, state = np.concatenate((visit, noted.take(kept))), np.concatenate((state, after.take(kept)))
        start, stop = np.concatenate((start, row.take(kept)), dtype=np.int32), np.concatenate((stop, until.take(kept)))
        part = history.part.take(visit)

    breaks = (log.kind >= int(Kind.BREAK)).nonzero()[0]
    if len(breaks):
        breaks = breaks[np.isin(log.index.take(breaks), list(serving))]
    changes = [each for each in log.capacities if not each.is_resource and each.index in limited]
    spans = Spans(station_of.take(part), state, visit.astype(np.int32), start, stop)
    return Usage(history, len(parts), spans, changes, breaks)


def resource_usage(history: History, resource: np.ndarray, taken: np.ndarray, given: np.ndarray) -> Usage:
    """A unit that is held is working."""
    spans = Spans(resource, np.full(len(taken), WORKING, dtype=np.int8), np.arange(len(taken)), taken, given)
    changes = [each for each in history.log.capacities if each.is_resource]
    return Usage(history, len(history.blueprint.resources), spans, changes, np.empty(0, dtype=np.intp))
