"""The lengths of stays: their mean, their percentiles and the shares of them."""

from __future__ import annotations

import math
from typing import Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i16, i32, i64, u8

from simkit.analysis.loops.cells import Intervals, Keys, Totals
from simkit.analysis.loops.columns import floats, settle, small_integers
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
        """Each is filed in the slot of the row that `filed` gives, or where that is empty, in the slot of its own."""
        self.key, self.began, self.until, self.flags = key, began, until, flags
        self.slots, self.filed = slots, filed

    def slot(self, item: i64) -> i64:
        if len(self.filed):
            return i64(self.slots[int(self.filed[item])])
        return i64(self.slots[item])


def stay_lengths(visits: Visits, keys: Keys, intervals: Intervals, by_end: bool) -> Lengths:
    """The stays of some keys, each filed where it ends or else where it begins."""
    stays = keys.stays
    filed = stays.leave if by_end else vec[i32]()
    return Lengths(keys.of_stay, visits.since, stays.leave, stays.flags, intervals.slots, filed)


@final
class Times:
    """Fills in the times and `share_delayed`."""

    def __init__(self, visits: Visits, stays: Lengths, totals: Totals, in_order: bool) -> None:
        """With `in_order`, it keeps what `of_key` needs."""
        self._totals = totals
        self._lasting = vec[vec[float]]([vec[float]() for _ in range(totals.cells)])
        """The counted lengths in each cell, apart from those of 0."""
        self._unfinished = vec[vec[float]]([vec[float]() for _ in range(totals.keys)])
        self._gather(visits, stays)
        self._describe(in_order)

    def _gather(self, visits: Visits, stays: Lengths) -> None:
        totals, values, width = self._totals, self._totals.values, self._totals.intervals.width
        timed, ended, delayed = totals.at("timed"), totals.at("ended"), totals.at("share_delayed")
        time, never, lasting, key_of = visits.time, visits.never, self._lasting, stays.key
        for stay in range(len(key_of)):
            key: i64 = int(key_of[stay])
            if key < 0:
                continue
            flags, until = stays.flags[stay], stays.until[stay]
            if flags & PART:
                continue
            length = time[int(until)] - stays.began[stay]
            if int(until) == never:
                self._unfinished[key] = append(self._unfinished[key], length)
                continue
            cell = key * width + stays.slot(stay)
            values[ended + cell] += 1
            if not flags & UNTIMED:
                values[timed + cell] += 1
            if flags & HELD_UP or (length > 0 and not flags & UNQUEUED):
                values[delayed + cell] += 1
            if length > 0 and not flags & UNTIMED:
                lasting[cell] = append(lasting[cell], length)

    def _describe(self, in_order: bool) -> None:
        totals, values, width = self._totals, self._totals.values, self._totals.intervals.width
        timed, least, most = totals.at("timed"), totals.at("min_time"), totals.at("max_time")
        mean, shares = totals.at("mean_time"), vec[float](list(_PERCENTILES.values()))
        columns = vec[i64]([totals.at(name) for name in _PERCENTILES])
        for cell in range(totals.cells):
            if cell % width == 0 or cell % width == width - 1:
                continue
            count, lengths = i64(values[timed + cell]), self._lasting[cell]
            if not count:
                values[least + cell] = values[mean + cell] = values[most + cell] = math.nan
                for column in columns:
                    values[column + cell] = math.nan
            if not len(lengths):
                continue
            size, zeros = len(lengths), count - len(lengths)
            low, total, high = _extent(lengths)
            values[least + cell], values[most + cell] = 0.0 if zeros else low, high
            values[mean + cell] = min(total / float(count), high)
            settled: i64 = 0
            if in_order:
                settle(lengths, 0, size, 0, size - 1)
                settled = size
            for at in range(len(shares)):
                rank = float(count - 1) * shares[at]
                below = i64(rank) - zeros
                above = min(below + 1, size - 1)
                if above >= settled:
                    settle(lengths, settled, size, max(below, settled), above)
                    settled = above + 1
                shorter, longer = lengths[below] if below >= 0 else 0.0, lengths[above] if above >= 0 else 0.0
                values[columns[at] + cell] = shorter + (longer - shorter) * (rank - float(i64(rank)))

    def of_key(self, key: i64) -> tuple[vec[float], vec[float]]:
        """Its counted lengths, by interval and then by length, and the lengths so far of those that have not ended."""
        totals, width, found = self._totals, self._totals.intervals.width, vec[float]()
        timed = totals.at("timed")
        for cell in range(key * width + 1, (key + 1) * width - 1):
            lengths = self._lasting[cell]
            found = extend(extend(found, floats(i64(totals.values[timed + cell]) - len(lengths), 0.0)), lengths)
        return found, self._unfinished[key]


def _extent(lengths: vec[float]) -> tuple[float, float, float]:
    """The least, the sum and the most. Adding up differences keeps the mean of equal lengths exact."""
    low = high = origin = lengths[0]
    total = 0.0
    for length in lengths:
        low, high = min(low, length), max(high, length)
        total += length - origin
    return low, origin * float(len(lengths)) + total, high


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
        flags, until, cell = waits.flags[wait], i64(waits.until[wait]), key * width + waits.slot(wait)
        if visits.time[until] - waits.began[wait] > within or flags & (MISSED | UNSERVED):
            if not flags & PART and (stays is None or int(stays.leave[wait]) != never):
                verdicts[wait] = JUDGED
                values[judged + cell] += 1
        elif until != never and not flags & UNTIMED:
            verdicts[wait] = JUDGED | HIT
            values[judged + cell] += 1
            values[hits + cell] += 1
    return verdicts
