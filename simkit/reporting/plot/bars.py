"""Figures for the whole run, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.analysis.measures import SHARES
from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.experiments.comparing import UNFINISHED
from simkit.experiments.confidence import Estimate
from simkit.reporting import style
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import Names, Topic, check_measure, choose, label_and_unit
from simkit.reporting.scenario import Scenario, at, scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Station = tuple[Scenario, str, str]
"""A scenario, the kind of a row, and its name."""

STATES = {
    "utilization": style.BLUE,
    "setup": style.GREEN,
    "travelling": style.YELLOW,
    "no_staff": style.PURPLE,
    "blocked": style.ORANGE,
    "reserved": style.SKY,
    "down": style.VERMILION,
    "maintenance": style.MUTED,
}
"""Where the time of a place goes, each with its colour."""
_BESIDES = ("utilization", "oee")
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
    """How the time of each station and resource divides by cause: working, changeovers, blocked, down and so on."""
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


def stations(scenarios: Sequence[Scenario], subject: Topic | None = None) -> list[Station]:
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


def has_oee(scenario: Scenario) -> bool:
    """Whether the stations are machines: they stop or change over, or work is lost though nobody gives up."""
    table, parts = scenario.summary("component"), scenario.blueprint.parts
    stops = any(np.nansum(table[state].mean) for state in ("setup", "no_staff", "down", "maintenance"))
    scraps = (table["utilization"].mean - table["oee"].mean > 1e-9).any() and not any(each.impatient for each in parts)
    return bool(np.isfinite(table["oee"].mean).any() and (stops or scraps))


def draw_utilization(shown: Sequence[Station], ax: Axes | None) -> Axes:
    """A bar for each station, divided by cause. Beside it is its utilization, and for machines its OEE."""
    ax = style.axes(ax, frame.rows_size(len(shown)))
    rows, filled = np.arange(len(shown)), np.zeros(len(shown))
    busy, oee = (_joined([each.summary(of).overall(name, measure) for each, of, name in shown]) for measure in _BESIDES)
    shares = {state: np.array([each.summary(of).mean(name, state) for each, of, name in shown]) for state in STATES}
    shares["utilization"] -= shares["setup"] + shares["travelling"]
    layers = [(wording.heading(state), each, STATES[state]) for state, each in shares.items() if each.any()]
    layers.append(("Idle", (1 - np.sum([*shares.values()], axis=0)).clip(0), style.FAINT))
    legend = []
    for label, each, color in layers:
        legend.append((ax.barh(rows, each, 0.68, left=filled, color=color, label=label), label))
        filled = filled + each
    _whiskers(ax, _clipped(busy))
    scenarios = {scenario.label: scenario for scenario, _, _ in shown}.values()
    names = [f"{name}: {scenario.label}" if len(scenarios) > 1 else name for scenario, _, name in shown]
    named = frame.row_axis(ax, names)
    besides = {"Busy": busy.mean} | ({"OEE": oee.mean} if any(has_oee(each) for each in scenarios) else {})
    for column, (title, values) in enumerate(besides.items()):
        ax.text(1.03 + 0.16 * column, -named.step, title, color=style.MUTED, **_BESIDE)
        for row in named:
            ax.text(1.03 + 0.16 * column, row, wording.percent(values[row]), color=style.INK, **_BESIDE)
    frame.value_axis(ax.xaxis, "Share of open time", shares=True, grid=False)
    ax.set_xlim(0, 1.01 + 0.15 * len(besides))
    ax.set_ylim(top=-1.3 * named.step)
    ax.spines["bottom"].set_bounds(0, 1)
    frame.head(ax, "Where the time goes", legend)
    parts = {label: each for label, each, _ in layers} | besides
    frame.keep(ax, {"Name": names} | {f"{label} (%)": 100 * each for label, each in parts.items()})
    return ax


def draw_measure(
    scenarios: Sequence[Scenario], subject: Topic, measure: str, ax: Axes | None, base: Scenario | None = None
) -> Axes:
    """A bar for each row: the measure, or its paired difference from `base`."""
    first = scenarios[0]
    if measure in first.custom:
        subject = Topic("system", list(first.summary("system").rows))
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
    label, unit = label_and_unit(first, measure)
    title = subject.heading(first, measure)
    if base is not None:
        label = f"{label}: difference from {base.label}"
    return draw_bars(ax, known, title, label, unit, first.clock, signed=base is not None)


def draw_bars(
    ax: Axes | None,
    bars: Sequence[tuple[str, Estimate]],
    title: str,
    label: str,
    unit: str = "",
    clock: Clock | None = None,
    *,
    signed: bool = False,
) -> Axes:
    """A bar for each (label, estimate), with its interval and its value. `signed` is for differences."""
    ax = style.axes(ax, frame.rows_size(len(bars)))
    named = frame.row_axis(ax, [name for name, _ in bars])
    written = wording.notation(unit, max((abs(float(each.mean)) for _, each in bars), default=0), clock)
    frame.value_axis(ax.xaxis, written.heading(label), shares=unit == "%", size=written.size)
    legend = []
    if bars:
        values = _joined([each for _, each in bars])
        if unit == "%" and not signed:
            values = _clipped(values)
        ax.barh(np.arange(len(bars)), values.mean, 0.62, color=style.SKY)
        if whiskers := _whiskers(ax, values):
            legend.append((whiskers, "95% interval"))
        ends = np.fmax(values.mean, values.high).clip(0)
        low = min(np.fmin(values.mean, values.low).min(), 0) if signed or values.mean.min() < 0 else 0
        span = ends.max() - low or 1
        for row in named:
            text = written._replace(places=None if unit != "%" else 1).full(values.mean[row])
            ax.text(ends[row] + 0.02 * span, row, style.literal(text), color=style.INK, **_BESIDE)
        ax.set_xlim(low * 1.04, low + span * 1.26)
        if low < 0:
            ax.axvline(0, color=style.MUTED, linewidth=0.8)
        frame.keep(ax, {"Name": [name for name, _ in bars]} | frame.with_intervals(label, values, written))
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
