"""How much faster a long experiment is on 2 cores than on 1. Run it on an idle machine: python -m benchmarks.cores"""

import sys
import time

from joblib import cpu_count

import simkit as sk
from models.border_crossing import build

TARGET = 1.7
SECONDS = 20
"""About how long the experiment takes on one core."""


def timed(replications: int, jobs: int) -> tuple[float, sk.Experiment]:
    """Seconds on the wall clock, with the summary and any starting of workers."""
    began = time.perf_counter()
    experiment = sk.experiment(build(), replications, jobs=jobs, progress=False)
    experiment.summary()
    return time.perf_counter() - began, experiment


def main() -> int:
    if cpu_count() < 2:
        print("2 cores against 1: not measured, since this machine has one core.")
        return 0
    timed(2, jobs=1)  # imports
    replications = round(SECONDS * 20 / timed(20, jobs=1)[0])
    (one, alone), (two, shared) = timed(replications, jobs=1), timed(replications, jobs=2)
    if not alone.runs.equals(shared.runs):
        raise SystemExit("The tables from 2 cores differ from those from 1.")
    print(
        f"{replications:,} replications of the border crossing: {one:.1f} s on 1 core, {two:.1f} s on 2 "
        f"(starting the workers included): {one / two:.2f}x, target {TARGET}x"
    )
    return 0 if one / two >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
