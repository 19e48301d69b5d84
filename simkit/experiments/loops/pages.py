"""The pages of a `Sketch`, which describes them."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i16, i64

from simkit.analysis.loops.columns import no_flags

BIN_BITS: Final = 18
"""A time's bin is the top of its float: the exponent and 7 bits of the fraction. So a bin is at most 0.8% wide."""
TERMS: Final = 5
_MOST_IN_A_BIN: Final = 0x7FFF
_PLACE: Final = 0xFFFF_FFFF


@final
class Pages:
    """Each has 2 ** `bits` bins. Its place is its position among them all, in the order in which they were made."""

    def __init__(self, bits: i64) -> None:
        self._bits = bits
        self.terms = vec[float]()
        """For each page in turn, its stays, what they add to Σ Y² and Σ Y·N, and its shortest and longest time."""
        self._bins = vec[i16]()
        self._blank = no_flags(1 << bits)
        self._carried: dict[int, int] = {}
        """The stays of each bin that are too many for `_bins`."""
        self._cells: dict[int, int] = {}
        self._contents = vec[vec[i64]]()
        """For each of the `_cells`, its pages in order: the number of each within the cell, then 32 bits of place."""

    def add(self, bins: Any) -> None:
        """Count the `Bins` of one replication. Its keys for a cell are together and in order."""
        keys, tally = vec[i64](bins.key), vec[i64](bins.tally)
        low, high = vec[float](bins.low), vec[float](bins.high)
        start: i64 = 0
        while start < len(keys):
            cell, stop = keys[start] >> BIN_BITS, start
            total: i64 = 0
            while stop < len(keys) and keys[stop] >> BIN_BITS == cell:
                total += tally[stop]
                stop += 1
            own, at, before = self._position(cell), i64(0), 0.0
            for item in range(start, stop):
                at = self._seek(own, at, (keys[item] & ((1 << BIN_BITS) - 1)) >> self._bits)
                place, stays = self._contents[own][at] & _PLACE, float(tally[item])
                self._count(place << self._bits | keys[item] & ((1 << self._bits) - 1), tally[item])
                terms, first = self.terms, place * TERMS
                terms[first] += stays
                terms[first + 1] += stays * (2 * before + stays)
                terms[first + 2] += stays * float(total)
                terms[first + 3], terms[first + 4] = min(terms[first + 3], low[item]), max(terms[first + 4], high[item])
                before += stays
            start = stop

    def _position(self, cell: int) -> i64:
        position = self._cells.get(cell, -1)
        if position < 0:
            position = self._cells[cell] = len(self._cells)
            self._contents = append(self._contents, vec[i64]())
        return position

    def _seek(self, own: i64, at: i64, number: i64) -> i64:
        """Where the page with this number is among a cell's, which is not before `at`. It is made if it is new."""
        pages = self._contents[own]
        while at < len(pages) and pages[at] >> 32 < number:
            at += 1
        if at == len(pages) or pages[at] >> 32 != number:
            self._contents[own] = pages = append(pages, 0)
            for later in range(len(pages) - 1, at, -1):
                pages[later] = pages[later - 1]
            pages[at] = number << 32 | len(self.terms) // TERMS
            self.terms = extend(self.terms, vec[float]([0.0, 0.0, 0.0, math.inf, 0.0]))
            self._bins = extend(self._bins, self._blank)
        return at

    def _count(self, slot: i64, stays: i64) -> None:
        stays += int(self._bins[slot])
        if stays > _MOST_IN_A_BIN:
            self._carried[slot] = self._carried.get(slot, 0) + stays
            stays = 0
        self._bins[slot] = i16(stays)

    def _stays(self, place: i64, slot: i64) -> float:
        stays: i64 = int(self._bins[place << self._bits | slot])
        if self.terms[place * TERMS] > _MOST_IN_A_BIN:
            stays += self._carried.get(place << self._bits | slot, 0)
        return float(stays)

    def in_order(self) -> tuple[vec[i64], vec[i64]]:
        """The key of every page, which is that of its bins without their last `bits`, and its place."""
        keys, places = vec[i64](capacity=len(self.terms) // TERMS), vec[i64](capacity=len(self.terms) // TERMS)
        for cell in sorted(self._cells):
            first = i64(cell) << (BIN_BITS - self._bits)
            for page in self._contents[self._cells[cell]]:
                keys, places = append(keys, first | page >> 32), append(places, page & _PLACE)
        return keys, places

    def find(self, places: Any, ranks: Any) -> tuple[vec[i64], vec[float]]:
        """The bin of each page that has its stay of this rank, from 0, and the share of the bin that is before it."""
        place, rank = vec[i64](places), vec[float](ranks)
        slots = vec[i64](capacity=len(place))
        for item in range(len(place)):
            slot, rest, stays = i64(0), rank[item], self._stays(place[item], 0)
            while stays <= rest and slot + 1 < 1 << self._bits:
                slot, rest = slot + 1, rest - stays
                stays = self._stays(place[item], slot)
            slots, rank[item] = append(slots, slot), (rest + 0.5) / max(stays, 1.0)
        return slots, rank

    def stays_below(self, places: Any, slots: Any) -> vec[float]:
        """How many stays of each page are before one of its bins, with half of those in it."""
        place, slot, found = vec[i64](places), vec[i64](slots), vec[float]()
        for item in range(len(place)):
            stays = self._stays(place[item], slot[item]) / 2
            for earlier in range(slot[item]):
                stays += self._stays(place[item], earlier)
            found = append(found, stays)
        return found
