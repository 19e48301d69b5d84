"""Where the requests that wait are kept, so that the best of those that can be granted is found without a search."""

from __future__ import annotations

from typing import Final, cast

from simkit.engine.capacity import Capacity
from simkit.engine.follow_up import FollowUp
from simkit.engine.heap import Heap, Stack
from simkit.engine.requests import Link, Request


class WaitLists:
    """Lists each link that has requests under one capacity that blocks it, or else among the open."""

    def __init__(self) -> None:
        self._offered: Final = Stack()
        """The capacities that have gained since the links that they block last had a look."""
        self._open: Final = Heap()
        """Links that were open when last seen. The best of all that are open is among them, or is yet to be woken."""
        self.preemption: FollowUp | None = None

    def best_open(self) -> Link | None:
        """The open link whose first request is the best, if any is open."""
        while True:
            while self._offered.size:
                self._wake(cast(Capacity, self._offered.pop()))
            if not self._open.size:
                return None
            link = cast(Link, self._open.first)
            if link.pick() is not None:
                return link
            self._review(link)

    def has_offers(self) -> bool:
        """Whether any capacity has gained since `best_open` was last asked."""
        return self._offered.size > 0

    def is_wanted(self, capacity: Capacity, own: Request | None) -> bool:
        """Whether a request that can be granted wants some of a capacity."""
        for position in range(self._offered.size):
            if _any_wants(cast(Capacity, self._offered.at(position)).blocked, capacity, own):
                return True
        for position in range(self._open.size):
            freed = cast(Link, self._open.at(position)).woken_by
            if freed is not None and _any_wants(freed.blocked, capacity, own):
                return True
        return _any_wants(self._open, capacity, own)

    def file(self, request: Request) -> None:
        request.link.requests.push(request)
        if request.position == 0:
            self._review(request.link)

    def withdraw(self, request: Request) -> None:
        """Take a request off its wait list, if it is on it."""
        position = request.position
        if position >= 0:
            request.link.requests.remove(request)
            if position == 0:
                self._review(request.link)

    def offer(self, capacity: Capacity) -> None:
        """Have the links that a capacity blocks looked at before the next grant."""
        if capacity.blocked.size and not capacity.is_offered:
            capacity.is_offered = True
            self._offered.push(capacity)

    def _review(self, link: Link) -> None:
        """List a link afresh, by its first request, under what blocks it or among the open."""
        self._unlist(link)
        if link.woken_by is not None:
            self.offer(link.woken_by)
            link.woken_by = None
        if link.requests.size:
            first = link.requests.first
            link.major, link.order = first.major, first.order
            self.list_under(link, link.blocker())

    def _wake(self, capacity: Capacity) -> None:
        """List the best open link that a capacity has been blocking among the open."""
        capacity.is_offered = False
        too_large: list[Link] = []
        while capacity.blocked.size and capacity.available > 0:
            link = cast(Link, capacity.blocked.first)
            blocker = link.blocker()
            self._unlist(link)
            if blocker is capacity:
                too_large.append(link)
                continue
            self.list_under(link, blocker)
            if blocker is None:
                link.woken_by = capacity
                break
        for link in too_large:
            self.list_under(link, capacity)
        self._note_blocked(capacity)

    def list_under(self, link: Link, blocker: Capacity | None) -> None:
        self._unlist(link)
        link.listed_in = heap = self._open if blocker is None else blocker.blocked
        heap.push(link)
        if blocker is not None:
            self._note_blocked(blocker)

    def _unlist(self, link: Link) -> None:
        if link.listed_in is not None:
            link.listed_in.remove(link)
            link.listed_in = None

    def _note_blocked(self, capacity: Capacity) -> None:
        if capacity.holders is not None and self.preemption is not None:
            self.preemption.on_blocked(capacity)


def _any_wants(links: Heap, capacity: Capacity, own: Request | None) -> bool:
    for position in range(links.size):
        link = cast(Link, links.at(position))
        is_rival = own is None or link.requests.size > 1 or link.requests.first is not own
        if is_rival and (gate := link.pick()) is not None and gate.takes(capacity):
            return True
    return False
