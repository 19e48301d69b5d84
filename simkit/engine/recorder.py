"""Writing the log in a run, as packed rows, and unpacking it into columns."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simkit.engine.tokens import COPY, Tokens
from simkit.errors import RunError
from simkit.log import RESERVED_NAMES, AttributeLog, CapacityChange, Kind, Log

_pack_setting = Struct("qq").pack
_SHIFT = 24
_FORMATS = "dii"
"""Of a row's time, key and code."""


def code(kind: Kind) -> int:
    return int(kind) << _SHIFT


class Recorder:
    """The log so far. Hot code extends `rows` itself, with (time, entity key, `code(kind) + index`)."""

    def __init__(self) -> None:
        self.rows: list[Any] = []
        """The latest rows, flat. Packing them a block at a time takes half as long as one by one."""
        self._columns = bytearray(), bytearray(), bytearray()
        self._packed = 0
        self.capacities: list[CapacityChange] = []
        self.idle_rows = 0
        """How many rows are about no entity."""
        self.tokens = Tokens()
        self._at_birth: dict[str, list[tuple[int, list[Any]]]] = {}
        self._later: dict[str, tuple[bytearray, list[Any]]] = {}

    def __len__(self) -> int:
        return self._packed + len(self.rows) // 3

    def pack(self) -> None:
        """Shrink the latest rows to 16 bytes each."""
        count = len(self.rows) // 3
        for position, column in enumerate(self._columns):
            column += Struct(f"{count}{_FORMATS[position]}").pack(*self.rows[position::3])
        self._packed += count
        self.rows.clear()

    def _unpack(self, first: int = 0) -> list[NDArray[Any]]:
        """Copies of the columns, from row `first` on. A bytearray cannot grow while it is viewed."""
        self.pack()
        return [
            np.frombuffer(column, form)[first:].copy() for column, form in zip(self._columns, _FORMATS, strict=True)
        ]

    def clear(self) -> None:
        """Let go of the log's memory, once the last snapshot is taken."""
        self.rows.clear()
        self._packed = 0
        for column in self._columns:
            column.clear()
        for places, values in self._later.values():
            places.clear()
            values.clear()
        for births in self._at_birth.values():
            for _, values in births:
                values.clear()

    def write(self, now: float, key: int, kind: Kind, index: int) -> None:
        self.rows += now, key, (kind << _SHIFT) + index

    def birth_attribute(self, name: str, source: int) -> Callable[[Any], None]:
        """A function to call with the attribute's value for each entity that `source` creates."""
        values: list[Any] = []
        self._at_birth.setdefault(name, []).append((source, values))
        return values.append

    def declare(self, name: str) -> None:
        """Make room for an attribute, so that the tables know it even if nobody gets one."""
        if not isinstance(name, str) or name in RESERVED_NAMES:
            raise RunError(f"{name!r} cannot name an attribute. Use text other than {', '.join(RESERVED_NAMES)}.")
        self._later.setdefault(name, (bytearray(), []))

    def attribute(self, key: int, name: str, value: Any) -> None:
        if name not in self._later:
            self.declare(name)
        places, values = self._later[name]
        places += _pack_setting(key, self._packed + len(self.rows) // 3 - 1)
        values.append(value)

    def entries(self, first: int) -> Iterator[tuple[int, float, int, int, int]]:
        """(row, time, entity, copy, part) for each move from row `first` on."""
        rows = zip(*(column.tolist() for column in self._unpack(first)), strict=True)
        for row, (time, key, packed) in enumerate(rows, first):
            if packed >> _SHIFT == Kind.ENTER:
                for member in self.tokens.members(key):
                    yield row, time, member % COPY, member // COPY, packed

    def snapshot(self, end: float) -> Log:
        """The log so far, sharing nothing with the run."""
        time, key, codes = self._unpack()
        kind = (codes >> _SHIFT).astype(np.uint8)
        attributes = {name: self._attribute_log(name, key, codes) for name in {**self._at_birth, **self._later}}
        codes &= (1 << _SHIFT) - 1
        log = Log(time, key, kind, codes, None, None, attributes, list(self.capacities), end)
        return self.tokens.spell_out(log)

    def _attribute_log(self, name: str, key: NDArray[np.int32], codes: NDArray[np.int32]) -> AttributeLog:
        places, later = self._later.get(name, (bytearray(), []))
        settings = np.frombuffer(bytes(places), np.int64).reshape(-1, 2)
        births = self._at_birth.get(name, [])
        rows = [np.flatnonzero(codes == source)[: len(values)] for source, values in births]
        return AttributeLog(
            np.concatenate([*(key[each] for each in rows), settings[:, 0].astype(np.int32)]),
            np.concatenate([*rows, settings[:, 1]]),
            list(chain(*(values for _, values in births), later)),
        )
