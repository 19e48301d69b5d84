"""Links that choose among others as the entity moves: FirstOpen, RoundRobin, and the After options in them."""

from __future__ import annotations

import math
from typing import Final

from librt.vecs import append, vec
from mypy_extensions import i64

from simkit.engine.allocator import Allocator
from simkit.engine.calendar import OVERFLOW, Event
from simkit.engine.capacity import Capacity, Claim, Observer
from simkit.engine.draws import Draw
from simkit.engine.entity import NO_NOTE, Entity
from simkit.engine.preemption import allow_preemption, victims_for
from simkit.engine.requests import Gate, Link, Variants
from simkit.engine.shifts import settle_last
from simkit.engine.tournament import Tournament


class Policy:
    """A routing policy over a list of options. This class takes the first that is open, counting from `start`.

    It keeps a score for each option, which is brought up to date only when a capacity that it depends on has changed.
    """

    def __init__(self, options: list[Link], allocator: Allocator, rotates: bool = False) -> None:
        self.options = vec[Link](options)
        self.notes = vec[i64]([NO_NOTE] * len(options))
        """For each option, the kind of row that says how those who take it leave."""
        self.start: i64 = 0
        self.signal: Final = Capacity("a choice", allocator)
        """What its links wait for: it is offered whenever an option may have opened."""
        self.scores: Final = Tournament(len(options))
        self._rotates = rotates
        self._places = [gates[0].place if len(gates := each.gates()) == 1 else None for each in options]
        self._watches: dict[Capacity, _Watch] = {}
        self._stale = vec[i64]([0] * len(options))
        self._stale_count: i64 = 0
        """So many of `_stale`, from the start, are the positions of options whose scores are out of date."""
        self._is_stale = vec[bool]([False] * len(options))
        for position, option in enumerate(options):
            self._mark_stale(position)
            for capacity in option.capacities():
                self.watch(capacity, position, 1.0 if capacity is self._places[position] else -math.inf)
                if capacity.holders is not None:
                    allow_preemption(self.signal)

    def connect(self) -> None:
        """Called once every route is known."""

    def watch(self, capacity: Capacity, position: i64, below: float) -> None:
        """Follow a capacity. The option's score depends on it only while less than `below` is available."""
        if (watch := self._watches.get(capacity)) is None:
            self._watches[capacity] = watch = _Watch(self)
            capacity.observe(watch)
        if below > -math.inf:
            watch.add(position)
            watch.below = max(watch.below, below)

    def on_stale(self, position: i64) -> None:
        """Called when the score of an option may have changed."""
        self._mark_stale(position)

    def _mark_stale(self, position: i64) -> None:
        if not self._is_stale[position]:
            self._is_stale[position] = True
            self._stale[self._stale_count] = position
            self._stale_count += 1

    def refresh(self) -> None:
        while self._stale_count:
            self._stale_count -= 1
            position = self._stale[self._stale_count]
            self._is_stale[position] = False
            self.rescore(position)

    def rescore(self, position: i64) -> None:
        place = self._places[position]
        self.scores.set(position, 0.0 if place is None or place.available >= 1 else math.inf)

    def select(self, options: vec[Link]) -> i64:
        """The position of the option to take now, given them as they are to an entity; -1 if none will do."""
        self.refresh()
        position = self._first_open(options, self.start)
        return self._first_open(options, 0) if position < 0 and self.start else position

    def on_chosen(self, position: i64) -> None:
        if self._rotates:
            self.start = (position + 1) % len(self.options)

    def _first_open(self, options: vec[Link], start: i64) -> i64:
        position = self.scores.first(start, 0.0)
        while position >= 0 and options[position].pick() is None:
            position = self.scores.first(position + 1, 0.0)
        return position


class _Watch(Observer):
    def __init__(self, policy: Policy) -> None:
        self._policy: Final = policy
        self._latest: i64 = -1
        self._earlier = vec[i64]()
        """These two are the positions of the options that depend on it. Most have one, and so need no more memory."""
        self.below = -math.inf

    def add(self, position: i64) -> None:
        if self._latest >= 0 and self._latest != position:
            self._earlier = append(self._earlier, self._latest)
        self._latest = position

    def on_resize(self, capacity: Capacity) -> None:
        self._mark()
        self._policy.signal.allocator.offer(self._policy.signal)

    def on_change(self, capacity: Capacity, gain: float) -> None:
        available = capacity.available
        if self.below == math.inf or available < self.below or available - gain < self.below:
            self._mark()
        if gain >= 0:
            self._policy.signal.allocator.offer(self._policy.signal)

    def _mark(self) -> None:
        for position in self._earlier:
            self._policy.on_stale(position)
        if self._latest >= 0:
            self._policy.on_stale(self._latest)


class Selection(Link):
    """The option that a policy selects as the entity moves.

    The option at `fallback`, if there is one, is always open, and is not for an entity that can displace work instead.
    """

    def __init__(self, policy: Policy, options: list[Link], fallback: int = 0, priority: float = math.inf) -> None:
        super().__init__()
        self._policy: Final = policy
        self._options = vec[Link](options)
        self._fallback: i64 = fallback
        self._priority = priority
        """The priority of those who ask for it, where it has a fallback."""
        self._gates = [gate for option in options for gate in option.gates()]
        self._variants = Variants()
        self.varies = fallback > 0 or any(option.varies for option in options)
        self.common = vec[Claim](_common_to(self._gates))
        for place in {gate.place: None for gate in self._gates}:
            if place is not None:
                place.links = append(place.links, self)

    def resolve(self, entity: Entity) -> Link:
        if not self.varies:
            return self
        options = [option.resolve(entity) for option in self._options]
        priority = entity.urgency if self._fallback else math.inf
        key = (priority, *options)
        return self._variants.get(key) or self._variants.add(
            key, Selection(self._policy, options, self._fallback, priority)
        )

    def pick(self) -> Gate | None:
        position = self._select()
        return None if position < 0 else self._options[position].pick()

    def choose(self, entity: Entity) -> Gate:
        forced = self._policy.signal.allocator.forced
        if forced is None:
            self._policy.on_chosen(position := self._select())
        else:
            position = [forced in option.gates() for option in self._options].index(True)
        if (note := self._policy.notes[position]) != NO_NOTE:
            entity.note = note
        return self._options[position].choose(entity)

    def blocker(self) -> Capacity | None:
        return self.lacking() or (self._policy.signal if self._select() < 0 else None)

    def gates(self) -> list[Gate]:
        return self._gates

    def capacities(self) -> list[Capacity]:
        return [capacity for option in self._options for capacity in option.capacities()]

    def _select(self) -> i64:
        if self.lacking() is not None:
            return -1
        position = self._policy.select(self._options)
        if self._fallback and position == self._fallback and victims_for(self._gates, self._priority)[1]:
            return -1
        return position


def _common_to(gates: list[Gate]) -> list[Claim]:
    """Each capacity that every gate claims, with the least amount that any does."""
    least = {claim.capacity: claim.amount for gate in gates[:1] for claim in gate.common}
    for gate in gates:
        if least:
            least = {
                each.capacity: min(each.amount, least[each.capacity]) for each in gate.common if each.capacity in least
            }
    return [Claim(capacity, amount) for capacity, amount in least.items()]


class Delayed(Link):
    """An option that is open only to an entity that has been ready for a draw of `wait`."""

    def __init__(self, link: Link, wait: Draw, exact: bool, nowhere: Link) -> None:
        super().__init__()
        self.varies = True
        self._link = link
        self._wait = wait
        self._exact = exact
        self._nowhere = nowhere

    def resolve(self, entity: Entity) -> Link:
        calendar, alarm = entity.component.calendar, entity.overflow
        wait = entity.recall(self)
        if wait is None:
            entity.remember(self, wait := self._wait.number(entity))
        opens = calendar.after(entity.ready_at, wait, self._exact)
        has_rung = isinstance(alarm, _Opening) and alarm.rang_at == opens
        if opens < calendar.now or (opens == calendar.now and (has_rung or not wait)):
            return self._link.resolve(entity)
        if opens < math.inf and (alarm is None or not alarm.is_scheduled or opens < alarm.due):
            entity.overflow = alarm = alarm or _Opening(entity)
            calendar.cancel(alarm)
            calendar.schedule(alarm, opens, OVERFLOW, calendar.next_serial())
        return self._nowhere

    def gates(self) -> list[Gate]:
        return self._link.gates()

    def capacities(self) -> list[Capacity]:
        return self._link.capacities()


class _Opening(Event):
    def __init__(self, entity: Entity) -> None:
        super().__init__()
        self._entity = entity
        self.rang_at = math.nan

    def fire(self) -> None:
        self.rang_at = self.due
        component = self._entity.component
        component.reconsider(self._entity)
        settle_last(component.allocator, OVERFLOW)
