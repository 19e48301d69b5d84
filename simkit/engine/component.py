"""What every running component is."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final, cast, final

from mypy_extensions import i64, mypyc_attr

from simkit.engine.activity import Activity
from simkit.engine.capacity import Capacity
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.heap import Stack
from simkit.engine.recorder import ENTER, READY, Recorder
from simkit.engine.requests import Gate, Link, Request
from simkit.engine.waiting import WayOut
from simkit.errors import RunError
from simkit.values import is_continuous

if TYPE_CHECKING:
    from simkit.engine.needs import Needs
    from simkit.engine.run import Run


class Wait:
    """What some entities wait for. It ends once any of `gates` opens, or anyone comes to one of `components`.

    With neither, it ends once all of `entities` have moved.
    """

    def __init__(
        self,
        gates: list[Gate] | None = None,
        entities: list[Entity] | None = None,
        components: list[Running] | None = None,
    ) -> None:
        self.gates = gates or []
        self.entities = entities or []
        self.components = components or []


@mypyc_attr(allow_interpreted_subclasses=True)
class Running(WayOut):
    """A component in one run. A subclass overrides the `on_` methods, and acts through the verbs."""

    def __init__(self, description: Any, run: Run, places: Capacity | None = None) -> None:
        super().__init__(run.allocator, run.route_to(run.nowhere))
        self.description = description
        self.run: Final = run
        self.recorder: Final[Recorder] = run.recorder
        self.name: str = description.name
        self.index: i64 = run.index_of(self.name)
        self.timed: bool = description.timed
        self.exact = True
        """Whether its times are rounded to the clock's grid."""
        self.places: Final = places or Capacity(self.name, self.allocator)
        self.occupants: Final = Stack()
        self.needs: Needs | None = None
        """What an entity must have in order to enter, beside a place."""
        self.fetches = False
        self.idle: Final = Stack()

        # These are set as the run is wired.
        self.entrance: Link = run.nowhere
        self.options: list[Link] = []
        """Every link that its route can give."""
        self.onward: Running | None = None
        """Where it holds nobody: the next component, in which its entities already have their place."""
        self.senders: list[Running] = []

    # What users' functions read.

    @property
    def count(self) -> int:
        """How many are inside."""
        return self.occupants.size

    @property
    def inside(self) -> list[Entity]:
        """Everyone in it, in no order."""
        return cast(list[Entity], self.occupants.members())

    @property
    def is_open(self) -> bool:
        """Whether an entity could enter now."""
        return any(gate.pick() is not None for gate in self.entrance.gates())

    @property
    def capacity(self) -> Any:
        """The present capacity, which is infinite where there is no limit. Set it to a whole number, or None."""
        return self.places.total if self.places.total == math.inf else int(self.places.total)

    @capacity.setter
    def capacity(self, capacity: Any) -> None:
        self.run.shifts.set_by_code(self.places, capacity)

    # What a subclass overrides.

    def on_start(self) -> None:
        """Called once, when every component has its links."""

    def on_enter(self, entity: Entity) -> None:
        """Called as an entity has entered. Unless it is overridden, the entity is ready to leave at once."""
        self.allocator.add_ready(entity)

    def on_time_up(self, entity: Entity) -> None:
        """Called when the time that `hold` was given has passed. Unless it is overridden, the entity is then ready."""
        self.allocator.add_ready(entity)

    def on_wait(self, entity: Entity) -> None:
        """Log that a timed stay is over, when its entity cannot leave at once."""
        if self.timed and not entity.is_logged_ready:
            entity.is_logged_ready = True
            self.recorder.write(self.calendar.now, entity.key, READY, self.index)

    def on_grant(self, entity: Entity) -> None:
        """Called when an entity has been granted its way out, before it takes anything."""

    def on_leave(self, entity: Entity) -> None:
        """Called just before an entity leaves."""

    def on_drain(self) -> None:
        """Called when arrivals stop, in a run that goes on until it is empty."""

    def waits(self) -> dict[Entity, Wait]:
        """What each entity waits for that only others can move. Whoever is left out is taken to move in time."""
        waits: dict[Entity, Wait] = {}
        shared: dict[object, Wait] = {}
        for entity in self.inside:
            if entity.request is not None:
                link = entity.request.link if entity.overflow is None or entity.decision is None else entity.decision
                waits[entity] = shared.get(link) or shared.setdefault(link, Wait(link.gates()))
            elif entity.is_waiting and entity.line is not None and (first := entity.line.first) is not None:
                waits[entity] = shared.get(first) or shared.setdefault(first, Wait(entities=[first]))
        return waits

    # The verbs.

    def bind(self, parameter: str, value: Any, kind: Any) -> Draw:
        """Make a function from an entity to the next draw of a value, which has a random stream of its own."""
        return self.run.bind(value, self.name, parameter, kind)

    def hold(self, entity: Entity, time: float) -> None:
        """Keep an entity for a time, and then call `on_time_up`."""
        if not 0 <= time < math.inf:
            raise self.error("hold", entity, f"it is to be held for {time}. Give a finite time, 0 or more.")
        self.calendar.catch_up()
        activity = self.idle_activity()
        activity.begin(entity)
        activity.left = time
        activity.resume()

    def ready(self, entity: Entity) -> None:
        """Let an entity that is inside follow its route, or wait for it."""
        self.calendar.catch_up()
        self.call_off(entity)
        self.allocator.add_ready(entity)
        self.allocator.settle()

    def redirect(self, entity: Entity, target: Running) -> None:
        """Let an entity that is inside go to another component than its route would give, or wait for that."""
        entity.take_back_step()
        self.promote(self.stop_waiting(entity))
        entity.decision = target.entrance
        self.ready(entity)

    def spawn(self, attributes: dict[str, Any]) -> Entity:
        """Create an entity here, whether or not there is room. It stays until `ready` or `hold` is called for it."""
        self.calendar.catch_up()
        entity = Entity(0, self.calendar.now, self)
        entity.given.update(attributes)
        self.places.take(1.0)
        self.create(entity)
        return entity

    def consume(self, entity: Entity, by: Running | None = None) -> None:
        """End an entity that is inside, as a part that this component or the one named has used up."""
        self.calendar.catch_up()
        self.call_off(entity)
        line = self.stop_waiting(entity)
        self.on_leave(entity)
        self.run.use(entity, (by or self).index)
        self.unseat(entity)
        self.places.give(1.0)
        self.promote(line)

    def error(self, parameter: str, entity: Entity | None, problem: str) -> RunError:
        """The error for a problem now, which names the component, the parameter, the entity and the time."""
        return self.run.site(self.name, parameter).error(entity, problem)

    # What the kernel calls.

    @final
    def create(self, entity: Entity) -> None:
        """Give an entity its number, and log that it begins here with the attributes that it has."""
        run = self.run
        entity.key, entity.created_at, entity.exists = run.created, self.calendar.now, True
        run.created += 1
        run.present += 1
        self.recorder.write(entity.created_at, entity.key, ENTER, self.index)
        self.seat(entity)
        if entity.given:
            for name, value in entity.given.items():
                self.recorder.write_attribute(self.recorder.column(name), entity.key, value)

    def start_with(self, entity: Entity, time_left: float) -> None:
        """Called instead of `on_enter` for an entity of the starting state."""
        self.hold(entity, time_left)

    def fetch(self, entity: Entity) -> None:
        """Called instead of moving an entity here, if it `fetches`. It has the allocator `move` the entity later."""

    def assign_ahead(self, entity: Entity) -> None:
        """Give an entity, for now, the attributes that it would get here, since what it needs further on may vary."""

    def may_bring_more(self) -> bool:
        """Whether new entities may yet come from it."""
        return False

    def claims(self) -> list[Request]:
        """The requests that wait here for something other than a move."""
        return []

    def room_of(self, entity: Entity) -> float:
        """How many of its places an entity inside takes."""
        return 1.0

    @final
    def seat(self, entity: Entity) -> None:
        entity.component = self
        entity.is_logged_ready = False
        entity.seat = self.occupants.size
        self.occupants.push(entity)

    @final
    def unseat(self, entity: Entity) -> None:
        last = cast(Entity, self.occupants.pop())
        if last is not entity:
            self.occupants.put(entity.seat, last)
            last.seat = entity.seat
        entity.seat = -1

    def on_prepare(self) -> None:
        """Called once every component has been made and given its capacity, before any has its links."""

    def far_end(self) -> Running:
        """The component whose place an entity takes as it enters this one."""
        component = self
        while component.onward is not None:
            component = component.onward
        return component

    def set_route(self, router: Any, rule: Any) -> None:
        self.route = router.bind(rule, "route")

    def set_side_route(self, kind: str, router: Any, rule: Any) -> None:
        """Called with each way out that its description has beside its route."""

    def send_aside(self, entity: Entity, link: Link, note: i64) -> None:
        """Move a waiting entity by an open link other than its route, with a row of the kind `note` to say why."""
        entity.take_back_step()
        entity.note = note
        self.allocator.send(entity, self.allocator.reserve(entity, link))

    def waiting(self) -> list[Entity]:
        """Those who are ready to leave, the first to go first."""
        if self.line is not None:
            return [entity for entity in self.line.entities() if entity.is_waiting]
        waiting = [entity for entity in self.inside if entity.is_waiting]
        return sorted(waiting, key=lambda entity: (entity.urgency, entity.ready_order))

    def in_turn(self) -> list[Entity]:
        """Those who are `waiting`, in the order in which to take them now. This may ask the user's function."""
        return self.waiting()

    def bind_time(self, parameter: str, value: Any) -> Draw:
        """Bind the one value that all its times come from. They need no rounding if no two of them can tie."""
        self.exact = not is_continuous(value)
        return self.bind(parameter, value, "time")

    def idle_activity(self) -> Activity:
        return cast(Activity, self.idle.pop()) if self.idle.size else Activity(self)

    def call_off(self, entity: Entity) -> None:
        """End an entity's `hold`, if it has one, without calling `on_time_up`."""
        if (activity := entity.activity) is not None:
            activity.suspend()
            activity.end()
            self.idle.push(activity)

    def __repr__(self) -> str:
        return f"<{self.name}: {self.count} inside>"
