"""Overflow after a wait, passing in a Queue, dispatching rules and changing lanes."""

import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, LINE, OUT, WORK, arrive, assert_measures, exited, exits, journey, run, run_line

OWN, FLEX = sk.Process("Own", time=10), sk.Process("Flex", time=10)


def overflowing(source, rule, line=LINE, own=OWN, flex=FLEX):
    return run([source, line], [own, OUT], [flex, OUT], routes={line: rule})


def test_an_option_opens_after_a_wait_and_the_entity_keeps_its_place():
    result = overflowing(arrive(0, 0, 0), sk.FirstOpen(OWN, sk.After(4, FLEX)))
    assert exited(result) == [10, 14, 20]
    assert_measures(result, "Line", overflowed=1, mean_time=14 / 3)


def test_the_wait_of_those_behind_runs_from_when_they_came():
    flex = sk.Process("Flex", time=10, capacity=2)
    assert exited(overflowing(arrive(0, 0, 1), sk.FirstOpen(OWN, sk.After(4, flex)), flex=flex)) == [10, 14, 15]


def test_work_ends_before_an_option_opens_and_that_before_patience_runs_out():
    assert journey(overflowing(arrive(0, 6), sk.FirstOpen(OWN, sk.After(4, FLEX))), 1)[2] == "Own"
    line = sk.Queue("Line", patience=4, renege_to=sk.Exit("Gave up"))
    assert exits(overflowing(arrive(0, 0), sk.FirstOpen(OWN, sk.After(4, FLEX)), line)) == ["Out", "Out"]


def test_the_wait_is_a_value_and_several_options_open_in_turn():
    last = sk.Process("Last", time=10)
    rule = sk.FirstOpen(OWN, sk.After(sk.Attribute("wait"), FLEX), sk.After(5, last))
    result = run([arrive(0, 0, 0, wait=[1, 2, 3]), LINE], [OWN, OUT], [FLEX, OUT], [last, OUT], routes={LINE: rule})
    assert exited(result) == [10, 12, 15]


@pytest.mark.parametrize(("in_order", "expected"), [(True, [10, 20, 20]), (False, [10, 20, 10])])
def test_one_whose_way_is_shut_holds_up_the_rest_only_in_single_file(in_order, expected):
    rule = sk.By("kind", {"a": OWN, "b": FLEX})
    assert exited(overflowing(arrive(0, 0, 0, kind=list("aab")), rule, sk.Queue("Line", in_order=in_order))) == expected


@pytest.mark.parametrize(("order", "expected"), [("fifo", [1, 2, 3]), ("lifo", [1, 3, 2])])
def test_those_who_may_pass_still_leave_in_the_order_of_their_queue(order, expected):
    staff = sk.Resource("Staff")
    a, b = (sk.Process(name, time=1, capacity=1, needs=staff) for name in "AB")
    line = sk.Queue("Line", in_order=False, order=order)
    assert (
        exited(overflowing(arrive(0, 0, 0, kind=list("aab")), sk.By("kind", {"a": a, "b": b}), line, a, b)) == expected
    )


def test_a_dispatching_rule_is_asked_afresh():
    # At 1 C has the lower critical ratio, 2.9 against 6. At 10 B has, 1.5 against 2.
    line = sk.Queue("Line", sort_by=lambda e, sim: (e["due"] - sim.now) / e["work"])
    jobs = arrive(0, 1, 1, work=[10, 2, 10], due=[99, 13, 30])
    assert exited(run_line(jobs, line, sk.Process("Desk", time=WORK))) == [10, 12, 22]


@pytest.mark.parametrize("sort_by", [WORK, lambda e, sim: ("any", e["work"])])
def test_sort_by_comes_after_priority_and_before_order(sort_by):
    line = sk.Queue("Line", priority=sk.Attribute("rank"), sort_by=sort_by, order="lifo")
    jobs = arrive(0, 0, 0, 0, 0, rank=[0, 1, 0, 0, 0], work=[1, 1, 3, 2, 2])
    assert exited(run_line(jobs, line, sk.Process("Desk", time=WORK))) == [1, 9, 8, 5, 3]


def test_sort_by_has_no_say_in_who_gets_a_shared_resource():
    staff = sk.Resource("Staff")
    a, b = (sk.Process(name, time=5, capacity=1, needs=staff) for name in "AB")
    chains = (
        [arrive(0, 1), sk.Queue("For A", sort_by=9), a, OUT],
        [arrive(2, name="B in"), sk.Queue("For B", sort_by=0), b, OUT],
    )
    assert exited(run(*chains)) == [5, 10, 15]


def test_a_dispatching_rule_is_asked_again_when_another_way_opens():
    # From 3 on the rule prefers the last entity, whose desk comes free at 4 while the first in line still waits.
    line = sk.Queue("Line", sort_by=lambda e, sim: -e.id if sim.now > 3 else e.id)
    a, b = sk.Process("A", time=20), sk.Process("B", time=4)
    result = overflowing(arrive(0, 0, 1, 1, kind=list("abab")), sk.By("kind", {"a": a, "b": b}), line, a, b)
    assert exited(result) == [20, 4, 40, 8]


def test_values_that_cannot_be_compared_are_named():
    line = sk.Queue("Line", sort_by=lambda e, sim: e["tag"])
    with pytest.raises(sk.RunError, match=r"'Line' \(sort_by\).*cannot be compared"):
        run_line(arrive(0, 0, 0, tag=[1, "x", 2]), line, OWN)


def test_renege_to_and_when_closed_take_rules():
    a, b = sk.Exit("A"), sk.Exit("B")
    rule, source = sk.By("kind", {"a": a, "b": b}), arrive(0, 0, 0, kind=list("aab"))
    assert exits(run_line(source, sk.Queue("Line", patience=1, renege_to=rule), OWN)) == ["Out", "A", "B"]
    shut = sk.Process("Desk", time=1, capacity=sk.Schedule({0: 0, 50: 1}))
    assert exits(run_line(source, sk.Queue("Line", when_closed=rule), shut)) == ["A", "A", "B"]


def lanes(source, switch, capacities=(1, 1), time=WORK, duration=100, **line):
    lines = [sk.Queue(f"Lane {n}", **line) for n in range(len(capacities))]
    chains = [[each, sk.Process(f"Booth {n}", time=time, capacity=capacities[n]), OUT] for n, each in enumerate(lines)]
    return run(*chains, routes={source: sk.Shortest(lines, switch=switch)}, duration=duration)


@pytest.mark.parametrize(("switch", "expected"), [(2, [10, 2, 4, 3]), (None, [10, 2, 11, 3])])
def test_the_last_in_a_longer_lane_moves_to_the_shortest(switch, expected):
    assert exited(lanes(arrive(0, 0, 0, 0, work=[10, 2, 1, 1]), switch)) == expected


def test_those_in_a_lane_that_closes_move_whatever_the_difference():
    result = lanes(arrive(0, 0, 0, 0, work=[5] * 4), 9, (sk.Schedule({0: 1, 2: 0}), 1))
    assert exited(result) == [5, 5, 15, 10]


def test_patience_runs_on_across_a_change_of_lanes():
    source = arrive(0, 0, 0, 0, work=[20, 20, 1, 1])
    result = lanes(source, 9, (sk.Schedule({0: 1, 2: 0}), 1), patience=6, renege_to=sk.Exit("Gave up"))
    assert exited(result) == [20, 20, 6, 6]


def test_a_priority_cannot_be_set_by_code():
    def promote(entity, sim):
        entity.priority = 0

    with pytest.raises(sk.RunError, match=r"priority cannot be set.*priority=sk.Attribute"):
        run_line(arrive(0, rank=[1]), BY_RANK, sk.Process("Desk", time=promote))
