"""A log as the columns of a saved file, and back."""

from __future__ import annotations

from typing import Any

import numpy as np

from simkit.log import AttributeLog, CapacityChange, Log

# These names are the saved format, so they are written out here and not taken from the classes.
_ROWS = ("time", "entity", "kind", "index")
_OPTIONAL_ROWS = ("copy", "riding")
_CAPACITY = {"time": float, "row": int, "is_resource": bool, "index": int, "scheduled": float, "actual": float}
_ATTRIBUTE = ("entity", "row", "values")


def to_columns(log: Log) -> dict[str, Any]:
    columns = {name: getattr(log, name) for name in (*_ROWS, *_OPTIONAL_ROWS) if getattr(log, name) is not None}
    for field, kind in _CAPACITY.items():
        columns[f"capacity_{field}"] = np.array([getattr(change, field) for change in log.capacities], dtype=kind)
    for number, attribute in enumerate(log.attributes.values()):
        columns |= {f"attribute_{number}_{field}": getattr(attribute, field) for field in _ATTRIBUTE}
    return columns


def from_columns(columns: dict[str, Any], attributes: list[str], end: float) -> Log:
    changes = zip(*(columns[f"capacity_{field}"].tolist() for field in _CAPACITY), strict=True)
    return Log(
        **{name: columns[name] for name in _ROWS},
        copy=columns.get("copy"),
        riding=columns.get("riding"),
        attributes={
            name: AttributeLog(**{field: columns[f"attribute_{number}_{field}"] for field in _ATTRIBUTE})
            for number, name in enumerate(attributes)
        },
        capacities=[CapacityChange(**dict(zip(_CAPACITY, change, strict=True))) for change in changes],
        end=end,
    )
