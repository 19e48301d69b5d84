"""Collecting one scenario's replications, in order, whatever order they finish in."""

from __future__ import annotations

from typing import Any

import numpy as np

from simkit.experiments.assignment import Record
from simkit.experiments.occupancy import Occupancy, OccupancyPooler
from simkit.experiments.pooling import Pooler
from simkit.experiments.reading import Reading
from simkit.experiments.sample import Panel, Sample, View
from simkit.model import Model


class Collector:
    """The replications of one scenario, from number `first` up."""

    def __init__(self, label: Any, model: Model, first: int, unbounded: frozenset[str]) -> None:
        """The figures of the `unbounded` subjects are the user's own, and may be any number."""
        self.label, self.model = label, model
        self.poolers: dict[View, Any] = {}
        """The Pooler or the OccupancyPooler of each table."""
        self.asked = 0
        """How many replications have been started."""
        self.problem = ""
        """Why its first failed replication could not go on, where failures are not raised."""
        self._unbounded, self._next = unbounded, first
        self._early: dict[int, Record] = {}
        self._ends: dict[int, float] = {}
        self._sample: Sample | None = None

    def __len__(self) -> int:
        return len(self._ends)

    def add(self, record: Record) -> None:
        self._early[record.unit.replication] = record
        while self._next in self._early:
            self._pool(self._early.pop(self._next))
            self._next += 1

    def give_up_waiting(self) -> None:
        """Pool the replications that finished ahead of one that now never will."""
        for replication in sorted(self._early):
            self._pool(self._early.pop(replication))

    def sample(self) -> Sample:
        if self._sample is None:
            panels: dict[View, Panel] = {}
            for view in sorted(self.poolers):  # each unsplit view comes before its split one
                whole = panels[view._replace(split=False)] if view.split else None
                panels[view] = self.poolers[view].panel(whole, bounded=view.subject not in self._unbounded)
            ends = np.array(list(self._ends.values()), dtype=float)
            self._sample = Sample(self.model.blueprint, np.array(list(self._ends)), ends, panels)
        return self._sample

    def _pooler(self, view: View, first: Reading | Occupancy) -> Any:
        return OccupancyPooler() if isinstance(first, Occupancy) else Pooler(view, self.model.blueprint, first)

    def _pool(self, record: Record) -> None:
        self.problem = self.problem or record.problem
        if self.problem:
            return
        self._sample, self._ends[record.unit.replication] = None, record.end
        for view, reading in record.readings.items():
            if view not in self.poolers:
                self.poolers[view] = self._pooler(view, reading)
            self.poolers[view].add(record.unit.replication, reading)
