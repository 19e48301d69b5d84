"""The check that a working day's last staff can stay on, as they do from `duration`."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.clock import Clock
from simkit.components import Component
from simkit.components.base import Named
from simkit.components.needs import surely_needed
from simkit.errors import ModelError
from simkit.model.network import Network
from simkit.values import Schedule
from simkit.values.shift import Shift


def shift_problems(network: Network, clock: Clock) -> Iterator[tuple[Component, str]]:
    """Each line or Process in which people would wait from the end of the last Shift until the drain begins."""
    if clock.closing is None:
        return
    try:
        ends, closed = _closings(network, clock)
    except ModelError:  # the checks of values name that
        return
    if not closed or not 0 < (last := max(ends)) < clock.closing:
        return
    lanes = {lane for rule in network.switching for lane in rule.ends}
    for component, targets in network.targets.items():
        gates = [network.gates[target] for target in targets]
        is_stranded = gates and all(place in closed or not closed.isdisjoint(units) for place, units in gates)
        if is_stranded and component not in lanes and "closed" not in network.side_routes.get(component, ()):
            yield component, _problem(last, clock, "anyone left here", ", or a Queue when_closed=")
        # What it takes on entering is waited for in the component before.
        inside = [unit for title, needs in component.requests() if title != "entering" for unit in surely_needed(needs)]
        if absent := [each for each in inside if each in closed and each not in component.takes()]:
            yield component, _problem(last, clock, f"work here that needs {absent[0].name!r}", "")


def _problem(last: float, clock: Clock, waiter: str, other_mend: str) -> str:
    assert clock.closing is not None
    return (
        f"the last shift ends at {clock.label(last)}, but staff stay on only from the end of `duration`, so {waiter} "
        f"would wait until {clock.label(clock.closing)}. Give the model duration={_written(last, clock)}{other_mend}. "
        "If that wait is meant, give the shifts repeat=False."
    )


def _written(length: float, clock: Clock) -> str:
    """A length as the user may type it. It is in minutes or seconds where the model's unit would round it."""
    if float(f"{length:g}") == length:
        return f"{length:g}"
    seconds = round(length * clock.seconds, 6)
    return f'"{seconds:.12g}s"' if seconds % 60 else f'"{seconds / 60:g}min"'


def _closings(network: Network, clock: Clock) -> tuple[list[float], set[Named]]:
    """When each part of a capacity's schedule last changes, and what is closed from then on for want of a Shift.

    A Shift that nobody works counts, so that a search over the numbers on each is not stopped.
    """
    ends: list[float] = []
    closed: set[Named] = set()
    for named in (*network.components, *network.resources):
        if isinstance(schedule := named.places(), Schedule):
            timetable, terms = schedule.timetable(clock), schedule.terms()
            ends += [each.timetable(clock).steady_from for each in terms]
            is_by_shifts = any(isinstance(each, Shift) and each.repeat is None for each in terms)
            if is_by_shifts and not timetable.period and timetable.at(timetable.steady_from) == 0:
                closed.add(named)
    return ends, closed
