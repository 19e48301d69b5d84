"""Plots as PNG pictures, drawn without pyplot so that no window opens and no figure is left behind."""

from __future__ import annotations

import base64
import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from simkit.reporting.plot import frame
from simkit.reporting.report.files import Export, to_digits
from simkit.reporting.report.folder import FileNames

SIZE = (4.9, 2.9)
"""In inches: two fit side by side on a laptop or on paper, and one on a phone."""

_DPI = 144
_COLORS = 64
_MOST_PIXELS = 8000
_MARGINS = (0.68, 0.6, 0.22, 0.55)
"""Left, bottom, right and top. Fixing them saves the trial drawing that an automatic layout makes."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Of its files."""
    title: str
    png: bytes
    width: int
    height: int
    """In CSS pixels."""
    numbers: Export | None
    """What it shows."""

    @property
    def uri(self) -> str:
        return "data:image/png;base64," + base64.b64encode(self.png).decode()

    @property
    def csv_uri(self) -> str:
        assert self.numbers is not None
        return "data:text/csv;base64," + base64.b64encode(self.numbers.csv).decode()


class Gallery:
    """Draws the charts of one report, and keeps them to be written as files."""

    def __init__(self) -> None:
        self.charts: list[Chart] = []
        self._names = FileNames()

    def draw(
        self, name: str, plot: Callable[[Axes], object], size: tuple[float, float] = SIZE, *, fit: bool = False
    ) -> Chart:
        """`fit` makes room for long labels beside the axes."""
        width, height = size
        figure = Figure(size, dpi=min(_DPI, _MOST_PIXELS / max(size)))
        canvas = FigureCanvasAgg(figure)
        left, bottom, right, top = _MARGINS
        ax = figure.add_axes((left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height))
        plot(ax)
        _make_room(ax, canvas, fit)
        return self._keep(name, ax.get_title() or name, canvas, frame.numbers(ax))

    def fill(self, name: str, plot: Callable[[Axes], object], size: tuple[float, float]) -> Chart:
        """A drawing with no axes round it."""
        figure = Figure(size, dpi=min(_DPI, _MOST_PIXELS / max(size)))
        canvas = FigureCanvasAgg(figure)
        plot(figure.add_axes((0, 0, 1, 1)))
        return self._keep(name, name, canvas, {})

    def _keep(self, name: str, title: str, canvas: FigureCanvasAgg, numbers: Mapping[str, Any]) -> Chart:
        canvas.draw()
        picture = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba()).convert("RGB")
        picture = picture.quantize(_COLORS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
        # Quantizing averages the paper with the palest tints, which would show against the page.
        palette = np.reshape(picture.getpalette() or [], (-1, 3))
        palette[(palette.min(axis=1) > 250) | (np.arange(len(palette)) == picture.getpixel((0, 0)))] = 255
        picture.putpalette(palette.ravel().tolist())
        file = io.BytesIO()
        picture.save(file, "png", dpi=(canvas.figure.dpi,) * 2)
        width, height = (round(96 * inches) for inches in canvas.figure.get_size_inches())
        name, title = self._names.take(name), title.replace(r"\$", "$").replace("\n", " ")
        table = pd.DataFrame({heading: pd.Series(column) for heading, column in numbers.items()})
        table = table.apply(lambda column: to_digits(column) if column.dtype.kind == "f" else column)
        chart = Chart(name, title, file.getvalue(), width, height, Export(name, title, table) if numbers else None)
        self.charts.append(chart)
        return chart


def _make_room(ax: Axes, canvas: FigureCanvasAgg, fit: bool) -> None:
    """Move the axes clear of the legend and title above them, and of the labels beside them."""
    figure, renderer = canvas.figure, canvas.get_renderer()
    box = ax.get_position().frozen()
    box.y1 -= (ax.title.get_window_extent(renderer).y1 + 0.08 * figure.dpi) / figure.bbox.height - 1
    labels = "\n".join(ax.yaxis.get_major_formatter().format_ticks(list(ax.yaxis.get_majorticklocs()))).split("\n")
    font = ax.yaxis.get_major_ticks(1)[0].label1.get_fontproperties()
    widest = max((renderer.get_text_width_height_descent(label, font, False)[0] for label in labels), default=0)
    box.x0 = max((widest + (0.15 if fit else 0.36) * figure.dpi) / figure.bbox.width, 0 if fit else box.x0)
    if fit:  # the heading stays where it was, since the room for it was reckoned from there
        shift = (0.1 * figure.dpi / figure.bbox.width - box.x0) / box.width
        ax.title.set_x(shift)
        if legend := ax.get_legend():
            legend.set_bbox_to_anchor((shift, 1))
    ax.set_position(box)
