"""The outcome of an experiment, and its tables."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from simkit.analysis import Result, storage
from simkit.analysis.measures import Description
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.experiments import display, frames, saving
from simkit.experiments.comparing import UNFINISHED
from simkit.experiments.confidence import LEVEL, Estimate
from simkit.experiments.judging import Target, judge
from simkit.experiments.occupancy import occupancy_table
from simkit.experiments.sample import Sample, View, measure_view
from simkit.simulation import run
from simkit.version import __version__

if TYPE_CHECKING:
    from simkit.model import Model


@dataclass(eq=False, repr=False)
class Experiment:
    """The replications of one or more scenarios. `sk.experiment` makes one, and `sk.load` reads one back.

    With `by=`, every table has those levels after `name`; pass `split=False` for the unsplit figures.
    The user's own measures have `of` "custom", and their name as both `name` and `measure`.
    """

    samples: dict[Any, Sample]
    seed: int
    every: float | str | None = None
    """The length of an interval, in the models' time unit, or "month"."""
    by: tuple[str, ...] = ()
    within: float | tuple[float, ...] | None = None
    """In the models' time unit."""
    when: str = "left"
    measures: dict[str, Description] = field(default_factory=dict)
    """The label, unit and direction of each of the user's own measures."""
    targets: list[Target] = field(default_factory=list)
    """The goals, as plain data."""
    precision: float | None = None
    precision_met: bool | None = None
    """None where no precision was asked for."""
    complete: bool = True
    """False for what was left after an interruption or an error."""
    parameters: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """The parameters of each scenario, where `sk.grid` made them or someone has set them. They are saved."""
    version: str = __version__
    """Of the simkit that ran it."""
    models: dict[Any, Model] = field(default_factory=dict)
    """The model of each scenario, to repeat a replication with. They are not saved or pickled."""

    @property
    def scenarios(self) -> list[Any]:
        """The labels, in order. A lone model's label is its name."""
        return list(self.samples)

    @property
    def blueprints(self) -> dict[Any, Blueprint]:
        return {label: sample.blueprint for label, sample in self.samples.items()}

    @property
    def blueprint(self) -> Blueprint:
        """That of the first scenario. All share its time unit."""
        return next(iter(self.samples.values())).blueprint

    @property
    def replications(self) -> int:
        """How many each scenario has; where they differ, as after an interruption, the most that any has."""
        return max(len(sample.replications) for sample in self.samples.values())

    @property
    def runs(self) -> pd.DataFrame:
        """Columns `scenario`, `replication`, `of`, `name`, those of `by`, `measure` and `value`."""
        return self.values()

    def values(self, *, split: bool = True) -> pd.DataFrame:
        """`runs`, which `split=False` gives without the split."""
        return frames.long_table(self, self._view(split))

    def summary(self, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """Index `scenario`, `of`, `name`, those of `by`, `measure`; columns `mean`, `low`, `high`, `n`.

        Means, percentiles and shares of stays are over the stays of all replications. Any other figure is the mean of
        the replications' own. `n` counts those in which the measure has a value. Fewer than 2 give no interval.
        """
        return frames.estimates(self, self._view(split), level)

    def differences(self, baseline: Any, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """Each other scenario minus `baseline`, paired by replication, in the shape of `summary`.

        Warns where unfinished stays leave the difference in the time in the system without meaning.
        """
        table = self.verdicts(baseline, level, split=split)
        whole = self.verdicts(baseline, level, split=False) if split and self.by else table
        time = whole.xs(("system", "mean_time"), level=("of", "measure"))
        if len(doubtful := time[(time["verdict"] == UNFINISHED) & (time["low"] * time["high"] > 0)]):
            warnings.warn(
                f"The times of {doubtful.index[0][0]!r} and {baseline!r} leave out too many unfinished stays to be "
                "compared. Compare mean_count, or run with drain=True. verdicts() marks each such difference.",
                stacklevel=2,
            )
        return table.drop(columns="verdict")

    def verdicts(self, baseline: Any, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """`differences` with a column `verdict`, such as "Clearly lower" or "Too many unfinished to tell"."""
        if baseline not in self.scenarios:
            raise ModelError(f"No scenario is called {baseline!r}. Choose one of {self.scenarios}.")
        if len(self.samples) == 1:
            raise ModelError(
                f"{baseline!r} is the only scenario, so there is nothing to compare it with. Give sk.experiment "
                'several: {"Now": build(), "Four booths": build(booths=4)}.'
            )
        return frames.differences(self, self._view(split), baseline, level)

    @property
    def goals(self) -> pd.DataFrame:
        """Index `scenario`, `goal`; `mean`, `low`, `high` and `n` where it does worst, `where`, `verdict`, `reason`."""
        found = {
            (label, each.target.text): (*each.estimate, each.where, each.verdict, each.reason)
            for label, sample in self.samples.items()
            for each in judge(self.targets, sample)
        }
        index = pd.MultiIndex.from_tuples(list(found), names=["scenario", "goal"])
        return pd.DataFrame(
            list(found.values()), index=index, columns=[*Estimate._fields, "where", "verdict", "reason"]
        )

    def breakdown(self, name: str, level: float = LEVEL) -> pd.DataFrame:
        """The parts of a Cost among the `measures`. Index `scenario`, `part`; columns `mean`, `low`, `high`, `n`."""
        if name not in (costs := [each for each, about in self.measures.items() if about.kind == "cost"]):
            raise ModelError(f"The experiment has no Cost called {name!r} among its measures. It has: {costs}.")
        parts = {}
        for label, sample in self.samples.items():
            panel = sample.panels[measure_view(name)]
            columns = {column: each[1:, 0] for column, each in panel.estimate("value", level)._asdict().items()}
            parts[label] = pd.DataFrame(columns, index=[row[1] for row in panel.rows[1:]])
        return pd.concat(parts, names=["scenario", "part"])

    def intervals(self, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """The index of `summary`, then `start`; columns `end`, `clock` (with a start), `mean`, `low`, `high`, `n`.

        A drained replication that has ended counts as empty from then on: its counts are 0, and are in `n`, while
        its times and shares are missing.
        """
        if self.every is None:
            raise ModelError('This experiment kept no intervals. Run it with their length, such as every="30min".')
        return frames.estimates(self, self._view(split, timed=True), level)

    def occupancy(self, name: str, of: str | None = None, level: float = LEVEL) -> pd.DataFrame:
        """The share of all runs' time with each number inside. Index `scenario`, `count`; `mean`, `low`, `high`."""
        return occupancy_table(self.samples, name, of, level)

    def first_run(self, scenario: Any = None, *, progress: bool | None = None) -> Result:
        """Repeat the first replication of `scenario`, or of the first one, and give its Result with the whole log."""
        label = self.scenarios[0] if scenario is None else scenario
        if label not in self.scenarios:
            raise ModelError(f"No scenario is called {label!r}. Choose one of {self.scenarios}.")
        replication = int(self.samples[label].replications[0])
        if label not in self.models:
            raise ModelError(
                "This needs the entities of one run, and an experiment that was loaded has no model to run. "
                f"Use sk.run(model, seed={self.seed}, replication={replication}) instead."
            )
        return run(self.models[label], seed=self.seed, replication=replication, progress=progress)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one Parquet file, whole or not at all, that `sk.load` reads."""
        storage.write(path, "experiment", *saving.flatten(self), repetitive=True)

    def _view(self, split: bool, timed: bool = False) -> View:
        return View(timed, split=bool(split and self.by))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"models": {}}

    def __repr__(self) -> str:
        return display.as_text(display.describe(self), display.headlines(self))

    def _repr_html_(self) -> str:
        return display.as_html(display.describe(self), display.headlines(self))


def load(path: str | PathLike[str]) -> Result | Experiment:
    """Read back what `Result.save` or `Experiment.save` wrote. A damaged or newer file is an InputError."""
    saved = storage.read(path)
    with storage.reading(path):
        if saved.kind == "experiment":
            return Experiment(**saving.rebuild(saved))
        return Result.from_saved(saved)
