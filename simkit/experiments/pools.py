"""Where tasks run: processes on this machine, or a Dask cluster."""

from __future__ import annotations

import os
import random
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from typing import Any, ClassVar, Protocol

from simkit.errors import ModelError, RunError
from simkit.experiments.assignment import RunKey, TaskResult
from simkit.experiments.payload import Payload, own_modules
from simkit.experiments.worker import run_payload

IDLE_SECONDS = 60
"""How long local workers stay, ready for the next experiment."""
PATIENCE_SECONDS = 60
"""How long a cluster may have no workers, or give no answer."""
LARGE_BYTES = 200_000
"""A smaller assignment goes with each task, so that no worker waits to fetch it from one that has died."""


class Workers(Protocol):
    """Workers that have one assignment."""

    size: int
    backlog: int
    """How many tasks to keep submitted for each worker."""

    def submit(self, units: list[RunKey]) -> Any:
        """Start a task, and give its future."""

    def collect(self, future: Any) -> TaskResult | None:
        """What a finished task gave, or None where its worker died."""

    def watch(self) -> None:
        """Called while nothing finishes. Raises a RunError if nothing ever will."""

    def abandon(self, futures: list[Any]) -> None:
        """Stop these tasks, without waiting for them."""


class LocalPool:
    """Processes started by loky. They are simkit's own, so stopping them harms no other user of joblib."""

    backlog = 2
    _kept: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def __init__(self, payload: Payload, size: int) -> None:
        self.size = size
        self._payload = payload
        self._executor: Any = None

    @classmethod
    def is_warm(cls, size: int) -> bool:
        return _surroundings(size) in cls._kept

    def submit(self, units: list[RunKey]) -> Any:
        from joblib.externals.loky import BrokenProcessPool

        try:
            return self._submit(units)
        except BrokenProcessPool:
            self.abandon([])
            return self._submit(units)

    def collect(self, future: Any) -> TaskResult | None:
        from joblib.externals.loky import BrokenProcessPool

        try:
            return future.result()
        except BrokenProcessPool:
            return None

    def watch(self) -> None:
        """loky itself notices a worker that has died."""

    def abandon(self, futures: list[Any]) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def release(self) -> None:
        """Keep the workers for a later experiment."""
        if self._executor is not None:
            self._kept[_surroundings(self.size)] = self._executor

    def _submit(self, units: list[RunKey]) -> Any:
        workers = self._workers()
        with _ctrl_c_held():
            return workers.submit(_run_locally, self._payload, units)

    def _workers(self) -> Any:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._executor is None:
            self._executor = self._kept.pop(_surroundings(self.size), None)
            while self._kept:
                self._kept.popitem()[1].shutdown(wait=False)
        if self._executor is None:
            # NumPy's own threads would only compete with the other workers.
            threads = {name: os.environ.get(name, "1") for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")}
            self._executor = ProcessPoolExecutor(
                self.size, timeout=IDLE_SECONDS, initializer=_leave_ctrl_c_to_the_parent, env=threads
            )
        return self._executor


def _surroundings(size: int) -> tuple[Any, ...]:
    """What workers inherit when they start, and so must be unchanged for them to be used again."""
    return size, os.getpid(), os.getcwd(), tuple(sys.path), tuple(os.environ.items())


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Workers started inside inherit the hold, which covers them until their initializer has run."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # starting it would end the hold
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _leave_ctrl_c_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


_last_assignment: list[str] = []


def _run_locally(payload: Payload, units: list[RunKey]) -> TaskResult:
    if _last_assignment != [payload.token]:
        if _last_assignment:
            # The user may have edited a file that an earlier experiment imported here.
            for name in own_modules():
                del sys.modules[name]
        _last_assignment[:] = [payload.token]
    return run_payload(payload, units)


class ClusterPool:
    """The workers of a Dask client, which stays the caller's to close."""

    backlog = 64
    """An adaptive cluster grows until it has 5 s of submitted work for each worker. This is about three times that."""

    def __init__(self, payload: Payload, client: Any) -> None:
        self.size = 1
        self._client = client
        self._submitted = 0
        self._last_staffed = time.monotonic()
        self.watch()
        with _as_run_error():
            # As a task's result, a large one travels once to each worker and, unlike scattered data, outlives them.
            self._payload = client.submit(_hold, payload, pure=False) if len(payload.content) > LARGE_BYTES else payload

    def submit(self, units: list[RunKey]) -> Any:
        self._submitted += 1
        with _as_run_error():
            # In order, so that an interruption leaves the scenarios with the same replications.
            return self._client.submit(_run_on_cluster, self._payload, units, pure=False, priority=-self._submitted)

    def collect(self, future: Any) -> TaskResult | None:
        from distributed import KilledWorker

        with _as_run_error():
            try:
                return future.result(timeout=PATIENCE_SECONDS)  # it waits only if its worker has since gone
            except KilledWorker:
                return None

    def watch(self) -> None:
        if self._client.status != "running":
            raise RunError("The Dask client is closed, or has lost its scheduler. Connect a new one.")
        with _as_run_error():
            threads = sum(self._client.nthreads(callback_timeout=PATIENCE_SECONDS).values())
        if threads:
            self.size, self._last_staffed = threads, time.monotonic()
        elif time.monotonic() - self._last_staffed > PATIENCE_SECONDS:
            raise RunError(
                f"The cluster has had no workers for {PATIENCE_SECONDS} s. Start some, and if they are slow to come, "
                "call client.wait_for_workers(1) first."
            )

    def abandon(self, futures: list[Any]) -> None:
        for future in futures:
            future.release()


@contextmanager
def _as_run_error() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise RunError(
            f"The cluster failed ({type(error).__name__}: {error}). Check that its scheduler is up, and that its "
            "workers have the same versions of Python and simkit as this machine."
        ) from error


def _run_on_cluster(payload: Payload, units: list[RunKey]) -> TaskResult:
    # Dask's own threads draw from `random` as they send messages, which would take numbers from the middle of a run.
    for name in ("dask.sizeof", "distributed.utils_comm", "distributed.comm.core"):
        if getattr(sys.modules.get(name), "random", None) is random:
            vars(sys.modules[name])["random"] = random.Random()
    return run_payload(payload, units)


def _hold(payload: Payload) -> Payload:
    return payload


@contextmanager
def connect(address: str, timeout: float = 10) -> Iterator[Any]:
    """A Dask client of the scheduler at `address`, closed afterwards."""
    try:
        from distributed import Client
    except ImportError as error:
        raise ModelError(
            "A cluster needs Dask. In your clone of simkit, install it with: pip install '.[cluster]'"
        ) from error
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that `dask scheduler` prints."
        ) from error
    try:
        yield client
    finally:
        client.close()
