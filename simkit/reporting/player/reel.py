"""The rows of a window, as the columns that the player replays."""

from __future__ import annotations

import math
from bisect import bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simkit.analysis import Result, messages
from simkit.log import CapacityChange, Kind, Log
from simkit.reporting.player.coloring import attribute
from simkit.reporting.player.opening import first_parts, tokens
from simkit.reporting.player.window import Window

_LOOKAHEAD = 20_000


def reel(result: Result, window: Window) -> dict[str, Any]:
    """Rows before `first` only set the scene. A `cursor` counts the rows that have been replayed."""
    log, before = result.log, window.opening
    rows = np.concatenate([before.rows, np.arange(window.rows.start, window.rows.stop)])
    # Wording an excerpt costs no more in a long run than in a short one.
    copy = None if log.copy is None else log.copy[rows]
    riding = None if log.riding is None else log.riding[rows]
    excerpt = Log(log.time[rows], log.entity[rows], log.kind[rows], log.index[rows], copy, riding, {}, [], log.end)
    words = messages(Result(result.blueprint, excerpt), np.arange(len(rows)))
    for position in np.searchsorted(rows, before.cut).tolist():
        words[position] = ""
    return {
        "kinds": {kind.name: kind.value for kind in Kind},
        "first": len(before.rows),
        "time": excerpt.time.tolist(),
        "entity": excerpt.entity.tolist(),
        "kind": excerpt.kind.tolist(),
        "index": excerpt.index.tolist(),
        "copy": None if copy is None else copy.tolist(),
        "riding": None if riding is None else riding.astype(int).tolist(),
        "message": words,
        "opening": {
            "entered": before.entered,
            "broken": before.broken,
            "held": before.held,
            "lastIn": before.last_in,
            "lastOut": before.last_out,
        },
        "capacities": _capacities(log, window),
        "journeyEnds": _journey_ends(result, rows, window.rows.stop),
        "attributes": _attributes(result, window, rows),
    }


def _capacities(log: Log, window: Window) -> list[dict[str, Any]]:
    """Those in force at the start, and each change after it."""
    stop = bisect_right(log.capacities, (window.end, window.rows.stop), key=lambda change: (change.time, change.row))
    first = bisect_right(
        log.capacities, (window.start, window.rows.start), key=lambda change: (change.time, change.row)
    )
    standing = {(change.is_resource, change.index): change for change in log.capacities[:first]}

    def data(change: CapacityChange) -> dict[str, Any]:
        return {
            "time": change.time,
            "cursor": len(window.opening.rows) + max(0, change.row - window.rows.start),
            "isResource": change.is_resource,
            "index": change.index,
            "capacity": None if math.isinf(change.actual) else change.actual,
        }

    return [{**data(change), "time": window.start, "standing": True} for change in standing.values()] + [
        data(change) for change in log.capacities[first:stop]
    ]


def _journey_ends(result: Result, rows: NDArray[np.intp], stop: int) -> dict[int, float]:
    """For each place in `rows` where a journey begins that outlasts the window: when it ends, if that is soon."""
    log = result.log
    is_path = np.array([*(part.role == "travel" for part in result.blueprint.parts), False])
    if not is_path.any():
        return {}
    moves = np.flatnonzero(log.kind[rows] == Kind.ENTER)[::-1]
    lasts = moves[np.unique(tokens(log, rows[moves]), return_index=True)[1]]
    travelling = lasts[is_path[log.index[rows[lasts]]]]
    ahead = stop + np.flatnonzero(np.isin(log.kind[stop : stop + _LOOKAHEAD], (Kind.ENTER, Kind.READY)))
    _, who, when = np.intersect1d(tokens(log, rows[travelling]), tokens(log, ahead), return_indices=True)
    return dict(zip(travelling[who].tolist(), log.time[ahead[when]].tolist(), strict=True))


def _attributes(result: Result, window: Window, rows: NDArray[np.intp]) -> list[dict[str, Any]]:
    """Those of the entities in `rows`, and then their source, unless an attribute has that name."""
    log = result.log
    sources = first_parts(log, rows) | window.opening.sources
    shown = np.zeros(max(sources, default=0) + 2, dtype=bool)
    shown[list(sources)] = True
    found = []
    for name, given in log.attributes.items():
        chosen = np.flatnonzero(shown.take(given.entity, mode="clip"))
        chosen = chosen[given.row[chosen] < window.rows.stop]
        cursors = np.searchsorted(rows, given.row[chosen], "right")
        values = [given.values[position] for position in chosen.tolist()]
        found.append(attribute(name, given.entity[chosen].tolist(), cursors.tolist(), values))
    if "source" not in log.attributes:
        names = [part.name if part.role == "source" else None for part in result.blueprint.parts] + [None]
        found.append(attribute("source", list(sources), [0] * len(sources), [names[part] for part in sources.values()]))
    return found
