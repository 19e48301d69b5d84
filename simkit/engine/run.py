"""What the running components of one run share."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Final

from mypy_extensions import i64

from simkit.engine.allocator import Allocator
from simkit.engine.binding import Binder
from simkit.engine.calendar import Calendar
from simkit.engine.capacity import SEIZED, Capacity, give_back
from simkit.engine.component import Running
from simkit.engine.draws import Draw, Site, ToLink
from simkit.engine.entity import Entity
from simkit.engine.recorder import USE, Recorder
from simkit.engine.requests import Link
from simkit.engine.shifts import Shifts


class Run:
    """The kernel's parts, the running components and resources by name, and the count of entities.

    `bridge` is the run's tie to SimPy, and `sim` what the user's functions are given.
    """

    def __init__(self, blueprint: Any, calendar: Calendar, bridge: Any, streams: Any, sim: Any) -> None:
        self.clock: Any = blueprint.clock
        self.duration = float(blueprint.duration)
        self.bridge = bridge
        self.streams = streams
        self.sim = sim
        self.calendar: Final = calendar
        self.recorder: Final = Recorder()
        self.allocator: Final = Allocator(calendar, self.recorder)
        self.shifts = Shifts(self.allocator, self.clock)
        self.nowhere: Link = _Nowhere(Capacity("nothing", self.allocator, 0.0))
        """The link that is never open."""
        self.components: list[Running] = []
        """In the order of the blueprint's parts. The last stands for the user's own code."""
        self.supplies: dict[object, Capacity] = {}
        """What needs can name, by its description: the Resources, Stocks and Queues of parts."""
        self.diversions: dict[Running, object] = {}
        """The `when_closed` of each Queue that has one."""
        self.created: i64 = 0
        self.present: i64 = 0
        self.wrapping_up: i64 = 0
        """How many places are still at work for an entity that is done."""
        self.draining = False
        self._routes: dict[Link, Draw] = {}
        self._indexes: dict[str, int] = {part.name: index for index, part in enumerate(blueprint.parts)}

    def index_of(self, name: str) -> int:
        """The position of a component in the blueprint. Any other name stands for the user's own code."""
        return self._indexes.get(name, len(self._indexes))

    def component(self, name: str) -> Running:
        """The running component of that name."""
        return self.components[self._indexes[name]]

    def consumers_of(self, queue: Running) -> list[Running]:
        """The components that take parts from a Queue."""
        parts = self.supplies.get(queue.description)
        if parts is None:
            return []
        return [each for each in self.components if each.needs is not None and parts in each.needs.capacities]

    def site(self, component: str, parameter: str) -> Site:
        return Site(self.calendar, self.clock, component, parameter)

    def binder(self, component: str, parameter: str, kind: str, leaf: Callable[[Any], Draw] | None = None) -> Binder:
        return Binder(self.site(component, parameter), self.streams, self.sim, kind, leaf)

    def bind(self, value: Any, component: str, parameter: str, kind: str) -> Draw:
        return self.binder(component, parameter, kind).bind(value)

    def route_to(self, link: Link) -> Draw:
        """The route that always gives a link. All components with that route share it."""
        if link not in self._routes:
            self._routes[link] = ToLink(link)
        return self._routes[link]

    def new_process(self, routine: object, name: str) -> object:
        """The `simpy.Process` of a generator that the calendar resumes."""
        return self.bridge.new_process(routine, name)

    def has_user_code(self) -> bool:
        """Whether any SimPy code of the user's own is still to run."""
        return self.calendar.next_user_event() < math.inf

    def nobody(self, priority: float) -> Entity:
        """A stand-in that asks for something in the name of no entity."""
        asker = Entity(self.recorder.nobody(), self.calendar.now, self.components[-1])
        asker.urgency = priority
        return asker

    def retire(self, entity: Entity) -> None:
        """Count an entity out of the model. It gives back what it holds."""
        if entity.family is not None:
            problem = "it leaves the model as one of a Fork's copies, before their Join. Lead it to the Join."
            raise entity.component.error("route", entity, problem)
        give_back(entity, SEIZED)
        if entity.batched is None:
            self.present -= self.recorder.size(entity.key)
        else:
            for member in entity.batched:
                self.retire(member)

    def use(self, entity: Entity, user: i64) -> None:
        """Retire an entity as a part that the component of that index has used up."""
        self.recorder.write(self.calendar.now, entity.key, USE, user)
        self.retire(entity)


class _Nowhere(Link):
    def __init__(self, nothing: Capacity) -> None:
        super().__init__()
        self._nothing = nothing

    def blocker(self) -> Capacity | None:
        return self._nothing
