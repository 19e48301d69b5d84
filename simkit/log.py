"""What a run leaves behind. Every table, plot and animation frame is worked out from this."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

RESERVED_NAMES = ("entity", "source", "created", "exit", "exited", "time", "warmup", "outcome")
"""The tables use these, so no attribute may."""


class Kind(IntEnum):
    """What a row of the log says. `index` is a part's position unless noted. Saved files hold these numbers."""

    ENTER = 0
    """The entity enters the part, and so leaves the one it was in. Its first such row is its creation.

    Index `Blueprint.outside` is the user's own code: as a first row, `sim.entity()` made it and it has yet to get in;
    as a later one, it ends the entity's time in the system, unless it follows CARRY. (Format 1 has no CARRY: there, an
    entity is out of the system until it is put back.)
    """
    READY = 1
    """Its work, stay or journey in a timed part has ended. Without this row it was ready at the moment it left."""
    SLOT = 2
    """It takes slot `index` of the Bag that it has just entered, until it is ready."""
    PAUSE = 3
    """Its work pauses at closing time. It uses no place-time until RESUME."""
    DISPLACE = 4
    """Its work is preempted. It uses no place-time until RESUME."""
    FAIL = 5
    """Its place is broken, and so is down, until its next RESUME, PAUSE or DISPLACE."""
    RESUME = 6
    """Its work goes on."""
    RENEGE = 7
    """It gives up waiting. Its next ENTER follows at once."""
    DIVERT = 8
    """It leaves a Queue by `when_closed`. Its next ENTER follows at once."""
    MERGE = 9
    """This copy ends in its Join, leaving it."""
    TAKE = 10
    """It takes one unit of resource `index`. A negative entity is a request by the user's own code."""
    GIVE = 11
    """It gives back one unit of resource `index`. Match GIVE to TAKE by entity, whichever copy each names."""
    BREAK = 12
    """One more place of the part is broken while no work is in it. The entity is negative."""
    MEND = 13
    """One fewer is. The entity is negative."""
    CARRY = 14
    """`get(keep=True)` takes it from the part. Its ENTER into the user's code follows, and it stays in the system."""
    OVERFLOW = 15
    """It leaves the part by an `After` option. Its next ENTER follows at once."""
    SWITCH = 16
    """It leaves the part to change lanes. Its next ENTER follows at once."""
    USE = 17
    """It leaves its Queue and the system, used up as a part by the Process `index`."""
    MAKE = 18
    """It produces an entity in the Process `index`. The new entity's first row follows, and enters a Queue."""
    STEP = 19
    """Its work goes on with `Log.steps[index]`, until its next STEP, READY or ENTER.

    Its place is in that step's state, except from a PAUSE, DISPLACE or FAIL until RESUME.
    """
    BEGIN = 20
    """A place begins `Log.steps[index]` by itself: a wrap-up after the entity, or a stop, whose entity is negative."""
    END = 21
    """The step that this entity and index began is over, or is interrupted if a CONTINUE follows."""
    CONTINUE = 22
    """An interrupted step of a place goes on, until the next END."""
    VACATE = 23
    """It is ready, and its place is wrapping up or stopped, as other rows say. It uses no place-time until BLOCK."""
    BLOCK = 24
    """It is ready, and blocks its place again."""
    MAINTAIN = 25
    """One more place of the part is in a planned stop. The entity is negative."""
    RESTORE = 26
    """One fewer is. The entity is negative."""


State = Literal["work", "setup", "no_staff"]
"""What a place is doing during a step."""


@dataclass(frozen=True)
class StepName:
    """A step that rows of the log refer to: a Step, a changeover, a wrap-up, a repair, or the wait for one's needs."""

    part: int
    name: str
    """Empty for the plain work of a Process that has no Steps, which the tables do not list."""
    state: State | None
    """None for a repair and the wait for its crew, whose place-time is in FAIL, BREAK and MAINTAIN rows."""


class StockEvent(IntEnum):
    """What a row of a `StockLog` says. Saved files hold these numbers."""

    INITIAL = 0
    PUT = 1
    GET = 2
    ORDER = 3


@dataclass(frozen=True)
class StockLog:
    """Columns of equal length, a row for each thing that happened to a Stock, in order. Each has an INITIAL row."""

    time: NDArray[np.float64]
    row: NDArray[np.int64]
    """How many rows the log had by then."""
    stock: NDArray[np.int32]
    """Its position in `Blueprint.stocks`."""
    event: NDArray[np.uint8]
    entity: NDArray[np.int32]
    """Who took or made the amount (of a batch, its first member); -1 for a delivery, an order or the user's code."""
    amount: NDArray[np.float64]
    level: NDArray[np.float64]
    """The level afterwards."""


@dataclass(frozen=True)
class TripLog:
    """Columns of equal length, a row for each trip of a unit of a Resource that travels, in order of setting off."""

    start: NDArray[np.float64]
    end: NDArray[np.float64]
    """When it arrives, which may be after the end of the log. A trip is never interrupted."""
    row: NDArray[np.int64]
    """How many rows the log had as it set off."""
    resource: NDArray[np.int32]
    unit: NDArray[np.int32]
    """Its number within the Resource, from 0. Every use of a unit has a trip, if only one of no length."""
    entity: NDArray[np.int32]
    """Whom it travels for (of a batch, the first member); -1 for a repair."""
    origin: NDArray[np.int32]
    destination: NDArray[np.int32]
    """Both are positions in `locations`."""
    loaded: NDArray[np.bool_]
    """True while it carries the entity through a Transport; false on its way to where it is needed."""
    locations: list[Any]


@dataclass(frozen=True)
class AttributeLog:
    """Every value that one attribute was given, in the order given for each entity."""

    entity: NDArray[np.int32]
    row: NDArray[np.int64]
    """The last row of the log written before the value was set: a stay that begins at a later row sees it."""
    values: list[Any]


@dataclass(frozen=True)
class CapacityChange:
    """A capacity from `time` on; infinite for no limit. Whatever has no such record never had a limit."""

    time: float
    row: int
    """How many rows the log had by then."""
    is_resource: bool
    index: int
    scheduled: float
    actual: float
    """More than `scheduled` only where a drained run works on after closing, which is overtime."""


@dataclass(frozen=True)
class Log:
    """Columns of equal length, a row for each thing that happened, in order. Entities are numbered 0, 1, ..."""

    time: NDArray[np.float64]
    entity: NDArray[np.int32]
    kind: NDArray[np.uint8]
    index: NDArray[np.int32]
    copy: NDArray[np.int32] | None
    """0 for the entity itself, else which of its Fork copies the row is about. None where nothing was forked.

    A copy's first row enters the Fork, and its last is MERGE.
    """
    riding: NDArray[np.bool_] | None
    """True for the members of a batch after the first, who share its place. None where nothing was batched.

    Each row about a batch is repeated for each member, next to each other; TAKE and GIVE name the first alone.
    """
    attributes: dict[str, AttributeLog]
    capacities: list[CapacityChange]
    """In order. Every limit that the model gives has one at time 0."""
    end: float
    """When the run stopped, or the snapshot was taken. Rows at exactly this time belong to the last interval."""
    elapsed: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    """For each entity of the starting state, the time that it had spent in its first part before time 0.

    These are the entities numbered from 0 up. The first row of each enters that part at time 0, before anything moves.
    """
    steps: tuple[StepName, ...] = ()
    stock: StockLog | None = None
    """None where the model has no Stock."""
    trips: TripLog | None = None
    """None where no Resource travels."""
