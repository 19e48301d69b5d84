"""Entry: a named door."""

from __future__ import annotations

from collections.abc import Iterator

from simkit.components.base import Component, description
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.routing import Route
from simkit.running.steps import RunningEntry


@description
class Entry(Component):
    """A named door, fed only by Arrivals. Those who cannot go on wait at it in single file."""

    predictable = True

    def is_single_file(self) -> bool:
        return True

    def link_problems(self, route: Route | None, senders: list[Component]) -> Iterator[str]:
        for sender in senders:
            if sender.role != "source":
                yield f"an Entry is fed only by Arrivals, not by {sender}. Use a Queue here."

    def start(self, run: Run) -> Running:
        return RunningEntry(self, run)
