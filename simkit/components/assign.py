"""Assign: gives attributes on the way."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any

from simkit.components.base import Component, attribute_mistakes, description
from simkit.components.running import Running
from simkit.engine.entity import Entity
from simkit.engine.node import Node
from simkit.engine.run import Run


@description
class Assign(Component):
    """Gives each entity `attributes`, in order. It takes no time and holds nobody."""

    attributes: Mapping[str, Any] = field(default_factory=dict)

    predictable = True

    def mistakes(self) -> Iterator[str]:
        yield from super().mistakes()
        yield from attribute_mistakes(self.attributes)
        if isinstance(self.attributes, Mapping):
            self._set(attributes=dict(self.attributes))

    def assigns(self) -> Mapping[str, Any]:
        return self.attributes

    def holds_nobody(self) -> bool:
        return True

    def start(self, run: Run, node: Node) -> Running:
        running = Running(run, node)
        draws = [(name, running.bind(f"attribute {name}", value, "any")) for name, value in self.attributes.items()]
        for name in self.attributes:
            run.recorder.declare(name)

        set_attribute = Entity.__setitem__  # a plain call is quicker than entity[name] = value

        def enter(entity: Entity, now: float) -> bool:
            for name, draw in draws:
                set_attribute(entity, name, draw(entity))
            return True

        node.enter = enter
        return running
