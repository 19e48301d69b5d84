"""What every running component has: `sim[name]` gives one of these."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import simpy

from simkit.components.base import is_whole
from simkit.engine.entity import Entity
from simkit.engine.events import start_resource
from simkit.engine.node import UNLIMITED, Node, Pool
from simkit.engine.places import Places
from simkit.engine.run import Run
from simkit.log import Kind as Row
from simkit.routing import Route
from simkit.values import Kind
from simkit.values.base import brief


class Limited:
    """Something with a capacity that the user's code can read and set."""

    run: Run
    name: str
    supply: Node | Pool
    fixed_because = ""
    """Why its capacity cannot be set, if it cannot."""

    @property
    def capacity(self) -> float:
        """Infinite where there is no limit. Set it to a whole number, or None."""
        return math.inf if self.supply.capacity == UNLIMITED else self.supply.capacity

    @capacity.setter
    def capacity(self, capacity: Any) -> None:
        capacity = None if capacity == math.inf else capacity
        bad = "" if capacity is None or is_whole(capacity) else "it must be a whole number (0 or more), or None."
        if why := self.fixed_because or bad:
            raise self.run.error(self.name, f"the capacity cannot be set to {brief(capacity)}: {why}")
        self.run.capacities.set(self.supply, capacity)


class Running(Limited):
    """A component in one run. It tells the hand-off what it does by setting its node's `enter`, `leave` and `line`."""

    def __init__(self, run: Run, node: Node) -> None:
        self.run, self.node, self.supply, self.name = run, node, node, node.name
        self.on_the_way: list[Node] = []
        """The Paths and their like whose entities have a place here."""
        self.places: Places | None = None

    @property
    def count(self) -> int:
        """How many are inside."""
        count = self.node.capacity - self.node.room
        for node in self.on_the_way:
            count -= node.capacity - node.room
        return count

    @property
    def is_open(self) -> bool:
        """Whether an entity could enter now."""
        return self.node.way.peek() is not None

    def bind(self, parameter: str, value: Any, kind: Kind) -> Callable[[Any], Any]:
        """A function from an entity to the next draw of a value."""
        return self.run.bind(value, self.name, parameter, kind)

    def timer(self, time: Any, finish: Callable[[Entity, float], object]) -> Callable[[Entity, float], None]:
        """A function for `node.enter` that keeps each entity for a draw of `time`, and then calls `finish`."""
        self.places = Places(self.run.agenda, finish)
        return self.places.starter(self.bind("time", time, "time"), self.run.snap_for(time))

    def connect(self, route: Route | None) -> None:
        """Called once every node has its links."""

    def drain(self, now: float) -> None:
        """Called when arrivals stop, in a run that goes on until it is empty."""

    def is_busy(self) -> bool:
        """Whether a timer of its own is yet to move somebody."""
        return self.places is not None and self.places.in_use()

    def room_for(self, entity: Entity) -> int:
        """How much of its room an entity inside takes."""
        return 1

    def waits(self) -> dict[Entity, Any]:
        """For each entity that only others can move: the way it waits for, or a list of those who must go first."""
        if line := self.node.line:
            head = line[0]
            return {**dict.fromkeys(line, [head]), head: head.target.way}  # noqa: RUF024 (the list is only read)
        return {entity: entity.target.way for entity in self.run.waiting_in(self.node)}

    def __repr__(self) -> str:
        return f"<{self.name}: {self.count} inside>"


class RunningStore(Running, simpy.Store):
    """A running component that the user's own SimPy code can put entities into, and get them from."""

    def __init__(self, run: Run, node: Node) -> None:
        Running.__init__(self, run, node)
        start_resource(self, run.env)

    @property
    def items(self) -> LiveList:  # type: ignore[override]
        """Those inside, as a list that stays up to date: the ready ones in leaving order, and then the rest."""
        return LiveList(self.inside, lambda: self.count)

    def inside(self) -> list[Entity]:
        working = self.places.items() if self.places else []
        return [*self.run.waiting_in(self.node), *sorted(working, key=lambda entity: entity.id)]

    def put(self, item: Any) -> Any:  # type: ignore[override]
        """An event for when the entity has its place. It waits for room as any other does."""
        return self.run.outside.put(self, self.node, item)

    def get(self) -> Any:
        """An event whose value is the next entity ready to leave. The component's route must be None."""
        return self.run.outside.get(self, self.node)

    def _trigger_put(self, get_event: Any) -> None:
        """The hand-off triggers these."""

    _trigger_get = _trigger_put  # type: ignore[assignment]


class LiveList(Sequence[Any]):
    """A read-only list that is worked out each time it is looked at."""

    def __init__(self, items: Callable[[], list[Any]], count: Callable[[], int] | None = None) -> None:
        self._items, self._count = items, count

    def __len__(self) -> int:
        return self._count() if self._count else len(self._items())

    def __getitem__(self, position: Any) -> Any:
        return self._items()[position]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._items() == list(other)

    def __repr__(self) -> str:
        return repr(self._items())


class SingleFile:
    """Lets entities leave a timed node only in the order in which they entered."""

    def __init__(self, run: Run, node: Node) -> None:
        self._handoff, self._recorder = run.handoff, run.recorder
        self._coming: deque[Entity] = deque()
        self.done: dict[Entity, int] = {}
        """Those who have finished behind someone who has not, with their place in the order of readiness."""
        node.line = deque()

    def admitting(self, enter: Callable[[Entity, float], Any]) -> Callable[[Entity, float], None]:
        def admit(entity: Entity, now: float) -> None:
            self._coming.append(entity)
            enter(entity, now)

        return admit

    def finish(self, entity: Entity, now: float) -> None:
        coming, handoff = self._coming, self._handoff
        if coming[0] is entity and not self.done:
            handoff.flow(coming.popleft(), now)
            return
        self._recorder.write(now, entity.key, Row.READY, entity.node.index)
        self.done[entity], entity.since = next(handoff.order), now
        while coming and coming[0] in self.done:
            first = coming.popleft()
            handoff.wait(first, now, order=self.done.pop(first))
        handoff.settle(now)

    def waits(self) -> dict[Entity, Any]:
        return {entity: [self._coming[0]] for entity in self.done}
