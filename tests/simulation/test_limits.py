import pickle

import pytest

import simkit as sk


def model_of(*steps, duration=1e6):
    model = sk.Model("M", duration=duration)
    model.connect(*steps, sk.Exit("Out"))
    return model


def test_a_runaway_queue_is_named(monkeypatch):
    monkeypatch.setattr(sk.limits, "present", 1000)
    with pytest.raises(sk.RunError, match=r"pile up in 'Line'.*sk\.limits\.present"):
        sk.run(model_of(sk.Arrivals("In", rate=10), sk.Queue("Line"), sk.Process("Desk", time=1)))


def test_too_many_entities_stop_a_run_that_could_not_be_sized_beforehand(monkeypatch):
    monkeypatch.setattr(sk.limits, "entities", 1000)
    with pytest.raises(sk.RunError, match=r"sk\.limits\.entities"):
        sk.run(model_of(sk.Arrivals("In", gap=lambda entity, sim: 1)))


def test_a_crowd_past_the_limit_is_refused_before_it_is_made():
    with pytest.raises(sk.RunError, match="1,000,000,000,000 at once"):
        sk.run(model_of(sk.Arrivals("In", gap=1, at_once=lambda entity, sim: 10**12)))


def test_a_limit_can_be_raised(monkeypatch):
    model = model_of(sk.Arrivals("In", gap=1), duration=100)
    monkeypatch.setattr(sk.limits, "entities", 10)
    with pytest.raises(sk.ModelError, match="limited to 10"):
        sk.run(model)
    sk.limits.entities = 1000
    assert len(sk.run(model).entities) == 99


def test_a_blocked_line_of_5000_stations_unblocks():
    stations = [sk.Process(f"S{number}", time=1) for number in range(5000)]
    model = model_of(*stations, sk.Process("Gate", time=1, capacity=sk.Schedule({0: 0, 10: 1})), duration=10.5)
    for station in stations:
        model.connect(sk.Arrivals(f"Into {station.name}", times=[0]), station)
    visits = sk.run(model).visits
    assert ((visits["ready"] == 1) & (visits["left"] == 10)).sum() == 5000


def test_a_deadlock_survives_pickling():
    first, second, out = sk.Process("A", time=2), sk.Process("B", time=3), sk.Exit("Out")
    model = sk.Model("M", duration=20)
    model.connect(sk.Arrivals("In", times=[0, 0]), first, second, sk.Cycle([first, out]))
    with pytest.raises(sk.DeadlockError) as caught:
        sk.run(model)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.time, error.components, len(error.result.entities)) == (5, ["A", "B"], 2)
