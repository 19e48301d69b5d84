"""Puts a table together: files stays and place-time under keys, and measures a batch of subjects at a time."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from simkit.analysis import flow
from simkit.analysis.arrays import Shelves, batches, renumber, stable_order
from simkit.analysis.flow import Crossing, Lengths, Question
from simkit.analysis.history import LOST, OVERFLOWED, RENEGED, USED
from simkit.analysis.outline import Subject
from simkit.analysis.scopes import Scope
from simkit.analysis.stays import MISSED, UNQUEUED, UNTIMED
from simkit.analysis.table import Table, TableStays
from simkit.analysis.waits import Waits
from simkit.analysis.window import refuse_if_too_many

_EVENTS = {"reneged": RENEGED, "overflowed": OVERFLOWED}
"""What is counted whenever it happens during a stay."""


class Rows:
    """The figures of some subjects, from which the tables that name them are cut."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self.keys: dict[Subject, list[int]] = {}
        self.labels: list[tuple[Any, ...]] = []
        self._values: list[np.ndarray] = []
        self._stays: list[tuple[np.ndarray, ...]] = []
        self._occupancy: list[np.ndarray] = []
        self._times: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, batch: _Batch) -> None:
        done = len(self.labels)
        _refuse_large_split(done + len(batch.labels), self.question)
        for key, subject in enumerate(batch.subject.tolist(), done):
            self.keys.setdefault(batch.subjects[subject], []).append(key)
        self.labels += batch.labels
        values, stays = batch.measure()
        self._values.append(values)
        self._occupancy += batch.occupancy
        self._times += batch.times
        if stays is not None:
            own, columns = stays
            self._stays.append((np.where(own < 0, 0, own + done + 1), *columns))

    def table(self, names: Sequence[str], subjects: Sequence[Subject], by: tuple[str, ...]) -> Table:
        columns, window = self.question.columns, self.question.window
        if len(self._values) != 1:
            self._values = [np.concatenate([np.empty((len(columns.at), 0, window.count)), *self._values], axis=1)]
        chosen = [key for subject in subjects for key in self.keys[subject]]
        _refuse_large_split(len(chosen), self.question)
        values = self._values[0] if chosen == [*range(len(self.labels))] else self._values[0].take(chosen, axis=1)
        values.setflags(write=False)
        keys = [
            (name, *self.labels[key]) for name, each in zip(names, subjects, strict=True) for key in self.keys[each]
        ]
        denominators = {measure: values[columns.at[whole]] for measure, whole in columns.denominators.items()}
        stays = self._stays_of(chosen) if self.question.stays else None
        occupancy = [self._occupancy[key] for key in chosen] if self.question.occupancy else None
        times = [self._times[key] for key in chosen] if self.question.times else None
        values = values[: len(columns.measures)].transpose(1, 2, 0)
        return Table(by, tuple(keys), window.edges, columns.measures, values, denominators, stays, occupancy, times)

    def _stays_of(self, chosen: list[int]) -> TableStays:
        stays, by_key = self._filed_stays
        key, found = by_key.fetch([(each + 1,) for each in chosen])
        interval, *columns = (column.take(found) for column in stays)
        return TableStays(key * self.question.window.count + interval, *columns)

    @cached_property
    def _filed_stays(self) -> tuple[list[np.ndarray], Shelves]:
        """The stays of all batches, each filed under one more than its key."""
        none = (*np.empty((2, 0), dtype=np.intp), np.empty(0), *np.empty((5, 0), dtype=bool))
        key, *stays = map(np.concatenate, zip(none, *self._stays, strict=True))
        return stays, Shelves(key, len(self.labels) + 1)


def measure_subjects(scope: Scope, subjects: Sequence[Subject], question: Question) -> Rows:
    rows = Rows(question)
    for chosen in batches(subjects, [sum(map(scope.sizes.__getitem__, each.members)) for each in subjects]):
        rows.add(_Batch(scope, chosen, question))
    return rows


def _refuse_large_split(keys: int, question: Question) -> None:
    refuse_if_too_many(keys * question.window.count, "This split", "Use fewer classes or longer intervals")


class _Batch:
    """Some subjects, with their stays and all else that is measured filed under keys."""

    def __init__(self, scope: Scope, subjects: Sequence[Subject], question: Question) -> None:
        self.history, self.subjects, self.question = scope.history, subjects, question
        self.stays = scope.kept(scope.stays, subjects)
        self.waits = scope.waits(question.whole)
        self.place_time = None if question.whole else scope.kept(scope.place_time, subjects)
        self.occupancy: list[np.ndarray] = []
        self.times: list[tuple[np.ndarray, np.ndarray]] = []
        self.endings = scope.kept(scope.endings, subjects)
        self.outsiders = self.waits.outsiders(subjects) if self.waits and question.whole else None
        self.subject = np.arange(len(subjects))
        """The subject of each key."""
        self.labels: list[tuple[Any, ...]] = [()] * len(subjects)
        self.key = {"stays": self.stays.name}
        """The key of each stay, span, trip, ending and outsider."""
        found = {} if self.place_time is None else self.place_time.items.copy()
        if self.endings is not None:
            found["endings"] = self.endings
        if self.outsiders is not None:
            found["outsiders"] = self.outsiders[:2]
        if question.classes:
            self._split(found)
        else:
            self.key |= {what: subject for what, (subject, _) in found.items()}

    def _split(self, found: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
        """Make a key of each subject and class that occur together. `found` has other items' subjects and visits."""
        stays, history = self.stays, self.history
        # An item goes with the stay that it is part of. One outside the subject goes with its own visit.
        subjects, rows, flags, stay_of = [stays.name], [stays.enter], [stays.flags], {}
        for what, (subject, visit) in found.items():
            stay_of[what] = stay = stays.enclosing(subject, visit)
            strays = (stay < 0).nonzero()[0]
            stay[strays] = sum(map(len, rows)) + np.arange(len(strays))
            subjects.append(subject.take(strays))
            rows.append(history.enter.take(visit.take(strays)))
            flags.append(history.ending.take(visit.take(strays)))
        row, flag = np.concatenate(rows), np.concatenate(flags)

        # An empty stopped place has the missing label. A subject that saw nobody keeps a row, under the first label.
        if self.place_time is not None:
            subjects += self.place_time.with_empty_stopped()
        unseen = np.ones(len(self.subjects), dtype=bool)
        for each in subjects:
            unseen[each] = False
        key = np.concatenate((*subjects, unseen.nonzero()[0]))
        for classes in self.question.classes:
            size = len(classes.labels)
            key *= size
            key[: len(row)] += classes.codes(row, flag)
            key[sum(map(len, subjects)) :] += classes.first_seen
            distinct, key = renumber(key, len(self.subject) * size)
            before, code = np.divmod(distinct, size)
            self.subject = self.subject.take(before)
            pairs = zip(before.tolist(), code.tolist(), strict=True)
            self.labels = [(*self.labels[each], classes.labels[label]) for each, label in pairs]
        self.key = {"stays": key[: len(stays.name)]} | {what: key[stay] for what, stay in stay_of.items()}

    def measure(self) -> tuple[np.ndarray, tuple[np.ndarray, TableStays] | None]:
        """The figures, indexed [column, key, interval], and the stays behind them if they were asked for."""
        question, keys = self.question, len(self.labels)
        window, at = question.window, question.columns.at
        out = np.zeros((len(at), keys, window.count))
        if self.place_time is None:
            out[at["capacity"]] = out[at["overtime"]] = np.nan
        else:
            self.place_time.measure(out, self.subject, self.key, question)
            self.place_time = None  # the flow needs the memory
        if self.endings is not None:
            visit = self.endings[1]
            cell = window.cells(self.key["endings"], self.history.leave.take(visit))
            for measure, how in _EVENTS.items():
                out[at[measure]] = window.tally(cell[self.history.ending.take(visit) & how > 0], keys)
        stays = self._measure_stays(out)
        question.columns.finish(out, [self.subjects[each].features for each in self.subject.tolist()])
        return out, stays

    def _measure_stays(self, out: np.ndarray) -> tuple[np.ndarray, TableStays] | None:
        question, stays, time, key, keys = self.question, self.stays, self.history.time, self.key["stays"], out.shape[1]
        window, at = question.window, question.columns.at
        length, finished = time.take(stays.leave), stays.leave != self.history.never
        length -= self.history.since.take(stays.enter)
        cell_out = window.cells(key, stays.leave)
        left = np.bincount(cell_out, minlength=keys * window.width)
        crossing = self._measure_counts(out, (length > 0) | ~finished, left)
        out[at["finished"]] = out[at["left"]]
        for measure, how in (("lost", LOST), ("used", USED)):
            if self.history.endings & how:
                out[at[measure]] = window.tally(cell_out[stays.flags & how > 0], keys)
                out[at["finished"]] -= out[at[measure]]

        cell = cell_out if question.when == "left" else window.cells(key, stays.enter)
        timed = waits = Lengths(key, cell, length, finished, stays.flags)
        if self.waits is not None:
            waits = self._lengthen(timed, self.waits)
            timed = waits if question.whole else timed
        tally = left if timed.cell is cell_out else np.bincount(timed.cell, minlength=len(left))
        self.times = flow.measure_times(out, timed, tally, question)

        verdicts = []
        for suffix, within in question.within.items():
            judged, hit = flow.judge(waits, question.whole or finished, within)
            out[at[f"judged{suffix}"]] = window.tally(waits.cell * judged, keys)
            out[at[f"share_within{suffix}"]] = window.tally(waits.cell * hit, keys)
            verdicts.append((judged, hit))
            began = self.history.since if self.waits is None else self.waits.began
            out[at[f"share_waiting_within{suffix}"]] = flow.count_waiting_within(crossing, began, within, keys, window)
        if not question.stays:
            return None
        judged, hit = verdicts[0] if verdicts else np.zeros((2, len(timed.cell)), dtype=bool)
        return flow.table_stays(timed, judged, hit, window)

    def _measure_counts(self, out: np.ndarray, lasts: np.ndarray, left: np.ndarray) -> Crossing:
        stays, history = self.stays, self.history
        found = (lasts | (stays.enter < history.opening)).nonzero()[0]
        if self.question.classes:
            found = found.take(stable_order(self.key["stays"].take(found), len(self.labels)))
        lasting = self.key["stays"].take(found), stays.enter.take(found), stays.leave.take(found)
        crossing = Crossing.of(*lasting, self.question.window)
        self.occupancy = flow.measure_counts(out, lasting, crossing, left, history, self.question)
        return crossing

    def _lengthen(self, own: Lengths, waits: Waits) -> Lengths:
        """The waits that the stays are part of. Whole waits include the outsiders', and are filed where they began."""
        history, stays, window = self.history, self.stays, self.question.window
        began, until = waits.began.take(stays.enter), waits.until.take(stays.leave)
        flags = own.flags | waits.flags.take(stays.leave)
        if self.outsiders is None:
            return Lengths(own.key, own.cell, history.time.take(until) - began, until != history.never, flags)
        flags[began < history.since.take(stays.enter)] &= ~np.uint16(UNQUEUED)
        _, visit, since = self.outsiders
        began, until = np.concatenate((began, since)), np.concatenate((until, history.leave.take(visit)))
        flags = np.concatenate((flags, np.where(history.ending.take(visit), MISSED | UNTIMED, 0).astype(flags.dtype)))
        finished = until != history.never
        column = window.edges[:-1].searchsorted(np.maximum(began, 0), side="right")
        key = np.concatenate((own.key, self.key["outsiders"]))
        cell = key * window.width + np.maximum(column, ~finished)
        return Lengths(key, cell, history.time.take(until) - began, finished, flags)
