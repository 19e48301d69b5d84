"""How the places of stations were used. A station is a part or a resource with a limit."""

from __future__ import annotations

import math
from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from simkit.analysis.loops.columns import integers, small_integers
from simkit.analysis.loops.stays import STEP, STEP_STARTS, Stays, place_steps
from simkit.analysis.loops.visits import IS_STEP, Visits, kinds_of
from simkit.log import Kind

# What a place is doing: `measures.SHARES` in order, and then a changeover, which the tables count as working too.
WORKING: Final = 0
BLOCKED: Final = 1
RESERVED: Final = 2
DOWN: Final = 3
MAINTENANCE: Final = 4
NO_STAFF: Final = 5
SETUP: Final = 6
# The states in which no entity has the place.
EMPTY_DOWN: Final = 7
EMPTY_MAINTENANCE: Final = 8
_NO_PLACE: Final = 9


def is_at_work(state: i64) -> bool:
    """Whether a place in this state keeps somebody there after its station has closed."""
    return state in (WORKING, SETUP)


_STATES: Final = {
    **dict.fromkeys(("STEP", "RESUME"), WORKING),
    **dict.fromkeys(("READY", "BLOCK"), BLOCKED),
    **dict.fromkeys(("PAUSE", "DISPLACE", "VACATE"), _NO_PLACE),
    "FAIL": DOWN,
}
_CHANGING_STATE: Final[i64] = kinds_of(*_STATES)
_STATE_AFTER: Final = vec[i32]([_STATES.get(kind.name, _NO_PLACE) for kind in Kind])
_STATE_OF_STEP: Final = {"work": WORKING, "setup": SETUP, "no_staff": NO_STAFF, None: _NO_PLACE}
_STOPPING: Final[i64] = kinds_of("BREAK", "MAINTAIN")
_GOING_ON: Final[i64] = kinds_of("MEND", "RESTORE")
_BREAKDOWN: Final[i64] = kinds_of("BREAK", "MEND")


@final
class Usage:
    """The spans of the parts, or of the resources. A span is a time for which one place was in one state.

    Each visit or hold is a span of work to begin with.
    """

    def __init__(self, visits: Visits, stays: Stays, capacities: list[Any], of_resources: bool) -> None:
        self.visits, self.of_resources = visits, of_resources
        self.changes = [
            change
            for change in capacities
            # A step that lets one in at a time has no capacity to speak of.
            if change.is_resource == of_resources and (of_resources or not visits.traits.has(change.index, IS_STEP))
        ]
        self.limited = frozenset([change.index for change in self.changes if change.scheduled < math.inf])
        self.member, self.stop = stays.member, stays.leave
        """The part or the resource of each span, which is below 0 for a row that begins none, and its last row."""
        self.state = small_integers(visits.never)
        self.back = integers(visits.never, 0)
        """How many rows before each span its visit began."""

    def divide_visits(self, steps: Any) -> None:
        """Add a span for each change of state, each step of a wrap-up, and each stop of an empty place."""
        visits, states = self.visits, vec[i32]([_STATE_OF_STEP[step.state] for step in steps])
        if visits.kinds & (_CHANGING_STATE | STEP_STARTS | _STOPPING):
            self.member, self.stop = self.member[:], self.stop[:]
        if visits.kinds & _CHANGING_STATE:
            self._add_changes_of_state(states)
        if visits.kinds & STEP_STARTS:
            self._add_wrap_ups(states, vec[i32]([step.part for step in steps]))
        if visits.kinds & _STOPPING:
            self._add_stops()

    def _add(self, row: i64, part: i32, state: i32, visit: i64, stop: i32) -> None:
        # On the way to a reserved place, only the first span takes it.
        if state != _NO_PLACE and (self.visits.traits.reserves[int(part)] < 0 or int(part) in self.limited):
            self.member[row], self.state[row], self.back[row], self.stop[row] = part, int(state), i32(row - visit), stop

    def _add_changes_of_state(self, of_step: vec[i32]) -> None:
        """Work is in the state of the latest step. A step that begins while work is suspended leaves it so."""
        visits, stop = self.visits, self.stop
        latest, doing, step = integers(visits.never, 0), small_integers(visits.never), small_integers(visits.never)
        for row in range(visits.never):
            if not visits.is_of(row, _CHANGING_STATE):
                continue
            visit: i64 = int(visits.before[row])
            stop[max(visit, i64(latest[visit]))] = latest[visit] = i32(row)
            if visits.is_of(row, STEP):
                step[visit] = int(of_step[visits.index(row)])
            else:
                doing[visit] = int(_STATE_AFTER[int(visits.kind[row])])
            state = step[visit] if doing[visit] == WORKING else doing[visit]
            self._add(row, visits.part[visit], int(state), visit, visits.leave[visit])

    def _add_wrap_ups(self, of_step: vec[i32], part_of_step: vec[i32]) -> None:
        """Each belongs to its entity's last visit to that part, which may be over."""
        visits, pieces = self.visits, place_steps(self.visits)
        latest, earlier = integers(len(visits.first), -1), integers(visits.never, -1)
        for row in range(visits.never):
            entity: i64 = int(visits.entity[row])
            step: i64 = int(pieces.member[row])
            if visits.part[row] >= 0:
                earlier[row], latest[entity] = latest[entity], i32(row)
            elif step >= 0 and entity >= 0:
                visit: i64 = int(latest[entity])
                while visits.part[visit] != part_of_step[step]:
                    visit = int(earlier[visit])
                self._add(row, part_of_step[step], of_step[step], visit, pieces.leave[row])

    def _add_stops(self) -> None:
        visits = self.visits
        stopped: dict[int, list[int]] = {}
        for row in range(visits.never):
            if visits.is_of(row, _STOPPING | _GOING_ON):
                broken, part = visits.is_of(row, _BREAKDOWN), visits.index(row)
                spans = stopped.setdefault(2 * part + int(broken), [])
                if visits.is_of(row, _STOPPING):
                    self._add(row, i32(part), EMPTY_DOWN if broken else EMPTY_MAINTENANCE, row, i32(visits.never))
                    spans.append(row)
                else:
                    self.stop[spans.pop()] = i32(row)
