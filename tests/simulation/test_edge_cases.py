import copy
import json

import pandas as pd
import pytest

import simkit as sk


def model_of(*steps, duration=100, **options):
    model = sk.Model("M", duration=duration, **options)
    model.connect(*steps)
    return model


def test_an_empty_cell_of_patience_means_never():
    log = pd.DataFrame({"time": [0, 1, 5], "work": [10, 1, 2], "patience": [None, 3, None]})
    line = sk.Queue("Line", patience=sk.Attribute("patience"), renege_to=sk.Exit("Gave up"))
    model = model_of(sk.Arrivals("In", times=log), line, sk.Process("Desk", time=sk.Attribute("work")), sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [10, 4, 12]


def test_a_clock_time_just_before_the_start_is_refused_and_not_put_off_to_tomorrow():
    model = model_of(sk.Arrivals("In", times=["08:50", "09:10"]), sk.Exit("Out"), duration="8h", start="09:00")
    with pytest.raises(sk.ModelError, match="08:50 is before the start"):
        model.check()


def test_on_demand_draws_attributes_when_the_entity_is_made():
    orders = sk.Arrivals("In", on_demand=True, attributes={"shift": sk.Schedule({0: "day", 5: "night"})})
    model = model_of(orders, sk.Cycle([sk.Process("Desk", time=10)]), sk.Exit("Out"), duration=25)
    assert sk.run(model).entities["shift"].tolist() == ["day", "night", "night"]


def test_one_who_reneges_and_returns_takes_the_same_itinerary_step():
    back, desk = sk.Bag("Walk", time=20, capacity=None), sk.Process("Desk", time=5)
    line = sk.Queue("Line", patience=1, renege_to=back)
    model = model_of(sk.Arrivals("In", times=[0, 0], attributes={"type": "a"}), line)
    model.route([line, desk], sk.Itinerary("type", {"a": [desk, sk.Exit("Out")]}))
    model.connect(back, line)
    assert sk.run(model).entities["exited"].tolist() == [5, 26]


def test_those_served_elsewhere_after_closing_are_not_lost():
    night = sk.Queue("Night line")
    line, day = sk.Queue("Line", when_closed=night), sk.Process("Day", time=1, capacity=sk.Schedule({0: 1, 5: 0}))
    model = model_of(sk.Arrivals("In", times=[0, 6]), line, day, sk.Exit("Out"))
    model.connect(night, sk.Process("Night", time=3), sk.Exit("Night out"))
    assert sk.run(model).summary("system").loc["System", ["lost", "mean_time"]].tolist() == [0, 2]


def test_a_batch_filled_with_kinds_that_never_add_up_is_a_deadlock():
    parts = sk.Arrivals("In", gap=1, attributes={"kind": sk.Cycle(["a", "b"])})
    with pytest.raises(sk.DeadlockError, match=r"time 4.*'Tray'"):
        sk.run(model_of(parts, sk.Batch("Tray", size=3, by="kind", capacity=4), sk.Exit("Out")))


def test_attributes_that_keep_step_need_no_case_for_pairs_that_never_occur():
    attributes = {"shift": sk.Cycle(["day", "night"]), "crew": sk.Cycle(["x", "y"])}
    desk = sk.Process("Desk", time=sk.By(("shift", "crew"), {("day", "x"): 1, ("night", "y"): 2}))
    model = model_of(sk.Arrivals("In", times=[0, 0], attributes=attributes), desk, sk.Exit("Out"))
    assert sk.run(model).entities["exited"].tolist() == [1, 3]


def test_an_attribute_set_through_the_mapping_shows_in_the_tables():
    def promote(entity, sim):
        entity.attributes["kind"] = "vip"
        entity.attributes.update(seen=len(entity.attributes))
        copy.copy(entity.attributes)["kind"] = "a copy's"
        assert json.dumps(entity.attributes | {"x": 2}) == '{"kind": "vip", "seen": 1, "x": 2}'
        return 1

    model = sk.Model("M", duration=5)
    source = sk.Arrivals("In", times=[0], attributes={"kind": "plain"})
    model.connect(source, sk.Process("Desk", time=promote), sk.Exit("Out"))
    assert sk.run(model).entities[["kind", "seen"]].to_numpy().tolist() == [["vip", 1]]


@pytest.mark.parametrize(("part", "name"), [("Desk", "capcity"), ("Desk", "time"), ("Staff", "users"), ("Staff", "n")])
def test_a_setting_that_would_change_nothing_is_refused(part, name):
    model = sk.Model("M", duration=10)
    model.connect(None, sk.Process("Desk", time=1, capacity=1, needs=sk.Resource("Staff")), sk.Exit("Out"))
    with pytest.raises(sk.RunError, match=f"{name} cannot be set.*only capacity"):
        setattr(sk.Simulation(model)[part], name, 2)


def test_when_an_entity_was_created_cannot_be_set():
    model = sk.Model("M", duration=10)
    model.connect(None, sk.Queue("Line"), sk.Exit("Out"))
    with pytest.raises(AttributeError, match="elapsed"):
        sk.Simulation(model).entity().created = -50


def test_a_missing_number_in_a_tuple_has_no_place_in_an_order():
    model = sk.Model("M", duration=10)
    line = sk.Queue("Line", sort_by=lambda entity, sim: (entity["due"], entity.id))
    jobs = sk.Arrivals("In", times=[0, 1, 1], attributes={"due": sk.Cycle([1, 2, float("nan")])})
    model.connect(jobs, line, sk.Process("Desk", time=5), sk.Exit("Out"))
    with pytest.raises(sk.RunError, match=r"entity 2.*has no place in an order"):
        sk.run(model)
