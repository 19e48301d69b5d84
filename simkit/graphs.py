"""Walking a graph whose links are worked out on the way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any


def reach(starts: Iterable[Any], onward: Callable[[Any], Iterable[Any]]) -> Iterator[Any]:
    """The starts and all that can be reached from them, each once, nearest first."""
    found = list(seen := dict.fromkeys(starts))
    for each in found:
        yield each
        for other in onward(each):
            if other not in seen:
                seen[other] = None
                found.append(other)
