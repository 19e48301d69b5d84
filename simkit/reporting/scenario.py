"""One view of a result and of an experiment alike: scenarios, each with its tables in every replication."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from simkit.analysis import Result
from simkit.blueprint import Blueprint
from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.experiments.confidence import Estimate, estimate
from simkit.experiments.sample import Sample, View
from simkit.reporting import defaults, wording

KINDS = ("component", "group", "resource", "system")
SYSTEM = "System"


def mean_of(values: np.ndarray) -> Estimate:
    """The mean over replications, which are the first axis, with its confidence interval if there are several."""
    if len(values) > 1:
        return estimate(values)
    unknown = np.full(values.shape[1:], np.nan)
    return Estimate(values[0], unknown, unknown, (~np.isnan(values[0])).astype(int))


def at(estimates: Estimate, *where: Any) -> Estimate:
    """Some of an array of estimates."""
    return Estimate(*(each[where] for each in estimates))


@dataclass(frozen=True)
class Figures:
    """One table in every replication."""

    keys: Sequence[tuple[Any, ...]]
    """(name, *labels)."""
    edges: np.ndarray
    measures: tuple[str, ...]
    values: np.ndarray
    """By replication, key, interval and measure."""
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False, repr=False)

    def each(self, measure: str) -> np.ndarray:
        """One measure by replication, key and interval; all NaN if the table lacks it."""
        if measure not in self.measures:
            return np.full(self.values.shape[:3], np.nan)
        return self.values[..., self.measures.index(measure)]

    def __getitem__(self, measure: str) -> Estimate:
        """One measure's mean over the replications, by key and interval."""
        if measure not in self._estimates:
            self._estimates[measure] = mean_of(self.each(measure))
        return self._estimates[measure]

    @cached_property
    def rows(self) -> dict[str, list[int]]:
        """The positions of each name's keys."""
        rows: dict[str, list[int]] = {}
        for position, key in enumerate(self.keys):
            rows.setdefault(key[0], []).append(position)
        return rows

    def overall(self, name: str, measure: str) -> Estimate:
        """One figure of an unsplit summary."""
        return at(self[measure], self.rows[name][0], 0)

    def mean(self, name: str, measure: str, missing: float = 0.0) -> float:
        """The mean of `overall`."""
        mean = float(self.overall(name, measure).mean) if name in self.rows else math.nan
        return missing if math.isnan(mean) else mean


@dataclass(frozen=True)
class Scenario:
    """One model's runs. A result is a scenario of one replication."""

    label: str
    blueprint: Blueprint
    numbers: np.ndarray
    """Of the replications."""
    ends: np.ndarray
    """When each one stopped."""
    every: float | None
    by: tuple[str, ...]
    within: float | None
    custom: dict[str, np.ndarray]
    _table: Callable[[str, View], Figures]

    @property
    def clock(self) -> Clock:
        return self.blueprint.clock

    @property
    def replications(self) -> int:
        return len(self.ends)

    def unsplit(self) -> Scenario:
        return replace(self, by=())

    def summary(self, of: str, *, split: bool = False) -> Figures:
        return self._table(of, View(timed=False, split=split and bool(self.by)))

    def intervals(self, of: str, *, split: bool = False) -> Figures:
        """Only where `every` is set."""
        return self._table(of, View(timed=True, split=split and bool(self.by)))

    def values(self, of: str, key: tuple[Any, ...], measure: str) -> np.ndarray:
        """One figure of the summary, or one of the user's own, in each replication. NaN for a key that it lacks."""
        if measure in self.custom:
            return self.custom[measure]
        table = self.summary(of, split=len(key) > 1)
        found = [row for row in table.rows.get(key[0], ()) if table.keys[row] == key]
        return table.each(measure)[:, found[0], 0] if found else np.full(self.replications, np.nan)

    def minus(self, base: Scenario, figure: Callable[[Scenario], np.ndarray]) -> np.ndarray:
        """A figure's difference from the base, in each replication that both finished."""
        _, here, there = np.intersect1d(self.numbers, base.numbers, return_indices=True)
        return figure(self)[here] - figure(base)[there] if len(here) else np.array([np.nan])

    def waiting_places(self) -> list[str]:
        """The queues, and any other component without a time of its own in which entities were held up."""
        components = self.summary("component")
        first: dict[Any, int] = {}  # so that those of one group come together
        for position, part in enumerate(self.blueprint.parts):
            first.setdefault(part.groups or part.name, position)
        return [
            part.name
            for part in sorted(self.blueprint.parts, key=lambda part: first[part.groups or part.name])
            if part.role == "wait" or (part.role in ("source", "step") and components.mean(part.name, "mean_count") > 0)
        ]


def scenarios_of(
    source: Result | Experiment, *, every: Any = None, by: Any = None, within: Any = None, only: Any = None
) -> list[Scenario]:
    """The scenarios of `source`, or the `only` one. An experiment gives just the intervals and split that it kept."""
    if not isinstance(source, Result | Experiment):
        raise ModelError(
            f"This needs a result or an experiment, not a {type(source).__name__}. "
            "Pass what sk.run(model) or sk.experiment(model) returns."
        )
    clock = source.blueprint.clock
    every, within = (None if each is None else clock.length(each) for each in (every, within))
    names = split_names(by)
    if isinstance(source, Result):
        if only is not None:
            raise ModelError("scenario= is for an experiment: a result has only one.")
        return [_of_result(source, every, names, within)]
    for option, asked, kept in (("every", every, source.every), ("within", within, source.within)):
        if asked is not None and (kept is None or not math.isclose(asked, kept)):
            raise _not_kept(option, asked, kept)
    if names and names != source.by:
        raise _not_kept("by", list(names), list(source.by) or None)
    if only is not None and only not in source.samples:
        labels = wording.listing([repr(label) for label in source.samples], 12)
        raise ModelError(f"The experiment has no scenario {only!r}. It has {labels}.")
    found = [_of_sample(source, label) for label in source.samples if only is None or label == only]
    return found if names else [scenario.unsplit() for scenario in found]


def split_names(by: Any) -> tuple[str, ...]:
    """What `by=` names."""
    names = () if by is None else tuple(by) if isinstance(by, list | tuple) else (by,)
    if not all(isinstance(name, str) for name in names):
        raise ModelError(f'by={by!r} is not an attribute or a list of them. Write by="kind", or by=[] for no split.')
    return names


def _not_kept(option: str, asked: Any, kept: Any) -> ModelError:
    return ModelError(
        f"The experiment was run with {option}={kept!r}, and keeps no logs to work out another from. "
        f"Leave {option}= out, or run sk.experiment(..., {option}={asked!r})."
    )


def _of_result(result: Result, every: float | None, by: tuple[str, ...], within: float | None) -> Scenario:
    step = defaults.interval(result.blueprint, result.end) if every is None else every

    @cache
    def table(of: str, view: View) -> Figures:
        found = result.measure(of, step if view.timed else None, list(by) if view.split else None, within)
        return Figures(found.keys, found.edges, found.measures, found.values[np.newaxis])

    runs = np.array([result.replication]), np.array([result.end])
    return Scenario(result.blueprint.name, result.blueprint, *runs, step, by, within, {}, table)


def _of_sample(experiment: Experiment, label: Any) -> Scenario:
    sample = experiment.samples[label]
    return Scenario(
        str(label),
        sample.blueprint,
        sample.replications,
        sample.ends,
        experiment.every,
        experiment.by,
        experiment.within,
        sample.custom,
        cache(partial(_part, sample)),
    )


def _part(sample: Sample, of: str, view: View) -> Figures:
    panel = sample.panels[view]
    rows = [position for position, row in enumerate(panel.rows) if row[0] == of]
    return Figures([panel.rows[row][1:] for row in rows], panel.edges, panel.measures, panel.values[:, rows])
