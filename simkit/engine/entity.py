"""The things that flow through a model."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, Final

from mypy_extensions import i64, mypyc_attr

from simkit.engine.attributes import Attributes
from simkit.engine.heap import Ranked

if TYPE_CHECKING:
    from simkit.engine.activity import Activity
    from simkit.engine.calendar import Event
    from simkit.engine.capacity import Hold
    from simkit.engine.component import Running
    from simkit.engine.lines import Line
    from simkit.engine.requests import Link, Request

NO_NOTE: Final = -1


@mypyc_attr(free_list_len=1)
class Entity(Ranked):
    """One thing in a run, such as a customer or a part. A batch is one too, and so is a Fork's copy.

    Users' functions have `entity["kind"]`, `get`, `attributes`, `id`, `created`, `priority` and `members`. The rest is
    the kernel's. Its rank as a `Ranked` is its place in a line.
    """

    def __init__(self, key: i64, created: float, component: Running) -> None:
        super().__init__()
        self.key = key
        """What the log calls it."""
        self.created_at = created
        self.given: dict[str, Any] = {}
        """Its attributes. A change here is not logged."""
        self.exists = True
        """False for an entity that is yet to be created, of which the log knows nothing."""
        self.urgency = 0.0
        """Its priority, which only a Queue sets."""
        self.component = component
        self.seat: i64 = -1
        """Its index in its component's `occupants`."""
        self.activity: Activity | None = None
        self.holds: list[Hold] | None = None
        """The units of Resources that it has."""
        self.units_come = 0.0
        """When the last of the units that travel to it arrives."""
        self.drawn: dict[object, Any] | None = None
        """What has been drawn for its next move, under whatever drew it."""
        self.batched: list[Entity] | None = None
        self.itinerary_steps: dict[object, int] | None = None
        """How far it has come in each Itinerary."""
        self.family: object = None
        """The copies that its next Join waits for."""

        # These describe its wait to leave its component.
        self.is_waiting = False
        self.is_logged_ready = False
        self.ready_at = created
        self.ready_order: i64 = 0
        self.since = created
        """When it began its present wait: as it became ready, or came to the front of its line."""
        self.line: Line | None = None
        self.ahead: Entity | None = None
        self.behind: Entity | None = None
        self.decision: Link | None = None
        """Where its route sent it. That stands while it is blocked."""
        self.latest_itinerary: object = None
        """The Itinerary of which that decision is a step, if any."""
        self.request: Request | None = None
        self.deadline = math.inf
        """When its patience runs out."""
        self.patience: Event | None = None
        self.overflow: Event | None = None
        """The event at which the next `After` option opens to it."""
        self.note: i64 = NO_NOTE
        """The kind of row that says how it leaves, if that is not simply by its route."""

    @property
    def id(self) -> int:
        """0, 1, ... in order of creation. A batch goes by its first member's, and a copy by its original's."""
        return self.component.recorder.number(self.key)

    @property
    def created(self) -> float:
        """When it arrived. For an entity of the starting state, that may be before time 0."""
        return self.created_at

    @created.setter
    def created(self, created: float) -> None:
        raise AttributeError(
            'entity.created cannot be set. For time already spent, use sk.Initial(..., attributes={"elapsed": ...}).'
        )

    @property
    def priority(self) -> float:
        """The number that the last Queue with a `priority` gave it, or 0."""
        return self.urgency

    @priority.setter
    def priority(self, priority: float) -> None:
        raise AttributeError(
            'entity.priority cannot be set. Set an attribute, such as entity["rank"] = 0, and give the next Queue '
            'priority=sk.Attribute("rank").'
        )

    @property
    def attributes(self) -> dict[str, Any]:
        """All of them. Setting one here is the same as `entity[name] = value`."""
        return Attributes(self)

    @property
    def members(self) -> list[Entity]:
        """Those in a batch; empty for any other entity."""
        return [] if self.batched is None else self.batched

    def get(self, name: Any, default: Any = None) -> Any:
        """The attribute's value, or `default` if it has none."""
        return self.given.get(name, default)

    def __contains__(self, name: str) -> bool:
        # With a wider type than str, mypyc 2.5 compiles `entity in anything` to a call of this, the wrong way round.
        return name in self.given

    def __getitem__(self, name: Any) -> Any:
        return self.given[name]

    def __setitem__(self, name: Any, value: Any) -> None:
        recorder = self.component.recorder
        column = recorder.column(name)
        if self.exists:
            recorder.write_attribute(column, self.key, value)
        self.give(name, value)

    def give(self, name: str, value: object) -> None:
        """Set an attribute, of its members too, without logging it."""
        self.given[name] = value
        if self.batched is not None:
            for member in self.batched:
                member.give(name, value)

    def take_back_step(self) -> None:
        """Undo the step of an Itinerary that it was waiting to take, as it leaves by another way."""
        if self.latest_itinerary is not None and self.itinerary_steps is not None:
            self.itinerary_steps[self.latest_itinerary] -= 1
            self.latest_itinerary = None

    def recall(self, drawer: object) -> Any:
        """What `remember` was given for this drawer since its last move, or None."""
        return None if self.drawn is None else self.drawn.get(drawer)

    def remember(self, drawer: object, drawn: object) -> None:
        if self.drawn is None:
            self.drawn = {}
        self.drawn[drawer] = drawn

    def hold(self, hold: Hold) -> None:
        if self.holds is None:
            self.holds = []
        self.holds.append(hold)

    def all_holds(self) -> list[Hold]:
        """The units that it and its members have."""
        return [*(self.holds or []), *[hold for member in self.members for hold in member.all_holds()]]

    def stand_in(self) -> Entity:
        """A likeness of it under the same key, for work that goes on in its name after it has left."""
        likeness = Entity(self.key, self.created_at, self.component)
        likeness.given, likeness.urgency = self.given.copy(), self.urgency
        return likeness

    def __repr__(self) -> str:
        kind = f"Batch of {len(self.members)} led by" if self.members else "Entity"
        return f"<{kind} {self.id} {self.given}>"
