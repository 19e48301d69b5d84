"""What a place does after the work on an entity, in a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from simkit.engine.recorder import BEGIN, CONTINUE, END
from simkit.running.job import UNLOGGED, Job, Stage

if TYPE_CHECKING:
    from simkit.running.process import RunningProcess


class WrapUp(Job):
    """Work that a place does for an entity that is done. It may fail, but is never paused or displaced."""

    def __init__(self, process: RunningProcess, stages: list[Stage]) -> None:
        super().__init__(process, stages)
        self.exposure = None

    def on_step(self, before: i64, step: i64) -> None:
        if before != UNLOGGED:
            self._write(END, before)
        self._write(BEGIN, step)

    def on_stop(self, why: i64) -> None:
        if not self.is_stopped and self._noted != UNLOGGED:
            self._write(END, self._noted)

    def on_resume(self) -> None:
        if self._noted != UNLOGGED:
            self._write(CONTINUE, self._noted)

    def on_done(self) -> None:
        self._write(END, self._noted)
        self.station.on_wrapped_up(self)

    def _write(self, kind: i64, step: i64) -> None:
        self.station.recorder.write(self.calendar.now, self.worker.key, kind, step)
