"""Choosing a distribution for a sample of times."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from simkit.inputs.samples import read_sample
from simkit.inputs.table import Options
from simkit.values import Empirical

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from simkit.inputs.ranking import Candidate

FEWEST_SAMPLES, FEWEST_VALUES = 10, 6


class Fit:
    """The built-in distributions, ranked on one sample. Printed, it shows the winner as code to paste."""

    best: Any
    """A value ready to use: the first candidate that fits, or else `Empirical`."""
    table: pd.DataFrame
    """The candidates, best first."""
    note: str
    """Why `best` was chosen."""

    def __init__(self, sample: np.ndarray, unit: str | None, candidates: list[Candidate], remark: str) -> None:
        self._sample, self._unit, self._candidates = sample, unit, candidates
        self._doubt = _doubt(sample, candidates)
        if self._doubt:
            written = [np.format_float_positional(each, trim="-") + unit for each in sample * 1.0] if unit else sample
            self.best = Empirical(written)
            self.note = f"{self._doubt}, so the best is Empirical, which draws from the sample itself.{remark}"
        else:
            winner = candidates[0]
            self.best = winner.value
            zeros = f", apart from the {winner.zeros:.1%} that are 0" if winner.zeros else ""
            self.note = f"{winner.name} fits the {len(sample):,} samples best{zeros}.{remark}"
        self.table = pd.DataFrame(
            [(each.fits and not self._doubt, each.distance, each.bic, each.value) for each in candidates],
            index=pd.Index([each.name for each in candidates], name="distribution"),
            columns=["fits", "distance", "bic", "value"],
        )

    def __repr__(self) -> str:
        code = "sk.Empirical(samples)" if self._doubt and len(self._sample) > 200 else repr(self.best)
        formats = {"distance": "{:.3f}".format, "bic": "{:.1f}".format}
        ranking = self.table.assign(value=self.table["value"].map(repr))
        table = f"\n\n{ranking.to_string(formatters=formats, index_names=False)}" if len(ranking) else ""
        return f"{self.note}\n\n    {code}{table}"

    def plot(self, ax: Axes | None = None) -> Axes:
        """The sample's histogram under the densities of the three best candidates."""
        from simkit.inputs.fit_plot import plot_fit

        title = f"{self._doubt}: use Empirical" if self._doubt else repr(self.best)
        return plot_fit(self._sample, self._unit, self._candidates[:3], title, ax, has_winner=not self._doubt)


def fit(
    samples: Any,
    column: str | list[str] | None = None,
    *,
    unit: str | None = None,
    decimal: str | None = None,
    skip_rows: Iterable[Any] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Fit:
    """Rank the built-in distributions on `samples`: numbers or lengths of time, or a `column` of a file or DataFrame.

    With `unit`, or a table whose header names one, the result's parameters are lengths such as "90s", which suit a
    model in any unit. Empty cells are left out, and the note says how many. Cells that are negative or not numbers
    raise InputError, which names them. Warns when it falls back on Empirical.
    """
    from simkit.inputs.ranking import rank  # it needs SciPy, which is slow to import

    sample, unit, remark = read_sample(samples, column, Options(unit, decimal, skip_rows, sheet, encoding))
    result = Fit(sample.to_numpy(), unit, rank(sample.to_numpy(), unit), remark)
    if unit is None:  # a Series keeps its name when it is divided by 60, so `check()` will ask rather than convert
        for value in (result.best, *result.table["value"]):
            value._set(column=sample.name)
    if isinstance(result.best, Empirical):
        warnings.warn(result.note, stacklevel=2)
    return result


def _doubt(sample: np.ndarray, candidates: list[Candidate]) -> str | None:
    if len(sample) < FEWEST_SAMPLES:
        return f"Fewer than {FEWEST_SAMPLES} samples cannot tell distributions apart"
    if len(np.unique(sample)) < FEWEST_VALUES:
        return f"The sample has fewer than {FEWEST_VALUES} different values"
    return None if candidates and candidates[0].fits else "No built-in distribution fits"
