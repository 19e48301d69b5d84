"""A plain function that is called at a fixed interval, as a background process."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from inspect import isgeneratorfunction
from itertools import count
from typing import Any

from simkit.errors import ModelError
from simkit.limits import limits
from simkit.values.base import brief


class Periodic:
    """A background function that calls `function(sim)` at the end of each `interval`."""

    def __init__(self, interval: float, function: Callable[[Any], object]) -> None:
        if not callable(function):
            raise ModelError(f'every takes a function(sim), not {brief(function)}: model.every("5min", supervise).')
        self.__name__ = getattr(function, "__name__", repr(function))
        if isgeneratorfunction(function):
            raise ModelError(f"{self.__name__} yields, so give it to model.background. every takes a plain function.")
        self._interval = interval
        self._function = function

    def __call__(self, sim: Any) -> Iterator[Any]:
        snap = sim.model.clock.snap
        for number in count(1):
            yield sim.env.timeout(snap(number * self._interval) - sim.now)
            self._function(sim)

    def problems(self, duration: float) -> Iterator[str]:
        if duration >= self._interval * limits.blocks:
            yield (
                f"every would call {self.__name__} {limits.blocks:,} times or more in the run. Lengthen the interval, "
                "or raise sk.limits.blocks."
            )
