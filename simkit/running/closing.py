"""`at_closing="pause"` in a run: work stops while its Process, or a Resource that it holds, has too little capacity."""

from __future__ import annotations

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
        self.paused: list[Job] = []
        """The earliest begun first. Only that one asks to go on."""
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
        if not self.paused or self.paused[0] is not job:
            self.on_work_begins()
            return False
        self.paused.pop(0)
        if self.paused:
            self.paused[0].ask_to_return(self.working)
        return True

    def review(self) -> None:
        for overdraft in self._overdrafts:
            overdraft.on_resize(overdraft.capacity)

    def pause(self, job: Job) -> None:
        job.set_aside(PAUSE)
        if job.machine is not None and job.machine.stop is not None:
            job.machine.refresh()
        self.on_work_ends()
        position = sum([each.started < job.started for each in self.paused])
        if not position and self.paused and (request := self.paused[0].request) is not None:
            self.process.allocator.withdraw(request)
            self.paused[0].request = None
        self.paused.insert(position, job)
        if not position:
            job.ask_to_return(self.working)

    def waits(self) -> dict[Entity, Wait]:
        return {job.worker: Wait(entities=[self.paused[0].worker]) for job in self.paused[1:]}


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
    for observer in capacity.observers:
        if isinstance(observer, _Overdraft):
            return observer
    capacity.observe(overdraft := _Overdraft(capacity))
    return overdraft
