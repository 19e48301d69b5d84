"""The options that a search compared, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from simkit.experiments.measure import Description
from simkit.reporting import style
from simkit.reporting.plot import frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Option(NamedTuple):
    """A figure with its confidence interval. Options of one `kind` share a look and an entry in the legend."""

    label: str
    mean: float
    low: float
    high: float
    kind: str


def axis_label(measure: Description) -> str:
    return measure.label + (f" ({measure.unit})" if measure.unit.strip("%") else "")


def draw_options(
    ax: Axes | None,
    options: Sequence[Option],
    colors: dict[str, str],
    measure: Description,
    title: str,
    bound: float | None = None,
) -> Axes:
    """A row for each option, in the colour of its kind, and a line at the `bound` of a goal."""
    ax = style.axes(ax, frame.rows_size(len(options) + 2))
    frame.row_axis(ax, [each.label for each in options])
    legend: list[tuple[object, str]] = []
    for kind, color in colors.items():
        if own := [(row, each) for row, each in enumerate(options) if each.kind == kind]:
            rows = [row for row, _ in own]
            ax.hlines(rows, [each.low for _, each in own], [each.high for _, each in own], color=color, linewidth=1.6)
            legend.append((ax.plot([each.mean for _, each in own], rows, "o", color=color, markersize=5)[0], kind))
    if bound is not None:
        legend.append((ax.axvline(bound, color=style.INK, linewidth=1, linestyle="--"), "Goal"))
    frame.value_axis(ax.xaxis, f"{axis_label(measure)}, with its 95% interval", shares=measure.unit == "%")
    frame.head(ax, title, legend)
    figures = {"": "mean", ", 95% low": "low", ", 95% high": "high"}
    columns = {axis_label(measure) + end: [getattr(each, name) for each in options] for end, name in figures.items()}
    frame.keep(ax, {"Option": [each.label for each in options]} | columns)
    return ax
