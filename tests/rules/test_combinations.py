"""Cases in which two features meet, each worked by hand."""

import pandas as pd
import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, OUT, arrive, exited, exits, model_of, run, run_line

ANN, BOB, CAT = sk.Resource("Ann"), sk.Resource("Bob"), sk.Resource("Cat")


def test_the_last_step_gives_back_its_units_before_a_wrap_up_that_needs_none():
    lathes = sk.Process("Lathes", time=[sk.Step("Load", 1, needs=ANN)], capacity=2, wrap_up=5)
    assert exited(run_line(arrive(0, 0), lathes)) == [1, 2]


def test_a_repair_borrows_the_units_of_a_job_that_comes_to_its_place():
    failures = sk.Failures(2, 1, clock="calendar", needs=ANN)
    desk = sk.Process("Desk", time=1, capacity=1, needs=ANN, failures=failures)
    # Ann is taken at 0 for the entity on its way. The desk fails at 2, and she mends it from 3 to 4.
    assert exited(run_line(arrive(0), sk.Path("Walk", time=3), desk)) == [5]


def test_a_planned_stop_does_not_take_the_units_for_which_work_was_displaced():
    service = sk.Failures(sk.Cycle([2, 99]), 4, planned=True, needs=ANN)
    desk = sk.Process("Desk", time=5, capacity=1, needs=ANN, preempt="resume", failures=service)
    result = run_line(arrive(0, 3, rank=[2, 1]), BY_RANK, desk)
    # The stop runs from 3 to 7, then the urgent job to 12, and then the 2 that are left of the first.
    assert exited(result) == [14, 12]
    assert result.summary(of="resource").at["Ann", "max_count"] == 1


def test_two_choices_among_the_same_resources_need_a_unit_each():
    other = sk.Process("Other", time=5, capacity=1, needs=ANN)
    desk = sk.Process("Desk", time=1, capacity=1, needs=[sk.FirstOpen(ANN, BOB), sk.FirstOpen(BOB, ANN)])
    assert exited(run([arrive(0, name="First"), other, OUT], [arrive(1), desk, OUT])) == [5, 6]


def test_choices_that_share_only_some_resources_are_refused():
    desk = sk.Process("Desk", time=1, capacity=1, needs=[sk.FirstOpen(ANN, BOB), sk.FirstOpen(BOB, CAT)])
    with pytest.raises(sk.ModelError, match="one FirstOpen only"):
        run_line(arrive(0), desk)


def test_several_units_of_a_choice_may_come_from_different_resources():
    desk = sk.Process("Desk", time=1, capacity=2, needs={sk.FirstOpen(ANN, BOB): 2})
    assert exited(run_line(arrive(0, 0), desk)) == [1, 2]


def test_work_is_not_displaced_for_a_unit_that_is_on_overtime():
    early = sk.Resource("Early", capacity=sk.Schedule({0: 1, 2: 0}))
    slow = sk.Process("Slow", time=5, capacity=1, needs=early, preempt="resume")
    busy = sk.Process("Busy", time=8, capacity=1, needs=BOB)
    urgent = sk.Process("Urgent", time=1, capacity=1, needs=sk.FirstOpen(early, BOB))
    chains = [arrive(0, name="A"), slow, OUT], [arrive(0, name="B"), busy, OUT]
    assert exited(run(*chains, [arrive(3, rank=[-1]), BY_RANK, urgent, OUT])) == [5, 8, 9]


def test_preemption_that_waited_for_work_to_end_comes_before_a_failure():
    failures = sk.Failures(sk.Cycle([3, 99]), 4)
    desk = sk.Process("Desk", time=5, capacity=1, needs=ANN, preempt="resume", failures=failures)
    call = sk.Process("Call", time=1, capacity=1, needs=ANN)
    urgent = arrive(0, name="Urgent", rank=[-1]), sk.Process("Walk", time=3), BY_RANK, call, OUT
    elsewhere = arrive(0, name="Other"), sk.Process("Elsewhere", time=3), OUT
    # Had the desk failed first, at 3, its work would have kept Ann until the repair ends at 7.
    assert exited(run([arrive(0), desk, OUT], urgent, elsewhere)) == [9, 4, 3]


def test_patience_that_ends_at_the_start_is_kept_through_a_change_of_lanes():
    options = {"patience": 2, "renege_to": sk.Exit("Gave up")}
    shut = sk.Queue("Shut", initial=pd.DataFrame({"elapsed": [2]}), **options)
    other = sk.Queue("Other", **options)
    busy = sk.Process("Busy", time=1, initial=pd.DataFrame({"time_left": [1]}))
    closed = sk.Process("Closed", time=1, capacity=sk.Schedule({0: 0, 50: 1}))
    result = run([shut, closed, OUT], [other, busy, OUT], routes={arrive(60): sk.Shortest(shut, other, switch=2)})
    assert (exits(result)[0], exited(result)[0]) == ("Gave up", 0)


def test_a_drain_that_cannot_empty_still_gives_its_result():
    desk = sk.Process("Desk", time=1, consumes={sk.Stock("Paper", 1): 1})
    sim = sk.Simulation(model_of([arrive(0, 0), desk, OUT], duration=5, drain=True))
    assert exited(sim.run(until=10).result()) == [1, None]
    with pytest.raises(sk.RunError, match="cannot empty"):
        sim.run()
    assert exited(sim.result()) == [1, None]
