"""Which ways out count as lost."""

import pytest

import simkit as sk


def help_line(way_in, before=(), **line_options):
    """Callers at 0, 1, 2 and 3, a line for one, and an agent who takes 10 and then sends them to `out`."""
    model, out = sk.Model("Help", duration=60), sk.Exit("Out", lost=line_options.pop("lost", None))
    line = sk.Queue("Line", **({name: out if value == "out" else value for name, value in line_options.items()}))
    callers = sk.Arrivals("Callers", times=[0, 1, 2, 3], attributes={"kind": sk.Cycle(["a", "b"])})
    model.connect(callers, *before, way_in(line, out))
    model.connect(line, sk.Process("Agent", time=10), out)
    return model


def lost_links(model):
    names = [part.name for part in model.blueprint.parts]
    return {(names[each.source], each.kind, names[each.target]) for each in model.blueprint.links if each.lost}


def exits(model):
    parts = [part for part in model.blueprint.parts if part.role == "exit"]
    return {part.name: "lost" if part.lost else "partly" if part.partly_lost else "served" for part in parts}


@pytest.mark.parametrize("before", [(), (sk.Entry("Door"),), (sk.Queue("Porch"),)])
def test_the_turned_away_are_lost_at_an_exit_that_the_served_share(before):
    model = help_line(sk.FirstOpen, before, capacity=1)
    assert lost_links(model) == {(before[0].name if before else "Callers", "route", "Out")}
    assert exits(model) == {"Out": "partly"}
    system = sk.run(model).summary(of="system").loc["System"]
    assert (system["lost"], system["mean_time"]) == (2, 14.5)


def test_the_way_out_may_be_long_and_the_rule_nested():
    walk, note = sk.Path("Walk away", time=1), sk.Assign("Note")
    model = help_line(lambda line, out: sk.By("kind", {"a": line}, default=sk.FirstOpen(line, walk)), capacity=1)
    model.connect(walk, note, sk.Exit("Gone"))
    assert lost_links(model) == {("Callers", "route", "Walk away")}
    assert exits(model) == {"Gone": "lost", "Out": "served"}


def test_giving_up_is_lost_at_a_shared_exit():
    model = help_line(lambda line, out: line, patience=1, renege_to="out", when_closed="out")
    assert lost_links(model) == {("Line", "renege", "Out"), ("Line", "closed", "Out")}
    assert exits(model) == {"Out": "partly"}


def test_moving_to_another_line_is_not_lost():
    second = sk.Queue("Second")
    model = help_line(lambda line, out: line, patience=1, renege_to=second)
    model.connect(second, sk.Process("Other team", time=1), sk.Exit("Other out"))
    assert not lost_links(model) and set(exits(model).values()) == {"served"}


def test_a_later_option_that_serves_is_not_lost():
    extra = sk.Process("Extra", time=1)
    model = help_line(lambda line, out: sk.FirstOpen(line, extra), capacity=1)
    model.connect(extra, sk.Exit("Extra out"))
    assert not lost_links(model) and set(exits(model).values()) == {"served"}


def test_a_choice_of_two_roads_loses_nobody():
    model, roads = sk.Model("M", duration=9), [sk.Path("Bridge", time=1, capacity=1), sk.Path("Ford", time=3)]
    model.connect(sk.Arrivals("In", gap=1), sk.FirstOpen(roads), sk.Exit("Out"))
    assert not lost_links(model) and exits(model) == {"Out": "served"}


def test_after_a_process_the_modeller_is_asked():
    menu = (sk.Process("Menu", time=0, capacity=None),)
    with pytest.raises(sk.ModelError, match=r"Exit 'Out'.*Process 'Menu'.*lost=False.*lost=True"):
        help_line(sk.FirstOpen, menu, capacity=1).check()
    assert exits(help_line(sk.FirstOpen, menu, capacity=1, lost=False)) == {"Out": "served"}
    model = help_line(lambda line, out: sk.FirstOpen(line, sk.Exit("Busy", lost=True)), menu, capacity=1)
    system = sk.run(model).summary(of="system").loc["System"]
    assert (system["lost"], system["mean_time"]) == (2, 14.5)


def test_a_link_that_some_choose_and_others_fall_back_on_is_two_links():
    model = help_line(lambda line, out: sk.By("kind", {"a": out, "b": sk.FirstOpen(line, out)}), capacity=1)
    assert lost_links(model) == {("Callers", "closed", "Out")}
    model = help_line(lambda line, out: sk.Cycle([out, *[sk.FirstOpen(line, out)] * 3]), capacity=1)
    system = sk.run(model).summary(of="system").loc["System"]
    assert (system["lost"], system["mean_time"]) == (1, pytest.approx((0 + 10 + 19) / 3))


def test_lost_false_is_believed():
    assert sk.run(help_line(sk.FirstOpen, capacity=1, lost=False)).entities["time"].tolist() == [10, 19, 0, 0]
    assert exits(help_line(sk.FirstOpen, capacity=1, lost=False)) == {"Out": "served"}
