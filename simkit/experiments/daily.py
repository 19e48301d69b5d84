"""A run of several days, folded into the hours of one day."""

from __future__ import annotations

import numpy as np

from simkit.analysis import Result
from simkit.blueprint import Blueprint
from simkit.clock import Clock
from simkit.experiments.sample import View

BY_HOUR = View(timed=True, split=False, subject="daily")
"""The table by hour of the day, whose edges are times since midnight."""
HOURS = 24
MEASURES = ("mean_count", "mean_time", "utilization", "blocked", "reserved", "down", "maintenance", "no_staff")

_MOST_CELLS = 50_000
"""Of hours times components, in the table that is folded."""


def has_days(blueprint: Blueprint, names: int) -> bool:
    """Whether a model has a clock, and is measured for two days or more, but not for too many to go hour by hour."""
    hours = (blueprint.duration - blueprint.warmup) * blueprint.clock.seconds / 3600
    return blueprint.clock.has_start and 2 * HOURS <= hours <= _MOST_CELLS / names and blueprint.clock.seconds <= 86400


def by_hour_of_day(result: Result, omit: frozenset[str]) -> tuple[list[tuple[str, str]], np.ndarray, np.ndarray]:
    """The rows; their MEASURES, by row, hour and measure; and how many stays began in each hour and have ended."""
    clock, duration = result.blueprint.clock, result.blueprint.duration
    hour = 3600 / clock.seconds
    first = _since_midnight(clock, np.zeros(1))[0] % 1
    edges = clock.snap_all(np.append(np.arange(1 - first, duration / hour - 1e-6) * hour, duration))
    tables = result.measure_each(("component", "family", "resource"), edges, when="entered", omit=omit)
    edges = tables["component"].edges
    middles = (edges[:-1] + edges[1:]) / 2
    fold = (_since_midnight(clock, middles)[:, None] // 1 == np.arange(HOURS)) & (middles < duration)[:, None]
    values, stays = [], []
    for table in tables.values():
        lengths = np.broadcast_to(np.diff(edges), table["mean_count"].shape)
        columns = []
        for measure in MEASURES:
            weights = np.where(np.isnan(table[measure]), 0, table.denominators.get(measure, lengths))
            whole = weights @ fold
            columns.append(np.nan_to_num(table[measure] * weights) @ fold / np.where(whole > 0, whole, np.nan))
            stays += [whole] * (measure == "mean_time")
        values.append(np.stack(columns, axis=2))
    rows = [(of, name) for of, table in tables.items() for (name,) in table.keys]
    return rows, np.concatenate(values), np.concatenate(stays)


def _since_midnight(clock: Clock, times: np.ndarray) -> np.ndarray:
    """The time of day, in hours."""
    midnight = clock.wall(clock.snap_all([clock.moment("00:00")]))[0]
    return ((clock.wall(times) - midnight) * clock.seconds / 3600).round(9) % HOURS
