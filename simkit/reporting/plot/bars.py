"""Figures for the whole run, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.analysis import Result
from simkit.analysis.measures import SHARES
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.experiments.comparing import UNFINISHED
from simkit.experiments.confidence import Estimate
from simkit.reporting import style, wording
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import Names, Subject, check_measure, choose
from simkit.reporting.scenario import Scenario, at, scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Station = tuple[Scenario, str, str]
"""A scenario, the kind of a row, and its name."""

_STATES = {
    "utilization": ("Working", style.BLUE),
    "blocked": ("Blocked", style.ORANGE),
    "reserved": ("Reserved", style.SKY),
    "down": ("Down", style.BLACK),
}
_BESIDE: dict[str, Any] = {"va": "center", "fontsize": style.FONT_SIZE - 0.5}
_WHISKERS: dict[str, Any] = {"fmt": "none", "ecolor": style.INK, "elinewidth": 1, "capsize": 2.5}


def utilization(
    source: Result | Experiment,
    name: Names = None,
    *,
    of: str | None = None,
    scenario: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """How the time of each station and resource divides into working, blocked, reserved, down and idle."""
    scenarios = scenarios_of(source, only=scenario)
    chosen = None if name is None and of is None else choose(scenarios, name, of, usual="component", most=None)
    shown = stations(scenarios, chosen)
    if not shown:
        raise ModelError(
            "Nothing here has a utilization: that takes a Process, Bag or Resource with a limited capacity. "
            "sk.plot.counts shows how many were inside."
        )
    return draw_utilization(shown, ax)


def compare(
    source: Result | Experiment,
    name: Names = None,
    *,
    measure: str = "mean_time",
    of: str | None = None,
    by: Any = None,
    within: Any = None,
    baseline: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """One measure side by side: for each scenario, type or component. With `baseline=`, differences from that one."""
    scenarios = scenarios_of(source, by=by, within=within)
    check_measure(scenarios[0], measure)
    whole = (len(scenarios) > 1 or scenarios[0].by) and measure not in (*SHARES, "capacity")
    subject = choose(scenarios, name, of, usual="system" if whole else "component", most=None)
    if baseline is None:
        return draw_measure(scenarios, subject, measure, ax)
    if len(scenarios) < 2:
        raise ModelError("baseline= needs an experiment of several scenarios: sk.experiment({label: model, ...}).")
    (base,) = scenarios_of(source, by=by, within=within, only=baseline)
    return draw_measure(scenarios, subject, measure, ax, base)


def stations(scenarios: Sequence[Scenario], subject: Subject | None = None) -> list[Station]:
    """The rows that have a utilization, of `subject` or else among the components and resources."""
    kinds = ("component", "resource") if subject is None else (subject.of,)
    names = dict.fromkeys((of, name) for of in kinds for each in scenarios for name in each.summary(of).rows)
    return [
        (scenario, of, name)
        for of, name in names
        for scenario in scenarios
        if (subject is None or name in subject.names)
        and name in scenario.summary(of).rows
        and np.isfinite(scenario.summary(of).overall(name, "utilization").mean)
    ]


def draw_utilization(shown: Sequence[Station], ax: Axes | None) -> Axes:
    ax = style.axes(ax, frame.rows_size(len(shown)))
    rows, filled = np.arange(len(shown)), np.zeros(len(shown))
    legend = []
    for measure, (label, color) in _STATES.items():
        shares = np.array([scenario.summary(of).mean(name, measure) for scenario, of, name in shown])
        if shares.any() or measure == "utilization":
            legend.append((ax.barh(rows, shares, 0.68, left=filled, color=color, label=label), label))
        filled = filled + shares
    legend.append((ax.barh(rows, (1 - filled).clip(0), 0.68, left=filled, color=style.FAINT, label="Idle"), "Idle"))
    working = _joined([scenario.summary(of).overall(name, "utilization") for scenario, of, name in shown])
    _whiskers(ax, _clipped(working))
    several = len({scenario.label for scenario, _, _ in shown}) > 1
    for row in frame.row_axis(ax, [f"{name}: {scenario.label}" if several else name for scenario, _, name in shown]):
        ax.text(1.015, row, wording.percent(working.mean[row]), color=style.BLUE, **_BESIDE)
    frame.value_axis(ax.xaxis, "Share of open time", shares=True, grid=False)
    ax.set_xticks(np.linspace(0, 1, 5))
    ax.set_xlim(0, 1.14)
    ax.spines["bottom"].set_bounds(0, 1)
    frame.head(ax, "How the time divides", legend)
    return ax


def draw_measure(
    scenarios: Sequence[Scenario], subject: Subject, measure: str, ax: Axes | None, base: Scenario | None = None
) -> Axes:
    """A bar for each row: the measure, or its paired difference from `base`."""
    first = scenarios[0]
    if measure in first.custom:
        subject = Subject("system", list(first.summary("system").rows))
    rows = [row for row in subject.rows(scenarios) if base is None or row.scenario.label != base.label]
    known = []
    for row in rows:
        figure = row.scenario.figure(subject.of, row.key, measure)
        label, value = row.label, figure.estimate()
        if base is not None:
            before = base.figure(subject.of, row.key, measure)
            value = figure.minus(before).estimate()
            if figure.verdict(before) == UNFINISHED:
                label += " (too many unfinished to tell)"
        if np.isfinite(value.mean):
            known.append((label, value))
    label = measure if measure in first.custom else wording.heading(measure, first.clock.unit)
    title = label if measure in first.custom else f"{wording.heading(measure)} in {subject.title}"
    if base is not None:
        label = f"{label}: difference from {base.label}"
    return draw_bars(ax, known, title, label, shares=measure in wording.PERCENTAGES, signed=base is not None)


def draw_bars(
    ax: Axes | None,
    bars: Sequence[tuple[str, Estimate]],
    title: str,
    label: str,
    *,
    shares: bool = False,
    signed: bool = False,
) -> Axes:
    """A bar for each (label, estimate), with its interval and its value. `signed` is for differences."""
    ax = style.axes(ax, frame.rows_size(len(bars)))
    named = frame.row_axis(ax, [name for name, _ in bars])
    frame.value_axis(ax.xaxis, label, shares=shares)
    legend = []
    if bars:
        values = _joined([each for _, each in bars])
        if shares and not signed:
            values = _clipped(values)
        ax.barh(np.arange(len(bars)), values.mean, 0.62, color=style.SKY)
        if whiskers := _whiskers(ax, values):
            legend.append((whiskers, "95% interval"))
        ends = np.fmax(values.mean, values.high).clip(0)
        low = min(np.fmin(values.mean, values.low).min(), 0) if signed or values.mean.min() < 0 else 0
        span = ends.max() - low or 1
        write = wording.percent if shares else wording.number
        for row in named:
            ax.text(ends[row] + 0.02 * span, row, write(values.mean[row]), color=style.INK, **_BESIDE)
        ax.set_xlim(low * 1.04, low + span * 1.2)
        if low < 0:
            ax.axvline(0, color=style.MUTED, linewidth=0.8)
    else:
        frame.note(ax, "Nothing to measure")
    frame.head(ax, title, legend)
    return ax


def _joined(estimates: Sequence[Estimate]) -> Estimate:
    return Estimate(*(np.array(column) for column in zip(*estimates, strict=True)))


def _clipped(shares: Estimate) -> Estimate:
    return shares._replace(low=shares.low.clip(0), high=shares.high.clip(max=1))


def _whiskers(ax: Axes, values: Estimate) -> Any:
    rows = np.flatnonzero(np.isfinite(values.high))
    mean, low, high, _ = at(values, rows)
    return ax.errorbar(mean, rows, xerr=np.abs([mean - low, high - mean]), **_WHISKERS) if len(rows) else None
