"""The intervals that a table covers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from simkit.analysis.arrays import view
from simkit.analysis.history import History
from simkit.analysis.loops.cells import Intervals, cover_each
from simkit.errors import ModelError
from simkit.limits import limits


class Window:
    """Intervals [edge, next edge), from the warm-up to the end. The last includes its end."""

    def __init__(self, edges: np.ndarray, history: History, began: bool) -> None:
        """If the run ended before the window `began`, all that happened came before it."""
        edges.setflags(write=False)
        self.edges, self.count, self.began = edges, len(edges) - 1, began
        self.intervals = Intervals(edges, history.visits, began)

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
    weight = np.ones(len(keys)) if weight is None else weight
    spans = (np.ascontiguousarray(each, dtype=float) for each in (start, stop, weight, edges))
    return view(cover_each(keys, size, *spans)).reshape(size, len(edges) + 1)[:, 1:-1]
