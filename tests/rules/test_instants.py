"""What comes first when several things are due at once, and that rounding has no say in it."""

from datetime import timedelta

import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, LINE, OUT, WORK, arrive, exited, exits, run, run_line, visits

AWAY = sk.Exit("Away")


def without_waiting_room(source, *steps, **options):
    return run([*steps, OUT], routes={source: sk.FirstOpen(steps[0], AWAY)}, **options)


def test_work_ends_before_an_arrival():
    result = without_waiting_room(sk.Arrivals("In", gap=5), sk.Process("Desk", time=5))
    assert exits(result) == ["Out"] * 18 + [None]


def test_fixed_times_add_up_as_on_paper():
    steps = sk.Path("Walk", time=0.1), sk.Process("Desk", time=0.2)
    assert exits(without_waiting_room(sk.Arrivals("In", gap=0.3), *steps, duration=300)) == ["Out"] * 998 + [None]


def test_fixed_times_from_attributes_add_up_as_on_paper():
    source = arrive(*(round(0.3 * n, 1) for n in range(300)), work=[0.2] * 300)
    assert set(exits(without_waiting_room(source, sk.Path("Walk", time=0.1), sk.Process("D", time=WORK)))) == {"Out"}


def test_thirds_of_a_minute_make_exactly_one():
    assert exited(run_line(arrive(0), *(sk.Process(name, time="20s") for name in "ABC"))) == [1]


def test_a_length_of_time_may_be_a_number_text_or_a_timedelta():
    steps = sk.Process("A", time=0.5), sk.Path("B", time="90s"), sk.Bag("C", time=timedelta(hours=1), capacity=1)
    assert exited(run_line(arrive(0), *steps)) == [62]


def test_a_change_of_time_unit_changes_no_count():
    def counts(unit):
        shifts = sk.Schedule({0: 1, "7min": 2, "11min": 0}, repeat="13min")
        line = sk.Queue("Line", capacity=3, patience="40s", renege_to=sk.Exit("Gave up"))
        failures = sk.Failures(after="100s", repair="10s")
        desk = sk.Process("Desk", time="20s", capacity=shifts, at_closing="pause", failures=failures)
        steps = line, sk.Path("Walk", time="10s"), desk, sk.Batch("Box", size=3, max_wait="1min")
        result = without_waiting_room(sk.Arrivals("In", gap="10s"), *steps, duration="3h", time_unit=unit)
        return result.summary()[["entered", "left", "max_count"]].to_dict(), exits(result)

    assert counts("s") == counts("min") == counts("h") == counts("d")


def test_a_change_of_time_unit_changes_no_random_run():
    def hours(unit, per_hour):
        steps = sk.Arrivals("In", rate=20, per="1h"), LINE, sk.Process("Desk", time=sk.Exponential(mean="150s"))
        return (run_line(*steps, duration="9h", time_unit=unit, drain=True).entities["exited"] / per_hour).tolist()

    assert hours("s", 3600) == pytest.approx(hours("h", 1))


def test_capacity_changes_before_work_ends():
    desk = sk.Process("Desk", time=5, capacity=sk.Schedule({0: 1, 5: 0, 20: 1}))
    assert exited(run_line(arrive(0, 0), LINE, desk)) == [5, 25]


def test_capacity_changes_before_an_arrival():
    desk = sk.Process("Desk", time=1, capacity=sk.Schedule({0: 0, 5: 1, 10: 0}))
    assert exits(without_waiting_room(arrive(5, 10), desk)) == ["Out", "Away"]


def test_all_capacities_change_together():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 5: 0, 9: 1}))
    desk = sk.Process("Desk", time=1, capacity=sk.Schedule({0: 0, 5: 1}), needs=staff)
    assert exited(run_line(arrive(0), LINE, desk)) == [10]


def test_work_due_together_ends_in_the_order_begun():
    steps = sk.Process("Wide", time=WORK, capacity=3), sk.Process("Desk", time=1)
    assert exited(run_line(arrive(0, 1, 2, work=[5, 4, 3]), *steps)) == [6, 7, 8]


def test_work_that_was_interrupted_still_ends_in_the_order_begun():
    broken = sk.Process("Broken", time=4, failures=sk.Failures(after=3, repair=2))
    desk = sk.Process("Desk", time=1)
    result = run([arrive(0), broken, desk, OUT], [arrive(1, name="Later"), sk.Process("Sound", time=5), desk])
    assert exited(result) == [7, 8]


def test_patience_runs_out_before_an_arrival():
    line = sk.Queue("Line", capacity=1, patience=3, renege_to=sk.Exit("Gave up"))
    assert exits(without_waiting_room(arrive(0, 1, 4), line, sk.Process("Desk", time=6))) == ["Out", "Gave up", "Out"]


def test_each_arrival_moves_on_before_the_next():
    assert exited(run_line(arrive(0, 0, rank=[2, 1]), BY_RANK, sk.Process("Desk", time=5))) == [5, 10]


def test_work_of_no_time_ends_before_the_next_arrival():
    assert exits(without_waiting_room(arrive(1, 1, 1), sk.Process("Desk", time=0))) == ["Out"] * 3


def test_work_due_now_is_not_paused():
    desk = sk.Process("Desk", time=5, capacity=sk.Schedule({0: 1, 5: 0, 20: 1}), at_closing="pause")
    assert exited(run_line(arrive(0), desk)) == [5]


@pytest.mark.parametrize("clock", ["working", "calendar"])
def test_work_due_now_does_not_fail_but_the_next_waits_for_the_repair(clock):
    desk = sk.Process("Desk", time=WORK, failures=sk.Failures(after=5, repair=2, clock=clock))
    assert exited(run_line(arrive(0, 0, work=[5, 1]), LINE, desk)) == [5, 8]


def test_work_due_now_is_not_preempted():
    desk, urgent = sk.Process("Desk", time=5, preempt="restart"), sk.Queue("Urgent", priority=-1)
    result = run([arrive(0), sk.Path("Walk", time=6), urgent, desk, OUT], [arrive(1, name="Later"), desk])
    assert visits(result, "Desk", "left") == [11, 6]


@pytest.mark.parametrize("with_idle_source", [False, True])
def test_a_source_that_sends_nobody_decides_no_tie(with_idle_source):
    b = sk.Process("B", time=1)
    idle = [[sk.Arrivals("Idle", rate=0), sk.Seize("Take", resource=sk.Resource("Key")), b]] * with_idle_source
    assert exited(run([arrive(1, 1), sk.Process("A", time=1), LINE, b], *idle, routes={b: sk.Cycle([LINE, OUT])})) == [
        4,
        6,
    ]
