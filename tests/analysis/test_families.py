import pytest

import simkit as sk

DASH = "\N{EN DASH}"


def plaza(names, times=(0, 0, 0)):
    model = sk.Model("Plaza", duration=10)
    lanes, out = [sk.Queue(name) for name in names], sk.Exit("Out")
    for number, lane in enumerate(lanes, 1):
        model.connect(lane, sk.Process(f"Booth {number}", time=4), out)
    model.route(sk.Arrivals("Cars", times=list(times)), sk.Cycle(lanes))
    return model


def test_lanes_and_booths_are_each_measured_as_one():
    table = sk.run(plaza(["Lane 1", "Lane 2"])).summary(of="family")
    assert list(table.index) == [f"Lane 1{DASH}2", f"Booth 1{DASH}2"]
    assert table["mean_time"].tolist() == pytest.approx([4 / 3, 4])
    assert table.loc[f"Booth 1{DASH}2", ["capacity", "utilization"]].tolist() == pytest.approx([2, 12 / 20])


def test_queues_with_names_of_their_own_are_only_added_up():
    table = sk.run(plaza(["Sales", "Support"])).summary(of="family", within=1)
    assert table["share_within"].to_dict() == pytest.approx({"All queues": 2 / 3})


def test_many_are_a_family_whatever_their_names():
    names = [letter * 3 for letter in "abcdefghijklm"]
    assert list(sk.run(plaza(names)).summary(of="family").index) == ["aaa and 12 more", f"Booth 1{DASH}13"]


def test_stations_in_series_or_for_different_types_are_no_family():
    series = sk.Model("Line", duration=10)
    steps = [each for n in (1, 2, 3) for each in (sk.Queue(f"Buffer {n}"), sk.Process(f"Machine {n}", time=1))]
    series.connect(sk.Arrivals("In", times=[0]), *steps, sk.Exit("Out"))
    typed = sk.Model("Desks", duration=10)
    desks = {kind: sk.Process(f"Desk {kind}", time=1) for kind in "AB"}
    typed.route(sk.Arrivals("In", times=[0], attributes={"kind": sk.Cycle(["A", "B"])}), sk.By("kind", desks))
    typed.connect(list(desks.values()), sk.Exit("Out"))
    assert sk.run(series).summary(of="family").empty and sk.run(typed).summary(of="family").empty
