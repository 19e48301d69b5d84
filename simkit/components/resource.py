"""Resource: staff, rooms or tools that several components share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from numbers import Number
from typing import Any

from simkit.clock import Clock
from simkit.components.base import Named, capacities_in, capacity_mistakes
from simkit.components.pairs import pairs_of
from simkit.limits import limits
from simkit.values import ValueKind
from simkit.values.base import brief, plain
from simkit.values.questions import greatest_mean


@dataclass(frozen=True, eq=False, repr=False)
class Resource(Named):
    """A pool of `capacity` units, for `needs=`, Seize and Release.

    With `travel`, {(from, to): time}, each unit starts at `home`, goes to where it is needed, and stays there.
    """

    capacity: Any = 1
    _: KW_ONLY
    home: Any = None
    travel: Any = None

    without_entity = ("travel",)

    def mistakes(self) -> Iterator[str]:
        yield from capacity_mistakes(self.capacity)
        if (self.home is None) != (self.travel is None):
            yield 'home= and travel= go together, as in home="Dock", travel={("Dock", "Mill"): 2}.'
        elif self.travel is not None:
            pairs = pairs_of("travel", self.travel)
            self._set(
                home=plain(self.home), travel={(end, start): time for (start, end), time in pairs.items()} | pairs
            )
            if odd := [each for each in self.locations if type(each) not in (str, int)]:
                yield f"the location {brief(odd[0])} in travel= must be text or a whole number."
            yield from location_mistakes("home", [self.home], [self])
            if any(each is None for each in capacities_in(self.capacity)):
                yield "each unit of a Resource that travels is somewhere, so capacity= must be a number, not None."

    @cached_property
    def locations(self) -> list[Any]:
        """Those that its `travel` names."""
        return list(dict.fromkeys(start for start, _ in self.travel or ()))

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        return {f"travel {pair}": (time, "time") for pair, time in self.travel.items()} if self.travel else {}

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        if self.travel and (units := max(capacities_in(self.capacity))) > limits.present:
            yield f"{units:,.0f} of its units travel, and the limit is {limits.present:,}. Raise sk.limits.present."
        for pair, time in self.travel.items() if self.travel else ():
            if greatest_mean(time, clock) is None:
                yield f"the nearest unit goes by mean time, and travel {pair} has none. Give a time or distribution."
                return


def location_mistakes(argument: str, locations: Iterable[Any], resources: Iterable[Resource]) -> Iterator[str]:
    """For each Resource that travels, the first of these locations that it does not know."""
    for resource in dict.fromkeys(resources):
        known = set(resource.locations)
        if known and (
            unknown := [each for each in locations if not isinstance(each, str | Number) or each not in known]
        ):
            yield (
                f"{argument}= has {brief(unknown[0])}, and {resource} goes only between {brief(resource.locations)}. "
                "Check the spelling, or add it to travel=."
            )
