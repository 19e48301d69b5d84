"""How long a model takes to forget that it started empty, by the MSER-5 rule."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit.analysis import Result
from simkit.errors import ModelError
from simkit.experiments.reading import Reading
from simkit.experiments.runner import Runner
from simkit.experiments.running import check_size
from simkit.experiments.sample import OVERALL, View
from simkit.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BATCHES = 200
"""MSER-5 takes its observations five at a time, and these are of a thousand."""
_LATE = 0.45
"""The rule looks in the first half of the run. A best cut this near the half shows that it wanted to go on."""
_MOST_DRIFT = 0.5
"""A queue that wanders off, as one near a load of 1 does, has a drift of about 0.75. One that has settled is near 0."""


class Warmup(float):
    """A length of time in the model's unit, with the evidence for it."""

    table: pd.DataFrame
    """By the `start` of each batch: its `end`, the `mean_count` in the system, and `mser` for a cut at its start."""
    settled: bool
    """False where the count was still drifting halfway through the run, or the run is too short to show otherwise."""
    unit: str
    replications: int

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the number in the system over time, with the part to leave out shaded."""
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=(7.5, 3.6), layout="constrained").add_subplot()
        counts, cut, end = self.table["mean_count"], float(self), self.table["end"].iloc[-1]
        label = f"Mean of {self.replications} replications" if self.replications > 1 else "One replication"
        ax.plot((counts.index + self.table["end"]) / 2, counts, color="#0072B2", linewidth=1.2, label=label)
        if self.settled:
            ax.axvspan(0, cut, color="#E69F00", alpha=0.25, linewidth=0, label="Warm-up")
            level = counts[counts.index >= cut].mean()
            ax.hlines(level, cut, end, color="#1F2933", linestyles="--", linewidth=1, label="Mean after it")
        title = f"Suggested warm-up: {cut:,.6g} {self.unit}" if self.settled else "The model has not settled"
        ax.set_title(title, fontsize=11, fontweight="bold")
        ax.set(xlabel=f"Time ({self.unit})", ylabel="Number in the system", xlim=(0, end))
        ax.set_ylim(0, 1.25 * counts.max() or 1)
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, fontsize=9, loc="upper center", ncols=3)
        return ax


def suggest_warmup(
    model: Model,
    replications: int = 10,
    *,
    seed: int = 0,
    jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
) -> Warmup:
    """The warm-up to give `model`, whatever it has now: MSER-5 on the number in the system, over replications.

    Warns where the model has not settled by half of its duration.
    """
    if not isinstance(model, Model):
        raise ModelError(f"sk.suggest_warmup needs one Model, as build() returns, not a {type(model).__name__}.")
    check_size(replications)
    with Runner(seed, tables=False, probes=[_counts], jobs=jobs, client=client, progress=progress) as runner:
        runner.add(model)
        runner.extend({model.name: replications})
    blueprint, runs = model.blueprint, runner.sample(model.name).panels[OVERALL].runs([0])[:, 0]
    batches = runs.mean(axis=0)
    edges = blueprint.duration * np.arange(len(batches) + 1) / len(batches)
    scores = mser(batches)
    cut = int(np.nanargmin(scores))

    warmup = Warmup(edges[cut])
    columns = {"end": edges[1:], "mean_count": batches, "mser": scores}
    warmup.table = pd.DataFrame(columns, index=pd.Index(edges[:-1], name="start"))
    most_drift = _MOST_DRIFT * (1 - 0.5 / replications)  # a few runs may look steady by luck
    warmup.settled = bool(cut < _LATE * len(batches) and _drift(runs[:, cut:]) < most_drift)
    warmup.unit, warmup.replications = blueprint.clock.unit, replications
    if not warmup.settled:
        warnings.warn(
            f"{model.name} has not settled by half of its duration, so {warmup:g} {warmup.unit} may be far too short. "
            "Lengthen the run. If a queue grows without end, or demand follows the clock, no warm-up will do.",
            stacklevel=2,
        )
    return warmup


def mser(batches: np.ndarray) -> np.ndarray:
    """For each cut up to half way, the variance of the batches left over their number. NaN for later cuts."""
    scores = np.full(len(batches), np.nan)
    rounded = np.round(batches, 9)  # so that in a model without chance, rounding error does not choose the cut
    for cut in range(len(batches) // 2 + 1):
        scores[cut] = np.var(rounded[cut:] - rounded[-1]) / (len(batches) - cut)
    return scores


def _drift(runs: np.ndarray) -> float:
    """The share of the variation within the replications that lies between their quarters."""
    offsets = np.round(runs - runs.mean(axis=1, keepdims=True), 9)
    between = sum(each.shape[1] * np.square(each.mean(axis=1)).sum() for each in np.array_split(offsets, 4, axis=1))
    return float(between / (np.square(offsets).sum() or 1))


def _counts(result: Result) -> dict[View, Reading]:
    """The mean number in the system in each batch: an equal part of the duration, from time 0."""
    whole = Result(replace(result.blueprint, warmup=0), result.log)
    counts = whole.measure("system", result.blueprint.duration / _BATCHES)["mean_count"][0, :_BATCHES]
    counts = np.pad(counts, (0, _BATCHES - len(counts)))
    return {OVERALL: Reading.of_numbers([("system", "System")], counts, tuple(map(str, range(_BATCHES))))}
