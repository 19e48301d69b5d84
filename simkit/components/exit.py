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
