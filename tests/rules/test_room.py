"""Room, who gets it, and who may leave."""

import numpy as np
import pytest

import simkit as sk
from tests.rules.cases import BY_RANK, LINE, OUT, WORK, arrive, assert_measures, exited, exits, run, run_line, visits


def test_a_finished_entity_that_cannot_leave_keeps_its_place():
    result = run_line(arrive(0, 0), LINE, sk.Process("A", time=1), sk.Process("B", time=5))
    assert exited(result) == [6, 11]
    assert_measures(result, "A", utilization=2 / 100, blocked=4 / 100)
    assert visits(result, "A", "ready") == [1, 2]


def test_blocking_spreads_back_through_a_full_queue():
    steps = sk.Process("A", time=1), sk.Queue("Buffer", capacity=1), sk.Process("B", time=10)
    assert visits(run_line(arrive(0, 0, 0, 0), LINE, *steps), "A", "left") == [1, 2, 11, 21]


@pytest.mark.parametrize("door", [(), (sk.Entry("Door"),)])
def test_an_entity_with_nowhere_to_go_waits_where_it_arrived(door):
    assert exited(run_line(arrive(0, 1, 2), *door, sk.Process("Desk", time=5))) == [5, 10, 15]


def test_turning_people_away_is_a_route_and_counts_as_lost():
    source, line = arrive(0, 1, 2, 6), sk.Queue("Line", capacity=1)
    result = run([line, sk.Process("Desk", time=5), OUT], routes={source: sk.FirstOpen(line, sk.Exit("Away"))})
    assert exits(result) == ["Out", "Out", "Away", "Out"]
    assert exited(result) == [5, 10, 2, 15]
    assert_measures(result, "System", "system", lost=1, mean_time=(5 + 9 + 9) / 3)


@pytest.mark.parametrize(("lost", "count"), [(False, 0), (True, 1)])
def test_an_exit_may_say_whether_it_is_a_loss(lost, count):
    source, desk = arrive(0, 1), sk.Process("Desk", time=5)
    result = run([desk, OUT], routes={source: sk.FirstOpen(desk, sk.Exit("Away", lost=lost))})
    assert_measures(result, "System", "system", lost=count)


def test_room_goes_to_whoever_has_been_ready_longest_in_any_component():
    desk = sk.Process("Desk", time=10)
    feeders = [[arrive(0, name=f"In {time}"), sk.Process(f"P{time}", time=time), desk] for time in (5, 1, 3)]
    result = run([arrive(0), desk, OUT], *feeders)
    assert [visits(result, name, "left") for name in ("P1", "P3", "P5")] == [[10], [20], [30]]


def test_the_second_in_one_line_goes_before_a_later_first_in_another():
    desk, other = sk.Process("Desk", time=10), sk.Queue("Other")
    result = run([arrive(0, 1, 2), LINE, desk, OUT], [arrive(3, name="Later"), other, desk])
    assert exited(result) == [10, 20, 30, 40]


def test_priority_comes_before_time_ready_across_components():
    desk = sk.Process("Desk", time=10)
    result = run([arrive(0, 1), LINE, desk, OUT], [arrive(2, name="Urgent"), sk.Queue("Fast", priority=-1), desk])
    assert exited(result) == [10, 30, 20]


def test_priority_starts_at_zero():
    desk = sk.Process("Desk", time=10)
    result = run([arrive(0, 2), LINE, desk, OUT], [arrive(1, name="Idle"), sk.Queue("Slow", priority=0.5), desk])
    assert exited(result) == [10, 30, 20]


def test_the_entity_that_frees_room_cannot_take_it_back_ahead_of_a_waiter():
    desk, again = sk.Process("Desk", time=5), sk.Queue("Again")
    result = run([arrive(0, 1), LINE, desk], [again, desk], routes={desk: sk.Cycle([again, OUT, OUT])})
    assert exited(result) == [15, 10]


def test_not_even_with_a_better_priority():
    desk, again = sk.Process("Desk", time=5), sk.Queue("Again", priority=-1)
    result = run([arrive(0, 1), LINE, desk], [again, desk], routes={desk: sk.Cycle([again, OUT, OUT])})
    assert exited(result) == [15, 10]


def test_a_priority_queue_sorts_lowest_first_and_equals_by_arrival():
    result = run_line(
        arrive(0, 1, 2, 3, 4), sk.Queue("Line", priority=sk.Cycle([9, 2, 1, 2, 1])), sk.Process("D", time=10)
    )
    assert exited(result) == [10, 40, 20, 50, 30]


def test_an_entity_keeps_its_priority_after_the_queue():
    steps = BY_RANK, sk.Process("Wide", time=1, capacity=None), sk.Process("Desk", time=10)
    assert exited(run_line(arrive(0, 1, 2, rank=[5, 3, 1]), *steps)) == [11, 31, 21]


def test_a_plain_queue_does_not_sort_by_a_priority_given_earlier():
    steps = BY_RANK, sk.Queue("Plain"), sk.Process("Desk", time=10)
    assert exited(run_line(arrive(0, 1, 2, rank=[5, 3, 1]), *steps)) == [10, 20, 30]


def test_a_later_priority_queue_replaces_the_priority():
    steps = BY_RANK, sk.Queue("Level", priority=7), sk.Process("Wide", time=1, capacity=None), sk.Process("D", time=10)
    assert exited(run_line(arrive(0, 1, 2, rank=[5, 3, 1]), *steps)) == [11, 21, 31]


def test_last_in_is_first_out():
    result = run_line(arrive(0, 1, 2, 3, 15), sk.Queue("Pile", order="lifo"), sk.Process("Desk", time=10))
    assert exited(result) == [10, 50, 40, 20, 30]


def test_last_in_first_out_applies_within_a_priority():
    pile = sk.Queue("Pile", order="lifo", priority=sk.Attribute("rank"))
    result = run_line(arrive(0, 1, 2, 3, rank=[0, 1, 1, 2]), pile, sk.Process("Desk", time=10))
    assert exited(result) == [10, 30, 20, 40]


def test_random_order_gives_each_waiter_the_same_chance():
    rounds = 900
    times = [10 * turn + offset for turn in range(rounds) for offset in (0, 0.1, 0.2, 0.3)]
    result = run_line(arrive(*times), sk.Queue("Crowd", order="random"), sk.Process("Desk", time=1), duration=1e4)
    starts = np.reshape(visits(result, "Desk"), (rounds, 4))[:, 1:]
    for wins in (starts.argmin(axis=1), starts.argmax(axis=1)):
        assert np.bincount(wins) == pytest.approx([rounds / 3] * 3, abs=4 * (rounds * 2 / 9) ** 0.5)


def test_random_order_applies_within_a_priority():
    crowd = sk.Queue("Crowd", order="random", priority=sk.Attribute("rank"))
    result = run_line(arrive(*range(9), rank=[0, 2, 1, 2, 1, 2, 1, 2, 1]), crowd, sk.Process("Desk", time=10))
    assert sorted(exited(result)[2::2]) == [20, 30, 40, 50]


@pytest.mark.parametrize(("in_order", "expected"), [(False, [5, 3]), (True, [5, 5])])
def test_entities_leave_a_process_on_their_own_unless_it_is_in_order(in_order, expected):
    result = run_line(arrive(0, 0, work=[5, 3]), LINE, sk.Process("Desk", time=WORK, capacity=2, in_order=in_order))
    assert exited(result) == expected
    assert visits(result, "Desk", "ready") == [5, 3]


@pytest.mark.parametrize(
    ("step", "last_exit"),
    [
        (sk.Entry("Step"), 10),
        (sk.Queue("Step"), 10),
        (sk.Bag("Step", time=0, capacity=5), 10),
        (sk.Process("Step", time=0, capacity=5, in_order=True), 10),
        (sk.Process("Step", time=0, capacity=5), 2),
    ],
)
def test_a_blocked_first_in_line_holds_up_those_bound_elsewhere(step, last_exit):
    desk = sk.Process("Desk", time=10)
    source = arrive(0, 1, 2, goal=["desk", "desk", "out"])
    result = run([source, step], [desk, OUT], routes={step: sk.By("goal", {"desk": desk, "out": OUT})})
    assert exited(result) == [10, 20, last_exit]


def test_entities_leave_arrivals_on_their_own():
    desk, source = sk.Process("Desk", time=10), arrive(0, 1, 2, goal=["desk", "desk", "out"])
    assert exited(run([desk, OUT], routes={source: sk.By("goal", {"desk": desk, "out": OUT})})) == [10, 20, 2]


def test_a_bag_fills_its_lowest_slot_and_counts_its_exit_queue():
    lot = sk.Bag("Lot", capacity=2, time=WORK)
    result = run_line(arrive(0, 0, 0, 0, work=[1, 10, 1, 1]), LINE, lot, sk.Process("Till", time=20))
    assert visits(result, "Lot", "slot") == [0, 1, 0, 0]
    assert visits(result, "Lot") == [0, 0, 1, 21]
    assert visits(result, "Lot", "left") == [1, 41, 21, 61]


def test_an_unlimited_bag_reuses_its_lowest_empty_slot():
    result = run_line(arrive(0, 0, 0, 5, 5, 5, work=[4, 9, 3, 9, 9, 9]), sk.Bag("Lot", capacity=None, time=WORK))
    assert visits(result, "Lot", "slot") == [0, 1, 2, 0, 2, 3]


def test_the_exit_queue_of_a_bag_ignores_priority():
    steps = BY_RANK, sk.Bag("Lot", capacity=3, time=1), sk.Process("Till", time=10)
    assert exited(run_line(arrive(0, 1, 2, rank=[5, 3, 1]), *steps)) == [11, 21, 31]
