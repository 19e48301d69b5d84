"""The rows of a window, as the columns that the player replays."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simkit.analysis import Result, messages
from simkit.log import Kind, Log
from simkit.reporting.player.changes import changes
from simkit.reporting.player.coloring import attribute
from simkit.reporting.player.opening import first_parts, starting_rows, times, tokens
from simkit.reporting.player.window import Clip

_LOOKAHEAD = 20_000


def event_stream(result: Result, window: Clip) -> dict[str, Any]:
    """Rows before `first` only set the scene. A `cursor` counts the rows that have been replayed."""
    log, before = result.log, window.opening
    rows = np.concatenate([before.rows, np.arange(window.rows.start, window.rows.stop)])
    # Wording an excerpt costs no more in a long run than in a short one.
    copy = None if log.copy is None else log.copy[rows]
    riding = None if log.riding is None else log.riding[rows]
    columns = log.time[rows], log.entity[rows], log.kind[rows], log.index[rows]
    starting = int(np.searchsorted(rows, starting_rows(log)))
    has_start = starting == starting_rows(log)  # a part of the starting state would not be known for what it is
    elapsed = log.elapsed if has_start else np.empty(0)
    excerpt = Log(*columns, copy, riding, {}, [], log.end, elapsed=elapsed, steps=log.steps)
    words = messages(Result(result.blueprint, excerpt), np.arange(len(rows)))
    for position in [*np.searchsorted(rows, before.cut).tolist(), *range(0 if has_start else starting)]:
        words[position] = ""
    # With the entity's number left out, a long run has no more different sentences than a short one.
    phrases: dict[str, int] = {}
    message = [
        phrases.setdefault(text.replace(f"ntity {entity}", "ntity \0", 1), len(phrases))
        for text, entity in zip(words, excerpt.entity.tolist(), strict=True)
    ]
    return {
        "kinds": {kind.name: kind.value for kind in Kind},
        "first": len(before.rows),
        "time": times(log, rows).tolist(),
        "entity": excerpt.entity.tolist(),
        "kind": excerpt.kind.tolist(),
        "index": excerpt.index.tolist(),
        "copy": None if copy is None else copy.tolist(),
        "riding": None if riding is None else riding.astype(int).tolist(),
        "message": message,
        "phrases": list(phrases),
        "opening": {
            "entered": before.entered,
            "broken": before.broken,
            "maintained": before.maintained,
            "chores": before.chores,
            "held": before.held,
            "lastIn": before.last_in,
            "lastOut": before.last_out,
        },
        "steps": [asdict(step) for step in log.steps],
        "changes": changes(result.blueprint, log, window),
        "beltStops": _belt_stops(result, int(rows[0]) if len(rows) else 0, window.rows.stop),
        "journeyEnds": _journey_ends(result, rows, window.rows.stop),
        "attributes": _attributes(result, window, rows),
    }


def _belt_stops(result: Result, first: int, stop: int) -> dict[int, list[tuple[float, float]]]:
    """For each Conveyor that does not accumulate, when it stands still in these rows: while its first load is ready."""
    log, stops = result.log, {}
    for index in (at for at, part in enumerate(result.blueprint.parts) if part.belt and not part.belt[3]):
        rows = first + np.flatnonzero(np.isin(log.kind[first:stop], (Kind.ENTER, Kind.READY)))
        rows = rows[np.argsort(token := tokens(log, rows), kind="stable")]
        is_last = np.diff(np.sort(token), append=-1) != 0
        until = np.where(is_last, log.end, np.roll(log.time[rows], -1))
        ready = (log.kind[rows] == Kind.READY) & (log.index[rows] == index) & (until > log.time[rows])
        stops[index] = sorted(set(zip(log.time[rows[ready]].tolist(), until[ready].tolist(), strict=True)))
    return stops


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


def _attributes(result: Result, window: Clip, rows: NDArray[np.intp]) -> list[dict[str, Any]]:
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
