"""What a user's function is given: the entity and the run."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np


class Entity(Protocol):
    """One thing that flows through a model."""

    @property
    def id(self) -> int: ...

    @property
    def created(self) -> float: ...

    @property
    def given(self) -> dict[str, Any]:
        """Its attributes, to read."""

    def __getitem__(self, name: str, /) -> Any:
        """The attribute's value. Raises KeyError if the entity has none of that name."""


class Sim(Protocol):
    """The run in progress."""

    @property
    def now(self) -> float: ...

    @property
    def env(self) -> Any:
        """The `simpy.Environment`."""

    @property
    def state(self) -> Any:
        """A namespace for the user's own objects, new in each run."""

    def rng(self, name: str, /) -> np.random.Generator:
        """The run's random stream of that name."""

    def entity(self, **attributes: Any) -> Entity:
        """A new entity, to put into a component."""

    def __getitem__(self, name: str, /) -> Any:
        """The running component or resource of that name."""
