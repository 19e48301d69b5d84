import copy
import pickle
from datetime import timedelta

import pytest

import simkit as sk


def small_model(**options):
    model = sk.Model("Small", **{"duration": 10, **options})
    model.connect(sk.Arrivals("In", gap=2), sk.Queue("Line"), sk.Process("Desk", time=1), sk.Exit("Out"))
    return model


def links(model):
    names = [part.name for part in model.blueprint.parts]
    return {(names[link.source], names[link.target]) for link in model.blueprint.links}


def parts(model):
    return {part.name: part for part in model.blueprint.parts}


def test_lengths_of_time_become_numbers_in_the_unit():
    model = small_model(duration="2h", warmup=timedelta(minutes=30), time_unit="h")
    assert (model.duration, model.warmup, model.time_unit) == (2, 0.5, "h")


def test_a_change_after_a_run_takes_effect():
    model = small_model()
    assert len(sk.run(model).entities) == 4
    model.duration = "20min"
    assert len(sk.run(model).entities) == 9


@pytest.mark.parametrize(
    ("name", "mend"), [("warm_up", "Write model.warmup"), ("start", "Give start= to sk.Model"), ("seed", "Only its")]
)
def test_a_setting_that_would_do_nothing_is_refused(name, mend):
    with pytest.raises(sk.ModelError, match=mend):
        setattr(small_model(), name, 60)


def test_a_subclass_has_the_traits_of_its_base():
    class Lot(sk.Bag):
        pass

    model = sk.Model("M", duration=1)
    model.connect(sk.Arrivals("In", gap=1), Lot("Lot", time=1, capacity=1), sk.Exit("Out"))
    assert (parts(model)["Lot"].kind, parts(model)["Lot"].has_slots) == ("Lot", True)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda model: pickle.loads(pickle.dumps(model))])
def test_a_copied_model_runs_alike(clone):
    model = small_model()
    assert sk.run(model).visits.equals(sk.run(clone(model)).visits)


def test_a_list_shares_and_merges():
    model = sk.Model("M", duration=1)
    desks = [sk.Process(name, time=1) for name in "AB"]
    model.connect(sk.Arrivals("In", gap=1), desks, sk.Exit("Out"))
    assert links(model) == {("In", "A"), ("In", "B"), ("A", "Out"), ("B", "Out")}


def test_a_rule_can_be_a_step():
    model = sk.Model("M", duration=1)
    model.connect(sk.Arrivals("In", gap=1), sk.Shortest(sk.Queue("A"), sk.Queue("B")), sk.Exit("Out"))
    assert links(model) == {("In", "A"), ("In", "B"), ("A", "Out"), ("B", "Out")}


def test_a_list_to_a_list_is_refused():
    with pytest.raises(sk.ModelError, match="list to a list"):
        sk.Model("M", duration=1).connect([sk.Queue("A"), sk.Queue("B")], [sk.Queue("C"), sk.Queue("D")])


def test_a_second_way_out_points_to_route():
    model, line = sk.Model("M", duration=1), sk.Queue("Line")
    model.connect(line, sk.Exit("A"))
    with pytest.raises(sk.ModelError, match=r"'Line' already has a way out.*model\.route"):
        model.connect(line, sk.Exit("B"))


def test_components_cannot_be_changed():
    with pytest.raises(AttributeError):
        sk.Queue("Line").capacity = 3


def test_an_itinerary_links_only_the_steps_that_it_takes():
    model, out = sk.Model("M", duration=1), sk.Exit("Out")
    jobs = sk.Arrivals("Jobs", gap=1, attributes={"type": "A"})
    lines = {name: sk.Queue(f"{name} line") for name in ("Saw", "Mill")}
    machines = [sk.Process(name, time=1) for name in lines]
    for line, machine in zip(lines.values(), machines, strict=True):
        model.connect(line, machine)
    model.route([jobs, *machines], sk.Itinerary("type", {"A": [lines["Saw"], lines["Mill"], out]}))
    assert links(model) == {
        ("Jobs", "Saw line"),
        ("Saw line", "Saw"),
        ("Saw", "Mill line"),
        ("Mill line", "Mill"),
        ("Mill", "Out"),
    }


def test_a_path_joins_the_group_on_both_its_sides():
    model = sk.Model("M", duration=1)
    model.connect(
        sk.Arrivals("In", gap=1),
        sk.Queue("Line", group=["Lane", "Plaza"]),
        sk.Path("Pull up", time=1),
        sk.Process("Booth", time=1, group=["Lane", "Plaza"]),
        sk.Path("Drive on", time=1),
        sk.Bag("Lot", time=1, capacity=1, group="Plaza"),
        sk.Process("Gate", time=1),
        sk.Exit("Out"),
    )
    groups = {name: part.groups for name, part in parts(model).items()}
    assert groups["Pull up"] == ("Lane", "Plaza")
    assert groups["Drive on"] == ("Plaza",)
    assert (groups["In"], groups["Gate"], groups["Out"]) == ((), ("Gate",), ())


def test_which_exits_are_lost_by_default():
    model = sk.Model("M", duration=1)
    line = sk.Queue("Line", capacity=2, patience=1, renege_to=sk.Exit("Gave up"), when_closed=sk.Exit("Closed"))
    desk, extra, out = sk.Process("Desk", time=1), sk.Process("Extra", time=1), sk.Exit("Out")
    model.route(sk.Arrivals("In", gap=1), sk.FirstOpen(line, extra, sk.Exit("Turned away")))
    model.connect(line, desk)
    model.connect(extra, sk.Exit("Extra out"))
    model.route(desk, sk.Choice({out: 1, sk.Exit("Scrap", lost=True): 1}))
    assert {name for name, part in parts(model).items() if part.lost} == {"Gave up", "Closed", "Turned away", "Scrap"}
