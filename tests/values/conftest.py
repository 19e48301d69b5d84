from types import SimpleNamespace

import pytest

from simkit.clock import Clock
from simkit.values import Binding, Streams, bind


@pytest.fixture
def sim():
    sim = SimpleNamespace(now=0.0)
    sim.env = sim
    return sim


@pytest.fixture
def bound(sim):
    def bound(value, kind="time", leaf=None, seed=1, unit="min"):
        return bind(value, Binding(sim, Clock(unit, "06:00"), Streams(seed, 0), "Booth", "time"), kind, leaf)

    return bound


@pytest.fixture
def entity():
    return lambda **attributes: SimpleNamespace(id=7, created=0.0, given=attributes)
