"""Percentiles of the stays of all replications, from histograms whose size does not depend on their number."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import run_ends, starts_run, view
from simkit.experiments.confidence import t_value
from simkit.experiments.loops.pages import BIN_BITS, TERMS, Pages

_DROPPED = 63 - BIN_BITS
_BIN = (1 << BIN_BITS) - 1


class Bins(NamedTuple):
    """Times counted by cell and bin. A key is a cell followed by the bits of a bin."""

    key: np.ndarray
    tally: np.ndarray
    low: np.ndarray
    high: np.ndarray
    """The shortest and the longest time under each key."""

    @classmethod
    def of(cls, cell: np.ndarray, time: np.ndarray) -> Bins:
        """The times of one replication, in order of key."""
        order = np.lexsort((time, cell))
        return cls.of_sorted(cell.take(order), time.take(order))

    @classmethod
    def of_sorted(cls, cell: np.ndarray, time: np.ndarray) -> Bins:
        """The same, of times that are in order of cell and then of length."""
        key = _key(cell, time)
        first = starts_run(key).nonzero()[0]
        last = run_ends(first, len(key))
        return cls(key.take(first), last + 1 - first, time.take(first), time.take(last))

    def moved(self, cell: np.ndarray) -> Bins:
        """The same under other cells, one for each key."""
        return self._replace(key=cell << BIN_BITS | self.key & _BIN)

    @property
    def cell(self) -> np.ndarray:
        return self.key >> BIN_BITS


def _key(cell: np.ndarray, time: np.ndarray) -> np.ndarray:
    return cell.astype(np.int64) << BIN_BITS | np.abs(time).view(np.int64) >> _DROPPED


class Sketch:
    """A histogram for each cell. Neighbouring bins share a page, which is made when it is first needed.

    A page keeps its shortest and longest time, so equal times come back exactly. It also keeps what its stays add to
    Σ Y² and Σ Y·N over the replications, where Y of a replication's N stays are in this page or an earlier one. Those
    give the variance between replications of the share of stays below any page, and so an interval for a percentile.
    """

    def __init__(self, page_bits: int) -> None:
        """A page has 2 ** `page_bits` bins."""
        self._bits, self._pages = page_bits, Pages(page_bits)

    def add(self, bins: Bins) -> None:
        """Count the `bins` of one replication. Its keys for a cell are together and in order."""
        self._pages.add(bins)

    def pages(self) -> Bins:
        """All that was counted, with each page as one bin."""
        keys, places = map(view, self._pages.in_order())
        stays, _, _, low, high = view(self._pages.terms).reshape(-1, TERMS).T.take(places, axis=1)
        return Bins(keys << self._bits, stays.astype(np.int64), low, high)

    def histograms(self, cells: np.ndarray) -> Histograms:
        """Those of some cells, to read from before any more is added."""
        return Histograms(self._bits, self._pages, cells)


class Histograms:
    """The histograms of some cells of a Sketch. Every argument and answer has an item for each of those cells."""

    def __init__(self, bits: int, pages: Pages, cells: np.ndarray) -> None:
        self._bits, self._pages, self._cells = bits, pages, cells
        self._keys, self._places = map(view, pages.in_order())
        self._first, self._end = self._keys.searchsorted([each << (BIN_BITS - bits) for each in (cells, cells + 1)])
        self._terms = view(pages.terms).reshape(-1, TERMS)
        self._sums = np.zeros((3, len(self._places) + 1))
        """The sums over all earlier pages."""
        for total, column in zip(self._sums, self._terms.T, strict=False):
            column[self._places].cumsum(out=total[1:])
        self.stays = self._before(self._end)[0]

    def percentile(self, share: np.ndarray | float) -> np.ndarray:
        """The time below which this share lies, interpolated as NumPy does. Every cell must have a stay."""
        rank = (self.stays - 1) * np.clip(share, 0, 1)
        below = np.floor(rank)
        shorter, longer = self._time(below), self._time(np.minimum(below + 1, self.stays - 1))
        return shorter + (longer - shorter) * (rank - below)

    def estimate(self, share: float, n: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A percentile of `n` replications, and its standard errors below and above by Woodruff's method.

        That takes the interval for the share of stays below the percentile, and turns its ends back into times.
        """
        page = self._page(np.floor((self.stays - 1) * share))
        all_squares = self._before(self._end)[1]
        observed = binomial = np.zeros(len(page))
        for edge in (page, page + 1):
            stays, squares, products = self._before(edge)
            below = stays / self.stays
            observed = observed + (squares - 2 * below * products + below**2 * all_squares).clip(0)
            binomial = binomial + below * (1 - below) * self.stays
        with np.errstate(invalid="ignore", divide="ignore"):
            # How much more the share varies between replications than it would if stays were independent.
            clustering = np.where(binomial > 0, observed / binomial * n / (n - 1), 1)
            clustering[clustering < 1e-6] = 0  # rounding, in a model without chance
            t = t_value(n)
            reach = np.nan_to_num(t * np.sqrt(clustering * share * (1 - share) / self.stays))
        middle = self.percentile(share)
        return middle, (middle - self.percentile(share - reach)) / t, (self.percentile(share + reach) - middle) / t

    def stays_below(self, time: np.ndarray) -> np.ndarray:
        """How many stays are shorter than `time`, with half of those in its own bin."""
        key = _key(self._cells, time)
        page = self._keys.searchsorted(key >> self._bits)
        own = self._keys.take(page, mode="clip") == key >> self._bits
        within = self._pages.stays_below(self._places.take(page, mode="clip"), key & ((1 << self._bits) - 1))
        return self._before(page)[0] + own * view(within)

    def _before(self, page: np.ndarray) -> np.ndarray:
        """The three sums over each cell's pages before this one."""
        return self._sums.take(page, axis=1) - self._sums.take(self._first, axis=1)

    def _page(self, rank: np.ndarray) -> np.ndarray:
        return self._sums[0].searchsorted(self._sums[0].take(self._first) + rank, side="right") - 1

    def _time(self, rank: np.ndarray) -> np.ndarray:
        """The time of the stay of this rank, from 0, taking the stays of a bin to be evenly spread."""
        page = self._page(rank)
        rank, place = rank - (self._sums[0].take(page) - self._sums[0].take(self._first)), self._places.take(page)
        slot, share = map(view, self._pages.find(place, rank))
        own_bin = (self._keys.take(page) << self._bits | slot) & _BIN
        stays, _, _, low, high = self._terms.take(place, axis=0).T
        start, stop = (((own_bin + step) << _DROPPED).view(float).clip(low, high) for step in (0, 1))
        return np.where(rank == 0, low, np.where(rank == stays - 1, high, start + (stop - start) * share.clip(0, 1)))
