"""Entities that the user's own code takes: for good, or to carry."""

import gc

import pytest

import simkit as sk
from tests.simulation.test_plain_simpy import exits, model_of


def test_a_drain_waits_for_an_entity_that_is_put_back():
    model = model_of(sk.Arrivals("In", times=[0]), sk.Queue("Pick up"), None, duration=1, drain=True)
    model.connect(None, sk.Process("Desk", time=2), sk.Exit("Out"))

    @model.background
    def carry(sim):
        while True:
            entity = yield sim["Pick up"].get(keep=True)
            yield sim.env.timeout(5)
            yield sim["Desk"].put(entity)

    result = sk.run(model)
    assert (result.end, result.entities["time"].tolist()) == (7, [7])


def ferry_model(before, after, trip, times):
    model = model_of(sk.Arrivals("In", times=times), *before, sk.Queue("Dock"), None, duration=1, drain=True)
    model.connect(None, sk.Queue("Shore"), *after, sk.Exit("Out"))

    @model.background
    def ferry(sim):
        while True:
            entity = yield sim["Dock"].get(keep=True)
            yield sim.env.timeout(trip)
            yield sim["Shore"].put(entity)

    return model


def test_an_entity_keeps_what_it_seized_while_it_is_carried():
    bed = sk.Seize("Take", resource=sk.Resource("Bed"))
    assert exits(ferry_model([bed], [sk.Process("Ward", time=10, capacity=None)], 1, [0, 0])) == [11, 22]


def test_a_batch_waits_in_a_drain_for_those_yet_to_be_carried():
    assert exits(ferry_model([], [sk.Batch("Tray", size=3), sk.Process("Oven", time=10)], 2, [0, 0, 0])) == [16] * 3


def test_a_long_trip_outlasts_a_quick_monitor():
    assert exits(monitored(ferry_model([], [], 100_000, [0]), every=1)) == [100_000]


def monitored(model, every):
    @model.background
    def monitor(sim):
        while True:
            yield sim.env.timeout(every)

    return model


def dock_and_shore(times, duration):
    model = model_of(sk.Arrivals("In", times=times), sk.Queue("Dock"), None, duration=duration, drain=True)
    model.connect(None, sk.Queue("Shore"), sk.Exit("Out"))
    return model


def cross(sim, entity, legs):
    for leg in legs:
        yield sim.env.timeout(leg)
    yield sim["Shore"].put(entity)


def test_a_trip_of_several_legs_outlasts_a_quick_monitor():
    model = monitored(dock_and_shore([0], duration=1), every=1)

    @model.background
    def ferry(sim):
        yield from cross(sim, (yield sim["Dock"].get(keep=True)), [100] * 450)

    assert exits(model) == [45_000]


def test_a_trip_in_a_process_of_its_own_outlasts_a_quick_monitor():
    model = monitored(dock_and_shore([99], duration=100), every=0.002)

    @model.background
    def dispatcher(sim):
        while True:
            sim.env.process(cross(sim, (yield sim["Dock"].get(keep=True)), [30, 30]))

    assert exits(model) == [159]


def test_a_trip_that_is_handed_on_may_outlast_the_run():
    model = monitored(dock_and_shore([0], duration=10), every=1 / 60)

    def deliver(sim, entity):
        yield sim.env.timeout(240) | sim.env.event()
        yield from cross(sim, entity, [240])

    @model.background
    def dispatcher(sim):
        sim.env.process(deliver(sim, (yield sim["Dock"].get(keep=True))))

    assert exits(model) == [480]


def test_entities_taken_for_good_are_not_kept_in_memory():
    model = dock_and_shore(list(range(500)), duration=600)

    @model.background
    def shredder(sim):
        while True:
            sim.state.last = yield sim["Dock"].get()

    sim = sk.Simulation(model).run(until=550)
    gc.collect()
    last = sim.state.last
    assert [each for each in gc.get_objects() if type(each) is type(last) and each.component is last.component] == [
        last
    ]


@pytest.mark.parametrize("trip", [10, 50, 90])
def test_those_still_carried_at_the_end_are_unfinished(trip):
    model = model_of(sk.Arrivals("In", gap=1), sk.Queue("Dock"), None)
    model.connect(None, sk.Process("Shore", time=1, capacity=None), sk.Exit("Out"))

    @model.background
    def dispatcher(sim):
        while True:
            sim.env.process(cross(sim, (yield sim["Dock"].get(keep=True)), [trip]))

    system = sk.run(model).summary("system").loc["System"]
    assert (system["mean_time"], system["remaining"]) == (trip + 1, trip + 1)


@pytest.mark.parametrize(("keep", "expected"), [(False, [0, 0]), (True, [4, 8])])
def test_what_an_entity_holds_goes_back_as_it_is_taken_for_good_or_finished(keep, expected):
    card = sk.Seize("Take", resource=sk.Resource("Card"))
    model = model_of(sk.Arrivals("In", times=[0, 0]), card, sk.Queue("Dock"), None)
    model.connect(None, sk.Queue("Unrelated"), sk.Exit("Out"))

    @model.background
    def customer(sim):
        while True:
            entity = yield sim["Dock"].get(keep=keep)
            if keep:
                yield sim.env.timeout(4)
                sim.finish(entity)

    assert exits(model) == expected


@pytest.mark.parametrize("act", [lambda sim, e: sim["Shore"].put(e), lambda sim, e: sim.finish(e)])
def test_one_that_was_taken_for_good_cannot_come_back(act):
    model = dock_and_shore([0], duration=5)

    @model.background
    def ferry(sim):
        act(sim, (yield sim["Dock"].get()))

    with pytest.raises(sk.RunError, match=r"keep=True"):
        sk.run(model)


@pytest.mark.parametrize("is_monitored", [False, True])
def test_a_drain_names_an_entity_that_is_kept_for_ever(is_monitored, monkeypatch):
    monkeypatch.setattr(sk.limits, "rows", 60_000)
    model = dock_and_shore([0], duration=5)

    @model.background
    def hoarder(sim):
        yield sim["Dock"].get(keep=True)

    with pytest.raises(sk.RunError, match=r"1 with your own code.*sim\.finish"):
        sk.run(monitored(model, every=1) if is_monitored else model)
