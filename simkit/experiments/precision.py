"""How many replications it takes to pin the headline times down."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from simkit.experiments.sample import OVERALL, Sample

SMALL = 0.05
"""A time below this share of the time in the system is held to the precision of that share. Relative to a mean
near 0, no number of replications would do."""
FEWEST = 10
"""With fewer replications, an interval is too often tight by luck."""


class Width(NamedTuple):
    """Half the confidence interval of a headline time, over its mean. Infinite where it has no interval."""

    share: float
    scenario: Any
    name: str


def widest(samples: dict[Any, Sample]) -> Width:
    """The least precise `mean_time` of the system, a group or a waiting place, in any scenario."""
    unknown = Width(math.inf, next(iter(samples)), "System")
    return max(_spreads(samples), key=lambda spread: spread.share, default=unknown)


def needed(count: int, share: float, precision: float) -> int:
    """The replications to try next. At most four times as many, since the spread itself is uncertain."""
    return max(count + 5, math.ceil(count * min(4, 1.05 * (share / precision) ** 2)))


def _spreads(samples: dict[Any, Sample]) -> Iterator[Width]:
    for label, sample in samples.items():
        panel = sample.panels[OVERALL]
        mean, _, high, n = (each[:, 0] for each in panel.estimate("mean_time"))
        floor = SMALL * np.nan_to_num(mean[panel.rows.index(("system", "System"))])
        waits = {("component", part.name) for part in sample.blueprint.parts if part.role == "wait"}
        # In a closed loop no stay in the system ever ends, and the groups' times are all that there is to pin down.
        may_end = any(part.role == "exit" for part in sample.blueprint.parts)
        for at, (of, name) in enumerate(panel.rows):
            if (of == "system" and may_end) or (n[at] and (of in ("system", "group") or (of, name) in waits)):
                half = high[at] - mean[at] if n[at] > 1 else math.inf
                yield Width(float(half / max(mean[at], floor)) if 0 < half < math.inf else half, label, name)
