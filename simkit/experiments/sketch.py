"""Percentiles of the stays of all replications, from histograms whose size does not depend on their number."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from simkit.analysis.arrays import run_ends, starts_run
from simkit.experiments.confidence import t_value

BIN_BITS = 18
"""A time's bin is the top of its float: the exponent and 7 bits of the fraction. So a bin is at most 0.8% wide."""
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
        return cls(key.take(first), (last + 1 - first).astype(np.int32), time.take(first), time.take(last))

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
        self._bits = page_bits
        self._keys = np.empty(0, dtype=np.int64)
        self._places = np.empty(0, dtype=np.intp)
        """For each of the pages' keys, which are in order, where the page is."""
        self._bins = np.zeros((0, 1 << page_bits), dtype=np.uint16)
        """Widened when a page has more stays than this holds."""
        self._pages = np.zeros((0, 5))
        """Each page's stays, what they add to Σ Y² and Σ Y·N, and its shortest and longest time."""

    def add(self, bins: Bins, replication: np.ndarray | None = None) -> None:
        """Count the `bins` of one replication or of several. Each one's keys for a cell are together and in order."""
        if not len(bins.key):
            return
        page, new_run = (
            bins.key >> self._bits,
            starts_run(np.zeros(len(bins.key)) if replication is None else replication),
        )
        first = (starts_run(page) | new_run).nonzero()[0]
        last = run_ends(first, len(page))
        stays = np.add.reduceat(bins.tally, first, dtype=float)
        page = page.take(first)
        cells = (starts_run(page >> (BIN_BITS - self._bits)) | new_run.take(first)).nonzero()[0]
        sizes = run_ends(cells, len(page)) + 1 - cells
        up_to = stays.cumsum()
        up_to -= (up_to - stays).take(cells).repeat(sizes)
        total = np.add.reduceat(stays, cells).repeat(sizes)

        place = self._place(page)
        for column, term in zip(self._pages.T, (stays, stays * (2 * up_to - stays), stays * total), strict=False):
            np.add.at(column, place, term)
        np.minimum.at(self._pages[:, 3], place, bins.low.take(first))
        np.maximum.at(self._pages[:, 4], place, bins.high.take(last))
        most = np.min_scalar_type(int(self._pages[place, 0].max()))
        self._bins = self._bins.astype(np.promote_types(self._bins.dtype, most), copy=False)
        slot = place.repeat(last + 1 - first) << self._bits | bins.key & ((1 << self._bits) - 1)
        np.add.at(self._bins.reshape(-1), slot, bins.tally.astype(self._bins.dtype))

    def _place(self, pages: np.ndarray) -> np.ndarray:
        """Where each of these pages is, after making those that are new."""
        at = self._keys.searchsorted(pages)
        known = self._keys.take(at, mode="clip") == pages if len(self._keys) else np.zeros(len(pages), dtype=bool)
        if not known.all():
            new, before = np.sort(pages[~known]), len(self._keys)
            new = new[starts_run(new)]
            gaps = self._keys.searchsorted(new)
            self._keys = np.insert(self._keys, gaps, new)
            self._places = np.insert(self._places, gaps, np.arange(before, before + len(new)))
            for array in (self._bins, self._pages):
                array.resize((len(self._keys), array.shape[1]), refcheck=False)
            self._pages[before:, 3] = np.inf
            at += new.searchsorted(pages)
        return self._places.take(at)

    def pages(self) -> Bins:
        """All that was counted, with each page as one bin."""
        stays, _, _, low, high = self._pages.take(self._places, axis=0).T
        return Bins(self._keys << self._bits, stays, low, high)

    def histograms(self, cells: np.ndarray) -> Histograms:
        """Those of some cells, to read from."""
        shift = BIN_BITS - self._bits
        first, end = self._keys.searchsorted([cells << shift, (cells + 1) << shift])
        return Histograms(self._bits, self._keys, self._places, self._bins, self._pages, cells, first, end)


class Histograms:
    """The histograms of some cells of a Sketch. Every argument and answer has an item for each of those cells."""

    def __init__(
        self,
        bits: int,
        keys: np.ndarray,
        places: np.ndarray,
        bins: np.ndarray,
        pages: np.ndarray,
        cells: np.ndarray,
        first: np.ndarray,
        end: np.ndarray,
    ) -> None:
        self._bits, self._keys, self._places, self._bins = bits, keys, places, bins
        self._cells, self._first, self._end = cells, first, end
        self._low, self._high = pages[:, 3], pages[:, 4]
        self._sums = np.zeros((3, len(places) + 1))
        for total, column in zip(self._sums, pages.T, strict=False):
            column[places].cumsum(out=total[1:])
        """The sums over all earlier pages."""
        self.stays = self._before(end)[0]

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
        bins = self._bins.take(self._places.take(page, mode="clip"), axis=0)
        shares = (np.sign((key & ((1 << self._bits) - 1))[:, None] - np.arange(bins.shape[1])) + 1) / 2
        return self._before(page)[0] + own * (bins * shares).sum(axis=1)

    def _before(self, page: np.ndarray) -> np.ndarray:
        """The three sums over each cell's pages before this one."""
        return self._sums.take(page, axis=1) - self._sums.take(self._first, axis=1)

    def _page(self, rank: np.ndarray) -> np.ndarray:
        return self._sums[0].searchsorted(self._sums[0].take(self._first) + rank, side="right") - 1

    def _time(self, rank: np.ndarray) -> np.ndarray:
        """The time of the stay of this rank, from 0, taking the stays of a bin to be evenly spread."""
        page = self._page(rank)
        rank = rank - self._before(page)[0]
        bins = self._bins.take(self._places.take(page), axis=0)
        up_to = bins.cumsum(axis=1, dtype=float)
        slot = (up_to <= rank[:, None]).sum(axis=1).clip(max=bins.shape[1] - 1)
        cells = np.arange(len(page))
        stays = bins[cells, slot].clip(1)
        own_bin = (self._keys.take(page) << self._bits | slot) & _BIN
        low, high = self._low[self._places.take(page)], self._high[self._places.take(page)]
        start, stop = (((own_bin + step) << _DROPPED).view(float).clip(low, high) for step in (0, 1))
        time = start + (stop - start) * ((rank - up_to[cells, slot] + stays + 0.5) / stays).clip(0, 1)
        return np.where(rank == 0, low, np.where(rank == up_to[:, -1] - 1, high, time))
