"""One replication, from the model to the readings that are kept of it. This is all that a worker runs."""

from __future__ import annotations

import time
from collections import deque
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from simkit.analysis import Result
from simkit.errors import SimkitError
from simkit.experiments.occupancy import Occupancy
from simkit.experiments.reading import Probe, Reading
from simkit.experiments.sample import View
from simkit.limits import limits
from simkit.simulation import run

if TYPE_CHECKING:
    from simkit.model import Model

_ROWS_AT_ONCE = 15_000


class RunKey(NamedTuple):
    """One replication of the scenario with this number."""

    replication: int
    scenario: int


class Record(NamedTuple):
    """What is kept of one replication."""

    unit: RunKey
    end: float
    readings: dict[View, Reading | Occupancy]
    problem: str = ""
    """In a lenient assignment, why the run could not go on. There are then no readings."""

    @property
    def figures(self) -> int:
        """How many its tables have."""
        return sum(each.values.size for each in self.readings.values() if isinstance(each, Reading))


class Failure(NamedTuple):
    """What stopped a replication."""

    unit: RunKey
    error: BaseException


class TaskResult(NamedTuple):
    """The replications of one task, up to the first that failed."""

    finished: list[Record]
    seconds: float
    failure: Failure | None = None


@dataclass(frozen=True)
class Assignment:
    """Some models by their numbers, and what to measure in each replication."""

    models: dict[int, Model]
    seed: int
    probes: list[Probe]
    lenient: bool = False
    """Whether a run that cannot go on, such as one that deadlocks, is noted in its Record and stops no others."""
    in_turn: bool = False
    """Whether each run is measured before the next begins, as the user's functions may read what it left behind."""
    limits: dict[str, int] = field(default_factory=lambda: asdict(limits))

    def run(self, units: list[RunKey]) -> TaskResult:
        began, finished, failure = time.perf_counter(), [], None
        waiting = deque(units)
        while waiting and failure is None:
            results, failure = self._run_some(waiting)
            for unit, result in results:
                try:
                    finished.append(self._measure(unit, result))
                except BaseException as error:
                    failure = Failure(unit, error)
                    break
            results = result = None  # type: ignore[assignment]  # or a long log would live through the next run
        return TaskResult(finished, time.perf_counter() - began, failure)

    def _run_some(self, waiting: deque[RunKey]) -> tuple[list[tuple[RunKey, Result | str]], Failure | None]:
        """One long replication, or a few short ones: taking turns with measuring would keep the caches cold."""
        results: list[tuple[RunKey, Result | str]] = []
        rows = 0
        while waiting and rows < _ROWS_AT_ONCE and not (results and self.in_turn):
            unit = waiting.popleft()
            try:
                result = run(self.models[unit.scenario], seed=self.seed, replication=unit.replication, progress=False)
            except BaseException as error:
                if not (self.lenient and isinstance(error, SimkitError)):
                    return results, Failure(unit, error)
                results.append((unit, str(error)))
            else:
                results.append((unit, result))
                rows += len(result.log.time)
        return results, None

    def _measure(self, unit: RunKey, result: Result | str) -> Record:
        if isinstance(result, str):
            return Record(unit, 0.0, {}, problem=result)
        return Record(unit, result.end, {view: each for probe in self.probes for view, each in probe(result).items()})
