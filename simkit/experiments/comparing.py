"""Paired differences between scenarios, and whether they can be believed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simkit.analysis.measures import TIMES, base_measure
from simkit.experiments.confidence import LEVEL, Estimate, Spread, skewed_errors, spread
from simkit.experiments.sample import PERCENTILES, Row, Sample, View, measure_view

MANY_UNFINISHED = 0.05
"""Where a greater share of the stays has not ended, the times of those that have say too little."""
UNFINISHED = "Too many unfinished to tell"
_OF_ENDED_STAYS = ("share_within", "share_delayed")


@dataclass(frozen=True)
class Figure:
    """One measure over the whole run, for one row or several, with what it takes to compare it between scenarios."""

    spread: Spread
    replications: np.ndarray
    values: np.ndarray
    """Each replication's own figure."""
    limits: tuple[float, float] = (-math.inf, math.inf)
    weights: np.ndarray | None = None
    """For a figure that is pooled over stays, how many each replication had."""
    pulls: np.ndarray | None = None
    """For a pooled percentile, how far each batch of replications pulls it."""
    so_far: np.ndarray | float = math.nan
    """For a time, what it would be if unfinished stays counted at their time so far; NaN if that is not known."""
    unfinished: np.ndarray | float = 0.0
    """For a time or a share of stays, the share of the stays that had not ended."""

    @classmethod
    def of_values(cls, replications: np.ndarray, values: np.ndarray) -> Figure:
        """The mean of a figure that each replication has."""
        return cls(spread(values), replications, values)

    def estimate(self, level: float = LEVEL) -> Estimate:
        return self.spread.estimate(level, *self.limits)

    def minus(self, base: Figure) -> Spread:
        """The difference from `base`, over the replications that both have."""
        _, ours, theirs = np.intersect1d(self.replications, base.replications, return_indices=True)
        if self.weights is None or base.weights is None:
            return spread(self.values[ours] - base.values[theirs])
        weights = np.nan_to_num([self.weights[ours], base.weights[theirs]])
        n = (weights > 0).sum(axis=1).min(axis=0)
        if self.pulls is not None and base.pulls is not None:
            error = np.linalg.norm(self.pulls.astype(float) - base.pulls, axis=0)
            mean = self.spread.mean - base.spread.mean
            return Spread(np.where(n > 0, mean, np.nan), error, error, n)
        (after, pull), (before, base_pull) = map(_pooled, (self.values[ours], base.values[theirs]), weights)
        pull = pull - base_pull
        return Spread(after - before, *skewed_errors((pull**2).sum(axis=0), (pull**3).sum(axis=0), n), n)

    def verdict(self, base: Figure, level: float = LEVEL) -> np.ndarray:
        """What can be said of the difference from `base`, in a few words."""
        mean, low, high, _ = self.minus(base).estimate(level)
        noise = 1e-9 * np.fmax(np.abs(self.spread.mean), np.abs(base.spread.mean))
        shift = np.nan_to_num((self.so_far - self.spread.mean) - (base.so_far - base.spread.mean))
        plain, so_far = ((low + each > noise).astype(int) - (high + each < -noise) for each in (0, shift))
        same = (low == 0) & (high == 0) & (shift == 0) & (self.unfinished == base.unfinished)
        cases = {
            "No difference": same,
            "One run cannot tell": np.isnan(low) & ~np.isnan(mean),
            UNFINISHED: (np.maximum(self.unfinished, base.unfinished) > MANY_UNFINISHED) | (plain != so_far),
            "Not comparable": np.isnan(mean),
            "Clearly higher": plain > 0,
            "Clearly lower": plain < 0,
        }
        return np.select(list(cases.values()), list(cases), "Not clear")


def _pooled(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean along the first axis, and how far each replication pulls it."""
    origin = np.fmax.reduce(values, axis=0, initial=np.nan)
    with np.errstate(invalid="ignore", divide="ignore"):
        shares, offsets = weights / weights.sum(axis=0), np.nan_to_num(values - origin)
    shift = (shares * offsets).sum(axis=0)
    return origin + shift, shares * (offsets - shift)


def figures(sample: Sample, view: View, rows: Sequence[Row] | Row) -> dict[str, Figure]:
    """Each measure of an overall table, for a list of rows or for one. A row that the table lacks has no values."""
    panel, listed = sample.panels[view], isinstance(rows, list)
    wanted: list[Row] = rows if listed else [rows]  # type: ignore[assignment, list-item]
    runs = sample.runs(view, wanted)
    places: Any = np.array([panel.position.get(row, -1) for row in wanted], dtype=np.intp)
    runs, places = (runs, places) if listed else (runs[:, 0], places[0])
    columns = np.moveaxis(runs, -1, 0)
    own = dict(zip(panel.measures, columns, strict=False))
    weights = dict(zip(panel.pooled, columns[len(panel.measures) :], strict=True))
    if panel.unfinished is not None:
        unfinished = np.where(places < 0, 0, panel.unfinished[places])
    elif "left" in own and "remaining" in own:
        left, remaining = (np.nansum(own[each], axis=0) for each in ("left", "remaining"))
        unfinished = remaining / np.maximum(left + remaining, 1)
    else:
        unfinished = np.zeros(())

    found = {}
    for at, (measure, values) in enumerate(own.items()):
        pooled = zip(panel.spread.at(places, 0, at), (np.nan, np.nan, np.nan, 0), strict=True)
        is_percentile = measure in PERCENTILES and panel.pulls is not None
        found[measure] = Figure(
            Spread(*(np.where(places < 0, missing, each) for each, missing in pooled)),
            sample.replications,
            values,
            panel.limits(measure),
            weights.get("mean_time" if is_percentile else measure),
            panel.pulls[:, places, list(PERCENTILES).index(measure)] if is_percentile else None,  # type: ignore[index]
            math.nan if panel.so_far is None else panel.so_far[places, at],
            unfinished if measure in TIMES or base_measure(measure) in _OF_ENDED_STAYS else 0.0,
        )
    return found


def own_figure(sample: Sample, name: str) -> Figure:
    """One of the user's own measures."""
    view = measure_view(name)
    return next(iter(figures(sample, view, sample.panels[view].rows[0]).values()))
