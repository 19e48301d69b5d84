"""`sk.experiment`: so many replications of each scenario, or as many as a precision takes."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from simkit.analysis import Result
from simkit.clock.notation import is_number
from simkit.errors import refuse
from simkit.experiments import precision as tightness
from simkit.experiments.display import counted
from simkit.experiments.goal import Goal
from simkit.experiments.outcome import Experiment
from simkit.experiments.runner import Runner, is_integer
from simkit.limits import limits
from simkit.model import Model

Measures = Mapping[str, Callable[[Result], float | None]]


def experiment(
    models: Model | Mapping[Any, Model],
    replications: int = 30,
    *,
    seed: int = 0,
    precision: float | None = None,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    when: str = "left",
    measures: Measures | None = None,
    goals: Goal | Sequence[Goal] | None = None,
    jobs: int | None = None,
    client: Any = None,
    max_replications: int = 1000,
    progress: bool | None = None,
) -> Experiment:
    """Run a model, or each of `{label: model}`, many times. The scenarios share their random streams.

    Replication `r` is `sk.run(model, seed=seed, replication=r)`, wherever it runs.

    precision: add replications, up to `max_replications`, until half the 95% interval of each headline time is
        at most this share of its mean.
    every, by, within, when: as for `Result.intervals`.
    measures: the user's own by name, each a Measure, a Cost, or a function from a Result to a number.
    goals: bounds on Measures, which `Experiment.goals` judges.
    jobs: how many processes. 1 is this one, -1 is one for each core; by default, all cores where that saves time.
    client: a Dask client, whose workers run the replications instead.

    An error or a KeyboardInterrupt carries the finished replications as `.experiment`, None if there are none.
    """
    check_size(replications, precision, max_replications)
    with Runner(
        seed, every=every, by=by, within=within, when=when, measures=measures, goals=goals,
        jobs=jobs, client=client, progress=progress, title=models.name if isinstance(models, Model) else "Experiment",
    ) as runner:  # fmt: skip
        runner.add(models)
        met = replicate(runner, runner.labels, replications, precision, max_replications)
    return runner.experiment(precision=precision and float(precision), precision_met=met)


def replicate(
    runner: Runner, labels: list[Any], replications: int, precision: float | None, max_replications: int
) -> bool | None:
    """Run these scenarios alike, and say whether they reached the `precision`, if one was asked for."""
    if precision is None:
        runner.extend(dict.fromkeys(labels, replications))
        return None
    cap = max(replications, max_replications)
    count = min(max(replications, tightness.FEWEST), cap)
    while True:
        runner.extend(dict.fromkeys(labels, count))
        widest = tightness.widest({label: runner.sample(label) for label in labels})
        if widest.share <= precision:
            return True
        if count >= cap:
            break
        count = min(tightness.needed(count, widest.share, precision), cap)
    state = f"is known to ±{widest.share:.1%}" if math.isfinite(widest.share) else "has fewer than 2 values"
    warnings.warn(
        f"precision={precision:g} was not reached in {counted(count, 'replication')}: the mean_time of "
        f"{widest.name!r} in {widest.scenario!r} {state}. Raise max_replications, or lengthen the run.",
        stacklevel=3,
    )
    return False


def check_size(replications: Any, precision: Any = None, max_replications: Any = 1) -> None:
    problems = [
        f"{name}={value!r} must be a whole number, 1 or more."
        for name, value in (("replications", replications), ("max_replications", max_replications))
        if not is_integer(value, 1)
    ]
    if not problems and replications > limits.rows:
        problems.append(f"replications={replications:,} is past sk.limits.rows, {limits.rows:,}. Ask for fewer.")
    if precision is not None and not (is_number(precision) and 0 < precision < 1):
        problems.append(f"precision={precision!r} must be a share of the mean, between 0 and 1: 0.05 is ±5%.")
    refuse("The experiment", problems)
