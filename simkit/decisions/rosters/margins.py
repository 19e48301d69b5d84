"""By how much a roster meets its goals in each period and class, on a scale that is nearly straight in the staff."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit

from simkit.experiments.confidence import t_value
from simkit.experiments.goal import Goal
from simkit.experiments.judging import Target, cells, unserved_allowed
from simkit.experiments.sample import Sample


class Cell(NamedTuple):
    """One thing that a goal asks: its own bound, or that not too many go `unserved`, in one period and class."""

    goal: int
    labels: tuple[Any, ...]
    start: float
    unserved: bool


class Margin(NamedTuple):
    """A cell is met where its `mean` is 0 or more. It can be no more than `most`."""

    mean: float
    deviation: float
    """The standard deviation from run to run."""
    most: float


Margins = dict[Cell, Margin]


def margins_of(sample: Sample, goals: Sequence[Goal], targets: Sequence[Target]) -> Margins:
    """The margin of each cell that has a value."""
    margins: Margins = {}
    for goal, target in enumerate(targets):
        found = cells(target, sample, goal)
        mean, low, high, n = found.estimate
        error = np.nan_to_num(np.abs((high if target.at_most else low) - mean) / t_value(n))
        figures = [(target, mean, error * math.sqrt(len(sample.replications)))]
        if found.unserved.any():
            allowed = unserved_allowed(goals[goal].measure.measure)
            share = target._replace(measure=target.measure._replace(kind="share", unit="%"), bound=allowed)
            figures.append((share, found.unserved, np.zeros(mean.shape)))
        for unserved, (aim, values, deviation) in enumerate(figures):
            own, step = _margin(aim, values), 1e-6 * (abs(aim.bound) or 1)
            slope = np.abs(_margin(aim, values + step) - _margin(aim, values - step)) / (2 * step)
            best = (-math.inf if _is_open(aim) else 0) if aim.at_most else 1 if aim.measure.unit == "%" else math.inf
            most = float(_margin(aim, np.array(best)))
            for row, period in np.argwhere(~np.isnan(values)).tolist():
                cell = Cell(goal, found.classes[row], found.edges.item(period), bool(unserved))
                margins[cell] = Margin(own[row, period], (slope * deviation)[row, period], most)
    return margins


def _is_open(target: Target) -> bool:
    """Whether the figure is the user's own, and may be any number."""
    return target.measure.kind in ("own", "cost")


def _margin(target: Target, values: np.ndarray) -> np.ndarray:
    """Each further server cuts the odds of a wait, and its length, by about the same factor. So these take logs."""
    bound = target.bound

    def scaled(value: Any) -> Any:
        if target.measure.kind == "share":
            floor = max(min(bound, 1 - bound) / 20, 1e-3)
            return logit(floor + (1 - 2 * floor) * value)
        return value / (abs(bound) or 1) if _is_open(target) or bound <= 0 else np.log(value + bound / 20)

    return np.round((scaled(values) - scaled(bound)) * (-1 if target.at_most else 1), 12)
