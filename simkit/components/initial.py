"""Initial: the entities that are in place as a run starts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components.base import Checked, attribute_mistakes, is_whole
from simkit.errors import ModelError
from simkit.values import Attribute, By, Schedule, ValueKind, walk
from simkit.values.base import brief
from simkit.values.questions import has_function
from simkit.values.residual import require_longer

_TIMINGS = ("elapsed", "time_left")


@dataclass(frozen=True, eq=False)
class Initial(Checked):
    """`count` entities that are in place at time 0, with `attributes` drawn in order.

    The attributes `elapsed` and `time_left` are the time that each has spent there, and has still to go.
    """

    count: int
    attributes: Any = None
    timing: dict[str, Any] = field(init=False, default_factory=dict)
    """The values that were given for `elapsed` and `time_left`, which are not left in `attributes`."""
    columns: dict[str, list[Any]] = field(init=False, default_factory=dict)
    """The attributes that came in a table, with None for an empty cell."""
    elapsed: list[Any] | None = field(init=False, default=None)
    time_left: list[Any] | None = field(init=False, default=None)
    """Those two columns of a table, as they were written."""

    def mistakes(self) -> Iterator[str]:
        if not is_whole(self.count):
            yield f"a count of {brief(self.count)} must be a whole number, 0 or more."
        elif wrong := list(attribute_mistakes(given := {} if self.attributes is None else self.attributes)):
            yield from wrong
        else:
            yield from _near_misses(given)
            attributes = {name: value for name, value in given.items() if name not in _TIMINGS}
            timing = {name: given[name] for name in _TIMINGS if name in given}
            self._set(count=int(self.count), attributes=attributes, timing=timing)

    @classmethod
    def of(cls, written: Any) -> Initial | None:
        """The normal form of what was given as `initial=`. Raises ModelError where it has none."""
        if written is None or isinstance(written, Initial):
            return written
        if is_whole(written):
            return cls(written)
        if not isinstance(written, pd.DataFrame) or not written.columns.is_unique:
            raise ModelError(
                f"initial={brief(written)} must be a whole number, an sk.Initial(count, attributes={{...}}), or a "
                "table from sk.read_table, with a row for each entity and no column name twice."
            )
        if wrong := [*attribute_mistakes(dict.fromkeys(written.columns))] or [*_near_misses(written.columns)]:
            raise ModelError(f"in initial=, {wrong[0]}")
        columns = {name: cells.astype(object).where(cells.notna(), None).tolist() for name, cells in written.items()}
        initial = cls(len(written))
        initial._set(**{name: columns.pop(name, None) for name in _TIMINGS}, columns=columns)
        return initial

    def has(self, timing: str) -> bool:
        """Whether any entity is given its "elapsed" or its "time_left"."""
        return timing in self.timing or any(cell is not None for cell in getattr(self, timing) or ())

    def plain_columns(self) -> list[str]:
        """The columns that hold plain numbers, and not lengths of time."""
        return [name for name, cells in self.columns.items() if any(map(is_number, cells))]

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        values: dict[str, tuple[Any, ValueKind]] = {name: (value, "any") for name, value in self.attributes.items()}
        return values | {name: (value, "time") for name, value in self.timing.items()}

    def problems(self, places: Any, time: Any, clock: Clock) -> Iterator[str]:
        """What is wrong with starting so in a component with so many `places` at time 0, and this `time` if any."""
        if places is not None and self.count > places:
            text = f"initial= has {self.count:,} {'entity' if self.count == 1 else 'entities'}, but it starts"
            yield f"{text} with room for {places:g}. Raise its capacity, or put the rest in a Queue before it."
        elapsed, left = (_lengths(name, getattr(self, name), clock) for name in _TIMINGS)
        if time is None or "time_left" in self.timing or not self.count or (left and None not in left):
            return
        if has_function(time):
            yield "its time is a function, so what is left of it cannot be drawn. Give initial= a time_left for each."
        elif not any(isinstance(each, (By, Attribute)) for each in walk(time)):
            drawn = [
                so_far
                for row, so_far in enumerate(elapsed)
                if so_far is not None and not (left and left[row] is not None)
            ]
            if drawn:
                require_longer(time, max(drawn), clock)


def places_at_start(capacity: Any, clock: Clock) -> Any:
    return capacity.timetable(clock).at(0) if isinstance(capacity, Schedule) else capacity


def _lengths(name: str, cells: list[Any] | None, clock: Clock) -> list[float | None]:
    try:
        return [None if cell is None else clock.length(cell) for cell in cells or ()]
    except ModelError as error:
        raise ModelError(f"in the column {name!r} of initial=, {error}") from None


def _near_misses(names: Any) -> Iterator[str]:
    """A name such as "Elapsed (days)" would be taken for an attribute, and the time that it gives would be ignored."""
    for name in names:
        for timing in _TIMINGS:
            if name != timing and name.strip().lower().replace(" ", "_").startswith(timing):
                yield (
                    f"{name!r} would be only an attribute. If it is that time, name it {timing!r}, and give it in the "
                    "model's unit or as lengths of time. If not, give it another name."
                )
