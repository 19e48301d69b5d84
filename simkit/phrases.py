"""Pieces of English that messages and reports share."""

from __future__ import annotations

from collections.abc import Sequence


def listing(items: Sequence[str], most: int = 4, last: str = "and") -> str:
    """ "A, B and C", or past `most` items "A, B, C and 5 more". `last` is the word before the last item."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
