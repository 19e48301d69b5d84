"""The pages of a `Sketch`, which describes them."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import append, extend, vec
from mypy_extensions import i16, i64

from simkit.analysis.loops.columns import floats, no_flags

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
        self._carried: dict[int, int] = {}
        """The stays of each bin that are too many for `_bins`."""
        self._cells: dict[int, int] = {}
        self._contents = vec[vec[i64]]()
        """For each of the `_cells`, its pages in order: the number of each within the cell, then 32 bits of place."""

    def add(self, bins: Any) -> None:
        """Count the `Bins` of one replication. Its keys for a cell are together and in order."""
        keys, tally = vec[i64](bins.key), vec[i64](bins.tally)
        low, high, slots = vec[float](bins.low), vec[float](bins.high), self._slots(keys)
        counts, terms, bits = self._bins, self.terms, self._bits
        start: i64 = 0
        while start < len(keys):
            cell, stop, total, before = keys[start] >> BIN_BITS, start, 0.0, 0.0
            while stop < len(keys) and keys[stop] >> BIN_BITS == cell:
                total += float(tally[stop])
                stop += 1
            for item in range(start, stop):
                slot, stays = slots[item], float(tally[item])
                count, first = tally[item] + int(counts[slot]), (slot >> bits) * TERMS
                if count > _MOST_IN_A_BIN:
                    self._carried[slot], count = self._carried.get(slot, 0) + count, 0
                counts[slot] = i16(count)
                terms[first + 3] = min(terms[first + 3], low[item]) if terms[first] else low[item]
                terms[first + 4] = max(terms[first + 4], high[item])
                terms[first] += stays
                terms[first + 1] += stays * (2 * before + stays)
                terms[first + 2] += stays * total
                before += stays
            start = stop

    def _slots(self, keys: vec[i64]) -> vec[i64]:
        """Where the bin of each key is among those of all pages, after making the pages that are new."""
        slots, bits, made = keys[:], self._bits, len(self.terms) // TERMS
        item: i64 = 0
        while item < len(keys):
            cell = keys[item] >> BIN_BITS
            own, at = self._position(cell), i64(0)
            pages = self._contents[own]
            while item < len(keys) and keys[item] >> BIN_BITS == cell:
                number = (keys[item] & ((1 << BIN_BITS) - 1)) >> bits
                while at < len(pages) and pages[at] >> 32 < number:
                    at += 1
                if at == len(pages) or pages[at] >> 32 != number:
                    pages, made = _inserted(pages, at, number << 32 | made), made + 1
                slots[item] = (pages[at] & _PLACE) << bits | keys[item] & ((1 << bits) - 1)
                item += 1
            self._contents[own] = pages
        self._bins = extend(self._bins, no_flags((made << bits) - len(self._bins)))
        self.terms = extend(self.terms, floats(made * TERMS - len(self.terms), 0.0))
        return slots

    def _position(self, cell: int) -> i64:
        position = self._cells.get(cell, -1)
        if position < 0:
            position = self._cells[cell] = len(self._cells)
            self._contents = append(self._contents, vec[i64]())
        return position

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


def _inserted(items: vec[i64], at: i64, item: i64) -> vec[i64]:
    items = append(items, item)
    for later in range(len(items) - 1, at, -1):
        items[later] = items[later - 1]
    items[at] = item
    return items
