"""Laying a schedule's keys, blocks or periods out on a clock. What does not fit raises ModelError."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter, le
from typing import Any

import numpy as np
import pandas as pd

from simkit.clock import Clock
from simkit.clock.notation import DAY, WEEK, clock_time, is_number, length_in_seconds, on_each_day, timestamp
from simkit.errors import ModelError
from simkit.values.base import brief
from simkit.values.timetable import Timetable

# The forms of a moment: a length after the start, a time on every day, on one weekday, on one day of the run, a date.
OFFSET, DAILY, WEEKLY, RUN_DAY, DATED = "offset", "daily", "weekly", "run day", "dated"
_OPEN_ENDED = (
    "the block from {} has no end of its own, so its count would be spread until {}. End it with one more key, whose "
    'count is 0, as in {{"10:00": 30, "11:00": 0}}, or give the ends with sk.Schedule.periods.'
)


def form_of(moment: Any) -> str:
    """Which of those forms a moment has. Raises ModelError if it is no moment."""
    if (is_number(moment) and math.isfinite(moment)) or length_in_seconds(moment) is not None:
        return OFFSET
    if (time := clock_time(on_each_day(moment)[0])) is not None:
        return RUN_DAY if time.day is not None else DAILY if time.weekday is None else WEEKLY
    if timestamp(moment) is not None:
        return DATED
    raise ModelError(
        f'Schedule: {brief(moment)} is not a moment. Give a number, "2h", "08:30", "Mon 08:30" or "2024-03-01 08:30".'
    )


def forms_of(moments: Sequence[Any]) -> frozenset[str]:
    return frozenset([DATED] if isinstance(moments, pd.DatetimeIndex) else map(form_of, moments))


def lay_out_keys(clock: Clock, entries: dict[Any, Any], forms: frozenset[str], repeat: Any) -> Timetable:
    """Each value holds until the next key."""
    keys = [each for key in entries for each in on_each_day(key)]
    values = [value for key, value in entries.items() for _ in on_each_day(key)]
    period = _period(clock, forms, repeat)
    edges = _place(clock, keys, forms, period)
    if period and period == _natural_period(clock, forms):
        edges = [
            0.0 if edge == period and form_of(key) != OFFSET else edge for key, edge in zip(keys, edges, strict=True)
        ]
    edges, keys, values = map(list, zip(*sorted(zip(edges, keys, values, strict=True), key=itemgetter(0)), strict=True))
    if len(set(edges)) < len(edges):
        i = next(i for i, (edge, later) in enumerate(pairwise(edges)) if edge == later)
        raise ModelError(f"Schedule: the keys {brief(keys[i])} and {brief(keys[i + 1])} are the same moment. Keep one.")
    if period:
        if clock.snap(edges[-1] - (min(edges[0], 0) if OFFSET in forms else edges[0])) >= clock.snap(period):
            raise ModelError(
                f"Schedule: the key {brief(keys[-1])} lies past the end of the period that repeats, "
                f"{period:g} {clock.unit}. Leave it out, or give a longer repeat, or repeat=False."
            )
        return Timetable(clock, edges, values, period, on_the_wall=_follows_wall(clock, forms, period))
    if edges[0] > 0:
        raise ModelError(
            f"Schedule: it has no value at time 0, since its first key, {brief(keys[0])}, is at "
            f"{clock.describe(edges[0])}. Add the key 0."
        )
    over = DATED in forms and is_number(values[-1]) and values[-1] == 0 and len(values) > 1
    return Timetable(clock, edges, values, extent=(edges[0], edges[-1]) if over else None)


def lay_out_blocks(clock: Clock, values: Sequence[Any], every: Any, start: Any, repeat: Any) -> Timetable:
    """Equal blocks from `start`, and 0 outside them."""
    step, forms = clock.length(every), forms_of([start])
    length = step * len(values)
    period = length if repeat is True else _period(clock, forms, repeat or False)
    first = _place(clock, [start], forms, period)[0]
    if not period and (time := clock_time(start)) and time.day is None:
        earlier = clock.on_the_wall(time, upcoming=False)
        if earlier < 0 < earlier + length:
            raise ModelError(
                f"Schedule.blocks: start={start!r} is before the model's start, so the blocks may be under way or yet "
                f"to come. Give repeat, or start={earlier:g} for the first, or start={first:g} for the second."
            )
    edges = [clock.snap(first + step * block) for block in range(len(values) + 1)]
    return with_zeros(clock, edges[:-1], edges[1:], values, forms, period)


def lay_out_periods(
    clock: Clock, starts: Sequence[Any], ends: Sequence[Any], values: Sequence[Any], forms: frozenset[str], repeat: Any
) -> Timetable:
    """Each value from its start to its end, and 0 outside them. A clock time ends a period when it next comes."""
    natural = _natural_period(clock, forms)
    if natural:
        period = _period(clock, forms, repeat)
        lows = np.array(_wall_times(clock, starts, upcoming=period in (None, natural)))
        highs = lows + natural - clock.snap_all(lows - _wall_times(clock, ends, upcoming=True)) % natural
        if not period:
            # A period that is under way at time 0 is the one meant, not its next occurrence.
            back = natural * (clock.snap_all(highs) > natural)
            lows, highs = (np.array([clock.elapsed(t) for t in each - back]) for each in (lows, highs))
    else:
        period = _period(clock, forms, repeat)
        if repeat is True:
            span = np.array([clock.moments(starts).min(), clock.moments(ends).max()])
            period = float(np.ptp(span if forms == {OFFSET} else clock.wall(span)))
        lows, highs = (np.array(_place(clock, each, forms, period)) for each in (starts, ends))
    order = np.argsort(lows, kind="stable")
    lows, highs = clock.snap_all(lows[order]), clock.snap_all(highs[order])
    for i in np.flatnonzero(lows[1:] < highs[:-1])[:1]:
        first, second = (starts[each] for each in order[i : i + 2].tolist())
        raise ModelError(f"Schedule: the periods from {first} and from {second} overlap.")
    return with_zeros(clock, lows.tolist(), highs.tolist(), [values[i] for i in order.tolist()], forms, period)


def lay_out_held(clock: Clock, entries: dict[Any, Any], forms: frozenset[str], repeat: Any) -> Timetable:
    """Each value from its start until the next, in the order given, and 0 before the first."""
    if _period(clock, forms, repeat):
        return lay_out_keys(clock, entries, forms, repeat)
    starts, values = list(entries), list(entries.values())
    if natural := _natural_period(clock, forms):
        wall = np.array(_wall_times(clock, starts, upcoming=True))
        wall[: wall.argmin()] -= natural  # the rows before the next one to come are past
        edges = np.array([clock.elapsed(t) for t in wall])
    else:
        edges = clock.moments(starts)
    if (np.diff(edges) <= 0).any():
        raise ModelError("Schedule.periods: with no ends, the starts must be in order.")
    # The last value holds for good, but a run that starts long after the last row has the wrong date.
    extent = (edges[0], edges[-1] + np.diff(edges).max()) if DATED in forms and len(edges) > 1 else None
    if edges[0] > 0:
        edges, values = np.append(0.0, edges), [0, *values]
    return Timetable(clock, edges.tolist(), values, extent=extent)


def with_zeros(
    clock: Clock,
    lows: list[float],
    highs: list[float],
    values: Sequence[Any],
    forms: frozenset[str],
    period: float | None,
) -> Timetable:
    """Each value from its low to its high, which are in order, and 0 outside them."""
    if any(map(le, highs, lows)):
        raise ModelError("Schedule: a period has no length. Each must end after it starts.")
    again = clock.snap(lows[0] + period) if period else math.inf
    if highs[-1] > again + clock.resolution(again):
        raise ModelError(
            f"Schedule: it lasts {highs[-1] - lows[0]:g} {clock.unit}, which is longer than the {period:g} "
            f"{clock.unit} after which it repeats. Give a longer repeat."
        )
    edges, filled = [], []
    next_lows = [*lows[1:], again - 1.5 * clock.resolution(highs[-1])]
    for low, high, next_low, value in zip(lows, highs, next_lows, values, strict=True):
        edges.append(low)
        filled.append(value)
        if high < next_low:
            edges.append(high)
            filled.append(0)
    if period:
        return Timetable(clock, edges, filled, period, on_the_wall=_follows_wall(clock, forms, period))
    if edges[0] > 0:
        edges, filled = [0.0, *edges], [0, *filled]
    return Timetable(clock, edges, filled, extent=(lows[0], highs[-1]) if DATED in forms else None)


def lay_out_dates(clock: Clock, dates: Sequence[Any]) -> Timetable:
    """1 from midnight to midnight on each of these dates or days of the run, and otherwise 0."""
    days = sorted({clock.snap(_midnight(clock, date)) for date in dates})
    marks = {-math.inf: 0} | {clock.elapsed(day + DAY / clock.seconds): 0 for day in days}
    marks |= {clock.elapsed(day): 1 for day in days}
    return Timetable(clock, sorted(marks), [marks[edge] for edge in sorted(marks)])


def _midnight(clock: Clock, date: Any) -> float:
    """How far a wall clock moves from the start until the day begins."""
    if (day := clock_time(date)) is not None:
        return clock.on_the_wall(day)
    stamp = pd.Timestamp(date).tz_localize(None)
    if clock.origin is None:
        raise ModelError(
            f'except_on with dates needs a model whose start has a date, such as start="{stamp:%Y-%m-%d}".'
        )
    return (stamp - clock.origin.tz_localize(None)) / pd.Timedelta(seconds=clock.seconds)


def open_ended(
    clock: Clock, timetable: Timetable, keys: list[Any], forms: frozenset[str], duration: float
) -> str | None:
    """The problem, if the last of these keys begins a block of counts that may be meant to be as long as the others."""
    if timetable.period and forms == {OFFSET}:
        return None  # `repeat` is its end
    keys = [each for key in keys for each in on_each_day(key)]
    if timetable.period:
        spans = {key: timetable.around(clock.moment(key))[:2] for key in keys}
        lengths = {key: clock.snap(end - start) for key, (start, end) in spans.items() if timetable.at(start)}
        for key, peers in _last_keys(clock, keys, lengths):
            start, end = spans[key]
            # A block with none beside it is measured against the run: what is left of it, if it is the only one.
            run = clock.snap(duration - start) if peers is keys else duration
            longest = max((lengths[peer] for peer in peers if peer != key and peer in lengths), default=run)
            if key in lengths and lengths[key] > longest and (start < duration or end > timetable.period):
                return _OPEN_ENDED.format(brief(key), clock.labels([start, end])[1])
        return None
    starts = np.sort(clock.moments(keys))
    steps, last = set(clock.snap_all(np.diff(starts))), clock.snap(duration - starts[-1])
    odd_one_out = len(keys) > 2 and len(steps) == 1 and last not in steps
    if last > 0 and timetable.at(duration) and (odd_one_out or (forms != {OFFSET} and last > max(steps, default=last))):
        return _OPEN_ENDED.format(brief(max(keys, key=clock.moment)), "the end of the run")
    return None


def _last_keys(clock: Clock, keys: list[Any], lengths: dict[Any, float]) -> Iterator[tuple[Any, list[Any]]]:
    """The keys whose blocks run on to a new beginning, each with the keys that it is the last of."""
    yield keys[-1], keys
    yield keys[int(np.argmax(_wall_times(clock, keys, upcoming=False)))], keys
    times = sorted((at.weekday, at.seconds, key) for key in keys if (at := clock_time(key)) and at.weekday is not None)
    for _, (*earlier, (_, seconds, key)) in groupby(times, itemgetter(0)):
        if seconds and lengths.get(key, 0) > clock.snap((DAY - seconds) / clock.seconds):  # it passes midnight
            yield key, [each for _, _, each in earlier]


def _natural_period(clock: Clock, forms: frozenset[str]) -> float | None:
    return DAY / clock.seconds if DAILY in forms else WEEK / clock.seconds if WEEKLY in forms else None


def _period(clock: Clock, forms: frozenset[str], repeat: Any) -> float | None:
    if repeat is None or repeat is True:
        return _natural_period(clock, forms)
    if repeat is False:
        return None
    if not clock.snap(period := clock.length(repeat)):
        raise ModelError(f"Schedule: repeat={repeat!r} is too short. Give a longer period, or repeat=False.")
    return period


def _follows_wall(clock: Clock, forms: frozenset[str], period: float | None) -> bool:
    """Whether the schedule keeps its clock times when the clocks change."""
    if not period or forms == {OFFSET}:
        return False
    return DATED not in forms or round(period * clock.seconds) % DAY == 0


def _place(clock: Clock, moments: Sequence[Any], forms: frozenset[str], period: float | None) -> list[float]:
    """The moments as times, on the wall clock where the schedule follows it."""
    on_the_wall = _follows_wall(clock, forms, period)
    if DATED in forms:
        return (clock.wall(clock.moments(moments)) if on_the_wall else clock.moments(moments)).tolist()
    if on_the_wall:
        return _wall_times(clock, moments, upcoming=period == _natural_period(clock, forms))
    return list(map(clock.moment, moments))


def _wall_times(clock: Clock, moments: Sequence[Any], *, upcoming: bool) -> list[float]:
    return [
        clock.snap(clock.on_the_wall(time, upcoming=upcoming) if (time := clock_time(moment)) else clock.moment(moment))
        for moment in moments
    ]
