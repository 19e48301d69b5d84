"""What surrounds the data of every plot: its axes, title and legend."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from simkit import wording
from simkit.blueprint import Blueprint
from simkit.experiments.confidence import Estimate
from simkit.reporting import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

LONGEST_LABEL = 26
ROW_INCHES = 0.3
_CHARACTER_INCHES = 0.068
_LEGEND_ROW_POINTS = 13
_NUMBERS: WeakKeyDictionary[Axes, Mapping[str, Any]] = WeakKeyDictionary()


def time_axis(ax: Axes, blueprint: Blueprint, start: float, end: float) -> None:
    """Time along the bottom: by the clock where the model has a start."""
    from simkit.reporting.plot.ticks import ClockFormatter, ClockLocator, RoundLocator

    clock = blueprint.clock
    if end > start:
        ax.set_xlim(start, end)
    if clock.has_start:
        ax.xaxis.set_major_locator(ClockLocator(clock))
        ax.xaxis.set_major_formatter(ClockFormatter(clock))
        dated = "Day" if clock.origin is None else "Date"
        ax.set_xlabel("Time of day" if (end - start) * clock.seconds <= 3 * 86400 else dated)
    else:
        size, unit = wording.elapsed_unit(blueprint)
        ax.xaxis.set_major_locator(RoundLocator(size, 7))
        ax.xaxis.set_major_formatter(lambda time, _: f"{time / size:z,.10g}")
        ax.set_xlabel(f"Time since the start ({unit})")


def day_axis(ax: Axes, day: float) -> None:
    """The hours of one `day` along the bottom."""
    ax.set_xlim(0, day)
    ax.set_xticks([hour * day / 24 for hour in range(0, 25, 4)], [f"{hour:02}:00" for hour in range(0, 25, 4)])
    ax.set_xlabel("Hour of the day, over all days")


def mark_drain(ax: Axes, blueprint: Blueprint) -> list[tuple[Any, str]]:
    """Draw where the arrivals of a drained run stop, and return that line's entry for the legend."""
    if not blueprint.drain or ax.get_xlim()[1] <= blueprint.duration:
        return []
    return [(ax.axvline(blueprint.duration, color=style.MUTED, linewidth=0.8, linestyle=":"), "Arrivals stop")]


def value_axis(axis: Axis, label: str, *, shares: bool = False, grid: bool = True, size: float = 1) -> None:
    """Percentages, or plain numbers of a unit that is `size` long, with no offset or power of ten to miss."""
    from simkit.reporting.plot.ticks import RoundLocator

    axis.set_label_text(style.literal(label))
    axis.set_major_locator(RoundLocator(1 if shares else size, 6, most=1 if shares else math.inf))
    scale, sign = (100, "%") if shares else (1 / size, "")
    axis.set_major_formatter(lambda value, _: f"{round(value * scale, 10):z,.10g}{sign}".replace("-", wording.MINUS))
    if grid:
        axis.grid(True, color=style.FAINT, linewidth=0.8)


def row_axis(ax: Axes, labels: Sequence[Any]) -> range:
    """A name for each row, from the top down. Where they would overlap, only some are written: those returned."""
    from matplotlib import ticker

    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    step = math.ceil(len(labels) / max(ax.bbox.height / ax.figure.dpi / 0.15, 1)) or 1
    ax.yaxis.set_major_locator(ticker.FixedLocator(range(0, len(labels), step)))
    roomy = ax.bbox.height / ax.figure.dpi >= 0.22 * len(labels)
    texts = [" ".join(str(each).split()) for each in labels[::step]]
    texts = [style.wrapped(each, LONGEST_LABEL) if roomy else style.literal(each, LONGEST_LABEL + 8) for each in texts]
    ax.yaxis.set_major_formatter(ticker.FixedFormatter(texts))
    ax.tick_params(axis="y", length=0, labelcolor=style.INK, labelsize=style.FONT_SIZE - 0.5)
    return range(0, len(labels), step)


def rows_size(rows: int, width: float = style.SIZE[0]) -> tuple[float, float]:
    """The size of a figure that gives each row enough room."""
    return width, 1.3 + ROW_INCHES * max(rows, 3)


def head(ax: Axes, title: str, legend: Sequence[tuple[Any, str]] = ()) -> None:
    """A title, and under it a legend of (handle, label), clear of the data."""
    rows = 0
    if legend:
        handles = [handle for handle, _ in legend]
        labels = [style.literal(label, 2 * LONGEST_LABEL) for _, label in legend]
        columns = _columns(labels, ax.bbox.width / ax.figure.dpi)
        rows = math.ceil(len(labels) / columns)
        drawn = ax.legend(
            handles,
            ["x"] * len(labels),  # some versions leave out a label that starts with an underscore
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            frameon=False,
            fontsize=style.FONT_SIZE - 0.5,
            labelcolor=style.INK,
            borderpad=0,
            borderaxespad=0.5,
            handlelength=1.4,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.4,
        )
        for text, label in zip(drawn.get_texts(), labels, strict=True):
            text.set_text(label)
    room = int((1 - ax.get_position().x0) * ax.figure.bbox.width / ax.figure.dpi / 0.085)
    ax.set_title(
        style.wrapped(title, max(room, 24)),
        x=0,
        y=1,
        pad=9 + _LEGEND_ROW_POINTS * rows,
        horizontalalignment="left",
        color=style.INK,
        fontsize=style.FONT_SIZE + 1,
        fontweight="bold",
    )


def keep(ax: Axes, columns: Mapping[str, Any]) -> None:
    """Note the numbers that a plot shows, in the units that it shows them in, for `numbers`."""
    _NUMBERS[ax] = columns


def numbers(ax: Axes) -> Mapping[str, Any]:
    """The columns of what was last drawn on these Axes."""
    return _NUMBERS.get(ax, {})


def with_intervals(name: str, values: Estimate, written: wording.Notation) -> dict[str, Any]:
    """Columns for `keep`: some figures, and the ends of their intervals if they have any."""
    ends = {", 95% low": values.low, ", 95% high": values.high} if np.isfinite(values.high).any() else {}
    unit = f" ({written.unit})" if written.unit else ""
    return {name + end + unit: each / written.size for end, each in {"": values.mean, **ends}.items()}


def note(ax: Axes, text: str) -> None:
    """Say why a plot is empty."""
    ax.text(0.5, 0.5, text, transform=ax.transAxes, ha="center", va="center", color=style.MUTED)


def _columns(labels: Sequence[str], inches: float) -> int:
    """The most columns that fit, given that a legend fills each column before the next."""
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        size, longer = divmod(len(labels), columns)
        starts = [column * size + min(column, longer) for column in range(columns + 1)]
        widths = [max(map(len, labels[start:end])) for start, end in pairwise(starts)]
        if sum(0.37 + _CHARACTER_INCHES * width for width in widths) <= inches + 0.15:
            return columns
    return 1
