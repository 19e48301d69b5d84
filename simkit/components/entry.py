"""Entry: a named door."""

from __future__ import annotations

from collections import deque

from simkit.components.base import Component, description
from simkit.components.running import Running
from simkit.engine.node import Node
from simkit.engine.run import Run


@description
class Entry(Component):
    """A named door, fed only by Arrivals. Those who cannot go on wait at it in single file."""

    def start(self, run: Run, node: Node) -> Running:
        node.line, node.fifo = deque(), True
        return Running(run, node)
