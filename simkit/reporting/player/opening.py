"""How things stand as a window opens. This is all that reads the log before the window, in two quick passes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simkit.blueprint import Blueprint
from simkit.log import Kind, Log

_CHUNK = 1 << 16
_LOOKBACK = 20_000
"""Rows in which each part's last entry and last exit are looked for."""
_HISTORY = 30
"""Stays that are kept for each entity present. A crowd shares `_HISTORIES` of them."""
_HISTORIES = 20_000


@dataclass(frozen=True)
class Opening:
    present: int
    rows: NDArray[np.intp]
    """The latest rows about those present, which put them in their places when replayed."""
    cut: NDArray[np.intp]
    """Those of `rows` that follow a stay which is left out."""
    sources: dict[int, int]
    """The part that each of them came from."""
    entered: list[int]
    """For each part, how many have entered it so far."""
    broken: list[int]
    maintained: list[int]
    chores: list[int]
    """For each step of the log, how many places are doing it by themselves, as in a wrap-up."""
    held: list[int]
    """For each resource, the units in use."""
    last_in: dict[int, tuple[int, float]]
    """For each part entered lately: who, and when."""
    last_out: dict[int, tuple[int, float, float]]
    """For each part left lately: who, when, and when they had entered."""


def opening(blueprint: Blueprint, log: Log, first: int, last: int) -> Opening:
    """The state just before a window from row `first` to `last`."""
    where, counts = _tally(blueprint, log, first)
    is_inside = np.array([*(part.role != "exit" for part in blueprint.parts), False])
    present = is_inside[where]
    count = int(np.count_nonzero(present))
    present[log.entity[first:last].clip(-1, len(where) - 1)] = True  # the user's own code may put some back
    recent = max(0, first - _LOOKBACK)
    wanted = present.copy()
    wanted[np.maximum(log.entity[recent:first], -1)] = True
    wanted[-1] = False
    rows = np.concatenate(
        [
            np.arange(0),
            *(span.start + np.flatnonzero(wanted.take(log.entity[span], mode="wrap")) for span in _spans(first)),
        ]
    )
    rows = rows[log.entity[rows] >= 0]

    token = tokens(log, rows)
    order = np.argsort(token, kind="stable")
    by_token, token = rows[order], token[order]
    moved = np.isin(log.kind[by_token], (Kind.ENTER, Kind.MERGE, Kind.USE))
    moves, same = by_token[moved], np.diff(token[moved]) == 0
    entries = np.sort(moves[(log.kind[moves] == Kind.ENTER) & (moves >= recent)])
    came, went = moves[:-1][same], moves[1:][same]
    lately = np.argsort(went)[np.count_nonzero(went < recent) :]
    came, went = came[lately], went[lately]

    is_present = present[log.entity[by_token]]
    enters = np.cumsum(log.kind[by_token] == Kind.ENTER)
    later_stays = enters[np.searchsorted(token, token, "right") - 1] - enters
    kept = is_present & (later_stays < min(_HISTORY, max(1, _HISTORIES // max(1, count))))
    parts, resources = len(blueprint.parts), len(blueprint.resources)
    entered, began = times(log, entries), times(log, came)
    return Opening(
        count,
        np.sort(by_token[kept]),
        by_token[1:][kept[1:] & ~kept[:-1] & (np.diff(token) == 0)],
        first_parts(log, rows[present[log.entity[rows]]]),
        counts[Kind.ENTER, :parts].tolist(),
        (counts[Kind.BREAK] - counts[Kind.MEND])[:parts].tolist(),
        (counts[Kind.MAINTAIN] - counts[Kind.RESTORE])[:parts].tolist(),
        (counts[Kind.BEGIN] + counts[Kind.CONTINUE] - counts[Kind.END])[: len(log.steps)].tolist(),
        (counts[Kind.TAKE] - counts[Kind.GIVE])[:resources].tolist(),
        {part: (int(log.entity[entries[at]]), float(entered[at])) for part, at in _last_by_part(log, entries)},
        {
            part: (int(log.entity[went[at]]), float(log.time[went[at]]), float(began[at]))
            for part, at in _last_by_part(log, came)
        },
    )


def starting_rows(log: Log) -> int:
    """How many rows only put the starting state in place."""
    if not len(log.elapsed):
        return 0
    at_zero = slice(int(np.searchsorted(log.time, 0, "right")))
    kind, entity = log.kind[at_zero], log.entity[at_zero]
    placing = np.isin(kind, (Kind.ENTER, Kind.SLOT, Kind.TAKE, Kind.STEP)) & (entity < len(log.elapsed))
    placing &= np.cumsum(kind == Kind.ENTER) <= len(log.elapsed)
    return int(np.argmin(np.append(placing, False)))


def times(log: Log, rows: NDArray[np.intp]) -> NDArray[np.float64]:
    """The times of these rows, where the entities of the starting state entered before time 0."""
    found = log.time[rows]
    earlier = rows < starting_rows(log)
    found[earlier] -= log.elapsed[log.entity[rows[earlier]]]
    return found


def tokens(log: Log, rows: NDArray[np.intp]) -> NDArray[np.int64]:
    """A number for what each row is about: an entity, or one Fork copy of it."""
    return (log.entity[rows].astype(np.int64) << 32) + (0 if log.copy is None else log.copy[rows])


def first_parts(log: Log, rows: NDArray[np.intp]) -> dict[int, int]:
    """The part that each entity enters first in these rows."""
    rows = rows[log.kind[rows] == Kind.ENTER]
    entities, firsts = np.unique(log.entity[rows], return_index=True)
    return dict(zip(entities.tolist(), log.index[rows[firsts]].tolist(), strict=True))


def _last_by_part(log: Log, rows: NDArray[np.intp]) -> list[tuple[int, int]]:
    """Each part that these rows name, with the position among them of the last that does."""
    parts, lasts = np.unique(log.index[rows[::-1]], return_index=True)
    return list(zip(parts.tolist(), (len(rows) - 1 - lasts).tolist(), strict=True))


def _spans(end: int) -> list[slice]:
    """Pieces that stay in the processor's cache."""
    return [slice(start, min(end, start + _CHUNK)) for start in range(0, end, _CHUNK)]


def _tally(blueprint: Blueprint, log: Log, end: int) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The part that each entity is in, with one spare at the end, and how many rows have each kind and index."""
    size = max(blueprint.outside, len(blueprint.resources), len(log.steps)) + 1
    where = np.full(log.entity[:end].max(initial=-1) + 2, blueprint.outside, dtype=np.int32)
    counts = np.zeros(len(Kind) * size, dtype=np.int64)
    for span in _spans(end):
        kind, index = log.kind[span], log.index[span]
        cells = kind.astype(np.intp) * size + index.clip(0, size - 1)
        if log.riding is not None:  # each member of a batch enters, and they have one wrap-up
            cells = cells[~log.riding[span] | (kind == int(Kind.ENTER))]
        counts += np.bincount(cells, minlength=len(counts))
        entering = kind == int(Kind.ENTER)
        if log.copy is not None:
            entering &= log.copy[span] == 0
        at = np.flatnonzero(entering)
        where[log.entity[span].take(at)] = index.take(at)  # where an entity repeats, its last row stands
        where[log.entity[span][kind == int(Kind.USE)]] = blueprint.outside
    return where, counts.reshape(len(Kind), size)
