"""How entities wait to leave a component: in its lines, of which the first asks the allocator for a link."""

from __future__ import annotations

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import mypyc_attr

from simkit.engine.allocator import Allocator
from simkit.engine.calendar import Calendar
from simkit.engine.draws import Draw
from simkit.engine.entity import Entity
from simkit.engine.lines import Line
from simkit.engine.requests import Link, Request


class WaitListener:
    """Is told who waits in the components that it has been given to `listen` to."""

    def on_wait(self, entity: Entity) -> None:
        """Called as an entity begins to wait."""

    def on_ask(self, entity: Entity, link: Link) -> None:
        """Called as a waiting entity asks for a link."""

    def on_wait_over(self, entity: Entity) -> None:
        """Called as an entity stops waiting, however it does."""


@mypyc_attr(allow_interpreted_subclasses=True)
class WayOut:
    """The part of a running component that keeps those who are ready to leave it."""

    def __init__(self, allocator: Allocator, route: Draw) -> None:
        self.allocator: Final = allocator
        self.calendar: Final[Calendar] = allocator.calendar
        self.route = route
        self.line: Line | None = None
        """Where only the first of those who are ready may leave: their line."""
        self.lines = vec[Line]()
        """A Queue's one line, or where entities may pass each other, its many. Some of those may be empty."""
        self.listeners = vec[WaitListener]()

    def on_wait(self, entity: Entity) -> None:
        """Called when a ready entity cannot leave at once."""

    def listen(self, listener: WaitListener) -> None:
        self.listeners = append(self.listeners, listener)

    def line_for(self, entity: Entity) -> Line | None:
        return self.line

    def first_waiting(self) -> Entity:
        """The entity at the front of its lines, of which there must be one."""
        best: Line | None = None
        for line in self.lines:
            if line.size and (best is None or line.precedes(best)):
                best = line
        assert best is not None and best.first is not None
        return best.first

    @final
    def comes_first(self, entity: Entity) -> bool:
        """Whether an entity that has just become ready is free to leave. If others are in its line, it joins that."""
        line = entity.line
        if line is None:
            line = self.line_for(entity)
            if line is None or line.first is None:
                return True
            self.join(line, entity)
        return line.first is entity

    @final
    def join(self, line: Line, entity: Entity) -> None:
        """Put an entity in a line. One whom it displaces from the front stops asking to leave."""
        first = line.first
        line.add(entity)
        if first is not None and first is not line.first:
            self.stop_asking(first)

    def link_for(self, entity: Entity) -> Link:
        """The link that an entity is to ask for now. Its route is asked only once."""
        decision = entity.decision
        if decision is None:
            entity.decision = decision = self.route.link(entity)
        return decision.resolve(entity)

    @final
    def wait(self, entity: Entity) -> None:
        """Have a ready entity wait its turn."""
        entity.is_waiting = True
        entity.since = self.calendar.now
        entity.ready_order = self.calendar.next_serial()
        if entity.line is None and (line := self.line_for(entity)) is not None:
            self.join(line, entity)
        self.on_wait(entity)
        for listener in self.listeners:
            listener.on_wait(entity)
        if entity.line is None:
            self.ask(entity)
        else:
            self.promote(entity.line)

    @final
    def promote(self, line: Line | None) -> None:
        """Have the first in a line ask to leave, if it is ready and has not asked yet."""
        if line is not None and (first := line.first) is not None and first.is_waiting and first.request is None:
            first.since = self.calendar.now
            self.ask(first)

    @final
    def ask(self, entity: Entity) -> None:
        entity.request = request = Request(entity, self.link_for(entity), entity.ready_order)
        for listener in self.listeners:
            listener.on_ask(entity, request.link)
        self.allocator.file(request)

    @final
    def stop_asking(self, entity: Entity) -> None:
        """Withdraw an entity's request, unless that has been granted."""
        if entity.request is not None and entity.request.target is None:
            self.allocator.withdraw(entity.request)
            entity.request = None

    def reconsider(self, entity: Entity) -> None:
        """Have an entity that asks to leave ask afresh, if its route now comes to another link."""
        request = entity.request
        if request is not None and request.target is None and self.link_for(entity) is not request.link:
            self.stop_asking(entity)
            self.ask(entity)

    def next_to_leave(self, request: Request) -> Request | None:
        """Given a request to leave that is about to be granted, return the one to grant, or None to look again."""
        return request

    @final
    def stop_waiting(self, entity: Entity) -> Line | None:
        """End an entity's wait, if it has one. Return the line that it has left, whose next is yet to be promoted."""
        if entity.is_waiting:
            entity.is_waiting = False
            self.stop_asking(entity)
            for listener in self.listeners:
                listener.on_wait_over(entity)
            entity.request = None
        if entity.patience is not None:
            self.calendar.cancel(entity.patience)
            entity.patience = None
        if entity.overflow is not None:
            self.calendar.cancel(entity.overflow)
            entity.overflow = None
        entity.decision = entity.latest_itinerary = None
        line = entity.line
        if line is not None:
            line.remove(entity)
        return line
