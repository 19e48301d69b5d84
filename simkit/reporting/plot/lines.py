"""Figures by period, drawn as lines or as layers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.experiments.confidence import Estimate
from simkit.reporting import style
from simkit.reporting.plot import frame
from simkit.reporting.scenario import Scenario

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 32
_MOST_IN_LEGEND = 24
_MOST_BANDS = 4
"""The bands of more lines than this would hide one another."""


@dataclass(frozen=True)
class Curve:
    """One figure in each period, drawn as a line over time."""

    label: str
    edges: np.ndarray
    values: Estimate
    color: int | None = None
    """Its place in the palette, if not its place among the lines."""


def draw_lines(
    ax: Axes | None,
    scenario: Scenario,
    lines: Sequence[Curve],
    title: str,
    label: str,
    unit: str = "",
    *,
    by_hour: bool = False,
    goal: float | None = None,
) -> Axes:
    """A line for each, with its confidence band. `by_hour` is for the hours of a folded day."""
    from matplotlib.patches import Patch

    ax, shares = style.axes(ax), unit == "%"
    highest = max([goal or 0, *(np.fmax.reduce(line.values.mean, initial=0) for line in lines)])
    written = wording.notation(unit, highest, scenario.clock)
    legend: list[tuple[Any, str]] = [(_draw_line(ax, lines, at, highest), line.label) for at, line in enumerate(lines)]
    tops = [
        _draw_band(ax, line, drawn, shares)
        for line, (drawn, _) in zip(lines, legend, strict=True)
        if len(lines) <= _MOST_BANDS
    ]
    if not any(np.isfinite(line.values.mean).any() for line in lines):
        frame.note(ax, "Nothing to measure")
    ax.set_ylim(0, 1.03 if shares else max([highest, *tops]) * 1.06 or 1)
    _finish(ax, scenario, lines, label, written, by_hour)
    legend = legend[:_MOST_IN_LEGEND] if len(lines) > 1 else []
    if goal is not None:
        legend.append((ax.axhline(goal, color=style.INK, linewidth=1, linestyle="--"), "Goal"))
    if any(tops):
        legend.append((Patch(color=style.MUTED, alpha=0.25, linewidth=0), "95% interval"))
    frame.head(ax, title, legend + ([] if by_hour else frame.mark_drain(ax, scenario.blueprint)))
    return ax


def draw_layers(ax: Axes, scenario: Scenario, lines: Sequence[Curve], title: str, label: str) -> Axes:
    """Counts that add up, each on top of the last."""
    style.axes(ax)
    below: Any = 0
    legend = []
    for line in lines:
        above = below + np.nan_to_num(np.append(line.values.mean, line.values.mean[-1]))
        layer = ax.fill_between(line.edges, below, above, step="post", color=style.color(line.color or 0), linewidth=0)
        legend.append((layer, line.label))
        below = above
    ax.set_ylim(0, np.max(below) * 1.06 or 1)
    _finish(ax, scenario, lines, label, wording.Notation(), by_hour=False)
    frame.head(ax, title, legend[:_MOST_IN_LEGEND])
    return ax


def _draw_line(ax: Axes, lines: Sequence[Curve], position: int, highest: float) -> Any:
    """A line that runs along earlier ones is dashed, so that they show through it."""
    line = lines[position]
    mean = line.values.mean
    covered = sum(
        (np.abs(other.values.mean[: len(mean)] - mean[: len(other.values.mean)]) <= 0.01 * highest).mean() > 0.4
        for other in lines[:position]
    )
    known = np.pad(np.isfinite(mean), 1)
    alone = known[1:-1] & ~known[:-2] & ~known[2:]  # these have no neighbour to draw a line to
    dotted = len(mean) <= _MOST_MARKERS * (2 if alone.sum() > 2 else 1) and not covered
    return ax.plot(
        _middles(line),
        mean,
        color=style.color(position if line.color is None else line.color),
        linestyle=(0, (2.5, 2 * covered)) if covered else style.dashes(position),
        linewidth=1.6 if len(mean) <= 120 else 0.9,
        marker="o" if dotted or alone.any() else "",
        markersize=3,
        markevery=None if dotted else alone.tolist(),
        label=style.literal(line.label),
        zorder=3 + covered - position / len(lines),
    )[0]


def _draw_band(ax: Axes, line: Curve, drawn: Any, shares: bool) -> float:
    """Return the top of the band, or 0 if there is none."""
    _, low, high, n = line.values
    # The interval of a few replications is wide enough to flatten the rest of the plot.
    sure = np.isfinite(high) & (n >= min(5, n.max(initial=0)))
    if sure.any():
        top = np.minimum(high, 1) if shares else high
        ax.fill_between(_middles(line), low.clip(0), top, where=sure, color=drawn.get_color(), alpha=0.18, linewidth=0)
    return high[sure].max(initial=0)


def _middles(line: Curve) -> np.ndarray:
    return (line.edges[:-1] + line.edges[1:]) / 2


def _finish(
    ax: Axes, scenario: Scenario, lines: Sequence[Curve], label: str, written: wording.Notation, by_hour: bool
) -> None:
    """Draw the axes, and keep the numbers."""
    edges = max((line.edges for line in lines), key=lambda each: each[-1], default=np.array([0, scenario.ends.max()]))
    if by_hour:
        frame.day_axis(ax, edges[-1])
        columns: dict[str, Any] = {"Hour": [wording.hours(hour, hour + 1) for hour in range(len(edges) - 1)]}
    else:
        frame.time_axis(ax, scenario.blueprint, edges[0], edges[-1])
        columns = {wording.period_heading(scenario.blueprint): wording.periods(edges, scenario.blueprint)}
    frame.value_axis(ax.yaxis, written.heading(label), shares=written.unit == "%", size=written.size)
    for line in lines:
        columns |= frame.with_intervals(f"{label}: {line.label}", line.values, written)
    frame.keep(ax, columns)
