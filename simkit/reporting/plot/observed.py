"""What was observed, against the range in which the model's single runs fall."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.blueprint import Blueprint
from simkit.errors import ModelError
from simkit.experiments.observed import observed_by_period, read_observed
from simkit.experiments.pooling import RANGE_RUNS
from simkit.reporting import style
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import Topic
from simkit.reporting.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Overlay(NamedTuple):
    """A model's figure in each period, and the least and the most that its single `runs` had, if it has several."""

    label: str
    edges: np.ndarray
    mean: np.ndarray
    ends: np.ndarray | None
    runs: int


def period_of(source: Any, every: Any, observed: Any) -> Any:
    """The `every` of a plot. A result that is given none takes the length of the observed periods."""
    if every is not None or observed is None or not isinstance(source, Result):
        return every
    gaps = np.diff(read_observed(observed, source.blueprint.clock)[0])
    return float(gaps.min()) if len(gaps) else None


def draw_observed(scenarios: Sequence[Scenario], subject: Topic, measure: str, observed: Any, ax: Axes | None) -> Axes:
    """One measure of one name in each period: each scenario's mean and range, and a dot for each observation."""
    first, rows = scenarios[0], subject.rows(scenarios)
    if first.every is None:
        raise ModelError('observed= is by period, so the experiment needs periods too: run it with every="30min".')
    if measure in first.custom:
        raise ModelError(f"{measure} has one value for the whole run, so it cannot be drawn against observed=.")
    if len(subject.names) > 1 or first.by:
        raise ModelError("observed= is one series, so give the one name that it is about, and no by=.")
    tables = [row.scenario.intervals(subject.of) for row in rows]
    edges = max((table.edges for table in tables), key=len)
    seen, shares = observed_by_period(observed, first.clock, edges), measure in wording.PERCENTAGES
    if shares and np.nanmax(seen) > 1:
        raise ModelError(f"{measure} is a share, from 0 to 1, and observed= has {np.nanmax(seen):g}: 80% is 0.8.")

    fits = []
    for row, table in zip(rows, tables, strict=True):
        at, runs = table.rows[row.key[0]][0], row.scenario.replications
        ends = single[:, at] if runs > 1 and (single := table.single_runs(measure)) is not None else None
        fits.append(Overlay(row.label if len(rows) > 1 else "Model", table.edges, table[measure].mean[at], ends, runs))
    label = wording.heading(measure)
    if measure == "left":
        label = f"Left per {wording.length(first.every, first.clock) if not isinstance(first.every, str) else 'month'}"
    title = f"The model against what was observed in {subject.title}"
    return draw_fits(ax, first.blueprint, fits, seen, title, label, wording.unit_of(measure, first.clock))


def draw_fits(
    ax: Axes | None, blueprint: Blueprint, fits: Sequence[Overlay], seen: np.ndarray, title: str, label: str, unit: str
) -> Axes:
    """Each model's line and range, and a dot for what was `seen` in each period of the longest."""
    legend: list[tuple[Any, str]] = []
    ax, outside = style.axes(ax), np.zeros(len(seen), dtype=bool)
    columns = {"Observed": seen}
    for position, fit in enumerate(fits):
        color, columns[fit.label] = style.color(position), fit.mean
        legend.append((ax.stairs(fit.mean, fit.edges, baseline=None, color=color, linewidth=1.6), fit.label))
        if fit.ends is not None:
            low, high = columns[f"{fit.label}, least"], columns[f"{fit.label}, most"] = fit.ends
            band = ax.stairs(high, fit.edges, baseline=low, fill=True, color=color, alpha=0.18, linewidth=0)
            if len(fits) == 1:
                outside = (seen < low - 1e-4 * np.abs(low)) | (seen > high + 1e-4 * np.abs(high))  # ends are rounded
            if position == 0:
                legend.append((band, f"Range of {min(fit.runs, RANGE_RUNS)} single runs"))
    edges = max((fit.edges for fit in fits), key=len)
    middles = (edges[:-1] + edges[1:]) / 2
    marks = (("Observed", ~outside, "o", style.INK), ("Observed, outside the range", outside, "D", style.VERMILION))
    for name, chosen, marker, color in marks:
        if (shown := chosen & ~np.isnan(seen)).any():
            size = 4 if len(seen) <= 120 else 2
            legend.append((ax.plot(middles[shown], seen[shown], marker, color=color, ms=size, label=name)[0], name))

    written = wording.notation(unit, np.nanmax(seen), blueprint.clock)
    ax.set_ylim(0, 1.03 if unit == "%" else None)
    frame.time_axis(ax, blueprint, edges[0], edges[-1])
    frame.value_axis(ax.yaxis, written.heading(label), shares=unit == "%", size=written.size)
    frame.head(ax, title, legend)
    numbers = {name + f" ({written.unit})" * bool(unit): each / written.size for name, each in columns.items()}
    frame.keep(ax, {wording.period_heading(blueprint): wording.periods(edges, blueprint)} | numbers)
    return ax
