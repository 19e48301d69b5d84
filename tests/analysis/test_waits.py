"""A wait is judged whole, though it goes on in another line or begins outside a full one."""

from math import nan

import pytest

import simkit as sk
from tests.analysis.shops import assert_row, run_line


def whole_waits(result, name, of="component"):
    table = result.measure(of, whole=True, stays=True)
    own = table.stays.cell == table.keys.index((name,))
    return sorted(zip(table.stays.time[own].tolist(), table.stays.finished[own].tolist(), strict=True))


def two_lines(times, duration=100, *steps, **second):
    """Whoever has waited 1 in First moves to Second. Both lead to one Desk of 4."""
    model = sk.Model("Calls", duration=duration)
    onward = [*steps, sk.Queue("Second", group="Waiting", **second)]
    desk = sk.Process("Desk", time=4)
    first = sk.Queue("First", patience=1, renege_to=onward[0], group="Waiting")
    model.connect(sk.Arrivals("In", times=times), first, desk, sk.Exit("Out"))
    model.connect(*onward, desk)
    return sk.run(model)


@pytest.mark.parametrize("steps", [[], [sk.Assign("Escalate", attributes={"late": True})]])
def test_running_out_of_patience_into_another_queue_is_overflow(steps):
    result = two_lines([0, 0, 0], 100, *steps)  # they wait 0, 4 and 8
    table = result.summary(within=5)
    assert_row(table.loc["First"], left=3, overflowed=2, reneged=0, max_time=1, share_within=2 / 3)
    assert_row(table.loc["Second"], left=2, overflowed=0, max_time=7, share_within=1 / 2)
    assert_row(result.summary(within=3.5).loc["Second"], min_time=3, share_within=0)
    assert_row(result.summary("system", within=8).loc["System"], overflowed=2, reneged=0, share_within=2 / 3)
    assert set(result.stays("system", by="outcome")["outcome"]) == {"served"}
    assert result.gave_up == 0
    assert "Entity 1 runs out of patience in First, and overflows to another line" in set(result.trace()["message"])


def test_a_group_of_both_lines_judges_the_one_wait():
    row = two_lines([0, 0, 0]).summary("group", within=5).loc["Waiting"]
    assert_row(row, left=3, overflowed=2, reneged=0, mean_time=4, share_within=2 / 3)


def test_giving_up_in_the_second_line_is_a_miss_in_the_first():
    result = two_lines([0, 0], patience=1, renege_to=sk.Exit("Gone"))
    assert_row(result.summary(within=50).loc["First"], overflowed=1, reneged=0, share_within=1 / 2)
    assert result.gave_up == 1


def test_a_wait_that_goes_on_elsewhere_is_judged_once_it_is_late():
    result = two_lines([0, 0], 3)
    assert_row(result.summary(within=[2, 5]).loc["First"], share_within_2=1 / 2, share_within_5=1)


def test_being_sent_to_another_line_at_closing_is_no_miss():
    out, night = sk.Exit("Out"), sk.Queue("Night line")
    model = sk.Model("Calls", duration=50)
    day = sk.Process("Day", time=5, capacity=sk.Schedule({0: 1, 2: 0}))
    model.connect(sk.Arrivals("In", times=[0, 0]), sk.Queue("Line", when_closed=night), day, out)
    model.connect(night, sk.Process("Night", time=5), out)
    assert_row(sk.run(model).summary(within=2).loc["Line"], share_within=1, overflowed=0)


def test_somebody_who_gives_up_twice_is_one_person():
    model, away = sk.Model("Calls", duration=9), sk.Path("Away", time=1)
    line = sk.Queue("Line", patience=2, renege_to=away)
    model.connect(sk.Arrivals("In", times=[0, 0]), line, sk.Process("Desk", time=7), sk.Exit("Out"))
    model.connect(away, line)
    result = sk.run(model)
    assert (result.summary("system").loc["System", "reneged"], result.gave_up) == (2, 1)


def test_a_whole_wait_begins_outside_a_full_queue():
    result = run_line([0, 0, 0], sk.Queue("Line", capacity=1), sk.Process("Desk", time=10))
    assert whole_waits(result, "Line") == whole_waits(result, "Line", "group") == [(0, True), (10, True), (20, True)]
    assert result.summary().loc["Line", "max_time"] == 10
    table = result.measure(every=5, within=15, whole=True)
    assert table["share_within"][1, :3].tolist() == pytest.approx([2 / 3, nan, nan], nan_ok=True)
    assert table["mean_time"][1, 0] == 10


@pytest.mark.parametrize("room", [None, 1, 0])
def test_whole_waits_that_are_not_over_at_the_end_of_each_interval(room):
    """They wait from 0 to 0, from 0 to 10, from 2 to 20 and from 14 to 30."""
    result = run_line([0, 0, 2, 14], sk.Queue("Line", capacity=room), sk.Process("Desk", time=10), duration=32)
    table = result.measure(every=8, within=7, whole=True)
    assert table["remaining"][1].tolist() == [2, 2, 1, 0]
    assert table["oldest"][1].tolist() == pytest.approx([8, 14, 10, nan], nan_ok=True)
    assert table["share_waiting_within"][1].tolist() == pytest.approx([0.5, 0.5, 0, nan], nan_ok=True)


def test_those_still_outside_a_full_queue_are_unfinished_waits():
    steps = sk.Queue("Line", capacity=1), sk.Process("Desk", time=10)
    result = run_line([0, 0, 0, 6], *steps, duration=8, attributes={"kind": sk.Cycle(["a", "a", "b", "c"])})
    assert whole_waits(result, "Line") == [(0, True), (2, False), (8, False), (8, False)]
    assert result.measure(within=5, whole=True)["share_within"][1, 0] == pytest.approx(1 / 3)
    split = result.measure(by="kind", within=5, whole=True)
    assert split["share_within"][split.keys.index(("Line", "b")), 0] == 0


def test_a_whole_wait_leaves_out_work_and_journeys_before_the_queue():
    steps = (
        sk.Process("Gate", time=1),
        sk.Path("Walk", time=2),
        sk.Queue("Line", capacity=1),
        sk.Process("Desk", time=10),
    )
    # The second is held at the Gate from 2 to 3, and in Line from 5 to 13. The third is held behind it
    # from 2 to 3, at the Gate from 4 to 13, and in Line from 15 to 23.
    assert whole_waits(run_line([0, 0, 0], *steps), "Line") == [(0, True), (9, True), (18, True)]


def test_a_whole_wait_reaches_back_through_several_full_queues():
    steps = sk.Queue("Porch", capacity=1), sk.Queue("Line", capacity=1), sk.Process("Desk", time=10)
    assert [time for time, _ in whole_waits(run_line([0, 0, 0, 0], *steps), "Line")] == [0, 10, 20, 30]


def test_being_held_up_by_something_else_is_no_part_of_the_wait():
    key = sk.Resource("Key", capacity=1)
    steps = sk.Seize("Take", resource=key), sk.Queue("Line", capacity=5), sk.Process("Desk", time=10)
    assert whole_waits(run_line([0, 0], *steps, sk.Release("Give", resource=key)), "Line") == [(0, True), (0, True)]


def test_the_stays_and_fractions_behind_a_table():
    result = run_line([0, 0, 0, 9], sk.Queue("Line"), sk.Process("Desk", time=4), duration=11)
    table = result.measure_each(["component", "group"], every=6, within=4, stays=True)["group"]
    assert table.keys == (("Line",), ("Desk",))
    line = sorted(zip(*(each[table.stays.cell < 2].tolist() for each in table.stays), strict=True))
    assert line == [
        (0, 0, True, True, False, True, True),
        (0, 4, True, True, False, True, True),
        (1, 2, False, False, False, False, False),
        (1, 8, True, True, False, True, False),
    ]
    assert [each[0].tolist() for each in table.fraction("mean_time")] == [[4, 8], [2, 1]]
    assert [each.tolist() for each in table.fraction("utilization")] == [[[0, 0], [6, 5]]] * 2


def test_taking_an_after_option_is_overflow():
    model, line, out = sk.Model("Calls", duration=30), sk.Queue("Line"), sk.Exit("Out")
    own, flex = sk.Process("Own", time=10), sk.Process("Flex", time=10)
    model.connect(sk.Arrivals("In", times=[0, 0, 0]), line)
    model.route(line, sk.FirstOpen(own, sk.After(4, flex)))
    model.connect([own, flex], out)
    assert_row(sk.run(model).summary(within=4).loc["Line"], overflowed=1, reneged=0, share_within=2 / 3)


def test_changing_lanes_is_one_unbroken_wait():
    model, out = sk.Model("Border", duration=30), sk.Exit("Out")
    cars = sk.Arrivals("In", times=[0, 0, 0, 0], attributes={"work": sk.Cycle([10, 2, 1, 1])})
    lanes = [sk.Queue(f"Lane {number}", group="Lanes") for number in (1, 2)]
    for number, lane in enumerate(lanes, 1):
        model.connect(lane, sk.Process(f"Booth {number}", time=sk.Attribute("work")), out)
    model.route(cars, sk.Shortest(lanes, switch=2))
    result = sk.run(model)  # the third waits 3 in Lane 1 and none in Lane 2, and the fourth waits 2
    assert_row(result.summary(within=2).loc["Lane 2"], left=3, max_time=2, share_within=2 / 3, overflowed=0)
    assert_row(result.summary("group", within=2).loc["Lanes"], left=4, max_time=3, share_within=3 / 4, reneged=0)
    assert "Entity 2 changes lanes from Lane 1" in set(result.trace()["message"])


def test_times_come_in_order_of_interval_and_length_with_the_unfinished_apart():
    model = sk.Model("Shop", duration=10)
    steps = sk.Queue("Line"), sk.Process("Desk", time=3)
    model.connect(sk.Arrivals("In", times=[0, 0, 2.5, 8.5, 8.75]), *steps, sk.Exit("Out"))
    table = sk.run(model).measure(every=5, times=True)
    counted, so_far = table.times[table.keys.index(("Line",))]
    assert counted.tolist() == [0, 3, 0.5, 3.5]
    assert so_far.tolist() == [1.25]


def behind(*steps, count=5, room=1, duration=100):
    """So many come at 0, and go through these steps to a Queue before a desk of 10."""
    model = sk.Model("Back", duration=duration)
    line, desk = sk.Queue("Line", capacity=room), sk.Process("Desk", time=10)
    model.connect(sk.Arrivals("In", times=[0] * count), *steps, line, desk, sk.Exit("Out"))
    return sk.run(model)


@pytest.mark.parametrize("steps", [[], [sk.Path("Walk", time=0)]])
def test_a_queue_with_no_room_at_all_has_the_wait_before_it(steps):
    result = behind(*steps, count=4, room=0, duration=25)
    assert whole_waits(result, "Line") == [(0, True), (10, True), (20, True), (25, False)]
    assert result.measure("system", whole=True)["share_delayed"].item() == 3 / 4


@pytest.mark.parametrize("step", [sk.Process("Ticket", time=1), sk.Path("Door", time=1, capacity=1)])
def test_a_wait_goes_back_through_a_step_that_the_full_queue_blocks(step):
    # The step is blocked from 3 to 11, from 12 to 21 and from 22 to 31, and the desk is free at 1, 11, 21, 31 and 41.
    assert whole_waits(behind(step), "Line") == [(wait, True) for wait in (0, 9, 18, 27, 36)]
    # At 15 the third has waited from 3 on, and the two behind have waited 8 + 3.
    assert whole_waits(behind(step, duration=15), "Line") == [
        (0, True),
        (9, True),
        (11, False),
        (11, False),
        (12, False),
    ]


def test_a_wait_for_a_slow_step_or_in_an_earlier_queue_is_not_the_later_queues():
    assert whole_waits(behind(sk.Process("Slow", time=12), room=0), "Line") == [(0, True)] * 5
    result = behind(sk.Queue("Hall"), sk.Process("Ticket", time=1))
    assert whole_waits(result, "Line") == [(wait, True) for wait in (0, 9, 18, 19, 19)]


@pytest.mark.parametrize(("of", "name"), [("component", "Line"), ("system", "System")])
def test_whoever_finds_the_queue_full_is_delayed(of, name):
    model, line, out = sk.Model("Busy", duration=50), sk.Queue("Line", capacity=1), sk.Exit("Out")
    model.route(sk.Arrivals("In", times=[0] * 10), sk.FirstOpen(line, out))
    model.connect(line, sk.Process("Desk", time=10), out)
    table = sk.run(model).measure(of, whole=True)
    assert table["share_delayed"][table.keys.index((name,))].item() == 0.9


@pytest.mark.parametrize("options", [{}, {"patience": 0, "renege_to": sk.Exit("Gone")}])
def test_whoever_still_waits_or_gave_up_at_once_is_delayed(options):
    model = sk.Model("Slow", duration=50)
    steps = sk.Queue("Line", **options), sk.Process("Desk", time=500), sk.Exit("Out")
    model.connect(sk.Arrivals("In", times=[0] * 10), *steps)
    goals = sk.experiment(model, 2, goals=[sk.Measure("Line", "share_delayed").at_most(0.1)], jobs=1).goals
    assert goals[["mean", "verdict"]].values.tolist() == [[pytest.approx(0.9), "missed"]]
