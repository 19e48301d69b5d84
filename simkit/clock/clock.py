"""A model's clock: it turns lengths and moments into numbers in one unit, and numbers back into clock times."""

from __future__ import annotations

import datetime as dt
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from simkit.clock import grid
from simkit.clock.notation import (
    DAY,
    SECONDS_IN,
    WEEK,
    WEEKDAYS,
    ClockTime,
    clock_time,
    is_number,
    length_in_seconds,
    timestamp,
    write_time_of_day,
)
from simkit.errors import ModelError

UNITS = {1: "s", 60: "min", 3600: "h", DAY: "d", WEEK: "w"}
_MIDNIGHT = ClockTime(0)
_LABELLED_SECONDS = 7000 * 365 * DAY  # calendars stop at the year 9999


@dataclass(frozen=True)
class Clock:
    """Time 0 is `start`, and time counts in `unit`.

    With no weekday known, day one is a Monday. Time is always time elapsed: where `start` has a time zone, clock
    times and labels follow that zone's clock changes, and where it has none, every day has 24 hours.
    """

    unit: str = "min"
    start: Any = None
    closing: float | None = field(default=None, repr=False, compare=False)
    """The duration of a drained run of at most a day, in which shifts do not repeat. None in any other run."""
    zone: dt.tzinfo | None = field(init=False, repr=False)
    seconds: float = field(init=False, repr=False, compare=False)
    """The seconds in one unit."""
    origin: pd.Timestamp | None = field(init=False, repr=False, compare=False)
    """The start, where it has a date."""
    snap: Callable[[float], float] = field(init=False, repr=False, compare=False)
    """Round a time to a fine grid of the second, so that sums of fixed times meet where they do on paper."""
    _opening: ClockTime = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        seconds = SECONDS_IN.get(self.unit.lower(), 0) if isinstance(self.unit, str) else 0
        if seconds not in UNITS:
            raise ModelError(f'time_unit={self.unit!r} is not a unit of time. Use "s", "min", "h", "d" or "w".')
        origin = None
        opening = _MIDNIGHT if self.start is None else clock_time(self.start)
        if opening is None and (origin := timestamp(self.start)) is not None and (time := clock_time(origin.time())):
            opening = ClockTime(time.seconds, origin.weekday())
        if opening is None or opening.day is not None or opening.seconds == DAY:
            raise ModelError(
                f'start={self.start!r} is not a moment to start at. Write "06:00", "Mon 06:00" or "2024-03-01 06:00".'
            )
        self.__dict__.update(
            unit=UNITS[int(seconds)],
            start=self.start if origin is None else origin,
            zone=None if origin is None else origin.tzinfo,
            seconds=float(seconds),
            origin=origin,
            snap=partial(grid.snap, seconds=float(seconds)),
            _opening=opening,
        )
        if self.zone is not None and not self.changes and self.zone.utcoffset(None) is None:
            raise ModelError('The time zone of start has no name. Write pd.Timestamp(..., tz="Europe/Paris").')

    def __hash__(self) -> int:
        return hash((self.unit, self.start))

    def __reduce__(self) -> tuple[Any, ...]:
        return Clock, (self.unit, self.start, self.closing)

    def for_run(self, duration: float, drain: bool) -> Clock:
        """This clock, with the `closing` of such a run."""
        closing = duration if drain and duration <= self.snap(DAY / self.seconds) else None
        return self if closing == self.closing else Clock(self.unit, self.start, closing)

    @property
    def unit_name(self) -> str:
        """The unit as it is printed."""
        return "weeks" if self.unit == "w" else self.unit

    @property
    def has_start(self) -> bool:
        return self.start is not None

    @property
    def changes(self) -> bool:
        """Whether the start is in a named time zone, whose clocks may go forward and back."""
        return self.zone is not None and self._zone_name is not None

    @property
    def _zone_name(self) -> str | None:
        return getattr(self.zone, "key", None) or getattr(self.zone, "zone", None)

    def to_data(self) -> dict[str, Any]:
        """Plain data for JSON, which `from_data` reads."""
        start = self.start.isoformat() if isinstance(self.start, dt.datetime | dt.time) else self.start
        return {"unit": self.unit, "start": start, "zone": self._zone_name}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Clock:
        start = data.get("start")
        return cls(data["unit"], pd.Timestamp(start).tz_convert(data["zone"]) if data.get("zone") else start)

    def snap_all(self, times: ArrayLike) -> np.ndarray:
        """`snap` for an array."""
        return grid.snap_all(times, self.seconds)

    def resolution(self, t: float) -> float:
        """The step of `snap`'s grid at time `t`."""
        return grid.resolution(t, self.seconds)

    def length(self, value: Any) -> float:
        """A length of time in the clock's unit, from a number, "90s", "1h30min" or a timedelta."""
        length = self._offset(value)
        if length is None:
            raise ModelError(
                f'{value!r} is not a length of time. Give a number (in {self.unit}), text such as "90s" or "1h30min", '
                "or a timedelta."
            )
        if not 0 <= length < math.inf:
            raise ModelError(f"{value!r} is not a length of time. It must be finite, and 0 or more.")
        return length

    def moment(self, value: Any) -> float:
        """The time of a length after the start, a clock time (its first occurrence) or a timestamp (maybe negative)."""
        if (offset := self._offset(value)) is not None and math.isfinite(offset):
            return self.snap(offset)
        if (time := clock_time(value)) is not None:
            return self.elapsed(self.on_the_wall(time))
        if (stamp := timestamp(value)) is not None:
            return float(self._since_origin(pd.DatetimeIndex([stamp]))[0])
        raise ModelError(
            f'{value!r} is not a moment. Give a finite number (in {self.unit}), a length after the start such as "2h", '
            'a clock time such as "08:30" or "Mon 08:30", or a timestamp such as "2024-03-01 08:30".'
        )

    def moments(self, values: Any) -> np.ndarray:
        """`moment` for a sequence or Series."""
        if not isinstance(values, np.ndarray | pd.Series | pd.Index):
            values = list(values)
        series = pd.Series(values)
        if series.hasnans:
            position = int(np.argmax(series.isna()))
            raise ModelError(f"The moment at position {position} is missing. Fill it in, or leave it out.")
        if series.empty:
            return np.empty(0)
        kind = series.dtype.kind
        if kind == "M":
            return self._since_origin(pd.DatetimeIndex(series))
        if kind == "m":
            return self.snap_all(series.to_numpy() / np.timedelta64(int(self.seconds), "s"))
        if kind in "iuf" and np.isfinite(numbers := series.to_numpy(dtype=float)).all():
            return self.snap_all(numbers)
        codes, distinct = pd.factorize(series)
        if distinct.inferred_type in ("string", "date", "datetime") and timestamp(distinct[0]) is not None:
            try:
                return self._since_origin(pd.to_datetime(distinct, format="ISO8601"))[codes]
            except (ValueError, TypeError):
                pass  # a mix of forms, which are read one by one
        return np.array([self.moment(each) for each in distinct], dtype=float)[codes]

    def on_the_wall(self, time: ClockTime, *, upcoming: bool = True) -> float:
        """How far a wall clock moves from the start until it first shows `time`.

        With `upcoming=False`, until `time` on the start's own day or in its own week, which may be past.
        """
        ahead = time.seconds - self._opening.seconds
        if time.day is not None:
            ahead += time.day * DAY
        elif time.weekday is not None:
            ahead += (time.weekday - (self._opening.weekday or 0)) * DAY
        if upcoming and ahead < 0 and time.day is None:
            ahead += DAY if time.weekday is None else WEEK
        return float(ahead / int(self.seconds))

    def elapsed(self, wall: float) -> float:
        """The time at which a wall clock has first moved on by `wall` or more. They differ after a clock change."""
        if self.origin is None or not self.changes:
            return self.snap(wall)
        shown = self.origin.tz_localize(None) + pd.Timedelta(microseconds=round(wall * self.seconds * 1e6))
        stamp = shown.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return self.snap((stamp - self.origin) / pd.Timedelta(seconds=self.seconds))

    def wall(self, times: np.ndarray) -> np.ndarray:
        """How far a wall clock has moved from the start at each time: the reverse of `elapsed`."""
        if not self.changes:
            return times
        seconds = np.append(np.rint(times * self.seconds), 0)
        shift = self._wall_seconds(seconds) - seconds
        return times + (shift[:-1] - shift[-1]) / self.seconds

    def month_starts(self, end: float) -> np.ndarray:
        """The times between 0 and `end`, both left out, at which calendar months begin."""
        if self.origin is None:
            raise ModelError('Calendar months need a model whose start has a date, such as start="2024-03-01".')
        if not end * self.seconds < _LABELLED_SECONDS:
            raise ModelError(
                "The run goes on past the end of the calendar, so it has no months. Give a length instead."
            )
        first, last = (
            self._wall_seconds(np.array([0, end * self.seconds])).astype("datetime64[s]").astype("datetime64[M]")
        )
        months = pd.DatetimeIndex(np.arange(first + 1, last + 1).astype("datetime64[s]"))
        if months.empty:
            return np.empty(0)
        local = months.tz_localize(self.zone, ambiguous=np.ones(len(months), bool), nonexistent="shift_forward")
        times = self._since_origin(local)
        return times[times < end]

    def label(self, t: float) -> str:
        """A clock time for people: "08:30", "Day 2 08:30", "Tue 08:30" or "2024-03-01 08:30"."""
        return self.labels([t])[0]

    def labels(self, times: ArrayLike) -> list[str]:
        """Clock times to the nearest second, all in one format. What is missing or endless gets an empty label."""
        seconds = np.asarray(times, dtype=float).ravel() * self.seconds
        known = np.abs(seconds) < _LABELLED_SECONDS
        labels = np.full(len(seconds), "", dtype=object)
        if known.any():
            days, of_day = np.divmod(self._wall_seconds(seconds[known]), DAY)
            days, day_codes = np.unique(days, return_inverse=True)
            of_day, time_codes = np.unique(of_day, return_inverse=True)
            with_seconds = bool((of_day % 60).any())
            written = np.array([write_time_of_day(each, with_seconds) for each in of_day.tolist()], dtype=object)
            labels[known] = np.array(self._day_names(days), dtype=object)[day_codes] + written[time_codes]
        return labels.tolist()

    def describe(self, t: float) -> str:
        """A time for an error message: "time 150 min (08:30)"."""
        label = self.label(t) if self.has_start else ""
        return f"time {t:.10g} {self.unit_name}" + (f" ({label})" if label else "")

    def _offset(self, value: Any) -> float | None:
        return float(value) if is_number(value) else length_in_seconds(value, self.seconds)

    def _since_origin(self, stamps: pd.DatetimeIndex) -> np.ndarray:
        first = stamps.min()
        midnight = f"{first:%Y-%m-%d} 00:00"
        if self.origin is None:
            start = f'"{midnight}"' if stamps.tz is None else f'"{first.normalize().isoformat(" ", "minutes")}"'
            raise ModelError(f"The timestamp {first} needs a model whose start has a date, such as start={start}.")
        if self.zone is None and stamps.tz is not None:
            raise ModelError(
                f"The timestamp {first} has a time zone, and the model's start has none. Give it one, such as "
                f'start="{self.origin.isoformat(" ", "minutes")}{first:%z}".'
            )
        if self.zone is not None and stamps.tz is None:
            local = stamps.tz_localize(self.zone, ambiguous="NaT", nonexistent="NaT")
            if local.hasnans:
                raise ModelError(
                    f"{stamps[local.isna()][0]} comes twice or never in {self.zone}, where the clocks change then. "
                    "Give the timestamps their UTC offsets, or give the model a start with no time zone."
                )
            stamps = local
        return self.snap_all((stamps - self.origin).to_numpy() / np.timedelta64(int(self.seconds), "s"))

    def _wall_seconds(self, seconds: np.ndarray) -> np.ndarray:
        """Whole seconds on the wall clock, since 1970 for a dated start and else since midnight on day one."""
        if self.origin is None:
            return np.rint(seconds + float(self._opening.seconds)).astype(np.int64)
        since_1970 = np.rint(seconds + self.origin.timestamp()).astype(np.int64)
        if self.zone is None:
            return since_1970
        stamps = pd.DatetimeIndex(since_1970.astype("datetime64[s]"), tz="UTC")
        return stamps.tz_convert(self.zone).tz_localize(None).to_numpy().astype(np.int64)

    def _day_names(self, days: np.ndarray) -> list[str]:
        if self.origin is not None:
            return [f"{date} " for date in days.astype("datetime64[D]").astype(str)]
        if self._opening.weekday is None:
            return [f"Day {day + 1} " for day in days] if days.any() else [""]
        weeks, weekdays = np.divmod(days + self._opening.weekday, 7)
        names = [f"{WEEKDAYS[weekday][:3]} " for weekday in weekdays]
        if days.max() < 7:
            return names
        return [f"Week {week + 1} {name}" for week, name in zip(weeks, names, strict=True)]
