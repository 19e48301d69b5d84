"""Keys in the log that stand for other entities: a batch, a Fork's copy, or nobody."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simkit.log import AttributeLog, Kind, Log

if TYPE_CHECKING:
    from simkit.engine.entity import Entity

COPY = 1 << 32
"""A member is an entity's number, plus this times which copy of it is meant."""


class Tokens:
    """A token is a negative key."""

    def __init__(self) -> None:
        self._members: list[list[int]] = []
        self._copies = 0

    def new(self, members: list[int]) -> int:
        self._members.append(members)
        return -len(self._members)

    def members(self, key: int) -> list[int]:
        """Those that any key stands for. A token's own list is given, and may be changed."""
        return [key] if key >= 0 else self._members[~key]

    def number(self, token: int) -> int:
        """The number of the entity that a token goes by; negative for nobody."""
        first = next(iter(self._members[~token]), -1)
        return first if first < 0 else first % COPY

    def add(self, token: int, entities: list[Entity]) -> None:
        members = self._members[~token]
        for entity in entities:
            if entity.key >= 0:
                members.append(entity.key)
            else:
                members += self._members[~entity.key]

    def copy_of(self, key: int) -> int:
        self._copies += 1
        return self.new([member % COPY + self._copies * COPY for member in self.members(key)])

    def nobody(self) -> int:
        """A new key for rows that are about no entity."""
        return self.new([~len(self._members)])

    def spell_out(self, log: Log) -> Log:
        """Rewrite each row about a token as a row for each of its members."""
        if not self._members:
            return log
        table = _Table(self._members)
        kind = log.kind
        spelt = table.expand(log.entity, (kind == int(Kind.TAKE)) | (kind == int(Kind.GIVE)))
        origin = spelt.origin
        attributes = {}
        for name, given in log.attributes.items():
            setting, who, _, _ = table.expand(given.entity)
            values = given.values
            if len(setting) != len(values) or (setting != np.arange(len(values))).any():
                values = list(map(values.__getitem__, setting.tolist()))
            attributes[name] = AttributeLog(who, origin.searchsorted(given.row.take(setting), "right") - 1, values)
        rows = origin.searchsorted([change.row for change in log.capacities]).tolist()
        capacities = [
            each if row == each.row else replace(each, row=row) for each, row in zip(log.capacities, rows, strict=True)
        ]
        time, kind, index = log.time.take(origin), kind.take(origin), log.index.take(origin)
        return Log(time, spelt.entity, kind, index, spelt.copy, spelt.riding, attributes, capacities, log.end)


class _Spelt(NamedTuple):
    """An item for each entity that some keys stand for: the position of its key, and its columns in the log."""

    origin: NDArray[np.intp]
    entity: NDArray[np.int32]
    copy: NDArray[np.int32] | None
    riding: NDArray[np.bool_] | None


class _Table:
    """Every token's members, end to end."""

    def __init__(self, members: list[list[int]]) -> None:
        self.sizes = np.fromiter(map(len, members), np.intp, len(members))
        self.ends = self.sizes.cumsum()
        flat = np.fromiter(chain.from_iterable(members), np.int64, self.ends[-1])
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
