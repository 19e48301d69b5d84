"""The intervals that a table covers."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.limits import limits
from simkit.log import Log


@dataclass(frozen=True)
class Window:
    """Intervals [edge, next edge), from the warm-up to the end. The last includes its end."""

    edges: np.ndarray
    rows: np.ndarray
    """For each edge, the first row of the log that counts as after it."""

    @classmethod
    def of(cls, blueprint: Blueprint, log: Log, every: Any, names: int) -> Window:
        """Intervals of length `every`, or a single one, for a table of so many names."""
        clock, end = blueprint.clock, log.end
        warmup = clock.snap(blueprint.warmup)
        start = min(warmup, end)
        if every is None:
            edges = np.array([start, end], dtype=float)
        else:
            step = clock.length(every)
            if step == 0:
                raise ModelError(f'every={every!r} is no length at all. Give one above 0, such as "30min".')
            count = (end - start) / step
            refuse_if_too_many((count - 1) * max(names, 1), f"every={every!r}", "Use a longer interval")
            inner = np.unique(clock.snap_all(start + step * np.arange(1, math.ceil(count))))
            inner = inner[(inner > start) & (inner < end - clock.resolution(end) / 2)]
            edges = np.concatenate(((start,), inner, (end,)))
        rows = log.time.searchsorted(edges)
        rows[0 if end < warmup else -1 :] = len(log.time)
        edges.flags.writeable = False
        return cls(edges, rows)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def lengths(self) -> np.ndarray:
        return self.edges[1:] - self.edges[:-1]

    def cells(self, keys: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A number for each key and interval. A key has two more: what came before, and what has yet to happen."""
        cells = keys * (len(self.edges) + 1)
        cells += self._interval_of_row.take(rows)
        return cells

    @cached_property
    def _interval_of_row(self) -> np.ndarray:
        """Looking a row up is several times quicker than searching for it."""
        bounds = np.concatenate(((0,), self.rows, (self.rows[-1] + 1,)))
        return np.arange(len(self) + 2, dtype=np.min_scalar_type(len(self) + 1)).repeat(bounds[1:] - bounds[:-1])

    def tally(self, cells: np.ndarray, keys: int) -> np.ndarray:
        """How often each of `cells` occurs, indexed [key, 1 + interval]."""
        width = len(self.edges) + 1
        return np.bincount(cells, minlength=keys * width).reshape(keys, width)


def refuse_if_too_many(rows: float, cause: str, mend: str) -> None:
    if rows > limits.rows:
        raise ModelError(
            f"{cause} makes a table of about {rows:.3g} rows or more, and the limit is {limits.rows:,}. "
            f"{mend}, or raise sk.limits.rows."
        )


def time_covered(
    keys: np.ndarray, size: int, start: np.ndarray, stop: np.ndarray, edges: np.ndarray, weight: Any = 1.0
) -> np.ndarray:
    """How much of each interval the spans of each key cover, each times its weight. Indexed [key, interval]."""
    count = len(edges) - 1
    start, stop = np.maximum(start, edges[0]), np.maximum(stop, edges[0])
    if count == 1 or not len(keys):
        return np.bincount(keys, (stop - start) * weight, size * count).astype(float, copy=False).reshape(size, count)
    first = edges[1:-1].searchsorted(start, side="right")
    boundary = edges[1:].take(first)
    covered = np.bincount(keys * count + first, (np.minimum(stop, boundary) - start) * weight, size * count)

    crossing = (stop > boundary).nonzero()[0]
    base, stop = keys.take(crossing) * count, stop.take(crossing)
    weight = np.broadcast_to(weight, keys.shape)[crossing]
    last = edges[1:-1].searchsorted(stop)
    covered += np.bincount(base + last, (stop - edges.take(last)) * weight, size * count)
    whole = np.bincount(base + first.take(crossing) + 1, weight, size * count)
    whole -= np.bincount(base + last, weight, size * count)
    return covered.reshape(size, count) + whole.cumsum().reshape(size, count) * (edges[1:] - edges[:-1])
