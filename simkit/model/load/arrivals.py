"""How fast entities come from each source, period by period."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock import Clock
from simkit.components import Arrivals, Component
from simkit.model.load.subjects import alike, blocks_at, schedules_in
from simkit.values import Schedule
from simkit.values.reading import Drawn, Guesses, Reader, is_known

MOST_LABELS = 200
"""A log's column with more values than this is not followed label by label."""


@dataclass(frozen=True)
class Stream:
    """Entities that start alike. Where there is a `doubt`, their `rates` are not known."""

    source: Component
    attributes: dict[str, Any]
    rates: np.ndarray
    doubt: str = ""


def streams_of(source: Arrivals, clock: Clock, edges: np.ndarray, labels: set[str], used: set[str]) -> list[Stream]:
    """`edges` start at 0. `labels` are the attributes that sort entities, and `used` all that matter."""
    ones = np.ones(len(edges) - 1)
    if source.on_demand:
        return [Stream(source, {}, ones, f"{source.name!r} come on demand")]
    try:
        sizes = _means(source.at_once, f"at_once of {source.name!r}", clock, edges)
        if source.times is not None:
            return list(_logged(source, clock, edges, sizes, labels, used))
        rates = _rates(source, clock, edges) * sizes
    except _Unknown as doubt:
        return [Stream(source, {}, ones, str(doubt))]
    if source.limit is not None:
        so_far = np.minimum(np.cumsum(rates * np.diff(edges)), source.limit)
        rates = np.diff(so_far, prepend=0) / np.diff(edges)
    return [Stream(source, {}, rates)]


def limit_reached(source: Arrivals, clock: Clock, edges: np.ndarray) -> list[float]:
    """When arrivals can be expected to stop at their `limit`, if they do."""
    if not source.limit or source.on_demand or source.times is not None:
        return []
    try:
        rates = _rates(source, clock, edges) * _means(source.at_once, "", clock, edges)
    except _Unknown:
        return []
    so_far = np.cumsum(rates * np.diff(edges))
    last = np.searchsorted(so_far, source.limit)
    return [clock.snap(edges[last + 1] - (so_far[last] - source.limit) / rates[last])] if last < len(rates) else []


class _Unknown(Exception):
    """Why a rate is not known."""


def _rates(source: Arrivals, clock: Clock, edges: np.ndarray) -> np.ndarray:
    if source.gap is not None:
        if not (gaps := _means(source.gap, f"the gap of {source.name!r}", clock, edges)).all():
            raise _Unknown(f"{source.name!r} come with no gap")
        return 1 / gaps
    schedule = source.counts or source.rate
    if not isinstance(schedule, Schedule):
        return np.full(len(edges) - 1, source.rate / source.period(clock))
    blocks, lengths, values = blocks_at(schedule, clock, edges[:-1])
    if math.isinf(lengths[-1]):  # the last count is spread up to the end of the run
        lengths[-1] = edges[-1] - edges[np.searchsorted(blocks, len(values) - 1)]
    return (np.array(values, float) / (lengths if source.counts else source.period(clock)))[blocks]


def _means(value: Any, what: str, clock: Clock, edges: np.ndarray) -> np.ndarray:
    means = np.empty(len(edges) - 1)
    for periods in alike(schedules_in([value]), clock, edges[:-1]):
        reader = Reader(clock, edges[periods[0]], Guesses(None, None))
        means[periods] = reader.mean(value, what)
        if reader.doubts:
            raise _Unknown(reader.doubts[0])
    return means


def _logged(
    source: Arrivals, clock: Clock, edges: np.ndarray, sizes: np.ndarray, labels: set[str], used: set[str]
) -> Iterator[Stream]:
    moments = source.moments(clock)
    order = np.argsort(moments, kind="stable")
    order = order[moments[order] < edges[-1]]
    periods = np.searchsorted(edges, moments[order], "right") - 1
    entities = sizes[periods]
    if source.limit is not None:
        entities = np.diff(np.minimum(entities.cumsum(), source.limit), prepend=0)
    columns = [name for name in source.columns() if name in used]
    log = source.times.iloc[order].reset_index(drop=True) if columns else pd.DataFrame(index=range(len(order)))
    sorting = [name for name in columns if name in labels and _has_few_labels(log[name])]
    numbers = {
        name: each for name in columns if name not in sorting and (each := _numbers(log[name], clock)) is not None
    }

    def rates(rows: Any, weights: np.ndarray) -> np.ndarray:
        return np.bincount(periods[rows], (entities * weights)[rows], len(sizes)) / np.diff(edges)

    for rows in log.groupby(sorting, dropna=False).indices.values() if sorting else [np.arange(len(log))]:
        known = {name: log[name].iloc[rows[0]] for name in sorting} | dict.fromkeys(numbers, Drawn(0.0))
        # Work is linear in a recorded time. So a row that says 3 is three entities that say 1, less two that say 0.
        yield Stream(source, known, rates(rows, 1 - sum(numbers.values(), np.zeros(len(log)))))
        for name, values in numbers.items():
            yield Stream(source, known | {name: Drawn(1.0)}, rates(rows, values))


def _has_few_labels(column: pd.Series) -> bool:
    return (column.dtype != object or all(map(is_known, column))) and column.nunique() <= MOST_LABELS


def _numbers(column: pd.Series, clock: Clock) -> np.ndarray | None:
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds() / clock.seconds
    return column.to_numpy(float) if pd.api.types.is_numeric_dtype(column) and column.notna().all() else None
