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

LinkKind = Literal["route", "renege", "closed"]


# Parts and links are never changed. They are not frozen only because that makes them several times slower to create.
@dataclass(unsafe_hash=True)
class Part:
    """One component."""

    name: str
    kind: str
    """Its class: "Queue", "Process", "Bag" and so on, or the name of a user's own."""
    role: Role
    groups: tuple[str, ...] = ()
    """Every group that it is in, those it has by default included."""
    timed: bool = False
    """Whether an entity becomes ready some time after it enters (Process, Bag, Path, Batch, Join) or at once."""
    door: int | None = None
    """For a Path without a capacity, an Assign and their like: the part whose place its entities have reserved."""
    lost: bool = False
    """An Exit for those who were not served."""
    impatient: bool = False
    """A Queue that entities may renege from."""
    resources: tuple[int, ...] = ()
    """The resources that it needs, seizes or releases."""
    spaces: tuple[tuple[float, float], ...] = ()
    """A Bag's drawing positions, if the modeller gave any."""
    position: tuple[float, float] | None = None
    """From `Model.place`."""


@dataclass(unsafe_hash=True)
class Link:
    """A way from one part to another, by their positions in `Blueprint.parts`."""

    source: int
    target: int
    kind: LinkKind = "route"
    label: str = ""
    """A short note for a diagram, such as "8%"."""


@dataclass(frozen=True)
class Blueprint:
    """The parts, in the order that the model first names them, and how they are linked."""

    name: str
    clock: Clock
    duration: float
    warmup: float
    drain: bool
    parts: tuple[Part, ...]
    links: tuple[Link, ...]
    resources: tuple[str, ...] = ()
    capacities: tuple[tuple[int, int] | None, ...] = ()
    """For each part, the least and the greatest capacity that the model gives it; None where it has no limit."""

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
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Blueprint:
        return cls(
            **{
                **_with_tuples(data),
                "clock": Clock.from_data(data["clock"]),
                "parts": tuple(Part(**_with_tuples(part)) for part in data["parts"]),
                "links": tuple(Link(**link) for link in data["links"]),
            }
        )


def _with_tuples(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _with_tuples(value) for key, value in data.items()}
    return tuple(map(_with_tuples, data)) if isinstance(data, list | tuple) else data
