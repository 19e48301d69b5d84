"""Entities that are in place as a run starts, and closed loops."""

import math

import pandas as pd
import pytest

import simkit as sk
from tests.rules.cases import OUT, arrive, assert_measures, exited, exits, run, run_line, visits


def test_time_already_waited_counts_and_the_longest_waiter_is_first():
    result = run_line(sk.Queue("Line", initial=pd.DataFrame({"elapsed": [10, 30]})), sk.Process("Desk", time=5))
    assert exited(result) == [10, 5]
    assert result.entities[["created", "time"]].to_numpy().tolist() == [[-10, 20], [-30, 35]]
    assert_measures(result, "Line", initial=2, entered=0, mean_time=22.5)


def test_all_are_in_place_before_anything_moves():
    desk = sk.Process("Desk", time=5, initial=pd.DataFrame({"time_left": [2]}))
    line = sk.Queue("Line", priority=sk.Attribute("rank"), initial=pd.DataFrame({"rank": [2, 1]}))
    assert exited(run_line(arrive(0, rank=[0]), line, desk)) == [17, 12, 2, 7]


def test_they_start_with_what_they_need():
    staff = sk.Resource("Staff")
    first = sk.Process("First", time=9, capacity=1, needs=staff, initial=pd.DataFrame({"time_left": [3]}))
    second = sk.Process("Second", time=1, capacity=1, needs=staff)
    assert exited(run([first, OUT], [arrive(0), second, OUT])) == [3, 4]


def test_with_only_elapsed_a_fixed_time_has_the_rest_to_go():
    assert exited(run_line(sk.Bag("Lot", time=10, capacity=2, initial=pd.DataFrame({"elapsed": [3, 8]})))) == [7, 2]


@pytest.mark.parametrize(("time", "mean", "sd"), [(10, 5, 2.89), (sk.Choice({2: 1, 18: 1}), 8.2, 5.49)])
def test_a_stay_found_in_progress_has_the_time_left_of_a_steady_state(time, mean, sd):
    result = run_line(sk.Process("Ward", time=time, capacity=None, initial=4000))
    assert result.entities["exited"].mean() == pytest.approx(mean, abs=4 * sd / 4000**0.5)


def test_time_already_waited_counts_towards_patience_and_overflow():
    backlog = pd.DataFrame({"elapsed": [9, 8, 1]})
    line = sk.Queue("Line", initial=backlog, patience=10, renege_to=sk.Exit("Gave up"))
    result = run_line(line, sk.Process("Desk", time=5))
    assert (exited(result), exits(result)) == ([5, 2, 10], ["Out", "Gave up", "Out"])
    line, own, flex = sk.Queue("Line", initial=backlog), sk.Process("Own", time=50), sk.Process("Flex", time=1)
    result = run([own, OUT], [flex, OUT], routes={line: sk.FirstOpen(own, sk.After(10, flex))})
    assert visits(result, "Flex") == [2, 9]


@pytest.mark.parametrize(
    ("patience", "chance"),
    [
        (sk.Exponential(mean=20), 1 - math.exp(-5 / 20)),  # it has no memory
        (sk.Uniform(0, 30), 0.5),
        (sk.Choice({10: 0.4, 22: 0.15, None: 0.45}), 0.25),
        (sk.Choice({sk.Uniform(0, 40): 0.5, None: 0.5}), 0.0625 / 0.75),
    ],
)
def test_a_backlog_has_the_patience_of_those_who_have_stayed_so_long(patience, chance):
    line = sk.Queue("Line", initial=sk.Initial(4000, {"elapsed": 20}), patience=patience, renege_to=sk.Exit("Gone"))
    left = run_line(line, sk.Process("Desk", time=1, capacity=sk.Schedule({0: 0, 6: 1})), duration=5).entities["exited"]
    assert left.min() > 0
    assert left.count() == pytest.approx(4000 * chance, abs=4 * math.sqrt(4000 * chance * (1 - chance)))


def test_a_backlogs_patience_does_not_follow_it_into_the_next_queue():
    gone = sk.Exit("Gone")
    first = sk.Queue("First", initial=sk.Initial(3, {"elapsed": 3}), patience=sk.Uniform(4, 5), renege_to=gone)
    result = run_line(first, sk.Queue("Second", patience=50, renege_to=gone), sk.Process("Desk", time=10))
    assert exited(result) == [10, 20, 30]


def test_one_who_has_outlasted_all_patience_gives_up_at_once():
    backlog = sk.Initial(2, {"elapsed": 7})
    line = sk.Queue("Line", initial=backlog, patience=sk.Uniform(0, 5), renege_to=sk.Exit("Gone"))
    assert exited(run_line(line, sk.Process("Desk", time=9))) == [9, 0]


def test_pallets_circle_with_no_arrivals_and_no_exit():
    pallets = sk.Queue("Pallets", initial=2)
    result = run([pallets, sk.Process("A", time=2), sk.Queue("Between"), sk.Process("B", time=3), pallets], duration=60)
    assert_measures(result, "B", left=19)


def test_attributes_are_drawn_for_each():
    line = sk.Queue("Line", initial=sk.Initial(2, attributes={"work": sk.Cycle([3, 4])}))
    assert exited(run_line(line, sk.Process("Desk", time=sk.Attribute("work")))) == [3, 7]
