"""Paths, lanes, and the steps that take no time."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, assert_measures, exited, exits, run, run_line, visits


def test_an_entity_sets_off_when_the_far_end_is_open():
    result = run_line(arrive(0, 0), LINE, sk.Path("Walk", time=2), sk.Process("Desk", time=3))
    assert visits(result, "Walk") == [0, 5]
    assert exited(result) == [5, 10]
    assert_measures(result, "Desk", utilization=0.06, reserved=0.04)


def test_the_place_is_taken_across_several_paths():
    steps = sk.Path("Hall", time=1), sk.Assign("Tag", attributes={"x": 1}), sk.Path("Stairs", time=1)
    assert exited(run_line(arrive(0, 0), LINE, *steps, sk.Process("Desk", time=3))) == [5, 10]


def test_nobody_takes_a_place_promised_to_one_on_the_way():
    desk = sk.Process("Desk", time=3)
    assert exited(run([arrive(0), sk.Path("Walk", time=5), desk, OUT], [arrive(1, name="Near"), desk])) == [8, 11]


def test_a_promise_is_kept_after_closing_time():
    desk = sk.Process("Desk", time=3, capacity=sk.Schedule({0: 1, 1: 0}))
    assert exited(run_line(arrive(0, 0), LINE, sk.Path("Walk", time=2), desk)) == [5, None]


def test_resources_are_taken_on_setting_off():
    staff = sk.Resource("Staff", capacity=1)
    far, near = (sk.Process(name, time=3, capacity=1, needs=staff) for name in ("Far", "Near"))
    result = run([arrive(0), sk.Path("Walk", time=5), far, OUT], [arrive(1, name="Later"), near, OUT])
    assert exited(result) == [8, 11]


def test_a_path_without_a_capacity_lets_entities_overtake():
    assert exited(run_line(arrive(0, 1, work=[9, 2]), sk.Path("Road", time=WORK))) == [9, 3]


def test_a_lane_keeps_its_entities_in_order_and_within_its_capacity():
    result = run_line(arrive(0, 1, 2, work=[9, 2, 2]), sk.Path("Lane", time=WORK, capacity=2))
    assert visits(result, "Lane") == [0, 1, 9]
    assert exited(result) == [9, 9, 11]


def test_entities_wait_at_the_end_of_a_lane():
    result = run_line(arrive(0, 0, 0), LINE, sk.Path("Lane", time=2, capacity=2), sk.Process("Desk", time=3))
    assert visits(result, "Lane") == [0, 0, 2]
    assert visits(result, "Lane", "ready") == [2, 2, 4]
    assert exited(result) == [5, 8, 11]


def test_a_journey_takes_its_length_over_its_speed():
    road = sk.Path("Road", length=120, speed=sk.By("mode", {"walk": 10, "ride": 40}))
    assert exited(run_line(arrive(0, 0, mode=["walk", "ride"]), road)) == [12, 3]


@pytest.mark.parametrize(
    "step",
    [
        sk.Assign("Step", attributes={"seen": True}),
        sk.Queue("Step", capacity=0),
        sk.Seize("Step", resource=sk.Resource("Beds", capacity=9)),
    ],
)
def test_a_step_of_no_time_is_no_hidden_waiting_room(step):
    result = run_line(arrive(0, 0), LINE, step, sk.Process("Desk", time=3))
    assert visits(result, "Line", "left") == [0, 3]
    assert_measures(result, "Step", max_time=0, max_count=0)


def test_a_release_waits_for_the_step_after_it():
    beds = sk.Resource("Beds", capacity=1)
    steps = sk.Seize("Take", resource=beds), sk.Process("Rest", time=1), sk.Release("Give", resource=beds)
    result = run_line(arrive(0, 0, 0), LINE, *steps, sk.Process("Desk", time=10))
    assert visits(result, "Rest") == [0, 1, 11]


def test_a_step_of_no_time_may_branch_to_what_is_always_open():
    tag = sk.Assign("Tag", attributes={"side": sk.Cycle(["a", "b"])})
    result = run([arrive(0, 1), tag], [LINE, OUT], routes={tag: sk.By("side", {"a": LINE, "b": sk.Exit("B")})})
    assert exits(result) == ["Out", "B"]


def test_a_step_of_no_time_may_not_branch_to_what_can_be_full():
    tag, desk = sk.Assign("Tag", attributes={"x": 1}), sk.Process("Desk", time=1)
    with pytest.raises(sk.ModelError, match="Tag"):
        run([arrive(0), tag], [desk, OUT], routes={tag: sk.Cycle([desk, OUT])})


def test_a_path_may_not_branch():
    road = sk.Path("Road", time=1)
    with pytest.raises(sk.ModelError, match="Road"):
        run([arrive(0), road], routes={road: sk.Cycle([sk.Exit("B"), OUT])})


def test_assign_sets_attributes_in_order_when_the_entity_passes():
    tag = sk.Assign("Tag", attributes={"at": lambda entity, sim: sim.now, "work": lambda entity, sim: entity["at"] + 2})
    assert exited(run_line(arrive(0, 0), LINE, tag, sk.Process("Desk", time=WORK))) == [2, 6]
