"""What entities ask for, and the wait lists in which their requests stand."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, cast

from librt.vecs import append, extend, vec
from mypy_extensions import mypyc_attr

from simkit.engine.capacity import Capacity, Claim
from simkit.engine.entity import Entity
from simkit.engine.heap import Heap, Ranked
from simkit.errors import ModelError

if TYPE_CHECKING:
    from simkit.engine.component import Running


@mypyc_attr(free_list_len=1)
class Request(Ranked):
    """An entity's request to take a link, ranked by its priority and then by `order`.

    When this class is granted, the entity moves. A subclass overrides `on_grant` to do something else.
    """

    def __init__(self, entity: Entity, link: Link, order: int) -> None:
        super().__init__()
        self.major = entity.urgency
        self.order = order
        self.entity: Final = entity
        self.link = link
        self.target: Running | None = None
        """Once it is granted, the component that the entity is to enter."""

    def confirm(self) -> Request | None:
        """Called as it is about to be granted. Return the request to grant, or None if all must be looked at again."""
        return self.entity.component.next_to_leave(self)

    def take(self) -> None:
        """Take what it asked for."""
        self.target = self.entity.component.allocator.reserve(self.entity, self.link)

    def on_grant(self) -> None:
        """Called when its turn has come to act on what it has taken."""
        assert self.target is not None
        self.target.allocator.send(self.entity, self.target)


class Claiming(Request):
    """A request for capacities alone, which moves nobody."""

    def confirm(self) -> Request | None:
        return self

    def take(self) -> None:
        self.link.choose(self.entity).take(self.entity)


class Link(Ranked):
    """Where a route can lead: through a gate, or to a choice among links. This class itself is never open.

    It is also the wait list of those who ask for it, and is ranked as its first request is.
    """

    def __init__(self) -> None:
        super().__init__()
        self.requests: Final = Heap()
        self.listed_in: Heap | None = None
        """While it has requests: the links that a capacity blocks, or the allocator's open ones."""
        self.woken_by: Capacity | None = None
        """The capacity that it is first in line for, whose other links get a look once this has had its turn."""
        self.common = vec[Claim]()
        """What any way through it takes, a place aside."""
        self.is_direct = False
        """Whether it takes nothing but a place in one component."""
        self.varies = False
        """Whether `resolve` may give another link."""
        self.is_retired = False

    @property
    def first_request(self) -> Request:
        return cast(Request, self.requests.first)

    def resolve(self, entity: Entity) -> Link:
        """The link that this one is to the entity now, which is open to all who ask for it or to none."""
        return self

    def pick(self) -> Gate | None:
        """The gate that an entity would take now, if any is open."""
        return None

    def choose(self, entity: Entity) -> Gate:
        """Commit an entity to the gate that `pick` gives. The link must be open."""
        raise TypeError("This link is never open.")

    def blocker(self) -> Capacity | None:
        """A capacity that must gain before this can open; None if it is open, or never will be."""
        return None

    def lacking(self) -> Capacity | None:
        """The first of its `common` claims that cannot be met."""
        for claim in self.common:
            if claim.capacity.available < claim.amount:
                return claim.capacity
        return None

    def gates(self) -> list[Gate]:
        """Every gate that it may lead through. One that depends on the entity asks here for the least that it can."""
        return []

    def capacities(self) -> list[Capacity]:
        """Everything that its being open may depend on."""
        return []

    def is_closed(self) -> bool:
        """Whether it is shut for want of capacity, rather than busy."""
        gates = self.gates()
        return len(gates) > 0 and all(gate.is_closed() for gate in gates)


class Gate(Link):
    """A request's whole demand, which is granted all at once or not at all.

    The entity enters `target`, having taken a `place`, which for a Path is at its far end, and the `claims`.
    """

    def __init__(self, target: Running | None, place: Capacity | None, claims: list[Claim]) -> None:
        super().__init__()
        self.target = target
        self.place: Final = place
        # Named units go first, so that a choice among several Resources does not take the one that is named.
        self.claims: Final = vec[Claim](sorted(claims, key=_breadth) if len(claims) > 1 else claims)
        self.common = vec[Claim](_totals(claims))
        self.demands: Final = self.common if place is None else extend(vec[Claim]([Claim(place, 1.0)]), self.common)
        """How much of each capacity must be available."""
        self.is_direct = not claims
        if place is not None:
            place.links = append(place.links, self)

    def blocker(self) -> Capacity | None:
        if self.place is not None and self.place.available < 1:
            return self.place
        return None if self.is_direct else self.lacking()

    def pick(self) -> Gate | None:
        return self if self.blocker() is None else None

    def takes(self, capacity: Capacity) -> bool:
        """Whether it claims a capacity, a part of that, or something that it is a part of."""
        for demand in self.demands:
            if demand.capacity is capacity or demand.capacity in capacity.wholes or capacity in demand.capacity.wholes:
                return True
        return False

    def choose(self, entity: Entity) -> Gate:
        return self

    def take(self, entity: Entity) -> None:
        if self.place is not None:
            self.place.take(1.0)
        for claim in self.claims:
            claim.capacity.grant(claim, entity)

    def gates(self) -> list[Gate]:
        return [self]

    def capacities(self) -> list[Capacity]:
        return [demand.capacity for demand in self.demands]

    def is_closed(self) -> bool:
        if self.place is not None and self.place.is_closed(1.0):
            return True
        return any(claim.capacity.is_closed(claim.amount) for claim in self.common)


def _breadth(claim: Claim) -> int:
    return len(claim.capacity.parts())


def _totals(claims: list[Claim]) -> list[Claim]:
    """For each capacity that is claimed, the sum of the claims on it and on its parts."""
    if len(claims) < 2:
        return claims
    totals: dict[Capacity, Claim] = {}
    for claim in claims:
        parts, total = set(claim.capacity.parts()), 0.0
        for each in claims:
            theirs = set(each.capacity.parts())
            if theirs <= parts:
                total += each.amount
            elif theirs & parts and not parts <= theirs:
                raise ModelError(
                    f"{claim.capacity.name!r} and {each.capacity.name!r} are needed at once, and share only some of "
                    "their Resources, so which is to serve is not clear. Name each Resource in one FirstOpen only."
                )
        totals[claim.capacity] = Claim(claim.capacity, total)
    return list(totals.values())


class Variants:
    """The links that have been made for what entities drew, so that those who drew the same share a wait list."""

    def __init__(self) -> None:
        self._links: dict[object, Link] = {}
        self._most = 64

    def get(self, key: object) -> Link | None:
        return self._links.get(key)

    def add(self, key: object, link: Link) -> Link:
        if len(self._links) > self._most:  # amounts that are not whole may never come again
            for old, each in list(self._links.items()):
                if not each.requests.size:
                    each.is_retired = True
                    del self._links[old]
            self._most = 64 + 2 * len(self._links)
        self._links[key] = link
        return link

    def gate(self, target: Running | None, place: Capacity | None, claims: list[Claim]) -> Link:
        key: object = place
        for claim in claims:
            key = key, claim.capacity, claim.amount, claim.purpose
        return self.get(key) or self.add(key, Gate(target, place, claims))
