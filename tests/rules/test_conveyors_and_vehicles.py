"""Conveyors, and Resources that travel."""

import pytest

import simkit as sk
from tests.rules.cases import LINE, OUT, arrive, assert_measures, exited, run, run_line, visits

SHUT_UNTIL_20 = sk.Process("Gate", time=0, capacity=sk.Schedule({0: 0, 20: None}))


def belt(**options):
    return sk.Conveyor("Belt", **{"length": 6, "speed": 1, "spacing": 2, **options})


def test_each_gets_on_when_the_one_ahead_has_moved_a_spacing():
    assert exited(run_line(arrive(0, 0, 0, 0), LINE, belt())) == [6, 8, 10, 12]


def test_loads_close_up_behind_one_that_cannot_leave():
    assert exited(run_line(arrive(0, 0, 0, 0), LINE, belt(), SHUT_UNTIL_20)) == [20, 22, 24, 26]


@pytest.mark.parametrize(("accumulating", "expected"), [(True, [20, 22]), (False, [20, 25])])
def test_a_belt_that_does_not_accumulate_stops_whole(accumulating, expected):
    assert exited(run_line(arrive(0, 5), LINE, belt(accumulating=accumulating), SHUT_UNTIL_20)) == expected


def test_one_may_get_on_a_stopped_belt_only_if_its_start_is_clear():
    result = run_line(arrive(0, 10, 10), LINE, belt(accumulating=False), SHUT_UNTIL_20)
    assert (visits(result, "Belt"), exited(result)) == ([0, 10, 22], [20, 26, 28])


def test_it_holds_as_many_spacings_as_fit_on_paper():
    result = run_line(arrive(*[0] * 12), LINE, belt(length=1, spacing=0.1), SHUT_UNTIL_20)
    assert_measures(result, "Belt", max_count=10)


def test_a_full_loop_of_belts_is_a_deadlock():
    first, second = belt(length=2), sk.Conveyor("Back", length=2, speed=1, spacing=2)
    with pytest.raises(sk.DeadlockError, match="'Belt' and 'Back'"):
        run([arrive(0, 0), first, second, sk.Cycle([first, OUT])])


def agvs(count=1):
    return sk.Resource("AGV", capacity=count, home="A", travel={("A", "B"): 2, ("A", "C"): 5, ("B", "C"): 1})


def test_a_vehicle_fetches_and_carries():
    result = run_line(arrive(0, 0), LINE, sk.Transport("Haul", needs=agvs(), origin="A", destination="B"), duration=10)
    assert (exited(result), visits(result, "Line", "left")) == ([2, 6], [0, 4])
    assert_measures(result, "AGV", "resource", utilization=0.6, travelling=0.2)


def test_those_behind_call_other_units_and_loading_takes_time():
    haul = sk.Transport("Haul", needs=agvs(2), origin="B", destination="C", load=1, unload=0.5)
    assert exited(run_line(arrive(0, 1), LINE, haul)) == [4.5, 5.5]


def test_the_nearest_free_unit_is_taken():
    haul = sk.Transport("Haul", needs=agvs(2), origin=sk.Attribute("start"), destination=sk.Attribute("end"))
    assert exited(run_line(arrive(0, 10, 20, start=list("ACA"), end=list("BBC")), LINE, haul)) == [2, 12, 25]


def test_an_entity_keeps_its_place_until_the_unit_has_come_and_the_unit_until_it_has_left():
    haul = sk.Transport("Haul", needs=agvs(), origin="B", destination="A")
    result = run_line(arrive(0, 0), LINE, sk.Process("Mill", time=1), haul, SHUT_UNTIL_20, duration=30)
    assert (visits(result, "Mill", "left"), exited(result)) == ([3, 22], [20, 24])
    assert_measures(result, "Mill", blocked=20 / 30)


def test_units_come_to_a_process_while_the_entity_keeps_its_place():
    mill = sk.Process("Mill", time=3, capacity=1, needs=agvs(), at="C")
    result = run_line(arrive(0, 0), LINE, mill, duration=20)
    assert exited(result) == [8, 11]
    assert_measures(result, "Mill", no_staff=5 / 20, utilization=6 / 20)


def test_a_step_and_a_repair_wait_for_their_units_to_come():
    walker = agvs()
    mill = sk.Process("Mill", time=[sk.Step("Run", 1), sk.Step("Check", 1, needs=walker)], at="B")
    assert exited(run_line(arrive(0), mill)) == [4]
    mill = sk.Process("Mill", time=10, failures=sk.Failures(6, 1, needs=walker), at="C")
    assert exited(run_line(arrive(0), mill)) == [16]


def test_a_deadlock_over_a_vehicle_is_named():
    agv, mill = agvs(), sk.Process("Mill", time=5)
    there, back = (sk.Transport(name, needs=agv, origin=a, destination=b) for name, a, b in ("1AB", "2BA"))
    with pytest.raises(sk.DeadlockError, match="'AGV'"):
        run_line(arrive(0, 0), LINE, there, mill, back)
