"""Place-time: what each station offered, and how it was used. A station is a part or a resource with a limit."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import Shelves, batches, merge_events, run_ends, starts_run
from simkit.analysis.history import History
from simkit.analysis.window import time_covered
from simkit.log import Kind, Log

# What a place in use is doing, in the order of `table.SHARES`.
WORKING, BLOCKED, RESERVED, DOWN = STATES = range(4)
_PAUSED = len(STATES)
_STATE_AFTER = np.full(len(Kind), -1, dtype=np.int8)
_STATE_AFTER[[Kind.READY, Kind.RESUME, Kind.FAIL]] = BLOCKED, WORKING, DOWN
_STATE_AFTER[[Kind.PAUSE, Kind.DISPLACE]] = _PAUSED
_CHANGING_STATE = set((_STATE_AFTER >= 0).nonzero()[0].tolist())

# What a station may have besides its scheduled places.
OVERTIME, BROKEN_EMPTY = SURPLUSES = range(2)

# What each kind of event does to the places in use, and to those broken: capacity, stop, start, break, mend.
_IN_USE, _BROKEN = np.array([[0, -1, 1, 0, 0], [0, 0, 0, 1, -1]], dtype=np.int32)

Pools = Sequence[Sequence[int]]
"""Sets of stations. A `pool` is a position among them."""
Capacities = dict[int, list[tuple[float, float, float]]]
"""For each station, (start, stop, places) for each stretch of one scheduled capacity, from time 0 to the end."""


class Spans(NamedTuple):
    """Each time that an entity had a place in one state: from row `start` to row `stop`, during `visit`."""

    pool: np.ndarray
    state: np.ndarray
    visit: np.ndarray
    start: np.ndarray
    stop: np.ndarray


class Surplus(NamedTuple):
    """Each time that a station had so many `places` of one of the SURPLUSES, from time `start` to time `stop`."""

    pool: np.ndarray
    kind: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    places: np.ndarray
    in_use: np.ndarray
    """How many places were in use in all."""


def capacities(log: Log, of_resources: bool) -> Capacities:
    """Those of the resources or of the parts, leaving out any that never had a limit set."""
    found: Capacities = {}
    for change in log.capacities:
        if change.is_resource == of_resources:
            if stretches := found.get(change.index):
                start, _, places = stretches[-1]
                stretches[-1] = start, change.time, places
            else:
                stretches = found[change.index] = [(0.0, change.time, math.inf)] if change.time else []
            stretches.append((change.time, log.end, change.scheduled))
    return found


class Usage(ABC):
    """The place-time of the stations that have `capacities`."""

    def __init__(self, history: History, capacities: Capacities, sizes: list[int]) -> None:
        """`sizes` says about how many spans each station has."""
        self._history, self._capacities, self._sizes = history, capacities, sizes
        self._surplus: tuple[Surplus, Shelves] | None = None
        self._breaks: tuple[np.ndarray, Shelves] | None = None
        # Only a station whose capacity changes can be over it.
        self._unswept = {station for station, stretches in capacities.items() if len(stretches) > 1}

    @abstractmethod
    def spans(self, pools: Pools) -> Spans:
        """The spans of the stations in each pool."""

    @abstractmethod
    def stations(self, spans: Spans) -> np.ndarray:
        """The station of each span."""

    def scheduled(self, pools: Pools, edges: np.ndarray) -> np.ndarray:
        """The place-time on the schedules, indexed [pool, interval]. NaN where some of it had no limit."""
        stretches: list[float] = []
        for pool, stations in enumerate(pools):
            for station in stations:
                for start, stop, places in self._capacities[station]:
                    stretches += (
                        (len(pools) + pool, start, stop, 1) if places == math.inf else (pool, start, stop, places)
                    )
            if not stations:
                stretches += len(pools) + pool, 0.0, self._history.log.end, 1
        table = np.array(stretches, dtype=float)
        had = time_covered(table[::4].astype(np.intp), 2 * len(pools), table[1::4], table[2::4], edges, table[3::4])
        return np.where(had[len(pools) :] > 0, np.nan, had[: len(pools)])

    def surplus(self, pools: Pools) -> Surplus | None:
        """The overtime and empty broken places of each pool, station by station. None if no station has any."""
        if self._unswept:
            pieces = [each for some in batches(sorted(self._unswept), self._sizes) for each in self._sweep(some)]
            whole = Surplus(*map(np.concatenate, zip(*pieces, strict=True)))
            self._surplus = (whole, Shelves(whole.pool, len(self._sizes))) if len(whole.pool) else None
            self._unswept = set()
        if self._surplus is None:
            return None
        whole, by_station = self._surplus
        pool, found = by_station.fetch(pools)
        return Surplus(pool, *(column.take(found) for column in whole[1:]))

    def _sweep(self, stations: Sequence[int]) -> list[Surplus]:
        """Go through these stations' capacities, spans and breaks in order. Each `pool` given back is a station."""
        log, time = self._history.log, self._history.time
        pools = [(station,) for station in stations]
        spans = self.spans(pools)
        stretches = [self._capacities[station] for station in stations]
        owner = np.arange(len(stations)).repeat([*map(len, stretches)])
        since = np.array([start for each in stretches for start, _, _ in each], dtype=float)
        capacity = np.array([places for each in stretches for _, _, places in each], dtype=float)
        events = [(owner, log.time.searchsorted(since)), (spans.pool, spans.stop), (spans.pool, spans.start)]
        if self._breaks is not None:
            pool, found = self._breaks[1].fetch(pools)
            rows = self._breaks[0].take(found)
            is_break = log.kind.take(rows) == int(Kind.BREAK)
            events += [(pool[which], rows[which]) for which in (is_break, ~is_break)]
        kind, row = merge_events(events, len(stations), len(time))
        del spans, events

        # Each station's events begin with its capacity at time 0, and its spans all end, at the latest with the run.
        changes = (kind == 0).nonzero()[0]
        firsts = changes[starts_run(owner)]
        lasts = run_ends(firsts, len(kind))
        in_use = _IN_USE.take(kind).cumsum(dtype=np.int32)
        over = in_use - capacity.repeat(run_ends(changes, len(kind)) + 1 - changes)

        def time_of(events: np.ndarray) -> np.ndarray:
            at, is_change = time.take(row.take(events)), kind.take(events) == 0
            at[is_change] = since.take(changes.searchsorted(events[is_change]))
            return at

        def surplus(which: int, places: np.ndarray) -> Surplus:
            found = (places > 0).nonzero()[0]
            pool = firsts.searchsorted(found, side="right") - 1
            start = time_of(found)
            stop = np.where(found == lasts.take(pool), log.end, time_of(np.minimum(found + 1, len(kind) - 1)))
            columns = np.take(stations, pool), np.full(len(found), which), start, stop, places[found], in_use[found]
            return Surplus(*(column[stop > start] for column in columns))

        if self._breaks is None:
            return [surplus(OVERTIME, over)]
        broken = _BROKEN.take(kind).cumsum()
        broken -= broken[firsts].repeat(lasts + 1 - firsts)
        return [surplus(OVERTIME, over), surplus(BROKEN_EMPTY, np.minimum(broken, -over))]


class PartUsage(Usage):
    """Only the `serving` parts have spans. A visit has a first span, and a later one for each change of state."""

    def __init__(self, history: History, capacities: Capacities, serving: set[int]) -> None:
        super().__init__(history, capacities, history.by_part.counts)
        self._serving = serving
        self._unswept &= serving
        self._first_stop = history.leave
        self._later: tuple[Spans, Shelves] | None = None
        if history.kinds & _CHANGING_STATE:
            self._find_changes_of_state()
        if Kind.BREAK in history.kinds:
            rows = (history.log.kind >= int(Kind.BREAK)).nonzero()[0]
            by_part = Shelves(history.log.index.take(rows), len(self._sizes))
            self._breaks = rows, by_part
            self._unswept |= {station for station in serving if by_part.counts[station]}

    def _find_changes_of_state(self) -> None:
        history = self._history
        serves = np.array([part in self._serving for part in range(len(self._sizes))])
        state, part = _STATE_AFTER.take(history.note_kind), history.part.take(history.note_visit)
        counts = (state >= 0) & serves.take(part)
        if history.log.riding is not None:
            counts &= ~history.log.riding.take(history.enter.take(history.note_visit))
        notes = counts.nonzero()[0]
        if not len(notes):
            return
        visit, row = history.note_visit.take(notes), history.note_row.take(notes)
        firsts = starts_run(visit)
        self._first_stop = history.leave.astype(np.int32)
        self._first_stop[visit[firsts]] = row[firsts]
        stop = history.leave.take(visit)
        stop[:-1] = np.where(firsts[1:], stop[:-1], row[1:])
        state = state.take(notes)
        kept = (state != _PAUSED).nonzero()[0]
        later = Spans(*(column.take(kept) for column in (part.take(notes), state, visit, row, stop)))
        self._later = later, Shelves(later.pool, len(self._sizes))

    def spans(self, pools: Pools) -> Spans:
        serving, doors = self._serving, self._history.outline.doors
        pools = [[*filter(serving.__contains__, stations)] for stations in pools]
        pieces = [self._first_spans(pools, WORKING)]
        if doors:
            ways = [[way for each in pool for way in doors.get(each, ()) if way not in serving] for pool in pools]
            if any(ways):
                pieces.append(self._first_spans(ways, RESERVED))
        if self._later is not None:
            later, by_station = self._later
            pool, found = by_station.fetch(pools)
            pieces.append(Spans(pool, *(column.take(found) for column in later[1:])))
        return pieces[0] if len(pieces) == 1 else Spans(*map(np.concatenate, zip(*pieces, strict=True)))

    def _first_spans(self, parts: Pools, state: int) -> Spans:
        history = self._history
        pool, visit = history.by_part.fetch(parts)
        start = history.enter.take(visit)
        if history.log.riding is not None:
            placed = (~history.log.riding.take(start)).nonzero()[0]
            pool, visit, start = pool.take(placed), visit.take(placed), start.take(placed)
        states = np.empty(len(visit), dtype=np.int8)
        states.fill(state)
        return Spans(pool, states, visit, start, self._first_stop.take(visit))

    def stations(self, spans: Spans) -> np.ndarray:
        parts = enumerate(self._history.blueprint.parts)
        station_of = [index if index in self._serving or part.door is None else part.door for index, part in parts]
        return np.array(station_of).take(self._history.part.take(spans.visit))


class ResourceUsage(Usage):
    """A unit that is held is working. Its span's `visit` is the position of the hold."""

    def __init__(
        self, history: History, capacities: Capacities, by_resource: Shelves, taken: np.ndarray, given: np.ndarray
    ) -> None:
        super().__init__(history, capacities, by_resource.counts)
        self._by_resource, self._taken, self._given = by_resource, taken, given

    def spans(self, pools: Pools) -> Spans:
        pool, hold = self._by_resource.fetch(pools)
        return Spans(
            pool, np.full(len(hold), WORKING, dtype=np.int8), hold, self._taken.take(hold), self._given.take(hold)
        )

    def stations(self, spans: Spans) -> np.ndarray:
        return self._history.log.index.take(spans.start)
