"""Resource: staff, rooms or tools that several components share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import simpy

from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.components.base import Named, capacities_in, capacity_mistakes
from simkit.components.pairs import pairs_of
from simkit.components.running import Limited
from simkit.engine.entity import Entity, new_entity
from simkit.engine.events import start_resource
from simkit.engine.node import Gate, Pool
from simkit.engine.outside import Turn
from simkit.engine.run import Run
from simkit.values import Kind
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
            if None in capacities_in(self.capacity):
                yield "each unit of a Resource that travels is somewhere, so capacity= must be a number, not None."

    @cached_property
    def locations(self) -> list[Any]:
        """Those that its `travel` names."""
        return list(dict.fromkeys(start for start, _ in self.travel or ()))

    def values(self) -> dict[str, tuple[Any, Kind]]:
        return {f"travel {pair}": (time, "time") for pair, time in self.travel.items()} if self.travel else {}

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        for pair, time in self.travel.items() if self.travel else ():
            if greatest_mean(time, clock) is None:
                yield f"the nearest unit goes by mean time, and travel {pair} has none. Give a time or distribution."
                return


def location_mistakes(argument: str, locations: Iterable[Any], resources: Iterable[Resource]) -> Iterator[str]:
    """For each Resource that travels, the first of these locations that it does not know."""
    for resource in dict.fromkeys(resources):
        if resource.travel and (unknown := [each for each in locations if each not in resource.locations]):
            yield (
                f"{argument}= has {brief(unknown[0])}, and {resource} goes only between {brief(resource.locations)}. "
                "Check the spelling, or add it to travel=."
            )


class RunningResource(Limited, simpy.Resource):
    """A Resource in one run. The user's own requests wait in the same order as entities."""

    def __init__(self, run: Run, pool: Pool) -> None:
        self.run, self.supply, self.name = run, pool, pool.name
        start_resource(self, run.env)
        self.users, self.queue = [], self.put_queue
        self._unit = (pool,)
        self._turns: dict[Entity, Turn] = {}
        self._grant = run.action(self._begin_turn, Gate(run.node(-1, pool.name), ((pool, 1),)))

    @property
    def count(self) -> int:
        """How many units are in use."""
        return self.supply.capacity - self.supply.room

    @property
    def is_open(self) -> bool:
        """Whether a unit is free."""
        return self.supply.room > 0

    def request(self, priority: float = 0) -> Any:
        """An event for when one unit is granted. Use it in a `with` block, or pass it to `release`."""
        run, now = self.run, self.run.env.now
        if not (isinstance(plain(priority), bool) or is_number(priority)) or math.isnan(priority):
            raise run.error(self.name, f"request() was given priority={brief(priority)}. Give a number.")
        asker = new_entity(run.recorder.tokens.nobody(), now, run.outside.node)
        turn = self._turns[asker] = Turn(self)
        asker.priority, turn.asker, turn.withdraw = priority, asker, lambda: self._withdraw(asker)
        run.handoff.ask(asker, self._grant, next(run.handoff.order), now)
        run.handoff.settle(now)
        return turn

    def release(self, request: Any) -> Any:
        """Give back the unit of a granted request."""
        if request in self.users:
            self.users.remove(request)
            self.run.recorder.idle_rows += 1
            self.run.handoff.give_back(request.asker.key, self._unit, self.run.env.now)
            self.run.handoff.settle(self.run.env.now)
        return self.run.env.event().succeed()

    def _begin_turn(self, asker: Entity, now: float) -> None:
        turn = self._turns.pop(asker)
        self.run.recorder.idle_rows += 1
        self.put_queue.remove(turn)
        self.users.append(turn)
        turn.usage_since = now
        turn.succeed()

    def _withdraw(self, asker: Entity) -> None:
        asker.ticket = None
        del self._turns[asker]

    def _trigger_put(self, get_event: Any) -> None:
        """The hand-off triggers requests."""
