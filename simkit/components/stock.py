"""Stock: an amount that Processes consume and produce."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components.base import Named
from simkit.limits import limits
from simkit.values import ValueKind, is_constant
from simkit.values.base import brief


@dataclass(frozen=True, eq=False, repr=False)
class Stock(Named):
    """An amount, whole or not, that starts at `initial` and never exceeds `capacity`.

    Its position is its level, plus what is on order, less what is waited for. When that is at or below `reorder_at`,
    it orders enough to reach `up_to`, or lots of `quantity`, which come after `lead_time`. With `review`, it looks only
    so often.
    """

    initial: float = 0
    _: KW_ONLY
    capacity: float | None = None
    reorder_at: float | None = None
    up_to: float | None = None
    quantity: float | None = None
    lead_time: Any = 0
    review: Any = None

    without_entity = ("lead_time",)

    def mistakes(self) -> Iterator[str]:
        wrong = False
        for name in ("initial", "capacity", "reorder_at", "up_to", "quantity"):
            value, least = getattr(self, name), _LEAST[name]
            if value is None and name != "initial":
                continue
            if not (is_number(value) and math.isfinite(value) and value >= least[0]):
                wrong = True
                yield f"{name}={brief(value)} must be a finite number{least[1]}."
        if not is_constant(self.review):
            yield f'review={brief(self.review)} must be one length of time, such as "1d".'
        if not wrong:
            yield from self._rule_mistakes()

    def _rule_mistakes(self) -> Iterator[str]:
        sizes = [name for name in ("up_to", "quantity") if getattr(self, name) is not None]
        if self.reorder_at is not None or self.review is not None:
            if len(sizes) != 1:
                yield "say how much it orders, with either up_to= or quantity=."
        elif sizes or not (is_number(self.lead_time) and self.lead_time == 0):
            yield f"{(sizes or ['lead_time'])[0]}= does nothing unless it orders. Say when: reorder_at= or review=."
        if self.reorder_at is not None and self.up_to is not None and self.reorder_at > self.up_to:
            yield f"reorder_at={self.reorder_at:g} is above up_to={self.up_to:g}. Did you swap them?"
        for name in ("initial", *sizes):
            if self.capacity is not None and (amount := getattr(self, name)) > self.capacity:
                yield f"{name}={amount:g} does not fit in its capacity of {self.capacity:g}. Raise capacity=."

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        times = {"lead_time": self.lead_time} | ({} if self.review is None else {"review": self.review})
        return {name: (time, "time") for name, time in times.items()}

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        if self.review is not None and duration >= clock.length(self.review) * limits.blocks:
            yield (
                f"with review={brief(self.review)} it would look {limits.blocks:,} times or more in the run. Lengthen "
                "it, leave it out to look at every change, or raise sk.limits.blocks."
            )


_ABOVE_0 = (math.ulp(0), " above 0")
_LEAST = {
    "initial": (0, ", 0 or more"),
    "capacity": _ABOVE_0,
    "reorder_at": (-math.inf, ""),
    "up_to": (0, ", 0 or more"),
    "quantity": _ABOVE_0,
}
