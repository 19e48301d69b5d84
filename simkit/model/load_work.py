"""The work that one entity's stay in a component gives to stations and resources."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.clock.notation import is_number
from simkit.components import Bag, Component, Path, Process, Resource
from simkit.components.base import Named
from simkit.model.load_reading import Reader
from simkit.model.network import Network
from simkit.values import Schedule


def is_station(component: Component) -> bool:
    """Whether it has places that entities keep for a time of its own."""
    return component.role == "work" or (component.role == "travel" and not component.holds_nobody())


def timings(component: Component) -> list[Any]:
    """The values that its work depends on."""
    wanted = is_station(component) or isinstance(component, Path)
    return [value for name, (value, _) in component.values().items() if wanted and name != "changeover"]


def stay(component: Component, attributes: Mapping[str, Any], in_step: bool, reader: Reader) -> float:
    """The mean time of the work or the journey itself."""
    what = f"the time of {component.name!r}"
    if not is_station(component) and not isinstance(component, Path):
        return 0.0
    if isinstance(component, Path) and component.time is None:
        speeds = reader.outcomes(component.speed, attributes, in_step)
        pace = sum(
            share
            * (1 / speed if is_number(speed) and speed else reader.guess(f"the speed of {component.name!r} varies"))
            for share, speed in speeds
        )
        return reader.mean(component.length, attributes, what, in_step) * pace
    if isinstance(component, Process | Bag | Path) and component.time is not None:
        return reader.mean(component.time, attributes, what, in_step)
    return reader.guess(f"{what} is up to its {'work= function' if isinstance(component, Process) else 'own code'}")


def charges(component: Component, time: float, network: Network, reader: Reader) -> Iterator[tuple[Named, float]]:
    """How long a stay of this `time` keeps each station's place, and each resource's units in all."""
    door, claims = network.gates[component]
    needs: Mapping[Resource, int] = claims
    if not isinstance(component, Process):
        # On a Path, an entity already has its place and its resources at the far end.
        yield from ((each, time * units) for each, units in needs.items())
        if is_station(door):
            yield door, time
        return
    if component.changeover:
        time += reader.guess(f"the changeovers of {component.name!r} depend on the order of its work")
    if component.preempt == "restart":
        time += reader.guess(f"work at {component.name!r} may be started again")
    repairs = time * _downtime(component, reader)
    yield component, time + repairs
    if needs and component.failures and component.failures.clock == "calendar":
        repairs = reader.guess(f"how often {component.name!r} fails while at work is not known")
    yield from ((each, (time + repairs) * units) for each, units in needs.items())


def _downtime(process: Process, reader: Reader) -> float:
    """The time under repair for each unit of time in working order."""
    if process.failures is None:
        return 0.0
    before = len(reader.doubts)
    life = reader.mean(process.failures.after, {}, f"the time to failure of {process.name!r}")
    if len(reader.doubts) > before or not life or isinstance(process.failures.after, Schedule):
        return reader.guess(f"how often {process.name!r} fails is not known")
    return reader.mean(process.failures.repair, {}, f"the repair time of {process.name!r}") / life
