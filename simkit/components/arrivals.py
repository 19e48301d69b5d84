"""Arrivals: where entities come from."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import field
from itertools import compress
from operator import mul
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock import Clock
from simkit.clock.headers import period_of_rates, says_rate, unit_mismatch
from simkit.clock.notation import SECONDS_IN, clock_time, is_number
from simkit.components.base import MAPPINGS, Component, attribute_mistakes, description, is_whole, one_of
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.errors import ModelError
from simkit.limits import limits
from simkit.running.source import OnDemandSource, TimedSource
from simkit.values import Attribute, Schedule, Timetable, ValueKind, mean_of
from simkit.values.base import brief, column_of
from simkit.values.kinds import CONVERTERS
from simkit.values.layout import DAILY, form_of
from simkit.values.questions import greatest_mean
from simkit.values.schedule import needs_start

_FORMS = ("gap=", "rate=", "counts=", "times=", "on_demand=")
_PLAIN_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")


@description
class Arrivals(Component):
    """Creates entities, in one of five ways.

    - `gap`: the time between arrivals; the first comes after one gap.
    - `rate` per `per`: a Poisson process. A Schedule of rates must say `per`.
    - `counts`: a Schedule of exact counts for each block, with `spread` "random" or "even".
    - `times`: a sequence, or a DataFrame with a `time` column whose other columns become attributes.
    - `on_demand=True`: a new entity whenever there is room.

    `attributes` are drawn in order, `at_once` entities come together, and no more than `limit` come in all.
    """

    gap: Any = None
    rate: Any = None
    per: Any = None
    counts: Schedule | None = None
    spread: str | None = None
    times: Any = None
    on_demand: bool = False
    attributes: Mapping[str, Any] = field(default_factory=dict)
    at_once: Any = 1
    limit: int | None = None

    role = "source"
    predictable = True
    without_entity = ("gap", "at_once")

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        if np.ndim(self.on_demand):
            raise ModelError(f"on_demand={brief(self.on_demand)} must be True or False.")
        forms = self.gap, self.rate, self.counts, self.times, self.on_demand or None
        given = [name for name, value in zip(_FORMS, forms, strict=True) if value is not None]
        if len(given) != 1:
            has = f" It has {' and '.join(given)}." if given else ""
            yield f"give it exactly one of gap=, rate=, counts=, times= and on_demand=True.{has}"
        if self.limit is not None and not is_whole(self.limit):
            yield f"limit={brief(self.limit)} must be a whole number, 0 or more."
        if self.on_demand and not self.comes_singly():
            yield "on_demand makes one entity for each free place, so at_once= has no meaning. Leave it out."
        if self.rate is not None:
            yield from self._rate_mistakes()
        elif self.per is not None:
            yield "per= goes with rate= alone. Leave it out."
        if self.counts is not None:
            yield from self._count_mistakes()
        elif self.spread is not None:
            yield "spread= goes with counts= alone. Leave it out."
        if self.attributes is None or isinstance(self.attributes, MAPPINGS):
            self._set(attributes=dict(self.attributes or {}))
        yield from attribute_mistakes(self.attributes)
        if self.times is not None:
            yield from self._time_mistakes()
        if isinstance(self.at_once, Attribute) and self.at_once.name not in self.columns():
            yield f"at_once= is drawn for no entity, so it can read {self.at_once.name!r} only from a column of times=."

    def _rate_mistakes(self) -> Iterator[str]:
        scheduled = isinstance(self.rate, Schedule)
        for rate in self.rate.parts() if scheduled else [self.rate]:
            if not is_number(rate) or not 0 <= rate < math.inf:
                yield f"a rate of {brief(rate)} must be a number, 0 or more. For other timing, use gap=."
                break
        if scheduled and self.per is None:
            yield 'a Schedule of rates must say what they are per, such as per="1h".'

    def _count_mistakes(self) -> Iterator[str]:
        if not isinstance(self.counts, Schedule):
            yield "counts= must be a Schedule, such as sk.Schedule.blocks([12, 30, 18], every=30)."
        else:
            yield from one_of("spread", self.spread or "random", "random", "even")
            if odd := [count for count in self.counts.parts() if not is_whole(count)]:
                yield f"a count of {brief(odd[0])} must be a whole number. For averages, use rate= with per=."

    def _time_mistakes(self) -> Iterator[str]:
        if isinstance(self.times, pd.DataFrame):
            self._set(times=self.times.copy())
            if "time" not in self.times.columns or not self.times.columns.is_unique:
                yield f"times= needs one column named 'time', and no name twice. It has {list(self.times.columns)}."
                return
            yield from attribute_mistakes(dict.fromkeys(self.columns()))
            if isinstance(self.attributes, Mapping) and (both := set(self.columns()) & set(self.attributes)):
                yield f"{both.pop()!r} is both a column of times= and in attributes=. Drop one of them."
        elif not pd.api.types.is_list_like(self.times) or isinstance(self.times, Mapping):
            yield f"times={brief(self.times)} must be a list of times, or a DataFrame with a 'time' column."
        else:
            self._set(times=self.times.copy() if hasattr(self.times, "dtype") else list(self.times))

    def comes_singly(self) -> bool:
        return is_number(self.at_once) and self.at_once == 1

    def columns(self) -> list[str]:
        """The attributes that come with `times`."""
        return [name for name in self.times.columns if name != "time"] if isinstance(self.times, pd.DataFrame) else []

    def column(self, name: str) -> pd.Series:
        """One of them, with None for an empty cell."""
        column = self.times[name]
        return column.astype(object).where(column.notna(), None) if column.hasnans else column

    def plain_columns(self) -> list[str]:
        """Those of them that hold plain numbers, and not lengths of time."""
        return [name for name in self.columns() if pd.api.types.infer_dtype(self.times[name]) in _PLAIN_NUMBERS]

    def moments(self, clock: Clock) -> np.ndarray:
        """`times` on a model's clock, in the order given."""
        return clock.moments(self._written_times())

    def _written_times(self) -> Any:
        return self.times["time"] if isinstance(self.times, pd.DataFrame) else self.times

    def _late_clock_time(self, duration: float, moments: np.ndarray) -> Any:
        """The last arrival as it was written, if it is a clock time that comes only after the run."""
        written = list(self._written_times())[int(moments.argmax())] if moments.max() >= duration else None
        return written if clock_time(written) else None

    def period(self, clock: Clock) -> float:
        """The length of time that a rate is per. A unit alone, such as "week", means one of it."""
        if self.per is None:
            return 1.0
        return clock.length(f"1{self.per}" if isinstance(self.per, str) and self.per in SECONDS_IN else self.per)

    def sizes(self, clock: Clock) -> list[int]:
        """How many come with each row of `times`, where `at_once` is a column of it."""
        try:
            return [CONVERTERS["count"](cell, clock) for cell in self.column(self.at_once.name).tolist()]
        except ModelError as error:
            raise ModelError(f"in the column {self.at_once.name!r}, which is at_once, {error}") from None

    def expected(self, clock: Clock, duration: float) -> float | None:
        """About how many entities it brings in a run, or None where that is not known."""
        groups: float | None = None
        if isinstance(schedule := self.counts or self.rate, Schedule):
            groups = self._scheduled(schedule.timetable(clock), self.period(clock), duration)
        elif self.rate is not None:
            groups = self.rate * duration / self.period(clock)
        elif isinstance(self.at_once, Attribute):
            total = sum(compress(self.sizes(clock), self.moments(clock) < duration))
            return min(total, math.inf if self.limit is None else self.limit)
        elif self.times is not None:
            groups = float((self.moments(clock) < duration).sum())
        elif self.gap is not None and (gap := greatest_mean(self.gap, clock)) is not None:
            groups = duration / gap if gap else math.inf
        if groups is None or (size := mean_of(self.at_once, clock)) is None:
            return None
        return min(groups * size, math.inf if self.limit is None else self.limit)

    def _scheduled(self, timetable: Timetable, per: float, duration: float) -> float:
        """How many times a Schedule of counts, or of rates that are `per` so long, brings entities in a run."""
        groups = 0.0
        if timetable.period and (turns := (duration - timetable.steady_from) // timetable.period) > 0:
            duration -= turns * timetable.period
            lengths, values = timetable.one_period()
            groups = turns * (sum(values) if self.counts else sum(map(mul, lengths, values)) / per)
        for start, end, value in timetable.blocks_before(duration):
            end = duration if end == math.inf else end
            groups += value * (min(end, duration) - max(start, 0)) / (end - start if self.counts else per)
        return groups

    def _time_problem(self, clock: Clock, duration: float) -> str | None:
        if mismatch := unit_mismatch(column_of(self.times), clock):
            return mismatch
        if not len(moments := self.moments(clock)):
            return None
        first, late = moments.min(), self._late_clock_time(duration, moments)
        if first < 0:
            return f"an arrival at {clock.describe(first)} is before the start. Move start=, or drop such rows."
        if late and not clock.has_start:
            return needs_start(f"there is an arrival at {late}", clock, duration)
        if late and form_of(late) == DAILY and 0 < clock.moment("00:00") <= moments.max():  # so it wraps round
            return f"an arrival at {late} is before the start. Move start=, or drop such rows."
        if first >= duration:
            return f"its first arrival, at {clock.describe(first)}, is too late. Change start= or duration=."
        return None

    def _schedule_problem(self, schedule: Schedule, clock: Clock, duration: float) -> str | None:
        """Whether the numbers are counts or rates, and per what, must agree with the name of their column."""
        if self.counts and (problem := schedule.count_problem(clock, duration)):
            return f"in counts, {problem}"
        seconds = period_of_rates(schedule.column or "")
        if not (seconds or (self.counts and says_rate(schedule.column))):
            return None
        if self.counts:
            blocks = schedule.timetable(clock).blocks_before(duration)
            lengths = {min(end, duration) - start if end == math.inf else end - start for start, end, n in blocks if n}
        else:
            lengths = {self.period(clock)}
        # A rate that names no time may be per period, if the periods are a minute, an hour, a day or a week.
        agreeing = [seconds] if seconds else [SECONDS_IN[unit] for unit in ("min", "h", "d", "w")]
        if any(all(math.isclose(length * clock.seconds, each) for length in lengths) for each in agreeing):
            return None
        if not seconds:
            return (
                f"the column {schedule.column!r} holds rates by its name, but is used as the count in each period. "
                'Give it as rate=, with the time that they are per, such as per="1h". If they are counts, rename it.'
            )
        per = next(
            f"{seconds / SECONDS_IN[u]:g}{u}"
            for u in ("w", "d", "h", "min", "s", "ms")
            if not seconds % SECONDS_IN[u] or u == "ms"
        )
        return (
            f"the column {schedule.column!r} holds rates per {per} by its name, but is used as "
            f"{'the count in each period' if self.counts else f'rates per {self.per}'}. "
            f'Give it as rate=, with per="{per}". If the name is wrong, change that.'
        )

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        if not self.period(clock):
            raise ModelError('per= must be a length of time above 0, such as "1h".')
        if self.times is not None and (problem := self._time_problem(clock, duration)):
            yield problem
        if isinstance(schedule := self.counts or self.rate, Schedule) and (
            problem := self._schedule_problem(schedule, clock, duration)
        ):
            yield problem
        expected = self.expected(clock, duration) or 0
        if expected == math.inf:
            yield "with gaps of 0, arrivals never end and no time passes. Give a gap above 0, or limit=."
        elif expected > limits.entities:
            yield (
                f"it would bring about {expected:.3g} entities, and a run is limited to {limits.entities:,}. "
                "Check its rate and units, or raise sk.limits.entities."
            )

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        values: dict[str, tuple[Any, ValueKind]] = (
            {} if isinstance(self.at_once, Attribute) else {"at_once": (self.at_once, "count")}
        )
        if isinstance(schedule := self.counts or self.rate, Schedule):
            values["counts" if self.counts else "rate"] = (schedule, "number")
        return values if self.gap is None else {**values, "gap": (self.gap, "time")}

    def assigns(self) -> Mapping[str, Any]:
        return self.attributes

    def start(self, run: Run) -> Running:
        return OnDemandSource(self, run) if self.on_demand else TimedSource(self, run)
