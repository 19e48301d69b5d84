"""Running an experiment: its options, its progress, and what is left when it is cut short."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

from simkit.analysis import Result
from simkit.clock.notation import is_number
from simkit.errors import ModelError, RunError, SimkitError, refuse
from simkit.experiments import precision as tightness
from simkit.experiments.dispatch import Dispatcher
from simkit.experiments.display import counted
from simkit.experiments.job import Batch, Failure, Job, Record, Unit
from simkit.experiments.outcome import Experiment
from simkit.experiments.sample import Sample
from simkit.experiments.scenarios import checked
from simkit.experiments.stacking import stack
from simkit.limits import limits
from simkit.model import Model
from simkit.simulation.progress import someone_is_watching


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
    measures: Mapping[str, Callable[[Result], float | None]] | None = None,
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
    measures: the user's own, each a function from a Result to a number.
    jobs: how many processes. 1 is this one, -1 is one for each core; by default, all cores where that saves time.
    client: a Dask client, whose workers run the replications instead.

    An error or a KeyboardInterrupt carries the finished replications as `.experiment`, None if there are none.
    """
    runner = Runner(
        models, seed, every=every, by=by, within=within, when=when, measures=measures, jobs=jobs, client=client
    )
    return runner.run(replications, precision=precision, max_replications=max_replications, progress=progress)


class Runner:
    """One experiment under way."""

    def __init__(
        self,
        models: Model | Mapping[Any, Model],
        seed: int = 0,
        *,
        every: Any = None,
        by: str | Sequence[str] | None = None,
        within: Any = None,
        when: str = "left",
        measures: Mapping[str, Callable[[Result], float | None]] | None = None,
        jobs: int | None = None,
        client: Any = None,
        extra: Callable[[Result], Any] | None = None,
    ) -> None:
        self._models = checked(models)
        self._labels = list(self._models)
        self._blueprints = [model.blueprint for model in self._models.values()]
        self._parameters = {
            label: dict(each) for label, each in getattr(models, "parameters", {}).items() if label in self._models
        }
        refuse("The experiment", _option_problems(seed, when, measures, jobs, client))
        clock = self._blueprints[0].clock
        self._job = Job(
            list(self._models.values()),
            int(seed),
            every=None if every is None else clock.length(every),
            by=(by,) if isinstance(by, str) else tuple(by or ()),
            within=None if within is None else clock.length(within),
            when=when,
            measures=dict(measures or {}),
            extra=extra,
        )
        self._dispatcher = Dispatcher(self._job, self._receive, jobs, client)
        self._records: dict[Unit, Record] = {}
        self._count = 0
        self._rows = 0
        self._bar: Any = None

    @property
    def extras(self) -> list[Any]:
        """What `extra` gave, in the order of the replications."""
        return [self._records[unit].extra for unit in sorted(self._records)]

    def run(
        self,
        replications: int = 30,
        *,
        precision: float | None = None,
        max_replications: int = 1000,
        progress: bool | None = None,
    ) -> Experiment:
        refuse("The experiment", _size_problems(replications, precision, max_replications))
        title = str(self._labels[0]) if len(self._labels) == 1 else "Experiment"
        self._bar = _progress_bar(progress, title, replications * len(self._labels))
        try:
            if precision is None:
                return self._experiment(self._extend(replications))
            cap = max(replications, max_replications)
            samples = self._extend(min(max(replications, tightness.FEWEST), cap))
            while (widest := tightness.widest(samples)).share > precision and self._count < cap:
                samples = self._extend(min(tightness.needed(self._count, widest.share, precision), cap))
        except KeyboardInterrupt as interrupt:
            raise self._with_the_rest(interrupt, "The experiment was interrupted.") from None
        except SimkitError as error:
            self._with_the_rest(error, str(error))
            raise
        finally:
            self._bar.close()
        met = bool(widest.share <= precision)
        if not met:
            state = f"is known to ±{widest.share:.1%}" if math.isfinite(widest.share) else "has fewer than 2 values"
            warnings.warn(
                f"precision={precision:g} was not reached in {counted(self._count, 'replication')}: the mean_time of "
                f"{widest.name!r} in {widest.scenario!r} {state}. Raise max_replications, or lengthen the run.",
                stacklevel=3,
            )
        return self._experiment(samples, precision=float(precision), precision_met=met)

    def _extend(self, count: int) -> dict[Any, Sample]:
        """Bring every scenario to `count`. They advance together, so an interruption leaves them paired."""
        scenarios = range(len(self._labels))
        units = [Unit(replication, scenario) for replication in range(self._count, count) for scenario in scenarios]
        self._count, self._bar.total = int(count), int(count) * len(scenarios)
        self._dispatcher.run(units)
        return self._samples()

    def _receive(self, batch: Batch) -> None:
        for record in batch.finished:
            self._records[record.unit] = record
            tables = [table for each in record.tables.values() for table in each.values()]
            self._rows += sum(len(table.keys) * (len(table.edges) - 1) for table in tables)
        self._bar.update(len(batch.finished))
        if batch.failure is not None:
            raise self._located(batch.failure)
        rows = self._rows * self._bar.total // len(self._records)
        if rows > limits.rows and len(self._records) >= len(self._labels):
            raise ModelError(
                f"The experiment would keep about {rows:,} rows of measures, and the limit is {limits.rows:,}. Use "
                "a longer every=, fewer classes in by= or fewer replications, or raise sk.limits.rows."
            )

    def _located(self, failure: Failure) -> BaseException:
        """The error of one replication, saying which, and how to repeat it."""
        (replication, scenario), error, cause = failure
        if isinstance(error, KeyboardInterrupt):
            return error
        if not isinstance(error, SimkitError):
            error, cause = RunError(f"{type(error).__name__}: {error}"), error
        if cause is not None:
            error.__cause__ = cause
        locate(error, self._labels[scenario], self._job.seed, replication)
        return error

    def _with_the_rest(self, error: BaseException, message: str) -> BaseException:
        samples = self._samples()
        return carrying(error, message, self._experiment(samples, complete=False) if samples else None)

    def _samples(self) -> dict[Any, Sample]:
        records: list[list[Record]] = [[] for _ in self._labels]
        for unit in sorted(self._records):
            records[unit.scenario].append(self._records[unit])
        return {
            label: stack(blueprint, own, list(self._job.measures))
            for label, blueprint, own in zip(self._labels, self._blueprints, records, strict=True)
            if own
        }

    def _experiment(self, samples: dict[Any, Sample], **outcome: Any) -> Experiment:
        job = self._job
        return Experiment(
            samples, job.seed, job.every, job.by, job.within, job.when,
            parameters=self._parameters, models=self._models, **outcome,
        )  # fmt: skip


def locate(error: BaseException, scenario: Any, seed: int, replication: int) -> None:
    """Make an error say which replication raised it, and how to repeat that."""
    message = (
        f"Scenario {scenario!r}, replication {replication}: {error}\n"
        f"To repeat it: sk.run(model, seed={seed}, replication={replication})"
    )
    error.args = (message, *error.args[1:])
    vars(error).update(scenario=scenario, replication=replication)


_KEPT = "\nWhat had finished"


def carrying(error: BaseException, message: str, finished: Experiment | None) -> BaseException:
    """Put the finished replications on an error, and say so in its message."""
    message = message.partition(_KEPT)[0]
    if finished is not None:
        count = sum(len(sample.replications) for sample in finished.samples.values())
        message += (
            f"{_KEPT} ({counted(count, 'replication')}) is in this exception's .experiment; "
            "at a prompt or in a notebook, that is sys.last_value.experiment."
        )
    error.args = (message, *error.args[1:])
    vars(error)["experiment"] = finished
    return error


def _progress_bar(progress: bool | None, title: str, total: int) -> Any:
    from tqdm import tqdm

    shown = someone_is_watching() if progress is None else progress
    return tqdm(desc=title, total=total, unit=" runs", delay=0 if progress else 1, leave=False, disable=not shown)


def _is_whole(value: Any, least: int) -> bool:
    return is_number(value) and isinstance(value, Integral) and int(value) >= least


def _size_problems(replications: Any, precision: Any, max_replications: Any) -> list[str]:
    problems = [
        f"{name}={value!r} must be a whole number, 1 or more."
        for name, value in (("replications", replications), ("max_replications", max_replications))
        if not _is_whole(value, 1)
    ]
    if not problems and replications > limits.rows:
        problems.append(f"replications={replications:,} is past sk.limits.rows, {limits.rows:,}. Ask for fewer.")
    if precision is not None and not (is_number(precision) and 0 < precision < 1):
        problems.append(f"precision={precision!r} must be a share of the mean, between 0 and 1: 0.05 is ±5%.")
    return problems


def _option_problems(seed: Any, when: Any, measures: Any, jobs: Any, client: Any) -> list[str]:
    problems = []
    if not _is_whole(seed, 0):
        problems.append(f"seed={seed!r} must be a whole number, 0 or more.")
    if when not in ("left", "entered"):
        problems.append(f'when={when!r} must be "left" or "entered".')
    if measures is not None and not (
        isinstance(measures, Mapping) and all(isinstance(name, str) and callable(f) for name, f in measures.items())
    ):
        problems.append('measures must name functions of a result: {"last exit": lambda result: result.end}.')
    if jobs is not None and not (_is_whole(jobs, -1) and jobs != 0):
        problems.append(f"jobs={jobs!r} must be a number of processes, 1 or more, or -1 for all cores.")
    if client is not None and not hasattr(client, "nthreads"):
        problems.append(f"client={client!r} must be a Dask client: distributed.Client(address).")
    elif client is not None and jobs is not None:
        problems.append("Give jobs= for this machine's cores or client= for a cluster, not both.")
    return problems
