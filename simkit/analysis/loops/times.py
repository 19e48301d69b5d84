"""The lengths of stays: their mean, their percentiles and the shares of them."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i16, i32, i64, u8

from simkit.analysis.loops.cells import Intervals, Keys, Totals
from simkit.analysis.loops.columns import floats, integers, settle, small_integers
from simkit.analysis.loops.stays import HELD_UP, MISSED, PART, UNQUEUED, UNTIMED, Stays
from simkit.analysis.loops.visits import UNSERVED, Visits

# What `share_within` makes of a wait, as bits.
JUDGED: Final = 1
HIT: Final = 2
_PERCENTILES: Final = {"p50_time": 0.5, "p90_time": 0.9, "p95_time": 0.95}


@final
class Lengths:
    """Stays or waits, each from the time at which it `began` to the row `until`. An item whose key is -1 is neither."""

    def __init__(
        self, key: vec[i32], began: vec[float], until: vec[i32], flags: vec[i16], slots: vec[i32], filed: vec[i32]
    ) -> None:
        """Each begins in its item of `slots`. It is filed there too, unless `filed` gives the row to file it at."""
        self.key, self.began, self.until, self.flags = key, began, until, flags
        self.slots, self.filed = slots, filed

    def slot(self, item: i64) -> i64:
        if len(self.filed):
            item = int(self.filed[item])
        return int(self.slots[item])


def stay_lengths(visits: Visits, keys: Keys, intervals: Intervals, by_end: bool) -> Lengths:
    """The stays of some keys, each filed where it ends or else where it begins."""
    stays = keys.stays
    filed = stays.leave if by_end else vec[i32]()
    return Lengths(keys.of_stay, visits.since, stays.leave, stays.flags, intervals.slots, filed)


@final
class Durations:
    """Fills in the times and `share_delayed`."""

    def __init__(self, visits: Visits, stays: Lengths, totals: Totals, in_order: bool) -> None:
        """With `in_order`, it leaves `lengths` whole and in order."""
        self._totals = totals
        self.lengths = vec[float]()
        """The counted lengths of each cell in an interval, cell after cell. Unless `in_order`, none is 0."""
        self.starts = integers(totals.cells + 1, 0)
        """Where those of each cell begin, and then where the last end."""
        self.unfinished = vec[vec[float]]([vec[float]() for _ in range(totals.keys)])
        """The lengths so far of each key's stays that have not ended."""
        cells, lengths = self._gather(visits, stays)
        self._file(cells, lengths, in_order)
        self._describe(in_order)

    def _gather(self, visits: Visits, stays: Lengths) -> tuple[vec[i32], vec[float]]:
        """Count the stays, and give the cell and the length of each that is timed and lasted."""
        totals, values, width = self._totals, self._totals.values, self._totals.intervals.width
        timed, ended, delayed = totals.at("timed"), totals.at("ended"), totals.at("share_delayed")
        time, never, key_of, cells, lengths = visits.time, visits.never, stays.key, vec[i32](), vec[float]()
        for stay in range(len(key_of)):
            key: i64 = int(key_of[stay])
            if key < 0:
                continue
            flags, until = stays.flags[stay], stays.until[stay]
            if flags & PART:
                continue
            length = time[int(until)] - stays.began[stay]
            if int(until) == never:
                self.unfinished[key] = append(self.unfinished[key], length)
                if not flags & HELD_UP:
                    continue
                flags |= UNTIMED
            slot = stays.slot(stay)
            if not slot:
                continue
            cell = key * width + slot
            values[ended + cell] += 1
            if not flags & UNTIMED:
                values[timed + cell] += 1
            if flags & HELD_UP or (length > 0 and not flags & UNQUEUED):
                values[delayed + cell] += 1
            if length > 0 and not flags & UNTIMED:
                cells, lengths = append(cells, i32(cell)), append(lengths, length)
        return cells, lengths

    def _file(self, cells: vec[i32], lengths: vec[float], with_zeros: bool) -> None:
        """Put the lengths in order of cell. Each cell is filled from its end, which leaves any zeros first."""
        starts, values, timed = self.starts, self._totals.values, self._totals.at("timed")
        if with_zeros:
            for cell in range(self._totals.cells):
                starts[cell + 1] = i32(values[timed + cell])
        else:
            for each in cells:
                starts[int(each) + 1] += 1
        for cell in range(self._totals.cells):
            starts[cell + 1] += starts[cell]
        filed, ends = floats(int(starts[self._totals.cells]), 0.0), starts[1:]
        for item in range(len(cells)):
            cell = int(cells[item])
            ends[cell] -= 1
            filed[int(ends[cell])] = lengths[item]
        self.lengths = filed

    def _describe(self, in_order: bool) -> None:
        totals, values, lengths = self._totals, self._totals.values, self.lengths
        timed, least, most = totals.at("timed"), totals.at("min_time"), totals.at("max_time")
        mean, shares = totals.at("mean_time"), vec[float](list(_PERCENTILES.values()))
        columns = vec[i64]([totals.at(name) for name in _PERCENTILES])
        for cell in range(totals.cells):
            count, start, stop = values[timed + cell], i64(self.starts[cell]), i64(self.starts[cell + 1])
            if not count:
                values[least + cell] = values[mean + cell] = values[most + cell] = math.nan
                for column in columns:
                    values[column + cell] = math.nan
            while start < stop and not lengths[start]:
                start += 1
            if start == stop:
                continue
            origin, settled = stop - i64(count), start  # the lengths of 0 would lie from `origin` to `start`
            low, total, high = _extent(lengths, start, stop)
            values[least + cell], values[most + cell] = 0.0 if origin < start else low, high
            values[mean + cell] = min(total / count, high)
            if in_order:
                settle(lengths, start, stop, start, stop - 1)
                settled = stop
            for at in range(len(shares)):
                rank = (count - 1) * shares[at]
                below = origin + i64(rank)
                above = min(below + 1, stop - 1)
                if above >= settled:
                    settle(lengths, settled, stop, max(below, settled), above)
                    settled = above + 1
                shorter, longer = lengths[below] if below >= start else 0.0, lengths[above] if above >= start else 0.0
                values[columns[at] + cell] = shorter + (longer - shorter) * (rank - float(below - origin))


def _extent(lengths: vec[float], start: i64, stop: i64) -> tuple[float, float, float]:
    """The least, the sum and the most. Adding up differences keeps the mean of equal lengths exact."""
    low = high = origin = lengths[start]
    total = 0.0
    for item in range(start, stop):
        low, high = min(low, lengths[item]), max(high, lengths[item])
        total += lengths[item] - origin
    return low, origin * float(stop - start) + total, high


def judge(visits: Visits, waits: Lengths, stays: Stays | None, within: float, totals: Totals, suffix: str) -> vec[u8]:
    """Count the waits that `share_within` is a share of, and its hits, and give the verdict on each wait.

    One that was cut short or is not over counts only as a miss. If the `stays` that they are part of are given, it
    counts only once its stay has ended.
    """
    values, width, never = totals.values, totals.intervals.width, visits.never
    judged, hits = totals.at("judged" + suffix), totals.at("share_within" + suffix)
    verdicts = small_integers(len(waits.key))
    for wait in range(len(waits.key)):
        key: i64 = int(waits.key[wait])
        if key < 0:
            continue
        until: i64 = int(waits.until[wait])
        flags, cell = waits.flags[wait], key * width + waits.slot(wait)
        if visits.time[until] - waits.began[wait] > within or flags & (MISSED | UNSERVED):
            if not flags & PART and (stays is None or int(stays.leave[wait]) != never):
                verdicts[wait] = JUDGED
                values[judged + cell] += 1
        elif until != never and not flags & UNTIMED:
            verdicts[wait] = JUDGED | HIT
            values[judged + cell] += 1
            values[hits + cell] += 1
    return verdicts
