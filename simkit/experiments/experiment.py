"""The outcome of an experiment, and its tables."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import pandas as pd

from simkit.blueprint import Blueprint
from simkit.experiments.confidence import LEVEL
from simkit.experiments.sample import Sample


@dataclass(eq=False, repr=False)
class Experiment:
    """The replications of one or more scenarios. `sk.experiment` makes one, and `sk.load` reads one back.

    With `by=`, every table has those levels after `name`; pass `split=False` for the unsplit figures.
    The user's own measures have `of` "custom", and their name as both `name` and `measure`.
    """

    samples: dict[Any, Sample]
    seed: int
    every: float | None = None
    """The length of an interval, in the models' time unit."""
    by: tuple[str, ...] = ()
    within: float | None = None
    """In the models' time unit."""
    when: str = "left"
    precision: float | None = None
    precision_met: bool | None = None
    """None where no precision was asked for."""
    complete: bool = True
    """False for what was left after an interruption or an error."""
    parameters: dict[Any, dict[str, Any]] = field(default_factory=dict)
    """The parameters of each scenario, where `sk.grid` made them or someone has set them. They are saved."""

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
        """How many each scenario has; in an incomplete experiment, the most that any has."""
        return max(len(sample.replications) for sample in self.samples.values())

    @property
    def runs(self) -> pd.DataFrame:
        """Columns `scenario`, `replication`, `of`, `name`, those of `by`, `measure` and `value`."""
        return self.values()

    def values(self, *, split: bool = True) -> pd.DataFrame:
        """`runs`, which `split=False` gives without the split."""
        raise NotImplementedError

    def summary(self, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """Index `scenario`, `of`, `name`, those of `by`, `measure`; columns `mean`, `low`, `high`, `n`."""
        raise NotImplementedError

    def differences(self, baseline: Any, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """Each other scenario minus `baseline`, replication by replication, in the shape of `summary`."""
        raise NotImplementedError

    def intervals(self, level: float = LEVEL, *, split: bool = True) -> pd.DataFrame:
        """The index of `summary`, then `start`; columns `end`, `clock` (with a start), `mean`, `low`, `high`, `n`."""
        raise NotImplementedError

    def save(self, path: str | PathLike[str]) -> None:
        """Write one Parquet file, whole or not at all, that `sk.load` reads."""
        raise NotImplementedError
