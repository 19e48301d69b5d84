"""The log in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from simkit.analysis.result import Result


def messages(result: Result, rows: ArrayLike) -> list[str]:
    """The words of `Result.trace` for these rows of the log."""
    raise NotImplementedError
