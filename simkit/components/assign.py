"""Assign: gives attributes on the way."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any

from simkit.components.base import Component, attribute_mistakes, description
from simkit.engine.component import Running
from simkit.engine.run import Run
from simkit.running.steps import RunningAssign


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

    def start(self, run: Run) -> Running:
        return RunningAssign(self, run)
