"""A service goal, and whether one scenario meets it without being flattered."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simkit.analysis import Result
from simkit.analysis.table import TIMES
from simkit.errors import ModelError
from simkit.experiments.confidence import estimate
from simkit.experiments.sample import OVERALL, Sample, View

Overdue = dict[tuple[tuple[Any, ...], int], float]
"""By class and interval, the measure once those who are still waiting, and are already late, count too.

For `share_within`, what to multiply it by instead.
"""

TOO_CLOSE = "too close to call: more replications may settle it"

_PERCENTILES = {"min_time": 0, "p50_time": 50, "p90_time": 90, "p95_time": 95, "max_time": 100}
_UNSERVED_ALLOWED = {"p90_time": 0.10, "p95_time": 0.05}
"""Past this share who give up or are turned away, a percentile says nothing of service. Other times allow half."""


class Verdict(NamedTuple):
    """The estimate that is furthest from the goal, and why the goal is not met, if it is not."""

    mean: float
    low: float
    high: float
    n: int
    met: bool
    reason: str


@dataclass(frozen=True)
class Goal:
    """A bound on one measure of one row. The rest is as for the experiment."""

    of: str
    name: str
    measure: str
    bound: float
    at_most: bool
    level: float
    every: float | None
    by: tuple[str, ...]
    within: float | None
    when: str
    unit: str

    def __str__(self) -> str:
        subject = self.measure if self.of == "custom" else f"{self.measure} of {self.name}"
        scope = (" in every interval" if self.every else "") + (" for every class" if self._by_class else "")
        unit = f" {self.unit}" if self.of != "custom" and self.measure in (*TIMES, "oldest") else ""
        return f"{subject} at {'most' if self.at_most else 'least'} {self.bound:g}{unit}{scope}"

    @property
    def _late_after(self) -> float | None:
        """The length past which a stay counts against the goal. None for a goal that is not about being quick."""
        if self.of != "custom" and self.measure in TIMES and self.at_most:
            return self.bound
        return self.within if self.of != "custom" and self.measure == "share_within" and not self.at_most else None

    @property
    def _by_class(self) -> bool:
        return bool(self.by) and self._late_after is not None

    def overdue(self, result: Result) -> Overdue:
        """Times cover finished stays alone, so a queue that hardly moves would look quick. This sets that right."""
        if self._late_after is None:
            return {}
        whole = result.measure(self.of, self.every, None, self.within, self.when)
        if not whole["oldest"][whole.keys.index((self.name,)), -1] > self._late_after:
            return {}
        stays = result.stays(self.of, list(self.by) or None)
        stays = stays[stays["name"] == self.name]
        found = self._with_the_late(stays, (), whole.edges, result.end)
        if self.by:
            for labels, own in stays.groupby(list(stays.columns[-len(self.by) :]), dropna=False, sort=False):
                labels = tuple(None if pd.isna(label) is True else label for label in labels)
                found |= self._with_the_late(own, labels, whole.edges, result.end)
        return found

    def _with_the_late(self, stays: pd.DataFrame, labels: tuple[Any, ...], edges: np.ndarray, end: float) -> Overdue:
        entered, left, counted = (stays[column].to_numpy() for column in ("entered", "left", "counted"))
        finished = ~np.isnan(left)
        left = np.where(finished, left, end)
        times = left - entered
        late = ~finished & (times > self._late_after)
        interval = edges[:-1].searchsorted(left if self.when == "left" else entered, side="right") - 1
        interval[late] = interval[late].clip(min=0)
        found = {}
        for at in np.unique(interval[late]).tolist():
            if self.measure == "share_within":
                value = finished[(interval == at) & (finished | late)].mean()
            else:
                known = times[(interval == at) & (counted | late)]
                value = (
                    known.mean() if self.measure == "mean_time" else np.percentile(known, _PERCENTILES[self.measure])
                )
            found[labels, at] = float(value)
        return found

    def judge(self, sample: Sample, overdue: list[Overdue]) -> Verdict:
        """Whether the whole confidence interval meets the goal, in every interval and class."""
        classes, values = self._series(sample, self.measure)
        figures = estimate(values, self.level)
        if not figures.n.any():
            return Verdict(np.nan, np.nan, np.nan, 0, False, f"{self.measure} has no value in any replication")
        shortfall = self._shortfall(values)
        worst = np.unravel_index(np.nanargmax(shortfall), shortfall.shape)
        mean, low, high, n = (each[worst].item() for each in figures)
        if shortfall[worst] > 0:
            missed = mean > self.bound if self.at_most else mean < self.bound
            reason = "misses the goal" if missed else TOO_CLOSE
            reason += self._where(sample, classes, worst)
        else:
            reason = self._flattery(sample, classes, values, overdue)
        return Verdict(mean, low, high, n, not reason, reason)

    def unserved(self, sample: Sample) -> float:
        """The share of those who left that gave up or were turned away, where the goal's measure hides them."""
        if self._late_after is None or self.measure == "share_within":
            return 0.0
        left, reneged, lost = (np.nansum(self._series(sample, each)[1][:, 0]) for each in ("left", "reneged", "lost"))
        return float(max(reneged, lost) / left) if left else 0.0

    def _flattery(self, sample: Sample, classes: list[Any], values: np.ndarray, overdue: list[Overdue]) -> str:
        """Why a measure that seems to meet the goal cannot be trusted, if it cannot."""
        if self._late_after is None:
            missing = int(np.isnan(values[:, 0]).all(axis=1).sum())
            return f"{self.measure} has no value in {missing} of {len(values)} replications" if missing else ""
        honest = values.copy()
        for own, found in zip(honest, overdue, strict=True):
            for (labels, interval), value in found.items():
                if labels in classes:
                    cell = classes.index(labels), interval
                    own[cell] = np.fmax(own[cell], value) if self.at_most else np.nan_to_num(own[cell]) * value
        if self.when == "left":
            # Nobody left in the interval, though somebody had waited too long.
            oldest = self._series(sample, "oldest")[1]
            stalled = np.isnan(honest) & (oldest > self._late_after)
            honest[stalled] = oldest[stalled] if self.at_most else 0
        shortfall = self._shortfall(honest)
        worst = np.unravel_index(np.nanargmax(shortfall), shortfall.shape)
        if shortfall[worst] > 0:
            return "misses the goal once those still waiting are counted" + self._where(sample, classes, worst)
        if (unserved := self.unserved(sample)) > _UNSERVED_ALLOWED.get(self.measure, 0.5):
            return f"looks quick only because {unserved:.0%} give up or are turned away"
        return ""

    def _shortfall(self, values: np.ndarray) -> np.ndarray:
        """By how much the worse end of each confidence interval misses. A lone value stands for itself."""
        mean, low, high, _ = estimate(values, self.level)
        return np.fmax(high, mean) - self.bound if self.at_most else self.bound - np.fmin(low, mean)

    def _series(self, sample: Sample, measure: str) -> tuple[list[tuple[Any, ...]], np.ndarray]:
        """The classes, () for all together first, and values by replication, class and interval."""
        if self.of == "custom":
            return [()], sample.custom[measure][:, None, None]
        if (self.of, self.name) not in sample.panels[OVERALL].rows:
            raise ModelError(f"The model {sample.blueprint.name!r} has no {self.of} called {self.name!r}.")
        classes, values = [], []
        for split in (False, True) if self._by_class else (False,):
            panel = sample.panels[View(self.every is not None, split)]
            for at, row in enumerate(panel.rows):
                if row[:2] == (self.of, self.name):
                    classes.append(row[2:])
                    values.append(panel.values[:, at, :, panel.measures.index(measure)])
        return classes, np.stack(values, axis=1)

    def _where(self, sample: Sample, classes: list[Any], cell: tuple[Any, ...]) -> str:
        places = [f"{name}={label}" for name, label in zip(self.by, classes[cell[0]], strict=False)]
        if self.every is not None and self.of != "custom":
            start = sample.panels[View(timed=True, split=False)].edges[cell[1]]
            places.append(f"from {sample.blueprint.clock.describe(start)}")
        return f", {', '.join(places)}" if places else ""
