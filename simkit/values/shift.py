"""A shift: one person's hours of duty."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import DAY, WEEK, clock_time, weekdays_in
from simkit.errors import ModelError
from simkit.values import layout
from simkit.values.base import as_dict, brief, plain
from simkit.values.layout import DAILY, OFFSET, WEEKLY
from simkit.values.schedule import USUAL_CLOCK, Schedule, check_period, checked_repeat, depends_on_unit
from simkit.values.timetable import Timetable


class Shift(Schedule):
    """A Schedule that is 1 while on duty, and otherwise 0.

    `breaks` is {time into the shift: length}. `days`, such as "Mon-Fri" or ["Sat", "Sun"], are the days on which it
    starts. It repeats, except in a drained run of at most a day, where the last staff stay on rather than keep people
    overnight. `repeat` overrides that: True, False or a period. A shift that starts on a date comes once.
    """

    start: Any
    length: Any
    breaks: dict[Any, Any]
    days: Any
    _weekdays: list[int]

    def __init__(
        self,
        start: Any,
        length: Any,
        *,
        breaks: Mapping[Any, Any] | None = None,
        days: str | Sequence[str] | None = None,
        repeat: Any = None,
    ) -> None:
        check_period("length", length, "Shift")
        form = layout.form_of(start)
        days = list(days) if isinstance(days, Sequence | set | frozenset) and not isinstance(days, str) else days
        weekdays = (
            [] if days is None else weekdays_in(",".join(map(str, days)) if isinstance(days, list) else str(days))
        )
        if days is not None and not weekdays:
            raise ModelError(f'Shift: days={brief(days)} does not name weekdays. Write "Mon-Fri" or ["Sat", "Sun"].')
        if weekdays and form != DAILY:
            raise ModelError(f'Shift: with days=, its start must be a time of day such as "08:00", not {brief(start)}.')
        none = breaks is None or (isinstance(breaks, Mapping) and not breaks)
        self._set(start=plain(start), length=plain(length), days=days, repeat=checked_repeat(repeat, "Shift"))
        self._set(breaks={} if none else as_dict(breaks, 'breaks={"4h": "30min"}'), _weekdays=weekdays)
        self._set(_forms=frozenset([WEEKLY if weekdays else form]))
        if not depends_on_unit(length, *filter(None, [*self.breaks, *self.breaks.values()])):
            self._duties(USUAL_CLOCK)

    def paid(self) -> Schedule:
        return Shift(self.start, self.length, days=self.days, repeat=self.repeat)

    def count_problem(self, clock: Clock, duration: float) -> str | None:
        return (
            "a Shift with breaks would bring its count after each break. Use rate= with per=." if self.breaks else None
        )

    @cached_property
    def _parts(self) -> tuple[Any, ...]:
        return (1, 0)

    def _duties(self, clock: Clock) -> list[tuple[float, float]]:
        """The stretches between the breaks, from the start of the shift."""
        try:
            breaks = sorted((clock.length(at), clock.length(length)) for at, length in self.breaks.items())
        except ModelError as error:
            raise ModelError(
                f'Shift: breaks are {{time into the shift: length}}, as in {{"4h": "30min"}}. {error}'
            ) from None
        edges = [0.0, *(edge for at, length in breaks for edge in (at, at + length)), clock.length(self.length)]
        edges = list(map(clock.snap, edges))
        duties = [(on, off) for on, off in zip(edges[::2], edges[1::2], strict=True) if on < off]
        if edges != sorted(edges) or not duties:
            raise ModelError(
                f"Shift: the breaks {brief(self.breaks)} must lie within its length of {brief(self.length)}, and apart "
                "from each other. Each is {time into the shift: length}."
            )
        return duties

    def _lay_out(self, clock: Clock) -> Timetable:
        usual = (WEEK if WEEKLY in self._forms else DAY) / clock.seconds
        recurs = bool(self._forms & {DAILY, WEEKLY, OFFSET})
        period = usual if self.repeat is None or isinstance(self.repeat, bool) else clock.length(self.repeat)
        starts, length = self._starts(clock), clock.length(self.length)
        once = self.repeat is False or (self.repeat is None and (clock.closing is not None or not recurs))
        if once and self._forms & {DAILY, WEEKLY}:
            # The one that is under way at time 0 is meant, not the next.
            starts = sorted(
                start % usual - usual * (clock.snap(start % usual + length - usual) > 0) for start in starts
            )
            if self.repeat is None:
                starts = _on_the_day(clock, starts, usual)
        duties = self._duties(clock)
        lows, highs = ([clock.snap(start + duty[side]) for start in starts for duty in duties] for side in (0, 1))
        if any(low < high for low, high in zip(lows[1:], highs, strict=False)) or (not once and length > period):
            raise ModelError(
                f"Shift: it lasts {brief(self.length)}, so it starts again before it ends. Shorten it, or add up a "
                "Shift for each of its days."
            )
        if once and OFFSET not in self._forms:
            lows, highs = ([clock.elapsed(t) for t in each] for each in (lows, highs))
        duties = [(low, high) for low, high in zip(lows, highs, strict=True) if low < high]
        if not duties:
            return Timetable(clock, [0.0], [0])
        lows, highs = map(list, zip(*duties, strict=True))
        return layout.with_zeros(clock, lows, highs, [1] * len(lows), self._forms, None if once else period)

    def _starts(self, clock: Clock) -> list[float]:
        """When it starts on the first day or in the first week: by the wall clock, unless `start` is a length."""
        if (time := clock_time(self.start)) is None:
            moment = clock.moments([self.start])
            return (moment if OFFSET in self._forms else clock.wall(moment)).tolist()
        times = [time._replace(weekday=day) for day in self._weekdays] or [time]
        return sorted(clock.on_the_wall(each, upcoming=False) for each in times)

    def _written(self) -> tuple[str, tuple[Any, ...], dict[str, Any]]:
        options = {name: value for name, value in (("breaks", self.breaks), ("days", self.days)) if value}
        return "Shift", (self.start, self.length), options | self._repeat_option()


def _on_the_day(clock: Clock, starts: list[float], period: float) -> list[float]:
    """The starts that belong to a run of one day: those before it closes, or else one later that same day."""
    closing = clock.closing or 0.0
    coming = sorted([*starts, *(start + period for start in starts)])
    day = DAY / clock.seconds
    midnight = clock.moment("00:00")
    midnight += day * math.ceil(clock.snap(closing - midnight) / day)
    return [start for start in coming if start < closing] or [start for start in coming if start <= midnight][:1]
