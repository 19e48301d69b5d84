"""Single stays: how their lengths are spread, and when they happened."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from simkit import wording
from simkit.analysis import Result
from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.experiments import Experiment
from simkit.reporting import defaults, style
from simkit.reporting.plot import frame
from simkit.reporting.plot.choice import Names, check_measure, choose, label_and_unit
from simkit.reporting.scenario import scenarios_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BINS = 70
_USUAL_ENTITIES = 30


def histogram(
    source: Result | Experiment,
    name: Names = None,
    *,
    of: str | None = None,
    by: Any = None,
    bins: Any = None,
    measure: str | None = None,
    scenario: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The spread of finished stays in the system or in `name`; for an experiment, of a `measure` over replications."""
    scenarios = scenarios_of(source, by=by, only=scenario)
    subject, first = choose(scenarios, name, of, usual="system"), scenarios[0]
    rows = subject.rows(scenarios)
    if isinstance(source, Experiment):
        measure = measure or "mean_time"
        check_measure(first, measure)
        samples = [(row.label, row.scenario.figure(subject.of, row.key, measure).values) for row in rows]
        label, unit = label_and_unit(first, measure)
        title = f"From run to run in {subject.title}"
        return _draw(ax, samples, bins, title, (label, unit, first.clock), "Replications")
    if measure is not None:
        raise ModelError("measure= is for an experiment. The histogram of a result shows the time of each stay.")
    stays = source.stays(subject.of, list(first.by) or None)
    stays = stays[stays["counted"]]
    samples = []
    for row in rows:
        chosen = stays["name"] == row.key[0]
        for column, value in zip(stays.columns[len(stays.columns) - len(first.by) :], row.key[1:], strict=True):
            chosen &= stays[column].isna() if value is None else stays[column].isin([value])
        samples.append((row.label, stays.loc[chosen, "time"].to_numpy(dtype=float)))
    return _draw(
        ax, samples, bins, f"Time in {subject.title}", ("Time", first.clock.unit_name, first.clock), "Finished stays"
    )


def timeline(
    source: Result | Experiment,
    entities: Sequence[int] | None = None,
    *,
    start: Any = None,
    end: Any = None,
    scenario: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Where each entity was, and when: the given `entities`, or else the first 30 present from `start` to `end`.

    An experiment keeps no entities, so the first replication of its `scenario` is run again.
    """
    from matplotlib.collections import PolyCollection

    shown_scenario = scenarios_of(source, only=scenario)[0]
    blueprint, title = shown_scenario.blueprint, "Where each entity was"
    if isinstance(source, Experiment):
        source = source.first_run(scenario)
        title += f" in replication {source.replication} of {shown_scenario.label}"
    clock = blueprint.clock
    since = clock.moment(start) if start is not None else blueprint.warmup if entities is None else 0.0
    until = source.end if end is None else clock.moment(end)
    if until <= since and (start is not None or end is not None):
        raise ModelError(f"The timeline would begin at {clock.describe(since)} and end at {clock.describe(until)}.")
    exits = [part.name for part in blueprint.parts if part.role == "exit"]
    visits = source.visits
    visits = visits[(visits["entered"] <= until) & ~(visits["left"] < since) & ~visits["component"].isin(exits)]
    shown = np.unique(visits["entity"])[:_USUAL_ENTITIES] if entities is None else _entities(source, entities)
    visits = visits[visits["entity"].isin(shown)].fillna({"left": source.end})
    visits = visits[visits["left"] > visits["entered"]]
    ax = style.axes(ax, (style.SIZE[0], 1.8 + 0.16 * min(max(len(shown), 6), 100)))
    row_of = {entity: row for row, entity in enumerate(shown.tolist())}
    legend = []
    for position, (label, chosen) in enumerate(_layers(source, visits).items()):
        rows = chosen["entity"].map(row_of).to_numpy()[:, np.newaxis] + [-0.36, -0.36, 0.36, 0.36]
        corners = np.dstack([chosen[["entered", "left", "left", "entered"]].to_numpy(), rows])
        stays = PolyCollection(list(corners), facecolor=style.color(position), edgecolor="white", linewidth=0.3)
        legend.append((ax.add_collection(stays), label))
    if visits.empty:
        frame.note(ax, "Nobody spent time in the model then")
    else:
        since = since if start is not None else max(since, visits["entered"].min())
        until = until if end is not None else visits["left"].max()
    frame.row_axis(ax, shown.tolist())
    ax.set_ylabel("Entity")
    frame.time_axis(ax, blueprint, since, until)
    frame.head(ax, title, legend)
    return ax


def _entities(result: Result, entities: Any) -> np.ndarray:
    asked = list(dict.fromkeys([entities] if np.isscalar(entities) else entities))
    known = range(len(result.entities))
    if unknown := [each for each in asked if not isinstance(each, int | np.integer) or int(each) not in known]:
        raise ModelError(f"There is no entity {unknown[0]!r}. This run has {len(known):,}, numbered from 0.")
    return np.array(asked, dtype=int)


def _layers(result: Result, visits: Any) -> dict[str, Any]:
    """The visits by component, or where those outnumber the colours, by group or by kind of component."""
    visited = set(visits["component"])
    parts = [part for part in result.blueprint.parts if part.name in visited]
    for labels in (
        {part.name: part.name for part in parts},
        {part.name: (part.groups or (part.kind,))[0] for part in parts},
        {part.name: part.kind for part in parts},
    ):
        if len(set(labels.values())) <= defaults.MOST_TYPES:
            break
    column = visits["component"].astype(object).map(labels)
    return {label: visits[column == label] for label in dict.fromkeys(labels.values())}


def _draw(
    ax: Axes | None,
    samples: Sequence[tuple[str, np.ndarray]],
    bins: Any,
    title: str,
    quantity: tuple[str, str, Clock],
    counted: str,
) -> Axes:
    """`quantity` is the label of the values, their unit, and the model's clock."""
    ax, (label, unit, clock) = style.axes(ax), quantity
    samples = [(name, values[np.isfinite(values)]) for name, values in samples]
    everything = np.concatenate([np.empty(0), *(values for _, values in samples)])
    legend: list[tuple[Any, str]] = []
    written = wording.notation(unit, np.quantile(everything, 0.9) if len(everything) else 0, clock)
    if len(everything):
        size = written.size
        edges = _round_edges(everything / size) * size if bins is None else np.histogram_bin_edges(everything, bins)
        columns = {written.heading("From"): edges[:-1] / size, written.heading("To"): edges[1:] / size}
        frame.keep(ax, columns | {f"{counted}: {name}": np.histogram(each, edges)[0] for name, each in samples})
        for position, (name, values) in enumerate(samples):
            heights, color = np.histogram(values, edges)[0], style.color(position)
            if len(samples) == 1:
                ax.bar(edges[:-1], heights, np.diff(edges), align="edge", color=style.SKY, edgecolor="white", lw=0.5)
            elif len(samples) * len(heights) <= 2 * _MOST_BINS:
                width = 0.86 * np.diff(edges) / len(samples)
                lefts = edges[:-1] + 0.07 * np.diff(edges) + position * width
                legend.append((ax.bar(lefts, heights, width, align="edge", color=color), name))
            else:
                legend.append((ax.stairs(heights, edges, color=color, lw=1.6, linestyle=style.dashes(position)), name))
        if len(samples) == 1:
            for name, value, dashes in (
                ("Mean", everything.mean(), "-"),
                ("90th percentile", np.quantile(everything, 0.9), "--"),
            ):
                line = ax.axvline(value, color=style.INK, linewidth=1, linestyle=dashes)
                legend.append((line, f"{name}: {wording.notation(unit, value, clock).full(value)}"))
        ax.set_xlim(edges[0], edges[-1])
    else:
        frame.note(ax, "Nothing to measure")
    frame.value_axis(ax.xaxis, written.heading(label), shares=unit == "%", grid=False, size=written.size)
    frame.value_axis(ax.yaxis, counted)
    ax.locator_params(axis="y", integer=True)
    frame.head(ax, title, legend)
    return ax


def _round_edges(values: np.ndarray) -> np.ndarray:
    low, high = values.min(), values.max()
    bins = min(2 * np.sqrt(len(values)), _MOST_BINS)
    spread = high - low > 1e-9 * abs(high)
    width = defaults.round_step((high - low) / bins if spread else abs(high) / 10 or 1)
    margin = 1 if spread else 3
    first = np.floor(low / width) - (margin - 1 if low > margin * width else 0)
    return np.arange(first - (first * width > low), np.floor(high / width) + margin + 1) * width
