"""What was observed, against the range in which the model's single runs fall."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.analysis import Result
from simkit.errors import ModelError
from simkit.experiments.observed import observed_by_period, read_observed
from simkit.experiments.pooling import RANGE_RUNS
from simkit.reporting import style, wording
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import Subject
from simkit.reporting.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def period_of(source: Any, every: Any, observed: Any) -> Any:
    """The `every` of a plot. A result that is given none takes the length of the observed periods."""
    if every is not None or observed is None or not isinstance(source, Result):
        return every
    gaps = np.diff(read_observed(observed, source.blueprint.clock)[0])
    return float(gaps.min()) if len(gaps) else None


def draw_observed(
    scenarios: Sequence[Scenario], subject: Subject, measure: str, observed: Any, ax: Axes | None
) -> Axes:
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

    legend: list[tuple[Any, str]] = []
    ax, outside = style.axes(ax), np.zeros(len(seen), dtype=bool)
    for position, (row, table) in enumerate(zip(rows, tables, strict=True)):
        at, color, runs = table.rows[row.key[0]][0], style.color(position), row.scenario.replications
        line = ax.stairs(table[measure].mean[at], table.edges, baseline=None, color=color, linewidth=1.6)
        legend.append((line, row.label if len(rows) > 1 else "Model"))
        if runs > 1 and (single := table.single_runs(measure)) is not None:
            low, high = single[:, at]
            band = ax.stairs(high, table.edges, baseline=low, fill=True, color=color, alpha=0.18, linewidth=0)
            if len(rows) == 1:
                outside = (seen < low - 1e-4 * np.abs(low)) | (seen > high + 1e-4 * np.abs(high))  # ends are rounded
            if position == 0:
                legend.append((band, f"Range of {min(runs, RANGE_RUNS)} single runs"))
    middles = (edges[:-1] + edges[1:]) / 2
    marks = (("Observed", ~outside, "o", style.INK), ("Observed, outside the range", outside, "D", style.VERMILION))
    for label, chosen, marker, color in marks:
        if (shown := chosen & ~np.isnan(seen)).any():
            size = 4 if len(seen) <= 120 else 2
            dots = ax.plot(middles[shown], seen[shown], marker, color=color, markersize=size, label=label)
            legend.append((dots[0], label))

    label = wording.heading(measure, first.clock.unit_name)
    if measure == "left":
        label = f"Left per {wording.length(first.every, first.clock) if not isinstance(first.every, str) else 'month'}"
    ax.set_ylim(0, 1.03 if shares else None)
    frame.time_axis(ax, first.blueprint, edges[0], edges[-1])
    frame.value_axis(ax.yaxis, label, shares=shares)
    frame.head(ax, f"The model against what was observed in {subject.title}", legend)
    return ax
