import random

import pytest

import simkit as sk
from simkit.analysis import scopes
from tests.analysis.random_factories import random_factory
from tests.analysis.random_models import random_model
from tests.analysis.slow_measures import assert_agrees


@pytest.mark.parametrize("build", [random_model, random_factory])
@pytest.mark.parametrize("seed", range(45))
def test_every_measure_agrees_with_a_slow_replay(build, seed, monkeypatch):
    chance = random.Random(-seed)
    monkeypatch.setattr(scopes, "MOST_PAIRS", chance.choice([8, scopes.MOST_PAIRS]))
    result = sk.run(build(seed), seed=seed)
    assert_agrees(result)
    by = chance.choice([[], ["outcome"], ["source", "exit"], result.attributes, result.attributes[-1:]])
    assert_agrees(result, chance.choice([4, 6.5]), by, within=1, when=chance.choice(["left", "entered"]))
