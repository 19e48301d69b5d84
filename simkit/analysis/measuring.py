"""Puts a table together: files stays and place-time under keys, and measures a batch of names at a time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis.arrays import batches, renumber, stretches
from simkit.analysis.classes import Classes
from simkit.analysis.flow import count_unserved, measure_flow, ratio
from simkit.analysis.history import History
from simkit.analysis.outline import HAS_LOST, HAS_RENEGED, HAS_SHARES
from simkit.analysis.scopes import Scope
from simkit.analysis.table import MEASURES, SHARES
from simkit.analysis.usage import BROKEN_EMPTY, DOWN, OVERTIME, STATES, SURPLUSES, Spans, Surplus, Usage
from simkit.analysis.window import Window, refuse_if_too_many, time_covered

_WITHOUT_WITHIN = tuple(measure for measure in MEASURES if measure != "share_within")

# Counted from the end, so that they hold with or without `share_within`.
_CAPACITY, _OVERTIME, _RENEGED = (MEASURES.index(each) - len(MEASURES) for each in ("capacity", "overtime", "reneged"))

_NEEDS = dict.fromkeys((*SHARES, "overtime"), HAS_SHARES) | {"reneged": HAS_RENEGED, "lost": HAS_LOST}
_BLANKS = np.array(
    [[[np.nan if _NEEDS.get(each, 0) & ~has else 0] for has in range(8)] for each in MEASURES[_CAPACITY:]]
)
"""Indexed [measure from `capacity` on, a name's extras]: what to add so that the measures that it lacks are NaN."""


class Question(NamedTuple):
    """What a table is to show, apart from its names."""

    window: Window
    classes: Sequence[Classes]
    within: float | None
    when: str

    @property
    def measures(self) -> tuple[str, ...]:
        return _WITHOUT_WITHIN if self.within is None else MEASURES


class Rows(NamedTuple):
    """Part of a table: for each key its name's position and its labels, and values indexed [measure, key, interval]."""

    names: list[int]
    labels: list[tuple[Any, ...]]
    values: np.ndarray

    def take(self, keys: list[int], names: list[int]) -> Rows:
        """Some of the keys, under other names."""
        return Rows(names, [self.labels[key] for key in keys], self.values.take(keys, axis=1))

    def within(self, names: range) -> Rows:
        """The keys of these names, which are numbered afresh from 0."""
        keys = slice(bisect_left(self.names, names.start), bisect_left(self.names, names.stop))
        own = [name - names.start for name in self.names[keys]] if names.start else self.names[keys]
        return Rows(own, self.labels[keys], self.values[:, keys])

    @staticmethod
    def join(pieces: Sequence[Rows]) -> Rows:
        """All the keys, in order of name."""
        if len(pieces) == 1:
            return pieces[0]
        names = [name for piece in pieces for name in piece.names]
        labels = [labels for piece in pieces for labels in piece.labels]
        joined = Rows(names, labels, np.concatenate([piece.values for piece in pieces], axis=1))
        ordered = sorted(names)
        return joined if names == ordered else joined.take(sorted(range(len(names)), key=names.__getitem__), ordered)


def measure_names(history: History, scope: Scope, names: Sequence[int], question: Question) -> Rows:
    """The rows of these names."""
    pieces, keys = [], 0
    for chosen in batches(names, scope.sizes):
        batch = _Batch(history, scope, chosen, question)
        keys += len(batch.labels)
        refuse_large_split(keys, question)
        pieces.append(batch.measure())
        del batch
    return Rows.join(pieces) if pieces else Rows([], [], np.empty((len(question.measures), 0, question.window.count)))


def refuse_large_split(keys: int, question: Question) -> None:
    refuse_if_too_many(keys * question.window.count, "This split", "Use fewer classes or longer intervals")


class _Batch:
    """Some names, with each of their stays and each span of their stations filed under a key."""

    def __init__(self, history: History, scope: Scope, chosen: Sequence[int], question: Question) -> None:
        self.history, self.scope, self.chosen, self.question = history, scope, chosen, question
        self.stays = scope.stays(chosen)
        self.stay_key = self.stays.name
        self.pools = pools = [scope.pools[name] for name in chosen]
        self.usage = usage = scope.usage if any(pools) else None
        self.surplus = usage.surplus(pools) if usage else None
        self.spans = usage.spans(pools) if usage else None
        self.span_key = self.spans.pool if self.spans else self.stay_key[:0]
        self.name = np.arange(len(chosen))
        """For each key, the position of its name among those chosen."""
        self.labels: list[tuple[Any, ...]] = [()] * len(chosen)
        if question.classes:
            self._split()

    def _split(self) -> None:
        """Make a key of each name and class that occur together."""
        stays, spans = self.stays, self.spans
        row = stays.enter
        gave_up = None if stays.unserved is None else stays.unserved.gave_up
        stay = strays = broken = self.span_key[:0]
        if spans is not None:
            # Place-time goes with the stay that it is part of. On the way to a reserved place there may be none.
            stay = stays.enclosing(spans.pool, spans.visit)
            strays = (stay < 0).nonzero()[0]
            stay[strays] = len(row) + np.arange(len(strays))
            row = np.concatenate((row, spans.start.take(strays)))
            if gave_up is not None:
                gave_up = np.concatenate((gave_up, np.zeros(len(strays), dtype=bool)))
        if self.surplus is not None:
            broken = np.unique(self.surplus.pool[self.surplus.kind == BROKEN_EMPTY])

        # An empty broken place has the missing label. A name that saw nobody keeps a row, under the first label.
        key = np.concatenate((stays.name, self.span_key.take(strays), broken))
        seen = np.diff(stays.name.searchsorted(np.arange(len(self.chosen) + 1)))
        seen[key[len(stays.name) :]] = 1
        unseen = (seen == 0).nonzero()[0]
        key = np.concatenate((key, unseen))
        for classes in self.question.classes:
            size = len(classes.labels)
            key *= size
            key[: len(row)] += classes.codes(row, gave_up)
            key[len(key) - len(unseen) :] += classes.first_seen
            distinct, key = renumber(key, len(self.name) * size)
            before, code = np.divmod(distinct, size)
            self.name = self.name.take(before)
            pairs = zip(before.tolist(), code.tolist(), strict=True)
            self.labels = [(*self.labels[each], classes.labels[label]) for each, label in pairs]
        self.stay_key, self.span_key = key[: len(stays.name)], key[stay]

    def measure(self) -> Rows:
        question, stays, keys = self.question, self.stays, len(self.labels)
        window = question.window
        values = np.zeros((len(question.measures), keys, window.count))
        if self.usage is None or self.spans is None:
            values[_CAPACITY] = np.nan
        else:
            self._measure_place_time(values, self.usage, self.spans)
            self.spans, self.span_key = None, self.name[:0]  # the flow needs the memory
        measure_flow(values, stays, self.stay_key, self.history.time, window, question.within, question.when)
        if stays.unserved is not None:
            values[_RENEGED:] = count_unserved(stays, stays.unserved, self.stay_key, keys, window)
        names = [*map(self.chosen.__getitem__, self.name.tolist())]
        values[_CAPACITY:] += _BLANKS.take([*map(self.scope.extras.__getitem__, names)], axis=1)
        return Rows(names, self.labels, values)

    def _measure_place_time(self, out: np.ndarray, usage: Usage, spans: Spans) -> None:
        """Fill `out` from `capacity` to `overtime`."""
        window, time, surplus = self.question.window, self.history.time, self.surplus
        keys, names = len(self.labels), len(self.chosen)
        used = out[_CAPACITY + 1 : _OVERTIME]
        start, stop = time.take(spans.start), time.take(spans.stop)
        for some in stretches(len(start)):
            cell = spans.state[some].astype(np.intp) * keys + self.span_key[some]
            used += time_covered(cell, len(STATES) * keys, start[some], stop[some], window.edges).reshape(used.shape)
        offered = scheduled = usage.scheduled(self.pools, window.edges).take(self.name, axis=0)
        out[_CAPACITY] = scheduled / window.lengths
        out[_OVERTIME] = scheduled * 0  # NaN where there is no limit
        if surplus is not None:
            cell = surplus.kind * names + surplus.pool
            had = time_covered(cell, len(SURPLUSES) * names, surplus.start, surplus.stop, window.edges, surplus.places)
            overtime, broken = had.reshape(len(SURPLUSES), names, -1)
            used[DOWN, self.name.searchsorted(np.arange(names))] += broken  # the missing label comes first
            offered = scheduled + overtime.take(self.name, axis=0)
            if self.question.classes:
                overtime = self._overtime_by_class(usage, spans, start, stop, overtime.any(axis=1))
            out[_OVERTIME] += overtime
        # Rounding must not lift a share that is whole above 1.
        np.minimum(ratio(used, offered), 1, out=used)

    def _overtime_by_class(
        self, usage: Usage, spans: Spans, start: np.ndarray, stop: np.ndarray, has_any: np.ndarray
    ) -> np.ndarray:
        """Those in a station share its overtime equally: measure their spans on a clock that runs at that share."""
        edges = self.question.window.edges
        overtime = np.zeros((len(self.labels), len(edges) - 1))
        owner = spans.pool.astype(np.int64) << 32
        pooled = any(len(pool) > 1 for pool in self.pools)
        if pooled:
            owner += usage.stations(spans)
        order = owner.argsort(kind="stable")
        for name in has_any.nonzero()[0].tolist():
            low, high = self.name.searchsorted((name, name + 1)).tolist()
            for station in self.pools[name]:
                wanted = (name << 32) + station * pooled
                first, last = owner.searchsorted((wanted, wanted + 1), sorter=order)
                own, surplus = order[first:last], usage.surplus([(station,)])
                assert surplus is not None
                over = Surplus(*(column[surplus.kind == OVERTIME] for column in surplus))
                gain = (over.stop - over.start) * over.places / over.in_use
                knots = np.append(0, np.column_stack((over.start, over.stop)))
                clock = np.append(0, gain.cumsum()).repeat(2)[:-1]
                times = start.take(own), stop.take(own), edges
                since, until, marks = (np.interp(each, knots, clock) for each in times)
                some = (until > since).nonzero()[0]
                key = self.span_key.take(own.take(some)) - low
                overtime[low:high] += time_covered(key, high - low, since[some], until[some], marks)
        return overtime
