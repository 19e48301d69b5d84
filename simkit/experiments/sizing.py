"""The least capacity that meets a service goal."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from simkit.analysis import Result
from simkit.analysis.table import MEASURES, TIMES
from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.errors import ModelError, SimkitError
from simkit.experiments import display
from simkit.experiments.confidence import LEVEL, check_level
from simkit.experiments.goal import TOO_CLOSE, Goal, Verdict
from simkit.experiments.outcome import Experiment
from simkit.experiments.running import Runner, carrying
from simkit.experiments.scenarios import checked, grid, same_unit
from simkit.model import Model


@dataclass(frozen=True, eq=False, repr=False)
class Sizing:
    """What `sk.smallest` found."""

    value: Any
    """None where no value meets the goal."""
    answer: str
    """The same in words."""
    table: pd.DataFrame
    """For each value tried: `mean`, `low`, `high` and `n` where it does worst, whether it `met` the goal, and if
    not, the `reason`."""
    experiment: Experiment
    """A scenario for each value tried."""

    def __repr__(self) -> str:
        return display.as_text(self.answer, self.table.round(3))

    def _repr_html_(self) -> str:
        return display.as_html(self.answer, self.table.round(3))


def smallest(
    build: Callable[..., Model],
    parameter: str,
    values: Iterable[Any],
    *,
    name: str | None = None,
    measure: str = "mean_time",
    at_most: Any = None,
    at_least: Any = None,
    of: str | None = None,
    level: float = LEVEL,
    replications: int = 30,
    seed: int = 0,
    precision: float | None = None,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    when: str = "left",
    measures: Mapping[str, Callable[[Result], float | None]] | None = None,
    jobs: int | None = None,
    client: Any = None,
    max_replications: int = 1000,
    progress: bool | None = None,
) -> Sizing:
    """Try `build(parameter=value)` from the least value up, until the `measure` of `name` meets the goal.

    The whole confidence interval must meet it: with `every=` in each interval, and with `by=` a goal on time must
    hold for each class too. Those who are still waiting at the end, or gave up, never make a value look adequate.
    `name` is the system by default; `of` settles a name that is used twice. The rest is as for `sk.experiment`.
    """
    check_level(level)
    if (at_most is None) == (at_least is None):
        raise ModelError("Give the goal as either at_most= or at_least=.")
    if replications == 1 and precision is None:
        raise ModelError("One replication gives no confidence interval to hold to the goal. Use 10 or more.")
    candidates = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not candidates:
        raise ModelError(f"Give the values of {parameter} to try, such as range(1, 12).")
    if all(map(is_number, candidates)):
        candidates = sorted(set(candidates))

    tried: Experiment | None = None
    verdicts: list[Verdict] = []
    for candidate in candidates:
        try:
            scenario = grid(build, **{parameter: [candidate]})
            ((label, model),) = checked(scenario).items()
            clock = model.blueprint.clock
            if tried is not None:
                same_unit({tried.scenarios[0]: tried.blueprint.clock.unit, label: clock.unit})
            row = _row(model.blueprint, of, name, measure, measures or {}, within)
            goal = Goal(
                *row,
                bound=_bound(at_least if at_most is None else at_most, row[2], model.blueprint),
                at_most=at_most is not None,
                level=level,
                every=None if every is None else clock.length(every),
                by=(by,) if isinstance(by, str) else tuple(by or ()),
                within=None if within is None else clock.length(within),
                when=when,
                unit=clock.unit,
            )
            runner = Runner(
                scenario, seed, every=every, by=by, within=within, when=when, measures=measures,
                jobs=jobs, client=client, extra=goal.overdue,
            )  # fmt: skip
            latest = runner.run(replications, precision=precision, max_replications=max_replications, progress=progress)
        except (SimkitError, KeyboardInterrupt) as error:
            rest = getattr(error, "experiment", None)
            finished = _joined(tried, rest) if rest else tried
            carrying(error, str(error), finished and replace(finished, complete=False))
            raise
        tried = _joined(tried, latest)
        verdicts.append(goal.judge(latest.samples[label], runner.extras))
        if verdicts[-1].met:
            break

    assert tried is not None
    last, value = verdicts[-1], tried.parameters[label][parameter]
    if not last.met:
        answer = f"No value of {parameter} from {candidates[0]} to {value} gives {goal}. With {value}: {last.reason}."
    else:
        answer = f"{label} is the least that gives {goal}, with {level * 100:g}% confidence."
        if len(verdicts) == 1:
            answer += " Nothing smaller was tried."
        elif verdicts[-2].reason.startswith(TOO_CLOSE):
            answer += f" {tried.scenarios[-2]} is {TOO_CLOSE}."
        if unserved := goal.unserved(tried.samples[label]):
            answer += f" But {unserved:.1%} give up or are turned away: share_within counts those as misses."
    table = pd.DataFrame(verdicts, index=pd.Index(candidates[: len(verdicts)], name=parameter, tupleize_cols=False))
    return Sizing(value if last.met else None, answer, table, tried)


def _joined(earlier: Experiment | None, latest: Experiment) -> Experiment:
    if earlier is None:
        return latest
    return replace(
        latest,
        samples=earlier.samples | latest.samples,
        parameters=earlier.parameters | latest.parameters,
        models=earlier.models | latest.models,
        precision_met=earlier.precision_met and latest.precision_met,
    )


def _row(
    blueprint: Blueprint, of: str | None, name: str | None, measure: str, custom: Mapping[str, Any], within: Any
) -> tuple[str, str, str]:
    """The `of`, name and measure that the caller means."""
    own = measure if measure in custom and name in (None, measure) else name if name in custom else None
    names = {
        "component": [part.name for part in blueprint.parts],
        "group": [group for part in blueprint.parts for group in part.groups],
        "resource": list(blueprint.resources),
        "system": ["System"],
    }
    if own is not None and (of == "custom" or (of is None and not any(name in each for each in names.values()))):
        return "custom", own, own
    if measure not in MEASURES:
        raise ModelError(f"There is no measure called {measure!r}. Choose one of: {', '.join([*MEASURES, *custom])}.")
    if measure == "share_within" and within is None:
        raise ModelError('share_within needs the length of time to be within, such as within="20s".')
    if of is not None and of not in names:
        raise ModelError(f'of={of!r} must be "component", "group", "resource", "system", or "custom" with measures=.')
    name, names = name or "System", {of: names[of]} if of else names
    for kind, known in names.items():
        if name in known:
            return kind, name, measure
    choices = ", ".join(dict.fromkeys(each for known in names.values() for each in known))
    raise ModelError(f"The model has no {of or 'component, group or resource'} called {name!r}. It has: {choices}.")


def _bound(given: Any, measure: str, blueprint: Blueprint) -> float:
    if measure in (*TIMES, "oldest"):
        return blueprint.clock.length(given)
    if not (is_number(given) and math.isfinite(given)):
        raise ModelError(f"The goal for {measure} must be a number, not {given!r}.")
    if measure in ("share_within", "utilization", "blocked", "reserved", "down") and not 0 <= given <= 1:
        raise ModelError(f"{measure} is a share, from 0 to 1, so a goal of {given!r} means nothing: 80% is 0.8.")
    return float(given)
