"""What `sk.optimize` and `sk.calibrate` have in common: the answer's members, and its table."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from simkit import wording
from simkit.analysis.measures import Description
from simkit.analysis.questions import column_names
from simkit.decisions.answer import Answer
from simkit.decisions.search import Search
from simkit.decisions.space import Point
from simkit.experiments.display import counted
from simkit.experiments.judging import MET, worst
from simkit.experiments.runner import Runner
from simkit.experiments.sample import Sample

_COLUMNS = ("mean", "low", "high", "n", "met", "finalist", "reason")
_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Found(Answer):
    """The outcome of a search over parameters.

    `table` has a row for every candidate that was tried, the winner and the other finalists first: its parameters,
    `mean`, `low`, `high`, `n`, whether it `met` the goals, whether it is a `finalist`, and the `reason` if it did not
    meet them or was set aside. A finalist's figures are from `experiment`, whose replications the search never saw.
    """

    best: dict[str, Any] | None
    """The parameters of the winner. None if nothing met the goals."""
    ties: list[dict[str, Any]]
    """Those of the other finalists that cannot be told from it."""
    runs_used: int
    """The replications in all."""
    measure: Description
    """What `mean` is."""

    def brief(self) -> pd.DataFrame:
        shown = self.table[self.table["finalist"]] if self.table["finalist"].any() else self.table.head(_SHOWN)
        rows = list(shown[list(_COLUMNS)].itertuples())
        columns = {
            wording.capital(self.measure.label): [
                wording.with_interval(row.mean, row.low, row.high, self.measure) for row in rows
            ],
            "Runs": [f"{row.n:,}" for row in rows],
        }
        if any(row.reason for row in rows):
            columns["Goals"] = [row.reason or "Met" for row in rows]
        return pd.DataFrame(columns, index=shown.index.rename("Finalist" if self.experiment else "Candidate"))


def table_of(search: Search, first: list[Point], figure: Callable[[Sample], Any]) -> pd.DataFrame:
    """The table of a search. `first` are its finalists in order, and `figure` gives `mean`, `low`, `high` and `n`."""
    space, rows = search.space, {}
    for point in dict.fromkeys([*first, *search.belief.ranking, *search.trials]):
        label, problem = space.label(point), search.trials[point].problem
        runner = search.fresh if point in first else search.runner
        if problem:
            own = (math.nan, math.nan, math.nan, 0, False, False, f"set aside: {problem}")
        elif label in runner.labels and runner.count(label):
            mean, low, high, n = figure(runner.sample(label))
            reason = shortcoming(runner, label)
            own = (float(mean), float(low), float(high), int(n), not reason, point in first, reason)
        else:
            continue
        rows[label] = (*space.parameters(point).values(), *own)
    columns = [*column_names(list(space.axes), (*_COLUMNS, "candidate")), *_COLUMNS]
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="candidate"), columns)


def shortcoming(runner: Runner, label: str) -> str:
    """Which goal a candidate does not meet, and why. Empty if it meets them all."""
    own = runner.verdicts(label)
    return "" if not own or (found := worst(own)).verdict == MET else found.told()


def named(finalists: list[str]) -> str:
    """Some finalists in a sentence: by their labels if that is short, or else by their number."""
    listed = " or ".join(f"({label})" for label in finalists)
    return (
        listed
        if len(listed) <= 100 or len(finalists) == 1
        else f"{len(finalists)} other finalists, such as ({finalists[0]})"
    )


def effort(search: Search) -> str:
    """What was tried, and what was set aside, in a sentence or two."""
    of_all = f" of {search.space.size:,}" * (len(search.trials) < search.space.size < math.inf)
    tried = f"{len(search.trials):,}{of_all} candidates" if of_all else counted(len(search.trials), "candidate")
    text = f"The search tried {tried} in {counted(search.runs, 'run')}."
    aside = {search.space.label(point): trial.problem for point, trial in search.trials.items() if trial.problem}
    if aside:
        names = wording.listing([f"({label})" for label in aside], 3)
        text += f" It set aside {names}, which could not be run: {next(iter(aside.values())).splitlines()[0]}"
    return text
