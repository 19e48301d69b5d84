import random

import numpy as np
import pytest

import simkit as sk
from simkit.analysis import scopes as layering
from tests.analysis.random_models import random_model
from tests.analysis.shops import run_line


@pytest.mark.parametrize("seed", range(40))
def test_tables_made_together_equal_those_made_alone(seed, monkeypatch):
    chance = random.Random(seed)
    monkeypatch.setattr(layering, "MOST_PAIRS", chance.choice([1, 8, layering.MOST_PAIRS]))
    result = sk.run(random_model(seed), seed=seed)
    scopes = chance.sample(["component", "group", "resource", "system"], chance.choice([2, 3, 4, 4]))
    asked = chance.choice([None, 5]), chance.choice([None, "kind", ["outcome", "exit"]]), 1
    together = result.measure_each(scopes, *asked)
    assert list(together) == scopes
    for of, table in together.items():
        alone = sk.Result(result.blueprint, result.log).measure(of, *asked)
        assert table.keys == alone.keys
        np.testing.assert_allclose(table.values, alone.values, atol=1e-9)


def test_changing_one_summary_changes_no_other():
    result = run_line([0], sk.Process("Desk", time=1))
    changed = result.summary()
    changed.index.name, changed.columns.name = "part", "figure"
    changed.loc["Desk", ["entered", "mean_time"]] = 7
    fresh = result.summary()
    assert (fresh.index.name, fresh.columns.name) == ("name", None)
    assert fresh.loc["Desk", ["entered", "mean_time"]].tolist() == [1, 1]
