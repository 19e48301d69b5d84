"""Spelling out the keys of the log that stand for other entities: a batch, a Fork's copy, or nobody."""

from __future__ import annotations

from dataclasses import replace
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simkit.log import AttributeLog, Kind, Log

COPY: Final = 1 << 32
"""A member is an entity's number, plus this times which copy of it is meant."""


def spell_out(log: Log, sizes: NDArray[np.int64], members: NDArray[np.int64]) -> Log:
    """Rewrite each row about the negative key `~n` as a row for each of its `sizes[n]` members."""
    table = _Table(sizes, members)
    spelt = table.expand(
        log.entity, (log.kind == Kind.TAKE.value) | (log.kind == Kind.GIVE.value) | (log.kind == Kind.MAKE.value)
    )
    origin = spelt.origin
    attributes = {}
    for name, given in log.attributes.items():
        setting, who, _, _ = table.expand(given.entity)
        values = list(map(given.values.__getitem__, setting.tolist()))
        attributes[name] = AttributeLog(who, origin.searchsorted(given.row.take(setting), "right") - 1, values)
    rows = origin.searchsorted([change.row for change in log.capacities]).tolist()
    return replace(
        log,
        time=log.time.take(origin),
        entity=spelt.entity,
        kind=log.kind.take(origin),
        index=log.index.take(origin),
        copy=spelt.copy,
        riding=spelt.riding,
        attributes=attributes,
        capacities=[replace(each, row=row) for each, row in zip(log.capacities, rows, strict=True)],
        stock=log.stock and replace(log.stock, row=origin.searchsorted(log.stock.row)),
        trips=log.trips and replace(log.trips, row=origin.searchsorted(log.trips.row)),
    )


class _Spelt(NamedTuple):
    """An item for each entity that some keys stand for: the position of its key, and its columns in the log."""

    origin: NDArray[np.intp]
    entity: NDArray[np.int32]
    copy: NDArray[np.int32] | None
    riding: NDArray[np.bool_] | None


class _Table:
    """Every token's members, end to end."""

    def __init__(self, sizes: NDArray[np.int64], flat: NDArray[np.int64]) -> None:
        self.sizes = sizes
        self.ends = sizes.cumsum()
        self.entity = flat.astype(np.int32)
        self.copy = ((flat - self.entity) // COPY).astype(np.int32) if flat.max(initial=0) >= COPY else None

    def expand(self, keys: NDArray[np.int32], first_alone: NDArray[np.bool_] | None = None) -> _Spelt:
        rows = (keys < 0).nonzero()[0]
        token = ~keys.take(rows)
        sizes = self.sizes.take(token)
        starts = self.ends.take(token) - sizes
        if first_alone is not None:
            sizes[first_alone.take(rows)] = 1
        counts = np.ones(len(keys), np.intp)
        counts[rows] = sizes
        origin = np.arange(len(keys)).repeat(counts)
        entity = keys.take(origin)
        spelt = (entity < 0).nonzero()[0]
        firsts = sizes.cumsum() - sizes
        member = np.arange(len(spelt)) + (starts - firsts).repeat(sizes)
        entity[spelt] = self.entity.take(member)
        copy = riding = None
        if self.copy is not None and (copies := self.copy.take(member)).any():
            copy = np.zeros(len(entity), np.int32)
            copy[spelt] = copies
        if sizes.max(initial=0) > 1:
            riding = np.zeros(len(entity), bool)
            np.equal(origin[1:], origin[:-1], out=riding[1:])
        return _Spelt(origin, entity, copy, riding)
