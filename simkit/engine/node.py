"""What the hand-off knows of a running model: nodes with room, pools with units, and the ways that lead to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from simkit.engine.recorder import Recorder, code
from simkit.log import Kind

if TYPE_CHECKING:
    from simkit.engine.entity import Entity
    from simkit.engine.waitlists import Waitlist

UNLIMITED = 2**30 - 1
"""The capacity of what has no limit: the largest integer that CPython adds quickly."""

Ticket = tuple[float, int, "Entity"]
"""(priority, ready order, entity). It counts only while it is the entity's `ticket`."""
Claims = tuple[tuple["Pool", int], ...]
Units = tuple["Pool", ...]
"""Claims spelt out: each pool once for each unit."""


def units_in(claims: Iterable[tuple[Pool, int]]) -> Units:
    units: Units = ()
    for pool, count in claims:
        units += (pool,) * count
    return units


class Way(Protocol):
    """What entities wait for, in a heap of tickets: a gate, or a chooser among several."""

    waiting: list[Ticket]
    wants: tuple[Node | Pool, ...]
    """The door and pools that going this way surely takes from."""
    fallback: Node | None
    """Where those go who can neither get in nor displace anyone."""
    on_miss: Callable[[], object] | None
    """Called whenever it is found shut on somebody."""

    def peek(self) -> Gate | None:
        """The gate that an entity would take now, if any is open."""

    def gates(self) -> Iterator[Gate]:
        """Every gate that it might lead through."""


def best_ticket(way: Way) -> Ticket | None:
    waiting = way.waiting
    while waiting:
        ticket = waiting[0]
        if ticket[2].ticket is ticket:
            return ticket
        heappop(waiting)
    return None


def follow_misses(way: Way, notice: Callable[[], object]) -> None:
    """Add a call to a way's `on_miss`."""
    earlier = way.on_miss
    way.on_miss = notice if earlier is None else lambda: (earlier(), notice())
    for gate in way.gates():
        for supply in gate.wants:
            supply.look_again = True


class Link(Protocol):
    """Where a route can send an entity: a node, or a choice among links that is made when the entity moves."""

    way: Any
    shortcut: Node
    """The node whose room is all that an entity needs, or SHUT where there is more to check."""

    def nodes(self) -> Iterator[Node]: ...


class Pool:
    """The units of a Resource."""

    __slots__ = (
        "capacity",
        "given",
        "index",
        "look_again",
        "missed_by",
        "name",
        "room",
        "stations",
        "taken",
        "waitlists",
        "ways",
    )

    def __init__(self, index: int, name: str) -> None:
        self.index, self.name = index, name
        self.taken, self.given = code(Kind.TAKE) + index, code(Kind.GIVE) + index
        """What the log says of a unit."""
        self.capacity = self.room = UNLIMITED
        self.look_again = False
        self.ways: list[Way] = []
        self.waitlists: tuple[Waitlist, ...] = ()
        """Where it has any, they know who waits for it, and its `ways` need no look."""
        self.missed_by: set[tuple[Callable[[int], object], int]] = set()
        """Calls to make once, when it next gains room."""
        self.stations: list[Any] = []
        """Those that need it, and whose work can be interrupted."""

    def announce(self) -> None:
        for notice, link in self.missed_by:
            notice(link)
        self.missed_by.clear()


class Node:
    """One component's place in the flow. Never subclassed, which keeps the hand-off's attribute lookups quick."""

    __slots__ = (
        "acts",
        "capacity",
        "decide",
        "divert",
        "door",
        "enter",
        "fifo",
        "index",
        "late",
        "leave",
        "line",
        "look_again",
        "name",
        "next",
        "on_opening",
        "on_wait",
        "options",
        "promised",
        "recorder",
        "retire",
        "role",
        "room",
        "shortcut",
        "station",
        "timed",
        "waiting",
        "watched",
        "watchers",
        "way",
        "ways",
    )

    waitlists: ClassVar[tuple[Waitlist, ...]] = ()
    way: Gate
    shortcut: Node
    recorder: Recorder
    decide: Callable[[Entity], Link]
    """The route, where there is no fixed `next`."""

    def __init__(self, index: int, name: str, role: str = "step") -> None:
        self.index, self.name, self.role = index, name, role
        self.capacity = UNLIMITED
        self.room = UNLIMITED
        """The capacity, less those inside and those on their way."""

        # The way in.
        self.door = self
        """The node whose room an entity takes as it enters this one: the far end of a Path."""
        self.waiting: list[Ticket] = []
        """Those who wait for nothing but this node's room."""
        self.ways: list[Way] = []
        """Every way that wants its room."""
        self.watchers: list[tuple[Callable[[int], object], int]] = []
        """Calls to make whenever it gains room."""
        self.on_opening: list[tuple[Any, int]] = []
        """Choosers, each with the bit to set in its `maybe_open` when this is no longer full."""
        self.watched = False
        """Whether its opening concerns anyone beyond `waiting`."""
        self.look_again = False
        """Whether its ways need a look when its room is gone: one has other links, or an `on_miss`."""
        self.late = False
        """Whether some way in needs resources too, so that its room is handed out with them."""

        # What the component does.
        self.enter: Callable[[Entity, float], bool | None] | None = None
        """Called as an entity enters. It returns True if the entity is ready at once, as it is without this."""
        self.leave: Callable[[Entity, Node, float], object] | None = None
        """Called with where an entity goes, just before it does."""
        self.on_wait: Callable[[Entity, float], object] | None = None
        self.timed = False
        self.retire: Callable[[Entity, float], object] | None = None
        """Set where entities end. It is called for one that has `extras`; any other is just counted as gone."""
        self.acts = False
        """A grant calls `enter` and moves nobody: paused work goes on, or a request is met."""
        self.station: Any = None

        # The way out.
        self.next: Link | None = None
        self.options: list[Link] = []
        """Every link that its route can give."""
        self.divert: Callable[[Link], Link] | None = None
        self.promised = False
        """Its entities already have their place at the door."""
        self.line: Any = None
        """Those who are ready, where only the first may leave. It has append, remove and [0]."""
        self.fifo = False
        """Joining the line takes nothing but an append."""

    def nodes(self) -> Iterator[Node]:
        yield self

    def __repr__(self) -> str:
        return f"<Node {self.name}>"


SHUT = Node(-1, "shut")
SHUT.room = 0


class Gate:
    """The way into a door: room there, and all the resources claimed on the way and at it."""

    __slots__ = ("_count", "_first", "_others", "claims", "door", "fallback", "on_miss", "units", "waiting", "wants")

    def __init__(self, door: Node, claims: Claims = ()) -> None:
        self.door, self.claims, self.units = door, claims, units_in(claims)
        # Few gates claim more than one resource, so `peek` looks at the first without a loop.
        self._first: Node | Pool
        self._first, self._count = claims[0] if claims else (door, 1)
        self._others = claims[1:]
        self.wants: tuple[Node | Pool, ...] = (door, *[pool for pool, _ in claims])
        self.fallback: Node | None = None
        self.on_miss: Callable[[], object] | None = None
        self.waiting: list[Ticket] = [] if claims else door.waiting
        door.ways.append(self)
        for pool, _ in claims:
            pool.ways.append(self)
        if claims:
            door.late = door.watched = True

    def peek(self) -> Gate | None:
        if self._first.room < self._count or self.door.room <= 0:
            return None
        if self._others:
            for pool, units in self._others:
                if pool.room < units:
                    return None
        return self

    def gates(self) -> Iterator[Gate]:
        yield self

    def supplies(self) -> list[tuple[Node | Pool, int]]:
        """How much it takes of what."""
        return [(self.door, 1), *self.claims]

    def is_closed(self) -> bool:
        """Whether it is shut for want of capacity, rather than busy."""
        if not self.door.capacity:
            return True
        for pool, units in self.claims:  # noqa: SIM110 (a generator takes three times as long)
            if pool.capacity < units:
                return True
        return False
