"""The errors that simkit raises. Each survives pickling, and being rebuilt from its `args` as SimPy does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


class SimkitError(Exception):
    """The base of every error that simkit raises on purpose."""


class ModelError(SimkitError):
    """A model, or a request about one, is wrong. Raised before anything runs."""


class InputError(SimkitError):
    """A file or table cannot be read, or has two readings."""


class RunError(SimkitError):
    """A run cannot go on."""


class DeadlockError(RunError):
    """Entities wait on each other for good: in `components`, since `time`. `result` is the run so far."""

    def __init__(self, message: str, time: float = 0.0, components: Sequence[str] = (), result: Any = None) -> None:
        super().__init__(message, time, components, result)
        self.time = time
        self.components = list(components)
        self.result = result

    def __str__(self) -> str:
        return str(self.args[0])


def refuse(subject: str, problems: Sequence[str]) -> None:
    """Raise one ModelError that lists every problem with `subject`, if there are any."""
    if len(problems) == 1:
        raise ModelError(f"{subject}: {problems[0]}")
    if problems:
        raise ModelError(f"{subject} has {len(problems)} problems:" + "".join(f"\n  - {each}" for each in problems))
