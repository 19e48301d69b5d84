"""A tornado: how far each parameter moves a measure, the widest on top."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit import wording
from simkit.analysis.measures import Description
from simkit.reporting import style
from simkit.reporting.plot import frame

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_THICKNESS = 0.72


def draw_tornado(ax: Axes | None, table: pd.DataFrame, base: Mapping[str, Any], measure: Description) -> Axes:
    """A row for each parameter of a Sensitivity's table, and in it a bar for each value, named at its end."""
    names = list(table.index.unique("parameter"))
    ax = style.axes(ax, frame.rows_size(len(table) + 2))
    frame.row_axis(ax, [f"{name} ({wording.setting(base[name])})" for name in names])
    written = wording.notation_of(measure, np.fmax.reduce(table["mean"].abs(), initial=0))
    scale = 1 / written.size
    for row, name in enumerate(names):
        own = table.loc[name]
        means, lows, highs = (own[["mean", "low", "high"]].to_numpy(float) * scale).T
        # Two bars that point opposite ways share the row. Any others would hide each other.
        opposed = len(own) == 2 and highs.min() < 0 < lows.max()
        height = _THICKNESS / (1 if opposed else len(own))
        places = row + (np.arange(len(own)) - (len(own) - 1) / 2) * height * (not opposed)
        colors = [style.color(position) for position in range(len(own))]
        ax.barh(places, np.nan_to_num(means), height * 0.94, color=colors, linewidth=0)
        ax.hlines(places, lows, highs, color=style.INK, linewidth=1)
        for value, place, mean, low, high in zip(own.index, places, means, lows, highs, strict=True):
            side, end = (-1, np.fmin(mean, low)) if mean < 0 else (1, np.nan_to_num(np.fmax(mean, high)))
            ax.annotate(
                style.literal(f"at {value}", 24) + ": no value" * bool(np.isnan(mean)),
                (end, place),
                (4 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                color=style.INK,
                fontsize=style.FONT_SIZE - 0.5,
            )
    ax.axvline(0, color=style.INK, linewidth=0.8)
    ax.use_sticky_edges = False
    ax.margins(x=0.14)
    unit = "percentage points" if measure.unit == "%" else written.unit
    frame.value_axis(ax.xaxis, f"Change from the base{f' ({unit})' * bool(unit)}, with its 95% interval")
    frame.head(ax, f"What moves {measure.label}")
    numbers = scale * table[["mean", "low", "high"]].set_axis(["Change", "95% low", "95% high"], axis=1)
    frame.keep(ax, dict(numbers.reset_index().rename(columns={"parameter": "Parameter", "value": "Value"}).items()))
    return ax
