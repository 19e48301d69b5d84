"""What each kind of parameter accepts. Each converter gives the plain value, or raises ModelError with the mend."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Literal

from simkit.clock import Clock
from simkit.clock.notation import is_number, length_in_seconds
from simkit.errors import ModelError
from simkit.values.base import brief, plain

ValueKind = Literal["time", "patience", "number", "count", "amount", "any"]


def _time(value: Any, clock: Clock) -> float:
    if value is None:
        raise ModelError("None is not a length of time. If it is an empty cell, fill that in, or leave out its row.")
    return clock.length(plain(value))


def _patience(value: Any, clock: Clock) -> float | None:
    try:
        return None if value is None else _time(value, clock)
    except ModelError as error:
        raise ModelError(f"{error} None means never.") from None


def _number(value: Any, clock: Clock) -> float:
    value = plain(value)
    if isinstance(value, int):
        return int(value)
    if is_number(value) and not math.isnan(value):
        return float(value)
    if (length := length_in_seconds(value, clock.seconds)) is not None:
        return clock.snap(length)
    raise ModelError(
        f"{brief(value)} is not a number. To read an attribute, write sk.Attribute(name); to rank labels, "
        "sk.By(name, {label: number})."
    )


def _count(value: Any, clock: Clock) -> int:
    if is_number(value) and 0 <= value < math.inf and value == int(value):
        return int(value)
    raise ModelError(f"{brief(value)} is not a count. Give a whole number, 0 or more.")


def _amount(value: Any, clock: Clock) -> float:
    if is_number(value) and 0 <= value < math.inf:
        return float(value)
    raise ModelError(f"{brief(value)} is not an amount. Give a finite number, 0 or more.")


def _any(value: Any, clock: Clock) -> Any:
    return plain(value)


CONVERTERS: dict[str, Callable[[Any, Clock], Any]] = {
    "time": _time,
    "patience": _patience,
    "number": _number,
    "count": _count,
    "amount": _amount,
    "any": _any,
}
TIMES = ("time", "patience")
