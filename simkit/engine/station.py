"""Work that can stop and go on. Closing time, preemption and failure all use the one `_stop` and `_go`."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from simkit.engine.entity import Entity
from simkit.engine.events import INTERRUPTION, Timer
from simkit.engine.machines import Machine, Machines
from simkit.engine.node import Claims, Gate, Node, Pool, units_in
from simkit.engine.places import Places, Snap, after
from simkit.engine.recorder import code
from simkit.log import Kind

if TYPE_CHECKING:
    from simkit.engine.preemption import Exposure
    from simkit.engine.run import Run

_AHEAD = -(2**62)
"""Added to when work began, this puts it ahead of every waiting entity of its priority."""
_BEGUN = attrgetter("begun")
_PAUSE, _DISPLACE, _FAIL, _RESUME = map(code, (Kind.PAUSE, Kind.DISPLACE, Kind.FAIL, Kind.RESUME))


class Job:
    """One entity's work."""

    __slots__ = (
        "begun",
        "changeover",
        "drawn",
        "due",
        "entity",
        "left",
        "machine",
        "rank",
        "serial",
        "since",
        "station",
        "timer",
    )
    station: Station
    entity: Entity
    begun: int
    serial: float
    """Orders its end among work due at the same time: `begun`, and a fraction that tells its events apart."""
    drawn: float
    left: float
    changeover: float
    since: float
    due: float
    machine: Machine | None
    rank: Any
    """Its entry among those who may be displaced."""
    timer: Timer | None
    """Set while it is being worked on."""


class Station:
    """The work of one Process. `finish` is called with each entity whose work is done."""

    def __init__(
        self,
        run: Run,
        node: Node,
        draw: Callable[[Entity], float],
        snap: Snap,
        finish: Callable[[Entity, float], object],
        needs: Claims,
        preempt: str | None,
        pauses: bool,
        machines: Machines | None,
    ) -> None:
        self.node, self.needs, self.preempt, self.pauses = node, needs, preempt, pauses
        self._run, self._draw, self._snap, self._finish, self._machines = run, draw, snap, finish, machines
        self.places = Places(run.agenda, self._done)
        self.jobs: dict[Entity, Job] = {}
        """Of everyone inside."""
        self.active: dict[Job, None] = {}
        """Those that have their place and their resources: being worked on, or waiting for a repair."""
        self.takes: dict[Node | Pool, int] = {node: 1, **dict(needs)}
        """What each of those has."""
        self.exposure: Exposure | None = None
        """Set where work may be displaced."""
        self._paused: list[Job] = []
        self._serial, self._rows = run.agenda.serial, run.recorder.rows
        node.leave, node.station = self._leave, self
        self._back = run.action(self._come_back, node.way)
        for pool, _ in needs:
            pool.stations.append(self)
        if pauses:
            # Paused work still counts against the node's room, so it waits for a door of its own.
            self._bench = Node(node.index, node.name)
            self._resume = run.action(self._unpause, Gate(self._bench, needs))
            for supply in node.way.wants:
                run.capacities.limits[supply].listeners.append(self._review)
        if machines:
            machines.start(self._break, self._mend)

    def displace(self, job: Job, now: float) -> None:
        """Take a job's place and resources away, until its turn comes again."""
        self._set_aside(job, _DISPLACE, now)
        if self.preempt == "restart":
            job.left = job.drawn
        if self._machines:
            self._machines.release(job, now)
        self.node.room += 1
        if self.node.watched:  # or else its one way is the one that is asked for next
            self._run.handoff.changed(self.node)
        self._run.handoff.ask(job.entity, self._back, _AHEAD + job.begun, now)
        if self._paused:
            self._review(now)

    def waits(self) -> dict[Entity, Any]:
        """What each piece of paused or displaced work waits for."""
        aside = {entity: entity.target.way for entity in self.jobs if entity.ticket and entity.target.acts}
        return aside | {job.entity: [self._paused[0].entity] for job in self._paused[1:]}

    def begin(self, entity: Entity, now: float) -> None:
        job = self.jobs[entity] = Job()
        job.station, job.entity = self, entity
        job.left = job.drawn = self._draw(entity)
        job.begun = job.serial = next(self._serial)
        job.changeover = 0.0
        job.machine = job.timer = None
        self._go(job, now, False)
        if self.pauses:
            self._review(now)

    def _come_back(self, entity: Entity, now: float) -> None:
        self._go(self.jobs[entity], now, True)
        if self.pauses:
            self._review(now)

    def _go(self, job: Job, now: float, resumed: bool) -> None:
        machine = job.machine
        if self._machines is not None and machine is None:
            machine = self._machines.assign(job, now)
        self.active[job] = None
        if machine is not None and machine.broken:
            self._note(job, _FAIL, now)
            return
        if resumed:
            self._note(job, _RESUME, now)
            job.serial += 2**-20
        if self.exposure is not None:
            self.exposure.add(job)
        time = job.changeover + job.left
        due = now + time if self._snap is None else after(now, time, self._snap)
        job.since, job.due = now, due
        job.timer = self.places.start(job, due, job.serial)
        if machine is not None and machine.life is not None:
            machine.work(now, due)

    def _mend(self, job: Job, now: float) -> None:
        if job in self.active:
            self._go(job, now, True)

    def _stop(self, job: Job, why: int, now: float) -> None:
        if (timer := job.timer) is not None:
            timer.item = job.timer = None
            if self.exposure is not None:
                self.exposure.remove(job)
            if job.changeover:
                job.changeover = max(0.0, after(job.since, job.changeover, self._snap) - now)
            if not job.changeover:
                job.left = job.due - now
            if job.machine:
                job.machine.rest(now)
        self._note(job, why, now)

    def _break(self, job: Job, now: float) -> None:
        if job in self.active:
            self._stop(job, _FAIL, now)

    def _set_aside(self, job: Job, why: int, now: float) -> None:
        self._stop(job, why, now)
        del self.active[job]
        if self.needs:
            self._run.handoff.give_back(job.entity.key, units_in(self.needs), now)

    def _done(self, job: Job, now: float) -> None:
        job.timer, job.changeover = None, 0.0
        del self.active[job]
        if self.exposure is not None:
            self.exposure.remove(job)
        if job.machine is not None:
            job.machine.rest(now)
        if self._paused:
            self._review(now)
        self._finish(job.entity, now)

    def _leave(self, entity: Entity, target: Node, now: float) -> None:
        job = self.jobs.pop(entity)
        if self._machines:
            self._machines.release(job, now)

    def _review(self, now: float) -> None:
        """Let paused work go on if it can, and pause what is too much once the work due now has ended."""
        self._bench.room = self.node.capacity - len(self.active)
        if self._bench.room < 0 or any(pool.room < 0 for pool, _ in self.needs):
            self._run.agenda.alarm(now, INTERRUPTION, self._close)
            if self._resume.way.on_miss is not None:  # the bench may have gained room
                self._resume.way.on_miss()
        elif self._paused:
            self._run.handoff.changed(self._bench)

    def _close(self, item: None, now: float) -> None:
        for job in sorted(self.active, key=_BEGUN)[self.node.capacity :][::-1]:
            self._pause(job, now)
        for pool, _ in self.needs:
            if pool.room < 0:
                jobs = sorted((job for each in pool.stations if each.pauses for job in each.active), key=_BEGUN)
                while pool.room < 0 and jobs:
                    job = jobs.pop()
                    job.station._pause(job, now)
        self._run.handoff.settle(now)

    def _pause(self, job: Job, now: float) -> None:
        self._set_aside(job, _PAUSE, now)
        job.entity.target, job.entity.since = self._resume, now
        if self._paused:
            self._paused[0].entity.ticket = None
        insort(self._paused, job, key=_BEGUN)
        self._call_next(now)

    def _unpause(self, entity: Entity, now: float) -> None:
        job = self._paused.pop(0)
        self._go(job, now, True)
        self._call_next(now)

    def _call_next(self, now: float) -> None:
        self._bench.room = self.node.capacity - len(self.active)
        if self._paused:
            job = self._paused[0]
            self._run.handoff.ask(job.entity, self._resume, _AHEAD + job.begun, now)

    def _note(self, job: Job, what: int, now: float) -> None:
        self._rows += now, job.entity.key, what + self.node.index
