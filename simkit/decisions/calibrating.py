"""`sk.calibrate`: the parameters with which a model comes closest to what was observed."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis import Result
from simkit.analysis.measures import Description
from simkit.blueprint import Blueprint
from simkit.decisions.answer import keeping
from simkit.decisions.found import Found, effort, named, table_of
from simkit.decisions.search import Search
from simkit.decisions.space import Point
from simkit.errors import ModelError
from simkit.experiments.confidence import Estimate, t_value
from simkit.experiments.measure import Measure, as_measure
from simkit.experiments.observed import observed_by_period
from simkit.experiments.pooling import RANGE_RUNS
from simkit.experiments.reading import Reading
from simkit.experiments.runner import Runner
from simkit.experiments.sample import Sample, View
from simkit.model import Model
from simkit.reporting.plot.observed import Overlay, draw_fits

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VIEW = View(False, False, "periods")
_LEAST_RUNS = 4
"""The gap of a single run is mostly that run's own chance."""
_CLOSE = 0.01
"""A gap below this share of the observations is a fit, even in a model without chance."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(Found):
    """What `sk.calibrate` found. A candidate's `mean` is the root of its mean squared gap from the observations."""

    fits: bool
    """False where even the best leaves the observations outside the range of the model's single runs."""
    periods: pd.DataFrame
    """By the `start` of each period: its `end`, what was `observed`, the best fit's `mean`, and the `least` and `most`
    of its single runs."""
    _figure: Description
    _blueprint: Blueprint

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the observations against the best fit, and the range in which its single runs fall."""
        edges = np.union1d(self.periods.index, self.periods["end"])
        table, figure = self.periods.reindex(edges[:-1]), self._figure
        ends = table[["least", "most"]].to_numpy().T
        fit = Overlay("Model", edges, table["mean"].to_numpy(), ends, self.table["n"].iloc[0])
        title = f"{wording.capital(figure.label)}, with {self.table.index[0]}"
        label = {"share": "Share", "time": "Time"}.get(figure.kind, "Number")
        return draw_fits(ax, self._blueprint, [fit], table["observed"].to_numpy(), title, label, figure.unit)


def calibrate(
    build: Callable[..., Model],
    space: Mapping[str, Any],
    measure: Measure,
    *,
    observed: Any,
    every: Any,
    when: str = "left",
    where: Callable[..., Any] | None = None,
    max_runs: int = 1000,
    seed: int = 0,
    jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Calibration:
    """Search for the arguments of `build` with the least squared gap between `measure` and `observed`.

    `observed` is a dict, a Series or a table of two columns, with a value for the start of each period of length
    `every`. `when` says in which period a stay counts.
    The rest is as for `sk.optimize`.
    """
    measure = as_measure(measure, "The measure")
    if not measure.in_tables or every is None:
        raise ModelError(
            'sk.calibrate compares a figure period by period. Give one from the tables, such as sk.Measure("Line", '
            '"mean_count"), and the length of a period, such as every="30min".'
        )
    runner = Runner(
        seed, every=every, when=when, measures={measure.label: measure}, probes=[_ByPeriod(measure, every, when)],
        jobs=jobs, client=client, progress=progress, title="Calibration", tables=False, lenient=True,
    )  # fmt: skip
    fitter = _Fitter(measure, observed)
    search = Search(build, space, where, runner, fitter.score, max_runs, _LEAST_RUNS)
    with keeping(runner, lambda: fitter.answer(search, search.belief.ranking[0]) if search.belief.ranking else None):
        search.explore()
        search.confirm(fitter.contenders(search))
    if not search.finalists:
        raise ModelError(f"No finalist could be run. {effort(search)}")
    return fitter.answer(search)


@dataclass(frozen=True)
class _ByPeriod:
    """The probe for a Measure with a row for each period, so that every replication's own figures are kept."""

    measure: Measure
    every: Any
    when: str

    def __call__(self, result: Result) -> dict[View, Reading]:
        reading = self.measure.read(result, self.every, self.when)
        assert reading.weights is not None
        rows = tuple(("period", start) for start in reading.edges[:-1].tolist())
        values, weights = reading.values.swapaxes(0, 1), reading.weights.swapaxes(0, 1)
        return {_VIEW: reading._replace(rows=rows, edges=np.zeros(2), values=values, weights=weights)}


class _Fitter:
    """Measures each candidate's gap from the observations, and turns a search into its answer."""

    def __init__(self, measure: Measure, observed: Any) -> None:
        self._measure, self._given = measure, observed
        self._periods: pd.DataFrame | None = None

    def _observed(self, sample: Sample) -> np.ndarray:
        if self._periods is None:
            # The periods of a drain differ from one candidate to the next, and so are not compared.
            end = sample.blueprint.duration
            edges = np.array([*(start for _, start in sample.panels[_VIEW].rows if start < end), end])
            seen = observed_by_period(self._given, sample.blueprint.clock, edges)
            if self._measure.unit == "%" and np.nanmax(seen) > 1:
                raise ModelError(f"The measure is a share, and observed= has {np.nanmax(seen):g}: 80% is 0.8.")
            self._periods = pd.DataFrame(
                {"end": edges[1:], "observed": seen}, pd.Index(edges[:-1], name="start")
            ).dropna()
        return self._periods["observed"].to_numpy()

    def _figures(self, sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In the observed periods: the model's figure, its standard error, and each run's own figure."""
        self._observed(sample)
        assert self._periods is not None
        panel = sample.panels[_VIEW]
        rows = np.array([panel.position.get(("period", start), -1) for start in self._periods.index])
        mean, error, _, _ = panel.spread.at(rows, 0, 0)
        # A period in which the model has no stays must not excuse it from the observation.
        return np.where((rows < 0) | np.isnan(mean), 0, mean), np.nan_to_num(error), panel.runs(rows)[..., 0]

    def score(self, sample: Sample) -> float:
        """The mean squared gap, less what a few replications add to it by chance."""
        mean, error, _ = self._figures(sample)
        return float(np.mean((mean - self._observed(sample)) ** 2 - error**2))

    def _gap(self, sample: Sample) -> Estimate:
        """The root of the mean squared gap, with an interval for the chance in the model's runs."""
        mean, _, runs = self._figures(sample)
        gaps, n = mean - self._observed(sample), len(runs)
        pulls = 2 * (np.nan_to_num(runs - mean) * gaps).mean(axis=1)
        half = t_value(n) * pulls.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan
        square = np.mean(gaps**2)
        root, low, high = np.sqrt([square, np.maximum(square - half, 0), square + half])
        return Estimate(root, low, high, np.array(n))

    def _is_tied(self, sample: Sample, best: Sample) -> bool:
        """Whether observations from this candidate could by chance lie as much nearer to the best as ours do."""
        (mean, _, runs), (fit, _, fit_runs) = self._figures(sample), self._figures(best)
        noise = np.nan_to_num(np.vstack([runs - mean, fit_runs - fit])) @ (fit - mean)
        pull = (self._observed(sample) - mean) @ (fit - mean)
        tolerance = _CLOSE * np.abs(self._observed(sample)).mean()
        return bool(pull <= 2 * noise.std() or np.abs(fit - mean).max() <= tolerance / 10)

    def contenders(self, search: Search) -> list[Point]:
        """The leader, and those that fit about as well with parameters that are the furthest from one another."""
        leader, *others = ranking = search.belief.ranking
        sample = {point: search.runner.sample(search.space.label(point)) for point in ranking[:300]}
        tied = [point for point in others[:299] if self._is_tied(sample[point], sample[leader])]
        chosen = [leader, *others[:1]]
        while tied and len(chosen) < search.places:
            apart = search.space.gaps(np.array(tied), np.array(chosen)).sum(axis=0).min(axis=1)
            chosen.append(tied.pop(int(apart.argmax())))
        return list(dict.fromkeys([*chosen, *others]))[: search.places]

    def answer(self, search: Search, leader: Point | None = None) -> Calibration:
        """From the finalists, or from the `leader` of a search that was interrupted."""
        space, runner = search.space, search.fresh if leader is None else search.runner
        samples = {point: runner.sample(space.label(point)) for point in ([leader] if leader else search.finalists)}
        best, *others = order = sorted(samples, key=lambda point: self.score(samples[point]))
        ties = [point for point in others if self._is_tied(samples[point], samples[best])]
        mean, _, runs = self._figures(samples[best])
        assert self._periods is not None
        single = runs[:RANGE_RUNS]
        periods = self._periods.assign(mean=mean, least=np.fmin.reduce(single), most=np.fmax.reduce(single))
        blueprint, gap = samples[best].blueprint, float(self._gap(samples[best]).mean)
        figure = self._measure.describe(blueprint)

        observed = periods["observed"]
        slack = _CLOSE * observed.abs().mean()
        outside = int((~observed.between(periods["least"] - slack, periods["most"] + slack)).sum())
        furthest = math.sqrt(np.square(np.nan_to_num(runs - mean)).mean(axis=1).max()) + slack
        fits = gap <= furthest or (outside <= len(observed) / 4 and gap <= 1.5 * furthest)
        size = wording.spaced(wording.notation_of(figure, gap).full(gap)).replace("%", " points")
        text = f"{space.label(best)} fits best: the {figure.label} is typically {size} from what was observed."
        if leader:
            text = f"The search was interrupted. So far {text}"
        elif not fits:
            text += (
                f" Even so, {outside} of the {len(observed)} observations are outside the range of the model's single "
                "runs: the model, or the space, lacks something."
            )
        if ties:
            text += f" The data cannot tell it from {named(list(map(space.label, ties)))}."
        return Calibration(
            answer=f"{text} {effort(search)}",
            table=table_of(search, [] if leader else order, self._gap),
            experiment=None if leader else runner.experiment(map(space.label, order)),
            best=space.parameters(best),
            ties=list(map(space.parameters, ties)),
            runs_used=search.runs,
            measure=Description("Typical gap", figure.unit, -1, figure.kind),
            fits=fits,
            periods=periods,
            _figure=figure,
            _blueprint=blueprint,
        )
