"""Random models without ties, and a digest of what release 0.2.0 made of each.

`PYTHONPATH=<a checkout of 0.2.0>:. python -P tests/properties/earlier_runs.py` writes the digests again.
"""

import json
import zlib
from pathlib import Path

import simkit as sk
from tests.properties.random_models import RandomModel

DIGESTS = Path(__file__).with_suffix(".json")
COUNT = 300


def shared_stream(entity, sim):
    """Several components draw from this, so the order in which they do shows."""
    return sim.rng("shared").exponential(2)


class UntiedModel(RandomModel):
    """It has none of the features that make several entities free to leave at the same moment."""

    def __init__(self, seed):
        super().__init__(seed, without=("fork", "batch", "on_demand", "in_order", "lane"))

    def length(self, low=0, high=5):
        return self.rng.uniform(low + 0.01, high)

    def capacity(self, name, most):
        """Each change comes at a time of its own, and is of one place, so that it releases no more than one."""
        if most is None or not self.has("shifts", 0.5):
            return most
        changes = sorted(self.rng.uniform(0, 9) for _ in range(2))
        return sk.Schedule({0: most, changes[0]: most - 1, changes[1]: most}, repeat=self.rng.uniform(9, 12))

    def add(self, kind, name=None, **options):
        if failures := options.get("failures"):
            options["failures"] = sk.Failures(sk.Uniform(2, 6), sk.Uniform(0.5, 3), clock=failures.clock)
        return super().add(kind, name, **options)

    def column(self):
        drawn = [sk.Exponential(mean=2), sk.By("kind", {"a": sk.Uniform(0.1, 2), "b": sk.Gamma(mean=3, sd=2)})]
        return self.rng.choice([*drawn, shared_stream, None]) or super().column()


def stays(case):
    """Each visit and each hold of a Resource, to the millionth. Moves at one time may be logged in any order."""
    result, deadlock = case.run()
    if deadlock:  # how soon one is found is no part of a run
        return ["deadlock"]
    tables = [result.stays(of)[["name", "entity", "entered", "left"]] for of in ("component", "resource")]
    rows = [row for table in tables for row in table.itertuples(index=False)]
    return sorted(f"{name} {entity} {entered:.6f} {left:.6f}" for name, entity, entered, left in rows)


def digest(seed):
    return zlib.crc32("\n".join(stays(UntiedModel(seed))).encode())


if __name__ == "__main__":
    DIGESTS.write_text(json.dumps([digest(seed) for seed in range(COUNT)]) + "\n")
