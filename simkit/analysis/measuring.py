"""Puts tables together: measures a layer of subjects at a time, and cuts each table from their figures."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis.arrays import view
from simkit.analysis.loops.cells import Keys, Split, Totals
from simkit.analysis.loops.counts import Counts
from simkit.analysis.loops.place_time import PlaceTime
from simkit.analysis.loops.stays import MISSED, PART, UNTIMED, Layer
from simkit.analysis.loops.times import HIT, JUDGED, Durations, Lengths, judge, stay_lengths
from simkit.analysis.loops.unfinished import Unfinished
from simkit.analysis.loops.visits import UNSERVED
from simkit.analysis.measures import Columns
from simkit.analysis.outline import Subject
from simkit.analysis.scopes import Scope
from simkit.analysis.table import Table, TableStays
from simkit.analysis.window import Window, refuse_if_too_many

_NONE = np.empty(0)
_NO_STAYS = (*np.empty((2, 0), dtype=np.intp), _NONE, *np.empty((5, 0), dtype=bool))


class Question(NamedTuple):
    """What a table is to show, apart from its names."""

    window: Window
    columns: Columns
    split: Split
    within: dict[str, float]
    """Each length, by the suffix of its columns."""
    when: str
    whole: bool
    stays: bool = False
    occupancy: bool = False
    times: bool = False


class _Measured(NamedTuple):
    """What was found of one layer. Each list has an item for each key, if it was asked for."""

    first: int
    """How many keys the earlier layers have."""
    totals: Totals
    labels: list[tuple[Any, ...]]
    occupancy: list[np.ndarray]
    times: list[tuple[np.ndarray, np.ndarray]]


class Survey:
    """The answer to one question, for the subjects that have been measured."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._keys: dict[Subject, tuple[_Measured, list[int]]] = {}
        self._count = 0
        self._stays: list[tuple[np.ndarray, ...]] = []

    def measure(self, scope: Scope, subjects: Sequence[Subject]) -> None:
        for layer in scope.layers(subjects, len(self._question.split.labels)):
            self._measure_layer(scope, layer)

    def _measure_layer(self, scope: Scope, layer: Layer) -> None:
        question, visits, stays, done = self._question, scope.history.visits, scope.stays(layer), self._count
        intervals, keys = question.window.intervals, Keys(layer, stays, question.split)
        self._refuse_if_too_many(done + len(keys.subject))
        place_time = None
        if layer.has_stations and not question.whole:
            place_time = PlaceTime(scope.stations, keys, intervals)
            if trips := scope.empty_trips():
                place_time.add_trips(*trips)
        own = judged = stay_lengths(visits, keys, intervals, question.when == "left")
        if waits := scope.waits(question.whole):
            judged = waits.lengthen(own, keys, intervals)
        timed = judged if question.whole else own

        by_subject = keys.complete()
        totals = Totals(question.columns.at, len(keys.code), intervals)
        totals.blank("capacity")
        totals.blank("overtime")
        if place_time:
            place_time.fill_in(totals)
        counts = Counts(visits, keys, totals, question.occupancy)
        times = Durations(visits, timed, totals, question.times)
        unfinished, verdicts = Unfinished(timed, totals), []
        if question.whole:
            unfinished.count(timed, math.inf, "remaining")
        for suffix, within in question.within.items():
            verdicts.append(judge(visits, judged, None if question.whole else stays, within, totals, suffix))
            unfinished.count(judged, within, f"share_waiting_within{suffix}")

        measured = _Measured(done, totals, [*map(question.split.labels.__getitem__, keys.code)], [], [])
        self._keys.update(zip(layer.subjects, zip(repeat(measured), by_subject), strict=True))
        self._count += totals.keys
        if question.occupancy:
            measured.occupancy.extend([view(level.occupancy) for level in counts.levels])
        if question.times:
            lengths, bounds = view(times.lengths), pairwise(view(times.starts)[:: intervals.width].tolist())
            pairs = zip(bounds, times.unfinished, strict=True)
            measured.times.extend([(lengths[start:stop], view(own) if own else _NONE) for (start, stop), own in pairs])
        if question.stays:
            key, *columns = self._list_stays(scope, timed, view(verdicts[0]) if verdicts else None)
            self._stays.append((key + done, *columns))

    def _refuse_if_too_many(self, keys: int) -> None:
        refuse_if_too_many(keys * self._question.window.count, "This split", "Use fewer classes or longer intervals")

    def _list_stays(self, scope: Scope, stays: Lengths, verdicts: np.ndarray | None) -> tuple[np.ndarray, ...]:
        """Each stay's key and interval, then the rest of `TableStays`. An unfinished one is in the nearest."""
        history, count = scope.history, self._question.window.count
        item = ((view(stays.key) >= 0) & (view(stays.flags) & PART == 0)).nonzero()[0]
        interval = view(stays.slots).take(view(stays.filed).take(item) if len(stays.filed) else item) - 1
        kept = (view(stays.until).take(item) == history.never) | (interval >= 0)
        item, interval = item[kept], interval[kept].clip(0, count - 1)
        columns = stays.key, stays.began, stays.until, stays.flags
        key, began, until, flags = (view(column).take(item) for column in columns)
        verdict = np.zeros(len(item), dtype=np.uint8) if verdicts is None else verdicts.take(item)
        finished, judged, hit = until != history.never, verdict & JUDGED > 0, verdict & HIT > 0
        counted, missed = finished & (flags & UNTIMED == 0), flags & (MISSED | UNSERVED) > 0
        return key, interval, history.time.take(until) - began, finished, counted, missed, judged, hit

    def table(self, named: Mapping[str, Subject], by: tuple[str, ...]) -> Table:
        """The table of these names, whose subjects have been measured."""
        question, columns, window = self._question, self._question.columns, self._question.window
        rows, keys, features = [], [], []
        for name, subject in named.items():
            layer, own = self._keys[subject]
            for key in own:
                rows.append((layer, key))
                keys.append((name, *layer.labels[key]))
                features.append((layer.totals, key, subject.features))
        self._refuse_if_too_many(len(keys))
        shape = len(keys), window.count, len(columns.at)
        values = view(columns.formulas.figures(features, window.count)).reshape(shape)
        wholes = {whole: values[:, :, at] for whole, at in columns.wholes.items()}
        return Table(
            by,
            tuple(keys),
            window.edges,
            columns.measures,
            values[:, :, : len(columns.measures)],
            {measure: wholes[whole] for measure, whole in columns.denominators.items()},
            self._stays_of([layer.first + key for layer, key in rows]) if question.stays else None,
            [layer.occupancy[key] for layer, key in rows] if question.occupancy else None,
            [layer.times[key] for layer, key in rows] if question.times else None,
        )

    def _stays_of(self, chosen: list[int]) -> TableStays:
        key, interval, *columns = map(np.concatenate, zip(_NO_STAYS, *self._stays, strict=True))
        position, found = items_under(key, chosen)
        cell = position * self._question.window.count + interval.take(found)
        return TableStays(cell, *(column.take(found) for column in columns))


def items_under(codes: np.ndarray, wanted: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """For each wanted code in turn, its items in order: the position of the code in `wanted`, and that of the item."""
    order = codes.argsort(kind="stable")
    start, stop = (codes.searchsorted(np.array(wanted, dtype=codes.dtype), side, order) for side in ("left", "right"))
    sizes = stop - start
    found = np.arange(sizes.sum()) + (stop - sizes.cumsum()).repeat(sizes)
    return np.arange(len(wanted)).repeat(sizes), order.take(found)
