"""`at_closing="pause"` in a run: work stops while its Process, or a Resource that it holds, has too little capacity."""

from __future__ import annotations

from heapq import heappop, heappush
from typing import TYPE_CHECKING

from simkit.engine.calendar import INTERRUPTION, Call
from simkit.engine.capacity import Capacity, Observer
from simkit.engine.component import Wait
from simkit.engine.entity import Entity
from simkit.engine.recorder import PAUSE
from simkit.running.job import Job

if TYPE_CHECKING:
    from simkit.running.process import RunningProcess


class Closing(Observer):
    """The paused work of one Process. It keeps its places, so it waits for `working`: the places at work."""

    def __init__(self, process: RunningProcess) -> None:
        self.process = process
        self.working = Capacity(process.name, process.allocator, process.places.total)
        self.working.staffing = process.places.staffing
        self._paused: list[tuple[int, Job]] = []
        """A heap by when each began. Only the earliest asks to go on."""
        process.places.observe(self)
        pools = {part: None for capacity in process.resources for part in capacity.parts()}
        self._overdrafts = [_overdraft_of(capacity) for capacity in [self.working, *pools]]
        for overdraft in self._overdrafts:
            overdraft.closings.append(self)

    def on_resize(self, capacity: Capacity) -> None:
        self.working.resize(capacity.total)

    def on_work_begins(self) -> None:
        self.working.take(1.0)
        self.review()

    def on_work_ends(self) -> None:
        self.working.give(1.0)

    def on_return(self, job: Job) -> bool:
        """Note that a job goes on, and say whether it was paused, as against displaced."""
        if self._first() is not job:
            self.on_work_begins()
            return False
        heappop(self._paused)
        if (first := self._first()) is not None:
            first.ask_to_return(self.working)
        return True

    def review(self) -> None:
        for overdraft in self._overdrafts:
            overdraft.on_resize(overdraft.capacity)

    def pause(self, job: Job) -> None:
        job.set_aside(PAUSE)
        if job.machine is not None and job.machine.stop is not None:
            job.machine.refresh()
        self.on_work_ends()
        before = self._first()
        heappush(self._paused, (job.started, job))
        if self._first() is job:
            if before is not None and before.request is not None:
                self.process.allocator.withdraw(before.request)
                before.request = None
            job.ask_to_return(self.working)

    def waits(self) -> dict[Entity, Wait]:
        behind = Wait(entities=[job.worker for _, job in self._paused[:1]])
        return {job.worker: behind for _, job in self._paused[1:]}

    def _first(self) -> Job | None:
        return self._paused[0][1] if self._paused else None


class _Overdraft(Observer):
    """Pauses work, the latest begun first, while more of a capacity is in use than it has."""

    def __init__(self, capacity: Capacity) -> None:
        self.capacity = capacity
        self.closings: list[Closing] = []
        self._event = Call(self._pause_excess)

    def on_resize(self, capacity: Capacity) -> None:
        if capacity.available < 0 and not self._event.is_scheduled:
            calendar = capacity.allocator.calendar
            # Places go before Resources, since work that stops for its place may free Resources enough.
            order = 0 if self.closings[0].working is capacity else 1
            calendar.schedule(self._event, calendar.now, INTERRUPTION, (order << 40) + calendar.next_serial())

    def _pause_excess(self) -> None:
        capacity = self.capacity
        capacity.allocator.begin_round()
        jobs = [(job, each) for each in self.closings for job in each.process.jobs() if self._uses(job, each)]
        jobs.sort(key=lambda pair: pair[0].started)
        while capacity.available < 0 and jobs:
            job, closing = jobs.pop()
            closing.pause(job)
        capacity.allocator.end_round()

    def _uses(self, job: Job, closing: Closing) -> bool:
        if job.is_aside or (job.machine is not None and job.machine.borrows):
            return False
        return closing.working is self.capacity or any(hold.capacity is self.capacity for hold in job.own_holds())


def _overdraft_of(capacity: Capacity) -> _Overdraft:
    for observer in capacity.observers():
        if isinstance(observer, _Overdraft):
            return observer
    capacity.observe(overdraft := _Overdraft(capacity))
    return overdraft
