from math import nan

import simkit as sk
from tests.analysis.shops import assert_row, run_line


def test_moves_within_a_group_count_for_nothing():
    result = run_line([0], sk.Bag("Lot", time=2, capacity=1, group="G"), sk.Process("Desk", time=3, group="G"))
    assert_row(result.summary(of="group").loc["G"], entered=1, left=1, mean_time=5, min_count=0, utilization=0.03)


def test_coming_back_is_a_new_stay():
    steps = [
        sk.Process(name, time=time, group=group) for name, time, group in zip("ABC", (1, 2, 4), "GHG", strict=True)
    ]
    assert_row(run_line([0], *steps).summary(of="group").loc["G"], entered=2, min_time=1, max_time=4, capacity=2)


def test_a_group_of_one_is_its_component_whichever_is_asked_for_first():
    def run():
        steps = sk.Queue("Line", group=["Line", "All"]), sk.Process("Desk", time=4, group=["All", "Desk"])
        return run_line([0, 0, 1], *steps, attributes={"kind": sk.Cycle(["a", "b"])})

    groups, result = run().intervals(5, of="group", by="kind"), run()
    components = result.intervals(5, by="kind")
    assert result.intervals(5, of="group", by="kind").equals(groups)
    assert groups.loc["Desk"].equals(components.loc["Desk"])


def test_copies_count_once_in_a_group_and_in_the_system():
    branches = [sk.Process("Scan", time=2, group="Tests"), sk.Process("Lab", time=5, group="Tests")]
    result = run_line([0], sk.Fork("Split"), branches, sk.Join("Meet"))
    assert_row(result.summary(of="group").loc["Tests"], entered=1, max_count=1, mean_time=5, utilization=0.035)
    assert_row(result.summary(of="system").loc["System"], entered=1, left=1, max_count=1, mean_time=5)
    assert {"Scan", "Lab"} <= set(result.visits.query("entity == 0")["component"])


def call_centre():
    """The first caller is served from 0 to 10, the second hangs up at 4, and the third is served from 10 to 20."""
    gone = sk.Exit("Gone")
    line = sk.Queue("Line", patience=sk.Cycle([3, 3, 9]), renege_to=gone, group="Calls")
    return run_line([0, 1, 5], line, sk.Process("Agent", time=10, group="Calls"))


def test_hanging_up_flatters_neither_a_group_nor_the_system():
    result = call_centre()
    for of in ("group", "system"):
        row = result.summary(of=of, within=12).iloc[0]
        assert_row(row, left=3, reneged=1, lost=1, min_time=10, mean_time=12.5, share_within=1 / 3)
        assert result.stays(of).query("counted")["time"].tolist() == [10, 15]


def test_a_queue_reports_every_wait_but_a_hang_up_is_a_miss():
    table = call_centre().summary(within=4)
    assert_row(table.loc["Line"], mean_time=8 / 3, share_within=1 / 3, reneged=1)
    assert_row(table.loc["Agent"], reneged=nan, lost=nan)
    assert_row(table.loc["Gone"], lost=1)


def test_waits_split_by_outcome():
    assert call_centre().summary(by="outcome").loc["Line", "mean_time"].to_dict() == {"reneged": 3, "served": 2.5}


def test_those_turned_away_at_the_door_are_lost():
    cars, desk, away = sk.Arrivals("In", times=[0, 1, 2]), sk.Process("Desk", time=5), sk.Exit("Away")
    model = sk.Model("Shop", duration=10)
    model.route(cars, sk.FirstOpen(desk, away))
    model.connect(desk, sk.Exit("Out"))
    result = sk.run(model)
    assert_row(result.summary(of="system", within=5).loc["System"], left=3, lost=2, mean_time=5, share_within=1 / 3)
    assert result.summary(of="system", by="outcome").loc["System", "left"].to_dict() == {"lost": 2, "served": 1}


def test_one_who_reneges_and_is_served_elsewhere_was_served():
    other, out = sk.Process("Other", time=1, capacity=None), sk.Exit("Out")
    model = sk.Model("Shop", duration=20)
    line = sk.Queue("Line", patience=2, renege_to=other)
    model.connect(sk.Arrivals("In", times=[0, 0]), line, sk.Process("Desk", time=5), out)
    model.connect(other, out)
    result = sk.run(model)
    assert result.stays("system", by="outcome")["outcome"].tolist() == ["served", "served"]
    assert result.summary(by="outcome").loc["Line", "left"].to_dict() == {"reneged": 1, "served": 1}


def test_a_subclass_is_measured_as_what_it_is():
    class Lot(sk.Bag):
        pass

    class Line(sk.Queue):
        pass

    steps = Lot("Lot", time=1, capacity=10, group="Site"), Line("Line"), sk.Process("Desk", time=5, group="Site")
    table = run_line([0], *steps, duration=10).summary("group")
    assert_row(table.loc["Site"], utilization=0.5)
    assert_row(table.loc["Line"], reneged=0, share_delayed=0)
