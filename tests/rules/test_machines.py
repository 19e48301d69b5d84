"""Failures and changeovers."""

import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, LINE, WORK, arrive, assert_measures, exited, run_line, visits

CHANGEOVER = sk.Changeover("type", time=3)


def machine(time=WORK, clock="working", after=4, repair=2, **options):
    return sk.Process("Machine", time=time, failures=sk.Failures(after=after, repair=repair, clock=clock), **options)


def test_work_resumes_after_each_repair():
    result = run_line(arrive(0), LINE, machine(10))
    assert exited(result) == [14]
    assert_measures(result, "Machine", utilization=0.1, down=0.04)


def test_wear_carries_over_from_job_to_job_and_idle_time_adds_none():
    assert exited(run_line(arrive(0, 20, 40), machine(3))) == [3, 25, 45]


def test_blocked_time_adds_no_wear():
    result = run_line(arrive(0, 0, 0), LINE, machine(1), sk.Process("Slow", time=20))
    assert visits(result, "Machine", "ready") == [1, 2, 22]


def test_each_place_fails_on_its_own():
    assert exited(run_line(arrive(0, 3, work=[5, 3]), machine(capacity=2))) == [7, 6]


def test_calendar_failures_come_while_idle_and_keep_entities_out():
    # Down 4-6, 10-12, 16-18 and so on.
    result = run_line(arrive(5, 9, work=[1, 2]), LINE, machine(clock="calendar"), duration=60)
    assert (visits(result, "Machine"), exited(result)) == ([6, 9], [7, 13])
    assert_measures(result, "Machine", utilization=3 / 60, down=1 / 3)


def test_a_finished_entity_may_leave_a_broken_place():
    steps = machine(1, "calendar", repair=20), sk.Process("Slow", time=5)
    assert visits(run_line(arrive(0, 0, 0), LINE, *steps), "Machine", "left") == [1, 6, 25]


def test_a_choice_of_machines_passes_over_a_broken_one():
    assert exited(run_line(arrive(5), LINE, [machine(1, "calendar", repair=20), sk.Process("Spare", time=2)])) == [7]


def test_a_promised_place_that_breaks_meanwhile_works_after_its_repair():
    assert exited(run_line(arrive(0), sk.Path("Walk", time=5), machine(1, "calendar"))) == [7]


def test_a_repair_goes_on_while_closed_and_paused_work_adds_no_wear():
    # Works 0-4, is repaired by 6, reopens at 10, works 10-14, is repaired by 16, and works 16-18.
    step = machine(10, capacity=sk.Schedule({0: 1, 5: 0, 10: 1}), at_closing="pause")
    assert exited(run_line(arrive(0), step)) == [18]


def test_an_urgent_entity_waits_for_the_repair_and_then_displaces():
    result = run_line(arrive(0, 5, rank=[1, 0], work=[6, 1]), BY_RANK, machine(preempt="resume"))
    assert exited(result) == [9, 7]


def test_a_changeover_comes_first_and_counts_as_work():
    result = run_line(arrive(0, 0, 0, type=list("aab")), LINE, sk.Process("Press", time=2, changeover=CHANGEOVER))
    assert exited(result) == [2, 4, 9]
    assert_measures(result, "Press", utilization=0.09)


def test_an_entity_takes_a_place_that_is_set_up_for_it_else_the_lowest_free():
    press = sk.Process("Press", time=2, capacity=2, changeover=CHANGEOVER)
    assert exited(run_line(arrive(0, 0, 10, 20, 30, 40, type=list("abbcba")), press)) == [2, 2, 12, 25, 32, 45]


def test_the_time_of_a_changeover_may_depend_on_the_entity():
    press = sk.Process("Press", time=1, changeover=sk.Changeover("type", time=sk.By("type", {"a": 5, "b": 2})))
    assert exited(run_line(arrive(0, 0, 0, type=list("aba")), LINE, press)) == [1, 4, 10]


def test_a_changeover_wears_the_machine_and_can_be_stopped_by_a_failure():
    assert exited(run_line(arrive(0, 0, type=list("ab")), LINE, machine(2, changeover=CHANGEOVER, after=4))) == [2, 9]


@pytest.mark.parametrize(("types", "expected"), [("aa", [12, 6]), ("ab", [18, 9])])
def test_displaced_work_changes_over_again_if_the_place_was_set_up_for_another(types, expected):
    press = sk.Process("Press", time=WORK, preempt="resume", changeover=CHANGEOVER)
    assert exited(run_line(arrive(0, 4, rank=[1, 0], work=[10, 2], type=list(types)), BY_RANK, press)) == expected


@pytest.mark.parametrize("unit", ["s", "min", "h", "d"])
@pytest.mark.parametrize("work", [1, 2, 3, 4])
def test_a_changeover_that_ends_as_its_work_is_displaced_is_done(unit, work):
    press = sk.Process("Press", time=f"{work}s", preempt="resume", changeover=sk.Changeover("type", time="1s"))
    source = sk.Arrivals(
        "In", times=["0s", "10s", "11s"], attributes={"type": sk.Cycle(list("abb")), "rank": sk.Cycle([1, 1, 0])}
    )
    seconds = {"s": 1, "min": 60, "h": 3600, "d": 86400}[unit]
    result = run_line(source, BY_RANK, press, time_unit=unit)
    assert [time * seconds for time in exited(result)] == pytest.approx([work, 11 + 2 * work, 11 + work])
