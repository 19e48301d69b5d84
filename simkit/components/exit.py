"""Exit: where entities leave the model."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.components.base import Component, description, one_of
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.steps import RunningExit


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

    def start(self, run: Run) -> Running:
        return RunningExit(self, run)
