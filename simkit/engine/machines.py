"""The places of a Process, where they differ from each other: each fails on its own, and is set up for something."""

from __future__ import annotations

from bisect import insort
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from simkit.engine.entity import Entity
from simkit.engine.events import INTERRUPTION, WORK, Alarm
from simkit.engine.node import UNLIMITED, Node
from simkit.engine.places import Snap, after
from simkit.errors import RunError
from simkit.log import Kind
from simkit.values import Attribute

if TYPE_CHECKING:
    from simkit.engine.run import Run
    from simkit.engine.station import Job

_NEW, _HALF_DONE = object(), object()
"""Set-ups: that of a machine never used, which suits anyone; and of one whose changeover was cut short."""
_WORST = 8


class Machine:
    __slots__ = ("_after", "_alarm", "_fails_at", "_repair", "broken", "job", "life", "number", "owner", "set_up_for")

    def __init__(self, owner: Machines, number: int) -> None:
        self.owner, self.number = owner, number
        self.job: Job | None = None
        self.set_up_for: Any = _NEW
        self.broken = False
        self.life: float | None = None
        """The work left until it fails, on the working clock."""
        self._fails_at = 0.0
        self._alarm: Alarm | None = None
        if owner.failures:
            stream = f"failures of place {number}"
            self._after = owner.run.bind(owner.failures.after, owner.node.name, f"{stream}: after", "time")
            self._repair = owner.run.bind(owner.failures.repair, owner.node.name, f"{stream}: repair", "time")
            self._renew(owner.run.env.now)

    def work(self, now: float, until: float) -> None:
        """Run down its life on the working clock."""
        assert self.life is not None
        if self._alarm is not None:
            self._disarm()
        snap = self.owner.snap
        self._fails_at = now + self.life if snap is None else after(now, self.life, snap)
        if self._fails_at <= until:
            self._alarm = self.owner.run.agenda.alarm(self._fails_at, INTERRUPTION, self._fail)

    def rest(self, now: float) -> None:
        if self.life is not None:
            self.life = self._fails_at - now
            if self._alarm is not None and self.life > 0:
                self._disarm()

    def _disarm(self) -> None:
        assert self._alarm is not None
        self._alarm.action = None
        self._alarm = None

    def _renew(self, now: float) -> None:
        life = self._after(None)
        if self.owner.failures.clock == "working":
            self.life = life
        else:
            self.owner.run.agenda.alarm(after(now, life, self.owner.snap), INTERRUPTION, self._fail)

    def _fail(self, _: None, now: float) -> None:
        owner = self.owner
        if not owner.run.over:
            self.broken = True
            if self.job:
                owner.on_break(self.job, now)
            owner.run.agenda.alarm(after(now, self._repair(None), owner.snap), WORK, self._mend)
            owner.note(self, now)

    def _mend(self, _: None, now: float) -> None:
        owner = self.owner
        self.broken = False
        self._renew(now)
        if self.job:
            owner.on_mend(self.job, now)
        owner.note(self, now)
        owner.run.handoff.settle(now)


class Machines:
    """Gives each job a machine, and keeps an empty broken one from being offered as room."""

    on_break: Callable[[Job, float], object]
    on_mend: Callable[[Job, float], object]

    def __init__(self, run: Run, node: Node, failures: Any, changeover: Any, snap: Snap) -> None:
        self.run, self.node, self.failures, self.snap = run, node, failures, snap
        self._all: list[Machine] = []
        self._free: list[int] = []
        """The numbers of those with no job, in order."""
        self._idle_and_broken: set[int] = set()
        self._out_of_use = 0
        self._nobody = run.recorder.tokens.nobody() if failures else 0
        self._kind_of: Callable[[Entity], Any] | None = None
        if changeover:
            self._kind_of = run.bind(Attribute(changeover.attribute), node.name, "changeover", "any")
            self._changeover = run.bind(changeover.time, node.name, "changeover", "time")

    def start(self, on_break: Callable[[Job, float], object], on_mend: Callable[[Job, float], object]) -> None:
        self.on_break, self.on_mend = on_break, on_mend
        if self.failures:
            self.run.capacities.limits[self.node].listeners.append(self._resize)
            self._resize(0.0)

    def assign(self, job: Job, now: float) -> Machine:
        """Give a job a working machine that is set up for it, else the lowest free one."""
        kind = _NEW if self._kind_of is None else self._kind_of(job.entity)
        machine = self._all[self._free[0]] if self._free else None
        if machine is None or machine.broken or machine.set_up_for != kind or machine.number >= self.node.capacity:
            machine = self._least_unfit(kind)
        self._free.remove(machine.number)
        if kind is not _NEW:
            time = self._changeover(job.entity)
            job.changeover = 0.0 if machine.set_up_for is _NEW or machine.set_up_for == kind else time
        machine.job, machine.set_up_for, job.machine = job, kind, machine
        if machine.broken:
            self.note(machine, now)
        return machine

    def release(self, job: Job, now: float) -> None:
        machine = job.machine
        assert machine is not None
        if job.changeover:
            machine.set_up_for = _HALF_DONE
        machine.job = job.machine = None
        insort(self._free, machine.number)
        if machine.broken:
            self.note(machine, now)

    def note(self, machine: Machine, now: float) -> None:
        """Called as a machine breaks or is mended, and as a broken one gains or loses its job."""
        if machine.broken and machine.job is None:
            self._idle_and_broken.add(machine.number)
        else:
            self._idle_and_broken.discard(machine.number)
        self._recount(now)

    def _recount(self, now: float) -> None:
        node, recorder = self.node, self.run.recorder
        count = len(self._idle_and_broken)
        if node.capacity < len(self._all):
            count = sum(number < node.capacity for number in self._idle_and_broken)
        if count == self._out_of_use:
            return
        more, self._out_of_use = count - self._out_of_use, count
        for _ in range(abs(more)):
            recorder.write(now, self._nobody, Kind.BREAK if more > 0 else Kind.MEND, node.index)
        recorder.idle_rows += abs(more)
        node.room -= more
        if more < 0:
            self.run.handoff.changed(node)

    def _least_unfit(self, kind: Any) -> Machine:
        machine, capacity, best = None, self.node.capacity, _WORST
        for number in self._free:
            # A closed machine is worse than a broken one, and that worse than one set up for something else.
            each = self._all[number]
            unfit = 4 * (number >= capacity) + 2 * each.broken + (each.set_up_for != kind)
            if unfit < best:
                machine, best = each, unfit
                if not unfit:
                    break
        return self._add() if machine is None or (best > 1 and len(self._all) < capacity) else machine

    def _add(self) -> Machine:
        self._free.append(len(self._all))
        self._all.append(Machine(self, len(self._all)))
        return self._all[-1]

    def _resize(self, now: float) -> None:
        if self.failures.clock == "calendar":
            if self.node.capacity == UNLIMITED:
                raise RunError(f"{self.node.name!r} has calendar failures, so its capacity must be a number.")
            while len(self._all) < self.node.capacity:
                self._add()
        self._recount(now)
