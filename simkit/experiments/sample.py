"""What an experiment keeps of one scenario: a few tables, each pooled over the replications."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from simkit.analysis.measures import ADDITIVE, COUNTS, is_share
from simkit.blueprint import Blueprint
from simkit.experiments.confidence import LEVEL, Estimate, Spread

Row = tuple[Any, ...]
"""`of`, `name`, then a label for each of `by` in a split table. A missing label is None."""

PERCENTILES = {"p50_time": 0.5, "p90_time": 0.9, "p95_time": 0.95}
ZERO_WHEN_ABSENT = frozenset((*COUNTS, *ADDITIVE))
"""The measures that are 0, and not missing, for a class that never came."""
SAME_FOR_ALL = frozenset(("capacity", "share_full"))
"""The measures that are the whole station's in the row of every class."""


class View(NamedTuple):
    """Which table: by interval or overall, split by class or not, and what of, if it is not the ordinary one."""

    timed: bool
    split: bool
    subject: str = ""


OVERALL = View(timed=False, split=False)
SERVICE = "service"
"""The subject of the tables of whole waits, which service levels are taken from."""
GAVE_UP = View(False, False, "gave up")
"""How many entities gave up waiting at least once."""


def measure_view(name: str) -> View:
    """That of one of the user's own measures. The first row and measure of its table are the figure itself."""
    return View(False, False, f"measure {name}")


class Block(NamedTuple):
    """The own figures of some replications, for the first `rows` rows of a table."""

    replications: int
    rows: int
    packed: bytes
    """Little-endian doubles by byte, row, column and replication, compressed with Zstandard."""

    @classmethod
    def of(cls, values: np.ndarray) -> Block:
        """From an array by replication, row and column."""
        import pyarrow as pa

        # Like bytes of like figures, put side by side, pack best.
        packed = pa.compress(
            values.astype("<f8")[..., None].view(np.uint8).transpose(3, 1, 2, 0).tobytes(), "zstd", asbytes=True
        )
        return cls(len(values), values.shape[1], packed)

    def unpack(self, columns: int) -> np.ndarray:
        import pyarrow as pa

        shape = (8, self.rows, columns, self.replications)
        numbers = pa.decompress(self.packed, math.prod(shape), "zstd", asbytes=True)
        return np.frombuffer(numbers, np.uint8).reshape(shape).transpose(3, 1, 2, 0).copy().view("<f8")[..., 0]


@dataclass(frozen=True)
class Panel:
    """One table, pooled over the replications."""

    rows: list[Row]
    edges: np.ndarray
    """The start of each interval, then the end of the last."""
    measures: tuple[str, ...]
    spread: Spread
    """By row, interval and measure."""
    pooled: tuple[str, ...] = ()
    """The means and shares in which a replication weighs as much as it has stays."""
    bounded: bool = True
    """Whether no figure can be below 0, and no share above 1."""
    blocks: Sequence[Block] = ()
    """In an overall table, each replication's own figures: its measures, then the stays behind each of `pooled`."""
    single: np.ndarray | None = None
    """In an unsplit table by interval, the least and the most of single runs, by row, interval and measure."""
    pulls: np.ndarray | None = None
    """In an overall table, how far each batch of replications pulls each of PERCENTILES: by batch, row, percentile."""
    so_far: np.ndarray | None = None
    """In an overall table, the pooled times if unfinished stays counted at their time so far, by row and measure."""
    unfinished: np.ndarray | None = None
    """In an overall table, the share of each row's stays that had not ended."""

    @cached_property
    def position(self) -> dict[Row, int]:
        return {row: at for at, row in enumerate(self.rows)}

    def limits(self, measure: str) -> tuple[float, float]:
        """The least and the most that a measure can be."""
        return (0, 1 if is_share(measure) else math.inf) if self.bounded else (-math.inf, math.inf)

    def estimate(self, measure: str, level: float = LEVEL) -> Estimate:
        """One measure, by row and interval."""
        return self.spread.at(..., self.measures.index(measure)).estimate(level, *self.limits(measure))

    def runs(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        """The columns of `blocks` by replication, row and column. NaN for a row of -1, or one that a run lacked."""
        places, columns = np.asarray(rows, dtype=np.intp), len(self.measures) + len(self.pooled)
        found = np.full((sum(block.replications for block in self.blocks), len(rows), columns), np.nan)
        done = 0
        for block in self.blocks:
            had = (places >= 0) & (places < block.rows)
            found[done : done + block.replications, had] = block.unpack(columns)[:, places[had]]
            done += block.replications
        return found


@dataclass(frozen=True)
class Sample:
    """The finished replications of one scenario, in order."""

    blueprint: Blueprint
    replications: np.ndarray
    ends: np.ndarray
    """When each one stopped."""
    panels: dict[View, Panel] = field(default_factory=dict)

    def runs(self, view: View, rows: Sequence[Row]) -> np.ndarray:
        """`Panel.runs` for rows of an overall table. A class that never came has counts of 0, and no times."""
        panel = self.panels[view]
        found = panel.runs([panel.position.get(row, -1) for row in rows])
        if view.split:
            whole = self.runs(view._replace(split=False), names := list(dict.fromkeys(row[:2] for row in rows)))
            parents = [*map({name: at for at, name in enumerate(names)}.__getitem__, (row[:2] for row in rows))]
            for at, measure in enumerate(panel.measures):
                if measure in ZERO_WHEN_ABSENT or measure in SAME_FOR_ALL:
                    absent = whole[:, parents, at] * (measure in SAME_FOR_ALL)  # NaN where the whole has none
                    np.copyto(found[..., at], absent, where=np.isnan(found[..., at]))
        return found
