"""What `fit` returns: the ranking of the distributions on a sample, as a table, as code and as a plot."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from simkit.inputs.ranking import rank, resolution
from simkit.values import By, Choice, Empirical

FEWEST_SAMPLES, FEWEST_VALUES = 10, 6
_LINES = (("#0072B2", "-"), ("#D55E00", "--"), ("#009E73", ":"))


class Fit:
    """The built-in distributions, ranked on one sample. Printed, it shows the winner as code to paste."""

    best: Any
    """A value ready to use: the first candidate that fits, or else `Empirical`."""
    table: pd.DataFrame
    """The candidates, best first."""
    note: str
    """Why `best` was chosen."""

    def __init__(self, sample: np.ndarray, unit: str | None, remark: str) -> None:
        candidates = rank(sample, unit)
        self._sample, self._unit, self._candidates = sample, unit, candidates
        self._doubt = None if candidates and candidates[0].fits else "No built-in distribution fits"
        if len(sample) < FEWEST_SAMPLES:
            self._doubt = f"Fewer than {FEWEST_SAMPLES} samples cannot tell distributions apart"
        elif len(np.unique(sample)) < FEWEST_VALUES:
            self._doubt = f"The sample has fewer than {FEWEST_VALUES} different values"
        if self._doubt:
            written = [np.format_float_positional(each, trim="-") + unit for each in sample * 1.0] if unit else sample
            self.best = Empirical(written)
            self.note = f"{self._doubt}, so the best is Empirical, which draws from the sample itself.{remark}"
        else:
            self.best, winner = candidates[0].value, candidates[0]
            zeros = f", apart from the {winner.zeros:.1%} that are 0" if winner.zeros else ""
            self.note = f"{winner.name} fits the {len(sample):,} samples best{zeros}.{remark}"
        rows = [(each.name, each.fits and not self._doubt, each.distance, each.bic, each.value) for each in candidates]
        self.table = pd.DataFrame(rows, columns=["distribution", "fits", "distance", "bic", "value"])
        self.table = self.table.set_index("distribution")

    def __repr__(self) -> str:
        code = "sk.Empirical(samples)" if self._doubt and len(self._sample) > 200 else repr(self.best)
        ranking = self.table.assign(value=self.table["value"].map(repr)).round({"distance": 3, "bic": 1})
        return f"{self.note}\n\n    {code}" + (f"\n\n{ranking.to_string(index_names=False)}" if len(ranking) else "")

    def plot(self, ax: Any = None) -> Any:
        """The sample's histogram under the densities of the three best candidates, on matplotlib Axes."""
        import matplotlib.pyplot as plt  # which is slow to import

        ax, size = ax or plt.subplots(figsize=(8, 4.2), layout="constrained")[1], len(self._sample)
        shown = self._sample[self._sample > 0] if self._candidates and self._candidates[0].zeros else self._sample
        counts, edges = np.histogram(shown, _edges(shown))
        hidden = {"zeros": size - len(shown), f"over {edges[-1]:.4g}": len(shown) - counts.sum()}
        left_out = ", ".join(f"{count:,} {what}" for what, count in hidden.items() if count)
        label = f"Sample of {size:,}" + (f"\n(not shown: {left_out})" if left_out else "")
        # A rounded 0 stands for half a step, so the first bar may be narrower, and is raised to keep its area.
        width, edges = edges[1] - edges[0], edges.clip(0)
        heights = counts / size * width / np.diff(edges)
        ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color="#CBD2D9", edgecolor="white", label=label)
        x = np.linspace(edges[0], edges[-1], 400)[1:]
        for each, (color, style) in zip(self._candidates, _LINES, strict=False):
            shares, is_best = each.curve.pdf(x) * width * (1 - each.zeros), each.value is self.best
            verdict = " (best)" if is_best else "" if each.fits else " (does not fit)"
            ax.plot(x, shares, style, color=color, linewidth=2.4 if is_best else 1.5, label=each.name + verdict)
        measured = f"Time ({self._unit})" if self._unit else "Value"
        ax.set(ylim=(0, 1.3 * heights.max()), xlabel=measured, ylabel="Share of the sample")
        ax.set_title(f"{self._doubt}: use Empirical" if self._doubt else repr(self.best), loc="left", fontsize=11)
        ax.yaxis.set_major_formatter(lambda share, _: f"{share * 100:.4g}%")
        ax.spines[["top", "right"]].set_visible(False)
        ax.legend(frameon=False, loc="upper right")
        return ax


class Fits(dict[Any, Fit]):
    """A Fit for each kind. `best` is a `By` of their winners, and `mix` a `Choice` of the kinds by their rows."""

    def __init__(self, attribute: str, fits: dict[Any, Fit], rows: dict[Any, int]) -> None:
        super().__init__(fits)
        self.best, self.mix = By(attribute, {kind: each.best for kind, each in fits.items()}), Choice(rows)

    def __repr__(self) -> str:
        return "\n\n".join(f"{kind}: {each!r}" for kind, each in self.items())


def _edges(sample: np.ndarray) -> np.ndarray:
    """Bars a whole number of rounding steps wide, so that none holds more possible values than its neighbour."""
    low, most, high = np.quantile(sample, [0, 0.99, 1])
    if high - low > 2 * (most - low) > 0:
        high = most  # a few far values would squeeze the rest into one bar
    step = resolution(sample) if high > low else 1
    width = step * max(np.ceil((high - low) / min(50, 2.5 * len(sample) ** (1 / 3)) / step), 1)
    return low - step / 2 + width * np.arange(np.ceil((high - low + step) / width - 1e-9) + 1)
