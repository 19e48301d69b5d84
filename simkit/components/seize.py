"""Seize and Release: holding a resource over several steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from simkit.components.base import Component, description
from simkit.components.needs import Needs, amounts_of, is_fixed, needs_of, resources_in, surely_needed
from simkit.components.resource import Resource
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.steps import RunningRelease, RunningSeize
from simkit.values import ValueKind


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

    def values(self) -> dict[str, tuple[Any, ValueKind]]:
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

    def start(self, run: Run) -> Running:
        return RunningSeize(self, run)


@description
class Release(_Holding):
    """Gives back `resource`, which the entity must hold. A batch gives back its own, or else each member's."""

    releases = True

    def start(self, run: Run) -> Running:
        return RunningRelease(self, run)
