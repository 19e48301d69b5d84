"""Who displaces whom, once nothing else can move.

A way is considered when it is missed, and when worse work takes what it wants. Only the hopeful get a closer look.
"""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any

from simkit.engine.entity import Entity
from simkit.engine.events import INTERRUPTION
from simkit.engine.node import Gate, Node, Pool, Way, best_ticket, follow_misses

if TYPE_CHECKING:
    from simkit.engine.run import Run
    from simkit.engine.station import Job, Station

Holders = list[tuple[float, int, "Job"]]
"""The work in hand that may be displaced to free some of one supply, as (priority, begun, job), the worst last."""
Wants = list[tuple[Node | Pool, int, Holders]]
"""How much a gate takes of each supply, and who holds that."""

_RANK = attrgetter("rank")


def can_displace(way: Way) -> bool:
    for gate in way.gates():
        for supply in gate.wants:
            stations = supply.stations if isinstance(supply, Pool) else [supply.station]
            if any(each is not None and each.preempt for each in stations):
                return True
    return False


class Exposure:
    """Lists a station's work in hand among the holders of its place and of each resource that it needs."""

    __slots__ = ("_holders", "_waitlists", "_ways")

    def __init__(self, station: Station, holders: dict[Node | Pool, Holders]) -> None:
        self._holders = [holders[supply] for supply in station.takes]
        self._waitlists = [each for supply in station.takes for each in supply.waitlists]
        self._ways: list[Any] = list(
            {way: None for supply in station.takes if not supply.waitlists for way in supply.ways}
        )

    def add(self, job: Job) -> None:
        priority = job.entity.priority
        job.rank = rank = (priority, job.begun, job)
        for holders in self._holders:
            insort(holders, rank)
        for way in self._ways:
            if way.waiting and way.waiting[0][0] < priority:
                way.on_miss()
        if self._waitlists:
            for waitlist in self._waitlists:
                for way in waitlist.better_than(priority):
                    way.on_miss()

    def remove(self, job: Job) -> None:
        rank, job.rank = job.rank, None  # which also frees the job from a cycle
        for holders in self._holders:
            del holders[-1 if holders[-1] is rank else bisect_left(holders, rank)]


class Preemption:
    """Make it once the pools have their waitlists, and give the hand-off its `resolve`."""

    def __init__(self, run: Run, stations: list[Station]) -> None:
        self._run, self._handoff = run, run.handoff
        self._put_off = False
        holders: dict[Node | Pool, Holders] = defaultdict(list)
        for station in stations:
            station.exposure = Exposure(station, holders)
        self._wants: dict[Gate, Wants] = {}
        for way in {way: None for supply in holders for way in supply.ways}:
            for gate in way.gates():
                self._wants[gate] = [(supply, units, holders.get(supply, [])) for supply, units in gate.supplies()]
            follow_misses(way, self._considering(way))

    def _considering(self, way: Way) -> Callable[[], None]:
        """Counts a way as hopeful if it has a fallback, or worse work holds some of all that one of its gates lacks."""
        handoff, waiting = self._handoff, way.waiting
        gates = [self._wants[gate] for gate in way.gates()]
        if way.fallback:
            gates = [[]]  # as good as a gate that lacks nothing

        def consider() -> None:
            if waiting:
                for wants in gates:
                    for supply, units, holders in wants:
                        if not (holders and holders[-1][0] > waiting[0][0]) and supply.room < units:
                            break
                    else:
                        handoff.hopeful[way] = None
                        handoff.more_to_do = True
                        return

        return consider

    def resolve(self, now: float) -> bool:
        hopeful = self._handoff.hopeful
        tickets: list[Any] = [(ticket, way) for way in hopeful if (ticket := best_ticket(way))]
        if tickets and self._run.agenda.work_is_due(now):
            # Work that ends now is never displaced, and may leave room enough.
            if not self._put_off:
                self._put_off = True
                self._run.agenda.alarm(now, INTERRUPTION, self._settle)
            return False
        hopeful.clear()
        if len(tickets) > 1:
            tickets.sort(key=itemgetter(0))
        served = False
        for ticket, way in tickets:
            served = served or self._serve(way, ticket[2], now)
            if best_ticket(way):  # with too few victims it stays hopeful, since any unit that comes free may do
                way.on_miss()
        return served

    def _settle(self, _: None, now: float) -> None:
        self._put_off = False
        self._handoff.settle(now)

    def _serve(self, way: Any, entity: Entity, now: float) -> bool:
        victims: list[Job] = []
        target = way.fallback
        for node in [entity.target] if isinstance(way, Gate) else way.nodes():
            jobs = _victims(self._wants[node.way], entity.priority)
            if jobs and (not victims or min(map(_RANK, jobs)) > min(map(_RANK, victims))):
                victims, target = jobs, node
        if target is None:
            return False
        for job in victims:
            job.station.displace(job, now)
        self._handoff.send(entity, target, now)
        return True


def _shortfall(supply: Node | Pool, units: int, victims: list[Job]) -> int:
    for job in victims:
        units -= job.station.takes.get(supply, 0)
    return units - supply.room


def _victims(wants: Wants, priority: float) -> list[Job]:
    """The worst jobs whose going would open a gate; none if no such jobs would."""
    victims: list[Job] = []
    for supply, units, holders in wants:
        short, position = _shortfall(supply, units, victims), len(holders)
        while short > 0:
            position -= 1
            if position < 0 or holders[position][0] <= priority:
                return []
            if (job := holders[position][2]) not in victims:
                victims.append(job)
                short -= job.station.takes[supply]
    # One displaced for a later supply may have made an earlier victim needless.
    for job in sorted(victims, key=_RANK) if len(victims) > 1 else ():
        others = [other for other in victims if other is not job]
        if all(_shortfall(supply, units, others) <= 0 for supply, units, _ in wants):
            victims = others
    return victims
