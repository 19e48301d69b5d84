"""The pieces of a Process's work: its steps, changeovers and failures."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components.base import Checked, is_name, one_of
from simkit.components.needs import amounts_of, needs_of
from simkit.components.pairs import is_table, pairs_of
from simkit.limits import limits
from simkit.values import Attribute, Schedule, ValueKind, outcomes
from simkit.values.base import brief
from simkit.values.questions import greatest_mean
from simkit.values.reading import Reader


@dataclass(frozen=True, eq=False)
class Step(Checked):
    """A named part of the work. Its `needs` are asked for when it is due, while the entity keeps its place."""

    name: str
    time: Any
    needs: Any = None

    def mistakes(self) -> Iterator[str]:
        if not is_name(self.name):
            yield 'it starts with its name. Write sk.Step("Load", 2, needs=operator).'
        self._set(needs=needs_of("needs", self.needs))

    @property
    def title(self) -> str:
        return f"its Step {self.name!r}"

    def values(self, name: str) -> dict[str, tuple[Any, ValueKind]]:
        return {name: (self.time, "time"), **amounts_of(f"{name} needs", self.needs)}


@dataclass(frozen=True, eq=False)
class Changeover(Checked):
    """`time` to set a place up, where its last entity had another value of `attribute`.

    `time` may be a table, {(from, to): time}. `needs` are held for the changeover alone.
    """

    attribute: str
    time: Any
    needs: Any = None

    title = "its changeover"

    def mistakes(self) -> Iterator[str]:
        if not isinstance(self.attribute, str):
            yield 'it starts with the name of an attribute. Write sk.Changeover("type", time=5).'
        if is_table(self.time):
            self._set(time=pairs_of("time", self.time))
        self._set(needs=needs_of("needs", self.needs))

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        times = self.time if isinstance(self.time, dict) else {None: self.time}
        return {
            "changeover": (Attribute(self.attribute), "any"),
            **{f"changeover time{f' {pair}' if pair else ''}": (time, "time") for pair, time in times.items()},
            **amounts_of("changeover needs", self.needs),
        }


@dataclass(frozen=True, eq=False)
class Failures(Checked):
    """Each place stops `after` so much on its `clock`, waits for its `needs` at this `priority`, and takes `repair`.

    The clock is "working" time, "calendar" time or a "count" of jobs. A `planned` stop waits for the job in hand, and
    counts as maintenance.
    """

    after: Any
    repair: Any
    _: KW_ONLY
    clock: str = "working"
    needs: Any = None
    priority: float = 0
    planned: bool = False

    title = "a repair"

    def mistakes(self) -> Iterator[str]:
        yield from one_of("clock", self.clock, "working", "calendar", "count")
        yield from one_of("planned", self.planned, True, False)
        if not is_number(self.priority) or math.isnan(self.priority):
            yield f"priority={brief(self.priority)} must be a number. The lowest is served first."
        if self.clock == "count" and 0 in (outcomes(self.after) or ()):
            yield 'with clock="count", after= is a number of jobs, 1 or more.'
        elif outcomes(self.after) == {0}:
            yield "after=0 leaves no time to work. Give a time above 0."
        self._set(needs=needs_of("needs", self.needs))

    def values(self, name: str) -> dict[str, tuple[Any, ValueKind]]:
        return {
            f"{name} after": (self.after, "count" if self.clock == "count" else "time"),
            f"{name} repair": (self.repair, "time"),
            **amounts_of(f"{name} needs", self.needs),
        }

    def mean_downtime(self, work: float, process: str, reader: Reader) -> float:
        """The time under repair for each job that takes this much `work`."""
        doubts = len(reader.doubts)
        life = reader.mean(self.after, f"the time to failure of {process!r}")
        if len(reader.doubts) > doubts or not life or isinstance(self.after, Schedule):
            return reader.guess(f"how often {process!r} fails is not known")
        stops = (1 if self.clock == "count" else work) / life
        return stops * reader.mean(self.repair, f"the repair time of {process!r}")

    def size_problems(self, places: int, job: float, clock: Clock, duration: float) -> Iterator[str]:
        """Whether there would be too many of these on so many `places`, whose work takes about `job`."""
        if self.clock != "calendar":
            # How much work will come is not known, so a long run counts only as far as a thousand jobs.
            places, duration = 1, 0 if self.clock == "count" else min(duration, 1000 * job)
        if places > limits.present:
            yield (
                f"calendar failures= stop each of its {places:,} places, and the limit is {limits.present:,}. "
                'Lower its capacity, use clock="working", or raise sk.limits.present.'
            )
        elif (life := greatest_mean(self.after, clock)) and (count := places * duration / life) > limits.failures:
            yield (
                f"with failures after {life:g} {clock.unit_name} it could fail {count:.3g} times, and a run is limited "
                f"to {limits.failures:,}. Check after= and its unit, or raise sk.limits.failures."
            )
