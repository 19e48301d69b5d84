"""How many, how long and how fast, interval by interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.experiments import Experiment
from simkit.experiments.confidence import Estimate
from simkit.experiments.daily import BY_HOUR
from simkit.reporting.plot import bars
from simkit.reporting.plot.choice import Names, Topic, Trace, check_measure, choose
from simkit.reporting.plot.lines import Curve, draw_layers, draw_lines
from simkit.reporting.plot.observed import draw_observed, period_of
from simkit.reporting.scenario import Scenario, at, nothing, scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    """How many left per hour (or day or week, if the model is timed so); for one row, how many entered too.

    For a system that uses up parts, it is how many finished.
    """
    scenarios = scenarios_of(source, every=period_of(source, every, observed), by=by, only=scenario)
    subject = choose(scenarios, name, of, usual="system")
    if observed is not None:
        return draw_observed(scenarios, subject, "left", observed, ax)
    if subject.of == "system" and any(each.stores() for each in scenarios):
        return draw_throughput(scenarios, subject, ax, ["finished"])
    return draw_throughput(scenarios, subject, ax)


def draw_counts(scenarios: Sequence[Scenario], subject: Topic, ax: Axes | None) -> Axes:
    if scenarios[0].every is None:
        return bars.draw_measure(scenarios, subject, "mean_count", ax)
    rows, stock = subject.rows(scenarios), subject.of == "stock"
    lines = lines_of(rows, subject, "mean_count")
    if len(rows) == 1:
        others = {"max_count": "Highest", "min_count": "Lowest"} if stock else {"max_count": "Most at once"}
        lines = [lines_of(rows, subject, *each)[0] for each in {"mean_count": "Mean", **others}.items()]
    title, label = (f"Level of {subject.title}", "Level") if stock else (f"Number in {subject.title}", "Number inside")
    return draw_lines(ax, scenarios[0], lines, title, label)


def draw_times(scenarios: Sequence[Scenario], subject: Topic, ax: Axes | None, measure: str = "mean_time") -> Axes:
    if scenarios[0].every is None or measure in scenarios[0].custom:
        return bars.draw_measure(scenarios, subject, measure, ax)
    rows, first = subject.rows(scenarios), scenarios[0]
    lines, label = lines_of(rows, subject, measure), wording.heading(measure)
    if len(rows) == 1 and measure == "mean_time":
        lines = lines_of(rows, subject, measure, "Mean") + lines_of(rows, subject, "p90_time", "90th percentile")
        label = "Time"
    title = f"Time in {subject.title}" if measure in wording.LENGTHS else subject.heading(first, measure)
    return draw_lines(ax, first, lines, title, label, wording.unit_of(measure, first.clock))


def draw_throughput(
    scenarios: Sequence[Scenario], subject: Topic, ax: Axes | None, measures: Sequence[str] = ("left", "entered")
) -> Axes:
    """The rate of the first of `measures`, and for one row, of the others too."""
    if scenarios[0].every is None:
        return bars.draw_measure(scenarios, subject, measures[0], ax)
    rows, (size, per) = subject.rows(scenarios), wording.rate_unit(scenarios[0].clock)
    lines, label = lines_of(rows, subject, measures[0]), f"{wording.heading(measures[0])} per {per}"
    if len(rows) == 1 and measures[1:]:
        lines = [lines_of(rows, subject, each, wording.heading(each))[0] for each in measures]
        label = f"Number per {per}"
    rates = []
    for line in lines:
        lengths = np.diff(line.edges) / size
        lengths[lengths < lengths[0] / 4] = np.nan  # one departure in a last sliver of a run is no rate
        with np.errstate(invalid="ignore", divide="ignore"):
            mean, low, high = (each / lengths for each in line.values[:3])
        rates.append(Curve(line.label, line.edges, Estimate(mean, low, high, line.values.n)))
    return draw_lines(ax, scenarios[0], rates, f"Flow through {subject.title}", label)


def draw_measure(
    scenarios: Sequence[Scenario], subject: Topic, measure: str, title: str, label: str, ax: Axes | None
) -> Axes:
    lines, unit = lines_of(subject.rows(scenarios), subject, measure), wording.unit_of(measure, scenarios[0].clock)
    return draw_lines(ax, scenarios[0], lines, title, label, unit, by_hour=subject.view == BY_HOUR)


def draw_type_times(scenario: Scenario, subject: Topic, types: Sequence[tuple[Any, ...]], ax: Axes) -> Axes:
    """The mean time of each of `types`, whose places give the colours."""
    title, unit = f"Time in {subject.title}, by type", scenario.clock.unit_name
    return draw_lines(ax, scenario, _type_lines(scenario, subject, types, "mean_time"), title, "Mean time", unit)


def draw_mix(scenario: Scenario, subject: Topic, types: Sequence[tuple[Any, ...]], ax: Axes) -> Axes:
    """The number inside as a layer for each of `types`, whose places give the colours."""
    lines, title = _type_lines(scenario, subject, types, "mean_count"), f"Number in {subject.title}, by type"
    return draw_layers(ax, scenario, lines, title, "Mean number inside")


def _subject(scenarios: Sequence[Scenario], name: Names, of: str | None) -> Topic:
    return choose(scenarios, name, of, usual="system" if len(scenarios) > 1 or scenarios[0].by else "group")


def _type_lines(scenario: Scenario, subject: Topic, types: Sequence[tuple[Any, ...]], measure: str) -> list[Curve]:
    rows = [row for row in subject.rows([scenario]) if row.key[1:] in types]
    lines = lines_of(rows, subject, measure)
    return [replace(line, color=types.index(row.key[1:])) for row, line in zip(rows, lines, strict=True)]


def lines_of(rows: Sequence[Trace], subject: Topic, measure: str, label: str | None = None) -> list[Curve]:
    """One measure of each row, period by period."""
    lines = []
    for row in rows:
        scenario = row.scenario
        table = scenario.table(subject.of, subject.view) if subject.view else scenario.intervals(subject.of, split=True)
        position = next((each for each in table.rows.get(row.key[0], ()) if table.keys[each] == row.key), None)
        values = nothing(len(table.edges) - 1) if position is None else at(table[measure], position)
        few = values.n < scenario.replications / 4
        if measure in wording.LENGTHS and position is not None and scenario.replications > 1:
            left = table["entered" if subject.view else "left"].mean[position]
            few |= left < left.mean() / 10
        # Late in the drain, a few stragglers in a few replications would set the scale for the whole run.
        few &= table.edges[:-1] >= scenario.blueprint.duration
        mean, low, high = (np.where(few, np.nan, each) for each in values[:3])
        lines.append(Curve(label or row.label, table.edges, Estimate(mean, low, high, values.n)))
    return lines
