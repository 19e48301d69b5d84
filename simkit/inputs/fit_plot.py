"""A sample's histogram under the distributions fitted to it."""

from __future__ import annotations

import math

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from simkit.inputs.ranking import Candidate, resolution

_LINES = (("#0072B2", "-"), ("#D55E00", "--"), ("#009E73", ":"))


def plot_fit(
    sample: np.ndarray, unit: str | None, candidates: list[Candidate], title: str, ax: Axes | None, *, has_winner: bool
) -> Axes:
    if ax is None:
        _, ax = plt.subplots(figsize=(8, 4.2), layout="constrained")
    zeros_apart = bool(candidates and candidates[0].zeros)
    shown = sample[sample > 0] if zeros_apart else sample
    edges = _edges(shown)
    counts, _ = np.histogram(shown, edges)
    width, beyond = edges[1] - edges[0], len(shown) - counts.sum()
    left_out = [f"{len(sample) - len(shown):,} zeros"] * zeros_apart
    left_out += [f"{beyond:,} over {edges[-1]:.4g}"] * bool(beyond)
    label = f"Sample of {len(sample):,}" + (f"\n(not shown: {', '.join(left_out)})" if left_out else "")
    # A rounded 0 stands for half a step, so the first bar may be narrower, and is raised to keep its area.
    edges = edges.clip(0)
    heights = counts / len(sample) * width / np.diff(edges)
    ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color="#CBD2D9", edgecolor="white", label=label)

    x = np.linspace(edges[0], edges[-1], 400)
    x = x[x > 0]
    for place, (candidate, (color, style)) in enumerate(zip(candidates, _LINES, strict=False)):
        shares = candidate.curve.pdf(x) * width * (1 - candidate.zeros)
        is_best = has_winner and place == 0
        verdict = " (best)" if is_best else "" if candidate.fits else " (does not fit)"
        ax.plot(x, shares, style, color=color, linewidth=2.4 if is_best else 1.5, label=candidate.name + verdict)

    ax.set_ylim(0, 1.3 * heights.max())
    ax.set_xlabel("Value" if unit is None else f"Time ({unit})")
    ax.set_ylabel("Share of the sample")
    ax.set_title(title, loc="left", fontsize=11)
    ax.yaxis.set_major_formatter(lambda share, _: f"{share * 100:.4g}%")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper right")
    return ax


def _edges(sample: np.ndarray) -> np.ndarray:
    """Bars a whole number of rounding steps wide, so that none holds more possible values than its neighbour."""
    low, high = float(sample.min()), float(sample.max())
    if low == high:
        return np.array([low - 0.5, low + 0.5])
    if high - low > 2 * ((most := float(np.quantile(sample, 0.99))) - low) > 0:
        high = most  # a few far values would squeeze the rest into one bar
    step = resolution(sample)
    width = step * math.ceil((high - low) / min(50, 2.5 * len(sample) ** (1 / 3)) / step)
    return low - step / 2 + width * np.arange(math.ceil((high - low + step) / width - 1e-9) + 1)
