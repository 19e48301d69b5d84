"""The measures of place-time: capacity, the shares, overtime and time with no room."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from simkit.analysis.arrays import sort_codes, starts_run, stretches
from simkit.analysis.flow import Question
from simkit.analysis.outline import Subject
from simkit.analysis.usage import BLOCKED, NO_STAFF, RESERVED, SETUP, STATES, WORKING, Periods, Spans, Sweep, Usage
from simkit.analysis.window import time_covered


class PlaceTime:
    """The spans of some subjects' stations, and what those stations offered, whatever the table."""

    def __init__(self, usage: Usage, subjects: Sequence[Subject]) -> None:
        self._sizes = [len(subject.stations) for subject in subjects]
        self._owner = np.arange(len(subjects)).repeat(self._sizes)
        """The subject of each station."""
        stations = [station for subject in subjects for station in subject.stations]
        spans, time = usage.spans(stations), usage.history.time
        start, stop = time.take(spans.start), time.take(spans.stop)
        if len(lasting := (stop > start).nonzero()[0]) < len(start):
            spans = Spans(*(column.take(lasting) for column in spans))
            start, stop = start.take(lasting), stop.take(lasting)
        self._station, self._state, self._start, self._stop = spans.station, spans.state, start, stop
        self._wasted, self._trips = usage.wasted(spans.visit), usage.empty_trips(stations)
        self.items = {"spans": (self._owner.take(spans.station), spans.visit)}
        """The subject and the visit of each span and each trip, which are to be given keys."""
        if self._trips is not None:
            self.items["trips"] = self._owner.take(self._trips.station), self._trips.visit

        sweep = Sweep(usage, stations, spans)
        self._schedule, self._overtime = sweep.schedule, sweep.periods(-sweep.room)
        self._overtime_each = self._overtime
        """The overtime of each entity in the station, all of whom share it equally."""
        if len(self._overtime.station):
            self._overtime_each = sweep.periods(-sweep.room / np.maximum(sweep.in_use, 1))
        self._stopped = {state: sweep.periods(places) for state, places in sweep.stopped.items()}
        self._open, self._full = self._room(sweep)

    def _room(self, sweep: Sweep) -> tuple[Periods, Periods]:
        """When any of a subject's stations was open, and when one was and none had room."""
        opened, no_room = sweep.schedule._replace(places=sweep.schedule.places > 0), sweep.room <= 0
        full = sweep.periods(no_room & (sweep.capacity > 0))
        if max(self._sizes) == 1:
            return opened, full
        alone, shut = np.take(self._sizes, self._owner) == 1, sweep.periods(no_room)
        pieces = [[Periods(*(column[alone.take(each.station)] for column in each))] for each in (opened, full)]
        for subject in (subject for subject, size in enumerate(self._sizes) if size > 1):
            first, stop = self._owner.searchsorted((subject, subject + 1))
            own_open, own_shut = (_of_stations(each, first, stop) for each in (opened, shut))
            moments = np.unique(np.concatenate((*own_open[1:3], *own_shut[1:3])))
            is_open = _count_at(moments, own_open) > 0
            is_full = is_open & (_count_at(moments, own_shut) == stop - first)
            for own, marked in zip(pieces, (is_open, is_full), strict=True):
                own.append(Periods(np.full(len(marked), first), moments[:-1], moments[1:], marked))
        opened, full = (Periods(*map(np.concatenate, zip(*own, strict=True))) for own in pieces)
        return opened, full

    def with_empty_stopped(self) -> list[np.ndarray]:
        """The subjects that had a place broken or in maintenance with nobody in it."""
        return [np.unique(self._owner.take(periods.station)) for periods in self._stopped.values()]

    def measure(self, out: np.ndarray, subject: np.ndarray, key: dict[str, np.ndarray], question: Question) -> None:
        """Fill in `out`, indexed [column, key, interval], given each key's `subject` and the key of each of `items`."""
        at, edges, span_key, keys = question.columns.at, question.window.edges, key.pop("spans"), len(subject)

        def covered(periods: Periods) -> np.ndarray:
            """The place-time in these periods of each key's subject, indexed [key, interval]."""
            owner, (_, start, stop, places) = self._owner.take(periods.station), periods
            return time_covered(owner, len(self._sizes), start, stop, edges, places).take(subject, axis=0)

        used = out[at["utilization"] : at["utilization"] + len(STATES)]
        for some in stretches(len(span_key)):
            state, start, stop = self._state[some], self._start[some], self._stop[some]
            cell = state.astype(np.intp) * keys + span_key[some]
            used += time_covered(cell, len(STATES) * keys, start, stop, edges).reshape(used.shape)
            if self._wasted is not None:
                good = (state == WORKING) * (1.0 - self._wasted[some])
                out[at["oee"]] += time_covered(span_key[some], keys, start, stop, edges, good)
        if self._wasted is None:
            out[at["oee"]] = used[WORKING]
        used[WORKING] += used[SETUP]
        out[at["occupancy"]] = used[WORKING] + used[BLOCKED] + used[RESERVED] + used[NO_STAFF]
        for stopped, periods in self._stopped.items():  # the missing label comes first
            used[stopped] += covered(periods) * starts_run(subject)[:, None]
        if self._trips is not None:
            out[at["travelling"]] = time_covered(key["trips"], keys, self._trips.start, self._trips.stop, edges)

        unlimited = self._schedule.places == math.inf
        scheduled = covered(self._schedule._replace(places=np.where(unlimited, 0, self._schedule.places)))
        scheduled[np.take(self._sizes, subject) == 0] = np.nan
        if unlimited.any():
            scheduled[covered(self._schedule._replace(places=unlimited)) > 0] = np.nan
        overtime = covered(self._overtime)
        out[at["capacity"]], out[at["offered"]] = scheduled / question.window.lengths, scheduled + overtime
        if question.classes and len(self._overtime.station):
            overtime = self._overtime_by_class(subject, span_key, edges)
        out[at["overtime"]] = overtime + scheduled * 0  # NaN where there is no limit
        out[at["open"]], out[at["share_full"]] = covered(self._open), covered(self._full)

    def _overtime_by_class(self, subject: np.ndarray, span_key: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """Measure each span on a clock that runs at its share of the station's overtime."""
        overtime = np.zeros((len(subject), len(edges) - 1))
        order, bounds = sort_codes(self._station, len(self._owner))
        for station in np.unique(self._overtime_each.station).tolist():
            over = _of_stations(self._overtime_each, station, station + 1)
            own = order[bounds[station] : bounds[station + 1]]
            knots = np.append(0, np.column_stack((over.start, over.stop)))
            clock = np.append(0, ((over.stop - over.start) * over.places).cumsum()).repeat(2)[:-1]
            times = self._start.take(own), self._stop.take(own), edges
            since, until, marks = (np.interp(each, knots, clock) for each in times)
            some = (until > since).nonzero()[0]
            low, high = subject.searchsorted((self._owner[station], self._owner[station] + 1)).tolist()
            key = span_key.take(own.take(some)) - low
            overtime[low:high] += time_covered(key, high - low, since[some], until[some], marks)
        return overtime


def _of_stations(periods: Periods, first: int, stop: int) -> Periods:
    low, high = periods.station.searchsorted((first, stop))
    return Periods(*(column[low:high] for column in periods))


def _count_at(moments: np.ndarray, periods: Periods) -> np.ndarray:
    """How many of the periods that have any places cover the time from each moment to the next."""
    start, stop = (np.sort(each[periods.places > 0]) for each in (periods.start, periods.stop))
    return start.searchsorted(moments[:-1], side="right") - stop.searchsorted(moments[:-1], side="right")
