"""What a worker sends back of one replication: its tables, reduced to what can be pooled with others."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis import SCOPES, Result, Table
from simkit.analysis.measures import OF_STAYS, WITHIN, base_measure
from simkit.analysis.outline import outline_of
from simkit.errors import ModelError
from simkit.experiments import daily
from simkit.experiments.occupancy import OCCUPANCY, Occupancy
from simkit.experiments.sample import GAVE_UP, OVERALL, SERVICE, Row, View
from simkit.experiments.sketch import Bins

MOST_FRACTIONS = 100
"""An attribute with more values than this that are not whole numbers is a measurement, and no class."""
_OF_SERVICE = ("entered", "remaining", "reneged", "lost", "mean_time", "p90_time", *WITHIN)


class Reading(NamedTuple):
    """One table of one replication."""

    rows: tuple[Row, ...]
    edges: np.ndarray
    measures: tuple[str, ...]
    values: np.ndarray
    """By row, interval and measure."""
    pooled: tuple[str, ...] = ()
    """The measures that are means or shares of stays."""
    weights: np.ndarray | None = None
    """How many stays each of those is of, by row, interval and pooled measure."""
    times: Bins | None = None
    """The stays behind `mean_time` and the percentiles. A cell is a row times the number of intervals, plus one."""
    unfinished: tuple[np.ndarray, np.ndarray] | None = None
    """The row of each stay that has not ended, and its time so far."""

    @classmethod
    def of_numbers(cls, rows: Iterable[Row], values: Any, measures: tuple[str, ...] = ("value",)) -> Reading:
        """Figures for the whole run."""
        return cls(tuple(rows), np.zeros(2), measures, np.array(values, dtype=float).reshape(-1, 1, len(measures)))

    @classmethod
    def of_tables(
        cls, tables: Mapping[str, Table], wanted: tuple[str, ...] | None = None, *, unfinished: bool = False
    ) -> Reading:
        """The tables of several scopes, one below the other, with all their measures or those `wanted`."""
        tables = {of: table for of, table in tables.items() if table.keys} or dict(list(tables.items())[:1])
        first = next(iter(tables.values()))
        measures, pooled = _chosen(tuple(table.measures for table in tables.values()), wanted)
        rows = tuple([(of, *key) for of, table in tables.items() for key in table.keys])
        intervals = len(first.edges) - 1
        values = np.empty((len(rows), intervals, len(measures)))
        weights = np.zeros((len(rows), intervals, len(pooled)))
        top = 0
        for table in tables.values():
            own = slice(top, top + len(table.keys))
            if table.measures == measures:
                values[own] = table.values
            else:
                for at, measure in enumerate(measures):
                    values[own, :, at] = table[measure] if measure in table.measures else np.nan
            for at, measure in enumerate(pooled):
                weights[own, :, at] = table.denominators.get(measure, 0)
            top = own.stop
        reading = cls(rows, first.edges, measures, values, pooled, weights)
        if first.times is None or "mean_time" not in measures:
            return reading
        none = np.empty(0), np.empty(0)
        times = [each for table in tables.values() for each in table.times or [none] * len(table.keys)]
        counted, so_far = (np.concatenate(each) for each in zip(none, *times, strict=True))
        cell = np.arange(len(rows) * intervals).repeat(weights[..., pooled.index("mean_time")].astype(np.intp).ravel())
        row = np.arange(len(rows)).repeat([len(each) for _, each in times])
        return reading._replace(times=Bins.of_sorted(cell, counted), unfinished=(row, so_far) if unfinished else None)


@lru_cache(maxsize=256)
def _chosen(
    had: tuple[tuple[str, ...], ...], wanted: tuple[str, ...] | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The measures that some table had and that are wanted, and those of them that are means or shares of stays."""
    measures = tuple(dict.fromkeys(chain.from_iterable(had)))
    if wanted is not None:
        measures = tuple(each for each in measures if each in wanted or base_measure(each) in wanted)
    return measures, tuple(each for each in measures if base_measure(each) in OF_STAYS)


Probe = Callable[[Result], Mapping[View, Reading | Occupancy]]
"""Something that an experiment measures in each replication."""


@dataclass(frozen=True)
class Tables:
    """The probe for the tables that every experiment has."""

    every: Any
    by: tuple[str, ...]
    within: Any
    when: str
    brief: bool = False
    """Whether the members of large families are left to the row of their family, except in the plain summary."""

    def __call__(self, result: Result) -> dict[View, Reading | Occupancy]:
        outline = outline_of(result.blueprint)
        omit = outline.details() if self.brief else frozenset()
        readings: dict[View, Reading | Occupancy] = {}
        readings[GAVE_UP] = Reading.of_numbers([("system", "System")], result.gave_up)
        others = {"resource": result.blueprint.resources, "stock": result.blueprint.stocks, "step": result.log.steps}
        scopes = [of for of in SCOPES if (others[of] if of in others else outline.names(of))]
        for every in dict.fromkeys((None, self.every)):
            for by in dict.fromkeys((None, self.by or None)):
                view = View(timed=every is not None, split=by is not None)
                plain = view == OVERALL
                tables = result.measure_each(
                    scopes, every, by, self.within, self.when, times=True, occupancy=plain, omit=omit
                )
                if plain:
                    readings[OCCUPANCY] = Occupancy.of(tables)
                    if omit:
                        tables["component"] = result.measure(within=self.within, when=self.when, times=True)
                if view.split and not view.timed:
                    refuse_measurements(self.by, (key[1:] for table in tables.values() for key in table.keys))
                readings[view] = Reading.of_tables(tables, unfinished=not view.timed)
            if self.within is not None:
                readings[View(every is not None, False, SERVICE)] = service_reading(result, every, self.within, omit)
        if self.every is not None and (by_hour := daily_reading(result)) is not None:
            readings[daily.BY_HOUR] = by_hour
        return readings


def service_reading(result: Result, every: Any, within: Any, omit: Collection[str] = ()) -> Reading:
    """The service level of Queues, their families and the system: whole waits, in the period in which they began."""
    scopes, omit = (
        ("component", "family", "system"),
        outline_of(result.blueprint).without_waits.union(omit) - {"System"},
    )
    tables = result.measure_each(scopes, every, None, within, "entered", whole=True, times=True, omit=omit)
    return Reading.of_tables(tables, _OF_SERVICE)


def daily_reading(result: Result) -> Reading | None:
    """Queues and loads by hour of the day, with families in place of their members. None unless the run has days."""
    blueprint, omit = result.blueprint, outline_of(result.blueprint).details(1)
    if not daily.has_days(blueprint, sum(part.name not in omit for part in blueprint.parts) + 1):
        return None
    rows, values, stays = daily.by_hour_of_day(result, omit)
    edges = np.arange(daily.HOURS + 1) * 3600 / blueprint.clock.seconds
    return Reading(tuple(rows), edges, daily.MEASURES, values, ("mean_time",), stays[..., None])


def refuse_measurements(by: tuple[str, ...], classes: Iterable[tuple[Any, ...]]) -> None:
    """Refuse a split by an attribute that would have new values in every replication."""
    for name, labels in zip(by, zip(*classes, strict=True), strict=False):
        fractions = {label for label in labels if isinstance(label, float | np.floating) and label % 1}
        if len(fractions) > MOST_FRACTIONS:
            raise ModelError(
                f"by={name!r} would make a class of nearly every entity: it has over {MOST_FRACTIONS} values such as "
                f"{min(fractions):.6g}, and every replication adds more. Put the values into a few bands, in an "
                "attribute of their own, and split by that."
            )
