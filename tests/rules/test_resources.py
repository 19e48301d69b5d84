"""Staff, rooms and tools that several steps share."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, WORK, arrive, assert_measures, exited, model_of, run, run_line, visits

STAFF = sk.Resource("Staff", capacity=1)


def booth(name, at, time, needs=STAFF, priority=None, then=(), **options):
    """A chain in which entities that arrive `at` these times queue for a Process."""
    process = sk.Process(name, time=time, needs=needs, **{"capacity": 1} | options)
    return [arrive(*at, name=f"To {name}"), sk.Queue(f"{name} line", priority=priority), process, *then, OUT]


def test_the_wait_for_shared_staff_shows_in_the_queue():
    result = run(booth("A", [0], 5), booth("B", [1], 3))
    assert (visits(result, "B"), exited(result)) == ([5], [5, 8])
    assert_measures(result, "B line", mean_time=4)
    assert_measures(result, "Staff", "resource", utilization=0.08)


def test_resources_alone_may_set_the_limit():
    assert exited(run(booth("A", [0, 0, 0], 5, sk.Resource("Staff", capacity=2), capacity=None))) == [5, 5, 10]


def test_several_units_are_taken_together():
    nurses = sk.Resource("Nurses", capacity=3)
    assert exited(run(booth("Lift", [0, 0], 5, {nurses: 2}, capacity=2), booth("Chat", [1], 1, nurses))) == [5, 10, 2]


def test_one_who_cannot_have_all_it_needs_takes_none_and_holds_nobody_back():
    room = sk.Resource("Room", capacity=1)
    result = run(booth("Clean", [0], 10, room), booth("Both", [1], 1, [STAFF, room]), booth("Chat", [2], 3))
    assert exited(result) == [10, 11, 5]


def test_one_whose_process_is_full_holds_nobody_back():
    staff = sk.Resource("Staff", capacity=2)
    assert exited(run(booth("A", [0, 1], 10, staff), booth("B", [2], 1, staff))) == [10, 20, 3]


def test_a_blocked_entity_has_given_its_staff_back():
    result = run(booth("A", [0, 0], 1, then=[sk.Process("Slow", time=20)]), booth("B", [3], 1))
    assert exited(result) == [21, 41, 4]


def test_staff_go_to_whoever_has_been_ready_longest_across_components():
    assert exited(run(booth("A", [0, 3], 10), booth("B", [2], 10), booth("C", [1], 10))) == [10, 20, 30, 40]


def test_staff_go_to_the_lowest_priority_number_across_components():
    assert exited(run(booth("A", [0, 1], 10), booth("B", [2], 10, priority=-1))) == [10, 30, 20]


@pytest.mark.parametrize(("priority", "expected"), [(-1, [6, 12]), (None, [11, 12])])
def test_the_entity_that_gives_staff_back_moves_on_first_and_then_competes_for_them(priority, expected):
    second = sk.Queue("Next line", priority=priority), sk.Process("Next", time=1, capacity=1, needs=STAFF)
    assert exited(run(booth("A", [0, 1], 5, then=second))) == expected


def test_staff_stay_with_nobody_between_two_steps_that_need_them():
    result = run(booth("A", [0], 5, then=[sk.Process("Next", time=1, capacity=1, needs=STAFF)]), booth("B", [1], 3))
    assert exited(result) == [9, 8]


def test_a_rise_in_staff_admits_at_once_and_a_fall_lets_work_finish():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 1, 2: 2, 4: 1}))
    assert exited(run(booth("A", [0, 0, 0], 10, staff, capacity=None))) == [10, 12, 22]


def test_work_pauses_when_its_staff_go_off_shift():
    staff = sk.Resource("Staff", capacity=sk.Schedule({0: 2, 4: 1, 6: 0, 10: 1}))
    result = run(booth("A", [0], 8, staff, at_closing="pause"), booth("B", [1], 8, staff, at_closing="pause"))
    assert exited(result) == [12, 17]


def test_paused_work_gives_its_staff_back_and_needs_them_to_go_on():
    shifts = sk.Schedule({0: 1, 4: 0, 6: 1})
    result = run(booth("A", [0], 10, capacity=shifts, at_closing="pause"), booth("B", [1], 5))
    assert exited(result) == [15, 9]


def test_failed_work_keeps_its_staff():
    assert exited(run(booth("A", [0], 6, failures=sk.Failures(after=4, repair=10)), booth("B", [1], 1))) == [16, 17]


def test_a_seized_resource_is_held_over_several_steps():
    steps = sk.Process("A", time=2), sk.Process("B", time=3), sk.Release("Give", resource=STAFF), sk.Path("C", time=9)
    result = run_line(arrive(0, 0), LINE, sk.Seize("Take", resource=STAFF), *steps)
    assert (visits(result, "Line", "left"), exited(result)) == ([0, 5], [14, 19])
    assert_measures(result, "Staff", "resource", entered=2, mean_time=5, utilization=0.1)


def test_an_exit_gives_back_whatever_is_held():
    beds = sk.Resource("Beds", capacity=2)
    steps = sk.Seize("Take", resource={beds: 2, STAFF: 1}), sk.Path("Stay", time=4)
    assert exited(run_line(arrive(0, 0), LINE, *steps)) == [4, 8]


def test_some_units_may_be_released_before_the_rest():
    beds = sk.Resource("Beds", capacity=3)
    steps = sk.Path("A", time=2), sk.Release("Give", resource=beds), sk.Path("B", time=9)
    assert visits(run_line(arrive(0, 0), LINE, sk.Seize("Take", resource={beds: 2}), *steps), "A") == [0, 2]


def test_one_who_gives_up_gives_back_what_it_held():
    line = sk.Queue("Wait", patience=3, renege_to=sk.Exit("Gave up"))
    steps = sk.Seize("Take", resource=STAFF), line, sk.Process("Shut", time=1, capacity=sk.Schedule({0: 0, 50: 1}))
    assert exited(run_line(arrive(0, 0), LINE, *steps)) == [3, 6]


def test_releasing_what_is_not_held_is_an_error():
    source, take, give = arrive(0, 1), sk.Seize("Take", resource=STAFF), sk.Release("Give", resource=STAFF)
    with pytest.raises(sk.RunError, match=r"Give.*Staff"):
        run([take, sk.Path("Stay", time=5), give, OUT], routes={source: sk.Cycle([take, give])})


def test_a_seize_and_the_process_after_it_are_taken_at_once():
    beds = sk.Resource("Beds", capacity=1)
    waits = [arrive(1, name="Second"), LINE, sk.Seize("Take", resource=beds), *booth("B", [], 1)[2:]]
    result = run(booth("A", [0], 10), waits, booth("C", [2], 3, beds))
    assert exited(result) == [10, 11, 5]


def test_a_choice_of_desks_passes_over_one_without_staff():
    desks = [sk.Process("Staffed", time=WORK, capacity=1, needs=STAFF), sk.Process("Kiosk", time=WORK)]
    result = run(booth("A", [0], 10), [arrive(1, 2, work=[20, 1]), LINE, desks, OUT])
    assert exited(result) == [10, 21, 11]


def test_one_who_frees_a_place_cannot_take_the_idle_staff_ahead_of_one_waiting_for_that_place():
    gate = sk.Queue("Gate", capacity=sk.Schedule({0: 0, 5: 9}))
    result = run(booth("A", [0, 0], 1, then=[gate, sk.Process("Next", time=10, capacity=1, needs=STAFF)]))
    assert visits(result, "A") == [0, 5]


def test_forty_booths_get_one_clerk_by_priority_and_then_by_time_ready():
    booths = [booth(f"B{n}", [n / 100], 1, priority=n % 2) for n in range(40)]
    evens_then_odds = [1 + n // 2 + 20 * (n % 2) for n in range(40)]
    assert exited(run(*booths)) == evens_then_odds


def test_a_unit_left_over_from_displaced_work_goes_to_the_next_in_line():
    pair = sk.Resource("Pair", capacity=2)
    urgent = [
        arrive(1, 1, name="Urgent"),
        sk.Queue("Urgent line"),
        sk.Process("U", time=3, capacity=2, needs=pair),
        OUT,
    ]
    assert exited(run(booth("A", [0], 10, {pair: 2}, priority=5, preempt="resume"), urgent)) == [13, 4, 4]


def test_those_who_give_up_on_a_starved_desk_are_not_kept():
    busy = [sk.Arrivals("Stock", on_demand=True), sk.Process("Machine", time=10, capacity=2, needs=STAFF), OUT]
    line = sk.Queue("Wait", priority=1, patience=0.5, renege_to=sk.Exit("Gave up"))
    starved = [sk.Arrivals("Calls", gap=1), line, sk.Process("Desk", time=1, capacity=1, needs=STAFF), OUT]
    sim = sk.Simulation(model_of(busy, starved, duration=1000)).run(until=999)
    assert len(sim["Desk"].put_queue) < 20


def test_one_who_moves_on_takes_no_unit_through_a_choice_that_a_waiter_wants_by_name():
    # At 5 the first leaves X, so the second can have X and Ann. The first then gets Bob.
    ann, bob = sk.Resource("Ann"), sk.Resource("Bob")
    x = sk.Process("X", time=2, capacity=1, needs=ann)
    y = sk.Process("Y", time=10, capacity=1, needs=sk.FirstOpen(ann, bob))
    result = run_line(arrive(0, 0), LINE, x, sk.Queue("Between", capacity=sk.Schedule({0: 0, 5: 1})), y)
    assert (visits(result, "X"), visits(result, "Y")) == ([0, 5], [5, 15])
