"""One replication, from the model to the small tables that are kept of it. This is all that a worker runs."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from simkit.analysis import Result, Table
from simkit.errors import RunError
from simkit.experiments.sample import View
from simkit.limits import limits
from simkit.simulation import run

if TYPE_CHECKING:
    from simkit.model import Model

OF = ("component", "group", "resource", "system")
_ROWS_AT_ONCE = 15_000


class Unit(NamedTuple):
    """One replication of the scenario at this position."""

    replication: int
    scenario: int


class Record(NamedTuple):
    """What is kept of one replication."""

    unit: Unit
    end: float
    tables: dict[View, dict[str, Table]]
    """For each `of`."""
    custom: list[float]
    extra: Any


class Failure(NamedTuple):
    """What stopped a replication. Pickling drops an error's cause, so a worker sends that beside it."""

    unit: Unit
    error: BaseException
    cause: BaseException | None = None


class Batch(NamedTuple):
    """The replications of one task, up to the first that failed."""

    finished: list[Record]
    seconds: float
    failure: Failure | None = None


@dataclass(frozen=True)
class Job:
    """The models, and what to measure in each replication."""

    models: list[Model]
    seed: int
    every: float | None = None
    by: tuple[str, ...] = ()
    within: float | None = None
    when: str = "left"
    measures: dict[str, Callable[[Result], Any]] = field(default_factory=dict)
    extra: Callable[[Result], Any] | None = None
    """Anything more that simkit itself needs from each result."""
    limits: dict[str, int] = field(default_factory=lambda: asdict(limits))

    def run(self, units: list[Unit]) -> Batch:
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
        return Batch(finished, time.perf_counter() - began, failure)

    def _run_some(self, waiting: deque[Unit]) -> tuple[list[tuple[Unit, Result]], Failure | None]:
        """One long replication, or a few short ones: taking turns with measuring would keep the caches cold.

        The user's own measures may read what their run left behind, so each follows its run directly.
        """
        results: list[tuple[Unit, Result]] = []
        rows = 0
        while waiting and rows < _ROWS_AT_ONCE and not (results and self.measures):
            unit = waiting.popleft()
            try:
                result = run(self.models[unit.scenario], seed=self.seed, replication=unit.replication, progress=False)
            except BaseException as error:
                return results, Failure(unit, error)
            results.append((unit, result))
            rows += len(result.log.time)
        return results, None

    def _measure(self, unit: Unit, result: Result) -> Record:
        scopes = [of for of in OF if of != "resource" or result.blueprint.resources]
        tables = {
            View(timed=every is not None, split=by is not None): result.measure_each(
                scopes, every, by, self.within, self.when
            )
            for every in dict.fromkeys((None, self.every))
            for by in ([None, list(self.by)] if self.by else [None])
        }
        custom = [_custom(name, function, result) for name, function in self.measures.items()]
        return Record(unit, result.end, tables, custom, self.extra(result) if self.extra else None)


def _custom(name: str, function: Callable[[Result], Any], result: Result) -> float:
    try:
        value = function(result)
    except Exception as error:
        raise RunError(f"Your measure {name!r} raised {type(error).__name__}: {error}") from error
    if value is None:
        return math.nan
    if not isinstance(value, Real | np.bool_) or math.isinf(value):
        shown = repr(value) if np.isscalar(value) else f"a {type(value).__name__}"
        raise RunError(f"Your measure {name!r} gave {shown}. It must give one finite number, or None if it has none.")
    return float(value)
