"""Who displaces whom, once nothing else can move."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from simkit.engine.events import INTERRUPTION, Timer
from simkit.engine.handoff import best_ticket
from simkit.engine.node import Gate, Node, Pool, Way

if TYPE_CHECKING:
    from simkit.engine.run import Run
    from simkit.engine.station import Job, Station


def _stations(supply: Node | Pool) -> list[Station]:
    """Where work may be displaced to free some of a supply."""
    stations = supply.stations if isinstance(supply, Pool) else [supply.station]
    return [each for each in stations if each is not None and each.preempt]


def can_displace(way: Way) -> bool:
    return any(_stations(supply) for gate in way.gates() for supply, _ in gate.supplies())


def _badness(job: Job) -> tuple[float, int]:
    return job.entity.priority, job.begun


class Preemption:
    """A last resort for the hand-off."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._stations = {supply: _stations(supply) for supply in run.capacities.limits}
        ways = {way: None for supply, stations in self._stations.items() if stations for way in supply.ways}
        self._ways = [(way, self._rivals(way)) for way in ways]
        self._put_off: Timer | None = None

    def _rivals(self, way: Way) -> list[Station]:
        return list({each: None for gate in way.gates() for s, _ in gate.supplies() for each in _stations(s)})

    def __call__(self, now: float) -> bool:
        hopeful = []
        for way, rivals in self._ways:
            if way.waiting and (ticket := best_ticket(way)) and (way.fallback or _any_worse(rivals, ticket[0])):
                hopeful.append((ticket, way))
        if not hopeful:
            return False
        if self._run.agenda.work_is_due(now):
            # Work that ends now is never displaced, and may leave room enough.
            if self._put_off is None or self._put_off.processed:
                self._put_off = self._run.agenda.alarm(now, INTERRUPTION, lambda _: self._run.handoff.settle(now))
            return False
        return any(self._serve(way, ticket[2], now) for ticket, way in sorted(hopeful, key=lambda pair: pair[0]))

    def _serve(self, way: Any, entity: Any, now: float) -> bool:
        targets = [entity.target] if isinstance(way, Gate) else way.nodes()
        options = [(jobs, node) for node in targets if (jobs := self._victims(node.way, entity.priority))]
        if not options and way.fallback is None:
            return False
        jobs, node = max(options, key=lambda each: min(map(_badness, each[0])), default=([], way.fallback))
        for job in jobs:
            job.station.displace(job, now)
        self._run.handoff.send(entity, node, now)
        return True

    def _victims(self, gate: Gate, priority: float) -> list[Job]:
        """The worst jobs whose going would open the gate; none if no such jobs would."""
        victims: list[Job] = []
        for supply, units in gate.supplies():
            short = units - supply.room - sum(_frees(job, supply) for job in victims)
            jobs = [job for each in self._stations.get(supply, ()) for job in each.active if job.timer is not None]
            jobs = sorted((job for job in jobs if job.entity.priority > priority and job not in victims), key=_badness)
            while short > 0:
                if not jobs:
                    return []
                victims.append(jobs.pop())
                short -= _frees(victims[-1], supply)
        # One displaced for a later supply may have made an earlier victim needless.
        for job in sorted(victims, key=_badness):
            others = [other for other in victims if other is not job]
            if all(each.room + sum(_frees(o, each) for o in others) >= units for each, units in gate.supplies()):
                victims = others
        return victims


def _any_worse(stations: list[Station], priority: float) -> bool:
    for station in stations:
        for job in station.active:
            if job.entity.priority > priority:
                return True
    return False


def _frees(job: Job, supply: Node | Pool) -> int:
    return 1 if supply is job.station.node else dict(job.station.needs).get(supply, 0)  # type: ignore[arg-type]
