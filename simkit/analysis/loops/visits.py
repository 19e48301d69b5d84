"""Every visit to a part: when it ended, and how."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import append, vec
from mypy_extensions import i16, i32, i64, u8

from simkit.analysis.loops.columns import bit, integers, no_flags
from simkit.log import Kind

# How a visit or a stay ended, as bits.
RENEGED: Final = 1
DIVERTED: Final = 2
LOST: Final = 4
OVERFLOWED: Final = 8
USED: Final = 16
MOVED: Final = 32
"""The entity went straight on to wait in another Queue. It was neither served nor turned away."""
BALKED: Final = 64
"""A routing rule found no room for the entity, and sent it down a way out."""
UNSERVED: Final = RENEGED | DIVERTED | LOST
_EARLY: Final = RENEGED | DIVERTED | OVERFLOWED | MOVED

# What may be true of a part, as bits.
IS_EXIT: Final = 1
IS_STEP: Final = 2
IS_PASSAGE: Final = 4
IS_TIMED: Final = 8
IS_QUEUE: Final = 16
IS_PROCESS: Final = 32
IS_WAIT: Final = 64
IS_LOSING: Final = 128
"""It is an Exit at which some or all are lost."""
IS_DEAD_END: Final = 256
IS_SUPPLY_LINE: Final = 512
HAS_WAY_OUT: Final = 1024
ENDS_WAY_OUT: Final = 2048


def kinds_of(*names: str) -> int:
    """The kinds of row with these names, as a bit for each."""
    return sum(1 << int(Kind[name]) for name in names)


ENTER: Final[i64] = kinds_of("ENTER")
READY: Final[i64] = kinds_of("READY")
_USE: Final[i64] = kinds_of("USE")
_MERGE: Final[i64] = kinds_of("MERGE")
_CARRY: Final[i64] = kinds_of("CARRY")
_APART: Final[i64] = kinds_of("TAKE", "GIVE", "BREAK", "MEND", "MAINTAIN", "RESTORE", "BEGIN", "END", "CONTINUE")
"""The rows that need not be about the visit that their entity is on."""
_LEAVING_EARLY: Final = {"RENEGE": RENEGED, "DIVERT": DIVERTED, "OVERFLOW": OVERFLOWED, "SWITCH": MOVED}
_ENDING_BY_KIND: Final = vec[i32]([_LEAVING_EARLY.get(kind.name, 0) for kind in Kind])
_ENDING_BY_LINK: Final = {"route": 0, "renege": RENEGED, "closed": DIVERTED, "overflow": OVERFLOWED, "switch": MOVED}


@final
class Traits:
    """What the passes need to know of a model. Each column has an item for each part, and then one for `outside`."""

    def __init__(self, bits: list[int], reserves: list[int], ways_out: list[Any]) -> None:
        self.bits: Final = vec[i32](bits)
        self.reserves = vec[i32](reserves)
        """The part in which an entity has a place reserved while it is in this one, or -1."""
        self.outside: i64 = len(bits) - 1
        self.of_any: i64 = 0
        """The bits that some part has."""
        for each in bits:
            self.of_any |= each
        self._ways_out = {(link.source, link.target, _ENDING_BY_LINK[link.kind]) for link in ways_out}

    def has(self, part: i64, bits: i64) -> bool:
        """Whether the part has any of these bits. A number below 0 is no part, and has none."""
        return part >= 0 and int(self.bits[part]) & bits != 0

    def is_way_out(self, source: i64, target: i64, how: i64) -> bool:
        return self.has(target, ENDS_WAY_OUT) and (source, target, how) in self._ways_out


@final
class Visits:
    """Being in the user's own code is a visit to `outside`, and so is being used up as a part."""

    def __init__(self, log: Any, traits: Traits, entities: i64) -> None:
        never: i64 = len(log.time)
        self.traits: Final = traits
        self.never: Final = never
        self.time = append(vec[float](log.time, capacity=never + 1), float(log.end))
        self.since = self.time
        """When a stay that begins at each row began, which in a starting state is before time 0."""
        self.opening: i64 = 0
        """How many rows lay out the starting state."""
        self.kind = vec[u8](log.kind)
        self.entity = vec[i32](log.entity)
        self.riding = vec[u8]() if log.riding is None else vec[u8](log.riding.view("u1"))
        self.part = append(vec[i32](log.index, capacity=never + 1), -1)
        """The part of each visit. A row that begins none has `~index`, which is below 0."""
        self.leave = integers(never + 1, never)
        self.before = integers(never + 1, -1)
        """For each row, the visit that its entity was on just before, or -1."""
        self.ending = no_flags(never + 1)
        self.first = integers(entities, -1)
        self.last = integers(entities, -1)
        """Each entity's first visit, and its latest, copies aside."""
        self.kinds: i64 = 0
        """The kinds of row that the log has, as bits, so that no work is done for the others."""
        self.endings: i64 = 0
        """It has the bit of every way in which some visit ended."""
        self.early = vec[i32]()
        """The visits that ended early: by reneging, at closing time, by overflow or by changing lanes."""
        self.line_changes: dict[int, int] = {}
        """For each visit that ended by moving from a Queue straight into another, the visit to that one."""
        self._carried = vec[i32]()
        self._departures = vec[i32]()

        self._follow(vec[i32]() if log.copy is None else vec[i32](log.copy))
        if len(log.elapsed):
            self._place_starting_state(vec[float](log.elapsed))
        if traits.of_any & HAS_WAY_OUT:
            self._find_turned_away()
        self._find_line_changes()
        if traits.of_any & IS_DEAD_END:
            self._find_dead_ends()

    def _follow(self, copies: vec[i32]) -> None:
        """Follow each entity and each copy from visit to visit."""
        kinds, entities, parts, leave, before = self.kind, self.entity, self.part, self.leave, self.before
        first, last, bits, forked = self.first, self.last, self.traits.bits, len(copies) > 0
        last_of_copy: dict[int, int] = {}
        seen: i64 = 0
        for row in range(self.never):
            kind = bit(kinds[row])
            seen |= kind
            if kind & _APART:
                parts[row] = ~parts[row]
                continue
            entity: i64 = int(entities[row])
            copy: i64 = 0
            if forked and copies[row]:
                copy = i64(copies[row]) << 32 | entity
                before[row] = last_of_copy.get(copy, -1)
            else:
                before[row] = last[entity]
            visit: i64 = int(before[row])
            if kind != ENTER and not self._note(row, kind, visit):
                continue
            here = i32(row)
            if visit >= 0:
                leave[visit] = here
            if bits[int(parts[row])] & IS_EXIT:
                leave[row] = here
            if copy:
                last_of_copy[copy] = row
            else:
                last[entity] = here
                if visit < 0:
                    first[entity] = here
        self.kinds = seen

    def _note(self, row: i64, kind: i64, visit: i64) -> bool:
        """Take in a row about a visit that is no ENTER, and say whether it begins another."""
        if kind == _USE:
            self._mark(visit, USED)
            self.part[row] = i32(self.traits.outside)
            return True
        self.part[row] = ~self.part[row]
        how: i64 = int(_ENDING_BY_KIND[int(self.kind[row])])
        if how:
            if not self.ending[visit] & _EARLY:
                self.early = append(self.early, i32(visit))
            self._mark(visit, how)
        elif kind == _MERGE:
            self.leave[visit] = i32(row)
        elif kind == _CARRY:
            self._carried = append(self._carried, i32(visit))
        return False

    def _mark(self, visit: i64, how: i64) -> None:
        self.ending[visit] |= i16(how)
        self.endings |= how

    def _place_starting_state(self, elapsed: vec[float]) -> None:
        self.since = self.time[:]
        row: i64 = 0
        for entity in range(len(elapsed)):
            placed: i64 = int(self.first[entity])
            self.since[placed] -= elapsed[entity]
            row = max(row, placed + 1)
        while row < self.never and self.part[row] < 0 and self.time[row] == 0:
            row += 1
        self.opening = row

    def _find_turned_away(self) -> None:
        """Mark as LOST every visit from the taking of a way out to the Exit that it led to."""
        traits, bits, parts, leave = self.traits, self.traits.bits, self.part, self.leave
        for visit in range(self.never):
            part: i64 = int(parts[visit])
            if part < 0 or not bits[part] & HAS_WAY_OUT:
                continue
            how: i64 = int(self.ending[visit]) & _EARLY
            if not traits.is_way_out(part, int(parts[int(leave[visit])]), how):
                continue
            if not how & (RENEGED | DIVERTED):
                self._mark(visit, BALKED)
            end = self._onward(visit, IS_PASSAGE)
            if traits.has(int(parts[end]), IS_LOSING):
                passed = visit
                while passed != end:
                    self._mark(passed, LOST)
                    passed = int(leave[passed])
                self._mark(end, LOST)

    def _find_line_changes(self) -> None:
        for each in self.early:
            visit: i64 = int(each)
            onward = self._onward(visit, IS_STEP)
            in_line = self.is_in(visit, IS_QUEUE) and self.is_in(onward, IS_QUEUE)
            if in_line and self.time[onward] == self.time[int(self.leave[visit])]:
                self.line_changes[visit] = onward
                impatient = self.ending[visit] & (RENEGED | OVERFLOWED) != 0
                self.ending[visit] = 0
                self._mark(visit, MOVED | OVERFLOWED if impatient else MOVED)

    def _find_dead_ends(self) -> None:
        bits, parts = self.traits.bits, self.part
        for visit in range(self.never):
            if parts[visit] >= 0 and bits[int(parts[visit])] & IS_DEAD_END:
                if self.before[visit] >= 0:
                    self._mark(int(self.before[visit]), LOST)
                if int(self.leave[visit]) == visit:
                    self._mark(visit, LOST)

    def _onward(self, visit: i64, through: i64) -> i64:
        """The first visit after this one to a part with none of these bits, or else a row that is no visit."""
        onward: i64 = int(self.leave[visit])
        while self.is_in(onward, through):
            onward = int(self.leave[onward])
        return onward

    def is_in(self, row: i64, bits: i64) -> bool:
        """Whether the row begins a visit to a part with any of these bits."""
        return self.traits.has(int(self.part[row]), bits)

    def is_of(self, row: i64, kinds: i64) -> bool:
        return bit(self.kind[row]) & kinds != 0

    def index(self, row: i64) -> i64:
        """The log's `index` in a row that begins no visit."""
        return int(~self.part[row])

    def is_riding(self, row: i64) -> bool:
        return row < len(self.riding) and self.riding[row] != 0

    def ready(self) -> vec[i32]:
        """The row at which each visit's entity was ready to leave."""
        ready = self.leave[:]
        for row in range(self.never):
            if self.part[row] >= 0:
                if not self.is_in(row, IS_TIMED):
                    ready[row] = i32(row)
            elif self.is_of(row, READY) and self.is_in(int(self.before[row]), IS_TIMED):
                ready[int(self.before[row])] = i32(row)
        return ready

    def departures(self) -> vec[i32]:
        """The row at which each entity left the system, by an Exit, as a part, or into the user's own code."""
        if len(self._departures) < len(self.last):
            self._departures = rows = self.last[:]
            for entity in range(len(rows)):
                visit: i64 = int(rows[entity])
                taken = int(self.part[visit]) == self.traits.outside and self.before[visit] >= 0
                if not (taken or self.is_in(visit, IS_EXIT)):
                    rows[entity] = i32(self.never)
            for carried in self._carried:
                entity = int(self.entity[int(carried)])
                if rows[entity] == self.leave[int(carried)]:
                    rows[entity] = i32(self.never)
        return self._departures

    def is_lost(self, entity: i64) -> bool:
        """Whether the entity has left as lost."""
        return self.ending[int(self.last[entity])] & LOST != 0 and int(self.departures()[entity]) != self.never
