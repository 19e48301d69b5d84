"""Capacities that change."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, assert_measures, exited, exits, run, run_line, visits


def jobs_on(shifts, *work, **options):
    desk = sk.Process("Desk", time=WORK, capacity=sk.Schedule(shifts), **options)
    return run_line(arrive(*[0] * len(work), work=work), LINE, desk)


def test_a_rise_admits_waiting_entities_at_once():
    assert visits(jobs_on({0: 1, 2: 3}, 10, 10, 10), "Desk") == [0, 2, 2]


def test_a_fall_evicts_nobody_and_admits_nobody_until_the_count_is_below_it():
    result = jobs_on({0: 2, 4: 1}, 10, 6, 3)
    assert visits(result, "Desk") == [0, 0, 10]
    assert exited(result) == [10, 6, 13]


def test_work_waits_for_each_opening():
    assert exited(jobs_on({0: 0, 5: 1, 10: 0, 15: 1}, 5, 5, 5)) == [10, 20, 25]


def test_a_new_shift_brings_no_new_places_while_the_old_ones_are_busy():
    assert exited(jobs_on({0: 1, 2: 0, 4: 1}, 10, 1)) == [10, 11]


def test_a_schedule_may_lift_the_limit():
    assert exited(jobs_on({0: 1, 2: None, 3: 1}, 10, 10, 10)) == [10, 12, 12]


def test_the_earliest_begun_resumes_first():
    assert exited(jobs_on({0: 2, 4: 0, 8: 1}, 10, 10, at_closing="pause")) == [14, 20]


def test_the_work_begun_last_pauses():
    assert exited(jobs_on({0: 2, 4: 1}, 10, 6, at_closing="pause")) == [10, 12]


def test_paused_work_goes_on_before_anyone_new():
    assert exited(jobs_on({0: 1, 4: 0, 8: 1}, 10, 1, at_closing="pause")) == [14, 15]


def test_nothing_pauses_where_work_that_ends_now_makes_room():
    assert exited(jobs_on({0: 2, 4: 1}, 4, 6, at_closing="pause")) == [4, 6]


def test_paused_time_is_neither_worked_nor_offered():
    assert_measures(jobs_on({0: 1, 4: 0, 8: 1, 24: 0}, 10, at_closing="pause"), "Desk", utilization=0.5, overtime=0)


def test_one_who_reaches_a_pausing_process_after_closing_time_pauses_there():
    desk = sk.Process("Desk", time=3, capacity=sk.Schedule({0: 1, 1: 0, 10: 1}), at_closing="pause")
    result = run_line(arrive(0), sk.Path("Walk", time=2), desk)
    assert (visits(result, "Desk"), exited(result)) == ([2], [13])


@pytest.mark.parametrize(
    ("kind", "options"), [(sk.Queue, {}), (sk.Bag, {"time": 0}), (sk.Path, {"time": 0}), (sk.Process, {"time": 0})]
)
def test_a_scheduled_capacity_of_zero_is_closed(kind, options):
    step = kind("Step", capacity=sk.Schedule({0: 0, 5: 2, 10: 0}), **options)
    assert exited(run_line(arrive(1, 6, 11), step)) == [5, 6, None]


def test_those_inside_a_closed_queue_are_still_served():
    source, line = arrive(0, 1, 3), sk.Queue("Line", capacity=sk.Schedule({0: None, 2: 0}))
    result = run([line, sk.Process("Desk", time=5), OUT], routes={source: sk.FirstOpen(line, sk.Exit("Away"))})
    assert (exits(result), exited(result)) == (["Out", "Out", "Away"], [5, 10, 3])


def test_shifts_by_time_of_day_repeat_daily():
    desk = sk.Process("Desk", time="3h", capacity=sk.Schedule({"09:00": 1, "12:00": 0}))
    assert exited(run_line(arrive(0, 0), LINE, desk, start="06:00", time_unit="h", duration=48)) == [6, 30]


def test_a_roster_that_ends_level_has_no_further_changes():
    level = sk.Schedule({0: 1, 120: 0}) + sum(sk.Shift(f"{hour}:00", "8h") for hour in (0, 8, 16))
    desk = sk.Process("Desk", time=5, capacity=level)
    assert exited(run_line(arrive(0, 0, 200, 200), LINE, desk, duration="3d")) == [5, 5, 205, 210]
