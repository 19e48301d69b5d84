"""Goals: a bound on a Measure, and what each replication must tell for it to be judged without flattery."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from simkit import wording
from simkit.analysis import Result, Table
from simkit.analysis.measures import LENGTHS, OF_STAYS, TIMES, is_share
from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.experiments.judging import LATE, UNSERVED, Target
from simkit.experiments.measure import Measure
from simkit.experiments.reading import Reading, refuse_measurements
from simkit.experiments.sample import View
from simkit.experiments.sketch import Bins
from simkit.values.base import brief


class Goal:
    """A bound on a Measure. `measure.at_least(...)` and `measure.at_most(...)` make one."""

    def __init__(
        self, measure: Measure, bound: Any, *, at_most: bool, every: Any = None, by: Any = None, start: Any = None
    ) -> None:
        self.measure, self.bound, self.at_most, self.every, self.start = measure, bound, at_most, every, start
        self.by = tuple(by) if isinstance(by, list | tuple) else () if by is None else (by,)
        if not measure.in_tables and (every is not None or self.by or start is not None):
            raise ModelError(
                f"{measure.label} has one value for the whole run, so its goal takes no every=, by= or start=."
            )
        if measure.measure in LENGTHS and not is_number(bound):
            return
        if not (is_number(bound) and math.isfinite(bound)):
            raise ModelError(f"The goal for {measure.label} must be a number, not {brief(bound)}.")
        if is_share(measure.measure) and not 0 <= bound <= 1:
            raise ModelError(
                f"{measure.measure} is a share, from 0 to 1, so a goal of {bound!r} means nothing: 80% is 0.8."
            )

    def __repr__(self) -> str:
        return f"<Goal: {self.measure.label} at {'most' if self.at_most else 'least'} {self.bound}>"

    @property
    def is_about_speed(self) -> bool:
        """Whether those who are still waiting, or who gave up, would make it look better met than it is."""
        return self.measure.measure in TIMES if self.at_most else self.measure.measure == "share_within"

    def target(self, blueprint: Blueprint, label: str | None = None) -> Target:
        """The goal as plain data, in the units of a model. `label` is the user's name for its Measure."""
        clock = blueprint.clock
        bound = clock.length(self.bound) if self.measure.measure in LENGTHS else float(self.bound)
        every = self.every if self.every in (None, "month") else clock.length(self.every)
        start = None if self.start is None else clock.moment(self.start)
        if start is not None and start >= blueprint.duration:
            raise ModelError(f"The goal's start={self.start!r} is not before the end of the run. Give an earlier one.")
        target = Target("", self.measure.describe(blueprint, label), bound, self.at_most, every, self.by, start)
        return target._replace(text=_in_words(target, blueprint))

    def read(self, result: Result, target: Target, subject: str) -> dict[View, Reading]:
        """What one replication has to say of the goal: for everyone together, and by class if the goal is."""
        if not self.measure.in_tables:
            return {View(False, False, subject): self.measure.read(result, label=target.measure.label)}
        if target.start is not None and target.start > result.blueprint.warmup:
            result = Result(dataclasses.replace(result.blueprint, warmup=target.start), result.log)
        name, readings = self.measure.measure, {}
        still_waiting = name in ("oldest", "share_waiting_within")
        whole = name in TIMES or name in OF_STAYS or still_waiting
        for by in dict.fromkeys(((), self.by)):
            table = self.measure.table(result, target.every, by, "entered", whole=whole, stays=self.is_about_speed)
            refuse_measurements(by, (key[1:] for key in table.keys))
            if self.is_about_speed:
                reading = self._with_the_late(table, target.bound + result.blueprint.clock.resolution(result.end))
            else:
                reading = Reading.of_tables({"custom": table}, (name, "mean_time") if name in TIMES else (name,))
                if still_waiting:
                    _count_as_cleared(reading, table)
            readings[View(target.every is not None, bool(by), subject)] = reading
        return readings

    def _with_the_late(self, table: Table, bound: float) -> Reading:
        """A time or a service level in which those who are still waiting, and are already late, count too."""
        stays, name, shape = table.stays, self.measure.measure, table.values.shape[:2]
        assert stays is not None

        def total(chosen: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(stays.cell[chosen], None if weights is None else weights[chosen], math.prod(shape))

        late = ~stays.finished & (stays.time > bound if name in TIMES else stays.judged)
        figures, times = {name: np.full(math.prod(shape), np.nan)}, None
        if name in TIMES:
            known = stays.counted | late
            fractions = {
                "mean_time": (total(known, stays.time), total(known)),
                UNSERVED: (total(stays.finished & stays.missed), total(stays.finished)),
            }
            if name in ("min_time", "max_time"):
                (np.fmin if name == "min_time" else np.fmax).at(figures[name], stays.cell[known], stays.time[known])
            elif name != "mean_time":
                times = Bins.of(stays.cell[known], stays.time[known])
        else:
            fractions = {name: (total(stays.hit), total(stays.judged))}
        figures |= {each: part / np.where(whole > 0, whole, np.nan) for each, (part, whole) in fractions.items()}
        figures[LATE] = total(late)
        values = np.stack(list(figures.values()), axis=1).reshape(*shape, len(figures))
        weights = np.stack([whole for _, whole in fractions.values()], axis=1).reshape(*shape, len(fractions))
        rows = tuple(("custom", *key) for key in table.keys)
        return Reading(rows, table.edges, tuple(figures), values, tuple(fractions), weights, times)


def _count_as_cleared(reading: Reading, table: Table) -> None:
    """Give `oldest` or `share_waiting_within` a value where nobody is waiting, since nobody is overdue there.

    In a line that nobody ever came to, the share still has no value.
    """
    values = reading.values[..., 0]
    if reading.measures[0] == "oldest":
        np.nan_to_num(values, copy=False)
        return
    assert reading.weights is not None
    weights = reading.weights[..., 0]
    cleared = (weights == 0) & ((table["initial"] + table["entered"]).sum(axis=1, keepdims=True) > 0)
    values[cleared] = weights[cleared] = 1


def _in_words(target: Target, blueprint: Blueprint) -> str:
    """Such as "mean time in Line must be at most 2 min in every hour from 10:00"."""
    clock, bound, measure = blueprint.clock, target.bound, target.measure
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
    return wording.spaced(text)


@dataclasses.dataclass(frozen=True)
class Aimed:
    """The probe for a Goal."""

    goal: Goal
    label: str | None
    subject: str

    def __call__(self, result: Result) -> dict[View, Reading]:
        return self.goal.read(result, self.goal.target(result.blueprint, self.label), self.subject)


def label_of(goal: Goal, measures: Mapping[str, Measure]) -> str | None:
    """The user's name for a goal's Measure, if it is among the `measures`."""
    return next((name for name, each in measures.items() if each is goal.measure), None)


def targets_of(goals: Sequence[Goal], measures: Mapping[str, Measure], blueprints: Sequence[Blueprint]) -> list[Target]:
    """The goals as plain data. Refuses a goal or a measure that names what none of the models has."""
    for measure in (*measures.values(), *(goal.measure for goal in goals)):
        measure.check(blueprints)
    targets = [goal.target(blueprints[0], label_of(goal, measures)) for goal in goals]
    texts = [target.text for target in targets]
    # Goals on two unnamed functions would read alike, and tables go by the text.
    return [
        target._replace(text=f"{target.text} (goal {number})") if texts.count(target.text) > 1 else target
        for number, target in enumerate(targets, 1)
    ]


def as_goals(given: Any, option: str = "goals") -> list[Goal]:
    """The Goals of a `goals=` option, which may be one or a list."""
    goals = [] if given is None else list(given) if isinstance(given, Sequence) else [given]
    if not all(isinstance(each, Goal) for each in goals):
        raise ModelError(
            f'{option} is {brief(given)}. It must be a list of goals, such as [sk.Measure("Line").at_most("5min")].'
        )
    return goals
