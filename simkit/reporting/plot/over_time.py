"""How many, how long and how fast, interval by interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit.analysis import Result
from simkit.experiments import Experiment
from simkit.experiments.confidence import Estimate
from simkit.reporting import style, wording
from simkit.reporting.plot import bars, frame
from simkit.reporting.plot.choice import Names, Row, Subject, check_measure, choose
from simkit.reporting.plot.observed import draw_observed, period_of
from simkit.reporting.scenario import Scenario, at, nothing, scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_MARKERS = 32
_MOST_IN_LEGEND = 24


@dataclass(frozen=True)
class Line:
    label: str
    edges: np.ndarray
    values: Estimate
    color: int | None = None
    """Its place in the palette, if not its place among the lines."""


def counts(
    source: Result | Experiment,
    name: Names = None,
    *,
    of: str | None = None,
    every: Any = None,
    by: Any = None,
    scenario: Any = None,
    observed: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean number inside, in each interval: in each group, or with `by=` or several scenarios in the system."""
    scenarios = scenarios_of(source, every=period_of(source, every, observed), by=by, only=scenario)
    if observed is not None:
        return draw_observed(scenarios, _subject(scenarios, name, of), "mean_count", observed, ax)
    return draw_counts(scenarios, _subject(scenarios, name, of), ax)


def times(
    source: Result | Experiment,
    name: Names = None,
    *,
    of: str | None = None,
    measure: str = "mean_time",
    every: Any = None,
    by: Any = None,
    within: Any = None,
    scenario: Any = None,
    observed: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean time, or another `measure`, of the stays that ended in each interval. In a Queue that is the wait."""
    scenarios = scenarios_of(source, every=period_of(source, every, observed), by=by, within=within, only=scenario)
    check_measure(scenarios[0], measure)
    if observed is not None:
        return draw_observed(scenarios, _subject(scenarios, name, of), measure, observed, ax)
    return draw_times(scenarios, _subject(scenarios, name, of), ax, measure)


def throughput(
    source: Result | Experiment,
    name: Names = None,
    *,
    of: str | None = None,
    every: Any = None,
    by: Any = None,
    scenario: Any = None,
    observed: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """How many left per hour in each interval (per day in a model timed in days); for one row, how many entered too."""
    scenarios = scenarios_of(source, every=period_of(source, every, observed), by=by, only=scenario)
    subject = choose(scenarios, name, of, usual="system")
    if observed is not None:
        return draw_observed(scenarios, subject, "left", observed, ax)
    return draw_throughput(scenarios, subject, ax)


def draw_counts(scenarios: Sequence[Scenario], subject: Subject, ax: Axes | None) -> Axes:
    if scenarios[0].every is None:
        return bars.draw_measure(scenarios, subject, "mean_count", ax)
    rows = subject.rows(scenarios)
    lines = _lines(rows, subject, "mean_count")
    if len(rows) == 1:
        lines = _lines(rows, subject, "mean_count", "Mean") + _lines(rows, subject, "max_count", "Most at once")
    return _draw(ax, scenarios[0], lines, f"Number in {subject.title}", "Number inside")


def draw_times(scenarios: Sequence[Scenario], subject: Subject, ax: Axes | None, measure: str = "mean_time") -> Axes:
    if scenarios[0].every is None or measure in scenarios[0].custom:
        return bars.draw_measure(scenarios, subject, measure, ax)
    rows, unit = subject.rows(scenarios), scenarios[0].clock.unit
    lines, label = _lines(rows, subject, measure), wording.heading(measure, unit)
    if len(rows) == 1 and measure == "mean_time":
        lines = _lines(rows, subject, measure, "Mean") + _lines(rows, subject, "p90_time", "90th percentile")
        label = f"Time ({unit})"
    title = f"Time in {subject.title}" if measure in wording.LENGTHS else f"{label} in {subject.title}"
    if measure == "share_within" and scenarios[0].within is not None:
        title = f"Share within {wording.length(scenarios[0].within, scenarios[0].clock)} in {subject.title}"
    return _draw(ax, scenarios[0], lines, title, label, shares=measure in wording.PERCENTAGES)


def draw_throughput(scenarios: Sequence[Scenario], subject: Subject, ax: Axes | None) -> Axes:
    if scenarios[0].every is None:
        return bars.draw_measure(scenarios, subject, "left", ax)
    rows, clock = subject.rows(scenarios), scenarios[0].clock
    per, seconds = ("day", 86400) if clock.unit == "d" else ("hour", 3600)
    lines, label = _lines(rows, subject, "left"), f"Left per {per}"
    if len(rows) == 1:
        lines = _lines(rows, subject, "left", "Left") + _lines(rows, subject, "entered", "Entered")
        label = f"Number per {per}"
    rates = []
    for line in lines:
        lengths = np.diff(line.edges) * clock.seconds / seconds
        lengths[lengths < lengths[0] / 4] = np.nan  # one departure in a last sliver of a run is no rate
        with np.errstate(invalid="ignore", divide="ignore"):
            mean, low, high = (each / lengths for each in line.values[:3])
        rates.append(Line(line.label, line.edges, Estimate(mean, low, high, line.values.n)))
    return _draw(ax, scenarios[0], rates, f"Flow through {subject.title}", label)


def draw_measure(
    scenarios: Sequence[Scenario], subject: Subject, measure: str, title: str, label: str, ax: Axes | None
) -> Axes:
    lines = _lines(subject.rows(scenarios), subject, measure)
    return _draw(ax, scenarios[0], lines, title, label, shares=measure in wording.PERCENTAGES)


def draw_type_times(scenario: Scenario, subject: Subject, types: Sequence[tuple[Any, ...]], ax: Axes) -> Axes:
    """The mean time of each type, without the bands that would hide one another. `types` gives the colours."""
    rows = subject.rows([scenario])
    lines = [
        Line(line.label, line.edges, line.values._replace(high=line.values.high * np.nan), types.index(row.key[1:]))
        for row, line in zip(rows, _lines(rows, subject, "mean_time"), strict=True)
    ]
    return _draw(
        ax, scenario, lines, f"Time in {subject.title}, by type", wording.heading("mean_time", scenario.clock.unit)
    )


def draw_mix(scenario: Scenario, subject: Subject, types: Sequence[tuple[Any, ...]], ax: Axes) -> Axes:
    """The number inside as a layer for each type, whose place in `types` gives its colour."""
    style.axes(ax)
    rows = subject.rows([scenario])
    lines = _lines(rows, subject, "mean_count")
    edges = scenario.intervals(subject.of).edges
    below = np.zeros(len(edges))
    legend = []
    for row, line in zip(rows, lines, strict=True):
        above = below + np.nan_to_num(np.append(line.values.mean, line.values.mean[-1]))
        color = style.color(types.index(row.key[1:]))
        legend.append((ax.fill_between(edges, below, above, step="post", color=color, linewidth=0), line.label))
        below = above
    ax.set_ylim(0, below.max() * 1.06 or 1)
    frame.time_axis(ax, scenario.blueprint, edges[0], edges[-1])
    frame.value_axis(ax.yaxis, "Mean number inside")
    frame.head(ax, f"Number in {subject.title}, by type", legend[:_MOST_IN_LEGEND])
    return ax


def _subject(scenarios: Sequence[Scenario], name: Names, of: str | None) -> Subject:
    return choose(scenarios, name, of, usual="system" if len(scenarios) > 1 or scenarios[0].by else "group")


def _lines(rows: Sequence[Row], subject: Subject, measure: str, label: str | None = None) -> list[Line]:
    lines = []
    for row in rows:
        scenario = row.scenario
        table = (
            scenario.service(subject.of, timed=True) if subject.service else scenario.intervals(subject.of, split=True)
        )
        position = next((each for each in table.rows.get(row.key[0], ()) if table.keys[each] == row.key), None)
        values = nothing(len(table.edges) - 1) if position is None else at(table[measure], position)
        few = values.n < row.scenario.replications / 4
        if measure in wording.LENGTHS and position is not None and row.scenario.replications > 1:
            left = table["entered" if subject.service else "left"].mean[position]
            few |= left < left.mean() / 10
        # Late in the drain, a few stragglers in a few replications would set the scale for the whole run.
        few &= table.edges[:-1] >= row.scenario.blueprint.duration
        mean, low, high = (np.where(few, np.nan, each) for each in values[:3])
        lines.append(Line(label or row.label, table.edges, Estimate(mean, low, high, values.n)))
    return lines


def _draw(
    ax: Axes | None, scenario: Scenario, lines: Sequence[Line], title: str, label: str, *, shares: bool = False
) -> Axes:
    ax = style.axes(ax)
    legend: list[tuple[Any, str]] = []
    highest, banded = 0.0, False
    for position, line in enumerate(lines):
        middles = (line.edges[:-1] + line.edges[1:]) / 2
        mean, low, high, n = line.values
        known = np.pad(np.isfinite(mean), 1)
        alone = known[1:-1] & ~known[:-2] & ~known[2:]  # these have no neighbour to draw a line to
        dotted = len(mean) <= _MOST_MARKERS * (2 if alone.sum() > 2 else 1)
        (drawn,) = ax.plot(
            middles,
            mean,
            color=style.color(position if line.color is None else line.color),
            linestyle=style.dashes(position),
            linewidth=1.6 if len(mean) <= 120 else 0.9,
            marker="o",
            markersize=3,
            markevery=None if dotted else alone.tolist(),
            label=style.literal(line.label),
            zorder=3 - position / len(lines),
        )
        legend.append((drawn, line.label))
        # The interval of a few replications is wide enough to flatten the rest of the plot.
        sure = np.isfinite(high) & (n >= min(5, n.max(initial=0)))
        if sure.any():
            banded = True
            top = np.minimum(high, 1) if shares else high
            ax.fill_between(middles, low.clip(0), top, where=sure, color=drawn.get_color(), alpha=0.18, linewidth=0)
        highest = max(highest, mean[known[1:-1]].max(initial=0), high[sure].max(initial=0))
    if not any(np.isfinite(line.values.mean).any() for line in lines):
        frame.note(ax, "Nothing to measure")
    ax.set_ylim(0, 1.03 if shares else highest * 1.06 or 1)
    edges = [edge for line in lines for edge in (line.edges[0], line.edges[-1])] or [0, scenario.ends.max()]
    frame.time_axis(ax, scenario.blueprint, min(edges), max(edges))
    frame.value_axis(ax.yaxis, label, shares=shares)
    legend = legend[:_MOST_IN_LEGEND] if len(lines) > 1 else []
    if banded:
        from matplotlib.patches import Patch

        legend.append((Patch(color=style.MUTED, alpha=0.25, linewidth=0), "95% interval"))
    drain = frame.mark_drain(ax, scenario.blueprint)
    frame.head(ax, title, legend + drain if len(legend) <= 4 else legend)
    return ax
