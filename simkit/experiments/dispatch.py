"""Sharing replications out among workers, and gathering what comes back."""

from __future__ import annotations

import multiprocessing
import queue
import time
import warnings
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

from simkit.errors import ModelError, RunError
from simkit.experiments.assignment import Assignment, Failure, RunKey, TaskResult
from simkit.experiments.payload import Payload, pack
from simkit.experiments.pools import ClusterPool, LocalPool, Workers

TASK_SECONDS = 0.25
"""Long enough to hide the cost of sending a task, and short enough that an interruption loses little."""
TASK_FIGURES = 2_000_000
"""About the most that a task gives back, since quick replications with large tables would fill the memory."""
START_SECONDS, WARM_START_SECONDS = 1.2, 0.1
"""What it costs to start local workers, and to give an assignment to those that are still there."""


class Scheduler:
    """Runs the replications of one assignment after another, on workers that stay from each to the next."""

    def __init__(self, jobs: int | None, client: Any) -> None:
        self._jobs = jobs
        self._client = client
        self._seconds = 0.0
        self._finished = self._figures = 0
        self._packed: Payload | None = None

    def run(self, assignment: Assignment, units: list[RunKey], receive: Callable[[TaskResult], None]) -> None:
        """Hand each result to `receive`, which raises to stop the work. Whatever is raised, no local task runs on."""
        self._assignment, self._receive, self._packed = assignment, receive, None
        waiting = deque(units)
        if waiting and self._client is not None:
            self._share_out(waiting, ClusterPool(self._payload, self._client))
        while waiting and (size := self._workers_for(len(waiting))) == 1:
            self._take(assignment.run([waiting.popleft() for _ in range(self._task_size(len(waiting), 1))]))
        if waiting:
            pool = LocalPool(self._payload, size)
            self._share_out(waiting, pool)
            pool.release()

    @property
    def _payload(self) -> Payload:
        self._packed = self._packed or pack(self._assignment)
        return self._packed

    @cached_property
    def _cores(self) -> int:
        from joblib import cpu_count

        return 1 if multiprocessing.current_process().daemon else cpu_count()

    def _can_travel(self) -> bool:
        with suppress(ModelError):
            if not self._payload.has_generators:
                return True
        self._jobs = 1
        return False

    def _workers_for(self, remaining: int) -> int:
        """As many as were asked for; by default 1, until the pace so far shows that more would save time."""
        if self._jobs is not None:
            return self._cores if self._jobs == -1 else self._jobs
        if self._seconds < 2 * WARM_START_SECONDS or not self._finished:  # the first replications are slow
            return 1
        size = min(self._cores, remaining)
        saved = self._pace * (remaining - remaining / size)
        # Work that has gone on for long, as a search does, is likely to go on for longer than this assignment.
        starts = not LocalPool.is_warm(size) and self._seconds < 3 * START_SECONDS
        return size if saved > (START_SECONDS if starts else WARM_START_SECONDS) and self._can_travel() else 1

    @property
    def _pace(self) -> float:
        """Seconds for each replication."""
        return self._seconds / self._finished

    def _take(self, result: TaskResult) -> None:
        self._seconds += result.seconds
        self._finished += len(result.finished)
        self._figures += sum(record.figures for record in result.finished)
        self._receive(result)

    def _share_out(self, waiting: deque[RunKey], pool: Workers) -> None:
        running: dict[Any, list[RunKey]] = {}
        done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Lost along with a worker. Each is run again by itself, which shows whether it was the cause.
        suspects: deque[RunKey] = deque()
        on_trial: RunKey | None = None
        had_losses, watched = False, time.monotonic()

        def start(units: list[RunKey]) -> None:
            running[future := pool.submit(units)] = units
            future.add_done_callback(done.put)

        try:
            while waiting or suspects or running:
                if suspects and not running:
                    start([on_trial := suspects.popleft()])
                while waiting and not suspects and on_trial is None and len(running) < pool.backlog * pool.size:
                    start([waiting.popleft() for _ in range(self._task_size(len(waiting), pool.size))])
                if time.monotonic() - watched > 1:
                    pool.watch()
                    watched = time.monotonic()
                try:
                    future = done.get(timeout=0.5)
                except queue.Empty:
                    continue
                result, units = pool.collect(future), running.pop(future)
                if result is None and on_trial is not None:
                    result = TaskResult([], 0.0, Failure(on_trial, RunError(_KILLED)))
                if result is None:
                    suspects.extend(units)
                    had_losses = True
                else:
                    self._take(result)
                on_trial = None
        except BaseException:
            pool.abandon(list(running))
            raise
        if had_losses:
            warnings.warn("A worker died. Its replications were run again, and none is missing.", stacklevel=2)

    def _task_size(self, remaining: int, workers: int) -> int:
        """Tasks shrink towards the end, so that the workers finish together."""
        if not self._seconds or not self._finished:
            return 1
        most = min(TASK_SECONDS / self._pace, TASK_FIGURES * self._finished / max(self._figures, 1))
        return max(1, min(int(most), remaining // (2 * workers)))


_KILLED = (
    "its worker died, and died again when it ran by itself. It may need more memory than there is (shorten the run, "
    "or use fewer jobs), or code that it calls may end the process."
)
