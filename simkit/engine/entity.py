"""The things that flow through a model."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from simkit.engine.events import Alarm
    from simkit.engine.node import Link, Node, Pool


class Entity:
    """One thing in a run: `entity["residency"]`, `entity.id`, `entity.created`. Also a batch, or a Fork's copy."""

    __slots__ = (
        "alarm",
        "created",
        "decision",
        "entry",
        "extras",
        "given",
        "key",
        "node",
        "order",
        "priority",
        "since",
        "target",
        "ticket",
    )

    key: int
    """Its number in the log: negative for a batch or a copy."""
    created: float
    node: Node
    given: dict[str, Any]
    """Its attributes. A change here is not logged."""
    priority: float
    ticket: tuple[Any, ...] | None
    extras: Extras | None

    # Set when it has to wait.
    order: int
    """Rises with the time at which entities became ready."""
    since: float
    decision: Link | None
    """Where its route sent it. It stands while the entity is blocked."""
    target: Any
    """The link that it waits for; once granted, the node that it moves to. In the user's code: who took it."""
    entry: tuple[Any, ...] | None
    """In a ranked line: its place in that."""
    alarm: Alarm | None
    """In a Queue with patience: when that runs out."""

    @property
    def id(self) -> int:
        """0, 1, ... in order of creation. A batch goes by its first member's, and a copy by its original's."""
        return self.key if self.key >= 0 else self.node.recorder.tokens.number(self.key)

    @property
    def attributes(self) -> dict[str, Any]:
        """All of them. Setting one here is the same as `entity[name] = value`."""
        return _Attributes(self)

    @property
    def members(self) -> list[Entity]:
        """Those in a batch; empty for any other entity."""
        return self.extras.members if self.extras else []

    @property
    def held(self) -> dict[Pool, int]:
        """The units of each resource that it has seized, with those of its members."""
        units = dict(self.extras.held) if self.extras else {}
        for member in self.members:
            for pool, count in member.held.items():
                units[pool] = units.get(pool, 0) + count
        return units

    def more(self) -> Extras:
        if self.extras is None:
            self.extras = Extras()
        return self.extras

    def get(self, name: str, default: Any = None) -> Any:
        """The attribute's value, or `default` if it has none."""
        return self.given.get(name, default)

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def __getitem__(self, name: str) -> Any:
        return self.given[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.node.recorder.attribute(self.key, name, value)
        self.given[name] = value
        if self.extras:
            self._pass_on(name, value)

    def _pass_on(self, name: str, value: Any) -> None:
        for member in self.members:
            member.given[name] = value
            member._pass_on(name, value)

    def __repr__(self) -> str:
        return f"<{f'Batch of {len(self.members)} led by' if self.members else 'Entity'} {self.id} {self.given}>"


class _Attributes(dict[str, Any]):
    """A copy of an entity's attributes that passes on what is set in it."""

    def __init__(self, entity: Entity) -> None:
        super().__init__(entity.given)
        self._entity = entity

    def __setitem__(self, name: str, value: Any) -> None:
        self._entity[name] = value
        super().__setitem__(name, value)

    def __ior__(self, others: Any) -> Any:  # type: ignore[misc]
        self.update(others)
        return self

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)

    def _refuse(self, *arguments: Any) -> Any:
        raise TypeError('An attribute cannot be removed. Write entity["name"] = None instead.')

    update: Any = MutableMapping.update
    setdefault: Any = MutableMapping.setdefault
    __delitem__ = pop = popitem = clear = _refuse


def new_entity(key: int, created: float, node: Node) -> Entity:
    """A function, since an `__init__` takes half as long again."""
    entity = Entity()
    entity.key = key
    entity.created = created
    entity.node = node
    entity.given = {}
    entity.priority = 0
    entity.ticket = entity.extras = None
    return entity


class Extras:
    """What few entities have, kept apart so that the rest are quick to make."""

    __slots__ = ("family", "held", "latest_step", "members", "steps")

    def __init__(self) -> None:
        self.held: dict[Pool, int] = {}
        self.members: list[Entity] = []
        self.steps: dict[object, int] = {}
        """How far it has come in each Itinerary."""
        self.latest_step: tuple[object, Node] | None = None
        self.family: Any = None
        """The copies that its next Join waits for."""

    def hold(self, units: dict[Pool, int]) -> None:
        for pool, count in units.items():
            self.held[pool] = self.held.get(pool, 0) + count
