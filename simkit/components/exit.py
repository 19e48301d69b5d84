"""Exit: where entities leave the model."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.components.base import Component, description, one_of
from simkit.components.running import Running
from simkit.engine.entity import Entity
from simkit.engine.node import Node
from simkit.engine.run import Run


@description
class Exit(Component):
    """The way out. It gives back whatever an entity still holds.

    `lost` says whether those who leave here were not served. Left out, it depends on how each came: those who gave up,
    or were turned away by `when_closed` or by a FirstOpen, are lost.
    """

    lost: bool | None = None

    role = "exit"
    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from one_of("lost", self.lost, True, False, None)

    def is_lost(self) -> bool | None:
        return self.lost

    def start(self, run: Run, node: Node) -> Running:
        return RunningExit(run, node)


class RunningExit(Running):
    def __init__(self, run: Run, node: Node) -> None:
        super().__init__(run, node)
        node.retire = self._retire

    @property
    def count(self) -> int:
        return 0

    def drain(self, now: float) -> None:
        self.node.enter = self._retire  # so that the last to leave is noticed

    def _retire(self, entity: Entity, now: float) -> None:
        if (extras := entity.extras) is not None and (extras.held or extras.members):
            self.run.release_all(entity, now)
        self.run.retire(entity, now)
