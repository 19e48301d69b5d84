"""Puts a table together: files stays and place-time under keys, and measures a batch of names at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.analysis.arrays import renumber, run_ends, starts_run
from simkit.analysis.classes import Classes
from simkit.analysis.flow import flow_measures, ratio
from simkit.analysis.history import History
from simkit.analysis.scopes import Scope
from simkit.analysis.stays import Stays
from simkit.analysis.table import MEASURES, SHARES
from simkit.analysis.usage import BROKEN_EMPTY, DOWN, OFFERS, OVERTIME, SCHEDULED, STATES, UNLIMITED, Usage
from simkit.analysis.window import Window, refuse_if_too_many, time_covered

BATCH = 200_000
"""Names are measured together up to so many visits, which bounds the memory in use and keeps it in the cache."""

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


def measure_names(history: History, scope: Scope, names: Sequence[int], question: Question, keys: int) -> list[Rows]:
    """The rows of these names, for a table that already has so many `keys`."""
    pieces = []
    for chosen in _batches(names, scope.sizes):
        batch = _Batch(history, scope, chosen, question)
        keys += len(batch.labels)
        refuse_if_too_many(keys * len(question.window), "This split", "Use fewer classes or longer intervals")
        pieces.append(batch.measure())
        del batch
    return pieces


def _batches(names: Sequence[int], sizes: list[int]) -> Iterator[Sequence[int]]:
    start = total = 0
    for position, name in enumerate(names):
        if total and total + sizes[name] > BATCH:
            yield names[start:position]
            start, total = position, 0
        total += sizes[name]
    if names:
        yield names[start:]


class _Batch:
    """Some names, with each of their stays and each span of their stations filed under a key."""

    def __init__(self, history: History, scope: Scope, chosen: Sequence[int], question: Question) -> None:
        self.history, self.scope, self.chosen, self.question = history, scope, chosen, question
        self.stays = scope.stays(chosen)
        pools = [scope.pools[name] for name in chosen]
        self.usage = scope.usage if any(pools) else None
        if self.usage is None:
            self.span_name = self.span = self.offer_name = self.offer = self.stays.name[:0]
        else:
            self.span_name, self.span = self.usage.spans_of.fetch(pools)
            self.offer_name, self.offer = self.usage.offers_of.fetch(pools)
        self.stay_key, self.span_key = self.stays.name, self.span_name
        self.name = np.arange(len(chosen))
        """For each key, the position of its name among those chosen."""
        self.labels: list[tuple[Any, ...]] = [()] * len(chosen)
        if question.classes:
            self._split(self.stays)

    def _split(self, stays: Stays) -> None:
        """Make a key of each name and class that occur together."""
        row = stays.enter
        gave_up = None if stays.unserved is None else stays.unserved.gave_up
        broken = self.offer_name[:0]
        if self.usage is not None:
            # Place-time goes with the stay that it is part of. On the way to a reserved place there may be none.
            stay = stays.enclosing(self.span_name, self.usage.spans.visit.take(self.span))
            enclosed = (stay >= 0).nonzero()[0]
            stay, span_row = stay.take(enclosed), self.usage.spans.start.take(self.span)
            span_row[enclosed] = row.take(stay)
            row = np.concatenate((row, span_row))
            if gave_up is not None:
                gave_up = np.concatenate((gave_up, np.zeros(len(span_row), dtype=bool)))
                gave_up[len(stays.name) + enclosed] = gave_up.take(stay)
            broken = np.unique(self.offer_name[self.usage.offers.kind.take(self.offer) == BROKEN_EMPTY])
        entity = self.history.log.entity.take(row)

        # An empty broken place has the missing label. A name that saw nobody keeps a row, under the first label.
        key = np.concatenate((stays.name, self.span_name, broken))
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
        self.stay_key, self.span_key = key[: len(stays.name)], key[len(stays.name) : len(row)]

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
        window, time, spans, offers = self.question.window, self.history.time, usage.spans, usage.offers
        keys, names, offer = len(self.labels), len(self.chosen), self.offer
        start, stop = time.take(spans.start.take(self.span)), time.take(spans.stop.take(self.span))
        cell = spans.state.take(self.span) * np.intp(keys) + self.span_key
        used = time_covered(cell, len(STATES) * keys, start, stop, window.edges).reshape(len(STATES), keys, -1)
        cell = offers.kind.take(offer) * names + self.offer_name
        had = time_covered(
            cell, len(OFFERS) * names, offers.start[offer], offers.stop[offer], window.edges, offers.places[offer]
        )
        had = had.reshape(len(OFFERS), names, -1)
        limited = (had[UNLIMITED] == 0) & (np.bincount(self.offer_name, minlength=names) > 0)[:, None]
        overtime = had[OVERTIME]
        used[DOWN, self.name.searchsorted(np.arange(names))] += had[BROKEN_EMPTY]  # the missing label comes first
        if self.question.classes:
            overtime = self._overtime_by_class(usage, start, stop)
        scheduled = np.where(limited, had[SCHEDULED], np.nan)
        offered = (scheduled + had[OVERTIME]).take(self.name, axis=0)
        scheduled = scheduled.take(self.name, axis=0)
        # Rounding must not lift a share that is whole above 1.
        found = dict(zip(SHARES, np.minimum(ratio(used, offered), 1), strict=True))
        return found | {"capacity": ratio(scheduled, window.lengths), "overtime": overtime + scheduled * 0}

    def _overtime_by_class(self, usage: Usage, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Those in a station share its overtime equally: measure their spans on a clock that runs at that share."""
        offers, edges = usage.offers, self.question.window.edges
        overtime = np.zeros((len(self.labels), len(edges) - 1))
        over = (offers.kind.take(self.offer) == OVERTIME).nonzero()[0]
        if not len(over):
            return overtime
        stretches = _runs(self.offer_name[over], offers.station.take(self.offer[over]))
        spans = _runs(self.span_name, usage.spans.station.take(self.span))
        for (name, station), run in stretches.items():
            offer, span = self.offer[over[run]], spans[name, station]
            knots = np.column_stack((offers.start[offer], offers.stop[offer])).ravel()
            gain = (offers.stop[offer] - offers.start[offer]) * offers.places[offer] / offers.in_use[offer]
            clock = np.append(0, gain.cumsum().repeat(2)[:-1])
            low, high = self.name.searchsorted((name, name + 1))
            since, until, marks = (np.interp(times, knots, clock) for times in (start[span], stop[span], edges))
            overtime[low:high] += time_covered(self.span_key[span] - low, int(high - low), since, until, marks)
        return overtime


def _runs(name: np.ndarray, station: np.ndarray) -> dict[tuple[int, int], slice]:
    """Where each name's items of each station lie."""
    first = starts_run(History.moment(name, station)).nonzero()[0]
    pairs = zip(name[first].tolist(), station[first].tolist(), strict=True)
    return dict(zip(pairs, map(slice, first, run_ends(first, len(name)) + 1), strict=True))
