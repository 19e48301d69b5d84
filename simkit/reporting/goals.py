"""Goals, and how a scenario stands against them, in plain words and by the clock."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from simkit.blueprint import Blueprint
from simkit.experiments.confidence import LEVEL, Estimate
from simkit.experiments.judging import MET, MISSED, TOO_CLOSE, Target, cells, judge
from simkit.experiments.sample import Sample
from simkit.reporting import wording


class Standing(NamedTuple):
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


def in_words(target: Target, blueprint: Blueprint) -> Target:
    """The goal with a text such as "mean time in Line must be at most 2 min in every hour from 10:00"."""
    clock, bound = blueprint.clock, target.bound
    measure = wording.described(target.measure, clock)
    if measure.kind == "time":
        amount = wording.length(bound, clock) if bound > 0 else "0"
    elif measure.unit == "%":
        amount = f"{100 * bound:g}%"
    else:
        amount = wording.Notation(1, measure.unit, len(f"{bound:.6f}".rstrip("0").partition(".")[2])).full(bound)
    text = f"{measure.label} must be at {'most' if target.at_most else 'least'} {amount}"
    if target.every is not None:
        length = target.every if isinstance(target.every, str) else wording.length(target.every, clock)
        text += f" in every {'hour' if length == f'1{wording.SPACE}h' else length}"
    text += f" for each {' and '.join(target.by)}" * bool(target.by)
    text += "" if target.start is None else f" from {wording.moment(target.start, blueprint)}"
    text += "".join(re.findall(r" \(goal \d+\)$", target.text))  # which tells apart two that read alike
    return target._replace(text=wording.spaced(text), measure=measure)


def standings(targets: Sequence[Target], sample: Sample, level: float = LEVEL) -> list[Standing]:
    """How a scenario does against each of its experiment's goals."""
    return [_standing(in_words(each, sample.blueprint), sample, goal, level) for goal, each in enumerate(targets)]


def worst_of(own: Iterable[Standing]) -> Standing:
    """The first goal that is missed, or else the first that is too close, or else the first."""
    return min(own, key=lambda each: (MISSED, TOO_CLOSE, MET).index(each.verdict))


def distance(own: Iterable[Standing]) -> float:
    """How far a scenario is from the goals that it does not meet, as shares of their bounds added up."""
    unmet = [each for each in own if each.verdict != MET]
    gaps = [each.target.shortfall(each.estimate.mean) / (abs(each.target.bound) or 1) for each in unmet]
    return float(np.nan_to_num(gaps, nan=1e9).sum())


def _standing(target: Target, sample: Sample, goal: int, level: float) -> Standing:
    found, places = judge(target, sample, goal, level), []
    if found.where:
        table = cells(target, sample, goal, level)
        same = np.isclose(table.estimate.mean, found.mean, 0, 0, equal_nan=True) & (table.verdicts == found.verdict)
        row, period = np.argwhere(same)[0]
        if kind := wording.entity_type(table.classes[row], target.by):
            places.append(f"for {kind}")
        if target.every is not None:
            places.append(f"during {wording.period(table.edges[period], table.edges[period + 1], sample.blueprint)}")
    reason = found.reason.removesuffix(f", {found.where}")
    return Standing(
        target, Estimate(*map(np.array, found[:4])), found.verdict, wording.spaced(" ".join(places)), reason
    )
