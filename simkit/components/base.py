"""What every component's description has."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

from simkit.blueprint import Role
from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.log import RESERVED_NAMES
from simkit.values import Kind, Schedule
from simkit.values.base import brief

if TYPE_CHECKING:
    from simkit.components.resource import Resource
    from simkit.components.running import Running
    from simkit.engine.node import Node
    from simkit.engine.run import Run

T = TypeVar("T")


class _Unset:
    def __repr__(self) -> str:
        return "UNSET"

    def __reduce__(self) -> str:
        return "UNSET"


UNSET: Any = _Unset()
"""An argument that was not given, where None means something else."""


@dataclass_transform(kw_only_default=True, frozen_default=True)
def description(cls: type[T]) -> type[T]:
    """Make a class an immutable description, whose annotated attributes are its keyword arguments."""
    return dataclass(frozen=True, eq=False, repr=False, kw_only=True)(cls)


@dataclass(frozen=True, eq=False, repr=False)
class Named:
    """A component or a resource. Its arguments are checked as it is made."""

    name: str
    origin: tuple[str, int] = field(init=False)
    """The file and line that made it."""

    def __new__(cls, *positional: Any, **named: Any) -> Any:
        known = [each.name for each in fields(cls) if each.init]
        if len(positional) > 1 or not named.keys() <= {*known}:
            unknown = "".join(f" It has no {name}=." for name in named if name not in known)
            arguments = ", ".join(f"{name}=" for name in known[1:])
            raise ModelError(f"sk.{cls.__name__} takes its name, and then by keyword: {arguments}.{unknown}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith(("simkit.", "dataclasses")):
            frame = frame.f_back
        self._set(origin=(frame.f_code.co_filename, frame.f_lineno))
        named = isinstance(self.name, str) and self.name.strip()
        unnamed = [] if named else [f'its first argument is its name. Write sk.{type(self).__name__}("Name", ...).']
        refuse(str(self), [*unnamed, *self.mistakes()])

    def mistakes(self) -> Iterator[str]:
        """What is wrong with its arguments, each with the mend."""
        yield from ()

    def places(self) -> Any:
        """Its capacity: a whole number, None or a Schedule."""
        return getattr(self, "capacity", None)

    def _set(self, **values: Any) -> None:
        self.__dict__.update(values)

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name!r}"


@dataclass(frozen=True, eq=False, repr=False)
class Component(Named):
    """A step in the flow. A new kind overrides `start`, and whichever of the rest apply to it."""

    _: KW_ONLY
    group: str | Sequence[str] | None = None

    role: ClassVar[Role] = "step"
    timed: ClassVar[bool] = False
    """Whether entities become ready some time after they enter."""
    own_group: ClassVar[bool] = False
    """Whether it is a group by itself when it is given none."""
    is_store: ClassVar[bool] = False
    """Whether it runs as a RunningStore, with `put` and `get`."""

    def start(self, run: Run, node: Node) -> Running:
        """The running component, for one run."""
        raise TypeError(f"{type(self).__name__} must define start(run, node).")

    def values(self) -> dict[str, tuple[Any, Kind]]:
        """Each value that it draws, by the name of its argument."""
        return {}

    def assigns(self) -> Mapping[str, Any]:
        """The attributes that it gives, in order."""
        return {}

    def takes(self) -> Mapping[Resource, int]:
        """The resources that an entity needs in order to enter."""
        return {}

    def resources(self) -> Mapping[Resource, int]:
        """The resources that it takes or gives back."""
        return self.takes()

    def side_links(self) -> dict[str, Component]:
        """Its ways out other than its route, by their kind."""
        return {}

    def holds_nobody(self) -> bool:
        """Whether it acts as a Path: an entity sets off only once it has its place at the far end."""
        return False

    def problems(self, clock: Clock, duration: float) -> Iterator[str]:
        """What is wrong with it in a model with this clock, other than its `values`."""
        yield from ()

    def mistakes(self) -> Iterator[str]:
        groups = () if self.group is None else self.group if isinstance(self.group, list | tuple) else (self.group,)
        if all(isinstance(each, str) and each.strip() for each in groups):
            self._set(group=self.group if isinstance(self.group, str | None) else tuple(dict.fromkeys(groups)))
        else:
            yield f"group={brief(self.group)} must be a name, or a list of names."
        if self.places() is not UNSET:
            yield from capacity_mistakes(self.places())

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups that it names, or else its own."""
        given = (self.group,) if isinstance(self.group, str) else tuple(self.group or ())
        return given or ((self.name,) if self.own_group else ())


def is_whole(value: Any, least: int = 0) -> bool:
    return is_number(value) and value >= least and value % 1 == 0


def capacities_in(capacity: Any) -> tuple[Any, ...]:
    """Each value that a capacity takes."""
    return capacity.parts() if isinstance(capacity, Schedule) else (capacity,)


def capacity_mistakes(capacity: Any) -> Iterator[str]:
    for value in capacities_in(capacity):
        if value is not None and not is_whole(value):
            yield f"a capacity of {brief(value)} must be a whole number (0 or more), None for no limit, or a Schedule."
            return


def one_of(argument: str, value: Any, *allowed: Any) -> Iterator[str]:
    if not any(value is each or (isinstance(value, str) and value == each) for each in allowed):
        yield f"{argument}={brief(value)} must be one of {', '.join(map(repr, allowed))}."


def attribute_mistakes(attributes: Any) -> Iterator[str]:
    if not isinstance(attributes, Mapping):
        yield f'attributes={brief(attributes)} must be a dict, such as {{"kind": sk.Choice({{"a": 1, "b": 3}})}}.'
        return
    for name in attributes:
        if not isinstance(name, str):
            yield f"the attribute name {brief(name)} must be text."
        elif name in RESERVED_NAMES:
            yield f"the tables have a column {name!r} of their own. Rename the attribute, say to 'own_{name}'."
