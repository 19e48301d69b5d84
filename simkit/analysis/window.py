"""The intervals that a table covers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from simkit.analysis.history import History
from simkit.errors import ModelError
from simkit.limits import limits


class Window:
    """Intervals [edge, next edge), from the warm-up to the end. The last includes its end.

    Each key has a row of `width` cells: what came before, then each interval, then what has yet to happen.
    """

    def __init__(self, edges: np.ndarray, history: History, began: bool) -> None:
        """If the run ended before the window `began`, all that happened came before it."""
        log, self.began = history.log, began
        edges.setflags(write=False)
        self.edges, self.count, self.width = edges, len(edges) - 1, len(edges) + 1
        self.is_empty = edges.item(0) == log.end
        self.lengths = np.nan if self.is_empty else edges[1:] - edges[:-1]
        """To divide by, so NaN for an interval of no length."""
        times = np.empty(self.width + 1)
        times[0], times[1:-1], times[-1] = 0, edges, log.end
        self.times = times[:-1]
        """When each cell of a row begins."""
        never = len(log.time)
        bounds = log.time.searchsorted(times)
        bounds[1] = max(bounds[1], history.opening)
        bounds[-2 if began else 1 :] = never
        bounds[-1] = never + 1
        self.rows = bounds[:-1]
        """The first row of the log in each cell."""
        # Looking a row up is several times quicker than searching for it.
        self._cell_of_row = np.arange(self.width, dtype=np.min_scalar_type(self.width)).repeat(bounds[1:] - self.rows)

    @classmethod
    def of(cls, history: History, every: Any, names: int) -> Window:
        """Intervals of length `every`, calendar months, or a single interval, for a table of so many names."""
        clock, end = history.blueprint.clock, history.log.end
        warmup = clock.snap(history.blueprint.warmup)
        start = min(warmup, end)
        if every is None:
            return cls(np.array([start, end], dtype=float), history, end >= warmup)
        if isinstance(every, np.ndarray):  # the rising edges themselves
            inner = every
        elif isinstance(every, str) and every == "month":
            inner = clock.month_starts(end)
            refuse_if_too_many(len(inner) * names, f"every={every!r}", "Use a longer interval")
        else:
            step = clock.length(every)
            if step == 0:
                raise ModelError(f'every={every!r} is no length at all. Give one above 0, such as "30min".')
            count = (end - start) / step
            refuse_if_too_many((count - 1) * max(names, 1), f"every={every!r}", "Use a longer interval")
            inner = np.unique(clock.snap_all(start + step * np.arange(1, math.ceil(count))))
        inner = inner[(inner > start) & (inner < end - clock.resolution(end) / 2)]
        return cls(np.concatenate(((start,), inner, (end,))), history, end >= warmup)

    def cells(self, key: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The cell of each key and row of the log."""
        cells = key * self.width
        cells += self.columns(rows)
        return cells

    def columns(self, rows: np.ndarray) -> np.ndarray:
        """Which of a key's cells each row of the log is in."""
        return self._cell_of_row.take(rows)

    def tally(self, cells: np.ndarray, keys: int) -> np.ndarray:
        """How often each of `cells` occurs, indexed [key, interval]."""
        return self.inside(np.bincount(cells, minlength=keys * self.width))

    def inside(self, by_cell: np.ndarray) -> np.ndarray:
        """From a figure for each cell, those of the intervals, indexed [key, interval]."""
        return by_cell.reshape(-1, self.width)[:, 1:-1]


def refuse_if_too_many(rows: float, cause: str, mend: str) -> None:
    if rows > limits.rows:
        raise ModelError(
            f"{cause} makes a table of about {rows:.3g} rows or more, and the limit is {limits.rows:,}. "
            f"{mend}, or raise sk.limits.rows."
        )


def time_covered(
    keys: np.ndarray,
    size: int,
    start: np.ndarray,
    stop: np.ndarray,
    edges: np.ndarray,
    weight: np.ndarray | None = None,
) -> np.ndarray:
    """How much of each interval the spans of each key cover, each times any weight. Indexed [key, interval]."""
    count = len(edges) - 1
    if not len(keys):
        return np.zeros((size, count))

    def weighed(lengths: np.ndarray) -> np.ndarray:
        return lengths if weight is None else lengths * weight

    if opening := edges.item(0):
        start, stop = np.maximum(start, opening), np.maximum(stop, opening)
    if count == 1:
        return np.bincount(keys, weighed(stop - start), size)[:, None]
    first = edges[1:-1].searchsorted(start, side="right")
    boundary = edges[1:].take(first)
    covered = np.bincount(keys * count + first, weighed(np.minimum(stop, boundary) - start), size * count)

    crossing = (stop > boundary).nonzero()[0]
    base, stop = keys.take(crossing) * count, stop.take(crossing)
    weight = None if weight is None else weight.take(crossing)
    last = edges[1:-1].searchsorted(stop)
    covered += np.bincount(base + last, weighed(stop - edges.take(last)), size * count)
    whole = np.bincount(base + first.take(crossing) + 1, weight, size * count)
    whole -= np.bincount(base + last, weight, size * count)
    return covered.reshape(size, count) + whole.cumsum().reshape(size, count) * (edges[1:] - edges[:-1])
