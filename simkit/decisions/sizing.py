"""The least capacity that meets a service goal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis import SCOPES
from simkit.analysis.measures import WITHIN
from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.decisions.answer import Answer
from simkit.errors import ModelError
from simkit.experiments.confidence import LEVEL, check_level
from simkit.experiments.goal import Goal, as_goals
from simkit.experiments.judging import CLOSE_CALL, MET, TOO_CLOSE, UNSERVED, Verdict, subject_of, worst
from simkit.experiments.measure import Measure, as_measures, scope_of
from simkit.experiments.outcome import Experiment
from simkit.experiments.runner import Runner
from simkit.experiments.running import Measures, check_size, replicate
from simkit.experiments.sample import View
from simkit.experiments.scenarios import checked, grid
from simkit.model import Model
from simkit.reporting import style
from simkit.reporting.plot.options import Contender, draw_options

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sizing(Answer):
    """What `sk.smallest` found.

    For each value tried, `table` has `mean`, `low`, `high` and `n` where it does worst, whether it `met` the goal, and
    if not, the `reason`. `experiment` has a scenario for each.
    """

    value: Any
    """None where no value meets the goal."""
    experiment: Experiment
    _standings: list[list[Verdict]]
    """For each value, how it does against each goal."""

    def brief(self) -> pd.DataFrame:
        rows, several = [*map(worst, self._standings)], len(self.experiment.targets) > 1
        columns = {"Goal": [wording.capital(each.target.text) for each in rows]} if several else {}
        columns["At its worst"] = [each.figure for each in rows]
        columns["Verdict"] = [each.failing or "meets the goal" + "s" * several for each in rows]
        return pd.DataFrame(columns, index=self.table.index)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each value against the goal. Of several goals, that is the one that ruled out the last to fail."""
        last = self._standings[-2 if self.value is not None and len(self._standings) > 1 else -1]
        target = worst(last).target
        rows = [each for own in self._standings for each in own if each.target == target]
        options = [
            Contender(label, each.estimate, each.verdict.capitalize())
            for label, each in zip(self.experiment.scenarios, rows, strict=True)
        ]
        colors = {"Met": style.GREEN, "Too close": style.ORANGE, "Missed": style.VERMILION}
        return draw_options(ax, options, colors, target.measure, wording.capital(target.text), target.bound)


def smallest(
    build: Callable[..., Model],
    parameter: str,
    values: Iterable[Any],
    *,
    name: str | None = None,
    measure: str | Measure = "mean_time",
    at_most: Any = None,
    at_least: Any = None,
    goals: Goal | Sequence[Goal] | None = None,
    of: str | None = None,
    level: float = LEVEL,
    replications: int = 30,
    seed: int = 0,
    precision: float | None = None,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    when: str = "left",
    measures: Measures | None = None,
    jobs: int | None = None,
    client: Any = None,
    max_replications: int = 1000,
    progress: bool | None = None,
) -> Sizing:
    """Try `build(parameter=value)` from the least value up, until the `measure` of `name` meets the goal.

    The whole confidence interval must meet it: with `every=` in each interval, and with `by=` a goal on time must
    hold for each class too. Those who are still waiting at the end, or gave up, never make a value look adequate.
    `name` is the system by default; `of` settles a name that is used twice. `goals` may be given instead of, or beside,
    `at_most` or `at_least`, and all must be met. The rest is as for `sk.experiment`.
    """
    check_level(level)
    check_size(replications, precision, max_replications)
    goals, bounds = as_goals(goals), (at_most is not None) + (at_least is not None)
    if bounds > 1 or not (bounds or goals):
        raise ModelError("Give the goal as either at_most= or at_least=, or give goals=.")
    if replications == 1 and precision is None:
        raise ModelError("One replication gives no confidence interval to hold to the goal. Use 10 or more.")
    candidates = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not candidates:
        raise ModelError(f"Give the values of {parameter} to try, such as range(1, 12).")
    if all(map(is_number, candidates)):
        candidates = sorted(set(candidates))

    scenarios = (grid(build, **{parameter: [candidate]}) for candidate in candidates)
    first, named = next(scenarios), as_measures(measures)
    if bounds:
        (model,) = checked(first).values()
        figure = _measure(model.blueprint, of, name, measure, named, within)
        goal = Goal(figure, at_least if at_most is None else at_most, at_most=at_most is not None)
        if figure.in_tables:
            goal = Goal(figure, goal.bound, at_most=goal.at_most, every=every, by=by if goal.is_about_speed else None)
        goals = [goal, *goals]

    found, precise = [], []
    with Runner(
        seed, every=every, by=by, within=within, when=when, measures=named, goals=goals,
        jobs=jobs, client=client, progress=progress, title=f"Smallest {parameter}",
    ) as runner:  # fmt: skip
        for scenario in chain([first], scenarios):
            runner.add(scenario)
            precise.append(replicate(runner, list(scenario), replications, precision, max_replications))
            found.append(runner.verdicts(runner.labels[-1], level))
            if worst(found[-1]).verdict == MET:
                break
    tried = runner.experiment(precision=precision, precision_met=None if precision is None else all(precise))

    values = [chosen[parameter] for chosen in tried.parameters.values()]
    rows = [
        (*(figure.item() for figure in each.estimate), each.verdict == MET, each.failing) for each in map(worst, found)
    ]
    index = pd.Index(values, name=parameter, tupleize_cols=False)
    table = pd.DataFrame(rows, index, ["mean", "low", "high", "n", "met", "reason"])
    return Sizing(
        answer=_answer(tried, parameter, values, found, level),
        table=table,
        experiment=tried,
        chosen=tried.scenarios[-1],
        value=values[-1] if table["met"].iloc[-1] else None,
        _standings=found,
    )


def _answer(tried: Experiment, parameter: str, values: list[Any], found: list[list[Verdict]], level: float) -> str:
    goal, label = "the goal" + "s" * (len(tried.targets) > 1), tried.scenarios[-1]
    if (last := worst(found[-1])).verdict != MET:
        return (
            f"No value of {parameter} from {values[0]} to {values[-1]} meets {goal}. With {values[-1]}: {last.told()}"
        )
    answer = f"{label} is the least that meets {goal}, with {level * 100:g}% confidence. "
    answer += " ".join(each.told() for each in found[-1])
    if len(found) == 1:
        answer += " Nothing smaller was tried."
    elif worst(found[-2]).verdict == TOO_CLOSE:
        answer += f" {tried.scenarios[-2]} is {CLOSE_CALL}."
    panel = tried.samples[label].panels[View(tried.targets[0].every is not None, False, subject_of(0))]
    if UNSERVED in panel.measures and (unserved := np.fmax.reduce(panel.estimate(UNSERVED).mean[0])) > 0:
        share = f"{'up to ' * (len(panel.edges) > 2)}{unserved:.1%}"
        answer += (
            f" But {share} give up or are turned away: a goal on the share within a time would count those as misses."
        )
    return answer


def _measure(
    blueprint: Blueprint, of: str | None, name: Any, measure: Any, own: dict[str, Measure], within: Any
) -> Measure:
    """The Measure that the caller means."""
    if isinstance(measure, Measure):
        return measure
    if not all(isinstance(each, str) for each in (measure, "" if name is None else name)):
        raise ModelError(
            f"name={name!r} and measure={measure!r} must each be one name, as text. To hold several figures to a "
            "goal, give goals=[sk.Measure(name, measure).at_most(...), ...]."
        )
    chosen = measure if measure in own and name in (None, measure) else name if name in own else None
    if chosen is not None and (of == "custom" or (of is None and not scope_of(name, SCOPES, blueprint))):
        return own[chosen]
    return Measure(name or "System", measure, of=of, within=within if measure in WITHIN else None)
