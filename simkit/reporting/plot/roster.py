"""A roster: who is on duty, and how a goal fares in each period."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.blueprint import Blueprint
from simkit.experiments.judging import Cells, Target
from simkit.reporting import style
from simkit.reporting.plot import frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_roster(
    ax: Axes | None, blueprint: Blueprint, on_duty: pd.DataFrame, end: float, goal: tuple[Target, Cells] | None
) -> Axes:
    """A layer for each team. The goal takes half of the room of `ax`, if that is a subplot."""
    ax = style.axes(ax, (style.SIZE[0], 5.2) if goal else style.SIZE)
    if goal is not None and (room := ax.get_subplotspec()) is not None:
        halves = room.subgridspec(*((1, 2) if ax.bbox.width > 2.4 * ax.bbox.height else (2, 1)))
        ax.set_subplotspec(halves[0])
        other = style.axes(ax.figure.add_subplot(halves[1]))
        frame.time_axis(other, blueprint, 0, end)
        _draw_goal(other, *goal)
    edges, below = np.append(on_duty.index, end), np.zeros(len(on_duty))
    legend: list[tuple[Any, str]] = []
    for position, (team, staff) in enumerate(on_duty.items()):
        above = below + staff.to_numpy()
        layer = ax.stairs(above, edges, baseline=below, fill=True, color=style.color(position), linewidth=0)
        legend.append((layer, str(team)))
        below = above
    ax.set_ylim(0, below.max() * 1.06 or 1)
    frame.time_axis(ax, blueprint, 0, end)
    frame.value_axis(ax.yaxis, "People")
    ax.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    frame.head(ax, "On duty", legend if len(legend) > 1 else ())
    frame.keep(ax, {"From": blueprint.clock.labels(edges[:-1])} | {str(team): each for team, each in on_duty.items()})
    return ax


def _draw_goal(ax: Axes, target: Target, found: Cells) -> None:
    middles, written = (found.edges[:-1] + found.edges[1:]) / 2, wording.notation_of(target.measure, target.bound)
    legend: list[tuple[Any, str]] = []
    everyone = "Everyone" if target.by else "With its 95% interval"
    for position, labels in enumerate(found.classes[: len(style.PALETTE)]):
        mean, low, high, _ = (each[position] for each in found.estimate)
        color = style.PALETTE[-2 - position] if position else style.INK
        ax.vlines(middles, low, high, color=color, linewidth=1)
        (line,) = ax.plot(middles, mean, "o-", color=color, linewidth=1, markersize=3 if len(mean) < 100 else 0)
        legend.append((line, wording.entity_type(labels, target.by) if labels else everyone))
    legend.append((ax.axhline(target.bound, color=style.MUTED, linewidth=1, linestyle="--"), "Goal"))
    frame.value_axis(ax.yaxis, written.unit.strip("%"), shares=written.unit == "%", size=written.size)
    frame.head(ax, wording.capital(target.measure.label), legend)
