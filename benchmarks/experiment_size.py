"""The peak memory and saved size of the border crossing's experiment: `python -m benchmarks.experiment_size N`."""

import resource
import sys
import tempfile
from pathlib import Path

import simkit as sk
from models.border_crossing import GOALS, MEASURES, SCENARIOS, build


def main(replications):
    models = {"Base": build()} | {label: build(**changes) for label, changes in SCENARIOS.items()}
    options = {"every": "30min", "by": ["residency", "speed"], "measures": MEASURES, "goals": GOALS}
    study = sk.experiment(models, replications, **options, jobs=1)
    study.summary()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    with tempfile.TemporaryDirectory() as folder:
        study.save(path := Path(folder) / "study.parquet")
        print(f"{replications} replications: {peak:.0f} MiB at the peak, {path.stat().st_size / 1e6:.2f} MB saved.")


if __name__ == "__main__":
    main(int(sys.argv[1]))
