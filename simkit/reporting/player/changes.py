"""What happens between the rows of the log: capacities and stock levels change, and vehicles set off."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from simkit.analysis import stock_events, trip_events
from simkit.blueprint import Blueprint
from simkit.log import CapacityChange, Log, StockLog, TripLog
from simkit.reporting.player.window import DEFAULT_ROWS, Clip

Change = dict[str, Any]


def changes(blueprint: Blueprint, log: Log, window: Clip) -> list[Change]:
    """In order: those that are `standing` as the window opens, and then each one in it.

    A change comes before the row of the stream that its `cursor` names.
    """
    found = list(_capacities(blueprint, log.capacities, window))
    if log.stock is not None:
        found += _levels(blueprint, log.stock, window)
    if log.trips is not None:
        found += _trips(blueprint, log.trips, window)
    return sorted(found, key=lambda change: (not change["standing"], change["cursor"], change["time"]))


def _shown(times: Any, rows: Any, subjects: Sequence[Hashable], window: Clip) -> Iterator[tuple[int, Change]]:
    """The last record of each subject before the window, and those in it, each with its position."""
    first, stop = (
        bisect_right(range(len(times)), edge, key=lambda at: (times[at], rows[at]))
        for edge in ((window.start, window.rows.start), (window.end, window.rows.stop))
    )
    standing = dict(zip(subjects[:first], range(first), strict=True)).values()
    # Only a Stock that the user's own code changes all the time has more records than the window has rows.
    stride = 1 + (stop - first) // max(DEFAULT_ROWS, 2 * len(window.rows))
    for at in [*sorted(standing), *range(stop - 1, first - 1, -stride)[::-1]]:
        cursor = len(window.opening.rows) + max(0, int(rows[at]) - window.rows.start)
        yield at, {"time": max(float(times[at]), window.start), "cursor": cursor, "standing": at < first}


def _capacities(blueprint: Blueprint, records: list[CapacityChange], window: Clip) -> Iterator[Change]:
    subjects = [(record.is_resource, record.index) for record in records]
    latest: dict[Hashable, float] = {}
    for at, change in _shown([each.time for each in records], [each.row for each in records], subjects, window):
        record = records[at]
        name = blueprint.resources[record.index] if record.is_resource else blueprint.parts[record.index].name
        yield change | {
            "kind": "CAPACITY",
            "of": "resources" if record.is_resource else "parts",
            "index": record.index,
            "value": None if math.isinf(record.actual) else record.actual,
            "message": _shift(name, latest.get(subjects[at], math.inf), record),
        }
        latest[subjects[at]] = record.actual


def _shift(name: str, before: float, record: CapacityChange) -> str:
    old, new = ("no limit" if math.isinf(each) else f"{each:,.0f}" for each in (before, record.actual))
    if record.actual > record.scheduled:
        return f"{name} works overtime, with a capacity of {new}"
    if not record.actual:
        return f"{name} goes off shift"
    if not before:
        return f"{name} comes on shift, with a capacity of {new}"
    return f"The capacity of {name} " + (f"stays at {new}" if old == new else f"goes from {old} to {new}")


def _levels(blueprint: Blueprint, stock: StockLog, window: Clip) -> Iterator[Change]:
    shown = dict(_shown(stock.time, stock.row, stock.stock.tolist(), window))
    told = stock_events(blueprint, stock, np.isin(np.arange(len(stock.time)), list(shown)))
    for (at, change), (_, _, entity, *_, message) in zip(shown.items(), told, strict=True):
        level = {"kind": "LEVEL", "of": "stocks", "index": int(stock.stock[at]), "value": float(stock.level[at])}
        yield change | level | {"entity": entity, "message": message}


def _trips(blueprint: Blueprint, trips: TripLog, window: Clip) -> Iterator[Change]:
    units = (trips.resource.astype(np.int64) << 32) + trips.unit
    shown = dict(_shown(trips.start, trips.row, units.tolist(), window))
    told = trip_events(blueprint, trips, np.isin(np.arange(len(units)), list(shown)))
    for at, change in shown.items():
        entity, to = int(trips.entity[at]), str(trips.locations[trips.destination[at]])
        yield change | {
            "kind": "TRIP",
            "of": "resources",
            "index": int(trips.resource[at]),
            "unit": int(trips.unit[at]),
            "entity": entity,
            "value": {"entity": entity, "to": to, "loaded": bool(trips.loaded[at]), "end": float(trips.end[at])},
            "message": next(told)[-1] if trips.origin[at] != trips.destination[at] else "",
        }
