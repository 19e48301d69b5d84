"""Running replications of any models as they are wanted, and what is left when that is cut short."""

from __future__ import annotations

import copy
import signal
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from types import TracebackType
from typing import Any

from simkit.blueprint import Blueprint
from simkit.clock.notation import is_number
from simkit.errors import ModelError, RunError, SimkitError, refuse
from simkit.experiments.assignment import Assignment, Failure, RunKey, TaskResult
from simkit.experiments.collecting import Collector
from simkit.experiments.confidence import LEVEL
from simkit.experiments.dispatch import Scheduler
from simkit.experiments.goal import Aimed, as_goals, label_of, targets_of
from simkit.experiments.judging import Target, Verdict, judge, subject_of
from simkit.experiments.measure import NamedMeasure, as_measures
from simkit.experiments.outcome import Experiment
from simkit.experiments.reading import Probe, Tables, refuse_measurements
from simkit.experiments.sample import Sample, View, measure_view
from simkit.experiments.scenarios import checked, same_unit
from simkit.limits import limits
from simkit.model import Model
from simkit.simulation.progress import someone_is_watching

_SUMS_IN_A_ROW = 5
"""A row of a table by interval is kept as several running sums, and counts as so many against the limit."""


class Runner:
    """Runs and pools the replications of scenarios, which may be added and extended at any time.

    Use it in a `with`, which shows the progress, and puts what had finished on an error or a KeyboardInterrupt.
    The options are those of `sk.experiment`. With `tables=False` only `measures`, `goals` and `probes` are worked out,
    which is quicker, and there is no `experiment`. With `lenient`, a scenario whose run cannot go on is noted in
    `problems`, and stops nothing. With `brief`, the members of large families have rows only in the plain summary.
    """

    def __init__(
        self,
        seed: int = 0,
        *,
        every: Any = None,
        by: str | Sequence[str] | None = None,
        within: Any = None,
        when: str = "left",
        measures: Any = None,
        goals: Any = None,
        jobs: int | None = None,
        client: Any = None,
        progress: bool | None = None,
        title: str = "Experiment",
        tables: bool = True,
        probes: Sequence[Probe] = (),
        lenient: bool = False,
        brief: bool = False,
    ) -> None:
        refuse("The experiment", _option_problems(seed, when, jobs, client))
        self.seed, self.measures, self.goals = int(seed), as_measures(measures), as_goals(goals)
        self.targets: list[Target] = []
        """The goals as plain data, once there is a model to give their lengths a unit."""
        self.parameters: dict[Any, dict[str, Any]] = {}
        self._tables = Tables(every, (by,) if isinstance(by, str) else tuple(by or ()), within, when, brief)
        self._with_tables, self._probes, self._lenient, self._first = tables, list(probes), lenient, 0
        self._collectors: dict[Any, Collector] = {}
        self._dispatcher = Scheduler(jobs, client)
        self._bar = _progress_bar(progress, title)

    def afresh(self, first: int, *, tables: bool = True) -> Runner:
        """A runner with no scenarios yet, which numbers its replications from `first`, on the same workers."""
        runner = copy.copy(self)
        runner._collectors, runner.parameters, runner._first, runner._with_tables = {}, {}, first, tables
        return runner

    def add(self, models: Model | Mapping[Any, Model], parameters: Mapping[Any, dict[str, Any]] | None = None) -> None:
        """Check some scenarios and take them on. Each name in a measure or a goal must be in one of the first added."""
        given, models = parameters or getattr(models, "parameters", {}), checked(models)
        blueprints = {label: model.blueprint for label, model in models.items()}
        if not self._collectors and not self._first:
            self._check(list(blueprints.values()))
        earlier = {each.label: each.model.blueprint for each in list(self._collectors.values())[:1]}
        same_unit({label: blueprint.clock.unit for label, blueprint in (earlier | blueprints).items()})
        own = [(measure_view(name).subject, each) for name, each in self.measures.items()]
        own += [(subject_of(at), goal.measure) for at, goal in enumerate(self.goals)]
        unbounded = frozenset(subject for subject, measure in own if not measure.in_tables)
        self._collectors |= {label: Collector(label, model, self._first, unbounded) for label, model in models.items()}
        self.parameters |= {label: dict(given[label]) for label in models if label in given}

    def extend(self, counts: Mapping[Any, int]) -> None:
        """Bring each of these scenarios to so many replications. They advance together, and so stay paired."""
        collectors = [self._collectors[label] for label in counts]
        units = []
        for number, (collector, count) in enumerate(zip(collectors, counts.values(), strict=True)):
            units += [RunKey(self._first + each, number) for each in range(collector.asked, count)]
            collector.asked = max(collector.asked, count)
        measures = [*self.measures.values(), *(goal.measure for goal in self.goals)]
        probes: list[Probe] = [self._tables] if self._with_tables else []
        probes += [NamedMeasure(name, measure, self._tables.when) for name, measure in self.measures.items()]
        probes += [Aimed(goal, label_of(goal, self.measures), subject_of(at)) for at, goal in enumerate(self.goals)]
        assignment = Assignment(
            {number: collectors[number].model for number in {unit.scenario for unit in units}},
            self.seed,
            probes + self._probes,
            self._lenient,
            in_turn=any(each.function for each in measures),
        )
        self.expect(self._bar.n + len(units))
        self._dispatcher.run(assignment, sorted(units), lambda result: self._receive(result, collectors))

    def expect(self, runs: int) -> None:
        """Tell the progress bar that there will be at least so many runs in all."""
        self._bar.total = max(self._bar.total, runs)

    @property
    def labels(self) -> list[Any]:
        return list(self._collectors)

    @property
    def problems(self) -> dict[Any, str]:
        """For a lenient runner, why each scenario that was set aside could not run."""
        return {label: each.problem for label, each in self._collectors.items() if each.problem}

    @property
    def runs(self) -> int:
        """How many replications have been started, over all scenarios."""
        return sum(each.asked for each in self._collectors.values())

    def count(self, label: Any) -> int:
        """How many of a scenario's replications have finished."""
        return len(self._collectors[label])

    def model(self, label: Any) -> Model:
        return self._collectors[label].model

    def sample(self, label: Any) -> Sample:
        """A scenario's replications so far, pooled. It must have one."""
        return self._collectors[label].sample()

    def verdicts(self, label: Any, level: float = LEVEL) -> list[Verdict]:
        """How a scenario does against each goal, so far."""
        return judge(self.targets, self.sample(label), level)

    def experiment(self, labels: Iterable[Any] | None = None, **outcome: Any) -> Experiment:
        """Those of these scenarios, or of all, that have a replication."""
        labels = [label for label in (self._collectors if labels is None else labels) if self.count(label)]
        every, by, within, when, _ = vars(self._tables).values()
        blueprint = self.model(labels[0]).blueprint
        length = blueprint.clock.length
        return Experiment(
            {label: self.sample(label) for label in labels},
            self.seed,
            every if every in (None, "month") else length(every),
            by,
            tuple(map(length, within))
            if isinstance(within, list | tuple)
            else None
            if within is None
            else length(within),
            when,
            measures={name: measure.describe(blueprint, name) for name, measure in self.measures.items()},
            targets=self.targets,
            parameters={label: self.parameters[label] for label in labels if label in self.parameters},
            models={label: self.model(label) for label in labels},
            **outcome,
        )

    def __enter__(self) -> Runner:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._bar.close()
        if isinstance(error, SimkitError | KeyboardInterrupt):
            for collector in self._collectors.values():
                collector.give_up_waiting()
            if self._with_tables:
                finished = self.experiment(complete=False) if any(self._collectors.values()) else None
                _attach(error, finished)

    def _check(self, blueprints: list[Blueprint]) -> None:
        every, _, within, *_ = vars(self._tables).values()
        for length in (every, *(within if isinstance(within, list | tuple) else [within])):
            if length is not None and not (length is every and every == "month"):
                blueprints[0].clock.length(length)
        self.targets[:] = targets_of(self.goals, self.measures, blueprints)  # shared with those made by `afresh`

    def _receive(self, result: TaskResult, collectors: list[Collector]) -> None:
        with _uninterrupted():
            for record in result.finished:
                collectors[record.unit.scenario].add(record)
                self._refuse_if_too_large(collectors[record.unit.scenario], len(collectors))
        self._bar.update(len(result.finished))
        if result.failure is not None:
            raise self._located(result.failure, collectors)

    def _refuse_if_too_large(self, collector: Collector, scenarios: int) -> None:
        poolers = collector.poolers
        if split := poolers.get(View(timed=False, split=True)):
            refuse_measurements(self._tables.by, (row[2:] for row in split.rows))
        rows = sum(each.cells * (_SUMS_IN_A_ROW if view.timed else collector.asked) for view, each in poolers.items())
        if rows * scenarios > limits.rows:
            raise ModelError(
                f"The experiment would keep about {rows * scenarios:,} rows of measures, and the limit is "
                f"{limits.rows:,}. Use a longer every=, fewer classes in by= or fewer replications, or raise "
                "sk.limits.rows."
            )

    def _located(self, failure: Failure, collectors: list[Collector]) -> BaseException:
        """The error of one replication, saying which, and how to repeat it."""
        (replication, scenario), error = failure
        if isinstance(error, KeyboardInterrupt):
            return error
        if not isinstance(error, SimkitError):
            error, cause = RunError(f"{type(error).__name__}: {error}"), error
            error.__cause__ = cause
        locate(error, collectors[scenario].label, self.seed, replication)
        return error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C until the block is over, so that no replication is left half counted."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is None:
        yield
        return
    caught: list[int] = []
    before = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
    if caught:
        signal.raise_signal(signal.SIGINT)


def locate(error: BaseException, scenario: Any, seed: int, replication: int) -> None:
    """Make an error say which replication raised it, and how to repeat that."""
    error.args = (f"Scenario {scenario!r}, replication {replication}: {error}", *error.args[1:])
    error.add_note(f"To repeat it: sk.run(model, seed={seed}, replication={replication})")
    vars(error).update(scenario=scenario, replication=replication)


_KEPT = (
    "What had finished is in this exception's .experiment; at a prompt or in a notebook, that is "
    "sys.last_value.experiment."
)


def _attach(error: BaseException, finished: Experiment | None) -> None:
    """Put the finished replications on an error, in place of those of an inner runner, with a note that says so."""
    notes = [note for note in getattr(error, "__notes__", ()) if note != _KEPT]
    vars(error).update(experiment=finished, __notes__=notes if finished is None else [*notes, _KEPT])


def _progress_bar(progress: bool | None, title: str) -> Any:
    from tqdm import tqdm

    shown = someone_is_watching() if progress is None else progress
    return tqdm(desc=title, total=0, unit=" runs", delay=0 if progress else 1, leave=False, disable=not shown)


def is_integer(value: Any, least: int) -> bool:
    return is_number(value) and isinstance(value, Integral) and int(value) >= least


def _option_problems(seed: Any, when: Any, jobs: Any, client: Any) -> list[str]:
    problems = []
    if not is_integer(seed, 0):
        problems.append(f"seed={seed!r} must be a whole number, 0 or more.")
    if when not in ("left", "entered"):
        problems.append(f'when={when!r} must be "left" or "entered".')
    if jobs is not None and not (is_integer(jobs, -1) and jobs != 0):
        problems.append(f"jobs={jobs!r} must be a number of processes, 1 or more, or -1 for all cores.")
    if client is not None and not hasattr(client, "nthreads"):
        problems.append(f"client={client!r} must be a Dask client: distributed.Client(address).")
    elif client is not None and jobs is not None:
        problems.append("Give jobs= for this machine's cores or client= for a cluster, not both.")
    return problems
