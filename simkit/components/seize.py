"""Seize and Release: holding a resource over several steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.components.base import Component, description
from simkit.components.needs import Needs, amounts_of, is_fixed, needs_of, resources_in, surely_needed
from simkit.components.resource import Resource
from simkit.components.running import Running
from simkit.engine.entity import Entity, Extras
from simkit.engine.node import Node, Pool, units_in
from simkit.engine.run import Run
from simkit.values import Kind, run_error


@description
class _Holding(Component):
    resource: Any = None

    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        self._set(resource=needs_of("resource", self.resource))
        if not (resources := resources_in(self.resource)):
            yield f"it {'seizes' if self.seizes else 'releases'} nothing. Give it resource=, an sk.Resource."
        for each in resources:
            if each.travel is not None:
                yield f"{each} travels, so it needs a location. Use it in a Transport, or in a Process with at=."

    def values(self) -> dict[str, tuple[Any, Kind]]:
        return amounts_of("resource", self.resource)

    def requests(self) -> list[tuple[str, Needs]]:
        return [("entering", self.resource)]

    def resources(self) -> Mapping[Resource, int]:
        return surely_needed(self.resource)

    def holds_nobody(self) -> bool:
        return True


@description
class Seize(_Holding):
    """Takes `resource` until a Release or an Exit. The wait for it is spent in the component before."""

    seizes = True

    def takes(self) -> Mapping[Resource, int]:
        return self.resources()

    def may_ask_more(self) -> bool:
        return not is_fixed(self.resource)

    def start(self, run: Run, node: Node) -> Running:
        units = dict(run.claims(self.resource))

        def enter(entity: Entity, now: float) -> bool:
            if entity.extras is None:
                entity.extras = Extras()
                entity.extras.held.update(units)
            else:
                entity.extras.hold(units)
            return True

        node.enter = enter
        return Running(run, node)


@description
class Release(_Holding):
    """Gives back `resource`, which the entity must hold. A batch gives back its own, or else each member's."""

    releases = True

    def start(self, run: Run, node: Node) -> Running:
        claims = run.claims(self.resource)
        everything, every_unit = dict(claims), units_in(claims)

        def release(entity: Entity, pool: Pool, units: int, now: float) -> None:
            holder = entity.extras or entity.more()
            while (held := holder.held.get(pool, 0)) < units and holder.family:
                if holder.family.original.extras is holder:
                    break
                holder = holder.family.original.more()
            if held >= units:
                if held == units:
                    del holder.held[pool]
                else:
                    holder.held[pool] = held - units
                run.handoff.give_back(entity.key, (pool,) * units, now)
            elif entity.members:
                for member in entity.members:
                    release(member, pool, units, now)
            else:
                problem = f"it is to release {units} of {pool.name!r}, but holds {held}. Send it through a Seize first."
                raise run_error(run.binding(self.name, "resource"), entity, problem)

        def enter(entity: Entity, now: float) -> bool:
            extras = entity.extras
            if extras is None or extras.held != everything or extras.family or extras.members or extras.steps:
                for pool, units in claims:
                    release(entity, pool, units, now)
            else:  # as usual it has nothing else, and an entity without extras is quicker
                entity.extras = None
                run.handoff.give_back(entity.key, every_unit, now)
            return True

        node.enter = enter
        return Running(run, node)
