"""How long a model takes to forget that it started empty, by the MSER-5 rule."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit.analysis import Result
from simkit.errors import ModelError
from simkit.experiments.running import Runner
from simkit.model import Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes

OBSERVATIONS, BATCH = 1000, 5
_LATE = 0.45
"""The rule looks in the first half of the run. A best cut this near the half shows that it wanted to go on."""


class Warmup(float):
    """A length of time in the model's unit, with the evidence for it."""

    table: pd.DataFrame
    """By the `start` of each batch: its `end`, the `mean_count` in the system, and `mser` for a cut at its start."""
    settled: bool
    """False where the count was still drifting halfway through the run, so that no warm-up is long enough."""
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
    runner = Runner(model, seed, jobs=jobs, client=client, extra=_counts)
    blueprint = runner.run(replications, progress=progress).blueprint
    batches = np.mean(runner.extras, axis=0).reshape(-1, BATCH).mean(axis=1)
    edges = blueprint.duration * np.arange(len(batches) + 1) / len(batches)
    scores = mser(batches)
    cut = int(np.nanargmin(scores))

    warmup = Warmup(edges[cut])
    columns = {"end": edges[1:], "mean_count": batches, "mser": scores}
    warmup.table = pd.DataFrame(columns, index=pd.Index(edges[:-1], name="start"))
    warmup.settled, warmup.unit, warmup.replications = cut < _LATE * len(batches), blueprint.clock.unit, replications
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


def _counts(result: Result) -> np.ndarray:
    """The mean number in the system in equal parts of the duration, from time 0."""
    whole = Result(replace(result.blueprint, warmup=0), result.log)
    counts = whole.measure("system", result.blueprint.duration / OBSERVATIONS)["mean_count"][0, :OBSERVATIONS]
    return np.pad(counts, (0, OBSERVATIONS - len(counts)))
