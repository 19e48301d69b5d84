"""One view of a result and of an experiment alike: scenarios, each with its tables pooled over the replications."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.analysis.measures import Description, base_measure
from simkit.analysis.outline import outline_of
from simkit.blueprint import Blueprint
from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.experiments.comparing import Figure, figures, own_figure
from simkit.experiments.confidence import Estimate, Spread
from simkit.experiments.daily import BY_HOUR
from simkit.experiments.reading import Reading, daily_reading, service_reading
from simkit.experiments.sample import GAVE_UP, SERVICE, Panel, Sample, View
from simkit.reporting import defaults

KINDS = ("component", "group", "resource", "system", "family", "stock", "step")
SYSTEM = "System"


def nothing(*shape: int) -> Estimate:
    """An array of estimates that have no value."""
    unknown = np.full(shape, np.nan)
    return Estimate(unknown, unknown, unknown, np.zeros(shape, dtype=int))


def at(estimates: Estimate, *where: Any) -> Estimate:
    """Some of an array of estimates."""
    return Estimate(*(each[where] for each in estimates))


@dataclass(frozen=True)
class Figures:
    """The rows of some kinds in a table."""

    panel: Panel
    kinds: tuple[str, ...]
    _estimates: dict[str, Estimate] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _places(self) -> list[int]:
        return [position for position, row in enumerate(self.panel.rows) if row[0] in self.kinds]

    @cached_property
    def keys(self) -> Sequence[tuple[Any, ...]]:
        """(name, *labels)."""
        return [self.panel.rows[position][1:] for position in self._places]

    def row(self, key: tuple[Any, ...]) -> tuple[Any, ...]:
        """A key with its kind in front, as the panel has it."""
        rows = [(kind, *key) for kind in self.kinds]
        return next((row for row in rows if row in self.panel.position), rows[0])

    @property
    def edges(self) -> np.ndarray:
        return self.panel.edges

    @property
    def measures(self) -> tuple[str, ...]:
        return self.panel.measures

    def column(self, measure: str) -> str | None:
        """The table's name for a measure, if it has it. Of several `share_within`s, that is the first."""
        return next((each for each in self.measures if measure in (each, base_measure(each))), None)

    def __getitem__(self, measure: str) -> Estimate:
        """One measure by key and interval; all NaN if the table lacks it."""
        if measure not in self._estimates:
            column, shape = self.column(measure), (len(self.keys), len(self.edges) - 1)
            self._estimates[measure] = at(self.panel.estimate(column), self._places) if column else nothing(*shape)
        return self._estimates[measure]

    def single_runs(self, measure: str) -> np.ndarray | None:
        """The least and the most that single runs had, by key and interval, in an experiment's table by interval."""
        single, column = self.panel.single, self.column(measure)
        return None if single is None or not column else single[..., self.measures.index(column)][:, self._places]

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
    every: float | str | None
    """A length of time, or "month"."""
    by: tuple[str, ...]
    within: float | None
    custom: dict[str, Description]
    """The user's own measures."""
    gave_up: float
    """How many entities gave up waiting at least once, in an average run. NaN where a saved file does not say."""
    sample: Sample | None
    """None for a result."""
    _table: Callable[[tuple[str, ...], View], Figures | None]
    families: dict[str, list[str]] = field(default_factory=dict)
    """Where like components are shown together, each such part of `blueprint`, with the names of its members."""
    with_families: bool = False
    """Whether the tables of components have the rows of families too."""
    _figures: dict[tuple[Any, ...], Any] = field(default_factory=dict, repr=False)

    @property
    def clock(self) -> Clock:
        return self.blueprint.clock

    @property
    def replications(self) -> int:
        return len(self.ends)

    def unsplit(self) -> Scenario:
        return replace(self, by=())

    def summary(self, of: str, *, split: bool = False) -> Figures:
        return self.table(of, View(timed=False, split=split and bool(self.by)))

    def intervals(self, of: str, *, split: bool = False) -> Figures:
        """Only where `every` is set."""
        return self.table(of, View(timed=True, split=split and bool(self.by)))

    def service(self, of: str, *, timed: bool = False) -> Figures:
        """Whole waits, from when an entity was first held up, filed where they began. Only where `within` is set."""
        return self.table(of, View(timed, split=False, subject=SERVICE))

    def has(self, view: View) -> bool:
        return self._table(("system",), view) is not None

    def table(self, of: str, view: View) -> Figures:
        found = self._table((of, "family") if of == "component" and self.with_families else (of,), view)
        assert found is not None
        return found

    def figure(self, of: str, key: tuple[Any, ...], measure: str, *, service: bool = False) -> Figure:
        """One figure of the summary or of `service`, or one of the user's own. It has no value for an unknown key."""
        if self.sample is not None and measure in self.custom:
            return own_figure(self.sample, measure)
        table = self.service(of) if service else self.summary(of, split=len(key) > 1)
        if self.sample is not None and (column := table.column(measure)):
            view = next(view for view, panel in self.sample.panels.items() if panel is table.panel)
            if (asked := (view, table.row(key))) not in self._figures:
                self._figures[asked] = figures(self.sample, *asked)
            return self._figures[asked][column]
        own = table[measure].mean[table.keys.index(key), 0] if key in table.keys else np.nan
        return Figure.of_values(self.numbers, np.full(self.replications, own))

    def waiting_places(self) -> list[str]:
        """The queues, and any other component without a time of its own in which entities were held up.

        A part that waits to be used is in store, and an order made on demand keeps nobody waiting.
        """
        components, stores = self.summary("component"), self.stores()
        first: dict[Any, int] = {}  # so that those of one group come together
        for position, part in enumerate(self.blueprint.parts):
            first.setdefault(part.groups or part.name, position)
        return [
            part.name
            for part in sorted(self.blueprint.parts, key=lambda part: first[part.groups or part.name])
            if part.role == "wait" or (part.role in ("source", "step") and components.mean(part.name, "mean_count") > 0)
            if part.name not in stores and not part.on_demand
        ]

    def stores(self) -> set[str]:
        """The Queues that parts are taken from, and the components that lead only to them."""
        supply = outline_of(self.blueprint).supply_lines
        return {part.name for index, part in enumerate(self.blueprint.parts) if part.consumed or index in supply}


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
    every, within = (each if each in (None, "month") else clock.length(each) for each in (every, _first(within)))
    names = split_names(by)
    if isinstance(source, Result):
        if only is not None:
            raise ModelError("scenario= is for an experiment: a result has only one.")
        return [_of_result(source, every, names, within)]
    for option, asked, kept in (("every", every, source.every), ("within", within, _first(source.within))):
        if asked is not None and asked != kept:
            raise _not_kept(option, asked, kept)
    if names and names != source.by:
        raise _not_kept("by", list(names), list(source.by) or None)
    if only is not None and only not in source.samples:
        labels = wording.listing([repr(label) for label in source.samples], 12)
        raise ModelError(f"The experiment has no scenario {only!r}. It has {labels}.")
    found = [_of_sample(source, label) for label in source.samples if only is None or label == only]
    return found if names else [scenario.unsplit() for scenario in found]


def _first(within: Any) -> Any:
    return within[0] if isinstance(within, list | tuple) else within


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


def _of_result(result: Result, every: Any, by: tuple[str, ...], within: float | None) -> Scenario:
    step = defaults.interval(result.blueprint, result.end) if every is None else every

    @cache
    def read(kinds: tuple[str, ...], view: View) -> Panel | None:
        length = step if view.timed else None
        if view == BY_HOUR:
            found = daily_reading(result)
        elif view.subject == SERVICE:
            found = service_reading(result, length, within)
        else:
            found = Reading.of_tables(result.measure_each(kinds, length, list(by) if view.split else None, within))
        if found is None:
            return None
        unknown = np.full(found.values.shape, np.nan)
        spread = Spread(found.values, unknown, unknown, (~np.isnan(found.values)).astype(int))
        return Panel(list(found.rows), found.edges, found.measures, spread)

    @cache
    def table(kinds: tuple[str, ...], view: View) -> Figures | None:
        panel = read(() if view.subject else kinds, view)
        return None if panel is None else Figures(panel, kinds)

    runs = np.array([result.replication]), np.array([result.end])
    return Scenario(result.blueprint.name, result.blueprint, *runs, step, by, within, {}, result.gave_up, None, table)


def _of_sample(experiment: Experiment, label: Any) -> Scenario:
    sample = experiment.samples[label]
    return Scenario(
        str(label),
        sample.blueprint,
        sample.replications,
        sample.ends,
        experiment.every,
        experiment.by,
        _first(experiment.within),
        experiment.measures,
        sample.panels[GAVE_UP].spread.mean.item() if GAVE_UP in sample.panels else math.nan,
        sample,
        cache(partial(_part, sample)),
    )


def _part(sample: Sample, kinds: tuple[str, ...], view: View) -> Figures | None:
    """An experiment of format 1 has no whole waits, and its service levels are those of the ordinary tables."""
    plain = view._replace(subject="") if view.subject == SERVICE else view
    panel = sample.panels.get(view) or sample.panels.get(plain)
    return None if panel is None else Figures(panel, kinds)
