"""The options that a search compared, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from simkit import wording
from simkit.analysis.measures import Description
from simkit.experiments.confidence import Estimate
from simkit.reporting import style
from simkit.reporting.plot import frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Contender(NamedTuple):
    """A figure with its confidence interval. Candidates of one `kind` share a look and an entry in the legend."""

    label: str
    estimate: Estimate
    kind: str


def draw_options(
    ax: Axes | None,
    options: Sequence[Contender],
    colors: dict[str, str],
    measure: Description,
    title: str,
    bound: float | None = None,
) -> Axes:
    """A row for each option, in the colour of its kind, and a line at the `bound` of a goal."""
    ax = style.axes(ax, frame.rows_size(len(options) + 2))
    frame.row_axis(ax, [each.label for each in options])
    values = Estimate(*np.array([each.estimate for each in options], float).reshape(-1, 4).T)
    written = wording.notation_of(measure, np.fmax.reduce(np.abs(values.mean), initial=bound or 0))
    legend: list[tuple[object, str]] = []
    for kind, color in colors.items():
        if rows := [row for row, each in enumerate(options) if each.kind == kind]:
            ax.hlines(rows, values.low[rows], values.high[rows], color=color, linewidth=1.6)
            legend.append((ax.plot(values.mean[rows], rows, "o", color=color, markersize=5)[0], kind))
    if bound is not None:
        legend.append((ax.axvline(bound, color=style.INK, linewidth=1, linestyle="--"), "Goal"))
    label = wording.capital(measure.label)
    frame.value_axis(
        ax.xaxis, f"{written.heading(label)}, with its 95% interval", shares=measure.unit == "%", size=written.size
    )
    frame.head(ax, title, legend)
    frame.keep(ax, {"Option": [each.label for each in options]} | frame.with_intervals(label, values, written))
    return ax
