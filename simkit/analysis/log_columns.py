"""A log as the columns of a saved file, and back."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from simkit.log import AttributeLog, CapacityChange, Log, StepName, StockLog, TripLog

# These names are the saved format, so they are written out here and not taken from the classes.
_ROWS = ("time", "entity", "kind", "index", "copy", "riding")
_CAPACITY = {"time": float, "row": int, "is_resource": bool, "index": int, "scheduled": float, "actual": float}
_ATTRIBUTE = ("entity", "row", "values")
_STOCK = ("time", "row", "stock", "event", "entity", "amount", "level")
_TRIP = ("start", "end", "row", "resource", "unit", "entity", "origin", "destination", "loaded", "locations")


def to_saved(log: Log) -> tuple[dict[str, Any], dict[str, Any]]:
    """JSON-ready data, and columns."""
    columns = {name: getattr(log, name) for name in (*_ROWS, "elapsed") if getattr(log, name) is not None}
    for field, kind in _CAPACITY.items():
        columns[f"capacity_{field}"] = np.array([getattr(change, field) for change in log.capacities], dtype=kind)
    attributes = [(f"attribute_{number}", each, _ATTRIBUTE) for number, each in enumerate(log.attributes.values())]
    for prefix, table, fields in (*attributes, ("stock", log.stock, _STOCK), ("trip", log.trips, _TRIP)):
        if table is not None:
            columns |= {f"{prefix}_{field}": getattr(table, field) for field in fields}
    steps = [[step.part, step.name, step.state] for step in log.steps]
    return {"end": float(log.end), "attributes": list(log.attributes), "steps": steps}, columns


def from_saved(about: dict[str, Any], columns: dict[str, Any]) -> Log:
    """The log that `to_saved` was given. Format 1 has no starting state, steps, stock or trips."""

    def table(prefix: str, fields: Iterable[str]) -> dict[str, Any]:
        return {field: columns[f"{prefix}_{field}"] for field in fields}

    changes = zip(*(column.tolist() for column in table("capacity", _CAPACITY).values()), strict=True)
    columns = {"copy": None, "riding": None} | columns
    return Log(
        **{name: columns[name] for name in _ROWS},
        attributes={
            name: AttributeLog(**table(f"attribute_{number}", _ATTRIBUTE))
            for number, name in enumerate(about["attributes"])
        },
        capacities=[CapacityChange(**dict(zip(_CAPACITY, change, strict=True))) for change in changes],
        end=about["end"],
        elapsed=columns.get("elapsed", np.empty(0)),
        steps=tuple(StepName(*step) for step in about.get("steps", ())),
        stock=StockLog(**table("stock", _STOCK)) if "stock_time" in columns else None,
        trips=TripLog(**table("trip", _TRIP)) if "trip_start" in columns else None,
    )
