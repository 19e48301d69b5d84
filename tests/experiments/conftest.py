import pytest

import simkit as sk


def _station(servers=1, *, arrivals=None, time=10, name="Bank", line=None, **settings):
    """Arrivals, a Line, Tellers and an Exit. By default an M/M/c at a rate of 0.2."""
    source = sk.Arrivals("In", **(arrivals or {"rate": 0.2}))
    model = sk.Model(name, **{"duration": 300} | settings)
    tellers = sk.Process("Tellers", time=time if arrivals else sk.Exponential(mean=time), capacity=servers)
    model.connect(source, sk.Queue("Line", **(line or {})), tellers, sk.Exit("Out"))
    return model


@pytest.fixture(scope="session")
def station():
    return _station


@pytest.fixture(scope="session")
def alternating():
    """Makes a model with one arrival at 1, whose service takes `times[replication]`."""

    def build(*times, **settings):
        def time(entity, sim):
            return times[sim.replication]

        kind = {"kind": lambda entity, sim: "rare" if sim.replication == 0 else "usual"}
        return _station(arrivals={"times": [1], "attributes": kind}, time=time, **{"duration": 10} | settings)

    return build
