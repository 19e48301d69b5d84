import gc
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import simkit as sk
from simkit.analysis import SCOPES

CHANCE = np.random.default_rng(0)
LENGTHS = {
    "scattered": CHANCE.exponential(1, 3000),
    "a few values, and many of 0": CHANCE.integers(0, 4, 3000) * (CHANCE.random(3000) < 0.3),
    "all equal": np.full(3000, 0.25),
    "rising and then falling": np.abs(np.arange(3000) - 1500) / 8,
    "just one": np.array([2.0]),
}


@pytest.mark.parametrize("in_order", [False, True])
@pytest.mark.parametrize("lengths", LENGTHS.values(), ids=LENGTHS)
def test_the_times_are_those_that_numpy_finds(lengths, in_order):
    rows = pd.DataFrame({"time": np.arange(len(lengths)) * 256.0, "length": lengths})
    model = sk.Model("Stays", duration=256 * len(lengths))
    model.connect(sk.Arrivals("In", times=rows), sk.Process("Work", time=sk.Attribute("length")), sk.Exit("Out"))
    table = sk.run(model).measure(times=in_order)
    work = table.keys.index(("Work",))
    found = [table[f"{name}_time"][work, 0] for name in ("min", "p50", "p90", "p95", "max", "mean")]
    assert found == pytest.approx([*np.percentile(lengths, [0, 50, 90, 95, 100]), lengths.mean()], abs=1e-6)
    if in_order:
        assert table.times[work][0] == pytest.approx(np.sort(lengths), abs=1e-6)


def test_tables_leave_no_memory_behind():
    model = sk.Model("Shop", duration=2000)
    desk = sk.Process("Desk", time=sk.Exponential(mean=0.9), capacity=1, group="Shop", needs=sk.Resource("Clerk"))
    model.connect(sk.Arrivals("In", rate=1), sk.Queue("Line", capacity=2, group="Shop"), desk, sk.Exit("Out"))

    def held_after_tables():
        result = sk.run(model)
        for whole in (False, True):
            result.measure_each(SCOPES, 100, "outcome", 1, whole=whole, stays=True, occupancy=True, times=True)
        sk.experiment(model, 2, every=100, by="outcome", within=1, jobs=1).summary()
        del result
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after_tables()
    tracemalloc.start()
    try:
        first, *_, last = (held_after_tables() for _ in range(3))
    finally:
        tracemalloc.stop()
    assert last - first < 20_000  # one column of the log, kept twice, is 100,000
