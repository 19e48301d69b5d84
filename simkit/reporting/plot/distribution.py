"""How much of the time a component, group or Resource had each number inside."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.reporting import style
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import choose
from simkit.reporting.scenario import scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 90
_NEGLIGIBLE = 1e-4
"""The counts at either end that take less than this share of the time between them are outside the axis."""


def occupancy(
    source: Result | Experiment,
    name: str | None = None,
    *,
    of: str | None = None,
    scenario: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of the time with each number inside the system or `name`, with its capacity marked."""
    scenarios = scenarios_of(source, only=scenario)
    subject = choose(scenarios, name, of, usual="system")
    if len(subject.names) > 1:
        raise ModelError(f"This plot is of one name at a time, such as name={subject.names[0]!r}.")
    name = subject.names[0]
    if isinstance(source, Result):
        tables = {scenarios[0].label: source.occupancy(name, subject.of).to_frame("mean")}
    else:
        pooled = source.occupancy(name, subject.of).groupby(level="scenario", sort=False)
        tables = {str(label): table for label, table in pooled}
    shown = [(each, tables[each.label]) for each in scenarios if each.label in tables]
    capacities = [each.summary(subject.of).mean(name, "capacity", missing=np.nan) for each, _ in shown]
    ends = [table["mean"].fillna(0).cumsum().searchsorted([_NEGLIGIBLE, 1 - _NEGLIGIBLE]) for _, table in shown]
    first, last = int(np.min(ends)), int(np.max(ends))
    # A capacity that is never nearly reached would squeeze the bars into a corner.
    last = max([last, *(int(np.ceil(each)) for each in capacities if each <= 3 * last + 5)])
    first = first if first > last / 3 else 0

    ax, legend = style.axes(ax), []
    bars = len(shown) * (last - first + 1) <= _MOST_BARS
    for position, (each, table) in enumerate(shown):
        drawn = _draw(ax, table.to_numpy(), position, len(shown), bars)
        legend += [(drawn, each.label)] * (len(shown) > 1)
    for capacity in dict.fromkeys(round(each, 6) for each in capacities if not np.isnan(each)):
        owners = [position for position, each in enumerate(capacities) if round(each, 6) == capacity]
        color = style.INK if len(owners) == len(shown) else style.color(owners[0])
        line = ax.axvline(capacity, color=color, linewidth=1, linestyle="--")
        label = f"Capacity: {capacity:,.0f}" if capacity.is_integer() else f"Mean capacity: {wording.number(capacity)}"
        legend.append((line, label))
    ax.set_xlim(first - 0.6, last + 0.6)
    ax.set_ylim(bottom=0)
    frame.value_axis(ax.xaxis, "Units held" if subject.of == "resource" else "Number inside", grid=False)
    frame.value_axis(ax.yaxis, "Share of the time", shares=True)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    longest = max(len(table) for _, table in shown)
    columns = {f"{each.label} (% of the time)": 100 * table["mean"].to_numpy() for each, table in shown}
    frame.keep(ax, {"Number inside": np.arange(longest)} | columns)
    frame.head(ax, f"Occupancy of {subject.title}", legend)
    return ax


def _draw(ax: Axes, figures: np.ndarray, position: int, series: int, bars: bool) -> Any:
    """Draw shares, indexed by count and then mean and any low and high. Return the handle for the legend."""
    shares, counts, color = figures[:, 0], np.arange(len(figures)), style.color(position)
    known = figures.shape[1] > 1 and not np.isnan(figures).any()
    if not bars:
        if known:
            ax.fill_between(counts, figures[:, 1], figures[:, 2], step="mid", color=color, alpha=0.18, linewidth=0)
        return ax.stairs(shares, np.arange(len(counts) + 1) - 0.5, color=color, lw=1.4, ls=style.dashes(position))
    width, own = 0.8 / series, shares >= _NEGLIGIBLE / 100
    middles = (counts - 0.4 + (position + 0.5) * width)[own]
    if known:
        ax.vlines(middles, figures[own, 1], figures[own, 2], color=style.INK, linewidth=0.8, zorder=3)
    return ax.bar(middles, shares[own], width, color=color if series > 1 else style.SKY)
