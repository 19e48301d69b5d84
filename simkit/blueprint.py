"""A model as plain data: all that tables, plots and saved results know of it."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any, Literal

from simkit.clock import Clock

Role = Literal["source", "wait", "work", "travel", "step", "exit"]
"""What a stay in a component means.

source: waiting to get in (Arrivals). wait: queueing (Queue, Batch, Join). work: being served or parked (Process, Bag).
travel: a journey (Path). step: passing through (Entry, Assign, Seize, Release, Unbatch, Fork). exit: the end.
"""

Regrouping = Literal["batch", "unbatch", "fork", "join"]
"""How a component changes the number of things that travel: it gathers or frees members, or makes or merges copies."""

LinkKind = Literal["route", "renege", "closed", "overflow", "switch", "consume", "produce"]
"""Why a link is there.

route: the component's way out. renege, closed: a Queue's `renege_to` and `when_closed`. overflow: an `After` option.
switch: from a lane to the next listed; entities may change between any two lanes that a chain of these joins.
consume: from a Queue of parts to the Process that uses them. produce: from a Process to the Queue that it fills.
"""


# Parts and links never change once they are in a Blueprint. Frozen, they would be several times slower to create.
@dataclass(unsafe_hash=True)
class Part:
    """One component."""

    name: str
    kind: str
    """The name of its class, to be shown. What it does is told by its role and the traits below, never by this."""
    role: Role
    groups: tuple[str, ...] = ()
    """Every group that it is in, those it has by default included."""
    timed: bool = False
    """Whether an entity becomes ready some time after it enters (Process, Bag, Path, Batch, Join) or at once."""
    destination: int | None = None
    """For a Path without a capacity, an Assign and their like: the part whose place its entities have reserved."""
    lost: bool = False
    """An Exit at which everybody counts as not served."""
    impatient: bool = False
    """A Queue that entities may renege from."""
    resources: tuple[int, ...] = ()
    """The resources that it needs, seizes or releases for every entity, each once for every unit."""
    spaces: tuple[tuple[float, float], ...] = ()
    """A Bag's drawing positions, if the modeller gave any."""
    position: tuple[float, float] | None = None
    """From `Model.place`."""
    partly_lost: bool = False
    """An Exit that the served share with those who took a lost Connection."""
    is_queue: bool = False
    """A waiting line: a Queue."""
    has_slots: bool = False
    """Entities park in its numbered slots and are not worked on: a Bag."""
    releases: bool = False
    """It gives its `resources` back and does not take them: a Release."""
    regroups: Regrouping | None = None
    consumed: bool = False
    """A Queue that a Process takes parts from."""
    belt: tuple[float, float, float, bool] | None = None
    """A Conveyor's length, speed and spacing, and whether it accumulates."""
    also_uses: tuple[int, ...] = ()
    """The resources that it needs only for some entities, or for a step, a changeover or a repair."""
    on_demand: bool = False
    """Arrivals that make an entity whenever there is room, so that their number is an outcome and no demand."""


@dataclass(unsafe_hash=True)
class Connection:
    """A way from one part to another, by their positions in `Blueprint.parts`."""

    source: int
    target: int
    kind: LinkKind = "route"
    label: str = ""
    """A short note for a diagram, such as "8%"."""
    lost: bool = False
    """Whether it is a way out for those who give up or are turned away.

    An entity is lost if it takes such a link, and then comes to a `partly_lost` Exit through no part whose role is
    "wait" or "work".
    """


@dataclass(frozen=True)
class StockPart:
    """A Stock, with the positions of the parts that take from it and add to it."""

    name: str
    capacity: float | None = None
    consumers: tuple[int, ...] = ()
    producers: tuple[int, ...] = ()


PaidTime = tuple[str, str, float, float, float]
"""Whether it is of a "component" or a "resource", the name of that, its start and its end, and the number of places."""


@dataclass(frozen=True)
class Blueprint:
    """The parts, in the order that the model first names them, and how they are linked."""

    name: str
    clock: Clock
    duration: float
    warmup: float
    drain: bool
    parts: tuple[Part, ...]
    links: tuple[Connection, ...]
    resources: tuple[str, ...] = ()
    capacities: tuple[tuple[int, int] | None, ...] = ()
    """For each part, the least and the greatest capacity that the model gives it; None where it has no limit."""
    stocks: tuple[StockPart, ...] = ()
    homes: tuple[str | int | None, ...] = ()
    """For each resource, the location at which its units start; None for one that does not travel."""
    breaks: tuple[PaidTime, ...] = ()
    """The paid breaks of Shifts, each name's in order."""
    last_duties: tuple[PaidTime, ...] = ()
    """The rest of a working day, which is paid though the run may have emptied and ended before it."""

    @property
    def outside(self) -> int:
        """The index that the log uses for an entity in the hands of the user's own SimPy code."""
        return len(self.parts)

    def to_data(self) -> dict[str, Any]:
        """As JSON-ready data, which `from_data` reads."""
        return {
            **vars(self),
            "clock": self.clock.to_data(),
            "parts": [asdict(part) for part in self.parts],
            "links": [asdict(link) for link in self.links],
            "stocks": [asdict(stock) for stock in self.stocks],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Blueprint:
        return cls(
            **{
                "homes": (None,) * len(data["resources"]),
                **_with_tuples(data),
                "clock": Clock.from_data(data["clock"]),
                "parts": tuple(map(_part_from, data["parts"])),
                "stocks": tuple(StockPart(**_with_tuples(stock)) for stock in data.get("stocks", ())),
                "links": tuple(Connection(**link) for link in data["links"]),
            }
        )


_TRAITS: dict[str, dict[str, Any]] = {
    "Queue": {"is_queue": True},
    "Bag": {"has_slots": True},
    "Release": {"releases": True},
    **{kind: {"regroups": kind.lower()} for kind in ("Batch", "Unbatch", "Fork", "Join")},
}
"""Saved format 1 has no traits, and tells them by the name of the class."""


def _part_from(data: dict[str, Any]) -> Part:
    fields = {"destination" if key == "door" else key: value for key, value in data.items()}  # its name in format 1
    return Part(**_TRAITS.get(data["kind"], {}) | _with_tuples(fields))


def _with_tuples(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_tuples(value) for key, value in data.items()}
    return tuple(map(_with_tuples, data)) if isinstance(data, list | tuple) else data
