"""The task that a worker process runs."""

from __future__ import annotations

import pickle
from functools import lru_cache

from simkit.errors import ModelError, RunError, SimkitError
from simkit.experiments.assignment import Failure, RunKey, TaskResult
from simkit.experiments.payload import Payload, versions
from simkit.limits import limits

_opened = lru_cache(maxsize=1)(Payload.open)


def run_payload(payload: Payload, units: list[RunKey]) -> TaskResult:
    """Run these replications of a packed assignment. Whatever goes wrong comes back in the result."""

    def failed(error: SimkitError) -> TaskResult:
        return TaskResult([], 0.0, Failure(units[0], error))

    if payload.versions != versions():
        return failed(
            RunError(f"A worker has {versions()}, and this machine has {payload.versions}. Install the same on both.")
        )
    try:
        assignment, generators = _opened(payload)
    except Exception as error:
        problem = f"A worker could not load the model ({type(error).__name__}: {error}). Install what it lacks there."
        return failed(RunError(problem))
    for name, limit in assignment.limits.items():
        setattr(limits, name, limit)
    states = pickle.dumps(generators)
    result = assignment.run(units)
    if pickle.dumps(generators) != states:
        return failed(ModelError(_OWN_GENERATOR))
    if result.failure is None:
        return result
    return result._replace(failure=Failure(result.failure.unit, _portable(result.failure.error)))


def _portable(error: BaseException) -> BaseException:
    """The error with its traceback and its causes, or a stand-in for it where it cannot be pickled."""
    import cloudpickle
    from tblib import pickling_support

    pickling_support.install(error)
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:
        stand_in = type(error)(str(error)) if isinstance(error, SimkitError) else Exception(repr(error))
        stand_in.__cause__ = error.__cause__ and _portable(error.__cause__)
        error = stand_in.with_traceback(error.__traceback__)
        pickling_support.install(error)
    return error


_OWN_GENERATOR = (
    "The model draws from a random generator of its own. Each worker has a copy of that, so they would all draw "
    'the same numbers. Draw from sim.rng("any name") instead.'
)
