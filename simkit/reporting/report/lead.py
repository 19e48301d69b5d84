"""The answer that opens the report of a search."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from simkit.reporting.report.charts import Gallery
from simkit.reporting.report.files import Export
from simkit.reporting.report.grids import Grid
from simkit.reporting.report.sections import bar_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 9
"""The chart is as tall as the table beside it, up to so many rows."""


class Lead(NamedTuple):
    """An answer in words, how to draw it, a short table of text, and the whole table."""

    text: str
    plot: Callable[[Axes], object]
    brief: pd.DataFrame
    table: pd.DataFrame

    def shown(self, gallery: Gallery) -> dict[str, Any]:
        """What the page needs."""
        rows = [tuple(map(str, row)) for row in self.brief.itertuples()]
        grid = Grid(str(self.brief.index.name or ""), [str(each) for each in self.brief.columns], [("", rows)])
        return {"chart": gallery.draw("answer", self.plot, bar_size(min(len(rows) + 3, _MOST_ROWS))), "grid": grid}

    def export(self) -> Export:
        unnamed = not any(self.table.index.names)
        return Export("answer", "The answer in full", self.table.reset_index(drop=unnamed))
