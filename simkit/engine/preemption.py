"""Who displaces whom, once nothing else can move."""

from __future__ import annotations

from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

from simkit.engine.entity import Entity
from simkit.engine.events import INTERRUPTION
from simkit.engine.node import Gate, Node, Pool, Way
from simkit.engine.tickets import best_ticket

if TYPE_CHECKING:
    from simkit.engine.run import Run
    from simkit.engine.station import Job, Station


def _stations(supply: Node | Pool) -> list[Station]:
    """Where work may be displaced to free some of a supply."""
    stations = supply.stations if isinstance(supply, Pool) else [supply.station]
    return [each for each in stations if each is not None and each.preempt]


def can_displace(way: Way) -> bool:
    return any(_stations(supply) for gate in way.gates() for supply, _ in gate.supplies())


_BADNESS = attrgetter("entity.priority", "begun")


class Preemption:
    """`resolve` is a last resort for the hand-off."""

    def __init__(self, run: Run) -> None:
        self._run = run
        ways = {way: None for supply in run.capacities.limits if _stations(supply) for way in supply.ways}
        self._wants = {gate: _wants(gate) for way in ways for gate in way.gates()}
        self._ways = [(way, self._rivals(way)) for way in ways]
        self._put_off = False

    def _rivals(self, way: Way) -> list[Station]:
        """Where those who wait for a way might displace a job."""
        return list({each: None for gate in way.gates() for _, _, frees in self._wants[gate] for each in frees})

    def resolve(self, now: float) -> bool:
        hopeful = []
        for way, rivals in self._ways:
            if way.waiting and (ticket := best_ticket(way)) and (way.fallback or _any_worse(rivals, ticket[0])):
                hopeful.append((ticket, way))
        if not hopeful:
            return False
        if self._run.agenda.work_is_due(now):
            # Work that ends now is never displaced, and may leave room enough.
            if not self._put_off:
                self._put_off = True
                self._run.agenda.alarm(now, INTERRUPTION, self._settle)
            return False
        hopeful.sort(key=itemgetter(0))
        for ticket, way in hopeful:  # noqa: SIM110 (a generator takes three times as long)
            if self._serve(way, ticket[2], now):
                return True
        return False

    def _settle(self, _: None, now: float) -> None:
        self._put_off = False
        self._run.handoff.settle(now)

    def _serve(self, way: Any, entity: Entity, now: float) -> bool:
        victims: list[Job] = []
        target = way.fallback
        for node in [entity.target] if isinstance(way, Gate) else way.nodes():
            jobs = _victims(self._wants[node.way], entity.priority)
            if jobs and (not victims or min(map(_BADNESS, jobs)) > min(map(_BADNESS, victims))):
                victims, target = jobs, node
        if target is None:
            return False
        for job in victims:
            job.station.displace(job, now)
        self._run.handoff.send(entity, target, now)
        return True


Wants = list[tuple[Node | Pool, int, dict["Station", int]]]
"""For each supply of a gate: how much the gate takes, and how much a job displaced from each station frees."""


def _wants(gate: Gate) -> Wants:
    return [
        (supply, units, {each: dict[Any, int](each.needs).get(supply, 1) for each in _stations(supply)})
        for supply, units in gate.supplies()
    ]


def _any_worse(rivals: list[Station], priority: float) -> bool:
    for station in rivals:
        if station.worst > priority:
            for job in station.active:
                if job.entity.priority > priority:
                    return True
            station.worst = priority
    return False


def _short(supply: Node | Pool, units: int, frees: dict[Station, int], victims: list[Job]) -> bool:
    for job in victims:
        units -= frees.get(job.station, 0)
    return supply.room < units


def _victims(wants: Wants, priority: float) -> list[Job]:
    """The worst jobs whose going would open a gate; none if no such jobs would."""
    victims: list[Job] = []
    for supply, units, frees in wants:
        while _short(supply, units, frees, victims):
            jobs = [job for each in frees for job in each.active if job.timer is not None and job not in victims]
            if not jobs or (worst := max(jobs, key=_BADNESS)).entity.priority <= priority:
                return []
            victims.append(worst)
    # One displaced for a later supply may have made an earlier victim needless.
    for job in sorted(victims, key=_BADNESS) if len(victims) > 1 else ():
        others = [other for other in victims if other is not job]
        if not any(_short(*want, others) for want in wants):
            victims = others
    return victims
