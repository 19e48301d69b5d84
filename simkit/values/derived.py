"""Schedules that are made from others: sums, multiples, holidays and seasons."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property
from operator import mul
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import clock_time, is_number, timestamp
from simkit.errors import ModelError
from simkit.values import layout
from simkit.values.base import brief, distinct, plain
from simkit.values.layout import DAILY, DATED, WEEKLY
from simkit.values.schedule import Schedule
from simkit.values.timetable import Timetable, combine

_MOST_PARTS = 256


class _Derived(Schedule):
    _sources: tuple[Schedule, ...]

    def _derive(self, *sources: Schedule) -> None:
        column = next((each.column for each in sources if each.column), None)
        forms = frozenset().union(*(each._forms for each in sources))
        self._set(_sources=sources, _forms=forms, column=column, repeat=None)

    def terms(self) -> list[Schedule]:
        return [term for source in self._sources for term in source.terms()]

    def count_problem(self, clock: Clock, duration: float) -> str | None:
        for source in self._sources:
            if problem := source.count_problem(clock, duration):
                return problem
            own = source.timetable(clock)
            for start, end, count in self.timetable(clock).blocks_before(duration):
                if count and own.at(max(start, 0)) and own.around(max(start, 0))[:2] != (start, end):
                    return (
                        f"a block is cut in two near {clock.describe(max(start, 0))}, and a count cannot be shared "
                        "between the pieces. Give each part its own Arrivals, or use rate= with per=."
                    )
        return None


class Sum(_Derived):
    """Schedules of numbers, each times its factor, and a constant."""

    _factors: tuple[float, ...]
    _constant: float

    def __init__(self, sources: Iterable[Schedule], factors: Iterable[float], constant: float) -> None:
        self._derive(*sources)
        self._set(_factors=tuple(factors), _constant=constant)

    def paid(self) -> Schedule:
        return Sum([each.paid() for each in self._sources], self._factors, self._constant)

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        """Every total of the parts' values, though they may not all meet. Of very many, only some and both ends."""
        totals = [self._constant]
        for factor, source in zip(self._factors, self._sources, strict=True):
            totals = sorted({_tidy(total + factor * value) for total in totals for value in source.parts()})
            if len(totals) > _MOST_PARTS:
                totals = [*totals[: -1 : len(totals) // _MOST_PARTS + 1], totals[-1]]
        return tuple(totals)

    def _lay_out(self, clock: Clock) -> Timetable:
        parts = [each.timetable(clock) for each in self._sources]
        extents = [each.extent for each in parts if each.extent]
        extent = (min(extents)[0], max(end for _, end in extents)) if len(extents) == len(parts) else None
        return combine(
            clock, parts, lambda *values: _tidy(sum(map(mul, self._factors, values), self._constant)), extent
        )

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return "sum", (self._sources, self._factors, self._constant), {}

    def __repr__(self) -> str:
        pairs = zip(self._factors, self._sources, strict=True)
        terms = [repr(source) if factor == 1 else f"{factor!r} * {source!r}" for factor, source in pairs if factor]
        return " + ".join([*terms, repr(self._constant)] if self._constant else terms) or f"0 * {self._sources[0]!r}"


def add(schedule: Schedule, other: Any) -> Schedule:
    """The sum of a schedule and another, or a number."""
    first = _as_sum(schedule)
    if isinstance(other, Schedule):
        second = _as_sum(other)
        return Sum(
            first._sources + second._sources, first._factors + second._factors, first._constant + second._constant
        )
    other = _finite(other, "added only to another Schedule or to a number")
    return Sum(first._sources, first._factors, first._constant + other) if other else schedule


def multiply(schedule: Schedule, factor: Any) -> Schedule:
    """A schedule times a number."""
    terms, factor = _as_sum(schedule), _finite(factor, "multiplied only by a number")
    return Sum(terms._sources, [factor * each for each in terms._factors], factor * terms._constant)


def _as_sum(schedule: Schedule) -> Sum:
    if isinstance(schedule, Sum):
        return schedule
    if odd := [value for value in schedule.parts() if not is_number(value) or not math.isfinite(value)]:
        raise ModelError(f"Only Schedules of finite numbers add and multiply, and this one has {brief(odd[0])}.")
    return Sum([schedule], [1], 0)


def _finite(number: Any, rule: str) -> float:
    if not is_number(number) or not math.isfinite(number):
        raise ModelError(f"A Schedule can be {rule}, and {brief(number)} is not a finite number.")
    return plain(number)


def _tidy(total: float) -> float:
    """A whole total as an int, so that 1.1 times 50 is a capacity of 55."""
    return round(total) if math.isclose(total, round(total), rel_tol=1e-14) else total


class _Masked(_Derived):
    """A schedule that gives way to `_value` at some times. `_call` is the method and the arguments that made it."""

    _value: Any
    _call: tuple[str, tuple[Any, ...]]

    def paid(self) -> Schedule:
        return getattr(self._sources[0].paid(), self._call[0])(*self._call[1])

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        return distinct([*self._sources[0].parts(), self._value])

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        return self._call[0], (self._sources[0], *self._call[1]), {}

    def __repr__(self) -> str:
        source = f"({self._sources[0]!r})" if isinstance(self._sources[0], Sum) else repr(self._sources[0])
        return f"{source}.{self._call[0]}({', '.join(map(repr, self._call[1]))})"


class ExceptOn(_Masked):
    def __init__(self, schedule: Schedule, dates: Any, value: Any) -> None:
        dates = [dates] if isinstance(dates, str) or not isinstance(dates, Iterable) else dates
        self._derive(schedule)
        self._set(_value=plain(value), _call=("except_on", (list(map(_date, dates)), plain(value))))

    def count_problem(self, clock: Clock, duration: float) -> str | None:
        if self._value != 0:
            return "except_on would give every block of those days its value. Leave value= out, or use rate= with per=."
        return super().count_problem(clock, duration)

    def _lay_out(self, clock: Clock) -> Timetable:
        usual, dates = self._sources[0].timetable(clock), layout.lay_out_dates(clock, self._call[1][0])
        return combine(clock, [usual, dates], lambda value, off: self._value if off else value, usual.extent)


def _date(date: Any) -> str:
    if (stamp := timestamp(date)) is not None and stamp == stamp.normalize():
        return f"{stamp:%Y-%m-%d}"
    if (day := clock_time(date)) is not None and day.day is not None and not day.seconds:
        return str(date)
    raise ModelError(f'except_on: {brief(date)} is not a date. Give whole days, such as "2024-12-25" or "Day 3".')


class Between(_Masked):
    def __init__(self, schedule: Schedule, start: Any, end: Any) -> None:
        forms = layout.forms_of([each for each in (start, end) if each is not None])
        self._derive(schedule)
        self._set(_value=0, _call=("between", (plain(start), plain(end))), _forms=self._forms | forms)

    def _lay_out(self, clock: Clock) -> Timetable:
        usual, (start, end) = self._sources[0].timetable(clock), self._call[1]
        forms = [None if each is None else layout.form_of(each) for each in (start, end)]
        extent = usual.extent
        if forms in ([DAILY, DAILY], [WEEKLY, WEEKLY]):
            inside = Schedule.periods([start], [end], [1]).timetable(clock)
        else:
            first, last = (
                -math.inf if start is None else clock.moment(start),
                math.inf if end is None else clock.moment(end),
            )
            if first >= last:
                raise ModelError(f"Schedule: between({brief(start)}, {brief(end)}) must end after it starts.")
            marks = {-math.inf: 0} | {first: 1} | ({} if end is None else {last: 0})
            inside = Timetable(clock, list(marks), list(marks.values()))
            extent = (first, last) if DATED in forms else extent
        return combine(clock, [usual, inside], lambda value, on: value if on else 0, extent)
