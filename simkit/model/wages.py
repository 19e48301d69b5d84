"""The time for which places are paid although a run's log does not show them on offer."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.blueprint import PaidTime
from simkit.clock import Clock
from simkit.model.network import Network
from simkit.values import Schedule


def paid_breaks(network: Network, clock: Clock, end: float) -> Iterator[PaidTime]:
    """The breaks of Shifts that begin before `end`."""
    for of, name, capacity in _schedules(network):
        if capacity.paid() != capacity:
            for start, stop, resting in (capacity.paid() + -1 * capacity).timetable(clock).blocks_before(end):
                if resting:
                    yield of, name, start, stop, resting


def last_duties(network: Network, clock: Clock) -> Iterator[PaidTime]:
    """In a drained run of one working day, the duties after the arrivals stop, where they end within another day."""
    if clock.closing is None:
        return
    for of, name, capacity in _schedules(network):
        timetable = capacity.paid().timetable(clock)
        ends = timetable.steady_from
        if not timetable.period and not timetable.at(ends) and ends <= clock.closing + clock.length("1d"):
            yield from ((of, name, *block) for block in timetable.blocks_before(ends, clock.closing) if block[2])


def _schedules(network: Network) -> Iterator[tuple[str, str, Schedule]]:
    capacities = [("component", each.name, places) for each, places in network.places.items()]
    for of, name, capacity in capacities + [("resource", each.name, each.capacity) for each in network.resources]:
        if isinstance(capacity, Schedule) and None not in capacity.parts():
            yield of, name, capacity
