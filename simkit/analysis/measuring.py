"""Puts a table together: files stays and place-time under keys, and measures a batch of names at a time."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.analysis.arrays import batches, renumber, stretches
from simkit.analysis.classes import Classes
from simkit.analysis.flow import flow_measures, ratio
from simkit.analysis.history import History
from simkit.analysis.scopes import Scope
from simkit.analysis.stays import Stays
from simkit.analysis.table import MEASURES, SHARES
from simkit.analysis.usage import BROKEN_EMPTY, DOWN, OFFERS, OVERTIME, SCHEDULED, STATES, UNLIMITED, Usage
from simkit.analysis.window import Window, refuse_if_too_many, time_covered

_WITHOUT_WITHIN = tuple(measure for measure in MEASURES if measure != "share_within")


@dataclass(frozen=True)
class Question:
    """What a table is to show, apart from its names."""

    window: Window
    classes: Sequence[Classes]
    within: float | None
    when: str

    @property
    def measures(self) -> tuple[str, ...]:
        return _WITHOUT_WITHIN if self.within is None else MEASURES


@dataclass(frozen=True)
class Rows:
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
        return Rows([name - names.start for name in self.names[keys]], self.labels[keys], self.values[:, keys])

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
    return Rows.join(pieces) if pieces else Rows([], [], np.empty((len(question.measures), 0, len(question.window))))


def refuse_large_split(keys: int, question: Question) -> None:
    refuse_if_too_many(keys * len(question.window), "This split", "Use fewer classes or longer intervals")


class _Batch:
    """Some names, with each of their stays and each span of their stations filed under a key."""

    def __init__(self, history: History, scope: Scope, chosen: Sequence[int], question: Question) -> None:
        self.history, self.scope, self.chosen, self.question = history, scope, chosen, question
        self.stays = scope.stays(chosen)
        self.pools = pools = [scope.pools[name] for name in chosen]
        self.usage = scope.usage if any(pools) else None
        if self.usage is None:
            self.span_key = self.span = self.offer_name = self.offer = self.stays.name[:0]
        else:
            self.span_key, self.span = self.usage.spans_of.fetch(pools)
            self.offer_name, self.offer = self.usage.offers_of.fetch(pools)
        self.stay_key = self.stays.name
        self.name = np.arange(len(chosen))
        """For each key, the position of its name among those chosen."""
        self.labels: list[tuple[Any, ...]] = [()] * len(chosen)
        if question.classes:
            self._split(self.stays)

    def _split(self, stays: Stays) -> None:
        """Make a key of each name and class that occur together."""
        row = stays.enter
        gave_up = None if stays.unserved is None else stays.unserved.gave_up
        stay = strays = broken = self.span[:0]
        if self.usage is not None:
            # Place-time goes with the stay that it is part of. On the way to a reserved place there may be none.
            stay = stays.enclosing(self.span_key, self.usage.spans.visit.take(self.span))
            strays = (stay < 0).nonzero()[0]
            stay[strays] = len(row) + np.arange(len(strays))
            row = np.concatenate((row, self.usage.spans.start.take(self.span.take(strays))))
            if gave_up is not None:
                gave_up = np.concatenate((gave_up, np.zeros(len(strays), dtype=bool)))
            broken = np.unique(self.offer_name[self.usage.offers.kind.take(self.offer) == BROKEN_EMPTY])
        entity = self.history.log.entity.take(row)

        # An empty broken place has the missing label. A name that saw nobody keeps a row, under the first label.
        key = np.concatenate((stays.name, self.span_key.take(strays), broken))
        unseen = (np.bincount(key, minlength=len(self.chosen)) == 0).nonzero()[0]
        key = np.concatenate((key, unseen))
        for classes in self.question.classes:
            size = len(classes.labels)
            key *= size
            key[: len(row)] += classes.codes(entity, row, gave_up)
            key[len(key) - len(unseen) :] += classes.first_seen
            distinct, key = renumber(key, len(self.name) * size)
            before, code = np.divmod(distinct, size)
            self.name = self.name.take(before)
            pairs = zip(before.tolist(), code.tolist(), strict=True)
            self.labels = [(*self.labels[each], classes.labels[label]) for each, label in pairs]
        self.stay_key, self.span_key = key[: len(stays.name)], key[stay]

    def measure(self) -> Rows:
        question, scope, keys = self.question, self.scope, len(self.labels)
        window, time = question.window, self.history.time
        found = flow_measures(self.stays, self.stay_key, keys, time, window, question.within, question.when)
        if self.usage is not None:
            found |= self._place_time(self.usage)
        values = np.empty((len(question.measures), keys, len(window)))
        for position, measure in enumerate(question.measures):
            values[position] = found.get(measure, np.nan)
        names = [self.chosen[name] for name in self.name.tolist()]
        for has, measures in (
            (scope.has_shares, slice(question.measures.index(SHARES[0]), question.measures.index("overtime") + 1)),
            (scope.has_reneged, question.measures.index("reneged")),
            (scope.has_lost, question.measures.index("lost")),
        ):
            if without := [key for key, name in enumerate(names) if not has[name]]:
                values[measures, without] = np.nan
        return Rows(names, self.labels, values)

    def _place_time(self, usage: Usage) -> dict[str, np.ndarray]:
        window, offers = self.question.window, usage.offers
        keys, names, offer = len(self.labels), len(self.chosen), self.offer
        used = np.zeros((len(STATES), keys, len(window)))
        for some in stretches(len(self.span)):
            cell = usage.spans.state.take(self.span[some]) * np.intp(keys) + self.span_key[some]
            used += time_covered(cell, len(STATES) * keys, *usage.times(self.span[some]), window.edges).reshape(
                used.shape
            )
        cell = offers.kind.take(offer) * names + self.offer_name
        had = time_covered(
            cell, len(OFFERS) * names, offers.start[offer], offers.stop[offer], window.edges, offers.places[offer]
        )
        had = had.reshape(len(OFFERS), names, -1)
        limited = (had[UNLIMITED] == 0) & (np.bincount(self.offer_name, minlength=names) > 0)[:, None]
        overtime = had[OVERTIME]
        used[DOWN, self.name.searchsorted(np.arange(names))] += had[BROKEN_EMPTY]  # the missing label comes first
        if self.question.classes:
            overtime = self._overtime_by_class(usage, had[OVERTIME].any(axis=1))
        scheduled = np.where(limited, had[SCHEDULED], np.nan)
        offered = (scheduled + had[OVERTIME]).take(self.name, axis=0)
        scheduled = scheduled.take(self.name, axis=0)
        # Rounding must not lift a share that is whole above 1.
        found = dict(zip(SHARES, np.minimum(ratio(used, offered), 1), strict=True))
        return found | {"capacity": ratio(scheduled, window.lengths), "overtime": overtime + scheduled * 0}

    def _overtime_by_class(self, usage: Usage, has_overtime: np.ndarray) -> np.ndarray:
        """Those in a station share its overtime equally: measure their spans on a clock that runs at that share."""
        offers, edges = usage.offers, self.question.window.edges
        overtime = np.zeros((len(self.labels), len(edges) - 1))
        end = 0
        for name, pool in enumerate(self.pools):
            for station in pool:
                start, end = end, end + usage.spans_of.counts[station]
                if not has_overtime[name]:
                    continue
                _, offer = usage.offers_of.fetch([(station,)])
                offer = offer[offers.kind.take(offer) == OVERTIME]
                gain = (offers.stop[offer] - offers.start[offer]) * offers.places[offer] / offers.in_use[offer]
                knots = np.append(0, np.column_stack((offers.start[offer], offers.stop[offer])))
                clock = np.append(0, gain.cumsum()).repeat(2)[:-1]
                since, until, marks = (np.interp(t, knots, clock) for t in (*usage.times(self.span[start:end]), edges))
                some = (until > since).nonzero()[0]
                low, high = self.name.searchsorted((name, name + 1)).tolist()
                key = self.span_key.take(start + some) - low
                overtime[low:high] += time_covered(key, high - low, since[some], until[some], marks)
        return overtime
