"""Cases in which two features meet, each worked by hand."""

import pandas as pd
import pytest

import simkit as sk
from tests.rules.cases import (
    BY_RANK,
    LINE,
    OUT,
    WORK,
    arrive,
    assert_measures,
    exited,
    exits,
    journey,
    model_of,
    run,
    run_line,
    visits,
)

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


def packing(name="Pack", stock="Boxes", **options):
    """A Process whose Stock has too little, and orders only once somebody waits for it. That takes 1."""
    return sk.Process(name, time=1, consumes={sk.Stock(stock, 2, reorder_at=0, up_to=5, lead_time=1): 3}, **options)


def test_one_who_joined_a_line_while_it_was_closed_counts_towards_an_order_once_it_opens():
    other = sk.Process("Other", time=50)
    pack = packing(capacity=sk.Schedule({0: 0, 5: 1}))
    assert exited(run([arrive(0, 1), sk.Queue("Line", when_closed=other), pack, OUT], [other, OUT])) == [50, 7]


def test_one_who_is_sent_to_a_stock_by_when_closed_counts_towards_an_order():
    pack, closed = packing(), sk.Process("Closed", time=1, capacity=sk.Schedule({0: 0, 90: 1}))
    assert exited(run([arrive(0), sk.Queue("Line", when_closed=pack), closed, OUT], [pack, OUT])) == [2]


def test_one_who_may_take_either_of_two_stocks_counts_towards_the_first():
    assert exited(run_line(arrive(0), LINE, sk.FirstOpen(packing(), packing("Wrap", "Paper")))) == [2]


def test_one_counts_towards_an_order_from_when_an_after_opens():
    assert exited(run_line(arrive(0), LINE, sk.FirstOpen(sk.After(2, packing())))) == [4]


def test_a_freed_place_is_filled_though_its_line_first_sends_somebody_elsewhere():
    lobby, line = sk.Queue("Lobby", capacity=1), sk.Queue("Line", in_order=False)
    plain = sk.Process("Plain", time=1, capacity=sk.Schedule({0: 0, 5: 1}))
    later = sk.Process("Later", time=2, capacity=sk.Schedule({0: 0, 5: 1}))
    main = arrive(1, 1, kind=["a", "b"]), line, sk.By("kind", {"a": later, "b": lobby})
    # At 5 both open. The one in the lobby goes first, and the line then sends its first before the one for the lobby.
    result = run([arrive(0, name="Early"), lobby, plain, OUT], main, [later, OUT])
    assert exited(result) == [6, 7, 7]
    assert visits(result, "Lobby") == [0, 5]


def test_an_after_opens_only_once_the_work_of_its_instant_has_ended():
    late, near = sk.Process("Late", time=1), sk.Process("Near", time=1)
    # The last entity comes to the front at 4, between the ends of the first two jobs.
    own = sk.Process("Own", time=WORK, capacity=2)
    rule = sk.FirstOpen(own, sk.After(9, late), sk.After(4, near))
    result = run_line(arrive(0, 0, 0, 0, work=[4, 4, 1, 1]), LINE, rule)
    assert [journey(result, entity)[2] for entity in range(4)] == ["Own"] * 4


@pytest.mark.parametrize("end", [22, 27])
def test_a_deadlock_over_a_crew_is_found_on_shift_or_off(end):
    failures = sk.Failures(1, 1, clock="calendar", needs=ANN)
    mill = sk.Process("Mill", time=1, capacity=sk.Schedule({0: 0, 5: 1}, repeat=10), failures=failures)
    # Ann waits with the entity for the mill, which waits for her.
    with pytest.raises(sk.DeadlockError, match="Ann"):
        run_line(arrive(0), sk.Seize("Fetch", resource=ANN), sk.Process("Walk", time=8), LINE, mill, duration=end)


def test_a_place_that_breaks_under_paused_work_is_down():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 1: 0, 5: 1}))
    failures = sk.Failures(sk.Cycle([2, 99]), 4, clock="calendar")
    mill = sk.Process("Mill", time=2, capacity=1, needs=staff, at_closing="pause", failures=failures)
    result = run_line(arrive(0), mill, duration=10)
    assert exited(result) == [7]
    assert_measures(result, "Mill", utilization=0.2, down=0.4)


def test_at_time_0_too_preemption_comes_before_a_change_of_lanes():
    urgent, other = sk.Queue("Urgent", priority=-1, initial=1), sk.Queue("Other")
    busy = sk.Process("Busy", time=10, capacity=1, preempt="resume", initial=1)
    free = sk.Process("Free", time=10, capacity=1)
    result = run([urgent, busy, OUT], [other, free, OUT], routes={arrive(60): sk.Shortest(urgent, other, switch=2)})
    assert journey(result, 0)[:2] == ["Urgent", "Busy"]
