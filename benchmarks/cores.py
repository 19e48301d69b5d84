"""How much faster a long experiment is on 2 cores than on 1. It needs an idle machine."""

import time

from joblib import cpu_count

import simkit as sk
from models.border_crossing import build

from .measure import Sheet

NAMES: list[str] = []
SECONDS = 20
"""About how long the experiment takes on one core."""


def timed(replications: int, jobs: int) -> tuple[float, sk.Experiment]:
    """Seconds on the wall clock, with the summary and any starting of workers."""
    began = time.perf_counter()
    experiment = sk.experiment(build(), replications, jobs=jobs, progress=False)
    experiment.summary()
    return time.perf_counter() - began, experiment


def main(sheet: Sheet) -> None:
    if sheet.quick or cpu_count() < 2:
        sheet.say("Not measured: it needs a full run, on 2 cores.")
        return
    timed(2, jobs=1)  # imports
    replications = round(SECONDS * 20 / timed(20, jobs=1)[0])
    (one, alone), (two, shared) = timed(replications, jobs=1), timed(replications, jobs=2)
    if not alone.runs.equals(shared.runs):
        raise SystemExit("The tables from 2 cores differ from those from 1.")
    label = f"A {SECONDS}-second experiment on the border crossing, on 2 cores against 1"
    sheet.show(label, one / two, "x", least=1.7, note=f"{replications:,} replications: {two:.1f} s against {one:.1f}")
