import gc
import weakref

import pytest
import simpy

import simkit as sk


def clinic(**options):
    model = sk.Model("Clinic", **{"duration": 10, **options})
    model.connect(sk.Arrivals("In", times=[1, 2, 3]), sk.Queue("Line"), sk.Process("Desk", time=6), sk.Exit("Out"))
    return model


def test_each_step_gives_the_moves_of_one_event():
    sim = sk.Simulation(clinic())
    assert sim.step() == [(1, 0, None, "In"), (1, 0, "In", "Line"), (1, 0, "Line", "Desk")]
    assert sim.step() == [(2, 1, None, "In"), (2, 1, "In", "Line")]
    sim.run(until=7)
    assert sim.step() == [(7, 0, "Desk", "Out"), (7, 1, "Line", "Desk")]
    assert (sim.step(), sim.finished, sim.now) == ([], True, 10)
    assert (sim.step(), sim.now) == ([], 10)


def test_a_pause_leaves_the_events_of_its_moment_for_later():
    sim = sk.Simulation(clinic(start="08:00"))
    sim.run(until="08:03")
    assert (sim.now, sim["Line"].count, sim["Desk"].count, sim["Desk"].is_open) == (3, 1, 1, False)
    snapshot = sim.result()
    sim.run(until=100)
    assert (snapshot.end, len(snapshot.entities)) == (3, 2)
    assert (sim.result().end, len(sim.result().entities)) == (10, 3)


def test_a_run_cannot_go_back():
    with pytest.raises(sk.ModelError, match="cannot go back"):
        sk.Simulation(clinic()).run(until=5).run(until=4)


def test_raising_a_capacity_in_a_pause_admits_at_once():
    sim = sk.Simulation(clinic()).run(until=4)
    sim["Desk"].capacity = 3
    assert (sim["Line"].count, sim["Desk"].count, sim["Desk"].capacity) == (0, 3, 3)


@pytest.mark.parametrize(("name", "capacity"), [("Desk", -1), ("Desk", 1.5), ("Out", 1)])
def test_a_bad_capacity_is_refused(name, capacity):
    with pytest.raises(sk.RunError, match=f"{name}.*cannot be set"):
        sk.Simulation(clinic())[name].capacity = capacity


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(KeyError, match="Did you mean 'Desk'"):
        sk.Simulation(clinic())["Dsek"]


@pytest.mark.parametrize(("drain", "end", "exited"), [(False, 10, 1), (True, 19, 3)])
def test_the_caller_may_run_their_own_environment_past_the_end(drain, end, exited):
    env = simpy.Environment()
    sim = sk.Simulation(clinic(drain=drain), env=env)
    env.run(until=50)
    result = sim.result()
    assert sim.env is env
    assert (result.end, result.entities["exited"].count()) == (end, exited)


def test_an_environment_that_has_begun_is_refused():
    with pytest.raises(sk.ModelError, match="time 0"):
        sk.Simulation(clinic(), env=simpy.Environment(5))


def test_state_and_streams_belong_to_one_run():
    first, again, other = (sk.Simulation(clinic(), seed=seed) for seed in (1, 1, 2))
    first.state.seen = 1
    assert not hasattr(again.state, "seen")
    assert first.rng("x").random() == again.rng("x").random() != other.rng("x").random()


def test_a_dropped_result_frees_its_log_without_the_garbage_collector():
    gc.disable()
    try:
        result = sk.run(clinic())
        result.summary()
        log = weakref.ref(result.log)
        del result
        assert log() is None
    finally:
        gc.enable()


def test_a_progress_bar_shows_when_asked_for(capsys):
    sk.run(clinic())
    assert capsys.readouterr().err == ""
    sk.run(clinic(), progress=True)
    assert "Clinic:" in capsys.readouterr().err
