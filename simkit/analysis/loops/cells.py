"""The cells of a table: its keys, its intervals, and the totals that are added up in them."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.columns import count_below, floats, integers
from simkit.analysis.loops.stays import Layer, Stays
from simkit.analysis.loops.visits import RENEGED, Visits


@final
class Intervals:
    """Intervals [edge, next edge), of which the last includes its end.

    Each key has `width` cells, in as many slots: what came before, then each interval, then what has yet to happen.
    """

    def __init__(self, edges: Any, visits: Visits, began: bool) -> None:
        """If the run ended before the first interval `began`, all that happened came before it."""
        self.ends = append(vec[float](edges), math.inf)
        """When each slot ends."""
        self.width = width = len(self.ends)
        self.rows = rows = integers(width + 1, visits.never)
        """The first row of the log in each slot, and then one more than `never`."""
        rows[0], rows[width] = 0, i32(visits.never + 1)
        if began:
            for slot in range(i64(1), width - 1):
                row = count_below(visits.time, self.ends[slot - 1], False)
                rows[slot] = i32(min(max(row, visits.opening), visits.never))
        self.slots = slots = integers(visits.never + 1, 1)
        """The slot of each row."""
        for slot in range(width):
            number = i32(slot)
            for row in range(i64(rows[slot]), i64(rows[slot + 1])):
                slots[row] = number

    def length(self, slot: i64) -> float:
        """An interval's length, to divide by, and so NaN if it has none."""
        return self.ends[slot] - self.ends[slot - 1] or math.nan


def cover(areas: vec[float], at: i64, ends: vec[float], slot: i64, start: float, stop: float, weight: float) -> i64:
    """Add to `areas`, from position `at` on, the weight times how much of each slot lies between `start` and `stop`.

    No slot before `slot` may have any. It gives the first slot that does not end before `stop`.
    """
    while ends[slot] < stop:
        if ends[slot] > start:
            areas[at + slot] += (ends[slot] - start) * weight
            start = ends[slot]
        slot += 1
    areas[at + slot] += (stop - start) * weight
    return slot


def cover_each(spans: Any, size: i64, starts: Any, stops: Any, weights: Any, edges: Any) -> vec[float]:
    """`cover` for spans in any order, each with a key below `size`. The answer has the slots of each key in turn."""
    keys, start, stop, weight = vec[i64](spans), vec[float](starts), vec[float](stops), vec[float](weights)
    ends = append(vec[float](edges), math.inf)
    areas = floats(size * len(ends), 0.0)
    for span in range(len(keys)):
        slot = count_below(ends, start[span], False)
        cover(areas, keys[span] * len(ends), ends, slot, start[span], stop[span], weight[span])
    return areas


@final
class Split:
    """The classes that stays are filed under. A code is a position in `labels`, and 0 has every label missing."""

    def __init__(self, labels: list[Any], codes: Any, if_reneged: Any, unseen: i64) -> None:
        self.labels = labels
        self.codes = vec[i32](codes)
        """The code of a stay that begins at each row. It is empty where nothing is split."""
        self.if_reneged = self.codes if if_reneged is None else vec[i32](if_reneged)
        self.unseen = unseen
        """The code under which a subject that saw nobody keeps a row."""


@final
class Keys:
    """Each subject of a layer and class that occur together, numbered as they are found."""

    def __init__(self, layer: Layer, stays: Stays, split: Split) -> None:
        self.layer: Final = layer
        self.stays: Final = stays
        self.split: Final = split
        self.subject = vec[i32]()
        self.code = vec[i32]()
        self._classes: i64 = len(split.labels)
        self._numbers = integers(len(layer.subjects) * self._classes, -1)
        self.of_stay = vec[i32]()
        """The key of each stay, or -1 for a row that begins none in this layer."""
        self._file_stays()

    def _file_stays(self) -> None:
        members, flags, subject_of = self.stays.member, self.stays.flags, self.layer.subject_of
        self.of_stay = keys = integers(len(members), -1)
        for row in range(len(members)):
            if members[row] >= 0:
                subject: i64 = int(subject_of[int(members[row])])
                if subject >= 0:
                    keys[row] = self.of_class(subject, self._code(row, int(flags[row])))

    def _code(self, row: i64, flags: i64) -> i64:
        if not len(self.split.codes):
            return 0
        return int(self.split.if_reneged[row] if flags & RENEGED else self.split.codes[row])

    def of_class(self, subject: i64, code: i64) -> i32:
        at = subject * self._classes + code
        if self._numbers[at] < 0:
            self._add(at, subject, code)
        return self._numbers[at]

    def _add(self, at: i64, subject: i64, code: i64) -> None:
        self._numbers[at] = i32(len(self.subject))
        self.subject, self.code = append(self.subject, i32(subject)), append(self.code, i32(code))

    def of_outsider(self, subject: i64, visits: Visits, visit: i64) -> i64:
        """The key for something that a subject measures of a visit that is not to one of its members."""
        return int(self.of_class(subject, self._code(visit, int(visits.ending[visit]))))

    def complete(self) -> list[list[int]]:
        """Give a key to any subject with none. List each one's keys, in order of class."""
        found: list[list[int]] = [[] for _ in self.layer.subjects]
        for subject in range(len(found)):
            for at in range(subject * self._classes, (subject + 1) * self._classes):
                if self._numbers[at] >= 0:
                    found[subject].append(int(self._numbers[at]))
            if not found[subject]:
                found[subject].append(int(self.of_class(subject, self.split.unseen)))
        return found


@final
class Formulas:
    """For each column of a table, the column that it is a share of or -1, and the features that it needs."""

    def __init__(self, wholes: list[int], needs: list[int]) -> None:
        self.wholes, self.needs = vec[i64](wholes), vec[i64](needs)

    def figures(self, rows: list[tuple[Totals, int, int]], intervals: i64) -> vec[float]:
        """Those of some keys, by key, interval and column. Each is given with its totals, and then its features."""
        size = intervals * len(self.wholes)
        out = floats(len(rows) * size, 0.0)
        for position, (totals, key, features) in enumerate(rows):
            totals.copy_out(key, features, self, out, position * size)
        return out


@final
class Totals:
    """A number for each column of a table and each cell. A cell is a key times the `width`, plus a slot."""

    def __init__(self, columns: dict[str, int], keys: i64, intervals: Intervals) -> None:
        self.keys, self.intervals = keys, intervals
        self.cells = keys * intervals.width
        self.values = floats(len(columns) * self.cells, 0.0)
        self._columns = columns

    def at(self, column: str) -> i64:
        """Where in `values` the cells of a column begin."""
        return self._columns[column] * self.cells

    def copy_out(self, key: i64, features: i64, formulas: Formulas, out: vec[float], at: i64) -> None:
        """Write a key's columns for each interval into `out`, with the shares divided and what it lacks blank."""
        values, cells, width = self.values, self.cells, self.intervals.width
        wholes, needs = formulas.wholes, formulas.needs
        for cell in range(key * width + 1, (key + 1) * width - 1):
            for column in range(len(wholes)):
                value = math.nan if needs[column] & ~features else values[column * cells + cell]
                if wholes[column] >= 0:
                    whole = values[wholes[column] * cells + cell]
                    value = value / whole if whole else math.nan
                    if value > 1:  # rounding must not lift a share that is whole above 1
                        value = 1.0
                out[at + column] = value
            at += len(wholes)

    def blank(self, column: str) -> None:
        values, at = self.values, self.at(column)
        for cell in range(self.cells):
            values[at + cell] = math.nan
