"""Running sums of the figures of replications."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from simkit.analysis.loops.columns import floats

PLAIN_TERMS: Final = 4
RATIO_TERMS: Final = 11


@final
class PowerSums:
    """For each figure of a table, its first value, and then sums of powers of how far each value is from that.

    That keeps a constant exact. The figures lie row after row, each with its terms, which `moments` reads.
    """

    def __init__(self, sums: Any, in_a_row: i64) -> None:
        self.sums = vec[float](sums)
        self._in_a_row = in_a_row

    def add(self, rows: Any, figures: Any, weights: Any, is_ratio: bool) -> None:
        """Add the first few figures of each of these rows, except NaNs. With no `weights`, each weighs 1."""
        places, values, sums = vec[i64](rows), vec[float](figures), self.sums
        weighed = vec[float]() if weights is None else vec[float](weights)
        terms: i64 = RATIO_TERMS if is_ratio else PLAIN_TERMS
        for row in range(len(places)):
            given = len(values) // len(places)
            for column in range(given):
                value = values[row * given + column]
                if math.isnan(value):
                    continue
                weight = weighed[row * given + column] if len(weighed) else 1.0
                at = (places[row] * self._in_a_row + column) * terms
                if not sums[at + 1]:
                    sums[at] = value
                if is_ratio:
                    _add_ratio(sums, at, weight, weight * (value - sums[at]))
                else:
                    _add_plain(sums, at, weight, value - sums[at])


def _add_plain(sums: vec[float], at: i64, weight: float, offset: float) -> None:
    sums[at + 1] += weight
    sums[at + 2] += weight * offset
    sums[at + 3] += weight * offset * offset


def _add_ratio(sums: vec[float], at: i64, w: float, s: float) -> None:
    """Count a replication whose `w` stays are `s` from the origin between them."""
    if w > 0:
        sums[at + 1] += 1
        sums[at + 2] += w
        sums[at + 3] += s
        sums[at + 4] += w * w
        sums[at + 5] += w * s
        sums[at + 6] += s * s
        sums[at + 7] += w * w * w
        sums[at + 8] += w * w * s
        sums[at + 9] += w * s * s
        sums[at + 10] += s * s * s


@final
class TimeByCount:
    """For each name and count, the sums of a run's time at that count, its square, and it times the run's length."""

    def __init__(self) -> None:
        self.sums = vec[vec[float]]()
        """For each name, those three for each count in turn."""

    def add(self, names: list[int], counts: list[int], times: Any, length: float) -> None:
        """Each name has so many `counts`, from 0 up, whose `times` lie end to end."""
        time = vec[float](times)
        done: i64 = 0
        for position, name in enumerate(names):
            size: i64 = counts[position]
            while name >= len(self.sums):
                self.sums = append(self.sums, floats(0, 0.0))
            while len(self.sums[name]) < 3 * size:
                self.sums[name] = append(self.sums[name], 0.0)
            sums = self.sums[name]
            for count in range(size):
                own = time[done + count]
                sums[3 * count] += own
                sums[3 * count + 1] += own * own
                sums[3 * count + 2] += own * length
            done += size
