"""The measures of place-time: capacity, the shares, overtime and time with no room."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from simkit.analysis.arrays import sort_codes, stretches
from simkit.analysis.flow import Question
from simkit.analysis.outline import Subject
from simkit.analysis.usage import BLOCKED, NO_STAFF, RESERVED, SETUP, STATES, WORKING, Periods, Spans, Sweep, Usage
from simkit.analysis.window import time_covered


class PlaceTime:
    """The spans of some subjects' stations, and what those stations offered."""

    def __init__(self, usage: Usage, subjects: Sequence[Subject], question: Question) -> None:
        self._question, self._edges = question, question.window.edges
        self._sizes = [len(subject.stations) for subject in subjects]
        self._owner = np.arange(len(subjects)).repeat(self._sizes)
        """The subject of each station."""
        stations = [station for subject in subjects for station in subject.stations]
        spans, time = usage.spans(stations), usage.history.time
        start, stop = time.take(spans.start), time.take(spans.stop)
        if len(lasting := (stop > start).nonzero()[0]) < len(start):
            spans = Spans(*(column.take(lasting) for column in spans))
            start, stop = start.take(lasting), stop.take(lasting)
        self.spans, self._start, self._stop, self._trips = spans, start, stop, usage.empty_trips(stations)
        self._wasted = usage.wasted(self.spans.visit)
        self.items = {"spans": (self._owner.take(self.spans.station), self.spans.visit)}
        """The subject and the visit of each span and each trip, which are to be given keys."""
        if self._trips is not None:
            self.items["trips"] = self._owner.take(self._trips.station), self._trips.visit

        sweep = Sweep(usage, stations, self.spans)
        schedule = sweep.schedule
        unlimited = schedule.places == math.inf
        self._scheduled = self._covered(schedule._replace(places=np.where(unlimited, 0, schedule.places)))
        self._scheduled[[size == 0 for size in self._sizes]] = np.nan
        if unlimited.any():
            self._scheduled[self._covered(schedule._replace(places=unlimited)) > 0] = np.nan
        self._overtime = sweep.periods(-sweep.room)
        self._overtime_each = None
        if question.classes and len(self._overtime.station):
            self._overtime_each = sweep.periods(-sweep.room / np.maximum(sweep.in_use, 1))
        self._stopped = {state: sweep.periods(places) for state, places in sweep.stopped.items()}
        self._open, self._full = self._room(sweep)

    def with_empty_stopped(self) -> list[np.ndarray]:
        """The subjects that had a place broken or in maintenance with nobody in it."""
        return [np.unique(self._owner.take(periods.station)) for periods in self._stopped.values()]

    def _covered(self, periods: Periods) -> np.ndarray:
        """The place-time in these periods, indexed [subject, interval]."""
        subject = self._owner.take(periods.station)
        return time_covered(subject, len(self._sizes), periods.start, periods.stop, self._edges, periods.places)

    def _room(self, sweep: Sweep) -> tuple[np.ndarray, np.ndarray]:
        """The time for which any of a subject's stations was open, and for which it was open and none had room."""
        opened, no_room = sweep.schedule._replace(places=sweep.schedule.places > 0), sweep.room <= 0
        open_time = self._covered(opened)
        full_time = self._covered(sweep.periods(no_room & (sweep.capacity > 0)))
        if max(self._sizes) > 1:
            shut = sweep.periods(no_room)
            for subject in (subject for subject, size in enumerate(self._sizes) if size > 1):
                first, stop = self._owner.searchsorted((subject, subject + 1))
                own_open, own_shut = (_of_stations(each, first, stop) for each in (opened, shut))
                moments = np.unique(np.concatenate((*own_open[1:3], *own_shut[1:3])))
                is_open = _count_at(moments, own_open) > 0
                is_full = is_open & (_count_at(moments, own_shut) == stop - first)
                key = np.zeros(len(is_open), dtype=np.intp)
                for total, counts in ((open_time, is_open), (full_time, is_full)):
                    total[subject] = time_covered(key, 1, moments[:-1], moments[1:], self._edges, counts)
        return open_time, full_time

    def measure(self, out: np.ndarray, subject: np.ndarray, key: dict[str, np.ndarray]) -> None:
        """Fill in `out`, indexed [column, key, interval], given each key's `subject` and the key of each of `items`."""
        at, spans, span_key, keys = self._question.columns.at, self.spans, key.pop("spans"), len(subject)
        used = out[at["utilization"] : at["utilization"] + len(STATES)]
        for some in stretches(len(span_key)):
            cell = spans.state[some].astype(np.intp) * keys + span_key[some]
            start, stop = self._start[some], self._stop[some]
            used += time_covered(cell, len(STATES) * keys, start, stop, self._edges).reshape(used.shape)
            if self._wasted is not None:
                good = (spans.state[some] == WORKING) * (1.0 - self._wasted[some])
                out[at["oee"]] += time_covered(span_key[some], keys, start, stop, self._edges, good)
        if self._wasted is None:
            out[at["oee"]] = used[WORKING]
        used[WORKING] += used[SETUP]
        out[at["occupancy"]] = used[WORKING] + used[BLOCKED] + used[RESERVED] + used[NO_STAFF]
        for state, periods in self._stopped.items():  # the missing label comes first
            used[state, subject.searchsorted(np.arange(len(self._sizes)))] += self._covered(periods)
        if self._trips is not None:
            out[at["travelling"]] = time_covered(key["trips"], keys, self._trips.start, self._trips.stop, self._edges)
        scheduled, overtime = self._scheduled.take(subject, axis=0), self._covered(self._overtime).take(subject, axis=0)
        out[at["capacity"]] = scheduled / self._question.window.lengths
        out[at["offered"]] = scheduled + overtime
        if self._overtime_each is not None:
            overtime = self._overtime_by_class(self._overtime_each, subject, span_key)
        out[at["overtime"]] = overtime + scheduled * 0  # NaN where there is no limit
        out[at["open"]], out[at["share_full"]] = self._open.take(subject, axis=0), self._full.take(subject, axis=0)

    def _overtime_by_class(self, each: Periods, subject: np.ndarray, span_key: np.ndarray) -> np.ndarray:
        """Those in a station share its overtime equally: measure their spans on a clock that runs at that share."""
        overtime = np.zeros((len(subject), len(self._edges) - 1))
        order, bounds = sort_codes(self.spans.station, len(self._owner))
        for station in np.unique(each.station).tolist():
            over, own = _of_stations(each, station, station + 1), order[bounds[station] : bounds[station + 1]]
            knots = np.append(0, np.column_stack((over.start, over.stop)))
            clock = np.append(0, ((over.stop - over.start) * over.places).cumsum()).repeat(2)[:-1]
            times = self._start.take(own), self._stop.take(own), self._edges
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
