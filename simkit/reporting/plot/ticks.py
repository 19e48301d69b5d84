"""Ticks at round times, which follow the Axes as it is resized or zoomed."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from matplotlib import ticker

from simkit.clock import Clock
from simkit.errors import ModelError
from simkit.reporting.defaults import round_step

_INCHES_APART = {"time": 0.55, "date": 0.85, "month": 0.7}


class RoundLocator(ticker.MaxNLocator):
    """Round numbers of a unit that is `size` long, none above `most`."""

    def __init__(self, size: float, bins: int, most: float = math.inf) -> None:
        super().__init__(bins, steps=[1, 2, 5, 10])
        self.size, self.most = size, most

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        ticks = super().tick_values(vmin / self.size, min(vmax, self.most) / self.size)
        return [tick * self.size for tick in ticks if tick <= self.most + 1e-9]


class ClockLocator(ticker.Locator):
    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def __call__(self) -> Sequence[float]:
        axis: Any = self.axis
        low, high = sorted(axis.get_view_interval())
        clock = self.clock
        inches = axis.axes.bbox.width / axis.axes.figure.dpi
        days = (high - low) * clock.seconds / 86400
        gap = _INCHES_APART["date" if days > 2 and len(clock.label(high)) > len("Day 99 00:00") else "time"]
        if clock.origin is not None and (months := days / 30.44 / max(inches / _INCHES_APART["month"], 2)) > 0.5:
            with suppress(ModelError):  # the axis runs off the calendar
                return self._months(low, high - 0.2 / inches * (high - low), months)
        step = round_step(max((high - low) / max(inches / gap, 2), 1 / clock.seconds), clock.seconds)
        if len(clock.label(high)) > len("Day 99 00:00"):
            high -= 0.2 / inches * (high - low)  # a date at the very end would run off the figure
        midnight = float(clock.wall(clock.snap_all([clock.moment("00:00")]))[0])
        steps = range(math.floor((low - midnight) / step) - 1, math.ceil((high - midnight) / step) + 2)
        return [tick for each in steps if low <= (tick := clock.elapsed(midnight + each * step)) <= high]

    def _months(self, low: float, high: float, least: float) -> list[float]:
        """The first days of months, at least `least` months apart, that divide a year evenly."""
        step = next((each for each in (1, 2, 3, 4, 6) if each >= least), 12 * round_step(max(least / 12, 1)))
        starts = [each for each in self.clock.month_starts(high).tolist() if each >= low]
        dates = (label.split("-") for label in self.clock.labels(starts))
        return [
            at for at, date in zip(starts, dates, strict=True) if (12 * int(date[0]) + int(date[1]) - 1) % step == 0
        ]


class ClockFormatter(ticker.Formatter):
    """The time of day, with the day beneath it wherever that changes."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.clock.label(x)

    def format_ticks(self, values: list[float]) -> list[str]:
        labels = [label.rpartition(" ") for label in self.clock.labels(values)]
        days = [day for day, _, _ in labels]
        if len(labels) > 1 and len({time for _, _, time in labels}) == 1:
            months = [day.removesuffix("-01") for day in days]
            return months if all(len(month) == len("2024-03") for month in months) else days
        return [
            f"{time}\n{day}" if day != before else time
            for (day, _, time), before in zip(labels, ["", *days], strict=False)
        ]
