"""Values that change with the time."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import pandas as pd

from simkit.clock import Clock
from simkit.clock.notation import is_number, on_each_day
from simkit.errors import ModelError
from simkit.limits import limits
from simkit.values import layout
from simkit.values.base import Value, as_dict, as_tuple, brief, column_of, distinct, plain
from simkit.values.layout import DAILY, DATED, OFFSET, RUN_DAY, WEEKLY
from simkit.values.timetable import Timetable

USUAL_CLOCK = Clock(start="2001-01-01")
"""Stands in for the model's clock, before that is known."""


class Schedule(Value):
    """A value by the time: each holds until the next key, the last for good or until the period `repeat` ends.

    Time-of-day keys repeat daily and weekday keys weekly, unless `repeat=False`. A repeating schedule wraps round
    before its first key; any other needs a value at time 0. A key may cover several days, as "Mon-Fri 09:00" does.

    Schedules of numbers add to each other and to numbers, and multiply by a number.
    """

    repeat: Any
    _entries: dict[Any, Any]
    _forms: frozenset[str]

    def __init__(self, values: Mapping[Any, Any], repeat: Any = None) -> None:
        entries = as_dict(values, 'sk.Schedule({"08:00": 2, "12:00": 4}), or sk.Schedule.blocks([2, 4], every=30)')
        self._set(_entries=entries, _forms=layout.forms_of(list(entries)), repeat=checked_repeat(repeat))
        self._set(column=column_of(values))
        self._check_forms()
        if self.repeat is True and not self._forms & {DAILY, WEEKLY}:
            raise ModelError('Schedule: repeat=True does not say how often. Give the period, such as repeat="8h".')

    @staticmethod
    def blocks(values: Sequence[Any], every: Any, start: Any = 0, repeat: Any = False) -> Schedule:
        """Equal blocks from `start`, and 0 outside them. `repeat` is a period, or True for their own length."""
        return _Blocks(values, every, start, repeat)

    @staticmethod
    def periods(
        starts: Sequence[Any], ends: Sequence[Any] | None, values: Sequence[Any], repeat: Any = None
    ) -> Schedule:
        """Each value from its start to its end, and 0 outside them. Clock times repeat as a Schedule's keys do.

        With `ends=None` each lasts until the next start, and the last as a Schedule's last value does.
        """
        return _Held(starts, values, repeat) if ends is None else _Periods(starts, ends, values, repeat)

    def except_on(self, dates: Any, value: Any = 0) -> Schedule:
        """This schedule, but `value` from midnight to midnight on each of `dates`, such as "2024-12-25" or "Day 3"."""
        from simkit.values.derived import ExceptOn

        return ExceptOn(self, dates, value)

    def between(self, start: Any, end: Any) -> Schedule:
        """This schedule from the moment `start` until `end`, and 0 outside them. None leaves a side open.

        Two times of day repeat daily, and two weekdays weekly, as a Schedule's keys do.
        """
        from simkit.values.derived import Between

        return Between(self, start, end)

    def paid(self) -> Schedule:
        """This schedule with the breaks of its Shifts filled in."""
        return self

    def terms(self) -> list[Schedule]:
        """The Shifts and plain Schedules that it was made from."""
        return [self]

    def __add__(self, other: Schedule | float) -> Schedule:
        from simkit.values.derived import add

        return add(self, other)

    __radd__ = __add__

    def __sub__(self, other: Schedule | float) -> Schedule:
        return self + -1 * other

    def __rsub__(self, other: float) -> Schedule:
        return -1 * self + other

    def __mul__(self, factor: float) -> Schedule:
        from simkit.values.derived import multiply

        return multiply(self, factor)

    __rmul__ = __mul__
    __array_ufunc__ = None  # so that NumPy's numbers leave the arithmetic to us

    def timetable(self, clock: Clock) -> Timetable:
        """The schedule on this clock. Raises ModelError where it does not fit it."""
        if (timetable := self._timetables.get((clock, clock.closing))) is None:
            timetable = self._timetables[clock, clock.closing] = self._lay_out(clock)
        return timetable

    def problems(self, clock: Clock, duration: float) -> list[str]:
        """What is wrong with a run of `duration` on this schedule, each with its mend."""
        timetable = self.timetable(clock)
        if (
            timetable.period
            and (blocks := duration / timetable.period * len(timetable.one_period()[0])) >= limits.blocks
        ):
            return [
                f"the schedule repeats every {timetable.period:g} {clock.unit}, which makes {blocks:,.0f} blocks in "
                f"the run, and the limit is {limits.blocks:,}. Check its units, or raise sk.limits.blocks."
            ]
        if timetable.extent and not (timetable.extent[0] < duration and timetable.extent[1] > 0):
            first, last, begins, ends = clock.labels([*timetable.extent, 0, duration])
            return [
                f"the schedule covers {first} to {last}, but the run covers {begins} to {ends} and never reaches it. "
                "Change the model's start or duration."
            ]
        if not clock.has_start and self._forms & {DAILY, WEEKLY, RUN_DAY}:
            timetable = self.timetable(clock.for_run(duration, drain=False))
            for start, _, value in timetable.blocks_before(timetable.period or math.inf, duration):
                if start > duration or (start == duration and value != 0):
                    return [needs_start(f"the schedule changes at {clock.label(start)}", clock, duration)]
        return []

    def count_problem(self, clock: Clock, duration: float) -> str | None:
        """What is wrong with taking each block's value as so many arrivals in that block, if anything is.

        A key says only when a block begins, so the last block may have two readings.
        """
        return layout.open_ended(clock, self.timetable(clock), list(self._entries), self._forms, duration)

    def parts(self) -> tuple[Any, ...]:
        """Each value once. The 0 of a gap is left out where it takes the model's clock to say whether there is one."""
        return self._parts

    def parts_on(self, clock: Clock) -> tuple[Any, ...]:
        """Each value that it takes on this clock, or its `parts` if it does not fit the clock."""
        try:
            return self.timetable(clock).values
        except ModelError:
            return self._parts

    @cached_property
    def _timetables(self) -> dict[tuple[Clock, float | None], Timetable]:
        return {}

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        return distinct(list(self._entries.values()))

    def _check_forms(self) -> None:
        by_the_clock = self._forms & {DAILY, WEEKLY}
        if len(by_the_clock) == 2:
            raise ModelError(
                'Schedule: some times have a weekday and some have none. Give each one, as in "Mon 08:00".'
            )
        if by_the_clock and self._forms & {DATED, RUN_DAY} and self.repeat is not False:
            raise ModelError("Schedule: it mixes dates with clock times that repeat. Use one kind, or repeat=False.")

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_keys(clock, self._entries, self._forms, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "Schedule", (self._entries,), self._repeat_option()

    def _repeat_option(self) -> dict[str, Any]:
        return {} if self.repeat is None else {"repeat": self.repeat}


class _Ended(Schedule):
    """A schedule whose blocks each have an end of their own."""

    def count_problem(self, clock: Clock, duration: float) -> str | None:
        return None


class _Blocks(_Ended):
    _values: tuple[Any, ...]
    _every: Any
    _start: Any

    def __init__(self, values: Sequence[Any], every: Any, start: Any, repeat: Any) -> None:
        self._set(column=column_of(values), _forms=layout.forms_of([start]))
        values = as_tuple(values, "sk.Schedule.blocks([2, 0, 3], every=30)")
        check_period("every", every)
        self._set(_values=values, _every=plain(every), _start=plain(start), repeat=checked_repeat(repeat))

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        if self.repeat is True or (self.repeat and depends_on_unit(self.repeat, self._every)):
            return distinct(self._values)
        length, snap = USUAL_CLOCK.length, USUAL_CLOCK.snap
        gapless = self.repeat and snap(length(self.repeat)) == snap(length(self._every) * len(self._values))
        return distinct(self._values if gapless else [*self._values, 0])

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_blocks(clock, self._values, self._every, self._start, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        options = {name: value for name, value in (("start", self._start), ("repeat", self.repeat)) if value}
        return "Schedule.blocks", (list(self._values),), {"every": self._every, **options}


class _Periods(_Ended):
    _values: tuple[Any, ...]
    _starts: Any
    _ends: Any

    def __init__(self, starts: Sequence[Any], ends: Sequence[Any], values: Sequence[Any], repeat: Any) -> None:
        example = 'sk.Schedule.periods(["08:00", "13:00"], ["12:00", "17:00"], [3, 2])'
        starts, ends = (
            pd.DatetimeIndex(each, copy=True) if pd.api.types.is_datetime64_any_dtype(each) else as_tuple(each, example)
            for each in (starts, ends)
        )
        self._set(column=column_of(values))
        values = as_tuple(values, example)
        if not len(starts) == len(ends) == len(values):
            raise ModelError(f"Schedule.periods needs as many starts and ends as values. Write {example}.")
        if isinstance(starts, tuple) and any(len(on_each_day(start)) > 1 for start in starts):
            starts, ends, values = _on_each_day(starts, ends, values)
        forms = layout.forms_of(starts) | layout.forms_of(ends)
        if len(forms) > 1:
            raise ModelError(f"Schedule.periods: write every start and end in the same form, as in {example}.")
        self._set(_starts=starts, _ends=ends, _values=values, _forms=forms, repeat=checked_repeat(repeat))

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        times = [*self._starts, *self._ends] if OFFSET in self._forms else [self._starts[0]]
        if self.repeat and not isinstance(self.repeat, bool):
            times.append(self.repeat)
        if not depends_on_unit(*times):
            with suppress(ModelError):
                return self._lay_out(USUAL_CLOCK).values
        return distinct(self._values)

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_periods(clock, self._starts, self._ends, self._values, self._forms, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        starts, ends = (list(map(str, each) if DATED in self._forms else each) for each in (self._starts, self._ends))
        return "Schedule.periods", (starts, ends, list(self._values)), self._repeat_option()


class _Held(Schedule):
    def __init__(self, starts: Sequence[Any], values: Sequence[Any], repeat: Any) -> None:
        example = 'sk.Schedule.periods(["08:00", "13:00"], None, [3, 2])'
        column, starts, values = column_of(values), as_tuple(starts, example), as_tuple(values, example)
        if len(set(starts)) != len(values) or len(starts) != len(values):
            raise ModelError(f"Schedule.periods needs a start of its own for each value. Write {example}.")
        super().__init__(dict(zip(starts, values, strict=True)), repeat)
        self._set(column=column)

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_held(clock, self._entries, self._forms, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        starts = list(map(str, self._entries) if self._forms == {DATED} else self._entries)
        return "Schedule.periods", (starts, None, list(self._entries.values())), self._repeat_option()


def needs_start(what: str, clock: Clock, duration: float) -> str:
    """The problem of a model that has no start, and ends before a clock time at which `what` happens."""
    return (
        f"{what}, but with no start the run goes from midnight to {clock.label(duration)} and never gets there. "
        'Give the Model a start, such as start="08:00", or start="00:00" if midnight is meant.'
    )


def _on_each_day(starts: Sequence[Any], ends: Sequence[Any], values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """A period for each day of those written as "Mon-Fri 09:00" to "Mon-Fri 17:00"."""
    rows = []
    for start, end, value in zip(starts, ends, values, strict=True):
        if len(on_each_day(start)) != len(on_each_day(end)):
            raise ModelError(f"Schedule.periods: {brief(start)} and {brief(end)} must name the same number of days.")
        rows += [(first, last, value) for first, last in zip(on_each_day(start), on_each_day(end), strict=True)]
    return list(zip(*rows, strict=True))


def depends_on_unit(*times: Any) -> bool:
    """Whether some are bare numbers and some are not, so that only a model's clock can compare them."""
    return len(set(map(is_number, times))) > 1


def checked_repeat(repeat: Any, owner: str = "Schedule") -> Any:
    """None, True, False or a period. Raises ModelError for anything else."""
    repeat = plain(repeat)
    if repeat is not None and not isinstance(repeat, bool):
        check_period("repeat", repeat, owner)
    return repeat


def check_period(name: str, period: Any, owner: str = "Schedule") -> None:
    """Raise ModelError unless the argument `name` is a length of time above 0."""
    try:
        if USUAL_CLOCK.length(period) > 0:
            return
    except ModelError:
        pass
    raise ModelError(f'{owner}: {name}={brief(period)} must be a length of time above 0, such as 30 or "1d".')
