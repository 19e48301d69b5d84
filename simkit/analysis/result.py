"""What a run gives back."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simkit.analysis import log_columns, records, storage, trace
from simkit.analysis.classes import attribute_names
from simkit.analysis.questions import WITH_STAYS, Analysis, choose
from simkit.analysis.table import Table
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.log import Log

By = str | list[str] | tuple[str, ...] | None

_HEADLINE = ["entered", "left", "remaining", "mean_count", "max_count", "mean_time", "p90_time", "utilization"]
_HEADLINE_IF_ANY = ["blocked", "down", "maintenance", "no_staff", "reneged", "overflowed", "lost", "used"]


class Result:
    """One run: its log, and every table that can be worked out from it. Each table is the caller's own to change.

    `of` is "component", "group", "resource", "system", "step" or "stock". `by` is one or a list of `attributes`,
    "source", "exit" and "outcome". `within`, a length of time or a list of them, adds `share_within` and
    `share_waiting_within`. `when` says whether a stay's time counts in the interval in which it "left" or "entered".
    """

    def __init__(self, blueprint: Blueprint, log: Log, *, seed: int = 0, replication: int = 0) -> None:
        self.blueprint = blueprint
        self.log = log
        self.seed = seed
        self.replication = replication
        self.end = log.end
        self._analysis = Analysis(blueprint, log)

    @property
    def attributes(self) -> tuple[str, ...]:
        """The names of the entities' attributes."""
        return tuple(attribute_names(self.log))

    @property
    def entities(self) -> pd.DataFrame:
        """A row for each entity: where and when it came and went, and the last value of each attribute."""
        return self._entities.copy(deep=False)

    @property
    def visits(self) -> pd.DataFrame:
        """A row for each component that an entity entered, each entity's rows in order."""
        return self._visits.copy(deep=False)

    # pandas copies on write, so a change to a shallow copy never reaches these.
    @cached_property
    def _entities(self) -> pd.DataFrame:
        return records.entity_table(self._analysis.history)

    @cached_property
    def _visits(self) -> pd.DataFrame:
        return records.visit_table(self._analysis.history)

    def summary(self, of: str = "component", by: By = None, within: Any = None, when: str = "left") -> pd.DataFrame:
        """The measures from the end of the warm-up to the end of the run."""
        return self.measure(of, None, by, within, when).summary()

    def intervals(
        self, every: Any, of: str = "component", by: By = None, within: Any = None, when: str = "left"
    ) -> pd.DataFrame:
        """The measures in each interval of length `every`, or with "month" in each calendar month."""
        if every is None:
            raise ModelError('intervals() needs a length, such as "30min". For the whole run, use summary().')
        return self.measure(of, every, by, within, when).intervals(self.blueprint.clock)

    def measure(
        self,
        of: str = "component",
        every: Any = None,
        by: By = None,
        within: Any = None,
        when: str = "left",
        *,
        whole: bool = False,
        stays: bool = False,
        occupancy: bool = False,
        times: bool = False,
    ) -> Table:
        """The figures of `intervals`, or of `summary` without `every`, as plain NumPy.

        With `whole`, the times, the shares of stays, `oldest` and `remaining` are of the waits that goals judge: each
        begins when the entity was first held up, and is filed where it began. `stays`, `occupancy` and `times` fill in
        those members.
        """
        return self._analysis.tables([of], every, by, within, when, whole, stays, occupancy, times)[of]

    def measure_each(
        self,
        of: Sequence[str] = ("component", "group", "resource", "system"),
        every: Any = None,
        by: By = None,
        within: Any = None,
        when: str = "left",
        *,
        whole: bool = False,
        stays: bool = False,
        occupancy: bool = False,
        times: bool = False,
        omit: Collection[str] = (),
    ) -> dict[str, Table]:
        """`measure` for each of several `of`. On a short run that takes little longer than one.

        The components and groups named in `omit` get no rows.
        """
        return self._analysis.tables(
            [of] if isinstance(of, str) else of, every, by, within, when, whole, stays, occupancy, times, omit
        )

    def occupancy(self, name: str, of: str | None = None) -> pd.Series:
        """The share of the time after the warm-up for which a component, group or Resource had each number inside."""
        time = self._analysis.occupancy(name, of)
        shares = time / (time.sum() or np.nan)
        return pd.Series(shares, index=pd.RangeIndex(len(time), name="count"), name=name)

    @property
    def gave_up(self) -> int:
        """How many entities reneged after the warm-up, each counted once however often it did."""
        history = self._analysis.history
        if not len(history.visits.early):
            return 0
        visit = history.reneges()
        late = history.time.take(history.leave.take(visit)) >= self.blueprint.clock.snap(self.blueprint.warmup)
        return len(np.unique(self.log.entity.take(visit[late])))

    def stays(self, of: str = "component", by: By = None) -> pd.DataFrame:
        """A row for each stay, with its labels. `counted` marks those that the summary's times are made from."""
        choose("of", of, WITH_STAYS)
        return records.stay_table(self._analysis, of, self._analysis.splits(by))

    def trace(self, entity: int | None = None) -> pd.DataFrame:
        """Everything that happened, or that happened to one entity, in order and in words."""
        return trace.trace_table(self._analysis.history, entity)

    def save(self, path: storage.PathLike) -> None:
        """Keep the result whole in one Parquet file, for `simkit.load`."""
        about, columns = log_columns.to_saved(self.log)
        about |= {"blueprint": self.blueprint.to_data(), "seed": self.seed, "replication": self.replication}
        storage.write(path, "result", about, columns)

    @classmethod
    def from_saved(cls, saved: storage.Saved) -> Result:
        about = saved.about
        log = log_columns.from_saved(about, saved.columns)
        return cls(Blueprint.from_data(about["blueprint"]), log, seed=about["seed"], replication=about["replication"])

    def __getstate__(self) -> tuple[Blueprint, Log, int, int]:
        return self.blueprint, self.log, self.seed, self.replication

    def __setstate__(self, state: tuple[Blueprint, Log, int, int]) -> None:
        Result.__init__(self, state[0], state[1], seed=state[2], replication=state[3])

    def __repr__(self) -> str:
        return f"<Result of {self.blueprint.name!r}: {self._in_brief()}>"

    def _repr_html_(self) -> str:
        table = pd.concat([self.summary(of) for of in ("system", "component", "resource")])
        shown = table[_HEADLINE + [measure for measure in _HEADLINE_IF_ANY if table[measure].any()]]
        html = shown.to_html(na_rep="", float_format=_figure, max_rows=60, index_names=False, border=0)
        warmup, unit = self.blueprint.warmup, self.blueprint.clock.unit_name
        note = f"Times are in {unit}." + (f" The warm-up of {warmup:g} {unit} is left out." if warmup else "")
        return f"<div><p><b>{escape(self.blueprint.name)}</b>: {escape(self._in_brief())}. {note}</p>{html}</div>"

    def _in_brief(self) -> str:
        entities = int(self.log.entity.max(initial=-1)) + 1
        run = f"seed {self.seed}" + (f", replication {self.replication}" if self.replication else "")
        counted = "1 entity" if entities == 1 else f"{entities:,} entities"
        return f"{counted} in {_figure(self.end)} {self.blueprint.clock.unit_name}, {run}"


def _figure(value: float) -> str:
    return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"


def messages(result: Result, rows: ArrayLike) -> list[str]:
    """The words of `Result.trace` for these rows of the log.

    Once the result has made any table, the cost is in proportion to the rows asked for.
    """
    return trace.describe(result._analysis.history, np.asarray(rows, dtype=np.intp))
