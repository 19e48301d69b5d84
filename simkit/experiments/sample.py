"""What an experiment keeps of one scenario: the same few tables from each replication, as arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from simkit.blueprint import Blueprint

Row = tuple[Any, ...]
"""`of`, `name`, then a label for each of `by` in a split table. A missing label is None."""


class View(NamedTuple):
    """Which table: by interval or overall, and split by `by` or not."""

    timed: bool
    split: bool


OVERALL = View(timed=False, split=False)


@dataclass(frozen=True)
class Panel:
    """One table in every replication."""

    rows: list[Row]
    edges: np.ndarray
    """The start of each interval, then the end of the last."""
    measures: tuple[str, ...]
    values: np.ndarray
    """By replication, row, interval and measure."""


@dataclass(frozen=True)
class Sample:
    """The finished replications of one scenario, in order."""

    blueprint: Blueprint
    replications: np.ndarray
    ends: np.ndarray
    """When each one stopped."""
    panels: dict[View, Panel]
    custom: dict[str, np.ndarray]
    """The user's own measures."""
