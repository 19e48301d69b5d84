"""What a run leaves behind. Every table, plot and animation frame is worked out from this."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

RESERVED_NAMES = ("entity", "source", "created", "exit", "exited", "time", "warmup", "outcome")
"""The tables use these, so no attribute may."""


class Kind(IntEnum):
    """What a row of the log says. `index` is a part's position unless noted. Saved files hold these numbers."""

    ENTER = 0
    """The entity enters the part, and so leaves the one it was in. Its first such row is its creation.

    Index `Blueprint.outside` is the user's own code: as a first row, `sim.entity()` made it and it has yet to get in;
    as a later one, `get()` took it, which ends its time in the system unless it is put back.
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
