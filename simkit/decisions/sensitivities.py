"""`sk.sensitivity`: which parameters matter to a measure."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis.measures import Description
from simkit.decisions.answer import Answer, keeping
from simkit.errors import ModelError, refuse
from simkit.experiments.comparing import UNFINISHED, own_figure
from simkit.experiments.display import counted
from simkit.experiments.measure import as_measures, named_measure
from simkit.experiments.runner import Runner
from simkit.experiments.running import Measures, check_size
from simkit.experiments.scenarios import built, check_parameters
from simkit.limits import limits
from simkit.model import Model
from simkit.reporting.plot.tornado import draw_tornado
from simkit.values.base import brief, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BASE = "Base"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sensitivity(Answer):
    """What `sk.sensitivity` found.

    `table` has a row for each `parameter` and `value`, the parameter with the widest swing first: the paired difference
    from the base as `mean`, `low` and `high`, the `n` pairs, and the `verdict`. `experiment` has a scenario for each.
    """

    base: dict[str, Any]
    """The values from which the parameters were moved."""
    measure: Description
    """What the differences are of."""
    _written: pd.DataFrame
    """The table with each value as text, since an index holds True and 1 as one value."""

    def brief(self) -> pd.DataFrame:
        rows = list(self._written.itertuples())
        columns = {
            "Base": [wording.setting(self.base[row.Index[0]]) for row in rows],
            "Moved to": [row.Index[1] for row in rows],
            f"Change in {self.measure.label}": [_change(row, self.measure) for row in rows],
            "Verdict": [row.verdict for row in rows],
        }
        return pd.DataFrame(columns, index=pd.Index([row.Index[0] for row in rows], name="Parameter"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw a tornado: a bar from the base for each value, with its confidence interval."""
        return draw_tornado(ax, self._written, self.base, self.measure)


def sensitivity(
    build: Callable[..., Model],
    ranges: Mapping[str, Sequence[Any]],
    measure: Any,
    *,
    base: Mapping[str, Any] | None = None,
    replications: int = 30,
    seed: int = 0,
    every: Any = None,
    by: str | Sequence[str] | None = None,
    within: Any = None,
    measures: Measures | None = None,
    jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Sensitivity:
    """Move one parameter of `build` at a time to each end of its range, and find the change in a Measure.

    A range is a pair of ends, or a list of any values. The others stay at `build`'s defaults, or as `base` gives them.
    All run on common random numbers. The rest is as for `sk.experiment`.

    A KeyboardInterrupt carries the answer so far as `.found`.
    """
    check_size(replications)
    if replications == 1:
        raise ModelError("One replication gives no confidence interval for a difference. Use 10 or more.")
    named = as_measures(measures)
    name, measure = named_measure(measure, named, "to compare")
    given = {} if base is None else base
    moves = _moves(ranges, given)
    parameters = {BASE: dict(given)} | {label: {**given, each: value} for label, (each, value) in moves.items()}
    usual = _base_values(build, list(ranges), given)
    models = {label: built(build, own, label) for label, own in parameters.items()}
    runner = Runner(
        seed, every=every, by=by, within=within, measures={name: measure} | named,
        jobs=jobs, client=client, progress=progress, title="Sensitivity",
    )  # fmt: skip
    runner.add(models, {label: usual | own for label, own in parameters.items()})
    with keeping(runner, lambda: _answer(runner, name, moves, usual, complete=False)):
        runner.extend(dict.fromkeys(models, replications))
    if (found := _answer(runner, name, moves, usual, complete=True)) is None:
        blueprint = models[BASE].blueprint
        label = wording.capital(measure.describe(blueprint, name).label)
        raise ModelError(f"{label} has no value in any run of the base, so there is nothing to compare with.")
    return found


def _moves(ranges: Any, base: Any) -> dict[str, tuple[str, Any]]:
    """Each parameter with each of its values, by the label of that scenario."""
    if not isinstance(ranges, Mapping) or not ranges:
        raise ModelError(f'The ranges are {brief(ranges)}. Give some parameters to move: {{"service": (1.4, 1.8)}}.')
    if not isinstance(base, Mapping):
        raise ModelError(f'base={brief(base)} must give values by parameter, such as {{"service": 1.6}}.')
    moves: dict[str, tuple[str, Any]] = {}
    problems = []
    for name, values in ranges.items():
        if not isinstance(values, tuple | list | range | np.ndarray) or not len(values[:1]):
            problems.append(f"{name} has {brief(values)}. Give the two ends of its range, or a list of values.")
            continue
        if len(moves) + len(values[: limits.scenarios + 1]) > limits.scenarios:
            raise ModelError(
                f"With those of {name}, the ranges have more than {limits.scenarios:,} values, each a scenario to run. "
                "Give only the two ends of each range, or raise sk.limits.scenarios."
            )
        own = {f"{name}={wording.setting(value)}": (name, plain(value)) for value in values}
        if len(own) < len(values):
            problems.append(f"{name} has {brief(values)}, two of which read the same. Give each value once.")
        moves |= own
    refuse("The sensitivity", problems)
    return moves


def _base_values(build: Callable[..., Model], names: list[str], given: Mapping[str, Any]) -> dict[str, Any]:
    known = inspect.signature(build).parameters.values() if callable(build) else ()
    values = {each.name: each.default for each in known if each.default is not each.empty} | dict(given)
    if missing := [name for name in names if name not in values]:
        check_parameters(build, dict.fromkeys([*names, *given]), missing[0])
        raise ModelError(f"build has no default for {missing[0]} to move it from. Give base={{{missing[0]!r}: ...}}.")
    return {name: values[name] for name in names}


def _answer(
    runner: Runner, name: str, moves: dict[str, tuple[str, Any]], usual: dict[str, Any], *, complete: bool
) -> Sensitivity | None:
    """None if there is nothing to compare yet."""
    if not all(map(runner.count, runner.labels)) or not (base := own_figure(runner.sample(BASE), name)).spread.n:
        return None
    rows = []
    for label, (parameter, value) in moves.items():
        figure = own_figure(runner.sample(label), name)
        mean, low, high, n = figure.minus(base).estimate()
        key = value if isinstance(value, Hashable) else wording.setting(value)
        rows.append((parameter, key, float(mean), float(low), float(high), int(n), str(figure.verdict(base))))
    table = pd.DataFrame(rows, columns=["parameter", "value", "mean", "low", "high", "n", "verdict"])
    table["value"] = pd.Series([row[1] for row in rows], dtype=object)  # so that a whole number stays one
    means = table["mean"].fillna(0).groupby(table["parameter"])
    swing = means.transform("max").clip(lower=0) - means.transform("min").clip(upper=0)
    table = table.loc[swing.sort_values(ascending=False, kind="stable").index]
    written = table.assign(value=[*map(wording.setting, table["value"])])
    table, written = (each.set_index(["parameter", "value"]) for each in (table, written))

    experiment = runner.experiment(complete=complete)
    about = experiment.measures[name]
    mean, low, high, n = base.estimate()
    text = "" if complete else "The runs were interrupted. "
    text += f"{_ranking(written, about)} In the base, {about.label} is "
    text += f"{wording.with_interval(mean, low, high, about)}, over {counted(int(n), 'run')}."
    return Sensitivity(answer=text, table=table, experiment=experiment, base=usual, measure=about, _written=written)


def _ranking(table: pd.DataFrame, about: Description) -> str:
    def having(*verdicts: str) -> list[str]:
        return list(table[table["verdict"].isin(verdicts)].index.unique("parameter"))

    clear, unknown = having("Clearly higher", "Clearly lower"), having(UNFINISHED, "Not comparable")
    if clear:
        ends = [f"{_change(row, about)} at {row.Index}" for row in table.loc[clear[0]].itertuples()]
        among = " that can be judged" * bool(unknown)
        text = f"Of the parameters{among}, {clear[0]} moves {about.label} most: by {wording.listing(ends, len(ends))}."
        text += f" Then {'come' if clear[2:] else 'comes'} {wording.listing(clear[1:], 6)}." * bool(clear[1:])
        if rest := [each for each in table.index.unique("parameter") if each not in (*clear, *unknown)]:
            text += f" No clear change comes from {wording.listing(rest, 6)}."
    else:
        text = f"No parameter clearly moves {about.label}."
    if unknown:
        text += f" At some values of {wording.listing(unknown, 6)} the change cannot be told, and may be large: "
        text += "too many are unfinished at the end, or the measure has no value."
    return text


def _change(row: Any, about: Description) -> str:
    """ "+1.20 min (0.95 to 1.45)". A change in a share is in percentage points."""
    if math.isnan(row.mean):
        return wording.MISSING
    scale, about = (100, about._replace(unit="points")) if about.unit == "%" else (1, about)
    return "+" * (row.mean > 0) + wording.with_interval(scale * row.mean, scale * row.low, scale * row.high, about)
