"""An entity's attributes as a dict. A compiled class cannot derive from dict in this way, so this stays interpreted."""

from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any


class Attributes(dict[str, Any]):
    """A copy of an entity's attributes that passes on what is set in it."""

    def __init__(self, entity: Any) -> None:
        super().__init__(entity.given)
        self._entity = entity

    def __setitem__(self, name: str, value: Any) -> None:
        self._entity[name] = value
        super().__setitem__(name, value)

    def __ior__(self, others: Any) -> Any:  # type: ignore[misc]
        self.update(others)
        return self

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)

    def _refuse(self, *arguments: Any) -> Any:
        raise TypeError('An attribute cannot be removed. Write entity["name"] = None instead.')

    update: Any = MutableMapping.update
    setdefault: Any = MutableMapping.setdefault
    __delitem__ = pop = popitem = clear = _refuse
