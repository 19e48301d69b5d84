"""What every component's description has."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, KeysView, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, dataclass_transform

from simkit.blueprint import LinkKind, Regrouping, Role
from simkit.clock import Clock
from simkit.clock.notation import is_number
from simkit.errors import ModelError, refuse
from simkit.log import RESERVED_NAMES
from simkit.routing import RoundRobin, Route
from simkit.values import Schedule, ValueKind
from simkit.values.base import brief
from simkit.values.reading import Reader

if TYPE_CHECKING:
    from simkit.components.resource import Resource
    from simkit.engine.component import Running
    from simkit.engine.run import Run

T = TypeVar("T")
MAPPINGS = (dict, Mapping)
"""For isinstance, which is slow to see that a dict is a Mapping."""
_NO_SUPPLIES: tuple[Mapping[Any, Any], Mapping[Any, Any]] = {}, {}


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


class Checked:
    """A frozen dataclass whose arguments are checked, and put in their normal form, as it is made."""

    def __post_init__(self) -> None:
        self._refuse(type(self).__name__, [])

    def mistakes(self) -> Iterable[str]:
        """What is wrong with its arguments, each with the mend. It may also raise ModelError."""
        return ()

    def _refuse(self, subject: object, mistakes: list[str]) -> None:
        try:
            mistakes.extend(self.mistakes())
        except ModelError as error:
            mistakes.append(str(error))
        if mistakes:
            refuse(str(subject), list(dict.fromkeys(mistakes)))

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True, eq=False, repr=False)
class Named(Checked):
    """A component, a Resource or a Stock."""

    name: str
    written_at: tuple[str, int] = field(init=False)
    """The file and line that made it."""

    without_entity: ClassVar[tuple[str, ...]] = ()
    """How the names begin of those of its `values` that are drawn for no entity."""

    def __new__(cls: Any, *positional: Any, **named: Any) -> Any:
        known, by_position = _arguments_of(cls)
        if len(positional) > by_position or not named.keys() <= known:
            unknown = "".join(f" It has no {name}=." for name in named if name not in known)
            arguments = ", ".join(f"{name}=" for name in list(known)[1:])
            raise ModelError(f"sk.{cls.__name__} takes its name, and then by keyword: {arguments}.{unknown}")
        return object.__new__(cls)

    def __post_init__(self) -> None:
        frame: Any = sys._getframe(2)
        while frame.f_globals.get("__name__", "").startswith(("simkit.", "dataclasses")) and frame.f_back:
            frame = frame.f_back
        object.__setattr__(self, "written_at", (frame.f_code.co_filename, frame.f_lineno))
        unnamed = 'its first argument is its name. Write sk.{}("Name", ...).'
        self._refuse(self, [] if is_name(self.name) else [unnamed.format(type(self).__name__)])

    def places(self) -> Any:
        """Its capacity: a whole number, None or a Schedule."""
        return getattr(self, "capacity", None)

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
        """Each value that it draws, by the name of its argument."""
        return {}

    def problems(self, clock: Clock, duration: float) -> Iterable[str]:
        """What is wrong with it in a model with this clock, other than its `values`."""
        return ()

    def __repr__(self) -> str:
        return f"{type(self).__name__} {self.name!r}"


@lru_cache(maxsize=256)
def _arguments_of(cls: Any) -> tuple[KeysView[str], int]:
    """The names of a class's arguments, and how many of them may be given by position."""
    arguments = [each for each in fields(cls) if each.init]
    return dict.fromkeys(each.name for each in arguments).keys(), sum(not each.kw_only for each in arguments)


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
    """Whether it runs as a SimPy Store, with `put` and `get`."""
    is_queue: ClassVar[bool] = False
    """Whether it is a waiting line, in the tables and for service levels."""
    has_slots: ClassVar[bool] = False
    """Whether entities park in its numbered slots, and are not worked on."""
    seizes: ClassVar[bool] = False
    """Whether entities keep what it `takes` after they have left it."""
    releases: ClassVar[bool] = False
    """Whether it gives its `resources` back."""
    regroups: ClassVar[Regrouping | None] = None
    predictable: ClassVar[bool] = False
    """Whether it does nothing that it does not declare: each entity leaves once, with only what it `assigns` changed.

    Otherwise the checks stop following entities there, and the offered load after it is "cannot tell".
    """

    def start(self, run: Run) -> Running:
        """The running component, for one run."""
        raise TypeError(f"{type(self).__name__} must define start(run).")

    def assigns(self) -> Mapping[str, Any]:
        """The attributes that it gives, in order."""
        return {}

    def takes(self) -> Mapping[Resource, int]:
        """The resources that every entity needs in order to enter."""
        return {}

    def may_ask_more(self) -> bool:
        """Whether an entity may need more in order to enter than a place and what it `takes`."""
        return False

    def resources(self) -> Mapping[Resource, int]:
        """The resources that it takes or gives back for every entity."""
        return self.takes()

    def requests(self) -> list[tuple[str, Any]]:
        """All that it may ask of Resources or give back, in the normal form of `needs`, each after what it is for."""
        return []

    def supplies(self) -> tuple[Mapping[Any, Any], Mapping[Any, Any]]:
        """What it consumes and what it produces: an amount for each Queue or Stock."""
        return _NO_SUPPLIES

    def starts_with(self) -> Any:
        """Its Initial, or None."""
        return None

    def way_out(self, written: Any) -> Any:
        """The routing rule that is meant by what was connected after it."""
        if isinstance(written, (list, tuple)):
            return written[0] if len(written) == 1 else RoundRobin(*written)
        return written

    def drawing(self) -> dict[str, Any]:
        """The fields of its Part that say how to draw it."""
        return {}

    def side_routes(self) -> dict[LinkKind, Route]:
        """Its ways out other than its route, by their kind."""
        return {}

    def runs_own_code(self) -> bool:
        """Whether the user's code has its entities in hand, and so may set attributes or request Resources."""
        return not self.predictable

    def waits_while_holding(self) -> bool:
        """Whether it can be part of a deadlock in a model that has no loop."""
        return self.seizes or self.regroups == "join" or self.runs_own_code()

    def is_single_file(self) -> bool:
        """Whether it is a line whose first entity holds up the rest."""
        return False

    def is_lost(self) -> bool | None:
        """Whether those who leave the model here were not served, if the modeller has said."""
        return None

    def mean_stay(self, reader: Reader) -> float:
        """For the offered load, the mean time of its work or journey."""
        own_time = self.role in ("work", "travel")
        return reader.guess(f"the time of {self.name!r} is up to its own code") if own_time else 0.0

    def mean_copies(self, reader: Reader) -> float:
        """For the offered load, how many go each of its ways for one that enters."""
        return 1.0 if self.predictable else reader.guess(f"how many leave {self.name!r} is up to its own code")

    def mean_upkeep(self, stay: float, reader: Reader) -> tuple[float, float]:
        """For the offered load, how much longer than that stay an entity costs its place, and what it `takes`."""
        return 0.0, 0.0

    def link_problems(self, route: Route | None, senders: list[Component]) -> Iterable[str]:
        """What is wrong with its way out, or with the components that lead to it."""
        return ()

    def holds_nobody(self) -> bool:
        """Whether it acts as a Path: an entity sets off only once it has its place at the far end."""
        return False

    def mistakes(self) -> Iterable[str]:
        capacity, group = self.places(), self.group
        mistakes = [] if capacity is None or capacity is UNSET else list(capacity_mistakes(capacity))
        if group is None or is_name(group):
            return mistakes
        if isinstance(group, (list, tuple)) and all(map(is_name, group)):
            self._set(group=tuple(dict.fromkeys(group)))
            return mistakes
        return [f"group={brief(group)} must be a name, or a list of names.", *mistakes]

    @property
    def groups(self) -> tuple[str, ...]:
        """The groups that it names, or else its own."""
        if group := self.group:
            return (group,) if isinstance(group, str) else tuple(group)
        return (self.name,) if self.own_group else ()


def is_name(name: Any) -> bool:
    return isinstance(name, str) and bool(name.strip())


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


def one_of(argument: str, value: Any, *allowed: Any) -> list[str]:
    for each in allowed:
        if value is each or (isinstance(value, str) and value == each):
            return []
    return [f"{argument}={brief(value)} must be one of {', '.join(map(repr, allowed))}."]


def attribute_mistakes(attributes: Any) -> Iterator[str]:
    if not isinstance(attributes, MAPPINGS):
        yield f'attributes={brief(attributes)} must be a dict, such as {{"kind": sk.Choice({{"a": 1, "b": 3}})}}.'
        return
    for name in attributes:
        if not isinstance(name, str):
            yield f"the attribute name {brief(name)} must be text."
        elif name in RESERVED_NAMES:
            yield f"the tables have a column {name!r} of their own. Rename the attribute, say to 'own_{name}'."
