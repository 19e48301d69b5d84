import pytest

import simkit as sk
from simkit.clock import Clock
from simkit.engine.binding import Binder
from simkit.engine.calendar import Calendar
from simkit.engine.draws import Site
from simkit.values import Streams


@pytest.fixture
def sim():
    """It has the `now` that the draws go by."""
    return Calendar(60.0)


@pytest.fixture
def bound(sim):
    def bound(value, kind="time", seed=1, unit="min"):
        return Binder(Site(sim, Clock(unit, "06:00"), "Booth", "time"), Streams(seed, 0), sim, kind).bind(value)

    return bound


@pytest.fixture
def entity():
    """Makes entities with the given attributes. The first has the number 7."""
    model = sk.Model("M", duration=1)
    model.connect(None, sk.Queue("Line"), None)
    simulation = sk.Simulation(model)
    for _ in range(7):
        simulation.entity()
    return simulation.entity
