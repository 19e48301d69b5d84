"""Whether a scenario meets a goal: with its whole confidence interval, in every period and every class."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from simkit import wording
from simkit.analysis.measures import Description
from simkit.experiments.confidence import LEVEL, Estimate
from simkit.experiments.sample import PERCENTILES, Panel, Sample, View

MET, MISSED, TOO_CLOSE = "met", "missed", "too close"
CLOSE_CALL = "too close to call: more replications may settle it"
UNSERVED, LATE = "share_unserved", "late"
"""In the table of a goal on speed: the share who gave up or were turned away, and how many are late and still wait."""


def unserved_allowed(measure: str) -> float:
    """Past this share who give up or are turned away, a time says nothing of service."""
    return {"p90_time": 0.10, "p95_time": 0.05}.get(measure, 0.5)


class Target(NamedTuple):
    """A goal as plain data, with its lengths in the models' time unit."""

    text: str
    measure: Description
    bound: float
    at_most: bool
    every: float | str | None = None
    by: tuple[str, ...] = ()
    start: float | None = None

    def shortfall(self, value: Any) -> Any:
        """By how much a value misses the bound. It is 0 or less for one that meets it, rounding aside."""
        return (value - self.bound if self.at_most else self.bound - value) - 1e-9 * abs(self.bound)


class Verdict(NamedTuple):
    """How a scenario does against one goal, in the class and the period in which it does worst."""

    target: Target
    estimate: Estimate
    verdict: str
    where: str
    """Such as "for sales during 13:30-14:00". It is empty for a goal that has neither classes nor periods."""
    reason: str
    """Why the goal is not met, such as "misses the goal". It is empty if it is."""

    @property
    def figure(self) -> str:
        return wording.with_interval(*self.estimate[:3], self.target.measure)

    @property
    def failing(self) -> str:
        """The reason, and where it holds."""
        return self.reason + f" ({self.where})" * bool(self.reason and self.where)

    @property
    def remark(self) -> str:
        """A sentence, with a space before it, on a miss that the figure alone does not explain."""
        if self.verdict != MISSED or self.reason == "misses the goal":
            return ""
        if self.reason.startswith("misses"):
            return " That counts those who are still waiting at the end."
        return f" {wording.capital(self.reason)}." if "has no value" in self.reason else f" It {self.reason}."

    def told(self) -> str:
        """The goal and the figure, in a sentence or two."""
        text = wording.capital(self.target.text)
        if math.isfinite(self.estimate.mean):
            text += f", {'but' if self.verdict == MISSED else 'and'} is {self.figure}"
            text += f" at worst, {self.where}" * bool(self.where)
        return text + (f". That is {self.reason}." if self.verdict == TOO_CLOSE else f".{self.remark}")


class Cells(NamedTuple):
    """A goal's figures by class and period. The first class is everyone together."""

    classes: list[tuple[Any, ...]]
    edges: np.ndarray
    estimate: Estimate
    verdicts: np.ndarray
    """"met", "too close" or "missed". A cell that never had a value is met."""
    shortfall: np.ndarray
    """By how much the worse end of each interval misses the bound; NaN where there is no value."""
    unserved: np.ndarray
    late: np.ndarray


def subject_of(goal: int) -> str:
    """The subject of the views of the goal at this position."""
    return f"goal {goal}"


def cells(target: Target, sample: Sample, goal: int, level: float = LEVEL) -> Cells:
    """How a scenario does against the goal at position `goal`, in each class and period."""
    views = [View(target.every is not None, split, subject_of(goal)) for split in sorted({False, bool(target.by)})]
    panels = [sample.panels[view] for view in views]
    name = panels[0].measures[0]
    # The parts of a Cost follow its total, and are not judged.
    rows = [slice(None) if view.split else slice(1) for view in views]

    def stacked(measure: str) -> Estimate:
        parts = (
            [each[own] for each in panel.estimate(measure, level)] for panel, own in zip(panels, rows, strict=True)
        )
        return Estimate(*map(np.concatenate, zip(*parts, strict=True)))

    figures = stacked(name)
    unserved, late = (
        np.nan_to_num(stacked(each).mean) if each in panels[0].measures else np.zeros(figures.mean.shape)
        for each in (UNSERVED, LATE)
    )
    # A lone value stands for itself.
    ends = [target.shortfall(np.where(figures.n > 1, end, figures.mean)) for end in (figures.low, figures.high)]
    missed = (np.minimum(*ends) > 0) | (unserved > unserved_allowed(name))
    unsure = (np.maximum(*ends) > 0) | (len(sample.replications) == 1)
    classes = [row[2:] for panel, own in zip(panels, rows, strict=True) for row in panel.rows[own]]
    verdicts = np.select([missed, unsure], [MISSED, TOO_CLOSE], MET)
    return Cells(classes, panels[0].edges, figures, verdicts, np.maximum(*ends), unserved, late)


def judge(targets: Sequence[Target], sample: Sample, level: float = LEVEL) -> list[Verdict]:
    """How a scenario does against each of its experiment's goals."""
    return [_verdict(target, sample, goal, level) for goal, target in enumerate(targets)]


def worst(own: Iterable[Verdict]) -> Verdict:
    """The first goal that is missed, or else the first that is too close, or else the first."""
    return min(own, key=lambda each: (MISSED, TOO_CLOSE, MET).index(each.verdict))


def distance(own: Iterable[Verdict]) -> float:
    """How far a scenario is from the goals that it does not meet, as shares of their bounds added up."""
    unmet = [each for each in own if each.verdict != MET]
    gaps = [each.target.shortfall(each.estimate.mean) / (abs(each.target.bound) or 1) for each in unmet]
    return float(np.nan_to_num(gaps, nan=1e9).sum())


def _verdict(target: Target, sample: Sample, goal: int, level: float) -> Verdict:
    found = cells(target, sample, goal, level)
    verdict = next(each for each in (MISSED, TOO_CLOSE, MET) if (found.verdicts == each).any())
    badness = target.shortfall(found.estimate.mean) if verdict == MISSED else found.shortfall
    badness = np.where(found.verdicts == verdict, np.nan_to_num(badness, nan=-1e300), -math.inf)
    row, period = cell = np.unravel_index(np.argmax(badness), badness.shape)
    estimate, places, reason = Estimate(*(each[cell] for each in found.estimate)), [], ""
    if kind := wording.entity_type(found.classes[row], target.by):
        places.append(f"for {kind}")
    if target.every is not None:
        places.append(f"during {wording.period(found.edges[period], found.edges[period + 1], sample.blueprint)}")
    if verdict == MISSED and not target.shortfall(estimate.mean) > 0:
        reason = f"looks quick only because {found.unserved[cell]:.0%} give up or are turned away"
    elif verdict == MISSED:
        reason = "misses the goal" + " once those still waiting are counted" * bool(found.late[cell])
    elif lacking := _lacking(sample.panels[View(target.every is not None, False, subject_of(goal))], sample):
        return Verdict(target, estimate, MISSED, "", f"{target.measure.label} has no value in {lacking}")
    elif verdict == TOO_CLOSE:
        reason = CLOSE_CALL
    return Verdict(target, estimate, verdict, wording.spaced(" ".join(places)), reason)


def _lacking(panel: Panel, sample: Sample) -> str:
    """In which replications a figure has no value, if that matters. A run with no stays takes nothing from a pool."""
    name, had, runs = panel.measures[0], int(panel.spread.n[0, :, 0].max()), len(sample.replications)
    if had and (had == runs or name in (*panel.pooled, *PERCENTILES, "min_time", "max_time")):
        return ""
    return f"{runs - had} of {runs} replications" if had else "any replication"
