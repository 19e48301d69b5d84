"""What acts at the end of a round of moves."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from simkit.engine.capacity import Capacity
from simkit.engine.heap import Ranked

if TYPE_CHECKING:
    from simkit.engine.allocator import Allocator

# The order of the follow-ups.
SORTING: Final = 0
"""These act before a choice is made among requests, too."""
PREEMPTING: Final = 1
SWITCHING: Final = 2
FILTERING: Final = 3
REORDERING: Final = 4
DRAINING: Final = 5


class FollowUp(Ranked):
    """Something that acts only once no request can be granted. Those of one `stage` act in order of making."""

    def __init__(self, allocator: Allocator, stage: int) -> None:
        super().__init__()
        self.allocator: Final = allocator
        self.major = float(stage)
        self.order = allocator.calendar.next_serial()

    def call(self) -> None:
        """Have it asked to act before the present round of moves ends."""
        if self.position < 0:
            self.allocator.follow_ups.push(self)

    def act(self) -> bool:
        """Do one thing if it can, and say whether it did. If so, it is asked again."""
        return False

    def on_blocked(self, capacity: Capacity) -> None:
        """Called, if it is the allocator's `preemption`, when requests wait for a capacity that has holders."""
