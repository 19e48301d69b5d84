"""Values that change with the time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.errors import ModelError
from simkit.values import layout
from simkit.values.base import Value, as_dict, as_tuple, brief, cached, distinct, plain
from simkit.values.layout import DAILY, DATED, OFFSET, RUN_DAY, WEEKLY
from simkit.values.timetable import Timetable

_USUAL_CLOCK = Clock(start="2001-01-01")
"""Stands in for the model's clock, before that is known."""


class Schedule(Value):
    """A value by the time: each holds until the next key, the last for good or until the period `repeat` ends.

    Time-of-day keys repeat daily and weekday keys weekly, unless `repeat=False`. A repeating schedule wraps round
    before its first key; any other needs a value at time 0.
    """

    repeat: Any
    _entries: dict[Any, Any]
    _forms: frozenset[str]

    def __init__(self, values: Mapping[Any, Any], repeat: Any = None) -> None:
        entries = as_dict(values, 'sk.Schedule({"08:00": 2, "12:00": 4}), or sk.Schedule.blocks([2, 4], every=30)')
        self._set(_entries=entries, _forms=layout.forms_of(list(entries)), repeat=_checked_repeat(repeat))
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

    def timetable(self, clock: Clock) -> Timetable:
        """The schedule on this clock. Raises ModelError where it does not fit it."""
        if (timetable := self._timetables.get(clock)) is None:
            timetable = self._timetables[clock] = self._lay_out(clock)
        return timetable

    def parts(self) -> tuple[Any, ...]:
        """Each value once. The 0 of a gap is left out where it takes the model's clock to say whether there is one."""
        return self._parts

    def parts_on(self, clock: Clock) -> tuple[Any, ...]:
        """Each value that it takes on this clock, or its `parts` if it does not fit the clock."""
        try:
            return self.timetable(clock).values
        except ModelError:
            return self._parts

    @cached
    def _timetables(self) -> dict[Clock, Timetable]:
        return {}

    @cached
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


class _Blocks(Schedule):
    _values: tuple[Any, ...]
    _every: Any
    _start: Any

    def __init__(self, values: Sequence[Any], every: Any, start: Any, repeat: Any) -> None:
        values = as_tuple(values, "sk.Schedule.blocks([2, 0, 3], every=30)")
        _check_period("every", every)
        layout.form_of(start)
        self._set(_values=values, _every=plain(every), _start=plain(start), repeat=_checked_repeat(repeat))

    @cached
    def _parts(self) -> tuple[Any, ...]:
        if self.repeat is True or (self.repeat and _depends_on_unit(self.repeat, self._every)):
            return distinct(self._values)
        length, snap = _USUAL_CLOCK.length, _USUAL_CLOCK.snap
        gapless = self.repeat and snap(length(self.repeat)) == snap(length(self._every) * len(self._values))
        return distinct(self._values if gapless else [*self._values, 0])

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_blocks(clock, self._values, self._every, self._start, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        options = {name: value for name, value in (("start", self._start), ("repeat", self.repeat)) if value}
        return "Schedule.blocks", (list(self._values),), {"every": self._every, **options}


class _Periods(Schedule):
    _values: tuple[Any, ...]
    _starts: Any
    _ends: Any

    def __init__(self, starts: Sequence[Any], ends: Sequence[Any], values: Sequence[Any], repeat: Any) -> None:
        example = 'sk.Schedule.periods(["08:00", "13:00"], ["12:00", "17:00"], [3, 2])'
        starts, ends = (
            pd.DatetimeIndex(each, copy=True) if pd.api.types.is_datetime64_any_dtype(each) else as_tuple(each, example)
            for each in (starts, ends)
        )
        values = as_tuple(values, example)
        if not len(starts) == len(ends) == len(values):
            raise ModelError(f"Schedule.periods needs as many starts and ends as values. Write {example}.")
        forms = layout.forms_of(starts) | layout.forms_of(ends)
        if len(forms) > 1:
            raise ModelError(f"Schedule.periods: write every start and end in the same form, as in {example}.")
        self._set(_starts=starts, _ends=ends, _values=values, _forms=forms, repeat=_checked_repeat(repeat))

    @cached
    def _parts(self) -> tuple[Any, ...]:
        times = [*self._starts, *self._ends] if OFFSET in self._forms else [self._starts[0]]
        if self.repeat and not isinstance(self.repeat, bool):
            times.append(self.repeat)
        if not _depends_on_unit(*times):
            with suppress(ModelError):
                return self._lay_out(_USUAL_CLOCK).values
        return distinct(self._values)

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_periods(clock, self._starts, self._ends, self._values, self._forms, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        starts, ends = (list(map(str, each) if DATED in self._forms else each) for each in (self._starts, self._ends))
        return "Schedule.periods", (starts, ends, list(self._values)), self._repeat_option()


class _Held(Schedule):
    def __init__(self, starts: Sequence[Any], values: Sequence[Any], repeat: Any) -> None:
        example = 'sk.Schedule.periods(["08:00", "13:00"], None, [3, 2])'
        starts, values = as_tuple(starts, example), as_tuple(values, example)
        if len(set(starts)) != len(values) or len(starts) != len(values):
            raise ModelError(f"Schedule.periods needs a start of its own for each value. Write {example}.")
        super().__init__(dict(zip(starts, values, strict=True)), repeat)

    def _lay_out(self, clock: Clock) -> Timetable:
        return layout.lay_out_held(clock, self._entries, self._forms, self.repeat)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        starts = list(map(str, self._entries) if self._forms == {DATED} else self._entries)
        return "Schedule.periods", (starts, None, list(self._entries.values())), self._repeat_option()


def _depends_on_unit(*times: Any) -> bool:
    """Whether some are bare numbers and some are not, so that only a model's clock can compare them."""
    return len(set(map(is_number, times))) > 1


def _checked_repeat(repeat: Any) -> Any:
    repeat = plain(repeat)
    if repeat is not None and not isinstance(repeat, bool):
        _check_period("repeat", repeat)
    return repeat


def _check_period(name: str, period: Any) -> None:
    try:
        if _USUAL_CLOCK.length(period) > 0:
            return
    except ModelError:
        pass
    raise ModelError(f'Schedule: {name}={brief(period)} must be a length of time above 0, such as 30 or "1d".')
