"""What SimPy's Store, Resource and Container have in common here: live lists, and the user's own requests."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import simpy

from simkit.engine.capacity import Capacity
from simkit.engine.entity import Entity
from simkit.engine.requests import Link
from simkit.engine.run import Run
from simkit.errors import RunError

_MEMBERS = ("name", "run", "env", "users", "queue", "put_queue", "get_queue")
"""These are set once, as a view is made."""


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


class EntityRequest(NamedTuple):
    """Stands for an entity in `users`, `queue` and their like. `entity` is None for a repair."""

    entity: Entity | None
    priority: float
    usage_since: float | None = None

    @property
    def item(self) -> Entity | None:
        return self.entity

    @classmethod
    def of(cls, entity: Entity, usage_since: float | None = None) -> EntityRequest:
        return cls(entity if entity.id >= 0 else None, entity.priority, usage_since)


class Pending(simpy.Event):
    """A request of the user's own code, which the kernel grants. `withdraw` is called if it is cancelled first."""

    withdraw: Callable[[], object] | None = None

    def __init__(self, resource: RunningView) -> None:
        simpy.Event.__init__(self, resource.env)
        self.resource, self.proc = resource, resource.env.active_process

    def cancel(self) -> None:
        if not self.triggered and self.withdraw is not None:
            withdraw, self.withdraw = self.withdraw, None
            withdraw()


class RunningView:
    """A part of a run as the user's code sees it."""

    def __init__(self, name: str, run: Run) -> None:
        self.name, self.run = name, run
        self.env = self._env = run.bridge.env

    def __setattr__(self, name: str, value: Any) -> None:
        """What would change nothing in the run is refused."""
        if name[0] != "_" and name != "capacity" and (name not in _MEMBERS or name in vars(self)):
            mend = "Of a running part, only capacity can be. Keep your own values in sim.state."
            raise self.error(f"{name} cannot be set. {mend}")
        super().__setattr__(name, value)

    def error(self, problem: str) -> RunError:
        return RunError(f"In {self.name!r}, at {self.run.clock.describe(self.env.now)}: {problem}")

    def waiting_for(self, capacity: Capacity, own: dict[Entity, Any]) -> list[Any]:
        """All who wait for a capacity, the best first: entities, and the user's `own` events by their askers.

        One that is behind others in line counts if every way that its route can give needs the capacity.
        """

        def needs(link: Link) -> bool:
            return any(each is capacity or capacity in each.parts() for each in link.capacities())

        ranks: dict[Entity, tuple[float, int]] = {asker: (asker.priority, asker.ready_order) for asker in own}
        for component in self.run.components:
            ranks.update({each.entity: (each.major, each.order) for each in component.claims() if needs(each.link)})
            wanted = [needs(link) for link in component.options]
            for entity in component.waiting() if any(wanted) else ():
                link = entity.request.link if entity.request else entity.decision
                if all(wanted) if link is None else needs(link):
                    ranks[entity] = entity.priority, entity.ready_order
        return [own.get(each) or EntityRequest.of(each) for each in sorted(ranks, key=ranks.__getitem__)]
