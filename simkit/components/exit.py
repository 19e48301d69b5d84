"""Exit: where entities leave the model."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.components.base import Component, description, one_of
from simkit.components.running import Running
from simkit.engine.entity import Entity
from simkit.engine.node import Node
from simkit.engine.rules import Route
from simkit.engine.run import Run


@description
class Exit(Component):
    """The way out. It gives back whatever an entity still holds.

    `lost=True` says that those who leave here were not served. That is the default for an Exit reached only by
    reneging, by `when_closed`, or as a fallback of a FirstOpen out of Arrivals or an Entry.
    """

    lost: bool | None = None

    role = "exit"

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from one_of("lost", self.lost, True, False, None)

    def start(self, run: Run, node: Node) -> Running:
        return RunningExit(run, node)


class RunningExit(Running):
    def __init__(self, run: Run, node: Node) -> None:
        super().__init__(run, node)
        node.final = True

    def connect(self, route: Route | None) -> None:
        if self.run.entities_carry_things:
            self.node.enter = self._leave_model

    @property
    def count(self) -> int:
        return 0

    def drain(self, now: float) -> None:
        self.node.enter = self._leave_model

    def _leave_model(self, entity: Entity, now: float) -> None:
        run = self.run
        if (extras := entity.extras) is not None and (extras.held or extras.members):
            run.release_all(entity, now)
        if entity.key < 0 or run.draining:
            run.retire(entity, now)
        else:
            run.handoff.gone += 1
