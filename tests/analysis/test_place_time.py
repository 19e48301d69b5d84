from math import nan

import pytest

import simkit as sk
from tests.analysis.shops import assert_row, run_line


def test_utilization_is_over_the_place_time_offered():
    desk = sk.Process("Desk", time=sk.Cycle([5, 10]), capacity=sk.Schedule({0: 2, 10: 0, 20: 1}))
    result = run_line([0, 20], sk.Queue("Line"), desk, duration=30)
    assert result.intervals(10).loc["Desk", "utilization"].tolist() == pytest.approx([0.25, nan, 1], nan_ok=True)
    assert_row(result.summary().loc["Desk"], utilization=0.5, capacity=1, overtime=0)


@pytest.mark.parametrize("at_closing", ["finish", "pause"])
def test_a_part_that_is_blocked_overnight_keeps_nobody_at_work(at_closing):
    # A works from 15:00 to 16:00, and hands the part to B at 08:00. Two days offer 16 hours.
    hours = {"capacity": sk.Shift("08:00", "8h"), "at_closing": at_closing}
    line = sk.Process("A", time=1, **hours), sk.Process("B", time=1, **hours)
    result = run_line([7], *line, duration=48, start="08:00", time_unit="h", attributes={"kind": "a"})
    for row in (result.summary().loc["A"], result.summary(by="kind").loc["A", "a"]):
        assert_row(row, utilization=1 / 16, blocked=0, overtime=0)
    assert sk.Cost({"A": 10}, per="1h")(result) == 160


def test_a_blocked_place_counts_while_its_station_is_open():
    # It is blocked from 4 to 35, and open for 6 + 10 of those.
    desk = sk.Process("Desk", time=4, capacity=sk.Schedule({0: 1, 10: 0, 20: 1, 30: 0}))
    result = run_line([0], desk, sk.Process("Next", time=1, capacity=sk.Schedule({0: 0, 35: 1})), duration=40)
    assert_row(result.summary().loc["Desk"], utilization=4 / 20, blocked=16 / 20, overtime=0)
    assert result.intervals(10).loc["Desk", "blocked"].tolist() == pytest.approx([0.6, nan, 1, nan], nan_ok=True)


def test_a_place_kept_past_closing_is_offered_as_overtime():
    desk = sk.Process("Desk", time=sk.Cycle([12, 16]), capacity=sk.Schedule({0: 2, 10: 1}))
    result = run_line([0, 0], desk, duration=20, attributes={"kind": sk.Cycle(["a", "b"])})
    assert_row(result.summary().loc["Desk"], utilization=28 / 32, overtime=2, capacity=1.5)
    split = result.summary(by="kind").loc["Desk"]
    assert_row(split.loc["a"], utilization=12 / 32, overtime=1, capacity=1.5)
    assert_row(split.loc["b"], utilization=16 / 32, overtime=1, capacity=1.5)


def test_blocked_time_is_not_work():
    result = run_line([0, 0], sk.Process("A", time=1), sk.Process("B", time=5), duration=20)
    assert_row(result.summary().loc["A"], utilization=0.1, blocked=0.2, reserved=0, down=0)


def test_a_path_reserves_the_place_at_its_end():
    result = run_line([0, 0], sk.Queue("Line"), sk.Path("Walk", time=2), sk.Process("Desk", time=3), duration=20)
    assert_row(result.summary().loc["Desk"], utilization=0.3, reserved=0.2)
    assert_row(result.summary().loc["Walk"], utilization=nan, capacity=nan)


def test_repairs_are_down_time():
    result = run_line([0], sk.Process("Mill", time=10, failures=sk.Failures(after=4, repair=2)), duration=20)
    assert_row(result.summary().loc["Mill"], utilization=0.5, down=0.2)


def test_an_empty_place_can_be_down():
    mill = sk.Process("Mill", time=1, failures=sk.Failures(after=8, repair=2, clock="calendar"))
    result = run_line([0], mill, duration=15, attributes={"kind": "a"})
    assert_row(result.summary().loc["Mill"], utilization=1 / 15, down=2 / 15)
    assert result.measure(by="kind").keys[1:3] == (("Mill", None), ("Mill", "a"))
    assert result.summary(by="kind").loc["Mill", "down"].tolist() == pytest.approx([2 / 15, 0])


def test_a_batch_is_counted_by_members_but_takes_one_place():
    steps = sk.Batch("Tray", size=3), sk.Process("Oven", time=5), sk.Unbatch("Unload")
    assert_row(run_line([0, 0, 0], *steps, duration=10).summary().loc["Oven"], entered=3, max_count=3, utilization=0.5)


def test_a_resource_counts_units():
    desk = sk.Process("Desk", time=3, capacity=None, needs={sk.Resource("Nurses", capacity=3): 2})
    result = run_line([0, 0], sk.Queue("Line"), desk, duration=10)
    row = result.summary(of="resource").loc["Nurses"]
    assert_row(row, entered=4, max_count=2, mean_time=3, capacity=3, utilization=0.4)
    assert_row(result.summary().loc["Desk"], capacity=nan, utilization=nan, overtime=nan)


def test_holds_of_one_resource_nest():
    staff = sk.Resource("Staff", capacity=2)
    steps = (
        sk.Seize("Meet", resource=staff),
        sk.Process("Talk", time=1),
        sk.Process("Lift", time=2, capacity=1, needs=staff),
        sk.Process("Rest", time=4),
        sk.Release("Part", resource=staff),
    )
    assert run_line([0], *steps).stays("resource")["time"].sort_values().tolist() == [2, 7]


def test_a_queue_has_a_capacity_but_no_shares():
    result = run_line([0], sk.Queue("Line", capacity=4), sk.Process("Desk", time=1))
    assert_row(result.summary().loc["Line"], capacity=4, utilization=nan, overtime=nan)
