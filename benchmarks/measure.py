"""Timing, and the line that puts a figure beside its target."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass


def cpu_seconds(job: Callable[[], object]) -> float:
    gc.collect()  # so that no job pays for the garbage of the one before; the collector stays on
    start = time.process_time()
    job()
    return time.process_time() - start


def best(*jobs: Callable[[], object], rounds: int) -> list[float]:
    """The least CPU time of each job, with the jobs taken in turn."""
    timings = [[cpu_seconds(job) for job in jobs] for _ in range(rounds)]
    return [min(column) for column in zip(*timings, strict=True)]


@dataclass
class Sheet:
    """What was asked for on the command line, and the targets missed so far."""

    names: list[str]
    quick: bool
    missed: int = 0

    def wants(self, name: str) -> bool:
        return not self.names or name in self.names

    def show(self, label: str, value: float, unit: str, *, least: float = 0, most: float = 0, note: str = "") -> None:
        target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
        met = value >= least and (not most or value <= most)
        self.verdict(label, f"{value:8.2f} {unit:<10} {target:<13}", met if target else None, note)

    def verdict(self, label: str, figure: str, met: bool | None, note: str = "") -> None:
        self.missed += met is False
        word = "" if met is None else "met" if met else "MISSED"
        print(f"{label:<44} {figure:<33} {word:<7}{note}".rstrip(), flush=True)
