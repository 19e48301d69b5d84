"""Writing the log of a run."""

from __future__ import annotations

from typing import Any, Final

import numpy as np
from librt.vecs import append, extend, vec
from mypy_extensions import i32, i64

from simkit.engine.tokens import COPY, spell_out
from simkit.errors import RunError
from simkit.log import RESERVED_NAMES, AttributeLog, CapacityChange, Kind, Log, State, StepName, StockLog, TripLog

# The kinds of row as plain numbers, which are quicker to read than an enum's members.
ENTER: Final[i64] = int(Kind.ENTER)
READY: Final[i64] = int(Kind.READY)
SLOT: Final[i64] = int(Kind.SLOT)
TAKE: Final[i64] = int(Kind.TAKE)
GIVE: Final[i64] = int(Kind.GIVE)
STEP: Final[i64] = int(Kind.STEP)
RENEGE: Final[i64] = int(Kind.RENEGE)
DIVERT: Final[i64] = int(Kind.DIVERT)
OVERFLOW: Final[i64] = int(Kind.OVERFLOW)
SWITCH: Final[i64] = int(Kind.SWITCH)
CARRY: Final[i64] = int(Kind.CARRY)
PAUSE: Final[i64] = int(Kind.PAUSE)
DISPLACE: Final[i64] = int(Kind.DISPLACE)
FAIL: Final[i64] = int(Kind.FAIL)
RESUME: Final[i64] = int(Kind.RESUME)
BEGIN: Final[i64] = int(Kind.BEGIN)
END: Final[i64] = int(Kind.END)
CONTINUE: Final[i64] = int(Kind.CONTINUE)
BREAK: Final[i64] = int(Kind.BREAK)
MEND: Final[i64] = int(Kind.MEND)
MAINTAIN: Final[i64] = int(Kind.MAINTAIN)
RESTORE: Final[i64] = int(Kind.RESTORE)
VACATE: Final[i64] = int(Kind.VACATE)
BLOCK: Final[i64] = int(Kind.BLOCK)
MAKE: Final[i64] = int(Kind.MAKE)
USE: Final[i64] = int(Kind.USE)
MERGE: Final[i64] = int(Kind.MERGE)
_SHIFT: Final = 24
"""A row's kind is kept in the bits above its index."""
_BLANK_TIMES: Final = vec[float]([0.0] * 512)
_BLANK_NUMBERS: Final = vec[i32]([0] * 512)


class AttributeColumn:
    """Every value that one attribute has been given."""

    def __init__(self) -> None:
        self.keys = vec[i32]()
        self.rows = vec[i64]()
        self.values: list[object] = []


class Recorder:
    """The log so far. An entity's key in it is its number; a batch, a Fork's copy and nobody have negative keys."""

    def __init__(self) -> None:
        self.rows: i64 = 0
        self._times = vec[float]()
        self._keys = vec[i32]()
        self._codes = vec[i32]()
        self._attributes: dict[str, AttributeColumn] = {}
        self._members = vec[vec[i64]]()
        """What each negative key stands for."""
        self._copies = 0
        self.capacities: list[CapacityChange] = []
        self.elapsed: list[float] = []
        self.steps: list[StepName] = []
        self.stock_rows = vec[float]()
        """The rows of the `StockLog`, end to end."""
        self.trip_rows = vec[float]()
        """The rows of the `TripLog`, end to end."""
        self.locations: dict[object, int] = {}

    def write(self, time: float, key: i64, kind: i64, index: i64) -> None:
        row = self.rows
        if row == len(self._times):
            self._add_blank_rows()
        self._times[row] = time
        self._keys[row] = i32(key)
        self._codes[row] = i32((kind << _SHIFT) + index)
        self.rows = row + 1

    def _add_blank_rows(self) -> None:
        self._times = extend(self._times, _BLANK_TIMES)
        self._keys = extend(self._keys, _BLANK_NUMBERS)
        self._codes = extend(self._codes, _BLANK_NUMBERS)

    def column(self, name: Any) -> AttributeColumn:
        """The column of an attribute. From the first call on, the tables know it even if nobody gets a value."""
        if name not in self._attributes:
            if not isinstance(name, str) or name in RESERVED_NAMES:
                raise RunError(f"{name!r} cannot name an attribute. Use text other than {', '.join(RESERVED_NAMES)}.")
            self._attributes[name] = AttributeColumn()
        return self._attributes[name]

    def write_attribute(self, column: AttributeColumn, key: i64, value: object) -> None:
        column.keys = append(column.keys, i32(key))
        column.rows = append(column.rows, self.rows - 1)
        column.values.append(value)

    def write_stock(self, time: float, stock: i64, event: i64, key: i64, amount: float, level: float) -> None:
        row = vec[float]([time, float(self.rows), float(stock), float(event), float(self.number(key)), amount, level])
        self.stock_rows = extend(self.stock_rows, row)

    def write_trip(
        self, times: tuple[float, float], unit: tuple[i64, i64], key: i64, way: tuple[i64, i64, bool]
    ) -> None:
        """Log a trip's start and end, its Resource and unit, and its origin, destination and whether it is loaded."""
        self.trip_rows = append(append(self.trip_rows, times[0]), times[1])
        for number in vec[i64]([self.rows, unit[0], unit[1], self.number(key), way[0], way[1], int(way[2])]):
            self.trip_rows = append(self.trip_rows, float(number))

    def step(self, part: int, name: str, state: State | None) -> int:
        """Name a step, and return its index for the rows about it."""
        self.steps.append(StepName(part, name, state))
        return len(self.steps) - 1

    def token(self) -> i64:
        """A new key, which stands for the members that it is yet to be given."""
        self._members = append(self._members, vec[i64]())
        return -len(self._members)

    def nobody(self) -> i64:
        """A new key for rows that are about no entity."""
        token = self.token()
        self._add_member(token, token)
        return token

    def copy_of(self, key: i64) -> i64:
        """A new key for a Fork's copy."""
        self._copies += 1
        token = self.token()
        for position in range(self.size(key)):
            self._add_member(token, self._member(key, position) % COPY + self._copies * COPY)
        return token

    def add_members(self, token: i64, key: i64) -> None:
        """Have a token stand for all that another key stands for, too."""
        for position in range(self.size(key)):
            self._add_member(token, self._member(key, position))

    def _add_member(self, token: i64, member: i64) -> None:
        self._members[~token] = append(self._members[~token], member)

    def _member(self, key: i64, position: i64) -> i64:
        return key if key >= 0 else self._members[~key][position]

    def members(self, key: i64) -> list[int]:
        return [self._member(key, position) for position in range(self.size(key))]

    def size(self, key: i64) -> i64:
        """How many entities a key stands for."""
        return 1 if key >= 0 else len(self._members[~key])

    def number(self, key: i64) -> i64:
        """The number of the entity that a key goes by; -1 for nobody."""
        first = self._member(key, 0)
        return -1 if first < 0 else first % COPY

    def moves(self, first: i64) -> list[tuple[float, int, int, int]]:
        """The time, entity, copy and part of each move from row `first` on."""
        return [
            (self._times[row], member % COPY, member // COPY, int(self._codes[row]))
            for row in range(first, self.rows)
            if self._codes[row] >> _SHIFT == 0
            for member in self.members(int(self._keys[row]))
        ]

    def last_moves(self, count: int) -> list[tuple[float, int]]:
        """The time and the part of the latest moves, the last first."""
        found: list[tuple[float, int]] = []
        row = self.rows
        while row and len(found) < count:
            row -= 1
            if self._codes[row] >> _SHIFT == 0:
                found.append((self._times[row], int(self._codes[row])))
        return found

    def is_about_entities(self, first: i64) -> bool:
        """Whether any row from `first` on is about an entity, and not just about the place that one blocks."""
        of_places = VACATE, BLOCK
        return any(
            self.number(int(self._keys[row])) >= 0 and int(self._codes[row]) >> _SHIFT not in of_places
            for row in range(first, self.rows)
        )

    def snapshot(self, end: float) -> Log:
        """The log so far, which shares nothing with the run."""
        codes = _array(self._codes, np.int32, self.rows)
        kinds = (codes >> _SHIFT).astype(np.uint8)
        codes &= (1 << _SHIFT) - 1
        attributes = {
            name: AttributeLog(_array(column.keys, np.int32), _array(column.rows, np.int64), list(column.values))
            for name, column in self._attributes.items()
        }
        rows = _array(self._times, np.float64, self.rows), _array(self._keys, np.int32, self.rows), kinds, codes
        stock = _columns(self.stock_rows, "f8 i8 i4 u1 i4 f8 f8")
        trips = _columns(self.trip_rows, "f8 f8 i8 i4 i4 i4 i4 i4 ?")
        trips.append(list(self.locations))
        features = (
            np.array(self.elapsed),
            tuple(self.steps),
            StockLog(*stock) if len(self.stock_rows) else None,
            TripLog(*trips) if self.locations else None,
        )
        sizes, members = vec[i64](), vec[i64]()
        for each in self._members:
            sizes, members = append(sizes, len(each)), extend(members, each)
        log = Log(*rows, None, None, attributes, list(self.capacities), end, *features)
        return spell_out(log, _array(sizes, np.int64), _array(members, np.int64)) if len(sizes) else log

    def clear(self) -> None:
        """Let go of the log's memory, once the last snapshot is taken."""
        self.rows = 0
        self._times, self._keys, self._codes = vec[float](), vec[i32](), vec[i32]()
        self.stock_rows, self.trip_rows = vec[float](), vec[float]()
        for column in self._attributes.values():
            column.keys, column.rows, column.values = vec[i32](), vec[i64](), []


def _array(values: Any, dtype: Any, count: int = -1) -> Any:
    return np.frombuffer(values, dtype, count).copy()


def _columns(rows: Any, types: str) -> list[Any]:
    """Rows that lie end to end, as a column of each of these NumPy types."""
    names = types.split()
    table = np.frombuffer(rows, np.float64).reshape(-1, len(names))
    return [table[:, position].astype(name) for position, name in enumerate(names)]
